//! Reading text as a file, with options as short as the command's.
#![allow(dead_code)]

use sch_base::{Context, Result};
use sch_io::formats::{Expected, Format};
use sch_pipeline::dataset::{Dataset, InputKind, Objects};
use sch_pipeline::input::{Join, Missing, Reading, Repeats, load};

/// Options are words such as `ids:haul` or `transpose`. The metadata is a file's text.
pub fn read_with(text: impl AsRef<[u8]>, options: &str, metadata: Option<&str>) -> Result<Dataset> {
    let (folder, mut name, mut reading) =
        (tempfile::tempdir().unwrap(), "t.txt", Reading::default());
    let file = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    for (option, value) in
        options.split_whitespace().map(|word| word.split_once(':').unwrap_or((word, "")))
    {
        let list = || value.split(',').map(str::to_owned).collect();
        match option {
            "name" => name = value,
            "format" => reading.format = named(Format::NAMED, value),
            "input" => reading.kind = named(InputKind::NAMED, value),
            "series" => reading.expected = Expected::Series,
            "header" => reading.header = Some(value == "yes"),
            "gower" => reading.takes_text = true,
            "times" => reading.rows_are_times = true,
            "position" => reading.join = Join::Position,
            "missing" => reading.missing = named(Missing::NAMED, value),
            "repeats" => reading.repeats = named(Repeats::NAMED, value),
            "group" => reading.group = Some(value.to_owned()),
            "transpose" => reading.transpose = true,
            "sheet" => reading.sheet = Some(value.to_owned()),
            "ids" => reading.ids = Some(value.to_owned()),
            "labels" => reading.labels = Some(value.to_owned()),
            "long" => reading.long = list(),
            "drop" => reading.dropped = list(),
            "features" => reading.picked = list(),
            "where" => reading.tests.push(value.parse()?),
            _ => panic!("no option {option}"),
        }
    }
    reading.metadata = metadata.map(|text| file("m.txt", text.as_bytes()));
    load(&file(name, text.as_ref()), &reading, &Context::new())
}

fn named<T: Copy>(choices: &[(&str, T)], name: &str) -> Option<T> {
    choices.iter().find(|(choice, _)| *choice == name).map(|(_, value)| *value)
}

pub fn read(text: impl AsRef<[u8]>, options: &str) -> Result<Dataset> {
    read_with(text, options, None)
}

/// Each object as `id/label=numbers`, with spaces between them.
pub fn shown(Dataset { description, objects }: &Dataset) -> String {
    let rows = |matrix: &sch_base::Matrix| Vec::from_iter(matrix.iter_rows().map(<[f64]>::to_vec));
    let numbers = match objects {
        Objects::Points(points) => rows(points),
        Objects::Distances(stored) => {
            rows(&stored.distances(&Context::new()).unwrap().into_owned().into_distances())
        }
        Objects::Series(all) | Objects::Sets(all) => {
            all.iter().map(|one| one.as_slice().to_vec()).collect()
        }
        _ => vec![Vec::new(); objects.count()],
    };
    let one = |(i, numbers): (usize, &Vec<f64>)| {
        let label = description
            .labels
            .as_ref()
            .map_or(String::new(), |labels| format!("/{}", labels.values[i]));
        format!(
            "{}{label}={}",
            description.ids[i],
            Vec::from_iter(numbers.iter().map(f64::to_string)).join(",")
        )
    };
    Vec::from_iter(numbers.iter().enumerate().map(one)).join(" ")
}

/// Checks how the objects start, and that reading them gave no warning.
#[track_caller]
pub fn check(dataset: Result<Dataset>, objects: &str) {
    let dataset = dataset.unwrap();
    assert!(shown(&dataset).starts_with(objects), "{} is not {objects}", shown(&dataset));
    assert!(dataset.description.notices.is_empty());
}

#[track_caller]
pub fn refused(dataset: Result<Dataset>, words: &str) {
    let message = dataset.map(|read| shown(&read)).expect_err(words).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
