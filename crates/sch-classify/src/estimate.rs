//! The score on new objects, allowing for tuning: bootstrap bias-corrected cross-validation
//! (Tsamardinos, Greasidou and Borboudakis 2018).
//!
//! Every configuration that was tried has predicted each fold from the others. Each bootstrap draw of the
//! units picks the configuration that is best on the drawn units, and scores it on the rest. Nothing is
//! fitted again.
//!
//! Both scores are `1 − loss/baseline`. For accuracy the loss is the weight of the mistakes, and the baseline
//! that of all the objects. For R² they are the weighted squares of the errors, and of the targets about the
//! mean of the whole sample.

use sch_base::random::Random;
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Result, invalid_parameter};
use sch_core::internal::linalg::{View, product};

use crate::accuracy::clopper_pearson;
use crate::training::Training;

/// The bootstrap's draws.
const DRAWS: usize = 1000;
/// A 95% interval leaves out one draw in so many on each side.
const DRAWS_PER_TAIL: usize = 40;
/// The draws that share one matrix product.
const DRAWS_AT_A_TIME: usize = 50;
/// Losses within this share of each other differ only by rounding.
const TIE: f64 = 1e-9;
/// With a smaller baseline the targets do not vary, and there is no score.
const LEAST_BASELINE: f64 = 1e-200;
/// The 97.5th percentile of χ² on one degree of freedom.
const CHI_SQUARE: f64 = 5.02;

/// The accuracy, or the R², that is to be expected on new objects.
///
/// ```
/// use sch_classify::{Context, Estimate, Matrix, Method, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_fn(40, 1, |i, _| i as f64), &VectorMeasure::Euclidean, &cx)?;
/// let groups = Vec::from_iter((0..40).map(|i| i / 20));
/// let one = Method::neighbours(1).fit(&line, &groups, &cx)?;
/// let five = Method::neighbours(5).fit(&line, &groups, &cx)?;
/// // It holds for whichever of the two is kept.
/// let estimate = Estimate::of(one.validation().into_iter().chain(five.validation()), &cx)?.unwrap();
/// assert!(estimate.value() > 0.85 && estimate.interval().0 < estimate.value());
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    value: f64,
    interval: (f64, f64),
}

/// How a fit, with each penalty that it tried, predicts stratified folds from the other objects.
#[derive(Clone, Debug)]
pub struct Validation {
    /// A row for each configuration, and a column for each pool of units.
    losses: Matrix,
    /// One for each pool of units.
    baselines: Vec<f64>,
    is_accuracy: bool,
    /// The number of independent observations that the objects are worth.
    effective_size: f64,
    seed: u64,
}

impl Validation {
    /// `mistakes` has the weight of those in each pool of units (rows), for each configuration (columns).
    pub(crate) fn of_classes(mistakes: &Matrix, training: &Training) -> Option<Self> {
        let validation = Self::new(mistakes, |_| 1.0, training)?;
        Some(Self { is_accuracy: true, ..validation })
    }

    /// The same from the weighted squared errors.
    pub(crate) fn of_targets(
        errors: &Matrix,
        targets: &[f64],
        training: &Training,
    ) -> Option<Self> {
        let mean = dot(&training.shares(), targets);
        Self::new(errors, |i| (targets[i] - mean).powi(2), training)
    }

    fn new(losses: &Matrix, baseline: impl Fn(usize) -> f64, training: &Training) -> Option<Self> {
        let baselines = training.pools.sums(baseline).into_vec();
        let can_score =
            training.holdout.can_score && baselines.iter().sum::<f64>() > LEAST_BASELINE;
        can_score.then_some(Self {
            losses: losses.transposed(),
            baselines,
            is_accuracy: false,
            effective_size: training.effective_size(),
            seed: training.seed,
        })
    }
}

