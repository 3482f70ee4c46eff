//! Levenshtein's distance of strings that are nearly equal, by diagonal transitions (Ukkonen 1985).
//!
//! Along a diagonal of the table the number of edits never falls. So it is enough to know how far each
//! diagonal *reaches* with so many edits. One more edit steps from a neighbouring reach, and then slides
//! over the letters that agree. For `d` edits that takes `d²` steps, however long the strings are.

use sch_base::{Context, Result};

use crate::fast::Pace;

/// The letters that are compared at once: at first, and from then on.
const FIRST_RUN: usize = 4;
const RUN: usize = 16;
/// The pace of the edits is judged from this share of the most on, which wastes little if they are too many.
const FIRST_JUDGED: usize = 8;

/// The number of edits, if it is at most `most`. It gives up early where there seem to be far more.
pub(super) fn count_edits(
    x: &[u32],
    y: &[u32],
    most: usize,
    cx: &Context,
) -> Result<Option<usize>> {
    spread(x, y, most, |_, _| (), cx)
}

/// The pairs of the [best alignment](crate::strings::best), the last first, under the same condition.
/// It keeps `most²` reaches.
pub(in crate::strings) fn trace(
    x: &[u32],
    y: &[u32],
    most: usize,
    cx: &Context,
) -> Result<Option<Vec<(usize, usize)>>> {
    // For each number of edits, its first diagonal and where its reaches are.
    let mut rounds = Vec::new();
    let mut all = Vec::new();
    let keep = |first: isize, reaches: &[isize]| {
        rounds.push((first, all.len()..all.len() + reaches.len()));
        all.extend_from_slice(reaches);
    };
    let Some(mut edits) = spread(x, y, most, keep, cx)? else { return Ok(None) };
    let is_reached = |edits: usize, i: usize, j: usize| {
        let (first, places) = &rounds[edits];
        let place = usize::try_from(j as isize - i as isize - first).ok();
        place.and_then(|place| all[places.clone()].get(place)) >= Some(&(i as isize))
    };

    let mut pairs = Vec::with_capacity(x.len().min(y.len()));
    let mut i = x.len();
    let mut j = y.len();
    while i > 0 && j > 0 {
        let agree = x[i - 1] == y[j - 1];
        edits -= usize::from(!agree);
        if agree || is_reached(edits, i - 1, j - 1) {
            i -= 1;
            j -= 1;
            pairs.push((i, j));
        } else if is_reached(edits, i - 1, j) {
            i -= 1;
        } else {
            j -= 1;
        }
    }
    Ok(Some(pairs))
}

/// Counts the edits. For each number of them, `show` gets the first diagonal and the reaches from that on.
#[inline(always)]
fn spread(
    x: &[u32],
    y: &[u32],
    most: usize,
    mut show: impl FnMut(isize, &[isize]),
    cx: &Context,
) -> Result<Option<usize>> {
    if x.len().abs_diff(y.len()) > most {
        return Ok(None);
    }
    let [n, m, most] = [x.len(), y.len(), most].map(|count| count as isize);
    let place = |diagonal: isize| (diagonal + most + 1) as usize;
    // The letters of `x` that each diagonal `j − i` has passed.
    let mut reaches = vec![isize::MIN; place(most) + 2];
    reaches[place(0)] = -1;
    let mut pace = Pace::new(cx);
    // In a repetitive string many diagonals slide far, and the other method is then faster.
    let mut slides_left = RUN as isize * most * most + 2 * n;
    for edits in 0..=most {
        // From any other diagonal, the last cell is too many edits away.
        let first = (-edits).max(-n).max(m - n - (most - edits));
        let last = edits.min(m).min(m - n + (most - edits));
        let mut below = reaches[place(first - 1)];
        let mut furthest = 0;
        for diagonal in first..=last {
            let [here, above] = [0, 1].map(|step| reaches[place(diagonal) + step]);
            let start = (here.max(above) + 1).max(below).min(n).min(m - diagonal);
            let slide = agreeing(&x[start as usize..], &y[(start + diagonal) as usize..]) as isize;
            reaches[place(diagonal)] = start + slide;
            furthest = furthest.max(start + slide);
            slides_left -= slide;
            below = here;
        }
        show(first, &reaches[place(first)..=place(last)]);
        if reaches[place(m - n)] == n {
            return Ok(Some(edits as usize));
        }
        let expected = edits as f64 * n as f64 / (furthest + 1) as f64;
        // The count of scattered edits varies by about its root.
        let doubt = 1.0 + (3.0 / (edits as f64).sqrt()).min(0.5);
        let is_too_slow = FIRST_JUDGED as isize * edits >= most && expected > doubt * most as f64;
        if is_too_slow || slides_left < 0 {
            break;
        }
        pace.spend(2 * edits as usize)?;
    }
    Ok(None)
}

/// The length of the common start.
#[inline(always)]
fn agreeing(x: &[u32], y: &[u32]) -> usize {
    let one_by_one = |x: &[u32], y: &[u32]| x.iter().zip(y).take_while(|(a, b)| a == b).count();
    // Most diagonals stop soon, and the first few letters are judged without a branch.
    if let Some((x, y)) = x.first_chunk::<FIRST_RUN>().zip(y.first_chunk::<FIRST_RUN>()) {
        let differing = (0..FIRST_RUN).fold(0, |bits, k| bits | u32::from(x[k] != y[k]) << k);
        if differing != 0 {
            return differing.trailing_zeros() as usize;
        }
    }
    let runs = x.as_chunks::<RUN>().0.iter().zip(y.as_chunks::<RUN>().0);
    let whole = RUN * runs.take_while(|(a, b)| a == b).count();
    whole + one_by_one(&x[whole..], &y[whole..])
}
