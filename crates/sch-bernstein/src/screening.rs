//! Looking for proof that a function is no Schoenberg transformation.
//!
//! The derivative of a Bernstein function `f` is completely monotone, so the forward differences of `f`
//! alternate in sign with their order. The search takes differences from eight starts in each octave, at
//! ten steps from each. One of order `k` magnifies the noise in `f` by up to `2^k`, so it is proof only
//! if it has the wrong sign by more than that.

use std::fmt;
use std::ops::RangeInclusive;

use sch_base::text::{Exact, Rounded};
use sch_base::vectors::largest_magnitude;
use sch_base::{Result, invalid_data, invalid_parameter};

/// Higher differences drown in rounding.
const HIGHEST_ORDER: usize = 16;

/// The relative error allowed to a function that shows no more.
const ROUNDING: f64 = 1e-13;
/// Roughness above this share of the function's size is a kink or a jump, and no rounding.
const COARSEST_ROUNDING: f64 = 1e-3;
/// The noise at a start is at least the rounding seen at so many later ones, which span 25 octaves.
const LATER_STARTS: usize = 200;
/// Noise is measured by differences of this order, among so many values.
const NOISE_ORDER: usize = 6;
const NOISE_SAMPLES: usize = 16;
/// Their steps, as shares of the start. There are three, since one could fall into step with the rounding.
const NOISE_SPACINGS: [f64; 3] = [3.1e-4, 7e-4, 1.13e-3];

/// What [`screen`] found.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub enum Screening {
    /// The function is no Schoenberg transformation.
    CounterExample(CounterExample),
    /// The search found nothing. **This is no guarantee.** To be sure, build the transformation from
    /// its measure, with [`Transform::from_measure`](crate::Transform::from_measure).
    NoneFound,
}

/// A forward difference `Σ_j (−1)^(k−j)·C(k, j)·f(start + j·step)` of order `k` with the wrong sign.
///
/// A Schoenberg transformation has `f(0) = 0` and `f ≥ 0` (order 0), and at every start and step its
/// differences are `≥ 0` for odd orders and `≤ 0` for even ones.
#[derive(Clone, Debug, PartialEq)]
pub struct CounterExample {
    order: usize,
    start: f64,
    step: f64,
    difference: f64,
}

impl CounterExample {
    /// The order `k` of the difference, and of a derivative that has the wrong sign nearby.
    pub fn order(&self) -> usize {
        self.order
    }

    /// The first squared distance.
    pub fn start(&self) -> f64 {
        self.start
    }

    /// The gap between the squared distances.
    pub fn step(&self) -> f64 {
        self.step
    }

    /// The value of the difference.
    pub fn difference(&self) -> f64 {
        self.difference
    }
}

impl fmt::Display for CounterExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = self.order;
        let start = Exact(self.start);
        let step = Exact(self.step);
        let value = Rounded(self.difference);
        let sign = if self.difference < 0.0 { "negative" } else { "positive" };
        match order {
            0 => write!(f, "f({start}) = {value}, but must not be {sign}"),
            _ => write!(
                f,
                "the difference of order {order} from D = {start} in steps of {step} is {value}, \
                 but must not be {sign}"
            ),
        }
    }
}

/// Searches a range of squared distances for a sign that complete monotonicity of `f′` forbids,
/// and returns a counter-example of the lowest order found. The function is also called at 0.
///
/// Differences within the function's own rounding noise, which is measured, do not count.
///
/// ```
/// use sch_bernstein::{Screening, screen};
///
/// let Screening::CounterExample(proof) = screen(f64::tanh, 1e-3..=1e3)? else { panic!() };
/// assert_eq!(proof.order(), 3);
/// assert_eq!(screen(f64::sqrt, 1e-8..=1e8)?, Screening::NoneFound);
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
///
/// # Errors
/// If the range is not within 10⁻³⁰⁰ to 10³⁰⁰, or the function returns a NaN or an infinity.
pub fn screen(function: impl Fn(f64) -> f64, range: RangeInclusive<f64>) -> Result<Screening> {
    let (low, high) = range.into_inner();
    let is_searchable = 1e-300 <= low && low < high && high <= 1e300;
    if !is_searchable {
        return Err(invalid_parameter!(
            "cannot search from {} to {}; give a range such as 1e-8..=1e8",
            Exact(low),
            Exact(high)
        ));
    }
    let found = Search { function, low, high }.run()?;
    Ok(found.map_or(Screening::NoneFound, Screening::CounterExample))
}

/// A function, and the range of squared distances in which it is examined.
struct Search<F> {
    function: F,
    low: f64,
    high: f64,
}

/// A difference of the wrong sign.
struct Violation {
    example: CounterExample,
    /// Its size, as a multiple of what noise could explain.
    excess: f64,
}

impl Violation {
    /// A lower order is the better proof, and within an order the greater excess.
    fn is_better_than(&self, rival: &Self) -> bool {
        if self.example.order == rival.example.order {
            self.excess > rival.excess
        } else {
            self.example.order < rival.example.order
        }
    }
}

