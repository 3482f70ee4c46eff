//! Columns of numbers that describe the objects, and measure nothing: ids, the codes of a design, classes, and
//! the covariates of a table of counts.
//!
//! People put such columns at the edges of a table. So the search starts at each edge, and goes inwards until
//! it meets the data.

use sch_base::suggestions::Setting;
use sch_base::{Result, invalid_data};

use super::profile::Profile;
use super::view::{View, as_it_is, is_whole};
use crate::dataset::listed;
use crate::input::reading::Reading;
use crate::input::roles::names_the_environment;
use crate::settings;

/// The columns that are looked at, at each edge.
const EDGE: usize = 12;
/// In fewer rows, measurements keep to a pattern by chance too often.
const ROWS_FOR_A_PATTERN: usize = 12;
/// Beside counts, a column that is never 0 is a sign in itself, so fewer rows are enough.
const ROWS_BESIDE_COUNTS: usize = 6;
/// Beside counts, equally frequent values are a sign from this many rows, in whatever order they come.
const ROWS_FOR_BALANCE: usize = 11;
/// In fewer rows, distinct whole numbers are not taken for ids.
const ROWS_FOR_IDS: usize = 4;
/// Beside a single other column, ids need this many rows, and must be consecutive.
const ROWS_BESIDE_ONE_COLUMN: usize = 5;
/// The most levels of a column that is taken for codes although they come in no order.
const MOST_CODES: usize = 12;
/// Measurements are seldom all distinct, whole and this large.
const LEAST_ISSUED_NUMBER: f64 = 1e5;
/// Numbers lie close together, as years do, if the least is more than this many times their range.
const LEAST_OVER_RANGE: f64 = 10.0;

/// What a column that is no measurement seems to hold.
#[derive(Clone, Copy)]
enum Sign {
    Ids,
    Codes,
    Classes,
    Covariate,
}

impl Sign {
    /// What a message says of a column with this sign.
    fn evidence(self) -> &'static str {
        match self {
            Self::Ids => "has a different whole number in each row, as ids do",
            Self::Codes => "repeats a few whole numbers in a pattern, as the codes of a design do",
            Self::Classes => "has a few whole numbers in front of decimals, as classes do",
            Self::Covariate => {
                "is unlike the counts beside it, as a date, a coordinate or an id is"
            }
        }
    }

    /// The option that gives such a column another role.
    fn setting(self) -> Setting {
        match self {
            Self::Ids | Self::Covariate => settings::IDS,
            Self::Codes | Self::Classes => settings::LABELS,
        }
    }
}

/// A column that may be no feature.
struct Suspect {
    position: usize,
    /// None if it only stands beside columns that have a sign.
    sign: Option<Sign>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Front,
    Back,
}

/// Refuses a table with a column that is no measurement, such as plot numbers in front of counts of species.
pub(super) fn require_measurements(view: &View<'_>, reading: &Reading) -> Result<()> {
    // Each sign needs a column of whole numbers, and the first cells show most tables to have none.
    if !near_the_edges(view).any(|k| view.column(k).all(is_whole)) {
        return Ok(());
    }
    let table = Edges::of(view, reading);
    let suspects = table.suspects();
    let with_sign = suspects.iter().find_map(|suspect| Some((suspect.position, suspect.sign?)));
    let Some((first, sign)) = with_sign else { return Ok(()) };
    // In a grid of points or a table of ranks, the signs are in the data itself.
    let is_data = |column: &&Profile| {
        !column.is_constant() && suspects.iter().all(|suspect| suspect.position != column.position)
    };
    let fewest_left = if view.about.has_row_numbers() { 1 } else { 2 };
    if table.columns.iter().filter(is_data).count() < fewest_left {
        return Ok(());
    }

    let name = view.about.name_of_feature(first);
    let evidence = sign.evidence();
    let names =
        Vec::from_iter(suspects.iter().map(|suspect| view.about.name_of_feature(suspect.position)));
    let others = Vec::from_iter(names.iter().filter(|other| **other != name).cloned());
    let error = if others.is_empty() {
        invalid_data!("the column {name:?} {evidence}").or(sign.setting().to(&name))
    } else {
        invalid_data!(
            "the column {name:?} {evidence}, and {} may be no features either",
            listed(&others)
        )
    };
    Err(error.or(settings::DROP.to(names.join(",")).after("")).or(as_it_is()))
}

/// The positions of the columns that are looked at.
fn near_the_edges(view: &View<'_>) -> impl Iterator<Item = usize> {
    let is_near_an_edge = |k: &usize| *k < EDGE || *k + EDGE >= view.columns;
    (0..view.columns).filter(is_near_an_edge).filter(|&k| !view.is_category(k))
}

/// The columns near the edges of a table.
struct Edges<'a> {
    view: &'a View<'a>,
    columns: Vec<Profile>,
    may_hold_ids: bool,
    /// Whether the data are abundances or presences: from the first column with a 0 to the last, most have one.
    has_species: bool,
    /// Whether most of those are counts, and not only 0 and 1, which may be the indicators of categories.
    has_counts: bool,
}

