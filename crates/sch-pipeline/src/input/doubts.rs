//! Doubts about single columns: a feature that may be none, and a column that may be one.

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_io::formats::Expected;
use sch_io::table::Cell;

use super::loader::Loader;
use super::roles::{Frame, Role};

const COORDINATES: [&str; 8] =
    ["lat", "latitude", "lon", "long", "lng", "longitude", "easting", "northing"];

/// What the first rows of a feature are like.
struct Profile {
    column: usize,
    is_whole: bool,
    is_rising: bool,
    distinct: usize,
    least: f64,
    most: f64,
}

impl Profile {
    fn of(frame: &Frame, column: usize, rows: usize) -> Self {
        let mut values: Vec<f64> =
            (0..rows).filter_map(|row| frame.table.number(row, column)).collect();
        let (is_whole, is_rising) = (values.iter().all(|x| x.fract() == 0.0), values.is_sorted());
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let [least, most] = [values.first(), values.last()].map(|end| end.copied().unwrap_or(0.0));
        Self { column, is_whole, is_rising, distinct: values.len(), least, most }
    }

    fn holds_counts(&self) -> bool {
        self.is_whole && self.least == 0.0
    }
}

/// Warns of each feature that is more likely to hold ids, classes, coordinates or a covariate.
pub(super) fn about_features(frame: &Frame, loader: &mut Loader<'_>) {
    let (table, reading, mut columns) =
        (&frame.table, loader.reading, frame.with_role(&[Role::Feature]));
    let is_declared =
        reading.kind.is_some() && (reading.fitted.is_none() || table.notation.has_header);
    if columns.len() < 2 || !reading.picked.is_empty() || is_declared {
        return;
    }
    // Such columns stand near either end of a wide table.
    columns
        .drain(columns.len().min(50)..columns.len().saturating_sub(50).max(columns.len().min(50)));
    let rows = table.rows().min(500);
    let all: Vec<Profile> = columns.iter().map(|&k| Profile::of(frame, k, rows)).collect();
    let has_ids = frame.id_column().is_some() || reading.gathers_rows();
    let share = |test: &dyn Fn(&Profile) -> bool| all.iter().filter(|own| test(own)).count();
    let (counts, fractional) = (share(&Profile::holds_counts), share(&|own| !own.is_whole));
    let is_of_counts =
        counts >= 3 && 2 * counts > all.len() && reading.expected != Expected::Series;
    let largest_count =
        all.iter().filter(|own| own.holds_counts()).fold(0.0, |most, own| own.most.max(most));
    let is_place =
        |own: &Profile| COORDINATES.contains(&table.name(own.column).to_lowercase().as_str());

    let doubt = |(position, own): (usize, &Profile)| {
        let (could_be_ids, span) =
            (own.is_whole && own.distinct == rows && rows >= 3, own.most - own.least + 1.0);
        let is_unlike = 2 * share(&|other| !other.is_whole || other.distinct < rows)
            >= all.len() - 1
            && rows >= 8
            || share(&|other| other.most < own.least || other.least > own.most) == all.len() - 1;
        let is_end = position + 1 == all.len() || position == 0 && !table.notation.has_header;
        let has_classes = own.is_whole
            && (2..=rows.min(40) / 2).contains(&own.distinct)
            && span <= 2.0 * own.distinct as f64;
        let (sign, other_use) = match () {
            () if could_be_ids && rows >= 5 && span == rows as f64 => {
                ("only counts the rows", Some(Setting::Ids))
            }
            // Measurements would repeat in so narrow a range.
            () if could_be_ids
                && ((rows * rows) as f64 >= 10.0 * span
                    || position == 0
                        && !has_ids
                        && (is_unlike || own.is_rising && own.least > 0.0)) =>
            {
                ("has a different whole number in each row, as ids do", Some(Setting::Ids))
            }
            () if has_classes
                && is_end
                && fractional == all.len() - 1
                && fractional > 1
                && loader.about.labels.is_none() =>
            {
                ("has a few whole numbers among decimals, as classes do", Some(Setting::Labels))
            }
            () if is_place(own) && (2..all.len()).contains(&share(&is_place)) => {
                ("looks like a coordinate", None)
            }
            () if is_of_counts && fractional <= 3 && !own.is_whole => {
                ("has decimals among counts, as a coordinate or a covariate does", None)
            }
            () if is_of_counts && own.least > largest_count.max(10.0 * (own.most - own.least)) => {
                ("lies far above the counts, as a year or a coordinate does", None)
            }
            () => return None,
        };
        let name = table.name(own.column);
        let warning =
            Notice::warning(format!("the feature {name:?} {sign}")).or(Setting::Drop.to(name));
        let warning =
            other_use.into_iter().fold(warning, |own, setting| own.or(setting.to(name).after("")));
        Some(warning.or(Setting::Input.to("points").after("").then("to keep it")))
    };
    let warnings: Vec<Notice> = all.iter().enumerate().filter_map(doubt).take(5).collect();
    loader.log.notices.extend(warnings);
}

/// Lists the columns that are not used, and warns of those that hold numbers.
pub(super) fn about_unused(frame: &Frame, loader: &mut Loader<'_>) {
    let (table, reading) = (&frame.table, loader.reading);
    let is_labels = |k: usize| {
        loader.about.labels.as_ref().is_some_and(|labels| labels.column == table.name(k))
    };
    let is_series = reading.expected == Expected::Series || !table.notation.has_header;
    let unused = frame.with_role(&[Role::Text, Role::Names, Role::Labels, Role::Empty]).into_iter();
    let unused: Vec<usize> = unused
        .filter(|&k| reading.picked.is_empty() && !(is_series && frame.roles[k] == Role::Empty))
        .collect();
    // Numbers with one unit, as in `10 kg`, and truth values, are numbers to whoever wrote them.
    let unit = |text: &str| {
        let number = text.trim_end_matches(char::is_alphabetic);
        let is_truth = ["true", "false"].contains(&text.to_lowercase().as_str());
        (is_truth || Cell::of(number.trim()).is_number())
            .then(|| if is_truth { String::new() } else { text[number.len()..].to_owned() })
    };
    let has_unit = |k: usize| {
        let first = unit(&table.text(0, k)).filter(|own| !own.is_empty() || !is_labels(k));
        first.is_some() && table.texts(k).take(20).all(|text| unit(&text) == first)
    };
    let holds_numbers = |&&k: &&usize| match frame.roles[k] {
        Role::Text => {
            !table.columns()[k].is_numeric() && (table.columns()[k].has_number() || has_unit(k))
        }
        Role::Labels => !is_labels(k) && table.columns()[k].is_numeric(),
        // A formula that no spreadsheet has calculated yet is stored without a value.
        Role::Empty => table.notation.separator.is_none(),
        role => role == Role::Names,
    };
    for &k in unused.iter().filter(holds_numbers).take(10) {
        let name = table.name(k);
        let what = if frame.roles[k] == Role::Empty {
            "has no stored values, and"
        } else {
            "holds numbers, but"
        };
        let warning = Notice::warning(format!("the column {name:?} {what} is no feature"));
        loader.log.notices.push(match frame.roles[k] {
            Role::Text | Role::Empty => warning
                .or("make all its cells plain numbers")
                .or(Setting::Drop.to(name).then("to say so")),
            _ => warning.or("rename it if it is one").or(Setting::Drop.to(name).then("to say so")),
        });
    }
    loader.log.not_used(&frame.names(unused.iter().copied().filter(|&k| !is_labels(k))));
}
