//! The designs that formulas make of a dataset's columns.

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data};
use sch_classify::{Design, Formula, Variable};

use super::description::Description;
use super::groups::{Groups, require_one_spelling};
use super::objects::Dataset;
use super::sampling::SamplingColumns;

impl Dataset {
    /// The objects that have a value in each of these columns, with a warning of any others.
    pub(crate) fn complete_in(self, names: &[&str], cx: &Context) -> Result<Self> {
        if names.is_empty() {
            return Ok(self);
        }
        let about = &self.description;
        let columns: Vec<_> =
            names.iter().map(|name| about.described(name)).collect::<Result<_>>()?;
        let (kept, lacking): (Vec<usize>, Vec<usize>) =
            (0..about.ids.len()).partition(|&i| !columns.iter().any(|column| column.lacks(i)));
        if lacking.is_empty() {
            return Ok(self);
        }
        let with_gaps = columns.iter().filter(|column| lacking.iter().any(|&i| column.lacks(i)));
        let incomplete =
            Vec::from_iter(with_gaps.map(|column| format!("{:?}", column.name))).join(" or ");
        if kept.is_empty() {
            return Err(invalid_data!("every object lacks a value of {incomplete}")
                .or("choose other columns")
                .within(&about.name));
        }
        let count = counted(lacking.len(), "object", "objects");
        let ids = about.listed(&lacking);
        let mut complete = self.select(&kept, cx)?;
        complete.description.contents +=
            &format!("; {} with a missing value left out", lacking.len());
        let warning = format!("left out for a missing value of {incomplete}: {count} ({ids})");
        complete.description.notices.push(Notice::warning(warning));
        Ok(complete)
    }

    /// The objects that have the values of a formula, or else labels, with the design that those make.
    pub(crate) fn with_design(
        self,
        terms: Option<&Formula>,
        sampling: &SamplingColumns,
        cx: &Context,
    ) -> Result<(Self, Described)> {
        let columns = terms.iter().flat_map(|formula| formula.columns()).chain(sampling.names());
        let dataset = self.complete_in(&Vec::from_iter(columns), cx)?;
        if let Some(formula) = terms {
            let about = &dataset.description;
            let described = about.design(formula).map_err(|error| about.explain(error))?;
            return Ok((dataset, described));
        }
        let (groups, dataset) = Groups::take_from(dataset, cx)?;
        let name = dataset.description.name_of_labels();
        let kinds = vec![kind_of_factor(name, groups.names.len())];
        let design = design_of_one(name, Variable::Factor(groups.members))?;
        Ok((dataset, Described { design, kinds }))
    }
}

fn kind_of_factor(name: &str, levels: usize) -> String {
    format!("{name} is a factor of {}", counted(levels, "level", "levels"))
}

/// The design whose only term is this column.
pub(crate) fn design_of_one(name: &str, variable: Variable) -> Result<Design> {
    Design::new(&Formula::of_column(name), &[(name, variable)])
}

/// A design, with what the user should know of its columns.
pub(crate) struct Described {
    pub design: Design,
    /// Whether each column is a covariate or a factor, in words.
    pub kinds: Vec<String>,
}

impl Description {
    /// The design of a formula, for objects that have all its values.
    pub(crate) fn design(&self, formula: &Formula) -> Result<Described> {
        let mut variables = Vec::new();
        let mut kinds = Vec::new();
        for name in formula.columns() {
            let column = self.described(name)?;
            let is_factor = formula.makes_a_factor_of(name);
            variables.push((name, column.variable(is_factor)?));
            if column.numbers.is_some() && !is_factor {
                kinds.push(format!("{name} is a covariate"));
                continue;
            }
            let (levels, _) = column.levels();
            kinds.push(kind_of_factor(name, levels.len()));
            require_one_spelling(&levels, &column.groups())?;
        }
        Ok(Described { design: Design::new(formula, &variables)?, kinds })
    }
}
