//! The report of `sch check`: what is wrong, where, how badly, and the cheapest cure.

use sch_base::text::{Exact, Rounded, counted};
use sch_core::{MetricVerdict, Repair, Verdict};
use sch_pipeline::analyses::check::{CheckOutcome, RepairTrial};
use sch_pipeline::space::{KernelVerdicts, Recipe};

use crate::report::{Report, percent};
use crate::wording::spell;

/// The objects named as most to blame.
const BLAMED: usize = 3;
/// An object stands out if it has this many times an even share of the blame.
const OUTSTANDING_BLAME: f64 = 1.5;
/// A step of rounding below this share of the first axis is that of `f64` itself, and is not worth a line.
const NEGLIGIBLE_STEP: f64 = 1e-12;
/// Above this dominance of its diagonal, a kernel hardly tells near objects from far ones.
const DOMINANT: f64 = 0.99;
/// A negative eigenvalue below this share of the second axis hardly shows on a map.
const HARMLESS_SHARE: f64 = 0.1;

pub(super) fn report(recipe: &Recipe, outcome: &CheckOutcome) -> Report {
    let mut report = Report::about(&outcome.provenance);
    let ids = &outcome.provenance.description.ids;
    let is_rounded =
        outcome.precision > NEGLIGIBLE_STEP * outcome.euclidean.eigenvalues()[0].sqrt();
    if is_rounded && recipe.repair.is_none() {
        let step = Exact(outcome.precision);
        report.fact(
            "Rounding",
            &format!("to steps of {step}, which the checks allow for (see --precision)"),
        );
    }
    report.gap();
    if let Some(kernel) = &outcome.kernel {
        describe_kernel(&mut report, kernel, ids);
    }
    describe_euclidean(&mut report, &outcome.euclidean, ids);
    describe_metric(&mut report, &outcome.metric, ids);
    if outcome.trials.is_empty() {
        report.paragraph("The distances need no repair.");
        return report;
    }
    compare_repairs(&mut report, &outcome.trials);
    if outcome.provenance.root_is_euclidean && !outcome.euclidean.holds() {
        report.paragraph("The root of this measure is Euclidean for any data, so a first --transform power:0.5 needs no repair.");
    }
    if let Some(advice) = recommendation(outcome) {
        report.paragraph(&advice);
    }
    if !recipe.transforms.is_empty() {
        report.paragraph("These figures are for the transformed distances, while --repair acts before --transform.");
    }
    report
}

fn describe_kernel(report: &mut Report, kernel: &KernelVerdicts, ids: &[String]) {
    if kernel.positive_definite.holds() {
        report.fact("Kernel", "Positive definite.");
    } else {
        report.fact(
            "Kernel",
            &format!("Not positive definite: {}.", negative_part(&kernel.positive_definite)),
        );
        report.fact("", &culprits(&kernel.positive_definite, ids));
    }
    report.fact(
        "",
        match kernel.infinitely_divisible.as_ref().map(Verdict::holds) {
            Some(true) => "Infinitely divisible: every elementwise power is positive definite.",
            Some(false) => "Not infinitely divisible: a small elementwise power is indefinite.",
            None => "Its entries are not all above 0, so infinite divisibility was not tested.",
        },
    );
    if let Some(dominance) = kernel.dominance.filter(|dominance| *dominance > DOMINANT) {
        let mean = Rounded(1.0 - dominance);
        report.fact(
            "",
            &format!("Diagonally dominant: off the diagonal it averages {mean}. Widen the kernel."),
        );
    }
}

fn describe_euclidean(report: &mut Report, verdict: &Verdict, ids: &[String]) {
    if verdict.holds() {
        return report.fact(
            "Euclidean",
            &format!("Yes, in {}.", counted(verdict.rank(), "dimension", "dimensions")),
        );
    }
    let values = verdict.eigenvalues();
    let size = percent(-values[values.len() - 1] / values[0]);
    report.fact("Euclidean", &format!("No: {}.", negative_part(verdict)));
    report.fact(
        "",
        &format!("The worst is {size} as large as the first of the {} positive.", verdict.rank()),
    );
    report.fact("", &culprits(verdict, ids));
}

fn negative_part(verdict: &Verdict) -> String {
    let count = counted(
        verdict.negative_eigenvalues(),
        "negative eigenvalue holds",
        "negative eigenvalues hold",
    );
    format!("{count} {} of the spectrum", percent(verdict.negative_share()))
}

