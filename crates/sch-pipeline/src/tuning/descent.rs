//! The bandwidth of a Gaussian kernel and the penalty of ridge, without trying them all.
//!
//! The loss can have two valleys. Under wide kernels ridge fits a polynomial of low degree, and under narrow ones it
//! fits local detail. A part of the objects does not show the second valley, so every fit here is to all of them.
//!
//! 1. A scan tries two wide kernels, and every second narrow one until an object resembles no other.
//! 2. From the best of those, the penalty and the bandwidth take turns to step downhill, as long as that gains.
//!
//! Where the kernel is definite, a fit under one penalty takes a tenth of the time of one under all, so penalties are
//! *probed* one by one. Elsewhere ridge tries them all for each bandwidth.

use std::collections::BTreeMap;

use sch_base::number::Number;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Pairwise, Result};
use sch_bernstein::Transform;
use sch_classify::Validation;

use super::candidates::{Candidate, Candidates, Distances};
use super::fitter::{Attempt, Score};
use super::plan::{Place, Slot};
use super::ranges::{SAMPLE, usable};
use super::search::{Scored, is_better};
use super::solver::factors_are_quick;
use crate::spec::{MethodSpec, compose};

/// Up to so many objects, trying everything is quick, and the estimate must allow for every choice.
const MOST_FOR_WHOLE_GRIDS: usize = 300;
/// A step that gains less than this share of the loss is not followed by another.
const LEAST_GAIN: f64 = 1e-3;
/// The rate of a kernel, times the median squared distance, from which on it is narrow.
const NARROW: f64 = 1.0;
/// The wide kernels of the scan: their rates in that unit, and their penalties in powers of ten times the variance.
const WIDE_SCAN: [(f64, f64); 2] = [(0.01, -5.0), (0.1, -1.5)];
/// The penalty of the narrow ones.
const NARROW_PENALTY: f64 = -1.0;
/// The scan ends where the kernel of near neighbours has fallen to `exp(−SATURATED)`.
const SATURATED: f64 = 2.0;
/// The penalties that are probed, in powers of ten times the sum of the eigenvalues.
const PENALTY_RANGE: (f64, f64) = (-9.0, 1.0);
/// The steps of the penalty to a power of ten.
const STEPS_PER_DECADE: f64 = 3.0;
/// The steps by which the penalty moves. One step is left for the end.
const PENALTY_STRIDE: i32 = 2;
/// Along the valley of wide kernels, the best penalty can rise with this power of the rate.
const POWER_OF_VALLEY: f64 = 2.0;

/// A position in the grid of bandwidths, and a step of the penalty if that is probed.
type Point = (usize, i32);

/// The state of the search.
pub(super) struct Descent<'c, 'a> {
    candidates: &'c mut Candidates<'a>,
    /// The rates of the kernels, in units of the inverse of the median squared distance.
    rates: Vec<f64>,
    /// The last rate that the scan tries.
    narrowest: f64,
    /// The median squared distance times the mean weight, if penalties are probed.
    unit_of_penalty: Option<f64>,
    objects: usize,
    tried: BTreeMap<Point, Result<Score>>,
    validations: Vec<Validation>,
    best: Option<(Point, Candidate)>,
}

/// What the search has found.
pub(super) struct Descended {
    pub best: Candidate,
    pub slot: Slot,
    /// The best fit under each bandwidth that was tried.
    pub bandwidths: Vec<Result<Score>>,
    /// The penalties that were probed under the best bandwidth.
    pub penalties: Vec<(f64, Score)>,
    /// Those of every fit.
    pub validations: Vec<Validation>,
}

impl<'c, 'a> Descent<'c, 'a> {
    /// There is one if the objects are many, and all that is open are a last `gaussian:auto` and ridge's penalty.
    pub fn suited_to(candidates: &'c mut Candidates<'a>) -> Result<Option<Self>> {
        let supervision = candidates.supervision;
        let plan = &candidates.plan;
        let (Some((last, earlier)), [grid]) =
            (plan.recipe.transforms.split_last(), &candidates.grids[..])
        else {
            return Ok(None);
        };
        let is_default = matches!(grid.slot.place, Place::Transform(_))
            && last.expression.to_string() == "gaussian:auto"
            && matches!(plan.method, MethodSpec::Ridge(Number::Auto));
        let has_losses = supervision.targets.can_be_scored() && !candidates.uses_labels();
        let objects = supervision.order.get()?.len();
        if !is_default || !has_losses || objects <= MOST_FOR_WHOLE_GRIDS {
            return Ok(None);
        }
        let earlier = compose(earlier)?;
        let rates = grid.values.clone();

        let distances = candidates.distances_of(&vec![0])?;
        let explain = |error| distances.space.description.explain(error);
        let median =
            candidates.median(&distances).and_then(|median| usable(earlier.value(median)?));
        let median = median.map_err(explain)?;
        let kernel = earlier.then(&Transform::gaussian(median.recip())?);
        let is_definite = kernel.of(distances.source()).guarantee().is_euclidean();
        let plan = &mut candidates.plan;
        let columns = supervision.targets.columns();
        if plan.picks_landmarks && is_definite && factors_are_quick(objects, columns, &distances.cx)
        {
            plan.landmarks = None;
        }
        let landmarks = plan.landmarks.filter(|count| *count < objects);
        let sample = supervision.sample(SAMPLE)?;
        let spacing =
            spacing(&distances, &sample, landmarks.map_or(1, |count| objects / count.max(1)));
        let spacing = earlier.value(spacing.map_err(explain)?)?;
        let mean_weight = (0..objects).map(|i| supervision.weight(i) / objects as f64).sum::<f64>();
        Ok(Some(Self {
            candidates,
            rates,
            narrowest: (SATURATED * median / spacing).max(NARROW),
            unit_of_penalty: (is_definite && landmarks.is_none()).then_some(median * mean_weight),
            objects,
            tried: BTreeMap::new(),
            validations: Vec::new(),
            best: None,
        }))
    }

