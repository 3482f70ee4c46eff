//! Which features go with the terms of a design.
//!
//! Each feature is regressed on the design by an [`estimator`]. Those of a [`composition`] become logarithms first.

mod composition;
mod estimator;
mod sandwich;

use std::ops::Range;

use composition::Composition;
use estimator::{Estimate, Estimator};
use sch_base::resources::budget::{afford, holding, reserve};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result, SparseMatrix, invalid_data};

use super::hypothesis::Model;
use super::table::Order;
use crate::design::{Contrast, Design};
use crate::sampling::Sampling;

/// The cells of the features that a thread takes at a time.
const CELLS_OF_A_JOB: usize = 1 << 15;
/// The same for the effects that it finds the `p` of.
const EFFECTS_OF_A_JOB: usize = 512;
/// The numbers that are held for each feature and contrast.
const NUMBERS_OF_AN_EFFECT: f64 = 12.0;
/// Beyond this, the squares of a feature's values could overflow.
const LARGEST_VALUE: f64 = 1e135;

/// The test of each feature of a table against each term of a [`Design`].
///
/// A term is tested after those that do not contain it, and lies among or within the units as it does for
/// [`Permanova`](crate::Permanova). Each effect is that of least squares. It has a classical t test, and one that
/// allows each object or unit a variance of its own (Bell and McCaffrey 2002). The larger `p` counts.
///
/// ```
/// use sch_classify::{Context, Design, Drivers, Matrix, Variable};
///
/// let heights = Matrix::from_rows(&[[1.0], [2.0], [3.0], [5.0], [6.0], [7.0]])?;
/// let design = Design::new(&"soil".parse()?, &[("soil", Variable::Factor(vec![0, 0, 0, 1, 1, 1]))])?;
/// let found = Drivers::new().of_measurements(&heights, &design, &Context::new())?;
/// let height = found[0].of_features()[0];
/// assert!((height.size() - 4.0).abs() < 1e-12 && height.p() < 0.01);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Drivers {
    sampling: Sampling,
}

/// One contrast of a term, for all the features.
#[derive(Clone, Debug, PartialEq)]
pub struct Effects {
    contrast: Contrast,
    of_features: Vec<Effect>,
    is_among_units: bool,
    is_of_shares: bool,
}

impl Effects {
    /// What is compared.
    pub fn contrast(&self) -> &Contrast {
        &self.contrast
    }

    /// The effect on each feature.
    pub fn of_features(&self) -> &[Effect] {
        &self.of_features
    }

    /// Whether whole units are compared.
    pub fn is_among_units(&self) -> bool {
        self.is_among_units
    }

    /// Whether the two sides of a composition have too few features in common to find the effect that those share. The
    /// fold changes are then those of the shares.
    pub fn is_of_shares(&self) -> bool {
        self.is_of_shares
    }
}

/// The effect of one contrast on one feature. If the feature does not vary, it is 0, and `p` and `q` are 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    size: f64,
    margin: f64,
    p: f64,
    q: f64,
    varies: bool,
}

impl Effect {
    /// The later level less the first, or the slope. For a composition it is the log₂ of a fold change.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// Its 95% confidence interval.
    pub fn interval(&self) -> (f64, f64) {
        (self.size - self.margin, self.size + self.margin)
    }

    /// The two-sided `p`.
    pub fn p(&self) -> f64 {
        self.p
    }

    /// The least false discovery rate at which it is found, among all the effects of its term (Benjamini and
    /// Hochberg 1995).
    pub fn q(&self) -> f64 {
        self.q
    }
}

/// Writes the values of some features over zeros, one feature after another.
type Writer<'a> = &'a (dyn Fn(Range<usize>, &mut [f64]) + Sync);

