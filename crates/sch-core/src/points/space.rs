//! Rows of numbers under a vector measure, as a source.
//!
//! The rows are first mapped to features, and then kept either in dense panels or, if they are mostly
//! zeros, in an inverted index. A query maps new rows in the same way, and keeps them in the same layout.

use sch_base::resources::budget::{holding, reserve};
use sch_base::simd::Isa;
use sch_base::vectors::{
    dot, largest_difference, largest_magnitude, mean_row, require_spread, squared_distance,
};
use sch_base::{
    Context, Cross, Guarantee, Matrix, Pairwise, Result, SparseMatrix, Tile, invalid_data,
};

use super::features::{FeatureMap, LARGEST_VALUE, validate};
use super::formula::Formula;
use super::inverted_index::InvertedIndex;
use super::measure::VectorMeasure;
use super::panels::{Fill, Panels};
use super::sparse_rows::SparseRows;

/// The square of the relative error, about 10⁻¹⁵, that rounding leaves in a profile.
const SQUARED_ROUNDING: f64 = 1e-30;

/// Points, one a row, under a [`VectorMeasure`].
///
/// Close points keep their distance to about 13 digits, however far they are from the origin.
/// In a table that is mostly zeros, most measures visit only the filled cells.
///
/// ```
/// use sch_core::{Context, CrossDistances, Matrix, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let sites = Matrix::from_rows(&[[6.0, 2.0], [1.0, 1.0]])?;
/// let space = PointSpace::new(sites, &VectorMeasure::BrayCurtis, &cx)?;
/// let new_site = space.query(Matrix::from_rows(&[[0.0, 2.0]])?, &cx)?;
/// assert_eq!(CrossDistances::from_source(&new_site, &cx)?.into_distances().row(0), [0.6, 0.5]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PointSpace {
    scaling: Scaling,
    /// The mean where [`Formula::Products`] needs it, and otherwise the first point.
    centre: Vec<f64>,
    /// Whether all the points are the same, so that they set no scale for new ones.
    coincide: bool,
    layout: Layout,
}

/// How the features are kept.
#[derive(Clone, Debug)]
enum Layout {
    Dense(Panels),
    Sparse(InvertedIndex),
}

/// What a measure has fitted to some points, such as their covariance.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scaling {
    map: FeatureMap,
    formula: Formula,
    /// Whether the formula gives twice the distance, and not its square.
    is_angular: bool,
    features: usize,
    /// The formula's value that rounding can leave between proportional rows, whose profiles are equal.
    noise: f64,
}

impl Scaling {
    fn new((map, formula): (FeatureMap, Formula), is_angular: bool, features: usize) -> Self {
        Self { map, formula, is_angular, features, noise: 0.0 }
    }

    /// The noise among features whose largest squared length is this.
    fn noise_at(&self, largest: impl FnOnce() -> f64) -> f64 {
        if !self.map.ignores_scale() {
            0.0
        } else if self.formula == Formula::JensenShannon {
            SQUARED_ROUNDING
        } else {
            SQUARED_ROUNDING * largest()
        }
    }
}

impl PointSpace {
    /// Takes over the points, and fits what the measure needs from them.
    ///
    /// # Errors
    /// If there are no points, a value is not finite, or the measure is undefined for them:
    /// a negative abundance, an empty row, a constant feature or a singular covariance.
    pub fn new(points: Matrix, measure: &VectorMeasure, cx: &Context) -> Result<Self> {
        admit(&points, cx)?;
        let scaling =
            Scaling::new(measure.fit(&points, cx)?, measure.is_angular(), points.columns());
        Self::build(points, scaling, cx)
    }

    /// The same for a sparse table. It stays sparse unless it is so full that a dense one is better, or
    /// the measure needs every cell: `standardised`, `mahalanobis`, `correlation`, `aitchison`,
    /// `chebyshev` and `minkowski` do.
    ///
    /// # Errors
    /// As for [`PointSpace::new`].
    pub fn from_sparse(
        table: &SparseMatrix,
        measure: &VectorMeasure,
        cx: &Context,
    ) -> Result<Self> {
        match measure.fit_sparse(table)? {
            Some(fitted) => Self::build_sparse(
                table,
                Scaling::new(fitted, measure.is_angular(), table.shape().1),
                cx,
            ),
            None => with_dense(table, cx, |points, cx| Self::new(points, measure, cx)),
        }
    }

