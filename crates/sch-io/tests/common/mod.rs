//! Opening bytes as a file.
#![allow(dead_code)]

use std::io::Write;

use sch_base::{Context, Result};
use sch_io::formats::{Content, Hints, Opened, open};
use sch_io::source::Origin;

pub fn opened(bytes: impl Into<Vec<u8>>) -> Result<Opened> {
    open(&Origin::Bytes(bytes.into()), Hints::default(), &Context::new())
}

/// The cells of each row, joined by bars.
pub fn rows(opened: Result<Opened>) -> Result<Vec<String>> {
    let (Content::Cells(cells), mut rows) = (opened?.content, Vec::new()) else {
        panic!("no table")
    };
    let mut visit = |batch: &[&sch_io::table::Row]| {
        rows.extend(batch.iter().map(|row| Vec::from_iter(row.texts()).join("|")));
        Ok(())
    };
    cells.visit(0, &mut visit, &Context::new())?;
    Ok(rows)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error with {words:?}")).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
