//! The elastic metrics, general gaps and the normalised search, against their definitions.

use sch_base::random::Random;
use sch_combinatorial::*;
use sch_core::{Quantity, tabulate};

fn walk(random: &mut Random, length: usize, channels: usize) -> Matrix {
    let mut place = vec![0.0; channels];
    Matrix::from_fn(length, channels, |_, channel| {
        place[channel] += random.normal();
        place[channel]
    })
}

fn channel(series: &Matrix, k: usize) -> Vec<f64> {
    series.iter_rows().map(|row| row[k]).collect()
}

/// Stefan, Athitsos and Das's recursion.
fn msm(x: &[f64], y: &[f64], c: f64) -> f64 {
    let split = |new: f64, before: f64, other: f64| {
        let is_between = (before <= new && new <= other) || (before >= new && new >= other);
        if is_between { c } else { c + (new - before).abs().min((new - other).abs()) }
    };
    let mut table = vec![vec![f64::INFINITY; y.len()]; x.len()];
    for i in 0..x.len() {
        for j in 0..y.len() {
            let moved = (x[i] - y[j]).abs();
            let mut least = if i + j == 0 { moved } else { f64::INFINITY };
            if i > 0 && j > 0 {
                least = table[i - 1][j - 1] + moved;
            }
            if i > 0 {
                least = least.min(table[i - 1][j] + split(x[i], x[i - 1], y[j]));
            }
            if j > 0 {
                least = least.min(table[i][j - 1] + split(y[j], y[j - 1], x[i]));
            }
            table[i][j] = least;
        }
    }
    table[x.len() - 1][y.len() - 1]
}

/// Marteau's recursion, from a point at 0.
fn twe(x: &Matrix, y: &Matrix, nu: f64, lambda: f64) -> f64 {
    let point = |series: &Matrix, i: usize| {
        if i == 0 { vec![0.0; series.columns()] } else { series.row(i - 1).to_vec() }
    };
    let apart = |a: Vec<f64>, b: Vec<f64>| {
        a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    };
    let mut table = vec![vec![f64::INFINITY; y.rows() + 1]; x.rows() + 1];
    table[0][0] = 0.0;
    for i in 1..=x.rows() {
        for j in 1..=y.rows() {
            let in_x = table[i - 1][j] + apart(point(x, i), point(x, i - 1)) + nu + lambda;
            let in_y = table[i][j - 1] + apart(point(y, j), point(y, j - 1)) + nu + lambda;
            let values = apart(point(x, i), point(y, j)) + apart(point(x, i - 1), point(y, j - 1));
            table[i][j] =
                in_x.min(in_y).min(table[i - 1][j - 1] + values + 2.0 * nu * i.abs_diff(j) as f64);
        }
    }
    table[x.rows()][y.rows()]
}

