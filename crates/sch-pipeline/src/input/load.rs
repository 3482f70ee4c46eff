//! The road from an input's name to its dataset.

use std::path::Path;

use sch_base::way_out::Setting;
use sch_base::{Context, Error, Result, invalid_data};
use sch_io::formats::{Content, Expected, Format, Hints, Opened, open};
use sch_io::source::Origin;
use sch_io::table::Cells;

use super::examples::Example;
use super::loader::Loader;
use super::reading::{Log, Reading};
use super::roles::{Frame, Purpose, tabulate};
use super::{arrays, counts, pairs, records, tabular};
use crate::dataset::{Dataset, Description, InputKind, Objects};

/// The options that could not act on an input.
type Idle = Vec<((Setting, String), Error)>;

/// Reads a path, `-` for standard input, or `example:NAME`.
///
/// # Errors
/// If a file cannot be read or makes no sense, or an option cannot act on it.
pub fn load(input: &str, reading: &Reading, cx: &Context) -> Result<Dataset> {
    let (dataset, idle) = read(input, None, reading, cx)?;
    idle.into_iter().next().map_or(Ok(dataset), |(_, error)| Err(error))
}

/// Like [`load`], for a table that a front end holds in memory.
///
/// # Errors
/// As for [`load`].
pub fn load_cells(name: &str, cells: Cells, reading: &Reading, cx: &Context) -> Result<Dataset> {
    let (dataset, idle) = read(name, Some(cells), reading, cx)?;
    idle.into_iter().next().map_or(Ok(dataset), |(_, error)| Err(error))
}

/// Reads an input, and a second one with objects of the same kind. If those `are_new`, a model of the
/// first is going to be applied to them.
///
/// # Errors
/// As for [`load`], but an option has to act on only one of the two.
pub fn load_two(
    first: &str,
    second: &str,
    are_new: bool,
    reading: &Reading,
    cx: &Context,
) -> Result<(Dataset, Dataset)> {
    let (first, idle) = read(first, None, reading, cx)?;
    let expected = first.objects.expected();
    let reading = if are_new {
        reading.of_new(&first.description, expected)
    } else {
        Reading { expected, ..reading.clone() }
    };
    let (second, also_idle) = read(second, None, &reading, cx)?;
    let is_idle_in_both = |((setting, value), _): &((Setting, String), Error)| {
        let lacks_column =
            |own: &str| value.split_once('=').is_some_and(|(column, _)| column == own);
        also_idle
            .iter()
            .any(|((own, text), _)| own == setting && (text == value || lacks_column(text)))
    };
    idle.into_iter().find(is_idle_in_both).map_or(Ok((first, second)), |(_, error)| Err(error))
}

/// Reads two inputs with the same options, whatever kind of object the first one holds. Only the objects of
/// the second are picked by any tests.
pub(crate) fn load_alike(
    first: &str,
    second: &str,
    reading: &Reading,
    cx: &Context,
) -> Result<(Dataset, Dataset)> {
    let (first, mut idle) =
        read(first, None, &Reading { tests: Vec::new(), ..reading.clone() }, cx)?;
    let (second, also_idle) = read(second, None, reading, cx)?;
    idle.retain(|(own, _)| also_idle.iter().any(|(other, _)| other == own));
    let mut unused = idle
        .into_iter()
        .chain(also_idle.into_iter().filter(|((own, _), _)| *own == Setting::Where));
    unused.next().map_or(Ok((first, second)), |(_, error)| Err(error))
}

