//! Telling from its digits how a table was rounded.

/// The numbers of each column whose digits are looked at.
pub(super) const SAMPLED_NUMBERS: usize = 300;

/// How some numbers were written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Digits {
    /// The most decimals, counting those that an exponent adds.
    decimals: i32,
    /// Whether a digit follows a decimal mark.
    marked: bool,
    /// The most significant digits.
    significant: i32,
    /// How many have that many, and how many are not 0.
    longest: usize,
    counted: usize,
}

impl Digits {
    pub fn of(number: &[u8]) -> Self {
        let (mantissa, exponent) =
            number.split_at(number.iter().position(|b| b"eE".contains(b)).unwrap_or(number.len()));
        let exponent: i32 =
            str::from_utf8(exponent).ok().and_then(|text| text.get(1..)?.parse().ok()).unwrap_or(0);
        let decimals = mantissa
            .iter()
            .position(|b| b".,".contains(b))
            .map_or(0, |mark| mantissa.len() - mark - 1);
        let significant =
            mantissa.iter().filter(|b| b.is_ascii_digit()).skip_while(|b| **b == b'0').count();
        match significant {
            0 => Self::default(),
            _ => Self {
                decimals: (decimals as i32).saturating_sub(exponent),
                marked: decimals > 0,
                significant: significant as i32,
                longest: 1,
                counted: 1,
            },
        }
    }

    pub fn with(self, other: Self) -> Self {
        let significant = self.significant.max(other.significant);
        let longest = [self, other]
            .iter()
            .filter(|digits| digits.significant == significant)
            .map(|digits| digits.longest)
            .sum();
        Self {
            decimals: [self, other]
                .iter()
                .filter(|digits| digits.counted > 0)
                .map(|digits| digits.decimals)
                .max()
                .unwrap_or(0),
            marked: self.marked || other.marked,
            significant,
            longest,
            counted: self.counted + other.counted,
        }
    }

    /// The step to which numbers up to `largest` were rounded, or 0 if they seem exact. They count as
    /// rounded if there are decimals and the largest shows four digits or more.
    pub fn step(self, largest: f64) -> f64 {
        let by_significant = (largest.log10().floor() as i32).saturating_add(1 - self.significant);
        let by_decimals = self.decimals.saturating_neg();
        // If most numbers are equally long, they were rounded to significant digits, not decimals.
        let power = if 2 * self.longest > self.counted {
            by_significant.max(by_decimals)
        } else {
            by_decimals
        };
        let step: f64 = format!("1e{power}").parse().unwrap_or(0.0);
        // Seven to nine digits may be single precision, printed finer than it is.
        let single = if (7..=9).contains(&self.significant) {
            largest * f64::from(f32::EPSILON)
        } else {
            0.0
        };
        let step = if single > step { 10f64.powf(single.log10().round()).max(step) } else { step };
        if self.marked && self.significant >= 4 && largest >= 999.5 * step { step } else { 0.0 }
    }
}
