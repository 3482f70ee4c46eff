//! Errors and notices in the command's own words.

use sch_base::Error;
use sch_base::suggestions::{Cause, Setting};

/// The flag for a setting, with its value as a shell takes it.
pub fn spell(setting: Setting, value: &str) -> Option<String> {
    let flag = match setting {
        Setting::Input => "--input",
        Setting::Format => "--format",
        Setting::Encoding => "--encoding",
        Setting::Sheet => "--sheet",
        Setting::Header => "--header",
        Setting::Decimal => "--decimal",
        Setting::Transpose => "--transpose",
        Setting::Ids => "--ids",
        Setting::Labels => "--labels",
        Setting::Group => "--group",
        Setting::Long => "--long",
        Setting::Repeats => "--repeats",
        Setting::Missing => "--missing",
        Setting::Features => "--features",
        Setting::Drop => "--drop",
        Setting::Where => "--where",
        Setting::Metadata => "--metadata",
        Setting::MetadataSheet => "--metadata-sheet",
        Setting::Join => "--join",
        Setting::Absent => "--absent",
        Setting::Prepare => "--prepare",
        Setting::OtherPrepare => "--other-prepare",
        Setting::Measure => "--measure",
        Setting::Geometry => "--geometry",
        Setting::Repair => "--repair",
        Setting::Transform => "--transform",
        Setting::Strata => "--strata",
        Setting::Units => "--units",
        Setting::Colour => "--colour",
        Setting::Taxonomy => "--taxonomy",
        Setting::Axes => "--dims",
        Setting::Stress => "--stress",
        Setting::Solver => "--solver",
        Setting::Target => "--target",
        Setting::Pattern => "--pattern",
        Setting::Save => "the --save of mds, classify, regress or cluster",
        Setting::Check => "sch check",
        Setting::Classify => "classify",
    };
    if value.is_empty() {
        return Some(flag.to_owned());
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
    use Setting::{Features, Ids, Input, Measure, Prepare};
    match setting {
        Measure | Prepare | Input | Ids | Features => {
            Some(spell(setting, value)?.replacen("--", "--other-", 1))
        }
        Setting::Drop => Some("the other columns as --other-features".to_owned()),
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
