//! Looking for proof that a function is no Schoenberg transformation.

use std::fmt;
use std::ops::RangeInclusive;

use sch_base::text::{Exact, Rounded};
use sch_base::vectors::largest_magnitude;
use sch_base::{Result, invalid_data, invalid_parameter};

/// Higher differences drown in rounding.
const HIGHEST_ORDER: usize = 16;

/// The relative error allowed to a function that shows no more.
const ROUNDING: f64 = 1e-13;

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
        let (order, start, step, value) =
            (self.order, Exact(self.start), Exact(self.step), Rounded(self.difference));
        let sign = if self.difference < 0.0 { "negative" } else { "positive" };
        match order {
            0 => write!(f, "f({start}) = {value}, but must not be {sign}"),
            _ => write!(
                f,
                "the difference of order {order} from D = {start} in steps of {step} is {value}, but must not be {sign}"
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
    let (low, high) = (*range.start(), *range.end());
    if !(1e-300 <= low && low < high && high <= 1e300) {
        let (low, high) = (Exact(low), Exact(high));
        return Err(invalid_parameter!(
            "cannot search from {low} to {high}; give a range such as 1e-8..=1e8"
        ));
    }
    let samples = |start: f64, step: f64, count: usize| {
        let places = (0..count).map(|j| start + j as f64 * step).take_while(|at| *at <= high);
        let sample = |at: f64| match function(at) {
            value if value.is_finite() => Ok(value),
            value => Err(invalid_data!(
                "the function is {value} at D = {}; it must be finite",
                Exact(at)
            )),
        };
        places.map(sample).collect::<Result<Vec<f64>>>()
    };
    if let [difference] = samples(0.0, 0.0, 1)?[..]
        && difference != 0.0
    {
        return Ok(Screening::CounterExample(CounterExample {
            order: 0,
            start: 0.0,
            step: 0.0,
            difference,
        }));
    }

    let mut best: Option<(f64, CounterExample)> = None;
    // Starts and steps with few bits make every sampled D exact.
    let unit = |squared: f64| {
        (squared.log2().floor().exp2() / 8.0).min((high - low).log2().floor().exp2() / 32.0)
    };
    let first = (low / unit(low)).ceil() * unit(low);
    let next = |start: &f64| {
        Some(start + (start.log2().floor().exp2() / 8.0).min(unit(*start).max((high - low) / 64.0)))
    };
    let starts: Vec<f64> =
        std::iter::successors(Some(first), next).take_while(|start| *start < high).collect();
    let jitters: Vec<(f64, f64)> =
        starts.iter().map(|&start| jitter(&samples, start, low, high)).collect::<Result<_>>()?;
    // Cancellation, as in 1 − e^(−D), is invisible where it is worst, so fine noise further up
    // counts too. A kink shows at one start only, and does not.
    let fine = |(noise, size): (f64, f64)| {
        if ROUNDING * size < noise && noise < 1e-3 * size { noise } else { 0.0 }
    };
    for (k, &start) in starts.iter().enumerate() {
        let further_up =
            jitters[k..].windows(2).take(200).map(|pair| fine(pair[0]).min(fine(pair[1])));
        let jitter = further_up.fold(jitters[k].0, f64::max);
        for step in (-2..8).map(|power| unit(start) * f64::from(power).exp2()) {
            let mut values = samples(start, step, HIGHEST_ORDER + 1)?;
            let noise = (ROUNDING * largest_magnitude(&values)).max(jitter);
            for order in 0..values.len() {
                let wrong = if order % 2 == 1 || order == 0 { -values[0] } else { values[0] };
                let excess = wrong / (noise * (order as f64).exp2());
                let beats = |(most, found): &(f64, CounterExample)| {
                    order < found.order || order == found.order && excess > *most
                };
                if excess > 1.0 && best.as_ref().is_none_or(beats) {
                    best = Some((
                        excess,
                        CounterExample { order, start, step, difference: values[0] },
                    ));
                }
                difference_in_place(&mut values);
            }
        }
    }
    Ok(best.map_or(Screening::NoneFound, |(_, found)| Screening::CounterExample(found)))
}

/// The function's noise near `start`, as its sixth differences over tiny steps, and its size there.
fn jitter(
    samples: &dyn Fn(f64, f64, usize) -> Result<Vec<f64>>,
    start: f64,
    low: f64,
    high: f64,
) -> Result<(f64, f64)> {
    let (mut noise, mut size) = (0.0f64, 0.0f64);
    // Three spacings, since one could fall into step with the rounding.
    for spacing in [3.1e-4, 7e-4, 1.13e-3] {
        let step = spacing * start.min(37.0 * (high - low));
        let mut values = samples(start.min(high - 16.0 * step), step, 16)?;
        size = size.max(largest_magnitude(&values));
        (0..6).for_each(|_| difference_in_place(&mut values));
        noise = noise.max(largest_magnitude(&values));
    }
    Ok((noise, size))
}

fn difference_in_place(values: &mut Vec<f64>) {
    (1..values.len()).for_each(|j| values[j - 1] = values[j] - values[j - 1]);
    values.pop();
}
