//! Clusters of the objects.

use std::ops::RangeInclusive;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::room;
use sch_base::{Context, Pairwise, Result};
use sch_cluster::{Clustering, Dendrogram, Merge, Method, Origin, Table, adjusted_rand};
use sch_mds::Map;
use serde::{Serialize, Serializer};

use super::centres::{Centres, Centring, prepared_copy};
use super::cluster_origin::{TestedRows, is_normalised_kernel};
use super::dry_run::dry_run;
use super::invented_groups::refuse_if_invented;
use super::overview_map::overview_map;
use crate::dataset::{Dataset, Description, Objects, row_numbers};
use crate::measures::{Averages, MOST_STARTS};
use crate::model::{AtHand, Learned, Model, Reference, Wanted};
use crate::space::{Provenance, Recipe, Space};
use crate::spec::ClusterMethod;

/// The distances are stored if there is room for this many matrices, as a method may need a second one to work in.
const MATRICES_TO_STORE: f64 = 2.2;
/// A tree holds half of the matrix at most. The whole is stored for it only if a map of so few objects needs it too.
const MOST_STORED_FOR_TREE: usize = 5000;
/// Objectives of k-means that differ by less than this share are equal, so that rounding does not pick the run.
const TIE: f64 = 1e-9;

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
    /// Whether the silhouettes of points are left to [`with_silhouettes`], if there is a model to compute them from.
    pub postpones_silhouettes: bool,
}

impl Default for ClusterRequest {
    /// k-means, which chooses the number of clusters.
    fn default() -> Self {
        Self {
            recipe: Recipe::default(),
            method: ClusterMethod::KMeans,
            counts: None,
            wants_map: false,
            model: Wanted::No,
            postpones_silhouettes: false,
        }
    }
}

/// What a [`ClusterRequest`] gives.
#[derive(Debug)]
pub struct ClusterOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The method that was asked for.
    pub method: ClusterMethod,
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

/// The results of a [`ClusterOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct ClusterSummary<'a> {
    /// The objects.
    pub ids: &'a [String],
    /// The cluster of each, from 1.
    pub clusters: Vec<usize>,
    method: &'a str,
    objective: f64,
    silhouette: f64,
    sweep: Vec<TriedCount>,
    valley_test: Option<ValleySummary>,
    medoids: Option<Vec<&'a String>>,
    barycentres: Option<&'a Centres>,
    /// The two parts, the height and the size of each merge of a tree.
    merges: Option<Vec<(usize, usize, f64, usize)>>,
    /// The tree, if the method builds one.
    pub newick: Option<Newick<'a>>,
    adjusted_rand: Option<f64>,
    guaranteed: bool,
}

/// A tree with the names of its objects, which is made into text only if that is asked for.
#[derive(Debug)]
pub struct Newick<'a>(&'a Dendrogram, &'a [String]);

impl Newick<'_> {
    /// The text.
    ///
    /// # Errors
    /// If there is not one name for each object.
    pub fn text(&self) -> Result<String> {
        self.0.to_newick(self.1)
    }
}

impl Serialize for Newick<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text().map_err(serde::ser::Error::custom)?)
    }
}

#[derive(Debug, Serialize)]
struct TriedCount {
    clusters: usize,
    silhouette: f64,
}

#[derive(Debug, Serialize)]
struct ValleySummary {
    p: f64,
    objects: usize,
    uniform_clouds: usize,
}

