//! The nearest metric, by triangle fixing (Brickell, Dhillon, Sra and Tropp, 2008).
//!
//! Each step projects the distances `d` on one triangle inequality, after taking back what that one
//! *pushed* before, which is its dual variable. A *sweep* takes one step for each triangle that is kept.
//! Only triangles that are broken or still pushing are kept, and a scan of all finds new ones.

use std::collections::HashSet;

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::{Task, silent};
use sch_base::simd::Isa;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result, SquaredDistances, not_converged};

use crate::cones::triangles::{BrokenPair, broken_pairs};

/// The excess that may remain, relative to the largest distance. A check allows ten times this.
const TOLERANCE: f64 = 1e-11;
const MOST_SCANS: usize = 2000;
/// Over-relaxation, which any factor below 2 leaves convergent.
const OVERSHOOT: f64 = 1.6;
const WAY_OUT: &str = "use the repair cailliez";
/// The `f64` values that a constraint takes, with its place in the set of the known ones.
const CONSTRAINT_SIZE: f64 = 10.0;
/// The operations of one step, for the work budget.
const STEP_WORK: f64 = 50.0;
/// The time of one step in operations of a scan, which unlike a step runs in vector code.
const STEP_TIME: f64 = 200.0;
const FEWEST_SWEEPS: f64 = 3.0;
const MOST_SWEEPS: f64 = 100.0;
/// Each scan so far adds two sweeps, up to this many scans.
const MOST_COUNTED_SCANS: usize = 100;
/// Sweeping ends early once no push is above this share of the tolerance.
const SETTLED: f64 = 0.1;

/// `d[sides[0]] ≤ d[sides[1]] + d[sides[2]]`, with positions in the upper half.
struct Constraint {
    sides: [usize; 3],
    pushed: f64,
}

/// What a refusal calls this repair.
fn name(n: usize) -> String {
    format!("the nearest metric of {n} objects")
}

fn scan_work(n: usize) -> f64 {
    2.0 * (n as f64).powi(3)
}

/// Checks the budgets for the first scan. How many follow depends on the distances.
pub(super) fn admit(n: usize, cx: &Context) -> Result<()> {
    reserve(cx, 3.0 * (n as f64).powi(2), name(n), WAY_OUT)?;
    afford(cx, scan_work(n), name(n), WAY_OUT)
}

/// The squares of the nearest metric.
pub(super) fn nearest(distances: &SquaredDistances, cx: &Context) -> Result<Matrix> {
    let n = distances.squared().rows();
    admit(n, cx)?;
    let what = name(n);
    let entries = (n * n) as f64;
    let task = Task::start(cx, "repairing", 0)?;
    let scanning = silent(cx);

    let mut d = distances.clone().into_distances();
    let mut active: Vec<Constraint> = Vec::new();
    let mut last_push = 0.0;
    let mut work = 0.0;
    for scan in 0..MOST_SCANS {
        // The largest distance shrinks as it is repaired, and a check measures against the new one.
        let tolerance = TOLERANCE * largest_magnitude(d.as_slice());
        let broken = broken_pairs(&d, tolerance, Isa::detect(), &Task::start(&scanning, "", 0)?)?;
        if broken.is_empty() && last_push <= tolerance {
            for entry in d.as_mut_slice() {
                *entry *= *entry;
            }
            return Ok(if scan == 0 { distances.squared().clone() } else { d });
        }
        let constraints = (active.len() + broken.len()) as f64;
        reserve(cx, 3.0 * entries + CONSTRAINT_SIZE * constraints, &what, WAY_OUT)?;
        activate(&mut active, &broken, &d);

        let sweeps = sweep_count(n, active.len(), scan);
        for _ in 0..sweeps {
            last_push = sweep(&mut active, d.as_mut_slice());
            task.advance(0)?;
            if last_push <= SETTLED * tolerance {
                break;
            }
        }
        work += scan_work(n) + STEP_WORK * (sweeps * active.len()) as f64;
        afford(cx, work, &what, WAY_OUT)?;
        active.retain(|constraint| constraint.pushed > 0.0);
        // The steps change only the upper half, and a scan reads whole rows.
        for i in 0..n {
            for j in 0..i {
                d[(i, j)] = d[(j, i)];
            }
        }
        task.expect_more(scans_left(scan, last_push / tolerance));
        task.advance(1)?;
    }
    Err(not_converged!("{what} did not converge in {MOST_SCANS} scans; {WAY_OUT}"))
}

/// Adds the worst triangle of each broken pair to the constraints, unless it is among them.
fn activate(active: &mut Vec<Constraint>, broken: &[BrokenPair], d: &Matrix) {
    let known: HashSet<[usize; 3]> = active.iter().map(|constraint| constraint.sides).collect();
    let position = |a: usize, b: usize| a.min(b) * d.rows() + a.max(b);
    for pair in broken {
        let [i, j, k] = pair.triangle(d);
        let sides = [position(i, j), position(i, k), position(j, k)];
        if !known.contains(&sides) {
            active.push(Constraint { sides, pushed: 0.0 });
        }
    }
}

/// The sweeps after a scan. They get as much time as the scan, and more later, when few triangles are new.
fn sweep_count(n: usize, constraints: usize, scan: usize) -> usize {
    let in_the_same_time = scan_work(n) / (STEP_TIME * constraints.max(1) as f64);
    in_the_same_time.clamp(FEWEST_SWEEPS, MOST_SWEEPS) as usize + 2 * scan.min(MOST_COUNTED_SCANS)
}

/// A guess for the progress report: three more digits take as many scans as so far, or ten at most.
fn scans_left(scan: usize, push_over_tolerance: f64) -> u64 {
    let digits_left = push_over_tolerance.max(1.0).log10() as u64;
    1 + (scan as u64 + 1).min(10) * digits_left / 3
}

/// Projects on each constraint in turn, and returns the largest push.
fn sweep(active: &mut [Constraint], d: &mut [f64]) -> f64 {
    let mut largest = 0.0;
    for constraint in active {
        let [direct, first_leg, second_leg] = constraint.sides;
        let sides = [d[direct], d[first_leg], d[second_leg]];
        let excess = sides[0] - sides[1] - sides[2];
        let push = (OVERSHOOT / 3.0 * excess).max(-constraint.pushed);
        d[direct] = sides[0] - push;
        d[first_leg] = sides[1] + push;
        d[second_leg] = sides[2] + push;
        constraint.pushed += push;
        largest = push.abs().max(largest);
    }
    largest
}
