//! The columns that say which objects belong together.

use sch_base::Result;
use sch_classify::{Formula, Sampling};

use super::description::Description;

/// What the user says of repeated samples.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Units {
    /// Nothing. An analysis is refused if another column shows that the objects are repeated samples.
    #[default]
    Unstated,
    /// The objects are independent.
    Independent,
    /// Objects that agree in this column are samples of one unit, such as a subject.
    Column(String),
}

impl Units {
    /// The word by which a user says that the objects are independent.
    pub const NONE: &str = "none";

    /// From the name of a column, [`Units::NONE`], or nothing.
    pub fn named(name: Option<&str>) -> Self {
        match name {
            None => Self::Unstated,
            Some(Self::NONE) => Self::Independent,
            Some(column) => Self::Column(column.to_owned()),
        }
    }

    /// The name of their column, if they have one.
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::Column(name) => Some(name),
            Self::Unstated | Self::Independent => None,
        }
    }
}

/// A [`Sampling`], by the names of its columns.
#[derive(Clone, Debug, Default)]
pub struct SamplingColumns {
    /// The units that are shuffled, or held out, whole.
    pub units: Units,
    /// The column of the blocks within which objects are shuffled.
    pub strata: Option<String>,
}

impl SamplingColumns {
    /// The columns that must be read.
    pub fn names(&self) -> Vec<&str> {
        self.strata.as_deref().into_iter().chain(self.units.column()).collect()
    }

    /// The same, after the columns of some formulas.
    pub fn with_columns_of<'a>(
        &'a self,
        formulas: impl IntoIterator<Item = &'a Formula>,
    ) -> Vec<String> {
        let of_terms = formulas.into_iter().flat_map(Formula::columns);
        of_terms.chain(self.names()).map(str::to_owned).collect()
    }

    /// The sampling of objects that have a value in each of its columns.
    pub(crate) fn of(&self, about: &Description) -> Result<Sampling> {
        let mut sampling = Sampling::new();
        if let Some(name) = &self.strata {
            sampling = sampling.with_strata(&about.described(name)?.groups());
        }
        if let Some(name) = self.units.column() {
            sampling = sampling.with_units(&about.described(name)?.groups());
        }
        Ok(sampling)
    }
}
