//! The tree of a spec, whose numbers may still be left for tuning.

use std::fmt;

use sch_base::Result;
use sch_base::number::Number;

use crate::closed::Closed;
use crate::transform::Transform;

/// A parsed spec of a [`Transform`], in which a number may also be `auto` or a range such as
/// `0.01..100`. A search over such numbers fills in a clone for each trial, and builds it.
///
/// ```
/// use sch_bernstein::{Expression, Number, SpectralMeasure};
///
/// // This gives the measure for each `density:NAME` in the spec.
/// let load = |_name: &str| Ok(SpectralMeasure::new().atom(1.0, 1.0));
/// let mut expression = Expression::parse("power:auto then log:1", &load)?;
/// assert!(expression.build().is_err());
///
/// expression.visit_numbers(&mut |_family, _key, number| {
///     if *number == Number::Auto {
///         *number = Number::Fixed(0.5);
///     }
/// });
/// assert_eq!(expression.build()?.to_string(), "power:0.5 then log:1");
/// # Ok::<(), sch_bernstein::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expression(pub(crate) Term);

#[derive(Clone, Debug)]
pub(crate) enum Term {
    /// A family, and the number that replaces its parameter if it has one.
    Closed(Closed, Option<Number>),
    /// The integral of a measure, and how it was written.
    Integral(Transform, String),
    Mixture(Vec<(Number, Term)>),
    Composition(Vec<Term>),
}

/// What messages call the owner of a weight.
pub(crate) const MIXTURE: &str = "the mixture";

impl Expression {
    /// The transformation.
    ///
    /// # Errors
    /// If a number is left for tuning, or is out of its range.
    pub fn build(&self) -> Result<Transform> {
        self.0.build()
    }

    /// Calls `visit(owner, key, number)` for each number, in the order of the text. A parameter has
    /// its family's name and the key `"a"`. A weight has `"the mixture"` and `"weight"`, and is
    /// visited even if it is an unwritten 1.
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
            Self::Closed(family, None) => Transform::closed(*family),
            Self::Closed(family, Some(a)) => {
                Transform::closed(family.with_parameter(a.fixed(family.name(), "a")?))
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
            Self::Closed(family, Some(a)) => visit(family.name(), "a", a),
            Self::Closed(_, None) | Self::Integral(..) => {}
            Self::Mixture(terms) => {
                for (weight, term) in terms {
                    visit(MIXTURE, "weight", weight);
                    term.visit_numbers(visit);
                }
            }
            Self::Composition(stages) => {
                for stage in stages {
                    stage.visit_numbers(visit);
                }
            }
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Closed(family, Some(a)) => format!("{}:{a}", family.name()),
            Self::Closed(family, None) => family.name().to_owned(),
            Self::Integral(_, written) => written.clone(),
            Self::Mixture(terms) => {
                let texts = terms.iter().map(|(weight, term)| term.text_in_mixture(*weight));
                texts.collect::<Vec<_>>().join("+")
            }
            Self::Composition(stages) => {
                stages.iter().map(Self::text).collect::<Vec<_>>().join(" then ")
            }
        }
    }

    fn text_in_mixture(&self, weight: Number) -> String {
        let is_group = matches!(self, Self::Mixture(_) | Self::Composition(_));
        let text = if is_group { format!("({})", self.text()) } else { self.text() };
        if weight == Number::Fixed(1.0) { text } else { format!("{weight}*{text}") }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text())
    }
}
