//! Objects of any type, which only a function of the user's can compare.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use sch_base::Result;

/// One such object.
pub type Item = Arc<dyn Any + Send + Sync>;

/// A distance between two [items](Item).
pub trait Function: Any + Debug + Send + Sync {
    /// Adds the distance from one item to each of the others to `distances`.
    ///
    /// # Errors
    /// If the function fails. The distances before that pair have then been added.
    fn compare(&self, one: &Item, others: &[Item], distances: &mut Vec<f64>) -> Result<()>;
}

/// Items with the function that compares them.
#[derive(Clone, Debug)]
pub struct Foreign {
    /// The objects.
    pub items: Vec<Item>,
    /// Their distance.
    pub function: Arc<dyn Function>,
}
