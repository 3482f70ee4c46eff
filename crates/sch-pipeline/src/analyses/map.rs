//! A map of the objects, by weighted multidimensional scaling.

use sch_base::notice::Notice;
use sch_base::text::{Rounded, counted, percent};
use sch_base::vectors::largest_magnitude;
use sch_base::way_out::Setting;
use sch_base::{Context, Result};
use sch_core::internal::ZERO_EIGENVALUE;
use sch_core::{Distribution, Weights};
use sch_mds::{Map, Mds, Solver};

use crate::dataset::Dataset;
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe, Space, rounding};

/// How to make a map.
#[derive(Clone, Debug)]
pub struct MapRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The number of axes, or `None` for all.
    pub axes: Option<usize>,
    /// The solver.
    pub solver: Solver,
    /// The tolerance of the iterative solver.
    pub tolerance: Option<f64>,
    /// The column of weights.
    pub weights: Option<String>,
    /// The column of masses whose barycentre is the origin.
    pub origin: Option<String>,
    /// The number of eigenvalues that a scree plot needs.
    pub scree: Option<usize>,
    /// Whether the map is to take new objects.
    pub model: Wanted,
}

/// What a [`MapRequest`] gives.
#[derive(Debug)]
pub struct MapOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The map.
    pub map: Map,
    /// If one was wanted, the model, or why there can be none.
    pub model: Option<Result<Model>>,
}

impl MapRequest {
    /// Makes the map.
    ///
    /// # Errors
    /// If the recipe or the weights do not apply, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<MapOutcome> {
        let (reference, cx) = Reference::if_wanted(self.model, &dataset, &self.recipe, cx)?;
        let space = Space::new(dataset, &self.recipe, &cx)?;
        let map = self.fit(&space).map_err(|error| space.description.explain(error))?;
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(self.about_axes(&map).chain(self.not_euclidean(&map, &space)?));
        let model =
            reference.map(|own| own.map(|own| Model::new(own, &space, Learned::Map(map.clone()))));
        Ok(MapOutcome { provenance, map, model })
    }

    fn fit(&self, space: &Space) -> Result<Map> {
        let mut mds = self.axes.map_or_else(Mds::all_axes, Mds::new).solver(self.solver);
        if let Some(name) = &self.weights {
            mds = mds.weights(space.description.column(name, Weights::new)?);
        }
        if let Some(name) = &self.origin {
            mds = mds.origin(space.description.column(name, Distribution::new)?);
        }
        mds = self
            .scree
            .into_iter()
            .fold(self.tolerance.into_iter().fold(mds, Mds::tolerance), Mds::scree);
        mds.transform(space.transform.clone())
            .seed(self.recipe.seed)
            .fit(space.untransformed(), &space.cx)
    }

    fn about_axes(&self, map: &Map) -> impl Iterator<Item = Notice> {
        let axes = map.eigenvalues().len();
        let fewer = match self.axes {
            _ if axes == 0 => Some(Notice::warning(
                "all the objects that have weight coincide, so the map has no axes",
            )),
            Some(asked) if axes < asked => {
                let (positive, has) = (
                    counted(axes, "eigenvalue is", "eigenvalues are"),
                    counted(axes, "axis", "axes"),
                );
                Some(Notice::note(format!(
                    "only {positive} positive, so the map has {has} and not {asked}"
                )))
            }
            _ => None,
        };
        fewer.into_iter().chain(map.diagnostics().tied_at_last_axis().then(|| {
            Notice::note(format!(
                "axis {axes} ties with the next, so another map would be just as good"
            ))
            .or(Setting::Axes.after("ask for more axes with"))
        }))
    }

    /// A warning about negative eigenvalues, unless the rounding of the input explains them.
    fn not_euclidean(&self, map: &Map, space: &Space) -> Result<Option<Notice>> {
        let Some(least) = map.diagnostics().negative_eigenvalue() else { return Ok(None) };
        let (about, n) = (&space.description, space.description.ids.len());
        // The weights scale an eigenvalue of the scalar products by at most the heaviest of them.
        let heaviest = |name: &String| {
            about.column(name, |own| Ok(largest_magnitude(&own) / own.iter().sum::<f64>()))
        };
        let heaviest = self.weights.as_ref().map_or(Ok(1.0 / n as f64), heaviest)?;
        let noise = heaviest * rounding(space, about.precision)?.eigenvalue_allowance(n);
        let zero = noise.max(ZERO_EIGENVALUE * largest_magnitude(map.spectrum()));
        let count = map.spectrum().iter().filter(|value| **value < -zero).count();
        let negative = match map.diagnostics().solver() {
            Solver::Dense => {
                format!("{} negative, down to", counted(count, "eigenvalue is", "eigenvalues are"))
            }
            _ => "there is a negative eigenvalue of about".to_owned(),
        };
        Ok((least < -noise).then(|| {
            let (value, size) = (Rounded(least), percent(-least / map.spectrum()[0]));
            Notice::warning(format!(
                "the distances are not Euclidean: {negative} {value}, {size} of the first"
            ))
            .or(Setting::Check.after("").then("tells why, and compares the repairs"))
        }))
    }
}
