//! The object at the centre of each group.

use sch_base::notice::Notice;
use sch_base::{Context, Result};
use sch_mds::Map;
use serde::Serialize;

use super::centres::{Centres, Centring, prepared_copy};
use super::dry_run::dry_run;
use super::overview_map::overview_map;
use crate::dataset::{Dataset, Description, Groups, Labels, Objects};
use crate::space::{Provenance, Recipe, Space};

/// How to find barycentres.
#[derive(Clone, Debug, Default)]
pub struct BarycentreRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// Whether objects that cannot be drawn are to get a map to be shown on.
    pub wants_map: bool,
}

/// What a [`BarycentreRequest`] gives.
#[derive(Debug)]
pub struct BarycentreOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The centre of each group, or of all the objects.
    pub centres: Centres,
    /// The first two principal coordinates, if they were wanted.
    pub map: Option<Map>,
}

/// The results of a [`BarycentreOutcome`] by name. Each has an entry for each group.
#[derive(Debug, Serialize)]
pub struct BarycentreSummary<'a> {
    groups: &'a [String],
    barycentres: &'a Centres,
    objectives: &'a [f64],
    /// The numbers of members.
    pub sizes: Vec<usize>,
    /// If the centres are members, their ids.
    pub medoids: Option<Vec<String>>,
}

impl BarycentreOutcome {
    /// The results by name.
    pub fn summary(&self) -> BarycentreSummary<'_> {
        let centres = &self.centres;
        BarycentreSummary {
            groups: &centres.names,
            barycentres: centres,
            objectives: &centres.objectives,
            sizes: centres.members.iter().map(Vec::len).collect(),
            medoids: centres.medoid_ids(),
        }
    }
}

impl BarycentreRequest {
    /// Finds the barycentres.
    ///
    /// # Errors
    /// If the recipe does not apply, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<BarycentreOutcome> {
        let dataset = self.recipe.steps.without_shallow_objects(dataset, None, cx)?;
        let (prepared, cx) = prepared_copy(&dataset, &self.recipe, cx)?;
        let space = Space::for_queries(dataset, &self.recipe, &cx)?;
        self.of_space(&space, prepared).map_err(|error| space.description.explain(error))
    }

    fn of_space(&self, space: &Space, prepared: Dataset) -> Result<BarycentreOutcome> {
        let (names, members, left_out) = groups_of(&space.description);
        let (centring, note) = Centring::of(space, &self.recipe);
        if matches!(centring, Centring::Medoid(None)) {
            space.require_unsaturated()?;
        }
        let is_drawn =
            matches!(prepared.objects, Objects::Points(_) | Objects::Series(_) | Objects::Sets(_));
        let wants_map = self.wants_map && !is_drawn;
        let make_map =
            |cx: &Context| overview_map(space, space.untransformed(), self.recipe.seed, cx);
        if wants_map {
            space.require_unsaturated()?;
            dry_run(&space.cx, make_map)?;
        }
        let centres = Centres::new(names, members, prepared, space, &centring, None)?;
        let map = if wants_map { make_map(&space.cx)? } else { None };
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(left_out.into_iter().chain(note));
        Ok(BarycentreOutcome { provenance, centres, map })
    }
}

/// The names and the members of the groups, or else of all. An object without a label is in none, which a notice says.
fn groups_of(about: &Description) -> (Vec<String>, Vec<Vec<usize>>, Vec<Notice>) {
    let are_groups = |labels: &&Labels| {
        !labels.are_targets && labels.values.iter().any(|label| !label.is_empty())
    };
    let Some(labels) = about.labels.as_ref().filter(are_groups) else {
        return (vec!["all".to_owned()], vec![Vec::from_iter(0..about.ids.len())], Vec::new());
    };
    let (groups, labelled, left_out) = Groups::of(labels, &about.ids);
    let mut members = vec![Vec::new(); groups.names.len()];
    for (object, group) in labelled.into_iter().zip(groups.members) {
        members[group].push(object);
    }
    (groups.names, members, Vec::from_iter(left_out))
}