    pub fn run(mut self) -> Result<Descended> {
        let start = self.scan()?;
        let mut point = self.along_penalties(start)?;
        // Among narrow kernels, the scan has tried every second one.
        let mut is_moving = self.rates[point.0] <= NARROW;
        while is_moving {
            let moved = self.along_bandwidths(point, 2)?;
            let settled = if moved == point { point } else { self.along_penalties(moved)? };
            is_moving = settled != moved;
            point = settled;
        }
        let moved = self.along_bandwidths(point, 1)?;
        self.along_penalties(moved)?;
        self.refine_penalty()?;
        self.finish()
    }

    /// Returns the best point.
    fn scan(&mut self) -> Result<Point> {
        let position = |rate: f64| self.rates.partition_point(|other| *other < rate);
        let narrow = (position(NARROW)..self.rates.len()).step_by(2);
        let narrow =
            narrow.filter(|&k| self.rates[k] <= self.narrowest).map(|k| (k, NARROW_PENALTY));
        let wide = WIDE_SCAN.into_iter().map(|(rate, power)| (position(rate), power));
        let mut points = Vec::from_iter(wide.chain(narrow).map(|(k, power)| self.point(k, power)));
        points.dedup();
        self.fit(&points)?;
        Ok(self.best_point().unwrap_or(points[0]))
    }

    fn along_penalties(&mut self, from: Point) -> Result<Point> {
        self.walk(from, -1, &|descent, (bandwidth, step), direction| {
            vec![descent.within_range((bandwidth, step + direction * PENALTY_STRIDE))]
        })
    }

    /// Tries a penalty next to the best, if the parabola through that and its neighbours promises a gain.
    fn refine_penalty(&mut self) -> Result<()> {
        let Some((bandwidth, step)) = self.best_point() else { return Ok(()) };
        let [below, least, above] =
            [-1, 0, 1].map(|direction| self.loss((bandwidth, step + direction * PENALTY_STRIDE)));
        let stride = f64::from(PENALTY_STRIDE);
        let gain = (above - below).abs() / (2.0 * stride)
            - (above + below - 2.0 * least) / (2.0 * stride * stride);
        if gain > LEAST_GAIN * least {
            self.fit(&[(bandwidth, if below < above { step - 1 } else { step + 1 })])?;
        }
        Ok(())
    }

    /// The penalty keeps its ratio to the variance or, if that fails under a wide kernel, follows the valley.
    fn along_bandwidths(&mut self, from: Point, stride: isize) -> Result<Point> {
        let beside = |offset: isize| self.best_under(from.0.checked_add_signed(offset)?);
        let is_narrower_better = match (beside(-2), beside(2)) {
            (Some(wider), Some(narrower)) => self.loss(narrower) < self.loss(wider),
            (_, narrower) => narrower.is_none(),
        };
        let first = if is_narrower_better { 1 } else { -1 };
        self.walk(from, first, &|descent, (bandwidth, step), direction| {
            let rates = &descent.rates;
            let next = bandwidth.checked_add_signed(stride * direction as isize);
            let Some(next) = next.filter(|next| *next < rates.len()) else { return Vec::new() };
            // The walk has come past a kernel that the scan has found worse.
            if bandwidth != from.0 && rates[next] >= NARROW && descent.best_under(next).is_some() {
                return Vec::new();
            }
            let power = f64::from(step) / STEPS_PER_DECADE - descent.log_variance(bandwidth);
            let mut points = vec![descent.point(next, power)];
            if rates[next.min(bandwidth)] < NARROW {
                let rise = POWER_OF_VALLEY * (rates[next] / rates[bandwidth]).log10();
                points.push(descent.point(next, power + rise));
            }
            points
        })
    }

    /// Steps in the `first` direction for as long as that gains, or else in the other. `next` lists the points to try, in turn, for a
    /// step from some point in a direction.
    fn walk(
        &mut self,
        from: Point,
        first: i32,
        next: &dyn Fn(&Self, Point, i32) -> Vec<Point>,
    ) -> Result<Point> {
        for direction in [first, -first] {
            let mut point = from;
            while let Some(better) = self.first_gain(point, &next(self, point, direction))? {
                point = better;
            }
            if point != from {
                return Ok(point);
            }
        }
        Ok(from)
    }

