//! What `g` is integrated against.

/// Below this `λD`, `(1 − e^(−λD))/λ` is `D` to the last digit.
pub(crate) const LINEAR_BELOW: f64 = 1e-17;
/// `e^(−x)` is 0 in an `f64` from this `x` on.
pub(crate) const UNDERFLOW_EXPONENT: f64 = 750.0;

/// A function of `λ`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// `(1 − e^(−λD))/λ`, for `φ(D)` at a `D > 0`.
    Value(f64),
    /// `λ^power·e^(−λD)`, for the magnitude of `φ`'s derivative of order `power + 1`. With
    /// `D = 0` and a power of −1 it gives `φ(∞)`.
    Moment { power: i32, squared: f64 },
}

impl Kernel {
    /// `weight` times the kernel, also where one of the factors alone is out of range.
    pub fn times(self, weight: f64, rate: f64) -> f64 {
        if weight == 0.0 {
            return 0.0;
        }
        match self {
            Self::Value(squared) if rate * squared < LINEAR_BELOW => weight * squared,
            Self::Value(squared) => weight * (-(-rate * squared).exp_m1() / rate),
            Self::Moment { power, squared } => {
                let growth = rate.powi(power);
                let decay = (-rate * squared).exp();
                let kernel = growth * decay;
                let is_in_range = growth.is_normal() && decay.is_normal() && kernel.is_normal();
                if is_in_range || rate == 0.0 {
                    weight * kernel
                } else {
                    (weight.ln() + f64::from(power) * rate.ln() - rate * squared).exp()
                }
            }
        }
    }

    /// The `λ` at which a kernel with a narrow peak has it.
    pub fn peak(self) -> Option<f64> {
        match self {
            Self::Moment { power: power @ 1.., squared } if squared > 0.0 => {
                Some(f64::from(power) / squared)
            }
            _ => None,
        }
    }

    /// The roundings in [`Kernel::times`], for a result of this size. An exponential turns the
    /// absolute error of its argument into a relative one.
    pub fn roundings(self, result: f64) -> f64 {
        match self {
            Self::Value(_) => 4.0,
            Self::Moment { power, .. } => {
                8.0 + 8.0 * f64::from(power.abs()) + 2.0 * result.ln().abs().min(UNDERFLOW_EXPONENT)
            }
        }
    }
}
