//! The kinds of object that an input can hold.

use sch_base::buffers::Footprint;
use sch_base::resources::budget::reserve;
use sch_base::{
    Context, Error, Matrix, Pairwise, Result, SparseMatrix, invalid_data, invalid_parameter,
};
use sch_combinatorial::Tree;
use sch_core::Gram;
use sch_core::internal::Stored;
use sch_io::formats::Expected;

use super::description::{Description, InputKind, select};
use super::foreign::Foreign;
use crate::settings;

/// A table of up to this many cells is small enough to be stored with its zeros.
pub(crate) const FEW_CELLS: usize = 1 << 21;

/// Objects, and all that is known about them.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// Everything but the objects.
    pub description: Description,
    /// The objects.
    pub objects: Objects,
}

/// The objects and their ids, once they are a source.
impl Footprint for Dataset {
    fn footprint(&self) -> f64 {
        let labels = self.description.labels.iter().flat_map(|labels| &labels.values[..]);
        let of_labels = labels.map(|text| 7 + text.len() / 8).sum::<usize>() as f64;
        self.objects.footprint() + self.description.ids.footprint() + of_labels
    }
}

impl Dataset {
    /// Its views, or else itself as the only one.
    pub fn views(&self) -> &[Self] {
        if let Objects::Views(views) = &self.objects { views } else { std::slice::from_ref(self) }
    }

    /// Some of the objects, in their order, with their annotations.
    pub(crate) fn select(&self, chosen: &[usize], cx: &Context) -> Result<Self> {
        Ok(Self {
            description: self.description.select(chosen),
            objects: self.objects.select(chosen, cx)?,
        })
    }
}

/// Objects of one kind.
#[derive(Clone, Debug)]
pub enum Objects {
    /// A row of features for each.
    Points(Matrix),
    /// The same, where most values are 0.
    Sparse(SparseMatrix),
    /// The distances between them.
    Distances(Stored),
    /// A kernel on them.
    Kernel(Gram),
    /// Sets, with a row for each point.
    Sets(Vec<Matrix>),
    /// Time series, with a row for each time.
    Series(Vec<Matrix>),
    /// Strings.
    Strings(Vec<String>),
    /// Trees.
    Trees(Vec<Tree>),
    /// Objects that a function compares.
    Foreign(Foreign),
    /// Several views, each of all the objects in one order. Only the views have features.
    Views(Vec<Dataset>),
}

/// The objects, with the working copy that a source makes of them.
impl Footprint for Objects {
    fn footprint(&self) -> f64 {
        (match self {
            Self::Distances(distances) => distances.footprint() as usize,
            Self::Points(points) => 2 * points.footprint() as usize,
            Self::Sparse(table) => 2 * table.size() as usize,
            Self::Kernel(kernel) => 2 * kernel.values().as_slice().len(),
            Self::Sets(all) | Self::Series(all) => {
                all.iter().map(|one| 12 + one.as_slice().len()).sum()
            }
            Self::Strings(strings) => strings.iter().map(|text| 6 + text.len() / 8).sum(),
            Self::Trees(trees) => trees.iter().map(|tree| 8 + 8 * tree.labels().len()).sum(),
            Self::Foreign(foreign) => 4 * foreign.items.len(),
            Self::Views(views) => views.iter().map(|view| view.objects.footprint() as usize).sum(),
        }) as f64
    }
}

impl Objects {
    /// The objects that a matrix of this kind stands for.
    ///
    /// # Errors
    /// If it is not valid for its kind.
    pub fn of_matrix(matrix: Matrix, kind: InputKind, cx: &Context) -> Result<Self> {
        match kind {
            InputKind::Points => Ok(Self::Points(matrix)),
            InputKind::Kernel => Gram::new(matrix, cx).map(Self::Kernel),
            _ => Stored::new(matrix, kind == InputKind::Squared, cx).map(Self::Distances),
        }
    }

    /// The number of objects.
    pub fn count(&self) -> usize {
        match self {
            Self::Points(points) => points.rows(),
            Self::Sparse(table) => table.shape().0,
            Self::Distances(distances) => distances.objects(),
            Self::Kernel(kernel) => kernel.values().rows(),
            Self::Sets(all) | Self::Series(all) => all.len(),
            Self::Strings(strings) => strings.len(),
            Self::Trees(trees) => trees.len(),
            Self::Foreign(foreign) => foreign.items.len(),
            Self::Views(views) => views[0].objects.count(),
        }
    }

    /// Whether they are known only by their distances or their kernel.
    pub fn are_a_matrix(&self) -> bool {
        matches!(self, Self::Distances(_) | Self::Kernel(_))
    }

    /// Whether one of them could be written to a file of its own, as a centre is.
    pub fn can_be_written(&self) -> bool {
        !(self.are_a_matrix() || matches!(self, Self::Foreign(_) | Self::Views(_)))
    }

    /// How to read other objects that are to be compared with these.
    pub fn expected(&self) -> Expected {
        match self {
            Self::Series(_) => Expected::Series,
            Self::Sets(_) => Expected::Sets,
            Self::Strings(_) => Expected::Strings,
            Self::Trees(_) => Expected::Trees,
            Self::Views(views) => views[0].objects.expected(),
            _ => Expected::Numbers,
        }
    }

