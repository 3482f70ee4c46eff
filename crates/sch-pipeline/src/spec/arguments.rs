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
    /// The range of `auto`. Every parameter that takes a number has one, and no other.
    pub(crate) auto: Option<Auto>,
    /// Whether tuning tries whole numbers alone.
    pub(crate) is_tuned_whole: bool,
    /// Whether a spec may give a number that is not whole.
    pub(crate) takes_fractions: bool,
    /// Whether its number is estimated from the objects, if the spec gives none.
    pub(crate) is_estimated: bool,
}

/// The range that `auto` stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Auto {
    /// From the first number to the second.
    Between(f64, f64),
    /// These multiples of the median cost at temperature 0.
    TimesCost(f64, f64),
    /// These multiples of the inverse of the median cost, with the parameter at 1.
    OverCost(f64, f64),
    /// Multiples of a scale that the measure finds for itself.
    Scaled(fn(&Objects, &Arguments) -> Result<ScaleAndMultiples>),
}

/// A scale of the objects, and the least and the greatest multiple of it.
pub(crate) type ScaleAndMultiples = (f64, f64, f64);

impl Parameter {
    /// A parameter that takes nothing yet.
    const fn new(key: &'static str, default: Option<&'static str>) -> Self {
        Self {
            key,
            default,
            words: &[],
            takes_file: false,
            auto: None,
            is_tuned_whole: false,
            takes_fractions: false,
            is_estimated: false,
        }
    }

    /// Any number.
    pub(crate) const fn number(
        key: &'static str,
        default: Option<&'static str>,
        auto: Auto,
    ) -> Self {
        Self { auto: Some(auto), takes_fractions: true, ..Self::new(key, default) }
    }

    /// A whole number.
    pub(crate) const fn whole(
        key: &'static str,
        default: Option<&'static str>,
        auto: Auto,
    ) -> Self {
        Self { auto: Some(auto), is_tuned_whole: true, ..Self::new(key, default) }
    }

    /// A temperature, which is tuned over three decades about the costs.
    pub(crate) const fn temperature(key: &'static str, default: &'static str) -> Self {
        Self::number(key, Some(default), Auto::TimesCost(0.003, 3.0))
    }

    /// One of these words, of which the first is the default.
    pub(crate) const fn word(key: &'static str, words: &'static [&'static str]) -> Self {
        Self { words, ..Self::new(key, Some(words[0])) }
    }

    /// The name of a file, with no default.
    pub(crate) const fn file(key: &'static str) -> Self {
        Self::new(key, None).or_file()
    }

    /// Any text that is none of its words is the name of a file.
    pub(crate) const fn or_file(self) -> Self {
        Self { takes_file: true, ..self }
    }

    pub(crate) const fn without_default(self) -> Self {
        Self { default: None, ..self }
    }

    /// The measure estimates it from the objects, if the spec gives no number.
    pub(crate) const fn estimated(self) -> Self {
        Self { is_estimated: true, ..self }
    }

    /// `measure` is the name with which an error starts.
    fn parse(&self, text: &str, measure: &str) -> Result<Value> {
        let key = self.key;
        if let Some(word) = self.words.iter().find(|word| word.eq_ignore_ascii_case(text)) {
            return Ok(Value::Word(word));
        }
        let takes_number = self.auto.is_some();
        if takes_number && text == "none" {
            return self.default_value(measure);
        }
        if takes_number {
            return Number::parse(text, !self.takes_fractions, measure, key).map(Value::Number);
        }
        if text == "auto" {
            return Err(invalid_parameter!("{measure}: {key} is no number")
                .or(format!("name what to tune, as in {measure}:temperature=auto")));
        }
        if self.takes_file {
            return Ok(Value::File(text.to_owned()));
        }
        let words = self.words.join(" or ");
        Err(invalid_parameter!("{measure}: {key} must be {words}, not {text:?}"))
    }

    fn default_value(&self, measure: &str) -> Result<Value> {
        self.default.map_or(Ok(Value::None), |default| self.parse(default, measure))
    }
}

#[derive(Clone, Debug)]
enum Value {
    None,
    Number(Number),
    Word(&'static str),
    File(String),
}

/// A parameter with its value.
#[derive(Clone, Debug)]
struct Argument {
    parameter: &'static Parameter,
    value: Value,
    /// How the spec wrote the value, if it gave one.
    written: Option<String>,
}

impl Argument {
    /// `KEY=VALUE`, if the spec gave a value.
    fn as_written(&self) -> Option<String> {
        Some(format!("{}={}", self.parameter.key, self.written.as_ref()?))
    }
}

/// A value for each parameter of a measure.
#[derive(Clone, Debug)]
pub(crate) struct Arguments {
    measure_name: &'static str,
    all: Vec<Argument>,
}

impl Arguments {
    pub fn parse(
        spec: &Spec<'_>,
        measure_name: &'static str,
        parameters: &'static [Parameter],
    ) -> Result<Self> {
        let keys = Vec::from_iter(parameters.iter().map(|parameter| parameter.key));
        let mut all = Vec::with_capacity(parameters.len());
        for (parameter, text) in parameters.iter().zip(spec.values_of(&keys)?) {
            let value = match text {
                Some(text) => parameter.parse(text, measure_name)?,
                None => parameter.default_value(measure_name)?,
            };
            all.push(Argument { parameter, value, written: text.map(str::to_owned) });
        }
        Ok(Self { measure_name, all })
    }

