//! Sums within large groups, by the method of four Russians.
//!
//! The rows are taken in bands, and the columns in runs. For a band, the sums over all subsets of a few columns are
//! tabulated once. What a group takes from those columns under any shuffle is then one entry of the table, found by
//! the bits of its members. The cost is the same for a group of any size.

use std::ops::Range;

use sch_base::Matrix;
use sch_base::resources::parallel::blocks;
use sch_base::simd::{Routine, Simd};

use super::weights::{Sums, add_weighted, group_weights};

/// Rows that share a table. It is the same for every instruction set, and so is the rounding.
const BAND: usize = 8;
/// Columns of a table.
const BITS: usize = 6;
/// Tables that are read together. They take 28 KiB, and stay in the first-level cache.
const TABLES: usize = 7;
/// Columns of those tables.
const RUN: usize = BITS * TABLES;

/// A number for each row of a band, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Column([f64; BAND]);

/// The sum of each subset of some columns.
type Table = [Column; 1 << BITS];

/// The processor cycles that a group takes for one shuffle of `n` objects.
pub(super) fn cycles(n: f64) -> f64 {
    n * (n + RUN as f64) / 60.0 + 3.0 * n
}

/// The groups that are summed from tables. Each has a slot, and all the others share the last slot.
pub(super) struct TabledGroups {
    slot_of_group: Vec<u8>,
    /// The weights of each slot's group. Those of the last are 0, unless it holds a single group.
    weights: Vec<Sums>,
}

impl TabledGroups {
    /// If just one group is not `chosen`, it is summed too: it takes what the others leave of a row.
    pub fn new(sizes: &[usize], chosen: &[usize]) -> Self {
        let mut slot_of_group = vec![chosen.len() as u8; sizes.len()];
        for (&group, slot) in chosen.iter().zip(0..) {
            slot_of_group[group] = slot;
        }
        let mut weights = vec![Sums::default(); chosen.len() + 1];
        for (&slot, of_group) in slot_of_group.iter().zip(group_weights(sizes)) {
            weights[usize::from(slot)] = of_group;
        }
        if sizes.len() != chosen.len() + 1 {
            weights[chosen.len()] = Sums::default();
        }
        Self { slot_of_group, weights }
    }

    /// The number of groups that have a slot of their own.
    fn count(&self) -> usize {
        self.weights.len() - 1
    }

    /// The memory for one shuffle of `n` objects, in `f64` values: shared, and of each thread.
    pub fn size(&self, n: usize) -> (usize, usize) {
        (n.div_ceil(8) + self.count() * n.div_ceil(RUN), self.count() * BAND)
    }

    /// Empty masks for some shuffles of `n` objects.
    pub fn masks(&self, shuffles: usize, n: usize) -> Masks {
        let bits = vec![0; n.div_ceil(RUN) * shuffles * self.count()];
        Masks { shuffles, slots: vec![0; shuffles * n], bits }
    }

    /// Records the group of each object under a shuffle.
    pub fn record(&self, masks: &mut Masks, shuffle: usize, groups: &[u32]) {
        let n = groups.len();
        let count = self.count();
        let slots = &mut masks.slots[shuffle * n..][..n];
        for (slot, &group) in slots.iter_mut().zip(groups) {
            *slot = self.slot_of_group[group as usize];
        }
        for (run, bits) in slots.chunks(RUN).zip(masks.bits.chunks_mut(masks.shuffles * count)) {
            let mut padded = [u8::MAX; RUN.next_multiple_of(8)];
            padded[..run.len()].copy_from_slice(run);
            for (bits, slot) in bits[shuffle * count..][..count].iter_mut().zip(0..) {
                let eights = padded.as_chunks().0.iter().rev();
                *bits = eights.fold(0, |bits, eight| bits << 8 | equal_bytes(*eight, slot));
            }
        }
    }
}

/// A bit for each of the bytes that equals `wanted`.
fn equal_bytes(bytes: [u8; 8], wanted: u8) -> u64 {
    // The product moves the lowest bit of byte k to bit 56 + k.
    u64::from_le_bytes(bytes.map(|byte| u8::from(byte == wanted)))
        .wrapping_mul(0x0102_0408_1020_4080)
        >> 56
}

/// The members of the tabled groups under some shuffles.
pub(super) struct Masks {
    shuffles: usize,
    /// By shuffle and object.
    slots: Vec<u8>,
    /// By run of columns, shuffle and slot: a bit for each column that is a member.
    bits: Vec<u64>,
}

