//! The datasets of an HDF5 file, as numbers or as text.

use hdf5_pure::{DType, Dataset, File};
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data};

use super::layouts::relabel_as_version_4;
use super::{damaged, text_of_integer, text_of_real};

/// The memory for each entry, in `f64` values. A count is held in both copies and then in the table.
const SIZE_OF_COUNT: f64 = 6.0;
const SIZE_OF_TEXT: f64 = 16.0;

pub(super) struct Datasets<'a> {
    file: File,
    /// The memory of the file, in `f64` values.
    held: f64,
    cx: &'a Context,
}

impl<'a> Datasets<'a> {
    pub fn new(mut bytes: Vec<u8>, cx: &'a Context) -> Result<Self> {
        relabel_as_version_4(&mut bytes);
        let held = bytes.len() as f64 / 8.0;
        let file =
            File::from_bytes(bytes).map_err(|cause| damaged(format_args!("HDF5: {cause}")))?;
        Ok(Self { file, held, cx })
    }

    pub fn top_groups(&self) -> Result<Vec<String>> {
        self.file.root().groups().map_err(damaged)
    }

    /// The names of the datasets in a group, which need not exist.
    pub fn names_in(&self, parent: &str, group: &str) -> Result<Vec<String>> {
        let parent = self.file.group(parent).map_err(damaged)?;
        if !parent.groups().map_err(damaged)?.iter().any(|name| name == group) {
            return Ok(Vec::new());
        }
        parent.group(group).and_then(|group| group.datasets()).map_err(damaged)
    }

    /// The dataset at this path, unless it is empty. Each entry will take `size_of_entry` values of memory.
    fn open(&self, path: &str, size_of_entry: f64) -> Result<Option<Dataset>> {
        let dataset =
            self.file.dataset(path).map_err(|cause| damaged(format_args!("{path}: {cause}")))?;
        let shape = dataset.shape().map_err(damaged)?;
        let entries: f64 = shape.iter().map(|side| *side as f64).product();
        let what = format_args!("reading the {entries} entries of {path}");
        reserve(self.cx, self.held + size_of_entry * entries, what, "filter the table")?;
        self.cx.checkpoint()?;
        Ok((entries > 0.0).then_some(dataset))
    }

    /// The entries as they would be written in a table, or nothing if they are of a composite type.
    pub fn texts(&self, path: &str) -> Result<Vec<String>> {
        let Some(dataset) = self.open(path, SIZE_OF_TEXT)? else { return Ok(Vec::new()) };
        let texts = match dataset.dtype().map_err(damaged)? {
            DType::String | DType::VariableLengthString => dataset.read_string(),
            DType::F64 => converted(dataset.read_f64(), text_of_real),
            DType::F32 => converted(dataset.read_f32(), |x| text_of_real(widened(x))),
            DType::U64 => converted(dataset.read_u64(), |x| x.to_string()),
            DType::I8
            | DType::I16
            | DType::I32
            | DType::I64
            | DType::U8
            | DType::U16
            | DType::U32 => converted(dataset.read_i64(), text_of_integer),
            // h5py stores booleans so.
            DType::Enum(names) if names == ["FALSE", "TRUE"] => {
                converted(dataset.read_i64(), |x| (x != 0).to_string())
            }
            DType::Enum(_) => converted(dataset.read_i64(), text_of_integer),
            _ => Ok(Vec::new()),
        };
        texts.map_err(|cause| damaged(format_args!("{path}: {cause}")))
    }

    /// The entries as numbers. R's missing integer becomes NaN.
    pub fn numbers(&self, path: &str) -> Result<Vec<f64>> {
        let Some(dataset) = self.open(path, SIZE_OF_COUNT)? else { return Ok(Vec::new()) };
        let unreadable = |cause| damaged(format_args!("{path}: {cause}"));
        match dataset.dtype().map_err(unreadable)? {
            DType::I64 => exactly(dataset.read_i64().map_err(unreadable)?),
            DType::U64 => exactly(dataset.read_u64().map_err(unreadable)?),
            DType::I32 => converted(dataset.read_f64(), super::nan_if_missing).map_err(unreadable),
            _ => dataset.read_f64().map_err(unreadable),
        }
    }
}

/// Converts each entry of a dataset that could be read.
fn converted<T, U, E>(entries: Result<Vec<T>, E>, convert: impl Fn(T) -> U) -> Result<Vec<U>, E> {
    Ok(entries?.into_iter().map(convert).collect())
}

/// The integers as doubles, if none would be rounded.
fn exactly<T: Into<i128>>(integers: Vec<T>) -> Result<Vec<f64>> {
    let exact = |integer: T| super::count_of_integer(integer.into());
    let numbers: Result<Vec<f64>, String> = integers.into_iter().map(exact).collect();
    numbers.map_err(|cause| invalid_data!("{cause}").or("store the table as real numbers"))
}

/// The double that prints as this number does, so that 6.1 does not become 6.099999904632568.
fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}
