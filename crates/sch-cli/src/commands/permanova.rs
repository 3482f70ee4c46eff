//! `sch permanova`.

use clap::Args;
use sch_base::Result;
use sch_base::text::Rounded;
use sch_classify::FTest;
use sch_pipeline::analyses::permanova::{PermanovaOutcome, PermanovaRequest};
use serde::Serialize;

use crate::console::Console;
use crate::options::Input;
use crate::report::{Report, percent};

const GROUPS_LISTED: usize = 20;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch permanova example:iris
  sch permanova sites.csv --measure bray-curtis --metadata env.csv --labels soil --permutations 9999")]
pub struct Arguments {
    /// The number of permutations; no p is below 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = 999, value_parser = clap::value_parser!(u32).range(1..))]
    permutations: u32,
    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Json<'a> {
    f: f64,
    r2: f64,
    p: f64,
    dispersion: Dispersion<'a>,
    groups: &'a [String],
    sizes: Vec<usize>,
    permutations: u32,
    guaranteed: bool,
}

#[derive(Serialize)]
struct Dispersion<'a> {
    f: Option<f64>,
    p: Option<f64>,
    permutation_p: Option<f64>,
    radii: &'a [f64],
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { permutations, input } = arguments;
    let recipe = input.recipe(console.seed(), console.context())?;
    let dataset = console.load(&input.file, &input.reading(&recipe, &[]))?;
    let outcome = PermanovaRequest { recipe, permutations: *permutations as usize }
        .run(dataset, console.context())?;
    let PermanovaOutcome { provenance, groups, comparison } = &outcome;
    console.tell(&provenance.notices);
    let spread = comparison.dispersion();
    let json = Json {
        f: comparison.location().f(),
        r2: comparison.explained(),
        p: comparison.location().permutation_p(),
        dispersion: Dispersion {
            f: spread.map(FTest::f),
            p: spread.map(FTest::parametric_p),
            permutation_p: spread.map(FTest::permutation_p),
            radii: comparison.radii(),
        },
        groups: &groups.names,
        sizes: groups.sizes(),
        permutations: *permutations,
        guaranteed: provenance.guaranteed,
    };
    console.finish(&json, report(&outcome, *permutations), Vec::new())
}

fn report(outcome: &PermanovaOutcome, permutations: u32) -> Report {
    let PermanovaOutcome { provenance, groups, comparison } = outcome;
    let (mut report, location) = (Report::about(provenance), comparison.location());
    let statistic = |test: &FTest| {
        format!("F({}, {}) = {}", test.freedom().0, test.freedom().1, Rounded(test.f()))
    };
    report.gap();
    let (p, share) = (Rounded(location.permutation_p()), percent(comparison.explained()));
    report.fact(
        "PERMANOVA",
        &format!("{}, p = {p} from {permutations} permutations; R² = {share}", statistic(location)),
    );
    let spread = comparison.dispersion().map(|test| {
        format!(
            "{}, p = {}; by permutation, p = {}",
            statistic(test),
            Rounded(test.parametric_p()),
            Rounded(test.permutation_p())
        )
    });
    report.fact(
        "Dispersion",
        spread
            .as_deref()
            .unwrap_or("no test: in each group, all members are equally far from the centroid"),
    );

    let rows = groups.names.iter().zip(groups.sizes()).zip(comparison.radii()).take(GROUPS_LISTED);
    let rows = rows.map(|((name, size), radius)| {
        vec![name.clone(), size.to_string(), Rounded(*radius).to_string()]
    });
    report.table(&["Group", "Objects", "Mean distance to its centroid"], 1, rows);
    if groups.names.len() > GROUPS_LISTED {
        report.paragraph(&format!("--json lists all {} groups.", groups.names.len()));
    }
    if location.permutation_p() <= 0.05
        && comparison.dispersion().is_some_and(|test| test.parametric_p() <= 0.05)
    {
        report.paragraph("The groups differ in spread, which alone can make PERMANOVA significant; look at sch mds.");
    }
    report
}
