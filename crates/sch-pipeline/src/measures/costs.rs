//! Costs on objects of any type, behind one interface.

use std::ops::Range;
use std::sync::Arc;

use sch_base::resources::budget::{Lease, sharing};
use sch_base::resources::parallel;
use sch_base::{Bounded, Tiling, invalid_parameter};
use sch_combinatorial::{Barycentres, ExpectedMapping, Gradient, Gradients, Loss, Mappings};
use sch_core::{
    Context, Cost, Cross, Error, Geometry, KernelSpace, Matrix, Pairwise, Quantity, Result, Tally,
    tabulate,
};

use super::averages::{Averaged, Averages, Pack};
use super::descriptor::Bound;
use super::scales::evenly;
use crate::dataset::{Objects, select};

/// Takes a cost's own type of object out of what was read.
pub(crate) type Extract<C> = fn(Objects) -> Result<Vec<<C as Cost>::Object>>;

/// What becomes of a squared distance that is clearly negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Negatives {
    Refused,
    SetToZero,
}

/// A cost, with the objects that it was fitted on.
pub(crate) trait Costs {
    fn temperature(&self) -> f64;

    /// Whether the kernel is proven positive definite on its own objects and these others.
    fn is_positive_definite(&self, others: Option<&Objects>) -> bool;

    /// A quantity from some of the other objects, or of its own, to all of its own.
    fn table(
        &self,
        quantity: Quantity,
        others: Option<Objects>,
        rows: Range<usize>,
        cx: &Context,
    ) -> Result<Matrix>;

    fn space(
        &self,
        geometry: Geometry,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Box<dyn CostSpace>>;

    fn default_geometry(&self) -> Geometry;

    /// That between two of its objects, if it has mappings.
    fn mapping(&self, pair: [usize; 2], cx: &Context) -> Option<Result<ExpectedMapping>>;

    /// That of each other object with its own in the same place. A single object goes with all.
    fn gradients(&self, others: Objects, loss: Loss, cx: &Context) -> Result<Vec<Gradient>>;

    /// What a centre minimises.
    fn loss(&self) -> Loss;

    /// Among so many of these members at most, the one of least mean loss to all, with that mean.
    fn medoid(&self, members: &[usize], most: usize, cx: &Context) -> Result<(usize, f64)>;

    fn averages(&self) -> Option<Box<dyn Averages + '_>>;
}

/// A [`KernelSpace`] of any type.
pub(crate) trait CostSpace: Pairwise {
    fn query(&self, others: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>>;
    fn tally(&self) -> Tally;
}

type OfPair<C, T> = fn(&C, &<C as Cost>::Object, &<C as Cost>::Object, Loss, &Context) -> Result<T>;
type Averager<C> = Box<dyn Fn(&Compared<C>) -> Box<dyn Averages + '_>>;

/// A cost with its objects, and what it can do besides comparing them.
pub(crate) struct Compared<C: Cost> {
    pub(super) cost: Arc<C>,
    pub(super) objects: Vec<C::Object>,
    pub(super) extract: Extract<C>,
    pub(super) loss: Loss,
    mapping: Option<OfPair<C, ExpectedMapping>>,
    gradient: Option<OfPair<C, Gradient>>,
    averager: Option<Averager<C>>,
    /// The memory that the cost itself takes.
    _lease: Option<Lease>,
}

impl<C: Cost<Object: Clone + Sync> + 'static> Compared<C> {
    pub fn new(cost: C, objects: Objects, extract: Extract<C>) -> Result<Self> {
        let (objects, cost) = (extract(objects)?, Arc::new(cost));
        Ok(Self {
            cost,
            objects,
            extract,
            loss: Loss::Cost,
            mapping: None,
            gradient: None,
            averager: None,
            _lease: None,
        })
    }

    /// Keeps this memory counted for as long as the cost lives.
    pub fn leasing(self, lease: Lease) -> Self {
        Self { _lease: Some(lease), ..self }
    }

    pub fn mapped(self) -> Self
    where
        C: Mappings,
    {
        Self { mapping: Some(|cost, x, y, _, cx| cost.expected_mapping(x, y, cx)), ..self }
    }

    pub fn differentiable(self) -> Self
    where
        C: Gradients,
    {
        Self { gradient: Some(C::gradient), ..self.mapped() }
    }

