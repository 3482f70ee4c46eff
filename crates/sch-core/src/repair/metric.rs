//! The nearest metric, by triangle fixing (Brickell, Dhillon, Sra and Tropp, 2008).
//!
//! Each step projects on one triangle inequality, after taking back what that one pushed before.
//! Only triangles that are broken or still pushing are kept, and a scan of all finds new ones.

use std::collections::HashSet;

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::{Task, silent};
use sch_base::simd::Isa;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result, SquaredDistances, not_converged};

use crate::cones::triangles::broken_pairs;

/// The excess that may remain, relative to the largest distance. A check allows ten times this.
const TOLERANCE: f64 = 1e-11;
const MOST_SCANS: usize = 2000;
/// Over-relaxation, which any factor below 2 leaves convergent.
const OVERSHOOT: f64 = 1.6;
const WAY_OUT: &str = "use the repair cailliez";

/// `d[sides[0]] ≤ d[sides[1]] + d[sides[2]]`, with positions in the upper half.
struct Constraint {
    sides: [usize; 3],
    pushed: f64,
}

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

/// Returns the squared distances.
pub(super) fn nearest(distances: &SquaredDistances, cx: &Context) -> Result<Matrix> {
    let n = distances.squared().rows();
    admit(n, cx)?;
    let what = name(n);
    let entries = (n * n) as f64;
    let task = Task::start(cx, "repairing", 0)?;
    let scanning = silent(cx);

    let mut d = distances.clone().into_distances();
    let (mut active, mut last_push, mut work) = (Vec::<Constraint>::new(), 0.0, 0.0);
    for scan in 0..MOST_SCANS {
        // The largest distance shrinks as it is repaired, and a check measures against the new one.
        let tolerance = TOLERANCE * largest_magnitude(d.as_slice());
        let broken = broken_pairs(&d, tolerance, Isa::detect(), &Task::start(&scanning, "", 0)?)?;
        if broken.is_empty() && last_push <= tolerance {
            d.as_mut_slice().iter_mut().for_each(|entry| *entry *= *entry);
            return Ok(if scan == 0 { distances.squared().clone() } else { d });
        }
        reserve(cx, 3.0 * entries + 10.0 * (active.len() + broken.len()) as f64, &what, WAY_OUT)?;
        let known: HashSet<[usize; 3]> = active.iter().map(|constraint| constraint.sides).collect();
        let position = |a: usize, b: usize| a.min(b) * n + a.max(b);
        let fresh = broken
            .iter()
            .map(|pair| pair.triangle(&d))
            .map(|[i, j, k]| [position(i, j), position(i, k), position(j, k)]);
        active.extend(
            fresh
                .filter(|sides| !known.contains(sides))
                .map(|sides| Constraint { sides, pushed: 0.0 }),
        );

        // Sweeps get as much time as a scan, and more once few triangles are new.
        let sweeps = (scan_work(n) / (200.0 * active.len().max(1) as f64)).clamp(3.0, 100.0)
            as usize
            + 2 * scan.min(100);
        for _ in 0..sweeps {
            last_push = sweep(&mut active, d.as_mut_slice());
            task.advance(0)?;
            if last_push <= 0.1 * tolerance {
                break;
            }
        }
        work += scan_work(n) + 50.0 * (sweeps * active.len()) as f64;
        afford(cx, work, &what, WAY_OUT)?;
        active.retain(|constraint| constraint.pushed > 0.0);
        (0..n).for_each(|i| (0..i).for_each(|j| d[(i, j)] = d[(j, i)]));
        task.expect_more(
            1 + (scan as f64 + 1.0).min(10.0) as u64
                * (last_push / tolerance).max(1.0).log10() as u64
                / 3,
        );
        task.advance(1)?;
    }
    Err(not_converged!("{what} did not converge in {MOST_SCANS} scans; {WAY_OUT}"))
}

/// Projects on each constraint in turn, and returns the largest push.
fn sweep(active: &mut [Constraint], d: &mut [f64]) -> f64 {
    active.iter_mut().fold(0.0, |largest, Constraint { sides: [long, one, other], pushed }| {
        let push = (OVERSHOOT / 3.0 * (d[*long] - d[*one] - d[*other])).max(-*pushed);
        (d[*long], d[*one], d[*other], *pushed) =
            (d[*long] - push, d[*one] + push, d[*other] + push, *pushed + push);
        push.abs().max(largest)
    })
}
