//! How each penalty does on the fitted objects: by resubstitution, by leave-one-out, and in folds.
//!
//! Whole folds are assessed in batches, and the penalties in groups of `W` lanes, as in [`held_out`](super::held_out).

use std::array::from_fn;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{View, product};

use super::held_out::{Cost, FEWEST_PAIRS, HeldSets, Part};
use super::problem::Problem;
use super::projector::{Filter, Projector};
use crate::decision::{RIDGE_ROUNDING, least_tied};
use crate::sampling::folds::Partition;
use crate::training::{PerFit, Place, Training};

/// A batch has about so many objects.
const BATCH: usize = 64;
/// A chance to cancel takes a lock that the threads share, and a batch may take only microseconds.
const BATCHES_PER_CHECKPOINT: usize = 8;
/// The lanes of a group of several penalties.
const LANES: usize = 8;
/// With more columns of targets, those fill the vectors, and groups would only take memory.
const MOST_COLUMNS_IN_GROUPS: usize = 64;
/// The jobs that each thread gets, so that the threads finish at about the same time.
const JOBS_PER_THREAD: usize = 8;

/// What an object loses by its fitted values.
#[derive(Clone, Copy)]
pub(crate) enum Loss<'a> {
    /// Their squared error.
    Squared,
    /// 1 unless its own one of these groups has the first of the highest values.
    Mistakes(&'a [usize]),
}

/// The losses of the objects.
#[derive(Clone, Copy, Default)]
pub(crate) struct Total {
    pub sum: f64,
    pub weighted_mean: f64,
}

/// How one penalty does.
#[derive(Clone, Copy, Default)]
pub(crate) struct Assessment {
    pub penalty: f64,
    /// The weighted mean of the squared errors of leave-one-out.
    pub error: f64,
    pub resubstitution: Total,
    pub leave_one_out: Total,
}

/// How some penalties do.
pub(super) struct Outcome {
    pub assessments: Vec<Assessment>,
    /// The loss of each pool of units (rows) under each penalty (columns), when the folds are held out.
    pub pooled_losses: Matrix,
    /// If there is only one penalty, its fitted values, with a row for each object.
    pub fitted: Option<PerFit<Matrix>>,
}

/// Assesses the penalties of a projector.
pub(super) struct Assessor<'a> {
    projector: Projector<'a>,
    problem: &'a Problem<'a>,
    loss: Loss<'a>,
    training: &'a Training,
    /// The objects of each batch, fold by fold.
    batches: Vec<&'a [usize]>,
    cx: Context,
}

impl<'a> Assessor<'a> {
    /// Checks that the folds are within the budgets.
    pub fn new(
        projector: Projector<'a>,
        problem: &'a Problem<'a>,
        loss: Loss<'a>,
        training: &'a Training,
        cx: &Context,
    ) -> Result<Self> {
        let folds = &training.holdout.folds;
        let width = projector.filters[0].factors.len();
        let lanes = lanes_for(projector.filters.len(), problem);
        let penalties = projector.filters.len().next_multiple_of(lanes);
        let cost = |size: usize| Cost::of(size, width, projector.has_identity, penalties);
        let largest = folds.largest();
        let columns = lanes * problem.columns();
        let held = (4 * problem.objects() * problem.columns()) as f64;
        let batch = (largest + BATCH) as f64 * (width + 3 * columns + 8 * penalties) as f64;
        let per_thread = cost(largest).memory + batch + (width * (columns + FEWEST_PAIRS)) as f64;
        // Smaller folds fit in what the decomposition has given back.
        if largest > BATCH {
            let what = format!("holding out {largest} objects at a time from ridge");
            let suggestion = "take fewer landmarks, or the nearest neighbours";
            reserve(cx, held + per_thread, &what, suggestion)?;
            afford(cx, folds.sets().map(|fold| cost(fold.len()).work).sum(), &what, suggestion)?;
        }
        let of_tallies = (JOBS_PER_THREAD * training.pools.count() * penalties) as f64;
        let cx = sharing(cx, held, per_thread + of_tallies);
        Ok(Self { projector, problem, loss, training, batches: folds.batches(BATCH), cx })
    }

    pub fn of_all_penalties(&self) -> Result<Outcome> {
        let filters = &self.projector.filters;
        match lanes_for(filters.len(), self.problem) {
            LANES => self.assess::<LANES>(filters),
            _ => self.assess::<1>(filters),
        }
    }

    /// The fitted values under the penalty at this position, with a row for each object.
    pub fn fitted(&self, penalty: usize) -> Result<PerFit<Matrix>> {
        let outcome = self.assess::<1>(&self.projector.filters[penalty..=penalty])?;
        Ok(outcome.fitted.expect("there is only one penalty"))
    }

