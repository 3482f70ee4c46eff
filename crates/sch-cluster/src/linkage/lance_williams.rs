//! Any linkage of any source, from rows of dissimilarities. They take at most half of a large matrix.
//!
//! Lance and Williams' formula gives the row of a union from those of its parts. Only unions need keep a row, since
//! that of a single object can be read from the source when the chain comes to it. And `n` objects make at most
//! `n/2` unions at a time.
//!
//! A merge changes one entry of every row. Writing that column would miss the cache at each step, so a row is brought
//! up to date only when it is next read, from its own entries. In rounds, the threads share the rows that are read.
//! For a single chain, they update all the rows now and then.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{reserve, room};
use sch_base::resources::parallel;
use sch_base::tiles::evaluate::{Form, symmetric_as};
use sch_base::{Context, Matrix, Pairwise, Result};

use super::Linkage;
use super::chain::{self, Dissimilarities};
use super::forest::{Forest, Join, Neighbour, SIZE_PER_OBJECT};
use super::rounds::{self, Batches};
use crate::loops::{first_at_most, greater, lesser, minimum, vectorised};
use crate::rows::read_rows;
use crate::ties::with_ties;

/// The matrix of so few objects is about a megabyte, and is read sooner as a whole than in pieces.
const MOST_HELD_WHOLE: usize = 400;
/// With fewer objects, a single chain is over before threads would share a round.
const FEWEST_IN_ROUNDS: usize = 800;
/// The share of the places that the first objects take at the start of a single chain. All threads read those at once.
const SHARE_READ_FIRST: f64 = 0.85;
/// The rows that are read together later. A source of points takes no longer for these than for one.
const READ_TOGETHER: usize = 8;
/// From this work for an entry on, fetching wide points takes as long as computing so few rows, and rounds read more.
const WORK_OF_WIDE_POINTS: f64 = 50.0;
/// No row is read ahead into this share of the places, or it would soon have to make room for one that is needed.
const SHARE_KEPT_FREE: f64 = 0.01;
/// The times that the threads update all the rows. Each is a pass over the memory, and leaves the chain less to do.
const SHARED_UPDATES: usize = 10;
const FEWEST_JOINS_OF_SHARED_UPDATE: usize = 250;
const ROWS_PER_JOB: usize = 64;
/// The entries of a job in a round, which take some tens of microseconds.
const ENTRIES_PER_JOB: usize = 1 << 16;
/// So many entries are read in order in the time of one that misses the cache.
const ENTRIES_PER_MISS: usize = 64;

/// The most rows at a time: those of the unions, and of two single objects that merge.
fn most_rows(n: usize) -> usize {
    n / 2 + 2
}

/// The memory for `n` objects, in numbers.
pub(super) fn size(n: usize) -> f64 {
    n as f64 * (most_rows(n) as f64 + SIZE_PER_OBJECT)
}

pub(super) fn joins(source: &dyn Pairwise, linkage: Linkage, cx: &Context) -> Result<Vec<Join>> {
    let n = source.objects();
    let what = format!("a tree of {n} objects");
    reserve(cx, size(n), &what, "take kmeans or medoids")?;
    if n <= MOST_HELD_WHOLE && 2.0 * (n * n) as f64 + size(n) <= room(cx) {
        let mut matrix = cx.count(symmetric_as(linkage.form(), source, cx)?);
        return chain::run(n, &mut Rows::of_whole(source, linkage, &mut matrix, cx), cx);
    }
    let mut places = cx.matrix((most_rows(n), n), &what, "")?;
    if n >= FEWEST_IN_ROUNDS
        && let Some(joins) = rounds::run(n, &mut Rows::new(source, linkage, &mut places, cx), cx)?
    {
        return Ok(joins);
    }
    let mut rows = Rows::new(source, linkage, &mut places, cx);
    rows.first_unread = n.min((SHARE_READ_FIRST * most_rows(n) as f64) as usize);
    rows.hold(&Vec::from_iter(0..rows.first_unread), &Forest::new(n))?;
    chain::run(n, &mut rows, cx)
}

