//! The triangle inequality, `d_ij ≤ d_ik + d_kj`.
//!
//! The *detours* of a pair `(i, j)` are the entries of row `i` plus row `j`. One vector pass over row `i`
//! and four other rows finds, for four pairs at once, the shortest detour and how many are too short.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result, SquaredDistances};

use super::rounding::Rounding;

/// Pairs whose detours are scanned at once.
const GROUP: usize = 4;
/// Sums of distances within this share of each other tie, so that rounding does not pick the triangle.
const TIE: f64 = 1e-11;

/// An excess within this share of the largest distance does not count.
const NEGLIGIBLE_EXCESS: f64 = 1e-10;
/// The rows of a strip stay in the cache while all the earlier rows pass by.
const STRIP_ROWS: usize = 4 * GROUP;

/// Whether distances are a metric, and if not, how often and how badly they fail.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricVerdict {
    violations: u64,
    worst: Option<Triangle>,
}

impl MetricVerdict {
    /// Whether `d_ij ≤ d_ik + d_kj` always.
    pub fn holds(&self) -> bool {
        self.violations == 0
    }

    /// The broken triangles, counting each pair `i < j` with each `k` once.
    pub fn violations(&self) -> u64 {
        self.violations
    }

    /// The triangle with the largest excess. Of several, it is the one with the first objects.
    pub fn witness(&self) -> Option<&Triangle> {
        self.worst.as_ref()
    }
}

/// Two objects that are farther apart than by way of a third.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    objects: [usize; 3],
    direct: f64,
    detour: f64,
}

impl Triangle {
    /// `[i, j, k]` with `i < j` and `d_ij > d_ik + d_kj`.
    pub fn objects(&self) -> [usize; 3] {
        self.objects
    }

    /// `d_ij`.
    pub fn direct(&self) -> f64 {
        self.direct
    }

    /// `d_ik + d_kj`.
    pub fn detour(&self) -> f64 {
        self.detour
    }
}

/// Scans every triangle. An excess within 10⁻¹⁰ of the largest distance, or within the rounding
/// of three sides, does not count.
///
/// # Errors
/// If the work is beyond a budget.
pub fn check_metric(
    distances: &SquaredDistances,
    rounding: Rounding,
    cx: &Context,
) -> Result<MetricVerdict> {
    let n = distances.squared().rows() as f64;
    let what = format!("checking the triangles of {n} objects");
    reserve(cx, 3.0 * n * n, &what, "take a sample of the objects")?;
    afford(cx, 2.0 * n.powi(3), &what, "take a sample of the objects")?;
    let d = distances.clone().into_distances();
    let allowance =
        (NEGLIGIBLE_EXCESS * largest_magnitude(d.as_slice())).max(rounding.triangle_allowance());
    let task = Task::start(cx, "triangles", (n * n / 2.0) as u64)?;
    let broken = broken_pairs(&d, allowance, Isa::detect(), &task)?;

    let excess = |pair: &BrokenPair| d[(pair.i, pair.j)] - pair.detour;
    let largest = broken.iter().map(excess).fold(0.0, f64::max);
    let is_worst = |pair: &&BrokenPair| excess(pair) >= largest - TIE * d[(pair.i, pair.j)];
    let worst = broken.iter().filter(is_worst).min_by_key(|pair| (pair.i, pair.j));
    let worst = worst.map(|pair| Triangle {
        objects: pair.triangle(&d),
        direct: d[(pair.i, pair.j)],
        detour: pair.detour,
    });
    Ok(MetricVerdict { violations: broken.iter().map(|pair| pair.count).sum(), worst })
}

/// A pair `i < j` with `count` shortcuts, of which the best has the length `detour`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BrokenPair {
    i: usize,
    j: usize,
    count: u64,
    detour: f64,
}

impl BrokenPair {
    /// The pair, and the first object by way of which the detour is shortest.
    pub fn triangle(&self, d: &Matrix) -> [usize; 3] {
        let mut detours = d.row(self.i).iter().zip(d.row(self.j)).map(|(a, b)| a + b);
        let via = detours.position(|detour| detour <= self.detour * (1.0 + TIE));
        [self.i, self.j, via.unwrap_or(self.i)]
    }
}

