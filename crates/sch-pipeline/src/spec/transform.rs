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
        texts.iter().map(|text| Self::parse(text, cx)).collect()
    }

    fn parse(text: &str, cx: &Context) -> Result<Self> {
        // A whole spec that names an existing file needs no quotes, whatever is in the name.
        let quoted = match text.strip_prefix("density:") {
            Some(file) if Path::new(file).is_file() => format!("density:\"{file}\""),
            _ => text.to_owned(),
        };
        let files = RefCell::new(Vec::new());
        let expression = Expression::parse(&quoted, &|file| {
            files.borrow_mut().push(file.to_owned());
            read_density(file, cx)
        })?;
        Ok(Self { expression, text: text.to_owned(), files: files.into_inner() })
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
    let mut composition = Transform::identity();
    for spec in specs {
        composition = composition.then(&spec.expression.build()?);
    }
    Ok(composition)
}

fn read_density(file: &str, cx: &Context) -> Result<SpectralMeasure> {
    anticipate_reading(cx)?;
    let reading = Reading { kind: Some(InputKind::Points), ..Reading::default() };
    let points = load(file, &reading, cx)?.objects.into_points()?;
    if points.columns() != 2 {
        let error = invalid_data!(
            "a density needs two columns, λ and g(λ), but this has {}",
            points.columns()
        );
        return Err(error.within(file));
    }
    Ok(SpectralMeasure::new().table(points.iter_rows().map(|point| (point[0], point[1]))))
}
