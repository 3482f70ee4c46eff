//! The kinds of object that an input can hold.

use sch_core::{Error, Gram, Matrix, Result, SquaredDistances, invalid_data, invalid_parameter};

/// What the numbers of an input are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A row of features for each object.
    Points,
    /// A matrix of distances `d`.
    Distances,
    /// A matrix of squared distances `D`.
    Squared,
    /// A matrix of kernel values.
    Kernel,
    /// An edge list, which gives shortest paths.
    Graph,
}

#[derive(Clone, Debug)]
pub(crate) enum Objects {
    Points(Matrix),
    Distances(SquaredDistances),
    Kernel(Gram),
    Sets(Vec<Matrix>),
}

impl Objects {
    /// The numbers that they take up once they are a source.
    pub fn working_size(&self) -> f64 {
        (match self {
            Self::Distances(distances) => distances.squared().as_slice().len(),
            Self::Points(points) => 2 * points.as_slice().len(),
            Self::Kernel(kernel) => 2 * kernel.values().as_slice().len(),
            Self::Sets(sets) => 2 * sets.iter().map(|set| set.as_slice().len()).sum::<usize>(),
        }) as f64
    }

    fn mismatch(&self, wanted: &str) -> Error {
        let found = match self {
            Self::Points(_) => "rows of numbers",
            Self::Distances(_) | Self::Kernel(_) => "a matrix",
            Self::Sets(_) => "sets of points",
        };
        invalid_parameter!("it holds {found}, but the measure needs {wanted}")
    }

    pub fn into_points(self) -> Result<Matrix> {
        match self {
            Self::Points(points) => Ok(points),
            other => Err(other.mismatch("one row of numbers for each object")),
        }
    }

    pub fn into_distances(self) -> Result<SquaredDistances> {
        match self {
            Self::Distances(distances) => Ok(distances),
            other => Err(other.mismatch("distances")),
        }
    }

    pub fn into_sets(self) -> Result<Vec<Matrix>> {
        match self {
            Self::Sets(sets) => Ok(sets),
            other => {
                Err(other
                    .mismatch("sets; name the column that gathers rows into sets with --group"))
            }
        }
    }

    /// Reads each row as a flattened square matrix.
    pub fn into_square_matrices(self) -> Result<Vec<Matrix>> {
        if let Self::Sets(matrices) = self {
            return Ok(matrices);
        }
        let points = self.into_points()?;
        let (length, side) = (points.columns(), points.columns().isqrt());
        if side * side != length {
            return Err(invalid_data!(
                "a row has {length} numbers, so it is no flattened square matrix"
            ));
        }
        points.iter_rows().map(|row| Matrix::from_vec(side, side, row.to_vec())).collect()
    }
}
