//! The sources of rows, each of which takes new rows in its own form.

use sch_base::{Context, Cross, Pairwise, Result};
use sch_combinatorial::UniFracSpace;
use sch_core::{GowerSpace, OverlapSpace, PointSpace};

use crate::dataset::Objects;

/// Rows under a measure.
pub(crate) trait Rows: Pairwise {
    /// The squared distances from these queries to the fitted rows.
    fn distances_from(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>>;
}

impl Rows for PointSpace {
    fn distances_from(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(match queries {
            Objects::Sparse(table) => self.query_sparse(&table, cx)?,
            queries => self.query(queries.into_points()?, cx)?,
        }))
    }
}

impl Rows for GowerSpace {
    fn distances_from(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.query(&queries.densified(cx)?.into_points()?, cx)?))
    }
}

impl Rows for UniFracSpace {
    fn distances_from(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.query(&queries.into_sparse(cx)?, cx)?))
    }
}

impl Rows for OverlapSpace {
    fn distances_from(&self, queries: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        Ok(Box::new(self.query(&queries.into_sparse(cx)?, cx)?))
    }
}