    /// The Mahalanobis distance of the covariance pooled within groups, divided by `n − groups`.
    /// Objects with the same number in `groups` are in the same group.
    ///
    /// # Errors
    /// As for [`PointSpace::new`], and if there is not one group number for each point.
    pub fn mahalanobis_within(points: Matrix, groups: &[usize], cx: &Context) -> Result<Self> {
        admit(&points, cx)?;
        if groups.len() != points.rows() {
            return Err(invalid_data!(
                "there are {} group labels for {} objects",
                groups.len(),
                points.rows()
            ));
        }
        let map = FeatureMap::standardised(&points, groups, true, cx)?;
        let width = points.columns();
        let formula = Formula::Differences.for_width(width);
        Self::build(points, Scaling::new((map, formula), false, width), cx)
    }

    /// What the measure has fitted to these points, for a saved model to keep.
    #[doc(hidden)]
    pub fn scaling(&self) -> Scaling {
        self.scaling.clone()
    }

    /// Points under what was fitted to others.
    #[doc(hidden)]
    pub fn scaled(points: Matrix, scaling: &Scaling, cx: &Context) -> Result<Self> {
        admit(&points, cx)?;
        require_features(points.columns(), scaling.features)?;
        Ok(Self { scaling: scaling.clone(), ..Self::build(points, scaling.clone(), cx)? })
    }

    /// Like [`PointSpace::scaled`], for a sparse table.
    #[doc(hidden)]
    pub fn scaled_sparse(table: &SparseMatrix, scaling: &Scaling, cx: &Context) -> Result<Self> {
        require_features(table.shape().1, scaling.features)?;
        Ok(Self { scaling: scaling.clone(), ..Self::build_sparse(table, scaling.clone(), cx)? })
    }

    fn build_sparse(table: &SparseMatrix, mut scaling: Scaling, cx: &Context) -> Result<Self> {
        if scaling.map.keeps_zeros() && is_of_usual_size(table) {
            let cx = &holding(cx, table.size());
            reserve(cx, 0.0, "a working copy of the table", "take a sample")?;
            let features = scaling.map.apply_to_sparse(table)?;
            if let Some(index) = InvertedIndex::of_sparse(&features, scaling.formula, cx)? {
                let squares =
                    (0..features.shape().0).map(|i| dot(features.row(i).1, features.row(i).1));
                scaling.noise = scaling.noise_at(|| squares.fold(0.0, f64::max));
                let layout = Layout::Sparse(index);
                return Ok(Self { scaling, centre: Vec::new(), coincide: false, layout });
            }
        }
        with_dense(table, cx, |points, cx| {
            admit(&points, cx)?;
            Self::build(points, scaling, cx)
        })
    }

    fn build(points: Matrix, mut scaling: Scaling, cx: &Context) -> Result<Self> {
        let mut features = scaling.map.apply(points, cx)?;
        let formula = scaling.formula;
        let coincide = all_equal(&features, features.row(0), formula)?;
        let centre = if formula == Formula::Products && !coincide {
            mean_row(&features, |_| 1.0 / features.rows() as f64)
        } else {
            features.row(0).to_vec()
        };
        let squares = features.iter_rows().map(|row| dot(row, row));
        scaling.noise = scaling.noise_at(|| squares.fold(0.0, f64::max));
        if scaling.noise > 0.0 {
            merge_if_all_within(&mut features, scaling.noise);
        }
        let layout = match InvertedIndex::if_better(&features, formula) {
            Some(index) => Layout::Sparse(index),
            None => Layout::Dense(Panels::new(features, formula, &centre, Isa::detect())),
        };
        Ok(Self { scaling, centre, coincide, layout })
    }

