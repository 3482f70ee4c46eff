//! Telling from its digits how a table was rounded.

use std::ops::RangeInclusive;

/// The numbers of each column whose digits are looked at.
pub(super) const SAMPLED_NUMBERS: usize = 300;
/// Numbers with this many significant digits may be single precision, printed finer than it is.
const DIGITS_OF_SINGLES: RangeInclusive<i32> = 7..=9;
/// Numbers count as rounded only if they show this many digits.
const FEWEST_DIGITS: i32 = 4;
/// The largest shows that many if it is 1,000 steps. Half a step allows for the error of binary fractions.
const FEWEST_STEPS: f64 = 999.5;

/// How some numbers were written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Digits {
    /// The most decimals, counting those that an exponent adds.
    decimals: i32,
    /// Whether a digit follows a decimal mark.
    marked: bool,
    /// The most significant digits.
    significant: i32,
    /// How many numbers have that many.
    longest: usize,
    /// How many numbers are not 0.
    counted: usize,
}

impl Digits {
    /// Those of one number, such as `-1.250e-3`. A 0 says nothing of rounding.
    pub fn of(number: &[u8]) -> Self {
        let (mantissa, exponent) = split_exponent(number);
        let digits = mantissa.iter().filter(|byte| byte.is_ascii_digit());
        let significant = digits.skip_while(|digit| **digit == b'0').count();
        if significant == 0 {
            return Self::default();
        }
        let mark = mantissa.iter().position(|byte| b".,".contains(byte));
        let decimals = mark.map_or(0, |mark| mantissa.len() - mark - 1);
        Self {
            decimals: (decimals as i32).saturating_sub(exponent),
            marked: decimals > 0,
            significant: significant as i32,
            longest: 1,
            counted: 1,
        }
    }

    /// Those of two sets of numbers together.
    pub fn with(self, other: Self) -> Self {
        if self.counted == 0 {
            return other;
        }
        if other.counted == 0 {
            return self;
        }
        let significant = self.significant.max(other.significant);
        let longest_of =
            |digits: Self| if digits.significant == significant { digits.longest } else { 0 };
        Self {
            decimals: self.decimals.max(other.decimals),
            marked: self.marked || other.marked,
            significant,
            longest: longest_of(self) + longest_of(other),
            counted: self.counted + other.counted,
        }
    }

    /// The step to which numbers up to `largest` were rounded, or 0 if they seem exact. They count as
    /// rounded if there are decimals and the largest shows four digits or more.
    pub fn step(self, largest: f64) -> f64 {
        let mut step = self.last_place(largest);
        let step_of_singles = largest * f64::from(f32::EPSILON);
        if DIGITS_OF_SINGLES.contains(&self.significant) && step_of_singles > step {
            let nearest_power_of_ten = 10f64.powf(step_of_singles.log10().round());
            step = step.max(nearest_power_of_ten);
        }
        let shows_enough_digits =
            self.significant >= FEWEST_DIGITS && largest >= FEWEST_STEPS * step;
        if self.marked && shows_enough_digits { step } else { 0.0 }
    }

    /// The value of a 1 in the last place that is written of the `largest` number.
    fn last_place(self, largest: f64) -> f64 {
        let by_significant = (largest.log10().floor() as i32).saturating_add(1 - self.significant);
        let by_decimals = self.decimals.saturating_neg();
        // If most numbers are equally long, they were rounded to significant digits, not decimals.
        let are_equally_long = 2 * self.longest > self.counted;
        let power = if are_equally_long { by_significant.max(by_decimals) } else { by_decimals };
        format!("1e{power}").parse().unwrap_or(0.0)
    }
}

/// The mantissa of a number, and its exponent or else 0.
fn split_exponent(number: &[u8]) -> (&[u8], i32) {
    let Some(e) = number.iter().position(|byte| b"eE".contains(byte)) else { return (number, 0) };
    let exponent = str::from_utf8(&number[e + 1..]).unwrap_or_default();
    (&number[..e], exponent.parse().unwrap_or(0))
}
