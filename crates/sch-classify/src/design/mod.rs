//! Designs: the terms of a formula, with each object's value of its variables.

mod formula;

use std::collections::HashMap;
use std::hash::Hash;

pub use formula::Formula;
pub(crate) use formula::Term;
use sch_base::resources::budget::reserve;
use sch_base::vectors::{largest_magnitude, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};

/// A value for each object.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Variable {
    /// Measurements, which have one degree of freedom.
    Covariate(Vec<f64>),
    /// Objects with the same number are in the same level.
    Factor(Vec<usize>),
}

/// A [`Formula`] with the values of its columns.
///
/// ```
/// use sch_classify::{Design, Variable};
///
/// let (soil, dose) = (Variable::Factor(vec![0, 0, 1, 1]), Variable::Covariate(vec![1.0, 2.0, 1.0, 4.0]));
/// let design = Design::new(&"soil + dose".parse()?, &[("dose", dose), ("soil", soil)])?;
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Design {
    pub(crate) formula: Formula,
    /// One for each of the formula's variables.
    values: Vec<Variable>,
    pub(crate) objects: usize,
}

impl Design {
    /// Takes each column of the formula by its name.
    ///
    /// # Errors
    /// If one is not given, their lengths differ, or a covariate is not finite.
    pub fn new(formula: &Formula, columns: &[(&str, Variable)]) -> Result<Self> {
        let (mut values, mut objects) = (Vec::new(), None);
        for (name, is_factor) in &formula.variables {
            let found = columns.iter().find(|(own, _)| own == name);
            let (_, variable) =
                found.ok_or_else(|| invalid_parameter!("there is no column {name:?}"))?;
            let keys = variable.keys();
            if *objects.get_or_insert(keys.len()) != keys.len() {
                return Err(invalid_data!(
                    "{name:?} has {} values, unlike the columns before it",
                    keys.len()
                ));
            }
            values.push(match variable {
                Variable::Covariate(numbers) if numbers.iter().any(|x| !x.is_finite()) => {
                    let first = numbers.iter().take_while(|x| x.is_finite()).count();
                    return Err(invalid_data!("its {name:?} is {}", numbers[first])
                        .or("remove it")
                        .at_object(first));
                }
                // A power of two keeps products of covariates in range, and rounds nothing.
                Variable::Covariate(numbers) if !is_factor => {
                    let scale = unit_scale(largest_magnitude(numbers));
                    Variable::Covariate(numbers.iter().map(|x| x * scale).collect())
                }
                _ => Variable::Factor(numbered(keys)),
            });
        }
        Ok(Self { formula: formula.clone(), values, objects: objects.unwrap_or(0) })
    }

    /// The model matrix, with a row for each object. It has no intercept, and a column for every level.
    ///
    /// # Errors
    /// If it is beyond the memory budget.
    pub fn matrix(&self, cx: &Context) -> Result<Matrix> {
        let terms = &self.formula.terms;
        let width: usize = terms.iter().map(|term| self.width(term)).sum();
        let what = format_args!("a design of {width} columns");
        reserve(cx, 2.0 * width as f64 * self.objects as f64, what, "take fewer terms")?;
        let columns = terms.iter().flat_map(|term| self.columns(term)).flatten();
        Ok(Matrix::from_vec(width, self.objects, columns.collect())?.transposed())
    }

    /// The design of one factor.
    pub(crate) fn of_groups(name: &str, groups: &[usize]) -> Result<Self> {
        Self::new(&Formula::of_column(name), &[(name, Variable::Factor(groups.to_vec()))])
    }

    pub(crate) fn name(&self, term: &Term) -> String {
        self.formula.name(term, false)
    }

    pub(crate) fn is_factor(&self, variable: usize) -> bool {
        matches!(self.values[variable], Variable::Factor(_))
    }

    /// A number for each object, which is the same for objects that agree in all these variables.
    pub(crate) fn cells(&self, variables: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let refine =
            |cells: Vec<usize>, k: usize| numbered(cells.into_iter().zip(self.values[k].keys()));
        variables.into_iter().fold(vec![0; self.objects], refine)
    }

    /// The combination of the term's factors that each object has.
    fn levels(&self, term: &Term) -> Vec<usize> {
        self.cells(term.iter().copied().filter(|&k| self.is_factor(k)))
    }

    pub(crate) fn width(&self, term: &Term) -> usize {
        count(&self.levels(term))
    }

    /// For each combination of the term's factors, the product of its covariates there, and 0 elsewhere.
    pub(crate) fn columns(&self, term: &Term) -> impl Iterator<Item = Vec<f64>> + use<> {
        let (levels, mut product) = (self.levels(term), vec![1.0; self.objects]);
        for &k in term {
            let Variable::Covariate(numbers) = &self.values[k] else { continue };
            let origin = if self.may_be_centred(term) { numbers.first().copied() } else { None };
            product.iter_mut().zip(numbers).for_each(|(own, x)| *own *= x - origin.unwrap_or(0.0));
        }
        (0..count(&levels)).map(move |level| {
            levels
                .iter()
                .zip(&product)
                .map(|(own, x)| if *own == level { *x } else { 0.0 })
                .collect()
        })
    }

    /// Whether the term's margins are in the design, so that moving a covariate's origin changes nothing.
    /// That keeps dates and other numbers that are far from 0 apart from the intercept.
    fn may_be_centred(&self, term: &Term) -> bool {
        let terms = &self.formula.terms;
        let covariates = term.iter().filter(|&&k| !self.is_factor(k)).count() as u32;
        let is_margin = |other: &&Term| {
            other.iter().all(|k| term.contains(k))
                && term.iter().all(|k| other.contains(k) || !self.is_factor(*k))
        };
        let has_intercept_for_margin = covariates as usize == term.len();
        let margins =
            terms.iter().filter(is_margin).count() + usize::from(has_intercept_for_margin);
        Some(margins) == 1usize.checked_shl(covariates)
    }
}

impl Variable {
    /// Equal values have equal keys.
    fn keys(&self) -> Vec<u64> {
        match self {
            Self::Covariate(numbers) => numbers.iter().map(|x| (x + 0.0).to_bits()).collect(),
            Self::Factor(levels) => levels.iter().map(|level| *level as u64).collect(),
        }
    }
}

/// Numbers the distinct keys from 0, in the order in which they appear.
pub(crate) fn numbered<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Vec<usize> {
    let mut known = HashMap::new();
    let number = |key| {
        let next = known.len();
        *known.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// How many cells there are, if they are numbered from 0.
pub(crate) fn count(cells: &[usize]) -> usize {
    cells.iter().max().map_or(0, |last| last + 1)
}

/// The objects of each cell.
pub(crate) fn members(cells: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); count(cells)];
    cells.iter().enumerate().for_each(|(i, &cell)| members[cell].push(i));
    members
}

/// Whether objects that share one of the `parts` always share their cell.
pub(crate) fn is_constant_in(parts: &[usize], cells: &[usize]) -> bool {
    let mut cell_of_part = vec![None; count(parts)];
    parts.iter().zip(cells).all(|(&part, &cell)| *cell_of_part[part].get_or_insert(cell) == cell)
}
