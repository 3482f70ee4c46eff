//! Clusters of the objects.

use std::ops::RangeInclusive;

use sch_base::resources::budget::{holding, room};
use sch_base::{Context, Pairwise, Result};
use sch_cluster::{Clustering, Method, Origin, Table, adjusted_rand};
use sch_mds::{Map, Mds, Solver};

use super::barycentre::{Centres, Centring, prepared_copy};
use super::cluster_origin::{TestedRows, is_normalised_kernel};
use super::dry_run::dry_run;
use super::invented_groups::refuse_if_invented;
use crate::dataset::{Dataset, Description, Objects, row_numbers};
use crate::measures::{Averages, MOST_STARTS};
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe, Space};
use crate::spec::ClusterMethod;

/// Beyond the first number of objects, the map of the clusters has the second number of landmarks.
const LANDMARK_MAP: (usize, usize) = (5000, 500);

/// How to cluster.
#[derive(Clone, Debug)]
pub struct ClusterRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The method.
    pub method: ClusterMethod,
    /// The numbers of clusters to choose among, if not those of [`Method::clusters`] by default.
    pub counts: Option<RangeInclusive<usize>>,
    /// Whether the outcome is to have a map to draw the clusters on.
    pub wants_map: bool,
    /// Whether the clusters are to take new objects.
    pub model: Wanted,
}

/// What a [`ClusterRequest`] gives.
#[derive(Debug)]
pub struct ClusterOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The clusters.
    pub clustering: Clustering,
    /// Their agreement with the labels, among the objects that have one.
    pub adjusted_rand: Option<f64>,
    /// For the method of barycentres, those.
    pub centres: Option<Centres>,
    /// The first two principal coordinates, if they were wanted.
    pub map: Option<Map>,
    /// If one was wanted, the model, or why there can be none.
    pub model: Option<Result<Model>>,
}

