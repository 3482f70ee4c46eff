//! NumPy's `.npy` format: a magic string, a version, the length of a header, the header as a Python
//! dict, and the entries.
//!
//! The crate `npyz` is not used, as it allocates whatever length a header claims, up to 4 GiB, outside
//! the memory budget.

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
            plane.copy_from_slice(&to_c_order(plane, &[*rows, *columns], cx)?);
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
    let entries = Entries::of(&dtype).ok_or_else(unusual)?;
    let count = shape
        .iter()
        .try_fold(1, |count: usize, length| count.checked_mul(*length))
        .ok_or_else(bad_header)?;
    let data_length = file.as_ref().map(|(_, length)| length.saturating_sub(data_start as u64));
    let needed_length = count.saturating_mul(entries.size) as u64;
    if data_length.is_some_and(|length| length < needed_length) {
        let error = invalid_data!("the file is too short for its shape {shape:?}");
        return Err(error.or("save it again"));
    }
    let needs_reordering = is_fortran && shape.len() > 1;
    let copies = if needs_reordering { 2.0 } else { 1.0 };
    let what = format_args!("an array of shape {shape:?}");
    reserve(cx, copies * count as f64, what, "take a part of it")?;

    let mut values = zeroed(count)?;
    let has_more = match file {
        Some((path, _)) => {
            entries.read_in_parallel(&path, data_start, &mut values, cx)?;
            data_length.is_some_and(|length| length > needed_length)
        }
        None => {
            entries.read(&mut bytes, &mut values)?;
            // Gzip's checksum comes after the last value.
            io::copy(&mut bytes, &mut io::sink()).map_err(cut_short)? > 0
        }
    };
    if has_more {
        let error = invalid_data!("more follows the array, as when several are saved to one file");
        return Err(error.or("join them with numpy.concatenate, and save that"));
    }
    let values = if needs_reordering { to_c_order(&values, &shape, cx)? } else { values };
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

/// Converts little-endian numbers.
type Widen = fn(&[u8], &mut [f64]);

/// The type of the entries in a file.
struct Entries {
    size: usize,
    is_big_endian: bool,
    is_native: bool,
    widen: Widen,
}

impl Entries {
    /// From a name such as `<f4`.
    fn of(dtype: &str) -> Option<Self> {
        let widen: Widen = match dtype.get(1..)? {
            "f8" => |from, to| widen_by(from, to, f64::from_le_bytes),
            "f4" => |from, to| widen_by(from, to, |bytes| f32::from_le_bytes(bytes).into()),
            "f2" => |from, to| widen_by(from, to, half_precision),
            "i8" => |from, to| widen_by(from, to, |bytes| i64::from_le_bytes(bytes) as f64),
            "i4" => |from, to| widen_by(from, to, |bytes| i32::from_le_bytes(bytes).into()),
            "i2" => |from, to| widen_by(from, to, |bytes| i16::from_le_bytes(bytes).into()),
            "i1" => |from, to| widen_by(from, to, |bytes| i8::from_le_bytes(bytes).into()),
            "u8" => |from, to| widen_by(from, to, |bytes| u64::from_le_bytes(bytes) as f64),
            "u4" => |from, to| widen_by(from, to, |bytes| u32::from_le_bytes(bytes).into()),
            "u2" => |from, to| widen_by(from, to, |bytes| u16::from_le_bytes(bytes).into()),
            "u1" | "b1" => |from, to| widen_by(from, to, |[byte]| byte.into()),
            _ => return None,
        };
        Some(Self {
            size: dtype[2..].parse().ok()?,
            is_big_endian: dtype.starts_with('>'),
            is_native: dtype == NATIVE_F64,
            widen,
        })
    }

    fn read(&self, bytes: &mut dyn Read, values: &mut [f64]) -> Result<()> {
        const CHUNK: usize = 1 << 14;
        if self.is_native {
            return bytes.read_exact(bytemuck::cast_slice_mut(values)).map_err(cut_short);
        }
        let mut buffer = vec![0; self.size * CHUNK];
        for chunk in values.chunks_mut(CHUNK) {
            let buffer = &mut buffer[..self.size * chunk.len()];
            bytes.read_exact(buffer).map_err(cut_short)?;
            if self.is_big_endian {
                for entry in buffer.chunks_exact_mut(self.size) {
                    entry.reverse();
                }
            }
            (self.widen)(buffer, chunk);
        }
        Ok(())
    }

    /// Each thread opens the file, and reads a part of it.
    fn read_in_parallel(
        &self,
        path: &Path,
        data_start: usize,
        values: &mut [f64],
        cx: &Context,
    ) -> Result<()> {
        const PART: usize = 1 << 19;
        parallel::for_each(cx, values.chunks_mut(PART).enumerate(), |(k, part)| {
            let mut file = File::open(path).map_err(unreadable)?;
            let start = data_start + k * PART * self.size;
            file.seek(SeekFrom::Start(start as u64)).map_err(unreadable)?;
            self.read(&mut file, part)
        })
    }
}

fn widen_by<const SIZE: usize>(from: &[u8], to: &mut [f64], widen: impl Fn([u8; SIZE]) -> f64) {
    for (value, bytes) in to.iter_mut().zip(from.as_chunks().0) {
        *value = widen(*bytes);
    }
}

/// IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
fn half_precision(bytes: [u8; 2]) -> f64 {
    let bits = u16::from_le_bytes(bytes);
    let exponent = i32::from(bits >> 10 & 31);
    let fraction = f64::from(bits & 1023);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// In Fortran's order the first axis varies fastest, and in C's the last. A row is all that has one
/// index on the first axis.
fn to_c_order(fortran: &[f64], shape: &[usize], cx: &Context) -> Result<Vec<f64>> {
    /// The rows of a band share the cache lines that are read.
    const BAND: usize = 32;
    const VALUES_PER_JOB: usize = 1 << 18;
    let mut values = zeroed(fortran.len())?;
    if values.is_empty() {
        return Ok(values);
    }
    let rows = shape[0];
    let width = fortran.len() / rows;
    let rows_per_job = BAND * VALUES_PER_JOB.div_ceil(BAND * width);
    let jobs = values.chunks_mut(rows_per_job * width).enumerate();
    parallel::for_each(cx, jobs, |(job, part)| {
        let first_rows = (job * rows_per_job..).step_by(BAND);
        for (first_row, band) in first_rows.zip(part.chunks_mut(BAND * width)) {
            for (position, column) in fortran.chunks_exact(rows).enumerate() {
                let targets = band[c_position(position, &shape[1..])..].iter_mut().step_by(width);
                for (target, value) in targets.zip(&column[first_row..]) {
                    *target = *value;
                }
            }
        }
        Ok(())
    })?;
    Ok(values)
}

/// The position in C's order of the entry that has this one in Fortran's.
fn c_position(mut in_fortran: usize, shape: &[usize]) -> usize {
    let mut in_c = 0;
    for length in shape {
        in_c = in_c * length + in_fortran % length;
        in_fortran /= length;
    }
    in_c
}
