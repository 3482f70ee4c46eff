//! Costs on objects of any type, behind one interface.

use std::ops::Range;
use std::sync::Arc;

use sch_base::{Bounded, Tiling};
use sch_core::{
    Context, Cost, Cross, Error, Geometry, KernelSpace, Matrix, Pairwise, Quantity, Result, Tally,
    tabulate,
};

use crate::dataset::Objects;

/// Takes a cost's own type of object out of what was read.
pub(crate) type Extract<C> = fn(Objects) -> Result<Vec<<C as Cost>::Object>>;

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

    fn space(&self, geometry: Geometry, cx: &Context) -> Result<Box<dyn CostSpace>>;
}

/// A [`KernelSpace`] of any type.
pub(crate) trait CostSpace: Pairwise {
    fn query(&self, others: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>>;
    fn tally(&self) -> Tally;
}

pub(crate) fn compare<C: Cost + 'static>(
    cost: C,
    objects: Objects,
    extract: Extract<C>,
) -> Result<Box<dyn Costs>> {
    Ok(Box::new(Compared { objects: extract(objects)?, cost: Arc::new(cost), extract }))
}

struct Compared<C: Cost> {
    cost: Arc<C>,
    objects: Vec<C::Object>,
    extract: Extract<C>,
}

impl<C: Cost + 'static> Costs for Compared<C> {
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

    fn space(&self, geometry: Geometry, cx: &Context) -> Result<Box<dyn CostSpace>> {
        let space = KernelSpace::new(Arc::clone(&self.cost), &self.objects, geometry, cx)?;
        Ok(Box::new(AnySpace { space, extract: self.extract }))
    }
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
