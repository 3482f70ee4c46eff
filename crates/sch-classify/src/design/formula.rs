//! Formulas, in the notation of Wilkinson and Rogers that R uses.
//!
//! The parser descends this grammar, with one method for each rule:
//!
//! ```text
//! formula     = ["~"] sum
//! sum         = crossing {"+" crossing}
//! crossing    = interaction {("*" | "/") interaction}
//! interaction = operand {":" operand}
//! operand     = "(" sum ")" | variable
//! variable    = name | ("factor" | "as.factor") "(" name ")"
//! name        = "`" any text "`" | text without an operator
//! ```

use std::fmt;
use std::str::FromStr;

use sch_base::{Error, Result, invalid_parameter};

/// Each `*` doubles the terms, so a short formula could otherwise take any amount of memory.
const MOST_TERMS: usize = 256;
/// A bound on the parentheses, and so on the parser's stack.
const DEEPEST_NESTING: usize = 32;
const OPERATORS: [char; 7] = ['+', ':', '*', '/', '(', ')', '`'];
/// R's other operators are refused, so that they are not taken for a part of a name.
const OPERATORS_OF_R: [&str; 3] = ["^", " - ", "%in%"];

/// The variables of a term, as positions in [`Formula::variables`], in increasing order.
pub(crate) type Term = Vec<usize>;

/// A column, as a formula names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mention {
    pub column: String,
    /// Whether it is written as `factor(column)`.
    pub is_factor: bool,
}

/// The terms of a design. It parses from text such as `soil * dose + factor(year)`.
///
/// `a:b` is an interaction, `a*b` stands for `a + b + a:b`, the nesting `a/b` stands for `a + a:b`, and
/// parentheses group. `factor(x)` takes each number of `x` for a level. A name that has one of these signs goes
/// between backticks. Main effects come before interactions, and terms otherwise keep their order.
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
    pub(crate) variables: Vec<Mention>,
    pub(crate) terms: Vec<Term>,
}

impl Formula {
    /// The columns that it names, each once.
    pub fn columns(&self) -> Vec<&str> {
        let mut columns = Vec::new();
        for variable in &self.variables {
            if !columns.contains(&variable.column.as_str()) {
                columns.push(variable.column.as_str());
            }
        }
        columns
    }

    /// The formula whose only term is this column. The name is not parsed, so it may hold any signs.
    pub fn of_column(name: &str) -> Self {
        let variable = Mention { column: name.to_owned(), is_factor: false };
        Self { variables: vec![variable], terms: vec![vec![0]] }
    }

    /// Whether one of its [columns](Formula::columns) appears only as `factor(column)`, so that each of its values
    /// is a level, and they need not be numbers.
    pub fn makes_a_factor_of(&self, column: &str) -> bool {
        self.variables.iter().all(|variable| variable.column != column || variable.is_factor)
    }

    /// A term as it is written, with backticks around any name that needs them if it is `quoted`.
    pub(crate) fn name(&self, term: &Term, quoted: bool) -> String {
        Vec::from_iter(term.iter().map(|&k| self.variables[k].written(quoted))).join(":")
    }
}

impl Mention {
    fn written(&self, quoted: bool) -> String {
        let column = &self.column;
        let has_operator = column.contains(OPERATORS) || operator_of_r_in(column).is_some();
        let name = if quoted && has_operator { format!("`{column}`") } else { column.clone() };
        if self.is_factor { format!("factor({name})") } else { name }
    }
}

fn operator_of_r_in(name: &str) -> Option<&'static str> {
    OPERATORS_OF_R.into_iter().find(|operator| name.contains(operator))
}

struct Parser<'a> {
    /// The text that is still to be read.
    rest: &'a str,
    variables: Vec<Mention>,
}

impl<'a> Parser<'a> {
    /// Reads this sign if it comes next.
    fn takes(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(sign) else { return false };
        self.rest = rest;
        true
    }

    fn close_parenthesis(&mut self) -> Result<()> {
        if self.takes(')') { Ok(()) } else { Err(self.lacks("a closing parenthesis")) }
    }

    fn lacks(&self, wanted: &str) -> Error {
        let place = match self.rest {
            "" => "at its end".to_owned(),
            rest => format!("before {rest:?}"),
        };
        invalid_parameter!("the formula lacks {wanted} {place}").or(
            "write it as in a * b + factor(c), with backticks around a name that has such signs",
        )
    }

