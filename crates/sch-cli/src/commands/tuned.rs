//! What the reports of `classify` and `regress` share.

use sch_base::text::counted;
use sch_classify::Estimate;
use sch_mds::Solver;
use sch_pipeline::dataset::{SamplingColumns, Units};
use sch_pipeline::space::Provenance;
use sch_pipeline::spec::MethodSpec;
use sch_pipeline::tuning::Sweep;
use serde::Serialize;

use crate::report::Report;

pub(super) const AUTO_HELP: &str =
    "Compare the measures that suit the objects, unless one is given, and keep the best";
pub(super) const SOLVER_HELP: &str = "How ridge is solved: dense is exact, in time n³, and landmark:M works on the span of M random objects, in time nM²; without --method, auto takes landmarks for many objects";
pub(super) const UNITS_HELP: &str = "The column of the subjects, or other units, whose samples are held out together; none if the objects are independent";

pub(super) fn sampling_of(units: Option<&str>) -> SamplingColumns {
    SamplingColumns { units: Units::named(units), strata: None }
}

/// The score on new objects.
#[derive(Serialize)]
pub(super) struct Estimated {
    value: f64,
    interval: (f64, f64),
}

impl From<Estimate> for Estimated {
    fn from(estimate: Estimate) -> Self {
        Self { value: estimate.value(), interval: estimate.interval() }
    }
}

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
        landmarks: Option<usize>,
    ) -> Self {
        Self {
            measure: provenance.measure.as_ref().map(ToString::to_string),
            geometry: provenance.geometry.map(|own| own.to_string()),
            transforms,
            method: method.to_string(),
            solver: landmarks.map(|count| Solver::Landmark(count).to_string()),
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

/// Adds the specs that were picked for the user, the measures that were compared, and what was tuned.
pub(super) fn report_tuning(
    report: &mut Report,
    picked: Option<&Specs<'_>>,
    compared: &[String],
    sweeps: &[Sweep],
) {
    picked.iter().for_each(|specs| report.fact("Options", &specs.as_options()));
    if compared.len() > 1 {
        report.fact("Compared", &compared.join(", "));
    }
    if !sweeps.is_empty() {
        let tuned = sweeps.iter().map(|sweep| {
            format!("{} ({})", sweep.title, counted(sweep.points.len(), "value", "values"))
        });
        report.fact("Tuned", &Vec::from_iter(tuned).join(", "));
    }
}

/// Adds the score that the report leads with, such as the `"accuracy"`.
pub(super) fn report_estimate(
    report: &mut Report,
    estimate: Option<Estimate>,
    score: &str,
    written: fn(f64) -> String,
    units: Option<&str>,
) {
    if let Some(column) = units {
        report.fact("Held out", &format!("whole units of {column:?}"));
    }
    let Some(estimate) = estimate else { return };
    let value = written(estimate.value());
    let (low, high) = estimate.interval();
    let interval = format!("95% interval {} to {}", written(low), written(high));
    let new = if units.is_some() { "units" } else { "objects" };
    report.gap();
    report.fact("Estimate", &format!("{score} {value} on new {new} ({interval})"));
}
