//! How each penalty does on the fitted objects: by resubstitution, by leave-one-out, and in folds.
//!
//! Whole sets are assessed in batches, and the penalties in groups of `W` lanes, as in [`held_out`](super::held_out).

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{View, write_product};

use super::held_out::{Cost, FEWEST_PAIRS, HeldSets, Part};
use super::holding::{Folds, Holding, rows_of_sets};
use super::problem::Problem;
use super::projector::{Filter, Projector};
use super::small_sets::lanes;
use crate::decision::{RIDGE_ROUNDING, least_tied};
use crate::sampling::folds::Partition;
use crate::strips::first_columns;
use crate::training::PerFit;

/// A batch has about so many objects.
const BATCH: usize = 64;
/// A chance to cancel takes a lock that the threads share, and a batch may take only microseconds.
const BATCHES_PER_CHECKPOINT: usize = 16;
/// The lanes of a group of several penalties.
const LANES: usize = 8;
/// With more columns of targets, those fill the vectors, and groups would only take memory.
const MOST_COLUMNS_IN_GROUPS: usize = 64;
/// The lanes of a group of many penalties. Several registers side by side hide the latency of the small systems.
const MANY_LANES: usize = 32;
/// With more columns, the residuals of such a group would not stay in the cache.
const MOST_COLUMNS_IN_WIDE_GROUPS: usize = 4;
/// The jobs that each thread gets, so that the threads finish at about the same time.
const JOBS_PER_THREAD: usize = 8;
/// Fewer products of an entry of `V` with a penalty are over before another thread would have started.
const PRODUCTS_OF_A_JOB: usize = 1 << 17;

/// What an object loses by its fitted values.
#[derive(Clone, Copy)]
pub(crate) enum Loss<'a> {
    /// Their squared error.
    Squared,
    /// 1 unless its own one of these groups has the first of the highest values.
    Mistakes(&'a [usize]),
}

/// A figure for the fit to all, and for the fits to the other units.
#[derive(Clone, Copy)]
pub(crate) struct Figures<T> {
    pub resubstitution: T,
    pub leave_one_out: T,
}

/// How one penalty does.
#[derive(Clone, Copy)]
pub(crate) struct Assessment {
    pub penalty: f64,
    /// The weighted means of the squared errors.
    pub errors: Figures<f64>,
    /// Their number, if they are the loss.
    pub mistakes: Figures<usize>,
}

/// How some penalties do.
pub(super) struct Outcome {
    pub assessments: Vec<Assessment>,
    /// The loss of each pool of units (rows) under each penalty (columns), if folds are held out.
    pub pooled_losses: Matrix,
    /// If there is only one penalty, its fitted values, with a row for each object. Those of folds that are not held
    /// out are those of the units.
    pub fitted: Option<PerFit<Matrix>>,
}

/// Assesses the penalties of a projector.
pub(super) struct Assessor<'a> {
    pub projector: &'a Projector<'a>,
    pub problem: &'a Problem<'a>,
    pub loss: Loss<'a>,
    pub holding: Holding<'a>,
}