impl ClusterRequest {
    /// Finds the clusters.
    ///
    /// # Errors
    /// If the recipe does not apply or would invent groups, there are fewer distinct objects than clusters,
    /// or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<ClusterOutcome> {
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let (reference, cx) = Reference::if_wanted(self.model, &dataset, &self.recipe, cx)?;
        let copy = (self.method == ClusterMethod::Barycentres)
            .then(|| prepared_copy(&dataset, &self.recipe, &cx));
        let (prepared, less) = copy.transpose()?.unzip();
        let cx = less.unwrap_or(cx);
        let is_tested = self.counts.as_ref().is_none_or(|own| own.contains(&1) && own.contains(&2));
        let rows = match is_tested {
            true => TestedRows::of(&dataset, &self.recipe, &cx)?,
            false => None,
        };
        let cx = holding(&cx, rows.as_ref().map_or(0.0, TestedRows::size));
        let space = Space::new(dataset, &self.recipe, &cx)?;
        let outcome = self.of_space(&space, prepared, rows.as_ref());
        let mut outcome = outcome.map_err(|error| space.description.explain(error))?;
        let is_averaged = matches!(Centring::of(&space, &self.recipe).0, Centring::Averages(_));
        let learned = || match outcome.centres.as_ref().and_then(|own| own.objects.clone()) {
            Some(centres) if is_averaged => {
                Learned::Barycentres(outcome.clustering.clone(), centres)
            }
            _ => Learned::Clusters(outcome.clustering.clone()),
        };
        outcome.model = reference.map(|own| Model::new(own?, &space, learned()));
        Ok(outcome)
    }

    fn of_space(
        &self,
        space: &Space,
        prepared: Option<Dataset>,
        rows: Option<&TestedRows>,
    ) -> Result<ClusterOutcome> {
        refuse_if_invented(space)?;
        let n = space.description.ids.len();
        if self.wants_map {
            dry_run(&space.cx, |cx| map_of(space, space.untransformed(), self.recipe.seed, cx))?;
        }
        // The clusters may need a second matrix, to work in.
        let has_room = 2.2 * (n as f64).powi(2) < room(&space.cx);
        let (stored, cx) =
            space.stored_if_costly(has_room && space.untransformed().coordinates().is_none())?;
        let source = stored.as_ref().map_or(space.untransformed(), |own| own as &dyn Pairwise);
        let (centring, note) = match Centring::of(space, &self.recipe) {
            // The medoids of a clustering go by distances.
            (Centring::Medoid(_), note) => (Centring::Medoid(None), note),
            others => others,
        };
        let method = match (self.method, &centring) {
            (ClusterMethod::Medoids, _) | (ClusterMethod::Barycentres, Centring::Medoid(_)) => {
                Method::medoids()
            }
            (ClusterMethod::KMeans | ClusterMethod::Barycentres, _) => Method::k_means(),
            (ClusterMethod::Tree(linkage), _) => Method::linkage(linkage),
        };
        let method = self.counts.clone().into_iter().fold(method, Method::clusters);
        let method = method.transform(space.transform.clone()).seed(self.recipe.seed);
        let query = rows.map(|rows| move |others| rows.query(others, space));
        let origin = match rows.zip(query.as_ref()) {
            _ if is_normalised_kernel(space) => Origin::NormalisedKernel,
            Some((TestedRows { objects, values, .. }, query)) => {
                Origin::Table(Table { objects, values, query })
            }
            None => Origin::Unknown,
        };
        let mut clustering = method.fit_knowing(source, origin, &cx)?;
        let mut centres = None;
        if let Some(prepared) = prepared {
            let mut found = None;
            if let Centring::Averages(averages) = &centring {
                let (refined, own) =
                    self.about_averages(clustering, &**averages, space, source, &cx)?;
                (clustering, found) = (refined, Some(own));
            }
            let (names, members) = (row_numbers(clustering.count()), members_of(&clustering));
            centres = Some(Centres::new(names, members, prepared, space, &centring, found)?);
        }

        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(note.filter(|_| centres.is_some()));
        let map = self
            .wants_map
            .then(|| map_of(space, source, self.recipe.seed, &cx))
            .transpose()?
            .flatten();
        let adjusted_rand = agreement(&space.description, clustering.clusters())?;
        Ok(ClusterOutcome { provenance, clustering, adjusted_rand, centres, map, model: None })
    }

    /// The better of two runs of k-means about barycentres: from the medoids of these clusters, and from
    /// those that the method of medoids finds.
    fn about_averages(
        &self,
        start: Clustering,
        averages: &dyn Averages,
        space: &Space,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<(Clustering, Objects)> {
        let (costs, count) = (space.base.costs().expect("only costs have averages"), start.count());
        let medoid = |members: &Vec<usize>| Ok(costs.medoid(members, MOST_STARTS, cx)?.0);
        let first: Vec<usize> = members_of(&start).iter().map(medoid).collect::<Result<_>>()?;
        let second =
            Method::medoids().clusters(count..=count).seed(self.recipe.seed).fit(source, cx)?;
        let mut best = averages.k_means(&first, cx)?;
        if let Some(medoids) =
            second.medoids().filter(|own| own.iter().any(|medoid| !first.contains(medoid)))
        {
            let other = averages.k_means(medoids, cx)?;
            best = if other.2 + 1e-9 * other.2.abs() < best.2 { other } else { best };
        }
        let (clustering, order) = start.regrouped(&best.1, best.2, source, cx)?;
        Ok((clustering, best.0.select(&order, cx)?))
    }
}

fn members_of(clustering: &Clustering) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); clustering.count()];
    clustering.clusters().iter().enumerate().for_each(|(i, &own)| members[own].push(i));
    members
}

/// Two principal coordinates to draw the objects on, if there are several. `source` is untransformed.
pub(super) fn map_of(
    space: &Space,
    source: &dyn Pairwise,
    seed: u64,
    cx: &Context,
) -> Result<Option<Map>> {
    let solver = if source.objects() > LANDMARK_MAP.0 && source.coordinates().is_none() {
        Solver::Landmark(LANDMARK_MAP.1)
    } else {
        Solver::Auto
    };
    let mds = Mds::new(2).solver(solver).transform(space.transform.clone()).seed(seed);
    (source.objects() > 1).then(|| mds.fit(source, cx)).transpose()
}

fn agreement(about: &Description, clusters: &[usize]) -> Result<Option<f64>> {
    let Some(labels) = about.labels.as_ref().filter(|own| !own.are_targets) else {
        return Ok(None);
    };
    let (names, groups) = labels.groups();
    let labelled = groups
        .into_iter()
        .zip(clusters.iter().copied())
        .filter(|(group, _)| !names[*group].is_empty());
    let (groups, clusters): (Vec<usize>, Vec<usize>) = labelled.unzip();
    (groups.len() > 1).then(|| adjusted_rand(&groups, &clusters)).transpose()
}
