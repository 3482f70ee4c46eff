//! The artifacts of QIIME 2: zip archives whose one folder holds `metadata.yaml` and `data`.

use std::fmt::Display;
use std::io::{Cursor, Read};

use sch_base::resources::budget::reserve;
use sch_base::{Context, Error, Result, invalid_data};
use zip::ZipArchive;

use super::format::{Expected, Format, Hints};
use crate::settings;
use crate::source::{LARGEST_RATIO, expands_too_much};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// A type of artifact that is read.
struct Kind {
    /// The start of the name of its type.
    name: &'static str,
    /// Its file in the folder `data`.
    file: &'static str,
    format: Format,
}

const TSV: Format = Format::Table(Some(b'\t'));
const TABLE: Kind = Kind { name: "FeatureTable", file: "feature-table.biom", format: Format::Biom };
const DISTANCES: Kind = Kind { name: "DistanceMatrix", file: "distance-matrix.tsv", format: TSV };
const TREE: Kind = Kind { name: "Phylogeny", file: "tree.nwk", format: Format::Trees };
const TAXONOMY: Kind = Kind { name: "FeatureData[Taxonomy]", file: "taxonomy.tsv", format: TSV };

/// Whether the first file of a zip archive is in a folder that is named by a UUID, or the archive has an
/// artifact's `metadata.yaml`. The first tells even an archive whose end is cut off.
pub(super) fn is_artifact(bytes: &[u8]) -> bool {
    /// Where a zip archive has the name of its first file.
    const FIRST_NAME: usize = 30;
    const UUID_LENGTH: usize = 36;
    let is_uuid =
        |name: &[u8]| name.split(|byte| *byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12]);
    let first_folder =
        bytes.get(FIRST_NAME..=FIRST_NAME + UUID_LENGTH).and_then(|name| name.strip_suffix(b"/"));
    first_folder.is_some_and(is_uuid)
        || ZipArchive::new(Cursor::new(bytes))
            .is_ok_and(|mut archive| folder(&mut archive).is_some())
}

/// The file that an artifact holds, with its format, if it is of a type that the hints ask for.
pub(super) fn unpack(bytes: &[u8], hints: Hints<'_>, cx: &Context) -> Result<(Format, Vec<u8>)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let folder = folder(&mut archive).ok_or_else(|| damaged("it has no metadata.yaml"))?;
    let metadata = file(&mut archive, &format!("{folder}/metadata.yaml"), cx)?;
    let metadata = String::from_utf8_lossy(&metadata);
    let type_name = metadata
        .lines()
        .find_map(|line| line.strip_prefix("type:"))
        .ok_or_else(|| damaged("its metadata.yaml has no type"))?
        .trim()
        .trim_matches(['\'', '"']);
    let wanted: &[Kind] = match hints.expected {
        _ if hints.is_taxonomy => &[TAXONOMY],
        Expected::Trees => &[TREE],
        _ => &[TABLE, DISTANCES],
    };
    let Some(kind) = wanted.iter().find(|kind| type_name.starts_with(kind.name)) else {
        return Err(wrong_type(type_name, wanted));
    };
    let mut payload = file(&mut archive, &format!("{folder}/data/{}", kind.file), cx)?;
    // The type says what the Newick inside leaves open.
    let rooting = match type_name {
        "Phylogeny[Rooted]" => "[&R]",
        "Phylogeny[Unrooted]" => "[&U]",
        _ => "",
    };
    payload.splice(..0, rooting.bytes());
    Ok((kind.format, payload))
}

fn wrong_type(found: &str, wanted: &[Kind]) -> Error {
    let names = Vec::from_iter(wanted.iter().map(|kind| kind.name)).join(" or ");
    let error =
        invalid_data!("this artifact of QIIME 2 is a {found:.80}, where a {names} is needed");
    if found.starts_with(TREE.name) {
        error.or(settings::MEASURE.to("unifrac:TREE").after("give a table, and this tree in"))
    } else if found.starts_with(TAXONOMY.name) {
        error.or(settings::TAXONOMY.after("give a table, and this taxonomy with"))
    } else {
        error.or("give another file")
    }
}

/// The top folder that has a `metadata.yaml`.
fn folder(archive: &mut Archive<'_>) -> Option<String> {
    (0..archive.len()).find_map(|position| {
        let entry = archive.by_index_raw(position).ok()?;
        let folder = str::from_utf8(entry.name_raw()).ok()?.strip_suffix("/metadata.yaml")?;
        if folder.contains('/') { None } else { Some(folder.to_owned()) }
    })
}

/// Reads a file up to its checksum, and no further than its stated size.
fn file(archive: &mut Archive<'_>, name: &str, cx: &Context) -> Result<Vec<u8>> {
    let short = name.split_once('/').map_or(name, |(_, within)| within);
    let position =
        archive.index_for_name(name).ok_or_else(|| damaged(format_args!("it lacks {short}")))?;
    let entry = archive.by_index(position).map_err(damaged)?;
    let size = entry.size();
    if expands_too_much(entry.compressed_size(), size) {
        let error = invalid_data!(
            "its {short} expands more than {LARGEST_RATIO} times, as only a bomb does"
        );
        return Err(error.or("if you trust it, unzip it and give that file"));
    }
    reserve(cx, size as f64 / 2.0, format_args!("unpacking its {short}"), "")?;
    let mut bytes = Vec::new();
    entry
        .take(size + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| damaged(format_args!("{short}: {cause}")))?;
    if bytes.len() as u64 != size {
        return Err(damaged(format_args!("{short} has the wrong length")));
    }
    Ok(bytes)
}

fn damaged(cause: impl Display) -> Error {
    invalid_data!("this is a damaged archive, or no artifact of QIIME 2 ({cause})")
        .or("copy or download it again")
}
