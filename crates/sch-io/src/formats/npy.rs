//! NumPy's `.npy` format: a magic string, a version, the length of a header, the header as a Python
//! dict, and the entries.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use sch_base::resources::budget::reserve;
use sch_base::resources::memory::zeroed;
use sch_base::resources::parallel;
use sch_base::{Context, Error, Result, invalid_data};

use crate::source::{Stream, unreadable};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// The length of a written header, after its prefix. With that it is a multiple of 64 bytes.
const WRITTEN_DICT_LENGTH: u8 = 118;
const NATIVE_F64: &str = if cfg!(target_endian = "big") { ">f8" } else { "<f8" };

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
    /// The same array with its last two axes swapped.
    ///
    /// # Errors
    /// If the copy is beyond the memory budget.
    pub fn transposed(mut self, cx: &Context) -> Result<Self> {
        let [.., rows, columns] = &mut self.shape[..] else { return Ok(self) };
        reserve(cx, 2.0 * self.values.len() as f64, "transposing the array", "save it transposed")?;
        std::mem::swap(rows, columns);
        for plane in self.values.chunks_mut((*rows * *columns).max(1)) {
            plane.copy_from_slice(&to_c_order(plane, &[*rows, *columns])?);
        }
        Ok(self)
    }

    /// The relative precision of its type, or 0 if that is at least double.
    pub fn precision(&self) -> f64 {
        match &self.dtype[1..] {
            "f2" => 2f64.powi(-10),
            "f4" => f32::EPSILON.into(),
            _ => 0.0,
        }
    }
}

/// The dict `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }`.
struct Header {
    dtype: String,
    is_fortran: bool,
    shape: Vec<usize>,
}

impl Header {
    /// The keys may come in any order. An array with named fields has a list for its type, and gives `None`.
    fn parse(dict: &[u8]) -> Option<Self> {
        let dict = str::from_utf8(dict).ok()?.replace(' ', "").replace('"', "'");
        let between =
            |start: &str, ends: &[char]| Some(dict.split_once(start)?.1.split_once(ends)?.0);
        // Python 2 wrote an L after each length.
        let lengths = between("'shape':(", &[')'])?
            .split_terminator(',')
            .map(|length| length.trim_end_matches('L').parse().ok());
        Some(Self {
            dtype: between("'descr':'", &['\''])?.to_owned(),
            is_fortran: between("'fortran_order':", &[',', '}'])?.to_lowercase().parse().ok()?,
            shape: lengths.collect::<Option<_>>()?,
        })
    }
}

/// Where the dict lies. Its length takes two bytes in version 1, and four in later ones.
fn dict_range(head: &[u8]) -> Result<Range<usize>> {
    let (start, length) = match *head.strip_prefix(MAGIC).unwrap_or_default() {
        [1, _, low, high, ..] => (10, [low, high]),
        [2 | 3, _, low, high, 0, 0, ..] => (12, [low, high]),
        _ => return Err(bad_header()),
    };
    Ok(start..start + usize::from(u16::from_le_bytes(length)))
}

