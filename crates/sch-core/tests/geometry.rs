//! Centring and Huygens' identities, against coordinates.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::vectors::{dot, mean_row, squared_distance};
use sch_core::*;

fn cloud(random: &mut Random, n: usize, p: usize) -> Matrix {
    Matrix::from_fn(n, p, |_, _| random.normal())
}

fn signed(random: &mut Random, n: usize) -> Distribution {
    let mut masses: Vec<f64> = (1..n).map(|_| random.normal()).collect();
    masses.push(1.0 - masses.iter().sum::<f64>());
    Distribution::new(masses).unwrap()
}

fn close(got: f64, want: f64) -> bool {
    (got - want).abs() <= 1e-10 * (1.0 + want.abs())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn huygens_agrees_with_coordinates(seed: u64, n in 1..70usize, p in 1..20usize) {
let mut random = Random::new(seed);
let cx = Context::new();
        let points = cloud(&mut random, n, p);
let a = signed(&mut random, n);
let b = signed(&mut random, n);
        let [at_a, at_b] = [&a, &b].map(|masses| mean_row(&points, |i| masses.as_slice()[i]));
        let space = PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &cx)?;

        let want: Vec<f64> = points.iter_rows().map(|x| squared_distance(x, &at_a)).collect();
        for (got, want) in to_barycentre(&space, &a, &cx)?.iter().zip(&want) {
            prop_assert!(close(*got, *want));
        }
        prop_assert!(close(dispersion(&space, &a, &cx)?, dot(a.as_slice(), &want)));
        let between = between_barycentres(&space, &a, &b, &cx)?;
        prop_assert!(close(between, squared_distance(&at_a, &at_b)));
    }

    #[test]
    fn scalar_products_are_those_about_the_origin_and_lead_back(seed: u64, n in 1..70usize) {
let mut random = Random::new(seed);
let cx = Context::new();
let points = cloud(&mut random, n, 3);
let origin = signed(&mut random, n);
        let centre = mean_row(&points, |i| origin.as_slice()[i]);
        let moved = Matrix::from_fn(n, 3, |i, k| points[(i, k)] - centre[k]);
        let linear = Matrix::from_fn(n, n, |i, j| dot(points.row(i), points.row(j)));
        let space = PointSpace::new(points.clone(), &VectorMeasure::Euclidean, &cx)?;

        let products = scalar_products(&space, &origin, &cx)?;
        let centred = Gram::new(linear.clone(), &cx)?.centred(&origin)?;
        let (back, clipped) = products.clone().into_distances(Geometry::Feature)?;
        let hollow = zero_diagonal_form(linear)?;
        prop_assert_eq!((clipped, back.guarantee()), (0, Guarantee::Euclidean));
        for pair @ (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
            let squared = squared_distance(points.row(i), points.row(j));
            prop_assert!(close(products.values()[pair], dot(moved.row(i), moved.row(j))));
            prop_assert!(close(centred.values()[pair], products.values()[pair]));
            prop_assert!(close(back.squared()[pair], squared));
            prop_assert!(close(hollow[pair], -0.5 * squared));
        }
    }
}

#[test]
fn a_negative_distance_to_the_barycentre_keeps_its_sign() -> Result<()> {
    let cx = Context::new();
    let d = Matrix::from_rows(&[[0.0, 1.0, 3.0], [1.0, 0.0, 1.0], [3.0, 1.0, 0.0]])?;
    let source = SquaredDistances::from_distances(d, &cx)?;
    let ends = Distribution::new(vec![1.0, 0.0, 1.0])?;
    assert_eq!(to_barycentre(&source, &ends, &cx)?, [2.25, -1.25, 2.25]);
    Ok(())
}

#[test]
fn an_indefinite_kernel_counts_its_negative_distances() -> Result<()> {
    let kernel = Gram::new(Matrix::from_rows(&[[1.0, 2.0], [2.0, 1.0]])?, &Context::new())?;
    let (distances, clipped) = kernel.into_distances(Geometry::Feature)?;
    assert_eq!((distances.squared().as_slice(), clipped), (&[0.0; 4][..], 1));
    Ok(())
}