/// For each shuffle, adds the weighted `Σ D_ij` over `i` in `rows` and `j < i` in the same tabled group.
pub(super) struct AddTabled<'a> {
    pub squared: &'a Matrix,
    pub groups: &'a TabledGroups,
    pub batches: &'a [Masks],
    pub rows: Range<usize>,
    pub within: &'a mut [Sums],
}

impl Routine for AddTabled<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let count = self.groups.count();
        let mut tables = [[Column::default(); 1 << BITS]; TABLES];
        // By shuffle and slot, each row's sum over the members so far.
        let mut sums = vec![Column::default(); self.within.len() * count];
        for band in blocks(self.rows.len(), BAND) {
            let band = self.rows.start + band.start..self.rows.start + band.end;
            let mut totals = Column::default();
            for run in 0..band.end.div_ceil(RUN) {
                let columns = lower_columns(self.squared, band.clone(), run * RUN);
                prefetch_run(simd, self.squared, band.clone(), run + 1);
                for (table, columns) in tables.iter_mut().zip(columns.as_chunks().0) {
                    tabulate(simd, table, columns);
                    totals = add(simd, &totals, &table[(1 << BITS) - 1]);
                }
                let mut rest = sums.as_mut_slice();
                for batch in self.batches {
                    let masks = batch.shuffles * count;
                    let sums = std::mem::take(&mut rest);
                    for (sum, bits) in sums.iter_mut().zip(&batch.bits[run * masks..][..masks]) {
                        let mut total = *sum;
                        for (t, table) in tables.iter().enumerate() {
                            let subset = (bits >> (t * BITS)) as usize % (1 << BITS);
                            total = add(simd, &total, &table[subset]);
                        }
                        *sum = total;
                    }
                    rest = &mut sums[masks..];
                }
            }
            self.take_own_sums(band, &totals, &mut sums);
        }
    }
}

impl AddTabled<'_> {
    /// Adds each row's sum over its own group to the result, and clears all the sums.
    fn take_own_sums(&mut self, band: Range<usize>, totals: &Column, sums: &mut [Column]) {
        let n = self.squared.rows();
        let count = self.groups.count();
        let slots = self.batches.iter().flat_map(|batch| batch.slots.chunks_exact(n));
        let mut by_slot = vec![Column::default(); count + 1];
        for ((within, sums), slots) in self.within.iter_mut().zip(sums.chunks_mut(count)).zip(slots)
        {
            let mut rest = *totals;
            for (copy, sum) in by_slot.iter_mut().zip(sums) {
                *copy = std::mem::take(sum);
                for (left, of_slot) in rest.0.iter_mut().zip(copy.0) {
                    *left -= of_slot;
                }
            }
            by_slot[count] = rest;
            let mut of_band = Sums::default();
            for (&slot, row) in slots[band.clone()].iter().zip(0..BAND) {
                let slot = usize::from(slot);
                add_weighted(&mut of_band, &self.groups.weights[slot], by_slot[slot].0[row]);
            }
            add_weighted(within, &of_band, 1.0);
        }
    }
}

/// Asks for the cache lines of a band's part of a run of columns. They may lie beyond the rows, and are never read
/// through these pointers.
#[inline(always)]
fn prefetch_run<S: Simd>(simd: S, squared: &Matrix, band: Range<usize>, run: usize) {
    const PER_LINE: usize = 8;
    for i in band {
        let first = squared.row(i).as_ptr().wrapping_add(run * RUN);
        for line in 0..=RUN / PER_LINE {
            simd.prefetch(first.wrapping_add(PER_LINE * line));
        }
    }
}

/// A band's part of the columns from `first` on, with zeros on and above the diagonal.
fn lower_columns(squared: &Matrix, band: Range<usize>, first: usize) -> [Column; RUN] {
    let mut columns = [Column::default(); RUN];
    for (i, r) in band.zip(0..BAND) {
        let entries = squared.row(i).get(first..i).unwrap_or_default();
        for (column, entry) in columns.iter_mut().zip(entries) {
            column.0[r] = *entry;
        }
    }
    columns
}

/// Entry `s` becomes the sum of the columns whose bits are set in `s`. Entry 0 stays 0.
#[inline(always)]
fn tabulate<S: Simd>(simd: S, table: &mut Table, columns: &[Column; BITS]) {
    for (bit, column) in columns.iter().enumerate() {
        let (without, with) = table.split_at_mut(1 << bit);
        for (with, without) in with.iter_mut().zip(without) {
            *with = add(simd, without, column);
        }
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, a: &Column, b: &Column) -> Column {
    let mut sum = Column::default();
    for part in 0..BAND / S::LANES {
        let first = part * S::LANES;
        (simd.load(&a.0[first..]) + simd.load(&b.0[first..])).store(&mut sum.0[first..]);
    }
    sum
}
