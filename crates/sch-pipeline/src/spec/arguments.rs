//! The parameters that a measure declares, and the values that a spec gives them.

use sch_base::number::Number;
use sch_base::spec::Spec;
use sch_base::{Result, invalid_parameter};

use crate::dataset::Objects;

/// One parameter of a measure.
#[derive(Debug)]
pub struct Parameter {
    /// Its key.
    pub key: &'static str,
    /// Its value if the spec gives none.
    pub default: Option<&'static str>,
    /// The words that it takes.
    pub words: &'static [&'static str],
    /// Whether it takes the name of a file.
    pub takes_file: bool,
    /// If it takes a number: whether tuning keeps to whole ones, and the range of `auto`.
    pub(crate) number: Option<(bool, Auto)>,
    pub(crate) takes_fractions: bool,
}

/// The range that `auto` stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Auto {
    Between(f64, f64),
    /// These multiples of the median cost at temperature 0.
    TimesCost(f64, f64),
    /// These multiples of the inverse of the median cost, with the parameter at 1.
    OverCost(f64, f64),
    /// Multiples of a scale that the measure finds for itself.
    Scaled(fn(&Objects, &Arguments) -> Result<ScaleAndMultiples>),
}

/// A scale of the objects, and the least and the greatest multiple of it.
type ScaleAndMultiples = (f64, f64, f64);

impl Parameter {
    pub(crate) const fn number(
        key: &'static str,
        default: Option<&'static str>,
        auto: Auto,
    ) -> Self {
        Self {
            key,
            default,
            words: &[],
            takes_file: false,
            number: Some((false, auto)),
            takes_fractions: true,
        }
    }

    pub(crate) const fn whole(
        key: &'static str,
        default: Option<&'static str>,
        auto: Auto,
    ) -> Self {
        Self {
            number: Some((true, auto)),
            takes_fractions: false,
            ..Self::number(key, default, auto)
        }
    }

    /// The first word is the default.
    pub(crate) const fn word(key: &'static str, words: &'static [&'static str]) -> Self {
        Self {
            key,
            default: Some(words[0]),
            words,
            takes_file: false,
            number: None,
            takes_fractions: false,
        }
    }

    /// The name of a file, with no default.
    pub(crate) const fn file(key: &'static str) -> Self {
        Self {
            key,
            default: None,
            words: &[],
            takes_file: true,
            number: None,
            takes_fractions: false,
        }
    }

    pub(crate) const fn temperature(key: &'static str, default: &'static str) -> Self {
        Self::number(key, Some(default), Auto::TimesCost(0.003, 3.0))
    }

    fn parse(&self, text: &str, owner: &str) -> Result<Value> {
        let (key, word) =
            (self.key, self.words.iter().find(|word| word.eq_ignore_ascii_case(text)));
        match (word, self.number) {
            (Some(word), _) => Ok(Value::Word(word)),
            (_, Some(_)) if text == "none" => self.unset(owner),
            (_, Some(_)) => {
                Number::parse(text, !self.takes_fractions, owner, key).map(Value::Number)
            }
            _ if text == "auto" => Err(invalid_parameter!("{owner}: {key} is no number")
                .or(format!("name what to tune, as in {owner}:temperature=auto"))),
            _ if self.takes_file => Ok(Value::File(text.to_owned())),
            _ => Err(invalid_parameter!(
                "{owner}: {key} must be {}, not {text:?}",
                self.words.join(" or ")
            )),
        }
    }

    fn unset(&self, owner: &str) -> Result<Value> {
        self.default.map_or(Ok(Value::None), |default| self.parse(default, owner))
    }
}

#[derive(Clone, Debug)]
enum Value {
    None,
    Number(Number),
    Word(&'static str),
    File(String),
}

/// A value for each parameter of a measure.
#[derive(Clone, Debug)]
pub(crate) struct Arguments {
    owner: &'static str,
    /// Each parameter with its value and, if the spec gave it, how it was written.
    all: Vec<(&'static Parameter, Value, Option<String>)>,
}

impl Arguments {
    pub fn parse(
        spec: &Spec<'_>,
        owner: &'static str,
        parameters: &'static [Parameter],
    ) -> Result<Self> {
        let texts = spec.values_of(&Vec::from_iter(parameters.iter().map(|own| own.key)))?;
        let parse = |(own, text): (&'static Parameter, Option<&str>)| {
            let value = text.map_or_else(|| own.unset(owner), |text| own.parse(text, owner))?;
            Ok((own, value, text.map(str::to_owned)))
        };
        Ok(Self { owner, all: parameters.iter().zip(texts).map(parse).collect::<Result<_>>()? })
    }