    /// How far the held-out values under that penalty can be off, for targets of size 1.
    pub fn rounding(&self, penalty: usize) -> f64 {
        self.projector.filters[penalty].rounding()
    }

    fn assess<const W: usize>(&self, filters: &[Filter]) -> Result<Outcome> {
        let penalties = filters.len();
        // The last penalty fills the lanes that are left over.
        let padded = (0..penalties.next_multiple_of(W)).map(|p| &filters[p.min(penalties - 1)]);
        let filters = Vec::from_iter(padded);
        let width = filters[0].factors.len();
        let blank_values = || Mutex::new(PerFit::from_fn(|_| self.problem.targets.clone()));
        let pass = Pass::<W> {
            assessor: self,
            factors: Matrix::from_fn(width, filters.len(), |k, p| filters[p].factors[k]),
            filters,
            fitted: (penalties == 1).then(blank_values),
        };

        let per_job = self.batches.len().div_ceil(JOBS_PER_THREAD * self.cx.threads());
        let tallies = parallel::map(&self.cx, self.batches.chunks(per_job), |batches| {
            Isa::detect().run(Job { pass: &pass, batches })
        })?;
        let mut whole = pass.blank_tally()?;
        for tally in &tallies {
            whole.add(tally);
        }
        let assessment = |p: usize| whole.sums[p / W].of_lane(p % W, pass.filters[p].penalty);
        let pooled = &whole.pooled_losses;
        Ok(Outcome {
            assessments: (0..penalties).map(assessment).collect(),
            pooled_losses: Matrix::from_fn(pooled.rows(), penalties, |pool, p| pooled[(pool, p)]),
            fitted: pass.fitted.map(|all| all.into_inner().unwrap_or_else(PoisonError::into_inner)),
        })
    }
}

fn lanes_for(penalties: usize, problem: &Problem<'_>) -> usize {
    if penalties > 1 && problem.columns() <= MOST_COLUMNS_IN_GROUPS { LANES } else { 1 }
}

/// The figures of an [`Assessment`], for each lane of a group.
#[derive(Clone, Copy)]
struct Sums<const W: usize> {
    error: [f64; W],
    /// The sum and the weighted mean.
    resubstitution: [[f64; W]; 2],
    leave_one_out: [[f64; W]; 2],
}

impl<const W: usize> Sums<W> {
    const ZERO: Self =
        Self { error: [0.0; W], resubstitution: [[0.0; W]; 2], leave_one_out: [[0.0; W]; 2] };

    fn of_lane(&self, lane: usize, penalty: f64) -> Assessment {
        let total =
            |[sum, mean]: [[f64; W]; 2]| Total { sum: sum[lane], weighted_mean: mean[lane] };
        Assessment {
            penalty,
            error: self.error[lane].min(f64::MAX),
            resubstitution: total(self.resubstitution),
            leave_one_out: total(self.leave_one_out),
        }
    }
}

/// What some of the objects add to an [`Outcome`].
struct Tally<const W: usize> {
    /// For each group.
    sums: Vec<Sums<W>>,
    pooled_losses: Matrix,
}

impl<const W: usize> Tally<W> {
    fn add(&mut self, other: &Self) {
        for (sums, part) in self.sums.iter_mut().zip(&other.sums) {
            add_scaled(&mut sums.error, 1.0, &part.error);
            for k in 0..2 {
                add_scaled(&mut sums.resubstitution[k], 1.0, &part.resubstitution[k]);
                add_scaled(&mut sums.leave_one_out[k], 1.0, &part.leave_one_out[k]);
            }
        }
        add_scaled(self.pooled_losses.as_mut_slice(), 1.0, other.pooled_losses.as_slice());
    }
}

/// One pass over all the objects, for whole groups of penalties.
struct Pass<'a, const W: usize> {
    assessor: &'a Assessor<'a>,
    filters: Vec<&'a Filter>,
    /// A column for each filter.
    factors: Matrix,
    /// The fitted values of the first lane, if they are wanted.
    fitted: Option<Mutex<PerFit<Matrix>>>,
}

/// What is known of the objects of a batch, in their order. They lie far apart, and fetching all at once lets the
/// processor wait for many at a time.
struct Batch {
    /// Their rows of `V`.
    vectors: Matrix,
    targets: Vec<f64>,
    members: Vec<Member>,
}

struct Member {
    /// `√w`.
    root: f64,
    share: f64,
    place: Place,
    /// Its group, if the loss is by mistakes.
    group: Option<usize>,
}

struct Job<'a, const W: usize> {
    pass: &'a Pass<'a, W>,
    batches: &'a [&'a [usize]],
}

