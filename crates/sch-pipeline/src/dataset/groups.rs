//! The labelled objects of a dataset, in numbered groups.

use std::collections::HashMap;

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_io::table::Cell;

use super::description::Labels;
use super::objects::Dataset;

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
                    .or(Setting::Labels.after("name their column with"))
                    .or(Setting::Metadata.after("give a table of them with")),
            ));
        };
        let (groups, labelled, doubts) = Self::of(labels, &about.ids);
        let refusal = match &groups.names[..] {
            [] => Some("is empty".to_owned()),
            [name] => Some(format!("has only the group {name:?}")),
            _ => None,
        };
        if let Some(cause) = refusal {
            let error =
                invalid_data!("{:?} {cause}, so there is nothing to tell apart", labels.column);
            return Err(about.explain(error.or(Setting::Labels.after("give other labels with"))));
        }
        let mut dataset = if labelled.len() == about.ids.len() {
            dataset
        } else {
            dataset.select(&labelled, cx)?
        };
        dataset.description.labels = dataset.description.labels.as_ref().map(Labels::tidied);
        dataset.description.notices.extend(doubts);
        Ok((groups, dataset))
    }

    /// The groups of the objects that have a label, the positions of those, and doubts about the labels.
    pub(crate) fn of(labels: &Labels, ids: &[String]) -> (Self, Vec<usize>, Vec<Notice>) {
        let labels = &labels.tidied();
        let (labelled, missing): (Vec<usize>, Vec<usize>) =
            (0..ids.len()).partition(|&i| !labels.values[i].is_empty());
        let names = labels.groups().0.into_iter().filter(|name| !name.is_empty());
        let mut names: Vec<String> = names.map(str::to_owned).collect();
        let number = |name: &str| {
            name.parse().ok().filter(|own: &f64| own.is_finite()).unwrap_or(f64::INFINITY)
        };
        let order = |a: &String, b: &String| number(a).total_cmp(&number(b)).then(a.cmp(b));
        names.sort_by(order);
        let group =
            |&i: &usize| names.partition_point(|name| order(name, &labels.values[i]).is_lt());
        let groups = Self { members: labelled.iter().map(group).collect(), names };

        let left_out = missing.first().map(|&first| {
            let (objects, id) = (counted(missing.len(), "object", "objects"), &ids[first]);
            Notice::warning(format!(
                "left out for want of a label: {objects}, starting with {id:?}"
            ))
        });
        let doubts = [left_out, near_duplicates(&groups.names), groups.measurement(labels)];
        (groups, labelled, doubts.into_iter().flatten().collect())
    }

    /// The size of each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.names.len()];
        self.members.iter().for_each(|&group| sizes[group] += 1);
        sizes
    }

    /// Numbers with so many distinct or lone values that they are unlikely to name groups.
    fn measurement(&self, labels: &Labels) -> Option<Notice> {
        let (count, cells) = (self.names.len(), self.names.iter().map(|name| Cell::of(name)));
        let lone = self.sizes().into_iter().filter(|size| *size == 1).count();
        // Classes that all have one member get a warning of their own.
        let is_scattered =
            (3..count).contains(&lone) || count > 10 && cells.clone().any(Cell::has_fraction);
        let are_numbers = cells.clone().all(|cell| cell != Cell::Text);
        (labels.are_targets || are_numbers && is_scattered).then(|| {
            let column = &labels.column;
            Notice::warning(format!("{column:?} looks like a measurement, but each of its {count} values is taken for a group"))
                .or("cut it into ranges")
                .or(Setting::Labels.after("give other labels with"))
        })
    }
}

/// A warning of two names that differ only in case or spacing, or by one letter within a long word.
pub(super) fn near_duplicates(names: &[String]) -> Option<Notice> {
    let mut seen = HashMap::new();
    let plain = |name: &str| match Cell::of(name).number() {
        Some(value) => value.to_string(),
        None => name.to_lowercase().replace([' ', '_'], "").trim_end_matches('.').to_owned(),
    };
    let same = names.iter().find_map(|name| Some((seen.insert(plain(name), name)?, name)));
    let is_misspelt = |one: &str, other: &str| {
        let [one, other] = [one, other].map(str::to_lowercase);
        let words = one.split([' ', '_', '-']).zip(other.split([' ', '_', '-']));
        let is_long = |word: &str| word.len() >= 5 && word.chars().all(char::is_alphabetic);
        // A last letter that differs, as in groupA and groupB, is most likely meant.
        let is_suffixed =
            |a: &str, b: &str| a.len() == b.len() && a.get(..a.len() - 1) == b.get(..b.len() - 1);
        let mut differing = words.filter(|(a, b)| a != b);
        differing.next().is_some_and(|(a, b)| is_long(a) && is_long(b) && !is_suffixed(a, b))
            && one.len() < 100
            && strsim::osa_distance(&one, &other) == 1
    };
    let names = &names[..names.len().min(200)];
    let mut pairs = names
        .iter()
        .enumerate()
        .flat_map(|(k, one)| names[..k].iter().map(move |other| (other, one)));
    let (one, other) = same.or_else(|| pairs.find(|(one, other)| is_misspelt(one, other)))?;
    let warning = Notice::warning(format!("{one:?} and {other:?} are taken for two groups"));
    Some(warning.or("if they are one, spell them alike"))
}
