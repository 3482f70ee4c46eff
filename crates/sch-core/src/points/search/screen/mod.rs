//! Euclidean neighbours by screening pairs in 16-bit integers, and computing only the few that remain.
//!
//! The columns are divided into [`cells`]. A row visits the cell whose centre is nearest, and then each other
//! one that the triangle inequality does not rule out. On a visit, it is [rounded](rounding) as the members are,
//! and a [`pass`] gives the distances `d̂` between the rounded points. A member whose `d̂` is clearly above the
//! last wanted one's is no neighbour. The others are compared by subtraction, so the result is exact. A row is
//! given up if too many remain.

mod cells;
mod pass;
mod rounding;

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::budget::room;
use sch_base::search::{Effort, Found, Search, Shortlist, Wanted};
use sch_base::vectors::squared_distance;
use sch_base::{Context, Numbers, Result};

use self::cells::cells_of;
use self::pass::{MOST_HITS, Pass, RoundedCell, Screened};
use self::rounding::{DOUBLE_ROUNDING, Scale, round};
use super::Problem;
use super::subtraction::offer_columns;
use crate::points::words::Words;

/// With more features, `ε` is above 1%, and screens little.
const MOST_FEATURES: usize = 400_000;
/// A shortlist may hold so many columns beyond twice the wanted ones.
const MOST_DOUBTFUL: usize = 512;
/// A row is given up if one column in so many is a hit, beyond those that are expected to be.
const COLUMNS_PER_HIT: usize = 16;
/// The rows of a job, which are a multiple of each band.
const ROWS: Range<usize> = 24..240;
/// Their words take about so many bytes, and stay in the second-level cache.
const BYTES_OF_ROWS: usize = 400 << 10;

pub(super) struct Screen<'a> {
    problem: Problem<'a>,
    cells: Vec<Counted<RoundedCell>>,
    effort: Effort,
}

impl<'a> Screen<'a> {
    pub fn suits(problem: &Problem<'_>) -> bool {
        problem.formula.is_euclidean() && problem.columns.columns() <= MOST_FEATURES
    }

    pub fn work_per_entry(features: usize) -> f64 {
        features as f64 / 3.0 + 3.0
    }

    /// The memory that building and running it takes with one cell, in `f64` values.
    pub fn size(problem: &Problem<'_>, cx: &Context) -> f64 {
        RoundedCell::size(problem.columns.shape(), problem.isa) + effort_for(problem, cx).workspace
    }

    /// The search, unless some column has no ordinary length, or the cells do not fit in memory.
    pub fn new(problem: Problem<'a>, cx: &Context) -> Result<Option<Self>> {
        let Problem { columns, isa, .. } = problem;
        let effort = effort_for(&problem, cx);
        let mut cells = Vec::new();
        for cell in cells_of(&problem, cx)? {
            let size = RoundedCell::size((cell.members.len(), columns.columns()), isa);
            if size + effort.workspace > room(cx) {
                return Ok(None);
            }
            let Some(rounded) = RoundedCell::new(cell, columns, isa, cx)? else { return Ok(None) };
            cells.push(cx.count(rounded));
        }
        Ok(Some(Self { problem, cells, effort }))
    }

    fn begin(&self, row: usize) -> Query<'_> {
        let problem = &self.problem;
        let n = problem.columns.rows();
        let expected_hits =
            problem.wanted.count * (1 + n.ilog2() as usize) + Words::width(problem.isa);
        let mut query = Query {
            problem,
            point: problem.rows.numbers_of_row(row).to_vec(),
            home: 0,
            exact: Some(Shortlist::new(problem.wanted, problem.margin())),
            hits_left: 2 * expected_hits + n / COLUMNS_PER_HIT,
        };
        if self.cells.len() > 1 {
            let distances = self.cells.iter().map(|cell| query.distance_to_centre(cell));
            query.home = (0..).zip(distances).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |a| a.0);
        }
        query
    }
}

fn most_held(problem: &Problem<'_>) -> usize {
    (2 * problem.wanted.count + MOST_DOUBTFUL).min(problem.columns.rows())
}

fn effort_for(problem: &Problem<'_>, cx: &Context) -> Effort {
    let (n, p) = problem.columns.shape();
    let fitting = BYTES_OF_ROWS / (size_of::<i16>() * p) / ROWS.start * ROWS.start;
    let rows = fitting.clamp(ROWS.start, ROWS.end);
    // A row has its point, its words twice, and two shortlists that are seldom both full.
    let each_row = 1.5 * p as f64 + Shortlist::size(most_held(problem));
    Effort {
        rows,
        // Each job reads all the columns, which takes longer than screening a few rows against them.
        band: problem.rows.rows().div_ceil(cx.threads()).next_multiple_of(8).min(ROWS.start),
        work_per_row: n as f64 * Screen::work_per_entry(p),
        workspace: rows.min(problem.rows.rows()) as f64 * each_row + 4.0 * p as f64,
    }
}

