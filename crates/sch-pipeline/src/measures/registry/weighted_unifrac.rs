//! Weighted UniFrac.

use sch_combinatorial::UniFrac;

use super::unifrac::{LENGTHS, ROOT, TREE, UNMATCHED, along_the_tree};
use crate::measures::descriptor::{Compares, Descriptor, NewFeature};
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "weighted-unifrac",
    compares: Compares::Rows,
    summary: "Σ length·|p − q| over the branches, for the rows' shares p and q below each; `normalised` divides by Σ length·(p + q)",
    euclidean: "its root",
    parameters: &[TREE, Parameter::word("normalised", &["no", "yes"]), ROOT, LENGTHS, UNMATCHED],
    fit: |fitting, objects| {
        let is_normalised = fitting.arguments.word("normalised") == Some("yes");
        along_the_tree(
            if is_normalised { UniFrac::Normalised } else { UniFrac::Weighted },
            fitting,
            objects,
        )
    },
    aliases: &["weighted_unifrac"],
    new_feature: NewFeature::Harmless,
    ..Descriptor::USUAL
};
