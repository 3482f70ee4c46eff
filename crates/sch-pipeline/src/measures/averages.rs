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
        let group = select(objects, members);
        let average_from =
            |start| cost.barycentre(&Vec::from_iter(&group), start, *loss, MOST_STEPS, cx);
        let losses_of = |centre| cost.losses(std::slice::from_ref(centre), &group, *loss, cx);

        // An average that smooths, as that of exact transport does, may be worse than the medoid. One that
        // has all but reached the least loss can lose only to a member that is next to it.
        let medoid = if cost.finds_global_minimum() {
            None
        } else {
            Some(&objects[self.collection.medoid(members, MOST_STARTS, cx)?.0])
        };
        let average = average_from(medoid.unwrap_or(&group[0]))?;
        let of_average = losses_of(&average)?;
        let nearest = of_average.row(0).iter().copied().enumerate().reduce(lesser);
        let rival = medoid.unwrap_or(&group[nearest.map_or(0, |(position, _)| position)]);
        let total = |losses: &Matrix| losses.row(0).iter().sum::<f64>();
        let (better, _) = lesser((0, total(&losses_of(rival)?)), (1, total(&of_average)));
        Ok([rival, &average][better].clone())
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
