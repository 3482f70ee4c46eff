//! The example of the README.

use sch_mds::{Context, Matrix, Mds, PointSpace, Result, Transform, VectorMeasure};

fn main() -> Result<()> {
    let counts = [[10.0, 0.0, 2.0], [4.0, 4.0, 0.0], [0.0, 1.0, 7.0], [3.0, 3.0, 3.0]];
    let cx = Context::new();
    let sites = PointSpace::new(Matrix::from_rows(&counts)?, &VectorMeasure::BrayCurtis, &cx)?;
    let map = Mds::new(2).transform(Transform::power(0.5)?).fit(&sites, &cx)?;
    println!("the axes hold {:.2?} of the inertia", map.explained());

    let again = sites.query(Matrix::from_rows(&counts[..1])?, &cx)?;
    assert!((map.project(&again, &cx)?[(0, 0)] - map.coordinates()[(0, 0)]).abs() < 1e-12);
    Ok(())
}