impl<const W: usize> Routine for Job<'_, W> {
    type Output = Result<Tally<W>>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Self::Output {
        let mut tally = self.pass.blank_tally()?;
        for batches in self.batches.chunks(BATCHES_PER_CHECKPOINT) {
            self.pass.assessor.cx.checkpoint()?;
            for batch in batches {
                self.pass.add_batch(batch, &mut tally)?;
            }
        }
        Ok(tally)
    }
}

impl<const W: usize> Pass<'_, W> {
    fn blank_tally(&self) -> Result<Tally<W>> {
        let pools = self.assessor.training.pools.count();
        Ok(Tally {
            sums: vec![Sums::ZERO; self.filters.len() / W],
            pooled_losses: Matrix::zeros(pools, self.filters.len())?,
        })
    }

    fn fetch(&self, objects: &[usize]) -> Result<Batch> {
        let Assessor { projector, problem, loss, training, .. } = self.assessor;
        let width = self.factors.rows();
        let member = |&i: &usize| Member {
            root: problem.roots[i],
            share: problem.shares[i],
            place: training.pools.place(i),
            group: if let Loss::Mistakes(groups) = loss { Some(groups[i]) } else { None },
        };
        let vectors = first_columns(projector.vectors, objects, width);
        Ok(Batch {
            vectors: Matrix::from_vec(objects.len(), width, vectors)?,
            targets: first_columns(problem.targets, objects, problem.columns()),
            members: objects.iter().map(member).collect(),
        })
    }

    /// The objects are listed fold by fold, and those of a fold unit by unit.
    #[inline(always)]
    fn add_batch(&self, objects: &[usize], tally: &mut Tally<W>) -> Result<()> {
        let Assessor { projector, training, cx, .. } = self.assessor;
        let batch = &self.fetch(objects)?;
        let vectors = &batch.vectors;
        let part = Part { vectors, factors: &self.factors, has_identity: projector.has_identity };
        let rows_of_units = rows_of_sets(objects, &training.holdout.units);
        let rows_of_folds = rows_of_sets(objects, &training.holdout.folds);
        let units = HeldSets::new(part, &rows_of_units)?;
        let are_units = rows_of_folds.len() == rows_of_units.len();
        let folds = if are_units { None } else { Some(HeldSets::new(part, &rows_of_folds)?) };

        for group in 0..self.filters.len() / W {
            if objects.len() > 2 * BATCH {
                cx.checkpoint()?;
            }
            let mut residuals = self.residuals(batch, group)?;
            let all = residuals.as_mut_slice().as_chunks_mut::<W>().0;
            let mut other_units = all.to_vec();
            units.hold_out(group, &mut other_units)?;
            let mut other_folds = if are_units { other_units.clone() } else { all.to_vec() };
            if let Some(folds) = &folds {
                folds.hold_out(group, &mut other_folds)?;
            }
            self.subtract_from_targets(all, from_fn(|p| self.filters[group * W + p].scale), batch);
            self.subtract_from_targets(&mut other_units, [1.0; W], batch);
            self.subtract_from_targets(&mut other_folds, [1.0; W], batch);
            let fitted =
                PerFit { all: &*all, other_units: &other_units, other_folds: &other_folds };
            self.add_losses(batch, group, &fitted, tally);
            self.keep(objects, &fitted);
        }
        Ok(())
    }

    /// The weighted residuals of the fit to all, without the scale of each filter.
    #[inline(always)]
    fn residuals(&self, batch: &Batch, group: usize) -> Result<Matrix> {
        let Assessor { projector, problem, .. } = self.assessor;
        let (rank, columns) = projector.components.shape();
        let mut filtered: Vec<[f64; W]> = Vec::with_capacity(rank * columns);
        for (components, factors) in projector.components.iter_rows().zip(self.factors.iter_rows())
        {
            let factors = factors.as_chunks::<W>().0[group];
            for component in components {
                filtered.push(from_fn(|lane| component * factors[lane]));
            }
        }
        let filtered = View::new(filtered.as_flattened(), rank, columns * W);
        let mut residuals = product(View::of(&batch.vectors).columns(0..rank), filtered, None)?;
        if projector.has_identity {
            let rows = residuals.as_mut_slice().as_chunks_mut::<W>().0.chunks_mut(columns);
            for ((row, targets), member) in
                rows.zip(batch.targets.chunks(columns)).zip(&batch.members)
            {
                for ((residual, target), mean) in row.iter_mut().zip(targets).zip(&problem.means) {
                    let centred = member.root * (target - mean);
                    *residual = from_fn(|lane| residual[lane] + centred);
                }
            }
        }
        Ok(residuals)
    }

    /// Replaces weighted residuals, which are still to be multiplied by `scales`, by fitted values.
    #[inline(always)]
    fn subtract_from_targets(&self, residuals: &mut [[f64; W]], scales: [f64; W], batch: &Batch) {
        let columns = self.assessor.problem.columns();
        let rows = residuals.chunks_mut(columns).zip(batch.targets.chunks(columns));
        for ((row, targets), member) in rows.zip(&batch.members) {
            let per_root = member.root.recip();
            for (residual, target) in row.iter_mut().zip(targets) {
                *residual = from_fn(|lane| target - scales[lane] * per_root * residual[lane]);
            }
        }
    }

    #[inline(always)]
    fn add_losses(
        &self,
        batch: &Batch,
        group: usize,
        fitted: &PerFit<&[[f64; W]]>,
        tally: &mut Tally<W>,
    ) {
        let columns = self.assessor.problem.columns();
        let rounding: [f64; W] =
            from_fn(|lane| self.filters[group * W + lane].rounding().max(RIDGE_ROUNDING));
        let pooled = tally.pooled_losses.as_mut_slice();
        let mut sums = tally.sums[group];
        for (row, member) in batch.members.iter().enumerate() {
            let of_row = row * columns..(row + 1) * columns;
            let left_out = &fitted.other_units[of_row.clone()];
            let targets = &batch.targets[of_row.clone()];
            add_scaled(&mut sums.error, member.share, &squared_errors(left_out, targets));
            let of_all = member.loss(&fitted.all[of_row.clone()], targets, [RIDGE_ROUNDING; W]);
            let of_units = member.loss(left_out, targets, rounding);
            for (k, factor) in [1.0, member.share].into_iter().enumerate() {
                add_scaled(&mut sums.resubstitution[k], factor, &of_all);
                add_scaled(&mut sums.leave_one_out[k], factor, &of_units);
            }
            let of_folds = member.loss(&fitted.other_folds[of_row], targets, rounding);
            member.place.add(&of_folds, group * W, pooled, self.filters.len());
        }
        tally.sums[group] = sums;
    }

    fn keep(&self, batch: &[usize], fitted: &PerFit<&[[f64; W]]>) {
        let Some(whole) = &self.fitted else { return };
        let scatter = |rows: &[[f64; W]], whole: &mut Matrix| {
            for (row, &object) in rows.chunks(whole.columns()).zip(batch) {
                for (value, lanes) in whole.row_mut(object).iter_mut().zip(row) {
                    *value = lanes[0];
                }
            }
        };
        let mut whole = whole.lock().unwrap_or_else(PoisonError::into_inner);
        scatter(fitted.all, &mut whole.all);
        scatter(fitted.other_units, &mut whole.other_units);
        scatter(fitted.other_folds, &mut whole.other_folds);
    }
}

