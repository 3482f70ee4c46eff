//! Serde support. Values pass through their constructors on loading, so they are always valid.

use serde::{Deserialize, Serialize};

use crate::costs::Geometry;
use crate::distances::SquaredDistances;
use crate::invalid_data;
use crate::matrices::{Matrix, SparseMatrix};
use crate::messages::error::Result;
use crate::resources::context::Context;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum MatrixWire<Values> {
    #[serde(rename = "v1")]
    One { rows: usize, columns: usize, values: Values },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum SparseWire<Row> {
    /// Each row is the columns of its cells, and their values.
    #[serde(rename = "v1")]
    One { columns: usize, rows: Vec<Row> },
}

fn load_sparse(columns: usize, rows: Vec<(Vec<u32>, Vec<f64>)>) -> Result<SparseMatrix> {
    let mut table = SparseMatrix::without_rows(columns)?;
    for (indices, values) in rows {
        if indices.len() != values.len() {
            return Err(invalid_data!("a row has not one value for each of its columns"));
        }
        table.push_row(indices.into_iter().zip(values))?;
    }
    Ok(table)
}

/// Implements `Serialize` and `Deserialize` for a type through a plainer one, given the two
/// conversions. The one that loads may fail.
#[macro_export]
macro_rules! serde_through {
    ($type:ty, $wire:ty, |$value:ident| $save:expr, |$loaded:pat_param| $load:expr) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                serde::Serialize::serialize(&$save, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let $loaded = <$wire as serde::Deserialize>::deserialize(deserializer)?;
                $load.map_err(serde::de::Error::custom)
            }
        }
    };
}

serde_through!(
    Matrix,
    MatrixWire<Vec<f64>>,
    |matrix| MatrixWire::One {
        rows: matrix.rows(),
        columns: matrix.columns(),
        values: matrix.as_slice()
    },
    |MatrixWire::One { rows, columns, values }| Matrix::from_vec(rows, columns, values)
);
serde_through!(
    SparseMatrix,
    SparseWire<(Vec<u32>, Vec<f64>)>,
    |table| SparseWire::One {
        columns: table.shape().1,
        rows: (0..table.shape().0).map(|i| table.row(i)).collect()
    },
    |SparseWire::One { columns, rows }| load_sparse(columns, rows)
);
serde_through!(SquaredDistances, Matrix, |distances| distances.squared(), |squared| {
    Self::from_squared(squared, &Context::new().with_threads(1))
});
serde_through!(Geometry, String, |geometry| geometry.to_string(), |name| name.parse::<Self>());
