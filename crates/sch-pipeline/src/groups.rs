//! The labelled objects of a dataset, in numbered groups.

use sch_base::text::counted;
use sch_base::{invalid_data, invalid_parameter};
use sch_classify::{Comparison, Permanova};
use sch_core::{Context, Result};

use crate::{Dataset, Measure, Recipe, Space};

/// Groups in the order of their names, with numbers by value.
#[derive(Clone, Debug)]
pub struct Groups {
    /// The name of each group.
    pub names: Vec<String>,
    /// The group of each object.
    pub members: Vec<usize>,
    /// What the user should know about them.
    pub warnings: Vec<String>,
}

impl Groups {
    /// Leaves the objects without a label out.
    pub(crate) fn take_from(dataset: Dataset, cx: &Context) -> Result<(Self, Dataset)> {
        let about = &dataset.description;
        let Some(labels) = &about.labels else {
            return Err(about.explain(invalid_parameter!(
                "the objects have no groups; name their column with --labels, and its table with --metadata if it is another"
            )));
        };
        let (labelled, missing): (Vec<usize>, Vec<usize>) =
            (0..about.ids.len()).partition(|&i| !labels.values[i].is_empty());
        let mut names: Vec<String> = labels
            .groups()
            .0
            .into_iter()
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect();
        let number = |name: &str| {
            name.parse().ok().filter(|number: &f64| number.is_finite()).unwrap_or(f64::INFINITY)
        };
        let order = |a: &String, b: &String| number(a).total_cmp(&number(b)).then(a.cmp(b));
        names.sort_by(order);
        let refusal = match names.len() {
            0 => Some("is empty".to_owned()),
            1 => Some(format!("has only the group {:?}", names[0])),
            count if count == labelled.len() && count > 2 => {
                Some("gives each object a group of its own".to_owned())
            }
            _ => None,
        };
        if let Some(cause) = refusal {
            return Err(about.explain(invalid_data!("{:?} {cause}, so there is nothing to tell apart; choose another column with --labels", labels.column)));
        }
        let members: Vec<usize> = labelled
            .iter()
            .map(|&i| names.partition_point(|name| order(name, &labels.values[i]).is_lt()))
            .collect();

        let mut warnings = Vec::from_iter(missing.first().map(|&first| {
            format!(
                "left out for want of a label: {}, starting with {:?}",
                counted(missing.len(), "object", "objects"),
                about.ids[first]
            )
        }));
        if let Some(name) =
            names.iter().find(|name| ["NA", "N/A", "NaN", "nan", "?"].contains(&name.as_str()))
        {
            warnings.push(format!("{name:?} is taken for a group; if it means that the label is missing, leave those objects out"));
        }
        let dataset = if missing.is_empty() { dataset } else { dataset.select(&labelled, cx)? };
        Ok((Self { names, members, warnings }, dataset))
    }

    /// The size of each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.names.len()];
        self.members.iter().for_each(|&group| sizes[group] += 1);
        sizes
    }
}

/// PERMANOVA and the test of dispersions, on the objects that have a label.
///
/// # Errors
/// If there are fewer than two groups, the measure uses them or does not apply, or the work is beyond a
/// budget.
pub fn compare_groups(
    dataset: Dataset,
    recipe: &Recipe,
    permutations: usize,
    cx: &Context,
) -> Result<(Space, Groups, Comparison)> {
    if recipe.measure == Some(Measure::MahalanobisWithin) {
        return Err(invalid_parameter!(
            "mahalanobis:within is fitted to the groups, so it would make them differ even in pure noise; use mahalanobis"
        ));
    }
    let (groups, dataset) = Groups::take_from(dataset, cx)?;
    let space = Space::new(dataset, recipe, cx)?;
    let test = Permanova::new()
        .permutations(permutations)
        .seed(recipe.seed)
        .transform(recipe.transform.clone());
    let comparison = test.test(space.untransformed(), &groups.members, space.context());
    let comparison = comparison.map_err(|error| space.description().explain(error))?;
    Ok((space, groups, comparison))
}
