//! The example of the README.

use sch_classify::{
    Accuracy, Context, Matrix, Method, PointSpace, Result, Transform, VectorMeasure,
};

fn main() -> Result<()> {
    // Two rings around one centre, which no straight line can separate.
    let groups: Vec<usize> = (0..60).map(|i| i % 2).collect();
    let place = |i: usize, axis: usize| (i as f64 + 1.57 * axis as f64).cos();
    let rings = Matrix::from_fn(60, 2, |i, axis| [1.0, 3.0][groups[i]] * place(i, axis));
    let cx = Context::new();
    let space = PointSpace::new(rings, &VectorMeasure::Euclidean, &cx)?;

    let ridge = Method::ridge().transform(Transform::gaussian(0.5)?).fit(&space, &groups, &cx)?;
    let accuracy = Accuracy::of(groups.iter().zip(ridge.leave_one_out()));
    assert_eq!(accuracy.correct(), 60);
    println!("the true accuracy is within {:.2?}", accuracy.interval());
    Ok(())
}
