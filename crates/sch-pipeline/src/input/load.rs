//! Reading an input, from its name to its dataset.

use std::collections::HashMap;
use std::path::Path;

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_core::Rank;
use sch_io::formats::{ColumnChoice, Content, Expected, Format, Hints, Opened, open};
use sch_io::source::Origin;
use sch_io::table::Cells;

use super::examples::Example;
use super::loader::Loader;
use super::reading::{Idle, Log, Reading};
use super::roles::{Frame, Purpose, tabulate};
use super::views::join_view;
use super::{arrays, counts, feature_kinds, idle, missing, pairs, records, rules, tabular};
use crate::dataset::{Dataset, Description, InputKind, Objects};
use crate::settings;

/// Reads a path, `-` for standard input, or `example:NAME`.
///
/// # Errors
/// If a file cannot be read or makes no sense, or an option cannot act on it.
pub fn load(input: &str, reading: &Reading, cx: &Context) -> Result<Dataset> {
    let (dataset, idle) = read_views(input, reading, cx)?;
    require_none(idle)?;
    Ok(dataset)
}

/// Like [`load`], for a table that a front end holds in memory.
///
/// # Errors
/// As for [`load`].
pub fn load_cells(name: &str, cells: Cells, reading: &Reading, cx: &Context) -> Result<Dataset> {
    let (dataset, idle) = read(name, Some(cells), reading, cx)?;
    require_none(idle)?;
    Ok(dataset)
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
    let (first, idle) = read_views(first, reading, cx)?;
    let expected = first.objects.expected();
    let mut second_reading = if are_new {
        reading.of_new(&first.views()[0].description, expected)
    } else {
        Reading { expected, ..reading.clone() }
    };
    let further_views = &first.views()[1..];
    for ((also, file), view) in
        second_reading.also.iter_mut().zip(&reading.also_of_second).zip(further_views)
    {
        also.file.clone_from(file);
        also.expected = view.objects.expected();
    }
    second_reading.also.truncate(reading.also_of_second.len());
    if are_new {
        second_reading.fitted_views =
            further_views.iter().map(|view| view.description.clone()).collect();
    }
    let (second, also_idle) = read_views(second, &second_reading, cx)?;
    require_ids_to_tell_apart(&first.description, &second.description, are_new, reading)?;
    let acts_on_neither = |option: &Idle| also_idle.iter().any(|other| other.covers(option));
    require_none(idle.into_iter().filter(acts_on_neither))?;
    Ok((first, second))
}

/// Reads two inputs with the same options, whatever kind of object the first one holds. Only the objects of
/// the second are picked by any tests.
pub(crate) fn load_alike(
    first: &str,
    second: &str,
    reading: &Reading,
    cx: &Context,
) -> Result<(Dataset, Dataset)> {
    let (first, idle) = read(first, None, &Reading { tests: Vec::new(), ..reading.clone() }, cx)?;
    let (second, also_idle) = read(second, None, reading, cx)?;
    let acts_on_neither = |option: &Idle| {
        option.setting == settings::WHERE || idle.iter().any(|other| other.covers(option))
    };
    require_none(also_idle.into_iter().filter(acts_on_neither))?;
    Ok((first, second))
}

/// Refuses the first of these options, which could not act.
fn require_none(idle: impl IntoIterator<Item = Idle>) -> Result<()> {
    match idle.into_iter().next() {
        Some(option) => Err(option.refusal),
        None => Ok(()),
    }
}

/// The row numbers of two files name different objects, so nothing may be picked or joined by them.
fn require_ids_to_tell_apart(
    first: &Description,
    second: &Description,
    are_new: bool,
    reading: &Reading,
) -> Result<()> {
    let are_both_numbered = first.counts_rows && second.counts_rows;
    if first.name == second.name || !are_both_numbered {
        return Ok(());
    }
    let setting = if reading.tests.iter().any(|test| test.column == "id") {
        settings::WHERE
    } else if reading.metadata.is_some() && !are_new {
        settings::METADATA
    } else {
        return Ok(());
    };
    Err(invalid_parameter!(
        "the ids of both {} and {} are row numbers, so each stands for two objects",
        first.name,
        second.name
    )
    .or("give the objects ids")
    .or(setting.after("leave out")))
}

