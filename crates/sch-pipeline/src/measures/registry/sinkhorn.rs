//! The Sinkhorn divergence (Cuturi 2013; Feydy and others 2019).

use sch_base::Result;
use sch_combinatorial::{Loss, Sinkhorn};

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::clouds::{MASSES, are_clouds, fit_clouds};
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::grounds::{GROUND, Histograms, pack_histograms};
use crate::measures::scales::squared_gap;
use crate::spec::{Arguments, Auto, Parameter, ScaleAndMultiples};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "sinkhorn",
    compares: Compares::Histograms,
    summary: "the Sinkhorn divergence: transport with an entropy, also between sets of any sizes",
    euclidean: "no",
    parameters: &[
        Parameter::number("epsilon", Some("1"), Auto::Scaled(usual_epsilons)),
        GROUND,
        MASSES,
    ],
    fit,
    takes_masses: true,
    is_entropic: true,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let epsilon = fitting.arguments.number("epsilon")?;
    if are_clouds(fitting, &objects) {
        return fit_clouds(fitting, objects, Some(epsilon));
    }
    let Histograms { objects, transport, lease } = Histograms::fit(fitting, objects)?;
    Ok(Compared::new(Sinkhorn::new(transport, epsilon)?, objects, Objects::into_histograms)?
        .with_lease(lease)
        .with_mappings()
        .with_loss(Loss::Divergence)
        .with_barycentres("the debiased Sinkhorn barycentre", pack_histograms)
        .bound())
}

/// Epsilon is tuned about the ground cost of two typical points, or of neighbouring bins, which is 1.
fn usual_epsilons(objects: &Objects, given: &Arguments) -> Result<ScaleAndMultiples> {
    Ok(match (squared_gap(objects), given.word(GROUND.key)) {
        (Ok(gap), Some("squared")) => (gap, 0.003, 1.0),
        (Ok(gap), Some("line" | "euclidean")) => (gap.sqrt(), 0.01, 1.0),
        _ => (1.0, 0.1, 10.0),
    })
}
