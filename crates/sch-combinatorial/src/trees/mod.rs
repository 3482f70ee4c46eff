//! The edit distance of ordered trees (Tai 1979), and its kernel.
//!
//! A Tai mapping pairs nodes of two trees one to one, and keeps both ancestry and the order of siblings.
//! Paired nodes pay for renaming, and the others for deletion or insertion. [`recursion`] is the
//! reference recursion over those mappings, and [`lanes`] and [`gains`] compute the same costs faster.

mod canonical;
mod gains;
mod lanes;
mod layout;
pub(crate) mod newick;
mod recursion;
pub(crate) mod shape;
mod supports;
mod tree;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use canonical::Canonical;
pub use canonical::TreeKind;
use lanes::{Costs, Rename};
use layout::{Layout, Layouts, cheaper_side};
use recursion::Recursion;
use sch_base::resources::budget::{allocation, heap, reserve};
use sch_base::simd::{Isa, Plain, Simd};
use sch_base::{Context, Cost, Matrix, Result, invalid_data};
pub use tree::Tree;

use crate::checks::non_negative;
use crate::definiteness::ground_is_definite;
use crate::fast::weight::{Least, Linear, Wide};
use crate::fast::{Family, Group, Outcome, Tier, Workload, apart, costs_on_lanes};
use crate::mapping::{ExpectedMapping, Mapping, Mappings};
use crate::semiring::{at_temperature, step_work};

/// Roughly the operations that any pair takes, and those of a cell besides its sums.
const WORK_OF_A_PAIR: f64 = 1000.0;
const WORK_OF_A_CELL: f64 = 5.0;
/// The most pairs of nodes for which trees share lanes, each of which takes a table.
const MOST_PAIRS_ON_LANES: usize = 1 << 18;
/// With more pairs of nodes, a group takes only so many lanes. Wider tables would outgrow the cache,
/// and make the need for memory depend on the processor.
const MOST_PAIRS_ON_ALL_LANES: usize = 1 << 12;
const LANES_OF_LARGE_TREES: usize = 4;

type Indel = dyn Fn(&str) -> f64 + Send + Sync;

/// The edit distance of ordered trees, and above temperature 0 the kernel that sums over all Tai
/// mappings. That is positive definite if `exp(−rename/T)` is on the labels in use.
///
/// ```
/// use sch_combinatorial::{Context, Cost, Tree, TreeEdit};
///
/// let (x, y): (Tree, Tree) = ("{a{b}{c}}".parse()?, "{a{d{b}{c}}}".parse()?);
/// assert_eq!(TreeEdit::new().between(&x, &y, &Context::new())?, 1.0);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct TreeEdit {
    rename: Arc<Rename>,
    indel: Arc<Indel>,
    /// The cost of all renamings, if it is the same, which is definite on any labels.
    uniform: Option<f64>,
    temperature: f64,
    pub(crate) kind: TreeKind,
}

impl TreeEdit {
    /// Each renaming, insertion and deletion costs 1, and the temperature is 0.
    pub fn new() -> Self {
        Self {
            rename: Arc::new(|a, b| f64::from(a != b)),
            indel: Arc::new(|_| 1.0),
            uniform: Some(1.0),
            temperature: 0.0,
            kind: TreeKind::Ordered,
        }
    }

    /// Sets the cost of changing a label, and that of inserting or deleting a node.
    ///
    /// # Errors
    /// If one is negative or not finite.
    pub fn with_costs(self, rename: f64, indel: f64) -> Result<Self> {
        let rename = non_negative("the cost rename", rename)?;
        let indel = non_negative("the cost indel", indel)?;
        Ok(Self {
            uniform: Some(rename),
            ..self.with_custom_costs(move |a, b| if a == b { 0.0 } else { rename }, move |_| indel)
        })
    }

    /// Makes the costs depend on the labels. `rename` must be symmetric. Such costs cannot be serialised.
    pub fn with_custom_costs(
        self,
        rename: impl Fn(&str, &str) -> f64 + Send + Sync + 'static,
        indel: impl Fn(&str) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { rename: Arc::new(rename), indel: Arc::new(indel), uniform: None, ..self }
    }

