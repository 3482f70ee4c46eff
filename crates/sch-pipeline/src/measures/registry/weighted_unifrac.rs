//! Weighted UniFrac (Lozupone and others 2007).

use sch_base::Result;
use sch_combinatorial::UniFrac;

use super::unifrac::{LENGTHS, ROOT, TREE, UNMATCHED, fit_unifrac};
use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor, NearMiss, NewFeature};
use crate::measures::fitting::Fitting;
use crate::spec::Parameter;

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "weighted-unifrac",
    compares: Compares::Rows,
    summary: "Σ length·|p − q| over the branches, for the rows' shares p and q below each; `normalised` divides by Σ length·(p + q)",
    euclidean: "its root",
    parameters: &[TREE, Parameter::word("normalised", &["no", "yes"]), ROOT, LENGTHS, UNMATCHED],
    fit,
    aliases: &["weighted_unifrac"],
    new_feature: NewFeature::Harmless,
    near_misses: &[NearMiss {
        name: "weighted_normalized_unifrac",
        difference: "it is written weighted-unifrac:tree=TREE,normalised=yes",
    }],
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let is_normalised = fitting.arguments.word("normalised") == Some("yes");
    let kind = if is_normalised { UniFrac::Normalised } else { UniFrac::Weighted };
    fit_unifrac(kind, fitting, objects)
}
