//! The result of a repair.

use sch_base::Tiling;
use sch_base::simd::math::power;
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::tiles::evaluate::fill;
use sch_base::vectors::{dot, length};
use sch_base::{
    Context, Cross, Guarantee, Matrix, Result, SquaredDistances, Tile, invalid_parameter,
};

use super::choice::Repair;
use crate::rows::{change_rows, map_rows};

/// Repaired distances, and how far they were moved.
#[derive(Clone, Debug)]
pub struct Repaired {
    repair: Repair,
    distances: SquaredDistances,
    rule: Option<Rule>,
    change: f64,
    distortion: f64,
}

impl Repaired {
    pub(super) fn new(
        repair: Repair,
        before: &Matrix,
        after: Matrix,
        guarantee: Guarantee,
        rule: Option<Rule>,
        cx: &Context,
    ) -> Result<Self> {
        let change = relative_change(before, &after, cx)?;
        let distortion = if change == 0.0 { 0.0 } else { distortion(before, &after, cx)? };
        let distances = SquaredDistances::trusted(after, guarantee);
        Ok(Self { repair, distances, rule, change, distortion })
    }

    /// The new distances.
    pub fn distances(&self) -> &SquaredDistances {
        &self.distances
    }

    /// Gives up the new distances.
    pub fn into_distances(self) -> SquaredDistances {
        self.distances
    }

    /// The constant `c` or the power `a`, for a repair that has one.
    pub fn parameter(&self) -> Option<f64> {
        self.rule.map(|(Rule::AddToSquared(value) | Rule::Add(value) | Rule::Raise(value))| value)
    }

    /// `‖D′ − D‖/‖D‖` in Frobenius norm. [`Repair::Nearest`] makes this least.
    pub fn change(&self) -> f64 {
        self.change
    }

    /// The least `‖s·d′ − d‖/‖d‖` over scales `s`: the change of shape. It does not depend on units,
    /// so it compares [`Repair::Power`] fairly with the others.
    pub fn distortion(&self) -> f64 {
        self.distortion
    }

    /// Repairs the distances from new objects in the same way. A constant is added to all of them,
    /// zeros too.
    ///
    /// # Errors
    /// Unless the repair [extends](Repair::extends).
    pub fn extend<S: Cross>(&self, source: S) -> Result<impl Cross + use<S>> {
        let rule = self.rule.ok_or_else(|| {
            invalid_parameter!(
                "the repair {} cannot extend to new objects; use lingoes, cailliez or power",
                self.repair
            )
        })?;
        Ok(Extended { source, rule })
    }
}

/// See [`Repaired::change`].
fn relative_change(before: &Matrix, after: &Matrix, cx: &Context) -> Result<f64> {
    let lengths = map_rows(before, cx, |i, row| {
        let changes = Vec::from_iter(row[..i].iter().zip(after.row(i)).map(|(old, new)| new - old));
        (length(&changes), length(&row[..i]))
    })?;
    let (changes, sizes): (Vec<f64>, Vec<f64>) = lengths.into_iter().unzip();
    Ok(length(&changes) / length(&sizes).max(f64::MIN_POSITIVE))
}

/// See [`Repaired::distortion`].
fn distortion(before: &Matrix, after: &Matrix, cx: &Context) -> Result<f64> {
    let [products, of_before, of_after] =
        sum_over_pairs(before, after, cx, |old, new| [old.sqrt() * new.sqrt(), old, new])?;
    let best_scale = products / of_after;
    let [misfit] = sum_over_pairs(before, after, cx, |old, new| {
        [(best_scale * new.sqrt() - old.sqrt()).powi(2)]
    })?;
    Ok(root_of_ratio(misfit, of_before))
}

/// Sums below the diagonal, row by row, which loses fewer digits than one long sum.
fn sum_over_pairs<const N: usize>(
    before: &Matrix,
    after: &Matrix,
    cx: &Context,
    terms: impl Fn(f64, f64) -> [f64; N] + Sync,
) -> Result<[f64; N]> {
    let add = |sums: [f64; N], terms: [f64; N]| std::array::from_fn(|k| sums[k] + terms[k]);
    let rows = map_rows(before, cx, |i, row| {
        row[..i].iter().zip(after.row(i)).map(|(old, new)| terms(*old, *new)).fold([0.0; N], add)
    })?;
    Ok(rows.into_iter().fold([0.0; N], add))
}

fn root_of_ratio(part: f64, whole: f64) -> f64 {
    if part > 0.0 { (part / whole).sqrt() } else { 0.0 }
}

impl Repair {
    /// Like [`Repaired::extend`], from a [`Repaired::parameter`] that was kept. It gives `None` if this
    /// repair does not [extend](Repair::extends), or the parameter is out of its range.
    pub fn extend_with<S: Cross>(self, parameter: f64, source: S) -> Option<impl Cross + use<S>> {
        let rule = match (self, parameter) {
            (Self::Lingoes, 0.0..=f64::MAX) => Rule::AddToSquared(parameter),
            (Self::Cailliez, 0.0..=f64::MAX) => Rule::Add(parameter),
            (Self::Power, f64::MIN_POSITIVE..=1.0) => Rule::Raise(parameter),
            _ => return None,
        };
        Some(Extended { source, rule })
    }
}

/// A repair that is one formula.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rule {
    /// `D + 2c`.
    AddToSquared(f64),
    /// `(d + c)²`.
    Add(f64),
    /// `D^a`.
    Raise(f64),
}

impl Elementwise for Rule {
    #[inline(always)]
    fn at<S: Arithmetic>(self, squared: Lanes<S>) -> Lanes<S> {
        match self {
            Self::AddToSquared(c) => squared + 2.0 * c,
            Self::Add(c) => squared + (squared.sqrt() * 2.0 + c) * c,
            Self::Raise(1.0) => squared,
            Self::Raise(a) => power(squared, a),
        }
    }
}

impl Rule {
    /// The repaired matrix, whose diagonal stays 0.
    pub fn applied_to(self, squared: &Matrix, cx: &Context) -> Result<Matrix> {
        let mut result = Matrix::zeros(squared.rows(), squared.columns())?;
        change_rows(&mut result, cx, |i, row| {
            row.copy_from_slice(squared.row(i));
            map_in_place(Isa::detect(), row, self);
            row[i] = 0.0;
        })?;
        Ok(result)
    }

    /// `z′D′z`, which is positive if `z` witnesses that the result is not Euclidean.
    pub fn quadratic_form(self, squared: &Matrix, z: &[f64], cx: &Context) -> Result<f64> {
        let of_rows = map_rows(squared, cx, |i, row| {
            let mut row = row[..i].to_vec();
            map_in_place(Isa::detect(), &mut row, self);
            2.0 * z[i] * dot(&row, &z[..i])
        })?;
        Ok(of_rows.iter().sum())
    }
}

/// A source with a rule applied to each of its entries.
struct Extended<S> {
    source: S,
    rule: Rule,
}

impl<S: Cross> Cross for Extended<S> {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        fill(&self.source, tile, cx)?;
        for (_, entries) in tile.rows_mut() {
            map_in_place(Isa::detect(), entries, self.rule);
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry()
    }

    fn tiling(&self) -> Tiling {
        self.source.tiling()
    }
}