    /// The squared distances from new points (rows) to these (columns). Whatever the measure has
    /// fitted, such as a covariance, stays as it is.
    ///
    /// # Errors
    /// If the new points have another number of features, or the measure is undefined for one.
    pub fn query(&self, points: Matrix, cx: &Context) -> Result<PointQuery<'_>> {
        admit(&points, cx)?;
        require_features(points.columns(), self.scaling.features)?;
        let features = self.scaling.map.apply(points, cx)?;
        let formula = self.scaling.formula;
        if self.coincide {
            all_equal(&features, &self.centre, formula)?;
        }
        let objects = features.rows();
        let (sides, work_per_entry) = match &self.layout {
            Layout::Dense(columns) => {
                let rows = Panels::new(features, formula, &self.centre, columns.isa);
                (Sides::Dense(rows, columns), self.work_per_entry())
            }
            Layout::Sparse(columns) => {
                let (rows, work) = columns.query(&features, cx)?;
                (Sides::Sparse(rows, columns), work)
            }
        };
        Ok(PointQuery { space: self, objects, sides, work_per_entry })
    }

    /// Like [`PointSpace::query`], for a sparse table.
    ///
    /// # Errors
    /// As for [`PointSpace::query`].
    pub fn query_sparse(&self, table: &SparseMatrix, cx: &Context) -> Result<PointQuery<'_>> {
        require_features(table.shape().1, self.scaling.features)?;
        match &self.layout {
            Layout::Sparse(columns) if is_of_usual_size(table) => {
                let features = self.scaling.map.apply_to_sparse(table)?;
                let (rows, work_per_entry) = columns.query_sparse(&features, cx)?;
                let objects = rows.len();
                let sides = Sides::Sparse(rows, columns);
                Ok(PointQuery { space: self, objects, sides, work_per_entry })
            }
            _ => with_dense(table, cx, |points, cx| self.query(points, cx)),
        }
    }

    fn fill_dense(&self, rows: &Panels, columns: &Panels, tile: &mut Tile<'_>) {
        columns.isa.run(Fill { formula: self.scaling.formula, rows, columns, tile });
    }

    /// Turns the formula's values into squared distances.
    fn finish(&self, tile: &mut Tile<'_>) {
        let Scaling { noise, is_angular, .. } = self.scaling;
        if noise > 0.0 {
            for (_, entries) in tile.rows_mut() {
                for entry in entries.iter_mut() {
                    *entry = if *entry <= noise { 0.0 } else { *entry };
                }
                if is_angular {
                    for entry in entries.iter_mut() {
                        *entry = (0.5 * *entry).powi(2);
                    }
                }
            }
        }
    }
}

/// Makes all rows equal to the first, if no squared distance to it is above the `noise`.
fn merge_if_all_within(features: &mut Matrix, noise: f64) {
    if features.iter_rows().all(|row| squared_distance(row, features.row(0)) <= noise) {
        let first = features.row(0).to_vec();
        for i in 1..features.rows() {
            features.row_mut(i).copy_from_slice(&first);
        }
    }
}

/// Runs `work` on the table with all its zeros, which counts against the memory budget meanwhile.
fn with_dense<T>(
    table: &SparseMatrix,
    cx: &Context,
    work: impl FnOnce(Matrix, &Context) -> Result<T>,
) -> Result<T> {
    let points = table.to_dense(cx)?;
    let cx = &holding(cx, points.as_slice().len() as f64);
    work(points, cx)
}

/// Whether its values can be squared. Any other table is checked, and refused, as a dense one.
fn is_of_usual_size(table: &SparseMatrix) -> bool {
    (LARGEST_VALUE.recip()..=LARGEST_VALUE).contains(&largest_magnitude(table.values()))
}

/// Checks the points, and that there is room for a working copy of them.
fn admit(points: &Matrix, cx: &Context) -> Result<()> {
    let (n, p) = points.shape();
    let what = format_args!("a working copy of {n} objects with {p} features");
    reserve(cx, n as f64 * (p as f64 + 1.0), what, "take a sample")?;
    validate(points)
}

