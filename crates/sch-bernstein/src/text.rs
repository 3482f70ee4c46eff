//! Specs: reading and writing a transformation as text.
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
use crate::expression::{Expression, MIXTURE, Term, family_name};
use crate::measure_text;
use crate::spectral::SpectralMeasure;
use crate::transform::{DEEPEST_NESTING, Node, Transform};

impl FromStr for Transform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unread = |_: &str| {
            Err(invalid_parameter!("density:FILE needs a front end that reads files")
                .or("use Transform::from_measure"))
        };
        Expression::parse(text, &unread)?.build()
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
    rest: &'a str,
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

    fn term(&mut self) -> Result<(Number, Term)> {
        let (mut weight, mut word) = (Number::Fixed(1.0), self.word());
        if self.eat("*") {
            let fault = |_| invalid_parameter!("{word:?} is no weight; write a term as in 2*log:1");
            let parsed = Number::parse(word, false, MIXTURE, "weight");
            weight = if word.contains("..") { parsed } else { parsed.map_err(fault) }?;
            word = self.word();
        }
        if !word.is_empty() {
            return Ok((weight, self.named(&Spec::new(word))?));
        }
        if !self.eat("(") {
            return Err(self.expected("a transformation such as power:0.5"));
        }
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(invalid_parameter!("parentheses may nest at most {DEEPEST_NESTING} deep"));
        }
        let group = self.composition()?;
        self.depth -= 1;
        if self.eat(")") { Ok((weight, group)) } else { Err(self.expected("\")\"")) }
    }

    fn named(&mut self, spec: &Spec<'_>) -> Result<Term> {
        match spec.name() {
            "measure" if spec.arguments().is_empty() && self.eat("[") => {
                let parts = self.until(']')?;
                let transform = Transform::from_measure(&measure_text::parse(parts)?)?;
                return Ok(Term::Integral(transform, format!("measure:[{parts}]")));
            }
            "measure" => {
                return Err(invalid_parameter!(
                    "measure needs its parts, as in measure:[atom 1 2]"
                ));
            }
            "density" => {
                let quoted = spec.arguments().is_empty() && self.eat("\"");
                let name = if quoted { self.until('"')? } else { spec.arguments() };
                if name.is_empty() {
                    return Err(invalid_parameter!("density needs a file, as in density:g.csv"));
                }
                let transform =
                    (self.load)(name).and_then(|measure| Transform::from_measure(&measure));
                let quote = if quoted { "\"" } else { "" };
                let transform = transform.map_err(|error| error.within(name))?;
                return Ok(Term::Integral(transform, format!("density:{quote}{name}{quote}")));
            }
            _ => {}
        }
        let names = Closed::families(1.0).map(|family| family.parts().0);
        let Some(family) = names.iter().position(|name| *name == spec.name()) else {
            return Err(
                spec.unknown("transformation", &[&names[..], &["density", "measure"]].concat())
            );
        };
        if Closed::families(1.0)[family].parts().1.is_none() {
            return spec.values([]).map(|_| Term::Closed(family, None));
        }
        let name = family_name(family);
        let missing = || invalid_parameter!("{name} needs its parameter, as in {name}:0.5");
        let a = Number::parse(spec.values(["a"])?[0].ok_or_else(missing)?, false, name, "a")?;
        Ok(Term::Closed(family, Some(a)))
    }

    /// The text up to the next operator. The `+` of an exponent, as in `1e+3`, is none.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let ends = |&(k, c): &(usize, char)| match c {
            '+' => !matches!(text.as_bytes()[..k], [.., b'0'..=b'9' | b'.', b'e' | b'E']),
            '*' | '(' | ')' | '[' | '"' => true,
            _ => c.is_whitespace() && !text[..k].ends_with(':'),
        };
        let end = text.char_indices().find(ends).map_or(text.len(), |(k, _)| k);
        self.rest = &text[end..];
        &text[..end]
    }

    fn until(&mut self, closing: char) -> Result<&'a str> {
        let missing = || invalid_parameter!("the transformation lacks a closing {closing}");
        let inside;
        (inside, self.rest) = self.rest.split_once(closing).ok_or_else(missing)?;
        Ok(inside)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.trim().chars().take(30).collect::<String>().as_str() {
            "" => invalid_parameter!("the transformation ends where {what} should follow"),
            found => invalid_parameter!("the transformation has {found:?} where {what} should be"),
        }
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Node::Closed(closed) => match closed.parts() {
                (name, Some(a)) => write!(f, "{name}:{}", Exact(a)),
                (name, None) => f.write_str(name),
            },
            Node::Measure(prepared) => measure_text::write(&prepared.plain, f),
            Node::Mixture(terms) => terms.iter().enumerate().try_for_each(|(k, (weight, part))| {
                f.write_str(if k > 0 { "+" } else { "" })?;
                if *weight != 1.0 {
                    write!(f, "{}*", Exact(*weight))?;
                }
                match part.0 {
                    Node::Mixture(_) | Node::Composition(_) => f
                        .write_str("(")
                        .and_then(|()| fmt::Display::fmt(part, f))
                        .and_then(|()| f.write_str(")")),
                    _ => fmt::Display::fmt(part, f),
                }
            }),
            Node::Composition(stages) => stages.iter().enumerate().try_for_each(|(k, stage)| {
                f.write_str(if k > 0 { " then " } else { "" })?;
                fmt::Display::fmt(stage, f)
            }),
        }
    }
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
