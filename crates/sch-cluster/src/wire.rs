//! Serde support. What is loaded is checked, so a clustering is always valid.

use std::sync::OnceLock;

use sch_base::{Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::clustering::{Clustering, Rule};
use crate::dendrogram::{Dendrogram, Merge};
use crate::labels::by_first_member;
use crate::linkage::Linkage;
use crate::valley_test::ValleyTest;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum Wire {
    /// It has no test, and its centres tie only where they are exactly as near.
    #[serde(rename = "v1")]
    One(Parts),
    #[serde(rename = "v2")]
    Two(Parts),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    transform: Transform,
    clusters: Vec<usize>,
    rule: RuleWire,
    objective: f64,
    silhouettes: Vec<(usize, f64)>,
    trials: Vec<(usize, f64)>,
    #[serde(default)]
    test: Option<TestWire>,
    #[serde(default)]
    tie: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TestWire {
    p: f64,
    objects: usize,
    clouds: usize,
}

/// The two nodes and the height of each merge.
type Merges = Vec<([usize; 2], f64)>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum RuleWire {
    Dispersions(Vec<f64>),
    Medoids(Vec<usize>),
    Ward(Merges),
    Average(Merges),
    Complete(Merges),
    Single(Merges),
}

impl Serialize for Clustering {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.lacks_silhouettes() {
            return Err(S::Error::custom("the silhouettes of the clusters have not been computed"));
        }
        let Self { transform, clusters, rule, objective, silhouettes, trials, test, tie, .. } =
            self.clone();
        let test = test.map(|ValleyTest { p, objects, clouds }| TestWire { p, objects, clouds });
        let rule = match rule {
            Rule::Centroids(dispersions) => RuleWire::Dispersions(dispersions),
            Rule::Medoids(objects) => RuleWire::Medoids(objects),
            Rule::Tree(linkage, tree) => {
                let merges = tree.merges.iter().map(|merge| (merge.parts, merge.height)).collect();
                match linkage {
                    Linkage::Ward => RuleWire::Ward(merges),
                    Linkage::Average => RuleWire::Average(merges),
                    Linkage::Complete => RuleWire::Complete(merges),
                    Linkage::Single => RuleWire::Single(merges),
                }
            }
        };
        Wire::Two(Parts { transform, clusters, rule, objective, silhouettes, trials, test, tie })
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Clustering {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (Wire::One(parts) | Wire::Two(parts)) = Wire::deserialize(deserializer)?;
        load(parts).map_err(D::Error::custom)
    }
}

fn load(parts: Parts) -> Result<Clustering> {
    let Parts { transform, clusters, rule, objective, silhouettes, trials, test, tie } = parts;
    let test = test.map(|TestWire { p, objects, clouds }| ValleyTest { p, objects, clouds });
    let n = clusters.len();
    let (renumbered, numbers) = by_first_member(&clusters);
    let is_numbered_in_order = renumbered == clusters;
    let has_silhouettes =
        !silhouettes.is_empty() && silhouettes.iter().all(|(object, _)| *object < n);
    let is_valid = is_numbered_in_order && has_silhouettes && (0.0..1.0).contains(&tie);
    match load_rule(rule, &clusters, numbers.len()) {
        Some(rule) if is_valid => {
            let centres = OnceLock::new();
            Ok(Clustering {
                transform,
                clusters,
                rule,
                objective,
                silhouettes,
                trials,
                test,
                tie,
                centres,
            })
        }
        _ => Err(invalid_data!("the clustering's parts do not fit its {n} objects")),
    }
}

/// The rule, unless it does not fit these `count` clusters.
fn load_rule(rule: RuleWire, clusters: &[usize], count: usize) -> Option<Rule> {
    let tree = |linkage, merges| Some(Rule::Tree(linkage, load_tree(merges, clusters.len())?));
    match rule {
        RuleWire::Dispersions(dispersions) => {
            (dispersions.len() == count).then_some(Rule::Centroids(dispersions))
        }
        RuleWire::Medoids(medoids) => {
            let clusters_of_medoids = medoids.iter().map(|&medoid| clusters.get(medoid).copied());
            let is_one_for_each = clusters_of_medoids.eq((0..count).map(Some));
            is_one_for_each.then_some(Rule::Medoids(medoids))
        }
        RuleWire::Ward(merges) => tree(Linkage::Ward, merges),
        RuleWire::Average(merges) => tree(Linkage::Average, merges),
        RuleWire::Complete(merges) => tree(Linkage::Complete, merges),
        RuleWire::Single(merges) => tree(Linkage::Single, merges),
    }
}

/// The tree, if the merges join all the objects, and take each node once and after it was made.
fn load_tree(stored: Merges, objects: usize) -> Option<Dendrogram> {
    // The size of each node that has not been merged yet.
    let mut sizes = vec![Some(1); objects];
    let mut merges = Vec::new();
    for (parts, height) in stored {
        let mut size = 0;
        for part in parts {
            size += sizes.get_mut(part)?.take()?;
        }
        sizes.push(Some(size));
        merges.push(Merge { parts, height, size });
    }
    (merges.len() + 1 == objects).then_some(Dendrogram { merges })
}
