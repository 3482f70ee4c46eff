//! `sch permanova`.

use clap::Args;
use sch_base::Result;
use sch_base::text::Rounded;
use sch_classify::{FTest, Formula, Order};
use sch_pipeline::analyses::permanova::{
    CENTRES, GroupTests, ORDERS, PermanovaOutcome, PermanovaRequest, Residual, TermRow,
};
use sch_pipeline::input::Reading;
use serde::Serialize;

use crate::console::Console;
use crate::options::{Input, choice, permutations, spec};
use crate::report::{Report, percent};

const GROUPS_LISTED: usize = 20;
const PAIRS_LISTED: usize = 45;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch permanova example:iris --pairwise
  sch permanova sites.csv --measure bray-curtis --metadata env.csv --labels soil --permutations 9999
  sch permanova example:gut --prepare total --measure bray-curtis --metadata example:gut-metadata \\
    --terms 'diet * week' --units subject --strata subject")]
pub struct Arguments {
    /// The terms to test, as in 'soil * dose + factor(year)' [default: the labels]
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>)]
    terms: Option<Formula>,
    /// Test each term after all the others that do not contain it, or after those before it
    #[arg(long, value_name = "ORDER", default_value = "others", value_parser = choice(ORDERS))]
    by: Order,
    /// Shuffle objects only within the blocks of this column, as a paired design needs
    #[arg(long, value_name = "COL")]
    strata: Option<String>,
    /// Shuffle a term among the whole subjects of this column, if it is constant in each
    #[arg(long, value_name = "COL")]
    units: Option<String>,
    /// Also test each pair of groups, adjusted by Holm's method
    #[arg(long)]
    pairwise: bool,
    /// The centre about which a group's dispersion is measured
    #[arg(long, alias = "center", value_name = "CENTRE", default_value = "centroid", value_parser = choice(CENTRES), action = clap::ArgAction::Set)]
    centre: bool,
    /// The number of permutations; no p is below 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = 999, value_parser = permutations())]
    permutations: u32,
    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Json<'a> {
    f: Option<f64>,
    r2: f64,
    p: Option<f64>,
    #[serde(flatten)]
    groups: Option<GroupsJson<'a>>,
    permutations: u32,
    guaranteed: bool,
    terms: &'a [TermRow],
    residual: Residual,
}

#[derive(Serialize)]
struct GroupsJson<'a> {
    dispersion: Dispersion<'a>,
    groups: &'a [String],
    sizes: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pairs: Option<Vec<Pair<'a>>>,
}

#[derive(Serialize)]
struct Dispersion<'a> {
    f: Option<f64>,
    p: Option<f64>,
    permutation_p: Option<f64>,
    radii: &'a [f64],
}

#[derive(Serialize)]
struct Pair<'a> {
    groups: [&'a str; 2],
    f: Option<f64>,
    r2: Option<f64>,
    p: Option<f64>,
    adjusted_p: Option<f64>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { terms, by, strata, units, pairwise, centre, permutations, input } = arguments;
    let request = PermanovaRequest {
        recipe: input.recipe(console.seed(), console.context())?,
        permutations: *permutations as usize,
        terms: terms.clone(),
        has_labels: input.labels.is_some(),
        order: *by,
        strata: strata.clone(),
        units: units.clone(),
        pairwise: *pairwise,
        about_medians: *centre,
    };
    let reading = Reading { described: request.columns(), ..input.reading(&request.recipe, &[]) };
    let outcome = request.run(console.load(&input.file, &reading)?, console.context())?;
    console.tell(&outcome.provenance.notices);
    let groups = outcome.groups.as_ref().map(|tests| {
        let spread = tests.comparison.dispersion();
        let dispersion = Dispersion {
            f: spread.map(FTest::f),
            p: tests.dispersion_p,
            permutation_p: spread.map(FTest::permutation_p),
            radii: tests.comparison.radii(),
        };
        GroupsJson {
            dispersion,
            groups: &tests.groups.names,
            sizes: tests.groups.sizes(),
            pairs: pairs(tests),
        }
    });
    let PermanovaOutcome { provenance, terms, model: TermRow { f, r2, p, .. }, residual, .. } =
        &outcome;
    let (permutations, guaranteed) = (*permutations, provenance.guaranteed);
    let json = Json {
        f: *f,
        r2: *r2,
        p: *p,
        groups,
        permutations,
        guaranteed,
        terms,
        residual: *residual,
    };
    console.finish(&json, report(arguments, &outcome), Vec::new())
}

