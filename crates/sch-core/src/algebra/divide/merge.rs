//! The eigenpairs of `D + ρzz′`, from those of the two halves of a tridiagonal matrix.
//!
//! An eigenpair of a half is *deflated*, and stays as it is, if its entry of `z` is negligible, or a rotation with a
//! nearly equal one makes it so. The other diagonal entries `d` are the *poles* of the [secular](super::secular)
//! equation, whose roots `λ` are the new eigenvalues.
//!
//! A root's eigenvector has the entries `ẑ_j/(d_j − λ)`. There `ẑ` is the vector for which the computed roots are exact,
//! which keeps the eigenvectors orthogonal however close the roots are (Gu and Eisenstat 1995).

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::vectors::scale;
use sch_base::{Context, Matrix, Result};

use super::secular::{Root, Roots};
use crate::algebra::lanes::dot;
use crate::rows::change_rows;

/// The roots or poles that a thread takes at a time.
const BATCH: usize = 128;

/// What a merge needs of a half.
pub(super) struct Spectrum {
    /// In increasing order.
    pub values: Vec<f64>,
    /// The first and the last entry of each eigenvector.
    ends: Vec<[f64; 2]>,
}

impl Spectrum {
    pub fn of_number(value: f64) -> Self {
        Self { values: vec![value], ends: vec![[1.0; 2]] }
    }
}

/// An eigenpair of one of the halves.
#[derive(Clone, Copy)]
struct Pair {
    /// Its place among those of both.
    place: usize,
    value: f64,
    z: f64,
    /// The first and the last entry of its vector, in the whole.
    ends: [f64; 2],
}

struct Rotation {
    places: [usize; 2],
    cosine: f64,
    sine: f64,
}

/// Where an eigenpair of the whole comes from.
enum Source {
    /// The pair at this place.
    Deflated(usize),
    /// A root, and what gives its eigenvector the length 1.
    Root(Root, f64),
}

/// The eigenvectors of the whole, in terms of those of the halves.
pub(super) struct Merge {
    /// In the order of the eigenvalues.
    sources: Vec<Source>,
    rotations: Vec<Rotation>,
    poles: Vec<f64>,
    /// The place of each pole.
    places: Vec<usize>,
    /// `ẑ`, up to a factor.
    fitted: Vec<f64>,
}

impl Merge {
    /// `cut` is the subdiagonal entry between the halves. A change by `tolerance` is negligible.
    pub fn new(
        halves: [&Spectrum; 2],
        cut: f64,
        tolerance: f64,
        isa: Isa,
        cx: &Context,
    ) -> Result<(Self, Spectrum)> {
        let rho = 2.0 * cut.abs();
        let Deflation { kept, deflated, rotations } =
            Deflation::of(pairs(halves, cut), rho, tolerance);
        let of_kept = |part: &dyn Fn(&Pair) -> f64| Vec::from_iter(kept.iter().map(part));
        let poles = of_kept(&|pair| pair.value);
        let weights = of_kept(&|pair| rho * pair.z * pair.z);
        let roots = in_batches(kept.len(), cx, |numbers| {
            isa.run(Roots { poles: &poles, weights: &weights, numbers })
        })?;
        let mut fitted = in_batches(kept.len(), cx, |numbers| {
            isa.run(Squares { poles: &poles, roots: &roots, numbers })
        })?;
        for (entry, pair) in fitted.iter_mut().zip(&kept) {
            *entry = entry.abs().sqrt().copysign(pair.z);
        }
        let ends = [of_kept(&|pair| pair.ends[0]), of_kept(&|pair| pair.ends[1])];
        let new_ends = in_batches(kept.len(), cx, |numbers| {
            isa.run(Ends { poles: &poles, fitted: &fitted, ends: &ends, roots: &roots[numbers] })
        })?;

        let of_roots = roots
            .iter()
            .zip(new_ends)
            .map(|(root, (factor, ends))| (root.value(), ends, Source::Root(*root, factor)));
        let of_deflated =
            deflated.iter().map(|pair| (pair.value, pair.ends, Source::Deflated(pair.place)));
        let mut all = Vec::from_iter(of_roots.chain(of_deflated));
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (values, ends, sources) = all.into_iter().collect();
        let places = kept.iter().map(|pair| pair.place).collect();
        Ok((Self { sources, rotations, poles, places, fitted }, Spectrum { values, ends }))
    }

    /// A row for each of the first eigenvectors, with a column for each one of the halves.
    pub fn coefficients(&self, count: usize, cx: &Context) -> Result<Matrix> {
        let mut coefficients = Matrix::zeros(count, self.sources.len())?;
        change_rows(&mut coefficients, cx, |number, row| {
            match self.sources[number] {
                Source::Deflated(place) => row[place] = 1.0,
                Source::Root(root, factor) => {
                    for ((&place, pole), z) in self.places.iter().zip(&self.poles).zip(&self.fitted)
                    {
                        row[place] = factor * z / root.gap_to(*pole);
                    }
                }
            }
            for &Rotation { places: [p, q], cosine, sine } in self.rotations.iter().rev() {
                [row[p], row[q]] =
                    [cosine * row[p] - sine * row[q], sine * row[p] + cosine * row[q]];
            }
        })?;
        Ok(coefficients)
    }
}

