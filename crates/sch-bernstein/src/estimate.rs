//! A number with a bound on its error.

/// The relative error that quadrature must stay within.
pub(crate) const TOLERANCE: f64 = 1e-10;

/// A computed value, and an estimate of its absolute error that errs on the high side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub(crate) value: f64,
    pub(crate) error: f64,
}

impl Estimate {
    /// The value.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// How far the value may be off.
    pub fn error(&self) -> f64 {
        self.error
    }

    pub(crate) fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    /// A value that is `roundings` roundings away from the truth.
    pub(crate) fn rounded(value: f64, roundings: f64) -> Self {
        let error = if value.is_finite() { value.abs() * f64::EPSILON * roundings } else { 0.0 };
        Self { value, error }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { value: self.value + other.value, error: self.error + other.error }
    }

    /// The product. An exact 0 beats an infinity, as it stands for a term that is absent.
    pub(crate) fn times(self, other: Self) -> Self {
        if [self, other].contains(&Self::default()) {
            return Self::default();
        }
        let product = Self::rounded(self.value * other.value, 1.0);
        if product.value.is_infinite() {
            return product;
        }
        let carried = self.error * other.value.abs() + other.error * self.value.abs();
        Self { error: product.error + carried, ..product }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        self.times(Self::exact(factor))
    }

    /// The same value, with the error of so many more roundings.
    pub(crate) fn with_roundings(self, roundings: f64) -> Self {
        self.times(Self::rounded(1.0, roundings))
    }

    /// Whether the error is within [`TOLERANCE`], or too small for a normal number to hold.
    pub(crate) fn is_accurate(self) -> bool {
        self.error <= TOLERANCE * self.value.abs() || self.error < f64::MIN_POSITIVE
    }
}

impl std::iter::Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let mut sum = Self::default();
        let mut count = 0.0f64;
        for term in terms {
            sum = sum.plus(term);
            count += 1.0;
        }
        // The roundings of n additions grow as √n.
        sum.error += Self::rounded(sum.value, count.sqrt()).error;
        sum
    }
}
