//! Sorting all the pairs of many objects, on several threads and in a way that can be cancelled.

use sch_base::resources::parallel;
use sch_base::{Context, Result};

/// So many items are sorted in about a tenth of a second.
const LONGEST_SORT: usize = 1 << 21;
/// Fewer items are sorted sooner than another thread would start.
const SHORTEST_SHARED: usize = 1 << 14;

/// Sorts by the numbers, and leaves ties in any order.
pub fn sort_by_number<T: Send>(items: &mut [(f64, T)], cx: &Context) -> Result<()> {
    // Flipping all but the sign of a negative number puts its bits in the order of the numbers.
    let key = |(number, _): &(f64, T)| match number.to_bits() as i64 {
        bits @ 0.. => bits,
        bits => bits ^ i64::MAX,
    };
    sort_by_key(items, key, cx)
}

/// Sorts by the keys, and leaves ties in any order. It splits at the medians until the parts are short, and
/// each thread has one.
pub fn sort_by_key<T: Send, K: Ord>(
    items: &mut [T],
    key: impl Fn(&T) -> K + Sync,
    cx: &Context,
) -> Result<()> {
    let longest = items.len().div_ceil(cx.threads()).clamp(SHORTEST_SHARED, LONGEST_SORT);
    let mut parts = vec![items];
    while parts[0].len() > longest {
        let halves = parallel::map(cx, parts, |part| {
            let (lower, _, upper) = part.select_nth_unstable_by_key(part.len() / 2, &key);
            Ok([lower, upper])
        })?;
        parts = halves.into_iter().flatten().collect();
    }
    parallel::for_each(cx, parts, |part| {
        part.sort_unstable_by_key(&key);
        Ok(())
    })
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
