//! The vector measures, against values worked out by hand.

use sch_core::VectorMeasure::*;
use sch_core::*;

fn table<const P: usize>(rows: &[[f64; P]]) -> Matrix {
    Matrix::from_rows(rows).unwrap()
}

fn distances(space: &PointSpace) -> Matrix {
    SquaredDistances::from_source(space, &Context::new()).unwrap().into_distances()
}

fn assert_close(got: f64, want: f64) {
    assert!((got - want).abs() <= 1e-13 * want, "{got} is not {want}");
}

#[test]
fn each_measure_has_its_formula_and_queries_reuse_the_fit() -> Result<()> {
    let cx = Context::new();
    let rows = [[3.0, 4.0, 0.0], [0.0, 2.0, 2.0], [3.0, 0.0, 7.0]];
    let root = f64::sqrt;
    for (measure, squared) in [
        (Euclidean, 17.0),
        (Manhattan, 49.0),
        (Chebyshev, 9.0),
        (Minkowski(0.5), (root(3.0) + 2.0 * root(2.0)).powi(4)),
        (Minkowski(1.0), 49.0),
        (Minkowski(2.0), 17.0),
        (Minkowski(3.0), 43f64.cbrt().powi(2)),
        (Minkowski(f64::INFINITY), 9.0),
        (Chord, 2.0 - 2.0 * 8.0 / (5.0 * root(8.0))),
        (Standardised, 9.0 / 3.0 + 4.0 / 4.0 + 4.0 / 13.0),
        (BrayCurtis, 49.0 / 121.0),
        (Jaccard, 4.0 / 9.0),
        (Hellinger, 2.0 - 2.0 * root(2.0 / 7.0)),
        (ChiSquare, 21.0 * (9.0 / 49.0 / 6.0 + 1.0 / 196.0 / 6.0 + 0.25 / 9.0)),
    ] {
        let space = PointSpace::new(table(&rows), &measure, &cx)?;
        assert_close(distances(&space)[(0, 1)], root(squared));
        let query = CrossDistances::from_source(&space.query(table(&rows[1..2]), &cx)?, &cx)?;
        assert_close(query.squared()[(0, 0)], squared);
        assert_eq!(space.guarantee(), measure.guarantee());
        assert_eq!(measure.to_string().parse::<VectorMeasure>()?, measure);
    }
    Ok(())
}

#[test]
fn minkowski_neither_overflows_nor_underflows() -> Result<()> {
    // Two differences tie for the largest, and the others are 0 or a third of it.
    for unit in [1e-120, 1.0, 1e120] {
        let rows = [[0.0; 4], [3.0 * unit, -3.0 * unit, unit, 0.0], [0.0; 4]];
        for p in [0.1, 2.5, 32.0, 33.0, 1e3, 1e9, 1e18, 1e300] {
            let space = PointSpace::new(table(&rows), &Minkowski(p), &Context::new())?;
            let d = distances(&space);
            assert_close(d[(0, 1)], 3.0 * unit * (2.0 + 3f64.powf(-p)).powf(1.0 / p));
            assert_eq!((d[(0, 2)], space.guarantee()), (0.0, Guarantee::Unknown));
        }
    }
    Ok(())
}

#[test]
fn minkowski_needs_an_exponent_above_zero() -> Result<()> {
    assert_eq!("minkowski".parse::<VectorMeasure>()?, Minkowski(2.0));
    assert_eq!("Minkowski:p=3".parse::<VectorMeasure>()?.to_string(), "minkowski:3");
    assert!(Minkowski(2.0).guarantee().is_euclidean());
    for p in [0.0, -1.0, f64::NAN, f64::NEG_INFINITY] {
        let built = PointSpace::new(table(&[[0.0], [1.0]]), &Minkowski(p), &Context::new());
        let parsed = format!("minkowski:{p}").parse::<VectorMeasure>();
        for error in [built.unwrap_err(), parsed.unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::InvalidParameter);
            assert!(error.to_string().contains("p must be above 0"));
        }
    }
    Ok(())
}

#[test]
fn mahalanobis_makes_any_simplex_regular() -> Result<()> {
    // With n = p + 1, every squared distance is 2(n − 1), whatever the units.
    let simplex = table(&[[0.0, 0.0, 1.0], [5e9, 1e-7, 0.0], [2e9, 7e-7, 3.0], [1e9, 0.0, 8.0]]);
    let d = distances(&PointSpace::new(simplex, &Mahalanobis, &Context::new())?);
    for i in 1..4 {
        for j in 0..i {
            assert_close(d[(i, j)], 6f64.sqrt());
        }
    }
    Ok(())
}

#[test]
fn the_pooled_variance_ignores_the_gap_between_groups() -> Result<()> {
    let points = table(&[[0.0], [100.0], [2.0], [104.0]]);
    let space = PointSpace::mahalanobis_within(points, &[7, 3, 7, 3], &Context::new())?;
    assert_close(distances(&space)[(0, 1)], 100.0 / ((2.0 + 8.0) / 2.0f64).sqrt());
    Ok(())
}

#[test]
fn close_points_far_from_the_centre_keep_their_distances() -> Result<()> {
    let far = [1.7e9, 1.7e9 + 1.0, 1.7e9 + 3.0, 1.7e9, -1.7e9];
    let points = Matrix::from_fn(5, 40, |i, k| if k == 0 { far[i] } else { 0.1 });
    let d = distances(&PointSpace::new(points, &Euclidean, &Context::new())?);
    assert_eq!(d.row(0)[..4], [0.0, 1.0, 3.0, 0.0]);
    Ok(())
}