fn read(
    input: &str,
    cells: Option<Cells>,
    reading: &Reading,
    cx: &Context,
) -> Result<(Dataset, Idle)> {
    let name = if input == "-" { "standard input" } else { input };
    let example = input.strip_prefix("example:").map(Example::named).transpose()?;
    let group =
        reading.group.clone().or(example.and_then(|example| example.group).map(str::to_owned));
    let expected = match reading.expected {
        _ if group.is_some() => Expected::Sets,
        Expected::Anything if reading.kind.is_some() || reading.gathers_rows() => Expected::Numbers,
        expected => expected,
    };
    let is_table = reading.kind == Some(InputKind::Graph) || !reading.long.is_empty();
    let format = reading.format.or(is_table.then_some(Format::Table(None)));
    let reading = &Reading { expected, group, format, ..reading.clone() };

    let mut log = Log::default();
    let metadata = reading
        .metadata
        .as_deref()
        .map(|file| read_metadata(file, reading, &mut log, cx).map_err(|error| error.within(file)));
    let (metadata, notices) = (metadata.transpose()?, std::mem::take(&mut log.notices));
    let (own_name, takes_absent_as_zero) = (name.to_owned(), reading.takes_absent_as_zero);
    let about =
        Description { name: own_name, notices, takes_absent_as_zero, ..Description::default() };
    let mut loader = Loader { reading, metadata, about, log, cx };
    let columns = reading.column_choice();
    let hints = Hints {
        format,
        columns: Some(&columns),
        encoding: reading.encoding.as_deref(),
        sheet: reading.sheet.as_deref(),
        header: reading.header,
        decimal: reading.decimal,
        expected,
        ..Hints::default()
    };
    let opened = match cells {
        Some(cells) => Ok(Opened {
            format: format.unwrap_or(Format::Table(None)),
            content: Content::Cells(cells),
        }),
        None => origin(input, reading.seed).and_then(|origin| open(&origin, hints, cx)),
    };
    let objects = opened.and_then(|opened| objects_of(opened, &mut loader));
    let Loader { mut about, log, .. } = loader;
    let objects = objects.map_err(|error| about.explain(error))?;
    about.notices.extend(log.notices.into_iter().map(|notice| notice.within(name)));
    let idle = log.idle.into_iter().map(|(option, error)| (option, error.within(name)));
    Ok((Dataset { description: about, objects }, idle.collect()))
}

fn objects_of(opened: Opened, loader: &mut Loader<'_>) -> Result<Objects> {
    note_idle_options(&opened, loader);
    let (reading, format) = (loader.reading, opened.format);
    let cells = match opened.content {
        Content::Array(array) => return arrays::read(array, loader),
        Content::Counts(table) => return counts::read(table, loader),
        Content::Series(all) => return records::read(all, loader, records::series),
        Content::Strings(all) => return records::read(all, loader, records::strings),
        Content::Trees(all) => return records::read(all, loader, records::trees),
        Content::Cells(cells) if lists_pairs(format, reading) => {
            return pairs::read(cells, format, loader);
        }
        Content::Cells(cells) => cells,
    };
    // The UCR archive's files are called NAME_TRAIN.tsv or NAME_TEST.txt. Their content must confirm it.
    let file = Path::new(loader.about.name.trim_end_matches(".gz"));
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = if extension == "tsv" { stem.to_uppercase() } else { stem.into_owned() };
    let has_archive_name = reading.format.is_none()
        && extension != "csv"
        && (stem.ends_with("_TRAIN") || stem.ends_with("_TEST"));

    let metadata = loader.metadata.as_ref();
    let purpose = Purpose {
        is_ragged: reading.expected == Expected::Series && reading.long.is_empty()
            || has_archive_name
            || format == Format::Ucr,
        keeps_all_text: false,
        is_fixed: format == Format::Phylip,
        known_ids: metadata
            .and_then(|frame| Some(frame.texts(frame.id_column()?)))
            .into_iter()
            .flatten()
            .collect(),
        known_columns: metadata
            .iter()
            .flat_map(|frame| frame.table.columns())
            .map(|column| column.name())
            .collect(),
    };
    let header = reading.header.or((format == Format::Ucr).then_some(false));
    let table = tabulate(
        cells,
        &Reading { header, ..reading.clone() },
        &purpose,
        &mut loader.log,
        loader.cx,
    )?;
    let frame = Frame::new(&loader.about.name, table);
    loader.about.format = if format == Format::Phylip {
        frame.dialect.join(", ")
    } else {
        frame.format(frame.table.notation.has_header)
    };
    tabular::read(frame, format == Format::Ucr, has_archive_name, loader)
}

fn lists_pairs(format: Format, reading: &Reading) -> bool {
    format == Format::Pairs || reading.kind == Some(InputKind::Graph)
}