/// An input with its further views, and the options that could act on none of them.
fn read_views(input: &str, options: &Reading, cx: &Context) -> Result<(Dataset, Vec<Idle>)> {
    if options.also.is_empty() {
        return read(input, None, options, cx);
    }
    let (mut dataset, mut idle) =
        read(input, None, &Reading { is_a_view: true, ..options.clone() }, cx)?;
    for (position, also) in options.also.iter().enumerate() {
        let reading = options.of_view(position, &dataset.description);
        let (view, of_view) = read(&also.file, None, &reading, &cx.beside(&dataset))?;
        let is_shared =
            |option: &Idle| [settings::DROP, settings::MISSING].contains(&option.setting);
        idle.retain(|option| {
            !is_shared(option) || of_view.iter().any(|other| other.covers(option))
        });
        dataset = join_view(dataset, view, options, cx)?;
    }
    let about = &dataset.description;
    let has_labels = |name: &String| about.name_of_labels().eq_ignore_ascii_case(name);
    if let Some(name) =
        options.labels.as_ref().filter(|name| !has_labels(name) && options.fitted.is_none())
    {
        return Err(invalid_parameter!("no view has a column {name:?}")
            .or(settings::METADATA.after("give a table of columns with"))
            .within(&about.name));
    }
    Ok((dataset, idle))
}

/// The dataset, and the options that could not act on it. The file is opened unless its `cells` are given.
fn read(
    input: &str,
    cells: Option<Cells>,
    options: &Reading,
    cx: &Context,
) -> Result<(Dataset, Vec<Idle>)> {
    let name = if input == "-" { "standard input" } else { input };
    let mut reading = with_implied_options(options, input)?;
    let mut log = Log::default();
    let metadata = match &reading.metadata {
        Some(file) => Some(read_metadata(file, &reading, &mut log, cx)?),
        None => None,
    };
    let cx = &cx.beside(&metadata);
    let opened = match cells {
        Some(cells) => Opened {
            format: reading.format.unwrap_or(Format::Table(None)),
            content: Content::Cells(cells),
        },
        None => open_input(input, &reading, cx).map_err(|error| error.within(name))?,
    };
    idle::note_for_file(&opened, &reading, &mut log);
    reading.transpose |= match &opened.content {
        Content::Array(array) if array.shape.len() == 3 => reading.inherited.has_channels_first,
        Content::Array(_) => reading.inherited.transposes_arrays,
        Content::Cells(_) => reading.inherited.transposes_tables,
        _ => false,
    };

    let about = Description {
        name: name.to_owned(),
        named: reading.named().cloned().collect(),
        takes_absent_as_zero: reading.takes_absent_as_zero,
        is_declared: reading.kind.is_some(),
        conventions: reading.conventions(),
        ..Description::default()
    };
    let mut loader = Loader { reading: &reading, metadata, about, log, cx };
    let is_table = !matches!(opened.content, Content::Series(_) | Content::Array(_));
    let objects = objects_of(opened, &mut loader);
    let Loader { about, log, .. } = loader;
    let objects = objects.map_err(|error| about.explain(error))?;
    let mut dataset = missing::settle(Dataset { description: about, objects }, &reading, cx)?;
    if is_table {
        rules::judge_as_read(&dataset, &reading).map_err(|error| error.within(name))?;
    }
    let Reading { categories, ordered, .. } = &reading;
    let kinds = match reading.takes_text {
        true => feature_kinds::settle(&mut dataset, categories, ordered),
        false => feature_kinds::require_none(categories, ordered),
    };
    kinds.map_err(|error| dataset.description.explain(error))?;
    if let Some(file) = &reading.taxonomy {
        add_taxonomy(&mut dataset.description, file, cx)?;
    }
    let asked_for = log.idle.into_iter().filter(|option| !reading.inherits(option.setting));
    let idle = asked_for.map(|option| Idle { refusal: option.refusal.within(name), ..option });
    Ok((dataset, idle.collect()))
}

fn open_input(input: &str, reading: &Reading, cx: &Context) -> Result<Opened> {
    let columns = reading.column_choice();
    open(&origin(input, reading.seed)?, reading.hints(&columns), cx)
}

/// The options, with all that they imply.
fn with_implied_options(options: &Reading, input: &str) -> Result<Reading> {
    let example = input.strip_prefix("example:").map(Example::named).transpose()?;
    let group_of_example = example.and_then(|example| example.group).map(str::to_owned);
    let group = options.group.clone().or(group_of_example);
    let expected = match options.expected {
        _ if group.is_some() => Expected::Sets,
        Expected::Anything if options.kind.is_some() || options.gathers_rows() => Expected::Numbers,
        expected => expected,
    };
    let is_table = options.kind == Some(InputKind::Graph) || !options.long.is_empty();
    let format = options.format.or(is_table.then_some(Format::Table(None)));
    Ok(Reading { expected, group, format, ..options.clone() })
}

