//! Gradients, Sinkhorn and barycentres, against finite differences and closed forms.

use sch_base::random::Random;
use sch_combinatorial::*;

fn points(random: &mut Random, n: usize) -> Matrix {
    Matrix::from_fn(n, 2, |_, _| random.normal())
}

/// Central differences of the loss, which is computed by the forward pass alone.
#[track_caller]
fn has_its_slopes<C: Gradients>(
    cost: &C,
    object: impl Fn(Matrix) -> C::Object,
    both: &[Matrix; 2],
) {
    const STEP: f64 = 1e-5;
    let cx = &Context::new();
    for loss in [Loss::Cost, Loss::Divergence] {
        let value = |both: [Matrix; 2]| {
            let ([x, y], between) =
                (both.map(&object), |x: &_, y: &_| cost.between(x, y, cx).unwrap());
            between(&x, &y)
                - f64::from(loss == Loss::Divergence) * 0.5 * (between(&x, &x) + between(&y, &y))
        };
        let found =
            cost.gradient(&object(both[0].clone()), &object(both[1].clone()), loss, cx).unwrap();
        assert!((found.value() - value(both.clone())).abs() < 1e-9);
        for (side, slopes) in found.slopes().iter().enumerate() {
            assert_eq!(slopes.shape(), both[side].shape());
            for (k, got) in slopes.as_slice().iter().enumerate() {
                let moved = |step: f64| {
                    let mut both = both.clone();
                    both[side].as_mut_slice()[k] += step;
                    value(both)
                };
                let want = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
                assert!((got - want).abs() < 1e-6, "{loss:?}: {got} is not {want}");
            }
        }
    }
}

#[test]
fn gradients_are_the_finite_differences() -> Result<()> {
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let both = &[points(&mut random, 5), points(&mut random, 7)];
        has_its_slopes(&Gak::new(1.5)?, |points| points, both);
        has_its_slopes(&Gak::new(1.5)?.with_triangle(4.0)?, |points| points, both);
        for ground in [Ground::squared(), Ground::euclidean()] {
            for t in [0.0, 0.5] {
                let dtw = Dtw::new().with_ground(ground.clone()).with_temperature(t)?;
                has_its_slopes(&dtw, |points| points, both);
                has_its_slopes(&dtw.with_band(1), |points| points, both);
                let sets = Assignment::new(ground.clone()).with_unmatched(0.8)?;
                has_its_slopes(&sets.with_temperature(t)?, |points| points, both);
            }
            let cloud = |points: Matrix| {
                let masses = (1..=points.rows()).map(|k| k as f64).collect();
                Cloud::new(points).with_masses(masses)
            };
            has_its_slopes(&CloudTransport::new(ground.clone()), cloud, both);
            has_its_slopes(&CloudTransport::new(ground).with_epsilon(0.5)?, cloud, both);
        }
    }
    Ok(())
}

/// With two even bins 1 apart, the plan keeps the share 1/(1 + exp(−1/ε)) in place.
#[test]
fn sinkhorn_has_its_closed_form_on_two_bins() -> Result<()> {
    let even = vec![3.0, 3.0];
    let cx = &Context::new();
    for epsilon in [1e-3_f64, 0.4, 30.0, 2e5, 1e16] {
        let odds = (-epsilon.recip()).exp();
        let found =
            Sinkhorn::new(Transport::line(2)?, epsilon)?.expected_mapping(&even, &even, cx)?;
        assert!(
            (found.cost() - -epsilon * (0.5 * (-epsilon.recip()).exp_m1()).ln_1p()).abs() < 1e-12
        );
        assert!((found.into_weights(cx)?[(0, 0)] - 0.5 / (1.0 + odds)).abs() < 1e-9);
    }
    Ok(())
}

/// KL(P | ab′) lies between 0 and the entropy of either margin.
#[test]
fn a_cold_sinkhorn_plan_keeps_its_margins_and_nears_the_exact_cost() -> Result<()> {
    let mut random = Random::new(1);
    let cx = &Context::new();
    let exact = Transport::grid(5, 5)?.with_squared_ground().with_total(1.0)?;
    for epsilon in [1e-4, 1e-2, 1.0] {
        let [x, y] = [(); 2].map(|()| Vec::from_iter((0..25).map(|_| random.index(4) as f64)));
        let found = Sinkhorn::new(exact.clone(), epsilon)?.expected_mapping(&x, &y, cx)?;
        let excess = found.cost() - exact.between(&x, &y, cx)?;
        assert!(excess > 0.0 && excess < epsilon * 25f64.ln(), "{excess} at {epsilon}");
        let plan = found.into_weights(cx)?;
        for (masses, plan) in [(&y, plan.transposed()), (&x, plan)] {
            let total: f64 = masses.iter().sum();
            assert!(
                plan.iter_rows()
                    .zip(masses)
                    .all(|(row, mass)| (row.iter().sum::<f64>() - mass / total).abs() < 1e-8)
            );
        }
    }
    Ok(())
}