    fn find(&self, key: &str) -> Option<&(&'static Parameter, Value, Option<String>)> {
        self.all.iter().find(|(own, ..)| own.key == key)
    }

    /// How the spec wrote a value, if it gave one.
    pub fn written(&self, key: &str) -> Option<&str> {
        self.find(key)?.2.as_deref()
    }

    /// The number of a parameter that may have none.
    pub fn optional(&self, key: &str) -> Result<Option<f64>> {
        let Some((_, Value::Number(number), _)) = self.find(key) else { return Ok(None) };
        number.fixed(self.owner, key).map(Some)
    }

    pub fn number(&self, key: &str) -> Result<f64> {
        let owner = self.owner;
        self.optional(key)?
            .ok_or_else(|| invalid_parameter!("{owner} needs its {key}, as in {owner}:{key}=3"))
    }

    pub fn word(&self, key: &str) -> Option<&'static str> {
        if let (_, Value::Word(word), _) = self.find(key)? { Some(word) } else { None }
    }

    pub fn file(&self, key: &str) -> Option<&str> {
        if let (_, Value::File(name), _) = self.find(key)? { Some(name) } else { None }
    }

    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter_map(|(own, ..)| self.file(own.key))
    }

    /// The numbers that are left for tuning.
    pub fn open(&self) -> impl Iterator<Item = (&'static Parameter, Number)> {
        self.all.iter().filter_map(|(own, value, _)| match value {
            Value::Number(number @ (Number::Auto | Number::Range(..))) => Some((*own, *number)),
            _ => None,
        })
    }

    /// Gives a parameter this number, as if the spec had.
    pub fn set(&mut self, key: &str, number: f64) {
        for (own, value, written) in self.all.iter_mut().filter(|(own, ..)| own.key == key) {
            let (is_whole, fixed) =
                (own.number.is_some_and(|(is_whole, _)| is_whole), Number::Fixed(number));
            (*value, *written) = (
                Value::Number(fixed),
                Some(if is_whole { number.to_string() } else { fixed.to_string() }),
            );
        }
    }

    /// Gives a parameter this word or, if it has no such word, this name of a file. Returns whether there is one with this key.
    pub fn set_word(&mut self, key: &str, text: &str) -> bool {
        let Some((own, value, written)) = self.all.iter_mut().find(|(own, ..)| own.key == key)
        else {
            return false;
        };
        let word = own.words.iter().find(|word| **word == text);
        (*value, *written) = (
            word.map_or_else(|| Value::File(text.to_owned()), |word| Value::Word(word)),
            Some(text.to_owned()),
        );
        word.is_some() || own.takes_file
    }

    /// The spec, with the arguments that were given. A lone word stands without its key.
    pub fn spec(&self) -> String {
        let given: Vec<String> = match &self.all[..] {
            [(own, Value::Word(word), _)] => {
                Vec::from_iter((own.default != Some(word)).then(|| (*word).to_owned()))
            }
            all => all
                .iter()
                .filter_map(|(own, _, text)| Some(format!("{}={}", own.key, text.as_ref()?)))
                .collect(),
        };
        if given.is_empty() {
            self.owner.to_owned()
        } else {
            format!("{}:{}", self.owner, given.join(","))
        }
    }
}
