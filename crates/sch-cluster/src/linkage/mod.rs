//! Agglomerative clustering.
//!
//! The [`chain`] decides which clusters merge, and settles every tie. Where nothing ties, many chains run together in
//! [`rounds`]. Both ask only for a cluster's nearest neighbour, which can be found in three ways that give the same
//! tree:
//!
//! | Module | For | Memory |
//! |---|---|---|
//! | [`ward`] | Ward's linkage of points | linear |
//! | [`spanning`] | the single linkage, unless a great many distances tie | linear |
//! | [`lance_williams`] | any other | half of the matrix |

mod centroids;
mod chain;
mod forest;
mod lance_williams;
mod roots;
mod rounds;
mod shortlist;
mod spanning;
mod ward;

use sch_base::resources::budget::room;
use sch_base::{Context, Pairwise, Result};

use crate::threads::in_short_jobs;
use crate::ties::with_ties;
pub(crate) use forest::{Join, too_large_to_sum};

/// With more features, searching among centroids takes longer than combining rows of the matrix.
const MOST_FEATURES_OF_CENTROIDS: usize = 128;
/// With fewer objects, the rows stay in the cache, and are the fastest way for every linkage.
const FEWEST_WITHOUT_ROWS: usize = 400;

/// The distance between two clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// The root of twice what merging them adds to the squared distances to centroids. It is SciPy's
    /// `ward` and R's `ward.D2`.
    Ward,
    /// The mean distance between their members (UPGMA).
    Average,
    /// The greatest distance between their members.
    Complete,
    /// The least distance between their members.
    Single,
}

impl Linkage {
    /// All the merges of a source's objects, the lowest first. Those that tie get one height, and stay in the
    /// order in which they were found, so a part is always made before it is merged.
    pub(crate) fn joins(self, source: &dyn Pairwise, cx: &Context) -> Result<Vec<Join>> {
        let work = (source.objects() as f64).powi(2) * source.work_per_entry();
        let mut joins = in_short_jobs(work, cx, |cx| self.joins_as_found(source, cx))?;
        if self != Self::Average {
            for join in &mut joins {
                join.height = join.height.sqrt();
            }
        }
        Ok(sorted_by_height(joins))
    }

    /// Their heights are still dissimilarities: distances for the average linkage, and else squared distances.
    fn joins_as_found(self, source: &dyn Pairwise, cx: &Context) -> Result<Vec<Join>> {
        let has_room_for_rows = lance_williams::size(source.objects()) <= room(cx);
        if has_room_for_rows && source.objects() < FEWEST_WITHOUT_ROWS {
            return lance_williams::joins(source, self, cx);
        }
        if self == Self::Ward
            && let Some(points) = source.coordinates()
            && (points.columns() <= MOST_FEATURES_OF_CENTROIDS || !has_room_for_rows)
        {
            return ward::joins(source, points, cx);
        }
        if self == Self::Single
            && let Some(joins) = spanning::joins(source, has_room_for_rows, cx)?
        {
            return Ok(joins);
        }
        lance_williams::joins(source, self, cx)
    }
}

fn sorted_by_height(joins: Vec<Join>) -> Vec<Join> {
    let mut numbered = Vec::from_iter(joins.into_iter().enumerate());
    numbered.sort_unstable_by(|(_, a), (_, b)| a.height.total_cmp(&b.height));
    let mut rest = &mut numbered[..];
    while let Some((_, lowest)) = rest.first() {
        let height = lowest.height;
        let count = rest.iter().take_while(|(_, join)| join.height <= with_ties(height)).count();
        let (tied, higher) = rest.split_at_mut(count);
        tied.sort_unstable_by_key(|(number, _)| *number);
        for (_, join) in tied {
            join.height = height;
        }
        rest = higher;
    }
    numbered.into_iter().map(|(_, join)| join).collect()
}
