//! Finding the least entries of a row, and the shortlist in which they are gathered.
//!
//! The *last* entry of a row is its `count`-th least. The *cutoff* lies a little above the last entry so
//! far, so that it takes in whatever may tie with it.

use std::cmp::Ordering;
use std::ops::Range;

use crate::messages::error::Result;
use crate::resources::context::Context;

/// Up to this count, the least entries are kept in order. For more, selecting now and then is faster.
const MOST_KEPT_IN_ORDER: usize = 32;
/// A shortlist is cut back only after it has gained so many entries.
const LEAST_GAIN: usize = 64;
/// The entries of a run that are tested against the cutoff at once.
const GROUP: usize = 24;
/// The least of fewer entries than this bounds them too loosely to be worth finding,
const FEWEST_TO_BOUND: usize = 8;
/// and the least of so many bounds them well enough.
const MOST_TO_BOUND: usize = 64;

/// A column of a source, and its entry in some row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Near {
    /// The column.
    pub column: usize,
    /// The squared distance.
    pub squared: f64,
}

impl Near {
    /// By distance, and then by column.
    #[inline]
    pub fn order(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }

    /// The bits of numbers that are not negative are in their order.
    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.squared.to_bits()) << 64 | self.column as u128
    }
}

/// Which entries of a row are looked for.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// So many of the least, at least one.
    pub count: usize,
    /// Whether all that tie with them matter too. If not, a tie goes to the earlier column.
    pub has_all_ties: bool,
}

/// Takes a row and its shortlist, in [order](Near::order), or nothing if the row was given up.
pub type Found<'a> = dyn FnMut(usize, Option<&mut [Near]>) -> Result<()> + 'a;

/// A way to find the wanted entries of each row, without computing them all.
pub trait Search: Sync {
    /// What it takes.
    fn effort(&self) -> Effort;

    /// Goes through the rows at these places, in an order of all the rows that is the search's own.
    /// A shortlist holds the wanted entries up to the cutoff of [`Margin::LEAST`].
    fn find(&self, places: Range<usize>, found: &mut Found<'_>, cx: &Context) -> Result<()>;
}

/// What a [`Search`] takes.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most rows of a job.
    pub rows: usize,
    /// The rows that take about as long together as one does alone.
    pub band: usize,
    /// The operations for each row.
    pub work_per_row: f64,
    /// The memory of each thread, in `f64` values.
    pub workspace: f64,
}

/// How far a cutoff lies above the last entry, in distances that are not squared.
#[derive(Clone, Copy, Debug)]
pub struct Margin {
    /// The last distance is multiplied by this.
    pub factor: f64,
    /// Then this is added.
    pub offset: f64,
}

impl Margin {
    /// It is far wider than a tie, so that it still covers one after most transformations.
    pub const LEAST: Self = Self { factor: 1.0 + 1e-5, offset: 1e-150 };

    /// The cutoff for this last entry. It is finite.
    #[inline]
    pub fn cutoff(self, last: f64) -> f64 {
        (last.sqrt() * self.factor + self.offset).powi(2).min(f64::MAX)
    }
}

/// The entries of one row that may still be among the wanted ones.
#[derive(Clone, Debug)]
pub struct Shortlist {
    wanted: Wanted,
    margin: Margin,
    entries: Vec<Near>,
    /// The least entries in order, if they are few.
    least: Vec<f64>,
    /// The last entry so far, or a bound above it.
    last: f64,
    cutoff: f64,
    /// The length at which the list is next cut back.
    limit: usize,
}

impl Shortlist {
    /// An empty one.
    pub fn new(wanted: Wanted, margin: Margin) -> Self {
        let in_order = if wanted.count <= MOST_KEPT_IN_ORDER { wanted.count } else { 0 };
        let least = vec![0.0; in_order];
        let entries = Vec::with_capacity(in_order + LEAST_GAIN / 2);
        let mut list = Self { wanted, margin, entries, least, last: 0.0, cutoff: 0.0, limit: 0 };
        list.clear();
        list
    }

    /// The memory that one may take, in `f64` values, if no more than so many entries are within its cutoff.
    pub fn size(within: usize) -> f64 {
        // An entry is two values, and the list grows to twice its length before it is cut back.
        4.0 * (within + LEAST_GAIN) as f64
    }

