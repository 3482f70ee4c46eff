//! The fitted objects, to which new ones are compared.

use std::collections::HashMap;

use sch_base::{invalid_data, invalid_parameter};
use sch_core::{Context, Cross, CrossDistances, Geometry, Gram, Matrix, Result};
use sch_io::Expected;

use crate::base::Base;
use crate::features::align_features;
use crate::objects::Objects;
use crate::shape::row_numbers;
use crate::{Dataset, Description, InputKind, Measure, Reading, Recipe};

/// What a [`Model`](crate::Model) keeps of its input.
#[derive(Clone, Debug)]
pub struct Reference {
    pub(super) description: Description,
    pub(super) kept: Kept,
    pub(super) geometry: Option<Geometry>,
    pub(super) seed: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Kept {
    Objects(Objects),
    /// Of a matrix, only what its numbers were.
    Distances,
    Squared,
    /// A kernel with this diagonal.
    Kernel(f64),
}

impl Reference {
    /// Copies the objects, unless they are a matrix.
    ///
    /// # Errors
    /// If the recipe cannot extend to new objects.
    pub fn new(dataset: &Dataset, recipe: &Recipe) -> Result<Self> {
        if let Some(repair) = recipe.repair.filter(|repair| !repair.extends()) {
            return Err(invalid_parameter!(
                "the repair {repair} cannot extend to new objects; use lingoes, cailliez or power"
            ));
        }
        let description = dataset.description.clone();
        let kept = match &dataset.objects {
            Objects::Distances(_) if description.kind == InputKind::Squared => Kept::Squared,
            Objects::Distances(_) => Kept::Distances,
            Objects::Kernel(kernel) => {
                Kept::Kernel(constant_diagonal(kernel).map_err(|error| description.explain(error))?)
            }
            objects => Kept::Objects(objects.clone()),
        };
        Ok(Self { description, kept, geometry: recipe.geometry, seed: recipe.seed })
    }

    pub(super) fn reading(&self, options: Reading) -> Reading {
        let expected = if let Kept::Objects(objects) = &self.kept {
            objects.expected()
        } else {
            Expected::Numbers
        };
        self.description.reading_of_new(Reading { expected, ..options })
    }

    /// Analyses the squared distances from new objects to these. Also returns the warnings.
    pub(super) fn with_distances<T>(
        &self,
        new: Dataset,
        measure: Option<&Measure>,
        cx: &Context,
        analyse: impl FnOnce(&dyn Cross) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let Kept::Objects(objects) = &self.kept else {
            let (distances, warnings) = self.given_distances(new, cx)?;
            return Ok((analyse(&distances)?, warnings));
        };
        let others = align_features(new, &self.description)?;
        let recipe = Recipe {
            measure: measure.cloned(),
            geometry: self.geometry,
            seed: self.seed,
            ..Recipe::default()
        };
        let (base, _) = Base::new(objects.clone(), &recipe, &self.description, cx)
            .map_err(|error| self.description.explain(error))?;
        let result = analyse(&base.query(others, cx)?)?;
        Ok((result, base.warnings()))
    }

    fn given_distances(&self, new: Dataset, cx: &Context) -> Result<(CrossDistances, Vec<String>)> {
        let (table, ids) = (new.objects.into_points()?, &self.description.ids);
        let columns = self.columns_by_id(new.description.features.as_deref(), table.columns())?;
        let mut values = Matrix::from_fn(table.rows(), ids.len(), |i, j| table[(i, columns[j])]);
        let Kept::Kernel(diagonal) = self.kept else {
            let read = if matches!(self.kept, Kept::Squared) {
                CrossDistances::from_squared
            } else {
                CrossDistances::from_distances
            };
            return Ok((read(values, cx)?, Vec::new()));
        };
        let mut clipped = false;
        for (k, value) in values.as_mut_slice().iter_mut().enumerate() {
            clipped |= *value - diagonal > 1e-9 * diagonal.abs();
            let squared = match self.geometry.unwrap_or(Geometry::Feature) {
                Geometry::Feature => 2.0 * (diagonal - *value),
                Geometry::Divergence if *value > 0.0 => -(*value / diagonal).ln(),
                Geometry::Divergence => {
                    return Err(invalid_data!(
                        "the kernel is not above 0, so it has no divergence"
                    )
                    .at_pair(k / ids.len(), k % ids.len()));
                }
                _ => 2.0 * (1.0 - *value / diagonal),
            };
            *value = squared.max(0.0);
        }
        let warning = format!(
            "some kernel values are above the fitted diagonal of {diagonal}, and count as equal to it"
        );
        Ok((CrossDistances::from_squared(values, cx)?, Vec::from_iter(clipped.then_some(warning))))
    }

    /// The column of each fitted object: by id or, where either side has none, by position.
    fn columns_by_id(&self, names: Option<&[String]>, width: usize) -> Result<Vec<usize>> {
        let ids = &self.description.ids;
        let mut places: HashMap<&String, usize> = HashMap::new();
        for (place, name) in names.unwrap_or_default().iter().enumerate() {
            if places.insert(name, place).is_some() {
                return Err(invalid_data!("two columns are called {name:?}; rename one"));
            }
        }
        let from_zero =
            |all: &[String]| all.iter().zip(0..).all(|(name, k)| *name == k.to_string());
        let unnamed = (*ids == row_numbers(ids.len()) || from_zero(ids))
            && (names.is_some_and(from_zero) || !ids.iter().any(|id| places.contains_key(id)));
        match ids.iter().find(|id| !places.contains_key(id)) {
            None => Ok(ids.iter().map(|id| places[id]).collect()),
            Some(id) if names.is_some() && !unnamed => Err(invalid_data!(
                "there is no column {id:?}; a model of a matrix needs a row for each new object, and a column for each fitted one"
            )),
            Some(_) if width == ids.len() => Ok((0..width).collect()),
            Some(_) => Err(invalid_data!(
                "it has {width} columns of numbers, but needs one for each of the {} fitted objects",
                ids.len()
            )),
        }
    }
}

fn constant_diagonal(kernel: &Gram) -> Result<f64> {
    let values = kernel.values();
    match (1..values.rows()).find(|&i| (values[(i, i)] - values[(0, 0)]).abs() > 1e-9 * values[(0, 0)].abs()) {
        Some(i) => Err(invalid_parameter!(
            "their kernel values with themselves differ, so those of new objects are unknown; normalise the kernel, or give distances"
        )
        .at_pair(0, i)),
        None => Ok(values[(0, 0)]),
    }
}
