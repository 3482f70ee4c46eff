//! What the user is told: errors, notices, what to do about them, and numbers as text.

pub(crate) mod error;
pub mod notice;
pub mod settings;
pub mod suggestions;
pub mod text;
