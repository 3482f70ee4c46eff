//! Morisita and Horn's dissimilarity of abundances, and Yue and Clayton's.
//!
//! Both follow from `h = |p − q|²/(|p|² + |q|²)` for the shares `p` and `q`, and so from the Euclidean distances of
//! the profiles. The first is `h`, and the second `2h/(1 + h)`.

use sch_base::vectors::dot;
use sch_base::{Context, Cross, Guarantee, Pairwise, Result, SparseMatrix, Tile, Tiling};

use super::features::FeatureMap;
use super::measure::VectorMeasure;
use super::query::PointQuery;
use super::space::PointSpace;

/// The operations for a pair, beyond those for the distance of its profiles.
const PAIR_WORK: f64 = 16.0;

/// A dissimilarity that is 1 less the overlap of two rows' shares `p` and `q`. The square root of each is Euclidean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// `1 − 2Σpq/(Σp² + Σq²)`, which is vegan's `horn`.
    Horn,
    /// `1 − Σpq/(Σp² + Σq² − Σpq)`, which is mothur's `thetayc`.
    YueClayton,
}

/// Rows of abundances under an [`Overlap`].
///
/// ```
/// use sch_core::{Context, Matrix, Overlap, OverlapSpace, SparseMatrix, SquaredDistances};
///
/// let cx = Context::new();
/// let counts = SparseMatrix::from_dense(&Matrix::from_rows(&[[4.0, 4.0, 0.0], [0.0, 1.0, 1.0]])?)?;
/// let space = OverlapSpace::new(Overlap::Horn, &counts, &cx)?;
/// assert_eq!(SquaredDistances::from_source(&space, &cx)?.into_distances().row(0), [0.0, 0.5]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OverlapSpace {
    kind: Overlap,
    profiles: PointSpace,
    /// `Σp²` of each row.
    squares: Vec<f64>,
}

impl OverlapSpace {
    /// The table has a row for each sample.
    ///
    /// # Errors
    /// If a value is negative, a row is empty, or the table is beyond the memory budget.
    pub fn new(kind: Overlap, table: &SparseMatrix, cx: &Context) -> Result<Self> {
        let (profiles, squares) = profiles_of(table)?;
        let profiles = PointSpace::from_sparse(&profiles, &VectorMeasure::Euclidean, cx)?;
        Ok(Self { kind, profiles, squares })
    }

    /// The squared distances from new samples (rows) to these (columns).
    ///
    /// # Errors
    /// As for [`OverlapSpace::new`], and if they have another number of features.
    pub fn query(&self, table: &SparseMatrix, cx: &Context) -> Result<OverlapQuery<'_>> {
        let (profiles, squares) = profiles_of(table)?;
        Ok(OverlapQuery {
            space: self,
            profiles: self.profiles.query_sparse(&profiles, cx)?,
            squares,
        })
    }

    /// Turns a tile of the profiles' squared distances into its own.
    fn finish(&self, squares_of_rows: &[f64], tile: &mut Tile<'_>) {
        let squares_of_columns = &self.squares[tile.columns()];
        for (i, entries) in tile.rows_mut() {
            for (entry, of_column) in entries.iter_mut().zip(squares_of_columns) {
                let horn = (*entry / (squares_of_rows[i] + of_column)).min(1.0);
                let distance =
                    if self.kind == Overlap::Horn { horn } else { 2.0 * horn / (1.0 + horn) };
                *entry = distance * distance;
            }
        }
    }
}

/// The shares of each row, and the sum of their squares.
fn profiles_of(table: &SparseMatrix) -> Result<(SparseMatrix, Vec<f64>)> {
    let profiles = FeatureMap::Profiles.apply_to_sparse(table)?;
    let squares = (0..table.shape().0).map(|i| dot(profiles.row(i).1, profiles.row(i).1)).collect();
    Ok((profiles, squares))
}

impl Cross for OverlapSpace {
    fn shape(&self) -> (usize, usize) {
        self.profiles.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.profiles.fill(tile, cx).map(|()| self.finish(&self.squares, tile))
    }

    fn work_per_entry(&self) -> f64 {
        self.profiles.work_per_entry() + PAIR_WORK
    }

    fn tiling(&self) -> Tiling {
        self.profiles.tiling()
    }
}

impl Pairwise for OverlapSpace {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }

    fn root_guarantee(&self) -> Guarantee {
        Guarantee::Euclidean
    }
}

/// The squared distances from new samples to those of an [`OverlapSpace`].
#[derive(Clone, Debug)]
pub struct OverlapQuery<'a> {
    space: &'a OverlapSpace,
    profiles: PointQuery<'a>,
    squares: Vec<f64>,
}

impl Cross for OverlapQuery<'_> {
    fn shape(&self) -> (usize, usize) {
        self.profiles.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.profiles.fill(tile, cx).map(|()| self.space.finish(&self.squares, tile))
    }

    fn work_per_entry(&self) -> f64 {
        self.profiles.work_per_entry() + PAIR_WORK
    }

    fn tiling(&self) -> Tiling {
        self.profiles.tiling()
    }
}
