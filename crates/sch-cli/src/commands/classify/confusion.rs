//! Which classes are taken for which.

use std::collections::{BTreeMap, HashMap};

use sch_classify::Accuracy;

use crate::report::Report;

/// With more classes than this, the report lists only the commonest mistakes.
const MOST_CLASSES: usize = 15;
const MISTAKES_LISTED: usize = 10;

pub struct Confusion {
    /// The classes, and then the labels that are none of them.
    pub names: Vec<String>,
    classes: usize,
    /// By true and predicted class.
    pub counts: BTreeMap<(usize, usize), usize>,
    /// The objects that truly are of each.
    pub sizes: Vec<usize>,
    pub accuracy: Accuracy,
}

impl Confusion {
    /// An empty label leaves its object out.
    pub fn new(classes: &[String], truths: &[&str], guesses: &[&str]) -> Self {
        let pairs = || truths.iter().zip(guesses).filter(|(truth, _)| !truth.is_empty());
        let (mut names, mut counts) = (classes.to_vec(), BTreeMap::new());
        let mut numbers: HashMap<&str, usize> =
            classes.iter().map(String::as_str).zip(0..).collect();
        for (&truth, guess) in pairs() {
            let truth = *numbers.entry(truth).or_insert_with(|| {
                names.push(truth.to_owned());
                names.len() - 1
            });
            *counts.entry((truth, numbers[guess])).or_default() += 1;
        }
        let mut sizes = vec![0; names.len()];
        counts.iter().for_each(|((truth, _), count)| sizes[*truth] += count);
        Self { names, classes: classes.len(), counts, sizes, accuracy: Accuracy::of(pairs()) }
    }

    pub fn report(&self, title: &str, report: &mut Report) {
        if self.names.len() > MOST_CLASSES {
            let mut mistakes: Vec<_> =
                self.counts.iter().filter(|((truth, guess), _)| truth != guess).collect();
            mistakes.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
            let rows = mistakes.iter().take(MISTAKES_LISTED).map(|((truth, guess), count)| {
                vec![self.names[*truth].clone(), self.names[*guess].clone(), count.to_string()]
            });
            if !mistakes.is_empty() {
                report.table(&[&format!("{title}: true"), "taken for", "Objects"], 2, rows);
            }
            return;
        }
        let corner = format!("{title}: true ↓, taken for →");
        let header: Vec<&str> =
            [&corner].into_iter().chain(&self.names[..self.classes]).map(String::as_str).collect();
        let rows = self.names.iter().enumerate().filter(|(truth, _)| self.sizes[*truth] > 0).map(
            |(truth, name)| {
                let counts = (0..self.classes)
                    .map(|guess| self.counts.get(&(truth, guess)).unwrap_or(&0).to_string());
                [name.clone()].into_iter().chain(counts).collect()
            },
        );
        report.table(&header, 1, rows);
    }
}
