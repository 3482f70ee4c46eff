//! Every operation of every instruction set against scalar code.

use bytemuck::{Pod, cast_slice};

use super::*;
use crate::numerics::random::Random;

fn bits<S: Arithmetic>(lanes: Lanes<S>) -> Vec<u64> {
    lanes.view().to_vec()
}

fn each<T: Pod, S: Arithmetic>(a: Lanes<S>, b: Lanes<S>, lane: impl Fn(T, T) -> T) -> Vec<u64> {
    let results: Vec<T> = a.view().iter().zip(b.view()).map(|(a, b)| lane(*a, *b)).collect();
    bytemuck::pod_collect_to_vec(&results)
}

fn check_arithmetic<S: Arithmetic>(simd: S, random: &mut Random) {
    let mut numbers = || Vec::from_iter((0..S::LANES).map(|_| (4.0 * random.normal()).round()));
    let a = simd.load(&numbers());
    let b = simd.load(&numbers()) + 0.5;
    let nan = simd.splat(f64::NAN);
    assert_eq!(bits(a + b), each(a, b, |a: f64, b| a + b));
    assert_eq!(bits(a - b), each(a, b, |a: f64, b| a - b));
    assert_eq!(bits(a * b), each(a, b, |a: f64, b| a * b));
    assert_eq!(bits(a / b), each(a, b, |a: f64, b| a / b));
    assert_eq!(bits(a.min(b)), each(a, b, f64::min));
    assert_eq!(bits(a.max(b)), each(a, b, f64::max));
    assert_eq!((bits(nan.min(b)), bits(nan.max(b))), (bits(b), bits(b)));
    assert_eq!(bits(a.abs().sqrt()), each(a, b, |a: f64, _| a.abs().sqrt()));
    assert_eq!(bits(a.mul_add(a, b)), each(a, b, |a: f64, b| a * a + b));
    assert_eq!(bits(b.scale(a)), each(a, b, |a: f64, b| b * 2f64.powi(a as i32)));
    let by_sign = |a: f64, b| if a.is_sign_negative() { a } else { b };
    assert_eq!(bits(a.select_by_sign(a, b)), each(a, b, by_sign));

    let c = simd.load(&numbers());
    let comparisons = [f64::lt, f64::le, f64::eq];
    for (mask, holds) in [a.lt(c), a.le(c), a.equals(c)].into_iter().zip(comparisons) {
        let wanted = a.view().iter().zip(c.view()).rev();
        let wanted = wanted.fold(0, |bits, (a, c)| bits << 1 | u64::from(holds(a, c)));
        assert_eq!((mask.bits(), mask.any()), (wanted, wanted != 0));
        assert_eq!(mask.all(), wanted.count_ones() as usize == S::LANES);
        assert_eq!(bits(mask.select(a, c)), each(a, c, |a, c| if holds(&a, &c) { a } else { c }));
        assert_eq!(bits(mask.keep(a)), each(a, c, |a, c| if holds(&a, &c) { a } else { 0.0 }));
        assert_eq!(bits(simd.mask(wanted).select(a, c)), bits(mask.select(a, c)));
        let other = random.index(1 << 30) as u64;
        let all = simd.mask(u64::MAX).bits();
        assert_eq!((mask & simd.mask(other)).bits(), wanted & other);
        assert_eq!((mask | simd.mask(other)).bits(), (wanted | other) & all);
    }
    assert!(!(nan.lt(a) | nan.le(a) | nan.equals(nan)).any() && a.le(a).all());
}

