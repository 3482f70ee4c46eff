//! Serde support. What is loaded is checked, so a clustering is always valid.

use sch_base::{Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::agreement::by_first_member;
use crate::clustering::{Clustering, Rule};
use crate::dendrogram::{Dendrogram, Merge};
use crate::linkage::Linkage;
use crate::presence::ValleyTest;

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
        let Self { transform, clusters, rule, objective, silhouettes, trials, test, tie } =
            self.clone();
        let test = test.map(|ValleyTest { p, objects, clouds }| TestWire { p, objects, clouds });
        let rule = match rule {
            Rule::Centroids(dispersions) => RuleWire::Dispersions(dispersions),
            Rule::Medoids(objects) => RuleWire::Medoids(objects),
            Rule::Tree(linkage, tree) => {
                let merges = tree.0.iter().map(|merge| (merge.parts, merge.height)).collect();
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
    let (n, (renumbered, numbers)) = (clusters.len(), by_first_member(&clusters));
    let tree = |linkage, merges: Merges| {
        let (mut sizes, mut checked) = (vec![1; n], Vec::new());
        for (parts, height) in merges {
            let mut take =
                |part: usize| sizes.get_mut(part).map(std::mem::take).filter(|size| *size > 0);
            let size = take(parts[0])? + take(parts[1])?;
            sizes.push(size);
            checked.push(Merge { parts, height, size });
        }
        (checked.len() + 1 == n).then_some(Rule::Tree(linkage, Dendrogram(checked)))
    };
    let rule = match rule {
        RuleWire::Dispersions(own) => (own.len() == numbers.len()).then_some(Rule::Centroids(own)),
        RuleWire::Medoids(own) => own
            .iter()
            .map(|&i| clusters.get(i))
            .eq(numbers.iter().map(Some))
            .then_some(Rule::Medoids(own)),
        RuleWire::Ward(merges) => tree(Linkage::Ward, merges),
        RuleWire::Average(merges) => tree(Linkage::Average, merges),
        RuleWire::Complete(merges) => tree(Linkage::Complete, merges),
        RuleWire::Single(merges) => tree(Linkage::Single, merges),
    };
    let fits = renumbered == clusters
        && (0.0..1.0).contains(&tie)
        && !silhouettes.is_empty()
        && silhouettes.iter().all(|(i, _)| *i < n);
    let rule = rule
        .filter(|_| fits)
        .ok_or_else(|| invalid_data!("the clustering's parts do not fit its {n} objects"))?;
    Ok(Clustering { transform, clusters, rule, objective, silhouettes, trials, test, tie })
}