/// A cluster's dissimilarities. Its own entry, and those of absorbed clusters, are infinite.
struct Row<'a> {
    cluster: usize,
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
    fn new(
        source: &'a dyn Pairwise,
        linkage: Linkage,
        places: &'a mut Matrix,
        cx: &'a Context,
    ) -> Self {
        let n = source.objects();
        let held = Vec::from_iter((0..n).map(|_| None));
        let free = places.as_mut_slice().chunks_mut(n).rev().collect();
        Self { source, linkage, held, free, first_unread: 0, cx }
    }

    /// With every row read already.
    fn of_whole(
        source: &'a dyn Pairwise,
        linkage: Linkage,
        matrix: &'a mut Matrix,
        cx: &'a Context,
    ) -> Self {
        let n = source.objects();
        let row = |(cluster, entries)| Some(Row { cluster, entries, joins_applied: 0 });
        let held = matrix.as_mut_slice().chunks_mut(n).enumerate().map(row).collect();
        Self { source, linkage, held, free: Vec::new(), first_unread: n, cx }
    }

    /// The rows that are sure to have places at one time, beside those of the unions. They are two or more.
    fn spare_places(&self, forest: &Forest) -> usize {
        most_rows(self.held.len()) - forest.unions
    }

    /// Rows for some single objects, which are yet to be read. Other single objects may have to give up theirs.
    fn blank_rows(&mut self, objects: &[usize], forest: &Forest) -> Vec<Row<'a>> {
        let singles = self.held.iter_mut().zip(&forest.sizes).filter(|(_, size)| **size == 1.0);
        let spare = singles.rev().filter_map(|(held, _)| Some(held.take()?.entries));
        self.free.extend(spare.take(objects.len().saturating_sub(self.free.len())));
        let blank = |&cluster: &usize| {
            let entries = self.free.pop().expect("unions never take all the places");
            Row { cluster, entries, joins_applied: 0 }
        };
        objects.iter().map(blank).collect()
    }

    /// Takes out the rows that some clusters have, and blank ones for the others.
    fn take_all(&mut self, clusters: &[usize], forest: &Forest) -> [Vec<Row<'a>>; 2] {
        let mut missing = clusters.to_vec();
        missing.retain(|&cluster| self.held[cluster].is_none());
        let held = clusters.iter().filter_map(|&cluster| self.held[cluster].take()).collect();
        [held, self.blank_rows(&missing, forest)]
    }

    fn put_back(&mut self, rows: impl IntoIterator<Item = Row<'a>>) {
        for row in rows {
            let cluster = row.cluster;
            self.held[cluster] = Some(row);
        }
    }

    /// Fills in blank rows from the source.
    fn read(&self, rows: &mut [Row<'_>]) -> Result<()> {
        let objects = Vec::from_iter(rows.iter().map(|row| row.cluster));
        let places = rows.iter_mut().map(|row| &mut *row.entries).collect();
        let form = self.linkage.form();
        read_rows(self.source, &objects, places, self.cx, |squared| form.apply(squared))
    }

    /// Makes sure that some clusters have their rows, at one time.
    fn hold(&mut self, clusters: &[usize], forest: &Forest) -> Result<()> {
        if clusters.iter().any(|&cluster| self.held[cluster].is_none()) {
            let [held, mut blank] = self.take_all(clusters, forest);
            self.read(&mut blank)?;
            self.put_back(held.into_iter().chain(blank));
        }
        Ok(())
    }

    /// Reads the row of a single object, and a few that the chain has yet to come to.
    fn read_with_others(&mut self, object: usize, forest: &Forest) -> Result<()> {
        let n = self.held.len();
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
        self.hold(&objects, forest)
    }

    /// Takes out the rows of a join's parts, which are held.
    fn take_parts(&mut self, join: &Join) -> [Row<'a>; 2] {
        join.parts.map(|part| self.held[part].take().expect("it has been read"))
    }

    /// Brings all the rows up to date, on all threads.
    fn update_all(&mut self, forest: &Forest) -> Result<()> {
        let linkage = self.linkage;
        parallel::for_each(self.cx, self.held.chunks_mut(ROWS_PER_JOB), |rows| {
            rows.iter_mut().flatten().for_each(|row| row.update(linkage, forest));
            Ok(())
        })
    }

    /// The rows of a job in a round.
    fn rows_per_job(&self) -> usize {
        (ENTRIES_PER_JOB / self.held.len()).max(2)
    }
}

