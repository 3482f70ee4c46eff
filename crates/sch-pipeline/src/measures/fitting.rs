//! What a measure has at hand while it is fitted.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::resources::brief::anticipate_reading;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_core::{Overlap, OverlapSpace, PointSpace, VectorMeasure};

use super::bound::Bound;
use super::state::State;
use crate::dataset::{Description, Objects};
use crate::spec::Arguments;

/// A measure while it is fitted.
pub(crate) struct Fitting<'a> {
    /// A value that is taken from the objects is written into these.
    pub arguments: Arguments,
    /// What was read or fitted before, and where to put what is read or fitted now.
    pub state: Box<State>,
    /// Whether the measure comes from a model or another process, and so must not read files.
    pub is_stored: bool,
    pub about: &'a Description,
    pub seed: u64,
    pub cx: &'a Context,
    /// What the report adds to the spec, in brackets.
    pub remark: Option<String>,
    pub notices: Vec<Notice>,
}

impl Fitting<'_> {
    /// The contents of the file that the parameter `key` names, if it names one. They are read only
    /// once, and kept in this `field` of the state.
    pub fn file<T>(
        &mut self,
        key: &str,
        field: fn(&mut State) -> &mut Option<T>,
        read: impl FnOnce(&str, &Self) -> Result<T>,
    ) -> Result<Option<&T>> {
        let Some(name) = self.arguments.file(key) else { return Ok(None) };
        if field(&mut self.state).is_none() {
            if self.is_stored {
                let error =
                    invalid_data!("the model is damaged (its measure and its files do not fit)");
                return Err(error.or("fit it anew"));
            }
            anticipate_reading(self.cx)?;
            let contents = read(name, self)?;
            *field(&mut self.state) = Some(contents);
        }
        Ok(field(&mut self.state).as_ref())
    }

    /// Rows under a measure of the library. A sparse table stays sparse.
    pub fn rows(&mut self, objects: Objects, measure: &VectorMeasure) -> Result<Bound> {
        let Objects::Sparse(table) = objects else {
            return self.dense_rows(objects, |points, cx| PointSpace::new(points, measure, cx));
        };
        let cx = &self.cx.beside(&table);
        let space = match &self.state.feature_scaling {
            Some(scaling) => PointSpace::scaled_sparse(&table, scaling, cx)?,
            None => PointSpace::from_sparse(&table, measure, cx)?,
        };
        Ok(self.keep_scaling(space))
    }

    /// Rows under a measure of the overlap of their profiles.
    pub fn overlaps(&self, objects: Objects, kind: Overlap) -> Result<Bound> {
        let table = objects.into_sparse(self.cx)?;
        Ok(Bound::Rows(Box::new(OverlapSpace::new(kind, &table, &self.cx.beside(&table))?)))
    }

    /// Rows under the scaling that was fitted before, or else under the one that `fit` finds.
    pub fn dense_rows(
        &mut self,
        objects: Objects,
        fit: impl FnOnce(Matrix, &Context) -> Result<PointSpace>,
    ) -> Result<Bound> {
        let points = objects.densified(self.cx)?.into_points()?;
        let cx = &self.cx.beside(&points);
        let space = match &self.state.feature_scaling {
            Some(scaling) => PointSpace::scaled(points, scaling, cx)?,
            None => fit(points, cx)?,
        };
        Ok(self.keep_scaling(space))
    }

    fn keep_scaling(&mut self, space: PointSpace) -> Bound {
        self.state.feature_scaling = Some(space.scaling());
        Bound::Rows(Box::new(space))
    }
}