#[test]
fn undefined_measures_name_the_culprit() {
    for (measure, rows, expected) in [
        (Euclidean, [[1.0, 2.0], [3.0, f64::NAN], [0.0, 1.0]], "object \"b\", feature \"y\": "),
        (Euclidean, [[1e200, 2.0], [3.0, 1.0], [0.0, 1.0]], "too large"),
        (Euclidean, [[1e-200, 2.0], [0.0, 2.0], [0.0, 2.0]], "too little"),
        (BrayCurtis, [[1.0, 2.0], [3.0, 1.0], [-1.0, 1.0]], "object \"c\", feature \"x\": -1"),
        (Hellinger, [[1.0, 2.0], [0.0, 0.0], [1.0, 1.0]], "object \"b\": all its values are 0"),
        (Chord, [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]], "object \"a\": all its values are 0"),
        (Standardised, [[1.0, 0.1], [2.0, 0.1], [4.0, 0.1]], "feature \"y\": it is constant"),
        (Mahalanobis, [[1.0, 0.1], [2.0, 0.2], [4.0, 0.4]], "feature \"y\": it is a linear"),
    ] {
        let error = PointSpace::new(table(&rows), &measure, &Context::new()).unwrap_err();
        let message = error.with_ids(&["a", "b", "c"]).with_feature_names(&["x", "y"]).to_string();
        assert!(message.contains(expected), "{measure}: {message}");
    }
}

#[test]
fn proportional_rows_have_exactly_the_same_profile() -> Result<()> {
    let rows = [[1.0, 2.0, 3.0], [0.1, 0.2, 0.3], [0.7, 1.4, 2.1], [5.0, 0.0, 1.0]];
    for measure in [Chord, Hellinger, ChiSquare] {
        assert_eq!(
            distances(&PointSpace::new(table(&rows), &measure, &Context::new())?).row(0)[..3],
            [0.0; 3]
        );
    }
    Ok(())
}

#[test]
fn an_error_tells_whom_it_blames_and_its_way_out() -> Result<()> {
    let points = Matrix::from_rows(&[[1.0, 0.0], [0.0, 0.0], [2.0, 0.0]])?;
    let cx = Context::new();
    for (measure, blamed, suggestion) in [
        (VectorMeasure::Hellinger, (Some(1), None), "remove it"),
        (VectorMeasure::Standardised, (None, Some(1)), "drop it"),
    ] {
        let error = PointSpace::new(points.clone(), &measure, &cx).unwrap_err();
        assert_eq!((error.blamed(), error.suggestions()), (blamed, &[suggestion.into()][..]));
        assert!(error.to_string().ends_with(&format!("; {suggestion}")));
    }
    assert_eq!(Error::new(ErrorKind::InvalidData, "").at_pair(1, 2).blamed(), (None, None));
    Ok(())
}

#[test]
fn a_feature_that_varies_by_rounding_is_constant() {
    for measure in [VectorMeasure::Standardised, VectorMeasure::Mahalanobis] {
        for (base, step, constant) in [
            (1.0, f64::EPSILON, true),
            (-3e9, 1e-6, true),
            (1.0, f32::EPSILON.into(), true),
            (1.0, 1e-12, false),
            (1e7, 1.0, false),
            (0.0, 1e-200, false),
        ] {
            let points = Matrix::from_fn(6, 2, |i, k| [i as f64, base + step * (i % 3) as f64][k]);
            let blamed = PointSpace::new(points, &measure, &Context::new())
                .err()
                .map(|error| error.blamed());
            assert_eq!(blamed, constant.then_some((None, Some(1))), "{base}, {step}");
        }
    }
}

/// 300 rows of counts, in which about one cell in 100 is filled.
fn mostly_zeros() -> Matrix {
    Matrix::from_fn(300, 1000, |i, k| if (i + k) % 100 == 0 { (i * k % 7 + 1) as f64 } else { 0.0 })
}

#[test]
fn columns_of_zeros_change_no_distance_and_add_no_work() -> Result<()> {
    let cx = Context::new();
    let narrow = Matrix::from_fn(300, 9, |i, k| ((i / (k + 1) + k) % 4) as f64);
    let spread = |gap: usize| {
        Matrix::from_fn(300, 9 * gap, |i, k| if k % gap == 0 { narrow[(i, k / gap)] } else { 0.0 })
    };
    for measure in [Manhattan, BrayCurtis, Jaccard] {
        let want = distances(&PointSpace::new(narrow.clone(), &measure, &cx)?);
        let [wide, wider] = [700, 1100].map(|gap| PointSpace::new(spread(gap), &measure, &cx));
        let wide = wide?;
        let wider = wider?;
        assert_eq!(wide.work_per_entry(), wider.work_per_entry());
        // Sums of counts are exact in either layout.
        assert_eq!(distances(&wide), want);
        let query = wide.query(spread(700), &cx)?;
        assert_eq!(CrossDistances::from_source(&query, &cx)?.into_distances(), want);
    }
    Ok(())
}

#[test]
fn full_rows_against_a_sparse_table_count_their_work_and_memory() -> Result<()> {
    let cx = Context::new();
    let full = Matrix::from_fn(100, 1000, |_, _| 8.0);
    let space = PointSpace::new(mostly_zeros(), &Manhattan, &cx)?;
    let query = space.query(full.clone(), &cx)?;
    assert!(query.work_per_entry() > 5.0 * space.work_per_entry());
    let got = CrossDistances::from_source(&query, &cx)?.into_distances();
    for (got, row) in got.row(99).iter().zip(mostly_zeros().iter_rows()) {
        assert_eq!(*got, 8000.0 - row.iter().sum::<f64>());
    }
    let refusal = space.query(full, &Context::new().with_memory(1_000_000)).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::OverBudget);
    Ok(())
}
