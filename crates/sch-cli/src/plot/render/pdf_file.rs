//! The structure of a PDF file (ISO 32000-1, 7.5), written as its objects come. `pdf-writer` would hold
//! the whole file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use pdf_writer::{Chunk, Ref};

/// The comment of high bytes marks the file as binary.
const HEADER: &[u8] = b"%PDF-1.7\n%\x80\x80\x80\x80\n\n";

pub struct PdfFile<'a> {
    out: &'a mut dyn Write,
    written: usize,
    /// Where the object of each number starts.
    offsets: BTreeMap<i32, usize>,
}

impl<'a> PdfFile<'a> {
    pub fn start(out: &'a mut dyn Write) -> io::Result<Self> {
        out.write_all(HEADER)?;
        Ok(Self { out, written: HEADER.len(), offsets: BTreeMap::new() })
    }

    /// Writes the objects of a chunk, which tells their order but not their places.
    pub fn append(&mut self, chunk: &Chunk) -> io::Result<()> {
        const END: &str = "endobj\n\n";
        let bytes = chunk.as_bytes();
        let mut start = 0;
        for (position, id) in chunk.refs().enumerate() {
            if position > 0 {
                let boundary = format!("{END}{} 0 obj\n", id.get());
                let mut windows = bytes[start..].windows(boundary.len());
                let found = windows.position(|window| window == boundary.as_bytes());
                start += found.ok_or_else(|| io::Error::other("an object is lost"))? + END.len();
            }
            self.offsets.insert(id.get(), self.written + start);
        }
        self.written += bytes.len();
        self.out.write_all(bytes)
    }

    /// Writes the cross-reference table and the trailer.
    pub fn finish(self, catalog: Ref) -> io::Result<()> {
        let size = self.offsets.last_key_value().map_or(1, |(last, _)| last + 1);
        writeln!(self.out, "xref\n0 {size}")?;
        for number in 0..size {
            match self.offsets.get(&number) {
                Some(offset) => write!(self.out, "{offset:010} 00000 n\r\n")?,
                None => write!(self.out, "0000000000 65535 f\r\n")?,
            }
        }
        writeln!(self.out, "trailer\n<< /Size {size} /Root {} 0 R >>", catalog.get())?;
        writeln!(self.out, "startxref\n{}\n%%EOF", self.written)
    }
}