fn culprits(verdict: &Verdict, ids: &[String]) -> String {
    let mut order: Vec<usize> = (0..ids.len()).collect();
    // Rounding keeps the order of equals the same on every machine.
    order.sort_by_key(|&i| -(verdict.blame()[i] * 1e9).round() as i64);
    if verdict.blame()[order[0]] * (ids.len() as f64) < OUTSTANDING_BLAME {
        return "No object stands out as the cause.".to_owned();
    }
    let named = order
        .iter()
        .take(BLAMED)
        .map(|&i| format!("{:?} ({})", ids[i], percent(verdict.blame()[i])));
    format!("Most to blame: {}.", named.collect::<Vec<_>>().join(", "))
}

fn describe_metric(report: &mut Report, verdict: &MetricVerdict, ids: &[String]) {
    let Some(triangle) = verdict.witness() else { return report.fact("Metric", "Yes.") };
    let [i, j, k] = triangle.objects().map(|object| &ids[object]);
    let n = ids.len() as u64;
    let all = n * (n - 1) * (n - 2) / 6;
    let broken = verdict.violations();
    report.fact(
        "Metric",
        &format!(
            "No: {broken} of {all} triangles {} broken.",
            if broken == 1 { "is" } else { "are" }
        ),
    );
    let mut lengths =
        [triangle.direct(), triangle.detour()].map(|length| Rounded(length).to_string());
    if lengths[0] == lengths[1] {
        lengths = [triangle.direct(), triangle.detour()].map(|length| Exact(length).to_string());
    }
    report.fact(
        "",
        &format!(
            "The worst: {i:?} to {j:?} is {}, but only {} by way of {k:?}.",
            lengths[0], lengths[1]
        ),
    );
}

fn compare_repairs(report: &mut Report, trials: &[RepairTrial]) {
    let rows = trials.iter().filter_map(|trial| {
        let outcome = trial.outcome.as_ref().ok()?;
        let parameter = outcome.parameter.unwrap_or_default();
        let effect = match trial.repair {
            Repair::Lingoes => {
                format!("adds {} to each squared distance", Rounded(2.0 * parameter))
            }
            Repair::Cailliez => format!("adds {} to each distance", Rounded(parameter)),
            Repair::Power => format!("raises distances to the power {}", Rounded(parameter)),
            Repair::Clip => "drops the negative eigenvalues".to_owned(),
            Repair::Nearest => "takes the nearest Euclidean matrix".to_owned(),
            _ => "takes the nearest metric, which may not be Euclidean".to_owned(),
        };
        Some(vec![
            format!("--repair {}", trial.repair),
            effect,
            percent(outcome.change),
            percent(outcome.distortion),
        ])
    });
    report.table(&["Flag", "What it does", "Change", "Distortion"], 2, rows);
    let mut notes = vec!["Change is that of the squared distances. Distortion is what remains after the best rescaling.".to_owned()];
    notes.extend(trials.iter().filter_map(|trial| {
        Some(format!(
            "--repair {}: {}.",
            trial.repair,
            trial.outcome.as_ref().err()?.worded(&spell)
        ))
    }));
    report.paragraph(&notes.join("\n"));
}

fn recommendation(outcome: &CheckOutcome) -> Option<String> {
    let best = gentlest(&outcome.trials, |repair| repair != Repair::Metric)?;
    let best_formula = gentlest(&outcome.trials, Repair::extends)?;
    let mut advice = format!("The gentlest cure is --repair {best}.");
    if best != best_formula {
        advice += &format!(
            " To keep the order of the distances, or to add objects\nlater, take --repair {best_formula}."
        );
    }
    let values = outcome.euclidean.eigenvalues();
    if values.len() > 2 && -values[values.len() - 1] < HARMLESS_SHARE * values[1] {
        advice += "\nA map of two axes hardly needs one: both are over ten times the worst negative eigenvalue.";
    }
    Some(advice)
}

/// The suitable repair of least distortion. That is rounded, so that a tie goes to the first on every machine.
fn gentlest(trials: &[RepairTrial], suits: fn(Repair) -> bool) -> Option<Repair> {
    let ranked = trials.iter().filter(|trial| suits(trial.repair)).filter_map(|trial| {
        let millionths = (trial.outcome.as_ref().ok()?.distortion * 1e6).round() as i64;
        Some((millionths, trial.repair))
    });
    ranked.min_by_key(|(millionths, _)| *millionths).map(|(_, repair)| repair)
}
