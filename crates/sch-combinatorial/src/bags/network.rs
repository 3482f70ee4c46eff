//! Order statistics by a sorting network, which sorts the keys in each lane with no branch.
//!
//! Runs of 16 are sorted in registers, and then merged by Batcher's bitonic method. Every comparator
//! puts the smaller key first, so the greatest key can pad the input, and blocks of padding are skipped.

use sch_base::simd::{Lanes, Simd};
use sch_base::unrolled;

/// The keys that are sorted in registers, before any merge.
const RUN: usize = 16;

/// A type of number in the lanes.
pub(super) trait Key: bytemuck::Pod + PartialOrd + Into<f64> {
    const GREATEST: Self;

    /// The lesser and the greater key in each lane.
    fn order<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> (Lanes<S>, Lanes<S>);
}

macro_rules! keys {
    ($($key:ident $min:ident $max:ident;)*) => {$(
        impl Key for $key {
            const GREATEST: Self = $key::MAX;

            #[inline(always)]
            fn order<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
                if const { S::LANES == 2 && size_of::<Self>() < 8 } {
                    let (mut a, mut b) = (a, b);
                    order_in_memory::<S, Self>(&mut a, &mut b);
                    return (a, b);
                }
                (a.$min(b), a.$max(b))
            }
        }
    )*};
}

keys! { i16 min_shorts max_shorts; i32 min_ints max_ints; f64 min max; }

/// For narrow keys in portable code. Inlined, each would be taken out of its `f64` by scalar
/// instructions, which is slow to run and to compile.
#[inline(never)]
fn order_in_memory<S: Simd, K: Key>(low: &mut Lanes<S>, high: &mut Lanes<S>) {
    for (low, high) in low.view_mut::<K>().iter_mut().zip(high.view_mut()) {
        (*low, *high) = if *high < *low { (*high, *low) } else { (*low, *high) };
    }
}

/// Applies comparators to places in an array of registers.
macro_rules! compare {
    ($keys:ident: $($low:tt $high:tt),*) => {{
        $(($keys[$low], $keys[$high]) = K::order($keys[$low], $keys[$high]);)*
    }};
}

/// The registers that [`select`] needs for so many keys.
pub(super) fn padded(count: usize) -> usize {
    count.next_power_of_two().max(RUN)
}

/// About how many operations on a register it takes.
pub(super) fn operations(count: usize) -> f64 {
    let depth = f64::from(padded(count).ilog2());
    count.max(RUN) as f64 * depth * (depth + 1.0) / 2.0
}

#[inline(always)]
pub(super) fn padding<S: Simd, K: Key>(simd: S) -> Lanes<S> {
    let mut greatest = simd.splat(0.0);
    greatest.view_mut().fill(K::GREATEST);
    greatest
}

/// Puts the keys of these ranks in their places. The ranks ascend. After the first `count` keys there
/// must be [`padding`], up to the [`padded`] length, and it stays there.
#[inline(always)]
pub(super) fn select<S: Simd, K: Key>(keys: &mut [Lanes<S>], count: usize, ranks: &[usize]) {
    for run in &mut keys.as_chunks_mut().0[..count.div_ceil(RUN)] {
        sort_run::<S, K>(run);
    }
    for depth in RUN.ilog2() + 1..=keys.len().ilog2() {
        // A merge has `depth` layers. A pass makes three, but the first takes those left over.
        let size = 1 << depth;
        let first_layers = (depth - 1) % 3 + 1;
        let unmerged = (count - size / 2).next_multiple_of(size);
        for block in keys[..unmerged].chunks_exact_mut(size) {
            match first_layers {
                1 => pass::<S, K, 2, true>(block),
                2 => pass::<S, K, 4, true>(block),
                _ => pass::<S, K, 8, true>(block),
            }
        }
        let is_last = size == keys.len();
        let mut size = size >> first_layers;
        while size > 1 {
            if is_last {
                let mut done = usize::MAX;
                for start in ranks.iter().map(|rank| rank & !(size - 1)) {
                    if std::mem::replace(&mut done, start) != start {
                        pass::<S, K, 8, false>(&mut keys[start..][..size]);
                    }
                }
            } else {
                let blocks = &mut keys[..unmerged.min(count.next_multiple_of(size))];
                if size == 8 {
                    for block in blocks.as_chunks_mut::<8>().0 {
                        pass::<S, K, 8, false>(block);
                    }
                } else {
                    for block in blocks.chunks_exact_mut(size) {
                        pass::<S, K, 8, false>(block);
                    }
                }
            }
            size /= 8;
        }
    }
}

