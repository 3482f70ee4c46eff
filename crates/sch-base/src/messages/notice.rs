//! What the user should know about a result that stands.

use super::error::Error;
use super::suggestions::{Spelling, Suggestion, sentence};

/// How much a [`Notice`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The result is as asked for, but there is more to know.
    Note,
    /// The result may not be what the user meant.
    Warning,
}

/// A note or a warning, with its cause and its ways out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// How much it matters.
    pub level: Level,
    cause: String,
    suggestions: Vec<Suggestion>,
}

impl Notice {
    /// A note.
    pub fn note(cause: impl Into<String>) -> Self {
        Self { level: Level::Note, cause: cause.into(), suggestions: Vec::new() }
    }

    /// A warning.
    pub fn warning(cause: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::note(cause) }
    }

    /// A warning that something failed, with the error's own cause and ways out.
    pub fn of_error(what: &str, error: &Error) -> Self {
        Self {
            suggestions: error.suggestions().to_vec(),
            ..Self::warning(format!("{what}: {}", error.cause()))
        }
    }

    /// Adds a way out, as an alternative to any earlier ones.
    #[must_use]
    pub fn or(mut self, suggestion: impl Into<Suggestion>) -> Self {
        self.suggestions.push(suggestion.into());
        self
    }

    /// Says where it arose, such as the name of a file.
    #[must_use]
    pub fn within(self, place: &str) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    /// The whole message, with each setting as the front end spells it.
    pub fn worded(&self, spell: Spelling<'_>) -> String {
        sentence(&self.cause, &self.suggestions, spell)
    }
}
