//! A spreadsheet's totals and means, which must not pass for an object or a feature.

use sch_base::invalid_data;
use sch_core::Result;
use sch_io::Table;

/// How many rows or columns at each end may be something else, and how many summaries are tested.
const FEW: usize = 8;
/// Room for the rounding of the parts, as in 33 + 33 = 67.
const TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy)]
enum Summary {
    Sum,
    Mean,
}

impl Summary {
    fn called(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(':').to_lowercase();
        let is_sum = name == "all"
            || name.contains("total")
            || name.starts_with("sum")
            || name.trim_end_matches('s').ends_with("sum");
        is_sum
            .then_some(Self::Sum)
            .or(["mean", "average"].contains(&name.as_str()).then_some(Self::Mean))
    }

    fn word(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Mean => "mean",
        }
    }

    /// Whether, in most of the `lines`, entry `own` summarises one and the same run of the others.
    fn holds(self, own: usize, lines: impl Iterator<Item = Vec<f64>>) -> bool {
        let (mut agreeing, mut filled) = ([[0; FEW + 1]; FEW], 0);
        for mut line in lines.filter(|line| line[own] != 0.0) {
            let value = line.remove(own);
            let mut before = vec![0.0];
            line.iter().for_each(|entry| before.push(before[before.len() - 1] + entry));
            for (start, counts) in agreeing.iter_mut().enumerate() {
                let ends = (0..FEW).map(|spare| line.len().saturating_sub(spare)).chain([own]);
                for (end, count) in ends.zip(counts).filter(|(end, _)| *end >= start + 2) {
                    let parts = if let Self::Mean = self { (end - start) as f64 } else { 1.0 };
                    let expected = (before[end] - before[start]) / parts;
                    *count += usize::from((expected - value).abs() <= TOLERANCE * value.abs());
                }
            }
            filled += 1;
        }
        agreeing.as_flattened().iter().any(|count| 2 * count > filled)
    }
}

/// The rows that are called `Total` or the like, by their id or in a column of text.
pub(crate) fn summary_rows(table: &Table) -> Vec<(usize, String)> {
    let texts = table.data_columns().filter(|(_, column)| !column.is_numeric());
    let columns = table.ids().into_iter().chain(texts.filter_map(|(k, _)| table.text(k).ok()));
    let cells = columns.flat_map(|cells| cells.iter().enumerate().rev());
    let called = cells.filter(|(_, name)| Summary::called(name).is_some());
    called.map(|(row, name)| (row, name.clone())).take(FEW).collect()
}

pub(crate) fn refuse_totals(
    (height, width): (usize, usize),
    entry: impl Fn(usize, usize) -> f64 + Copy,
    suspects: &[(usize, String)],
    features: &[String],
) -> Result<()> {
    let rows = || (0..height).map(|i| (0..width).map(|k| entry(i, k)).collect());
    let columns = || (0..width).map(|k| (0..height).map(|i| entry(i, k)).collect());
    for (row, name) in suspects {
        if let Some(summary) = Summary::called(name).filter(|own| own.holds(*row, columns())) {
            return Err(invalid_data!(
                "{name:?} is the {} of other objects; remove it, or give --input points to keep it",
                summary.word()
            ));
        }
    }
    let named = features.iter().enumerate().rev();
    let called = named.filter_map(|(k, name)| Some((k, name, Summary::called(name)?)));
    for (k, name, summary) in called.take(FEW) {
        if summary.holds(k, rows()) {
            return Err(invalid_data!(
                "{name:?} is the {} of other features; leave it out with --drop, or give --input points to keep it",
                summary.word()
            ));
        }
    }
    Ok(())
}
