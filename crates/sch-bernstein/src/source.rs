//! A source seen through a transformation.

use sch_base::simd::Isa;
use sch_base::tiles::evaluate;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};

use crate::transform::Transform;

/// The source that [`Transform::of`] makes. It is Euclidean if the inner one is.
///
/// ```
/// use sch_bernstein::Transform;
/// use sch_core::{Context, Matrix, Pairwise, PointSpace, SquaredDistances, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [4.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let helix = SquaredDistances::from_source(&Transform::power(0.5)?.of(&line), &cx)?;
/// assert!(helix.guarantee().is_euclidean());
/// assert_eq!(helix.into_distances()[(0, 1)], 2.0);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transformed<S> {
    source: S,
    transform: Transform,
}

impl<S> Transformed<S> {
    pub(crate) fn new(source: S, transform: Transform) -> Self {
        Self { source, transform }
    }
}

impl<S: Cross> Cross for Transformed<S> {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        if self.transform.is_identity() {
            return self.source.fill(tile, cx);
        }
        // Checked first, because a bounded φ would hide an infinite distance.
        evaluate::fill(&self.source, tile, cx)?;
        let isa = Isa::detect();
        tile.rows_mut().for_each(|(_, entries)| self.transform.apply_unchecked(isa, entries));
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry() + self.transform.work()
    }
}

impl<S: Pairwise> Pairwise for Transformed<S> {
    fn guarantee(&self) -> Guarantee {
        if self.transform.keeps_euclidean() { self.source.guarantee() } else { Guarantee::Unknown }
    }

    fn stored(&self) -> Option<&Matrix> {
        self.source.stored().filter(|_| self.transform.is_identity())
    }

    fn coordinates(&self) -> Option<&Matrix> {
        self.source.coordinates().filter(|_| self.transform.is_identity())
    }
}
