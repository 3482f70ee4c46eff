//! Kernel tools, geometries, and the two covariance kernels.

use sch_base::random::Random;
use sch_core::*;

fn gram(rows: &[[f64; 2]]) -> Gram {
    Gram::new(Matrix::from_rows(rows).unwrap(), &Context::new()).unwrap()
}

fn diagonal(entries: &[f64]) -> Matrix {
    Matrix::from_fn(entries.len(), entries.len(), |i, j| if i == j { entries[i] } else { 0.0 })
}

#[track_caller]
fn assert_close(got: f64, want: f64) {
    assert!((got - want).abs() <= 1e-13 * want.abs().max(1.0), "{got} is not {want}");
}

#[test]
fn tools_have_their_formulas() -> Result<()> {
    let kernel = gram(&[[4.0, 3.0], [3.0, 9.0]]);
    assert_eq!(kernel.clone().normalised()?.values().row(0), [1.0, 0.5]);
    assert_eq!(kernel.clone().product(&kernel)?.values(), kernel.clone().power(2.0)?.values());
    assert_close(kernel.clone().exp()?.values()[(1, 0)], 3f64.exp());
    assert_close(kernel.diagonal_dominance()?, 0.5);
    for (geometry, want) in
        [(Geometry::Feature, 7.0), (Geometry::Normalised, 1.0), (Geometry::Divergence, 2f64.ln())]
    {
        assert_close(kernel.clone().into_distances(geometry)?.0.squared()[(0, 1)], want);
    }
    // The eigenvalues are 3 and −1.
    let (nearest, change) =
        gram(&[[1.0, 2.0], [2.0, 1.0]]).nearest_positive_definite(&Context::new())?;
    for value in nearest.values().as_slice().iter() {
        assert_close(*value, 1.5);
    }
    assert_close(change, 0.1f64.sqrt());
    assert!(nearest.into_distances(Geometry::Feature)?.0.guarantee().is_euclidean());
    assert!(
        gram(&[[1.0, -0.5], [-0.5, 1.0]]).power(0.5).is_err()
            && gram(&[[800.0; 2]; 2]).exp().is_err()
    );
    Ok(())
}

#[test]
fn a_definite_kernel_need_not_be_infinitely_divisible() -> Result<()> {
    let cx = Context::new();
    let kernel = Gram::new(
        Matrix::from_rows(&[[10.0, 7.0, 1.0], [7.0, 10.0, 7.0], [1.0, 7.0, 10.0]])?,
        &cx,
    )?;
    assert!(check_positive_definite(&kernel, Rounding::EXACT, &cx)?.holds());
    assert!(!check_infinitely_divisible(&kernel, Rounding::EXACT, &cx)?.holds());
    assert!(!check_positive_definite(&kernel.power(0.1)?, Rounding::EXACT, &cx)?.holds());
    let rank_one =
        Gram::new(Matrix::from_fn(6, 6, |i, j| (0.3 + i as f64) * (0.3 + j as f64)), &cx)?;
    assert!(check_infinitely_divisible(&rank_one, Rounding::EXACT, &cx)?.holds());
    Ok(())
}

#[test]
fn the_covariance_kernels_have_their_formulas_in_every_geometry() -> Result<()> {
    let cx = Context::new();
    let stein = Stein::new(1.0)?.between(&diagonal(&[1.0; 3]), &diagonal(&[4.0, 1.0, 9.0]), &cx)?;
    assert_close(stein, (12.5f64 / 6.0).ln());

    // The mixtures have the variances 1, 4.5 and 0, so K is 3⁻², 10⁻² and 1.
    let sets = [Matrix::from_rows(&[[0.0], [2.0]])?, Matrix::from_rows(&[[5.0]])?];
    let cost = GeneralisedVariance::new(2.0, 0.5)?;
    for (quantity, want) in [
        (Quantity::Cost, 10f64.ln()),
        (Quantity::LogKernel, 0.01f64.ln()),
        (Quantity::NormalisedKernel, 0.03),
    ] {
        assert_close(tabulate(&cost, quantity, &sets, &sets, &cx)?[(0, 1)], want);
        assert_close(tabulate(&cost, quantity, &sets[1..], &sets, &cx)?[(0, 0)], want);
    }
    for (geometry, want) in [
        (Geometry::Normalised, 1.94),
        (Geometry::Feature, 10.0 / 9.0 - 0.02),
        (Geometry::Divergence, -0.5 * 0.03f64.ln()),
    ] {
        let space = KernelSpace::new(&cost, &sets, geometry, &cx)?;
        assert_close(SquaredDistances::from_source(&space, &cx)?.squared()[(0, 1)], want);
        assert_eq!(
            (space.guarantee().is_euclidean(), space.tally().computed()),
            (geometry != Geometry::Divergence, 1)
        );
        assert_close(
            CrossDistances::from_source(&space.query(&sets[1..], &cx)?, &cx)?.squared()[(0, 0)],
            want,
        );
    }
    Ok(())
}

#[test]
fn the_promise_of_definiteness_is_kept_and_is_needed() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    let mut covariance = || {
        let a = random.normal().exp();
        let b = random.normal();
        let c = random.normal().exp();
        Matrix::from_rows(&[[a * a, a * b], [a * b, b * b + c * c]])
    };
    let matrices: Vec<Matrix> = (0..150).map(|_| covariance()).collect::<Result<_>>()?;
    let sets: Vec<Matrix> =
        (0..60).map(|k| Matrix::from_fn(1 + k % 5, 2, |_, _| random.normal())).collect();
    let costs = tabulate(&Stein::new(1.0)?, Quantity::Cost, &matrices, &matrices, &cx)?;
    for (exponent, promised) in [(0.1, false), (0.5, true), (0.7, true), (3.0, true)] {
        let space = KernelSpace::new(Stein::new(exponent)?, &matrices, Geometry::Normalised, &cx)?;
        assert_eq!(
            [
                space.guarantee().is_euclidean(),
                scan_rates(costs.clone(), &[exponent], &cx)?[0].holds()
            ],
            [promised; 2]
        );
        let space = KernelSpace::new(
            GeneralisedVariance::new(exponent, 0.5)?,
            &sets,
            Geometry::Feature,
            &cx,
        )?;
        let verdict = Diagnosis::new(&SquaredDistances::from_source(&space, &cx)?, &cx)?
            .euclidean(Rounding::EXACT);
        assert!(space.guarantee().is_euclidean() == promised && (verdict.holds() || !promised));
    }
    Ok(())
}

#[test]
fn unfit_objects_are_named_and_saturation_is_counted() -> Result<()> {
    let cx = Context::new();
    for (second, words) in [
        (diagonal(&[1.0, -1.0]), "object 1: the matrix is not positive"),
        (diagonal(&[1.0]), "objects 0 and 1: they have 2 and 1"),
    ] {
        let error = KernelSpace::new(
            Stein::new(1.0)?,
            &[diagonal(&[1.0, 1.0]), second],
            Geometry::Normalised,
            &cx,
        )
        .unwrap_err();
        assert!(error.to_string().starts_with(words), "{error}");
    }
    let far = [1.0, 1.1, 1e60].map(|variance| diagonal(&[variance]));
    let space = KernelSpace::new(Stein::new(1.0)?, &far, Geometry::Normalised, &cx)?;
    SquaredDistances::from_source(&space, &cx)?;
    assert_eq!((space.tally().computed(), space.tally().saturated()), (3, 2));
    Ok(())
}
