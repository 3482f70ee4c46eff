//! The tree of a spec, whose numbers may still be left for tuning.

use std::fmt;

use sch_base::Result;
use sch_base::number::Number;

use crate::closed::Closed;
use crate::transform::Transform;

/// A parsed spec. It serves the front ends of this workspace, and is not API.
#[derive(Clone, Debug)]
pub struct Expression(pub(crate) Term);

#[derive(Clone, Debug)]
pub(crate) enum Term {
    /// A position among [`Closed::families`], and the parameter if that family has one.
    Closed(usize, Option<Number>),
    /// The integral of a measure, and how it was written.
    Integral(Transform, String),
    Mixture(Vec<(Number, Term)>),
    Composition(Vec<Term>),
}

pub(crate) const MIXTURE: &str = "the mixture";

pub(crate) fn family_name(family: usize) -> &'static str {
    Closed::families(1.0)[family].parts().0
}

impl Expression {
    /// The transformation.
    ///
    /// # Errors
    /// If a number is left for tuning, or is out of its range.
    pub fn build(&self) -> Result<Transform> {
        self.0.build()
    }

    /// Visits each number as it stands in the text, with the name of its owner and its key.
    pub fn visit_numbers(
        &mut self,
        visit: &mut dyn FnMut(&'static str, &'static str, &mut Number),
    ) {
        self.0.visit_numbers(visit);
    }
}

impl Term {
    fn build(&self) -> Result<Transform> {
        match self {
            Self::Closed(family, a) => {
                let a = a.map_or(Ok(1.0), |a| a.fixed(family_name(*family), "a"))?;
                Transform::closed(Closed::families(a)[*family])
            }
            Self::Integral(transform, _) => Ok(transform.clone()),
            Self::Mixture(terms) => {
                let mut built = Vec::new();
                for (weight, term) in terms {
                    built.push((weight.fixed(MIXTURE, "weight")?, term.build()?));
                }
                Transform::mixture(built)
            }
            Self::Composition(stages) => stages
                .iter()
                .map(Self::build)
                .collect::<Result<Vec<_>>>()
                .map(Transform::composition),
        }
    }

    fn visit_numbers(&mut self, visit: &mut dyn FnMut(&'static str, &'static str, &mut Number)) {
        match self {
            Self::Closed(family, Some(a)) => visit(family_name(*family), "a", a),
            Self::Closed(_, None) | Self::Integral(..) => {}
            Self::Mixture(terms) => terms.iter_mut().for_each(|(weight, term)| {
                visit(MIXTURE, "weight", weight);
                term.visit_numbers(visit);
            }),
            Self::Composition(stages) => stages.iter_mut().for_each(|own| own.visit_numbers(visit)),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Closed(family, Some(a)) => format!("{}:{a}", family_name(*family)),
            Self::Closed(family, None) => family_name(*family).to_owned(),
            Self::Integral(_, written) => written.clone(),
            Self::Mixture(terms) => {
                let weighted = |(weight, term): &(Number, Self)| {
                    let is_group = matches!(term, Self::Mixture(_) | Self::Composition(_));
                    let term = if is_group { format!("({})", term.text()) } else { term.text() };
                    if *weight == Number::Fixed(1.0) { term } else { format!("{weight}*{term}") }
                };
                terms.iter().map(weighted).collect::<Vec<_>>().join("+")
            }
            Self::Composition(stages) => {
                stages.iter().map(Self::text).collect::<Vec<_>>().join(" then ")
            }
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text())
    }
}
