//! Designs against least squares and enumeration.

mod common;

use common::{design, line, normals};
use sch_base::random::Random;
use sch_base::vectors::dot;
use sch_classify::Variable::{Covariate, Factor};
use sch_classify::*;
use sch_core::internal::linalg::Cholesky;

/// The values less their regression on independent columns, from the normal equations.
fn residuals(values: &[f64], columns: &[Vec<f64>]) -> Vec<f64> {
    let gram = Matrix::from_fn(columns.len(), columns.len(), |a, b| dot(&columns[a], &columns[b]));
    let factor = Cholesky::new(gram, None).unwrap().unwrap();
    let mut slopes = Matrix::from_fn(1, columns.len(), |_, k| dot(&columns[k], values));
    factor.solve(&mut slopes);
    factor.solve_transposed(&mut slopes);
    let fitted = |i: usize| -> f64 {
        columns.iter().zip(slopes.row(0)).map(|(column, slope)| slope * column[i]).sum()
    };
    (0..values.len()).map(|i| values[i] - fitted(i)).collect()
}

/// The residual sum of squares.
fn left_by(values: &[f64], columns: &[Vec<f64>]) -> f64 {
    residuals(values, columns).iter().map(|x| x * x).sum()
}

fn permutations(items: &[usize]) -> Vec<Vec<usize>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting = |k: usize| {
        permutations(&[&items[..k], &items[k + 1..]].concat())
            .into_iter()
            .map(move |rest| [&[items[k]], &rest[..]].concat())
    };
    (0..items.len()).flat_map(starting).collect()
}

#[test]
fn formulas_expand_as_in_r() {
    for (text, terms) in [
        ("a*b*c", "a + b + c + a:b + a:c + b:c + a:b:c"),
        ("~ b:a + (a + a) + soil type", "a + soil type + b:a"),
        ("(a + b):factor(`x+y`)", "a:factor(`x+y`) + b:factor(`x+y`)"),
    ] {
        assert_eq!(text.parse::<Formula>().unwrap().to_string(), terms);
    }
    for text in [
        "",
        "a +",
        "(a",
        "a)",
        "log(a)",
        "`a",
        "a ** b",
        "a/",
        "a^2",
        &"(".repeat(9999),
        "a*b*c*d*e*f*g*h*i",
    ] {
        assert_eq!(text.parse::<Formula>().unwrap_err().kind(), ErrorKind::InvalidParameter);
    }
}

#[test]
fn sums_of_squares_are_those_of_least_squares() -> Result<()> {
    let n = 23;
    let random = &mut Random::new(1);
    let cx = Context::new();
    let levels = Vec::from_iter((0..n).map(|i| (i * i + i / 7) % 3));
    let x = Vec::from_iter((0..n).map(|_| random.normal()));
    let y = Vec::from_iter((0..n).map(|i| levels[i] as f64 * x[i] + random.normal()));
    let dummy = |level: usize, times: &[f64]| {
        Vec::from_iter((0..n).map(|i| f64::from(levels[i] == level) * times[i]))
    };
    let ones = vec![1.0; n];
    let of_a = vec![dummy(1, &ones), dummy(2, &ones)];
    let of_x = vec![x.clone()];
    let of_both = vec![dummy(1, &x), dummy(2, &x)];
    let left =
        |parts: &[&[Vec<f64>]]| left_by(&y, &[&[ones.clone()][..], &parts.concat()].concat());
    let additive = left(&[&of_a, &of_x]);
    let full = left(&[&of_a, &of_x, &of_both]);
    // A covariate as far from 0 as a date is gives the same.
    let columns =
        [("a", Factor(levels.clone())), ("x", Covariate(x.iter().map(|x| x + 2e7).collect()))];
    for (order, of_first) in
        [(Order::Sequence, left(&[]) - left(&[&of_a])), (Order::Others, left(&[&of_x]) - additive)]
    {
        let anova = Permanova::new().terms(&line(&y), &design("a * x", &columns), order, &cx)?;
        let wanted =
            [("a", 2, of_first), ("x", 1, left(&[&of_a]) - additive), ("a:x", 2, additive - full)];
        for (term, (name, freedom, squares)) in anova.terms().iter().zip(wanted) {
            assert_eq!((term.name(), term.freedom()), (name, freedom));
            assert!((term.squares() - squares).abs() < 1e-6, "{name}");
            assert!((term.f().unwrap() - squares / freedom as f64 / (full / 17.0)).abs() < 1e-6);
        }
        assert!(
            anova.residual().0 == 17
                && (anova.adjusted() - (1.0 - full / 17.0 / (left(&[]) / 22.0))).abs() < 1e-7
        );
    }
    // Without its margins, a slope for each level goes through the covariate's own origin.
    let slopes = design("a:x", &[("a", Factor(levels.clone())), ("x", Covariate(x.clone()))]);
    let anova = Permanova::new().terms(&line(&y), &slopes, Order::Others, &cx)?;
    assert!((anova.residual().1 - left(&[&of_x, &of_both])).abs() < 1e-10);
    Ok(())
}