fn objects_of(opened: Opened, loader: &mut Loader<'_>) -> Result<Objects> {
    match opened.content {
        Content::Array(array) => arrays::read(array, loader),
        Content::Counts(table) => counts::read(table, loader),
        Content::Series(all) => records::read_series(all, loader),
        Content::Strings(all) => records::read_strings(all, loader),
        Content::Trees(all) => records::read_trees(all, loader),
        Content::Cells(cells) if loader.reading.lists_pairs(opened.format) => {
            pairs::read(cells, opened.format, loader)
        }
        Content::Cells(cells) => {
            tabular::read(cells, opened.format, has_archive_name(&loader.about.name), loader)
        }
    }
}

/// The UCR archive's files are called `NAME_TRAIN.tsv` or `NAME_TEST.txt`. Copies that end in `.tsv` may be in
/// lower case.
fn has_archive_name(file: &str) -> bool {
    let name = file.trim_end_matches(".gz");
    let name = if name.ends_with(".tsv") { name.to_uppercase() } else { name.to_owned() };
    let stem = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
    let is_csv = name.to_lowercase().ends_with(".csv");
    !is_csv && (stem.ends_with("_TRAIN") || stem.ends_with("_TEST"))
}

fn read_metadata(file: &str, options: &Reading, log: &mut Log, cx: &Context) -> Result<Frame> {
    let columns = ColumnChoice { used: Some(options.used_columns()), ..ColumnChoice::default() };
    let hints = Hints {
        columns: Some(&columns),
        format: Some(Format::Table(None)),
        encoding: options.encoding.as_deref(),
        sheet: options.metadata_sheet.as_deref(),
        decimal: options.decimal,
        ..Hints::default()
    };
    read_frame(file, hints, options, log, cx).map_err(|error| error.within(file))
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
        log.cannot_act(settings::METADATA_SHEET, "its metadata is no workbook");
    }
    let reading =
        Reading { decimal: options.decimal, ids: options.ids.clone(), ..Reading::default() };
    let purpose = Purpose { keeps_all_text: true, ..Purpose::default() };
    let mut frame = Frame::new(file, tabulate(cells, &reading, &purpose, log, cx)?);
    frame.assign_key(options)?;
    Ok(frame)
}

pub(super) fn origin(input: &str, seed: u64) -> Result<Origin> {
    Ok(match input.strip_prefix("example:") {
        Some(name) => Origin::Bytes(Example::named(name)?.text(seed).into_bytes()),
        None if input == "-" => Origin::StandardInput,
        None => Origin::Path(input.into()),
    })
}

/// Gives each feature its lineage in a file, which is empty if the file lacks it.
///
/// # Errors
/// If the file cannot be read, or has none of the features.
pub fn add_taxonomy(about: &mut Description, file: &str, cx: &Context) -> Result<()> {
    let Some(features) = about.features.as_deref().filter(|names| !names.is_empty()) else {
        let error = invalid_data!("its features have no names to find in {file}");
        return Err(error.or("give a table whose columns are named").within(&about.name));
    };
    let known = read_lineages(file, cx).map_err(|error| error.within(file))?;
    let lacking = features.iter().filter(|name| !known.contains_key(*name)).count();
    if lacking == features.len() {
        let error = invalid_data!("{file} has none of the features, such as {:?}", features[0]);
        return Err(error.or("give the taxonomy of this table"));
    }
    about.taxonomy =
        Some(features.iter().map(|name| known.get(name).cloned().unwrap_or_default()).collect());
    if lacking > 0 {
        let features = counted(lacking, "feature", "features");
        about.notices.push(Notice::note(format!("{file} has no lineage for {features}")));
    }
    Ok(())
}

/// Those of a table with a column `Taxon` or `taxonomy`, or else with a column for each rank.
fn read_lineages(file: &str, cx: &Context) -> Result<HashMap<String, String>> {
    let hints = Hints { format: Some(Format::Table(None)), is_taxonomy: true, ..Hints::default() };
    let frame = read_frame(file, hints, &Reading::default(), &mut Log::default(), cx)?;
    let named = ["taxon", "taxonomy"].into_iter().find_map(|name| frame.table.find(name).ok()?);
    let ranks = match named {
        Some(k) => vec![k],
        None => frame.data_columns().filter(|&k| frame.is_text(k)).collect(),
    };
    let part = |row: usize, column: usize| {
        let name = frame.table.text(row, column);
        let header = frame.table.name(column);
        let rank = header.parse::<Rank>().ok().filter(|_| header.starts_with(char::is_alphabetic));
        let prefix = rank.filter(|_| !name.contains("__")).map(Rank::prefix);
        prefix.unwrap_or_default() + &name
    };
    let lineage = |row: usize| Vec::from_iter(ranks.iter().map(|&k| part(row, k))).join(";");
    let ids = frame.ids()?.unwrap_or_default();
    Ok(ids.into_iter().enumerate().map(|(row, id)| (id, lineage(row))).collect())
}
