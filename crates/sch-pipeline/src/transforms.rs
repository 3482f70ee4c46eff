//! Transformation specs, with the files that they name.

use std::path::Path;

use sch_base::invalid_data;
use sch_bernstein::{SpectralMeasure, Transform};
use sch_core::{Context, Matrix, Result};
use sch_io::{Content, Expected, Origin, TableOptions};

/// The composition of these specs, first given first applied.
///
/// # Errors
/// If a spec is wrong, or the file of a `density:FILE` holds no valid density.
pub fn parse_transform(specs: &[String], cx: &Context) -> Result<Transform> {
    specs.iter().try_fold(Transform::identity(), |earlier, spec| {
        // A whole spec that names an existing file needs no quotes, whatever is in the name.
        let file = spec.strip_prefix("density:").filter(|file| Path::new(file).is_file());
        let spec = file.map_or(spec.clone(), |file| format!("density:\"{file}\""));
        Ok(earlier.then(&Transform::parse_with(&spec, &|file| read_density(file, cx))?))
    })
}

fn read_density(file: &str, cx: &Context) -> Result<SpectralMeasure> {
    let points = match sch_io::read(
        &Origin::Path(file.into()),
        &TableOptions { expected: Expected::Numbers, ..TableOptions::default() },
        cx,
    )? {
        Content::Table(table) => {
            let filled = table.data_columns().filter(|(_, column)| !column.is_empty());
            let columns: Vec<usize> = filled.map(|(position, _)| position).collect();
            table.into_matrix(&columns)?
        }
        Content::Array(array) => match array.shape[..] {
            [rows, columns] => Matrix::from_vec(rows, columns, array.values)?,
            _ => Matrix::default(),
        },
        _ => Matrix::default(),
    };
    if points.columns() != 2 {
        return Err(invalid_data!(
            "a density needs two columns, λ and g(λ), but this has {}",
            points.columns()
        ));
    }
    Ok(SpectralMeasure::new().table(points.iter_rows().map(|point| (point[0], point[1]))))
}
