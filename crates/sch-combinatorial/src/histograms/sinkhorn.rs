//! Entropic transport between histograms (Cuturi 2013), and the barycentres that it gives.
//!
//! The plans come from [`entropic`], and the barycentres from [`debiased`].

use sch_base::buffers::{Buffers, Footprint};
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::simd::Isa;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Cost, Result, invalid_parameter};

use super::entropic::{self, Solution};
use super::plans::{costs_in_use, on_all_bins};
use super::transport::Transport;
use super::{Histogram, debiased};
use crate::barycentre::{Barycentres, require_members};
use crate::checks::positive;
use crate::gradient::Loss;
use crate::mapping::{ExpectedMapping, Mappings};
use crate::ties::first_least;

/// A member may be a better centre than the one found if their masses differ by less than this in all.
const NEAR_MASS: f64 = 0.1;

/// The least `⟨P, C⟩ + ε·KL(P | ab′)` over the plans between two histograms, each rescaled to mass 1.
///
/// It is no kernel, so its [temperature](Cost::temperature) is 0. In a [`KernelSpace`](crate::KernelSpace)
/// the squared distance is the Sinkhorn divergence. A plan misses its margins by at most 10⁻⁹ in all.
///
/// ```
/// use sch_combinatorial::{Context, Cost, Sinkhorn, Transport};
///
/// // From a single bin there is only one plan.
/// let sinkhorn = Sinkhorn::new(Transport::line(3)?, 0.1)?;
/// let cost = sinkhorn.between(&vec![4.0, 0.0, 0.0], &vec![0.0, 1.0, 1.0], &Context::new())?;
/// assert!((cost - 1.5).abs() < 1e-12);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sinkhorn {
    pub(crate) transport: Transport,
    pub(crate) epsilon: f64,
}

impl Sinkhorn {
    /// Takes the ground costs from `transport`. `epsilon` is in their unit.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn new(transport: Transport, epsilon: f64) -> Result<Self> {
        Ok(Self { transport, epsilon: positive("epsilon", epsilon)? })
    }

    /// The mean divergence from a centre to the members, but for the terms that the centre does not change.
    fn mean_loss(&self, centre: &Vec<f64>, members: &[Histogram], cx: &Context) -> Result<f64> {
        let centre = &self.prepare(centre)?;
        let costs = parallel::map(cx, members, |member| self.cost(centre, member, cx))?;
        Ok(costs.iter().sum::<f64>() / costs.len() as f64 - 0.5 * self.cost(centre, centre, cx)?)
    }
}

impl Cost for Sinkhorn {
    type Object = Vec<f64>;
    type Prepared = Histogram;

    fn temperature(&self) -> f64 {
        0.0
    }

    fn prepare(&self, masses: &Vec<f64>) -> Result<Histogram> {
        self.transport.require_bins(masses)?;
        Histogram::of_shares(masses)
    }

    fn admit(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        reserve(cx, self.scratch(x, y), "the transport plan", "use fewer bins")?;
        Ok(entropic::work(x.bins.len(), y.bins.len()))
    }

    fn cost(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        let costs = costs_in_use(&self.transport.ground, x, y);
        Ok(Solution::new(Isa::detect(), &costs, &x.masses, &y.masses, self.epsilon, cx)?.cost())
    }

    fn footprint(&self, histogram: &Histogram) -> usize {
        self.transport.footprint(histogram)
    }

    fn scratch(&self, x: &Histogram, y: &Histogram) -> f64 {
        entropic::scratch(x.bins.len(), y.bins.len())
    }

    fn is_squared(&self) -> bool {
        true
    }
}

impl Mappings for Sinkhorn {
    fn expected_mapping(
        &self,
        x: &Vec<f64>,
        y: &Vec<f64>,
        cx: &Context,
    ) -> Result<ExpectedMapping> {
        let x = &self.prepare(x)?;
        let y = &self.prepare(y)?;
        let ground = &self.transport.ground;
        afford(cx, self.admit(x, y, cx)?, "the transport plan", "")?;
        let costs = costs_in_use(ground, x, y);
        let solution =
            Solution::new(Isa::detect(), &costs, &x.masses, &y.masses, self.epsilon, cx)?;
        on_all_bins(solution.cost(), &solution.plan(), x, y, ground.shape(), cx)
    }
}

impl Barycentres for Sinkhorn {
    fn finds_global_minimum(&self) -> bool {
        self.transport.has_euclidean_ground()
    }

    fn barycentre(
        &self,
        members: &[&Vec<f64>],
        _: &Vec<f64>,
        _: Loss,
        _: usize,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        require_members(members)?;
        let prepared = |(k, member): (usize, &&Vec<f64>)| {
            self.prepare(member).map_err(|error| error.at_object(k))
        };
        let shares = members.iter().enumerate().map(prepared).collect::<Result<Vec<_>>>()?;
        // The centre has mass in every bin. It is compared with each member at the end.
        let bins = self.transport.ground.rows();
        let scratch = entropic::scratch(bins, bins);
        reserve(cx, scratch, "averaging the histograms", "use fewer bins")?;
        let found = debiased::barycentre(&self.transport.ground, &shares, self.epsilon, cx)?;
        let spread = |member: &Histogram| {
            let mut masses = vec![0.0; bins];
            for (&bin, &mass) in member.bins.iter().zip(&member.masses) {
                masses[bin] = mass;
            }
            masses
        };
        let mut mean = vec![0.0; bins];
        let mut nearest = (NEAR_MASS, None);
        for member in shares.iter().map(spread) {
            add_scaled(&mut mean, (shares.len() as f64).recip(), &member);
            let apart = member.iter().zip(&found.masses).map(|(a, b)| (a - b).abs()).sum();
            if apart < nearest.0 {
                nearest = (apart, Some(member));
            }
        }
        // The iteration may end a little short of a member that is the barycentre. At a high ε it is
        // slow, and the plain mean is close to its limit.
        let (_, near_member) = nearest;
        let is_sharp = self.finds_global_minimum() && self.epsilon <= self.transport.usual_gap();
        if found.has_converged && is_sharp && near_member.is_none() {
            return Ok(found.masses);
        }
        let mut candidates = Vec::from_iter(near_member.into_iter().chain([found.masses, mean]));
        let cx = &sharing(cx, 0.0, scratch);
        let losses = candidates.iter().map(|centre| self.mean_loss(centre, &shares, cx));
        let losses = losses.collect::<Result<Vec<f64>>>()?;
        Ok(candidates.swap_remove(first_least(losses.into_iter())))
    }
}

/// It takes for `ε` the median cost from a bin to its nearest other, and gives the centre the total of `start`.
impl Barycentres for Transport {
    fn barycentre(
        &self,
        members: &[&Vec<f64>],
        start: &Vec<f64>,
        loss: Loss,
        steps: usize,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        if self.temperature() > 0.0 {
            return Err(invalid_parameter!(
                "above temperature 0 masses are counts, which cannot be averaged"
            )
            .or("use sinkhorn"));
        }
        let total = self.prepare(start)?.total;
        // Sinkhorn's method gets a copy of the ground costs.
        reserve(cx, self.ground.footprint(), "averaging the histograms", "use fewer bins")?;
        let cx = &cx.beside(&self.ground);
        let epsilon = self.usual_gap();
        let shares =
            Sinkhorn::new(self.clone(), epsilon)?.barycentre(members, start, loss, steps, cx)?;
        Ok(shares.into_iter().map(|share| share * total).collect())
    }
}
