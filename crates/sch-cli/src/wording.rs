//! Errors and notices in the command's own words.

use sch_base::Error;
use sch_base::suggestions::{Cause, Setting};
use sch_pipeline::settings;

/// The flag for a setting, with its value as a shell takes it.
pub fn spell(setting: Setting, value: &str) -> Option<String> {
    let flag = match setting {
        settings::AXES => "--dims".to_owned(),
        settings::SAVE => "the --save of mds, classify, regress or cluster".to_owned(),
        settings::CHECK => "sch check".to_owned(),
        settings::CLASSIFY => "classify".to_owned(),
        _ => format!("--{}", setting.name()),
    };
    if value.is_empty() {
        return Some(flag);
    }
    Some(format!("{flag} {}", quoted(value, "_-.,:=/")))
}

/// A value as a shell takes it: in quotes, unless it has only letters, digits and these `plain` marks.
pub fn quoted(value: &str, plain: &str) -> String {
    if value.chars().all(|c| c.is_alphanumeric() || plain.contains(c)) {
        return value.to_owned();
    }
    format!("'{}'", value.replace('\'', r"'\''"))
}

/// The same for the second input of `relate`, which has only some of the settings.
pub fn spell_for_other(setting: Setting, value: &str) -> Option<String> {
    match setting {
        settings::MEASURE
        | settings::PREPARE
        | settings::INPUT
        | settings::IDS
        | settings::FEATURES => Some(spell(setting, value)?.replacen("--", "--other-", 1)),
        settings::DROP => Some("the other columns as --other-features".to_owned()),
        _ => None,
    }
}

pub fn of_error(error: &Error) -> String {
    let budget = match error.typed_cause() {
        Some(Cause::Memory) => " (the budget is set by --memory)",
        Some(Cause::Work) => " (the budget is set by --work)",
        _ => "",
    };
    error.worded(&spell) + budget
}

/// Text from a file, made safe for a terminal: control characters are escaped, and it is cut after
/// `most` characters.
pub fn printable(text: &str, most: usize) -> String {
    let mut safe = String::new();
    for character in text.chars().take(most) {
        // The overrides of direction would reorder the rest of the line.
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    if text.chars().nth(most).is_some() { safe + "…" } else { safe }
}
