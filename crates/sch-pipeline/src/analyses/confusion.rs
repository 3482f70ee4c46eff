//! Which classes are taken for which.

use std::collections::{BTreeMap, HashMap};

use sch_classify::Accuracy;

use crate::measures::Shares;
use crate::table::Table;

/// True labels against predictions.
#[derive(Clone, Debug)]
pub struct Confusion {
    /// The classes, and then the labels that are none of them.
    pub names: Vec<String>,
    /// The number of classes.
    pub classes: usize,
    /// The number of objects, by true and predicted class.
    pub counts: BTreeMap<(usize, usize), usize>,
    /// The number of objects that truly are of each.
    pub sizes: Vec<usize>,
    /// The share that is right.
    pub accuracy: Accuracy,
    /// The prediction for each object.
    pub predictions: Vec<String>,
}

impl Confusion {
    /// The share that is right among the objects of the label at this position, if it has any.
    pub fn recall(&self, truth: usize) -> Option<f64> {
        let right = self.counts.get(&(truth, truth)).copied().unwrap_or(0);
        (self.sizes[truth] > 0).then(|| right as f64 / self.sizes[truth] as f64)
    }

    /// A row for each true label, with how often it was taken for each class.
    pub fn table(&self) -> Table {
        let truths = || (0..self.names.len()).filter(|&truth| self.sizes[truth] > 0);
        let mut table = Table::default()
            .texts("class", truths().map(|truth| &self.names[truth]))
            .counts("objects", truths().map(|truth| self.sizes[truth]))
            .numbers("recall", truths().map(|truth| self.recall(truth)));
        for (class, name) in self.names[..self.classes].iter().enumerate() {
            let counts =
                truths().map(|truth| self.counts.get(&(truth, class)).copied().unwrap_or(0));
            table = table.counts(&format!("as {name}"), counts);
        }
        table
    }

    /// The recall of each label that has objects.
    pub fn recalls(&self) -> Shares {
        let named = |(truth, name): (usize, &String)| Some((name.clone(), self.recall(truth)?));
        Shares(self.names.iter().enumerate().filter_map(named).collect())
    }

    /// An empty label leaves its object out.
    pub(crate) fn new(classes: &[String], truths: &[String], predictions: Vec<String>) -> Self {
        let pairs = || truths.iter().zip(&predictions).filter(|(truth, _)| !truth.is_empty());
        let mut names = classes.to_vec();
        let mut counts = BTreeMap::new();
        let mut numbers: HashMap<&String, usize> = classes.iter().zip(0..).collect();
        for (truth, predicted) in pairs() {
            let truth = *numbers.entry(truth).or_insert_with(|| {
                names.push(truth.clone());
                names.len() - 1
            });
            *counts.entry((truth, numbers[predicted])).or_default() += 1;
        }
        let mut sizes = vec![0; names.len()];
        for (&(truth, _), count) in &counts {
            sizes[truth] += count;
        }
        Self {
            names,
            classes: classes.len(),
            counts,
            sizes,
            accuracy: Accuracy::of(pairs()),
            predictions,
        }
    }
}
