//! Euclidean neighbours by subtracting one pair of rows at a time. It packs nothing, and so suits very few
//! queries, or a few candidates for each.

use std::ops::Range;

use sch_base::resources::budget::{afford, room};
use sch_base::resources::parallel::{self, blocks};
use sch_base::search::{Effort, Found, Search, Shortlist};
use sch_base::vectors::squared_distance;
use sch_base::{Context, Result};

use super::Problem;
use crate::points::passes::{ROWS_AHEAD, fetch_row, rows_of_a_job};

/// Packing the columns takes as long as subtracting so many rows from them.
const MOST_ROWS: usize = 8;
/// The operations for a feature of a pair, which wait for memory.
const FEATURE_WORK: f64 = 4.0;

/// The threads have shared the columns, and left each row the nearest of each share.
pub(super) struct Subtraction<'a> {
    problem: Problem<'a>,
    candidates: Vec<Vec<usize>>,
}

impl<'a> Subtraction<'a> {
    pub fn suits(problem: &Problem<'_>, cx: &Context) -> bool {
        let m = problem.rows.rows();
        // At worst all the columns tie.
        let size = (m + 1) as f64 * Shortlist::size(problem.columns.rows());
        problem.formula.is_euclidean() && m <= MOST_ROWS && size <= room(cx)
    }

    pub fn new(problem: Problem<'a>, cx: &Context) -> Result<Self> {
        let (m, (n, p)) = (problem.rows.rows(), problem.columns.shape());
        let work = FEATURE_WORK * (m * n) as f64 * p as f64;
        afford(cx, work, format_args!("comparing {m} objects with {n}"), "")?;
        let shares = parallel::map(cx, blocks(n, rows_of_a_job((n, p), cx)), |columns| {
            Ok(shortlists(&problem, 0..m, &Vec::from_iter(columns)))
        })?;
        let mut candidates = vec![Vec::new(); m];
        for share in shares {
            for (all, mut shortlist) in candidates.iter_mut().zip(share) {
                all.extend(shortlist.finish().iter().map(|near| near.column));
            }
        }
        Ok(Self { problem, candidates })
    }
}

/// The shortlists of some rows among some columns.
fn shortlists(problem: &Problem<'_>, rows: Range<usize>, columns: &[usize]) -> Vec<Shortlist> {
    let p = problem.columns.columns();
    let mut shortlists = vec![Shortlist::new(problem.wanted, problem.margin()); rows.len()];
    let points = problem.rows.numbers().part(rows.start * p..rows.end * p).to_vec();
    offer_columns(problem, &points, columns, &mut shortlists);
    shortlists
}

/// Offers each shortlist the entries of its point in these columns.
pub(super) fn offer_columns(
    problem: &Problem<'_>,
    points: &[f64],
    columns: &[usize],
    shortlists: &mut [Shortlist],
) {
    let mut buffer = Vec::new();
    problem.isa.apart(
        #[inline(always)]
        || {
            for (place, &column) in columns.iter().enumerate() {
                fetch_row(problem.columns, columns.get(place + ROWS_AHEAD).copied(), problem.isa);
                let y = problem.columns.numbers_of_row(column).read(&mut buffer);
                for (x, shortlist) in points.chunks_exact(y.len()).zip(&mut *shortlists) {
                    let squared = squared_distance(x, y);
                    if squared <= shortlist.cutoff() {
                        shortlist.offer(column, squared);
                        shortlist.tighten();
                    }
                }
            }
        },
    );
}

impl Search for Subtraction<'_> {
    fn effort(&self) -> Effort {
        let most = self.candidates.iter().map(Vec::len).max().unwrap_or(0);
        let work_per_row = FEATURE_WORK * (most * self.problem.columns.columns()) as f64;
        Effort { rows: MOST_ROWS, band: MOST_ROWS, work_per_row, workspace: Shortlist::size(most) }
    }

    fn find(&self, mut rows: Range<usize>, found: &mut Found<'_>, _: &Context) -> Result<()> {
        rows.try_for_each(|row| {
            let mut lists = shortlists(&self.problem, row..row + 1, &self.candidates[row]);
            found(row, self.problem.if_complete(lists[0].finish()))
        })
    }
}
