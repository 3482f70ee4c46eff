//! What the SIMD implementations of the families share: arithmetic on lanes, the sweep over the
//! table of a dynamic program, and the scheduler.
//!
//! One object is compared with a group of others at once, one in each SIMD lane. A family tries its
//! [`Tier`]s in turn, from the fastest arithmetic to the one with the widest range. A tier returns a
//! cost only if overflow, underflow and saturation cannot have changed it. A pair for which no tier
//! does is computed by the scalar reference recursion.

mod corridor;
pub(crate) mod grid;
mod pace;
#[cfg(test)]
mod tests;
pub(crate) mod weight;

pub(crate) use corridor::Corridor;
pub(crate) use pace::Pace;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::{Context, Cost, Result};

use crate::checks::LEAST_PARAMETER;

/// A tier is given up once it has refused half of the pairs, and this many more.
const REFUSALS_FORGIVEN: usize = 1;
/// A pair that can fill the lanes on its own joins a group only if that keeps this share of them busy.
const LEAST_BUSY_SHARE: f64 = 0.6;
/// Any other pair joins a group if that keeps this many lanes busy.
const LEAST_BUSY_LANES: f64 = 1.5;

/// A kind of arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tier {
    /// Local alignment in 8 bits.
    Byte,
    /// See [`weight::Short`].
    Short,
    /// See [`weight::Least`].
    Least,
    /// See [`weight::Linear`].
    Linear,
    /// See [`weight::Wide`].
    Wide,
}

impl Tier {
    /// The tiers for real costs at a temperature.
    pub fn at(temperature: f64) -> &'static [Self] {
        match temperature {
            0.0 => &[Self::Least],
            LEAST_PARAMETER.. => &[Self::Linear, Self::Wide],
            _ => &[],
        }
    }
}

/// The kind and amount of work in a pair, from which the scheduler forms groups.
#[derive(Clone, Copy)]
pub(crate) struct Workload {
    /// Only pairs of the same class may share a group. A pair with `None` is computed alone.
    pub class: Option<usize>,
    /// A group takes as long as its largest pair.
    pub size: f64,
    /// Whether it is large enough to keep most lanes busy on its own.
    pub fills_lanes: bool,
}

/// One object, and those in the lanes. A single other object gets all the lanes, or just one.
pub(crate) struct Group<'a, P> {
    pub x: &'a P,
    pub others: &'a [&'a P],
    pub cx: &'a Context,
}

/// The cost of each pair of a group, or `None` where the tier's arithmetic was out of range. It is
/// empty if the tier does not handle this group at all.
pub(crate) type Outcome = Vec<Option<f64>>;

/// A cost that has vector paths.
pub(crate) trait Family: Cost<Prepared: PartialEq> + Sized {
    /// What the groups of one object share.
    type Shared: Default;

    /// The tiers to try, from the fastest to the one with the widest range.
    fn tiers(&self) -> &'static [Tier];
    fn workload(&self, x: &Self::Prepared, y: &Self::Prepared) -> Workload;

    /// How many pairs a full group has for each `f64` lane.
    fn pairs_to_a_lane(_: Tier) -> usize {
        1
    }

    /// The most `f64` lanes that a group of this class may take.
    fn most_lanes(_class: usize) -> usize {
        usize::MAX
    }

    /// The costs of a group in one tier. Mark it `#[inline(always)]`.
    fn lanes<S: Simd>(
        &self,
        simd: S,
        tier: Tier,
        group: Group<'_, Self::Prepared>,
        shared: &mut Self::Shared,
    ) -> Result<Outcome>;

    /// The costs from one object to many, with these instructions.
    fn costs_on(
        &self,
        isa: Isa,
        x: &Self::Prepared,
        others: &[&Self::Prepared],
        cx: &Context,
    ) -> Result<Vec<f64>> {
        schedule(self, isa, self.tiers(), x, others, cx)
    }

    /// The recursion in the log domain.
    fn plain(&self, x: &Self::Prepared, y: &Self::Prepared, cx: &Context) -> Result<f64>;
}

/// Evaluates an expression through [`Simd::apart`]. One function that held all the tiers of a family
/// would take many times as long to compile.
macro_rules! apart {
    ($simd:expr, $code:expr) => {
        $simd.apart(
            #[inline(always)]
            move || $code,
        )
    };
}
pub(crate) use apart;

/// Implements [`Cost::cost`], [`Cost::costs`] and [`Cost::preparer`] for a [`Family`].
macro_rules! costs_on_lanes {
    () => {
        fn cost(&self, x: &Self::Prepared, y: &Self::Prepared, cx: &Context) -> Result<f64> {
            Ok(self.costs(x, &[y], cx)?[0])
        }

        fn costs(
            &self,
            x: &Self::Prepared,
            others: &[&Self::Prepared],
            cx: &Context,
        ) -> Result<Vec<f64>> {
            self.costs_on(sch_base::simd::Isa::detect(), x, others, cx)
        }

        fn preparer<'a>(
            &'a self,
            objects: &'a [Self::Object],
        ) -> Option<Box<dyn Fn(usize) -> Result<Self::Prepared> + Sync + 'a>> {
            Some(Box::new(|position| self.prepare(&objects[position])))
        }
    };
}
pub(crate) use costs_on_lanes;

