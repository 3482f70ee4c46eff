//! What a model keeps of the fitted objects, and the distances from new objects to those.

use std::borrow::Cow;
use std::sync::OnceLock;

use sch_base::notice::Notice;
use sch_base::resources::budget::{holding, reserve};
use sch_base::text::Rounded;
use sch_base::tiles::evaluate;
use sch_base::way_out::Setting;
use sch_base::{
    Context, Cross, CrossDistances, Geometry, Matrix, Result, invalid_data, invalid_parameter,
};

use crate::dataset::{
    Dataset, Description, InputKind, Objects, align_features, match_names, row_numbers,
};
use crate::measures::Embedded;
use crate::preparation::Steps;
use crate::space::{Paired, Recipe, Space, mean_over_draws, pair_up};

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

#[derive(Clone, Debug)]
pub(super) enum Kept {
    Objects(Objects),
    /// Of a matrix, only what its numbers were.
    Distances,
    Squared,
    Kernel(KeptKernel),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct KeptKernel {
    /// The kernel of each object with itself, which new objects are taken to share.
    pub diagonal: f64,
    /// Whether any new value above the diagonal counts as equal to it, as in old models.
    pub clips: bool,
}

impl KeptKernel {
    /// The share by which rounding may lift a value above the diagonal.
    const HARMLESS_EXCESS: f64 = 0.01;

    /// Refuses a value that no object with this diagonal can have.
    fn require_below_diagonal(&self, values: &Matrix) -> Result<()> {
        let most = self.diagonal + Self::HARMLESS_EXCESS * self.diagonal.abs();
        match values.as_slice().iter().position(|value| *value > most) {
            Some(k) if !self.clips => Err(invalid_data!(
                "their kernel is {}, above the {} of each fitted object with itself",
                Rounded(values.as_slice()[k]),
                Rounded(self.diagonal)
            )
            .or("compute and normalise it as the fitted kernel was")
            .at_pair(k / values.columns(), k % values.columns())),
            _ => Ok(()),
        }
    }
}

/// The part of a model that is set aside before the analysis takes the objects over.
pub(crate) struct Reference {
    pub(super) kept: Kept,
    pub(super) steps: Steps,
    pub(super) seed: u64,
}

impl Reference {
    /// Also returns the context less the memory that the copy of the objects, and saving it, take.
    pub fn if_wanted(
        wanted: Wanted,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<(Option<Result<Self>>, Context)> {
        let is_matrix = matches!(dataset.objects, Objects::Distances(_) | Objects::Kernel(_));
        let size = if is_matrix || wanted == Wanted::No { 0.0 } else { dataset.working_size() };
        reserve(cx, 2.0 * size, "keeping the objects in a model", "take a sample")?;
        let reference = (wanted != Wanted::No).then(|| {
            recipe.require_extension()?;
            let kept = match &dataset.objects {
                Objects::Distances(_) if dataset.description.kind == InputKind::Squared => {
                    Kept::Squared
                }
                Objects::Distances(_) => Kept::Distances,
                Objects::Kernel(kernel) => {
                    let diagonal = kernel.constant_diagonal();
                    let diagonal = diagonal.map_err(|error| dataset.description.explain(error))?;
                    Kept::Kernel(KeptKernel { diagonal, clips: false })
                }
                objects => Kept::Objects(objects.clone()),
            };
            Ok(Self { kept, steps: recipe.steps.clone(), seed: recipe.seed })
        });
        match reference {
            Some(Err(refusal)) if wanted == Wanted::Required => Err(refusal),
            reference => Ok((reference, holding(cx, size))),
        }
    }
}

/// Something that is done with the squared distances from new objects to the fitted ones.
pub(super) type Apply<'a> = &'a dyn Fn(&dyn Cross, &Context) -> Result<Matrix>;

impl Kept {
    /// Applies it. The description is of the new objects that could be compared, and has every notice.
    pub fn with_distances(
        &self,
        fitted: &Description,
        recipe: &Recipe,
        embedded: &OnceLock<Embedded>,
        new: Dataset,
        apply: Apply<'_>,
        cx: &Context,
    ) -> Result<(Matrix, Description)> {
        let (cx, mut about) = (&holding(cx, new.working_size()), new.description.clone());
        let found = match (self, embedded.get()) {
            // The steps for series and sets fit nothing.
            (Self::Objects(_), Some(embedded)) => align_features(new, fitted, cx).and_then(|new| {
                let (_, others) = recipe.steps.fit(new.objects, &about, recipe.seed, cx)?;
                Ok((apply(&embedded.query(others, cx)?, cx)?, Vec::new()))
            }),
            (Self::Objects(objects), None) => {
                let reference =
                    Cow::Owned(Dataset { description: fitted.clone(), objects: objects.clone() });
                let paired = pair_up(new, reference, recipe, true, cx)?;
                about = paired.new.description.clone();
                of_objects(paired, embedded, apply, cx)
            }
            _ => self.of_matrix(fitted, recipe, new, apply, cx),
        };
        let (values, notices) = found.map_err(|error| about.explain_against(error, fitted))?;
        about.notices.extend(notices);
        Ok((values, about))
    }