    pub(crate) fn select(&self, chosen: &[usize], cx: &Context) -> Result<Self> {
        let square = |all: &Matrix| {
            Matrix::from_fn(chosen.len(), chosen.len(), |i, j| all[(chosen[i], chosen[j])])
        };
        Ok(match self {
            Self::Points(points) => {
                Self::Points(Matrix::from_fn(chosen.len(), points.columns(), |i, k| {
                    points[(chosen[i], k)]
                }))
            }
            Self::Sparse(table) => Self::Sparse(table.select(chosen)?),
            Self::Distances(all) => Self::Distances(all.select(chosen, cx)?),
            Self::Kernel(all) => Self::Kernel(Gram::new(square(all.values()), cx)?),
            Self::Sets(all) => Self::Sets(select(all, chosen)),
            Self::Series(all) => Self::Series(select(all, chosen)),
            Self::Strings(all) => Self::Strings(select(all, chosen)),
            Self::Trees(all) => Self::Trees(select(all, chosen)),
            Self::Foreign(Foreign { items, function }) => {
                Self::Foreign(Foreign { items: select(items, chosen), function: function.clone() })
            }
            Self::Views(views) => Self::Views(
                views.iter().map(|view| view.select(chosen, cx)).collect::<Result<_>>()?,
            ),
        })
    }

    pub(crate) fn as_matrices(&self) -> Result<&[Matrix]> {
        match self {
            Self::Series(all) | Self::Sets(all) => Ok(all),
            other => Err(other.mismatch("time series or sets")),
        }
    }

    /// Their kind, for a message.
    pub(crate) fn in_words(&self) -> &'static str {
        match self {
            Self::Points(_) | Self::Sparse(_) => "rows of numbers",
            Self::Distances(_) | Self::Kernel(_) => "a matrix",
            Self::Sets(_) => "sets of points",
            Self::Series(_) => "time series",
            Self::Strings(_) => "strings",
            Self::Trees(_) => "trees",
            Self::Foreign(_) => "objects for a function",
            Self::Views(_) => "several views",
        }
    }

    /// The error for a measure that needs another kind of object.
    pub(crate) fn mismatch(&self, wanted: &str) -> Error {
        invalid_parameter!("it holds {}, but the measure needs {wanted}", self.in_words())
    }

    /// The sum of each row, if they are rows.
    pub(crate) fn totals(&self) -> Option<Vec<f64>> {
        match self {
            Self::Points(points) => {
                Some(Vec::from_iter((0..points.rows()).map(|i| points.numbers_of_row(i).sum())))
            }
            Self::Sparse(table) => Some(table.totals()),
            _ => None,
        }
    }

    /// The same objects, with the zeros of a sparse table written out.
    pub(crate) fn densified(self, cx: &Context) -> Result<Self> {
        if let Self::Sparse(table) = &self {
            table.to_dense(cx).map(Self::Points)
        } else {
            Ok(self)
        }
    }

    pub(crate) fn into_sparse(self, cx: &Context) -> Result<SparseMatrix> {
        if let Self::Sparse(table) = self {
            return Ok(table);
        }
        let points = self.into_points()?;
        let filled = points.as_slice().iter().filter(|value| **value != 0.0).count();
        let size = points.as_slice().len() as f64 + 3.0 * filled as f64;
        reserve(cx, size, "a working copy of the table", "take a sample")?;
        SparseMatrix::from_dense(&points)
    }

    pub(crate) fn into_points(self) -> Result<Matrix> {
        match self {
            Self::Points(points) => Ok(points),
            Self::Sparse(table) => table.to_dense(&Context::new()),
            Self::Series(series) if series.iter().all(|one| one.shape() == series[0].shape()) => {
                Matrix::from_rows(&series.iter().map(Matrix::as_slice).collect::<Vec<_>>())
            }
            other => Err(other.mismatch("equally many numbers for each object")),
        }
    }

    pub(crate) fn into_distances(self) -> Result<Stored> {
        match self {
            Self::Distances(distances) => Ok(distances),
            other => Err(other.mismatch("distances")),
        }
    }

    pub(crate) fn into_sets(self) -> Result<Vec<Matrix>> {
        match self {
            Self::Sets(sets) | Self::Series(sets) => Ok(sets),
            other => Err(other
                .mismatch("sets")
                .or("give an array with three axes")
                .or(settings::GROUP.after(""))),
        }
    }

    pub(crate) fn into_series(self) -> Result<Vec<Matrix>> {
        match self {
            Self::Series(series) | Self::Sets(series) => Ok(series),
            other => Err(other.mismatch("time series")),
        }
    }

    pub(crate) fn into_strings(self) -> Result<Vec<String>> {
        match self {
            Self::Strings(strings) => Ok(strings),
            other => Err(other.mismatch("strings")),
        }
    }

    pub(crate) fn into_trees(self) -> Result<Vec<Tree>> {
        match self {
            Self::Trees(trees) => Ok(trees),
            other => Err(other.mismatch("trees")),
        }
    }

    pub(crate) fn into_histograms(self) -> Result<Vec<Vec<f64>>> {
        Ok(self.into_points()?.iter_rows().map(<[f64]>::to_vec).collect())
    }

    /// Reads each row as a flattened square matrix.
    pub(crate) fn into_square_matrices(self) -> Result<Vec<Matrix>> {
        if let Self::Sets(matrices) | Self::Series(matrices) = self {
            return Ok(matrices);
        }
        let points = self.into_points()?;
        let length = points.columns();
        let side = points.columns().isqrt();
        if side * side != length {
            return Err(invalid_data!(
                "a row has {length} numbers, so it is no flattened square matrix"
            ));
        }
        points.iter_rows().map(|row| Matrix::from_vec(side, side, row.to_vec())).collect()
    }
}