/// The first `log₂ N` layers of sorting a bitonic block or, with `FLIP`, two sorted halves. That
/// leaves `N` bitonic parts, each with the keys that belong in it.
#[inline(always)]
fn pass<S: Simd, K: Key, const N: usize, const FLIP: bool>(block: &mut [Lanes<S>]) {
    let length = block.len() / N;
    let mut parts: [&mut [Lanes<S>]; 8] = Default::default();
    let rest = &mut &mut *block;
    unrolled!(k in 0..N => (parts[k], *rest) = std::mem::take(rest).split_at_mut(length));
    for j in 0..length {
        let place = |k: usize| if FLIP && k >= N / 2 { length - 1 - j } else { j };
        let mut keys = [parts[0][j]; 8];
        unrolled!(k in 1..N => keys[k] = parts[k][place(k)]);
        match (N, FLIP) {
            (2, _) => compare!(keys: 0 1),
            (4, _) => compare!(keys: 0 3, 1 2, 0 1, 2 3),
            (_, true) => compare!(keys: 0 7, 1 6, 2 5, 3 4),
            (_, false) => compare!(keys: 0 4, 1 5, 2 6, 3 7),
        }
        if N == 8 {
            compare!(keys: 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7);
        }
        unrolled!(k in 0..N => parts[k][place(k)] = keys[k]);
    }
}

/// A network of 60 comparators, the fewest known (Green 1969), as Dobbelaere lists it.
#[inline(always)]
fn sort_run<S: Simd, K: Key>(run: &mut [Lanes<S>; RUN]) {
    let mut keys = *run;
    compare!(keys: 0 13, 1 12, 2 15, 3 14, 4 8, 5 6, 7 11, 9 10);
    compare!(keys: 0 5, 1 7, 2 9, 3 4, 6 13, 8 14, 10 15, 11 12);
    compare!(keys: 0 1, 2 3, 4 5, 6 8, 7 9, 10 11, 12 13, 14 15);
    compare!(keys: 0 2, 1 3, 4 10, 5 11, 6 7, 8 9, 12 14, 13 15);
    compare!(keys: 1 2, 3 12, 4 6, 5 7, 8 10, 9 11, 13 14);
    compare!(keys: 1 4, 2 6, 5 8, 7 10, 9 13, 11 14);
    compare!(keys: 2 4, 3 6, 9 12, 11 13);
    compare!(keys: 3 5, 6 8, 7 9, 10 12);
    compare!(keys: 3 4, 5 6, 7 8, 9 10, 11 12);
    compare!(keys: 6 7, 8 9);
    *run = keys;
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;
    use sch_base::simd::{Isa, Routine};

    use super::*;

    /// Checks some ranks of the keys that a function gives for each lane and place.
    fn check<S: Simd, K: Key + From<i16>>(
        simd: S,
        count: usize,
        step: usize,
        mut key: impl FnMut(usize, usize) -> i16,
    ) {
        let mut keys = vec![padding::<S, K>(simd); padded(count)];
        let lanes = 0..keys[0].view::<K>().len();
        let mut lists =
            Vec::from_iter(lanes.map(|lane| Vec::from_iter((0..count).map(|k| key(lane, k)))));
        for (lane, list) in lists.iter_mut().enumerate() {
            for (register, key) in keys.iter_mut().zip(&*list) {
                register.view_mut()[lane] = K::from(*key);
            }
            list.sort_unstable();
        }
        let ranks = Vec::from_iter((0..count).step_by(step).chain([count - 1]));
        select::<S, K>(&mut keys, count, &ranks);
        for (lane, list) in lists.iter().enumerate() {
            let at = |rank: usize| -> f64 { keys[rank].view::<K>()[lane].into() };
            assert!(ranks.iter().all(|&rank| at(rank) == f64::from(list[rank])), "{count} keys");
            assert!((count..keys.len()).all(|rank| at(rank) == K::GREATEST.into()));
        }
    }

    struct Check;

    impl Routine for Check {
        type Output = ();

        fn run<S: Simd>(self, simd: S) {
            // A network that sorts all lists of zeros and ones sorts every list.
            for first in (0..1 << RUN).step_by(4 * S::LANES) {
                check::<S, i16>(simd, RUN, 1, |lane, k| ((first + lane) >> k & 1) as i16);
            }
            let mut random = Random::new(0);
            for count in (1..140).chain([255, 256, 257, 300, 511, 700, 1025, 2100]) {
                let mut key = |_, _| (random.normal() * 100.0) as i16;
                check::<S, i16>(simd, count, 1, &mut key);
                check::<S, i32>(simd, count, 1 + count / 16, &mut key);
                check::<S, f64>(simd, count, 37, &mut key);
            }
        }
    }

    #[test]
    fn the_ranks_are_those_of_a_plain_sort() {
        for isa in Isa::all() {
            isa.run(Check);
        }
    }
}
