//! The derivatives of a cost by the points of two series or sets.
//!
//! The derivative of a soft-min by the cost of a pair of points is that pair's weight `w_ij` in the
//! expected mapping (Cuturi and Blondel 2017). So `∂c/∂x_i = Σ_j w_ij·∂ground(x_i, y_j)/∂x_i`.

use sch_base::vectors::{add_scaled, scale};
use sch_base::{Context, Matrix, Result};

use crate::ground::Ground;
use crate::mapping::{ExpectedMapping, Mappings};

/// What is differentiated or minimised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Loss {
    /// The cost `c(x, y)` itself.
    #[default]
    Cost,
    /// `c(x, y) − ½c(x, x) − ½c(y, y)`, which is 0 for equal objects.
    Divergence,
}

/// A loss, with its derivatives by the coordinates of both objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Gradient {
    pub(crate) value: f64,
    pub(crate) slopes: [Matrix; 2],
}

impl Gradient {
    /// The loss.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The derivatives by the first object and by the second, each with a row for each point.
    pub fn slopes(&self) -> &[Matrix; 2] {
        &self.slopes
    }

    /// The chain rule: each pair of points adds the slope of its ground cost, times its weight.
    pub(crate) fn of_mapping(
        mapping: &ExpectedMapping,
        ground: &Ground,
        x: &Matrix,
        y: &Matrix,
    ) -> Result<Self> {
        ground.require_slope()?;
        let mut slopes =
            [Matrix::zeros(x.rows(), x.columns())?, Matrix::zeros(y.rows(), y.columns())?];
        for (i, j, weight) in mapping.pairs() {
            let factor = weight * ground.slope(x.row(i), y.row(j));
            for (k, (x_value, y_value)) in x.row(i).iter().zip(y.row(j)).enumerate() {
                slopes[0][(i, k)] += factor * (x_value - y_value);
                slopes[1][(j, k)] -= factor * (x_value - y_value);
            }
        }
        Ok(Self { value: mapping.cost(), slopes })
    }

    /// Subtracts half of the cost of one of the objects with itself.
    pub(crate) fn subtract_half_of(&mut self, side: usize, with_itself: Self) {
        let [mut both, second] = with_itself.slopes;
        add_scaled(both.as_mut_slice(), 1.0, second.as_slice());
        scale(both.as_mut_slice(), -0.5);
        add_scaled(self.slopes[side].as_mut_slice(), 1.0, both.as_slice());
        self.value -= 0.5 * with_itself.value;
    }
}

/// A cost that can be differentiated by the points of its objects. At temperature 0 the best mapping
/// is held fixed, which gives the derivative wherever there is one.
///
/// ```
/// use sch_combinatorial::{Context, Dtw, Gradients, Loss, Matrix};
///
/// let (x, y) = (Matrix::from_rows(&[[1.0]])?, Matrix::from_rows(&[[0.0], [4.0]])?);
/// let found = Dtw::new().gradient(&x, &y, Loss::Cost, &Context::new())?;
/// assert_eq!((found.value(), found.slopes()[0].as_slice()), (10.0, &[-4.0][..]));
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
pub trait Gradients: Mappings {
    /// [`Gradients::gradient`] for [`Loss::Cost`].
    ///
    /// # Errors
    /// As for that.
    fn cost_gradient(&self, x: &Self::Object, y: &Self::Object, cx: &Context) -> Result<Gradient>;

    /// The loss of two objects, and its derivatives.
    ///
    /// # Errors
    /// If the cost refuses the objects, its ground is a custom one, or the work is beyond a budget.
    fn gradient(
        &self,
        x: &Self::Object,
        y: &Self::Object,
        loss: Loss,
        cx: &Context,
    ) -> Result<Gradient> {
        let mut found = self.cost_gradient(x, y, cx)?;
        if loss == Loss::Divergence {
            found.subtract_half_of(0, self.cost_gradient(x, x, cx)?);
            found.subtract_half_of(1, self.cost_gradient(y, y, cx)?);
        }
        Ok(found)
    }
}
