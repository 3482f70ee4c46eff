//! The numbers in specs that are to be tuned: `auto`, or `LOW..HIGH`.

use std::ops::Range;

use sch_base::invalid_parameter;
use sch_base::text::Exact;
use sch_core::Result;

/// A place in one of the specs.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    /// The position of the spec.
    pub spec: usize,
    span: Range<usize>,
    pub name: String,
    pub key: String,
    /// Nothing for `auto`.
    pub range: Option<(f64, f64)>,
}

impl Slot {
    fn at(
        spec: usize,
        text: &str,
        span: Range<usize>,
        name: &str,
        key: &str,
    ) -> Result<Option<Self>> {
        let value = text[span.clone()].trim();
        let (name, key) = (name.trim().to_lowercase(), key.trim().to_lowercase());
        let ends = value
            .split_once("..")
            .and_then(|(low, high)| Some((low.parse::<f64>().ok()?, high.parse::<f64>().ok()?)));
        let slot = Self { spec, span, name, key, range: ends };
        match ends {
            None if value.eq_ignore_ascii_case("auto") => Ok(Some(slot)),
            None => Ok(None),
            Some((low, high))
                if low < high
                    && (high - low).is_finite()
                    && (low > 0.0 || high < 0.0 || low == 0.0 && slot.is_whole()) =>
            {
                Ok(Some(slot))
            }
            Some(_) => Err(invalid_parameter!(
                "{}: {value} is no range of log-spaced values; it must rise, and not reach 0, as in 0.01..100",
                slot.name
            )),
        }
    }

    pub fn is_whole(&self) -> bool {
        ["band", "orders", "total", "k"].contains(&self.key.as_str())
    }

    pub fn title(&self) -> String {
        format!("{} of {}", self.key, self.name)
    }
}

/// The slots of `name:key=value,key=value`, in which a first value needs no key.
pub(super) fn of_parameters(spec: usize, text: &str, first_key: &str) -> Result<Vec<Slot>> {
    let Some((name, arguments)) = text.split_once(':') else { return Ok(Vec::new()) };
    let (mut slots, mut start) = (Vec::new(), name.len() + 1);
    for argument in arguments.split(',') {
        let (key, value) = argument.split_once('=').unwrap_or((first_key, argument));
        let end = start + argument.len();
        slots.extend(Slot::at(spec, text, end - value.len()..end, name, key)?);
        start = end + 1;
    }
    match slots.iter().find(|slot| ["mode", "matrix", "ground"].contains(&slot.key.as_str())) {
        Some(Slot { key, .. }) => Err(invalid_parameter!(
            "{name}: {key} is no number; name what to tune, as in {name}:temperature=auto"
        )),
        None => Ok(slots),
    }
}

/// The slots among a transformation's parameters and weights.
pub(super) fn of_transformation(spec: usize, text: &str) -> Result<Vec<Slot>> {
    let (mut slots, mut start, mut closing) = (Vec::new(), 0, None);
    for (end, character) in text.char_indices().chain([(text.len(), ' ')]) {
        let word = &text[start..end];
        let in_exponent = matches!(word.as_bytes(), [.., b'0'..=b'9' | b'.', b'e' | b'E']);
        match (closing, character) {
            (Some(awaited), _) => closing = (character != awaited).then_some(awaited),
            (_, '"') => closing = Some('"'),
            (_, '[') => closing = Some(']'),
            (_, '+') if in_exponent => continue,
            (_, ' ') if word.ends_with(':') && end < text.len() => continue,
            (_, '*') => slots.extend(Slot::at(spec, text, start..end, "the mixture", "weight")?),
            (_, '+' | '(' | ')' | ' ') => {
                if let Some((name, _)) =
                    word.split_once(':').filter(|(name, _)| !name.eq_ignore_ascii_case("density"))
                {
                    let value = start + word.rfind([':', '=']).map_or(0, |sign| sign + 1);
                    slots.extend(Slot::at(spec, text, value..end, name, "a")?);
                }
            }
            _ => continue,
        }
        start = text.len().min(end + character.len_utf8());
    }
    Ok(slots)
}

/// The spec with a number in each of its slots, which come in order.
pub(super) fn fill<'a>(text: &str, values: impl Iterator<Item = (&'a Slot, f64)>) -> String {
    let (mut filled, mut done) = (String::new(), 0);
    for (slot, value) in values {
        filled += &text[done..slot.span.start];
        filled += &if slot.is_whole() { value.to_string() } else { Exact(value).to_string() };
        done = slot.span.end;
    }
    filled + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_found_where_numbers_stand() {
        for (text, filled) in [
            ("gaussian:auto", "gaussian:7"),
            (
                "auto*log:a=1e-2..1e+2+0.1..9*(power: AUTO then sine)",
                "7*log:a=7+7*(power:7 then sine)",
            ),
            (
                "density:auto+density:\"a log:auto é\"+measure:[atom 1 2]",
                "density:auto+density:\"a log:auto é\"+measure:[atom 1 2]",
            ),
        ] {
            assert_eq!(
                fill(text, of_transformation(0, text).unwrap().iter().map(|slot| (slot, 7.0))),
                filled
            );
        }
        let text = "dtw:0..9,temperature=auto,ground=../a.csv";
        let slots = of_parameters(0, text, "band").unwrap();
        assert_eq!(
            fill(text, slots.iter().zip([1.0, 0.5])),
            "dtw:1,temperature=0.5,ground=../a.csv"
        );
        assert!(
            ["log:0..1", "log:2..1", "log:-1..1", "log:1..inf"]
                .iter()
                .all(|text| of_transformation(0, text).is_err())
        );
    }
}
