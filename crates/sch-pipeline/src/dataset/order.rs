//! An order of the objects that follows from what they hold, and not from where they stand.

use std::cmp::Ordering;

use sch_base::simd::Isa;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::{map_rows, sort_by_number};

use super::objects::Objects;

impl Objects {
    /// Their positions, sorted by their contents, and then by `among_equals`. A sample that is drawn in this
    /// order is the same however the rows were arranged.
    pub(crate) fn sorted_positions(
        &self,
        among_equals: &dyn Fn(usize, usize) -> Ordering,
        cx: &Context,
    ) -> Result<Vec<usize>> {
        let positions = Vec::from_iter(0..self.count());
        let sorted_by = |compare: &dyn Fn(usize, usize) -> Ordering| {
            let mut sorted = positions.clone();
            sorted.sort_by(|&a, &b| compare(a, b).then_with(|| among_equals(a, b)));
            sorted
        };
        let by_rows = |rows: &Matrix| sorted_rows(rows, among_equals, cx);
        Ok(match self {
            Self::Points(points) => by_rows(points)?,
            Self::Sparse(table) => sorted_by(&|a, b| {
                // This is the order of the rows written out, if no value is negative.
                let cells = |row| table.cells(row).map(|(column, x)| (!column, x.to_bits()));
                cells(a).cmp(cells(b))
            }),
            Self::Sets(all) | Self::Series(all) => {
                sorted_by(&|a, b| lexicographic(all[a].as_slice(), all[b].as_slice()))
            }
            Self::Strings(all) => sorted_by(&|a, b| all[a].cmp(&all[b])),
            Self::Trees(all) => {
                let texts: Vec<String> = all.iter().map(ToString::to_string).collect();
                sorted_by(&|a, b| texts[a].cmp(&texts[b]))
            }
            Self::Foreign(_) => sorted_by(&|_, _| Ordering::Equal),
            Self::Views(views) => {
                // Each view settles the ties of the one before it.
                let mut ranks: Option<Vec<usize>> = None;
                let mut sorted = Vec::new();
                for view in views.iter().rev() {
                    let by_later = |a: usize, b: usize| match &ranks {
                        Some(ranks) => ranks[a].cmp(&ranks[b]),
                        None => among_equals(a, b),
                    };
                    sorted = view.objects.sorted_positions(&by_later, cx)?;
                    let ranks = ranks.insert(positions.clone());
                    for (rank, &object) in sorted.iter().enumerate() {
                        ranks[object] = rank;
                    }
                }
                sorted
            }
            Self::Kernel(kernel) => {
                let sums = map_rows(kernel.values(), cx, |_, row| checksum(row))?;
                by_rows(&Matrix::from_vec(sums.len(), 1, sums)?)?
            }
            Self::Distances(stored) => {
                by_rows(&reduce_rows(stored, &positions, 1, cx, |_, strip, sums| {
                    sums.iter_mut()
                        .zip(strip.iter_rows())
                        .for_each(|(sum, row)| *sum = checksum(row));
                    Ok(())
                })?)?
            }
        })
    }
}

/// Sorting a copy of one column at a time spares the cache, and the first decides for most rows.
fn sorted_rows(
    rows: &Matrix,
    among_equals: &dyn Fn(usize, usize) -> Ordering,
    cx: &Context,
) -> Result<Vec<usize>> {
    /// Up to so many tied rows stay in the cache, and are compared whole.
    const LONGEST_COMPARED: usize = 64;
    let first = |row: &[f64]| row.first().copied().unwrap_or(0.0);
    let mut keyed = Vec::from_iter(rows.iter_rows().map(first).zip(0..));
    sort_by_number(&mut keyed, cx)?;
    // Each run of rows agrees in so many first columns.
    let mut runs = Vec::from_iter(ties(&mut keyed).map(|run| (run, 1)));
    while let Some((run, agreed)) = runs.pop() {
        if run.len() > LONGEST_COMPARED && agreed < rows.columns() {
            cx.checkpoint()?;
            for (key, position) in run.iter_mut() {
                *key = rows[(*position, agreed)];
            }
            run.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            runs.extend(ties(run).map(|run| (run, agreed + 1)));
        } else {
            let rest = |position: usize| rows.row(position).get(agreed..).unwrap_or_default();
            run.sort_unstable_by(|&(_, a), &(_, b)| {
                lexicographic(rest(a), rest(b)).then_with(|| among_equals(a, b)).then(a.cmp(&b))
            });
        }
    }
    Ok(keyed.into_iter().map(|(_, position)| position).collect())
}

/// The runs of sorted items that share their key.
fn ties(keyed: &mut [(f64, usize)]) -> impl Iterator<Item = &mut [(f64, usize)]> {
    keyed.chunk_by_mut(|a, b| a.0.to_bits() == b.0.to_bits()).filter(|run| run.len() > 1)
}

fn lexicographic(one: &[f64], other: &[f64]) -> Ordering {
    let mut orderings = one.iter().zip(other).map(|(a, b)| a.total_cmp(b));
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(one.len().cmp(&other.len()))
}

/// A number that is exactly the same for any order of the values, which their sum is not.
fn checksum(values: &[f64]) -> f64 {
    /// Squaring and this odd factor spread each value's bits, so that unlike rows seldom agree.
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = values.iter().map(|value| {
        let bits = (value.to_bits() ^ (value.to_bits() >> 32)).wrapping_mul(MIXER);
        bits.wrapping_mul(bits | 1)
    });
    let sum = Isa::detect().apart(
        #[inline(always)]
        || mixed.fold(0, u64::wrapping_add),
    );
    (sum >> 12) as f64
}
