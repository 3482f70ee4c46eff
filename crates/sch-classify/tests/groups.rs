//! The comparison of groups, against plain sums and enumeration.

use sch_base::random::Random;
use sch_base::vectors::{dot, squared_distance};
use sch_classify::*;

fn line(values: &[f64]) -> PointSpace {
    let points = Matrix::from_fn(values.len(), 1, |i, _| values[i]);
    PointSpace::new(points, &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

/// The size of each group, and its sum of squares.
fn sums_of_squares(values: &[f64], groups: &[usize]) -> Vec<(f64, f64)> {
    let mut members = vec![Vec::new(); groups.iter().max().unwrap() + 1];
    for (&value, &group) in values.iter().zip(groups) {
        members[group].push(value);
    }
    let of_group = |values: &Vec<f64>| {
        let size = values.len() as f64;
        (size, dot(values, values) - values.iter().sum::<f64>().powi(2) / size)
    };
    members.iter().map(of_group).collect()
}

/// The F₂ of Anderson and others (2017), and the classical F. A group of one takes the pooled variance.
fn statistics(values: &[f64], groups: &[usize]) -> [f64; 2] {
    let (n, total) = sums_of_squares(values, &vec![0; values.len()])[0];
    let parts = sums_of_squares(values, groups);
    let within: f64 = parts.iter().map(|(_, squares)| squares).sum();
    let pooled = within / (n - parts.len() as f64);
    let variance =
        |size: f64, squares: f64| if size > 1.0 { squares / (size - 1.0) } else { pooled };
    let noise: f64 =
        parts.iter().map(|&(size, squares)| (1.0 - size / n) * variance(size, squares)).sum();
    [(total - within) / noise, (total - within) / (parts.len() - 1) as f64 / pooled]
}

fn hits(observed: [f64; 2], shuffled: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|k| shuffled.iter().filter(|values| values[k] >= observed[k] - 1e-9).count() as f64)
}

#[test]
fn on_a_line_it_is_the_analysis_of_variance_with_an_exact_p() -> Result<()> {
    let values = [1.0, 2.0, 6.0, 4.0, 9.0, 11.0, 3.0, 3.5];
    for groups in [[0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 0, 0, 1, 1, 1, 2]] {
        let comparison = Permanova::new().test(&line(&values), &groups, &Context::new())?;
        let observed = statistics(&values, &groups);
        let location = comparison.location();
        assert!((location.f() - observed[1]).abs() < 1e-12);
        // With two degrees of freedom above, the tail is (1 + 2F/d)^(−d/2).
        assert!((location.parametric_p() - (1.0 + 0.4 * observed[1]).powf(-2.5)).abs() < 1e-12);

        let sizes =
            |groups: &[usize]| [0, 1].map(|group| groups.iter().filter(|g| **g == group).count());
        let labellings =
            (0..3usize.pow(8)).map(|code| Vec::from_iter((0..8).map(|k| code / 3usize.pow(k) % 3)));
        let shuffles = labellings.filter(|labels| sizes(labels) == sizes(&groups));
        let shuffled = Vec::from_iter(shuffles.map(|labels| statistics(&values, &labels)));
        let want = hits(observed, &shuffled).map(|hits| hits / shuffled.len() as f64);
        assert_eq!([location.permutation_p(), location.significance().classical_p()], want);

        // The test of a design takes another road to the same.
        let design = Design::new(&"g".parse()?, &[("g", Variable::Factor(groups.to_vec()))])?;
        let anova =
            Permanova::new().terms(&line(&values), &design, Order::Others, &Context::new())?;
        assert_eq!(anova.model().significance(), Some(location.significance()));
    }
    Ok(())
}

#[test]
fn the_dispersions_are_corrected_for_size_and_leave_out_a_group_of_one() -> Result<()> {
    let values = [1.0, 2.0, 6.0, 4.0, 9.0, 11.0, 8.0, 3.0, 3.5, 70.0];
    let groups = [0, 0, 0, 1, 1, 1, 1, 2, 2, 3];
    let comparison = Permanova::new().test(&line(&values), &groups, &Context::new())?;
    assert!(squared_distance(comparison.radii(), &[2.0, 2.0, 0.25, 0.0]) < 1e-20);
    let radii = [2.0, 1.0, 3.0, 4.0, 1.0, 3.0, 0.0, 0.25, 0.25];
    let factors = [1.5f64, 4.0 / 3.0, 2.0].map(f64::sqrt);
    let corrected =
        Vec::from_iter(radii.iter().zip(groups).map(|(radius, group)| radius * factors[group]));
    let dispersion = comparison.dispersion().unwrap();
    assert_eq!(dispersion.freedom(), (2, 6));
    assert!((dispersion.f() - statistics(&corrected, &groups[..9])[1]).abs() < 1e-6);
    Ok(())
}

#[test]
fn a_seed_fixes_the_p_values_with_their_ties_for_any_groups_threads_and_memory() -> Result<()> {
    const SHUFFLES: usize = 1100;
    let mut random = Random::new(0);
    type Grouping = fn(usize) -> usize;
    let cases: [(usize, Grouping); 6] = [
        (16, |i| i % 2),
        (131, |i| i % 3),
        (450, |i| i % 2),
        (450, |i| i / 9),
        (450, |i| if i < 100 { i / 4 + 1 } else { 0 }),
        (450, |i| i.min(20)),
    ];
    for (n, group) in cases {
        // With three values, many permutations tie.
        let values = Vec::from_iter((0..n).map(|_| random.index(3) as f64));
        let groups = Vec::from_iter((0..n).map(group));
        let shuffle = |number: usize| {
            let mut random = Random::stream(7, number as u64);
            let mut labels = groups.clone();
            for k in 1..n {
                labels.swap(k, random.index(k + 1));
            }
            statistics(&values, &labels)
        };
        let shuffled = Vec::from_iter((0..SHUFFLES).map(shuffle));
        let want = hits(statistics(&values, &groups), &shuffled)
            .map(|hits| (hits + 1.0) / (SHUFFLES + 1) as f64);
        let tight = Context::new().with_memory(8 * (n * n + 100 * n) as u64);
        let mut dispersions = Vec::new();
        for cx in [Context::new().with_threads(1), Context::new().with_threads(3), tight] {
            let got = Permanova::new().permutations(SHUFFLES).seed(7).test(
                &line(&values),
                &groups,
                &cx,
            )?;
            let significance = got.location().significance();
            assert_eq!([significance.p(), significance.classical_p()], want, "{n} objects");
            dispersions.push(got.dispersion().map(FTest::permutation_p));
        }
        assert_eq!(dispersions, [dispersions[0]; 3]);
    }
    Ok(())
}