pub(super) fn read(stream: Stream, cx: &Context) -> Result<Array> {
    let dict = dict_range(&stream.head)?;
    let data_start = dict.end;
    let file = stream.file.clone();
    let mut bytes = stream.into_reader();
    let mut header = vec![0; data_start];
    bytes.read_exact(&mut header).map_err(cut_short)?;
    let Header { dtype, is_fortran, shape } =
        Header::parse(&header[dict]).ok_or_else(bad_header)?;

    let unusual = || invalid_data!("the array's type is {dtype}").or("save it with .astype(float)");
    let (entry_size, widen) = dtype.get(1..).and_then(widening).ok_or_else(unusual)?;
    let count = shape
        .iter()
        .try_fold(1, |count: usize, length| count.checked_mul(*length))
        .ok_or_else(bad_header)?;
    let data_length = file.as_ref().map(|(_, length)| length.saturating_sub(data_start as u64));
    if data_length.is_some_and(|length| length < count.saturating_mul(entry_size) as u64) {
        let error = invalid_data!("the file is too short for its shape {shape:?}");
        return Err(error.or("save it again"));
    }
    let needs_reordering = is_fortran && shape.len() > 1;
    let copies = if needs_reordering { 2.0 } else { 1.0 };
    let what = format_args!("an array of shape {shape:?}");
    reserve(cx, copies * count as f64, what, "take a part of it")?;

    let mut values = zeroed(count)?;
    let has_more = match file.filter(|_| dtype == NATIVE_F64) {
        Some((path, _)) => {
            copy_in_parallel(&path, data_start, &mut values, cx)?;
            data_length > Some(8 * count as u64)
        }
        None => {
            convert(&mut bytes, entry_size, dtype.starts_with('>'), widen, &mut values)?;
            // Gzip's checksum comes after the last value.
            io::copy(&mut bytes, &mut io::sink()).map_err(cut_short)? > 0
        }
    };
    if has_more {
        let error = invalid_data!("more follows the array, as when several are saved to one file");
        return Err(error.or("join them with numpy.concatenate, and save that"));
    }
    let values = if needs_reordering { to_c_order(&values, &shape)? } else { values };
    Ok(Array { shape, values, dtype })
}

/// Writes an array of `f64` whose shape is a tuple, with the header padded so that the entries are aligned.
pub(crate) fn write(
    out: &mut dyn Write,
    shape: &dyn std::fmt::Debug,
    values: &[f64],
) -> io::Result<()> {
    let dict = format!("{{'descr': '{NATIVE_F64}', 'fortran_order': False, 'shape': {shape:?}, }}");
    let version = [1, 0];
    let length = [WRITTEN_DICT_LENGTH, 0];
    let padded = format!("{dict:width$}\n", width = usize::from(WRITTEN_DICT_LENGTH) - 1);
    out.write_all(&[MAGIC, &version, &length, padded.as_bytes()].concat())?;
    out.write_all(bytemuck::cast_slice(values))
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

/// The value of a number, from its bits.
type Widen = fn(u64) -> f64;

/// The size and the values of a type such as `f4`.
fn widening(dtype: &str) -> Option<(usize, Widen)> {
    let widen: Widen = match dtype {
        "f8" => f64::from_bits,
        "f4" => |bits| f32::from_bits(bits as u32).into(),
        "f2" => half_precision,
        "i8" => |bits| bits as i64 as f64,
        "i4" => |bits| (bits as i32).into(),
        "i2" => |bits| (bits as i16).into(),
        "i1" => |bits| (bits as i8).into(),
        "u8" | "u4" | "u2" | "u1" | "b1" => |bits| bits as f64,
        _ => return None,
    };
    Some((dtype[1..].parse().ok()?, widen))
}

/// IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
fn half_precision(bits: u64) -> f64 {
    let exponent = (bits >> 10 & 31) as i32;
    let fraction = (bits & 1023) as f64;
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// Reads numbers of `size` bytes each into `values`.
fn convert(
    bytes: &mut dyn Read,
    size: usize,
    is_big_endian: bool,
    widen: Widen,
    values: &mut [f64],
) -> Result<()> {
    const CHUNK: usize = 1 << 13;
    // Each number is loaded as eight bytes, and those that belong to the next ones are shifted out.
    let mut buffer = vec![0; size * CHUNK + 8];
    let spare_bits = 64 - 8 * size;
    for chunk in values.chunks_mut(CHUNK) {
        bytes.read_exact(&mut buffer[..size * chunk.len()]).map_err(cut_short)?;
        for (value, word) in chunk.iter_mut().zip(buffer.windows(8).step_by(size)) {
            let bits = u64::from_le_bytes(word.try_into().unwrap_or_default());
            let leading = if is_big_endian { bits.swap_bytes() } else { bits << spare_bits };
            *value = widen(leading >> spare_bits);
        }
    }
    Ok(())
}

/// Reads entries that need no conversion straight into `values`, with a part for each thread.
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

/// In Fortran's order the first axis varies fastest, and in C's the last.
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
