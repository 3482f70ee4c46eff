//! From a path or standard input to bytes, and from bytes to lines of text.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use sch_base::{Error, ErrorKind, Result, invalid_data};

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

/// Uncompressed bytes, of which the first few can be looked at.
pub(crate) struct Stream {
    head: Vec<u8>,
    rest: Box<dyn Read>,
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
        if !stream.starts_with(b"\x1f\x8b") {
            return Ok(stream);
        }
        Ok(Self {
            gzip: true,
            ..Self::peek(Box::new(Inflated::new(Box::new(stream.into_bytes()))))?
        })
    }

    fn peek(mut rest: Box<dyn Read>) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(16).read_to_end(&mut head).map_err(unreadable)?;
        Ok(Self { head, rest, file: None, gzip: false })
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn starts_with(&self, magic: &[u8]) -> bool {
        self.head.starts_with(magic)
    }

    pub fn is_utf16(&self) -> bool {
        self.starts_with(b"\xff\xfe") || self.starts_with(b"\xfe\xff")
    }

    pub fn into_bytes(self) -> impl Read {
        Cursor::new(self.head).chain(self.rest)
    }

    /// Text with no byte-order mark, in which every line ends with `\n`. UTF-16 becomes UTF-8, and
    /// other encodings pass through.
    pub fn into_text(self) -> Result<impl Read> {
        if self.starts_with(b"PK\x03\x04") || self.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(invalid_data!("this is a workbook or an archive; save the table as CSV"));
        }
        let mut builder = DecodeReaderBytesBuilder::new();
        let decoded = builder.utf8_passthru(true).strip_bom(true).build(self.into_bytes());
        Ok(LineFeeds { inner: decoded.chain(&b"\n"[..]), after_return: false })
    }
}

/// Gzip that is refused once it has grown both large and by more than data does.
struct Inflated {
    decoder: MultiGzDecoder<io::Take<Box<dyn Read>>>,
    produced: u64,
}

impl Inflated {
    const FREE_BYTES: u64 = 1 << 26;
    const LARGEST_RATIO: u64 = 900;

    fn new(compressed: Box<dyn Read>) -> Self {
        Self { decoder: MultiGzDecoder::new(compressed.take(u64::MAX)), produced: 0 }
    }
}

impl Read for Inflated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.produced += count as u64;
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        if self.produced > Self::FREE_BYTES && self.produced / Self::LARGEST_RATIO > consumed {
            let ratio = Self::LARGEST_RATIO;
            return Err(io::Error::other(format!(
                "its gzip expands more than {ratio} times, as only a bomb does; if you trust it, unpack it first"
            )));
        }
        Ok(count)
    }
}

pub(crate) fn unreadable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read it: {cause}"))
}

/// Turns `\r\n` and `\r` into `\n`, so that lines can be counted.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            if read == 0 || !(self.after_return || buffer[..read].contains(&b'\r')) {
                return Ok(read);
            }
            let mut kept = 0;
            for k in 0..read {
                let byte = buffer[k];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
