//! What `sch classify` and `sch regress` share: their options, their files, and the start of their reports.

use std::marker::PhantomData;
use std::path::PathBuf;

use clap::Args;
use sch_base::text::counted;
use sch_base::{Result, invalid_parameter};
use sch_classify::Estimate;
use sch_io::write::PendingFile;
use sch_mds::Solver;
use sch_pipeline::analyses::supervised::{Predictions, SupervisedOutcome};
use sch_pipeline::analyses::supervised_summary::Specs;
use sch_pipeline::dataset::{Dataset, SamplingColumns, Units};
use sch_pipeline::input::Reading;
use sch_pipeline::measures::Shares;
use sch_pipeline::spec::MethodSpec;
use sch_pipeline::tuning::{Sweep, Training};

use sch_pipeline::table::Table;

use super::tables::write_table;
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Input, path_ending, spec, table_path};
use crate::report::{Report, percent};
use crate::wording::quoted;
use crate::{outputs, plot};

/// The help of the options whose meaning depends on the kind of target.
pub(super) trait Help {
    const METHOD: &str;
    const TEST: &str;
    const OUTPUT: &str;
    const PLOT: &str;
    const SAVE: &str;
}

#[derive(Args)]
pub(super) struct TrainingOptions<T: Help> {
    /// Compare the measures that suit the objects, unless one is given, and keep the best
    #[arg(long)]
    auto: bool,
    #[arg(long, value_name = "METHOD", value_parser = spec::<MethodSpec>, help = T::METHOD)]
    method: Option<MethodSpec>,
    /// How ridge is solved: dense is exact, in time n³, and landmark:M works on the span of M random objects, in
    /// time nM²; without --method, auto takes landmarks for many objects
    #[arg(long, value_name = "S", default_value = "auto")]
    solver: Solver,
    /// The column of weights
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// The column of the subjects, or other units, whose samples are held out together; none if the objects are
    /// independent
    #[arg(long, value_name = "COL")]
    units: Option<String>,
    #[arg(long, value_name = "FILE", help = T::TEST)]
    test: Option<String>,
    /// Their file for each view of --also, in the same order
    #[arg(long, value_name = "FILE", requires = "test")]
    test_also: Vec<String>,
    #[arg(long, value_name = "VALUE", requires = "test", help = ABSENT_HELP)]
    absent: Option<Absent>,
    #[arg(long, short, value_name = "FILE", value_parser = table_path(), help = T::OUTPUT)]
    output: Option<PathBuf>,
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS), help = T::PLOT)]
    pub plot: Option<PathBuf>,
    #[arg(long, value_name = "MODEL", help = T::SAVE)]
    save: Option<PathBuf>,
    /// Write the weights of the measure learned to a .csv or .tsv file, which learned:weights=FILE reads
    #[arg(long, value_name = "FILE", value_parser = table_path())]
    importances: Option<PathBuf>,
    #[arg(skip)]
    kind_of_target: PhantomData<T>,
}

impl<T: Help> TrainingOptions<T> {
    /// Also checks that the outputs can be written.
    pub fn training(&self, input: &Input, console: &Console) -> Result<Training> {
        let recipe = input.open_recipe(console.seed(), console.context())?;
        let inputs =
            input.files(&recipe).chain(self.test.iter().chain(&self.test_also).map(String::as_str));
        outputs::probe(
            &[&self.output, &self.plot, &self.save, &self.importances].map(Option::as_deref),
            inputs,
        )?;
        if self.test.is_some() {
            input.require_views("--test-also", &self.test_also)?;
        }
        if self.importances.is_some() && !recipe.weighs_features() {
            return Err(invalid_parameter!("only learned weights are importances")
                .or("give --measure learned"));
        }
        Ok(Training {
            recipe,
            method: self.method,
            auto: self.auto,
            solver: self.solver,
            weights: self.weights.clone(),
            sampling: SamplingColumns { units: Units::named(self.units.as_deref()), strata: None },
            wants_model: self.save.is_some(),
        })
    }

    /// `target` is the column of numbers to predict, if one is named.
    pub fn reading(&self, input: &Input, training: &Training, target: Option<&str>) -> Reading {
        let described = target.into_iter().chain(training.sampling.names());
        Reading {
            takes_absent_as_zero: self.absent.is_some(),
            described: described.map(str::to_owned).collect(),
            target: target.map(str::to_owned),
            also_of_second: self.test_also.clone(),
            ..input.reading(&training.recipe, &[&self.weights])
        }
    }

    /// The objects to train on, and any to test on.
    pub fn load(
        &self,
        input: &Input,
        reading: &Reading,
        console: &Console,
    ) -> Result<(Dataset, Option<Dataset>)> {
        console.load_pair(&input.file, self.test.as_deref(), true, reading)
    }

