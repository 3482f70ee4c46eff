//! Which labels are missing, and which are one class under several spellings.

use std::collections::HashMap;

use sch_io::table::Cell;

use super::column::is_missing;
use super::description::{Labels, select};

/// From here on whole numbers, such as long codes, can differ and yet have one value as floats.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

impl Labels {
    /// Each label as the name of its class, which is empty if it is missing, as `NA` is. Equal whole numbers,
    /// such as `1` and `1.0`, are one class. It has its name among the `known` ones, or else its shortest spelling.
    pub fn as_classes(&self, known: &[String]) -> Vec<String> {
        let (distinct, positions) = self.groups();
        select(&classes_of(&distinct, known), &positions)
    }

    /// The same labels, each as the name of its class.
    pub(crate) fn tidied(&self) -> Self {
        let (distinct, positions) = self.groups();
        let classes = classes_of(&distinct, &[]);
        if classes == distinct {
            return self.clone();
        }
        Self { values: select(&classes, &positions).into(), ..self.clone() }
    }
}

/// [`Labels::as_classes`], for labels that all differ.
pub(super) fn classes_of(distinct: &[&str], known: &[String]) -> Vec<String> {
    let mut spellings: HashMap<u64, &str> = HashMap::new();
    for &label in distinct {
        if let Some(value) = value_of(label) {
            let shortest = spellings.entry(value).or_insert(label);
            if (label.len(), label) < (shortest.len(), *shortest) {
                *shortest = label;
            }
        }
    }
    spellings.extend(known.iter().filter_map(|name| Some((value_of(name)?, name.as_str()))));
    let class_of = |&label: &&str| match value_of(label) {
        Some(value) => spellings[&value].to_owned(),
        None if is_missing(label, false) => String::new(),
        None => label.to_owned(),
    };
    distinct.iter().map(class_of).collect()
}

/// The bits of the whole number that a label is. `1.1` and `1.10` may be two plots, and stay apart.
fn value_of(label: &str) -> Option<u64> {
    match Cell::of(label) {
        // Adding 0 turns -0 into 0.
        Cell::Number(value) if value.fract() == 0.0 && value.abs() < EXACT_INTEGERS => {
            Some((value + 0.0).to_bits())
        }
        _ => None,
    }
}