/// Debiasing keeps the spread of equal bells, and puts their barycentre halfway (Janati and others, 2020).
#[test]
fn the_barycentre_of_two_bells_is_the_bell_between() -> Result<()> {
    let bell = |mean: f64| {
        Vec::from_iter((0..60).map(|k| {
            (-(f64::from(k) - mean).powi(2) / 18.0).exp() / (18.0 * std::f64::consts::PI).sqrt()
        }))
    };
    let sinkhorn = Sinkhorn::new(Transport::line(60)?.with_squared_ground(), 8.0)?;
    let centre = sinkhorn.barycentre(
        &[&bell(20.0), &bell(40.0)],
        &bell(20.0),
        Loss::Divergence,
        0,
        &Context::new(),
    )?;
    assert!(centre.iter().zip(bell(30.0)).all(|(got, want)| (got - want).abs() < 1e-4));
    Ok(())
}

#[test]
fn the_mean_loss_is_flat_at_a_soft_barycentre() -> Result<()> {
    let mut random = Random::new(2);
    let cx = &Context::new();
    let dtw = Dtw::new().with_temperature(1.0)?;
    let members = [9, 12, 7, 10].map(|n| points(&mut random, n));
    for loss in [Loss::Cost, Loss::Divergence] {
        let steepest = |centre: &Matrix| {
            let each =
                members.each_ref().map(|member| dtw.gradient(centre, member, loss, cx).unwrap());
            (0..18)
                .map(|k| {
                    each.iter()
                        .map(|gradient| gradient.slopes()[0].as_slice()[k])
                        .sum::<f64>()
                        .abs()
                })
                .fold(0.0, f64::max)
        };
        let centre = dtw.barycentre(&members.each_ref(), &members[0], loss, 200, cx)?;
        assert!(steepest(&centre) < 0.01 * steepest(&members[0]));
    }
    Ok(())
}

#[test]
fn k_means_parts_peaks_from_dips_even_from_equal_centres() -> Result<()> {
    let spike = |at: usize, height: f64| {
        Matrix::from_fn(6, 1, |time, _| if time == at { height } else { 0.0 })
    };
    let objects = [spike(1, 4.0), spike(4, 6.0), spike(2, -4.0), spike(3, -6.0)];
    let found =
        Dtw::new().k_means(&objects, vec![objects[0].clone(); 2], Loss::Cost, &Context::new())?;
    assert_eq!((found.clusters(), found.objective()), (&[0, 0, 1, 1][..], 4.0));
    assert_eq!(found.centres()[0], spike(1, 5.0));
    Ok(())
}

#[test]
fn sinkhorn_converges_on_bells_with_vanishing_tails() -> Result<()> {
    let line = Transport::line(100)?.with_total(1.0)?;
    let cx = &Context::new();
    let bell =
        |mean: f64| Vec::from_iter((0..100).map(|k| (-(f64::from(k) - mean).powi(2) / 50.0).exp()));
    for (epsilon, mean) in [0.3, 0.1, 0.01]
        .into_iter()
        .flat_map(|epsilon| [20.0, 20.01, 60.0].map(|mean| (epsilon, mean)))
    {
        let (x, y) = (&bell(20.0), &bell(mean));
        let excess =
            Sinkhorn::new(line.clone(), epsilon)?.between(x, y, cx)? - line.between(x, y, cx)?;
        assert!(excess > 0.0 && excess < epsilon * 100f64.ln());
    }
    Ok(())
}

#[test]
fn at_a_high_epsilon_no_barycentre_is_worse_than_the_mean() -> Result<()> {
    let sinkhorn = Sinkhorn::new(Transport::line(20)?, 100.0)?;
    let cx = &Context::new();
    let spikes = |bins: &[usize]| Vec::from_iter((0..20).map(|bin| f64::from(bins.contains(&bin))));
    let members = [spikes(&[2]), spikes(&[10])];
    let centre = sinkhorn.barycentre(&members.each_ref(), &members[0], Loss::Divergence, 0, cx)?;
    let losses = sinkhorn.losses(&[centre, spikes(&[2, 10])], &members, Loss::Divergence, cx)?;
    assert!(losses.row(0).iter().sum::<f64>() <= losses.row(1).iter().sum::<f64>() + 1e-12);
    Ok(())
}
