//! Long work gives the context a chance to cancel, whichever part of it is long.

use std::ops::ControlFlow;

use sch_combinatorial::*;

fn cancelling() -> Context {
    Context::new().with_threads(1).with_progress(|_| ControlFlow::Break(()))
}

#[track_caller]
fn assert_cancelled<T>(result: Result<T>) {
    assert_eq!(result.err().map(|error| error.kind()), Some(ErrorKind::Cancelled));
}

#[test]
fn sinkhorn_stops_while_it_makes_its_kernel() -> Result<()> {
    // All the points coincide, so the first plan is right and no iteration follows.
    let cloud = Cloud::new(Matrix::zeros(1500, 1)?);
    let sinkhorn = CloudTransport::new(Ground::squared()).with_epsilon(1.0)?;
    assert_cancelled(sinkhorn.between(&cloud, &cloud, &cancelling()));
    Ok(())
}

#[test]
fn a_batch_of_short_pairs_stops() -> Result<()> {
    let sinkhorn = Sinkhorn::new(Transport::line(64)?, 10.0)?;
    let rising = sinkhorn.prepare(&Vec::from_iter((1..=64).map(f64::from)))?;
    let flat = sinkhorn.prepare(&vec![1.0; 64])?;
    sinkhorn.cost(&rising, &flat, &cancelling())?;
    assert_cancelled(sinkhorn.costs(&rising, &[&flat; 1000], &cancelling()));
    Ok(())
}

#[test]
fn ground_costs_between_points_of_many_dimensions_stop() -> Result<()> {
    let set = |shift: usize| Matrix::from_fn(50, 4000, |i, k| ((i * k + shift) % 7) as f64);
    let [first, second] = [set(0), set(1)];
    let cx = cancelling();
    assert_cancelled(Assignment::new(Ground::euclidean()).mapping(&first, &second, &cx));
    let transport = CloudTransport::new(Ground::euclidean());
    assert_cancelled(transport.between(&Cloud::new(first), &Cloud::new(second), &cx));
    Ok(())
}
