//! Entropic transport by Sinkhorn's iteration (Cuturi 2013).
//!
//! It finds the least `⟨P, C⟩ + ε·KL(P | ab′)` over the plans `P` with the margins `a` and `b`, for
//! the costs `C`. `f` and `g` are the dual potentials of the rows and the columns.
//!
//! The plan is `P_ij = z_i·K_ij·w_j`, where `K = exp((f + g − C)/ε)`. The scalings `z` always make the rows
//! right, and `w` is improved until the columns are too. When `w` strays far it is absorbed into `g`, so
//! nothing underflows. Sinkhorn's iteration stalls at a low `ε`, so `ε` is lowered in stages, and Newton's
//! method takes over wherever the iteration is slow.
//!
//! From a histogram to itself `z` equals `w`. Their geometric mean is then the next `w`, which halves
//! the error at each step (Feydy and others 2019).

pub(super) mod kernel;

use kernel::{Kernel, TwoSided};
use sch_base::simd::Isa;
use sch_base::text::Exact;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Error, ErrorKind, Matrix, Result};

use crate::fast::Pace;
use crate::ties::range_of;

/// The most mass that may be in the wrong columns. The error of the cost is about its square.
const TOLERANCE: f64 = 1e-9;
/// The first stage has an `ε` of at least the range of the costs over this.
const FIRST_RANGE_BY_EPSILON: f64 = 100.0;
/// Each stage divides `ε` by this.
const STAGE_FACTOR: f64 = 6.0;
/// An `ε` below this share of the largest cost would only tell apart costs that rounding decides.
const LEAST_EPSILON: f64 = 1e-14;
/// The steps of a stage, after which it has failed to converge.
const MOST_STEPS: usize = 500;
/// After its first steps, the iteration is slow if one leaves more than this share of the error.
const SLOW_RATE: f64 = 0.6;
const FIRST_STEPS: usize = 3;
/// A Newton step that does not gain is shortened by this factor, at most so many times.
const BACKTRACKING: f64 = 0.4;
const MOST_BACKTRACKS: usize = 20;
/// A Newton step that changes no logarithm by this much may be judged by the error alone.
const SHORT_STEP: f64 = 0.5;
/// An entry of the kernel below this lies at its floor, and stands for less.
const KERNEL_FLOOR: f64 = 1e-130;
/// The most by which a step changes a logarithm of `w`.
const LONGEST_STEP: f64 = 20.0;
/// `w` is absorbed once it is this many times off the masses, which is about `e⁶⁰`.
const LARGEST_SCALING: f64 = 1e26;
/// Added to the diagonal in Newton's method, where rounding would otherwise send the lightest columns astray.
const RIDGE: f64 = 1e-15;
/// Above this many times the range of the costs, the dual cancels more digits than a series in `1/ε` omits.
const LARGE_EPSILON: f64 = 1e5;

/// Roughly the operations for a table of this shape.
pub(super) fn work(n: usize, m: usize) -> f64 {
    5000.0 + 300.0 * (n + 8) as f64 * (m + 8) as f64
}

/// The numbers held for it: the costs, and the kernel both ways while the next one is made.
pub(super) fn scratch(n: usize, m: usize) -> f64 {
    5.0 * (n + 8) as f64 * (m + 8) as f64
}

/// The optimal plan, as its potentials, its kernel and its scalings.
pub(super) struct Solution<'a> {
    isa: Isa,
    costs: &'a Matrix,
    a: &'a [f64],
    b: &'a [f64],
    epsilon: f64,
    /// Whether `ε` is so large that the cost comes from a series in `1/ε`.
    has_large_epsilon: bool,
    f: Vec<f64>,
    g: Vec<f64>,
    gibbs: TwoSided,
    state: State,
}

/// The scalings, and what follows from them.
#[derive(Clone)]
struct State {
    w: Vec<f64>,
    /// `Kw`, which is `a/z`.
    row_sums: Vec<f64>,
    z: Vec<f64>,
    /// The masses in the columns of the plan.
    columns: Vec<f64>,
    /// How far they are from `b`, in all.
    error: f64,
}

impl<'a> Solution<'a> {
    /// The masses must be above 0, and sum to 1 on each side.
    pub fn new(
        isa: Isa,
        costs: &'a Matrix,
        a: &'a [f64],
        b: &'a [f64],
        epsilon: f64,
        cx: &Context,
    ) -> Result<Self> {
        let (least, most) = range_of(costs.as_slice());
        let last = epsilon.max(LEAST_EPSILON * most.abs().max(least.abs()));
        let stages =
            ((most - least) / (FIRST_RANGE_BY_EPSILON * last)).log(STAGE_FACTOR).ceil().max(0.0)
                as i32;
        let mut pace = Pace::new(cx);
        let first = last * STAGE_FACTOR.powi(stages);
        let mut solution = Self::at(isa, costs, [a, b], first, vec![0.0; b.len()], &mut pace)?;
        for stage in (0..=stages).rev() {
            if stage < stages {
                solution = solution.absorbed(last * STAGE_FACTOR.powi(stage), &mut pace)?;
            }
            solution = solution.converged(&mut pace)?.ok_or_else(|| {
                let message =
                    format!("Sinkhorn's iteration does not converge at epsilon={}", Exact(epsilon));
                Error::new(ErrorKind::NotConverged, message).or("raise epsilon").or("use transport")
            })?;
        }
        Ok(Self { has_large_epsilon: epsilon > LARGE_EPSILON * (most - least), ..solution })
    }

