//! What the reports of `classify` and `regress` share.

use sch_base::text::counted;
use sch_mds::Solver;
use sch_pipeline::space::Provenance;
use sch_pipeline::spec::MethodSpec;
use sch_pipeline::tuning::Sweep;
use serde::Serialize;

use crate::report::Report;

pub(super) const SOLVER_HELP: &str = "How ridge is solved: exactly, in time n³, or by landmark:M, on the span of M random objects and in time nM²";

/// The specs that were used.
#[derive(Serialize)]
pub(super) struct Specs<'a> {
    measure: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    geometry: Option<String>,
    transforms: &'a [String],
    method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    solver: Option<String>,
}

impl<'a> Specs<'a> {
    pub fn new(
        provenance: &Provenance,
        transforms: &'a [String],
        method: MethodSpec,
        solver: Solver,
    ) -> Self {
        let is_approximate =
            matches!(solver, Solver::Landmark(count) if count < provenance.description.ids.len());
        Self {
            measure: provenance.measure.as_ref().map(ToString::to_string),
            geometry: provenance.geometry.map(|own| own.to_string()),
            transforms,
            method: method.to_string(),
            solver: is_approximate.then(|| solver.to_string()),
        }
    }

    pub fn method_in_words(&self) -> String {
        self.solver
            .iter()
            .fold(self.method.clone(), |method, solver| format!("{method} by {solver}"))
    }

    /// As they would be typed in a shell.
    fn as_options(&self) -> String {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-+.,:=_/".contains(letter);
        let option = |name: &str, spec: &String| match spec.chars().all(is_plain) {
            true => format!("--{name} {spec}"),
            false => format!("--{name} '{}'", spec.replace('\'', r"'\''")),
        };
        let measure = self.measure.iter().map(|spec| option("measure", spec));
        let measure = measure.chain(self.geometry.iter().map(|spec| option("geometry", spec)));
        let transforms = self.transforms.iter().map(|spec| option("transform", spec));
        let solver = self.solver.iter().map(|spec| option("solver", spec));
        Vec::from_iter(
            measure.chain(transforms).chain([option("method", &self.method)]).chain(solver),
        )
        .join(" ")
    }
}

/// Adds the specs that `--auto` picked, and what was tuned.
pub(super) fn report_tuning(report: &mut Report, picked: Option<&Specs<'_>>, sweeps: &[Sweep]) {
    picked.iter().for_each(|specs| report.fact("Options", &specs.as_options()));
    if !sweeps.is_empty() {
        let tuned = sweeps.iter().map(|sweep| {
            format!("{} ({})", sweep.title, counted(sweep.points.len(), "value", "values"))
        });
        report.fact("Tuned", &Vec::from_iter(tuned).join(", "));
    }
}

pub(super) fn optimism(has_test: bool) -> String {
    let cure = if has_test { "The test's is not" } else { "For a fair one, give --test" };
    format!("Leave-one-out also did the tuning, so its score is optimistic. {cure}.")
}
