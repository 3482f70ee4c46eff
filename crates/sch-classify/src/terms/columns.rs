//! The columns of a term that is itself shuffled: its residuals from the terms that move with it.

use sch_base::{Context, Result};
use sch_core::internal::Basis;

use super::hypothesis::{Hypothesis, Model};
use super::plan::Plan;
use crate::cells::members;
use crate::design::GroupMeans;

/// The columns of a term: each of its `values`, which are shuffled, times each of its `profiles`, which stay.
pub(super) struct Columns {
    pub values: Vec<Values>,
    pub profiles: Vec<Vec<f64>>,
}

/// A column, in its parts between and within the units.
pub(super) struct Values {
    /// The mean of each unit.
    pub between: Vec<f64>,
    /// Each object's difference from that, or nothing if the column is constant in the units.
    pub within: Vec<f64>,
}

impl Columns {
    pub fn new<'a>(
        model: &Model<'a>,
        hypothesis: &Hypothesis<'a>,
        plan: &Plan,
        cx: &Context,
    ) -> Result<Self> {
        let scheme = &plan.scheme;
        let roots = &model.roots;
        let unit_of_object = Vec::from_iter((0..roots.len()).map(|i| scheme.unit_of(i)));
        let objects_of_unit = members(&unit_of_object);
        let companions = model.companions(hypothesis, plan);

        // The regression is within the blocks. A term that has no companions keeps its own values.
        let objects_of_block = |block: &Vec<usize>| {
            block.iter().flat_map(|&unit| objects_of_unit[unit].iter().copied()).collect()
        };
        let blocks: Vec<Vec<usize>> = if companions.is_empty() {
            vec![(0..roots.len()).collect()]
        } else {
            scheme.blocks.iter().map(objects_of_block).collect()
        };
        let block_means = GroupMeans { groups: &blocks, roots };
        let mut basis = Basis::default();
        for (design, term) in companions {
            design.extend_basis(&mut basis, &term, block_means, cx)?;
        }
        let first = basis.rank();
        for (design, term) in model.moved_terms(hypothesis, plan) {
            design.extend_basis(&mut basis, &term, block_means, cx)?;
        }

        let unit_means = GroupMeans { groups: &objects_of_unit, roots };
        let varies_in_units = !scheme.inner_blocks.is_empty();
        let mut values = Vec::new();
        for column in basis.since(first) {
            let between = Vec::from_iter(
                objects_of_unit.iter().map(|objects| unit_means.mean(objects, column)),
            );
            let from_mean = |i: usize| match roots[i] {
                0.0 => 0.0,
                root => column[i] / root - between[unit_of_object[i]],
            };
            let within = if varies_in_units {
                (0..roots.len()).map(from_mean).collect()
            } else {
                Vec::new()
            };
            values.push(Values { between, within });
        }
        Ok(Self { values, profiles: model.design.columns(&plan.profile).collect() })
    }

    pub fn width(&self) -> usize {
        self.values.len() * self.profiles.len()
    }
}
