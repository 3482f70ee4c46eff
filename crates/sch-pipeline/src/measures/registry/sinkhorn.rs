//! The Sinkhorn divergence (Cuturi 2013; Feydy and others 2019).

use sch_base::Result;
use sch_combinatorial::{Loss, Sinkhorn};

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::grounds::{GROUND, MASSES, are_clouds, clouds, packed, plans};
use crate::measures::scales::squared_gap;
use crate::spec::{Arguments, Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "sinkhorn",
    compares: Compares::Histograms,
    summary: "the Sinkhorn divergence: transport with an entropy, also between sets of any sizes",
    euclidean: "no",
    parameters: &[
        Parameter::number("epsilon", Some("1"), Auto::Scaled(usual_blurs)),
        GROUND,
        MASSES,
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let epsilon = fitting.arguments.number("epsilon")?;
    if are_clouds(fitting, &objects, &|_| false)? {
        return clouds(fitting, objects, Some(epsilon));
    }
    let (transport, histograms, lease) = plans(fitting, objects)?;
    let compared =
        Compared::new(Sinkhorn::new(transport, epsilon)?, histograms, Objects::into_histograms)?;
    Ok(compared
        .leasing(lease)
        .mapped()
        .centred_by(Loss::Divergence)
        .averaged("the debiased Sinkhorn barycentre", packed)
        .bound())
}

/// Neighbouring bins are 1 apart.
fn usual_blurs(objects: &Objects, given: &Arguments) -> Result<(f64, f64, f64)> {
    Ok(match (squared_gap(objects), given.word("ground")) {
        (Ok(gap), Some("squared")) => (gap, 0.003, 1.0),
        (Ok(gap), Some("line" | "euclidean")) => (gap.sqrt(), 0.01, 1.0),
        _ => (1.0, 0.1, 10.0),
    })
}
