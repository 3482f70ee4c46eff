//! Both passes on every instruction set, against the plain recursion.

use sch_base::random::Random;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix};

use super::*;
use crate::gradient::Gradient;
use crate::ground::Ground;
use crate::semiring::{Least, Soft};
use crate::series::warp;

/// Walks in whole steps, whose paths tie, of sizes that need from none to two levels of checkpoints.
fn cases() -> Vec<(Matrix, Matrix, Corridor)> {
    let mut random = Random::new(0);
    let shapes = [
        (1, 1, 0),
        (1, 9, 0),
        (9, 1, 3),
        (7, 7, 0),
        (30, 41, 99),
        (300, 210, 999),
        (2000, 2010, 20),
        (900, 900, 0),
        (1100, 1300, 9999),
    ];
    let case = |(n, m, band): (usize, usize, usize)| {
        let [x, y] = [n, m].map(|length| {
            let mut place = [0.0; 2];
            Matrix::from_fn(length, 1 + n % 2, |_, k| {
                place[k] += random.index(3) as f64 - 1.0;
                place[k]
            })
        });
        (
            x,
            y,
            Corridor {
                lengths: (n, m),
                below: band + n.saturating_sub(m),
                above: band + m.saturating_sub(n),
            },
        )
    };
    shapes.map(case).into()
}

#[test]
fn the_path_is_whole_within_the_band_and_of_least_cost() -> Result<()> {
    let ground = &Ground::squared();
    let cx = &Context::new();
    for (x, y, corridor) in cases() {
        let pair = Pair::new(&x, &y, corridor, Step::Ground { ground, temperature: 0.0 }, cx)?;
        let cell = |i: usize, j: usize| ground.cost(x.row(i), y.row(j));
        let least = warp(&Least, corridor, cx, cell)?;
        let path = best_path(Isa::detect(), &pair, cx)?;
        let pairs = path.pairs();
        assert_eq!([path.cost(), pairs.iter().map(|&(i, j)| cell(i, j)).sum()], [least; 2]);
        assert_eq!([pairs[0], pairs[pairs.len() - 1]], [(0, 0), (x.rows() - 1, y.rows() - 1)]);
        assert!(pairs.windows(2).all(|two| (two[1].0 - two[0].0).max(two[1].1 - two[0].1) == 1));
        assert!(pairs.iter().all(|&(i, j)| corridor.columns(i).contains(&j)));
        for isa in Isa::all() {
            assert_eq!(best_path(isa, &pair, cx)?, path);
        }
    }
    Ok(())
}

/// A cell's weight is the sum over the paths to it times the sum over those from it, over the whole.
#[test]
fn the_weights_are_those_of_the_paths_through_each_cell() -> Result<()> {
    let cx = &Context::new();
    let settings = [(Ground::squared(), 0.01), (Ground::euclidean(), 3.0)];
    for ((x, y, corridor), (ground, temperature)) in
        cases().into_iter().zip(settings.iter().cycle())
    {
        let (n, m) = corridor.lengths;
        let temperature = *temperature;
        let pair = Pair::new(&x, &y, corridor, Step::Ground { ground, temperature }, cx)?;
        let cell = |i: usize, j: usize| ground.cost(x.row(i), y.row(j));
        let sum = |lengths, cell: &dyn Fn(usize, usize) -> f64| {
            warp(&Soft(temperature), Corridor { lengths, ..corridor }, cx, cell)
        };
        let whole = sum((n, m), &cell)?;
        let found = expected_path(Isa::detect(), &pair, cx)?;
        let used = Vec::from_iter(found.pairs().filter(|(_, _, weight)| *weight > 1e-12));
        for &(i, j, weight) in used.iter().step_by(used.len().div_ceil(4)) {
            let through = sum((i + 1, j + 1), &cell)?
                + sum((n - i, m - j), &|a, b| cell(n - 1 - a, m - 1 - b))?
                - cell(i, j);
            assert!(
                (weight.ln() - (whole - through) / temperature).abs() < 1e-6,
                "{n} × {m} at {i}, {j}"
            );
        }
        let chained = Gradient::of_mapping(&found, ground, &x, &y)?;
        let weights = found.into_weights(cx)?;
        let agree = |a: &Matrix, b: &Matrix| {
            a.as_slice().iter().zip(b.as_slice()).all(|(a, b)| (a - b).abs() < 1e-7)
        };
        assert!((weights[(0, 0)] - 1.0).abs() < 1e-12);
        for isa in Isa::all() {
            let gradient = soft_gradient(isa, &pair, cx)?;
            assert!((gradient.value - whole).abs() < 1e-11 * (1.0 + whole.abs()));
            assert!([0, 1].iter().all(|&k| agree(&gradient.slopes[k], &chained.slopes[k])));
            assert!(agree(&expected_path(isa, &pair, cx)?.into_weights(cx)?, &weights));
        }
    }
    Ok(())
}

/// From warm to cold, the linear sums go out of range, with and without weights at their floor.
#[test]
fn linear_sums_are_used_only_where_they_are_exact() -> Result<()> {
    let ground = &Ground::squared();
    let cx = &Context::new();
    let wave = |n: usize, lift: f64| {
        Matrix::from_fn(n, 1, |k, _| {
            (k as f64 / 9.0).sin() + lift + if k == 40 { 4.0 } else { 0.0 }
        })
    };
    for lift in [0.0, 2.0] {
        let x = wave(150, 0.0);
        let y = wave(190, lift);
        let corridor = Corridor::whole(150, 190);
        for temperature in (0..40).map(|k| 2.0 * 0.8f64.powi(k)) {
            let pair = Pair::new(&x, &y, corridor, Step::Ground { ground, temperature }, cx)?;
            let want =
                warp(&Soft(temperature), corridor, cx, |i, j| ground.cost(x.row(i), y.row(j)))?;
            let found = expected_path(Isa::detect(), &pair, cx)?;
            assert!((found.cost() - want).abs() < 1e-11 * (1.0 + want.abs()), "at {temperature}");
            assert!((found.into_weights(cx)?[(0, 0)] - 1.0).abs() < 1e-12);
        }
    }
    Ok(())
}
