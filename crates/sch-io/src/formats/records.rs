//! What the formats with one object after another share.

use sch_base::{Result, invalid_data};

/// Objects, with whatever the file says about them.
#[derive(Debug)]
pub struct Records<T> {
    /// The name of the format.
    pub format: &'static str,
    /// The objects.
    pub objects: Vec<T>,
    /// The line on which each starts.
    pub lines: Vec<u64>,
    /// Their ids, which may repeat, or nothing.
    pub ids: Vec<String>,
    /// Their labels, or nothing.
    pub labels: Vec<String>,
    /// Whether the file says that the labels are the targets of a regression.
    pub has_targets: bool,
}

impl<T> Records<T> {
    pub(super) fn new(format: &'static str) -> Self {
        Self {
            format,
            objects: Vec::new(),
            lines: Vec::new(),
            ids: Vec::new(),
            labels: Vec::new(),
            has_targets: false,
        }
    }

    pub(super) fn push(&mut self, line: u64, object: T) {
        self.lines.push(line);
        self.objects.push(object);
    }

    pub(super) fn finish(mut self) -> Result<Self> {
        if self.labels.iter().all(String::is_empty) {
            self.labels.clear();
        }
        if self.objects.is_empty() {
            Err(invalid_data!("the file holds no objects"))
        } else {
            Ok(self)
        }
    }
}

/// The numbered, trimmed lines that are not blank and do not start with one of the `comments`.
pub(super) fn filled_lines<'a>(
    text: &'a str,
    comments: &'a [char],
) -> impl Iterator<Item = (u64, &'a str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(move |(_, line)| !line.is_empty() && !line.starts_with(comments))
}

/// One string a line.
pub(super) fn lines(text: &str, header: Option<bool>) -> Result<Records<String>> {
    let mut records = Records::new("one string a line");
    for (number, line) in filled_lines(text, &[]).skip(usize::from(header == Some(true))) {
        records.push(number, line.to_owned());
    }
    records.finish()
}
