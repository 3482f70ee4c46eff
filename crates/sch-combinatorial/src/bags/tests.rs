//! `Sliced` and `Windows`, on every instruction set, against their definitions in plain `f64`.

use sch_base::random::Random;
use sch_base::simd::Isa;
use sch_base::vectors::{dot, squared_distance};
use sch_base::{Context, Cross, CrossDistances, ErrorKind, Matrix, Pairwise, SquaredDistances};

use super::directions::{Draws, in_frames};
use super::windows::direction;
use super::{Sliced, Windows};

// The definition of `Windows`. Its numbers are repeated here, so that a change to one fails a test.
const TAPS: isize = 9;
const DILATIONS: usize = 8;
const VIEWS: [View; 3] = [View::Level, View::Shape, View::Slope];
/// The order statistics of each projection, evenly spaced from the least to the greatest.
const STATISTICS: usize = 17;
/// The share of the mean energy that is added to each window's, so that flat ones stay small.
const FLOOR: f64 = 0.01;
/// A square below this, in units of a channel's variance, counts as 0.
const TINY: f64 = 1e-12;
/// Keeps a power that is whole on paper from being rounded down to the number below.
const WHOLE_TOLERANCE: f64 = 1e-9;

/// `Windows` holds its features in 16 bits, which leaves `D` about four digits.
const WINDOWS_TOLERANCE: f64 = 2e-4;
/// For series that are nearly the same, whose features cancel in the leading digits.
const NEAR_COPIES_TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
enum View {
    Level,
    Shape,
    Slope,
}

/// A random walk, with a row for each time.
fn walk(random: &mut Random, length: usize, channels: usize) -> Matrix {
    let mut level = Vec::from_iter((0..channels).map(|_| random.normal()));
    Matrix::from_fn(length, channels, |_, channel| {
        level[channel] += 0.3 * random.normal();
        level[channel]
    })
}

