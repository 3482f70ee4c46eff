//! Settings that are one of a few words.

use sch_base::invalid_parameter;
use sch_base::text::did_you_mean;

/// The choice that a word names, if one was given for the setting.
pub(crate) fn choose<T: Copy>(
    setting: &str,
    word: Option<&str>,
    choices: &[(&str, T)],
) -> sch_core::Result<Option<T>> {
    let Some(word) = word else { return Ok(None) };
    if let Some((_, choice)) = choices.iter().find(|(name, _)| *name == word) {
        return Ok(Some(*choice));
    }
    let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
    Err(invalid_parameter!("{setting} cannot be {word:?}").or(did_you_mean(word, &names)))
}
