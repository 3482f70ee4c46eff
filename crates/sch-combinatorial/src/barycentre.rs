//! Barycentres, and Lloyd's k-means about them.
//!
//! The barycentre of some objects is the object with the least mean loss to them. Each cost finds
//! it in its own way. k-means alternates two steps: each object joins the centre of least loss, and
//! each centre takes a few steps towards the barycentre of its members.

use sch_base::resources::budget::{afford, sharing};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::{Context, Cost, Matrix, Quantity, Result, invalid_data, tabulate};

use crate::gradient::Loss;
use crate::mapping::finite;
use crate::ties::{TIE, first_least};

/// k-means stops after this many rounds, even if its clusters still change.
const MOST_ROUNDS: usize = 50;
/// The centres need not settle while their members still change.
const STEPS_PER_ROUND: usize = 2;
/// A centre that gains less than this share of the objective in a round rests until its members change.
const LEAST_GAIN: f64 = 5e-4;

/// Clusters with their barycentres.
#[derive(Clone, Debug, PartialEq)]
pub struct Centred<T> {
    centres: Vec<T>,
    clusters: Vec<usize>,
    objective: f64,
}

impl<T> Centred<T> {
    /// The barycentre of each cluster.
    pub fn centres(&self) -> &[T] {
        &self.centres
    }

    /// Each object's cluster.
    pub fn clusters(&self) -> &[usize] {
        &self.clusters
    }

    /// The sum of the losses from the objects to their centres.
    pub fn objective(&self) -> f64 {
        self.objective
    }
}

/// A cost under which objects can be averaged.
///
/// ```
/// use sch_combinatorial::{Barycentres, Context, Dtw, Loss, Matrix};
///
/// // The plain mean of these would have two low peaks.
/// let early = Matrix::from_vec(4, 1, vec![0.0, 4.0, 0.0, 0.0])?;
/// let late = Matrix::from_vec(4, 1, vec![0.0, 0.0, 6.0, 0.0])?;
/// let centre = Dtw::new().barycentre(&[&early, &late], &early, Loss::Cost, 10, &Context::new())?;
/// assert_eq!(centre.as_slice(), [0.0, 5.0, 0.0, 0.0]);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
pub trait Barycentres: Cost {
    /// Lowers the mean loss from `start` to the members, until it settles or for at most so many steps.
    ///
    /// A series keeps the length of `start`, and reaches a local minimum: by DBA (Petitjean and others,
    /// 2011) at temperature 0, and else by L-BFGS. Histograms get the debiased Sinkhorn barycentre (Janati
    /// and others, 2020), which is that of [`Loss::Divergence`] and depends on neither `start` nor `steps`.
    ///
    /// # Errors
    /// If there are no members, the cost refuses one, or the work is beyond a budget.
    fn barycentre(
        &self,
        members: &[&Self::Object],
        start: &Self::Object,
        loss: Loss,
        steps: usize,
        cx: &Context,
    ) -> Result<Self::Object>;

    /// Whether [`Barycentres::barycentre`] tends to the least mean loss of all, from any start.
    #[doc(hidden)]
    fn finds_global_minimum(&self) -> bool {
        false
    }

    /// Other starts that may lead to a lower minimum than this one does.
    #[doc(hidden)]
    fn other_starts(&self, _members: &[&Self::Object], _start: &Self::Object) -> Vec<Self::Object> {
        Vec::new()
    }

    /// The loss from each centre (a row) to each object (a column).
    ///
    /// # Errors
    /// If the cost refuses an object, or the work is beyond a budget.
    fn losses(
        &self,
        centres: &[Self::Object],
        objects: &[Self::Object],
        loss: Loss,
        cx: &Context,
    ) -> Result<Matrix>
    where
        Self: Sized,
    {
        // With the objects as the rows, an error blames one of those.
        let costs = tabulate(self, Quantity::Cost, objects, centres, cx)?.transposed();
        if loss == Loss::Cost {
            return Ok(costs);
        }
        let of_centres = self_costs(self, centres, cx)?;
        let of_objects = self_costs(self, objects, cx)?;
        Ok(Matrix::from_fn(centres.len(), objects.len(), |k, i| {
            costs[(k, i)] - (0.5 * of_centres[k] + 0.5 * of_objects[i])
        }))
    }

