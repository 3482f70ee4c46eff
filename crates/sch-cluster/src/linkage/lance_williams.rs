//! Any linkage of any source, from rows of dissimilarities. They take at most half of the matrix.
//!
//! Lance and Williams' formula gives the row of a union from those of its parts. Only unions need keep a row, since
//! that of a single object can be read from the source when the chain comes to it. And `n` objects make at most
//! `n/2` unions at a time.
//!
//! A merge changes one entry of every row. Writing that column would miss the cache at each step, so a row is brought
//! up to date only when it is next read, from its own entries. Now and then, the threads update all the rows.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::{Context, Pairwise, Result};

use super::Linkage;
use super::chain::{self, Dissimilarities, Forest, Join, Neighbour};
use crate::loops::{first_at_most, greater, lesser, minimum, vectorised};
use crate::rows::{read_rows, take_roots};
use crate::ties::with_ties;

/// The share of the places that the first objects take from the start. All the threads read those at once.
const SHARE_READ_FIRST: f64 = 0.85;
/// The rows that are read together later. A source of points takes no longer for these than for one.
const READ_TOGETHER: usize = 8;
/// No row is read ahead into this share of the places, or it would soon have to make room for one that is needed.
const SHARE_KEPT_FREE: f64 = 0.01;
/// The times that the threads update all the rows. Each is a pass over the memory, and leaves the chain less to do.
const SHARED_UPDATES: usize = 10;
const FEWEST_JOINS_OF_SHARED_UPDATE: usize = 250;
const ROWS_PER_JOB: usize = 64;
/// So many entries are read in order in the time of one that misses the cache.
const ENTRIES_PER_MISS: usize = 64;

/// The most rows at a time: those of the unions, and of two single objects that merge.
fn most_rows(n: usize) -> usize {
    n / 2 + 2
}

/// The memory for `n` objects, in numbers.
pub(super) fn size(n: usize) -> f64 {
    n as f64 * (most_rows(n) as f64 + chain::SIZE_PER_OBJECT)
}

pub(super) fn joins(source: &dyn Pairwise, linkage: Linkage, cx: &Context) -> Result<Vec<Join>> {
    let n = source.objects();
    let what = format!("a tree of {n} objects");
    reserve(cx, size(n), &what, "take kmeans or medoids")?;
    let mut places = cx.matrix((most_rows(n), n), &what, "")?;
    let mut rows = Rows {
        source,
        linkage,
        held: Vec::from_iter((0..n).map(|_| None)),
        free: places.as_mut_slice().chunks_mut(n).rev().collect(),
        first_unread: (SHARE_READ_FIRST * most_rows(n) as f64) as usize,
        cx,
    };
    rows.read(&Vec::from_iter(0..rows.first_unread.min(n)))?;
    chain::run(n, &mut rows, cx)
}

/// A cluster's dissimilarities. Its own entry, and those of absorbed clusters, are infinite.
struct Row<'a> {
    entries: &'a mut [f64],
    /// How many of the joins it reflects.
    joins_applied: usize,
}

struct Rows<'a> {
    source: &'a dyn Pairwise,
    linkage: Linkage,
    /// For each cluster, its row if that is in memory.
    held: Vec<Option<Row<'a>>>,
    free: Vec<&'a mut [f64]>,
    /// Where reading ahead goes on.
    first_unread: usize,
    cx: &'a Context,
}

impl<'a> Rows<'a> {
    /// Reads the rows of some single objects into free places.
    fn read(&mut self, objects: &[usize]) -> Result<()> {
        let mut places = self.free.split_off(self.free.len() - objects.len());
        places.reverse();
        let is_of_roots = self.linkage == Linkage::Average;
        let lent = places.iter_mut().map(|place| &mut **place).collect();
        read_rows(self.source, objects, lent, self.cx, |squared| {
            if is_of_roots {
                take_roots(squared);
            }
        })?;
        for (&object, entries) in objects.iter().zip(places) {
            self.held[object] = Some(Row { entries, joins_applied: 0 });
        }
        Ok(())
    }

    /// Reads the row of a single object, and a few that the chain has yet to come to.
    fn read_with_others(&mut self, object: usize, forest: &Forest) -> Result<()> {
        let n = self.held.len();
        if self.free.is_empty() {
            let is_spare =
                |&other: &usize| forest.sizes[other] == 1.0 && self.held[other].is_some();
            let spare = (0..n).rfind(is_spare).expect("unions never take all the places");
            self.free.extend(self.held[spare].take().map(|row| row.entries));
        }
        let kept_free = (SHARE_KEPT_FREE * most_rows(n) as f64) as usize;
        let count = self.free.len().saturating_sub(kept_free).min(READ_TOGETHER);
        let mut objects = vec![object];
        while objects.len() < count && self.first_unread < n {
            let next = self.first_unread;
            if next != object && forest.sizes[next] == 1.0 && self.held[next].is_none() {
                objects.push(next);
            }
            self.first_unread += 1;
        }
        self.read(&objects)
    }

