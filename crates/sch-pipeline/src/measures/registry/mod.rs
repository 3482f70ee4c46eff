//! The registry: a file for each measure, and the list of them all.

mod aitchison;
mod alignment;
mod assignment;
mod bray_curtis;
mod canberra;
mod chebyshev;
mod chi_square;
mod chord;
mod correlation;
mod cosine;
mod dtw;
mod euclidean;
mod gak;
mod generalised_unifrac;
mod generalised_variance;
mod gower;
mod hamming;
mod hellinger;
mod horn;
mod jaccard;
mod jensen_shannon;
mod learned;
mod levenshtein;
mod mahalanobis;
mod manhattan;
mod minkowski;
mod msm;
mod northwest;
mod robust_aitchison;
mod sinkhorn;
mod sliced;
mod soft_dtw;
mod sorensen;
mod standardised;
mod stein;
mod transport;
mod tree_edit;
mod twe;
pub(super) mod unifrac;
mod weighted_unifrac;
mod windows;
mod yue_clayton;

use sch_base::spec::Spec;
use sch_base::{Result, invalid_parameter};

use super::descriptor::Descriptor;
use crate::dataset::Objects;

/// Every measure, in the order of the manual. The first of each kind of object is its default,
/// unless another declares itself the default for the objects at hand.
pub const MEASURES: &[&Descriptor] = &[
    &euclidean::MEASURE,
    &manhattan::MEASURE,
    &chebyshev::MEASURE,
    &minkowski::MEASURE,
    &canberra::MEASURE,
    &hamming::MEASURE,
    &chord::MEASURE,
    &cosine::MEASURE,
    &correlation::MEASURE,
    &standardised::MEASURE,
    &mahalanobis::MEASURE,
    &learned::MEASURE,
    &gower::MEASURE,
    &bray_curtis::MEASURE,
    &jaccard::MEASURE,
    &sorensen::MEASURE,
    &horn::MEASURE,
    &yue_clayton::MEASURE,
    &unifrac::MEASURE,
    &weighted_unifrac::MEASURE,
    &generalised_unifrac::MEASURE,
    &hellinger::MEASURE,
    &chi_square::MEASURE,
    &jensen_shannon::MEASURE,
    &aitchison::MEASURE,
    &robust_aitchison::MEASURE,
    &stein::MEASURE,
    &gak::MEASURE,
    &dtw::MEASURE,
    &soft_dtw::MEASURE,
    &msm::MEASURE,
    &twe::MEASURE,
    &windows::MEASURE,
    &levenshtein::MEASURE,
    &alignment::MEASURE,
    &tree_edit::MEASURE,
    &assignment::MEASURE,
    &sliced::MEASURE,
    &generalised_variance::MEASURE,
    &transport::MEASURE,
    &sinkhorn::MEASURE,
    &northwest::MEASURE,
];

/// The measure that a spec names, by its name or by an alias.
pub(super) fn find(spec: &Spec<'_>) -> Result<&'static Descriptor> {
    let name = spec.name();
    let named =
        MEASURES.iter().find(|measure| measure.name == name || measure.aliases.contains(&name));
    if let Some(measure) = named {
        return Ok(measure);
    }
    let mut near_misses = MEASURES.iter().flat_map(|measure| measure.near_misses);
    if let Some(miss) = near_misses.find(|miss| miss.name == name) {
        return Err(invalid_parameter!("there is no measure {name:?}: {}", miss.difference));
    }
    Err(spec.unknown("measure", &names_of(MEASURES)))
}

/// The measure of these objects if none is named.
pub(super) fn default_for(objects: &Objects) -> &'static Descriptor {
    let suited = MEASURES.iter().find(|measure| (measure.is_default_for)(objects));
    let first_of_kind =
        || MEASURES.iter().find(|measure| measure.compares.expected() == objects.expected());
    suited.or_else(first_of_kind).unwrap_or(&MEASURES[0])
}

/// A sentence for each kind of object, such as `Trees: tree-edit.`, for the help of the front ends.
pub fn names_by_kind() -> Vec<String> {
    let kinds = MEASURES.chunk_by(|measure, next| measure.compares == next.compares);
    kinds.map(|kind| format!("{:?}: {}.", kind[0].compares, names_of(kind).join(", "))).collect()
}

fn names_of(measures: &[&Descriptor]) -> Vec<&'static str> {
    measures.iter().map(|measure| measure.name).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::MEASURES;
    use crate::measures::clouds::MASSES;

    #[test]
    fn no_name_is_claimed_twice() {
        let mut claimed = BTreeSet::new();
        for measure in MEASURES {
            let near_misses = measure.near_misses.iter().map(|miss| &miss.name);
            for name in [&measure.name].into_iter().chain(measure.aliases).chain(near_misses) {
                assert!(claimed.insert(name), "{name}");
            }
        }
    }

    #[test]
    fn a_measure_takes_masses_if_it_has_their_parameter() {
        for measure in MEASURES {
            let has_parameter = measure.parameters.iter().any(|each| each.key == MASSES.key);
            assert_eq!(measure.takes_masses, has_parameter, "{}", measure.name);
        }
    }
}
