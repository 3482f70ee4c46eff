//! Predicting a number from distances.

use sch_base::text::Exact;
use sch_base::vectors::{largest_magnitude, scale, unit_scale};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data};
use sch_bernstein::Transform;

use crate::neighbours::{Panel, mean};
use crate::ridge::{Assessment, Linear, Ridge, Solution};

/// A fitted rule that predicts a number, and how it does on the objects that it was fitted on.
///
/// ```
/// use sch_classify::{Context, Matrix, Method, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [1.0], [2.0], [4.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let regressor = Method::ridge().regress(&line, &[1.0, 3.0, 5.0, 9.0], &cx)?;
/// let new = line.query(Matrix::from_rows(&[[3.0]])?, &cx)?;
/// assert!((regressor.predict(&new, &cx)?[0] - 7.0).abs() < 1e-6);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regressor {
    pub(crate) transform: Transform,
    pub(crate) targets: Vec<f64>,
    pub(crate) rule: Rule,
    pub(crate) resubstitution: Vec<f64>,
    pub(crate) leave_one_out: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(crate) enum Rule {
    Ridge { linear: Linear, trials: Vec<RegressionTrial>, chosen: usize },
    Neighbours(Panel),
}

/// How a ridge regression does with one penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegressionTrial {
    pub(crate) penalty: f64,
    pub(crate) leave_one_out: f64,
    pub(crate) resubstitution: f64,
}

impl RegressionTrial {
    /// The penalty.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The root of the weighted mean squared error, by leave-one-out.
    pub fn leave_one_out(&self) -> f64 {
        self.leave_one_out
    }

    /// The same on the fitted objects themselves.
    pub fn resubstitution(&self) -> f64 {
        self.resubstitution
    }
}

/// Checks that there is a usable target for each object, and that they are not all equal.
pub fn check_targets(targets: &[f64], objects: usize) -> Result<()> {
    if targets.len() != objects {
        return Err(invalid_data!("there are {} targets for {objects} objects", targets.len()));
    }
    if let Some(i) = targets.iter().position(|target| !(..=1e150).contains(&target.abs())) {
        let error = invalid_data!(
            "its target is {}, but must be a number within ±1e150",
            Exact(targets[i])
        );
        return Err(error.at_object(i));
    }
    match targets.first() {
        Some(first) if targets.iter().any(|target| target != first) => Ok(()),
        Some(first) => Err(invalid_data!(
            "the target is {} for every object, so there is nothing to predict",
            Exact(*first)
        )
        .or("name a target that varies")),
        None => Err(invalid_data!("there are no objects")),
    }
}

impl Regressor {
    pub(crate) fn by_ridge(
        source: &dyn Pairwise,
        transform: &Transform,
        targets: &[f64],
        ridge: Ridge<'_>,
        cx: &Context,
    ) -> Result<Self> {
        // At the scale of 1, no squared error underflows.
        let (unit, total) = (unit_scale(largest_magnitude(targets)), ridge.weighing.total());
        let scaled = Matrix::from_fn(targets.len(), 1, |i, _| targets[i] * unit);
        let error = |i: usize, fitted: &[f64]| {
            ridge.weighing.weights[i] / total * (fitted[0] - scaled[(i, 0)]).powi(2)
        };
        let Solution { rule: mut linear, assessments, chosen, fitted } =
            ridge.solve(&transform.of(source), &scaled, &error, cx)?;
        scale(linear.loadings.as_mut_slice(), unit.recip());
        linear.offsets[0] /= unit;
        let trial = |Assessment { penalty, figures, .. }| {
            let [resubstitution, leave_one_out] =
                figures.map(|error| (error.sqrt() / unit).min(f64::MAX));
            RegressionTrial { penalty, leave_one_out, resubstitution }
        };
        let rule =
            Rule::Ridge { linear, trials: assessments.into_iter().map(trial).collect(), chosen };
        let [resubstitution, leave_one_out] =
            fitted.map(|own| own.as_slice().iter().map(|x| x / unit).collect());
        Ok(Self {
            transform: transform.clone(),
            targets: targets.to_vec(),
            rule,
            resubstitution,
            leave_one_out,
        })
    }

    pub(crate) fn by_neighbours(
        source: &dyn Pairwise,
        transform: &Transform,
        targets: &[f64],
        panel: Panel,
        cx: &Context,
    ) -> Result<Self> {
        let fitted = panel.reduce(source, 2, cx, &|own, nearest, fitted| {
            fitted.copy_from_slice(
                &[None, Some(own)].map(|left_out| mean(&panel.voters(nearest, left_out), targets)),
            );
        })?;
        let [resubstitution, leave_one_out] =
            [0, 1].map(|k| fitted.iter_rows().map(|row| row[k]).collect());
        let rule = Rule::Neighbours(panel);
        Ok(Self {
            transform: transform.clone(),
            targets: targets.to_vec(),
            rule,
            resubstitution,
            leave_one_out,
        })
    }

    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The true value of each fitted object.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The value that each fitted object gets from a fit to all the others. For ridge the penalty and any
    /// landmarks stay the same, as do the axes that are dropped for their negative eigenvalues.
    pub fn leave_one_out(&self) -> &[f64] {
        &self.leave_one_out
    }

    /// The value that each fitted object gets from this fit. That flatters it, so never tune by it.
    pub fn resubstitution(&self) -> &[f64] {
        &self.resubstitution
    }

    /// The number of neighbours whose mean it takes, if that is its method.
    pub fn neighbours(&self) -> Option<usize> {
        if let Rule::Neighbours(panel) = &self.rule { Some(panel.seats) } else { None }
    }

    /// For ridge, the penalty that was chosen.
    pub fn chosen_trial(&self) -> Option<&RegressionTrial> {
        if let Rule::Ridge { trials, chosen, .. } = &self.rule { trials.get(*chosen) } else { None }
    }

    /// For ridge, all the penalties that were tried.
    pub fn trials(&self) -> &[RegressionTrial] {
        if let Rule::Ridge { trials, .. } = &self.rule { trials } else { &[] }
    }

    /// For ridge on landmarks, the objects that serve as such.
    pub fn landmarks(&self) -> Option<&[usize]> {
        if let Rule::Ridge { linear, .. } = &self.rule { linear.landmarks.as_deref() } else { None }
    }

    /// The values of new objects, from their untransformed squared distances (rows) to the fitted objects
    /// (columns).
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn predict(&self, new: &dyn Cross, cx: &Context) -> Result<Vec<f64>> {
        let (columns, fitted) = (new.shape().1, self.targets.len());
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the regressor has {fitted}"
            ));
        }
        let values = match &self.rule {
            Rule::Ridge { linear, .. } => linear.apply(&self.transform.of(new), cx)?,
            Rule::Neighbours(panel) => panel.reduce(new, 1, cx, &|_, nearest, value| {
                value[0] = mean(&panel.voters(nearest, None), &self.targets);
            })?,
        };
        match values.as_slice().iter().position(|value| !value.is_finite()) {
            Some(i) => {
                Err(invalid_data!("it lies too far from the fitted objects for a prediction")
                    .at_object(i))
            }
            None => Ok(values.into_vec()),
        }
    }
}
