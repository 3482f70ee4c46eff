//! Designs: the terms of a formula, with each object's value of its variables.

mod association;
mod contrasts;
mod formula;
mod group_means;

pub use contrasts::Contrast;
pub use formula::Formula;
use formula::Mention;
pub(crate) use formula::Term;
pub(crate) use group_means::GroupMeans;
use sch_base::resources::budget::reserve;
use sch_base::vectors::{largest_magnitude, length, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};
use sch_core::internal::Basis;

use crate::cells::{count, count_varying, is_constant_in, members, numbered};

/// A variable is nearly constant in some levels if at most this share of them vary in it, as after a typing error.
const MOST_VARYING_LEVELS: f64 = 0.2;
/// It is also nearly constant if at most this share of its variance lies within them, as for an age in a short study.
const MOST_VARIANCE_WITHIN: f64 = 0.01;
/// In a column of many names, which is likely that of the subjects, the share may be this large, as for a weight.
const MOST_VARIANCE_WITHIN_SUBJECTS: f64 = 0.5;
/// Fewer names are as likely those of species or treatments, with which a measurement may go closely.
const FEWEST_SUBJECTS: usize = 8;
/// A variable lies among the units if less than this share of its variance is within them. A design often has
/// exactly half, which rounding must not decide.
const LESS_THAN_HALF: f64 = 0.5 - 1e-9;

/// A value for each object.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Variable {
    /// Measurements, which have one degree of freedom.
    Covariate(Vec<f64>),
    /// Objects with the same number are in the same level. Effects are counted from the level of the least number.
    Factor(Vec<usize>),
}

/// A [`Formula`] with the values of its columns.
///
/// ```
/// use sch_classify::{Design, Variable};
///
/// let soil = Variable::Factor(vec![0, 0, 1, 1]);
/// let dose = Variable::Covariate(vec![1.0, 2.0, 1.0, 4.0]);
/// let design = Design::new(&"soil + dose".parse()?, &[("dose", dose), ("soil", soil)])?;
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Design {
    pub(crate) formula: Formula,
    /// One for each of the formula's variables.
    values: Vec<Variable>,
    /// The same as they were given, which has the order of the levels and the unit of the slopes.
    given: Vec<Variable>,
    pub(crate) objects: usize,
}

impl Design {
    /// Takes each column of the formula by its name.
    ///
    /// # Errors
    /// If one is not given, their lengths differ, or a covariate is not finite.
    pub fn new(formula: &Formula, columns: &[(&str, Variable)]) -> Result<Self> {
        let mut values = Vec::new();
        let mut given = Vec::new();
        let mut objects = None;
        for mention in &formula.variables {
            let name = &mention.column;
            let Some((_, variable)) = columns.iter().find(|(column, _)| column == name) else {
                return Err(invalid_parameter!("there is no column {name:?}"));
            };
            let length = variable.len();
            if *objects.get_or_insert(length) != length {
                return Err(invalid_data!(
                    "{name:?} has {length} values, unlike the columns before it"
                ));
            }
            values.push(variable.prepared(mention)?);
            given.push(variable.clone());
        }
        Ok(Self { formula: formula.clone(), values, given, objects: objects.unwrap_or(0) })
    }

    /// The design of the terms that do not name this column, if there are any.
    pub fn without(&self, column: &str) -> Option<Self> {
        let lacks_it =
            |term: &Term| term.iter().all(|&k| self.formula.variables[k].column != column);
        Self::of_terms(self.terms().filter(|(_, term)| lacks_it(term)))
    }

    /// The design of all the terms of several, each once, if there are any.
    pub fn joined(designs: &[Self]) -> Option<Self> {
        Self::of_terms(designs.iter().flat_map(Self::terms))
    }

