//! The one implementation of [`Costs`]. A measure adds to it what its cost can do, and the traits of
//! the cost decide at compile time what it may add.

use std::ops::Range;
use std::sync::Arc;

use sch_base::resources::budget::Lease;
use sch_base::resources::parallel;
use sch_base::{
    Bounded, Context, Cost, Cross, Geometry, Guarantee, Matrix, Pairwise, Quantity, Result, Tile,
    Tiling, invalid_parameter,
};
use sch_combinatorial::{Barycentres, ExpectedMapping, Gradient, Gradients, Loss, Mappings};
use sch_core::{KernelSpace, Tally, tabulate};

use super::averages::{Averaged, Averages, Pack};
use super::bound::Bound;
use super::collection::{Collection, Extract};
use super::costs::{CostSpace, Costs, Negatives};
use crate::dataset::Objects;

type ObjectOf<C> = <C as Cost>::Object;
type FindMapping<C> = fn(&C, &ObjectOf<C>, &ObjectOf<C>, &Context) -> Result<ExpectedMapping>;
type FindGradient<C> = fn(&C, &ObjectOf<C>, &ObjectOf<C>, Loss, &Context) -> Result<Gradient>;
type MakeAverages<C> = Box<dyn Fn(&Collection<C>) -> Box<dyn Averages + '_> + Send + Sync>;

/// A cost with its objects, and what it can do besides comparing them.
pub(super) struct Compared<C: Cost> {
    collection: Collection<C>,
    find_mapping: Option<FindMapping<C>>,
    find_gradient: Option<FindGradient<C>>,
    make_averages: Option<MakeAverages<C>>,
    /// The memory that the cost itself takes.
    _lease: Option<Lease>,
}

impl<C: Cost<Object: Clone + Send + Sync> + 'static> Compared<C> {
    pub fn new(cost: C, objects: Objects, extract: Extract<C>) -> Result<Self> {
        let objects = extract(objects)?;
        Ok(Self {
            collection: Collection { cost: Arc::new(cost), objects, extract, loss: Loss::Cost },
            find_mapping: None,
            find_gradient: None,
            make_averages: None,
            _lease: None,
        })
    }

    /// Keeps this memory counted for as long as the cost lives.
    pub fn with_lease(self, lease: Lease) -> Self {
        Self { _lease: Some(lease), ..self }
    }

    /// Centres minimise this loss, in place of the cost.
    pub fn with_loss(mut self, loss: Loss) -> Self {
        self.collection.loss = loss;
        self
    }

    pub fn with_mappings(self) -> Self
    where
        C: Mappings,
    {
        Self { find_mapping: Some(C::expected_mapping), ..self }
    }

    /// A cost with gradients has mappings too.
    pub fn with_gradients(self) -> Self
    where
        C: Gradients,
    {
        Self { find_gradient: Some(C::gradient), ..self.with_mappings() }
    }

    /// `method` says in the report how they are found.
    pub fn with_barycentres(self, method: &'static str, pack: Pack<C>) -> Self
    where
        C: Barycentres,
    {
        let make_averages: MakeAverages<C> =
            Box::new(move |collection| Box::new(Averaged { collection, method, pack }));
        Self { make_averages: Some(make_averages), ..self }
    }

    pub fn bound(self) -> Bound {
        Bound::Costs(Box::new(self))
    }

    /// Fails if the cost does not take one of the objects.
    fn prove_positive_definite(&self, queries: Option<&Objects>) -> Result<bool> {
        let Collection { cost, objects, extract, .. } = &self.collection;
        let queries = queries.cloned().map(extract).transpose()?.unwrap_or_default();
        let prepared = objects.iter().chain(&queries).map(|object| cost.prepare(object));
        let prepared: Vec<C::Prepared> = prepared.collect::<Result<_>>()?;
        Ok(cost.is_positive_definite(&Vec::from_iter(&prepared)))
    }
}

