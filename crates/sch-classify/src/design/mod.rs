//! Designs: the terms of a formula, with each object's value of its variables.

mod association;
mod formula;
mod within;

use std::collections::HashMap;
use std::hash::Hash;

pub use formula::Formula;
pub(crate) use formula::Term;
use sch_base::resources::budget::reserve;
use sch_base::vectors::{largest_magnitude, length, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};
use sch_core::internal::Basis;

pub(crate) use within::Within;

/// A variable is nearly constant in some levels if at most this share of them vary in it, as after a typing error,
const MOST_VARYING_LEVELS: f64 = 0.2;
/// or if its variance within them is at most this share of its whole variance, as that of an age is in a short study.
const MOST_VARIANCE_WITHIN: f64 = 0.01;
/// In a column of many names, which is likely that of the subjects, the share may be this large, as for a weight.
const MOST_VARIANCE_WITHIN_SUBJECTS: f64 = 0.5;
/// Fewer names are as likely those of species or treatments, with which a measurement may go closely.
const FEWEST_SUBJECTS: usize = 8;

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

    /// A term that is constant, or nearly so, among the objects that share one of these `levels`. If those
    /// objects are repeated samples, a test of that term must shuffle them together. A factor that tells the
    /// levels apart by itself does not count. If the levels `are_names` and not numbers, a few of them may have any
    /// values, and if they are many, it is enough that most of the term's variance lies between them.
    ///
    /// # Errors
    /// If the levels do not match the objects.
    #[doc(hidden)]
    pub fn term_constant_in(&self, levels: &[usize], are_names: bool) -> Result<Option<String>> {
        self.require_objects(levels.len())?;
        let levels = numbered(levels);
        let repeated = members(&levels).iter().filter(|level| level.len() > 1).count();
        if repeated == 0 {
            return Ok(None);
        }
        let freedom_within = (self.objects - count(&levels)) as f64 / (self.objects - 1) as f64;
        let most_within = match are_names && repeated >= FEWEST_SUBJECTS {
            true => MOST_VARIANCE_WITHIN_SUBJECTS,
            false => MOST_VARIANCE_WITHIN,
        };
        let is_nearly_constant = |variable: usize| {
            let varying = count_varying(&levels, &self.cells([variable]));
            let is_rare = are_names
                && varying as f64 <= MOST_VARYING_LEVELS * repeated as f64
                && self.lies_among(variable, &levels);
            is_rare || self.share_within(variable, &levels) < most_within * freedom_within
        };
        let is_constant = |term: &&Term| {
            !self.is_finer_factor(term, &levels) && term.iter().all(|&k| is_nearly_constant(k))
        };
        Ok(self.formula.terms.iter().find(is_constant).map(|term| self.name(term)))
    }

    /// Whether a term is a single factor, each of whose levels lies within one of these.
    pub(crate) fn is_finer_factor(&self, term: &Term, levels: &[usize]) -> bool {
        term.len() == 1 && self.is_factor(term[0]) && is_constant_in(&self.levels(term), levels)
    }

    /// Each term, with this design.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (&Self, &Term)> {
        self.formula.terms.iter().map(move |term| (self, term))
    }

    /// Adds a term's weighted columns to a basis, less the means of some groups.
    pub(crate) fn extend_basis(
        &self,
        basis: &mut Basis,
        term: &Term,
        within: Within<'_>,
        cx: &Context,
    ) -> Result<()> {
        for mut column in self.columns(term) {
            column.iter_mut().zip(within.roots).for_each(|(value, root)| *value *= root);
            let size = length(&column);
            within.centre(&mut column);
            basis.add_remainder(column, size);
            cx.checkpoint()?;
        }
        Ok(())
    }

    /// The design of one factor.
    pub(crate) fn of_groups(name: &str, groups: &[usize]) -> Result<Self> {
        Self::new(&Formula::of_column(name), &[(name, Variable::Factor(groups.to_vec()))])
    }

    pub(crate) fn require_objects(&self, objects: usize) -> Result<()> {
        if self.objects == objects {
            return Ok(());
        }
        Err(invalid_data!(
            "the design has {} objects, but the distances have {objects}",
            self.objects
        ))
    }

    /// The design of some of the objects.
    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        let part = |variable: &Variable| match variable {
            Variable::Covariate(all) => {
                Variable::Covariate(chosen.iter().map(|&i| all[i]).collect())
            }
            Variable::Factor(all) => Variable::Factor(numbered(chosen.iter().map(|&i| all[i]))),
        };
        Self {
            formula: self.formula.clone(),
            values: self.values.iter().map(part).collect(),
            objects: chosen.len(),
        }
    }

    /// The share of a variable's variance that lies within some parts of the objects. For a factor it is that of
    /// all its indicators together.
    pub(crate) fn share_within(&self, variable: usize, parts: &[usize]) -> f64 {
        let squares = |objects: &Vec<usize>| {
            let size = objects.len() as f64;
            match &self.values[variable] {
                Variable::Covariate(all) => {
                    // Counting from one of the values keeps a constant exactly at its mean.
                    let offsets = objects.iter().map(|&i| all[i] - all[objects[0]]);
                    let mean = offsets.clone().sum::<f64>() / size;
                    offsets.map(|offset| (offset - mean).powi(2)).sum()
                }
                Variable::Factor(all) => {
                    let levels = members(&numbered(objects.iter().map(|&i| all[i])));
                    size - levels.iter().map(|level| level.len().pow(2)).sum::<usize>() as f64
                        / size
                }
            }
        };
        let total = squares(&(0..self.objects).collect());
        if total > 0.0 { members(parts).iter().map(squares).sum::<f64>() / total } else { 0.0 }
    }

    /// Whether most of a variable's variance lies between the units.
    pub(crate) fn lies_among(&self, variable: usize, units: &[usize]) -> bool {
        // A design often has exactly half, which rounding must not decide.
        self.share_within(variable, units) < 0.5 - 1e-9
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
    pub(crate) fn levels(&self, term: &Term) -> Vec<usize> {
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

/// How many of the `parts` have objects in more than one cell.
pub(crate) fn count_varying(parts: &[usize], cells: &[usize]) -> usize {
    let varies = |part: &&Vec<usize>| part.iter().any(|&i| cells[i] != cells[part[0]]);
    members(parts).iter().filter(varies).count()
}

/// Whether objects that share one of the `parts` always share their cell.
pub(crate) fn is_constant_in(parts: &[usize], cells: &[usize]) -> bool {
    let mut cell_of_part = vec![None; count(parts)];
    parts.iter().zip(cells).all(|(&part, &cell)| *cell_of_part[part].get_or_insert(cell) == cell)
}