impl ClusterOutcome {
    /// The results by name.
    pub fn summary(&self) -> ClusterSummary<'_> {
        let clustering = &self.clustering;
        let ids = &self.provenance.description.ids;
        let tree = clustering.tree().map(|(_, tree)| tree);
        let row =
            |merge: &Merge| (merge.parts()[0], merge.parts()[1], merge.height(), merge.size());
        let tried = |&(clusters, silhouette): &(usize, f64)| TriedCount { clusters, silhouette };
        ClusterSummary {
            ids,
            clusters: clustering.clusters().iter().map(|cluster| cluster + 1).collect(),
            method: self.method.name(),
            objective: clustering.objective(),
            silhouette: clustering.silhouette(),
            sweep: clustering.trials().iter().map(tried).collect(),
            valley_test: clustering.valley_test().map(|test| ValleySummary {
                p: test.p(),
                objects: test.objects(),
                uniform_clouds: test.clouds(),
            }),
            medoids: clustering.medoids().map(|medoids| medoids.iter().map(|&i| &ids[i]).collect()),
            barycentres: self.centres.as_ref(),
            merges: tree.map(|tree| tree.merges().iter().map(row).collect()),
            newick: tree.map(|tree| Newick(tree, ids)),
            adjusted_rand: self.adjusted_rand,
            guaranteed: self.provenance.guaranteed,
        }
    }
}