    /// `depth` is the number of parentheses that are open.
    fn sum(&mut self, depth: usize) -> Result<Vec<Term>> {
        let mut terms = self.crossing(depth)?;
        while self.takes('+') {
            terms = distinct(terms.into_iter().chain(self.crossing(depth)?))?;
        }
        Ok(terms)
    }

    fn crossing(&mut self, depth: usize) -> Result<Vec<Term>> {
        let mut terms = self.interaction(depth)?;
        loop {
            if self.takes('*') {
                let right = self.interaction(depth)?;
                let main_effects = terms.iter().chain(&right).cloned();
                terms = distinct(main_effects.chain(interactions(&terms, &right)))?;
            } else if self.takes('/') {
                let inner = self.interaction(depth)?;
                let outer = [terms.iter().fold(Term::new(), |all, term| union(&all, term))];
                terms = distinct(terms.iter().cloned().chain(interactions(&outer, &inner)))?;
            } else {
                return Ok(terms);
            }
        }
    }

    fn interaction(&mut self, depth: usize) -> Result<Vec<Term>> {
        let mut terms = self.operand(depth)?;
        while self.takes(':') {
            let right = self.operand(depth)?;
            terms = distinct(interactions(&terms, &right))?;
        }
        Ok(terms)
    }

    fn operand(&mut self, depth: usize) -> Result<Vec<Term>> {
        if depth < DEEPEST_NESTING && self.takes('(') {
            let terms = self.sum(depth + 1)?;
            self.close_parenthesis()?;
            return Ok(terms);
        }
        let variable = self.variable()?;
        let position = self.variables.iter().position(|known| *known == variable);
        let position = position.unwrap_or(self.variables.len());
        if position == self.variables.len() {
            self.variables.push(variable);
        }
        Ok(vec![vec![position]])
    }

    fn variable(&mut self) -> Result<Mention> {
        let name = self.name()?;
        if !self.takes('(') {
            return Ok(Mention { column: name.to_owned(), is_factor: false });
        }
        match name {
            "factor" | "as.factor" => {
                let column = self.name()?.to_owned();
                self.close_parenthesis()?;
                Ok(Mention { column, is_factor: true })
            }
            "Condition" => Err(invalid_parameter!("a formula has no Condition")
                .or("give those terms as the condition of a map")),
            _ => Err(invalid_parameter!("a formula has no function {name:?}, but only factor")
                .or("compute the column beforehand")
                .or("put a name that has parentheses between backticks")),
        }
    }

    fn name(&mut self) -> Result<&'a str> {
        let is_quoted = self.takes('`');
        let (name, rest) = if is_quoted {
            self.rest.split_once('`').ok_or_else(|| self.lacks("a closing backtick"))?
        } else {
            self.rest.split_at(self.rest.find(OPERATORS).unwrap_or(self.rest.len()))
        };
        if !is_quoted && let Some(operator) = operator_of_r_in(name) {
            return Err(invalid_parameter!("a formula has no operator {}", operator.trim())
                .or("write the terms out, as a + b + a:b for (a + b)^2")
                .or("put a name that has this sign between backticks"));
        }
        if name.trim().is_empty() {
            return Err(self.lacks("a name"));
        }
        self.rest = rest;
        Ok(name.trim())
    }
}

/// Each term once, in the order of their first appearance.
fn distinct(terms: impl Iterator<Item = Term>) -> Result<Vec<Term>> {
    let mut kept = Vec::new();
    for term in terms {
        if !kept.contains(&term) {
            kept.push(term);
        }
        if kept.len() > MOST_TERMS {
            return Err(invalid_parameter!("the formula has more than {MOST_TERMS} terms")
                .or("cross fewer columns"));
        }
    }
    Ok(kept)
}

/// The interaction of each term on the left with each on the right.
fn interactions(left: &[Term], right: &[Term]) -> impl Iterator<Item = Term> {
    left.iter().flat_map(move |first| right.iter().map(move |second| union(first, second)))
}

fn union(first: &Term, second: &Term) -> Term {
    let mut term = [&first[..], second].concat();
    term.sort_unstable();
    term.dedup();
    term
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text, variables: Vec::new() };
        parser.takes('~');
        let mut terms = parser.sum(0)?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.lacks("+, :, * or /"));
        }
        terms.sort_by_key(Vec::len);
        Ok(Self { variables: parser.variables, terms })
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.terms.iter().map(|term| self.name(term, true)));
        f.write_str(&names.join(" + "))
    }
}
