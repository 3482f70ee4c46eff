//! Scales and their ticks.

use sch_base::text::Exact;
pub use sch_pipeline::charts::extent;

use super::text::with_minus_signs;

/// The pixels between two ticks that a linear axis aims at, and the share of them that will do.
const TICK_SPACING: f64 = 60.0;
const LEAST_SHARE_OF_SPACING: f64 = 0.8;
/// This bounds the ticks of an axis whose ends differ only by rounding.
const MOST_TICKS: usize = 30;
/// If a label has more characters than this, all are written with exponents.
const LONGEST_PLAIN_LABEL: usize = 6;
/// A logarithmic axis of fewer decades than this has ticks at 2 and 5 too.
const FEW_DECADES: f64 = 2.2;
/// A longer logarithmic axis skips powers of ten, to have about so many steps.
const MOST_DECADE_STEPS: f64 = 5.0;
/// Up to this many whole numbers each get a tick.
const MOST_COUNTED: usize = 12;

/// A map from values to pixels, with a title and labelled ticks.
pub struct Axis {
    pub title: String,
    /// The value and the label of each.
    pub ticks: Vec<(f64, String)>,
    /// The pixels of the low and the high end.
    pub pixels: (f64, f64),
    values: (f64, f64),
}

impl Axis {
    /// Its ticks are the multiples of 1, 2 or 5 times a power of ten.
    pub fn linear(title: &str, values: (f64, f64), pixels: (f64, f64)) -> Self {
        let (low, high) = values;
        let ideal_step = (high - low) * TICK_SPACING / (pixels.1 - pixels.0).abs();
        let power = ideal_step.log10().floor() as i32;
        let digit = [1, 2, 5]
            .into_iter()
            .find(|digit| decimal(*digit, power) >= LEAST_SHARE_OF_SPACING * ideal_step)
            .unwrap_or(10);
        let step = decimal(digit, power);
        let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
        let ticks = multiples.take(MOST_TICKS).map(|k| decimal(k.saturating_mul(digit), power));
        let is_long = |value: f64| Exact(value.abs()).to_string().len() > LONGEST_PLAIN_LABEL;
        let has_exponents = ticks.clone().any(is_long);
        let label = |value: f64| {
            if has_exponents && value != 0.0 {
                format!("{value:e}")
            } else {
                Exact(value).to_string()
            }
        };
        let ticks = ticks.map(|value| (value, with_minus_signs(&label(value)))).collect();
        Self { title: title.to_owned(), ticks, pixels, values }
    }

    /// An axis of the decimal logarithms of values that lie within these.
    pub fn logarithmic(title: &str, (low, high): (f64, f64), pixels: (f64, f64)) -> Self {
        let low = low.log10();
        let high = high.log10();
        let decades = high - low;
        let margin = 0.04 * decades.max(0.1);
        let values = (low - margin, high + margin);
        let digits: &[i64] = if decades < FEW_DECADES { &[1, 2, 5] } else { &[1] };
        let decades_per_step = (decades / MOST_DECADE_STEPS).ceil().max(1.0) as usize;
        let ticks = (low.floor() as i32..=high.ceil() as i32)
            .step_by(decades_per_step)
            .flat_map(|power| digits.iter().map(move |digit| decimal(*digit, power)))
            .filter(|value| (values.0..values.1).contains(&value.log10()))
            .map(|value| (value.log10(), logarithmic_label(value)))
            .collect();
        Self { title: title.to_owned(), ticks, pixels, values }
    }

    /// An axis of the whole numbers from 1 to `count`.
    pub fn counting(title: &str, count: usize, pixels: (f64, f64)) -> Self {
        let mut axis = Self::linear(title, (0.3, count as f64 + 0.7), pixels);
        if count <= MOST_COUNTED {
            axis.ticks = (1..=count).map(|k| (k as f64, k.to_string())).collect();
        }
        axis
    }

    /// An axis of categories, which lie at 0, 1 and so on.
    pub fn of_names(title: &str, names: &[String], values: (f64, f64), pixels: (f64, f64)) -> Self {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Self { title: title.to_owned(), ticks, pixels, values }
    }

    pub fn pixel(&self, value: f64) -> f64 {
        let share = (value - self.values.0) / (self.values.1 - self.values.0);
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }
}

fn logarithmic_label(value: f64) -> String {
    let is_short = (1e-3..1e5).contains(&value);
    if is_short { value.to_string() } else { with_minus_signs(&format!("{value:e}")) }
}

/// The number nearest to `digits × 10^power`, which prints without a tail of nines.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(0.0)
}