    /// Lloyd's k-means from these centres: each object joins the centre of least loss, and each centre moves
    /// towards the barycentre of its members. A centre without members takes the object that fits worst.
    ///
    /// # Errors
    /// If there are no centres or more than objects, the cost refuses one, or the work is beyond a budget.
    fn k_means(
        &self,
        objects: &[Self::Object],
        mut centres: Vec<Self::Object>,
        loss: Loss,
        cx: &Context,
    ) -> Result<Centred<Self::Object>>
    where
        Self: Sized,
        Self::Object: Clone,
    {
        let n = objects.len();
        let count = centres.len();
        if !(1..=n).contains(&count) {
            return Err(invalid_data!("{count} clusters cannot be made of {n} objects"));
        }
        let task = Task::start(cx, "rounds of k-means", MOST_ROUNDS as u64)?;
        let mut losses = self.losses(&centres, objects, loss, cx)?;
        let mut clusters = Vec::new();
        let mut objective = 0.0;
        let mut is_settled = vec![false; count];
        for round in 0..=MOST_ROUNDS {
            let earlier = std::mem::replace(&mut clusters, best_centres(&losses));
            while let Some(empty) = (0..count).find(|k| !clusters.contains(k)) {
                let worst = worst_fitting_object(&losses, &clusters);
                centres[empty] = objects[worst].clone();
                clusters[worst] = empty;
                losses.row_mut(empty).copy_from_slice(
                    self.losses(&centres[empty..=empty], objects, loss, cx)?.row(0),
                );
            }
            objective = (0..n).map(|i| losses[(clusters[i], i)]).sum();
            let members = |k: usize| Vec::from_iter((0..n).filter(|&i| clusters[i] == k));
            for (&current, &former) in clusters.iter().zip(&earlier) {
                if current != former {
                    is_settled[current] = false;
                    is_settled[former] = false;
                }
            }
            let moving = Vec::from_iter((0..count).filter(|&k| !is_settled[k]));
            if moving.is_empty() || round == MOST_ROUNDS {
                break;
            }
            let step = |&k: &usize| {
                let members = Vec::from_iter(members(k).into_iter().map(|i| &objects[i]));
                self.barycentre(&members, &centres[k], loss, STEPS_PER_ROUND, cx)
            };
            let moved = moving.iter().map(step).collect::<Result<Vec<_>>>()?;
            let after = self.losses(&moved, objects, loss, cx)?;
            for ((k, centre), after) in moving.into_iter().zip(moved).zip(after.iter_rows()) {
                let gain = members(k).into_iter().map(|i| losses[(k, i)] - after[i]).sum::<f64>();
                is_settled[k] = gain <= LEAST_GAIN * objective.abs();
                if gain > TIE * objective.abs() {
                    centres[k] = centre;
                    losses.row_mut(k).copy_from_slice(after);
                }
            }
            task.advance(1)?;
        }
        Ok(Centred { centres, clusters, objective })
    }
}

/// The cost of each object with itself.
fn self_costs<C: Cost>(cost: &C, objects: &[C::Object], cx: &Context) -> Result<Vec<f64>> {
    let prepared = objects.iter().map(|x| cost.prepare(x)).collect::<Result<Vec<_>>>()?;
    let held = prepared.iter().map(|x| cost.footprint(x)).sum::<usize>() / size_of::<f64>();
    let scratch = prepared.iter().map(|x| cost.scratch(x, x)).fold(0.0, f64::max);
    parallel::map(&sharing(cx, held as f64, scratch), &prepared, |x| {
        afford(cx, cost.admit(x, x, cx)?, "comparing the two objects", "")?;
        finite(cost.cost(x, x, cx)?)
    })
}

/// For each object (a column), the first centre (a row) whose loss ties with the least.
fn best_centres(losses: &Matrix) -> Vec<usize> {
    let best = |i: usize| first_least(losses.iter_rows().map(|row| row[i]));
    (0..losses.columns()).map(best).collect()
}

/// The first object of greatest loss among those that are not alone in their clusters.
fn worst_fitting_object(losses: &Matrix, clusters: &[usize]) -> usize {
    let mut sizes = vec![0; losses.rows()];
    for &cluster in clusters {
        sizes[cluster] += 1;
    }
    first_least(clusters.iter().enumerate().map(|(i, &cluster)| match sizes[cluster] {
        1 => f64::INFINITY,
        _ => -losses[(cluster, i)],
    }))
}

pub(crate) fn require_members<T>(members: &[T]) -> Result<()> {
    match members {
        [] => Err(invalid_data!("there are no objects to average")),
        _ => Ok(()),
    }
}