/// How rough a function is near a point, and how large.
#[derive(Clone, Copy, Default)]
struct Roughness {
    noise: f64,
    size: f64,
}

impl Roughness {
    /// The noise if it looks like rounding that is worse than usual, and else 0.
    fn rounding(self) -> f64 {
        let is_rounding =
            ROUNDING * self.size < self.noise && self.noise < COARSEST_ROUNDING * self.size;
        if is_rounding { self.noise } else { 0.0 }
    }
}

impl<F: Fn(f64) -> f64> Search<F> {
    fn run(&self) -> Result<Option<CounterExample>> {
        let at_zero = self.value(0.0)?;
        if at_zero != 0.0 {
            let example = CounterExample { order: 0, start: 0.0, step: 0.0, difference: at_zero };
            return Ok(Some(example));
        }
        let starts = self.starts();
        let roughness: Vec<Roughness> =
            starts.iter().map(|&start| self.roughness(start)).collect::<Result<_>>()?;
        let mut best: Option<Violation> = None;
        for (k, &start) in starts.iter().enumerate() {
            let noise = noise_at_first(&roughness[k..]);
            for power in -2..8 {
                let step = self.unit(start) * f64::from(power).exp2();
                if let Some(found) = self.lowest_violation(start, step, noise)?
                    && best.as_ref().is_none_or(|best| found.is_better_than(best))
                {
                    best = Some(found);
                }
            }
        }
        Ok(best.map(|best| best.example))
    }

    /// The difference of the lowest order that has the wrong sign beyond the noise.
    fn lowest_violation(&self, start: f64, step: f64, noise: f64) -> Result<Option<Violation>> {
        let mut values = self.samples(start, step, HIGHEST_ORDER + 1)?;
        let noise = (ROUNDING * largest_magnitude(&values)).max(noise);
        for order in 0..values.len() {
            let difference = values[0];
            let must_be_positive = order == 0 || order % 2 == 1;
            let wrong_by = if must_be_positive { -difference } else { difference };
            let excess = wrong_by / (noise * (order as f64).exp2());
            if excess > 1.0 {
                let example = CounterExample { order, start, step, difference };
                return Ok(Some(Violation { example, excess }));
            }
            difference_in_place(&mut values);
        }
        Ok(None)
    }

    /// The power of two of which the starts and the steps near `squared` are small multiples. Having few
    /// bits, they make every sampled `D` exact.
    fn unit(&self, squared: f64) -> f64 {
        (octave_start(squared) / 8.0).min(octave_start(self.high - self.low) / 32.0)
    }

    /// Eight starts in each octave, or more if the range is narrow.
    fn starts(&self) -> Vec<f64> {
        let mut starts = Vec::new();
        let mut start = (self.low / self.unit(self.low)).ceil() * self.unit(self.low);
        while start < self.high {
            starts.push(start);
            let share_of_range = self.unit(start).max((self.high - self.low) / 64.0);
            start += (octave_start(start) / 8.0).min(share_of_range);
        }
        starts
    }

    /// Over tiny steps, the high differences of a smooth function are nothing but noise.
    fn roughness(&self, start: f64) -> Result<Roughness> {
        let mut found = Roughness::default();
        for spacing in NOISE_SPACINGS {
            // The factor keeps all the samples within a narrow range.
            let step = spacing * start.min(37.0 * (self.high - self.low));
            let first = start.min(self.high - NOISE_SAMPLES as f64 * step);
            let mut values = self.samples(first, step, NOISE_SAMPLES)?;
            found.size = found.size.max(largest_magnitude(&values));
            for _ in 0..NOISE_ORDER {
                difference_in_place(&mut values);
            }
            found.noise = found.noise.max(largest_magnitude(&values));
        }
        Ok(found)
    }

    /// The values at `count` even steps, or at as many as lie within the range.
    fn samples(&self, start: f64, step: f64, count: usize) -> Result<Vec<f64>> {
        (0..count)
            .map(|j| start + j as f64 * step)
            .take_while(|squared| *squared <= self.high)
            .map(|squared| self.value(squared))
            .collect()
    }

    fn value(&self, squared: f64) -> Result<f64> {
        let value = (self.function)(squared);
        if !value.is_finite() {
            let at = Exact(squared);
            return Err(invalid_data!("the function is {value} at D = {at}; it must be finite"));
        }
        Ok(value)
    }
}

/// The noise to allow for at the first of these starts. Cancellation, as in `1 − e^(−D)`, is invisible
/// where it is worst, so rounding at later starts counts too. It must show at two in a row, which a kink
/// does not.
fn noise_at_first(roughness: &[Roughness]) -> f64 {
    let later = roughness.windows(2).take(LATER_STARTS);
    later.map(|pair| pair[0].rounding().min(pair[1].rounding())).fold(roughness[0].noise, f64::max)
}

/// The largest power of two that is at most `value`.
fn octave_start(value: f64) -> f64 {
    value.log2().floor().exp2()
}

/// Replaces the values by their forward differences, which are one fewer.
fn difference_in_place(values: &mut Vec<f64>) {
    for j in 1..values.len() {
        values[j - 1] = values[j] - values[j - 1];
    }
    values.pop();
}
