//! A search beneath a transformation finds what the transformed entries show.

use sch_base::random::Random;
use sch_bernstein::Transform;
use sch_core::{Context, CrossDistances, Matrix, Neighbours, PointSpace, Result, VectorMeasure};

#[test]
fn neighbours_tie_where_the_transformation_saturates() -> Result<()> {
    let cx = Context::new();
    let mut random = Random::new(0);
    for p in [2, 20] {
        let points = Matrix::from_fn(1200, p, |_, _| (30.0 * random.normal()).round());
        let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
        for transform in
            [Transform::power(0.3)?, Transform::gaussian(1e-3)?, Transform::gaussian(2.0)?]
        {
            let source = transform.of(&space);
            let found = Neighbours::new(&source, 4, &cx)?;
            let want = Neighbours::new(&CrossDistances::from_source(&source, &cx)?, 4, &cx)?;
            assert_eq!(found.into_parts().0, want.into_parts().0, "{transform} of {p} features");
        }
    }
    Ok(())
}
