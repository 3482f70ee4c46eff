//! Objects that a front end holds in memory.

use sch_base::invalid_data;
use sch_combinatorial::Tree;
use sch_core::{Context, Gram, Matrix, Result};

use crate::objects::Objects;
use crate::stored::Stored;
use crate::{Dataset, Description, InputKind};

/// Objects whose kind is known.
#[derive(Debug)]
pub enum Given {
    /// A row of features for each.
    Points(Matrix),
    /// Time series, with a row for each time.
    Series(Vec<Matrix>),
    /// Sets, with a row for each point.
    Sets(Vec<Matrix>),
    /// Strings.
    Strings(Vec<String>),
    /// Trees.
    Trees(Vec<Tree>),
    /// A matrix of distances `d`.
    Distances(Matrix),
    /// A matrix of squared distances `D`.
    Squared(Matrix),
    /// A matrix of kernel values.
    Kernel(Matrix),
}

impl Dataset {
    /// Takes over objects, with an id for each. Errors start with `name`.
    ///
    /// # Errors
    /// If there are none, the ids are not one for each, or a matrix is not valid.
    pub fn of(name: &str, given: Given, ids: Vec<String>, cx: &Context) -> Result<Self> {
        let (kind, objects) = match given {
            Given::Points(points) => (InputKind::Points, Ok(Objects::Points(points))),
            Given::Series(series) => (InputKind::Points, Ok(Objects::Series(series))),
            Given::Sets(sets) => (InputKind::Points, Ok(Objects::Sets(sets))),
            Given::Strings(strings) => (InputKind::Points, Ok(Objects::Strings(strings))),
            Given::Trees(trees) => (InputKind::Points, Ok(Objects::Trees(trees))),
            Given::Distances(matrix) => {
                (InputKind::Distances, Stored::new(matrix, false, cx).map(Objects::Distances))
            }
            Given::Squared(matrix) => {
                (InputKind::Squared, Stored::new(matrix, true, cx).map(Objects::Distances))
            }
            Given::Kernel(matrix) => {
                (InputKind::Kernel, Gram::new(matrix, cx).map(Objects::Kernel))
            }
        };
        let description = Description::new(name, "", kind, ids);
        let objects = objects.and_then(|objects| match (objects.len(), description.ids.len()) {
            (0, _) => Err(invalid_data!("there are no objects")),
            (count, ids) if count != ids => Err(invalid_data!("{ids} ids name {count} objects")),
            _ => Ok(objects),
        });
        Ok(Self { objects: objects.map_err(|error| description.explain(error))?, description })
    }
}
