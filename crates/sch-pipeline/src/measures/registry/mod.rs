//! The registry: a file and a line for each measure. The first of each kind of object is its default,
//! unless another declares itself the default for the objects at hand.

use super::descriptor::Descriptor;
use crate::dataset::Objects;

macro_rules! registry {
    ($($file:ident,)*) => {
        $(mod $file;)*

        /// Every measure.
        pub const MEASURES: &[&Descriptor] = &[$(&$file::MEASURE,)*];
    };
}

registry! {
    euclidean,
    manhattan,
    chebyshev,
    minkowski,
    canberra,
    hamming,
    chord,
    cosine,
    correlation,
    standardised,
    mahalanobis,
    gower,
    bray_curtis,
    jaccard,
    sorensen,
    unifrac,
    weighted_unifrac,
    hellinger,
    chi_square,
    jensen_shannon,
    aitchison,
    stein,
    gak,
    dtw,
    soft_dtw,
    windows,
    levenshtein,
    alignment,
    tree_edit,
    assignment,
    sliced,
    generalised_variance,
    transport,
    sinkhorn,
    northwest,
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
    let kinds = MEASURES.chunk_by(|one, next| one.compares == next.compares);
    let names =
        |kind: &[&Descriptor]| kind.iter().map(|own| own.name).collect::<Vec<_>>().join(", ");
    kinds.map(|kind| format!("{:?}: {}.", kind[0].compares, names(kind))).collect()
}
