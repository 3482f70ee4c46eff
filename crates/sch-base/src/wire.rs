//! Serde support. Values pass through their constructors on loading, so they are always valid.

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::costs::Geometry;
use crate::distances::SquaredDistances;
use crate::matrix::Matrix;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum MatrixWire<Values> {
    #[serde(rename = "v1")]
    One { rows: usize, columns: usize, values: Values },
}

/// Implements `Serialize` and `Deserialize` for a type through a plainer one, given the two
/// conversions. The one that loads may fail.
#[doc(hidden)]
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
    |m| MatrixWire::One { rows: m.rows(), columns: m.columns(), values: m.as_slice() },
    |MatrixWire::One { rows, columns, values }| Matrix::from_vec(rows, columns, values)
);
serde_through!(SquaredDistances, Matrix, |d| d.squared(), |m| Self::from_squared(
    m,
    &Context::new().with_threads(1)
));
serde_through!(Geometry, String, |geometry| geometry.to_string(), |name| name.parse::<Self>());
