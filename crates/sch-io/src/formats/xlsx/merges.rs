//! Merged cells. A range stores its value only in its first cell, and shows it for all of them.

use calamine::Dimensions;
use sch_base::buffers::Footprint;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result};

use crate::table::Row;

/// A merged range, with its value.
struct Merge {
    range: Dimensions,
    text: String,
}

/// Copies the value of each range into all its cells. Empty rows stay empty. `size` is the memory that
/// is held already, in units of 8 bytes.
pub(super) fn fill(
    rows: &mut [Row],
    mut ranges: Vec<Dimensions>,
    width: usize,
    mut size: f64,
    cx: &Context,
) -> Result<()> {
    // The start and the end of a range are each a row and a column, from 0.
    ranges.sort_by_key(|range| range.start);
    let mut ranges = ranges.into_iter().peekable();
    let mut open: Vec<Merge> = Vec::new();
    for row in rows.iter_mut().filter(|row| row.extent() > 0) {
        let index = (row.line - 1) as u32;
        open.retain(|merge| merge.range.end.0 >= index);
        while let Some(range) = ranges.next_if(|range| range.start.0 <= index) {
            if range.start.0 == index && !is_title(range, row) {
                open.push(Merge { range, text: row.text(range.start.1 as usize).to_owned() });
            }
        }
        if !open.is_empty() {
            let cells = filled_cells(row, &open, width);
            size += cells.iter().map(|cell| 0.5 + cell.len() as f64 / 8.0).sum::<f64>();
            reserve(cx, size, "filling in the merged cells", "unmerge them")?;
            let mut filled = Row::new(row.line, cells);
            filled.starts_quoted = row.starts_quoted;
            *row = filled;
        }
        size += 2.0 * row.footprint();
    }
    Ok(())
}

/// A title or a remark spans several columns, and has nothing beside it.
fn is_title(range: Dimensions, row: &Row) -> bool {
    range.end.1 > range.start.1 && row.texts().filter(|text| !text.is_empty()).count() == 1
}

fn filled_cells<'a>(row: &'a Row, merges: &'a [Merge], width: usize) -> Vec<&'a str> {
    let mut cells = Vec::from_iter((0..width).map(|column| row.text(column)));
    for Merge { range, text } in merges {
        let up_to_end = cells.iter_mut().take(range.end.1 as usize + 1);
        for cell in up_to_end.skip(range.start.1 as usize) {
            *cell = text;
        }
    }
    cells
}