    /// Tells the notices, writes the files, and prints the report or the JSON.
    pub fn finish<P: Predictions>(
        &self,
        mut outcome: SupervisedOutcome<P>,
        table: fn(&SupervisedOutcome<P>) -> Table,
        draw: fn(&SupervisedOutcome<P>) -> plot::Figure,
        report: Report,
        console: &Console,
    ) -> Result<()> {
        console.tell(&outcome.provenance.notices);
        let mut files =
            Vec::from_iter(write_table(&self.output, || table(&outcome), console.context())?);
        if let Some(path) = self.plot.as_deref() {
            files.push((path, plot::save(draw(&outcome), path, console.context())?));
        }
        files.extend(write_table(
            &self.importances,
            || table_of(&outcome.importances()),
            console.context(),
        )?);
        if let Some((path, model)) = self.save.as_deref().zip(outcome.model.take()) {
            files.push((path, PendingFile::write(path, model.into_contents(console.context())?)?));
        }
        console.finish(&outcome.summary(), report, files)
    }
}

fn table_of(Shares(importances): &Shares) -> Table {
    Table::default()
        .texts("id", importances.iter().map(|(name, _)| name))
        .numbers("importance", importances.iter().map(|(_, share)| *share))
}

/// Ends a report with the features that count most, if they have weights.
pub(super) fn report_importances(report: &mut Report, importances: &Shares) {
    const MOST_LISTED: usize = 10;
    let ranked = importances.ranked();
    if ranked.is_empty() {
        return;
    }
    let rows =
        ranked.iter().take(MOST_LISTED).map(|(name, share)| vec![name.clone(), percent(*share)]);
    report.table(&["Feature", "Importance"], 1, rows);
    if ranked.len() > MOST_LISTED {
        report.paragraph(&format!(
            "Give --importances FILE or --json for all {} features.",
            ranked.len()
        ));
    }
}

/// Starts a report with the inputs and with how the fit was found. `purpose` follows the method.
pub(super) fn report_training<P: Predictions>(
    outcome: &SupervisedOutcome<P>,
    training: &Training,
    purpose: &str,
    sweeps: &[Sweep],
) -> Report {
    let mut report = Report::default();
    report.input("Input", &outcome.provenance.description);
    if let Some((test, _)) = &outcome.test {
        report.input("Test", test);
    }
    report.distances(&outcome.provenance);
    let specs = outcome.specs();
    let solver = specs.solver.as_ref().map_or(String::new(), |solver| format!(" by {solver}"));
    report.fact("Method", &format!("{}{solver}, {purpose}", specs.method));
    if training.picks_settings() {
        report.fact("Options", &as_options(&specs));
    }
    if outcome.compared.len() > 1 {
        report.fact("Compared", &outcome.compared.join(", "));
    }
    if !sweeps.is_empty() {
        let tuned = sweeps.iter().map(|sweep| {
            format!("{} ({})", sweep.title, counted(sweep.points.len(), "value", "values"))
        });
        report.fact("Tuned", &Vec::from_iter(tuned).join(", "));
    }
    let units = training.sampling.units.column().map(|column| format!("whole units of {column:?}"));
    let folds = outcome
        .folds
        .map(|count| format!("{count} folds, with the weights learned anew without each"));
    let held_out = Vec::from_iter(units.into_iter().chain(folds));
    if !held_out.is_empty() {
        report.fact("Held out", &held_out.join(", in "));
    }
    report
}

/// The specs as they would be typed in a shell.
fn as_options(specs: &Specs<'_>) -> String {
    let option = |name: &str, spec: &str| format!("--{name} {}", quoted(spec, "-+.,:=_/"));
    let mut options = Vec::new();
    options.extend(specs.measure.iter().map(|spec| option("measure", spec)));
    options.extend(specs.geometry.iter().map(|spec| option("geometry", spec)));
    options.extend(specs.transforms.iter().map(|spec| option("transform", spec)));
    options.push(option("method", &specs.method));
    options.extend(specs.solver.iter().map(|spec| option("solver", spec)));
    options.join(" ")
}

/// Adds the score that the report leads with, such as the `"accuracy"`.
pub(super) fn report_estimate(
    report: &mut Report,
    estimate: Option<Estimate>,
    score: &str,
    written: fn(f64) -> String,
    training: &Training,
) {
    let Some(estimate) = estimate else { return };
    let value = written(estimate.value());
    let (low, high) = estimate.interval();
    let interval = format!("95% interval {} to {}", written(low), written(high));
    let new = if training.sampling.units.column().is_some() { "units" } else { "objects" };
    report.gap();
    report.fact("Estimate", &format!("{score} {value} on new {new} ({interval})"));
}
