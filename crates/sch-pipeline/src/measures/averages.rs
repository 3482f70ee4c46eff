//! The barycentres of objects of any type, behind one interface.

use sch_base::{Context, Cost, Matrix, Result};
use sch_combinatorial::Barycentres;

use super::costs::{Compared, Costs, lesser};
use crate::dataset::{Objects, select};

const MOST_STEPS: usize = 100;
/// A descent starts from the best of at most so many members.
pub(crate) const MOST_STARTS: usize = 256;

/// The reverse of an [`Extract`](super::costs::Extract).
pub(crate) type Pack<C> = fn(Vec<<C as Cost>::Object>) -> Result<Objects>;

/// Objects that can be averaged.
pub(crate) trait Averages {
    /// How, in words.
    fn method(&self) -> &'static str;

    /// That of each group.
    fn barycentres(&self, groups: &[Vec<usize>], cx: &Context) -> Result<Objects>;

    /// From each centre to each of some other objects, or else of its own.
    fn losses(&self, centres: Objects, others: Option<Objects>, cx: &Context) -> Result<Matrix>;

    /// From these of its objects as centres: the final centres, each object's cluster, and the objective.
    fn k_means(&self, starts: &[usize], cx: &Context) -> Result<(Objects, Vec<usize>, f64)>;
}

pub(super) struct Averaged<'a, C: Cost> {
    pub compared: &'a Compared<C>,
    pub method: &'static str,
    pub pack: Pack<C>,
}

impl<C: Barycentres<Object: Clone + Sync> + 'static> Averages for Averaged<'_, C> {
    fn method(&self) -> &'static str {
        self.method
    }

    fn barycentres(&self, groups: &[Vec<usize>], cx: &Context) -> Result<Objects> {
        let Compared { cost, objects, .. } = self.compared;
        let of_group = |members: &Vec<usize>| {
            let (medoid, members) = (
                &objects[self.compared.medoid(members, MOST_STARTS, cx)?.0],
                select(objects, members),
            );
            let centre = cost.barycentre(
                &Vec::from_iter(&members),
                medoid,
                self.compared.loss,
                MOST_STEPS,
                cx,
            )?;
            // An average that smooths, as that of exact transport does, may be the worse of the two.
            let both = [medoid.clone(), centre];
            let losses = cost.losses(&both, &members, self.compared.loss, cx)?;
            let [before, after] = [0, 1].map(|k| (k, losses.row(k).iter().sum::<f64>()));
            Ok(both[lesser(before, after).0].clone())
        };
        (self.pack)(groups.iter().map(of_group).collect::<Result<_>>()?)
    }

    fn losses(&self, centres: Objects, others: Option<Objects>, cx: &Context) -> Result<Matrix> {
        let Compared { cost, objects, extract, .. } = self.compared;
        let others = others.map(extract).transpose()?;
        cost.losses(&extract(centres)?, others.as_ref().unwrap_or(objects), self.compared.loss, cx)
    }

    fn k_means(&self, starts: &[usize], cx: &Context) -> Result<(Objects, Vec<usize>, f64)> {
        let Compared { cost, objects, .. } = self.compared;
        let found = cost.k_means(objects, select(objects, starts), self.compared.loss, cx)?;
        Ok(((self.pack)(found.centres().to_vec())?, found.clusters().to_vec(), found.objective()))
    }
}
