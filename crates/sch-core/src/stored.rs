//! A given matrix of distances, as a source.

use std::borrow::Cow;

use sch_base::buffers::Footprint;
use sch_base::resources::parallel::{self, blocks};
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, SquaredDistances, Tile};

/// The side of the blocks that are compared with their mirror images in the cache.
const BLOCK: usize = 64;

/// Between these, an entry passes the checks of [`SquaredDistances`] whether it is `d` or `D`.
const LEAST_ORDINARY: f64 = 1e-140;
const LARGEST_ORDINARY: f64 = 1e140;

/// A matrix of distances that is either owned, or lent by a front end.
#[derive(Clone, Debug)]
pub enum Stored {
    /// Validated squared distances.
    Owned(SquaredDistances),
    /// A lent matrix that needs no correction, and so is read in place.
    Lent {
        /// The numbers as they were given.
        matrix: Matrix,
        /// Whether they are `D` rather than `d`.
        is_squared: bool,
    },
}

impl From<SquaredDistances> for Stored {
    fn from(distances: SquaredDistances) -> Self {
        Self::Owned(distances)
    }
}

impl Stored {
    /// Validates the matrix. A lent one is copied only if it needs a correction.
    pub fn new(matrix: Matrix, is_squared: bool, cx: &Context) -> Result<Self> {
        if matrix.is_lent() && is_flawless(&matrix, cx)? {
            return Ok(Self::Lent { matrix, is_squared });
        }
        validated(matrix, is_squared, cx).map(Self::Owned)
    }

    /// The squared distances, which are a copy if the matrix is lent.
    pub fn distances(&self, cx: &Context) -> Result<Cow<'_, SquaredDistances>> {
        match self {
            Self::Owned(distances) => Ok(Cow::Borrowed(distances)),
            Self::Lent { .. } => SquaredDistances::from_source(self, cx).map(Cow::Owned),
        }
    }

    /// The distances among the `chosen` objects.
    pub fn select(&self, chosen: &[usize], cx: &Context) -> Result<Self> {
        let (all, is_squared) = self.numbers();
        let part = Matrix::from_fn(chosen.len(), chosen.len(), |i, j| all[(chosen[i], chosen[j])]);
        Self::new(part, is_squared, cx)
    }

    /// The matrix, and whether it holds `D` rather than `d`.
    fn numbers(&self) -> (&Matrix, bool) {
        match self {
            Self::Owned(distances) => (distances.squared(), true),
            Self::Lent { matrix, is_squared } => (matrix, *is_squared),
        }
    }
}

/// A lent matrix adds nothing to the memory in use.
impl Footprint for Stored {
    fn footprint(&self) -> f64 {
        if let Self::Owned(owned) = self { owned.squared().footprint() } else { 0.0 }
    }
}

fn validated(matrix: Matrix, is_squared: bool, cx: &Context) -> Result<SquaredDistances> {
    if is_squared {
        SquaredDistances::from_squared(matrix, cx)
    } else {
        SquaredDistances::from_distances(matrix, cx)
    }
}

/// Whether it is exactly symmetric with a zero diagonal, and its entries are of an ordinary size.
/// Any other matrix is corrected or refused by [`SquaredDistances`].
fn is_flawless(matrix: &Matrix, cx: &Context) -> Result<bool> {
    let n = matrix.rows();
    if n == 0 || matrix.columns() != n || (0..n).any(|i| matrix[(i, i)] != 0.0) {
        return Ok(false);
    }
    let all = matrix.as_slice();
    let strips = parallel::map(cx, blocks(n, BLOCK).rev(), |rows| {
        let mut transposed = [[0.0; BLOCK]; BLOCK];
        let mut flaws = 0;
        for columns in blocks(rows.end, BLOCK) {
            for (k, j) in columns.clone().enumerate() {
                let upper = &all[j * n..][rows.clone()];
                transposed.iter_mut().zip(upper).for_each(|(run, value)| run[k] = *value);
            }
            for (i, mirrors) in rows.clone().zip(&transposed) {
                // Operators that do not branch let this compile to vectors.
                let is_flaw = |&(&entry, &mirror): &(&f64, &f64)| {
                    let is_ordinary = (entry > LEAST_ORDINARY) & (entry < LARGEST_ORDINARY);
                    (entry != mirror) | !((entry == 0.0) | is_ordinary)
                };
                flaws += all[i * n..][columns.clone()].iter().zip(mirrors).filter(is_flaw).count();
            }
        }
        Ok(flaws)
    })?;
    Ok(strips.iter().all(|flaws| *flaws == 0))
}

impl Cross for Stored {
    fn shape(&self) -> (usize, usize) {
        self.numbers().0.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
        let (matrix, is_squared) = self.numbers();
        let columns = tile.columns();
        for (i, entries) in tile.rows_mut() {
            entries.copy_from_slice(&matrix.row(i)[columns.clone()]);
            if !is_squared {
                for entry in entries {
                    *entry *= *entry;
                }
            }
        }
        Ok(())
    }
}

impl Pairwise for Stored {
    fn guarantee(&self) -> Guarantee {
        if let Self::Owned(distances) = self { distances.guarantee() } else { Guarantee::Unknown }
    }

    fn root_guarantee(&self) -> Guarantee {
        if let Self::Owned(owned) = self { owned.root_guarantee() } else { Guarantee::Unknown }
    }

    fn stored(&self) -> Option<&Matrix> {
        let (matrix, is_squared) = self.numbers();
        is_squared.then_some(matrix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lent_matrix_is_as_an_owned_one_wherever_its_flaw_is() {
        let n = 150;
        let cx = Context::new();
        for (place, change) in [((0, 0), 0.0), ((149, 3), 1e-9), ((64, 130), 1e-9), ((70, 69), 9.0)]
        {
            let mut owned = Matrix::from_fn(n, n, |i, j| i.abs_diff(j) as f64);
            owned[place] += change;
            let lent = Matrix::from_loan(n, n, Box::new(owned.clone().into_vec())).unwrap();
            let stored = Stored::new(lent, false, &cx);
            assert_eq!(matches!(stored, Ok(Stored::Lent { .. })), change == 0.0);
            assert_eq!(
                stored.ok().map(|stored| stored.distances(&cx).unwrap().into_owned()),
                SquaredDistances::from_distances(owned, &cx).ok()
            );
        }
    }
}