impl<'a> Edges<'a> {
    fn of(view: &'a View<'a>, reading: &Reading) -> Self {
        let columns = Vec::from_iter(near_the_edges(view).map(|k| Profile::of(view, k)));
        let species = Vec::from_iter((0..columns.len()).filter(|&k| columns[k].has_absences()));
        let most_have_absences = match species[..] {
            [first, _, .., last] => 3 * species.len() > 2 * (last - first + 1),
            _ => false,
        };
        let has_species = most_have_absences && !view.are_series && view.about.levels.is_empty();
        let holds_counts = |column: &Profile| column.is_whole && column.most() > 1.0;
        let count_columns = species.iter().filter(|&&k| holds_counts(&columns[k])).count();
        Self {
            view,
            may_hold_ids: reading.ids.as_deref() != Some("none"),
            has_species,
            has_counts: has_species && 2 * count_columns > species.len(),
            columns,
        }
    }

    /// The columns that may be no features, from left to right.
    fn suspects(&self) -> Vec<Suspect> {
        let mut found = self.along_an_edge(self.columns.iter(), Edge::Front);
        found.extend(self.along_an_edge(self.columns.iter().rev(), Edge::Back));
        if self.may_hold_ids {
            for column in &self.columns {
                if !self.is_an_axis(column) && column.is_too_dense_to_be_distinct() {
                    found.push(Suspect { position: column.position, sign: Some(Sign::Ids) });
                }
            }
        }
        // A column that was found twice keeps its first sign.
        found.sort_by_key(|suspect| (suspect.position, suspect.sign.is_none()));
        found.dedup_by_key(|suspect| suspect.position);
        found
    }

    /// The suspects between an edge and the first column of data, provided that one of them has a sign.
    fn along_an_edge(
        &self,
        columns: impl Iterator<Item = &'a Profile>,
        edge: Edge,
    ) -> Vec<Suspect> {
        let mut found = Vec::new();
        let mut has_a_sign = false;
        for column in columns {
            let sign = self.sign(column, edge);
            if sign.is_none() && self.is_data(column, has_a_sign) {
                break;
            }
            has_a_sign |= sign.is_some();
            if sign.is_some() || column.may_hold_codes() {
                found.push(Suspect { position: column.position, sign });
            }
        }
        if has_a_sign { found } else { Vec::new() }
    }

    /// Whether a column without a sign belongs to the data, and so ends the search.
    fn is_data(&self, column: &Profile, follows_a_sign: bool) -> bool {
        if column.is_constant() {
            return false;
        }
        if self.has_species {
            return column.has_absences();
        }
        // Once one column of a design has shown itself, the next ones need no pattern.
        let has_few_codes = column.has_few_levels() && column.levels.len() <= MOST_CODES;
        !(follows_a_sign && has_few_codes)
    }

    fn sign(&self, column: &Profile, edge: Edge) -> Option<Sign> {
        if self.may_hold_ids && self.holds_ids(column, edge) {
            Some(Sign::Ids)
        } else if self.holds_classes(column) {
            Some(Sign::Classes)
        } else if self.holds_codes(column, edge) {
            Some(Sign::Codes)
        } else if self.holds_a_covariate(column) {
            Some(Sign::Covariate)
        } else {
            None
        }
    }

    fn others(&self, column: &Profile) -> impl Iterator<Item = &Profile> {
        self.columns.iter().filter(|other| other.position != column.position)
    }

    /// Whether it may be the x of a curve: it starts from 0 beside other ids, or the last column rises with it.
    fn is_an_axis(&self, column: &Profile) -> bool {
        let last = &self.columns[self.columns.len() - 1];
        let last_rises_too = last.position != column.position && last.rises();
        let starts_from_zero = column.least() == 0.0 && !self.view.about.has_row_numbers();
        column.rises() && (last_rises_too || starts_from_zero)
    }

    /// Distinct whole numbers with some further sign of ids, as 101, 102, 105 have in front of measurements.
    fn holds_ids(&self, column: &Profile, edge: Edge) -> bool {
        if !column.has_distinct_whole_numbers() || column.values.len() < ROWS_FOR_IDS {
            return false;
        }
        let stands_among_counts = self.stands_among_counts(column);
        if edge == Edge::Back {
            return stands_among_counts && column.rises();
        }
        if self.is_a_copy(column) || self.looks_issued(column) {
            return true;
        }
        let rises_alone = column.rises() && !self.is_an_axis(column);
        let is_in_place_of_ids = column.position == 0 && self.view.about.has_row_numbers();
        if !is_in_place_of_ids {
            return stands_among_counts && rises_alone;
        }
        let counts_the_rows =
            column.values.len() >= ROWS_BESIDE_ONE_COLUMN && column.is_consecutive();
        let numbers_the_rows = rises_alone && (self.others(column).count() > 1 || counts_the_rows);
        let is_unlike_the_counts = stands_among_counts && (rises_alone || !column.has_absences());
        numbers_the_rows || is_unlike_the_counts || self.has_only_decimals_after_the_first()
    }

