//! Numbers and names as messages show them.

use std::borrow::Cow;
use std::fmt;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The text in Unicode's composed form (NFC), in which names that print alike are equal.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// The text in lower case, and with plain letters for full-width ones and ligatures (NFKC).
pub fn folded(text: &str) -> String {
    text.nfkc().collect::<String>().to_lowercase()
}

/// A size in binary units.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub f64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 6] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"];
        let power = ((self.0.max(1.0).log2() / 10.0) as usize).min(UNITS.len() - 1);
        let size = self.0 / 1024f64.powi(power as i32);
        write!(f, "{} {}", Exact((size * 10.0).round() / 10.0), UNITS[power])
    }
}

/// The shortest text that reads back as this number, with an exponent if it is large or tiny.
#[derive(Clone, Copy, Debug)]
pub struct Exact(pub f64);

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-4..1e9).contains(&self.0.abs()) {
            write!(f, "{}", self.0)
        } else {
            write!(f, "{:e}", self.0)
        }
    }
}

/// A number rounded to four significant digits.
#[derive(Clone, Copy, Debug)]
pub struct Rounded(pub f64);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = format!("{:.3e}", self.0).parse().unwrap_or(self.0);
        f.pad(&Exact(rounded).to_string())
    }
}

/// Advice for a wrong name: the most similar known one, or else a list of the known ones.
pub fn did_you_mean(wrong: &str, known: &[impl AsRef<str>]) -> String {
    const MOST_LISTED: usize = 20;
    /// The Jaro-Winkler similarity above which a name is offered as the one that was meant.
    const LIKELY_MEANT: f64 = 0.85;
    /// Only the start of a very long name is compared, which bounds the time.
    const MOST_COMPARED: usize = 64;
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let wrong: String = wrong.to_lowercase().chars().take(MOST_COMPARED).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "there is none to choose from".to_owned(),
        Some(best) if likeness(best) > LIKELY_MEANT => format!("did you mean {best:?}?"),
        _ if known.len() > MOST_LISTED => {
            format!("choose from {}, …", known[..MOST_LISTED].join(", "))
        }
        _ => format!("choose from {}", known.join(", ")),
    }
}

/// `"1 axis"`, `"2 axes"`.
pub fn counted(count: usize, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// A share as a percentage that does not round a small one to nothing.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}
