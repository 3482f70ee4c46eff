//! Generalised UniFrac (Chen and others 2012).

use sch_base::Result;
use sch_combinatorial::UniFrac;

use super::unifrac::{LENGTHS, ROOT, TREE, UNMATCHED, space_of};
use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::descriptor::{Compares, Descriptor, NewFeature, Totals};
use crate::measures::fitting::Fitting;
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "generalised-unifrac",
    compares: Compares::Rows,
    summary: "the mean of |p − q|/(p + q) over the branches, each of the weight length·(p + q)^alpha",
    euclidean: "its root, if alpha is 1",
    parameters: &[TREE, ALPHA, ROOT, LENGTHS, UNMATCHED],
    fit,
    aliases: &["generalized_unifrac", "generalized-unifrac"],
    new_feature: NewFeature::Harmless,
    // Rare lineages count for more than their shares, and more reads find more of them.
    totals: Totals::ThroughZeros,
    ..Descriptor::USUAL
};

const ALPHA: Parameter = Parameter::number("alpha", Some("0.5"), Auto::Between(0.1, 1.0));

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let alpha = fitting.arguments.number(ALPHA.key)?;
    let space = space_of(UniFrac::Normalised, fitting, objects)?.generalised(alpha)?;
    Ok(Bound::Rows(Box::new(space)))
}
