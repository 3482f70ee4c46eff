//! Agglomeration, by chains of nearest neighbours (Müllner 2011).
//!
//! A merge changes one entry of every row. Writing that column would miss the cache at each step, so a
//! row catches up on the merges only when it is next read, from its own entries.
//!
//! Of the clusters that tie as the nearest, the chain takes the one that it came from, and else the first.

use sch_base::resources::task::Task;
use sch_base::{Context, Matrix, Result, invalid_data};

use crate::ties::TIE;

/// The distance between two clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// The root of twice what merging them adds to the squared distances to centroids. It is SciPy's
    /// `ward` and R's `ward.D2`.
    Ward,
    /// The mean distance between their members (UPGMA).
    Average,
    /// The greatest.
    Complete,
    /// The least.
    Single,
}

/// Two clusters, each under the number of one member. The union keeps the second number.
pub(crate) struct Join {
    pub parts: [usize; 2],
    sizes: [f64; 2],
    /// A distance for the average, and else a squared one.
    gap: f64,
    /// Their distance, which is no less than that at which either part was made.
    pub height: f64,
}

impl Linkage {
    /// Lance and Williams' update, for a third cluster of this size. Rounding may not bring it closer
    /// than both parts were, or the chain could run in a circle.
    #[inline]
    fn merged(self, Join { sizes: [m, n], gap, .. }: &Join, [a, b]: [f64; 2], size: f64) -> f64 {
        let (nearer, farther) = if a < b { (a, b) } else { (b, a) };
        let value = match self {
            Self::Ward => ((m + size) * a + (n + size) * b - size * gap) / (m + n + size),
            Self::Average => (m * a + n * b) / (m + n),
            Self::Complete => farther,
            Self::Single => nearer,
        };
        if value > nearer { value } else { nearer }
    }

    fn height(self, gap: f64) -> f64 {
        if self == Self::Average { gap } else { gap.sqrt() }
    }

    /// All the merges of a matrix of squared distances, the lowest first. Those that tie get one height, and
    /// stay in the order in which they were found, so a part is always made before it is merged.
    pub(crate) fn joins(self, table: Matrix, cx: &Context) -> Result<Vec<Join>> {
        let mut joins = Vec::from_iter(self.unsorted_joins(table, cx)?.into_iter().enumerate());
        joins.sort_by(|(_, a), (_, b)| a.height.total_cmp(&b.height));
        let mut rest = &mut joins[..];
        while let Some((_, lowest)) = rest.first() {
            let height = lowest.height;
            let count = rest.partition_point(|(_, join)| join.height <= height * (1.0 + TIE));
            let (tied, higher) = rest.split_at_mut(count);
            tied.sort_by_key(|(found, _)| *found);
            tied.iter_mut().for_each(|(_, join)| join.height = height);
            rest = higher;
        }
        Ok(joins.into_iter().map(|(_, join)| join).collect())
    }

    fn unsorted_joins(self, mut table: Matrix, cx: &Context) -> Result<Vec<Join>> {
        let n = table.rows();
        let task = Task::start(cx, "merging", n as u64)?;
        let (mut joins, mut chain, mut sizes) = (Vec::<Join>::new(), Vec::new(), vec![1.0; n]);
        let mut heights = vec![0.0; n];
        // The merges that each row has seen, or nothing if it is still untouched.
        let mut seen = vec![None; n];
        let mut catch_up = |table: &mut Matrix, own: usize, size: f64, joins: &[Join]| {
            let row = table.row_mut(own);
            if seen[own].is_none() && self == Self::Average {
                row.iter_mut().for_each(|entry| *entry = entry.sqrt());
            }
            for join in &joins[seen[own].replace(joins.len()).unwrap_or(0)..] {
                let [gone, kept] = join.parts;
                row[kept] = self.merged(join, [row[gone], row[kept]], size);
                row[gone] = f64::INFINITY;
            }
            row[own] = f64::INFINITY;
        };
        while joins.len() + 1 < n {
            if chain.is_empty() {
                chain.extend(sizes.iter().position(|size| *size > 0.0));
            }
            let (own, previous) =
                (chain[chain.len() - 1], chain.len().checked_sub(2).map(|k| chain[k]));
            catch_up(&mut table, own, sizes[own], &joins);
            let (row, gap) = (table.row(own), minimum(table.row(own)));
            if gap > f64::MAX / (4.0 * n as f64) {
                return Err(
                    invalid_data!("the distances are too large to be summed").or("change the unit")
                );
            }
            let is_nearest = |entry: f64| entry <= gap * (1.0 + TIE);
            let other = match previous {
                Some(previous) if is_nearest(row[previous]) => previous,
                _ => {
                    let next = row.iter().position(|entry| is_nearest(*entry));
                    match previous {
                        // Near ties can lead back into the chain, whose links then all but tie.
                        Some(previous) if next.is_some_and(|next| chain.contains(&next)) => {
                            previous
                        }
                        _ => {
                            chain.extend(next);
                            continue;
                        }
                    }
                }
            };
            let gap = row[other];
            catch_up(&mut table, other, sizes[other], &joins);
            let parts @ [gone, kept] = [own.min(other), own.max(other)];
            let height = self.height(gap).max(heights[gone]).max(heights[kept]);
            heights[kept] = height;
            let join = Join { parts, sizes: parts.map(|part| sizes[part]), gap, height };
            let (upper, lower) = table.as_mut_slice().split_at_mut(kept * n);
            for ((entry, first), size) in lower[..n].iter_mut().zip(&upper[gone * n..]).zip(&sizes)
            {
                *entry = self.merged(&join, [*first, *entry], *size);
            }
            (sizes[kept], sizes[gone]) = (sizes[kept] + sizes[gone], 0.0);
            joins.push(join);
            catch_up(&mut table, kept, sizes[kept], &joins);
            chain.truncate(chain.len() - 2);
            task.advance(1)?;
        }
        Ok(joins)
    }
}

fn minimum(values: &[f64]) -> f64 {
    let (mut least, groups) = ([f64::INFINITY; 16], values.chunks_exact(16));
    least[..groups.remainder().len()].copy_from_slice(groups.remainder());
    for group in groups {
        least
            .iter_mut()
            .zip(group)
            .for_each(|(own, &value)| *own = if value < *own { value } else { *own });
    }
    least.into_iter().fold(f64::INFINITY, f64::min)
}