    fn first_gain(&mut self, from: Point, points: &[Point]) -> Result<Option<Point>> {
        for &point in points {
            self.fit(&[point])?;
            if self.loss(point) < (1.0 - LEAST_GAIN) * self.loss(from) {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }

    /// Fits those of the points that are new.
    fn fit(&mut self, points: &[Point]) -> Result<()> {
        let new = Vec::from_iter(points.iter().copied().filter(|p| !self.tried.contains_key(p)));
        let attempts = Vec::from_iter(new.iter().map(|&point| self.attempt(point)));
        let outcomes = self.candidates.fit_each(&attempts, |_, candidate| candidate)?;
        for (point, outcome) in new.into_iter().zip(outcomes) {
            let score = outcome.map(|candidate| {
                self.validations.extend(candidate.fitted.validation().cloned());
                let score = candidate.score.clone();
                let least = self.best.as_ref().map(|(_, best)| best.score.loss());
                if least.is_none_or(|least| is_better(score.loss(), least)) {
                    self.best = Some((point, candidate));
                }
                score
            });
            self.tried.insert(point, score);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Descended> {
        let Some((point, best)) = self.best.take() else {
            let first_error = self.tried.into_values().find_map(Result::err);
            return Err(first_error.expect("the scan has tried something"));
        };
        let best_of = |k: usize| Some(self.tried[&self.best_under(k)?].clone());
        let probed = |(&point, outcome): (&Point, &Result<Score>)| {
            self.penalty(point).zip(outcome.clone().ok())
        };
        Ok(Descended {
            best,
            slot: self.candidates.grids[0].slot,
            bandwidths: (0..self.rates.len()).filter_map(best_of).collect(),
            penalties: self
                .tried
                .iter()
                .filter(|(other, _)| other.0 == point.0)
                .filter_map(probed)
                .collect(),
            validations: self.validations,
        })
    }

    fn best_point(&self) -> Option<Point> {
        self.best.as_ref().map(|(point, _)| *point)
    }

    /// The best point that has been tried under a bandwidth.
    fn best_under(&self, bandwidth: usize) -> Option<Point> {
        let points = self.tried.keys().copied().filter(|point| point.0 == bandwidth);
        points.min_by(|a, b| self.loss(*a).total_cmp(&self.loss(*b)))
    }

    /// It is infinite where there is no fit.
    fn loss(&self, point: Point) -> f64 {
        let score = self.tried.get(&point).and_then(|outcome| outcome.as_ref().ok());
        score.map_or(f64::INFINITY, Score::loss)
    }

    /// The logarithm of about the weighted variance of an object under a kernel: half of the transformed median.
    fn log_variance(&self, bandwidth: usize) -> f64 {
        let rate = self.rates[bandwidth];
        (self.unit_of_penalty.unwrap_or(1.0) * -(-rate).exp_m1() / (2.0 * rate)).log10()
    }

    /// The point whose penalty is nearest to this power of ten times the variance.
    fn point(&self, bandwidth: usize, power: f64) -> Point {
        let step = STEPS_PER_DECADE * (self.log_variance(bandwidth) + power);
        self.within_range((bandwidth, step.round() as i32))
    }

    fn within_range(&self, (bandwidth, step): Point) -> Point {
        if self.unit_of_penalty.is_none() {
            return (bandwidth, 0);
        }
        let log_sum = self.log_variance(bandwidth) + (self.objects as f64).log10();
        let step_at = |power: f64| (STEPS_PER_DECADE * (log_sum + power)).round() as i32;
        (bandwidth, step.clamp(step_at(PENALTY_RANGE.0), step_at(PENALTY_RANGE.1)))
    }

    /// A round number: 1, 2 or 5 times a power of ten.
    fn penalty(&self, (_, step): Point) -> Option<f64> {
        self.unit_of_penalty?;
        let digit = [1, 2, 5][step.rem_euclid(3) as usize];
        // Parsing gives the nearest number to the decimal, which a product would miss.
        format!("{digit}e{}", step.div_euclid(3)).parse().ok()
    }

    fn attempt(&self, point: Point) -> Attempt {
        Attempt { choice: vec![point.0], probed_penalty: self.penalty(point) }
    }
}

/// The squared distance within which a quarter of a sample's objects have so many `neighbours`, copies apart.
fn spacing(distances: &Distances, sample: &[usize], neighbours: usize) -> Result<f64> {
    let of_objects = reduce_rows(distances.source(), sample, 1, &distances.cx, |_, strip, out| {
        for (spacing, row) in out.iter_mut().zip(strip.iter_rows()) {
            let mut apart = Vec::from_iter(row.iter().copied().filter(|squared| *squared > 0.0));
            if let Some(last) = neighbours.min(apart.len()).checked_sub(1) {
                *spacing = *apart.select_nth_unstable_by(last, f64::total_cmp).1;
            }
        }
        Ok(())
    })?;
    let mut spacings = of_objects.into_vec();
    Ok(*spacings.select_nth_unstable_by(sample.len() / 4, f64::total_cmp).1)
}