impl Member {
    /// Its loss in each lane. `rounding` is how far its `fitted` values can be off.
    #[inline(always)]
    fn loss<const W: usize>(
        &self,
        fitted: &[[f64; W]],
        targets: &[f64],
        rounding: [f64; W],
    ) -> [f64; W] {
        let Some(group) = self.group else { return squared_errors(fitted, targets) };
        let (earlier, rest) = fitted.split_at(group);
        let before = highest(earlier);
        let from_own = highest(rest);
        from_fn(|lane| {
            let least = least_tied(before[lane].max(from_own[lane]), rounding[lane]);
            f64::from(!((before[lane] < least) & (rest[0][lane] >= least)))
        })
    }
}

#[inline(always)]
fn highest<const W: usize>(values: &[[f64; W]]) -> [f64; W] {
    let mut top = [f64::NEG_INFINITY; W];
    for value in values {
        top = from_fn(|lane| if value[lane] > top[lane] { value[lane] } else { top[lane] });
    }
    top
}

#[inline(always)]
fn squared_errors<const W: usize>(fitted: &[[f64; W]], targets: &[f64]) -> [f64; W] {
    let mut sums = [0.0; W];
    for (value, target) in fitted.iter().zip(targets) {
        sums = from_fn(|lane| sums[lane] + (value[lane] - target) * (value[lane] - target));
    }
    sums
}

/// So many entries from the start of each of these rows.
fn first_columns(matrix: &Matrix, rows: &[usize], width: usize) -> Vec<f64> {
    let (values, stride) = (matrix.as_slice(), matrix.columns());
    // A loop that does nothing else starts to fetch all the rows at once.
    let firsts = Vec::from_iter(rows.iter().map(|&i| values[i * stride]));
    let mut entries = Vec::with_capacity(rows.len() * width);
    for (&i, first) in rows.iter().zip(firsts) {
        entries.push(first);
        entries.extend_from_slice(&values[i * stride..][1..width]);
    }
    entries
}

/// The runs of a batch that are in one set.
fn rows_of_sets(batch: &[usize], partition: &Partition) -> Vec<Range<usize>> {
    let mut end = 0;
    let rows_of = |set: &[usize]| {
        end += set.len();
        end - set.len()..end
    };
    batch.chunk_by(|&a, &b| partition.are_together(a, b)).map(rows_of).collect()
}
