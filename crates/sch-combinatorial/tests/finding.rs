//! Pruned neighbours against the whole matrix, and the search against every stretch.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_combinatorial::*;
use sch_core::Neighbours;

/// A walk in whole steps, so that costs are exact and often tie.
fn walk(random: &mut Random, length: usize, channels: usize) -> Matrix {
    let mut place = vec![0.0; channels];
    Matrix::from_fn(length, channels, |_, channel| {
        place[channel] += random.index(3) as f64 - 1.0;
        place[channel]
    })
}

fn cost(x: &Matrix, y: &Matrix) -> f64 {
    Dtw::new().mapping(x, y, &Context::new()).unwrap().cost()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pruning_loses_nothing(
        seed: u64, n in 5..300usize, length in 1..24usize, ragged in 1..6usize, channels in 1..3usize,
        band in 0..5usize, count in 1..5usize,
    ) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let dtw = Dtw::new().with_band(band);
        let mut some = |count: usize| Vec::from_iter((0..count).map(|k| walk(&mut random, length + k % ragged, channels)));
        let mut stock = some(n);
        let queries = some(7);
        stock.extend_from_within(..3);
        stock.extend([queries[0].clone(), queries[0].clone()]);
        let nearest = |x: &Matrix, excluded: Option<usize>| {
            let others = (0..stock.len()).filter(|&j| Some(j) != excluded);
            let mut all = Vec::from_iter(others.map(|j| (dtw.mapping(x, &stock[j], &cx).unwrap().cost(), j)));
            all.sort_by(|a, b| a.partial_cmp(b).unwrap());
            all.into_iter().take(count).unzip::<_, _, Vec<_>, Vec<_>>()
        };
        let space = KernelSpace::new(dtw.clone(), &stock, Geometry::Normalised, &cx)?;
        let new = Neighbours::new(&space.query(&queries, &cx)?, count, &cx)?;
        let among = Neighbours::among(&space, count, &cx)?;
        for i in 0..7 {
            prop_assert_eq!((new.squared().row(i).to_vec(), new.of(i).to_vec()), nearest(&queries[i], None));
            prop_assert_eq!((among.squared().row(i).to_vec(), among.of(i).to_vec()), nearest(&stock[i], Some(i)));
        }
    }

    #[test]
    fn each_match_is_the_best_stretch_that_is_left(seed: u64, length in 1..6usize, channels in 1..3usize) {
        let mut random = Random::new(seed);
        let pattern = walk(&mut random, length, channels);
        let recordings = [14, 9].map(|n| walk(&mut random, n, channels));
        let mut stretches = Vec::new();
        for (k, recording) in recordings.iter().enumerate() {
            for (end, size) in (1..=recording.rows()).flat_map(|end| (1..=end).map(move |size| (end, size))) {
                let stretch = Matrix::from_fn(size, channels, |time, channel| recording[(end - size + time, channel)]);
                stretches.push((cost(&pattern, &stretch), k, end, size));
            }
        }
        stretches.sort_by(|a, b| a.partial_cmp(b).unwrap());
        for found in Dtw::new().search(&pattern, &recordings, 30, &Context::new())? {
            let (least, k, end, size) = stretches[0];
            prop_assert_eq!((found.cost(), found.recording(), found.times()), (least, k, end - size..end));
            stretches.retain(|other| other.1 != k || other.2 <= end - size || other.2 - other.3 >= end);
        }
        prop_assert!(stretches.is_empty());
    }
}

/// The cost and the latest start of the best match that ends at each time, by one plain pass.
fn best_ends(
    pattern: &Matrix,
    recording: &Matrix,
    times: std::ops::Range<usize>,
) -> Vec<(f64, usize)> {
    let better = |a: (f64, usize), b: (f64, usize)| if (a.0, b.1) < (b.0, a.1) { a } else { b };
    let mut column = vec![(f64::INFINITY, 0); pattern.rows()];
    let end = |time: usize| {
        let (mut corner, mut above) = ((0.0, time), (0.0, time));
        for (cell, point) in column.iter_mut().zip(pattern.iter_rows()) {
            let (before, start) = better(better(corner, above), *cell);
            above =
                (before + sch_base::vectors::squared_distance(point, recording.row(time)), start);
            corner = std::mem::replace(cell, above);
        }
        above
    };
    times.map(end).collect()
}

#[test]
fn a_long_search_does_not_depend_on_its_pieces() -> Result<()> {
    let mut random = Random::new(3);
    for (channels, threads) in [(1, 1), (1, 3), (2, 2)] {
        let pattern = walk(&mut random, 9, channels);
        let n = 9000;
        let periodic = Matrix::from_fn(n, channels, |time, channel| pattern[(time % 8, channel)]);
        // The best path waits at one point of the pattern, through many pieces.
        let wait = |time: usize| time.min(4) + (time + 5).saturating_sub(n);
        let drawn_out =
            Matrix::from_fn(n, channels, |time, channel| pattern[(wait(time), channel)]);
        let flat = Matrix::zeros(n, channels)?;
        for recording in [walk(&mut random, n, channels), periodic, drawn_out, flat] {
            let cx = Context::new().with_threads(threads);
            let search =
                |count| Dtw::new().search(&pattern, std::slice::from_ref(&recording), count, &cx);
            let matches = search(25)?;
            assert_eq!(search(1)?, matches[..1]);
            let mut free = Vec::from_iter(std::iter::once(0..n));
            for found in &matches {
                let ends = free.iter().flat_map(|times| {
                    best_ends(&pattern, &recording, times.clone()).into_iter().zip(times.clone())
                });
                let ((cost, start), last) = ends.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).unwrap();
                assert_eq!((found.cost(), found.times()), (cost, start..last + 1));
                let k = free.iter().position(|times| times.contains(&last)).unwrap();
                let times = free[k].clone();
                free.splice(k..=k, [times.start..start, last + 1..times.end]);
            }
            assert!(matches.len() == 25 || free.iter().all(|times| times.is_empty()));
        }
    }
    Ok(())
}