/// The eigenpairs of both halves, in increasing order. `z` has the length 1.
fn pairs([upper, lower]: [&Spectrum; 2], cut: f64) -> Vec<Pair> {
    let of_upper = upper.ends.iter().map(|&[first, last]| (last, [first, 0.0]));
    let of_lower = lower.ends.iter().map(|&[first, last]| (cut.signum() * first, [0.0, last]));
    let values = upper.values.iter().chain(&lower.values);
    let pair = |(place, (&value, (z, ends))): (usize, (&f64, (f64, [f64; 2])))| Pair {
        place,
        value,
        z: FRAC_1_SQRT_2 * z,
        ends,
    };
    let mut pairs = Vec::from_iter(values.zip(of_upper.chain(of_lower)).enumerate().map(pair));
    pairs.sort_by(|a, b| a.value.total_cmp(&b.value));
    pairs
}

#[derive(Default)]
struct Deflation {
    /// Their values increase strictly.
    kept: Vec<Pair>,
    deflated: Vec<Pair>,
    rotations: Vec<Rotation>,
}

impl Deflation {
    fn of(pairs: Vec<Pair>, rho: f64, tolerance: f64) -> Self {
        let mut found = Self::default();
        for mut pair in pairs {
            if rho * pair.z.abs() <= tolerance {
                found.deflated.push(pair);
                continue;
            }
            // This is the entry that the rotation would leave off the diagonal.
            let is_close = |earlier: &mut Pair| {
                let squares = earlier.z * earlier.z + pair.z * pair.z;
                (pair.value - earlier.value) * (earlier.z * pair.z).abs() <= tolerance * squares
            };
            if let Some(mut earlier) = found.kept.pop_if(is_close) {
                found.rotations.push(rotate(&mut earlier, &mut pair));
                found.deflated.push(earlier);
            }
            found.kept.push(pair);
        }
        found
    }
}

/// Turns two eigenvectors so that the later has all of their `z`.
fn rotate(earlier: &mut Pair, later: &mut Pair) -> Rotation {
    let length = earlier.z.hypot(later.z);
    let [cosine, sine] = [later.z / length, -earlier.z / length];
    let gap = later.value - earlier.value;
    // Both are counted from the earlier value, so that rounding cannot take either below it.
    later.value = earlier.value + gap * cosine * cosine;
    earlier.value += gap * sine * sine;
    [earlier.z, later.z] = [0.0, length];
    for (a, b) in earlier.ends.iter_mut().zip(&mut later.ends) {
        [*a, *b] = [cosine * *a + sine * *b, cosine * *b - sine * *a];
    }
    Rotation { places: [earlier.place, later.place], cosine, sine }
}

/// The results for `0..count`, in order.
fn in_batches<T: Send>(
    count: usize,
    cx: &Context,
    results: impl Fn(Range<usize>) -> Vec<T> + Sync,
) -> Result<Vec<T>> {
    if count <= BATCH {
        return Ok(results(0..count));
    }
    let batches = parallel::map(cx, blocks(count, BATCH), |numbers| Ok(results(numbers)))?;
    Ok(batches.into_iter().flatten().collect())
}

/// `ρẑ_j² = Π_i (λ_i − d_j)/Π_{i≠j} (d_i − d_j)` but for its sign, for the poles with these numbers. The roots lie
/// between the poles, so no partial product leaves the range of `f64`.
struct Squares<'a> {
    poles: &'a [f64],
    roots: &'a [Root],
    numbers: Range<usize>,
}

impl Routine for Squares<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Vec<f64> {
        let mut products = vec![1.0; self.numbers.len()];
        for (root, &other) in self.roots.iter().zip(self.poles) {
            for (product, &pole) in products.iter_mut().zip(&self.poles[self.numbers.clone()]) {
                *product *= root.gap_to(pole) / if pole == other { 1.0 } else { pole - other };
            }
        }
        products
    }
}

/// For each root, the inverse of its eigenvector's length, and the ends of the unit vector.
struct Ends<'a> {
    poles: &'a [f64],
    fitted: &'a [f64],
    /// The first entries of the poles' vectors, and their last.
    ends: &'a [Vec<f64>; 2],
    roots: &'a [Root],
}

impl Routine for Ends<'_> {
    type Output = Vec<(f64, [f64; 2])>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let mut vector = vec![0.0; self.poles.len()];
        let mut found = Vec::with_capacity(self.roots.len());
        for root in self.roots {
            for ((entry, pole), z) in vector.iter_mut().zip(self.poles).zip(self.fitted) {
                *entry = z / root.gap_to(*pole);
            }
            let factor = dot(simd, &vector, &vector).sqrt().recip();
            let mut ends = [dot(simd, &vector, &self.ends[0]), dot(simd, &vector, &self.ends[1])];
            scale(&mut ends, factor);
            found.push((factor, ends));
        }
        found
    }
}