/// Records each option that has no meaning for this kind of file.
fn note_idle_options(opened: &Opened, loader: &mut Loader<'_>) {
    let Opened { format, content } = opened;
    let has_text_metadata =
        loader.metadata.as_ref().is_some_and(|frame| frame.table.notation.separator.is_some());
    let (reading, has_metadata) = (loader.reading, loader.metadata.is_some());
    let cells = if let Content::Cells(cells) = content { Some(cells) } else { None };
    let (is_text, is_array) =
        (cells.is_some_and(|own| own.separator.is_some()), matches!(content, Content::Array(_)));
    let has_columns = cells.is_some() && !lists_pairs(*format, reading);
    let is_biom = matches!(content, Content::Counts(_));
    let names_ids = reading.ids.as_deref().is_some_and(|name| name != "none") && !has_metadata;
    let options = [
        (
            Setting::Encoding,
            reading.encoding.is_some() && !opened.is_text() && !has_text_metadata,
            "only a file of text has an encoding",
        ),
        (
            Setting::Sheet,
            reading.sheet.is_some() && (cells.is_none() || is_text),
            "only a workbook has sheets",
        ),
        (
            Setting::Header,
            reading.header.is_some() && cells.is_none() && *format != Format::Lines,
            "only a table has a header",
        ),
        (
            Setting::Decimal,
            reading.decimal.is_some() && cells.is_none() && !has_metadata,
            "only a table has a decimal mark",
        ),
        (
            Setting::Transpose,
            reading.transpose && !is_array && !has_columns && !is_biom,
            "only a table or an array can be transposed",
        ),
        (
            Setting::Input,
            *format == Format::Pairs
                && reading.kind == Some(InputKind::Points)
                && reading.fitted.is_none(),
            "a list of pairs gives a matrix",
        ),
        (
            Setting::Input,
            reading.kind.is_some_and(|kind| kind != InputKind::Points)
                && cells.is_none()
                && !is_array,
            "it holds objects, and no matrix",
        ),
        (
            Setting::Ids,
            names_ids && (!has_columns || !reading.long.is_empty()),
            "its ids come from no column that can be chosen",
        ),
        (
            Setting::Features,
            !reading.picked.is_empty() && !has_columns && !is_biom,
            "it has no columns to pick features from",
        ),
        (
            Setting::Group,
            reading.group.is_some() && !has_columns && reading.fitted.is_none(),
            "it is no table with a row for each point",
        ),
        (Setting::Long, !reading.long.is_empty() && !has_columns, "it is no long table"),
    ];
    for (setting, _, cause) in options.into_iter().filter(|(_, is_idle, _)| *is_idle) {
        loader.log.cannot_act(setting, cause);
    }
}

fn read_metadata(file: &str, options: &Reading, log: &mut Log, cx: &Context) -> Result<Frame> {
    let hints = Hints {
        format: Some(Format::Table(None)),
        encoding: options.encoding.as_deref(),
        sheet: options.metadata_sheet.as_deref(),
        decimal: options.decimal,
        ..Hints::default()
    };
    read_frame(file, hints, options, log, cx)
}

/// A table of ids, and of columns that describe them.
pub(super) fn read_frame(
    file: &str,
    hints: Hints<'_>,
    options: &Reading,
    log: &mut Log,
    cx: &Context,
) -> Result<Frame> {
    let Opened { content: Content::Cells(cells), .. } = open(&origin(file, 0)?, hints, cx)? else {
        return Err(invalid_data!("metadata must be a table with ids, such as a CSV file"));
    };
    if hints.sheet.is_some() && cells.separator.is_some() {
        log.cannot_act(Setting::MetadataSheet, "its metadata is no workbook");
    }
    let reading = Reading { decimal: options.decimal, ..Reading::default() };
    let (purpose, mut own) =
        (Purpose { keeps_all_text: true, ..Purpose::default() }, Log::default());
    let mut frame = Frame::new(file, tabulate(cells, &reading, &purpose, &mut own, cx)?);
    frame.assign_key(options)?;
    log.notices.extend(own.notices.into_iter().map(|notice| notice.within(file)));
    Ok(frame)
}

pub(super) fn origin(input: &str, seed: u64) -> Result<Origin> {
    Ok(match input.strip_prefix("example:") {
        Some(name) => Origin::Bytes(Example::named(name)?.text(seed).into_bytes()),
        None if input == "-" => Origin::StandardInput,
        None => Origin::Path(input.into()),
    })
}