    /// Sets the temperature.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        Ok(Self { temperature: non_negative("the temperature", temperature)?, ..self })
    }

    /// Says what counts in the way that a tree is written. [`TreeKind::of`] tells it from the trees.
    /// A mapping numbers the nodes as they were written, whatever the kind.
    pub fn with_trees(self, kind: TreeKind) -> Self {
        Self { kind, ..self }
    }

    /// A mapping of least cost. The nodes that it leaves out are deleted or inserted.
    ///
    /// # Errors
    /// If a cost is not finite, or the tables are beyond the budget.
    pub fn mapping(&self, x: &Tree, y: &Tree, cx: &Context) -> Result<Mapping> {
        let best = Self { temperature: 0.0, ..self.clone() }.expected_mapping(x, y, cx)?;
        Mapping::new(best.cost(), best.pairs().map(|(i, j, _)| (i, j)).collect())
    }

    /// The costs of renaming and of inserting or deleting, unless they depend on the labels.
    #[cfg(feature = "serde")]
    pub(crate) fn uniform_costs(&self) -> Option<(f64, f64)> {
        self.uniform.map(|rename| (rename, (self.indel)("")))
    }

    fn lay_out(&self, tree: &Tree) -> Result<Layouts> {
        let indels: Vec<f64> = tree.labels().iter().map(|label| (self.indel)(label)).collect();
        if let Some(node) = indels.iter().position(|cost| !cost.is_finite()) {
            return Err(invalid_data!(
                "deleting {:?} costs {}, but must be finite",
                tree.labels()[node],
                indels[node]
            ));
        }
        // The postorder of the mirror image is the preorder, backwards.
        let orders = [(0..indels.len()).collect(), tree.preorder().into_iter().rev().collect()];
        Ok(Layouts {
            labels: tree.labels().to_vec(),
            sides: orders.map(|nodes| Layout::new(tree, nodes, &indels)),
        })
    }

    /// The cost of two ordered trees, and the weight of each pair of their nodes.
    fn weights(&self, x: &Tree, y: &Tree, cx: &Context) -> Result<(f64, Matrix)> {
        let x = self.lay_out(x)?;
        let y = self.lay_out(y)?;
        Recursion::new(&*self.rename, &x, &y).weights(self.temperature, cx)
    }
}

impl Mappings for TreeEdit {
    fn expected_mapping(&self, x: &Tree, y: &Tree, cx: &Context) -> Result<ExpectedMapping> {
        if self.kind == TreeKind::Ordered {
            let (cost, weights) = self.weights(x, y, cx)?;
            return ExpectedMapping::of_table(cost, weights);
        }
        let rows = Canonical::of(x, self.kind)?;
        let columns = Canonical::of(y, self.kind)?;
        let (cost, weights) = self.weights(&rows.tree, &columns.tree, cx)?;
        let mut as_written = Matrix::zeros(x.labels().len(), y.labels().len())?;
        for (&i, row) in rows.written_nodes.iter().zip(weights.iter_rows()) {
            for (&j, &weight) in columns.written_nodes.iter().zip(row) {
                as_written[(i, j)] = weight;
            }
        }
        ExpectedMapping::of_table(cost, as_written)
    }
}

impl Cost for TreeEdit {
    type Object = Tree;
    type Prepared = Layouts;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    fn prepare(&self, tree: &Tree) -> Result<Layouts> {
        match self.kind {
            TreeKind::Ordered => self.lay_out(tree),
            kind => self.lay_out(&Canonical::of(tree, kind)?.tree),
        }
    }

    fn admit(&self, x: &Layouts, y: &Layouts, cx: &Context) -> Result<f64> {
        let (n, m) = (x.labels.len(), y.labels.len());
        let what = format_args!("comparing trees of {n} and {m} nodes");
        reserve(cx, self.scratch(x, y), what, "compare smaller trees")?;
        let (_, cells) = cheaper_side(x, y);
        Ok(WORK_OF_A_PAIR + cells * (WORK_OF_A_CELL + step_work(self.temperature)))
    }

    costs_on_lanes!();

    fn footprint(&self, tree: &Layouts) -> usize {
        let side = |layout: &Layout| {
            heap(&layout.nodes)
                + heap(&layout.firsts)
                + heap(&layout.indels)
                + heap(&layout.keyroots)
        };
        let letters = tree.labels.iter().map(|label| allocation::<u8>(label.len()));
        heap(&tree.labels) + letters.sum::<usize>() + tree.sides.iter().map(side).sum::<usize>()
    }

