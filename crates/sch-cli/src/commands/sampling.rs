//! The options and the words that the permutation tests share.

use clap::Args;
use sch_base::text::Rounded;
use sch_pipeline::analyses::permanova::TermRow;
use sch_pipeline::dataset::{SamplingColumns, Units};

use crate::report::Report;

#[derive(Args)]
#[command(next_help_heading = "Repeated samples and blocks")]
pub(super) struct SamplingOptions {
    /// The column of the subjects that were sampled several times, or none if the objects are independent
    #[arg(long, value_name = "COL")]
    units: Option<String>,
    /// The column of the blocks, such as sites, that no shuffle leaves
    #[arg(long, value_name = "COL")]
    strata: Option<String>,
}

impl SamplingOptions {
    pub fn columns(&self) -> SamplingColumns {
        SamplingColumns { units: Units::named(self.units.as_deref()), strata: self.strata.clone() }
    }

    /// Says what was shuffled for each of these terms.
    pub fn report_shuffles<'a>(
        &self,
        report: &mut Report,
        rows: impl Iterator<Item = &'a TermRow> + Clone,
    ) {
        let mut title = "Shuffles";
        for among_units in [true, false] {
            let alike = rows.clone().filter(|row| row.among_units == among_units);
            let names = Vec::from_iter(alike.map(|row| row.term.as_str()));
            if let Some(words) = self.in_words(among_units).filter(|_| !names.is_empty()) {
                report.fact(
                    std::mem::take(&mut title),
                    &format!("{words}, for {}", names.join(", ")),
                );
            }
        }
    }

    /// What was shuffled, unless single objects were, freely.
    pub fn in_words(&self, moves_units: bool) -> Option<String> {
        let columns = self.columns();
        let units = columns.units.column();
        let strata = columns.strata.as_deref().filter(|strata| Some(*strata) != units);
        let moved = match units {
            Some(units) if moves_units => format!("whole units of {units:?}"),
            Some(units) => format!("objects within {units:?}"),
            None => return strata.map(|strata| format!("objects within {strata:?}")),
        };
        Some(strata.map_or(moved.clone(), |strata| format!("{moved}, allowing for {strata:?}")))
    }
}

/// Where a `p` comes from.
pub(super) fn shuffles_in_words(exact_shuffles: Option<usize>, permutations: usize) -> String {
    match exact_shuffles {
        Some(count) => format!("all {count} distinct shuffles"),
        None => format!("{permutations} permutations"),
    }
}

/// The `F` of a term, with both values of `p`.
pub(super) fn test_in_words(row: &TermRow, permutations: usize) -> String {
    let [f, p, classical_p] = [row.f, row.p, row.classical_p].map(number);
    let shuffles = shuffles_in_words(row.exact_shuffles, permutations);
    format!(
        "F({}, {}) = {f}, p = {p} from {shuffles} (classical p = {classical_p})",
        row.df, row.residual_df
    )
}

/// A figure that may be missing.
pub(super) fn number(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| Rounded(value).to_string())
}
