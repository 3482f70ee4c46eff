//! Validation, budgets and cancellation.

use std::ops::ControlFlow;

use sch_core::*;

fn line(n: usize) -> Matrix {
    Matrix::from_fn(n, n, |i, j| i.abs_diff(j) as f64)
}

#[test]
fn a_wrong_entry_is_named_wherever_it_lies() {
    for (i, j) in [(1, 2), (0, 149), (127, 128), (70, 140), (148, 149)] {
        for (value, cause) in [(500.0, "symmetric"), (-3.0, "-3"), (f64::NAN, "NaN")] {
            let mut matrix = line(150);
            matrix[(i, j)] = value;
            let error = SquaredDistances::from_distances(matrix, &Context::new()).unwrap_err();
            let message = error.to_string();
            assert!(message.starts_with(&format!("objects {i} and {j}: ")), "{message}");
            assert!(message.contains(cause), "{message}");
        }
    }
}

#[test]
fn rounding_is_averaged_and_every_entry_is_squared() -> Result<()> {
    let mut matrix = line(150);
    matrix[(3, 99)] = 96.0 + 1e-9;
    matrix[(99, 3)] = 96.0 - 1e-9;
    matrix[(5, 5)] = 1e-12;
    let got = SquaredDistances::from_distances(matrix, &Context::new())?;
    assert_eq!(got.squared(), &Matrix::from_fn(150, 150, |i, j| i.abs_diff(j).pow(2) as f64));
    Ok(())
}

