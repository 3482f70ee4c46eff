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

/// The columns that are looked at, at each edge.
const EDGE: usize = 12;
/// In fewer rows, measurements keep to a pattern by chance too often.
const ROWS_FOR_A_PATTERN: usize = 12;
/// Beside counts, a column that is never 0 is a sign in itself, so fewer rows are enough.
const ROWS_BESIDE_COUNTS: usize = 6;
/// Measurements are seldom all distinct, whole and this large.
const LEAST_ISSUED_NUMBER: f64 = 1e5;

#[derive(Clone, Copy)]
enum Sign {
    Ids,
    Codes,
    Classes,
    Covariate,
}

pub(super) fn require_measurements(view: &View<'_>, reading: &Reading) -> Result<()> {
    let table = Edges::of(view, reading);
    let suspects = table.suspects();
    let Some((first, sign)) = suspects.iter().find_map(|&(k, sign)| Some((k, sign?))) else {
        return Ok(());
    };
    // In a grid of points or a table of ranks, the signs are in the data itself.
    let is_data = |column: &&Profile| {
        !column.is_constant() && suspects.iter().all(|(k, _)| *k != column.position)
    };
    let fewest_left = if view.about.has_row_numbers() { 1 } else { 2 };
    if table.columns.iter().filter(is_data).count() < fewest_left {
        return Ok(());
    }

    let name = view.about.name_of_feature(first);
    let (evidence, role) = match sign {
        Sign::Ids => ("has a different whole number in each row, as ids do", Setting::Ids),
        Sign::Codes => (
            "repeats a few whole numbers in a pattern, as the codes of a design do",
            Setting::Labels,
        ),
        Sign::Classes => {
            ("has a few whole numbers in front of decimals, as classes do", Setting::Labels)
        }
        Sign::Covariate => {
            ("is unlike the counts beside it, as a date, a coordinate or an id is", Setting::Ids)
        }
    };
    let names = Vec::from_iter(suspects.iter().map(|(k, _)| view.about.name_of_feature(*k)));
    let others = Vec::from_iter(names.iter().filter(|other| **other != name).cloned());
    let error = if others.is_empty() {
        invalid_data!("the column {name:?} {evidence}").or(role.to(&name))
    } else {
        invalid_data!(
            "the column {name:?} {evidence}, and {} may be no features either",
            listed(&others)
        )
    };
    Err(error.or(Setting::Drop.to(names.join(",")).after("")).or(as_it_is()))
}

