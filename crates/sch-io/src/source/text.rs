//! Bytes as lines of text. This is the only place that decodes.
//!
//! A byte-order mark names the encoding. Without one it is what the caller says, or else UTF-8 if the
//! bytes are that, or else Windows-1252, in which Excel saves Western text. Nothing is guessed from
//! the letters, as a few short names fit many encodings.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, WINDOWS_1252};
use memchr::memchr;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data, invalid_parameter};

use super::bytes::{Origin, Reader, Stream, unreadable};
use crate::settings;

/// The bytes that are decoded at a time.
const CHUNK: usize = 1 << 16;
/// Enough for a million columns.
const LONGEST_ROW: usize = 1 << 25;
/// The format is told from at least this many lines, and this many bytes.
const HEAD_LINES: usize = 8;
const HEAD_BYTES: usize = 4 * CHUNK;

/// Reads a whole file of text.
///
/// # Errors
/// If it cannot be read, or is beyond the memory budget.
pub fn read_text(origin: &Origin, cx: &Context) -> Result<String> {
    Text::new(Stream::open(origin)?, None, cx).into_string()
}

/// The encoding with this label in the WHATWG's Encoding Standard. Python's `latin-1` is its `latin1`.
pub(crate) fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let labels = [name.to_owned(), name.replace(['-', '_'], "")];
    let known =
        labels.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    known.ok_or_else(|| {
        let examples = "such as utf-8, utf-16le, windows-1251, shift_jis or gbk";
        invalid_parameter!("there is no encoding {name:?}")
            .or(settings::ENCODING.after("name another with").then(examples))
    })
}

/// Text in UTF-8 with no byte-order mark, in which every line ends with `\n`.
pub(crate) struct Text {
    bytes: BufReader<Reader>,
    /// `None` while the encoding is not given, and all is ASCII.
    decoder: Option<Decoder>,
    /// The encoding of text that is not UTF-8.
    legacy_encoding: &'static Encoding,
    /// What is decoded, of which the part before `start` has been handed out.
    decoded: String,
    start: usize,
    /// Whether the last chunk ended with `\r`, so that a `\n` at the start of the next ends no further line.
    after_return: bool,
    is_all_decoded: bool,
    gzip: bool,
    cx: Context,
    /// The number of the last line that was handed out.
    pub line: u64,
    /// The bytes read so far, and in all or else 0.
    pub progress: (u64, u64),
}

impl Text {
    pub fn new(stream: Stream, encoding: Option<&'static Encoding>, cx: &Context) -> Self {
        Self {
            gzip: stream.gzip,
            progress: (0, stream.file.as_ref().map_or(0, |(_, length)| *length)),
            bytes: BufReader::new(stream.into_reader()),
            decoder: encoding.map(Encoding::new_decoder),
            legacy_encoding: WINDOWS_1252,
            decoded: String::new(),
            start: 0,
            after_return: false,
            is_all_decoded: false,
            cx: cx.clone(),
            line: 0,
        }
    }

    /// Puts another encoding in the place of Windows-1252.
    pub fn unless_utf8(self, encoding: Option<&'static Encoding>) -> Self {
        Self { legacy_encoding: encoding.unwrap_or(self.legacy_encoding), ..self }
    }

    /// The compression and the encoding, where they are not the usual ones.
    pub fn peculiarities(&self) -> Vec<String> {
        let mut found = Vec::new();
        if self.gzip {
            found.push("gzip".to_owned());
        }
        if let Some(encoding) = self.decoder.as_ref().map(Decoder::encoding)
            && encoding != UTF_8
        {
            found.push(encoding.name().to_owned());
        }
        found
    }

    /// The first lines, from which the format is told.
    pub fn head(&mut self) -> Result<&str> {
        let mut lines = 0;
        while self.decoded.len() < LONGEST_ROW {
            if lines >= HEAD_LINES && self.decoded.len() >= HEAD_BYTES {
                break;
            }
            let Some(more) = self.decode_more()? else { break };
            lines += more.matches('\n').count();
        }
        let end = self.end_of_last_line().unwrap_or(self.decoded.len());
        Ok(&self.decoded[..end])
    }

