//! Formulas, in the notation of Wilkinson and Rogers that R uses.

use std::fmt;
use std::str::FromStr;

use sch_base::{Error, Result, invalid_parameter};

const MOST_TERMS: usize = 256;
const DEEPEST_NESTING: usize = 32;
const OPERATORS: [char; 6] = ['+', ':', '*', '(', ')', '`'];
/// Those that are refused, so that they are not taken for a part of a name.
const OPERATORS_OF_R: [&str; 4] = ["/", "^", " - ", "%in%"];

/// The variables of a term, as positions in [`Formula::variables`], in increasing order.
pub(crate) type Term = Vec<usize>;

/// The terms of a design. It parses from text such as `soil * dose + factor(year)`.
///
/// `a:b` is an interaction, `a*b` stands for `a + b + a:b`, and parentheses group. `factor(x)` takes
/// each number of `x` for a level. A name that has one of these signs goes between backticks. Main
/// effects come before interactions, and terms otherwise keep their order.
///
/// ```
/// use sch_classify::Formula;
///
/// let formula: Formula = "(body-site + `pH (water)`) * factor(year)".parse()?;
/// assert_eq!(formula.columns(), ["body-site", "pH (water)", "year"]);
/// assert_eq!(formula.to_string(), "body-site + `pH (water)` + factor(year) + body-site:factor(year) + `pH (water)`:factor(year)");
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    /// Each one's column, and whether it is written as a factor.
    pub(crate) variables: Vec<(String, bool)>,
    pub(crate) terms: Vec<Term>,
}

impl Formula {
    /// The columns that it names, each once.
    pub fn columns(&self) -> Vec<&str> {
        let mut columns = Vec::new();
        for (name, _) in &self.variables {
            columns.extend(Some(name.as_str()).filter(|name| !columns.contains(name)));
        }
        columns
    }

    /// The formula of one column.
    #[doc(hidden)]
    pub fn of_column(name: &str) -> Self {
        Self { variables: vec![(name.to_owned(), false)], terms: vec![vec![0]] }
    }

    /// Whether it takes each number of this column for a level.
    #[doc(hidden)]
    pub fn makes_a_factor_of(&self, column: &str) -> bool {
        !self.variables.contains(&(column.to_owned(), false))
    }

    /// A term as it is written, with backticks around any name that needs them if it is `quoted`.
    pub(crate) fn name(&self, term: &Term, quoted: bool) -> String {
        let written = term.iter().map(|&k| {
            let (name, is_factor) = &self.variables[k];
            let name = if quoted
                && (name.contains(OPERATORS)
                    || OPERATORS_OF_R.iter().any(|sign| name.contains(sign)))
            {
                format!("`{name}`")
            } else {
                name.clone()
            };
            if *is_factor { format!("factor({name})") } else { name }
        });
        written.collect::<Vec<_>>().join(":")
    }
}

struct Parser<'a> {
    rest: &'a str,
    variables: Vec<(String, bool)>,
}

impl Parser<'_> {
    fn takes(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).inspect(|rest| self.rest = rest).is_some()
    }

    fn fault(&self, wanted: &str) -> Error {
        let place = match self.rest {
            "" => "at its end".to_owned(),
            rest => format!("before {rest:?}"),
        };
        invalid_parameter!("the formula lacks {wanted} {place}").or(
            "write it as in a * b + factor(c), with backticks around a name that has such signs",
        )
    }

    /// The terms that are joined by the operator of this level: `+`, then `*`, then `:`.
    fn terms(&mut self, level: usize, depth: usize) -> Result<Vec<Term>> {
        let Some(&operator) = ['+', '*', ':'].get(level) else { return self.operand(depth) };
        let mut terms = self.terms(level + 1, depth)?;
        while self.takes(operator) {
            let others = self.terms(level + 1, depth)?;
            let crossed =
                terms.iter().flat_map(|one| others.iter().map(move |other| union(one, other)));
            let all = match operator {
                '+' => [terms.clone(), others.clone()].concat(),
                '*' => terms.iter().chain(&others).cloned().chain(crossed).collect(),
                _ => crossed.collect(),
            };
            terms.clear();
            for term in all {
                terms.extend(Some(term).filter(|term| !terms.contains(term)));
                if terms.len() > MOST_TERMS {
                    return Err(invalid_parameter!("the formula has more than {MOST_TERMS} terms")
                        .or("cross fewer columns"));
                }
            }
        }
        Ok(terms)
    }

    fn operand(&mut self, depth: usize) -> Result<Vec<Term>> {
        if depth < DEEPEST_NESTING && self.takes('(') {
            let terms = self.terms(0, depth + 1)?;
            return if self.takes(')') {
                Ok(terms)
            } else {
                Err(self.fault("a closing parenthesis"))
            };
        }
        let mut variable = (self.name()?, false);
        if self.takes('(') {
            if variable.0 == "Condition" {
                return Err(invalid_parameter!("a formula has no Condition")
                    .or("give those terms as the condition of a map"));
            }
            if !["factor", "as.factor"].contains(&variable.0.as_str()) {
                return Err(invalid_parameter!(
                    "a formula has no function {:?}, but only factor",
                    variable.0
                )
                .or("compute the column beforehand")
                .or("put a name that has parentheses between backticks"));
            }
            variable = (self.name()?, true);
            if !self.takes(')') {
                return Err(self.fault("a closing parenthesis"));
            }
        }
        let known = self.variables.iter().position(|own| *own == variable);
        self.variables.extend(known.is_none().then_some(variable));
        Ok(vec![vec![known.unwrap_or(self.variables.len() - 1)]])
    }

    fn name(&mut self) -> Result<String> {
        let (name, rest) = match self.takes('`') {
            true => self.rest.split_once('`').ok_or_else(|| self.fault("a closing backtick"))?,
            false => {
                let (name, rest) =
                    self.rest.split_at(self.rest.find(OPERATORS).unwrap_or(self.rest.len()));
                if let Some(sign) = OPERATORS_OF_R.iter().find(|sign| name.contains(**sign)) {
                    return Err(invalid_parameter!("a formula has no operator {}", sign.trim())
                        .or("write the terms out, as a + a:b for a/b")
                        .or("put a name that has this sign between backticks"));
                }
                (name, rest)
            }
        };
        if name.trim().is_empty() {
            return Err(self.fault("a name"));
        }
        self.rest = rest;
        Ok(name.trim().to_owned())
    }
}

fn union(one: &Term, other: &Term) -> Term {
    let mut term = [&one[..], other].concat();
    term.sort_unstable();
    term.dedup();
    term
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text, variables: Vec::new() };
        parser.takes('~');
        let mut terms = parser.terms(0, 0)?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.fault("+, : or *"));
        }
        terms.sort_by_key(Vec::len);
        Ok(Self { variables: parser.variables, terms })
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &Vec::from_iter(self.terms.iter().map(|term| self.name(term, true))).join(" + "),
        )
    }
}
