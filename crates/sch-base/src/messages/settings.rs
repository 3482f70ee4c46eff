//! The settings that the errors of the libraries suggest.

use super::suggestions::Setting;

/// What the numbers of an input are: points, distances, a kernel.
pub const INPUT: Setting = Setting::named("input");
/// The measure.
pub const MEASURE: Setting = Setting::named("measure");
/// A repair.
pub const REPAIR: Setting = Setting::named("repair");
/// The blocks within which objects are shuffled.
pub const STRATA: Setting = Setting::named("strata");
/// The units that are shuffled whole.
pub const UNITS: Setting = Setting::named("units");
/// The stress that a map minimises.
pub const STRESS: Setting = Setting::named("stress");
/// How a map or ridge is solved.
pub const SOLVER: Setting = Setting::named("solver");
/// The analysis that classifies.
pub const CLASSIFY: Setting = Setting::named("classify");
/// The table that names the taxa.
pub const TAXONOMY: Setting = Setting::named("taxonomy");
