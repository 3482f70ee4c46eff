//! NumPy's `.npy` format.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar, WriterBuilder};
use num_traits::AsPrimitive;
use sch_base::resources::budget::reserve;
use sch_base::resources::memory::zeroed;
use sch_base::resources::parallel;
use sch_base::{Context, Error, Matrix, Result, invalid_data, invalid_parameter};

use crate::stream::{Stream, unreadable};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// A plain array's header is far shorter. The parser is recursive, so it must not see long ones.
const LONGEST_HEADER: usize = 4096;

/// An array of any numeric type and order, as `f64` in C order.
#[derive(Debug)]
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The entries, with the last axis varying fastest.
    pub values: Vec<f64>,
    /// NumPy's name for the type in the file, such as `<f8`.
    pub dtype: String,
}

impl Array {
    pub(crate) fn transposed(self, cx: &Context) -> Result<Self> {
        let [rows, columns] = self.shape[..] else {
            return Err(invalid_parameter!(
                "only an array with two axes can be transposed, not one of shape {:?}",
                self.shape
            ));
        };
        reserve(cx, 2.0 * self.values.len() as f64, "transposing the array", "save it transposed")?;
        let values = if self.values.is_empty() {
            self.values
        } else {
            to_c_order(&self.values, &[columns, rows])?
        };
        Ok(Self { shape: vec![columns, rows], values, dtype: self.dtype })
    }
}

pub(crate) fn read(stream: Stream, cx: &Context) -> Result<Array> {
    let (file, data_start) = (stream.file.clone(), header_length(stream.head())?);
    let mut bytes = stream.into_bytes();
    let mut text = vec![0; data_start];
    bytes.read_exact(&mut text).map_err(cut_short)?;
    let header = parse_header(&text)?;
    let DType::Plain(dtype) = header.dtype() else {
        return Err(invalid_data!("the array has named fields; save a plain array of numbers"));
    };

    let (shape, len, size) = (header.shape().to_vec(), header.len(), dtype.size_field());
    if file
        .as_ref()
        .is_some_and(|(_, length)| len.saturating_mul(size) > length - data_start as u64)
    {
        return Err(invalid_data!("the file is too short for its shape {shape:?}; save it again"));
    }
    let reordered = header.order() == Order::Fortran && shape.len() > 1;
    let copies = if reordered { 2.0 } else { 1.0 };
    reserve(
        cx,
        copies * len as f64,
        format_args!("an array of shape {shape:?}"),
        "take a part of it",
    )?;

    let mut values = zeroed(len as usize)?;
    let array = NpyFile::with_header(header, BufReader::with_capacity(1 << 16, bytes));
    match (dtype.type_char(), size, file) {
        (TypeChar::Float, 8, Some((path, _))) if dtype.endianness() == Endianness::of_machine() => {
            copy_in_parallel(&path, data_start, &mut values, cx)
        }
        (TypeChar::Float, 8, _) => convert::<f64>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Float, 4, _) => convert::<f32>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Int, 8, _) => convert::<i64>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Int, 4, _) => convert::<i32>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Int, 2, _) => convert::<i16>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Int, 1, _) => convert::<i8>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Uint, 8, _) => convert::<u64>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Uint, 4, _) => convert::<u32>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Uint, 2, _) => convert::<u16>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Uint, 1, _) => convert::<u8>(array, &mut values, AsPrimitive::as_),
        (TypeChar::Bool, 1, _) => convert::<bool>(array, &mut values, f64::from),
        _ => Err(invalid_data!("the array's type is {dtype}; save it with .astype(float)")),
    }?;
    let shape: Vec<usize> = shape.iter().map(|&length| length as usize).collect();
    let values = if reordered { to_c_order(&values, &shape)? } else { values };
    Ok(Array { shape, values, dtype: dtype.to_string() })
}

/// The bytes before the data.
fn header_length(head: &[u8]) -> Result<usize> {
    let length = match *head.get(MAGIC.len()..).unwrap_or_default() {
        [1, _, low, high, ..] => 10 + usize::from(u16::from_le_bytes([low, high])),
        [2 | 3, _, low, high, 0, 0, ..] => 12 + usize::from(u16::from_le_bytes([low, high])),
        _ => usize::MAX,
    };
    if length <= LONGEST_HEADER { Ok(length) } else { Err(bad_header()) }
}

fn parse_header(text: &[u8]) -> Result<NpyHeader> {
    let brackets = text[10..].iter().filter(|byte| b"([{".contains(byte)).count();
    let numbers = text[10..].split(|byte| !byte.is_ascii_digit());
    let digits: usize = numbers.map(<[u8]>::len).sum();
    // These bounds keep the parser quick, and the product of the shape within 64 bits.
    if brackets > 6 || digits > 19 {
        return Err(bad_header());
    }
    NpyHeader::from_reader(text).map_err(|_| bad_header())
}

fn bad_header() -> Error {
    invalid_data!(
        "the .npy header is damaged or unusual; save a plain array of numbers with numpy.save"
    )
}

fn cut_short(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => invalid_data!("the file is cut short; save it again"),
        _ => unreadable(cause),
    }
}

fn convert<T: npyz::Deserialize>(
    array: NpyFile<impl Read>,
    values: &mut [f64],
    widen: impl Fn(T) -> f64,
) -> Result<()> {
    for (value, item) in values.iter_mut().zip(array.data::<T>().map_err(|_| bad_header())?) {
        *value = widen(item.map_err(cut_short)?);
    }
    Ok(())
}

fn copy_in_parallel(
    path: &Path,
    data_start: usize,
    values: &mut [f64],
    cx: &Context,
) -> Result<()> {
    const CHUNK: usize = 8 << 20;
    let chunks = bytemuck::cast_slice_mut::<f64, u8>(values).chunks_mut(CHUNK);
    parallel::for_each(cx, chunks.enumerate(), |(k, chunk)| {
        let mut file = File::open(path).map_err(unreadable)?;
        file.seek(SeekFrom::Start((data_start + k * CHUNK) as u64)).map_err(unreadable)?;
        file.read_exact(chunk).map_err(cut_short)
    })
}

fn to_c_order(fortran: &[f64], shape: &[usize]) -> Result<Vec<f64>> {
    let mut values = zeroed(fortran.len())?;
    for (mut position, value) in fortran.iter().enumerate() {
        let target = shape.iter().fold(0, |target, length| {
            let index = position % length;
            position /= length;
            target * length + index
        });
        values[target] = *value;
    }
    Ok(values)
}

pub(crate) fn write(out: &mut dyn Write, matrix: &Matrix) -> io::Result<()> {
    let shape = [matrix.rows() as u64, matrix.columns() as u64];
    let options = npyz::WriteOptions::new_header_only()
        .dtype(<f64 as npyz::AutoSerialize>::default_dtype())
        .shape(&shape);
    options.writer(&mut *out).write_header_only()?;
    out.write_all(bytemuck::cast_slice(matrix.as_slice()))
}