impl Assessor<'_> {
    /// Assesses some of the projector's filters.
    pub fn assess(&self, filters: &[Filter], cx: &Context) -> Result<Outcome> {
        let columns = self.problem.columns();
        if filters.len() == 1 || columns > MOST_COLUMNS_IN_GROUPS {
            self.in_groups::<1>(filters, cx)
        } else if filters.len() > MANY_LANES - LANES && columns <= MOST_COLUMNS_IN_WIDE_GROUPS {
            self.in_groups::<MANY_LANES>(filters, cx)
        } else {
            self.in_groups::<LANES>(filters, cx)
        }
    }

    /// Checks that the sets are within the budgets, and returns the context with the threads that fit.
    fn admit(&self, penalties: usize, lanes: usize, cx: &Context) -> Result<Context> {
        let Self { projector, problem, holding, .. } = self;
        let width = projector.width();
        let cost = |size: usize| Cost::of(size, width, projector.has_identity, penalties);
        let largest = holding.coarsest().map_or(1, Partition::largest);
        let columns = lanes * problem.columns();
        let held = (4 * problem.objects() * problem.columns()) as f64;
        let batch = (largest + BATCH) as f64 * (2 * width + 3 * columns + 8 * penalties) as f64;
        let per_thread = cost(largest).memory + batch + (width * (columns + FEWEST_PAIRS)) as f64;
        // Smaller sets fit in what the decomposition has given back.
        if let Some(partition) = holding.coarsest().filter(|_| largest > BATCH) {
            let what = format!("holding out {largest} objects at a time from ridge");
            let suggestion = "take fewer landmarks, or the nearest neighbours";
            reserve(cx, held + per_thread, &what, suggestion)?;
            afford(cx, partition.sets().map(|set| cost(set.len()).work).sum(), &what, suggestion)?;
        }
        let of_tallies = (JOBS_PER_THREAD * self.pools() * penalties) as f64;
        Ok(sharing(cx, held, per_thread + of_tallies))
    }

    fn pools(&self) -> usize {
        self.holding.folds.map_or(0, |folds| folds.pools.count())
    }

    fn in_groups<const W: usize>(&self, filters: &[Filter], cx: &Context) -> Result<Outcome> {
        let penalties = filters.len();
        // The last penalty fills the lanes that are left over.
        let padded = (0..penalties.next_multiple_of(W)).map(|p| &filters[p.min(penalties - 1)]);
        let filters = Vec::from_iter(padded);
        let cx = &self.admit(filters.len(), W, cx)?;
        let width = self.projector.width();
        let blank_values = || Mutex::new(PerFit::from_fn(|_| self.problem.targets.clone()));
        let pass = Pass::<W> {
            assessor: self,
            factors: Matrix::from_fn(width, filters.len(), |k, p| filters[p].factors[k]),
            filters,
            fitted: (penalties == 1).then(blank_values),
            cx,
        };

        let batches = self.holding.batches(self.problem.objects(), BATCH);
        let fewest = PRODUCTS_OF_A_JOB.div_ceil(BATCH * width * penalties);
        let per_job = batches.len().div_ceil(JOBS_PER_THREAD * cx.threads()).max(fewest);
        let tallies = parallel::map(cx, batches.chunks(per_job), |batches| {
            Isa::detect().run(Job { pass: &pass, batches })
        })?;
        let mut whole = pass.blank_tally()?;
        for tally in &tallies {
            whole.add(tally);
        }
        let assessment = |p: usize| {
            whole.sums[p / W].of_lane(p % W, pass.filters[p].penalty, self.problem.total_weight)
        };
        let pooled = &whole.pooled_losses;
        Ok(Outcome {
            assessments: (0..penalties).map(assessment).collect(),
            pooled_losses: Matrix::from_fn(pooled.rows(), penalties, |pool, p| pooled[(pool, p)]),
            fitted: pass.fitted.map(|all| all.into_inner().unwrap_or_else(PoisonError::into_inner)),
        })
    }
}

/// The sums behind an [`Assessment`], for each lane of a group.
#[derive(Clone, Copy)]
struct Sums<const W: usize> {
    squares: Figures<[f64; W]>,
    mistakes: Figures<[f64; W]>,
}

impl<const W: usize> Figures<[f64; W]> {
    const ZERO: Self = Self { resubstitution: [0.0; W], leave_one_out: [0.0; W] };

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        add_scaled(&mut self.resubstitution, 1.0, &other.resubstitution);
        add_scaled(&mut self.leave_one_out, 1.0, &other.leave_one_out);
    }

    fn of_lane<T>(&self, lane: usize, finish: impl Fn(f64) -> T) -> Figures<T> {
        Figures {
            resubstitution: finish(self.resubstitution[lane]),
            leave_one_out: finish(self.leave_one_out[lane]),
        }
    }
}

impl<const W: usize> Sums<W> {
    fn of_lane(&self, lane: usize, penalty: f64, total_weight: f64) -> Assessment {
        Assessment {
            penalty,
            errors: self.squares.of_lane(lane, |sum| (sum / total_weight).min(f64::MAX)),
            mistakes: self.mistakes.of_lane(lane, |sum| sum as usize),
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
            sums.squares.add(&part.squares);
            sums.mistakes.add(&part.mistakes);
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
    cx: &'a Context,
}

/// What is known of the objects of a batch, in their order. They may lie far apart, and fetching all at once lets the
/// processor wait for many at a time.
struct Batch<'a> {
    objects: &'a [usize],
    /// Their rows of `V`.
    vectors: Matrix,
    /// Their rows of `Y`.
    targets: Vec<f64>,
    /// `√w`.
    roots: Vec<f64>,
}

/// For each fit, a table of the residuals or of the fitted values of a batch. It serves batch after batch.
type Tables<const W: usize> = PerFit<Vec<[f64; W]>>;

struct Job<'a, const W: usize> {
    pass: &'a Pass<'a, W>,
    batches: &'a [Cow<'a, [usize]>],
}

impl<const W: usize> Routine for Job<'_, W> {
    type Output = Result<Tally<W>>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Self::Output {
        let mut tally = self.pass.blank_tally()?;
        let mut tables = PerFit::from_fn(|_| Vec::new());
        for batches in self.batches.chunks(BATCHES_PER_CHECKPOINT) {
            self.pass.cx.checkpoint()?;
            for objects in batches {
                self.pass.add_batch(&self.pass.fetch(objects)?, &mut tables, &mut tally)?;
            }
        }
        Ok(tally)
    }
}