    /// Whether the table holds counts, and most of its other columns repeat their numbers or have decimals.
    fn stands_among_counts(&self, column: &Profile) -> bool {
        let distinct =
            self.others(column).filter(|other| other.has_distinct_whole_numbers()).count();
        let few_are_distinct = 2 * distinct < self.others(column).count();
        self.has_counts && column.values.len() >= ROWS_BESIDE_COUNTS && few_are_distinct
    }

    /// Whether it repeats the ids of the objects, or another column.
    fn is_a_copy(&self, column: &Profile) -> bool {
        let about = self.view.about;
        let copies_the_ids = !about.has_row_numbers()
            && about.ids.iter().zip(&column.values).all(|(id, number)| id.parse() == Ok(*number));
        copies_the_ids || self.others(column).any(|other| other.values == column.values)
    }

    /// Whether it alone has numbers of six digits or more, and they are not rounded, as in 204817, 931206.
    fn looks_issued(&self, column: &Profile) -> bool {
        let are_rounded = column.values.iter().all(|number| number % 10.0 == 0.0);
        let others_are_small = self.others(column).all(|other| other.most() < LEAST_ISSUED_NUMBER);
        column.least() >= LEAST_ISSUED_NUMBER && !are_rounded && others_are_small
    }

    /// Whole numbers that repeat in a way that a measurement does not, as in 1, 1, 2, 2, 3, 3.
    fn holds_codes(&self, column: &Profile, edge: Edge) -> bool {
        let has_categories = !self.view.about.levels.is_empty();
        if self.view.are_series || has_categories {
            return false;
        }
        if !column.has_few_levels() || column.is_constant() {
            return false;
        }
        let rows = column.values.len();
        let is_in_order = column.is_in_blocks() || column.is_periodic() || column.counts_up();
        if self.has_species && column.has_absences() {
            // A species may come in blocks too, but not with equal counts in equal blocks.
            let has_a_pattern = rows >= ROWS_FOR_A_PATTERN && is_in_order && column.is_balanced(1);
            return edge == Edge::Front && self.has_counts && has_a_pattern;
        }
        if self.has_species {
            let is_balanced = rows >= ROWS_FOR_BALANCE
                && column.levels.len() <= MOST_CODES
                && column.is_balanced(1);
            return rows >= ROWS_BESIDE_COUNTS && (is_in_order || is_balanced);
        }
        // Elsewhere doses and other settings are data, so only numbers that count from 0 or 1 are codes.
        let has_decimals = self.columns.iter().any(|other| !other.is_whole);
        let starts_as_codes = column.least() == 1.0 || (column.least() == 0.0 && has_decimals);
        let are_codes = starts_as_codes && column.is_consecutive();
        let has_a_pattern = is_in_order || (has_decimals && self.is_crossed(column));
        rows >= ROWS_FOR_A_PATTERN && are_codes && has_a_pattern
    }

    /// Whether it counts from 1, and is one of several columns with equally frequent values, as in a shuffled
    /// factorial design.
    fn is_crossed(&self, column: &Profile) -> bool {
        let is_a_factor = |other: &&Profile| {
            other.has_few_levels() && !other.is_constant() && other.is_balanced(0)
        };
        let factors = self.columns.iter().filter(is_a_factor).count();
        column.least() == 1.0 && column.is_balanced(0) && factors > 1
    }

    /// A few whole numbers in front of decimals, as in the rows `2, 0.31, 0.35, 0.42`.
    fn holds_classes(&self, column: &Profile) -> bool {
        let is_in_place_of_labels = column.position == 0 && self.view.about.labels.is_none();
        let has_few_classes = column.has_few_levels() && !column.is_constant();
        is_in_place_of_labels && has_few_classes && self.has_only_decimals_after_the_first()
    }

    /// Whether the table has no header, and only decimals after its first column, as the files of PLINK and of
    /// the UCR archive have.
    fn has_only_decimals_after_the_first(&self) -> bool {
        self.view.about.features.is_none()
            && self.columns.len() > 3
            && self.columns[1..].iter().all(|other| !other.is_whole)
    }

    /// Among counts, a column that is never 0 and has a header such as `elevation`, has decimals, never falls, or
    /// lies close together above every count.
    fn holds_a_covariate(&self, column: &Profile) -> bool {
        if !self.has_counts || column.has_absences() {
            return false;
        }
        if names_the_environment(&self.view.about.name_of_feature(column.position)) {
            return true;
        }
        let species = || self.columns.iter().filter(|other| other.has_absences());
        if !column.is_whole {
            let decimals = column.values.iter().filter(|value| !is_whole(**value)).count();
            let most_are_decimals = 3 * decimals > 2 * column.values.len();
            let most_columns_are_species = 3 * species().count() >= 2 * self.columns.len();
            return most_are_decimals && most_columns_are_species;
        }
        let lie_close = column.least() > LEAST_OVER_RANGE * (column.most() - column.least());
        let exceed_all_counts = species().all(|other| other.most() < column.least());
        let never_fall = column.values.len() >= ROWS_FOR_A_PATTERN
            && !column.is_constant()
            && column.values.is_sorted();
        never_fall || (lie_close && exceed_all_counts)
    }
}
