//! The grammar `name`, `name:value` and `name:key=value,key=value`.

use crate::invalid_parameter;
use crate::messages::error::{Error, Result};
use crate::messages::text::did_you_mean;

/// A parsed spec. Names and keys are in lower case.
#[derive(Debug)]
pub struct Spec<'a> {
    name: String,
    arguments: &'a str,
}

impl<'a> Spec<'a> {
    /// Splits the name from the arguments.
    pub fn new(text: &'a str) -> Self {
        let (name, arguments) = text.split_once(':').unwrap_or((text, ""));
        Self { name: name.trim().to_lowercase(), arguments: arguments.trim() }
    }

    /// The part before the colon.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The part after the colon.
    pub fn arguments(&self) -> &'a str {
        self.arguments
    }

    /// The error for a name that is none of the `known` ones.
    pub fn unknown(&self, what: &str, known: &[&str]) -> Error {
        invalid_parameter!("unknown {what} {:?}; {}", self.name, did_you_mean(&self.name, known))
    }

    /// The one of `choices` that has this name, and no parameter.
    pub fn choose<T: Clone>(
        &self,
        what: &str,
        choices: &[T],
        name: fn(&T) -> &'static str,
    ) -> Result<T> {
        let Some(chosen) = choices.iter().find(|choice| name(choice) == self.name) else {
            return Err(self.unknown(what, &choices.iter().map(name).collect::<Vec<_>>()));
        };
        // This refuses any argument.
        self.values([])?;
        Ok(chosen.clone())
    }

    /// The value given for each of `keys`. A first argument with no key goes to the first key.
    pub fn values<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<&'a str>; N]> {
        self.values_of(&keys).map(|values| std::array::from_fn(|k| values[k]))
    }

    /// Like [`Spec::values`], for any number of keys.
    pub fn values_of(&self, keys: &[&str]) -> Result<Vec<Option<&'a str>>> {
        let name = &self.name;
        let mut values = vec![None; keys.len()];
        if self.arguments.is_empty() {
            return Ok(values);
        }
        if keys.is_empty() {
            return Err(invalid_parameter!("{name} takes no parameter"));
        }
        for (position, argument) in self.arguments.split(',').enumerate() {
            let (key, value) = match argument.split_once('=') {
                Some((key, value)) => (key.trim().to_lowercase(), value),
                None if position == 0 => (keys[0].to_owned(), argument),
                None => {
                    return Err(invalid_parameter!(
                        "{name}: {argument:?} needs a key, as in {}=1; decimals take a point",
                        keys[keys.len() - 1]
                    ));
                }
            };
            let slot = keys.iter().position(|known| *known == key).ok_or_else(|| {
                invalid_parameter!("{name} has no parameter {key:?}; {}", did_you_mean(&key, keys))
            })?;
            if values[slot].replace(value.trim()).is_some() {
                return Err(invalid_parameter!("{name}: {key} is given twice"));
            }
        }
        Ok(values)
    }

    /// Like [`Spec::values`], for parameters that are all numbers.
    pub fn numbers<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<f64>; N]> {
        let mut numbers = [None; N];
        for ((number, text), key) in numbers.iter_mut().zip(self.values(keys)?).zip(keys) {
            if let Some(text) = text {
                let fault =
                    |_| invalid_parameter!("{}: {key} must be a number, not {text:?}", self.name);
                *number = Some(text.parse().map_err(fault)?);
            }
        }
        Ok(numbers)
    }
}
