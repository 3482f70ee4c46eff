//! The kernel of the northwest-corner tables of two histograms (Cuturi 2012).

use sch_base::Result;
use sch_base::resources::brief::anticipate;
use sch_combinatorial::Northwest;

use crate::dataset::Objects;
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::grounds::{GROUND_OF_BINS, Histograms, TOTAL};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "northwest",
    compares: Compares::Histograms,
    summary: "a sum over the northwest-corner tables of some orders of the bins",
    euclidean: "as `transport`",
    parameters: &[
        GROUND_OF_BINS,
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

/// The operations that it takes to put the bins of one histogram into one order.
const WORK_PER_ORDER: f64 = 1000.0;

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let Histograms { objects, transport, lease } = Histograms::fit(fitting, objects)?;
    let orders = fitting.arguments.optional("orders")?;
    let northwest = match orders {
        Some(orders) => Northwest::new(transport, orders as usize, fitting.seed)?,
        None => Northwest::all_orders(transport)?,
    };
    let work = WORK_PER_ORDER * orders.unwrap_or(f64::INFINITY) * objects.count() as f64;
    anticipate(fitting.cx, work)?;
    Ok(Compared::new(northwest, objects, Objects::into_histograms)?
        .with_lease(lease)
        .with_mappings()
        .bound())
}
