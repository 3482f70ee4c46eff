//! The kernel of the northwest-corner tables of two histograms (Cuturi 2012).

use sch_base::Result;
use sch_base::resources::brief::anticipate;
use sch_combinatorial::Northwest;

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting};
use crate::measures::grounds::{GROUND, TOTAL, plans};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "northwest",
    compares: Compares::Histograms,
    summary: "a sum over the northwest-corner tables of some orders of the bins",
    euclidean: "as `transport`",
    parameters: &[
        Parameter { words: GROUND.words.split_at(4).0, ..GROUND },
        TOTAL,
        Parameter::temperature("temperature", "1"),
        Parameter {
            words: &["all"],
            ..Parameter::whole("orders", Some("16"), Auto::Between(1.0, 64.0))
        },
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let (transport, histograms, lease) = plans(fitting, objects)?;
    let northwest = match fitting.arguments.optional("orders")? {
        Some(orders) => Northwest::new(transport, orders as usize, fitting.seed)?,
        None => Northwest::all_orders(transport)?,
    };
    // The bins of each histogram are sorted into each order.
    let orders = fitting.arguments.optional("orders")?.unwrap_or(f64::INFINITY);
    anticipate(fitting.cx, 1000.0 * orders * histograms.count() as f64)?;
    Ok(Compared::new(northwest, histograms, Objects::into_histograms)?.leasing(lease).mapped().bound())
}