    /// The value of the dual problem.
    pub fn cost(&self) -> f64 {
        let sum = |potentials: &[f64], masses: &[f64]| {
            potentials.iter().zip(masses).map(|(potential, mass)| potential * mass).sum::<f64>()
        };
        if !self.has_large_epsilon {
            return sum(&self.f, self.a)
                + sum(&self.g, self.b)
                + self.epsilon * self.gain(&self.state);
        }
        // The mean cost under ab′, less the variance of the doubly centred costs over 2ε.
        let rows = Vec::from_iter(self.costs.iter_rows().map(|row| sum(row, self.b)));
        let mean = sum(&rows, self.a);
        let mut columns = vec![0.0; self.b.len()];
        for (row, a) in self.costs.iter_rows().zip(self.a) {
            add_scaled(&mut columns, *a, row);
        }
        let spread = |(row, row_mean): (&[f64], &f64)| {
            let cells = row.iter().zip(&columns).zip(self.b);
            cells.map(|((cost, column), b)| b * (cost - row_mean - column + mean).powi(2)).sum()
        };
        mean - 0.5 * sum(&Vec::from_iter(self.costs.iter_rows().zip(&rows).map(spread)), self.a)
            / self.epsilon
    }

    pub fn plan(&self) -> Matrix {
        let State { w, z, .. } = &self.state;
        let entry = |i: usize, j: usize| {
            let entry = self.gibbs.kernel.row(i)[j];
            if entry > KERNEL_FLOOR { entry } else { 0.0 }
        };
        Matrix::from_fn(z.len(), w.len(), |i, j| z[i] * entry(i, j) * w[j])
    }