    /// The same for some of their terms.
    pub(crate) fn of_terms<'a>(terms: impl Iterator<Item = (&'a Self, &'a Term)>) -> Option<Self> {
        let formula = Formula { variables: Vec::new(), terms: Vec::new() };
        let mut joined = Self { formula, values: Vec::new(), given: Vec::new(), objects: 0 };
        for (design, term) in terms {
            let mut term = Term::from_iter(term.iter().map(|&k| joined.adopt(design, k)));
            term.sort_unstable();
            if !joined.formula.terms.contains(&term) {
                joined.formula.terms.push(term);
            }
        }
        (!joined.formula.terms.is_empty()).then_some(joined)
    }

    /// The position of another design's variable, which is added if it is new.
    fn adopt(&mut self, other: &Self, variable: usize) -> usize {
        let mention = &other.formula.variables[variable];
        let is_same = |&k: &usize| {
            self.formula.variables[k] == *mention && self.given[k] == other.given[variable]
        };
        (0..self.values.len()).find(is_same).unwrap_or_else(|| {
            self.formula.variables.push(mention.clone());
            self.values.push(other.values[variable].clone());
            self.given.push(other.given[variable].clone());
            self.objects = other.objects;
            self.values.len() - 1
        })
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

    /// The name of a term that is constant, or nearly so, among the objects that share one of these `levels`. If
    /// those objects are repeated samples, a test of that term must shuffle them together. A factor that tells the
    /// levels apart by itself does not count.
    ///
    /// `are_names` says that the levels come from a column of names, such as the subjects', and not of numbers. Then
    /// the term may vary in a few of them and, if they are many, most of its variance need only lie between them.
    ///
    /// # Errors
    /// If the levels do not match the objects.
    pub fn term_constant_in(&self, levels: &[usize], are_names: bool) -> Result<Option<String>> {
        self.require_objects(levels.len())?;
        let levels = numbered(levels);
        let repeated = members(&levels).iter().filter(|level| level.len() > 1).count();
        if repeated == 0 {
            return Ok(None);
        }
        let freedom_within = (self.objects - count(&levels)) as f64 / (self.objects - 1) as f64;
        let are_subjects = are_names && repeated >= FEWEST_SUBJECTS;
        let most_within =
            if are_subjects { MOST_VARIANCE_WITHIN_SUBJECTS } else { MOST_VARIANCE_WITHIN };
        let is_nearly_constant = |variable: usize| {
            let varying = count_varying(&levels, &self.cells([variable]));
            let few_vary = varying as f64 <= MOST_VARYING_LEVELS * repeated as f64;
            let varies_by_mistake = are_names && few_vary && self.lies_among(variable, &levels);
            varies_by_mistake || self.share_within(variable, &levels) < most_within * freedom_within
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
        within: GroupMeans<'_>,
        cx: &Context,
    ) -> Result<()> {
        let centred = |mut column: Vec<f64>| {
            for (value, root) in column.iter_mut().zip(within.roots) {
                *value *= root;
            }
            let size = length(&column);
            within.centre(&mut column);
            (column, size)
        };
        basis.add_remainders(&mut self.columns(term).map(centred), cx)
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
            Variable::Factor(all) => Variable::Factor(chosen.iter().map(|&i| all[i]).collect()),
        };
        let renumbered = |variable: Variable| match variable {
            Variable::Factor(levels) => Variable::Factor(numbered(levels)),
            covariate => covariate,
        };
        Self {
            formula: self.formula.clone(),
            values: self.values.iter().map(part).map(renumbered).collect(),
            given: self.given.iter().map(part).collect(),
            objects: chosen.len(),
        }
    }

    /// The share of a variable's variance that lies within some parts of the objects. For a factor it is that of
    /// all its indicators together.
    pub(crate) fn share_within(&self, variable: usize, parts: &[usize]) -> f64 {
        let squares = |objects: &Vec<usize>| self.values[variable].sum_of_squares(objects);
        let total = squares(&(0..self.objects).collect());
        if total > 0.0 { members(parts).iter().map(squares).sum::<f64>() / total } else { 0.0 }
    }

    /// Whether most of a variable's variance lies between the units.
    pub(crate) fn lies_among(&self, variable: usize, units: &[usize]) -> bool {
        self.share_within(variable, units) < LESS_THAN_HALF
    }

    pub(crate) fn name(&self, term: &Term) -> String {
        self.formula.name(term, false)
    }

    pub(crate) fn is_factor(&self, variable: usize) -> bool {
        matches!(self.values[variable], Variable::Factor(_))
    }

    /// A number for each object, which is the same for objects that agree in all these variables.
    pub(crate) fn cells(&self, variables: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut cells = vec![0; self.objects];
        for variable in variables {
            cells = numbered(cells.into_iter().zip(self.values[variable].keys()));
        }
        cells
    }

    /// The combination of the term's factors that each object has.
    pub(crate) fn levels(&self, term: &Term) -> Vec<usize> {
        self.cells(term.iter().copied().filter(|&k| self.is_factor(k)))
    }

    /// The number of the term's columns.
    pub(crate) fn width(&self, term: &Term) -> usize {
        count(&self.levels(term))
    }

    /// For each combination of the term's factors, the product of its covariates there, and 0 elsewhere.
    pub(crate) fn columns(&self, term: &Term) -> impl Iterator<Item = Vec<f64>> + use<> {
        let levels = self.levels(term);
        let is_centred = self.may_be_centred(term);
        let mut products = vec![1.0; self.objects];
        for &k in term {
            let Variable::Covariate(numbers) = &self.values[k] else { continue };
            let origin = if is_centred { numbers.first().copied().unwrap_or(0.0) } else { 0.0 };
            for (product, number) in products.iter_mut().zip(numbers) {
                *product *= number - origin;
            }
        }
        (0..count(&levels)).map(move |level| {
            let entry = |i: usize| if levels[i] == level { products[i] } else { 0.0 };
            (0..levels.len()).map(entry).collect()
        })
    }

    /// Whether the term's margins are in the design, so that moving a covariate's origin changes nothing.
    /// That keeps dates and other numbers that are far from 0 apart from the intercept.
    fn may_be_centred(&self, term: &Term) -> bool {
        let terms = &self.formula.terms;
        let covariates = term.iter().filter(|&&k| !self.is_factor(k)).count() as u32;
        // A margin has all the term's factors and some of its covariates, so `c` covariates make `2ᶜ` of them.
        let is_margin = |margin: &&Term| {
            let is_part = margin.iter().all(|k| term.contains(k));
            is_part && term.iter().all(|&k| margin.contains(&k) || !self.is_factor(k))
        };
        let has_intercept_for_margin = covariates as usize == term.len();
        let margins =
            terms.iter().filter(is_margin).count() + usize::from(has_intercept_for_margin);
        Some(margins) == 1usize.checked_shl(covariates)
    }
}