    /// The tables of the subtrees and of the forests, and some numbers for each node.
    fn scratch(&self, x: &Layouts, y: &Layouts) -> f64 {
        let [n, m] = [x, y].map(|tree| tree.labels.len() as f64 + 1.0);
        let [x_panel, y_panel] = [x, y].map(|tree| {
            (2.0 * tree.sides[0].span.max(tree.sides[1].span)).min(lanes::PANEL_COLUMNS as f64)
        });
        let cells = n * m + (n * m).max(x_panel * m).max(y_panel * n);
        // A pair that is too large to share lanes may be in a batch with others that just do.
        let share = |most: usize, lanes: usize| lanes as f64 * (most as f64 / (n * m)).min(1.0);
        let all = Isa::detect().lanes();
        let lanes = share(MOST_PAIRS_ON_ALL_LANES, all)
            .max(share(MOST_PAIRS_ON_LANES, all.min(LANES_OF_LARGE_TREES)))
            .max(1.0);
        let parts = if self.temperature > 0.0 { 2.0 } else { 1.0 };
        parts * lanes * cells + 16.0 * (n + m)
    }

    fn own_cost(&self, _: &Layouts) -> Option<f64> {
        (self.temperature == 0.0 && self.uniform.is_some()).then_some(0.0)
    }

    fn is_positive_definite(&self, trees: &[&Layouts]) -> bool {
        if self.temperature == 0.0 {
            return false;
        }
        if self.uniform.is_some() {
            return true;
        }
        let labels =
            Vec::from_iter(BTreeSet::from_iter(trees.iter().flat_map(|tree| &tree.labels)));
        ground_is_definite(labels.len(), self.temperature, |i, j| {
            (self.rename)(labels[i], labels[j])
        })
    }
}

impl Family for TreeEdit {
    type Shared = ();

    fn tiers(&self) -> &'static [Tier] {
        Tier::at(self.temperature)
    }

    fn workload(&self, x: &Layouts, y: &Layouts) -> Workload {
        let (side, size) = cheaper_side(x, y);
        let pairs = x.labels.len() * y.labels.len();
        let is_narrowed =
            pairs > MOST_PAIRS_ON_ALL_LANES && Isa::detect().lanes() > LANES_OF_LARGE_TREES;
        // The classes 0 and 1 are the two sides, and 2 and 3 are the same for large trees.
        let class = side + 2 * usize::from(is_narrowed);
        Workload {
            class: (pairs <= MOST_PAIRS_ON_LANES).then_some(class),
            size,
            fills_lanes: false,
        }
    }

    fn most_lanes(class: usize) -> usize {
        if class >= 2 { LANES_OF_LARGE_TREES } else { usize::MAX }
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        tier: Tier,
        group: Group<'_, Layouts>,
        (): &mut (),
    ) -> Result<Outcome> {
        if let (Tier::Least, [_], Some(rename)) = (tier, group.others, self.uniform)
            && let Some(cost) = gains::least_cost(&group, rename, (self.indel)(""))?
        {
            return Ok(vec![Some(cost)]);
        }
        let costs =
            Costs { rename: &*self.rename, uniform: self.uniform, temperature: self.temperature };
        match (tier, group.others.len()) {
            (Tier::Least, 1) => apart!(simd, lanes::edit::<_, Least<_>>(Plain::<1>, costs, group)),
            (Tier::Least, _) => apart!(simd, lanes::edit::<_, Least<_>>(simd, costs, group)),
            (Tier::Linear, 1) => {
                apart!(simd, lanes::edit::<_, Linear<_>>(Plain::<1>, costs, group))
            }
            (Tier::Linear, _) => apart!(simd, lanes::edit::<_, Linear<_>>(simd, costs, group)),
            (_, 1) => apart!(simd, lanes::edit::<_, Wide<_>>(Plain::<1>, costs, group)),
            _ => apart!(simd, lanes::edit::<_, Wide<_>>(simd, costs, group)),
        }
    }

    fn plain(&self, x: &Layouts, y: &Layouts, cx: &Context) -> Result<f64> {
        at_temperature!(self.temperature, |s| Recursion::new(&*self.rename, x, y).cost(s, cx))
    }
}

impl Default for TreeEdit {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for TreeEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TreeEdit").field("temperature", &self.temperature).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn left_and_right_combs_take_the_same_work() {
        let left = "{a".repeat(100) + "{b}" + &"{c}}".repeat(100);
        let right = "{a{c}".repeat(100) + "{b}" + &"}".repeat(100);
        let [left, right] =
            [left, right].map(|text| TreeEdit::new().prepare(&text.parse().unwrap()).unwrap());
        assert_eq!(
            (cheaper_side(&left, &left), cheaper_side(&right, &right)),
            ((0, 301.0 * 301.0), (1, 301.0 * 301.0))
        );
    }
}