/// Each object's leverage under independent columns.
fn leverages(columns: &[Vec<f64>]) -> Vec<f64> {
    let n = columns[0].len();
    let unit = |i: usize| Vec::from_iter((0..n).map(|j| f64::from(i == j)));
    (0..n).map(|i| 1.0 - residuals(&unit(i), columns)[i]).collect()
}

/// The robust and the classical statistic of what the `full` model adds to the `reduced` one.
fn statistics(y: &[f64], reduced: &[Vec<f64>], full: &[Vec<f64>]) -> [f64; 2] {
    let term = left_by(y, reduced) - left_by(y, full);
    let left = residuals(y, full);
    let [before, after] = [reduced, full].map(leverages);
    let noise = (0..y.len()).map(|i| (after[i] - before[i]) * left[i].powi(2) / (1.0 - after[i]));
    [term / noise.sum::<f64>(), term / left_by(y, full)]
}

/// For each statistic, the share of the shuffles that reach the observed one.
fn shares_reaching(observed: [f64; 2], shuffled: &[[f64; 2]]) -> [f64; 2] {
    let hits = |k: usize| shuffled.iter().filter(|values| values[k] >= observed[k] - 1e-9).count();
    [0, 1].map(|k| hits(k) as f64 / shuffled.len() as f64)
}

#[test]
fn p_is_that_of_all_shuffles_of_the_residuals_within_blocks() -> Result<()> {
    let y = [3.1, 0.2, 4.4, 2.0, 11.5, 9.1, 13.0, 12.2];
    let z = vec![1.0, 0.0, 2.0, 2.5, 3.0, 4.0, 6.0, 3.5];
    let x = vec![2.0, 1.0, 2.0, 0.0, 5.0, 1.0, 4.0, 4.5];
    let second_block = Vec::from_iter((0..8).map(|i| f64::from(i >= 4)));
    let full = [vec![1.0; 8], second_block, z.clone(), x.clone()];
    let reduced = &full[..3];
    let left = residuals(&y, reduced);
    let mut shuffled = Vec::new();
    for first in permutations(&[0, 1, 2, 3]) {
        for second in permutations(&[4, 5, 6, 7]) {
            let moved = Vec::from_iter(first.iter().chain(&second).map(|&i| left[i]));
            shuffled.push(statistics(&moved, reduced, &full));
        }
    }

    let test = Permanova::new().strata(&[0, 0, 0, 0, 1, 1, 1, 1]);
    let both = design("z + x", &[("z", Covariate(z)), ("x", Covariate(x))]);
    let anova = test.terms(&line(&y), &both, Order::Others, &Context::new())?;
    let got = anova.terms()[1].significance().unwrap();
    assert_eq!(
        [got.p(), got.classical_p()],
        shares_reaching(statistics(&y, reduced, &full), &shuffled)
    );
    assert!(got.is_exact() && got.distinct_shuffles() == 576.0);
    Ok(())
}

#[test]
fn p_is_that_of_all_shuffles_of_whole_units() -> Result<()> {
    let units = [0, 0, 0, 1, 2, 2, 3, 4, 4, 4, 4, 5, 6];
    let y = [1.0, 2.0, 0.0, 4.0, 2.5, 3.0, 3.5, 5.0, 4.0, 6.0, 3.0, 1.5, 9.0];
    // The noise is the sum over the units of their summed residuals, squared, over 1 − their share of the arm.
    let statistics = |arms: &[usize]| {
        let full = [vec![1.0; 13], units.iter().map(|&unit| arms[unit] as f64).collect()];
        let left = residuals(&y, &full);
        let term = left_by(&y, &full[..1]) - left_by(&y, &full);
        let of_unit = |unit: usize| {
            let samples = || (0..13).filter(|&i| units[i] == unit);
            let in_arm =
                units.iter().filter(|&&of_sample| arms[of_sample] == arms[unit]).count() as f64;
            let sum: f64 = samples().map(|i| left[i]).sum();
            (1.0 / in_arm - 1.0 / 13.0) * sum * sum / (1.0 - samples().count() as f64 / in_arm)
        };
        [term / (0..7).map(of_unit).sum::<f64>(), term / left_by(&y, &full)]
    };
    let arms = [0, 0, 0, 1, 1, 1, 1];
    let shuffled = Vec::from_iter(permutations(&arms).iter().map(|arms| statistics(arms)));
    let groups = units.map(|unit| arms[unit]);
    let comparison = Permanova::new().units(&units).test(&line(&y), &groups, &Context::new())?;
    let got = comparison.location().significance();
    assert_eq!([got.p(), got.classical_p()], shares_reaching(statistics(&arms), &shuffled));
    Ok(())
}