impl Drivers {
    /// The test of independent objects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the units and the strata. The means of strata are taken out, as are those of the units for a term within
    /// them.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling }
    }

    /// Tests the columns of a table as they are. It gives the contrasts term by term, but none that the design
    /// cannot tell from the others.
    ///
    /// # Errors
    /// If the design does not match the rows or leaves no residual degrees of freedom, the strata leave nothing of
    /// a term, a value is not finite, or the work is beyond a budget.
    pub fn of_measurements(
        &self,
        table: &Matrix,
        design: &Design,
        cx: &Context,
    ) -> Result<Vec<Effects>> {
        let (n, p) = table.shape();
        let at_fault = Isa::detect().apart(
            #[inline(always)]
            || table.numbers().find(is_immoderate),
        );
        require_moderate(at_fault.map(|k| (k / p, k % p, table[(k / p, k % p)])).into_iter())?;
        let write = |features: Range<usize>, values: &mut [f64]| {
            for (i, row) in table.iter_rows().enumerate() {
                for (place, value) in values[i..].iter_mut().step_by(n).zip(&row[features.clone()])
                {
                    *place = *value;
                }
            }
        };
        self.test((n, p), &write, None, design, cx)
    }

    /// The same for a sparse table, which stays sparse.
    ///
    /// # Errors
    /// As for [`Drivers::of_measurements`].
    pub fn of_sparse_measurements(
        &self,
        table: &SparseMatrix,
        design: &Design,
        cx: &Context,
    ) -> Result<Vec<Effects>> {
        let size = 2.0 * table.size();
        reserve(cx, size, "a working copy of the table", "take fewer features")?;
        require_moderate(table.entries())?;
        let columns = table.transposed()?;
        let write = |features: Range<usize>, values: &mut [f64]| {
            for (k, values) in features.zip(values.chunks_mut(table.shape().0)) {
                for (i, value) in columns.cells(k) {
                    values[i as usize] = value;
                }
            }
        };
        self.test(table.shape(), &write, None, design, &holding(cx, size))
    }

    /// Tests read counts or shares, in which the rise of one feature lowers all the others. It regresses their
    /// centred logarithms, and takes the most common effect for none (LinDA; Zhou and others 2022). It allows for uneven
    /// depths, but rarefy first if those differ more than about twofold between the levels of a term.
    ///
    /// # Errors
    /// As for [`Drivers::of_measurements`], and if a value is negative, a row is empty, or there are fewer than three
    /// features.
    pub fn of_compositions(
        &self,
        table: &SparseMatrix,
        design: &Design,
        cx: &Context,
    ) -> Result<Vec<Effects>> {
        let size = 3.0 * table.size();
        reserve(cx, size, "a working copy of the table", "take fewer features")?;
        require_moderate(table.entries())?;
        let composition = Composition::new(table)?;
        let write = |features: Range<usize>, values: &mut [f64]| {
            for (k, values) in features.zip(values.chunks_mut(table.shape().0)) {
                composition.write(k, values);
            }
        };
        self.test(table.shape(), &write, Some(&composition), design, &holding(cx, size))
    }

    fn test(
        &self,
        (objects, features): (usize, usize),
        write: Writer<'_>,
        composition: Option<&Composition>,
        design: &Design,
        cx: &Context,
    ) -> Result<Vec<Effects>> {
        self.sampling.require_objects(objects)?;
        design.require_objects(objects)?;
        let roots = vec![1.0; objects];
        let model = Model { design, condition: None, sampling: &self.sampling, roots };
        require_budgets(&model, features, cx)?;
        let whole = model.testable_whole(cx)?;
        let hypotheses = model.each_term(Order::Others, cx)?;
        let task = Task::start(cx, "features", (hypotheses.len() * features) as u64)?;

        let mut all = Vec::new();
        for hypothesis in &hypotheses {
            let Some(plan) = model.plan(hypothesis)? else { continue };
            let estimator = Estimator::new(&model, &whole, hypothesis, &plan, cx)?;
            let jobs = blocks(features, CELLS_OF_A_JOB.div_ceil(objects));
            let by_feature = parallel::map(cx, jobs, |job| {
                let mut block = vec![0.0; job.len() * objects];
                write(job.clone(), &mut block);
                let mut estimates = Vec::new();
                for values in block.chunks_mut(objects) {
                    Isa::detect().apart(
                        #[inline(always)]
                        || estimator.estimate(values, &mut estimates),
                    );
                }
                task.advance(job.len() as u64).map(|()| estimates)
            })?
            .concat();
            let mut of_term = Vec::new();
            for (position, test) in estimator.tests.iter().enumerate() {
                let of_contrast = by_feature.iter().skip(position).step_by(estimator.tests.len());
                let mut estimates: Vec<Estimate> = of_contrast.copied().collect();
                let is_of_shares = composition.is_some_and(|composition| {
                    composition.remove_shared_effect(&test.weights, &mut estimates)
                });
                let judged = parallel::map(cx, estimates.chunks(EFFECTS_OF_A_JOB), |chunk| {
                    Ok(Vec::from_iter(chunk.iter().map(|estimate| test.judge(estimate))))
                })?;
                of_term.push(Effects {
                    contrast: test.contrast.clone(),
                    of_features: judged.concat(),
                    is_among_units: plan.is_among_units,
                    is_of_shares,
                });
            }
            control_false_discoveries(&mut of_term);
            all.extend(of_term);
        }
        Ok(all)
    }
}

fn is_immoderate(value: f64) -> bool {
    value.is_nan() | (value.abs() > LARGEST_VALUE)
}

/// Each cell comes with its object and its feature.
fn require_moderate(mut cells: impl Iterator<Item = (usize, usize, f64)>) -> Result<()> {
    let Some((object, feature, value)) = cells.find(|(.., value)| is_immoderate(*value)) else {
        return Ok(());
    };
    let error = if value.is_finite() {
        invalid_data!("{value:e} is too large to square safely").or("change the unit")
    } else {
        invalid_data!("the value is {value}").or("fill it in").or("remove the object")
    };
    Err(error.at_object(object).at_feature(feature))
}

fn require_budgets(model: &Model<'_>, features: usize, cx: &Context) -> Result<()> {
    let objects = model.roots.len() as f64;
    let width = model.width() as f64;
    let terms = model.terms().len() as f64;
    let what = format_args!("testing {features} features against a design of {width} columns");
    let bases = (terms + 6.0) * objects * width;
    reserve(cx, bases + NUMBERS_OF_AN_EFFECT * width * features as f64, what, "take fewer terms")?;
    let of_each_term = objects * width * (8.0 * features as f64 + width * (8.0 + width));
    afford(cx, terms * of_each_term, what, "take fewer terms")
}

/// Benjamini and Hochberg's method: the k-th smallest of m values of `p` is multiplied by `m/k`, and none is then
/// above a later one.
fn control_false_discoveries(contrasts: &mut [Effects]) {
    let effects = contrasts.iter_mut().flat_map(|effects| &mut effects.of_features);
    let mut tested = Vec::from_iter(effects.filter(|effect| effect.varies));
    tested.sort_unstable_by(|a, b| a.p.total_cmp(&b.p));
    let count = tested.len() as f64;
    let mut least = 1.0f64;
    for (rank, effect) in tested.into_iter().enumerate().rev() {
        least = least.min(effect.p * count / (rank + 1) as f64);
        effect.q = least;
    }
}