    /// Empties it for another row.
    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
        self.least.fill(f64::INFINITY);
        self.last = f64::INFINITY;
        self.cutoff = f64::MAX;
        self.limit = self.wanted.count + if self.least.is_empty() { 0 } else { LEAST_GAIN };
    }

    /// How many entries are wanted.
    #[inline]
    pub fn count(&self) -> usize {
        self.wanted.count
    }

    /// How its cutoff follows from the last of those.
    #[inline]
    pub fn margin(&self) -> Margin {
        self.margin
    }

    /// No entry above this is wanted.
    #[inline]
    pub fn cutoff(&self) -> f64 {
        self.cutoff
    }

    /// The entries that it holds, some of which may have fallen behind the cutoff.
    #[inline]
    pub fn held(&self) -> usize {
        self.entries.len()
    }

    /// Takes an entry. The cutoff stays as it is until [`Shortlist::tighten`].
    #[inline(always)]
    pub fn offer(&mut self, column: usize, squared: f64) {
        // A stored matrix may hold −0.
        self.entries.push(Near { column, squared: squared.abs() });
        // An insertion without branches, which would be mispredicted.
        let mut before = f64::NEG_INFINITY;
        for kept in &mut self.least {
            let candidate = if before > squared { before } else { squared };
            before = *kept;
            *kept = if before < candidate { before } else { candidate };
        }
    }

    /// Lowers the cutoff to what the entries so far allow, and returns it.
    #[inline(always)]
    pub fn tighten(&mut self) -> f64 {
        if let Some(&last) = self.least.last() {
            self.last = last;
            self.cutoff = self.margin.cutoff(last);
        }
        if self.entries.len() >= self.limit {
            self.cut_back();
        }
        self.cutoff
    }

    /// A bound on what the cutoff would be if these entries were offered. Offering only those within it spares
    /// an empty list many that it would drop again.
    #[inline(always)]
    pub fn cutoff_among(&self, entries: &[f64]) -> f64 {
        let count = self.wanted.count;
        if self.cutoff < f64::MAX || entries.len() < FEWEST_TO_BOUND * count {
            return f64::INFINITY;
        }
        // Each of `count` groups has an entry that is no greater than this. The bits are in the entries' order.
        let mut last = 0;
        for group in entries.chunks((entries.len() / count).min(MOST_TO_BOUND)).take(count) {
            let mut least = u64::MAX;
            for entry in group {
                least = least.min(entry.abs().to_bits());
            }
            last = last.max(least);
        }
        self.margin.cutoff(f64::from_bits(last))
    }

    /// Takes the entries of consecutive columns, which come after all that it has been offered.
    #[inline(always)]
    pub fn offer_run(&mut self, first_column: usize, run: &[f64]) {
        let bound = self.cutoff_among(run).next_up();
        for (first, group) in (first_column..).step_by(GROUP).zip(run.chunks(GROUP)) {
            // An entry that equals the last one loses the tie to all the earlier ones.
            let beyond = if self.wanted.has_all_ties { self.cutoff } else { self.last };
            let beyond = if bound < beyond { bound } else { beyond };
            let is_within = |squared: &f64| *squared < beyond;
            let has_any = <&[f64; GROUP]>::try_from(group)
                .map_or(true, |group| group.iter().fold(false, |any, x| any | is_within(x)));
            if has_any {
                // A branch for each entry would be mispredicted.
                let mut within = 0;
                for (place, squared) in group.iter().enumerate() {
                    within |= u64::from(is_within(squared)) << place;
                }
                while within != 0 {
                    let place = within.trailing_zeros() as usize;
                    within &= within - 1;
                    self.offer(first + place, group[place]);
                }
                self.tighten();
            }
        }
    }

    /// The entries up to the final cutoff, in [order](Near::order).
    #[inline]
    pub fn finish(&mut self) -> &mut [Near] {
        self.drop_beyond_cutoff();
        self.sort();
        &mut self.entries
    }

    #[inline(never)]
    fn cut_back(&mut self) {
        self.drop_beyond_cutoff();
        if !self.wanted.has_all_ties && self.entries.len() > 2 * self.wanted.count {
            self.sort();
        }
        self.limit = self.entries.len() + (self.entries.len() / 2).max(LEAST_GAIN);
    }

    fn drop_beyond_cutoff(&mut self) {
        let count = self.wanted.count;
        if let Some(&last) = self.least.last() {
            self.last = last;
        } else if self.entries.len() >= count {
            self.last = self.entries.select_nth_unstable_by(count - 1, Near::order).1.squared;
        }
        self.cutoff = self.margin.cutoff(self.last);
        // Each entry is written, and the next overwrites it if it is dropped. That needs no branch.
        let mut kept = 0;
        for place in 0..self.entries.len() {
            let entry = self.entries[place];
            self.entries[kept] = entry;
            kept += usize::from(entry.squared <= self.cutoff);
        }
        self.entries.truncate(kept);
    }

    /// Also drops the entries that lose a tie to as many equal ones as are wanted.
    fn sort(&mut self) {
        self.entries.sort_unstable_by(Near::order);
        let Wanted { count, has_all_ties } = self.wanted;
        if has_all_ties || self.entries.len() <= count {
            return;
        }
        let mut run = (f64::NAN, 0);
        self.entries.retain(|entry| {
            run = (entry.squared, if entry.squared == run.0 { run.1 + 1 } else { 1 });
            run.1 <= count
        });
    }
}
