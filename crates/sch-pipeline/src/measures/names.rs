//! Other programs' names for measures. One is an alias only if the numbers are equal.

use sch_base::spec::Spec;
use sch_base::{Result, invalid_parameter};

use super::descriptor::Descriptor;
use super::registry::MEASURES;

/// A name that has no measure with the same numbers, and how the nearest one differs.
const NEAR_MISSES: [(&str, &str); 9] = [
    ("sqeuclidean", "it is the square of euclidean, so ask for the squared values of that"),
    (
        "dice",
        "SciPy's formula uses the abundances, and sorensen, which is dice on presence, does not",
    ),
    ("matching", "SciPy's is on presence, so prepare by presence and take hamming"),
    ("binary", "R's is jaccard, which is always on presence here"),
    ("ruzicka", "it is vegan's jaccard on abundances, which is 2d/(1 + d) for d of bray-curtis"),
    ("altgower", "vegan's leaves out double zeros and has no ranges, unlike gower"),
    ("robust.aitchison", "it leaves out the zeros, while aitchison:1 adds a pseudocount"),
    ("weighted_normalized_unifrac", "it is written weighted-unifrac:tree=TREE,normalised=yes"),
    (
        "generalized_unifrac",
        "only its case α = 1 is here, as weighted-unifrac:tree=TREE,normalised=yes",
    ),
];

pub(super) fn descriptor_of(spec: &Spec<'_>) -> Result<&'static Descriptor> {
    let name = spec.name();
    let found = MEASURES.iter().find(|own| own.name == name || own.aliases.contains(&name));
    found.copied().ok_or_else(|| match NEAR_MISSES.iter().find(|(own, _)| *own == name) {
        Some((_, difference)) => invalid_parameter!("there is no measure {name:?}: {difference}"),
        None => spec.unknown("measure", &Vec::from_iter(MEASURES.iter().map(|own| own.name))),
    })
}
