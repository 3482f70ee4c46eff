//! Errors and notices.

use std::fmt;

use sch_base::notice::{self, Level};
use sch_base::suggestions::Cause;
use sch_core::ErrorKind;

use crate::wording::Origin;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, with which object, and which method would mend it.
///
/// The errors of the libraries convert into it, so `?` works on both.
///
/// ```
/// use schoenberg::ErrorKind;
/// use schoenberg::prelude::*;
///
/// let unlabelled = Dataset::from_rows(&[[0.0], [1.0], [5.0]])?;
/// let error = Classifier::params().fit(&unlabelled).unwrap_err();
/// assert!(error.to_string().contains("Dataset::with_labels"));
///
/// assert_eq!(Dataset::read("no such file.csv").unwrap_err().kind(), ErrorKind::Io);
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn worded(error: &sch_core::Error, origin: Origin) -> Self {
        let budget = match error.typed_cause() {
            Some(Cause::Memory) => " (the budget is set by Context::with_memory)",
            Some(Cause::Work) => " (the budget is set by Context::with_work)",
            _ => "",
        };
        let message = error.worded(&|setting, value| origin.spell(setting, value)) + budget;
        Self { kind: error.kind(), message }
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<sch_core::Error> for Error {
    fn from(error: sch_core::Error) -> Self {
        Self::worded(&error, Origin::Memory)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// `main` and `unwrap` print this form, so it leaves the quotes in the message unescaped.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}

/// A note or a warning about a result that stands. It displays as its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    is_warning: bool,
    message: String,
}

impl Notice {
    /// Each distinct notice, in its order.
    pub(crate) fn all<'a>(
        notices: impl IntoIterator<Item = &'a notice::Notice>,
        origin: Origin,
    ) -> Vec<Self> {
        let mut distinct = Vec::new();
        for notice in notices {
            let worded = Self {
                is_warning: notice.level == Level::Warning,
                message: notice.worded(&|setting, value| origin.spell(setting, value)),
            };
            if !distinct.contains(&worded) {
                distinct.push(worded);
            }
        }
        distinct
    }

    /// Whether the result may not be what was meant. Otherwise this is only a note.
    pub fn is_warning(&self) -> bool {
        self.is_warning
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
