//! The numbers that a regression predicts.

use std::collections::BTreeSet;

use sch_base::text::counted;
use sch_base::{Result, invalid_data, invalid_parameter};

use super::column::Column;
use super::description::Description;
use crate::settings;

impl Description {
    /// The name of the target: the one given, or else that of labels which the file declares to be targets.
    pub(crate) fn target_name(&self, given: Option<&str>) -> Result<String> {
        match (given, &self.labels) {
            (Some(name), _) => Ok(name.to_owned()),
            (None, Some(labels)) if labels.are_targets => Ok(labels.column.clone()),
            _ => Err(invalid_parameter!("there is no target to predict")
                .or(settings::TARGET.after("name its column with"))),
        }
    }

    /// Each object's target, which is NaN if it is missing.
    pub(crate) fn targets(&self, name: &str) -> Result<Vec<f64>> {
        if let Some((_, values)) = self.numbers.iter().find(|(column, _)| column == name) {
            return Ok(values.clone());
        }
        let column = self.target_column(name)?;
        let are_all_missing = (0..column.texts.len()).all(|i| column.lacks(i));
        match column.checked_numbers()? {
            Some(numbers) => Ok(numbers.to_vec()),
            None if are_all_missing => Ok(vec![f64::NAN; column.texts.len()]),
            None => Err(invalid_data!("the target {name:?} holds text, and not numbers")
                .or(settings::CLASSIFY.after("to predict groups, use"))),
        }
    }

    /// The same, where none may be missing.
    pub(crate) fn complete_targets(&self, name: &str) -> Result<Vec<f64>> {
        let targets = self.targets(name)?;
        let missing = Vec::from_iter((0..targets.len()).filter(|&i| targets[i].is_nan()));
        let Some(&first) = missing.first() else { return Ok(targets) };
        let count = counted(missing.len(), "object", "objects");
        let id = &self.ids[first];
        let error =
            invalid_data!("the target {name:?} is missing for {count}, starting with {id:?}")
                .or("fill it in");
        let Ok(column) = self.target_column(name) else { return Err(error) };
        let spellings = BTreeSet::from_iter(missing.iter().map(|&i| column.texts[i].as_str()));
        let test = format!("{name}!={}", Vec::from_iter(spellings).join(","));
        Err(error.or(settings::WHERE.to(test).after("leave them out with")))
    }

    /// A column that is called `label` or `class` counts as text elsewhere, whatever it holds.
    fn target_column(&self, name: &str) -> Result<Column> {
        let column = self.described(name)?.into_owned();
        Ok(if column.numbers.is_some() { column } else { Column::of_texts(name, column.texts) })
    }
}