#[test]
fn the_elastic_metrics_follow_their_recursions_in_batches_and_alone() -> Result<()> {
    let cx = &Context::new();
    let random = &mut Random::new(1);
    for (count, longest, channels) in [(21, 30, 1), (11, 17, 3), (2, 300, 1), (2, 90, 2)] {
        let series = Vec::from_iter((0..count).map(|_| {
            let length = 1 + random.index(longest);
            walk(random, length, channels)
        }));
        let by_msm = tabulate(&Msm::new(0.4)?, Quantity::Cost, &series, &series, cx)?;
        let by_twe = tabulate(&Twe::new(0.05, 0.7)?, Quantity::Cost, &series, &series, cx)?;
        for (i, x) in series.iter().enumerate() {
            for (j, y) in series.iter().enumerate() {
                let wanted: f64 =
                    (0..channels).map(|k| msm(&channel(x, k), &channel(y, k), 0.4)).sum();
                assert!((by_msm[(i, j)] - wanted).abs() <= 1e-12 * wanted, "msm of {i} and {j}");
                let wanted = twe(x, y, 0.05, 0.7);
                assert!((by_twe[(i, j)] - wanted).abs() <= 1e-12 * wanted, "twe of {i} and {j}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_band_of_0_only_moves_the_values() -> Result<()> {
    let random = &mut Random::new(2);
    let series = Vec::from_iter((0..9).map(|_| walk(random, 25, 1)));
    let costs = tabulate(
        &Msm::new(0.01)?.with_band(0),
        Quantity::Cost,
        &series[..1],
        &series,
        &Context::new(),
    )?;
    for (other, cost) in series.iter().zip(costs.row(0)) {
        let moves: f64 =
            other.as_slice().iter().zip(series[0].as_slice()).map(|(a, b)| (a - b).abs()).sum();
        assert!((cost - moves).abs() <= 1e-12 * moves);
    }
    Ok(())
}

/// The cost of every global alignment from here on. Between two matches, each string has one gap at most.
fn alignments(x: &[u8], y: &[u8], gap: &dyn Fn(usize) -> f64) -> Vec<f64> {
    let mut costs = vec![gap(x.len()) + gap(y.len())];
    for i in 0..x.len() {
        for j in 0..y.len() {
            let first = gap(i) + gap(j) + f64::from(x[i] != y[j]);
            costs.extend(alignments(&x[i + 1..], &y[j + 1..], gap).iter().map(|rest| first + rest));
        }
    }
    costs
}

#[test]
fn general_gaps_sum_over_every_alignment_once() -> Result<()> {
    let cx = &Context::new();
    let random = &mut Random::new(3);
    for _ in 0..60 {
        let listed = Vec::from_iter((0..2 + random.index(6)).map(|_| 2.0 * random.uniform()));
        let last = listed[listed.len() - 1];
        let rate = (last - listed[listed.len() - 2]).max(0.0);
        let gap = |length: usize| match length {
            0 => 0.0,
            _ => listed
                .get(length - 1)
                .copied()
                .unwrap_or_else(|| last + rate * (length - listed.len()) as f64),
        };
        let [x, y] = [(); 2]
            .map(|()| String::from_iter((0..random.index(7)).map(|_| ['a', 'b'][random.index(2)])));
        let costs = alignments(x.as_bytes(), y.as_bytes(), &gap);
        let alignment = Alignment::levenshtein().with_gap_costs(&listed)?;

        let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
        assert!((alignment.between(&x, &y, cx)? - least).abs() < 1e-12, "{x} and {y}");
        assert!((alignment.mapping(&x, &y, cx)?.cost() - least).abs() < 1e-12);
        let soft = -0.6 * costs.iter().map(|cost| (-cost / 0.6).exp()).sum::<f64>().ln();
        assert!(
            (alignment.with_temperature(0.6)?.between(&x, &y, cx)? - soft).abs() < 1e-12,
            "{x} and {y}"
        );
    }
    Ok(())
}

fn standardised(series: &Matrix, times: std::ops::Range<usize>) -> Matrix {
    let count = times.len() as f64;
    Matrix::from_fn(times.len(), series.columns(), |i, k| {
        let values = &channel(series, k)[times.clone()];
        let mean = values.iter().sum::<f64>() / count;
        (values[i] - mean) / (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt()
    })
}

#[test]
fn a_normalised_search_takes_the_best_windows_that_do_not_overlap() -> Result<()> {
    let cx = &Context::new();
    let random = &mut Random::new(4);
    for (length, channels, band, total) in
        [(12, 1, usize::MAX, 1500), (9, 2, 2, 700), (20, 1, 0, 300)]
    {
        let dtw = Dtw::new().with_band(band);
        let pattern = walk(random, length, channels);
        let recording = walk(random, total, channels);
        let cost = |start: usize| {
            dtw.between(
                &standardised(&pattern, 0..length),
                &standardised(&recording, start..start + length),
                cx,
            )
        };
        let mut windows = (0..=total - length)
            .map(|start| Ok((cost(start)?, start)))
            .collect::<Result<Vec<_>>>()?;
        windows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let found = dtw.search_normalised(&pattern, std::slice::from_ref(&recording), 5, cx)?;
        assert_eq!(found.len(), 5);
        for found in found {
            let (cost, start) = windows[0];
            assert_eq!(found.times(), start..start + length);
            assert!((found.cost() - cost).abs() < 1e-9);
            windows.retain(|(_, other)| other.abs_diff(start) >= length);
        }
    }
    Ok(())
}
