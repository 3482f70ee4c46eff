//! The report of `sch mds`.

use sch_base::text::Rounded;
use sch_mds::Map;
use sch_pipeline::analyses::arrows::{NamedArrow, is_hash};
use sch_pipeline::analyses::map::MapOutcome;
use sch_pipeline::analyses::negative_axes::NegativeAxes;
use sch_pipeline::analyses::ordination::{Ordination, StressKind};
use sch_pipeline::analyses::permanova::TermRow;

use super::Arguments;
use crate::commands::sampling::{number, test_in_words};
use crate::report::{Report, percent};

const LISTED_AXES: usize = 10;
const LISTED_ARROWS: usize = 30;
/// A residual below this power of ten is rounding, whose digits would differ between machines.
const LEAST_EXPONENT: f64 = -13.0;
/// The digits that tell a hash from the others.
const HASH_DIGITS: usize = 6;

pub(super) fn of(arguments: &Arguments, outcome: &MapOutcome) -> Report {
    let mut report = Report::about(&outcome.provenance);
    if let Some(name) = &arguments.weights {
        let columns = outcome.provenance.description.numbers.iter();
        let weights =
            columns.filter(|(column, _)| column == name).take(1).flat_map(|(_, values)| values);
        match weights.filter(|weight| **weight == 0.0).count() {
            0 => report.fact("Weights", &format!("{name:?}")),
            count => report
                .fact("Weights", &format!("{name:?}; {count} of weight 0 placed as supplementary")),
        }
    }
    if let Some(name) = &arguments.origin {
        report.fact("Origin", &format!("the barycentre of {name:?}"));
    }
    if !outcome.kinds.is_empty() {
        report.fact("Design", &outcome.kinds.join("; "));
    }
    if let Some(formula) = &arguments.condition {
        report.fact("Condition", &formula.to_string());
    }
    if let Some(anova) = &outcome.constrained {
        let model = TermRow::of(anova.model());
        let [share, adjusted] = [model.r2, anova.adjusted()].map(percent);
        report.fact("Explained", &format!("{share} by {}, or {adjusted} adjusted", model.term));
        report.fact("", &test_in_words(&model, arguments.permutations));
        if let Some(words) = arguments.sampling.in_words(model.among_units) {
            report.fact("Shuffles", &words);
        }
    }
    match &outcome.map {
        Ordination::Classical(map) => axes(&mut report, map, outcome.negative_axes),
        Ordination::Stress(kind, map) => {
            let (repeats, starts) = map.starts();
            let stress = Rounded(map.stress());
            let kind = if *kind == StressKind::Ordinal { "ordinal" } else { "metric" };
            report.fact(
                "Stress",
                &format!("{stress} ({kind}), reached by {repeats} of {starts} starts"),
            );
        }
    }
    let name = |axis: usize| match outcome.residual_axis {
        Some(_) if axis == 1 => "Residual axis".to_owned(),
        _ => format!("Axis {}", axis + 1),
    };
    arrows(&mut report, &outcome.arrows, arguments.plot_axes.map(name));
    report
}

fn axes(report: &mut Report, map: &Map, negative: Option<NegativeAxes>) {
    let diagnostics = map.diagnostics();
    let quality = diagnostics.residual().map(|residual| {
        format!(", residual below 1e{}", residual.log10().floor().max(LEAST_EXPONENT) + 1.0)
    });
    let quality =
        quality.or(map.landmarks().map(|_| ", approximate".to_owned())).unwrap_or_default();
    let storage = diagnostics.stored_share().filter(|share| *share < 1.0).map(|share| {
        format!(
            "; {} of the matrix fitted in --memory, and the rest was recomputed",
            percent(share)
        )
    });
    report.fact(
        "Solver",
        &format!("{}{quality}{}", diagnostics.solver(), storage.unwrap_or_default()),
    );
    report.fact("Inertia", &Rounded(map.inertia()).to_string());
    if let Some(negative) = negative {
        report.fact("Negative", &negative.to_string());
    }

    let explained = map.explained();
    let mut total = 0.0;
    let mut rows = Vec::new();
    for ((value, share), axis) in map.eigenvalues().iter().zip(&explained).zip(1..=LISTED_AXES) {
        total += share;
        rows.push(vec![
            axis.to_string(),
            Rounded(*value).to_string(),
            percent(*share),
            percent(total),
        ]);
    }
    report.table(&["Axis", "Eigenvalue", "Share", "Cumulative"], 0, rows);
    if explained.len() > LISTED_AXES {
        let share = percent(explained.iter().sum());
        report.paragraph(&format!("All {} axes hold {share}.", explained.len()));
    }
}

fn arrows(report: &mut Report, arrows: &[NamedArrow], [across, up]: [String; 2]) {
    let Some(first) = arrows.first() else { return };
    let has_tests = arrows.iter().any(|arrow| arrow.p.is_some());
    let row = |arrow: &NamedArrow| {
        let name = match arrow.feature.as_ref().filter(|feature| **feature != arrow.name) {
            Some(feature) => format!(
                "{} ({})",
                arrow.name,
                if is_hash(feature) { &feature[..HASH_DIGITS] } else { feature }
            ),
            None => arrow.name.clone(),
        };
        let place = arrow.position.as_ref().unwrap_or(&arrow.direction);
        let mut cells =
            vec![name, format!("{:.3}", place[0]), format!("{:.3}", place[1]), percent(arrow.r2)];
        cells.extend(has_tests.then(|| number(arrow.p)));
        cells
    };
    let mut header =
        vec![if first.position.is_some() { "Feature" } else { "Arrow" }, &across, &up, "R²"];
    header.extend(has_tests.then_some("p"));
    report.table(&header, 1, arrows.iter().take(LISTED_ARROWS).map(row));
    if arrows.len() > LISTED_ARROWS {
        report.paragraph(&format!("--json lists all {}.", arrows.len()));
    }
}
