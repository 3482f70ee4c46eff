//! The choice of a search for nearest neighbours among dense rows, by its estimated work.
//!
//! Work is counted as in [`Formula::work_per_entry`].

mod order;
mod screen;
mod subtraction;
mod tree;

use std::ops::Range;

use sch_base::resources::brief::anticipate;
use sch_base::resources::budget::room;
use sch_base::search::{Effort, Found, Margin, Near, Search, Wanted};
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};

use self::screen::Screen;
use self::subtraction::Subtraction;
use self::tree::TreeSearch;
use super::formula::Formula;

/// With fewer columns than this, a scan is over before any search is built.
const FEWEST_COLUMNS: usize = 256;
/// The same for each wanted entry, since a search computes those one by one.
const FEWEST_COLUMNS_PER_WANTED: usize = 12;
/// With so many rows, a tree pays even then.
const MANY_ROWS: usize = 1024;
/// The work of starting and finishing a row of a scan or a screen.
const ROW_WORK: f64 = 8000.0;
/// The work of putting an entry on a shortlist, most of it for a mispredicted branch.
const OFFER_WORK: f64 = 300.0;
/// Up to this many features, a tree is all but sure to rule out most pairs.
const FEW_FEATURES: usize = 6;
/// With more, it does so only for points near a subspace. It is then tried if that takes at most this share
/// of the work without it.
const SHARE_FOR_A_TRIAL: f64 = 0.25;

/// The rows whose nearest columns are wanted, as features.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub rows: &'a Matrix,
    pub columns: &'a Matrix,
    pub formula: Formula,
    pub wanted: Wanted,
    /// Entries up to this are 0.
    pub noise: f64,
    pub isa: Isa,
}

impl<'a> Problem<'a> {
    /// The fastest search that fits in memory, unless a scan is faster.
    pub fn search(self, cx: &Context) -> Result<Option<Box<dyn Search + 'a>>> {
        let (m, (n, p)) = (self.rows.rows(), self.columns.shape());
        let count = self.wanted.count;
        let has_few_columns = n < FEWEST_COLUMNS.max(FEWEST_COLUMNS_PER_WANTED * count);
        if has_few_columns && m < MANY_ROWS {
            return Ok(None);
        }
        if Subtraction::suits(&self, cx) {
            return Ok(Some(Box::new(Subtraction::new(self, cx)?)));
        }
        let can_screen =
            !has_few_columns && Screen::suits(&self) && Screen::size(&self, cx) <= room(cx);
        let per_entry =
            if can_screen { Screen::work_per_entry(p) } else { self.formula.work_per_entry(p) };
        // In a random order, the j-th column is among the nearest so far with the probability count/j.
        let offers = count as f64 * (n as f64 / count as f64).ln();
        let per_row = ROW_WORK + n as f64 * per_entry + OFFER_WORK * offers;

        let share = if p <= FEW_FEATURES { 1.0 } else { SHARE_FOR_A_TRIAL };
        let building = TreeSearch::work_of_building(&self);
        let is_worth_trying = building < share * m as f64 * per_row;
        if TreeSearch::suits(&self) && is_worth_trying && TreeSearch::size(&self) <= room(cx) {
            anticipate(cx, building)?;
            if let Some(search) = TreeSearch::if_within(per_row, self, cx)? {
                return Ok(Some(Box::new(search)));
            }
        }
        if !can_screen {
            return Ok(None);
        }
        anticipate(cx, m as f64 * per_row)?;
        Ok(Screen::new(self, cx)?.map(|screen| Box::new(screen) as _))
    }

    /// Whether the rows are the columns.
    fn is_square(&self) -> bool {
        std::ptr::eq(self.rows, self.columns)
    }

    /// It takes in all the entries that become 0.
    fn margin(&self) -> Margin {
        Margin { offset: Margin::LEAST.offset + 2.0 * self.noise.sqrt(), ..Margin::LEAST }
    }

    /// The list, unless entries that are not finite have left it short. A scan then tells which they are.
    fn if_complete<'b>(&self, list: &'b mut [Near]) -> Option<&'b mut [Near]> {
        (list.len() >= self.wanted.count).then_some(list)
    }
}

/// A search whose entries go through a function that keeps their order.
pub(super) struct Finished<'a, F> {
    pub search: Box<dyn Search + 'a>,
    pub finish: F,
}

impl<F: Fn(f64) -> f64 + Sync> Search for Finished<'_, F> {
    fn effort(&self) -> Effort {
        self.search.effort()
    }

    fn find(&self, places: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()> {
        let mut finish = |row: usize, mut list: Option<&mut [Near]>| {
            if let Some(list) = &mut list {
                list.iter_mut().for_each(|near| near.squared = (self.finish)(near.squared));
                list.sort_unstable_by(Near::order);
            }
            found(row, list)
        };
        self.search.find(places, &mut finish, cx)
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn each_search_finds_the_least_entries_on_every_instruction_set() {
        let mut random = Random::new(0);
        let cx = Context::new();
        let [rows, columns] = [40, 700].map(|n| Matrix::from_fn(n, 5, |_, _| random.normal()));
        let wanted = Wanted { count: 4, has_all_ties: true };
        for isa in Isa::all() {
            let formula = Formula::Differences;
            let problem =
                Problem { rows: &rows, columns: &columns, formula, wanted, noise: 0.0, isa };
            let tree = TreeSearch::if_within(f64::MAX, problem, &cx).unwrap().unwrap();
            let screen = Screen::new(problem, &cx).unwrap().unwrap();
            for search in [&tree as &dyn Search, &screen, &Subtraction::new(problem, &cx).unwrap()]
            {
                let mut check = |row: usize, list: Option<&mut [Near]>| {
                    let entry = |j: &usize| formula.plain(rows.row(row), columns.row(*j));
                    let mut want = Vec::from_iter(0..columns.rows());
                    want.sort_by(|a, b| entry(a).total_cmp(&entry(b)));
                    let got = Vec::from_iter(list.unwrap().iter().map(|near| near.column));
                    assert_eq!(got[..wanted.count], want[..wanted.count]);
                    Ok(())
                };
                search.find(0..rows.rows(), &mut check, &cx).unwrap();
            }
        }
    }
}