fn pairs(GroupTests { groups, pairs, .. }: &GroupTests) -> Option<Vec<Pair<'_>>> {
    let pairs = pairs.as_ref()?.iter().map(|pair| Pair {
        groups: <[usize; 2]>::from(pair.groups()).map(|group| groups.names[group].as_str()),
        f: pair.test().map(FTest::f),
        r2: pair.explained(),
        p: pair.test().map(FTest::permutation_p),
        adjusted_p: pair.adjusted_p(),
    });
    Some(pairs.collect())
}

fn number(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |own| Rounded(own).to_string())
}

fn statistic(test: &FTest) -> String {
    format!("F({}, {}) = {}", test.freedom().0, test.freedom().1, Rounded(test.f()))
}

fn report(arguments: &Arguments, outcome: &PermanovaOutcome) -> Report {
    let (mut report, permutations) = (Report::about(&outcome.provenance), arguments.permutations);
    let limits = match (&arguments.units, &arguments.strata) {
        (None, None) => None,
        (None, Some(strata)) => Some(format!("within {strata:?}")),
        (Some(units), None) => Some(format!("of whole units of {units:?}")),
        (Some(units), Some(strata)) => Some(format!(
            "of whole units of {units:?} where a term allows that, and else within {strata:?}"
        )),
    };
    if arguments.terms.is_some() {
        report.fact("Design", &outcome.kinds.join("; "));
        let after = if arguments.by == Order::Sequence {
            "those before it"
        } else {
            "the others that do not contain it"
        };
        report.fact("Tests", &format!("each term after {after}, by {permutations} permutations"));
    }
    limits.iter().for_each(|words| report.fact("Shuffles", words));
    if arguments.terms.is_some() {
        terms(&mut report, outcome);
    }
    let Some(tests @ GroupTests { groups, comparison, .. }) = &outcome.groups else {
        return report;
    };
    let location = comparison.location();
    report.gap();
    if let Some(labels) =
        outcome.provenance.description.labels.as_ref().filter(|_| arguments.terms.is_some())
    {
        report.fact("Groups", &format!("{:?}", labels.column));
    } else {
        let (p, share) = (Rounded(location.permutation_p()), percent(comparison.explained()));
        report.fact(
            "PERMANOVA",
            &format!(
                "{}, p = {p} from {permutations} permutations; R² = {share}",
                statistic(location)
            ),
        );
    }
    let centre = if arguments.centre { "median" } else { "centroid" };
    let spread =
        comparison.dispersion().map(|test| match (Rounded(test.permutation_p()), &limits) {
            (shuffled, None) => format!(
                "{}, p = {}; by permutation, p = {shuffled}",
                statistic(test),
                Rounded(test.parametric_p())
            ),
            (shuffled, Some(_)) => format!("{}, p = {shuffled} by permutation", statistic(test)),
        });
    let untested =
        || format!("no test: in each group, all members are equally far from the {centre}");
    report.fact("Dispersion", &spread.unwrap_or_else(untested));

    let rows = groups.names.iter().zip(groups.sizes()).zip(comparison.radii()).take(GROUPS_LISTED);
    let rows = rows.map(|((name, size), radius)| {
        vec![name.clone(), size.to_string(), Rounded(*radius).to_string()]
    });
    report.table(&["Group", "Objects", &format!("Mean distance to its {centre}")], 1, rows);
    if groups.names.len() > GROUPS_LISTED {
        report.paragraph(&format!("--json lists all {} groups.", groups.names.len()));
    }
    if let Some(pairs) = pairs(tests) {
        let row = |pair: &Pair<'_>| {
            let share = pair.r2.map_or("–".to_owned(), percent);
            vec![
                pair.groups.join(" and "),
                number(pair.f),
                share,
                number(pair.p),
                number(pair.adjusted_p),
            ]
        };
        report.table(
            &["Pair", "F", "R²", "p", "Holm's p"],
            1,
            pairs.iter().take(PAIRS_LISTED).map(row),
        );
        if pairs.len() > PAIRS_LISTED {
            report.paragraph(&format!("--json lists all {} pairs.", pairs.len()));
        }
    }
    if location.permutation_p() <= 0.05 && tests.dispersion_p.is_some_and(|p| p <= 0.05) {
        report.paragraph("The groups differ in spread, which alone can make PERMANOVA significant; look at sch mds.");
    }
    report
}

fn terms(report: &mut Report, PermanovaOutcome { terms, residual, .. }: &PermanovaOutcome) {
    let start = |name: &str, df: usize, ss: f64, r2: f64| {
        vec![name.to_owned(), df.to_string(), Rounded(ss).to_string(), percent(r2)]
    };
    let rows = terms.iter().map(|own| {
        [start(&own.term, own.df, own.ss, own.r2), vec![number(own.f), number(own.p)]].concat()
    });
    let last = start("Residual", residual.df, residual.ss, residual.r2);
    report.table(&["Term", "df", "Sum of squares", "R²", "F", "p"], 1, rows.chain([last]));
}