impl Search for Screen<'_> {
    fn effort(&self) -> Effort {
        self.effort
    }

    fn find(&self, rows: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        let mut queries = Vec::from_iter(rows.clone().map(|row| self.begin(row)));
        let mut buffer = Vec::new();
        for is_home in [true, false] {
            for (index, cell) in self.cells.iter().enumerate() {
                let due = queries.iter_mut().filter(|query| (query.home == index) == is_home);
                let mut visits =
                    Vec::from_iter(due.filter_map(|query| query.visit(cell, &mut buffer)));
                if !visits.is_empty() {
                    cx.checkpoint()?;
                    self.problem.isa.run(Pass { cell, rows: &mut visits, cx })?;
                    visits.iter_mut().for_each(Visit::settle);
                }
            }
        }
        for (row, mut query) in rows.zip(queries) {
            let list = query.exact.as_mut().map(Shortlist::finish);
            found(row, list.and_then(|list| self.problem.if_complete(list)))?;
        }
        Ok(())
    }
}

/// The search for one row.
struct Query<'a> {
    problem: &'a Problem<'a>,
    point: Vec<f64>,
    /// The cell whose centre is nearest.
    home: usize,
    /// The entries that have been computed. There are none once the row is given up.
    exact: Option<Shortlist>,
    hits_left: usize,
}

impl<'a> Query<'a> {
    fn distance_to_centre(&self, cell: &RoundedCell) -> f64 {
        self.problem.isa.apart(
            #[inline(always)]
            || squared_distance(&self.point, &cell.cell.centre).sqrt(),
        )
    }

    /// The start of a visit, unless the cell is ruled out, or is dealt with at once.
    fn visit<'v>(
        &'v mut self,
        cell: &'v RoundedCell,
        buffer: &mut Vec<f64>,
    ) -> Option<Visit<'v, 'a>> {
        let cutoff = self.exact.as_ref()?.cutoff();
        let reach = (cutoff.sqrt() + cell.radius) * (1.0 + DOUBLE_ROUNDING);
        if self.distance_to_centre(cell) > reach {
            return None;
        }
        let p = self.point.len();
        let mut words = vec![0; p.div_ceil(2)];
        let scale = self.problem.isa.apart(
            #[inline(always)]
            || round(Numbers::Doubles(&self.point), &cell.cell.centre, &mut words, buffer),
        );
        if !cell.admits(scale) {
            self.count_hits(cell.cell.members.len());
            self.compare(&cell.cell.members);
            return None;
        }
        let wanted = Wanted { has_all_ties: true, ..self.problem.wanted };
        let doubtful = Shortlist::new(wanted, scale.margin(p, self.problem.margin()));
        let ceiling = scale.doubt(p).cutoff(cutoff);
        Some(Visit { query: self, cell, words, scale, doubtful, ceiling })
    }

    fn count_hits(&mut self, hits: usize) {
        match self.hits_left.checked_sub(hits) {
            Some(left) => self.hits_left = left,
            None => self.exact = None,
        }
    }

    /// Computes the entries of these columns.
    fn compare(&mut self, columns: &[usize]) {
        let Some(exact) = &mut self.exact else { return };
        offer_columns(self.problem, &self.point, columns, std::slice::from_mut(exact));
        if exact.held() > most_held(self.problem) {
            self.exact = None;
        }
    }
}

/// A row in one cell.
struct Visit<'v, 'a> {
    query: &'v mut Query<'a>,
    cell: &'v RoundedCell,
    words: Vec<u32>,
    scale: Scale,
    /// The places of the members that may be wanted, with their `d̂²`.
    doubtful: Shortlist,
    /// The entries that have been computed rule out any `d̂²` above this.
    ceiling: f64,
}

impl Visit<'_, '_> {
    /// Computes the entries of the doubtful members.
    fn settle(&mut self) {
        let members = &self.cell.cell.members;
        let columns = self.doubtful.finish().iter().map(|near| members[near.column]);
        self.query.compare(&Vec::from_iter(columns));
        self.doubtful.clear();
        if let Some(exact) = &self.query.exact {
            self.ceiling = self.scale.doubt(self.query.point.len()).cutoff(exact.cutoff());
        }
    }
}

impl Screened for Visit<'_, '_> {
    fn words(&self) -> &[u32] {
        &self.words
    }

    fn scale(&self) -> Scale {
        self.scale
    }

    fn cutoff(&self) -> Option<f64> {
        self.query.exact.is_some().then(|| self.doubtful.cutoff().min(self.ceiling))
    }

    #[inline(never)]
    fn take(&mut self, first: usize, mut hits: u64, products: &[i32]) {
        let count = hits.count_ones() as usize;
        self.query.count_hits(count);
        let mut places = [0; MOST_HITS];
        let mut entries = [0.0; MOST_HITS];
        for (place, entry) in places[..count].iter_mut().zip(&mut entries) {
            let lane = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            *place = first + lane;
            *entry = self.scale.squared_distance(self.cell.scales[*place], products[lane]);
        }
        let bound = self.doubtful.cutoff_among(&entries[..count]);
        for (&place, &entry) in places.iter().zip(&entries[..count]) {
            if entry <= bound {
                self.doubtful.offer(place, entry);
            }
        }
        self.doubtful.tighten();
        if self.doubtful.held() > most_held(self.query.problem) {
            self.settle();
        }
    }
}
