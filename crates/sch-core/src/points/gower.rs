//! Gower's distance between rows of numbers and categories, some of which may be missing.

use sch_base::resources::budget::reserve;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile, invalid_data};

use super::features::LARGEST_VALUE;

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
    pub fn new(points: &Matrix, is_category: &[bool], cx: &Context) -> Result<Self> {
        let features = by_feature(points, is_category.len(), cx)?;
        let range = |(values, is_category): (&[f64], &bool)| {
            let [low, high] =
                [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
            if *is_category { 0.0 } else { (high - low).max(0.0) }
        };
        Ok(Self { ranges: features.iter_rows().zip(is_category).map(range).collect(), features })
    }

    /// Points under the ranges of others.
    #[doc(hidden)]
    pub fn with_ranges(points: &Matrix, ranges: Vec<f64>, cx: &Context) -> Result<Self> {
        Ok(Self { features: by_feature(points, ranges.len(), cx)?, ranges })
    }

    #[doc(hidden)]
    pub fn ranges(&self) -> &[f64] {
        &self.ranges
    }

    /// The squared distances from new points (rows) to these (columns), under the same ranges.
    ///
    /// # Errors
    /// As for [`GowerSpace::new`].
    pub fn query(&self, points: &Matrix, cx: &Context) -> Result<GowerQuery<'_>> {
        Ok(GowerQuery { space: self, features: by_feature(points, self.ranges.len(), cx)? })
    }

    fn fill_from(&self, rows: &Matrix, tile: &mut Tile<'_>) -> Result<()> {
        let (columns, mut counts) = (tile.columns(), vec![0.0; tile.columns().len()]);
        for (i, sums) in tile.rows_mut() {
            sums.fill(0.0);
            counts.fill(0.0);
            for (k, &range) in self.ranges.iter().enumerate() {
                let (x, others) = (rows[(k, i)], &self.features.row(k)[columns.clone()]);
                for ((sum, count), y) in sums.iter_mut().zip(&mut counts).zip(others) {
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
            sums.iter_mut().zip(&counts).for_each(|(sum, count)| *sum = (*sum / count).powi(2));
        }
        Ok(())
    }
}

fn by_feature(points: &Matrix, width: usize, cx: &Context) -> Result<Matrix> {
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
    for (i, row) in points.iter_rows().enumerate() {
        if let Some(k) = row.iter().position(|x| x.abs() > LARGEST_VALUE) {
            let error = invalid_data!("{:e} is too large", row[k]).or("change the unit");
            return Err(error.at_object(i).at_feature(k));
        }
        if row.iter().all(|x| x.is_nan()) {
            return Err(invalid_data!("all its values are missing").or("remove it").at_object(i));
        }
    }
    Ok(points.transposed())
}

impl Cross for GowerSpace {
    fn shape(&self) -> (usize, usize) {
        (self.features.columns(), self.features.columns())
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        self.fill_from(&self.features, tile)
    }

    fn work_per_entry(&self) -> f64 {
        16.0 * self.ranges.len() as f64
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