impl ClusterRequest {
    /// Finds the clusters.
    ///
    /// # Errors
    /// If the recipe does not apply or would invent groups, there are fewer distinct objects than clusters,
    /// or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<ClusterOutcome> {
        let dataset = self.recipe.steps.without_shallow_objects(dataset, None, cx)?;
        let (reference, mut cx) = Reference::if_wanted(self.model, &dataset, &self.recipe, cx)?;
        let mut prepared = None;
        if self.method == ClusterMethod::Barycentres {
            let (copy, beside_copy) = prepared_copy(&dataset, &self.recipe, &cx)?;
            prepared = Some(copy);
            cx = beside_copy;
        }
        // One cluster is tested against several only if both are allowed.
        let is_tested =
            self.counts.as_ref().is_none_or(|counts| counts.contains(&1) && counts.contains(&2));
        let rows = if is_tested { TestedRows::of(&dataset, &self.recipe, &cx)? } else { None };
        let cx = cx.beside(&rows);
        let space = Space::new(dataset, &self.recipe, &cx)?;
        // A model has the objects, but neither a repair of their distances nor what barycentres start from.
        let postpones_silhouettes = self.postpones_silhouettes
            && matches!(reference, Some(Ok(_)))
            && space.repaired.is_none()
            && prepared.is_none();
        let outcome = self.of_space(&space, prepared, rows.as_ref(), postpones_silhouettes);
        let mut outcome = outcome.map_err(|error| space.description.explain(error))?;
        outcome.model = reference.map(|reference| {
            Model::new(reference?, &space, self.learned(&outcome, &space), AtHand::default())
        });
        Ok(outcome)
    }

    /// What a model keeps. Only averages are kept as objects, as any other centre follows from the distances.
    fn learned(&self, outcome: &ClusterOutcome, space: &Space) -> Learned {
        let (centring, _) = Centring::of(space, &self.recipe);
        let centres = outcome.centres.as_ref().and_then(|centres| centres.objects.as_ref());
        let clustering = outcome.clustering.clone();
        match (centring, centres) {
            (Centring::Averages(_), Some(centres)) => {
                Learned::Barycentres(clustering, centres.clone())
            }
            _ => Learned::Clusters(clustering),
        }
    }

    fn method_for(&self, centring: &Centring<'_>, space: &Space) -> Method {
        let mut method = match (self.method, centring) {
            (ClusterMethod::Medoids, _) | (ClusterMethod::Barycentres, Centring::Medoid(_)) => {
                Method::medoids()
            }
            (ClusterMethod::KMeans | ClusterMethod::Barycentres, _) => Method::k_means(),
            (ClusterMethod::Tree(linkage), _) => Method::linkage(linkage),
        };
        if let Some(counts) = &self.counts {
            method = method.clusters(counts.clone());
        }
        method.transform(space.transform.clone()).seed(self.recipe.seed)
    }

    fn of_space(
        &self,
        space: &Space,
        prepared: Option<Dataset>,
        rows: Option<&TestedRows>,
        postpones_silhouettes: bool,
    ) -> Result<ClusterOutcome> {
        refuse_if_invented(space)?;
        let n = space.description.ids.len();
        if self.wants_map {
            dry_run(&space.cx, |cx| {
                overview_map(space, space.untransformed(), self.recipe.seed, cx)
            })?;
        }
        let has_room = MATRICES_TO_STORE * (n as f64).powi(2) < room(&space.cx);
        let is_tree = matches!(self.method, ClusterMethod::Tree(_));
        let is_read_often = !is_tree || (self.wants_map && n <= MOST_STORED_FOR_TREE);
        let (stored, cx) = space.stored_if_costly(
            is_read_often && has_room && space.untransformed().coordinates().is_none(),
        )?;
        let source =
            stored.as_ref().map_or(space.untransformed(), |stored| stored as &dyn Pairwise);
        let (centring, note) = match Centring::of(space, &self.recipe) {
            // The medoids of a clustering go by distances.
            (Centring::Medoid(_), note) => (Centring::Medoid(None), note),
            others => others,
        };
        let method = self.method_for(&centring, space).postpone_silhouettes(postpones_silhouettes);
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
                let (refined, barycentres) =
                    self.about_averages(clustering, &**averages, space, source, &cx)?;
                clustering = refined;
                found = Some(barycentres);
            }
            let names = row_numbers(clustering.count());
            let members = members_of(&clustering);
            centres = Some(Centres::new(names, members, prepared, space, &centring, found)?);
        }

        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(note.filter(|_| centres.is_some()));
        let map =
            if self.wants_map { overview_map(space, source, self.recipe.seed, &cx)? } else { None };
        let adjusted_rand = agreement(&space.description, clustering.clusters())?;
        Ok(ClusterOutcome {
            provenance,
            method: self.method,
            clustering,
            adjusted_rand,
            centres,
            map,
            model: None,
        })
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
        let costs = space.base.costs().expect("only costs have averages");
        let count = start.count();
        let medoid = |members: &Vec<usize>| Ok(costs.medoid(members, MOST_STARTS, cx)?.0);
        let first_starts: Vec<usize> =
            members_of(&start).iter().map(medoid).collect::<Result<_>>()?;
        let by_medoids =
            Method::medoids().clusters(count..=count).seed(self.recipe.seed).fit(source, cx)?;
        let mut best = averages.k_means(&first_starts, cx)?;
        if let Some(second_starts) = by_medoids.medoids()
            && second_starts.iter().any(|medoid| !first_starts.contains(medoid))
        {
            let (_, _, first_objective) = best;
            let (centres, clusters, objective) = averages.k_means(second_starts, cx)?;
            if objective + TIE * objective.abs() < first_objective {
                best = (centres, clusters, objective);
            }
        }
        let (centres, clusters, objective) = best;
        let (clustering, order) = start.regrouped(&clusters, objective, source, cx)?;
        Ok((clustering, centres.select(&order, cx)?))
    }
}

/// A model of clusters, with the silhouettes that its fit has postponed.
///
/// # Errors
/// If the work is beyond a budget.
pub fn with_silhouettes(model: &Model, cx: &Context) -> Result<Model> {
    let mut completed = model.clone();
    if let (Learned::Clusters(clustering), Some(objects)) =
        (&mut completed.learned, model.objects())
    {
        let fitted = Dataset { description: model.description.clone(), objects: objects.clone() };
        let space = Space::with_faults(fitted, &model.recipe, cx)?;
        clustering.complete(space.untransformed(), model.recipe.seed, &space.cx)?;
    }
    Ok(completed)
}

fn members_of(clustering: &Clustering) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); clustering.count()];
    for (object, &cluster) in clustering.clusters().iter().enumerate() {
        members[cluster].push(object);
    }
    members
}

/// The adjusted Rand index of the clusters and the labels, if two or more objects have one.
fn agreement(about: &Description, clusters: &[usize]) -> Result<Option<f64>> {
    let Some(labels) = about.labels.as_ref().filter(|labels| !labels.are_targets) else {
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
