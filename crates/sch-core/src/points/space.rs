//! Rows of numbers under a vector measure, as a source.
//!
//! The rows are first mapped to features. Those are kept in dense panels, as bits if they are zeros and ones,
//! or in an inverted index if they are mostly zeros. A query maps new rows in the same way, and keeps them in
//! the same layout.

use std::borrow::Cow;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::reserve;
use sch_base::search::{Search, Wanted};
use sch_base::simd::Isa;
use sch_base::vectors::{dot, squared_distance};
use sch_base::{
    Context, Cross, Guarantee, Matrix, Pairwise, Result, SparseMatrix, Tile, Tiling, invalid_data,
};

use super::bits::Bits;
use super::checks::{admit, all_equal, is_of_usual_size};
use super::features::FeatureMap;
use super::formula::Formula;
use super::inverted_index::InvertedIndex;
use super::measure::VectorMeasure;
use super::packed::Panels;
use super::passes::centre_of;
use super::query::{PointQuery, Sides, search};
use super::scaling::Scaling;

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
    /// A point amid the others where [`Formula::Products`] needs it, and otherwise the first point.
    centre: Vec<f64>,
    /// Whether all the points are the same, so that they set no scale for new ones.
    coincide: bool,
    layout: Layout,
}

/// How the features are kept.
#[derive(Clone, Debug)]
enum Layout {
    Dense(Panels),
    /// Zeros and ones. The panels are for new rows that hold other numbers.
    Binary(Bits, Panels),
    /// Under [`FeatureMap::Presence`], which leaves any row zeros and ones.
    Presence(Bits),
    Sparse(InvertedIndex),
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

