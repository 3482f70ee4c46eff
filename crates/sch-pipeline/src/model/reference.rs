//! What a model keeps of its reference set: the objects that it was fitted on.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use sch_base::buffers::Footprint;
use sch_base::resources::budget::{holding, reserve};
use sch_base::{Context, Matrix, Result, invalid_parameter};
use sch_core::internal::copy_of;

use crate::dataset::{Dataset, InputKind, Objects};
use crate::measures::Rows;
use crate::preparation::Steps;
use crate::space::Recipe;

/// Whether an analysis is to give a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// No.
    No,
    /// Yes, or else the reason why there can be none.
    IfPossible,
    /// Yes, and the analysis is refused at once if there can be none.
    Required,
}

/// The reference objects or, if a matrix was given in their place, what kind of numbers it held.
#[derive(Clone, Debug)]
pub(super) enum Kept {
    Objects(Arc<Objects>),
    Distances,
    Squared,
    Kernel(KeptKernel),
}

impl Kept {
    pub fn of(objects: Objects) -> Self {
        Self::Objects(Arc::new(objects))
    }

    pub fn objects(&self) -> Option<&Objects> {
        self.shared().map(Arc::as_ref)
    }

    pub fn shared(&self) -> Option<&Arc<Objects>> {
        if let Self::Objects(objects) = self { Some(objects) } else { None }
    }
}

/// The objects for a space to take over. A table is not copied unless the space changes it.
pub(super) fn lent(objects: &Arc<Objects>) -> Result<Objects> {
    struct Table(AssertUnwindSafe<Arc<Objects>>);

    impl AsRef<[f64]> for Table {
        fn as_ref(&self) -> &[f64] {
            if let Objects::Points(points) = &**self.0 { points.as_slice() } else { &[] }
        }
    }

    let Objects::Points(points) = &**objects else { return Ok((**objects).clone()) };
    let table = Box::new(Table(AssertUnwindSafe(Arc::clone(objects))));
    Matrix::from_loan(points.rows(), points.columns(), table).map(Objects::Points)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct KeptKernel {
    /// The kernel of each object with itself, which new objects are taken to share.
    pub diagonal: f64,
    /// Whether any new value above the diagonal counts as equal to it, as in old models.
    pub clips: bool,
}

/// The reference rows under their measure. They are only ever read, and clones share them.
#[derive(Clone)]
pub(super) struct BoundRows(pub Arc<AssertUnwindSafe<Box<dyn Rows>>>);

impl fmt::Debug for BoundRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoundRows").finish_non_exhaustive()
    }
}

/// The part of a model that is set aside before the analysis consumes the objects.
pub(crate) struct Reference {
    pub(super) kept: Kept,
    pub(super) steps: Steps,
    pub(super) seed: u64,
    /// Whether the model is the purpose of the analysis.
    pub(super) is_required: bool,
}

impl Reference {
    /// The reference if a model is wanted, or why there can be none. Also returns the context, less the
    /// memory that the copy of the objects takes.
    pub fn if_wanted(
        wanted: Wanted,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<(Option<Result<Self>>, Context)> {
        let is_matrix = dataset.objects.are_a_matrix();
        let size = if is_matrix || wanted == Wanted::No { 0.0 } else { dataset.footprint() };
        // Saving the model takes as much again.
        reserve(cx, 2.0 * size, "keeping the objects in a model", "take a sample")?;
        let reference = match wanted {
            Wanted::No => None,
            Wanted::IfPossible => Some(Self::new(dataset, recipe, cx)),
            Wanted::Required => {
                Some(Ok(Self { is_required: true, ..Self::new(dataset, recipe, cx)? }))
            }
        };
        Ok((reference, holding(cx, size)))
    }

    /// The objects, unless a matrix was given in their place.
    pub fn objects(&self) -> Option<&Objects> {
        self.kept.objects()
    }

    fn new(dataset: &Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        recipe.require_extension()?;
        let description = &dataset.description;
        let kept = match &dataset.objects {
            Objects::Distances(_) if description.kind == InputKind::Squared => Kept::Squared,
            Objects::Distances(_) => Kept::Distances,
            Objects::Kernel(kernel) => {
                let diagonal =
                    kernel.constant_diagonal().map_err(|error| description.explain(error))?;
                Kept::Kernel(KeptKernel { diagonal, clips: false })
            }
            Objects::Points(points) => Kept::of(Objects::Points(copy_of(points, cx)?)),
            Objects::Views(views) => {
                if let Some(view) = views.iter().find(|view| view.objects.are_a_matrix()) {
                    let error = invalid_parameter!(
                        "a view that is a matrix cannot be extended to new objects"
                    );
                    return Err(error
                        .or("give the objects that it comes from")
                        .within(&view.description.name));
                }
                Kept::of(dataset.objects.clone())
            }
            objects => Kept::of(objects.clone()),
        };
        Ok(Self { kept, steps: recipe.steps.clone(), seed: recipe.seed, is_required: false })
    }
}
