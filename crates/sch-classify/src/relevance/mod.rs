//! Learning how much each feature, and each view, should count in the distances.
//!
//! The targets are taken for a Gaussian process with the kernel `exp(−d)`, where `d² = Σ sₖDₖ` sums over the
//! *components*: the standardised features, and the sources scaled to the same inertia. The shares `sₖ` maximise the
//! marginal likelihood, as in automatic relevance determination (Neal 1996). [`gates`] has their prior, and [`block`]
//! the likelihood. Many objects are split into blocks that count as independent, so time and memory are bounded.

mod block;
mod gates;
mod part;

use std::collections::HashMap;

use block::Block;
use gates::{Gates, Parameters};
pub use part::Part;
use sch_base::random::Random;
use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::resources::task::{Task, silent};
use sch_base::{Context, Result, invalid_data};

use crate::groups::several_sizes;
use crate::regressor::check_targets;
use crate::sampling::Sampling;
use crate::sampling::folds::Balance;
use crate::training::{checked_order, checked_weights};

/// The likelihood of a block takes time as the cube of its size.
const LARGEST_BLOCK: usize = 800;
const MOST_BLOCKS: usize = 5;
/// Few objects get more folds, as each fit then misses those that it lacks.
const FOLDS: usize = 5;
const FOLDS_OF_FEW: usize = 10;
const FEW_OBJECTS: usize = 200;
/// The shares count only if they make the held-out targets likelier than noise does, by this logarithm.
const LEAST_GAIN: f64 = 2.0;
/// A fit may take its own objects for free of noise, and one mistake then outweighs all that it predicts. So it is
/// also judged with this much noise added.
const ADDED_NOISES: [f64; 3] = [0.0, 0.05, 0.5];

/// A logarithm of that kind for each added noise.
type Gains = [f64; ADDED_NOISES.len()];

/// Learns the share of each feature, and of each view, from classes or numbers.
///
/// ```
/// use sch_classify::{Context, Matrix, Part, Relevance};
///
/// // Only the second feature tells the target.
/// let points = Matrix::from_fn(60, 3, |i, k| (i * [7, 1, 23][k] % 60) as f64);
/// let targets = Vec::from_iter((0..60).map(|i| (i as f64 / 9.0).sin()));
/// let learned = Relevance::of_targets(&targets).fit(&[Part::Features(&points)], &Context::new())?;
/// assert!(learned.shares()[0][1] > 0.9);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Relevance<'a> {
    targets: Balance<'a>,
    sample_weights: Option<Vec<f64>>,
    sampling: Sampling,
    draw_order: Option<Vec<usize>>,
    seed: u64,
}

/// What [`Relevance`] has learned.
#[derive(Clone, Debug)]
pub struct Relevances {
    shares: Vec<Vec<f64>>,
    folds: Vec<Fold>,
    objects_seen: usize,
}

/// Objects that were held out, and the shares that were learned without them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fold {
    /// Whole units.
    pub objects: Vec<usize>,
    /// As in [`Relevances::shares`].
    pub shares: Vec<Vec<f64>>,
}

impl Relevances {
    /// For each part, the share of each of its features in the inertia, or its one share. All of them sum to 1.
    pub fn shares(&self) -> &[Vec<f64>] {
        &self.shares
    }

    /// Whether the learned shares predicted held-out objects. If not, the parts count alike, and so do their features.
    pub fn is_informative(&self) -> bool {
        !self.folds.is_empty()
    }

    /// The shares have seen the targets, so a score is honest only if each fold is predicted under its own. There are
    /// no folds unless the shares [are informative](Relevances::is_informative).
    pub fn folds(&self) -> &[Fold] {
        &self.folds
    }

    /// The number of objects that they were learned from, which is at most 4,000.
    pub fn objects_seen(&self) -> usize {
        self.objects_seen
    }
}