    /// Takes out a cluster's row, brought up to date.
    fn take(&mut self, cluster: usize, forest: &Forest) -> Result<Row<'a>> {
        if self.held[cluster].is_none() {
            self.read_with_others(cluster, forest)?;
        }
        let mut row = self.held[cluster].take().expect("it has been read");
        row.update(cluster, self.linkage, forest);
        Ok(row)
    }

    /// Brings all the rows up to date, on all threads.
    fn update_all(&mut self, forest: &Forest) -> Result<()> {
        let linkage = self.linkage;
        let jobs = (0..).step_by(ROWS_PER_JOB).zip(self.held.chunks_mut(ROWS_PER_JOB));
        parallel::for_each(self.cx, jobs, |(first, rows)| {
            for (cluster, row) in (first..).zip(rows) {
                row.iter_mut().for_each(|row| row.update(cluster, linkage, forest));
            }
            Ok(())
        })
    }
}

impl Row<'_> {
    /// Applies the joins that the row of this `cluster` does not reflect yet.
    fn update(&mut self, cluster: usize, linkage: Linkage, forest: &Forest) {
        let size = forest.sizes[cluster];
        let joins = &forest.joins[self.joins_applied..];
        if joins.len() * ENTRIES_PER_MISS > self.entries.len() {
            // Reading it in order brings it into the cache sooner than the joins would.
            std::hint::black_box(minimum(&self.entries[joins[0].parts[0].min(forest.first)..]));
        }
        // A constant linkage in each arm gives each its own loop.
        match linkage {
            Linkage::Ward => Linkage::Ward.apply(joins, self.entries, size),
            Linkage::Average => Linkage::Average.apply(joins, self.entries, size),
            Linkage::Complete => Linkage::Complete.apply(joins, self.entries, size),
            Linkage::Single => Linkage::Single.apply(joins, self.entries, size),
        }
        self.entries[cluster] = f64::INFINITY;
        self.joins_applied = forest.joins.len();
    }
}

impl Dissimilarities for Rows<'_> {
    fn nearer(&mut self, tip: usize, link: f64, forest: &Forest) -> Result<Option<Neighbour>> {
        let row = self.take(tip, forest)?;
        let entries = &row.entries[forest.first..];
        let limit = with_ties(minimum(entries));
        let nearer = if link <= limit { None } else { first_at_most(entries, limit) };
        let nearer = nearer.map(|position| Neighbour {
            cluster: forest.first + position,
            dissimilarity: entries[position],
        });
        self.held[tip] = Some(row);
        Ok(nearer)
    }

    fn merge(&mut self, join: &Join, forest: &Forest) -> Result<()> {
        let [absorbed, kept] = join.parts;
        let period = (self.held.len() / SHARED_UPDATES).max(FEWEST_JOINS_OF_SHARED_UPDATE);
        if self.cx.threads() > 1 && (forest.joins.len() + 1).is_multiple_of(period) {
            self.update_all(forest)?;
        }
        let of_absorbed = self.take(absorbed, forest)?;
        let mut row = self.take(kept, forest)?;
        let linkage = self.linkage;
        let entries = &mut row.entries[forest.first..];
        let others = &of_absorbed.entries[forest.first..];
        let sizes = &forest.sizes[forest.first..];
        vectorised(
            #[inline(always)]
            move || match linkage {
                Linkage::Ward => Linkage::Ward.combine(join, others, entries, sizes),
                Linkage::Average => Linkage::Average.combine(join, others, entries, sizes),
                Linkage::Complete => Linkage::Complete.combine(join, others, entries, sizes),
                Linkage::Single => Linkage::Single.combine(join, others, entries, sizes),
            },
        );
        row.entries[absorbed] = f64::INFINITY;
        row.joins_applied += 1;
        self.held[kept] = Some(row);
        self.free.push(of_absorbed.entries);
        Ok(())
    }
}

impl Linkage {
    /// Lance and Williams' update: the dissimilarity of a third cluster of this `size` to a union, from `a` and `b`,
    /// those to its parts. Rounding may not bring it closer than both parts were, or the chain could run in a circle.
    #[inline(always)]
    fn to_union(self, join: &Join, [a, b]: [f64; 2], size: f64) -> f64 {
        let [m, n] = join.sizes;
        let value = match self {
            Self::Ward => {
                ((m + size) * a + (n + size) * b - size * join.dissimilarity) / (m + n + size)
            }
            Self::Average => (m * a + n * b) * (m + n).recip(),
            Self::Complete => return greater(a, b),
            Self::Single => return lesser(a, b),
        };
        greater(value, lesser(a, b))
    }

    /// Applies some joins to the row of a cluster of this `size`.
    #[inline(always)]
    fn apply(self, joins: &[Join], row: &mut [f64], size: f64) {
        for join in joins {
            let [absorbed, kept] = join.parts;
            row[kept] = self.to_union(join, [row[absorbed], row[kept]], size);
            row[absorbed] = f64::INFINITY;
        }
    }

    /// Turns the row of the kept part into that of the union, given the `sizes` of the other clusters.
    #[inline(always)]
    fn combine(self, join: &Join, of_absorbed: &[f64], of_kept: &mut [f64], sizes: &[f64]) {
        for ((to_kept, to_absorbed), size) in of_kept.iter_mut().zip(of_absorbed).zip(sizes) {
            *to_kept = self.to_union(join, [*to_absorbed, *to_kept], *size);
        }
    }
}
