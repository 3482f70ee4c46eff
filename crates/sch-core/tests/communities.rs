//! The measures of abundances and of mixed tables, sparse tables, and preparation.

use sch_base::random::Random;
use sch_core::VectorMeasure::*;
use sch_core::*;

fn distances(source: &dyn Cross) -> Result<Matrix> {
    Ok(CrossDistances::from_source(source, &Context::new())?.into_distances())
}

/// Rows of counts with no empty one, of which the second is a copy of the first and the third a multiple.
fn counts(n: usize, p: usize, filled: f64, random: &mut Random) -> Matrix {
    let mut table = Matrix::from_fn(n, p, |i, k| {
        f64::from(k == i % p || random.uniform() < filled) * (1 + random.index(30)) as f64
    });
    for k in 0..p {
        (table[(1, k)], table[(2, k)]) = (table[(0, k)], 3.0 * table[(0, k)]);
    }
    table
}

fn prepared(step: &str, rows: &[&[f64]]) -> Result<Matrix> {
    let table = SparseMatrix::from_dense(&Matrix::from_rows(rows)?)?;
    let cx = Context::new();
    step.parse::<Preparation>()?.fit(&table, 0)?.apply(&table, &cx)?.to_dense(&cx)
}

#[test]
fn each_measure_gives_its_closed_form() -> Result<()> {
    let pair = Matrix::from_rows(&[[1.0, 0.0, 3.0, 0.0], [2.0, 2.0, 0.0, 0.0]])?;
    let ln = f64::ln;
    let divergence =
        0.5 * (0.25 * ln(2.0 / 3.0) + 0.75 * ln(2.0) + 0.5 * ln(4.0 / 3.0) + 0.5 * ln(2.0));
    let logs = [ln(2.0 / 3.0), ln(1.0 / 3.0), ln(4.0), 0.0];
    let centred = logs.iter().map(|x| x * x).sum::<f64>() - logs.iter().sum::<f64>().powi(2) / 4.0;
    for (spec, want) in [
        ("sorensen", 0.5),
        ("canberra", 7.0 / 3.0),
        ("hamming", 0.75),
        ("cosine", 1.0 - 2.0 / 80f64.sqrt()),
        ("correlation", 1.0 + 2.0 / 24f64.sqrt()),
        ("jensen-shannon", divergence.sqrt()),
        ("aitchison:1", centred.sqrt()),
    ] {
        let measure: VectorMeasure = spec.parse()?;
        let got = distances(&PointSpace::new(pair.clone(), &measure, &Context::new())?)?[(0, 1)];
        assert!(
            (got - want).abs() < 1e-14 && measure.to_string() == spec,
            "{spec}: {got} is not {want}"
        );
    }
    let error = PointSpace::new(pair, &Aitchison(0.0), &Context::new()).unwrap_err();
    assert!(error.to_string().contains("feature 1: 0 has no logarithm"));
    Ok(())
}

#[test]
fn close_profiles_keep_the_digits_of_their_divergence() -> Result<()> {
    // For the shares ½ ± ε the divergence is 2ε², to within ε⁴.
    let step = 2f64.powi(-30);
    let pair = Matrix::from_rows(&[[0.5 + step, 0.5 - step], [0.5 - step, 0.5 + step]])?;
    let got = distances(&PointSpace::new(pair, &JensenShannon, &Context::new())?)?[(0, 1)];
    assert!((got / (step * 2f64.sqrt()) - 1.0).abs() < 1e-13);
    Ok(())
}