impl Variable {
    fn len(&self) -> usize {
        match self {
            Self::Covariate(numbers) => numbers.len(),
            Self::Factor(levels) => levels.len(),
        }
    }

    /// As a design keeps it: a factor with its levels numbered from 0, or a covariate at the scale of 1.
    fn prepared(&self, mention: &Mention) -> Result<Self> {
        if let Self::Covariate(numbers) = self {
            if let Some(object) = numbers.iter().position(|number| !number.is_finite()) {
                let error = invalid_data!("its {:?} is {}", mention.column, numbers[object]);
                return Err(error.or("remove it").at_object(object));
            }
            if !mention.is_factor {
                // A power of two keeps products of covariates in range, and rounds nothing.
                let scale = unit_scale(largest_magnitude(numbers));
                return Ok(Self::Covariate(numbers.iter().map(|number| number * scale).collect()));
            }
        }
        Ok(Self::Factor(numbered(self.keys())))
    }

    /// The sum of squares of some objects about their mean. For a factor it is that of all its indicators together.
    fn sum_of_squares(&self, objects: &[usize]) -> f64 {
        let size = objects.len() as f64;
        match self {
            Self::Covariate(all) => {
                // Counting from one of the values keeps a constant exactly at its mean.
                let offsets = objects.iter().map(|&i| all[i] - all[objects[0]]);
                let mean = offsets.clone().sum::<f64>() / size;
                offsets.map(|offset| (offset - mean).powi(2)).sum()
            }
            Self::Factor(all) => {
                let levels = members(&numbered(objects.iter().map(|&i| all[i])));
                let squared_sizes: usize = levels.iter().map(|level| level.len().pow(2)).sum();
                size - squared_sizes as f64 / size
            }
        }
    }

    /// Equal values have equal keys. Adding 0 turns −0 into 0.
    fn keys(&self) -> Vec<u64> {
        match self {
            Self::Covariate(numbers) => numbers.iter().map(|x| (x + 0.0).to_bits()).collect(),
            Self::Factor(levels) => levels.iter().map(|level| *level as u64).collect(),
        }
    }
}