    pub fn measure_name(&self) -> &'static str {
        self.measure_name
    }

    fn find(&self, key: &str) -> Option<&Argument> {
        self.all.iter().find(|argument| argument.parameter.key == key)
    }

    fn find_mut(&mut self, key: &str) -> Option<&mut Argument> {
        self.all.iter_mut().find(|argument| argument.parameter.key == key)
    }

    /// How the spec wrote a value, if it gave one.
    pub fn written(&self, key: &str) -> Option<&str> {
        self.find(key)?.written.as_deref()
    }

    /// The number of a parameter that may have none. It is an error if it is left for tuning.
    pub fn optional(&self, key: &str) -> Result<Option<f64>> {
        match self.find(key).map(|argument| &argument.value) {
            Some(Value::Number(number)) => number.fixed(self.measure_name, key).map(Some),
            _ => Ok(None),
        }
    }

    /// The number of a parameter that must have one.
    pub fn number(&self, key: &str) -> Result<f64> {
        let name = self.measure_name;
        self.optional(key)?
            .ok_or_else(|| invalid_parameter!("{name} needs its {key}, as in {name}:{key}=3"))
    }

    pub fn word(&self, key: &str) -> Option<&'static str> {
        if let Value::Word(word) = self.find(key)?.value { Some(word) } else { None }
    }

    pub fn file(&self, key: &str) -> Option<&str> {
        if let Value::File(name) = &self.find(key)?.value { Some(name) } else { None }
    }

    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter_map(|argument| self.file(argument.parameter.key))
    }

    /// The numbers that are left for tuning.
    pub fn open(&self) -> impl Iterator<Item = (&'static Parameter, Number)> {
        self.all.iter().filter_map(|argument| match argument.value {
            Value::Number(number @ (Number::Auto | Number::Range(..))) => {
                Some((argument.parameter, number))
            }
            _ => None,
        })
    }

    /// Refuses a number that is left for tuning.
    pub fn require_fixed(&self) -> Result<()> {
        for (parameter, number) in self.open() {
            number.fixed(self.measure_name, parameter.key)?;
        }
        Ok(())
    }

    /// Gives a parameter this number, as if the spec had.
    pub fn set(&mut self, key: &str, number: f64) {
        let Some(argument) = self.find_mut(key) else { return };
        let fixed = Number::Fixed(number);
        let is_whole = argument.parameter.is_tuned_whole;
        argument.written = Some(if is_whole { number.to_string() } else { fixed.to_string() });
        argument.value = Value::Number(fixed);
    }

    /// Gives a parameter this word or, if it has no such word, this name of a file. Returns whether
    /// there is such a parameter, and it takes that.
    pub fn set_word(&mut self, key: &str, text: &str) -> bool {
        let Some(argument) = self.find_mut(key) else { return false };
        let word = argument.parameter.words.iter().copied().find(|word| *word == text);
        argument.value = word.map_or_else(|| Value::File(text.to_owned()), Value::Word);
        argument.written = Some(text.to_owned());
        word.is_some() || argument.parameter.takes_file
    }

    /// The spec, with the arguments that were given. The word of a lone parameter stands without
    /// its key, and is left out if it is the default.
    pub fn spec(&self) -> String {
        let name = self.measure_name;
        if let [Argument { parameter, value: Value::Word(word), .. }] = &self.all[..] {
            let is_default = parameter.default == Some(word);
            return if is_default { name.to_owned() } else { format!("{name}:{word}") };
        }
        let given = Vec::from_iter(self.all.iter().filter_map(Argument::as_written));
        if given.is_empty() { name.to_owned() } else { format!("{name}:{}", given.join(",")) }
    }
}