    /// The position after the last whole line of what is decoded.
    fn end_of_last_line(&self) -> Option<usize> {
        Some(self.decoded.rfind('\n')? + 1)
    }

    /// All of the text. The budget allows for four copies, and for an object on each line.
    pub fn whole(&mut self) -> Result<&str> {
        let mut lines = self.decoded.matches('\n').count();
        loop {
            let held = self.decoded.len() as f64 / 2.0 + 16.0 * lines as f64;
            reserve(&self.cx, held, "reading the file", "take a part of it")?;
            let Some(more) = self.decode_more()? else { break };
            lines += more.matches('\n').count();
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
            self.decoded.clear();
            self.start = 0;
            if self.decode_more()?.is_none() {
                return Ok(false);
            }
        }
    }

    /// Whether nothing is left to read but what is in memory.
    pub fn is_at_end(&self) -> bool {
        self.is_all_decoded
    }

    /// Hands out the next chunk of whole lines, without counting them. It is empty at the end of the
    /// text, and before a line that is longer than a row may be.
    pub fn next_lines(&mut self) -> Result<String> {
        self.decoded.drain(..std::mem::take(&mut self.start));
        let mut has_line = self.decoded.contains('\n');
        while !has_line && self.decoded.len() <= LONGEST_ROW {
            let Some(more) = self.decode_more()? else { break };
            has_line = more.contains('\n');
        }
        let end = self.end_of_last_line().unwrap_or(0);
        let rest = self.decoded.split_off(end);
        Ok(std::mem::replace(&mut self.decoded, rest))
    }

    /// Takes back lines that [`Text::next_lines`] has handed out.
    pub fn put_back(&mut self, lines: &str) {
        self.decoded.insert_str(self.start, lines);
    }

    /// Decodes another chunk, and returns it.
    fn decode_more(&mut self) -> Result<Option<&str>> {
        self.cx.checkpoint()?;
        let mut bytes = Vec::with_capacity(CHUNK + 1024);
        self.bytes.by_ref().take(CHUNK as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        // Ending with a line, the first chunk outside ASCII shows whether its letters are UTF-8.
        self.bytes.by_ref().take(CHUNK as u64).read_until(b'\n', &mut bytes).map_err(unreadable)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let is_last = self.bytes.fill_buf().map_err(unreadable)?.is_empty();
        self.is_all_decoded = is_last;
        self.progress.0 += bytes.len() as u64;
        let mut text = self.decode(bytes, is_last)?;
        let continues_return = self.after_return && text.starts_with('\n');
        self.after_return = text.ends_with('\r');
        if memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let before = self.decoded.len();
        if is_last && !text.ends_with('\n') {
            text.push('\n');
        }
        if before == 0 && !continues_return {
            self.decoded = text;
        } else {
            self.decoded += &text[usize::from(continues_return)..];
        }
        Ok(Some(&self.decoded[before..]))
    }

    fn decode(&mut self, bytes: Vec<u8>, is_last: bool) -> Result<String> {
        if self.decoder.is_none() && bytes.is_ascii() {
            return Ok(String::from_utf8(bytes).unwrap_or_default());
        }
        let decoder = self.decoder.get_or_insert_with(|| {
            // A character that the end of the chunk cuts in two has no `error_len`.
            let fault = str::from_utf8(&bytes).err();
            let is_utf8 = fault.is_none_or(|fault| fault.error_len().is_none() && !is_last);
            let encoding = if is_utf8 { UTF_8 } else { self.legacy_encoding };
            encoding.new_decoder()
        });
        let mut text = String::with_capacity(3 * bytes.len() + 16);
        let (_, _, is_malformed) = decoder.decode_to_string(&bytes, &mut text, is_last);
        if is_malformed {
            let error = invalid_data!("not all of the text is {}", decoder.encoding().name());
            return Err(error
                .or("save it as UTF-8")
                .or(settings::ENCODING.after("name its encoding with")));
        }
        Ok(text)
    }
}
