//! The measures and the weights of several views.

use serde::{Serialize, Serializer};

use super::measure::Measure;

/// How the views of some objects add up: `D = Σ wᵥDᵥ/Iᵥ`, where `Iᵥ` is a view's own inertia.
#[derive(Clone, Debug, Default)]
pub struct Views {
    /// The measure of each view after the first, if not the default. If the objects have only one view, each of these
    /// makes another of them.
    pub measures: Vec<Option<Measure>>,
    /// Each `wᵥ`, unless they are equal. They sum to 1.
    pub weights: Vec<f64>,
    /// Each `Iᵥ`, once it is fitted.
    pub inertias: Vec<f64>,
    /// What each is called, once it is fitted.
    pub names: Vec<String>,
}

/// Shares by name. They are serialised as a map, in their order.
#[derive(Clone, Debug, Default)]
pub struct Shares(pub Vec<(String, f64)>);

impl Shares {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The greatest first.
    pub fn ranked(&self) -> Vec<&(String, f64)> {
        let mut ranked = Vec::from_iter(&self.0);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

impl Serialize for Shares {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, share)| (name, share)))
    }
}

impl Views {
    /// Further views under these measures, which are yet to be fitted.
    pub fn under(measures: Vec<Option<Measure>>) -> Self {
        Self { measures, ..Self::default() }
    }

    /// The weight of the view at this position, among so many.
    pub(crate) fn weight(&self, position: usize, count: usize) -> f64 {
        self.weights.get(position).copied().unwrap_or((count as f64).recip())
    }

    /// Each view's share of the inertia, once they are fitted.
    pub fn shares(&self) -> Shares {
        let share = |(k, name): (usize, &String)| (name.clone(), self.weight(k, self.names.len()));
        Shares(self.names.iter().enumerate().map(share).collect())
    }

    /// The measure of each view, given that of the `first`.
    pub(crate) fn all_measures<'a>(
        &'a self,
        first: Option<&'a Measure>,
    ) -> impl Iterator<Item = Option<&'a Measure>> {
        [first].into_iter().chain(self.measures.iter().map(Option::as_ref))
    }

    /// The share of the inertia that each weighted feature has. Features without names go by their numbers, from 1.
    pub fn importances(&self, first: Option<&Measure>) -> Shares {
        let weights = self.all_measures(first).map(|measure| measure?.feature_weights());
        let weighted =
            Vec::from_iter(weights.enumerate().filter_map(|(k, weights)| Some((k, weights?))));
        let mut importances = Vec::new();
        for &(view, weights) in &weighted {
            let of_view = self.weight(view, 1 + self.measures.len());
            for (k, share) in weights.shares.iter().enumerate() {
                let mut name = weights.names.get(k).cloned().unwrap_or_else(|| (k + 1).to_string());
                if weighted.len() > 1 {
                    name = format!("{}: {name}", self.names[view]);
                }
                importances.push((name, of_view * share));
            }
        }
        Shares(importances)
    }
}
