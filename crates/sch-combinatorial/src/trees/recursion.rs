//! The reference recursion of tree edit: Zhang and Shasha's (1989), split so that each mapping is
//! reached once.
//!
//! Nodes are in postorder, and `firsts[i]` is the leftmost leaf below node `i`. For each two keyroots,
//! a table holds the costs of the forests that their subtrees start with. In a mapping of two forests
//! the last node of `x` is deleted; or it is kept and the last of `y` is inserted; or the two are paired.

use sch_base::resources::budget::afford;
use sch_base::{Context, Matrix, Result};

use super::lanes::Rename;
use super::layout::{Layout, Layouts, cheaper_side};
use crate::fast::Pace;
use crate::mapping::table_of_weights;
use crate::semiring::{Semiring, at_temperature, shares};

/// Roughly the operations for a cell in finding the weights.
const WORK_OF_A_CELL: f64 = 200.0;

pub(super) struct Recursion<'a> {
    rename: &'a Rename,
    labels: [&'a [String]; 2],
    x: &'a Layout,
    y: &'a Layout,
    /// The costs of the mappings of two subtrees that pair their roots.
    paired: Vec<f64>,
    /// For two keyroots, the costs of the mappings of the forests that their subtrees start with.
    forests: Vec<f64>,
}

impl<'a> Recursion<'a> {
    pub fn new(rename: &'a Rename, x: &'a Layouts, y: &'a Layouts) -> Self {
        let side = cheaper_side(x, y).0;
        let labels = [&x.labels[..], &y.labels[..]];
        Self {
            rename,
            labels,
            x: &x.sides[side],
            y: &y.sides[side],
            paired: Vec::new(),
            forests: Vec::new(),
        }
    }

    pub fn cost<S: Semiring<Weight = f64>>(&mut self, s: &S, cx: &Context) -> Result<f64> {
        let n = self.x.nodes.len();
        let m = self.y.nodes.len();
        let mut pace = Pace::new(cx);
        self.paired = vec![S::NONE; n * m];
        self.forests = vec![S::FREE; (n + 1) * (m + 1)];
        for roots in self.keyroots() {
            self.fill(s, roots, &mut pace)?;
        }
        Ok(self.forests[n * (m + 1) + m])
    }

    /// The cost, and the probability that each two nodes are paired. The backward pass takes the keyroots
    /// in reverse, and fills their table again unless no probability reaches it.
    pub fn weights(mut self, temperature: f64, cx: &Context) -> Result<(f64, Matrix)> {
        let x = self.x;
        let y = self.y;
        let n = self.x.nodes.len();
        let m = self.y.nodes.len();
        afford(cx, WORK_OF_A_CELL * x.span * y.span, "the mapping", "compare smaller trees")?;
        let mut weights = table_of_weights((n, m), 3.0 * (n + 1) as f64 * (m + 1) as f64, cx)?;
        let cost = at_temperature!(temperature, |s| self.cost(s, cx))?;
        let mut flows = vec![0.0; self.forests.len()];
        let mut pace = Pace::new(cx);
        for (step, roots) in self.keyroots().rev().enumerate() {
            // The nodes on the two leftmost paths are those whose pairs this table decides.
            let mut leftmost_path =
                (x.firsts[roots.0]..=roots.0).filter(|&i| x.firsts[i] == x.firsts[roots.0]);
            let is_reached = |i: usize| {
                (y.firsts[roots.1]..=roots.1).any(|j| {
                    y.firsts[j] == y.firsts[roots.1] && weights[(x.nodes[i], y.nodes[j])] > 0.0
                })
            };
            if step == 0 || leftmost_path.any(is_reached) {
                let last = self.places(roots)(roots.0 + 1, roots.1 + 1);
                flows[..last].fill(0.0);
                flows[last] = f64::from(step == 0);
                at_temperature!(temperature, |s| {
                    self.fill(s, roots, &mut pace)?;
                    self.flow_back(s, temperature, roots, &mut flows, &mut weights);
                });
            }
        }
        Ok((cost, weights))
    }

