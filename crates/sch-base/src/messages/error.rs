//! The one error type of the workspace.

use std::fmt;

use super::suggestions::{Cause, Spelling, Suggestion, plain_spelling, sentence};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data are not what they must be: a NaN, an asymmetric matrix, a negative weight.
    InvalidData,
    /// A parameter or a spec is wrong, or does not apply.
    InvalidParameter,
    /// The work would pass the memory or the work budget of the [`Context`](crate::Context).
    OverBudget,
    /// An iterative method missed its tolerance.
    NotConverged,
    /// The progress callback asked to stop.
    Cancelled,
    /// A file could not be read or written.
    Io,
}

/// What went wrong, with which object, and the way out.
///
/// Objects are named by their index, from 0, until [`Error::with_ids`] gives them names.
///
/// ```
/// use sch_core::{ErrorKind, Weights};
///
/// let error = Weights::new(vec![1.0, -2.0]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidData);
/// assert!(error.to_string().starts_with("object 1: "));
/// assert!(error.with_ids(&["oak", "elm"]).to_string().starts_with("object \"elm\": "));
/// ```
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    place: String,
    object: Option<Name>,
    other_object: Option<Name>,
    /// Whether the two objects are of different collections.
    is_cross: bool,
    feature: Option<Name>,
    message: String,
    cause: Option<Cause>,
    suggestions: Vec<Suggestion>,
}

/// How a blamed object or feature is shown.
#[derive(Clone, Debug)]
enum Name {
    Index(usize),
    Given(String),
}

impl Error {
    /// An error for a source or a cost of your own to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            place: String::new(),
            object: None,
            other_object: None,
            is_cross: false,
            feature: None,
            message: message.into(),
            cause: None,
            suggestions: Vec::new(),
        }))
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Blames one object.
    #[must_use]
    pub fn at_object(mut self, index: usize) -> Self {
        self.0.object = Some(Name::Index(index));
        self
    }

    /// Blames the pair of objects in a row and a column.
    #[must_use]
    pub fn at_pair(mut self, row: usize, column: usize) -> Self {
        self.0.other_object = Some(Name::Index(column));
        self.at_object(row)
    }

    /// Blames one feature of the objects.
    #[must_use]
    pub fn at_feature(mut self, index: usize) -> Self {
        self.0.feature = Some(Name::Index(index));
        self
    }

    /// Says where the error arose, such as the name of a file.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.place = format!("{place}: {}", self.0.place);
        self
    }

    /// Names the blamed objects.
    #[must_use]
    pub fn with_ids(self, ids: &[impl AsRef<str>]) -> Self {
        let is_cross = self.0.is_cross;
        let mut named = self.with_cross_ids(ids, ids);
        named.0.is_cross = is_cross;
        named
    }

    /// Names the blamed objects when rows and columns are different collections.
    #[must_use]
    pub fn with_cross_ids(mut self, rows: &[impl AsRef<str>], columns: &[impl AsRef<str>]) -> Self {
        self.0.is_cross |= matches!(self.0.other_object, Some(Name::Index(_)));
        give_name(&mut self.0.object, rows);
        give_name(&mut self.0.other_object, columns);
        self
    }

    /// Says that the blamed pair is one of other `items` than objects, such as the points of a set.
    /// It is then never given the ids of objects.
    #[must_use]
    pub fn among(mut self, items: &str) -> Self {
        if let (Some(row), Some(column)) = (self.0.object.take(), self.0.other_object.take()) {
            self.0.message = format!("{items} {row} and {column}, from 0: {}", self.0.message);
        }
        self
    }

    /// Names the blamed feature.
    #[must_use]
    pub fn with_feature_names(mut self, names: &[impl AsRef<str>]) -> Self {
        give_name(&mut self.0.feature, names);
        self
    }
}

/// What the front ends of this workspace need. It is not API.
#[doc(hidden)]
impl Error {
    /// Adds a way out, as an alternative to any earlier ones.
    #[must_use]
    pub fn or(mut self, suggestion: impl Into<Suggestion>) -> Self {
        self.0.suggestions.push(suggestion.into());
        self
    }

    /// Marks it with a cause that a front end can recognise.
    #[must_use]
    pub fn because(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// The cause that [`Error::because`] gave it.
    pub fn typed_cause(&self) -> Option<Cause> {
        self.0.cause
    }

    /// What the user can do about it.
    pub fn suggestions(&self) -> &[Suggestion] {
        &self.0.suggestions
    }

    /// The indices of the one blamed object and of the blamed feature, until they are given names.
    /// A pair is not one object.
    pub fn blamed(&self) -> (Option<usize>, Option<usize>) {
        let index = |name: &Option<Name>| match name {
            Some(Name::Index(index)) => Some(*index),
            _ => None,
        };
        let object = if self.0.other_object.is_none() { index(&self.0.object) } else { None };
        (object, index(&self.0.feature))
    }

    /// The message without its ways out.
    pub fn cause(&self) -> String {
        let Details { place, object, other_object, feature, message, .. } = &*self.0;
        let blamed = match (object, other_object, feature) {
            (Some(Name::Given(row)), Some(Name::Given(column)), _)
                if row == column && self.0.is_cross =>
            {
                format!("object {row:?}, and {column:?} of the other side: ")
            }
            (Some(row), Some(column), _) => format!("objects {row} and {column}: "),
            (Some(object), None, Some(feature)) => format!("object {object}, feature {feature}: "),
            (Some(object), None, None) => format!("object {object}: "),
            (None, _, Some(feature)) => format!("feature {feature}: "),
            (None, _, None) => String::new(),
        };
        format!("{place}{blamed}{message}")
    }

    /// The whole message, with each setting as the front end spells it.
    pub fn worded(&self, spell: Spelling<'_>) -> String {
        sentence(&self.cause(), &self.0.suggestions, spell)
    }
}

fn give_name(slot: &mut Option<Name>, names: &[impl AsRef<str>]) {
    if let Some(Name::Index(index)) = slot
        && let Some(name) = names.get(*index)
    {
        *slot = Some(Name::Given(name.as_ref().to_owned()));
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Index(index) => write!(f, "{index}"),
            Name::Given(name) => write!(f, "{name:?}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&plain_spelling))
    }
}

impl std::error::Error for Error {}

/// An [`ErrorKind::InvalidData`] error with a formatted message.
#[macro_export]
macro_rules! invalid_data {
    ($($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::InvalidData, format!($($message)*))
    };
}

/// An [`ErrorKind::InvalidParameter`] error with a formatted message.
#[macro_export]
macro_rules! invalid_parameter {
    ($($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::InvalidParameter, format!($($message)*))
    };
}

/// An [`ErrorKind::NotConverged`] error with a formatted message.
#[macro_export]
macro_rules! not_converged {
    ($($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::NotConverged, format!($($message)*))
    };
}