    /// The standardised distance with a weight for each feature: `D = Σ wₖ(xₖ − yₖ)²/sₖ²`. A constant feature
    /// counts for nothing.
    ///
    /// # Errors
    /// If there are no points, a value is not finite, or there is not one weight from 0 for each feature.
    pub fn weighted(points: Matrix, weights: &[f64], cx: &Context) -> Result<Self> {
        admit(&points, cx)?;
        let width = points.columns();
        if weights.len() != width {
            return Err(invalid_data!("there are {} weights for {width} features", weights.len()));
        }
        if let Some(k) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            return Err(invalid_data!("its weight must be a number from 0").at_feature(k));
        }
        let map = FeatureMap::weighted(&points, weights);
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
        scaling.require_features(points.columns())?;
        Ok(Self { scaling: scaling.clone(), ..Self::build(points, scaling.clone(), cx)? })
    }

    /// Like [`PointSpace::scaled`], for a sparse table.
    #[doc(hidden)]
    pub fn scaled_sparse(table: &SparseMatrix, scaling: &Scaling, cx: &Context) -> Result<Self> {
        scaling.require_features(table.shape().1)?;
        Ok(Self { scaling: scaling.clone(), ..Self::build_sparse(table, scaling.clone(), cx)? })
    }

    fn build_sparse(table: &SparseMatrix, mut scaling: Scaling, cx: &Context) -> Result<Self> {
        if scaling.map.keeps_zeros() && is_of_usual_size(table) {
            let cx = &cx.beside(table);
            reserve(cx, 0.0, "a working copy of the table", "take a sample")?;
            let features = scaling.map.apply_to_sparse(table)?;
            let (n, p) = table.shape();
            let is_presence = scaling.map == FeatureMap::Presence;
            let otherwise = match is_presence {
                true => (Bits::size((n, p)), Bits::work_per_entry(p)),
                false => (n as f64 * p as f64, scaling.formula.work_per_entry(p)),
            };
            if let Some(index) =
                InvertedIndex::of_sparse(&features, scaling.formula, otherwise, cx)?
            {
                let squares = (0..n).map(|i| dot(features.row(i).1, features.row(i).1));
                scaling.noise = scaling.noise_at(|| squares.fold(0.0, f64::max));
                return Ok(Self::without_centre(scaling, Layout::Sparse(index)));
            }
            if is_presence {
                let bits = bits_of_sparse(&features, Isa::detect(), cx)?;
                return Ok(Self::without_centre(scaling, Layout::Presence(bits)));
            }
        }
        with_dense(table, cx, |points, cx| {
            admit(&points, cx)?;
            Self::build(points, scaling, cx)
        })
    }

    fn without_centre(scaling: Scaling, layout: Layout) -> Self {
        Self { scaling, centre: Vec::new(), coincide: false, layout }
    }

    fn build(points: Matrix, mut scaling: Scaling, cx: &Context) -> Result<Self> {
        let isa = Isa::detect();
        let formula = scaling.formula;
        let is_presence = scaling.map == FeatureMap::Presence;
        let has_bits = is_presence || scaling.takes_as_bits(&points);
        let mut bits = has_bits.then(|| scaling.bits_of(&points, isa, cx)).transpose()?;
        // Points that are given in full stay so, as they are coordinates.
        if let Some(bits) = bits.as_ref().filter(|_| !formula.is_euclidean())
            && let Some(index) = InvertedIndex::of_bits(bits, scaling.features, formula, cx)?
        {
            return Ok(Self::without_centre(scaling, Layout::Sparse(index)));
        }
        if let Some(bits) = bits.take_if(|_| is_presence) {
            return Ok(Self::without_centre(scaling, Layout::Presence(bits)));
        }
        let mut features = if has_bits { points } else { scaling.map.apply(points, cx)? };
        let first = features.numbers_of_row(0).to_vec();
        let coincide = all_equal(&features, &first, formula)?;
        let centre = match formula {
            Formula::Products => centre_of(&features, features.rows(), &|i| i),
            _ => first,
        };
        let squares = features.iter_rows().map(|row| dot(row, row));
        scaling.noise = scaling.noise_at(|| squares.fold(0.0, f64::max));
        if scaling.noise > 0.0 {
            merge_if_all_within(&mut features, scaling.noise);
        }
        let layout = if let Some(bits) = bits {
            Layout::Binary(bits, Panels::new(features, formula, &centre, isa))
        } else if let Some(index) = InvertedIndex::if_better(&features, formula) {
            Layout::Sparse(index)
        } else {
            Layout::Dense(Panels::new(features, formula, &centre, isa))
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
        self.scaling.require_features(points.columns())?;
        let formula = self.scaling.formula;
        let features = |points| -> Result<Matrix> {
            let features = self.scaling.map.apply(points, cx)?;
            if self.coincide {
                all_equal(&features, &self.centre, formula)?;
            }
            Ok(features)
        };
        let as_bits =
            |columns: &Bits| self.scaling.bits_of(&points, columns.isa(), cx).map(Cow::Owned);
        let sides = match &self.layout {
            Layout::Presence(columns) => Sides::Bits(as_bits(columns)?, columns),
            Layout::Binary(columns, _) if self.scaling.takes_as_bits(&points) => {
                Sides::Bits(as_bits(columns)?, columns)
            }
            Layout::Dense(columns) | Layout::Binary(_, columns) => {
                let rows = Panels::new(features(points)?, formula, &self.centre, columns.isa);
                Sides::Dense(Cow::Owned(rows), columns)
            }
            Layout::Sparse(columns) => {
                let (rows, work) = columns.query(&features(points)?, cx)?;
                Sides::Sparse(Cow::Owned(rows), columns, work)
            }
        };
        Ok(PointQuery { scaling: &self.scaling, sides })
    }

    /// Like [`PointSpace::query`], for a sparse table.
    ///
    /// # Errors
    /// As for [`PointSpace::query`].
    pub fn query_sparse(&self, table: &SparseMatrix, cx: &Context) -> Result<PointQuery<'_>> {
        self.scaling.require_features(table.shape().1)?;
        let sides = match &self.layout {
            Layout::Sparse(columns) if is_of_usual_size(table) => {
                let features = self.scaling.map.apply_to_sparse(table)?;
                let (rows, work) = columns.query_sparse(&features, cx)?;
                Sides::Sparse(Cow::Owned(rows), columns, work)
            }
            Layout::Presence(columns) if is_of_usual_size(table) => {
                let features = self.scaling.map.apply_to_sparse(table)?;
                Sides::Bits(Cow::Owned(bits_of_sparse(&features, columns.isa(), cx)?), columns)
            }
            _ => return with_dense(table, cx, |points, cx| self.query(points, cx)),
        };
        Ok(PointQuery { scaling: &self.scaling, sides })
    }

    /// The points as their own queries.
    fn among_themselves(&self) -> PointQuery<'_> {
        let sides = match &self.layout {
            Layout::Dense(panels) => Sides::Dense(Cow::Borrowed(panels), panels),
            Layout::Binary(bits, _) | Layout::Presence(bits) => {
                Sides::Bits(Cow::Borrowed(bits), bits)
            }
            Layout::Sparse(index) => {
                Sides::Sparse(Cow::Borrowed(&index.rows), index, index.work_per_entry)
            }
        };
        PointQuery { scaling: &self.scaling, sides }
    }
}

fn bits_of_sparse(table: &SparseMatrix, isa: Isa, cx: &Context) -> Result<Bits> {
    let (n, p) = table.shape();
    let what = format_args!("a working copy of {n} objects with {p} features");
    reserve(cx, Bits::size((n, p)), what, "take a sample")?;
    Bits::of_sparse(table, isa, cx)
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
    let cx = &cx.beside(&points);
    work(points, cx)
}

impl Cross for PointSpace {
    fn shape(&self) -> (usize, usize) {
        self.among_themselves().shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.among_themselves().fill(tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.among_themselves().work_per_entry()
    }

    fn tiling(&self) -> Tiling {
        self.among_themselves().tiling()
    }

    fn search(&self, wanted: Wanted, cx: &Context) -> Result<Option<Box<dyn Search + '_>>> {
        match &self.layout {
            Layout::Dense(panels) => search(&self.scaling, panels, panels, wanted, cx),
            _ => Ok(None),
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
        match &self.layout {
            Layout::Dense(panels) | Layout::Binary(_, panels)
                if formula.is_euclidean() && !is_angular =>
            {
                Some(&panels.features)
            }
            _ => None,
        }
    }

    fn halves_agree(&self) -> bool {
        !matches!(self.layout, Layout::Sparse(_))
            && !matches!(self.scaling.formula, Formula::Minkowski(_) | Formula::JensenShannon)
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