/// The costs from `x` to the others, each from the first tier that accepts it.
pub(crate) fn schedule<F: Family>(
    family: &F,
    isa: Isa,
    tiers: &[Tier],
    x: &F::Prepared,
    others: &[&F::Prepared],
    cx: &Context,
) -> Result<Vec<f64>> {
    let mut costs = vec![f64::NAN; others.len()];
    let mut pending: Vec<(usize, Workload)> = Vec::with_capacity(others.len());
    let mut self_cost = None;
    for (k, y) in others.iter().enumerate() {
        // A copy of x gets the very cost of x with itself. In a group it could be rounded
        // differently, and then the distance between the two would not be exactly 0.
        if others.len() > 1 && family.temperature() > 0.0 && x == *y {
            costs[k] = match self_cost {
                Some(cost) => cost,
                None => schedule(family, isa, tiers, x, &[x], cx)?[0],
            };
            self_cost = Some(costs[k]);
        } else {
            pending.push((k, family.workload(x, y)));
        }
    }
    sort_by_workload(&mut pending);

    let mut shared = F::Shared::default();
    let mut lanes = Vec::new();
    for &tier in tiers {
        let mut refused = Vec::new();
        let mut tried = 0;
        let mut lost = 0;
        // Small pairs go first. If the tier fails on most of them, it is not tried on the larger.
        let to_a_lane = F::pairs_to_a_lane(tier);
        let lanes_of_class = |class| isa.lanes().min(F::most_lanes(class));
        let is_last_tier = Some(&tier) == tiers.last();
        for members in groups(&pending, lanes_of_class, to_a_lane).into_iter().rev() {
            let mut outcome = Outcome::new();
            if 2 * lost <= tried + 2 * REFUSALS_FORGIVEN || is_last_tier {
                lanes.clear();
                lanes.extend(members.iter().map(|member| others[member.0]));
                let group = Group { x, others: &lanes, cx };
                let isa = match members {
                    [(_, Workload { fills_lanes: true, .. })] => isa,
                    _ => isa.narrowed_to(members.len().div_ceil(to_a_lane)),
                };
                outcome = isa.run(Call { family, tier, group, shared: &mut shared })?;
                tried += members.len();
                lost += members.len() - outcome.iter().flatten().count();
            }
            for (lane, member) in members.iter().enumerate().rev() {
                match outcome.get(lane).copied().flatten() {
                    Some(cost) => costs[member.0] = cost,
                    None => refused.push(*member),
                }
            }
        }
        refused.reverse();
        pending = refused;
    }
    for (k, _) in pending {
        costs[k] = family.plain(x, others[k], cx)?;
    }
    Ok(costs)
}

/// By class, and then from the largest down.
fn sort_by_workload(pairs: &mut [(usize, Workload)]) {
    pairs.sort_by(|(_, a), (_, b)| a.class.cmp(&b.class).then(b.size.total_cmp(&a.size)));
}

/// Cuts sorted pairs into groups. A pair is computed alone if that keeps more lanes busy, as when it
/// is much larger than the next ones.
fn groups(
    mut pairs: &[(usize, Workload)],
    lanes_of_class: impl Fn(usize) -> usize,
    to_a_lane: usize,
) -> Vec<&[(usize, Workload)]> {
    let mut groups = Vec::with_capacity(pairs.len().div_ceil(4 * to_a_lane));
    while let Some((_, largest)) = pairs.first() {
        let lanes = largest.class.map_or(1, &lanes_of_class);
        let alike = pairs.iter().take(lanes * to_a_lane).take_while(|(_, workload)| {
            workload.class.is_some() && workload.class == largest.class
        });
        let busy: f64 = alike.clone().map(|(_, workload)| workload.size).sum();
        let least_busy =
            if largest.fills_lanes { LEAST_BUSY_SHARE * lanes as f64 } else { LEAST_BUSY_LANES };
        let size = if busy > least_busy * largest.size { alike.count() } else { 1 };
        let (group, rest) = pairs.split_at(size);
        pairs = rest;
        groups.push(group);
    }
    groups
}

struct Call<'a, F: Family> {
    family: &'a F,
    tier: Tier,
    group: Group<'a, F::Prepared>,
    shared: &'a mut F::Shared,
}

impl<F: Family> Routine for Call<'_, F> {
    type Output = Result<Outcome>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        self.family.lanes(simd, self.tier, self.group, self.shared)
    }
}