fn check_integers<S: Arithmetic>(simd: S, random: &mut Random) {
    let [mut a, mut b] = [simd.splat(0.0); 2];
    a.view_mut().iter_mut().chain(b.view_mut()).for_each(|byte| *byte = random.index(256) as u8);
    assert_eq!(bits(a & b), each(a, b, |a: u64, b| a & b));
    assert_eq!(bits(a | !b), each(a, b, |a: u64, b| a | !b));
    assert_eq!(bits(a ^ b), each(a, b, |a: u64, b| a ^ b));
    assert_eq!(bits(a.add_bits(b)), each(a, b, u64::wrapping_add));
    assert_eq!(bits(a.bits_to_exponent()), each(a, b, |a: u64, _| a << 52));
    assert_eq!(bits(a.exponent_to_bits()), each(a, b, |a: u64, _| a >> 52));
    assert_eq!(bits(a.top_bit()), each(a, b, |a: u64, _| a >> 63));
    assert_eq!(bits(a.add_shorts(b)), each(a, b, i16::saturating_add));
    assert_eq!(bits(a.min_shorts(b)), each(a, b, i16::min));
    assert_eq!(bits(a.add_bytes(b)), each(a, b, i8::wrapping_add));
    assert_eq!(bits(a.min_bytes(b)), each(a, b, i8::min));
    assert_eq!(bits(a.max_shorts(b)), each(a, b, i16::max));
    assert_eq!(bits(a.min_ints(b)), each(a, b, i32::min));
    assert_eq!(bits(a.max_ints(b)), each(a, b, i32::max));
    assert_eq!(bits(a.interleave_shorts(b)), each(a, b, |a: u32, b| a & 0xffff | b << 16));
    let dot = |a: i32, b: i32| {
        let low = i64::from(a as i16) * i64::from(b as i16);
        (low + i64::from(a >> 16) * i64::from(b >> 16) + i64::from(b)) as i32
    };
    assert_eq!(bits(a.dot_shorts(b, b)), each(a, b, dot));

    let quarters = a.view_mut().iter_mut().chain(b.view_mut());
    quarters.for_each(|single| *single = random.index(4000) as f32 / 4.0 - 500.0);
    assert_eq!(
        bits(a.mul_add_singles(simd.splat_single(3.0), b)),
        each(a, b, |a: f32, b| 3.0 * a + b)
    );
    let nearest = |a: u32, _| f32::from_bits(a).round_ties_even() as i32 as u32;
    assert_eq!(bits(a.round_singles()), each(a, b, nearest));
}

fn check_look_up<S: Simd, T: Pod + PartialEq + std::fmt::Debug>(
    simd: S,
    random: &mut Random,
    table: [T; TABLE_WIDTH],
    look_up: impl Fn(S, &[T; TABLE_WIDTH], Lanes<S>) -> Lanes<S>,
) {
    let mut places = simd.splat(0.0);
    let mut wanted = Vec::new();
    for place in places.view_mut::<u8>().iter_mut().step_by(size_of::<T>()) {
        *place = random.index(TABLE_WIDTH) as u8;
        wanted.push(table[usize::from(*place)]);
    }
    assert_eq!(cast_slice::<u64, T>(&bits(look_up(simd, &table, places))), wanted);
}

struct Check;

impl Routine for Check {
    type Output = usize;

    fn run<S: Simd>(self, simd: S) -> usize {
        let random = &mut Random::new(0);
        for _ in 0..100 {
            check_arithmetic(simd, random);
            check_arithmetic(Several::<S, 3>(simd), random);
            check_integers(simd, random);
            check_look_up(simd, random, std::array::from_fn(|k| 9 - k as i8), S::look_up_bytes);
            let shorts = std::array::from_fn(|k| 9000 - 777 * k as i16);
            check_look_up(simd, random, shorts, S::look_up_shorts);
            check_look_up(simd, random, shorts.map(f64::from), S::look_up_reals);
        }
        S::LANES
    }
}

#[test]
fn every_operation_agrees_with_scalar_code() {
    for isa in Isa::all() {
        assert_eq!(isa.run(Check), isa.lanes());
    }
}

#[test]
fn aligned_numbers_and_their_copies_start_on_a_cache_line() {
    for count in 1..20 {
        let mut numbers = Aligned::zeros(count);
        numbers[count - 1] = 1.0;
        let copy = numbers.clone();
        assert_eq!((copy.len(), &copy[..]), (count, &numbers[..]));
        assert_eq!((numbers.as_ptr().addr() % 64, copy.as_ptr().addr() % 64), (0, 0));
    }
}
