//! Scales and their ticks.

use sch_base::text::Exact;

/// A map from values to pixels, with a title and labelled ticks.
pub struct Axis {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    /// The pixels of the low and the high end.
    pub pixels: (f64, f64),
    values: (f64, f64),
}

impl Axis {
    pub fn linear(title: &str, values: (f64, f64), pixels: (f64, f64)) -> Self {
        let wanted = (values.1 - values.0) * 60.0 / (pixels.1 - pixels.0).abs();
        let power = wanted.log10().floor() as i32;
        let digit = [1, 2, 5]
            .into_iter()
            .find(|digit| decimal(*digit, power) >= 0.8 * wanted)
            .unwrap_or(10);
        let step = decimal(digit, power);
        let multiples = (values.0 / step).ceil() as i64..=(values.1 / step).floor() as i64;
        let ticks = multiples.take(30).map(|k| decimal(k.saturating_mul(digit), power));
        let crowded = ticks.clone().any(|value| Exact(value.abs()).to_string().len() > 6);
        let label = |value: f64| {
            if crowded && value != 0.0 { format!("{value:e}") } else { Exact(value).to_string() }
        };
        let ticks = ticks.map(|value| (value, label(value).replace('-', "−"))).collect();
        Self { title: title.to_owned(), ticks, pixels, values }
    }

    /// An axis of the decimal logarithms of values that lie within these.
    pub fn logarithmic(title: &str, (low, high): (f64, f64), pixels: (f64, f64)) -> Self {
        let (low, high) = (low.log10(), high.log10());
        let margin = 0.04 * (high - low).max(0.1);
        let values = (low - margin, high + margin);
        let digits: &[i64] = if high - low < 2.2 { &[1, 2, 5] } else { &[1] };
        let powers = (low.floor() as i32..=high.ceil() as i32)
            .step_by(((high - low) / 5.0).ceil().max(1.0) as usize);
        let ticks = powers.flat_map(|power| digits.iter().map(move |digit| decimal(*digit, power)));
        let ticks = ticks.filter(|value| (values.0..values.1).contains(&value.log10()));
        let label = |value: f64| {
            if (1e-3..1e5).contains(&value) {
                value.to_string()
            } else {
                format!("{value:e}").replace('-', "−")
            }
        };
        Self {
            title: title.to_owned(),
            ticks: ticks.map(|value| (value.log10(), label(value))).collect(),
            pixels,
            values,
        }
    }

    /// An axis of the whole numbers from 1 to `count`.
    pub fn counting(title: &str, count: usize, pixels: (f64, f64)) -> Self {
        let mut axis = Self::linear(title, (0.3, count as f64 + 0.7), pixels);
        if count <= 12 {
            axis.ticks = (1..=count).map(|k| (k as f64, k.to_string())).collect();
        }
        axis
    }

    pub fn pixel(&self, value: f64) -> f64 {
        let share = (value - self.values.0) / (self.values.1 - self.values.0);
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }
}

/// The number nearest to `digits × 10^power`, which prints without a tail of nines.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(0.0)
}

/// The least and the greatest value, or zeros if there is none.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let ends = values.into_iter().map(|value| (value, value));
    ends.reduce(|(low, high), (value, _)| (low.min(value), high.max(value))).unwrap_or_default()
}
