//! Numbers in the type that they were given in, which are read as `f64` without a copy of them all.

use std::ops::Range;

/// The values that are tested at once, in vectors.
const CHUNK: usize = 256;

/// A slice of numbers, each of which is exactly an `f64`.
#[derive(Clone, Copy, Debug)]
pub enum Numbers<'a> {
    /// `f64`.
    Doubles(&'a [f64]),
    /// `f32`.
    Singles(&'a [f32]),
    /// Small counts, or booleans.
    Bytes(&'a [u8]),
}

/// Evaluates an expression for the slice, whatever its type.
macro_rules! with_slice {
    ($numbers:expr, $slice:ident => $result:expr) => {
        match $numbers {
            Numbers::Doubles($slice) => $result,
            Numbers::Singles($slice) => $result,
            Numbers::Bytes($slice) => $result,
        }
    };
}

impl<'a> Numbers<'a> {
    /// How many there are.
    #[inline]
    pub fn count(self) -> usize {
        with_slice!(self, slice => slice.len())
    }

    /// Their memory.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        with_slice!(self, slice => bytemuck::cast_slice(slice))
    }

    /// One of them.
    #[inline(always)]
    pub fn get(self, place: usize) -> f64 {
        with_slice!(self, slice => widened(slice[place]))
    }

    /// Some of them.
    #[inline(always)]
    #[must_use]
    pub fn part(self, places: Range<usize>) -> Self {
        match self {
            Self::Doubles(slice) => Self::Doubles(&slice[places]),
            Self::Singles(slice) => Self::Singles(&slice[places]),
            Self::Bytes(slice) => Self::Bytes(&slice[places]),
        }
    }

    /// Writes them to as many values.
    #[inline(always)]
    pub fn copy_to(self, values: &mut [f64]) {
        with_slice!(self, slice => {
            for (value, number) in values.iter_mut().zip(slice) {
                *value = widened(*number);
            }
        });
    }

    /// Them as `f64`: in place if they are, and else in the buffer.
    #[inline(always)]
    pub fn read<'b>(self, buffer: &'b mut Vec<f64>) -> &'b [f64]
    where
        'a: 'b,
    {
        if let Self::Doubles(slice) = self {
            return slice;
        }
        buffer.resize(self.count(), 0.0);
        self.copy_to(buffer);
        buffer
    }

    /// A copy.
    pub fn to_vec(self) -> Vec<f64> {
        with_slice!(self, slice => slice.iter().map(|number| widened(*number)).collect())
    }

    /// Their sum, from the first to the last.
    #[inline]
    pub fn sum(self) -> f64 {
        with_slice!(self, slice => slice.iter().map(|number| widened(*number)).sum())
    }

    /// The first place where a test holds. Unlike a plain search, this compiles to vectors.
    #[inline(always)]
    pub fn find(self, test: impl Fn(f64) -> bool) -> Option<usize> {
        with_slice!(self, slice => find_in(slice, |number| test(widened(number))))
    }

    /// Whether each is 0 or 1.
    #[inline(always)]
    pub fn are_binary(self) -> bool {
        match self {
            Self::Bytes(bytes) => {
                bytes.chunks(CHUNK).all(|chunk| chunk.iter().fold(0, |all, x| all | x) <= 1)
            }
            _ => self.find(|x| (x != 0.0) & (x != 1.0)).is_none(),
        }
    }
}

#[inline(always)]
fn widened(number: impl Into<f64>) -> f64 {
    number.into()
}

#[inline(always)]
fn find_in<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> Option<usize> {
    for (first, chunk) in (0..).step_by(CHUNK).zip(values.chunks(CHUNK)) {
        let mut hits = 0;
        for value in chunk {
            hits |= u64::from(test(*value));
        }
        if hits != 0 {
            return chunk.iter().position(|value| test(*value)).map(|place| first + place);
        }
    }
    None
}
