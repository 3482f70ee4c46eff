//! Files with one object after another: `.ts` series, FASTA, and one string or tree a line.

use sch_base::{Matrix, Result, invalid_data};

/// Objects, with whatever the file says about them.
#[derive(Debug)]
pub struct Records<T> {
    /// The name of the format.
    pub format: &'static str,
    /// The objects.
    pub objects: Vec<T>,
    /// The line on which each starts.
    pub lines: Vec<u64>,
    /// Their ids, or nothing.
    pub ids: Vec<String>,
    /// Their labels, or nothing.
    pub labels: Vec<String>,
}

impl<T> Records<T> {
    fn new(format: &'static str) -> Self {
        Self { format, objects: Vec::new(), lines: Vec::new(), ids: Vec::new(), labels: Vec::new() }
    }

    fn push(&mut self, line: u64, object: T) {
        self.lines.push(line);
        self.objects.push(object);
    }

    fn finish(self) -> Result<Self> {
        if self.objects.is_empty() {
            Err(invalid_data!("the file holds no objects"))
        } else {
            Ok(self)
        }
    }
}

/// The numbered, trimmed lines that are neither blank nor start with one of the `comments`.
fn filled_lines<'a>(text: &'a str, comments: &'a [char]) -> impl Iterator<Item = (u64, &'a str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(move |(_, line)| !line.is_empty() && !line.starts_with(comments))
}

pub(crate) fn strings(text: &str) -> Result<Records<String>> {
    let mut records = Records::new("one string a line");
    filled_lines(text, &[]).for_each(|(number, line)| records.push(number, line.to_owned()));
    records.finish()
}

/// A Newick tree may run over several lines, up to its semicolon.
pub(crate) fn trees(text: &str) -> Result<Records<String>> {
    let (mut records, mut unfinished) = (Records::<String>::new("one tree a line"), false);
    let is_remark = |line: &str| line.starts_with('[') && line.find(']') == Some(line.len() - 1);
    let lines = || filled_lines(text, &['#']).filter(|(_, line)| !is_remark(line));
    let has_semicolons = lines().any(|(_, line)| line.ends_with(';'));
    for (number, line) in lines() {
        match records.objects.last_mut().filter(|_| unfinished) {
            Some(tree) => *tree += line,
            None => records.push(number, line.to_owned()),
        }
        unfinished = has_semicolons && !line.ends_with([';', '}']);
    }
    records.finish()
}

pub(crate) fn fasta(text: &str) -> Result<Records<String>> {
    let mut records = Records::<String>::new("FASTA");
    for (number, line) in filled_lines(text, &[';', '#']) {
        match (line.strip_prefix('>').map(str::split_whitespace), records.objects.last_mut()) {
            (Some(mut words), _) => {
                let id = words.next().ok_or_else(|| {
                    invalid_data!("line {number}: the record has no id; give it one")
                })?;
                records.ids.push(id.to_owned());
                records.labels.push(words.next().unwrap_or_default().to_owned());
                records.push(number, String::new());
            }
            (None, Some(letters)) => letters.extend(line.split_whitespace().map(str::to_uppercase)),
            (None, None) => {
                return Err(invalid_data!("line {number}: a FASTA record must start with >"));
            }
        }
    }
    if let Some(k) = records.objects.iter().position(String::is_empty) {
        return Err(invalid_data!(
            "line {}: {:?} has no letters; remove it",
            records.lines[k],
            records.ids[k]
        ));
    }
    if let Some((first, again)) = crate::table::first_repeat(&records.ids) {
        let (id, first, again) = (&records.ids[again], records.lines[first], records.lines[again]);
        return Err(invalid_data!(
            "the id {id:?} is on both line {first} and line {again}; rename or remove one"
        ));
    }
    if records.labels.iter().all(String::is_empty) {
        records.labels.clear();
    }
    records.finish()
}

/// The format of sktime and aeon: tags, and then a line of `channel:channel:label` for each series.
pub(crate) fn series(text: &str) -> Result<Records<Matrix>> {
    let (mut records, mut lines) = (Records::new(".ts"), filled_lines(text, &['#', '%']));
    let (mut labelled, mut classes, mut univariate) = (false, Vec::new(), false);
    for (number, line) in lines.by_ref().take_while(|(_, line)| !line.eq_ignore_ascii_case("@data"))
    {
        let mut words = line.split_whitespace();
        let tag = words.next().unwrap_or_default().to_lowercase();
        match (tag.as_str(), words.next().is_some_and(|word| word.eq_ignore_ascii_case("true"))) {
            ("@classlabel" | "@targetlabel", true) => (labelled, classes) = (true, words.collect()),
            ("@univariate", answer) => univariate = answer,
            ("@timestamps", true) => {
                return Err(invalid_data!(
                    "line {number}: time stamps are not read; resample the series evenly"
                ));
            }
            ("@relation" | "@attribute", _) => {
                return Err(invalid_data!(
                    "this is an ARFF file; use the archive's .ts or .tsv form"
                ));
            }
            _ if !tag.starts_with('@') => {
                return Err(invalid_data!("line {number}: only tags may come before @data"));
            }
            _ => {}
        }
    }
    for (number, line) in lines {
        let mut channels: Vec<&str> = line.split(':').map(str::trim).collect();
        if labelled {
            // Some writers put the declared labels in lower case.
            let declared = |label| {
                let exact = classes.is_empty() || classes.contains(&label);
                if exact {
                    Some(label)
                } else {
                    classes.iter().copied().find(|class| class.eq_ignore_ascii_case(label))
                }
            };
            let label = channels.pop().and_then(declared).filter(|_| !channels.is_empty());
            let label = label.ok_or_else(|| {
                invalid_data!(
                    "line {number}: the series does not end in one of the declared labels"
                )
            })?;
            records.labels.push(label.to_owned());
        }
        if univariate && channels.len() > 1 {
            return Err(invalid_data!(
                "line {number}: there are {} channels, but the tags declare one; correct @univariate or @classLabel",
                channels.len()
            ));
        }
        records.push(
            number,
            parse_channels(&channels)
                .map_err(|error| error.within(format_args!("line {number}")))?,
        );
    }
    records.finish()
}

fn parse_channels(channels: &[&str]) -> Result<Matrix> {
    let number = |cell: &str| match cell.trim() {
        "?" => Ok(f64::NAN),
        cell => fast_float2::parse(cell).map_err(|_| {
            invalid_data!("{:?} is not a number", cell.chars().take(40).collect::<String>())
        }),
    };
    let rows: Vec<Vec<f64>> = channels
        .iter()
        .map(|channel| channel.split(',').map(number).collect())
        .collect::<Result<_>>()?;
    let by_channel = Matrix::from_rows(&rows)
        .map_err(|_| invalid_data!("the channels differ in length, but must not"))?;
    without_padding(by_channel.transposed().as_slice(), rows.len())
}

/// A series or a set of points with so many channels, less the rows of NaN at its end.
///
/// # Errors
/// If a value before those is not finite, or nothing is left.
pub fn without_padding(values: &[f64], channels: usize) -> Result<Matrix> {
    let length =
        values.iter().rposition(|value| !value.is_nan()).map_or(0, |last| last / channels + 1);
    let values = &values[..length * channels];
    match values.iter().position(|value| !value.is_finite()) {
        Some(k) => Err(invalid_data!(
            "point number {} is missing or infinite, and only the end may be padded; fill it in",
            k / channels + 1
        )),
        None if length == 0 => Err(invalid_data!("it has no values; remove it")),
        None => Matrix::from_vec(length, channels, values.to_vec()),
    }
}