#[test]
fn a_term_among_units_has_the_f_of_their_means() -> Result<()> {
    let y = normals(36, &mut Random::new(4));
    let means = Vec::from_iter(y.chunks(3).map(|samples| samples.iter().sum::<f64>() / 3.0));
    let ages = normals(12, &mut Random::new(5));
    let columns = |samples: usize| {
        let subjects = || (0..12 * samples).map(move |i| i / samples);
        [
            ("arm", Factor(subjects().map(|subject| usize::from(subject < 5)).collect())),
            ("age", Covariate(subjects().map(|subject| ages[subject]).collect())),
            ("visit", Factor((0..12 * samples).map(|i| i % samples).collect())),
        ]
    };
    let cx = Context::new();
    let of_means = Permanova::new().terms(
        &line(&means),
        &design("arm + age", &columns(1)),
        Order::Others,
        &cx,
    )?;
    let test = Permanova::new().units(&Vec::from_iter((0..36).map(|i| i / 3)));
    let got =
        test.terms(&line(&y), &design("arm + age + visit", &columns(3)), Order::Others, &cx)?;
    for (got, want) in got.terms().iter().zip(of_means.terms()) {
        assert!(
            (got.f().unwrap() - want.f().unwrap()).abs() < 1e-10 && got.residual_freedom() == 9
        );
    }
    assert!(!got.terms()[2].moves_units() && got.terms()[2].residual_freedom() == 31);
    Ok(())
}

#[test]
fn distances_that_differ_only_by_rounding_have_one_rank() -> Result<()> {
    let first = [28.0, 35.0, 43.0, 42.0, 63.0, 49.0, 56.0, 21.0];
    let second = line(&[1.0, 4.0, 2.0, 8.0, 5.0, 7.0, 3.0, 9.0]);
    let in_unit = |unit: f64| {
        Relate::new()
            .test(&line(&first.map(|x| x * unit)), &second, &Context::new())
            .map(|found| found.spearman())
    };
    assert_eq!([in_unit(0.1)?, in_unit(0.254)?], [in_unit(1.0)?; 2]);
    Ok(())
}

#[test]
fn on_two_lines_rv_is_the_squared_correlation() -> Result<()> {
    // The covariance of the values is 1/2, and the distances are 1, 3, 2 and 2, 1, 1.
    let relation =
        Relate::new().test(&line(&[0.0, 1.0, 3.0]), &line(&[0.0, 2.0, 1.0]), &Context::new())?;
    let wanted = [0.25 / (7.0 / 3.0), -(0.75f64.sqrt()), -(0.75f64.sqrt())];
    assert!(
        [relation.rv(), relation.pearson(), relation.spearman()]
            .iter()
            .zip(wanted)
            .all(|(got, want)| (got - want).abs() < 1e-14)
    );
    Ok(())
}

#[test]
fn on_a_line_the_spatial_median_is_the_median() -> Result<()> {
    let values = [0.0, 1.0, 9.0, 2.0, 30.0, 5.0, 6.0, 10.0];
    let groups = [0, 0, 0, 0, 0, 1, 1, 1];
    let found = Permanova::new().about_medians().test(&line(&values), &groups, &Context::new())?;
    assert!((found.radii()[0] - 7.6).abs() < 1e-6 && (found.radii()[1] - 5.0 / 3.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn designs_that_cannot_be_tested_are_refused() {
    let objects = line(&[1.0, 5.0, 2.0, 8.0, 3.0, 3.0, 9.0, 0.0]);
    let subjects = [0, 0, 1, 1, 2, 2, 3, 3];
    let columns = [
        ("subject", Factor(subjects.to_vec())),
        ("visit", Factor([0, 1].repeat(4))),
        ("arm", Factor([0, 0, 1, 1].repeat(2))),
        ("one", Covariate(vec![2.0; 8])),
    ];
    for (test, formula, cause) in [
        (Permanova::new(), "subject * visit", "no residual degrees of freedom"),
        (Permanova::new(), "one", "the same for all objects"),
        (
            Permanova::new().strata(&subjects),
            "visit + arm",
            "\"arm\" is the same within each stratum",
        ),
        (
            Permanova::new().units(&subjects),
            "subject",
            "no residual degrees of freedom among the units",
        ),
        (Permanova::new().strata(&[0, 1]), "visit", "given for 2 of 8"),
    ] {
        let error = test
            .terms(&objects, &design(formula, &columns), Order::Others, &Context::new())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