#[test]
fn shapes_diagonals_and_scales_are_checked() {
    for (matrix, cause) in [
        (Matrix::default(), "empty"),
        (Matrix::from_fn(2, 3, |_, _| 0.0), "2 × 3"),
        (Matrix::from_fn(2, 2, |_, _| 1.0), "to itself"),
        (Matrix::from_fn(2, 2, |i, j| f64::from(i != j) * 1e-170), "change the unit"),
        (Matrix::from_fn(2, 2, |i, j| f64::from(i != j) * 1e170), "change the unit"),
    ] {
        let error = SquaredDistances::from_distances(matrix, &Context::new()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn weights_are_checked_and_rescaled_at_any_scale() -> Result<()> {
    for bad in [vec![], vec![0.0, 0.0], vec![1.0, -1.0], vec![1.0, f64::NAN]] {
        assert_eq!(Weights::new(bad.clone()).unwrap_err().kind(), ErrorKind::InvalidData);
        assert!(Distribution::new(bad).is_err());
    }
    for unit in [5e-324, 1.0, f64::MAX] {
        assert_eq!(Weights::new(vec![unit; 4])?.as_slice(), [0.25; 4]);
    }
    Ok(())
}

#[test]
fn budgets_and_cancellation_stop_the_work() -> Result<()> {
    let points = Matrix::from_fn(500, 2, |i, k| (i * k) as f64);
    let space = PointSpace::new(points, &VectorMeasure::Euclidean, &Context::new())?;
    let halfway = |progress: Progress| match 2 * progress.done() > progress.total() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    for (cx, kind, words) in [
        (Context::new().with_memory(1 << 20), ErrorKind::OverBudget, "needs 1.9 MiB"),
        (Context::new().with_work(1e5), ErrorKind::OverBudget, "work budget"),
        (Context::new().with_progress(halfway), ErrorKind::Cancelled, "distances"),
    ] {
        let error = SquaredDistances::from_source(&space, &cx).unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(error.to_string().contains(words), "{error}");
    }
    Ok(())
}

#[test]
fn a_faulty_source_of_the_users_own_is_caught() {
    struct Faulty;

    impl Cross for Faulty {
        fn shape(&self) -> (usize, usize) {
            (9, 9)
        }

        fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
            tile.fill_with(|i, j| if (i, j) == (7, 2) { f64::NAN } else { 1.0 });
            Ok(())
        }
    }

    let error = CrossDistances::from_source(&Box::new(Faulty), &Context::new()).unwrap_err();
    assert!(error.to_string().starts_with("objects 7 and 2: "), "{error}");
}

#[cfg(feature = "serde")]
#[test]
fn loading_validates() {
    let distances = SquaredDistances::from_squared(line(2), &Context::new()).unwrap();
    let text = serde_json::to_string(&distances).unwrap();
    assert_eq!(serde_json::from_str::<SquaredDistances>(&text).unwrap(), distances);
    for damaged in
        [text.replacen("1.0", "2.0", 1), text.replace(":2", ":3"), text.replace("v1", "v9")]
    {
        assert!(serde_json::from_str::<SquaredDistances>(&damaged).is_err(), "{damaged}");
    }
}

#[test]
fn a_distance_below_zero_by_rounding_is_zero() -> Result<()> {
    let cx = Context::new();
    let given = |diagonal: f64, near: f64, far: f64| {
        Matrix::from_rows(&[[diagonal, near, far], [near, 0.0, far], [far, far, -diagonal]])
    };
    let noisy = given(-2e-16, -1e-16, 1.0)?;
    let exact = given(0.0, 0.0, 1.0)?;
    assert_eq!(SquaredDistances::from_distances(noisy.clone(), &cx)?.squared(), &exact);
    assert_eq!(SquaredDistances::from_squared(noisy.clone(), &cx)?.squared(), &exact);
    assert_eq!(CrossDistances::from_squared(given(0.0, -1e-7, 1.0)?, &cx)?.squared(), &exact);
    for (near, far) in [(-1e-3, 1.0), (-1.0, 1e9), (-1e-16, 1e-15)] {
        assert!(SquaredDistances::from_distances(given(0.0, near, far)?, &cx).is_err());
    }
    Ok(())
}

#[test]
fn no_input_underflows_in_silence() -> Result<()> {
    let cx = Context::new();
    let pair = Matrix::from_rows(&[[1.0, 1e-170], [1.0, 0.0]])?;
    let one = PointSpace::new(Matrix::from_rows(&[[1.0, 0.0]])?, &VectorMeasure::Euclidean, &cx)?;
    let kernel = Gram::new(Matrix::from_rows(&[[1e-320, 0.0], [0.0, 1e-320]])?, &cx)?;
    for error in [
        one.query(pair.clone(), &cx).unwrap_err(),
        PointSpace::new(pair, &VectorMeasure::BrayCurtis, &cx).unwrap_err(),
        kernel.into_distances(Geometry::Feature).unwrap_err(),
        SquaredDistances::from_graph(2, &[(0, 1, 1e-170)], &cx).unwrap_err(),
        CrossDistances::from_distances(Matrix::from_rows(&[[1e-170]])?, &cx).unwrap_err(),
    ] {
        assert!(error.to_string().ends_with("change the unit"), "{error}");
    }
    Ok(())
}

#[test]
fn threads_are_capped_and_their_buffers_fit_the_budget() -> Result<()> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    /// Records the most that the strips of all threads could take at once.
    struct Wide(AtomicUsize);

    impl Cross for Wide {
        fn shape(&self) -> (usize, usize) {
            (200, 20_000)
        }

        fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
            self.0.fetch_max(8 * 20_000 * tile.rows().len() * cx.threads(), Relaxed);
            Ok(())
        }
    }

    let cores = Context::new().threads();
    assert_eq!(Context::new().with_threads(usize::MAX).threads(), (4 * cores).max(32));
    for budget in [1 << 20, 16 << 20] {
        let wide = Wide(0.into());
        let cx = Context::new().with_threads(32).with_memory(budget);
        sch_base::tiles::evaluate::reduce_rows(
            &wide,
            &Vec::from_iter(0..200),
            1,
            &cx,
            |_, _, _| Ok(()),
        )?;
        assert!((1..budget).contains(&(wide.0.into_inner() as u64)));
    }
    Ok(())
}
