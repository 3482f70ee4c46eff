//! The kinds of object that an input can hold.

use sch_base::{invalid_data, invalid_parameter};
use sch_combinatorial::Tree;
use sch_core::{Context, Error, Gram, Matrix, Pairwise, Result};
use sch_io::Expected;

use crate::stored::Stored;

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
    Distances(Stored),
    Kernel(Gram),
    Sets(Vec<Matrix>),
    Series(Vec<Matrix>),
    Strings(Vec<String>),
    Trees(Vec<Tree>),
}

impl Objects {
    pub fn len(&self) -> usize {
        match self {
            Self::Points(points) => points.rows(),
            Self::Distances(distances) => distances.objects(),
            Self::Kernel(kernel) => kernel.values().rows(),
            Self::Sets(all) | Self::Series(all) => all.len(),
            Self::Strings(strings) => strings.len(),
            Self::Trees(trees) => trees.len(),
        }
    }

    /// How to read other objects that are to be compared with these.
    pub fn expected(&self) -> Expected {
        match self {
            Self::Series(_) => Expected::Series,
            Self::Sets(_) => Expected::Sets,
            Self::Strings(_) => Expected::Strings,
            Self::Trees(_) => Expected::Trees,
            _ => Expected::Numbers,
        }
    }

    pub fn select(&self, chosen: &[usize], cx: &Context) -> Result<Self> {
        let square = |all: &Matrix| {
            Matrix::from_fn(chosen.len(), chosen.len(), |i, j| all[(chosen[i], chosen[j])])
        };
        Ok(match self {
            Self::Points(points) => {
                Self::Points(Matrix::from_fn(chosen.len(), points.columns(), |i, k| {
                    points[(chosen[i], k)]
                }))
            }
            Self::Distances(all) => Self::Distances(all.select(chosen, cx)?),
            Self::Kernel(all) => Self::Kernel(Gram::new(square(all.values()), cx)?),
            Self::Sets(all) => Self::Sets(select(all, chosen)),
            Self::Series(all) => Self::Series(select(all, chosen)),
            Self::Strings(all) => Self::Strings(select(all, chosen)),
            Self::Trees(all) => Self::Trees(select(all, chosen)),
        })
    }

    pub fn as_matrices(&self) -> Result<&[Matrix]> {
        match self {
            Self::Series(all) | Self::Sets(all) => Ok(all),
            other => Err(other.mismatch("time series or sets")),
        }
    }

    /// The numbers that they take up once they are a source.
    pub fn working_size(&self) -> f64 {
        (match self {
            Self::Distances(distances) => distances.size(),
            Self::Points(points) => 2 * points.as_slice().len(),
            Self::Kernel(kernel) => 2 * kernel.values().as_slice().len(),
            Self::Sets(all) | Self::Series(all) => {
                2 * all.iter().map(|one| one.as_slice().len()).sum::<usize>()
            }
            Self::Strings(strings) => strings.iter().map(String::len).sum(),
            Self::Trees(trees) => trees.iter().map(|tree| 24 * tree.labels().len()).sum(),
        }) as f64
    }

    fn mismatch(&self, wanted: &str) -> Error {
        let found = match self {
            Self::Points(_) => "rows of numbers",
            Self::Distances(_) | Self::Kernel(_) => "a matrix",
            Self::Sets(_) => "sets of points",
            Self::Series(_) => "time series",
            Self::Strings(_) => "strings",
            Self::Trees(_) => "trees",
        };
        invalid_parameter!("it holds {found}, but the measure needs {wanted}")
    }

    pub fn into_points(self) -> Result<Matrix> {
        match self {
            Self::Points(points) => Ok(points),
            Self::Series(series) if series.iter().all(|one| one.shape() == series[0].shape()) => {
                Matrix::from_rows(&series.iter().map(Matrix::as_slice).collect::<Vec<_>>())
            }
            other => Err(other.mismatch("equally many numbers for each object")),
        }
    }

    pub fn into_distances(self) -> Result<Stored> {
        match self {
            Self::Distances(distances) => Ok(distances),
            other => Err(other.mismatch("distances")),
        }
    }

    pub fn into_sets(self) -> Result<Vec<Matrix>> {
        match self {
            Self::Sets(sets) | Self::Series(sets) => Ok(sets),
            other => Err(other.mismatch("sets: an array with three axes, or a table with --group")),
        }
    }

    pub fn into_series(self) -> Result<Vec<Matrix>> {
        match self {
            Self::Series(series) | Self::Sets(series) => Ok(series),
            other => Err(other.mismatch("time series")),
        }
    }

    pub fn into_strings(self) -> Result<Vec<String>> {
        match self {
            Self::Strings(strings) => Ok(strings),
            other => Err(other.mismatch("strings")),
        }
    }

    pub fn into_trees(self) -> Result<Vec<Tree>> {
        match self {
            Self::Trees(trees) => Ok(trees),
            other => Err(other.mismatch("trees")),
        }
    }

    pub fn into_histograms(self) -> Result<Vec<Vec<f64>>> {
        Ok(self.into_points()?.iter_rows().map(<[f64]>::to_vec).collect())
    }

    /// Reads each row as a flattened square matrix.
    pub fn into_square_matrices(self) -> Result<Vec<Matrix>> {
        if let Self::Sets(matrices) | Self::Series(matrices) = self {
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

pub(crate) fn select<T: Clone>(all: &[T], chosen: &[usize]) -> Vec<T> {
    chosen.iter().map(|&i| all[i].clone()).collect()
}
