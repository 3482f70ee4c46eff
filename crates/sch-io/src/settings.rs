//! The settings that the errors of the readers suggest.

pub use sch_base::settings::*;
use sch_base::suggestions::Setting;

/// The format of a file.
pub const FORMAT: Setting = Setting::named("format");
/// The encoding of a text.
pub const ENCODING: Setting = Setting::named("encoding");
/// The decimal mark.
pub const DECIMAL: Setting = Setting::named("decimal");
/// The columns that are features.
pub const FEATURES: Setting = Setting::named("features");
/// The columns that are left out.
pub const DROP: Setting = Setting::named("drop");
