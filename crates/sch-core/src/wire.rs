//! Serde support. Values pass through their constructors on loading, so they are always valid.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Context, Distribution, Geometry, Gram, Matrix, Repair, SquaredDistances, VectorMeasure, Weights,
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum MatrixWire<Values> {
    #[serde(rename = "v1")]
    One { rows: usize, columns: usize, values: Values },
}

/// Implements both traits through a plainer type.
macro_rules! through {
    ($type:ty, $wire:ty, |$value:ident| $save:expr, |$loaded:pat_param| $load:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $save.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let $loaded = <$wire>::deserialize(deserializer)?;
                $load.map_err(D::Error::custom)
            }
        }
    };
}

fn one_thread() -> Context {
    Context::new().with_threads(1)
}

through!(
    Matrix,
    MatrixWire<Vec<f64>>,
    |m| MatrixWire::One { rows: m.rows(), columns: m.columns(), values: m.as_slice() },
    |MatrixWire::One { rows, columns, values }| Matrix::from_vec(rows, columns, values)
);
through!(SquaredDistances, Matrix, |d| d.squared(), |m| Self::from_squared(m, &one_thread()));
through!(Gram, Matrix, |kernel| kernel.values(), |m| Self::new(m, &one_thread()));
through!(Distribution, Vec<f64>, |masses| masses.as_slice(), |masses| Self::new(masses));
through!(Weights, Vec<f64>, |weights| weights.as_slice(), |weights| Self::new(weights));
through!(VectorMeasure, String, |measure| measure.to_string(), |name| name.parse::<Self>());
through!(Repair, String, |repair| repair.to_string(), |name| name.parse::<Self>());
through!(Geometry, String, |geometry| geometry.to_string(), |name| name.parse::<Self>());
