//! Bytes as lines of text. This is the only place that decodes.

use std::io::{BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8};
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data};

use super::bytes::{Origin, Stream, unreadable};

/// The bytes that are decoded at a time, and from which the encoding is told.
const CHUNK: usize = 1 << 16;
/// Enough for a million columns.
const LONGEST_ROW: usize = 1 << 25;

/// Reads a whole file of text.
///
/// # Errors
/// If it cannot be read, or is beyond the memory budget.
pub fn read_text(origin: &Origin, cx: &Context) -> Result<String> {
    Text::new(Stream::open(origin)?, cx).into_string()
}

/// Text in UTF-8 with no byte-order mark, in which every line ends with `\n`.
pub(crate) struct Text {
    bytes: BufReader<Box<dyn Read>>,
    /// `None` until a byte outside ASCII tells the encodings apart.
    decoder: Option<Decoder>,
    /// What is decoded, of which the part before `start` has been handed out.
    decoded: String,
    start: usize,
    after_return: bool,
    gzip: bool,
    cx: Context,
    /// The number of the last line that was handed out.
    pub line: u64,
    /// The bytes read so far, and in all or else 0.
    pub progress: (u64, u64),
}

impl Text {
    pub fn new(stream: Stream, cx: &Context) -> Self {
        Self {
            gzip: stream.gzip,
            progress: (0, stream.file.as_ref().map_or(0, |(_, length)| *length)),
            bytes: BufReader::new(stream.into_reader()),
            decoder: None,
            decoded: String::new(),
            start: 0,
            after_return: false,
            cx: cx.clone(),
            line: 0,
        }
    }

    /// The compression and the encoding, where they are not the usual ones.
    pub fn peculiarities(&self) -> impl Iterator<Item = String> {
        let encoding = self.decoder.as_ref().map(Decoder::encoding).filter(|own| *own != UTF_8);
        self.gzip.then_some("gzip").into_iter().chain(encoding.map(Encoding::name)).map(From::from)
    }

    /// The first lines, from which the format is told: at least eight, and at least 256 KiB.
    pub fn head(&mut self) -> Result<&str> {
        let mut lines = 0;
        while (lines < 8 || self.decoded.len() < 4 * CHUNK) && self.decoded.len() < LONGEST_ROW {
            let Some(more) = self.decode_more()? else { break };
            lines += more.matches('\n').count();
        }
        Ok(&self.decoded[..self.decoded.rfind('\n').map_or(self.decoded.len(), |end| end + 1)])
    }

    /// All of the text. The budget allows for four copies, and for an object on each line.
    pub fn whole(&mut self) -> Result<&str> {
        let mut lines = self.decoded.matches('\n').count();
        while let Some(more) = self.decode_more()? {
            lines += more.matches('\n').count();
            let held = self.decoded.len() as f64 / 2.0 + 16.0 * lines as f64;
            reserve(&self.cx, held, "reading the file", "take a part of it")?;
        }
        Ok(&self.decoded)
    }

    pub fn into_string(mut self) -> Result<String> {
        self.whole()?;
        Ok(self.decoded)
    }

    /// Appends the next line to `row`, with its `\n`. Returns whether there was one.
    pub fn append_line(&mut self, row: &mut String) -> Result<bool> {
        loop {
            let rest = &self.decoded[self.start..];
            let length = rest.find('\n').map_or(rest.len(), |end| end + 1);
            row.push_str(&rest[..length]);
            self.start += length;
            if length > 0 && row.ends_with('\n') {
                self.line += 1;
                return Ok(true);
            }
            if row.len() > LONGEST_ROW {
                let error = invalid_data!("line {}: a row is over 32 MiB long", self.line + 1);
                return Err(error.or("look for a quote that is not closed").or("use .npy"));
            }
            (self.decoded, self.start) = (String::new(), 0);
            if self.decode_more()?.is_none() {
                return Ok(false);
            }
        }
    }

    /// Decodes another chunk, and returns it.
    fn decode_more(&mut self) -> Result<Option<&str>> {
        let mut bytes = Vec::with_capacity(CHUNK + 1024);
        self.bytes.by_ref().take(CHUNK as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        // Ending the chunk with a line keeps a character whole for the detector.
        self.bytes.by_ref().take(CHUNK as u64).read_until(b'\n', &mut bytes).map_err(unreadable)?;
        let is_last = self.bytes.fill_buf().map_err(unreadable)?.is_empty();
        if bytes.is_empty() {
            return Ok(None);
        }
        self.progress.0 += bytes.len() as u64;
        if self.decoder.is_none() && !bytes.is_ascii() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&bytes, is_last);
            // Short texts that fit several encodings are taken for Western European.
            self.decoder = Some(detector.guess(Some(b"fr"), Utf8Detection::Allow).new_decoder());
        }
        let mut text = match &mut self.decoder {
            None => String::from_utf8(bytes).unwrap_or_default(),
            Some(decoder) => {
                let mut text = String::with_capacity(3 * bytes.len() + 16);
                if decoder.decode_to_string(&bytes, &mut text, is_last).2 {
                    let name = decoder.encoding().name();
                    let error = invalid_data!("the text starts as {name}, but is not all so");
                    return Err(error.or("save it as UTF-8"));
                }
                text
            }
        };
        let continues_return = self.after_return && text.starts_with('\n');
        self.after_return = text.ends_with('\r');
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let before = self.decoded.len();
        self.decoded += &text[usize::from(continues_return)..];
        if is_last && !text.ends_with('\n') {
            self.decoded.push('\n');
        }
        Ok(Some(&self.decoded[before..]))
    }
}
