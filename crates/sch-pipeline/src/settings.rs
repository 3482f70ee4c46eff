//! All the settings that an error or a notice can suggest. Each front end spells them in its own way.

use sch_base::suggestions::Setting;
pub use sch_io::settings::*;

/// The sheet of a workbook.
pub const SHEET: Setting = Setting::named("sheet");
/// Whether the first row is a header.
pub const HEADER: Setting = Setting::named("header");
/// Whether the objects are the columns.
pub const TRANSPOSE: Setting = Setting::named("transpose");
/// The column of ids.
pub const IDS: Setting = Setting::named("ids");
/// The column of groups.
pub const LABELS: Setting = Setting::named("labels");
/// The column that gathers rows into sets.
pub const GROUP: Setting = Setting::named("group");
/// The columns of a long table.
pub const LONG: Setting = Setting::named("long");
/// How the values of a pair that a long table lists twice are combined.
pub const REPEATS: Setting = Setting::named("repeats");
/// What stands in for a missing value.
pub const MISSING: Setting = Setting::named("missing");
/// The tests that an object must pass.
pub const WHERE: Setting = Setting::named("where");
/// A table of more columns.
pub const METADATA: Setting = Setting::named("metadata");
/// The sheet of that table, if it is in a workbook.
pub const METADATA_SHEET: Setting = Setting::named("metadata-sheet");
/// How the rows of that table are matched with the objects.
pub const JOIN: Setting = Setting::named("join");
/// A further view of the objects.
pub const ALSO: Setting = Setting::named("also");
/// What a feature that one of two inputs lacks is taken to be.
pub const ABSENT: Setting = Setting::named("absent");
/// A step that prepares each object.
pub const PREPARE: Setting = Setting::named("prepare");
/// The same for the second input of a relation.
pub const OTHER_PREPARE: Setting = Setting::named("other-prepare");
/// A geometry.
pub const GEOMETRY: Setting = Setting::named("geometry");
/// A transformation.
pub const TRANSFORM: Setting = Setting::named("transform");
/// The column that colours a map.
pub const COLOUR: Setting = Setting::named("colour");
/// The number of axes of a map.
pub const AXES: Setting = Setting::named("axes");
/// The column that a regression predicts.
pub const TARGET: Setting = Setting::named("target");
/// The series that a search looks for.
pub const PATTERN: Setting = Setting::named("pattern");
/// Saving a model.
pub const SAVE: Setting = Setting::named("save");
/// The analysis that checks distances.
pub const CHECK: Setting = Setting::named("check");
/// Whether the features are parts of a whole.
pub const COMPOSITIONAL: Setting = Setting::named("compositional");
/// The phylogeny of the features, for their diversity.
pub const TREE: Setting = Setting::named("tree");
/// The distances between the features, or their traits.
pub const BETWEEN: Setting = Setting::named("between");
/// The order of the levels of a category.
pub const ORDERED: Setting = Setting::named("ordered");
