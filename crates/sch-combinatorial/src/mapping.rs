//! The best mapping, and the expected one.

use sch_base::resources::budget::reserve;
use sch_base::{Context, Cost, Matrix, Result, invalid_data};

/// A mapping of least cost, whatever the temperature of the family that found it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    cost: f64,
    pairs: Vec<(usize, usize)>,
}

impl Mapping {
    pub(crate) fn new(cost: f64, mut pairs: Vec<(usize, usize)>) -> Result<Self> {
        pairs.sort_unstable();
        Ok(Self { cost: finite(cost)?, pairs })
    }

    /// Its cost.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The items of the first object with those of the second that they go to, in increasing order.
    /// The nodes of a tree are numbered in postorder.
    pub fn pairs(&self) -> &[(usize, usize)] {
        &self.pairs
    }
}

/// A cost that is the least, or the soft-min, over the mappings between two objects.
///
/// ```
/// use sch_combinatorial::{Context, Dtw, Mappings, Matrix};
///
/// // The three paths between two flat series cost the same, and one of them visits each corner.
/// let (flat, cx) = (Matrix::zeros(2, 1)?, Context::new());
/// let expected = Dtw::new().with_temperature(1.0)?.expected_mapping(&flat, &flat, &cx)?;
/// assert!((expected.into_weights(&cx)?[(0, 1)] - 1.0 / 3.0).abs() < 1e-14);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
pub trait Mappings: Cost {
    /// The mean of the mappings, where each has the probability `exp(−cost/T)/K`. That is the derivative
    /// of the soft-min by the cost of each pair of items. At temperature 0 it is a best mapping.
    ///
    /// # Errors
    /// If the cost refuses the objects, there is no mapping, or the work is beyond a budget.
    fn expected_mapping(
        &self,
        x: &Self::Object,
        y: &Self::Object,
        cx: &Context,
    ) -> Result<ExpectedMapping>;
}

/// How much each item of one object (a row) goes to each item of another (a column). The items are
/// times, letters, nodes in postorder, points or bins.
#[derive(Clone, Debug, PartialEq)]
pub struct ExpectedMapping {
    cost: f64,
    shape: (usize, usize),
    weights: Weights,
}

#[derive(Clone, Debug, PartialEq)]
enum Weights {
    Table(Matrix),
    /// Row after row.
    Listed(Vec<(usize, usize, f64)>),
}

impl ExpectedMapping {
    pub(crate) fn of_table(cost: f64, weights: Matrix) -> Result<Self> {
        Ok(Self { cost: finite(cost)?, shape: weights.shape(), weights: Weights::Table(weights) })
    }

    pub(crate) fn of_pairs(
        cost: f64,
        shape: (usize, usize),
        mut pairs: Vec<(usize, usize, f64)>,
    ) -> Result<Self> {
        pairs.retain(|&(_, _, weight)| weight > 0.0);
        pairs.sort_unstable_by_key(|&(i, j, _)| (i, j));
        Ok(Self { cost: finite(cost)?, shape, weights: Weights::Listed(pairs) })
    }

    pub(crate) fn of_best(Mapping { cost, pairs }: Mapping, shape: (usize, usize)) -> Self {
        let pairs = pairs.into_iter().map(|(i, j)| (i, j, 1.0)).collect();
        Self { cost, shape, weights: Weights::Listed(pairs) }
    }

    /// The cost of the two objects.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The numbers of their items.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// Each row, column and weight that is above 0, row after row.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize, f64)> + '_ {
        let (table, listed) = match &self.weights {
            Weights::Table(table) => (table.as_slice(), &[][..]),
            Weights::Listed(pairs) => (&[][..], &pairs[..]),
        };
        let width = self.shape.1;
        let used = table.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        used.map(move |(k, &weight)| (k / width, k % width, weight)).chain(listed.iter().copied())
    }

    /// All the weights. A best mapping, or one within a narrow band, is held as a list until this is called.
    ///
    /// # Errors
    /// If the table is beyond the memory budget.
    pub fn into_weights(self, cx: &Context) -> Result<Matrix> {
        match self.weights {
            Weights::Table(table) => Ok(table),
            Weights::Listed(pairs) => {
                let mut table = table_of_weights(self.shape, 0.0, cx)?;
                for (i, j, weight) in pairs {
                    table[(i, j)] = weight;
                }
                Ok(table)
            }
        }
    }
}

/// A table of zeros, if it fits in memory beside so many other numbers.
pub(crate) fn table_of_weights(
    (n, m): (usize, usize),
    beside: f64,
    cx: &Context,
) -> Result<Matrix> {
    let what = format_args!("a mapping of {n} × {m} weights");
    reserve(cx, n as f64 * m as f64 + beside, what, "compare smaller objects")?;
    Matrix::zeros(n, m)
}

pub(crate) fn finite(cost: f64) -> Result<f64> {
    if !cost.is_finite() {
        return Err(invalid_data!("the least cost is {cost}, so there is no best mapping"));
    }
    Ok(cost)
}