    /// The start of a stage from the potentials `g`. `f` makes the largest entry of each row 1.
    fn at(
        isa: Isa,
        costs: &'a Matrix,
        [a, b]: [&'a [f64]; 2],
        epsilon: f64,
        g: Vec<f64>,
        pace: &mut Pace<'_>,
    ) -> Result<Self> {
        let mut f = Vec::with_capacity(a.len());
        let rate = epsilon.recip();
        let kernel = Kernel::new(isa, costs.shape(), pace, |i, row| {
            for (out, (cost, g)) in row.iter_mut().zip(costs.row(i).iter().zip(&g)) {
                *out = cost - g;
            }
            let (least, _) = range_of(row);
            for value in row.iter_mut() {
                *value = (*value - least) * rate;
            }
            f.push(least);
        })?;
        let mut state = State {
            w: b.to_vec(),
            row_sums: a.to_vec(),
            z: a.to_vec(),
            columns: b.to_vec(),
            error: 0.0,
        };
        let gibbs = TwoSided::new(kernel, b.len(), pace)?;
        state.update(&gibbs, a, b);
        Ok(Self { isa, costs, a, b, epsilon, has_large_epsilon: false, f, g, gibbs, state })
    }

    /// Moves the scalings `w` into the potentials, and makes the kernel anew for this `ε`.
    fn absorbed(self, epsilon: f64, pace: &mut Pace<'_>) -> Result<Self> {
        let Self { isa, costs, a, b, mut g, .. } = self;
        for (g, (w, b)) in g.iter_mut().zip(self.state.w.iter().zip(b)) {
            *g += self.epsilon * (w / b).ln();
        }
        Self::at(isa, costs, [a, b], epsilon, g, pace)
    }

    /// The part of the dual objective that depends on the scalings, over `ε`.
    fn gain(&self, state: &State) -> f64 {
        let columns = state.w.iter().zip(self.b).map(|(w, b)| b * (w / b).ln()).sum::<f64>();
        columns - state.row_sums.iter().zip(self.a).map(|(sum, a)| a * sum.ln()).sum::<f64>()
    }

    /// Iterates until the columns are right. `None` if that takes too many steps.
    fn converged(mut self, pace: &mut Pace<'_>) -> Result<Option<Self>> {
        let mut is_slow = false;
        for step in 0..MOST_STEPS {
            if self.state.error <= TOLERANCE {
                return Ok(Some(self));
            }
            if is_slow {
                self.newton_step(pace)?;
            }
            let before = self.state.error;
            // If this guess is wrong, the iteration turns slow and so drops it.
            let seems_symmetric = !is_slow && self.a == self.b && self.f == self.g;
            let state = &mut self.state;
            let bounded = |factor: f64| factor.clamp(LARGEST_SCALING.recip(), LARGEST_SCALING);
            if seems_symmetric {
                for (w, z) in state.w.iter_mut().zip(&state.z) {
                    *w *= bounded((z / *w).sqrt());
                }
            } else {
                for (w, (mass, b)) in state.w.iter_mut().zip(state.columns.iter().zip(self.b)) {
                    *w *= bounded(b / mass);
                }
            }
            state.update(&self.gibbs, self.a, self.b);
            is_slow |= step > FIRST_STEPS && state.error > SLOW_RATE * before;
            let allowed = LARGEST_SCALING.recip()..LARGEST_SCALING;
            if state.w.iter().zip(self.b).any(|(w, b)| !allowed.contains(&(w / b))) {
                let epsilon = self.epsilon;
                self = self.absorbed(epsilon, pace)?;
            }
            pace.spend(self.costs.as_slice().len())?;
        }
        Ok(None)
    }

    /// A damped Newton step in `ln w`, which is shortened until it gains.
    fn newton_step(&mut self, pace: &mut Pace<'_>) -> Result<()> {
        let direction = self.newton_direction(pace)?;
        let longest = direction.iter().fold(0.0, |most, step| step.abs().max(most));
        let mut length = (LONGEST_STEP / longest).min(1.0);
        let mut tried = self.state.clone();
        let mut gain = None;
        let attempts = if longest.is_finite() { MOST_BACKTRACKS } else { 0 };
        for _ in 0..attempts {
            let steps = self.state.w.iter().zip(&direction);
            for (out, (w, step)) in tried.w.iter_mut().zip(steps) {
                *out = w * (length * step).exp();
            }
            tried.update(&self.gibbs, self.a, self.b);
            // Near the end, the gain is lost in rounding.
            let is_closer = tried.error < self.state.error && length * longest < SHORT_STEP;
            if is_closer || self.gain(&tried) > *gain.get_or_insert_with(|| self.gain(&self.state))
            {
                self.state = tried;
                break;
            }
            length *= BACKTRACKING;
            pace.spend(self.costs.as_slice().len())?;
        }
        Ok(())
    }

    /// Solves `Hx = b − columns` by conjugate gradients, where `H = diag(columns) − P′·diag(1/a)·P`.
    fn newton_direction(&self, pace: &mut Pace<'_>) -> Result<Vec<f64>> {
        let State { w, row_sums, z, columns, error } = &self.state;
        let m = w.len();
        let damping = 1.0 + 0.01 * error;
        let inverses = Vec::from_iter(
            columns.iter().zip(self.b).map(|(mass, b)| (mass.max(*b) + RIDGE).recip()),
        );
        let of_rows = Vec::from_iter(z.iter().zip(row_sums).map(|(z, sum)| z / sum));
        let mut residual = Vec::from_iter(self.b.iter().zip(columns).map(|(b, mass)| b - mass));
        let mut x = vec![0.0; m];
        let mut search = vec![0.0; m];
        let mut product = vec![0.0; m];
        let mut inner = z.clone();
        let mut earlier = f64::INFINITY;
        let mut goal = None;
        for _ in 0..3 * m + 20 {
            let size = (0..m).map(|j| residual[j] * residual[j] * inverses[j]).sum::<f64>();
            // The closer the plan is, the more exactly the step is solved for, but not far beyond the tolerance.
            let first_goal = (size * error.clamp(1e-6, 0.01)).max(1e-3 * TOLERANCE * TOLERANCE);
            if size <= *goal.get_or_insert(first_goal) {
                break;
            }
            let kept = size / earlier;
            for j in 0..m {
                search[j] = residual[j] * inverses[j] + kept * search[j];
                product[j] = w[j] * search[j];
            }
            self.gibbs.there_and_back(&mut product, &mut inner, |i, sum| sum * of_rows[i]);
            for j in 0..m {
                product[j] = (damping * columns[j] + RIDGE) * search[j] - w[j] * product[j];
            }
            let length = size / (0..m).map(|j| search[j] * product[j]).sum::<f64>();
            if !(length > 0.0 && length.is_finite()) {
                break;
            }
            for j in 0..m {
                x[j] += length * search[j];
                residual[j] -= length * product[j];
            }
            earlier = size;
            pace.spend(self.costs.as_slice().len())?;
        }
        Ok(x)
    }
}

impl State {
    /// Makes the rows right for the current `w`, and measures the columns.
    fn update(&mut self, gibbs: &TwoSided, a: &[f64], b: &[f64]) {
        self.columns.clone_from(&self.w);
        let row_sums = &mut self.row_sums[..a.len()];
        gibbs.there_and_back(&mut self.columns, &mut self.z, |i, sum| {
            row_sums[i] = sum;
            a[i] / sum
        });
        for (mass, w) in self.columns.iter_mut().zip(&self.w) {
            *mass *= w;
        }
        self.error = self.columns.iter().zip(b).map(|(mass, b)| (mass - b).abs()).sum();
    }
}
