//! Gower's distance between rows of numbers and categories, some of which may be missing (Gower 1971).
//!
//! The table is kept by features, so that one value is compared with a run of others in vector code.

use sch_base::resources::budget::reserve;
use sch_base::{
    Context, Cross, Guarantee, Matrix, MatrixView, Pairwise, Result, Tile, invalid_data,
};

use super::checks::LARGEST_VALUE;

/// Roughly the operations for one feature of a pair, most of them for the division.
const FEATURE_WORK: f64 = 16.0;

/// Rows under Gower's distance: the mean over the features of `|x − y|/range` or, for a category, of 0
/// if the two agree and 1 if not. A NaN is a missing value, and leaves its feature out for that pair.
///
/// ```
/// use sch_core::{Context, GowerSpace, Matrix, SquaredDistances};
///
/// // A depth, and the code of a soil.
/// let (sites, cx) = (Matrix::from_rows(&[[2.0, 0.0], [4.0, 1.0], [6.0, f64::NAN]])?, Context::new());
/// let space = GowerSpace::new(&sites, &[false, true], &cx)?;
/// assert_eq!(SquaredDistances::from_source(&space, &cx)?.into_distances().row(0), [0.0, 0.75, 1.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GowerSpace {
    /// A row for each feature.
    features: Matrix,
    /// 0 for a feature that is compared as a category, as a constant one is too.
    ranges: Vec<f64>,
}

impl GowerSpace {
    /// Takes the ranges from the points. A feature that `is_category` holds codes of any value.
    ///
    /// # Errors
    /// If there is not one flag for each feature, a value is infinite, or a row has no value.
    pub fn new<'a>(
        points: impl Into<MatrixView<'a>>,
        is_category: &[bool],
        cx: &Context,
    ) -> Result<Self> {
        let features = by_feature(points.into(), is_category.len(), cx)?;
        let ranges = features
            .iter_rows()
            .zip(is_category)
            .map(|(values, &is_category)| if is_category { 0.0 } else { range_of(values) })
            .collect();
        Ok(Self { features, ranges })
    }

    /// Points under given ranges, such as the [`GowerSpace::ranges`] of other points. A feature whose range
    /// is not above 0 is compared as a category.
    ///
    /// # Errors
    /// If there is not one range for each feature, a value is infinite, or a row has no value.
    pub fn with_ranges<'a>(
        points: impl Into<MatrixView<'a>>,
        ranges: Vec<f64>,
        cx: &Context,
    ) -> Result<Self> {
        Ok(Self { features: by_feature(points.into(), ranges.len(), cx)?, ranges })
    }

    /// The range of each feature. It is 0 for a category, and for a feature that is constant.
    pub fn ranges(&self) -> &[f64] {
        &self.ranges
    }

    /// The squared distances from new points (rows) to these (columns), under the same ranges.
    ///
    /// # Errors
    /// As for [`GowerSpace::new`].
    pub fn query<'a>(
        &self,
        points: impl Into<MatrixView<'a>>,
        cx: &Context,
    ) -> Result<GowerQuery<'_>> {
        Ok(GowerQuery { space: self, features: by_feature(points.into(), self.ranges.len(), cx)? })
    }

    fn fill_from(&self, rows: &Matrix, tile: &mut Tile<'_>) -> Result<()> {
        let columns = tile.columns();
        let mut counts = vec![0.0; tile.columns().len()];
        for (i, sums) in tile.rows_mut() {
            sums.fill(0.0);
            counts.fill(0.0);
            for (k, &range) in self.ranges.iter().enumerate() {
                let x = rows[(k, i)];
                let others = &self.features.row(k)[columns.clone()];
                for ((sum, count), y) in sums.iter_mut().zip(&mut counts).zip(others) {
                    // A missing value makes the gap NaN, which adds to neither sum.
                    let gap = (x - y).abs();
                    let term = if range > 0.0 { gap / range } else { 1.0 };
                    *sum += if gap > 0.0 { term } else { 0.0 };
                    *count += if gap.is_nan() { 0.0 } else { 1.0 };
                }
            }
            if let Some(j) = counts.iter().position(|count| *count == 0.0) {
                let error = invalid_data!("no feature has a value for both");
                return Err(error.or("fill one in").or("remove one").at_pair(i, columns.start + j));
            }
            for (sum, count) in sums.iter_mut().zip(&counts) {
                *sum = (*sum / count).powi(2);
            }
        }
        Ok(())
    }
}

/// The largest value less the least, without the missing ones, or 0 if all are missing.
fn range_of(values: &[f64]) -> f64 {
    let least = values.iter().copied().fold(f64::NAN, f64::min);
    let largest = values.iter().copied().fold(f64::NAN, f64::max);
    (largest - least).max(0.0)
}

/// Checks the points, and copies them with a row for each of the `width` features.
fn by_feature(points: MatrixView<'_>, width: usize, cx: &Context) -> Result<Matrix> {
    let (n, p) = points.shape();
    if n == 0 || p == 0 || p != width {
        return Err(invalid_data!(
            "there are {n} objects with {p} features, where {width} are due"
        ));
    }
    reserve(
        cx,
        n as f64 * p as f64,
        format_args!("a working copy of {n} objects"),
        "take a sample",
    )?;
    for i in 0..n {
        if let Some(k) = points.iter_row(i).position(|x| x.abs() > LARGEST_VALUE) {
            let error = invalid_data!("{:e} is too large", points[(i, k)]).or("change the unit");
            return Err(error.at_object(i).at_feature(k));
        }
        if points.iter_row(i).all(f64::is_nan) {
            return Err(invalid_data!("all its values are missing").or("remove it").at_object(i));
        }
    }
    Ok(Matrix::from_fn(p, n, |k, i| points[(i, k)]))
}

impl Cross for GowerSpace {
    fn shape(&self) -> (usize, usize) {
        (self.features.columns(), self.features.columns())
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        self.fill_from(&self.features, tile)
    }

    fn work_per_entry(&self) -> f64 {
        FEATURE_WORK * self.ranges.len() as f64
    }
}

impl Pairwise for GowerSpace {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }

    fn root_guarantee(&self) -> Guarantee {
        Guarantee::euclidean_if(!self.features.as_slice().iter().any(|x| x.is_nan()))
    }
}

/// The squared distances from new points to those of a [`GowerSpace`].
#[derive(Clone, Debug)]
pub struct GowerQuery<'a> {
    space: &'a GowerSpace,
    features: Matrix,
}

impl Cross for GowerQuery<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.features.columns(), self.space.objects())
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        self.space.fill_from(&self.features, tile)
    }

    fn work_per_entry(&self) -> f64 {
        self.space.work_per_entry()
    }
}
