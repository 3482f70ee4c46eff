//! The interface of a cost with its objects, which hides the type of both.

use std::ops::Range;

use sch_base::{Context, Cross, Geometry, Matrix, Pairwise, Quantity, Result};
use sch_combinatorial::{ExpectedMapping, Gradient, Loss};
use sch_core::Tally;

use super::averages::Averages;
use crate::dataset::Objects;

/// What becomes of a squared distance that is clearly negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Negatives {
    Refused,
    SetToZero,
}

/// A cost, with the objects that it was fitted on.
pub(crate) trait Costs: Send + Sync {
    /// The T of the kernel exp(−cost/T). At 0 there is no kernel.
    fn temperature(&self) -> f64;

    /// Whether the kernel is proven positive definite on the fitted objects and these queries.
    fn is_positive_definite(&self, queries: Option<&Objects>) -> bool;

    /// A quantity from these `rows` of the queries to all the fitted objects. Without queries, the
    /// rows are fitted objects too.
    fn table(
        &self,
        quantity: Quantity,
        queries: Option<Objects>,
        rows: Range<usize>,
        cx: &Context,
    ) -> Result<Matrix>;

    /// The squared distances among the fitted objects, in this geometry.
    fn space(
        &self,
        geometry: Geometry,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Box<dyn CostSpace>>;

    fn default_geometry(&self) -> Geometry;

    /// The mapping between two fitted objects, if the cost has mappings.
    fn mapping(&self, pair: [usize; 2], cx: &Context) -> Option<Result<ExpectedMapping>>;

    /// The gradient for each query and the fitted object at the same position. A single object on
    /// either side goes with all those of the other.
    fn gradients(&self, queries: Objects, loss: Loss, cx: &Context) -> Result<Vec<Gradient>>;

    /// What a centre minimises.
    fn loss(&self) -> Loss;

    /// The member of least mean loss to all the members, with that mean. At most `most_candidates`
    /// evenly spaced members are tried.
    fn medoid(
        &self,
        members: &[usize],
        most_candidates: usize,
        cx: &Context,
    ) -> Result<(usize, f64)>;

    /// Its barycentres, if the cost has any.
    fn averages(&self) -> Option<Box<dyn Averages + '_>>;
}

/// A [`KernelSpace`](sch_core::KernelSpace) of any type.
pub(crate) trait CostSpace: Pairwise {
    /// The squared distances from these queries to the fitted objects.
    fn query(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>>;

    /// How many of the pairs computed so far were negative or saturated.
    fn tally(&self) -> Tally;
}
