//! Clusters of the objects.

use std::ops::RangeInclusive;

use sch_base::notice::Notice;
use sch_base::resources::budget::room;
use sch_base::text::percent;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::listed_rows;
use sch_base::way_out::Setting;
use sch_base::{Context, ErrorKind, Pairwise, Result};
use sch_cluster::{Clustering, Linkage, Method, adjusted_rand};
use sch_core::internal::linalg::symmetric_eigen;
use sch_core::internal::{ZERO_EIGENVALUE, centre};
use sch_mds::{Map, Mds, Solver};

use crate::dataset::{Dataset, Description};
use crate::measures::evenly;
use crate::model::{Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe, Space, rounding};
use crate::spec::ClusterMethod;

/// The most objects among which negative eigenvalues are looked for.
const MOST_CHECKED: usize = 500;
/// Beyond the first number of objects, the map of the clusters has the second number of landmarks.
const LANDMARK_MAP: (usize, usize) = (5000, 500);

/// How to cluster.
#[derive(Clone, Debug)]
pub struct ClusterRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The method.
    pub method: ClusterMethod,
    /// The numbers of clusters to choose among, if not 2 to 10.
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
    /// The first two principal coordinates, if they were wanted.
    pub map: Option<Map>,
    /// If one was wanted, the model, or why there can be none.
    pub model: Option<Result<Model>>,
}

impl ClusterRequest {
    /// Finds the clusters.
    ///
    /// # Errors
    /// If the recipe does not apply, there are fewer distinct objects than clusters, or the work is beyond
    /// a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<ClusterOutcome> {
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let (reference, cx) = Reference::if_wanted(self.model, &dataset, &self.recipe, cx)?;
        let space = Space::new(dataset, &self.recipe, &cx)?;
        let mut outcome =
            self.of_space(&space).map_err(|error| space.description.explain(error))?;
        let learned = || Learned::Clusters(outcome.clustering.clone());
        outcome.model = reference.map(|own| Model::new(own?, &space, learned()));
        Ok(outcome)
    }

    fn of_space(&self, space: &Space) -> Result<ClusterOutcome> {
        let n = space.description.ids.len();
        // The clusters may need a second matrix, to work in.
        let has_room = 2.2 * (n as f64).powi(2) < room(&space.cx);
        let (stored, cx) =
            space.stored_if_costly(has_room && space.untransformed().coordinates().is_none())?;
        let source = stored.as_ref().map_or(space.untransformed(), |own| own as &dyn Pairwise);
        let method = match self.method {
            ClusterMethod::KMeans => Method::k_means(),
            ClusterMethod::Medoids => Method::medoids(),
            ClusterMethod::Tree(linkage) => Method::linkage(linkage),
        };
        let method = self.counts.clone().into_iter().fold(method, Method::clusters);
        let clustering =
            method.transform(space.transform.clone()).seed(self.recipe.seed).fit(source, &cx)?;

        let mut provenance = space.provenance(&space.transform);
        if !provenance.guaranteed
            && matches!(self.method, ClusterMethod::KMeans | ClusterMethod::Tree(Linkage::Ward))
        {
            provenance.notices.extend(self.not_euclidean(
                space,
                source,
                provenance.has_root_cure,
                &cx,
            )?);
        }
        if let Some(measure) = space.measure.as_ref().filter(|own| own.uses_labels()) {
            let warning = Notice::warning(format!(
                "{measure} is fitted to the labels, so the clusters will tend to repeat them"
            ));
            provenance.notices.push(warning.or(Setting::Measure.to("mahalanobis")));
        }
        let solver = if n > LANDMARK_MAP.0 && source.coordinates().is_none() {
            Solver::Landmark(LANDMARK_MAP.1)
        } else {
            Solver::Auto
        };
        let mds =
            Mds::new(2).solver(solver).transform(space.transform.clone()).seed(self.recipe.seed);
        let map = (self.wants_map && n > 1).then(|| mds.fit(source, &cx)).transpose()?;
        let adjusted_rand = agreement(&space.description, clustering.clusters())?;
        Ok(ClusterOutcome { provenance, clustering, adjusted_rand, map, model: None })
    }

    /// A warning if a sample of the objects has a negative eigenvalue that rounding does not explain.
    fn not_euclidean(
        &self,
        space: &Space,
        source: &dyn Pairwise,
        has_cure: bool,
        cx: &Context,
    ) -> Result<Option<Notice>> {
        let (sample, source) = (evenly(source.objects(), MOST_CHECKED), space.transform.of(source));
        let mut products =
            match listed_rows(&SomeColumns { source: &source, columns: &sample }, &sample, cx) {
                Err(error) if error.kind() == ErrorKind::OverBudget => return Ok(None),
                found => found?,
            };
        centre(&mut products, &vec![1.0 / sample.len() as f64; sample.len()], -0.5);
        let eigen = symmetric_eigen(products, Some(cx))?;
        let noise =
            rounding(space, space.description.precision)?.eigenvalue_allowance(sample.len());
        let least = eigen.values[sample.len() - 1];
        Ok((least < -noise.max(ZERO_EIGENVALUE * eigen.norm())).then(|| {
            let (name, size) = (self.method.name(), percent(-least / eigen.values[0]));
            let warning = Notice::warning(format!(
                "{name} is meant for Euclidean distances, but these are not: a negative eigenvalue is {size} of the first"
            ));
            let cure = Setting::Transform.to("power:0.5").then("first, which provably cures that");
            has_cure.then_some(cure).into_iter().fold(warning, Notice::or)
                .or("take the method medoids or average")
                .or(Setting::Check.after("compare the repairs with"))
        }))
    }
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
