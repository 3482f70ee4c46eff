//! The tests whose shuffles are sums over pairs, against plainer ways to the same counts.

use sch_base::random::Random;
use sch_base::vectors::{dot, length};
use sch_classify::*;

fn distances(points: Matrix) -> Result<SquaredDistances> {
    let cx = &Context::new();
    SquaredDistances::from_source(&PointSpace::new(points, &VectorMeasure::Manhattan, cx)?, cx)
}

/// The centred distances, ranks and scalar products of all the ordered pairs, each of length 1.
fn plain_parts(distances: &SquaredDistances) -> [Vec<f64>; 3] {
    let squared = distances.squared();
    let n = squared.rows();
    let all = squared.as_slice();
    let pairs = Vec::from_iter((0..n * n).filter(|cell| cell / n != cell % n));
    let centred = |value: &dyn Fn(usize) -> f64| {
        let mean = pairs.iter().map(|&cell| value(cell)).sum::<f64>() / pairs.len() as f64;
        Vec::from_iter(
            (0..n * n).map(|cell| if cell / n == cell % n { 0.0 } else { value(cell) - mean }),
        )
    };
    let rank = |cell: usize| {
        pairs.iter().map(|&other| f64::from(all[cell].total_cmp(&all[other]) as i8)).sum()
    };
    let mut products = squared.clone();
    sch_core::internal::centre(&mut products, &vec![1.0 / n as f64; n], -0.5);
    [centred(&|cell| all[cell].sqrt()), centred(&rank), products.into_vec()].map(|part| {
        let size = length(&part);
        part.iter().map(|x| x / size).collect()
    })
}

fn all_orders(n: usize) -> Vec<Vec<usize>> {
    let Some(last) = n.checked_sub(1) else { return vec![Vec::new()] };
    let with_last =
        |order: Vec<usize>| (0..n).map(move |k| [&order[..k], &[last], &order[k..]].concat());
    all_orders(last).into_iter().flat_map(with_last).collect()
}

#[test]
fn relating_counts_every_shuffle_as_double_precision_does() -> Result<()> {
    let n = 6;
    let mut random = Random::new(0);
    // Few levels make many shuffles tie, and an outlier leaves single precision nothing to tell them by.
    for (levels, outlier, unit) in
        [(2, 2.0, 1.0), (4, 0.5, 1.0), (999, 0.0, 1.0), (50, 1e4, 1.0), (9, 9.0, 2f64.powi(400))]
    {
        let mut side = || {
            let mut value =
                |i: usize, _| unit * if i == 0 { outlier } else { random.index(levels) as f64 };
            distances(Matrix::from_fn(n, 2, &mut value))
        };
        let [first, second] = [side()?, side()?];
        let got = Relate::new().test(&first, &second, &Context::new())?;
        let coefficients = [got.pearson(), got.spearman(), got.rv()];
        let shares = [got.pearson_p(), got.spearman_p(), got.rv_p()];
        for (k, (fixed, moved)) in plain_parts(&first).iter().zip(plain_parts(&second)).enumerate()
        {
            let observed = dot(fixed, &moved);
            assert!((coefficients[k] - observed).abs() < 1e-13, "{levels} levels, coefficient {k}");
            let reaches = |order: &&Vec<usize>| {
                let shuffled = Matrix::from_fn(n, n, |i, j| moved[order[i] * n + order[j]]);
                dot(fixed, shuffled.as_slice()) >= observed - 1e-11
            };
            let hits = all_orders(n).iter().filter(reaches).count();
            assert_eq!(shares[k], hits as f64 / 720.0, "{levels} levels, coefficient {k}");
        }
    }
    Ok(())
}

#[test]
fn a_factor_of_many_levels_is_tested_alike_by_pairs_and_by_products() -> Result<()> {
    let n = 120;
    let mut random = Random::new(1);
    for (seed, order) in [(0, Order::Others), (1, Order::Sequence), (2, Order::Others)] {
        // Some subjects have one sample, which is fitted exactly, and the spreads are unequal.
        let subject = Vec::from_iter((0..n).map(|i| if i < 100 { i / 3 } else { i }));
        let points = Matrix::from_fn(n, 3, |i, _| ((1 + i % 3) as f64 * random.normal()).round());
        let columns = [
            ("subject", Variable::Factor(subject)),
            ("visit", Variable::Factor((0..n).map(|i| i % 3).collect())),
        ];
        let design = Design::new(&"subject + visit".parse()?, &columns)?;
        let strata = Vec::from_iter((0..n).map(|i| i / 60));
        let sampling =
            if seed == 2 { Sampling::new().with_strata(&strata) } else { Sampling::new() };
        let test = Permanova::new().permutations(199).seed(seed).sampling(sampling);
        let source = distances(points)?;
        let within =
            |memory: u64| test.terms(&source, &design, order, &Context::new().with_memory(memory));
        // The least memory that is accepted has no room for the weights of the pairs.
        let by_products = (1..).find_map(|steps| within(steps << 15).ok()).unwrap();
        let by_pairs = within(1 << 30)?;
        for (got, want) in by_pairs
            .terms()
            .iter()
            .zip(by_products.terms())
            .chain([(by_pairs.model(), by_products.model())])
        {
            assert_eq!(got.significance(), want.significance(), "{}", got.name());
        }
    }
    Ok(())
}