impl<const W: usize> Pass<'_, W> {
    fn blank_tally(&self) -> Result<Tally<W>> {
        let sums = Sums { squares: Figures::ZERO, mistakes: Figures::ZERO };
        Ok(Tally {
            sums: vec![sums; self.filters.len() / W],
            pooled_losses: Matrix::zeros(self.assessor.pools(), self.filters.len())?,
        })
    }

    fn fetch<'b>(&self, objects: &'b [usize]) -> Result<Batch<'b>> {
        let Assessor { projector, problem, .. } = self.assessor;
        let roots = Vec::from_iter(objects.iter().map(|&i| problem.roots[i]));
        Ok(Batch {
            objects,
            vectors: projector.rows(objects, &roots)?,
            targets: first_columns(problem.targets, objects, problem.columns()),
            roots,
        })
    }

    #[inline(always)]
    fn add_batch(
        &self,
        batch: &Batch<'_>,
        tables: &mut Tables<W>,
        tally: &mut Tally<W>,
    ) -> Result<()> {
        let Assessor { projector, loss, holding, .. } = self.assessor;
        let has_identity = projector.has_identity;
        let part = Part { vectors: &batch.vectors, factors: &self.factors, has_identity };
        let held = |partition| HeldSets::new(part, &rows_of_sets(batch.objects, partition));
        let units = holding.units.map_or_else(|| Ok(HeldSets::of_single_rows(part)), held)?;
        // Folds that are only units need no systems of their own.
        let unit_count =
            holding.units.map_or(self.assessor.problem.objects(), |all| all.sets().len());
        let folds = holding.folds.map(|folds| folds.partition);
        let folds = folds.filter(|folds| folds.sets().len() < unit_count).map(held).transpose()?;

        for group in 0..self.filters.len() / W {
            if batch.objects.len() > 2 * BATCH {
                self.cx.checkpoint()?;
            }
            self.write_residuals(batch, group, &mut tables.all);
            tables.other_units.clone_from(&tables.all);
            units.hold_out(group, &mut tables.other_units)?;
            if let Some(folds) = &folds {
                tables.other_folds.clone_from(&tables.all);
                folds.hold_out(group, &mut tables.other_folds)?;
            } else if holding.folds.is_some() || self.fitted.is_some() {
                tables.other_folds.clone_from(&tables.other_units);
            }
            let scales: [f64; W] = lanes(|lane| self.filters[group * W + lane].scale);
            if !has_identity {
                for residual in &mut tables.all {
                    *residual = lanes(|lane| scales[lane] * residual[lane]);
                }
            }

            tally.sums[group].squares.add(&Figures {
                resubstitution: sum_of_squares(&tables.all),
                leave_one_out: sum_of_squares(&tables.other_units),
            });
            if let (Loss::Squared, Some(folds)) = (loss, holding.folds) {
                self.pool_squares(batch, group, folds, &tables.other_folds, tally);
            }
            if matches!(loss, Loss::Mistakes(_)) || self.fitted.is_some() {
                for table in [&mut tables.all, &mut tables.other_units, &mut tables.other_folds] {
                    self.subtract_from_targets(table, batch);
                }
            }
            if let Loss::Mistakes(classes) = loss {
                self.add_mistakes(batch, group, classes, tables, tally);
            }
            self.keep(batch.objects, tables);
        }
        Ok(())
    }

    /// The weighted residuals of the fit to all, without the scale of each filter.
    #[inline(always)]
    fn write_residuals(&self, batch: &Batch<'_>, group: usize, residuals: &mut Vec<[f64; W]>) {
        let Assessor { projector, problem, .. } = self.assessor;
        let (rank, columns) = projector.components.shape();
        let mut filtered: Vec<[f64; W]> = Vec::with_capacity(rank * columns);
        for (components, factors) in projector.components.iter_rows().zip(self.factors.iter_rows())
        {
            let factors = &factors.as_chunks::<W>().0[group];
            for component in components {
                filtered.push(lanes(|lane| component * factors[lane]));
            }
        }
        residuals.resize(batch.objects.len() * columns, [0.0; W]);
        write_product(
            residuals.as_flattened_mut(),
            View::of(&batch.vectors).columns(0..rank),
            View::new(filtered.as_flattened(), rank, columns * W),
        );
        if projector.has_identity {
            let rows = residuals.chunks_mut(columns).zip(batch.targets.chunks(columns));
            for ((row, targets), root) in rows.zip(&batch.roots) {
                for ((residual, target), mean) in row.iter_mut().zip(targets).zip(&problem.means) {
                    let centred = root * (target - mean);
                    *residual = lanes(|lane| residual[lane] + centred);
                }
            }
        }
    }

    /// Replaces weighted residuals by fitted values.
    #[inline(always)]
    fn subtract_from_targets(&self, residuals: &mut [[f64; W]], batch: &Batch<'_>) {
        let columns = self.assessor.problem.columns();
        let rows = residuals.chunks_mut(columns).zip(batch.targets.chunks(columns));
        for ((row, targets), root) in rows.zip(&batch.roots) {
            let per_root = root.recip();
            for (residual, target) in row.iter_mut().zip(targets) {
                *residual = lanes(|lane| target - per_root * residual[lane]);
            }
        }
    }

    /// Adds the squared errors to their pools, given the weighted residuals.
    #[inline(always)]
    fn pool_squares(
        &self,
        batch: &Batch<'_>,
        group: usize,
        folds: Folds<'_>,
        residuals: &[[f64; W]],
        tally: &mut Tally<W>,
    ) {
        let places = folds.pools.places(batch.objects);
        let pooled = tally.pooled_losses.as_mut_slice();
        let rows = residuals.chunks(self.assessor.problem.columns());
        for ((row, root), place) in rows.zip(&batch.roots).zip(places) {
            let squares = sum_of_squares(row);
            let per_weight = (root * root).recip();
            let losses: [f64; W] = lanes(|lane| per_weight * squares[lane]);
            place.add(&losses, group * W, pooled, self.filters.len());
        }
    }

    #[inline(always)]
    fn add_mistakes(
        &self,
        batch: &Batch<'_>,
        group: usize,
        classes: &[usize],
        fitted: &Tables<W>,
        tally: &mut Tally<W>,
    ) {
        let columns = self.assessor.problem.columns();
        let rounding: [f64; W] =
            lanes(|lane| self.filters[group * W + lane].rounding().max(RIDGE_ROUNDING));
        let classes = Vec::from_iter(batch.objects.iter().map(|&i| classes[i]));
        let rows = fitted.all.chunks(columns).zip(fitted.other_units.chunks(columns));
        for ((of_all, of_units), &class) in rows.zip(&classes) {
            tally.sums[group].mistakes.add(&Figures {
                resubstitution: mistakes(of_all, class, &[RIDGE_ROUNDING; W]),
                leave_one_out: mistakes(of_units, class, &rounding),
            });
        }
        let Some(folds) = self.assessor.holding.folds else { return };
        let places = folds.pools.places(batch.objects);
        let pooled = tally.pooled_losses.as_mut_slice();
        for ((row, &class), place) in fitted.other_folds.chunks(columns).zip(&classes).zip(places) {
            place.add(&mistakes(row, class, &rounding), group * W, pooled, self.filters.len());
        }
    }

    fn keep(&self, objects: &[usize], fitted: &Tables<W>) {
        let Some(whole) = &self.fitted else { return };
        let scatter = |rows: &[[f64; W]], whole: &mut Matrix| {
            let columns = whole.columns();
            let whole = whole.as_mut_slice();
            for (row, &object) in rows.chunks(columns).zip(objects) {
                for (value, lanes) in whole[object * columns..].iter_mut().zip(row) {
                    *value = lanes[0];
                }
            }
        };
        let mut whole = whole.lock().unwrap_or_else(PoisonError::into_inner);
        scatter(&fitted.all, &mut whole.all);
        scatter(&fitted.other_units, &mut whole.other_units);
        scatter(&fitted.other_folds, &mut whole.other_folds);
    }
}

/// In each lane, whether an object of this class gets another. `rounding` is how far its `fitted` values can be off.
#[inline(always)]
fn mistakes<const W: usize>(fitted: &[[f64; W]], class: usize, rounding: &[f64; W]) -> [f64; W] {
    let (earlier, rest) = fitted.split_at(class);
    let before = highest(earlier);
    let from_own = highest(rest);
    let own = &rest[0];
    lanes(|lane| {
        let least = least_tied(higher(before[lane], from_own[lane]), rounding[lane]);
        f64::from(!((before[lane] < least) & (own[lane] >= least)))
    })
}

#[inline(always)]
fn higher(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn highest<const W: usize>(values: &[[f64; W]]) -> [f64; W] {
    let mut top = [f64::NEG_INFINITY; W];
    for value in values {
        top = lanes(|lane| higher(value[lane], top[lane]));
    }
    top
}

#[inline(always)]
fn sum_of_squares<const W: usize>(values: &[[f64; W]]) -> [f64; W] {
    let mut sums = [0.0; W];
    for value in values {
        sums = lanes(|lane| sums[lane] + value[lane] * value[lane]);
    }
    sums
}