/// Every pair with a detour that is shorter by more than `allowance`.
pub(crate) fn broken_pairs(
    d: &Matrix,
    allowance: f64,
    isa: Isa,
    task: &Task<'_>,
) -> Result<Vec<BrokenPair>> {
    let strips = parallel::map(task.context(), blocks(d.rows(), STRIP_ROWS).rev(), |strip| {
        let mut broken = Vec::new();
        for i in 0..strip.end {
            for first in strip.clone().step_by(GROUP).filter(|first| first + GROUP > i + 1) {
                let others: [usize; GROUP] =
                    std::array::from_fn(|k| (first + k).min(strip.end - 1));
                let limits = others.map(|j| d[(i, j)] - allowance);
                let found =
                    isa.run(Detours { row: d.row(i), others: others.map(|j| d.row(j)), limits });
                for (j, (count, detour)) in (first..strip.end).zip(found) {
                    if j > i && count > 0 {
                        broken.push(BrokenPair { i, j, count, detour });
                    }
                }
            }
        }
        task.advance((strip.len() * strip.end) as u64)?;
        Ok(broken)
    })?;
    Ok(strips.concat())
}

/// For each of the other rows, how many `row[k] + other[k]` are below its limit, and the least.
struct Detours<'a> {
    row: &'a [f64],
    others: [&'a [f64]; GROUP],
    limits: [f64; GROUP],
}

impl Routine for Detours<'_> {
    type Output = [(u64, f64); GROUP];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let whole = self.row.len() / S::LANES * S::LANES;
        let (row, row_rest) = self.row.split_at(whole);
        // The counts are integers, held in the bits of the lanes.
        let one = simd.splat(f64::from_bits(1));
        let mut others = [row; GROUP];
        let mut limits = [simd.splat(0.0); GROUP];
        let mut least = limits;
        let mut counts = limits;
        for g in 0..GROUP {
            let rest;
            (others[g], rest) = self.others[g].split_at(whole);
            limits[g] = simd.splat(self.limits[g]);
            least[g] = simd.load_partial(row_rest, f64::INFINITY) + simd.load_partial(rest, 0.0);
            counts[g] = least[g].lt(limits[g]).keep(one);
        }
        let [a, b, c, d] = others.map(|other| other.chunks_exact(S::LANES));
        for (row, ((a, b), (c, d))) in row.chunks_exact(S::LANES).zip(a.zip(b).zip(c.zip(d))) {
            for (g, other) in [a, b, c, d].into_iter().enumerate() {
                let detour = simd.load(row) + simd.load(other);
                least[g] = least[g].min(detour);
                counts[g] = counts[g].add_bits(detour.lt(limits[g]).keep(one));
            }
        }
        let mut found = [(0, 0.0); GROUP];
        for g in 0..GROUP {
            let count = counts[g].view::<u64>().iter().sum();
            found[g] = (count, least[g].view().iter().copied().fold(f64::INFINITY, f64::min));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn the_scan_equals_an_enumeration() {
        let mut random = Random::new(0);
        let cx = Context::new();
        for (n, isa) in [1, 2, 3, 5, 16, 17, 39]
            .into_iter()
            .flat_map(|n| Isa::all().into_iter().map(move |isa| (n, isa)))
        {
            let noise = Matrix::from_fn(n, n, |_, _| random.uniform());
            let d = Matrix::from_fn(
                n,
                n,
                |i, j| if i == j { 0.0 } else { noise[(i.min(j), i.max(j))] },
            );
            let pairs = (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j))).map(|(i, j)| {
                let detours = (0..n).map(|k| d[(i, k)] + d[(k, j)]);
                let count =
                    detours.clone().filter(|detour| *detour < d[(i, j)] - 0.01).count() as u64;
                BrokenPair { i, j, count, detour: detours.fold(f64::INFINITY, f64::min) }
            });
            let mut got = broken_pairs(&d, 0.01, isa, &Task::start(&cx, "", 0).unwrap()).unwrap();
            got.sort_by_key(|pair| (pair.i, pair.j));
            assert_eq!(got, pairs.filter(|pair| pair.count > 0).collect::<Vec<_>>());
        }
    }
}
