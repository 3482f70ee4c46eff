//! How many predictions are right.

use statrs::function::beta::beta_reg;

/// What a 95% interval leaves out on each side.
const TAIL: f64 = 0.025;
/// Enough halvings to find a bound to about 10⁻¹⁵.
const BISECTIONS: usize = 50;

/// The number of right predictions among some.
///
/// ```
/// use sch_classify::Accuracy;
///
/// let accuracy = Accuracy::of([(0, 0), (1, 1), (1, 0), (2, 2)]);
/// assert_eq!((accuracy.correct(), accuracy.total(), accuracy.share()), (3, 4, Some(0.75)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accuracy {
    pub(crate) correct: usize,
    pub(crate) total: usize,
}

impl Accuracy {
    /// Counts the pairs of a true and a predicted group that agree.
    pub fn of<T: PartialEq>(pairs: impl IntoIterator<Item = (T, T)>) -> Self {
        let mut accuracy = Self { correct: 0, total: 0 };
        for (truth, predicted) in pairs {
            accuracy.correct += usize::from(truth == predicted);
            accuracy.total += 1;
        }
        accuracy
    }

    /// The right predictions.
    pub fn correct(&self) -> usize {
        self.correct
    }

    /// All the predictions.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The share that is right, if there is any prediction.
    pub fn share(&self) -> Option<f64> {
        (self.total > 0).then(|| self.correct as f64 / self.total as f64)
    }

    /// Clopper and Pearson's 95% interval for the share. It takes the predictions to be independent,
    /// which those of leave-one-out only nearly are.
    pub fn interval(&self) -> (f64, f64) {
        clopper_pearson(self.correct as f64, self.total as f64)
    }
}

/// The 95% interval for a share of successes, whose numbers need not be whole.
pub(crate) fn clopper_pearson(successes: f64, total: f64) -> (f64, f64) {
    (lower_bound(successes, total), 1.0 - lower_bound(total - successes, total))
}

/// The share at which so many successes or more have a chance of 2.5%.
fn lower_bound(successes: f64, total: f64) -> f64 {
    if successes <= 0.0 {
        return 0.0;
    }
    let chance = |share: f64| beta_reg(successes, total - successes + 1.0, share);
    let mut low = 0.0;
    let mut high = successes / total;
    for _ in 0..BISECTIONS {
        let middle = 0.5 * (low + high);
        if chance(middle) < TAIL {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
