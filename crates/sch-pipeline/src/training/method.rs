//! Specs of the methods.

use sch_base::invalid_parameter;
use sch_base::spec::Spec;
use sch_classify::Method;
use sch_core::Result;

use super::ranges::spaced;
use super::slots::{self, Slot};

/// The slots that the search fills. Ridge chooses its own penalty, from one decomposition.
pub(super) fn slots(position: usize, text: &str) -> Result<Vec<Slot>> {
    if Spec::new(text).name() == "knn" {
        slots::of_parameters(position, text, "k")
    } else {
        parse(text).map(|_| Vec::new())
    }
}

/// Odd numbers, which rule out a tie between two groups.
pub(super) fn usual_neighbours(objects: usize) -> Vec<f64> {
    [1, 3, 5, 7, 9, 13, 17, 23, 31, 45]
        .into_iter()
        .filter(|count| *count == 1 || 2 * count < objects)
        .map(|count| count as f64)
        .collect()
}

pub(super) fn parse(text: &str) -> Result<Method> {
    let spec = Spec::new(text);
    match spec.name() {
        "centroid" => spec.values([]).map(|_| Method::centroid()),
        "ridge" => match slots::of_parameters(0, text, "penalty")?.first() {
            Some(slot) => spec.values(["penalty"]).map(|_| {
                slot.range
                    .map_or(Method::ridge(), |range| Method::ridge_among(spaced(range, false)))
            }),
            None => Ok(spec.numbers(["penalty"])?[0]
                .map_or(Method::ridge(), |penalty| Method::ridge_among([penalty]))),
        },
        "knn" => {
            let count = spec.values(["k"])?[0].unwrap_or("1");
            count
                .parse()
                .map(Method::neighbours)
                .map_err(|_| invalid_parameter!("knn: k must be a whole number, not {count:?}"))
        }
        _ => Err(spec.unknown("method", &["centroid", "ridge", "knn"])),
    }
}
