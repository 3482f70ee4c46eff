//! Specs of transformations, with the files that they name.

use std::cell::RefCell;
use std::path::Path;

use sch_base::resources::brief::anticipate_reading;
use sch_base::{Context, Result, invalid_data};
use sch_bernstein::{Expression, SpectralMeasure, Transform};

use crate::dataset::InputKind;
use crate::input::{Reading, load};

/// A parsed transformation, whose densities have been read.
#[derive(Clone, Debug)]
pub struct TransformSpec {
    pub(crate) expression: Expression,
    /// How it was written.
    pub text: String,
    /// The files that it names.
    pub files: Vec<String>,
}

impl TransformSpec {
    /// Parses each of these specs.
    ///
    /// # Errors
    /// If a spec is wrong, or the file of a `density:FILE` holds no valid density.
    pub fn parse_all(texts: &[String], cx: &Context) -> Result<Vec<Self>> {
        let parse = |text: &String| {
            // A whole spec that names an existing file needs no quotes, whatever is in the name.
            let file = text.strip_prefix("density:").filter(|file| Path::new(file).is_file());
            let (quoted, files) = (
                file.map_or(text.clone(), |file| format!("density:\"{file}\"")),
                RefCell::new(Vec::new()),
            );
            let expression = Expression::parse(&quoted, &|file| {
                files.borrow_mut().push(file.to_owned());
                read_density(file, cx)
            })?;
            Ok(Self { expression, text: text.clone(), files: files.into_inner() })
        };
        texts.iter().map(parse).collect()
    }

    /// The spec of a transformation in full, which names no file.
    pub(crate) fn of(transform: &Transform) -> Result<Self> {
        let text = transform.to_string();
        let expression =
            Expression::parse(&text, &|file| Err(invalid_data!("it names the file {file}")))?;
        Ok(Self { expression, text, files: Vec::new() })
    }
}

/// The composition of these specs, first given first applied.
///
/// # Errors
/// If a number is left for tuning, or is out of its range.
pub fn compose(specs: &[TransformSpec]) -> Result<Transform> {
    specs.iter().try_fold(Transform::identity(), |earlier, spec| {
        Ok(earlier.then(&spec.expression.build()?))
    })
}

fn read_density(file: &str, cx: &Context) -> Result<SpectralMeasure> {
    anticipate_reading(cx)?;
    let points = load(file, &Reading { kind: Some(InputKind::Points), ..Reading::default() }, cx)?
        .objects
        .into_points()?;
    if points.columns() != 2 {
        let error = invalid_data!(
            "a density needs two columns, λ and g(λ), but this has {}",
            points.columns()
        );
        return Err(error.within(file));
    }
    Ok(SpectralMeasure::new().table(points.iter_rows().map(|point| (point[0], point[1]))))
}
