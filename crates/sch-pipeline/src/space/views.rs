//! Fitting each view of some objects, and adding up their squared distances.

use sch_base::buffers::Footprint;
use sch_base::resources::budget::holding;
use sch_base::text::{Rounded, counted};
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::vectors::total;
use sch_base::{
    Context, Cross, Error, Geometry, Guarantee, Pairwise, Result, Tile, Tiling, invalid_data,
    invalid_parameter,
};
use sch_core::{Distribution, Sum, dispersion};

use super::base::Base;
use crate::dataset::{Dataset, Description, Objects, align_features, evenly};
use crate::measures::{Bound, Fit, Measure, Negatives, Rows, Views};
use crate::preparation::Fitted;
use crate::settings;

/// An inertia that would take more operations than this comes from a sample of the rows of the matrix.
const MOST_WORK_FOR_INERTIA: f64 = 1e10;
const FEWEST_SAMPLED_ROWS: usize = 100;

/// A view with its measure fitted.
pub(super) struct FittedView {
    pub fit: Fit,
    pub about: Description,
    pub geometry: Option<Geometry>,
}

/// One term of the sum.
struct Term {
    base: Base,
    prepared: Fitted,
    about: Description,
}

/// The squared distances of all the views together.
struct Joined {
    sum: Sum<Term>,
    /// Whether the views are the same objects under several measures.
    shares_objects: bool,
}

/// Adds up the views. `given` has any weights, and any inertias that were fitted before.
pub(super) fn add_up(
    fitted: Vec<FittedView>,
    given: &Views,
    shares_objects: bool,
    negatives: Negatives,
    cx: &Context,
) -> Result<Fit> {
    let count = fitted.len();
    let mut views = Views { weights: given.weights.clone(), ..Views::default() };
    let mut terms = Vec::new();
    let mut descriptions = Vec::new();
    let mut all_notices = Vec::new();
    for (position, FittedView { fit, about, geometry }) in fitted.into_iter().enumerate() {
        let Fit { measure, bound, prepared, words, notices, .. } = fit;
        let explain = |error| about.explain(error);
        if let Some(measure) = measure.as_ref().filter(|measure| measure.uses_labels()) {
            let error = invalid_parameter!("{measure} cannot be one of several views");
            return Err(error.or(settings::MEASURE.to("learned")));
        }
        let (base, _) =
            Base::new(bound, geometry, negatives, about.precision, cx).map_err(explain)?;
        let inertia = match given.inertias.get(position) {
            Some(inertia) => *inertia,
            None => inertia_of(base.source(), cx).map_err(explain)?,
        };
        let weight = given.weight(position, count);
        let name = measure
            .as_ref()
            .filter(|_| shares_objects)
            .map_or(about.name.clone(), Measure::to_string);
        let of_view = if shares_objects { String::new() } else { format!(" of {name}") };
        descriptions.push(format!("{words}{of_view} (weight {})", Rounded(weight)));
        all_notices
            .extend(notices.into_iter().chain(base.notices()).map(|notice| notice.within(&name)));
        views.measures.push(measure);
        views.inertias.push(inertia);
        views.names.push(if views.names.contains(&name) {
            format!("{name} ({})", position + 1)
        } else {
            name
        });
        terms.push((weight / inertia, Term { base, prepared, about }));
    }
    Ok(Fit {
        measure: views.measures.remove(0),
        bound: Bound::Rows(Box::new(Joined { sum: Sum::new(terms)?, shares_objects })),
        prepared: Fitted::default(),
        words: descriptions.join(" and "),
        notices: all_notices,
        views,
    })
}

/// Half of the mean squared distance, which must be above 0 for a view to be scaled by it.
pub(crate) fn inertia_of(source: &dyn Pairwise, cx: &Context) -> Result<f64> {
    let objects = source.objects();
    let affordable = (MOST_WORK_FOR_INERTIA / (objects as f64 * source.work_per_entry())) as usize;
    let rows = evenly(objects, affordable.max(FEWEST_SAMPLED_ROWS));
    let inertia = if rows.len() == objects || source.coordinates().is_some() {
        dispersion(source, &Distribution::uniform(objects)?, cx)?
    } else {
        let totals = reduce_rows(source, &rows, 1, cx, |_, strip, totals| {
            totals.iter_mut().zip(strip.iter_rows()).for_each(|(sum, row)| *sum = total(row));
            Ok(())
        })?;
        0.5 * total(totals.as_slice()) / (rows.len() as f64 * objects as f64)
    };
    if !(inertia.is_normal() && inertia > 0.0) {
        return Err(invalid_data!("all its objects are alike, so it cannot be scaled as a view")
            .or("leave it out"));
    }
    Ok(inertia)
}

impl Rows for Joined {
    fn distances_from(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        let terms = self.sum.terms();
        let cx = &holding(cx, queries.footprint());
        let of_terms: Vec<Result<Box<dyn Cross>>> = match queries {
            Objects::Views(views) if views.len() == terms.len() && !self.shares_objects => terms
                .iter()
                .zip(views)
                .map(|((_, term), view)| term.aligned_query(view, cx))
                .collect(),
            Objects::Views(views) => return Err(other_count(views.len(), terms.len())),
            objects if self.shares_objects => {
                terms.iter().map(|(_, term)| term.query(objects.clone(), cx)).collect()
            }
            _ => return Err(other_count(1, terms.len())),
        };
        let weighted = terms.iter().zip(of_terms).map(|((weight, _), query)| Ok((*weight, query?)));
        Ok(Box::new(Sum::new(weighted.collect::<Result<_>>()?)?))
    }
}

fn other_count(given: usize, fitted: usize) -> Error {
    let views = counted(given, "view", "views");
    invalid_data!("it has {views}, but the objects that it is compared with have {fitted}")
        .or(settings::ALSO.after("give the same views, in one order, with"))
}

impl Term {
    fn aligned_query(&self, view: Dataset, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        let about = view.description.clone();
        let aligned =
            align_features(view, &self.about, cx).map_err(|error| about.explain(error))?;
        self.query(aligned.objects, cx).map_err(|error| about.explain_against(error, &self.about))
    }

    fn query(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        self.base.query(self.prepared.apply(queries, cx)?, cx)
    }
}

/// Makes a type the source that an expression of it gives.
macro_rules! forward_source {
    ($type:ty, |$own:ident| $source:expr) => {
        impl Cross for $type {
            fn shape(&$own) -> (usize, usize) {
                $source.shape()
            }

            fn fill(&$own, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
                $source.fill(tile, cx)
            }

            fn work_per_entry(&$own) -> f64 {
                $source.work_per_entry()
            }

            fn tiling(&$own) -> Tiling {
                $source.tiling()
            }
        }

        impl Pairwise for $type {
            fn guarantee(&$own) -> Guarantee {
                $source.guarantee()
            }
        }
    };
}

forward_source!(Term, |self| self.base.source());
forward_source!(Joined, |self| self.sum);
