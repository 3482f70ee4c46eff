//! Reading rows of a source, without holding its matrix.

use sch_base::resources::budget::room;
use sch_base::resources::parallel::blocks;
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::tiles::evaluate::listed_rows;
use sch_base::{Context, Pairwise, Result};

/// The most entries that are computed at a time.
const MOST_ENTRIES: f64 = 2e6;
/// They take no more than this share of the memory that is left.
const MEMORY_SHARE: f64 = 0.125;

/// Calls `visit` with the position in `objects` and the squared distances of each of them.
pub(crate) fn for_rows(
    source: &dyn Pairwise,
    objects: &[usize],
    cx: &Context,
    mut visit: impl FnMut(usize, &[f64]),
) -> Result<()> {
    let entries = (MEMORY_SHARE * room(cx)).min(MOST_ENTRIES) as usize;
    let rows_at_a_time = (entries / source.objects()).max(1);
    for positions in blocks(objects.len(), rows_at_a_time) {
        cx.checkpoint()?;
        if let Some(matrix) = source.stored() {
            for position in positions {
                visit(position, matrix.row(objects[position]));
            }
        } else {
            let strip = listed_rows(source, &objects[positions.clone()], cx)?;
            for (position, row) in positions.zip(strip.iter_rows()) {
                visit(position, row);
            }
        }
    }
    Ok(())
}

/// Replaces the contents of `distances` by the roots of a row.
pub(crate) fn take_roots(squared: &[f64], distances: &mut Vec<f64>) {
    squared.clone_into(distances);
    map_in_place(Isa::detect(), distances, SquareRoot);
}

#[derive(Clone, Copy)]
struct SquareRoot;

impl Elementwise for SquareRoot {
    #[inline(always)]
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
        x.sqrt()
    }
}
