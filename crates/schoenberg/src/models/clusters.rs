//! Finding groups.

use std::ops::RangeInclusive;

use sch_cluster::Clustering;
use sch_pipeline::analyses::cluster::ClusterRequest;
use sch_pipeline::model::{Learned, Wanted};
use sch_pipeline::spec::ClusterMethod;

use super::shared::{Applied, Fitted, Model, Predict, Wrapper};
use crate::choice::choose;
use crate::dataset::Dataset;
use crate::error::{Notice, Result};
use crate::params::{Fit, HasOptions, Params};

/// Clusters by k-means, medoids, barycentres or linkage, which new objects can join.
///
/// Clusters are numbered from 0, where the command numbers them from 1.
///
/// ```
/// use schoenberg::prelude::*;
///
/// let points = Dataset::from_rows(&[[0.0], [1.0], [2.0], [10.0], [11.0]])?;
/// let clusters = Clusters::params().method("ward").count(2).fit(&points)?;
/// assert_eq!(clusters.clusters(), [0, 0, 0, 1, 1]);
/// assert_eq!(clusters.predict(&Dataset::from_rows(&[[9.0]])?)?.clusters, [1]);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clusters {
    fitted: Fitted,
}

/// The [`Clusters`] that new objects join.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClusterPrediction {
    /// Each object's id.
    pub ids: Vec<String>,
    /// Each object's cluster, from 0.
    pub clusters: Vec<usize>,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {
    method: Option<String>,
    counts: Option<RangeInclusive<usize>>,
}

impl Clusters {
    /// The default settings, which are those of `sch cluster`.
    pub fn params() -> Params<Self> {
        Params::default()
    }

    /// The cluster of each of the [fitted objects](Model::ids), from 0.
    pub fn clusters(&self) -> &[usize] {
        self.clustering().clusters()
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.clustering().count()
    }

    /// The library's result, with the silhouettes and any medoids or tree.
    pub fn clustering(&self) -> &Clustering {
        self.fitted.learned().clustering().expect("it wraps a clustering")
    }
}

impl HasOptions for Clusters {
    type Options = ClusterOptions;
}

/// # For clusters
impl Params<Clusters> {
    /// `"kmeans"`, which is the default, `"medoids"`, `"barycentres"`, or the linkage `"ward"`, `"average"`,
    /// `"complete"` or `"single"`.
    pub fn method(mut self, name: impl Into<String>) -> Self {
        self.options.method = Some(name.into());
        self
    }

    /// The number of clusters.
    pub fn count(self, count: usize) -> Self {
        self.counts(count..=count)
    }

    /// The numbers of clusters among which the mean silhouette picks. If they start from 1, there is one
    /// cluster unless a test finds a valley in the density. The default is `1..=10`, widened as needed.
    pub fn counts(mut self, counts: RangeInclusive<usize>) -> Self {
        self.options.counts = Some(counts);
        self
    }

    fn request(&self) -> sch_core::Result<ClusterRequest> {
        let method = choose("the method", self.options.method.as_deref(), ClusterMethod::NAMED)?;
        Ok(ClusterRequest {
            recipe: self.fixed_recipe()?,
            method: method.unwrap_or(ClusterRequest::default().method),
            counts: self.options.counts.clone(),
            model: Wanted::Required,
            ..ClusterRequest::default()
        })
    }
}

impl Fit for Params<Clusters> {
    type Fitted = Clusters;

    fn fit(&self, dataset: &Dataset) -> Result<Clusters> {
        dataset.require_no_weights("a clustering")?;
        let request = self.request()?;
        let objects = dataset.copy_for(&request.recipe)?;
        let outcome = request.run(objects, &self.cx).map_err(|error| dataset.error(error))?;
        let model = outcome.model.expect("a model was asked for")?;
        Ok(Clusters { fitted: Fitted::new(model, &outcome.provenance, dataset, &self.cx) })
    }
}

impl Predict for Clusters {
    type Prediction = ClusterPrediction;

    fn predict(&self, new: &Dataset) -> Result<ClusterPrediction> {
        let Applied { ids, prediction, notices, .. } = self.fitted.apply(new)?;
        Ok(ClusterPrediction { ids, clusters: prediction.clusters(), notices })
    }
}

impl Model for Clusters {}

impl Wrapper for Clusters {
    fn wrap(fitted: Fitted) -> Result<Self> {
        match fitted.learned() {
            Learned::Clusters(_) | Learned::Barycentres(..) => Ok(Self { fitted }),
            _ => Err(fitted.is_not_a("clustering")),
        }
    }

    fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    fn fitted_mut(&mut self) -> &mut Fitted {
        &mut self.fitted
    }
}