impl<'a> Relevance<'a> {
    /// For the group of each object, numbered from 0.
    pub fn of_classes(groups: &'a [usize]) -> Self {
        Self::new(Balance::Classes(groups))
    }

    /// For a number of each object.
    pub fn of_targets(targets: &'a [f64]) -> Self {
        Self::new(Balance::Targets(targets))
    }

    fn new(targets: Balance<'a>) -> Self {
        Self { targets, sample_weights: None, sampling: Sampling::new(), draw_order: None, seed: 0 }
    }

    /// How much each object counts. The noise of its target is in inverse proportion.
    pub fn sample_weights(self, weights: Vec<f64>) -> Self {
        Self { sample_weights: Some(weights), ..self }
    }

    /// Samples of one unit are held out together. They may agree for that reason alone, so a feature gains nothing
    /// by telling the units apart. If each unit has one target, the shares are learned from one sample of each.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// As for [`Method::draw_order`](crate::Method::draw_order).
    pub fn draw_order(self, order: Vec<usize>) -> Self {
        Self { draw_order: Some(order), ..self }
    }

    /// The seed of the folds and the blocks, by default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Learns the shares from all the objects, and without each fold.
    ///
    /// # Errors
    /// If the parts, targets, weights and units differ in their objects, the targets do not vary, a feature is not
    /// finite, a source fails, or the work is beyond a budget.
    pub fn fit(&self, parts: &[Part<'_>], cx: &Context) -> Result<Relevances> {
        let objects = self.checked_objects(parts)?;
        let weights = checked_weights(self.sample_weights.as_deref(), objects)?;
        self.sampling.require_two_units(&weights)?;
        let order = match &self.draw_order {
            Some(order) => checked_order(order, objects)?.to_vec(),
            None => Vec::from_iter(0..objects),
        };
        let folds = self.folds(&weights, &order);
        let members = self.members_of_blocks(&weights, &order);
        let objects_seen = members.iter().map(Vec::len).sum();

        let needs = block::Needs::of(&members, parts, self.columns());
        let what = "learning the weights";
        reserve(cx, needs.kept + needs.of_a_thread, what, "take fewer features")?;
        afford(cx, gates::EVALUATIONS * (folds.len() + 1) as f64 * needs.work, what, "")?;
        let blocks =
            Block::all(&members, parts, &|i| self.row_of_targets(i), &weights, &self.sampling, cx)?;
        let gates = Gates::new(parts, &blocks);

        let cx = &holding(cx, needs.kept);
        let mut fits =
            learn_without_each(&folds, &gates, &blocks, &sharing(cx, 0.0, needs.of_a_thread))?;
        let (of_all, _) = fits.pop().expect("the last fit is to all the objects");
        let gain = |k: usize| fits.iter().map(|(_, gains)| gains[k]).sum::<f64>();
        if (0..ADDED_NOISES.len()).all(|k| gain(k) <= LEAST_GAIN) {
            let shares = gates.by_part(&gates.start());
            return Ok(Relevances { shares, folds: Vec::new(), objects_seen });
        }
        let fold =
            |(objects, (parameters, _))| Fold { objects, shares: gates.by_part(&parameters) };
        let folds = folds.into_iter().zip(fits).map(fold).collect();
        Ok(Relevances { shares: gates.by_part(&of_all), folds, objects_seen })
    }

    /// The number of objects, after checking the targets and the parts.
    fn checked_objects(&self, parts: &[Part<'_>]) -> Result<usize> {
        let objects_of = |part: &Part<'_>| match part {
            Part::Features(points) => points.rows(),
            Part::Source(source) => source.objects(),
        };
        let objects = parts.first().map_or(0, objects_of);
        if parts.iter().any(|part| objects_of(part) != objects) {
            return Err(invalid_data!("the views differ in their numbers of objects"));
        }
        match self.targets {
            Balance::Classes(groups) => drop(several_sizes(groups, objects)?),
            Balance::Targets(targets) => check_targets(targets, objects)?,
        }
        Ok(objects)
    }

    fn columns(&self) -> usize {
        match self.targets {
            Balance::Classes(groups) => groups.iter().max().map_or(0, |last| last + 1),
            Balance::Targets(_) => 1,
        }
    }

    /// The column in which an object's target is not 0, and its value there.
    fn row_of_targets(&self, object: usize) -> (usize, f64) {
        match self.targets {
            Balance::Classes(groups) => (groups[object], 1.0),
            Balance::Targets(targets) => (0, targets[object]),
        }
    }

    /// Stratified folds of whole units, each with its objects in increasing order.
    fn folds(&self, weights: &[f64], order: &[usize]) -> Vec<Vec<usize>> {
        let small = self.sampling.holdout(self.targets, weights, order, self.seed).folds;
        let usual = if order.len() <= FEW_OBJECTS { FOLDS_OF_FEW } else { FOLDS };
        let count = usual.min(small.sets().len());
        let mut folds = vec![Vec::new(); count];
        for (object, set) in small.set_of.iter().enumerate() {
            folds[set % count].push(object);
        }
        folds
    }

    /// Blocks of about one size, drawn from the objects that have a weight.
    fn members_of_blocks(&self, weights: &[f64], order: &[usize]) -> Vec<Vec<usize>> {
        let weighted = Vec::from_iter(order.iter().copied().filter(|&i| weights[i] > 0.0));
        let weighted = self.one_of_each_uniform_unit(weighted);
        let positions = Random::new(self.seed).sample(weighted.len(), MOST_BLOCKS * LARGEST_BLOCK);
        let drawn = Vec::from_iter(positions.into_iter().map(|position| weighted[position]));
        let count = drawn.len().div_ceil(LARGEST_BLOCK);
        // Dealing them out spreads each block over the whole order.
        (0..count).map(|block| drawn[block..].iter().step_by(count).copied().collect()).collect()
    }

    /// If each unit has one target, its further samples only repeat it. They would make the likelihood unbounded, at
    /// distances that explain nothing. So the first sample then stands for its unit.
    fn one_of_each_uniform_unit(&self, objects: Vec<usize>) -> Vec<usize> {
        let Some(units) = self.sampling.units() else { return objects };
        let mut first_of = HashMap::new();
        for &object in &objects {
            let first = *first_of.entry(units[object]).or_insert(object);
            if self.row_of_targets(first) != self.row_of_targets(object) {
                return objects;
            }
        }
        objects.into_iter().filter(|&object| first_of[&units[object]] == object).collect()
    }
}

/// The parameters without each fold, and last with all the objects. Each comes with the logarithm of how much likelier
/// it makes its fold than noise does.
fn learn_without_each(
    folds: &[Vec<usize>],
    gates: &Gates,
    blocks: &[Block],
    cx: &Context,
) -> Result<Vec<(Parameters, Gains)>> {
    let task = Task::start(cx, "learning weights", folds.len() as u64 + 1)?;
    let of_a_fit = &silent(cx).with_threads(1);
    // The largest job goes first.
    let held_out = [&[][..]].into_iter().chain(folds.iter().map(Vec::as_slice));
    let mut fits = parallel::map(cx, held_out, |held_out| {
        let rest = Vec::from_iter(blocks.iter().map(|block| block.without(held_out)));
        let parameters = gates.learn(&rest, of_a_fit)?;
        let mut gains = Gains::default();
        for (gain, noise) in gains.iter_mut().zip(ADDED_NOISES).filter(|_| !held_out.is_empty()) {
            *gain = gates.gain_over_noise(&parameters, noise, blocks, of_a_fit)?
                - gates.gain_over_noise(&parameters, noise, &rest, of_a_fit)?;
        }
        task.advance(1)?;
        Ok((parameters, gains))
    })?;
    fits.rotate_left(1);
    Ok(fits)
}
