//! Long steps give the context a chance to cancel after they have begun.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use sch_core::internal::linalg::{View, product};
use sch_core::*;

/// It lets the first report pass, with which a step starts.
fn cancelling_later() -> Context {
    let reports = AtomicUsize::new(0);
    Context::new().with_threads(1).with_progress(move |_| {
        match reports.fetch_add(1, Ordering::Relaxed) {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    })
}

#[test]
fn the_metric_repair_stops_within_a_scan() -> Result<()> {
    // A metric takes one scan of its triangles, and nothing else.
    let line = Matrix::from_fn(100, 100, |i, j| i.abs_diff(j) as f64);
    let line = SquaredDistances::from_distances(line, &Context::new())?;
    let error = Repair::Metric.apply(&line, &cancelling_later()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    Ok(())
}

#[test]
fn a_long_product_is_made_in_parts() -> Result<()> {
    // Each shape is cut along another of its dimensions.
    for (rows, depth, columns) in [(1700, 1600, 1500), (1500, 1700, 1600), (1600, 1500, 1700)] {
        let left = Matrix::from_fn(rows, depth, |i, k| (i + k) as f64);
        let right = Matrix::from_fn(depth, columns, |k, j| (j + k) as f64);
        let multiply = |cx: &Context| product(View::of(&left), View::of(&right), Some(cx));
        // Σ (i + k)(j + k), which is exact in whole numbers.
        let sum: usize = (0..depth).sum();
        let squares: usize = (0..depth).map(|k| k * k).sum();
        let entry = |i: usize, j: usize| (depth * i * j + (i + j) * sum + squares) as f64;
        assert!(
            multiply(&Context::new().with_threads(1))? == Matrix::from_fn(rows, columns, entry)
        );
        if rows > depth.max(columns) {
            assert_eq!(multiply(&cancelling_later()).unwrap_err().kind(), ErrorKind::Cancelled);
        }
    }
    Ok(())
}
