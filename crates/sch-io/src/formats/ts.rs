//! The `.ts` format of sktime and aeon: tags, and then a line of `channel:channel:label` for each
//! series. A channel is `value,value` or, with time stamps, `(time,value),(time,value)`.

use sch_base::text::composed;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::records::{Records, filled_lines};

/// What the tags declare.
#[derive(Default)]
struct Tags<'a> {
    /// The classes, which are none for a regression, if each line ends in a label.
    labels: Option<Vec<&'a str>>,
    has_targets: bool,
    channels: Option<usize>,
    has_stamps: bool,
    has_equal_lengths: bool,
}

/// A missing value is NaN.
pub(super) fn read(text: &str, cx: &Context) -> Result<Records<Matrix>> {
    let text = composed(text);
    let mut lines = filled_lines(&text, &['#', '%']);
    let tags = Tags::read(&mut lines)?;
    let mut records: Records<Matrix> = Records::new(".ts");
    records.has_targets = tags.has_targets;
    for (number, line) in lines {
        cx.checkpoint()?;
        let parsed = tags.parse(line, records.objects.first());
        let (series, label) =
            parsed.map_err(|error| error.within(format_args!("line {number}")))?;
        records.push(number, series);
        records.labels.extend(label.map(str::to_owned));
    }
    records.finish()
}

impl<'a> Tags<'a> {
    /// Takes the lines up to `@data`.
    fn read(lines: impl Iterator<Item = (u64, &'a str)>) -> Result<Self> {
        let mut tags = Self::default();
        for (number, line) in lines.take_while(|(_, line)| !line.eq_ignore_ascii_case("@data")) {
            let mut words = line.split_whitespace();
            let tag = words.next().unwrap_or_default();
            let value = words.next().unwrap_or_default();
            match (tag.to_lowercase().as_str(), value.eq_ignore_ascii_case("true")) {
                ("@classlabel", true) => tags.labels = Some(words.collect()),
                ("@targetlabel", true) => {
                    tags.labels = Some(Vec::new());
                    tags.has_targets = true;
                }
                ("@univariate", true) => tags.channels = Some(1),
                ("@dimension" | "@dimensions", _) => tags.channels = value.parse().ok(),
                ("@timestamps", answer) => tags.has_stamps = answer,
                ("@equallength", answer) => tags.has_equal_lengths = answer,
                _ if tag.starts_with('@') => {}
                _ => return Err(invalid_data!("line {number}: only tags may come before @data")),
            }
        }
        Ok(tags)
    }

    /// The series of a line, and its label.
    fn parse(&self, line: &'a str, first: Option<&Matrix>) -> Result<(Matrix, Option<&'a str>)> {
        let (values, label) = self.split_label(line)?;
        let channels = if self.has_stamps { stamped_channels(values)? } else { channels(values)? };
        if let Some(declared) = self.channels
            && declared != channels.len()
        {
            let found = channels.len();
            let error =
                invalid_data!("there are {found} channels, but the tags declare {declared}");
            return Err(error.or("correct @univariate, @dimensions or @classLabel"));
        }
        let by_channel = Matrix::from_rows(&channels)
            .map_err(|_| invalid_data!("the channels differ in length").or("resample them"))?;
        let length = by_channel.columns();
        if let Some(first_length) = first.map(Matrix::rows)
            && self.has_equal_lengths
            && length != first_length
        {
            let error =
                invalid_data!("the series has {length} points, but the first has {first_length}");
            return Err(error.or("look whether the file is cut short").or("correct @equalLength"));
        }
        Ok((by_channel.transposed(), label))
    }

    fn split_label(&self, line: &'a str) -> Result<(&'a str, Option<&'a str>)> {
        let Some(classes) = &self.labels else { return Ok((line.trim_end_matches(':'), None)) };
        let undeclared = || invalid_data!("the series does not end in one of the declared labels");
        let (values, written) = line.rsplit_once(':').ok_or_else(undeclared)?;
        let label = declared(written.trim(), classes).ok_or_else(undeclared)?;
        Ok((values, Some(label)))
    }
}

fn channels(values: &str) -> Result<Vec<Vec<f64>>> {
    // For cells this short, testing each letter is faster than searching for the comma.
    values.split(':').map(|channel| channel.split([',']).map(number).collect()).collect()
}

/// The values of each channel in the order of their stamps, which all channels must share.
fn stamped_channels(values: &str) -> Result<Vec<Vec<f64>>> {
    let values = values.replace(' ', "");
    let mut shared_stamps = None;
    let mut channels = Vec::new();
    // A stamp may be a time of day, with colons of its own.
    for channel in values.split("):") {
        let points = channel.trim_matches(['(', ')']).split("),(");
        let mut points =
            Vec::from_iter(points.map(|point| point.rsplit_once(',').unwrap_or(("", point))));
        sort_by_stamp(&mut points);
        let stamps = Vec::from_iter(points.iter().map(|(stamp, _)| *stamp));
        let first_stamps = shared_stamps.get_or_insert_with(|| stamps.clone());
        if *first_stamps != stamps {
            let error = invalid_data!("the channels have different time stamps");
            return Err(error.or("resample them to the same times"));
        }
        channels.push(points.iter().map(|(_, value)| number(value)).collect::<Result<_>>()?);
    }
    Ok(channels)
}

/// Numbers, and dates that start with their year, have an order. Other stamps stay as they are.
fn sort_by_stamp(points: &mut [(&str, &str)]) {
    let time = |stamp: &str| stamp.parse::<f64>().unwrap_or(f64::NAN);
    let is_iso_date = |stamp: &str| stamp.find('-') == Some(4) && stamp.rfind('-') >= Some(7);
    let sorts_as_text = |stamp: &str| is_iso_date(stamp) && stamp.len() == points[0].0.len();
    if points.iter().all(|(stamp, _)| time(stamp).is_finite()) {
        points.sort_by(|(a, _), (b, _)| time(a).total_cmp(&time(b)));
    } else if points.iter().all(|(stamp, _)| sorts_as_text(stamp)) {
        points.sort_by_key(|(stamp, _)| *stamp);
    }
}

/// The label as the tags have it. Some writers declare it in lower case, and the tags cannot tell a
/// label with a space in it from two.
fn declared<'a>(label: &'a str, classes: &[&'a str]) -> Option<&'a str> {
    let in_any_case =
        |word: &str| classes.iter().copied().find(|class| class.eq_ignore_ascii_case(word));
    let has_declared_words =
        label.contains(' ') && label.split_whitespace().all(|word| in_any_case(word).is_some());
    if classes.is_empty() || classes.contains(&label) || has_declared_words {
        Some(label)
    } else {
        in_any_case(label)
    }
}

fn number(cell: &str) -> Result<f64> {
    match cell.trim() {
        "?" => Ok(f64::NAN),
        cell => fast_float2::parse(cell)
            .map_err(|_| invalid_data!("{:?} is not a number", format!("{cell:.40}"))),
    }
}