    fn of_matrix(
        &self,
        fitted: &Description,
        recipe: &Recipe,
        new: Dataset,
        apply: Apply<'_>,
        cx: &Context,
    ) -> Result<(Matrix, Vec<Notice>)> {
        if new.description.takes_absent_as_zero {
            return Err(invalid_parameter!(
                "the model was fitted on a matrix, which has no features to be absent"
            )
            .or(Setting::Absent.after("leave out")));
        }
        let table = new.objects.densified(cx)?.into_points()?;
        let columns =
            columns_by_id(&fitted.ids, new.description.features.as_deref(), table.columns())?;
        let values = Matrix::from_fn(table.rows(), columns.len(), |i, j| table[(i, columns[j])]);
        let (distances, is_clipped) = match *self {
            Self::Kernel(kernel) => {
                kernel.require_below_diagonal(&values)?;
                let geometry = recipe.geometry.unwrap_or(Geometry::Feature);
                CrossDistances::from_kernel(values, kernel.diagonal, geometry, cx)?
            }
            Self::Squared => (CrossDistances::from_squared(values, cx)?, false),
            _ => (CrossDistances::from_distances(values, cx)?, false),
        };
        let warning = || {
            Notice::warning(
                "some kernel values are above the fitted diagonal, and count as equal to it",
            )
        };
        Ok((apply(&distances, cx)?, Vec::from_iter(is_clipped.then(warning))))
    }
}

fn of_objects(
    paired: Paired<'_>,
    embedded: &OnceLock<Embedded>,
    apply: Apply<'_>,
    cx: &Context,
) -> Result<(Matrix, Vec<Notice>)> {
    let (new, reference, recipe) =
        (paired.new.objects, paired.reference.into_owned(), &paired.recipe);
    if recipe.steps.repeats().is_some() {
        let mut draw = |own: &Recipe, cx: &Context| {
            let space = Space::with_faults(reference.clone(), own, cx)?;
            let squared = evaluate::rows(&space.query(new.clone())?, 0..new.count(), &space.cx)?;
            Ok((squared, space.measure))
        };
        let mean = mean_over_draws(recipe, reference.working_size(), &mut draw, cx)?;
        return Ok((apply(&CrossDistances::from_squared(mean, cx)?, cx)?, Vec::new()));
    }
    let space = Space::with_faults(reference, recipe, cx)?;
    if let Some(own) = space.base.embedded() {
        embedded.get_or_init(|| own);
    }
    Ok((apply(&space.plain_query(new)?, &space.cx)?, space.base.notices().collect()))
}

/// The column of each fitted object: by id or, where either side has none, by position.
fn columns_by_id(ids: &[String], names: Option<&[String]>, width: usize) -> Result<Vec<usize>> {
    let places = match_names(names.unwrap_or_default(), ids)?;
    let from_zero = |all: &[String]| all.iter().zip(0..).all(|(name, k)| *name == k.to_string());
    let is_unnamed = (*ids == row_numbers(ids.len()) || from_zero(ids))
        && (names.is_some_and(from_zero) || places.iter().all(Option::is_none));
    match places.iter().position(Option::is_none) {
        None => Ok(places.into_iter().flatten().collect()),
        Some(k) if names.is_some() && !is_unnamed => Err(invalid_data!(
            "there is no column {:?}",
            ids[k]
        )
        .or(
            "a model of a matrix needs a row for each new object, and a column for each fitted one",
        )),
        Some(_) if width == ids.len() => Ok((0..width).collect()),
        Some(_) => Err(invalid_data!(
            "it has {width} columns of numbers, but needs one for each of the {} fitted objects",
            ids.len()
        )),
    }
}
