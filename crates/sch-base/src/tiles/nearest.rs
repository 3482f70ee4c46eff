//! The nearest columns of each row, exactly, and without holding the table.
//!
//! Three ways are tried in turn, and each takes the rows that the one before it has given up:
//!
//! 1. the source's own [`Search`], or else one by its lower bounds;
//! 2. a scan of its tiles, if they are cheap;
//! 3. whole rows.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::evaluate::reduce_rows;
use super::pruned::Pruned;
use super::scan::Scan;
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::resources::budget::{afford, holding, reserve, sharing};
use crate::resources::context::Context;
use crate::resources::memory::atomic_zeros;
use crate::resources::parallel::{self, blocks};
use crate::resources::task::Task;
use crate::source::Cross;
use crate::source::search::{Effort, Margin, Near, Search, Shortlist, Wanted};

/// Takes the number of a row and its nearest columns, and writes its result.
pub type Reducer<'a> = &'a (dyn Fn(usize, &mut [Near], &mut [f64]) + Sync);

/// Squared distances within this share of each other are tied. That is more than computing them
/// loses, and small enough for kernels near saturation, whose distances crowd below 2.
const TIE: f64 = 1e-12;
/// The jobs that each thread gets at least, so that the threads finish at about the same time.
const JOBS_PER_THREAD: usize = 4;
const FEWER_AT_A_TIME: &str = "take fewer objects at a time";

/// Reduces each row to `width` numbers, given its wanted entries in [order](Near::order).
pub fn reduce_nearest(
    source: &dyn Cross,
    wanted: Wanted,
    width: usize,
    cx: &Context,
    reduce: Reducer<'_>,
) -> Result<Matrix> {
    let (height, columns) = source.shape();
    let what = format!("comparing {height} objects with {columns}");
    let numbers = height as f64 * width as f64;
    reserve(cx, numbers + height as f64, &what, FEWER_AT_A_TIME)?;
    let cx = &holding(cx, numbers);
    let results = atomic_zeros(height * width)?;
    let reduction = Reduction { wanted, width, reduce, what, results };

    let mut left = match source.search(wanted, cx)?.or_else(|| Pruned::of(source, wanted)) {
        Some(search) => reduction.by_search(&*search, height, cx)?,
        None => Vec::from_iter(0..height),
    };
    if let Some(scan) = Scan::of(source, &left, wanted, cx) {
        left = reduction.by_search(&scan, left.len(), cx)?;
    }
    if !left.is_empty() {
        reduction.by_whole_rows(source, &left, cx)?;
    }
    let values = reduction.results.into_iter().map(|bits| f64::from_bits(bits.into_inner()));
    Matrix::from_vec(height, width, values.collect())
}

/// What is done with each row's shortlist.
struct Reduction<'a> {
    wanted: Wanted,
    width: usize,
    reduce: Reducer<'a>,
    /// The job, for a refusal.
    what: String,
    /// The bits of the numbers. They are atomic because a search takes the rows in any order.
    results: Vec<AtomicU64>,
}

impl Reduction<'_> {
    /// Returns the rows that the search gave up.
    fn by_search(&self, search: &dyn Search, height: usize, cx: &Context) -> Result<Vec<usize>> {
        let Effort { rows, band, work_per_row, workspace } = search.effort();
        reserve(cx, workspace, &self.what, FEWER_AT_A_TIME)?;
        afford(cx, height as f64 * work_per_row, &self.what, "")?;
        let cx = &sharing(cx, 0.0, workspace);
        let task = Task::start(cx, "neighbours", height as u64)?;
        let even_share = height.div_ceil(JOBS_PER_THREAD * cx.threads());
        let jobs = blocks(height, even_share.next_multiple_of(band).clamp(1, rows));
        let given_up = parallel::map(cx, jobs, |places| {
            let mut given_up = Vec::new();
            let mut numbers = vec![0.0; self.width];
            let mut found = |row: usize, shortlist: Option<&mut [Near]>| {
                match shortlist {
                    Some(shortlist) => self.record(row, shortlist, &mut numbers),
                    None => given_up.push(row),
                }
                Ok(())
            };
            search.find(places.clone(), &mut found, cx)?;
            task.advance(places.len() as u64)?;
            Ok(given_up)
        })?;
        let mut left = given_up.concat();
        left.sort_unstable();
        Ok(left)
    }

    fn by_whole_rows(&self, source: &dyn Cross, rows: &[usize], cx: &Context) -> Result<()> {
        let reduce_strip = |rows: &[usize], strip: &Matrix, _: &mut [f64]| {
            let mut shortlist = Shortlist::new(self.wanted, Margin::LEAST);
            let mut numbers = vec![0.0; self.width];
            for (&row, entries) in rows.iter().zip(strip.iter_rows()) {
                shortlist.clear();
                shortlist.offer_run(0, entries);
                self.record(row, shortlist.finish(), &mut numbers);
            }
            Ok(())
        };
        reduce_rows(source, rows, 1, cx, reduce_strip).map(drop)
    }

    fn record(&self, row: usize, shortlist: &mut [Near], numbers: &mut [f64]) {
        numbers.fill(0.0);
        (self.reduce)(row, within_ties(shortlist, self.wanted.count), numbers);
        for (result, number) in self.results[row * self.width..].iter().zip(numbers) {
            result.store(number.to_bits(), Relaxed);
        }
    }
}

/// The `count` least entries of a whole row and all that tie with them, in [order](Near::order).
pub fn nearest_in(row: &[f64], count: usize) -> Vec<Near> {
    let mut shortlist = Shortlist::new(Wanted { count, has_all_ties: true }, Margin::LEAST);
    shortlist.offer_run(0, row);
    within_ties(shortlist.finish(), count).to_vec()
}

/// The greatest entry that ties with this one.
#[inline]
pub fn farthest_tied(squared: f64) -> f64 {
    squared * (1.0 + TIE)
}

/// The first `count` of a list in order, and those that tie with the last of them.
fn within_ties(sorted: &mut [Near], count: usize) -> &mut [Near] {
    let Some(last) = sorted.get(count - 1) else { return sorted };
    let reach = farthest_tied(last.squared);
    let tied = sorted[count..].iter().take_while(|near| near.squared <= reach).count();
    &mut sorted[..count + tied]
}

/// The `count` nearest of a list in order. Those that tie with the nearest one left come next, the
/// earliest first.
pub fn ranked(sorted: &mut [Near], count: usize) -> &[Near] {
    let count = count.min(sorted.len());
    let mut done = 0;
    while done < count {
        let rest = &mut sorted[done..];
        let reach = farthest_tied(rest[0].squared);
        let tied = 1 + rest[1..].iter().take_while(|near| near.squared <= reach).count();
        if tied > 1 {
            rest[..tied].sort_unstable_by_key(|near| near.column);
        }
        done += tied;
    }
    &sorted[..count]
}
