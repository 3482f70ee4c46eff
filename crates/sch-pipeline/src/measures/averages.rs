//! The barycentres of objects of any type, behind one interface.

use sch_base::{Context, Cost, Matrix, Result};
use sch_combinatorial::Barycentres;

use super::collection::{Collection, lesser};
use crate::dataset::{Objects, select};

/// The descent to a barycentre stops after so many steps.
const MOST_STEPS: usize = 100;
/// Other starts take so many steps each, and only the one that is then best goes on.
const TRIAL_STEPS: usize = 3;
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
        let all = &Vec::from_iter(&group);
        let descend = |start: &C::Object, steps| cost.barycentre(all, start, *loss, steps, cx);
        if cost.finds_global_minimum() {
            return descend(&group[0], MOST_STEPS);
        }
        let best_of = |mut centres: Vec<C::Object>| -> Result<C::Object> {
            let losses = cost.losses(&centres, &group, *loss, cx)?;
            let totals = losses.iter_rows().map(|row| row.iter().sum::<f64>());
            let best = totals.enumerate().reduce(lesser).map_or(0, |(position, _)| position);
            Ok(centres.swap_remove(best))
        };

        // An average that smooths, as that of exact transport does, may be worse than the medoid.
        let medoid = &objects[self.collection.medoid(members, MOST_STARTS, cx)?.0];
        let mut centres = vec![medoid.clone(), descend(medoid, MOST_STEPS)?];
        let other_starts = cost.other_starts(all, medoid);
        if !other_starts.is_empty() {
            let trials = other_starts.iter().map(|start| descend(start, TRIAL_STEPS));
            centres.push(descend(&best_of(trials.collect::<Result<_>>()?)?, MOST_STEPS)?);
        }
        best_of(centres)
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
