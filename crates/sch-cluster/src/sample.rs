//! The sample of the objects on which restarts and numbers of clusters are tried.

use sch_base::buffers::{Buffers, Footprint};
use sch_base::random::Random;
use sch_base::resources::budget::{reserve, room};
use sch_base::resources::parallel;
use sch_base::tiles::evaluate::{TILE_ROWS, reduce_rows, symmetric};
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile};
use sch_core::{PointSpace, VectorMeasure};

use crate::rows::take_roots;

/// Up to this many objects, the sample is all of them.
const MOST_SAMPLED: usize = 4000;
/// With a small memory budget, the sample shrinks as far as this.
const FEWEST_SAMPLED: usize = 200;

/// The size of a sample of which four matrices fit in the memory budget.
pub(crate) fn size_within_memory(most: usize, cx: &Context) -> usize {
    ((room(cx) / 4.0).sqrt() as usize).clamp(FEWEST_SAMPLED, most)
}

/// Random objects of `n`, and the `included` ones, which keep outliers among them, and enough objects that differ.
pub(crate) fn draw(n: usize, included: &[usize], seed: u64, cx: &Context) -> Vec<usize> {
    let mut objects = Random::new(seed).sample(n, size_within_memory(MOST_SAMPLED, cx));
    objects.extend(included);
    objects.sort_unstable();
    objects.dedup();
    objects
}

/// A copy of some rows.
pub(crate) fn rows_among(all: &Matrix, rows: &[usize]) -> Matrix {
    let mut values = Vec::with_capacity(rows.len() * all.columns());
    for &row in rows {
        values.extend_from_slice(all.row(row));
    }
    Matrix::from_vec(rows.len(), all.columns(), values).expect("each row is whole")
}

/// The coordinates of some objects, if the source has any.
pub(crate) fn points_among(source: &dyn Pairwise, objects: &[usize]) -> Option<Matrix> {
    source.coordinates().map(|all| rows_among(all, objects))
}

/// The squared distances among some objects, which are in increasing order.
pub(crate) fn squared_among(
    source: &dyn Pairwise,
    objects: &[usize],
    cx: &Context,
) -> Result<Matrix> {
    if objects.len() == source.objects() {
        return symmetric(source, cx);
    }
    if let Some(points) = points_among(source, objects) {
        return symmetric(&PointSpace::new(points, &VectorMeasure::Euclidean, cx)?, cx);
    }
    reduce_rows(source, objects, objects.len(), cx, |_, strip, out| {
        let picked = strip.iter_rows().flat_map(|row| objects.iter().map(|&j| row[j]));
        for (entry, value) in out.iter_mut().zip(picked) {
            *entry = value;
        }
        Ok(())
    })
}

/// The form in which a method reads a sample fastest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// Whichever takes least to make.
    Any,
    Squared,
    Roots,
}

/// The distances among some of a source's objects.
pub(crate) enum Sample<'a> {
    Whole(&'a dyn Pairwise),
    Points(Box<PointSpace>),
    Squared(Matrix),
    /// The plain distances.
    Roots(Matrix),
}

impl<'a> Sample<'a> {
    /// The `objects` are in increasing order.
    pub fn new(
        source: &'a dyn Pairwise,
        objects: &[usize],
        form: Form,
        cx: &Context,
    ) -> Result<Self> {
        let m = objects.len();
        let is_in_form = form == Form::Any || (form == Form::Squared && source.stored().is_some());
        if m == source.objects() && is_in_form {
            return Ok(Self::Whole(source));
        }
        if form == Form::Any
            && let Some(points) = points_among(source, objects)
        {
            let space = PointSpace::new(points, &VectorMeasure::Euclidean, cx)?;
            return Ok(Self::Points(Box::new(space)));
        }
        reserve(cx, (m * m) as f64, format_args!("trying the clusters on {m} of the objects"), "")?;
        let mut matrix = squared_among(source, objects, cx)?;
        if form != Form::Roots {
            return Ok(Self::Squared(matrix));
        }
        parallel::for_each(
            &cx.beside(&matrix),
            matrix.as_mut_slice().chunks_mut(TILE_ROWS * MOST_SAMPLED),
            |entries| {
                take_roots(entries);
                Ok(())
            },
        )?;
        Ok(Self::Roots(matrix))
    }

    fn source(&self) -> Option<&dyn Pairwise> {
        match self {
            Self::Whole(source) => Some(*source),
            Self::Points(space) => Some(&**space),
            Self::Squared(_) | Self::Roots(_) => None,
        }
    }
}

impl Footprint for Sample<'_> {
    fn footprint(&self) -> f64 {
        match self {
            Self::Whole(_) => 0.0,
            // A space holds its rows twice.
            Self::Points(space) => {
                space.coordinates().map_or(0.0, |points| 2.0 * points.footprint())
            }
            Self::Squared(matrix) | Self::Roots(matrix) => matrix.footprint(),
        }
    }
}

impl Cross for Sample<'_> {
    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Whole(source) => source.shape(),
            Self::Points(space) => space.shape(),
            Self::Squared(matrix) | Self::Roots(matrix) => matrix.shape(),
        }
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let matrix = match self {
            Self::Whole(source) => return source.fill(tile, cx),
            Self::Points(space) => return space.fill(tile, cx),
            Self::Squared(matrix) | Self::Roots(matrix) => matrix,
        };
        let columns = tile.columns();
        for (row, entries) in tile.rows_mut() {
            entries.copy_from_slice(&matrix.row(row)[columns.clone()]);
            if matches!(self, Self::Roots(_)) {
                entries.iter_mut().for_each(|entry| *entry *= *entry);
            }
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source().map_or(1.0, Cross::work_per_entry)
    }
}

impl Pairwise for Sample<'_> {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }

    fn stored(&self) -> Option<&Matrix> {
        if let Self::Squared(matrix) = self { Some(matrix) } else { self.source()?.stored() }
    }

    fn coordinates(&self) -> Option<&Matrix> {
        self.source()?.coordinates()
    }
}
