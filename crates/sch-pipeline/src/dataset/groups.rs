//! The labelled objects of a dataset, in numbered groups.

use std::collections::HashMap;

use sch_base::notice::Notice;
use sch_base::text::{counted, folded};
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_io::table::Cell;

use super::column::by_name;
use super::description::{Labels, are_row_numbers};
use super::labels::classes_of;
use super::objects::Dataset;
use crate::settings;

/// Groups in the order of their names, with numbers by value.
#[derive(Clone, Debug)]
pub struct Groups {
    /// The name of each group.
    pub names: Vec<String>,
    /// The group of each object.
    pub members: Vec<usize>,
}

impl Groups {
    /// Also returns the objects that have a label, with notices about the labels.
    pub(crate) fn take_from(dataset: Dataset, cx: &Context) -> Result<(Self, Dataset)> {
        let about = &dataset.description;
        let Some(labels) = &about.labels else {
            return Err(about.explain(
                invalid_parameter!("the objects have no groups")
                    .or(settings::LABELS.after("name their column with"))
                    .or(settings::METADATA.after("give a table of them with")),
            ));
        };
        let (groups, labelled, left_out) = Self::of(labels, &about.ids);
        let refusal = match &groups.names[..] {
            [] => Some("is empty".to_owned()),
            [name] => Some(format!("has only the group {name:?}")),
            _ => None,
        };
        if let Some(cause) = refusal {
            let error =
                invalid_data!("{:?} {cause}, so there is nothing to tell apart", labels.column);
            return Err(about.explain(error.or(settings::LABELS.after("give other labels with"))));
        }
        groups.require_no_measurement(labels).map_err(|error| about.explain(error))?;
        require_one_spelling(&groups.names, &groups.members)
            .map_err(|error| about.explain(error))?;
        let mut dataset = if labelled.len() == about.ids.len() {
            dataset
        } else {
            dataset.select(&labelled, cx)?
        };
        let is_tidy = |labels: &&Labels| {
            labels.values.iter().eq(groups.members.iter().map(|&group| &groups.names[group]))
        };
        if let Some(labels) = dataset.description.labels.as_ref().filter(|labels| !is_tidy(labels))
        {
            dataset.description.labels = Some(labels.tidied());
        }
        dataset.description.notices.extend(left_out);
        Ok((groups, dataset))
    }

    /// The groups of the objects that have a label, the positions of those, and a warning of the others.
    pub(crate) fn of(labels: &Labels, ids: &[String]) -> (Self, Vec<usize>, Option<Notice>) {
        let (distinct, positions) = labels.groups();
        let classes = classes_of(&distinct, &[]);
        let (labelled, missing): (Vec<usize>, Vec<usize>) =
            (0..ids.len()).partition(|&i| !classes[positions[i]].is_empty());
        let mut names = Vec::from_iter(classes.iter().filter(|name| !name.is_empty()).cloned());
        names.sort_by(|a, b| by_name(a, b));
        names.dedup();
        let group = |class: &String| names.partition_point(|name| by_name(name, class).is_lt());
        let of_distinct = Vec::from_iter(classes.iter().map(group));
        let members = labelled.iter().map(|&i| of_distinct[positions[i]]).collect();
        let groups = Self { members, names };

        let left_out = missing.first().map(|&first| {
            let objects = counted(missing.len(), "object", "objects");
            let id = &ids[first];
            Notice::warning(format!(
                "left out for want of a label: {objects}, starting with {id:?}"
            ))
        });
        (groups, labelled, left_out)
    }

    /// The size of each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.names.len()];
        for &group in &self.members {
            sizes[group] += 1;
        }
        sizes
    }

    /// Refuses numbers of which several occur once, unless they are the codes 0 or 1, 2, 3 and so on, or their column
    /// says that they are classes.
    fn require_no_measurement(&self, labels: &Labels) -> Result<()> {
        let count = self.names.len();
        let lone = self.sizes().into_iter().filter(|size| *size == 1).count();
        let are_numbers = self.names.iter().all(|name| Cell::of(name).is_number());
        let has_fraction = self.names.iter().any(|name| Cell::of(name).has_fraction());
        let is_declared = ["label", "class"].contains(&labels.column.to_lowercase().as_str());
        let are_codes = are_row_numbers(&self.names) || is_declared && !has_fraction;
        if labels.are_targets || are_numbers && lone >= 3 && !are_codes {
            let error = invalid_data!(
                "{:?} looks like a measurement, and each of its {count} values would be a group",
                labels.column
            );
            return Err(error
                .or("make it a term of a test or the target of a regression")
                .or("cut it into ranges")
                .or(settings::LABELS.after("give other labels with")));
        }
        Ok(())
    }
}

/// Refuses two names of groups that are most likely one: words that differ only in case, width or spacing, or
/// a rare word that is one slip away from a common one.
pub(super) fn require_one_spelling(names: &[String], members: &[usize]) -> Result<()> {
    // Shorter names differ in case on purpose, as the genotypes `Aa` and `aa` do.
    const SHORTEST_WORD: usize = 3;
    let is_in_one_case = |word: &str| {
        !word.chars().skip(1).any(char::is_uppercase) || !word.chars().any(char::is_lowercase)
    };
    let plain = |name: &str| match Cell::of(name) {
        Cell::Number(value) if value.fract() != 0.0 => format!("{value:.11e}"),
        _ if name.chars().filter(|c| c.is_alphabetic()).count() < SHORTEST_WORD => name.to_owned(),
        _ if !name.split([' ', '_']).all(is_in_one_case) => name.to_owned(),
        _ => folded(name).replace([' ', '_'], "").trim_end_matches('.').to_owned(),
    };
    let mut seen = HashMap::new();
    let respelt = names.iter().find_map(|name| Some((seen.insert(plain(name), name)?, name)));

    let mut sizes = vec![0; names.len()];
    for &group in members.iter() {
        sizes[group] += 1;
    }
    let groups = Vec::from_iter(names.iter().zip(sizes).take(200));
    let mistyped = || {
        let mut pairs =
            groups.iter().flat_map(|common| groups.iter().map(move |rare| (common, rare)));
        let (common, rare) = pairs
            .find(|(common, rare)| common.1 >= 3 * rare.1 && is_one_slip_apart(common.0, rare.0))?;
        Some((common.0, rare.0))
    };
    match respelt.or_else(mistyped) {
        None => Ok(()),
        Some((one, other)) => Err(invalid_data!("{one:?} and {other:?} look like one group")
            .or("spell them alike")
            .or("name them more distinctly if they are two")),
    }
}

/// A different last letter or a different digit, as in `groupA` and `site12`, is most likely meant.
fn is_one_slip_apart(one: &str, other: &str) -> bool {
    let is_long_word =
        |name: &str| (5..100).contains(&name.len()) && name.chars().all(char::is_alphabetic);
    let is_suffixed =
        one.len() == other.len() && one.get(..one.len() - 1) == other.get(..other.len() - 1);
    is_long_word(one)
        && is_long_word(other)
        && !is_suffixed
        && strsim::osa_distance(one, other) == 1
}