/// Whether all the rows equal `first`. If not, one must differ by enough to square.
fn all_equal(features: &Matrix, first: &[f64], formula: Formula) -> Result<bool> {
    // Bray-Curtis divides by the totals before it squares.
    let unit = if formula == Formula::BrayCurtis { first.iter().sum() } else { 1.0 };
    let least = unit / LARGEST_VALUE;
    let mut spread = 0.0f64;
    for row in features.iter_rows() {
        spread = spread.max(largest_difference(row, first));
        if spread > least {
            break;
        }
    }
    require_spread(spread, least)?;
    Ok(spread == 0.0)
}

fn require_features(given: usize, expected: usize) -> Result<()> {
    if given == expected {
        return Ok(());
    }
    Err(invalid_data!(
        "the new objects have {given} features, but the reference objects have {expected}"
    ))
}

impl Cross for PointSpace {
    fn shape(&self) -> (usize, usize) {
        let n = match &self.layout {
            Layout::Dense(panels) => panels.features.rows(),
            Layout::Sparse(index) => index.rows.len(),
        };
        (n, n)
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        match &self.layout {
            Layout::Dense(panels) => self.fill_dense(panels, panels, tile),
            Layout::Sparse(index) => index.fill(&index.rows, tile),
        }
        self.finish(tile);
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        match &self.layout {
            Layout::Dense(_) => self.scaling.formula.work_per_entry(self.scaling.features),
            Layout::Sparse(index) => index.work_per_entry(),
        }
    }
}

impl Pairwise for PointSpace {
    fn guarantee(&self) -> Guarantee {
        if self.scaling.is_angular { Guarantee::Unknown } else { self.scaling.formula.guarantee() }
    }

    fn sparse_coordinates(&self) -> Option<SparseMatrix> {
        let Layout::Sparse(index) = &self.layout else { return None };
        let is_of_squares =
            matches!(self.scaling.formula, Formula::Differences | Formula::Products);
        (is_of_squares && !self.scaling.is_angular)
            .then(|| index.rows.to_table(self.scaling.features).ok())?
    }

    fn root_guarantee(&self) -> Guarantee {
        self.scaling.formula.root_guarantee()
    }

    fn coordinates(&self) -> Option<&Matrix> {
        let Scaling { formula, is_angular, .. } = self.scaling;
        match (&self.layout, formula) {
            (Layout::Dense(panels), Formula::Differences | Formula::Products) if !is_angular => {
                Some(&panels.features)
            }
            _ => None,
        }
    }
}

/// The squared distances from new points to those of a [`PointSpace`].
#[derive(Clone, Debug)]
pub struct PointQuery<'a> {
    space: &'a PointSpace,
    objects: usize,
    sides: Sides<'a>,
    work_per_entry: f64,
}

/// The new points and the reference set, in the same layout.
#[derive(Clone, Debug)]
enum Sides<'a> {
    Dense(Panels, &'a Panels),
    Sparse(SparseRows, &'a InvertedIndex),
}

impl Cross for PointQuery<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.objects, self.space.objects())
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        match &self.sides {
            Sides::Dense(rows, columns) => self.space.fill_dense(rows, columns, tile),
            Sides::Sparse(rows, columns) => columns.fill(rows, tile),
        }
        self.space.finish(tile);
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.work_per_entry
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static NUMBERS: [f64; 4] = [1.0, 2.0, 3.0, 4.0];

    fn lent() -> Matrix {
        Matrix::from_loan(2, 2, Box::new(&NUMBERS)).unwrap()
    }

    #[test]
    fn a_loan_is_read_in_place_and_copied_to_be_changed_or_kept() {
        let space = PointSpace::new(lent(), &VectorMeasure::Euclidean, &Context::new()).unwrap();
        assert_eq!(space.coordinates().unwrap().as_slice().as_ptr(), NUMBERS.as_ptr());
        let mut changed = lent();
        changed[(0, 1)] = 7.0;
        assert_eq!(changed.into_vec(), [1.0, 7.0, 3.0, 4.0]);
        assert!(!lent().clone().is_lent() && lent().clone() == lent());
        assert!(Matrix::from_loan(3, 2, Box::new(&NUMBERS)).is_err());
    }
}