impl<C: Cost<Object: Clone + Send + Sync> + 'static> Costs for Compared<C> {
    fn temperature(&self) -> f64 {
        self.collection.cost.temperature()
    }

    fn is_positive_definite(&self, queries: Option<&Objects>) -> bool {
        self.temperature() > 0.0 && self.prove_positive_definite(queries).unwrap_or(false)
    }

    fn table(
        &self,
        quantity: Quantity,
        queries: Option<Objects>,
        rows: Range<usize>,
        cx: &Context,
    ) -> Result<Matrix> {
        let Collection { cost, objects, extract, .. } = &self.collection;
        let queries = queries.map(extract).transpose()?;
        tabulate(cost, quantity, &queries.as_ref().unwrap_or(objects)[rows], objects, cx)
    }

    fn space(
        &self,
        geometry: Geometry,
        negatives: Negatives,
        cx: &Context,
    ) -> Result<Box<dyn CostSpace>> {
        let Collection { cost, objects, extract, .. } = &self.collection;
        let mut space = KernelSpace::new(Arc::clone(cost), objects, geometry, cx)?;
        if negatives == Negatives::Refused {
            space = space.refusing_negative();
        }
        Ok(Box::new(TypedSpace { space, extract: *extract }))
    }

    fn default_geometry(&self) -> Geometry {
        self.collection.cost.default_geometry()
    }

    fn mapping(&self, [i, j]: [usize; 2], cx: &Context) -> Option<Result<ExpectedMapping>> {
        let find_mapping = self.find_mapping?;
        let Collection { cost, objects, .. } = &self.collection;
        // A fault in one object is to be blamed on it, and not on the pair.
        let fault_of = |k: usize| cost.prepare(&objects[k]).err().map(|error| error.at_object(k));
        let found = find_mapping(cost, &objects[i], &objects[j], cx);
        Some(found.map_err(|error| fault_of(i).or(fault_of(j)).unwrap_or(error.at_pair(i, j))))
    }

    fn gradients(&self, queries: Objects, loss: Loss, cx: &Context) -> Result<Vec<Gradient>> {
        let Some(find_gradient) = self.find_gradient else {
            return Err(invalid_parameter!("only series and sets of points have gradients")
                .or("take the measure soft-dtw, dtw, gak, assignment, transport or sinkhorn"));
        };
        let Collection { cost, objects, extract, .. } = &self.collection;
        let cost: &C = cost;
        let queries = extract(queries)?;
        parallel::map(cx, 0..objects.len().max(queries.len()), |pair| {
            let i = pair % queries.len();
            let j = pair % objects.len();
            find_gradient(cost, &queries[i], &objects[j], loss, cx)
                .map_err(|error| error.at_pair(i, j))
        })
    }

    fn loss(&self) -> Loss {
        self.collection.loss
    }

    fn medoid(
        &self,
        members: &[usize],
        most_candidates: usize,
        cx: &Context,
    ) -> Result<(usize, f64)> {
        self.collection.medoid(members, most_candidates, cx)
    }

    fn averages(&self) -> Option<Box<dyn Averages + '_>> {
        self.make_averages.as_ref().map(|make_averages| make_averages(&self.collection))
    }
}

/// A [`KernelSpace`] that knows how to take its type of object out of the queries.
struct TypedSpace<C: Cost> {
    space: KernelSpace<Arc<C>>,
    extract: Extract<C>,
}

impl<C: Cost> Cross for TypedSpace<C> {
    fn shape(&self) -> (usize, usize) {
        self.space.shape()
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.space.fill(tile, cx)
    }

    fn fill_distances(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<bool> {
        self.space.fill_distances(tile, cx)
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

impl<C: Cost> Pairwise for TypedSpace<C> {
    fn guarantee(&self) -> Guarantee {
        self.space.guarantee()
    }

    fn halves_agree(&self) -> bool {
        self.space.halves_agree()
    }
}

impl<C: Cost> CostSpace for TypedSpace<C> {
    fn query(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.space.query(&(self.extract)(queries)?, cx)?))
    }

    fn tally(&self) -> Tally {
        self.space.tally()
    }
}