/// The position of a column, and its sign unless it only stands beside columns that have one.
type Suspect = (usize, Option<Sign>);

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
        let is_near_an_edge = |k: &usize| *k < EDGE || *k + EDGE >= view.columns;
        let positions = (0..view.columns).filter(is_near_an_edge).filter(|&k| !view.is_category(k));
        let columns = Vec::from_iter(positions.map(|k| Profile::of(view, k)));
        let species = Vec::from_iter((0..columns.len()).filter(|&k| columns[k].has_absences()));
        let has_species = matches!(species[..], [first, _, .., last] if 3 * species.len() > 2 * (last - first + 1))
            && !view.are_series
            && view.about.levels.is_empty();
        let counts = species.iter().filter(|&&k| columns[k].is_whole && columns[k].most() > 1.0);
        Self {
            view,
            may_hold_ids: reading.ids.as_deref() != Some("none"),
            has_species,
            has_counts: has_species && 2 * counts.count() > species.len(),
            columns,
        }
    }

    /// From left to right.
    fn suspects(&self) -> Vec<Suspect> {
        let mut found = self.along_an_edge(self.columns.iter(), true);
        found.extend(self.along_an_edge(self.columns.iter().rev(), false));
        for column in
            self.columns.iter().filter(|column| self.may_hold_ids && !self.is_an_axis(column))
        {
            if column.is_too_dense_to_be_distinct() {
                found.push((column.position, Some(Sign::Ids)));
            }
        }
        found.sort_by_key(|(position, sign)| (*position, sign.is_none()));
        found.dedup_by_key(|(position, _)| *position);
        found
    }

    fn along_an_edge(
        &self,
        columns: impl Iterator<Item = &'a Profile>,
        is_front: bool,
    ) -> Vec<Suspect> {
        let mut found = Vec::new();
        let mut has_a_sign = false;
        for column in columns {
            let sign = self.sign(column, is_front);
            let is_outside_the_species = self.has_species && !column.has_absences();
            // Once one column of a design has shown itself, the next ones need no pattern.
            let continues_a_design = has_a_sign
                && !self.has_species
                && column.has_few_levels()
                && column.levels.len() <= EDGE;
            if sign.is_none()
                && !is_outside_the_species
                && !continues_a_design
                && !column.is_constant()
            {
                break;
            }
            has_a_sign |= sign.is_some();
            if sign.is_some()
                || 3 * column.levels.len() <= column.values.len()
                    && column.is_whole
                    && column.most() > 0.0
            {
                found.push((column.position, sign));
            }
        }
        if has_a_sign { found } else { Vec::new() }
    }

    fn sign(&self, column: &Profile, is_front: bool) -> Option<Sign> {
        if self.may_hold_ids && self.holds_ids(column, is_front) {
            Some(Sign::Ids)
        } else if self.holds_classes(column) {
            Some(Sign::Classes)
        } else if self.holds_codes(column, is_front) {
            Some(Sign::Codes)
        } else {
            self.holds_a_covariate(column).then_some(Sign::Covariate)
        }
    }

    /// Whether it may be the x of a curve: it starts from 0 beside other ids, or the last column rises with it.
    fn is_an_axis(&self, column: &Profile) -> bool {
        let last = &self.columns[self.columns.len() - 1];
        let is_followed = last.position != column.position && last.rises();
        column.rises()
            && (is_followed || column.has_absences() && !self.view.about.has_row_numbers())
    }

    fn holds_ids(&self, column: &Profile, is_front: bool) -> bool {
        let about = self.view.about;
        let rows = column.values.len();
        if !column.has_distinct_whole_numbers() || rows < 4 {
            return false;
        }
        let others = || self.columns.iter().filter(|other| other.position != column.position);
        let lacks_ids = about.has_row_numbers();
        let distinct_others = others().filter(|other| other.has_distinct_whole_numbers()).count();
        let stands_among_counts =
            self.has_counts && rows >= ROWS_BESIDE_COUNTS && 2 * distinct_others < others().count();
        if !is_front {
            return stands_among_counts && column.rises();
        }
        let copies_the_ids = !lacks_ids
            && about.ids.iter().zip(&column.values).all(|(id, number)| id.parse() == Ok(*number));
        let has_a_twin = others().any(|other| other.values == column.values);
        let looks_issued = column.least() >= LEAST_ISSUED_NUMBER
            && column.values.iter().any(|number| number % 10.0 != 0.0)
            && others().all(|other| other.most() < LEAST_ISSUED_NUMBER);
        let rises_alone = column.rises() && !self.is_an_axis(column);
        let takes_their_place = lacks_ids && column.position == 0;
        let numbers_the_rows =
            rises_alone && (others().count() > 1 || rows > 4 && column.is_consecutive());
        copies_the_ids
            || has_a_twin
            || looks_issued
            || takes_their_place && (numbers_the_rows || self.heads_bare_decimals())
            || stands_among_counts && (rises_alone || takes_their_place && !column.has_absences())
    }

    /// Whole numbers that repeat in a way that a measurement does not.
    fn holds_codes(&self, column: &Profile, is_front: bool) -> bool {
        let rows = column.values.len();
        if !column.has_few_levels()
            || column.is_constant()
            || self.view.are_series
            || !self.view.about.levels.is_empty()
        {
            return false;
        }
        let is_in_order = column.is_in_blocks() || column.is_periodic() || column.counts_up();
        if self.has_species && column.has_absences() {
            // A species may come in blocks too, but not with equal counts in equal blocks.
            return is_front
                && self.has_counts
                && rows >= ROWS_FOR_A_PATTERN
                && is_in_order
                && column.is_balanced(1);
        }
        if self.has_species {
            let is_balanced = rows > 10 && column.levels.len() <= EDGE && column.is_balanced(1);
            return rows >= ROWS_BESIDE_COUNTS && (is_in_order || is_balanced);
        }
        // Elsewhere doses and other settings are data, so only numbers that count from 0 or 1 are codes.
        let has_decimals = self.columns.iter().any(|other| !other.is_whole);
        let are_codes = column.is_consecutive()
            && (column.least() == 1.0 || column.least() == 0.0 && has_decimals);
        let balanced = self
            .columns
            .iter()
            .filter(|other| other.has_few_levels() && !other.is_constant() && other.is_balanced(0));
        let is_crossed =
            has_decimals && column.least() == 1.0 && column.is_balanced(0) && balanced.count() > 1;
        rows >= ROWS_FOR_A_PATTERN && are_codes && (is_in_order || is_crossed)
    }

    fn holds_classes(&self, column: &Profile) -> bool {
        let lacks_classes = self.view.about.labels.is_none();
        column.position == 0
            && lacks_classes
            && self.heads_bare_decimals()
            && column.has_few_levels()
            && !column.is_constant()
    }

    /// Whether the table has no header, and only decimals after its first column, as PLINK's and the UCR archive's have.
    fn heads_bare_decimals(&self) -> bool {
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
            return 3 * decimals > 2 * column.values.len()
                && 3 * species().count() >= 2 * self.columns.len();
        }
        let lie_close = column.least() > 10.0 * (column.most() - column.least());
        let never_fall = column.values.len() >= ROWS_FOR_A_PATTERN
            && !column.is_constant()
            && column.values.is_sorted();
        never_fall || lie_close && species().all(|other| other.most() < column.least())
    }
}