    pub fn centred_by(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// `method` is for the report.
    pub fn averaged(self, method: &'static str, pack: Pack<C>) -> Self
    where
        C: Barycentres,
    {
        Self {
            averager: Some(Box::new(move |compared| Box::new(Averaged { compared, method, pack }))),
            ..self
        }
    }

    pub fn bound(self) -> Bound {
        Bound::Costs(Box::new(self))
    }
}

impl<C: Cost<Object: Clone + Sync> + 'static> Costs for Compared<C> {
    fn temperature(&self) -> f64 {
        self.cost.temperature()
    }

    fn is_positive_definite(&self, others: Option<&Objects>) -> bool {
        let proven = || {
            let others = others.cloned().map(self.extract).transpose()?.unwrap_or_default();
            let prepared =
                self.objects.iter().chain(&others).map(|object| self.cost.prepare(object));
            let prepared: Vec<C::Prepared> = prepared.collect::<Result<_>>()?;
            Ok::<_, Error>(self.cost.is_positive_definite(&prepared.iter().collect::<Vec<_>>()))
        };
        self.temperature() > 0.0 && proven().unwrap_or(false)
    }

    fn table(
        &self,
        quantity: Quantity,
        others: Option<Objects>,
        rows: Range<usize>,
        cx: &Context,
    ) -> Result<Matrix> {
        let others = others.map(self.extract).transpose()?;
        tabulate(
            &self.cost,
            quantity,
            &others.as_ref().unwrap_or(&self.objects)[rows],
            &self.objects,
            cx,
        )
    }

    fn space(
        &self,
        geometry: Geometry,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Box<dyn CostSpace>> {
        let space = KernelSpace::new(Arc::clone(&self.cost), &self.objects, geometry, cx)?;
        let space = if negatives == Negatives::Refused { space.refusing_negative() } else { space };
        Ok(Box::new(AnySpace { space, extract: self.extract }))
    }

    fn default_geometry(&self) -> Geometry {
        self.cost.default_geometry()
    }

    fn mapping(&self, [i, j]: [usize; 2], cx: &Context) -> Option<Result<ExpectedMapping>> {
        let (map, prepare) = (self.mapping?, |k: usize| {
            self.cost.prepare(&self.objects[k]).map_err(|error| error.at_object(k))
        });
        let of_both = |_| {
            map(&self.cost, &self.objects[i], &self.objects[j], Loss::Cost, cx)
                .map_err(|error| error.at_pair(i, j))
        };
        Some(prepare(i).and_then(|_| prepare(j)).and_then(of_both))
    }

    fn gradients(&self, others: Objects, loss: Loss, cx: &Context) -> Result<Vec<Gradient>> {
        let gradient = self.gradient.ok_or_else(|| {
            invalid_parameter!("only series and sets of points have gradients")
                .or("take the measure soft-dtw, dtw, gak, assignment, transport or sinkhorn")
        })?;
        let (cost, own, others) = (&*self.cost, &self.objects, (self.extract)(others)?);
        parallel::map(cx, 0..own.len().max(others.len()), |k| {
            let (i, j) = (k % others.len(), k % own.len());
            gradient(cost, &others[i], &own[j], loss, cx).map_err(|error| error.at_pair(i, j))
        })
    }

    fn loss(&self) -> Loss {
        self.loss
    }

    fn medoid(&self, members: &[usize], most: usize, cx: &Context) -> Result<(usize, f64)> {
        /// Beyond this many members, the table of costs is made in parts of at most its square.
        const SIDE: usize = 2000;
        let (all, candidates) = (select(&self.objects, members), evenly(members.len(), most));
        let cost = &*self.cost;
        let halves = match self.loss {
            Loss::Divergence => {
                let scratch = |x| cost.prepare(x).map_or(0.0, |x| cost.scratch(&x, &x));
                let cx = &sharing(cx, 0.0, all.iter().map(scratch).fold(0.0, f64::max));
                parallel::map(cx, &all, |x| Ok(0.5 * cost.between(x, x, cx)?))?
            }
            _ => vec![0.0; all.len()],
        };
        let (mut best, common) = ((members[0], f64::INFINITY), halves.iter().sum::<f64>());
        for part in candidates.chunks((SIDE * SIDE / all.len()).max(1)) {
            let some = (part.len() < all.len()).then(|| select(&all, part));
            let costs =
                tabulate(&self.cost, Quantity::Cost, some.as_ref().unwrap_or(&all), &all, cx)?;
            let means = part.iter().zip(costs.iter_rows()).map(|(&k, row)| {
                (members[k], (row.iter().sum::<f64>() - common) / all.len() as f64 - halves[k])
            });
            best = means.fold(best, lesser);
        }
        Ok(best)
    }

    fn averages(&self) -> Option<Box<dyn Averages + '_>> {
        self.averager.as_ref().map(|of| of(self))
    }
}

/// The one with the lesser mean. Where only rounding tells them apart, it is the earlier on every machine.
pub(crate) fn lesser(earlier: (usize, f64), later: (usize, f64)) -> (usize, f64) {
    if later.1 + 1e-12 * later.1.abs() < earlier.1 { later } else { earlier }
}

struct AnySpace<C: Cost> {
    space: KernelSpace<Arc<C>>,
    extract: Extract<C>,
}

impl<C: Cost> Cross for AnySpace<C> {
    fn shape(&self) -> (usize, usize) {
        self.space.shape()
    }

    fn fill(&self, tile: &mut sch_core::Tile<'_>, cx: &Context) -> Result<()> {
        self.space.fill(tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.space.work_per_entry()
    }

    fn tiling(&self) -> Tiling {
        self.space.tiling()
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        self.space.bounded()
    }
}

impl<C: Cost> Pairwise for AnySpace<C> {
    fn guarantee(&self) -> sch_core::Guarantee {
        self.space.guarantee()
    }
}

impl<C: Cost> CostSpace for AnySpace<C> {
    fn query(&self, others: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.space.query(&(self.extract)(others)?, cx)?))
    }

    fn tally(&self) -> Tally {
        self.space.tally()
    }
}
