//! Specs: reading and writing a transformation as text.
//!
//! The parser is a recursive descent, with a method for each rule of this grammar:
//!
//! ```text
//! composition = mixture { "then" mixture }
//! mixture     = term { "+" term }
//! term        = [ weight "*" ] ( "(" composition ")" | "measure:[" parts "]" | name [ ":" arguments ] )
//! ```

use std::fmt;
use std::str::FromStr;

use sch_base::number::Number;
use sch_base::spec::Spec;
use sch_base::text::Exact;
use sch_base::{Error, Result, invalid_parameter};

use crate::closed::Closed;
use crate::expression::{Expression, MIXTURE, Term};
use crate::measure_text;
use crate::spectral::SpectralMeasure;
use crate::transform::{DEEPEST_NESTING, Node, Transform};

/// The characters of unexpected text that a message shows.
const MOST_QUOTED: usize = 30;

impl FromStr for Transform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse_file = |_: &str| {
            Err(invalid_parameter!("density:FILE needs a front end that reads files")
                .or("use Transform::from_measure"))
        };
        Expression::parse(text, &refuse_file)?.build()
    }
}

impl Expression {
    /// Parses a spec that may have `density:NAME` in it, for which `load` gives the measure.
    /// A name with spaces or operators goes in double quotes.
    ///
    /// # Errors
    /// If the spec is wrong, `load` fails, or a measure is not valid.
    pub fn parse(text: &str, load: &dyn Fn(&str) -> Result<SpectralMeasure>) -> Result<Self> {
        let mut parser = Parser { rest: text, depth: 0, load };
        let term = parser.composition()?;
        match parser.rest.trim() {
            "" => Ok(Self(term)),
            _ => Err(parser.expected("\"+\" or \"then\"")),
        }
    }
}

struct Parser<'a> {
    /// The text that is still to be read.
    rest: &'a str,
    /// The parentheses that are open.
    depth: usize,
    load: &'a dyn Fn(&str) -> Result<SpectralMeasure>,
}

impl<'a> Parser<'a> {
    fn composition(&mut self) -> Result<Term> {
        let mut stages = vec![self.mixture()?];
        while self.eat("then") {
            stages.push(self.mixture()?);
        }
        Ok(if stages.len() == 1 { stages.remove(0) } else { Term::Composition(stages) })
    }

    fn mixture(&mut self) -> Result<Term> {
        let mut terms = vec![self.term()?];
        while self.eat("+") {
            terms.push(self.term()?);
        }
        Ok(Term::Mixture(terms))
    }

    /// A term of a mixture, with its weight.
    fn term(&mut self) -> Result<(Number, Term)> {
        let mut weight = Number::Fixed(1.0);
        let mut word = self.word();
        if self.eat("*") {
            weight = parse_weight(word)?;
            word = self.word();
        }
        if word.is_empty() {
            return Ok((weight, self.group()?));
        }
        let spec = Spec::new(word);
        let term = match spec.name() {
            "measure" => self.measure(&spec)?,
            "density" => self.density(&spec)?,
            _ => parse_closed_form(&spec)?,
        };
        Ok((weight, term))
    }

