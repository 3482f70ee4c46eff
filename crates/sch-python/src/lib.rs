//! The native part of the `schoenberg` Python package: `sch-pipeline`, called from Python.
//!
//! `python/schoenberg` has the public API, and `_native.pyi` there has the types of this module.
//! A function that computes returns its result together with its warnings. Named results are the outcome's summary,
//! which `pythonize` turns into a dict. Large arrays go beside it, and NumPy takes them over without a copy.

mod arrays;
mod charts;
mod checks;
mod clusters;
mod designs;
mod drivers;
mod errors;
mod finding;
mod fitting;
mod frames;
mod function;
mod joins;
mod kept;
mod learning;
mod loan;
mod mappings;
mod matrices;
mod measures;
mod model;
mod objects;
mod reading;
mod run;
mod silhouettes;
mod space;
mod steps;
mod tables;
mod texts;
mod transform;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        charts::{chart_of_model, charts_of_map, table_of_model},
        checks::{Repairs, check},
        designs::{partition, permanova, relate},
        drivers::{Effects, Indices, diversity, drivers},
        finding::{nearest, search},
        fitting::{coordinates_of, fit_clusters, fit_map},
        frames::{judge, may_name_no_feature, names_taxa},
        joins::{are_missing, join, match_names},
        learning::{Postponed, fit_classifier, fit_regressor},
        mappings::{barycentre, gradients, mapping},
        matrices::{fit_measure, pairwise},
        model::Model,
        reading::{prepare, read, read_argument, read_columns},
        run::{check_instruction_set, omp_num_threads},
        space::{Space, fit_space},
        steps::{compared_by, measures},
        tables::by_rows,
        texts::may_be_trees,
        transform::Transform,
    };

    #[pymodule_export]
    use crate::silhouettes::with_silhouettes;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
