//! The barycentres of objects of any type, behind one interface.

use sch_base::{Context, Cost, Matrix, Result};
use sch_combinatorial::Barycentres;

use super::collection::{Collection, lesser};
use crate::dataset::{Objects, select};

/// The descent to a barycentre stops after so many steps.
const MOST_STEPS: usize = 100;
/// A descent starts from the best of at most so many members.
pub(crate) const MOST_STARTS: usize = 256;

/// The reverse of an [`Extract`](super::collection::Extract).
pub(super) type Pack<C> = fn(Vec<<C as Cost>::Object>) -> Result<Objects>;

/// Fitted objects that can be averaged.
pub(crate) trait Averages {
    /// How they are averaged, in words.
    fn method(&self) -> &'static str;

    /// The barycentre of each group of fitted objects.
    fn barycentres(&self, groups: &[Vec<usize>], cx: &Context) -> Result<Objects>;

    /// The loss from each centre to each query, or else to each fitted object.
    fn losses(&self, centres: Objects, queries: Option<Objects>, cx: &Context) -> Result<Matrix>;

    /// k-means from these fitted objects as centres. Returns the final centres, each object's
    /// cluster, and the objective.
    fn k_means(&self, starts: &[usize], cx: &Context) -> Result<(Objects, Vec<usize>, f64)>;
}

/// The [`Averages`] of a cost that has barycentres.
pub(super) struct Averaged<'a, C: Cost> {
    pub collection: &'a Collection<C>,
    pub method: &'static str,
    pub pack: Pack<C>,
}

impl<C: Barycentres<Object: Clone + Sync>> Averaged<'_, C> {
    fn barycentre(&self, members: &[usize], cx: &Context) -> Result<C::Object> {
        let Collection { cost, objects, loss, .. } = self.collection;
        let (position, _) = self.collection.medoid(members, MOST_STARTS, cx)?;
        let medoid = &objects[position];
        let members = select(objects, members);
        let average = cost.barycentre(&Vec::from_iter(&members), medoid, *loss, MOST_STEPS, cx)?;

        // An average that smooths, as that of exact transport does, may be worse than the medoid.
        let candidates = [medoid.clone(), average];
        let losses = cost.losses(&candidates, &members, *loss, cx)?;
        let with_total_loss = |k: usize| (k, losses.row(k).iter().sum::<f64>());
        let (better, _) = lesser(with_total_loss(0), with_total_loss(1));
        Ok(candidates[better].clone())
    }
}

impl<C: Barycentres<Object: Clone + Sync>> Averages for Averaged<'_, C> {
    fn method(&self) -> &'static str {
        self.method
    }

    fn barycentres(&self, groups: &[Vec<usize>], cx: &Context) -> Result<Objects> {
        let centres = groups.iter().map(|members| self.barycentre(members, cx));
        (self.pack)(centres.collect::<Result<_>>()?)
    }

    fn losses(&self, centres: Objects, queries: Option<Objects>, cx: &Context) -> Result<Matrix> {
        let Collection { cost, objects, extract, loss } = self.collection;
        let queries = queries.map(extract).transpose()?;
        cost.losses(&extract(centres)?, queries.as_ref().unwrap_or(objects), *loss, cx)
    }

    fn k_means(&self, starts: &[usize], cx: &Context) -> Result<(Objects, Vec<usize>, f64)> {
        let Collection { cost, objects, loss, .. } = self.collection;
        let found = cost.k_means(objects, select(objects, starts), *loss, cx)?;
        let centres = (self.pack)(found.centres().to_vec())?;
        Ok((centres, found.clusters().to_vec(), found.objective()))
    }
}