#[test]
fn a_root_that_is_promised_is_euclidean() -> Result<()> {
    let cx = Context::new();
    let measures =
        [VectorMeasure::ALL, &[Minkowski(0.5), Minkowski(1.5), Minkowski(4.0), Aitchison(0.5)]]
            .concat();
    for seed in 0..12 {
        let table = counts(30, 3 + seed as usize, 0.6, &mut Random::new(seed));
        let gower = GowerSpace::new(
            &table,
            &Vec::from_iter((0..table.columns()).map(|k| k % 3 == 0)),
            &cx,
        )?;
        let spaces = measures.iter().map(|measure| {
            (measure.to_string(), PointSpace::new(table.clone(), measure, &cx).unwrap())
        });
        let spaces = spaces.map(|(name, space)| (name, Box::new(space) as Box<dyn Pairwise>));
        for (name, space) in spaces.chain([("gower".to_owned(), Box::new(gower) as _)]) {
            let stored = SquaredDistances::from_source(&space, &cx)?;
            let is_promised = stored.root_guarantee().is_euclidean();
            assert_eq!(
                is_promised,
                !["chebyshev", "minkowski:0.5", "minkowski:4"].contains(&name.as_str())
            );
            let roots = SquaredDistances::from_squared(stored.into_distances(), &cx)?;
            assert!(
                !is_promised || Diagnosis::new(&roots, &cx)?.euclidean(Rounding::EXACT).holds(),
                "{name}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_sparse_table_gives_the_distances_of_the_dense_one() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(3);
    for (p, filled) in [(3000, 0.01), (20, 0.7)] {
        let reference = counts(60, p, filled, random);
        let mut new = counts(60, p, filled, random);
        // Chi-square has no weight for a feature that no fitted row has.
        for i in 0..60 {
            (0..p).for_each(|k| new[(i, k)] = (new[(i, k)] + 1.0) * reference[(59 - i, k)])
        }
        let [sparse_reference, sparse_new] =
            [&reference, &new].map(|table| SparseMatrix::from_dense(table).unwrap());
        for measure in VectorMeasure::ALL
            .iter()
            .filter(|measure| !matches!(measure, Standardised | Mahalanobis))
        {
            let dense = PointSpace::new(reference.clone(), measure, &cx)?;
            let sparse = PointSpace::from_sparse(&sparse_reference, measure, &cx)?;
            let placed = distances(&dense.query(new.clone(), &cx)?)?;
            for (got, want) in [
                (distances(&sparse)?, &distances(&dense)?),
                (distances(&sparse.query_sparse(&sparse_new, &cx)?)?, &placed),
                (distances(&sparse.query(new.clone(), &cx)?)?, &placed),
            ] {
                let agree = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-11 * want;
                assert!(
                    got.as_slice().iter().zip(want.as_slice()).all(agree),
                    "{measure} on {p} features"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_sparse_table_is_not_written_out() -> Result<()> {
    let entries = Vec::from_iter((0..200).flat_map(|i| [(i, 7, 3.0), (i, 100 * i + 8, 4.0)]));
    let table = SparseMatrix::from_entries(200, 20_000, &entries)?;
    let cx = Context::new().with_memory(4 << 20);
    for (measure, want) in
        [(Euclidean, 32f64.sqrt()), (BrayCurtis, 4.0 / 7.0), (Cosine, 0.64), (Hamming, 1e-4)]
    {
        assert!(
            (distances(&PointSpace::from_sparse(&table, &measure, &cx)?)?[(3, 150)] - want).abs()
                < 1e-14
        );
    }
    assert_eq!(
        PointSpace::from_sparse(&table, &Chebyshev, &cx).unwrap_err().kind(),
        ErrorKind::OverBudget
    );
    for entries in
        [[(0, 1, 1.0), (0, 1, 2.0)], [(0, 0, 1.0), (0, 2, 1.0)], [(0, 0, 1.0), (0, 1, f64::NAN)]]
    {
        assert!(SparseMatrix::from_entries(1, 2, &entries).is_err());
    }
    Ok(())
}

#[test]
fn gower_leaves_out_what_is_missing_and_keeps_its_ranges() -> Result<()> {
    let cx = Context::new();
    let gap = f64::NAN;
    let table = Matrix::from_rows(&[[0.0, 5.0, 1.0], [10.0, 7.0, 1.0], [4.0, gap, 1.0]])?;
    let space = GowerSpace::new(&table, &[false, true, false], &cx)?;
    assert_eq!(distances(&space)?.row(0), [0.0, 2.0 / 3.0, 0.2]);
    assert_eq!(
        distances(&space.query(&Matrix::from_rows(&[[20.0, 7.0, gap]])?, &cx)?)?.row(0),
        [1.5, 0.5, 1.6]
    );
    assert!(!space.root_guarantee().is_euclidean());
    let error = distances(&space.query(&Matrix::from_rows(&[[gap, 7.0, gap]])?, &cx)?).unwrap_err();
    assert!(error.to_string().starts_with("objects 0 and 2: no feature has a value for both"));
    Ok(())
}

#[test]
fn each_step_gives_its_closed_form() -> Result<()> {
    let rows: [&[f64]; 2] = [&[4.0, 0.0, 4.0, 0.0], &[1.0, 9.0, 0.0, 0.0]];
    for (step, want) in [
        ("total", &[0.5, 0.0, 0.5, 0.0][..]),
        ("sqrt", &[2.0, 0.0, 2.0, 0.0]),
        ("log1p", &[5f64.ln(), 0.0, 5f64.ln(), 0.0]),
        ("presence", &[1.0, 0.0, 1.0, 0.0]),
        ("prevalence:0.5", &[4.0, 0.0, 4.0]),
        ("prevalence:0.6", &[4.0]),
        ("rarefy:8", rows[0]),
        ("z", &[1.0, -1.0, 1.0, -1.0]),
    ] {
        assert_eq!(prepared(step, &rows)?.row(0), want, "{step}");
    }
    assert_eq!(prepared("wisconsin", &rows)?.row(1), [0.2, 0.8, 0.0, 0.0]);
    assert_eq!(prepared("z", &[&[0.3, 0.1 + 0.2]])?.row(0), [0.0; 2]);
    for (step, row, cause) in [
        ("rarefy:2", [1.5, 3.0], "no whole number"),
        ("rarefy:9", [1.0, 3.0], "cannot be drawn"),
        ("rarefy:0.5", [1.0, 3.0], "whole depth"),
        ("sqrt", [1.0, -3.0], "negative"),
        ("total", [0.0, 0.0], "no profile"),
        ("prevalence:10", [1.0, 3.0], "from 0 to 1"),
    ] {
        assert!(prepared(step, &[&row]).unwrap_err().to_string().contains(cause), "{step}");
    }
    Ok(())
}

#[test]
fn rarefied_counts_are_multivariate_hypergeometric() -> Result<()> {
    const DRAWS: usize = 30_000;
    let choose = |n: usize, k: usize| {
        (0..k).map(|j| (n as f64 - j as f64) / (j + 1) as f64).product::<f64>()
    };
    let drawn = prepared("rarefy:5", &vec![&[3.0, 0.0, 4.0, 5.0][..]; DRAWS])?;
    let mut seen = [[0.0; 6]; 6];
    for row in drawn.iter_rows() {
        assert_eq!((row[1], row.iter().sum::<f64>()), (0.0, 5.0));
        seen[row[0] as usize][row[2] as usize] += 1.0;
    }
    for (a, b) in (0..=5).flat_map(|a| (0..=5 - a).map(move |b| (a, b))) {
        let expected =
            DRAWS as f64 * choose(3, a) * choose(4, b) * choose(5, 5 - a - b) / choose(12, 5);
        assert!((seen[a][b] - expected).abs() <= 4.0 * expected.abs().sqrt(), "{a}, {b}");
    }
    // With large counts the mean is 3,000, and the variance 2,100 times the share that is not drawn.
    let drawn = prepared("rarefy:10000", &vec![&[12_000.0, 28_000.0][..]; 4000])?;
    let moment = |power: i32| {
        drawn.iter_rows().map(|row| (row[0] - 3000.0).powi(power)).sum::<f64>() / 4000.0
    };
    assert!(moment(1).abs() < 2.5 && (moment(2) / 1575.0 - 1.0).abs() < 0.09);
    Ok(())
}

#[test]
fn a_row_is_rarefied_alike_whatever_rows_are_with_it() -> Result<()> {
    let rows: [&[f64]; 3] = [&[50.0, 20.0, 90.0], &[70.0, 70.0, 30.0], &[5.0, 80.0, 80.0]];
    assert_eq!(
        prepared("rarefy:60", &rows)?.row(2),
        prepared("rarefy:60", &[rows[2], rows[0]])?.row(0)
    );
    Ok(())
}
