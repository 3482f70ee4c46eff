//! The bytes of an input, with gzip undone.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use flate2::read::MultiGzDecoder;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Error, ErrorKind, Result};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// The first bytes, from which a binary format is told.
const HEAD_BYTES: u64 = 16;
/// The bytes that are read between two checks of the memory budget.
const CHUNK: u64 = 1 << 20;
/// A file may unpack to this many bytes, or else to [`LARGEST_RATIO`] times its packed size.
const FREE_BYTES: u64 = 1 << 26;
pub(crate) const LARGEST_RATIO: u64 = 900;

/// Whichever thread needs more bytes reads them.
pub(crate) type Reader = Box<dyn Read + Send>;

/// Where bytes come from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A file.
    Path(PathBuf),
    /// Standard input.
    StandardInput,
    /// Memory.
    Bytes(Vec<u8>),
}

/// Reads a whole input. Gzip is read up to its checksum.
///
/// # Errors
/// If it cannot be read, or is beyond the memory budget.
pub fn read_bytes(origin: &Origin, cx: &Context) -> Result<Vec<u8>> {
    Stream::open(origin)?.into_vec(cx)
}

/// Uncompressed bytes, of which the first few can be looked at.
pub(crate) struct Stream {
    pub head: Vec<u8>,
    rest: Reader,
    /// The path and length, if these are the bytes of a regular file.
    pub file: Option<(PathBuf, u64)>,
    pub gzip: bool,
}

impl Stream {
    pub fn open(origin: &Origin) -> Result<Self> {
        let stream = match origin {
            Origin::Path(path) => {
                let file = File::open(path).map_err(unreadable)?;
                let regular = file.metadata().ok().filter(|metadata| metadata.is_file());
                let length = regular.map(|metadata| (path.clone(), metadata.len()));
                Self { file: length, ..Self::peek(Box::new(file))? }
            }
            Origin::StandardInput => Self::peek(Box::new(io::stdin()))?,
            Origin::Bytes(bytes) => Self::peek(Box::new(Cursor::new(bytes.clone())))?,
        };
        if !stream.head.starts_with(GZIP_MAGIC) {
            return Ok(stream);
        }
        // What `take` leaves of its limit tells how many packed bytes have been read.
        let decoder = MultiGzDecoder::new(stream.into_reader().take(u64::MAX));
        Ok(Self { gzip: true, ..Self::peek(Box::new(Inflated { decoder, produced: 0 }))? })
    }

    fn peek(mut rest: Reader) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
        Ok(Self { head, rest, file: None, gzip: false })
    }

    pub fn into_reader(self) -> Reader {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }

    /// The budget allows for the bytes, and for three times as much that is made of them.
    pub fn into_vec(self, cx: &Context) -> Result<Vec<u8>> {
        let mut reader = self.into_reader();
        let mut bytes = Vec::new();
        while reader.by_ref().take(CHUNK).read_to_end(&mut bytes).map_err(unreadable)? > 0 {
            reserve(cx, bytes.len() as f64 / 2.0, "reading the file", "")?;
        }
        Ok(bytes)
    }
}

/// Gzip that is refused once it [`expands_too_much`].
struct Inflated {
    decoder: MultiGzDecoder<io::Take<Reader>>,
    produced: u64,
}

impl Read for Inflated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.produced += count as u64;
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        if expands_too_much(consumed, self.produced) {
            return Err(io::Error::other(format!(
                "its gzip expands more than {LARGEST_RATIO} times, as only a bomb does; if you trust it, unpack it first"
            )));
        }
        Ok(count)
    }
}

/// Whether a file is large, and has expanded by more than real data does.
pub(crate) fn expands_too_much(packed: u64, unpacked: u64) -> bool {
    unpacked > FREE_BYTES && unpacked / LARGEST_RATIO > packed
}

pub(crate) fn unreadable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read it: {cause}"))
}