fn squared(space: &dyn Pairwise, cx: &Context) -> Matrix {
    SquaredDistances::from_source(space, cx).unwrap().squared().clone()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The tolerance is relative.
#[track_caller]
fn assert_close(got: &Matrix, want: &Matrix, tolerance: f64) {
    for (got, want) in got.as_slice().iter().zip(want.as_slice()) {
        assert!((got - want).abs() <= tolerance * want, "{got:e} is not {want:e}");
    }
}

#[test]
fn sliced_is_the_mean_squared_difference_of_the_bins_means() {
    let mut random = Random::new(0);
    let cx = Context::new();
    for (dimensions, directions, quantiles) in [(1, 1, 1), (2, 9, 64), (3, 64, 10), (70, 67, 3)] {
        let sets = [1, 2, 17, 64, 150].map(|size| walk(&mut random, size, dimensions));
        let units = in_frames(Draws { seed: 3 }, directions, dimensions);
        let vectors = sets.each_ref().map(|set| {
            let bin_means = |unit: &Vec<f64>| {
                let mut line = Vec::from_iter(set.iter_rows().map(|point| dot(point, unit)));
                line.sort_by(f64::total_cmp);
                // With a copy of each point for each bin, the bins hold whole points.
                let copies = Vec::from_iter(line.iter().flat_map(|&x| vec![x; quantiles]));
                Vec::from_iter(copies.chunks(line.len()).map(mean))
            };
            Vec::from_iter(units.iter().flat_map(bin_means))
        });
        let count = (directions * quantiles) as f64;
        let want = Matrix::from_fn(5, 5, |i, j| squared_distance(&vectors[i], &vectors[j]) / count);
        let sliced = Sliced::new().with_seed(3).with_directions(directions).unwrap();
        for isa in Isa::all() {
            let space = sliced.with_quantiles(quantiles).unwrap().fit_on(isa, &sets, &cx).unwrap();
            assert_close(&squared(&space, &cx), &want, 1e-12);
        }
    }
}

#[test]
fn whole_frames_of_directions_measure_a_shift_exactly() {
    let set = walk(&mut Random::new(1), 30, 4);
    let cx = Context::new();
    let shifted = Matrix::from_fn(30, 4, |i, k| set[(i, k)] + [1.0, -2.0, 0.0, 2.0][k]);
    let space = Sliced::new().fit(&[set, shifted], &cx).unwrap();
    // Over an orthogonal frame, the mean of (shift·θ)² is |shift|²/dimensions.
    assert!((squared(&space, &cx)[(0, 1)] - 9.0 / 4.0).abs() < 1e-12);
}

/// The window at each time, for one channel of a view.
fn plain_windows(values: &[f64], view: View, dilation: isize) -> Vec<Vec<f64>> {
    let level = mean(values);
    let (values, padding) = match view {
        View::Level => (values.to_vec(), level),
        View::Slope if values.len() > 1 => {
            (values.windows(2).map(|two| two[1] - two[0]).collect(), 0.0)
        }
        // A single value has no differences. Centring it gives the slope 0.
        View::Shape | View::Slope => (values.iter().map(|value| value - level).collect(), 0.0),
    };
    let count = values.len() as isize;
    // The mean of `dilation` values around `t`, with the ends repeated. A tap outside reads the padding.
    let smooth = |t: isize| {
        let near =
            (0..dilation).map(|k| values[(t - dilation / 2 + k).clamp(0, count - 1) as usize]);
        if (0..count).contains(&t) { near.sum::<f64>() / dilation as f64 } else { padding }
    };
    let window = |t| Vec::from_iter((-(TAPS / 2)..=TAPS / 2).map(|tap| smooth(t + tap * dilation)));
    let mut windows = Vec::from_iter((0..count).map(window));
    // Shapes and slopes are centred, and then scaled: w/√(|w|² + floor).
    if view != View::Level {
        for window in &mut windows {
            let level = mean(window);
            for value in window.iter_mut() {
                *value -= level;
            }
        }
        let energies = Vec::from_iter(windows.iter().map(|window| dot(window, window)));
        let floor = FLOOR * mean(&energies) + TINY;
        for window in &mut windows {
            let size = (dot(window, window) + floor).sqrt();
            for value in window.iter_mut() {
                *value /= size;
            }
        }
    }
    windows
}

/// `D` of `Windows` with the seed 0. A block is one view at one dilation. Each block's squared
/// distances are divided by their mean, and `D` is the mean over the blocks that vary.
fn plain_distances(series: &[Matrix], directions: usize) -> Matrix {
    let n = series.len();
    let channels = series[0].columns();
    let channel =
        |member: &Matrix, c: usize| Vec::from_iter(member.iter_rows().map(|point| point[c]));
    let spreads = Vec::from_iter((0..channels).map(|c| {
        let all = Vec::from_iter(series.iter().flat_map(|member| channel(member, c)));
        let variance = squared_distance(&all, &vec![mean(&all); all.len()]) / all.len() as f64;
        if variance > 0.0 { variance.sqrt() } else { 1.0 }
    }));
    let mut lengths = Vec::from_iter(series.iter().map(Matrix::rows));
    lengths.sort_unstable();
    let median_length = (lengths[(n - 1) / 2] + lengths[n / 2]) / 2;
    // The dilations grow geometrically, from 1 to that at which a window spans the median length.
    let largest_dilation = ((median_length - 1) as f64 / (TAPS - 1) as f64).max(1.0);
    let features = |member: &Matrix, block: usize| {
        let view = VIEWS[block / DILATIONS];
        let exponent = (block % DILATIONS) as f64 / (DILATIONS - 1) as f64;
        let dilation = (largest_dilation.powf(exponent) + WHOLE_TOLERANCE) as isize;
        let windows = Vec::from_iter(spreads.iter().enumerate().map(|(c, spread)| {
            let values = Vec::from_iter(channel(member, c).iter().map(|value| value / spread));
            plain_windows(&values, view, dilation)
        }));
        Vec::from_iter((0..directions).flat_map(|number| {
            let unit = direction(Draws { seed: 0 }, block, number, channels);
            let project =
                |t: usize| unit.iter().map(|(c, weights)| dot(weights, &windows[*c][t])).sum();
            let mut line: Vec<f64> = (0..windows[0].len()).map(project).collect();
            line.sort_by(f64::total_cmp);
            (0..STATISTICS).map(move |k| {
                let share = k as f64 / (STATISTICS - 1) as f64;
                line[(share * (line.len() - 1) as f64).round() as usize]
            })
        }))
    };
    let blocks = (0..VIEWS.len() * DILATIONS).filter_map(|block| {
        let vectors = Vec::from_iter(series.iter().map(|member| features(member, block)));
        let distances = Matrix::from_fn(n, n, |i, j| squared_distance(&vectors[i], &vectors[j]));
        let scale = mean(distances.as_slice());
        let varies = scale > TINY * vectors[0].len() as f64;
        varies.then_some((distances, scale))
    });
    let blocks = Vec::from_iter(blocks);
    let share =
        |(distances, scale): &(Matrix, f64), at| distances[at] / scale / blocks.len() as f64;
    Matrix::from_fn(n, n, |i, j| blocks.iter().map(|block| share(block, (i, j))).sum())
}

#[track_caller]
fn check_windows(series: &[Matrix], directions: usize, tolerance: f64) {
    let want = plain_distances(series, directions);
    let cx = Context::new();
    for isa in Isa::all() {
        let windows = Windows::new().with_directions(directions).unwrap();
        let (space, _scales) = windows.fit_on(isa, series, &cx).unwrap();
        assert_close(&squared(&space, &cx), &want, tolerance);
    }
}

#[test]
fn windows_follow_their_definition() {
    let mut random = Random::new(2);
    for (lengths, channels, directions) in [
        (&[60, 1, 2, 131, 90][..], 1, 64),
        (&[33, 40, 17, 8], 3, 70),
        (&[12, 25, 20], 100, 20),
        (&[1, 1, 1], 2, 33),
    ] {
        let series =
            Vec::from_iter(lengths.iter().map(|length| walk(&mut random, *length, channels)));
        check_windows(&series, directions, WINDOWS_TOLERANCE);
    }
}

#[test]
fn windows_tell_apart_series_that_are_nearly_the_same() {
    let mut random = Random::new(3);
    let common = walk(&mut random, 50, 1);
    let mut near = |_| Matrix::from_fn(50, 1, |t, _| common[(t, 0)] + 1e-4 * random.normal());
    check_windows(&Vec::from_iter((0..4).map(&mut near)), 40, NEAR_COPIES_TOLERANCE);
}

#[test]
fn blocks_that_do_not_vary_are_dropped() {
    let shape = walk(&mut Random::new(4), 40, 1);
    let shifts = [0.0, 0.1, 0.7, 0.7];
    // In both collections, only the view of the level varies.
    let shifted = shifts.map(|by| Matrix::from_fn(40, 1, |t, _| shape[(t, 0)] + by));
    check_windows(&shifted, 32, WINDOWS_TOLERANCE);
    let constant = shifts.map(|by| Matrix::from_fn(30, 2, |_, c| [by, 5.0][c]));
    check_windows(&constant, 32, WINDOWS_TOLERANCE);
    let same = vec![shape; 3];
    let cx = Context::new();
    assert_eq!(squared(&Windows::new().fit(&same, &cx).unwrap(), &cx).as_slice(), [0.0; 9]);
}

#[test]
fn an_odd_first_series_costs_the_others_no_digits() {
    let mut random = Random::new(7);
    let common = walk(&mut random, 50, 1);
    // The first is all zeros, and so far from the others, which are nearly the same.
    let series = [0.0, 1.0, 1.0, 1.0, 1.0].map(|size| {
        Matrix::from_fn(50, 1, |t, _| size * (common[(t, 0)] + 0.003 * random.normal()))
    });
    check_windows(&series, 64, NEAR_COPIES_TOLERANCE);
}

#[test]
fn a_channel_that_was_constant_is_ignored_in_new_series() {
    let mut random = Random::new(8);
    let cx = Context::new();
    let walks = [0; 3].map(|_| walk(&mut random, 30, 1));
    let mut with_noise = |size: f64| {
        walks.each_ref().map(|signal| {
            Matrix::from_fn(30, 2, |t, c| [signal[(t, 0)], size * random.normal()][c])
        })
    };
    let space = Windows::new().fit(&with_noise(0.0), &cx).unwrap();
    let new =
        CrossDistances::from_source(&space.query(&with_noise(3.0), &cx).unwrap(), &cx).unwrap();
    assert_eq!(
        new.into_distances(),
        SquaredDistances::from_source(&space, &cx).unwrap().into_distances()
    );
}

/// Saved models rely on the directions. The values are from a separate implementation in NumPy.
#[test]
fn the_directions_of_windows_stay_as_they_are() {
    let series = [(2.0, 40), (3.0, 57), (7.0, 90)].map(|(period, length)| {
        let at = |t: f64, c: f64| (t * (c + 1.0) / period).sin() + 0.01 * period * t * c;
        Matrix::from_fn(length, 3, |t, c| at(t as f64, c as f64))
    });
    let [a, b, c] = [0.868_585_43, 2.064_535_76, 1.566_878_85];
    let cx = Context::new();
    let want = Matrix::from_rows(&[[0.0, a, b], [a, 0.0, c], [b, c, 0.0]]).unwrap();
    assert_close(
        &squared(&Windows::new().with_seed(5).fit(&series, &cx).unwrap(), &cx),
        &want,
        5e-5,
    );
}

#[test]
fn vectors_beyond_the_memory_budget_are_made_again_with_the_same_result() {
    let mut random = Random::new(5);
    let series = Vec::from_iter((0..70).map(|k| walk(&mut random, 9 + k % 5, 2)));
    // The 70 vectors take 54 kB each. A budget of 1 GiB keeps them, and one of 4 MiB is too tight.
    let tables = [(1, 1 << 30), (3, 4 << 20)].map(|(threads, memory)| {
        let cx = Context::new().with_threads(threads).with_memory(memory);
        let space = Windows::new().fit(&series, &cx).unwrap();
        let query = space.query(&series[5..45], &cx).unwrap();
        let new = CrossDistances::from_source(&query, &cx).unwrap().into_distances();
        (squared(&space, &cx), new, space.work_per_entry())
    });
    let [(fitted, new, work), (fitted_again, new_again, work_again)] = tables;
    assert!(work_again > work);
    assert_eq!((&fitted, &new), (&fitted_again, &new_again));
    assert_eq!(new, Matrix::from_fn(40, 70, |i, j| fitted[(i + 5, j)].sqrt()));
}

#[test]
fn bad_objects_are_refused_by_their_number() {
    let good = walk(&mut Random::new(6), 9, 2);
    let cx = Context::new();
    let filled = |shape: (usize, usize), value| Matrix::from_fn(shape.0, shape.1, |_, _| value);
    let alone = [good.clone()];
    let spaces =
        [Windows::new().fit(&alone, &cx).unwrap(), Sliced::new().fit(&alone, &cx).unwrap()];
    for bad in [filled((0, 2), 0.0), filled((9, 3), 0.0), filled((9, 2), f64::NAN)] {
        let both = [good.clone(), bad];
        let fits = [Windows::new().fit(&both, &cx), Sliced::new().fit(&both, &cx)].map(Result::err);
        let queries = spaces.iter().map(|space| space.query(&both, &cx).err());
        for error in fits.into_iter().chain(queries) {
            // Object 1 is blamed, and no feature.
            assert_eq!(error.unwrap().blamed(), (Some(1), None));
        }
    }
    let far = spaces[0].query(&[filled((9, 2), 1e120)], &cx).unwrap_err();
    assert!(far.to_string().contains("standard deviations"));
    let many = Windows::new().with_directions(1 << 20).unwrap();
    assert_eq!(
        many.fit(&alone, &cx.with_memory(1 << 28)).unwrap_err().kind(),
        ErrorKind::OverBudget
    );
    assert!(Windows::new().with_directions(0).is_err() && Sliced::new().with_quantiles(0).is_err());
}