    /// A composition in parentheses.
    fn group(&mut self) -> Result<Term> {
        if !self.eat("(") {
            return Err(self.expected("a transformation such as power:0.5"));
        }
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(invalid_parameter!("parentheses may nest at most {DEEPEST_NESTING} deep"));
        }
        let group = self.composition()?;
        self.depth -= 1;
        if self.eat(")") { Ok(group) } else { Err(self.expected("\")\"")) }
    }

    /// The parts in brackets that follow `measure:`.
    fn measure(&mut self, spec: &Spec<'_>) -> Result<Term> {
        let has_parts = spec.arguments().is_empty() && self.eat("[");
        if !has_parts {
            return Err(invalid_parameter!("measure needs its parts, as in measure:[atom 1 2]"));
        }
        let parts = self.until(']')?;
        let transform = Transform::from_measure(&measure_text::parse(parts)?)?;
        Ok(Term::Integral(transform, format!("measure:[{parts}]")))
    }

    /// `density:NAME` or `density:"NAME"`.
    fn density(&mut self, spec: &Spec<'_>) -> Result<Term> {
        let is_quoted = spec.arguments().is_empty() && self.eat("\"");
        let name = if is_quoted { self.until('"')? } else { spec.arguments() };
        if name.is_empty() {
            return Err(invalid_parameter!("density needs a file, as in density:g.csv"));
        }
        let transform = (self.load)(name)
            .and_then(|measure| Transform::from_measure(&measure))
            .map_err(|error| error.within(name))?;
        let quote = if is_quoted { "\"" } else { "" };
        Ok(Term::Integral(transform, format!("density:{quote}{name}{quote}")))
    }

    /// Takes the text up to the next operator or space.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.char_indices().find(|&(at, next)| ends_word(&text[..at], next));
        let (word, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        self.rest = rest;
        word
    }

    /// Takes the text up to a closing character, and skips that.
    fn until(&mut self, closing: char) -> Result<&'a str> {
        let missing = || invalid_parameter!("the transformation lacks a closing {closing}");
        let (inside, rest) = self.rest.split_once(closing).ok_or_else(missing)?;
        self.rest = rest;
        Ok(inside)
    }

    /// Skips the token if it comes next, and returns whether it did.
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.trim().chars().take(MOST_QUOTED).collect::<String>().as_str() {
            "" => invalid_parameter!("the transformation ends where {what} should follow"),
            found => invalid_parameter!("the transformation has {found:?} where {what} should be"),
        }
    }
}

/// The `+` of an exponent, as in `1e+3`, and a space after a colon belong to the word.
fn ends_word(word: &str, next: char) -> bool {
    match next {
        '+' => !matches!(word.as_bytes(), [.., b'0'..=b'9' | b'.', b'e' | b'E']),
        '*' | '(' | ')' | '[' | '"' => true,
        _ => next.is_whitespace() && !word.ends_with(':'),
    }
}

fn parse_weight(word: &str) -> Result<Number> {
    let parsed = Number::parse(word, false, MIXTURE, "weight");
    // A faulty range keeps the message that says what is wrong with it.
    if parsed.is_err() && !word.contains("..") {
        return Err(invalid_parameter!("{word:?} is no weight; write a term as in 2*log:1"));
    }
    parsed
}

fn parse_closed_form(spec: &Spec<'_>) -> Result<Term> {
    let families = Closed::families(1.0);
    let Some(&family) = families.iter().find(|family| family.name() == spec.name()) else {
        let names = [&families.map(Closed::name)[..], &["density", "measure"]].concat();
        return Err(spec.unknown("transformation", &names));
    };
    if family.parameter().is_none() {
        let [] = spec.values([])?;
        return Ok(Term::Closed(family, None));
    }
    let name = family.name();
    let [Some(text)] = spec.values(["a"])? else {
        return Err(invalid_parameter!("{name} needs its parameter, as in {name}:0.5"));
    };
    Ok(Term::Closed(family, Some(Number::parse(text, false, name, "a")?)))
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Node::Closed(closed) => match closed.parameter() {
                Some(a) => write!(f, "{}:{}", closed.name(), Exact(a)),
                None => f.write_str(closed.name()),
            },
            Node::Measure(prepared) => measure_text::write(&prepared.plain, f),
            Node::Mixture(terms) => write_mixture(terms, f),
            Node::Composition(stages) => write_composition(stages, f),
        }
    }
}

fn write_mixture(terms: &[(f64, Transform)], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (k, (weight, part)) in terms.iter().enumerate() {
        if k > 0 {
            f.write_str("+")?;
        }
        if *weight != 1.0 {
            write!(f, "{}*", Exact(*weight))?;
        }
        // Unlike `write!`, calling `fmt` passes on the alternate flag.
        if matches!(part.0, Node::Mixture(_) | Node::Composition(_)) {
            f.write_str("(")?;
            fmt::Display::fmt(part, f)?;
            f.write_str(")")?;
        } else {
            fmt::Display::fmt(part, f)?;
        }
    }
    Ok(())
}

fn write_composition(stages: &[Transform], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (k, stage) in stages.iter().enumerate() {
        if k > 0 {
            f.write_str(" then ")?;
        }
        fmt::Display::fmt(stage, f)?;
    }
    Ok(())
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transform({self:#})")
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Transform {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Transform {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
