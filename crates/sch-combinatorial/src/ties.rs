//! Choices among mappings that rounding does not decide.
//!
//! Costs that are equal on paper come out a few digits apart, in a way that depends on the instruction set and
//! on the unit. A recursion counts those within [`TIE`] as equal, and prefers its steps in a fixed order. A
//! linear programme has no such order, so its costs are perturbed until one optimum is left.

use sch_base::Matrix;
use sch_base::random::Random;
use sch_base::vectors::largest_magnitude;

/// Far more than a sum of costs loses, even of values such as 2001.1 and 2001.2.
pub(crate) const TIE: f64 = 1e-11;
/// The largest perturbation, as a share of a cost's excess over the least in its row. Two plans must differ by
/// more than their rounding errors, though their perturbations mostly cancel.
const OF_EXCESS: f64 = 1e-8;
/// What is added as a share of the whole cost, to cover its own rounding. It is far less, because between two
/// distant clouds the plan hangs on the last digits.
const OF_COST: f64 = 1e-12;

/// Whether `cost` is less than `other` by more than a tie.
#[inline(always)]
pub(crate) fn is_clearly_less(cost: f64, other: f64) -> bool {
    cost + TIE * cost.abs() < other
}

/// The position of the first cost that ties with the least.
pub(crate) fn first_least(mut costs: impl Iterator<Item = f64> + Clone) -> usize {
    let least = minimum(costs.clone());
    costs.position(|cost| !is_clearly_less(least, cost)).unwrap_or(0)
}

/// Raises each cost by a tiny share that depends only on its place, so that one plan is the cheapest and any
/// solver finds it. The pairs that are `preferred` are not raised.
pub(crate) fn perturb(costs: &mut Matrix, preferred: impl Fn(usize, usize) -> bool) {
    // The least costs of a row tie as well, so they count as having a usual small excess.
    let least_excess = usual_least_excess(costs);
    let mut random = Random::new(0);
    for i in 0..costs.rows() {
        let (least, _) = range_of(costs.row(i));
        for (j, cost) in costs.row_mut(i).iter_mut().enumerate() {
            let most = OF_EXCESS * (*cost - least).max(least_excess) + OF_COST * cost.abs();
            let raised = *cost + most * random.uniform();
            if raised.is_finite() && !preferred(i, j) {
                *cost = raised;
            }
        }
    }
}

/// The step from a row's least cost to its next, as the lower median over the rows. Huge costs that forbid
/// some pairs do not move it.
fn usual_least_excess(costs: &Matrix) -> f64 {
    let mut dearer = Vec::new();
    let step = |row: &[f64]| {
        let (least, _) = range_of(row);
        let if_dearer =
            |&cost: &f64| if is_clearly_less(least, cost) { cost } else { f64::INFINITY };
        dearer.clear();
        dearer.extend(row.iter().map(if_dearer));
        range_of(&dearer).0 - least
    };
    let mut steps = Vec::from_iter(costs.iter_rows().map(step).filter(|step| step.is_finite()));
    if steps.is_empty() {
        // Every plan costs the same.
        return largest_magnitude(costs.as_slice()).max(1.0);
    }
    let middle = (steps.len() - 1) / 2;
    *steps.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The least and the greatest of some costs, in several chains, which the compiler turns into vectors.
#[inline]
pub(crate) fn range_of(costs: &[f64]) -> (f64, f64) {
    const CHAINS: usize = 8;
    let lesser = |least: f64, &cost: &f64| if cost < least { cost } else { least };
    let greater = |most: f64, &cost: &f64| if cost > most { cost } else { most };
    let (mut least, mut most) = ([f64::INFINITY; CHAINS], [f64::NEG_INFINITY; CHAINS]);
    let (runs, rest) = costs.as_chunks::<CHAINS>();
    for run in runs {
        for k in 0..CHAINS {
            (least[k], most[k]) = (lesser(least[k], &run[k]), greater(most[k], &run[k]));
        }
    }
    let [least_of_rest, most_of_rest] =
        [rest.iter().fold(least[0], lesser), rest.iter().fold(most[0], greater)];
    (least.iter().fold(least_of_rest, lesser), most.iter().fold(most_of_rest, greater))
}

fn minimum(costs: impl Iterator<Item = f64>) -> f64 {
    costs.fold(f64::INFINITY, |least, cost| if cost < least { cost } else { least })
}