    /// Each pair of keyroots, after those whose tables it reads.
    fn keyroots(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + use<'a> {
        let (x, y) = (self.x, self.y);
        x.keyroots.iter().flat_map(move |&i| y.keyroots.iter().map(move |&j| (i, j)))
    }

    /// The place in the table of the forests that end before the nodes `i` and `j`.
    fn places(&self, (root_x, root_y): (usize, usize)) -> impl Fn(usize, usize) -> usize + use<> {
        let (start_x, start_y) = (self.x.firsts[root_x], self.y.firsts[root_y]);
        move |i, j| (i - start_x) * (root_y - start_y + 2) + j - start_y
    }

    /// Fills the table of two keyroots, and `paired` for the nodes on their leftmost paths.
    fn fill<S: Semiring<Weight = f64>>(
        &mut self,
        s: &S,
        roots: (usize, usize),
        pace: &mut Pace<'_>,
    ) -> Result<()> {
        let before = self.places(roots);
        let Self { rename, labels, x, y, paired, forests } = self;
        let start_x = x.firsts[roots.0];
        let start_y = y.firsts[roots.1];
        let m = y.nodes.len();
        for j in start_y..=roots.1 {
            forests[before(start_x, j + 1)] = s.pay(forests[before(start_x, j)], y.indels[j]);
        }
        for i in start_x..=roots.0 {
            forests[before(i + 1, start_y)] = s.pay(forests[before(i, start_y)], x.indels[i]);
            pace.spend(4 * (roots.1 + 1 - start_y))?;
            let mut kept = S::NONE;
            for j in start_y..=roots.1 {
                if (x.firsts[i], y.firsts[j]) == (start_x, start_y) {
                    let cost = rename(&labels[0][x.nodes[i]], &labels[1][y.nodes[j]]);
                    paired[i * m + j] = s.pay(forests[before(i, j)], cost);
                }
                let together = s.both(forests[before(x.firsts[i], y.firsts[j])], paired[i * m + j]);
                kept = s.either(together, s.pay(kept, y.indels[j]));
                forests[before(i + 1, j + 1)] =
                    s.either(kept, s.pay(forests[before(i, j + 1)], x.indels[i]));
            }
        }
        Ok(())
    }

    /// The steps of [`Recursion::fill`] in reverse. Each sends its probability on to what it was made of.
    fn flow_back<S: Semiring<Weight = f64>>(
        &self,
        s: &S,
        temperature: f64,
        roots: (usize, usize),
        flows: &mut [f64],
        weights: &mut Matrix,
    ) {
        let before = self.places(roots);
        let Self { x, y, paired, forests, .. } = self;
        let start_x = x.firsts[roots.0];
        let start_y = y.firsts[roots.1];
        let m = y.nodes.len();
        let mut kept = vec![S::NONE; roots.1 - start_y + 2];
        for i in (start_x..=roots.0).rev() {
            let together = |j: usize| forests[before(x.firsts[i], y.firsts[j])] + paired[i * m + j];
            for (k, j) in (start_y..=roots.1).enumerate() {
                kept[k + 1] = s.either(together(j), kept[k] + y.indels[j]);
            }
            let mut carried = 0.0;
            for j in (start_y..=roots.1).rev() {
                let k = j - start_y;
                let flow = flows[before(i + 1, j + 1)];
                let pair = (x.nodes[i], y.nodes[j]);
                let (keeps, deletes) =
                    shares(kept[k + 1], forests[before(i, j + 1)] + x.indels[i], temperature);
                let (pairs, inserts) = shares(together(j), kept[k] + y.indels[j], temperature);
                flows[before(i, j + 1)] += flow * deletes;
                carried += flow * keeps;
                flows[before(x.firsts[i], y.firsts[j])] += carried * pairs;
                weights[pair] += carried * pairs;
                carried *= inserts;
                if (x.firsts[i], y.firsts[j]) == (start_x, start_y) {
                    flows[before(i, j)] += weights[pair];
                }
            }
        }
    }
}
