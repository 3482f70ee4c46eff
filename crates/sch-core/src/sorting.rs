//! Sorting all the pairs of many objects, in a way that can be cancelled.

use sch_base::{Context, Result};

/// So many items are sorted in about a tenth of a second.
const LONGEST_SORT: usize = 1 << 21;

/// Sorts by the numbers, and leaves ties in any order. It splits at the median until the parts are short.
pub fn sort_by_number<T>(items: &mut [(f64, T)], cx: &Context) -> Result<()> {
    cx.checkpoint()?;
    let order = |a: &(f64, T), b: &(f64, T)| a.0.total_cmp(&b.0);
    if items.len() <= LONGEST_SORT {
        items.sort_unstable_by(order);
        return Ok(());
    }
    let (lower, _, upper) = items.select_nth_unstable_by(items.len() / 2, order);
    sort_by_number(lower, cx)?;
    sort_by_number(upper, cx)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_several_parts_is_sorted() {
        // A power of two has no factor in common with the stride, so each number comes once.
        let count = 2 * LONGEST_SORT;
        let mut items = Vec::from_iter((0..count).map(|k| ((k * 7919 % count) as f64, ())));
        sort_by_number(&mut items, &Context::new()).unwrap();
        assert!(items.iter().enumerate().all(|(k, item)| item.0 == k as f64));
    }
}