impl Row<'_> {
    /// Applies the joins that it does not reflect yet.
    fn update(&mut self, linkage: Linkage, forest: &Forest) {
        let cluster = self.cluster;
        let size = forest.sizes[cluster];
        let joins = &forest.joins[self.joins_applied..];
        let n = self.entries.len();
        if n > MOST_HELD_WHOLE && joins.len() * ENTRIES_PER_MISS > n {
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

    /// The greatest dissimilarity that ties with the least.
    fn limit(&self, forest: &Forest) -> f64 {
        with_ties(minimum(&self.entries[forest.first..]))
    }

    /// The first cluster from `start` on that is within a `limit`.
    fn first_within(&self, limit: f64, start: usize) -> Option<Neighbour> {
        let cluster = start + first_at_most(&self.entries[start..], limit)?;
        Some(Neighbour { cluster, dissimilarity: self.entries[cluster] })
    }

    /// The nearest cluster, unless another ties with it.
    fn clear_nearest(&self, forest: &Forest) -> Option<Neighbour> {
        let limit = self.limit(forest);
        let first = self.first_within(limit, forest.first)?;
        self.first_within(limit, first.cluster + 1).is_none().then_some(first)
    }
}

/// Turns the row of a join's kept part into that of the union. It has yet to reflect that join, and any beside it.
fn unite(
    [of_absorbed, of_kept]: &mut [Row<'_>; 2],
    join: &Join,
    linkage: Linkage,
    forest: &Forest,
) {
    of_absorbed.update(linkage, forest);
    of_kept.update(linkage, forest);
    let entries = &mut of_kept.entries[forest.first..];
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
}

impl Dissimilarities for Rows<'_> {
    fn nearer(&mut self, tip: usize, link: f64, forest: &Forest) -> Result<Option<Neighbour>> {
        if self.held[tip].is_none() {
            self.read_with_others(tip, forest)?;
        }
        let row = self.held[tip].as_mut().expect("it has been read");
        row.update(self.linkage, forest);
        let limit = row.limit(forest);
        Ok(if link <= limit { None } else { row.first_within(limit, forest.first) })
    }

    fn merge(&mut self, join: &Join, forest: &Forest) -> Result<()> {
        let period = (self.held.len() / SHARED_UPDATES).max(FEWEST_JOINS_OF_SHARED_UPDATE);
        if (forest.joins.len() + 1).is_multiple_of(period) && self.cx.threads() > 1 {
            self.update_all(forest)?;
        }
        self.hold(&join.parts, forest)?;
        let mut rows = self.take_parts(join);
        unite(&mut rows, join, self.linkage, forest);
        let [of_absorbed, of_union] = rows;
        self.free.push(of_absorbed.entries);
        self.put_back([of_union]);
        Ok(())
    }
}

impl Batches for Rows<'_> {
    /// A job reads or updates a few rows, and scans them while they are in its cache.
    fn nearest_of_each(
        &mut self,
        clusters: &[usize],
        forest: &Forest,
    ) -> Result<Option<Vec<Neighbour>>> {
        let is_wide = self.source.work_per_entry() >= WORK_OF_WIDE_POINTS;
        let read_together = if is_wide { 3 * READ_TOGETHER } else { READ_TOGETHER };
        let mut found = Vec::new();
        for some in clusters.chunks(self.spare_places(forest)) {
            let [mut held, mut blank] = self.take_all(some, forest);
            let of_blank = blank.chunks_mut(read_together).map(|rows| (rows, true));
            let of_held = held.chunks_mut(self.rows_per_job()).map(|rows| (rows, false));
            let of_jobs = parallel::map(self.cx, of_blank.chain(of_held), |(rows, are_blank)| {
                if are_blank {
                    self.read(rows)?;
                }
                let nearest = |row: &mut Row<'_>| {
                    row.update(self.linkage, forest);
                    (row.cluster, row.clear_nearest(forest))
                };
                Ok(Vec::from_iter(rows.iter_mut().map(nearest)))
            })?;
            found.extend(of_jobs.into_iter().flatten());
            self.put_back(held.into_iter().chain(blank));
        }
        found.sort_unstable_by_key(|(cluster, _)| *cluster);
        Ok(found.into_iter().map(|(_, nearest)| nearest).collect())
    }

    fn merge_each(&mut self, joins: &[Join], forest: &Forest) -> Result<()> {
        let linkage = self.linkage;
        let per_job = self.rows_per_job() / 2;
        let mut spare_places = self.spare_places(forest);
        // Until the forest records them, these would pass for single objects, which may lose their places.
        let mut unions = Vec::new();
        let mut rest = joins;
        while let Some(some) = rest.split_off(..rest.len().min(spare_places / 2))
            && !some.is_empty()
        {
            self.hold(&Vec::from_iter(some.iter().flat_map(|join| join.parts)), forest)?;
            let mut pairs = Vec::from_iter(some.iter().map(|join| self.take_parts(join)));
            let jobs = pairs.chunks_mut(per_job).zip(some.chunks(per_job));
            parallel::for_each(self.cx, jobs, |(pairs, joins)| {
                for (rows, join) in pairs.iter_mut().zip(joins) {
                    unite(rows, join, linkage, forest);
                }
                Ok(())
            })?;
            for [of_absorbed, of_union] in pairs {
                self.free.push(of_absorbed.entries);
                unions.push(of_union);
            }
            spare_places -= some.iter().filter(|join| join.sizes == [1.0; 2]).count();
        }
        self.put_back(unions);
        Ok(())
    }
}

impl Linkage {
    /// What the dissimilarity of two objects is.
    fn form(self) -> Form {
        if self == Self::Average { Form::Distance } else { Form::Squared }
    }

    /// Lance and Williams' update: the dissimilarity of a third cluster of this `size` to a union, from `a` and `b`,
    /// those to its parts. Rounding may not bring it closer than both parts were, or the chain could run in a circle.
    #[inline(always)]
    fn to_union(self, join: &Join, [a, b]: [f64; 2], size: f64) -> f64 {
        let [m, n] = join.sizes;
        let value = match self {
            Self::Ward => {
                ((m + size) * a + (n + size) * b - size * join.dissimilarity) / (m + n + size)
            }
            Self::Average => (m * a + n * b) * join.inverse_size,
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
