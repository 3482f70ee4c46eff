//! Several views of the same objects, as one source.

use sch_base::tiles::evaluate::fill;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Cross, Guarantee, Pairwise, Result, Tile, Tiling, invalid_data};

/// The squared distances `Σ wᵥDᵥ` of several sources. It is Euclidean if each of them is.
///
/// ```
/// use sch_core::{Context, Matrix, PointSpace, SquaredDistances, Sum, VectorMeasure};
///
/// let cx = Context::new();
/// let line = |end| PointSpace::new(Matrix::from_rows(&[[0.0], [end]])?, &VectorMeasure::Euclidean, &cx);
/// let both = Sum::new(vec![(1.0, line(3.0)?), (0.25, line(8.0)?)])?;
/// assert_eq!(SquaredDistances::from_source(&both, &cx)?.squared()[(0, 1)], 25.0);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sum<S> {
    terms: Vec<(f64, S)>,
}

impl<S: Cross> Sum<S> {
    /// Takes each source with its weight.
    ///
    /// # Errors
    /// If there is none, their shapes differ, or a weight is negative or not finite.
    pub fn new(terms: Vec<(f64, S)>) -> Result<Self> {
        let Some((_, first)) = terms.first() else {
            return Err(invalid_data!("a sum of distances needs a source"));
        };
        if terms.iter().any(|(_, source)| source.shape() != first.shape()) {
            return Err(invalid_data!("the sources of a sum must have the same objects"));
        }
        if terms.iter().any(|(weight, _)| !(0.0..f64::INFINITY).contains(weight)) {
            return Err(invalid_data!("each weight in a sum of distances must be a number from 0"));
        }
        Ok(Self { terms })
    }

    /// Each source with its weight.
    pub fn terms(&self) -> &[(f64, S)] {
        &self.terms
    }
}

impl<S: Cross> Cross for Sum<S> {
    fn shape(&self) -> (usize, usize) {
        self.terms[0].1.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let width = tile.columns().len();
        let mut term = vec![0.0; tile.rows().len() * width];
        tile.fill_with(|_, _| 0.0);
        for (weight, source) in &self.terms {
            fill(source, &mut Tile::new(tile.rows(), tile.columns(), &mut term)?, cx)?;
            for ((_, sums), row) in tile.rows_mut().zip(term.chunks(width.max(1))) {
                add_scaled(sums, *weight, row);
            }
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.terms.iter().map(|(_, source)| 1.0 + source.work_per_entry()).sum()
    }

    fn tiling(&self) -> Tiling {
        let sources = self.terms.iter().map(|(_, source)| source);
        let costliest = sources.max_by(|a, b| a.work_per_entry().total_cmp(&b.work_per_entry()));
        costliest.map_or(Tiling::Any, Cross::tiling)
    }
}

impl<S: Pairwise> Pairwise for Sum<S> {
    fn guarantee(&self) -> Guarantee {
        let is_euclidean = |(_, source): &(f64, S)| source.guarantee().is_euclidean();
        Guarantee::euclidean_if(self.terms.iter().all(is_euclidean))
    }
}
