//! The `.ts` format of sktime and aeon: tags, and then a line of `channel:channel:label` for each
//! series. A channel is `value,value` or, with time stamps, `(time,value),(time,value)`.

use sch_base::notice::Notice;
use sch_base::{Matrix, Result, invalid_data};

use super::records::{Records, filled_lines};
use crate::table::without_padding;

/// What the tags declare.
#[derive(Default)]
struct Tags<'a> {
    /// The classes, which are none for a regression, if each line ends in a label.
    labels: Option<Vec<&'a str>>,
    channels: Option<usize>,
    has_stamps: bool,
}

pub(super) fn read(text: &str, notices: &mut Vec<Notice>) -> Result<Records<Matrix>> {
    let (mut records, mut tags) = (Records::new(".ts"), Tags::default());
    let mut lines = filled_lines(text, &['#', '%']);
    for (number, line) in lines.by_ref().take_while(|(_, line)| !line.eq_ignore_ascii_case("@data"))
    {
        let mut words = line.split_whitespace();
        let (tag, value) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        match (tag.to_lowercase().as_str(), value.eq_ignore_ascii_case("true")) {
            ("@classlabel", true) => tags.labels = Some(words.collect()),
            ("@targetlabel", true) => (tags.labels, records.has_targets) = (Some(Vec::new()), true),
            ("@univariate", true) => tags.channels = Some(1),
            ("@dimension" | "@dimensions", _) => tags.channels = value.parse().ok(),
            ("@timestamps", answer) => tags.has_stamps = answer,
            _ if tag.starts_with('@') => {}
            _ => return Err(invalid_data!("line {number}: only tags may come before @data")),
        }
    }
    let mut uneven = None;
    for (number, line) in lines {
        let parsed = tags.parse(line).map_err(|error| error.within(format_args!("line {number}")));
        let (series, label, is_even) = parsed?;
        records.push(number, series);
        records.labels.extend(label.map(str::to_owned));
        uneven = uneven.or((!is_even).then_some(number));
    }
    notices.extend(uneven.map(|line| {
        let cause =
            "the time stamps do not rise in equal steps, but only the order of the values is used";
        Notice::warning(format!("line {line}: {cause}")).or("resample the series evenly")
    }));
    records.finish()
}

impl<'a> Tags<'a> {
    /// The series, its label, and whether any stamps that are numbers rise evenly.
    fn parse(&self, line: &'a str) -> Result<(Matrix, Option<&'a str>, bool)> {
        let (values, label) = match (&self.labels, line.rsplit_once(':')) {
            (None, _) => (line.trim_end_matches(':'), None),
            (Some(classes), last) => {
                let found = last
                    .and_then(|(values, label)| Some((values, declared(label.trim(), classes)?)));
                let undeclared =
                    || invalid_data!("the series does not end in one of the declared labels");
                found.map(|(values, label)| (values, Some(label))).ok_or_else(undeclared)?
            }
        };
        let (mut channels, mut is_even) = (Vec::<Vec<f64>>::new(), true);
        let stamped = if self.has_stamps { values.replace(' ', "") } else { String::new() };
        for channel in values.split(':').filter(|_| !self.has_stamps) {
            // For cells this short, testing each letter is faster than searching for the comma.
            channels.push(channel.split([',']).map(number).collect::<Result<_>>()?);
        }
        // A stamp may be a time of day, with colons of its own.
        for channel in stamped.split("):").filter(|_| self.has_stamps) {
            let pairs = channel.trim_matches(['(', ')']).split("),(");
            let pairs = pairs.map(|pair| pair.rsplit_once(',').unwrap_or(("", pair)));
            let stamps: Vec<f64> =
                pairs.clone().filter_map(|(stamp, _)| stamp.parse().ok()).collect();
            let steps: Vec<f64> = stamps.windows(2).map(|pair| pair[1] - pair[0]).collect();
            is_even &= steps.iter().all(|step| (step - steps[0]).abs() < 1e-6 * steps[0]);
            channels.push(pairs.map(|(_, value)| number(value)).collect::<Result<_>>()?);
        }
        if let Some(declared) = self.channels.filter(|declared| *declared != channels.len()) {
            let error = invalid_data!(
                "there are {} channels, but the tags declare {declared}",
                channels.len()
            );
            return Err(error.or("correct @univariate, @dimensions or @classLabel"));
        }
        let by_channel = Matrix::from_rows(&channels)
            .map_err(|_| invalid_data!("the channels differ in length").or("resample them"))?;
        Ok((without_padding(by_channel.transposed().as_slice(), channels.len())?, label, is_even))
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