impl Estimate {
    /// The estimate for the best of some fits, which allows for having picked it. It is none without a fit.
    ///
    /// # Errors
    /// If the fits differ in their objects, targets, weights, units or seed, or the work is cancelled.
    pub fn of<'a>(
        validations: impl IntoIterator<Item = &'a Validation>,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let all: Vec<&Validation> = validations.into_iter().collect();
        let Some(first) = all.first() else { return Ok(None) };
        let differs = |validation: &&Validation| {
            validation.baselines != first.baselines || validation.seed != first.seed
        };
        if all.iter().any(differs) {
            return Err(invalid_parameter!(
                "an estimate needs fits that share their objects, targets, weights, units and seed"
            ));
        }
        let rows: Vec<&[f64]> =
            all.iter().flat_map(|validation| validation.losses.iter_rows()).collect();
        let losses = Matrix::from_rows(&rows)?;
        let estimate = bootstrap(&losses, &first.baselines, first.seed, cx)?;
        Ok(Some(if first.is_accuracy {
            estimate.widened_to_binomial(first.effective_size)
        } else {
            estimate.widened_for_mean(first.effective_size)
        }))
    }

    /// The bootstrap sees no uncertainty in a sample without mistakes, so the interval also covers the binomial one.
    fn widened_to_binomial(self, trials: f64) -> Self {
        let value = self.value.clamp(0.0, 1.0);
        let (binomial_low, binomial_high) = clopper_pearson(value * trials, trials);
        let (low, high) = self.interval;
        Self { value, interval: (low.min(binomial_low).max(0.0), high.max(binomial_high).min(1.0)) }
    }

    /// The bootstrap does not see how far the sample's mean is from the true one, as every draw shares that error.
    /// Among `n` units its square is `χ²/n` of the variance.
    fn widened_for_mean(self, units: f64) -> Self {
        let factor = 1.0 + CHI_SQUARE / units;
        let (low, high) = self.interval;
        let low = (1.0 - (1.0 - low) * factor).max(f64::MIN);
        let high = 1.0 - (1.0 - high) / factor;
        Self { interval: (low, high), ..self }
    }

    /// The accuracy as a share, or R². Objects count by their weights.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Its 95% interval.
    pub fn interval(&self) -> (f64, f64) {
        self.interval
    }
}

/// `losses` has a row for each configuration, and a column for each pool of units.
fn bootstrap(losses: &Matrix, baselines: &[f64], seed: u64, cx: &Context) -> Result<Estimate> {
    let pools = baselines.len();
    let mut random = Random::stream(seed, 1);
    let mut scores = Vec::new();
    // For each pool, the draws that left it out, and the sum of its losses in those.
    let mut times_left_out = vec![0.0; pools];
    let mut losses_left_out = vec![0.0; pools];
    let mut left_out = vec![0.0; pools];
    for _ in 0..DRAWS / DRAWS_AT_A_TIME {
        cx.checkpoint()?;
        let copies = draw_copies(pools, &mut random)?;
        let drawn_losses = product(View::of(&copies), View::of(losses).t(), None)?;
        for (copies, drawn_losses) in copies.iter_rows().zip(drawn_losses.iter_rows()) {
            let picked = losses.row(least(drawn_losses, &mut random));
            // Products with 0 and 1 take the place of a branch that cannot be foreseen.
            for (is_left_out, copies) in left_out.iter_mut().zip(copies) {
                *is_left_out = f64::from(*copies == 0.0);
            }
            add_scaled(&mut times_left_out, 1.0, &left_out);
            for ((sum, loss), is_left_out) in losses_left_out.iter_mut().zip(picked).zip(&left_out)
            {
                *sum += is_left_out * loss;
            }
            let (loss, baseline) = (dot(&left_out, picked), dot(&left_out, baselines));
            if baseline > 0.0 {
                scores.push((1.0 - loss / baseline).max(f64::MIN));
            }
        }
    }

    // Averaging for each pool first gives a lone configuration exactly its cross-validated score.
    let mean_loss = |pool: usize| losses_left_out[pool] / f64::max(times_left_out[pool], 1.0);
    let value = 1.0 - (0..pools).map(mean_loss).sum::<f64>() / baselines.iter().sum::<f64>();
    scores.sort_by(f64::total_cmp);
    let tail = scores.len() / DRAWS_PER_TAIL;
    let low = scores.get(tail).map_or(value, |score| score.min(value));
    let high = scores.iter().nth_back(tail).map_or(value, |score| score.max(value));
    Ok(Estimate { value, interval: (low, high) })
}

/// For each of some draws with replacement (rows), how often each pool is drawn (columns).
fn draw_copies(pools: usize, random: &mut Random) -> Result<Matrix> {
    let mut copies = Matrix::zeros(DRAWS_AT_A_TIME, pools)?;
    for draw in 0..DRAWS_AT_A_TIME {
        let row = copies.row_mut(draw);
        for _ in 0..pools {
            row[random.index(pools)] += 1.0;
        }
    }
    Ok(copies)
}

/// The position of the least loss, or of a random one among those that tie.
fn least(losses: &[f64], random: &mut Random) -> usize {
    let most_tied = losses.iter().copied().fold(f64::INFINITY, f64::min) * (1.0 + TIE);
    let mut tied = (0..losses.len()).filter(|&k| losses[k] <= most_tied);
    let position = random.index(tied.clone().count());
    tied.nth(position).unwrap_or(0)
}
