//! Steps that have been fitted to some objects, and are ready for others.

use sch_base::{Context, Error, Matrix, Result, SparseMatrix, invalid_parameter};
use sch_core::{Preparation, Prepared, Taxa};

use crate::dataset::{Description, Objects, row_numbers, select};
use crate::settings;

/// Steps that are ready for other objects.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted {
    steps: Vec<Preparation>,
    /// Empty unless the objects are rows of a table.
    table_steps: Vec<TableStep>,
    /// The features of the table, if it was prepared as a dense one.
    width: Option<usize>,
}

/// A step that has been fitted to a table.
#[derive(Clone, Debug)]
struct TableStep {
    prepared: Prepared,
    /// The names of the features that are left after it, if it or an earlier step drops some.
    features_left: Option<Vec<String>>,
}

impl Fitted {
    /// For series and sets, each of which is prepared by itself, so that nothing is fitted.
    pub(super) fn for_each_object(steps: &[Preparation]) -> Self {
        Self { steps: steps.to_vec(), table_steps: Vec::new(), width: None }
    }

    /// Fits each step to the table that the one before it gives. Also returns the prepared rows.
    pub(super) fn of_table(
        steps: &[Preparation],
        rows: Objects,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<(Self, Objects)> {
        let mut fitted = Self::for_each_object(steps);
        if let Objects::Points(points) = &rows
            && let Some(prepared) = fitted.apply_to_dense(points, cx)?
        {
            // These steps take only the width from the table.
            let no_rows = SparseMatrix::without_rows(points.columns())?;
            for step in steps {
                let prepared = step.fit(&no_rows, seed)?;
                fitted.table_steps.push(TableStep { prepared, features_left: None });
            }
            fitted.width = Some(points.columns());
            return Ok((fitted, Objects::Points(prepared)));
        }
        let prepared = as_sparse_table(rows, cx, |mut table| {
            for step in steps {
                let lineages = match step {
                    Preparation::Collapse(_) => lineages_of(fitted.describe(about)),
                    _ => Vec::new(),
                };
                let prepared = step.fit_with_lineages(&table, &lineages, seed)?;
                table = fitted.add_table_step(prepared, &table, about, cx)?;
            }
            Ok(table)
        })?;
        Ok((fitted, prepared))
    }

    /// Keeps a step that was fitted to this table, and applies it to that.
    fn add_table_step(
        &mut self,
        prepared: Prepared,
        table: &SparseMatrix,
        about: &Description,
        cx: &Context,
    ) -> Result<SparseMatrix> {
        let changed = prepared.apply(table, cx).map_err(|error| self.explain(error))?;
        let features_left = match (prepared.kept(), self.features().or(about.features.as_deref())) {
            (Some(kept), Some(names)) => Some(select(names, kept)),
            (Some(kept), None) => Some(select(&row_numbers(table.shape().1), kept)),
            (None, _) => {
                prepared.taxa().map(Taxa::names).or(self.features()).map(<[String]>::to_vec)
            }
        };
        self.table_steps.push(TableStep { prepared, features_left });
        Ok(changed)
    }

    /// Prepares other objects in the same way.
    pub fn apply(&self, objects: Objects, cx: &Context) -> Result<Objects> {
        let Some(first_step) = self.steps.first() else { return Ok(objects) };
        if let Objects::Points(points) = &objects
            && self.width == Some(points.columns())
            && let Some(prepared) = self.apply_to_dense(points, cx)?
        {
            return Ok(Objects::Points(prepared));
        }
        if !self.table_steps.is_empty() {
            return as_sparse_table(objects, cx, |table| self.apply_to_table(table, cx));
        }
        match objects {
            Objects::Series(series) => self.apply_to_each(&series, cx).map(Objects::Series),
            Objects::Sets(sets) => self.apply_to_each(&sets, cx).map(Objects::Sets),
            _ => Err(invalid_parameter!(
                "{first_step} is for rows of numbers, series or sets, which these are not"
            )
            .or(settings::PREPARE.after("leave out"))),
        }
    }

    /// Nothing, unless each step can be applied to the dense table.
    fn apply_to_dense(&self, points: &Matrix, cx: &Context) -> Result<Option<Matrix>> {
        let mut prepared = None;
        for step in &self.steps {
            prepared = step.apply_to_dense(prepared.as_ref().unwrap_or(points), cx)?;
            if prepared.is_none() {
                break;
            }
        }
        Ok(prepared)
    }

    fn apply_to_table(&self, mut table: SparseMatrix, cx: &Context) -> Result<SparseMatrix> {
        let mut names: &[String] = &[];
        for step in &self.table_steps {
            let changed = step.prepared.apply(&table, cx);
            table = changed.map_err(|error| error.with_feature_names(names))?;
            names = step.features_left.as_deref().unwrap_or_default();
        }
        Ok(table)
    }

    fn apply_to_each(&self, objects: &[Matrix], cx: &Context) -> Result<Vec<Matrix>> {
        let prepare = |(i, points): (usize, &Matrix)| {
            self.apply_to_channels(points, cx).map_err(|error| error.at_object(i))
        };
        objects.iter().enumerate().map(prepare).collect()
    }

    /// Each channel of a series or a set is prepared as a row is.
    fn apply_to_channels(&self, points: &Matrix, cx: &Context) -> Result<Matrix> {
        let channels = points.transposed();
        if let Some(prepared) = self.apply_to_dense(&channels, cx)? {
            return Ok(prepared.transposed());
        }
        let mut table = SparseMatrix::from_dense(&channels)?;
        for step in &self.steps {
            if step.needs_table() {
                return Err(invalid_parameter!(
                    "{step} is for a table of abundances, and not for series or sets"
                )
                .or("choose from z, total, sqrt, log1p and presence"));
            }
            table = step.fit(&table, 0)?.apply(&table, cx)?;
        }
        Ok(table.to_dense(cx)?.transposed())
    }

    /// The names of the features, if some have been dropped.
    fn features(&self) -> Option<&[String]> {
        self.table_steps.last()?.features_left.as_deref()
    }

    /// The description of the prepared objects.
    pub fn describe(&self, about: &Description) -> Description {
        let mut prepared = about.clone();
        for TableStep { prepared: step, .. } in &self.table_steps {
            if let Some(kept) = step.kept() {
                prepared.taxonomy = prepared.taxonomy.map(|lineages| select(&lineages, kept));
            }
            if let Some(taxa) = step.taxa() {
                prepared.taxonomy = Some(taxa.lineages().to_vec());
            }
        }
        if let Some(features) = self.features() {
            prepared.features = Some(features.to_vec());
            prepared.levels = Vec::new();
        }
        prepared
    }

    /// Names the feature that an error about the prepared objects blames, if its number has changed.
    pub fn explain(&self, error: Error) -> Error {
        error.with_feature_names(self.features().unwrap_or_default())
    }
}

/// Those of the taxonomy, or else the names of the features if they are lineages.
fn lineages_of(about: Description) -> Vec<String> {
    let are_lineages = |names: &Vec<String>| names.iter().any(|name| name.contains([';', '|']));
    about.taxonomy.or(about.features.filter(are_lineages)).unwrap_or_default()
}

/// Changes rows as a sparse table, and gives them back in the form that they had.
fn as_sparse_table(
    objects: Objects,
    cx: &Context,
    change: impl FnOnce(SparseMatrix) -> Result<SparseMatrix>,
) -> Result<Objects> {
    match objects {
        Objects::Sparse(table) => change(table).map(Objects::Sparse),
        objects => change(objects.into_sparse(cx)?)?.to_dense(cx).map(Objects::Points),
    }
}
