//! The artifacts of QIIME 2: zip archives whose one folder holds `metadata.yaml` and `data`.

use std::fmt::Display;
use std::io::{Cursor, Read};

use sch_base::resources::budget::reserve;
use sch_base::way_out::Setting;
use sch_base::{Context, Error, Result, invalid_data};
use zip::ZipArchive;

use super::format::{Expected, Format, Hints};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// A type of artifact that is read: the start of its name, its file, and the format of that.
type Kind = (&'static str, &'static str, Format);

const TSV: Format = Format::Table(Some(b'\t'));
const TABLE: Kind = ("FeatureTable", "feature-table.biom", Format::Biom);
const DISTANCES: Kind = ("DistanceMatrix", "distance-matrix.tsv", TSV);
const TREE: Kind = ("Phylogeny", "tree.nwk", Format::Trees);
const TAXONOMY: Kind = ("FeatureData[Taxonomy]", "taxonomy.tsv", TSV);

/// A file may unpack to this many bytes, or else to [`LARGEST_RATIO`] times its packed size.
const FREE_BYTES: u64 = 1 << 26;
const LARGEST_RATIO: u64 = 900;

/// Whether the first file of a zip archive is in a folder that is named by a UUID, or the archive has an
/// artifact's `metadata.yaml`. The first tells even an archive whose end is cut off.
pub(super) fn is_artifact(bytes: &[u8]) -> bool {
    const FIRST_NAME: usize = 30;
    let is_uuid = |name: &[u8]| {
        name[36] == b'/'
            && name[..36].split(|byte| *byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
    };
    bytes.get(FIRST_NAME..FIRST_NAME + 37).is_some_and(is_uuid)
        || ZipArchive::new(Cursor::new(bytes))
            .is_ok_and(|mut archive| folder(&mut archive).is_some())
}

/// The file that an artifact holds, with its format, if it is of a type that the hints ask for.
pub(super) fn unpack(bytes: &[u8], hints: Hints<'_>, cx: &Context) -> Result<(Format, Vec<u8>)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let folder = folder(&mut archive).ok_or_else(|| damaged("it has no metadata.yaml"))?;
    let metadata = file(&mut archive, &format!("{folder}/metadata.yaml"), cx)?;
    let metadata = String::from_utf8_lossy(&metadata);
    let kind = metadata.lines().find_map(|line| line.strip_prefix("type:"));
    let kind = kind
        .ok_or_else(|| damaged("its metadata.yaml has no type"))?
        .trim()
        .trim_matches(['\'', '"']);
    let wanted: &[Kind] = match hints.expected {
        _ if hints.is_taxonomy => &[TAXONOMY],
        Expected::Trees => &[TREE],
        _ => &[TABLE, DISTANCES],
    };
    let Some((_, name, format)) = wanted.iter().find(|(start, ..)| kind.starts_with(start)) else {
        let names = Vec::from_iter(wanted.iter().map(|(name, ..)| *name)).join(" or ");
        let error =
            invalid_data!("this artifact of QIIME 2 is a {kind:.80}, where a {names} is needed");
        return Err(match kind {
            _ if kind.starts_with(TREE.0) => error
                .or(Setting::Measure.to("unifrac:TREE").after("give a table, and this tree in")),
            _ if kind.starts_with(TAXONOMY.0) => {
                error.or(Setting::Taxonomy.after("give a table, and this taxonomy with"))
            }
            _ => error.or("give another file"),
        });
    };
    let mut payload = file(&mut archive, &format!("{folder}/data/{name}"), cx)?;
    // The type says what the Newick inside leaves open.
    match kind {
        "Phylogeny[Rooted]" => drop(payload.splice(..0, *b"[&R]")),
        "Phylogeny[Unrooted]" => drop(payload.splice(..0, *b"[&U]")),
        _ => {}
    }
    Ok((*format, payload))
}

fn folder(archive: &mut Archive<'_>) -> Option<String> {
    (0..archive.len()).find_map(|position| {
        let entry = archive.by_index_raw(position).ok()?;
        let folder = str::from_utf8(entry.name_raw()).ok()?.strip_suffix("/metadata.yaml")?;
        (!folder.contains('/')).then(|| folder.to_owned())
    })
}

/// Reads a file up to its checksum, and no further than its stated size.
fn file(archive: &mut Archive<'_>, name: &str, cx: &Context) -> Result<Vec<u8>> {
    let short = name.split_once('/').map_or(name, |(_, within)| within);
    let position =
        archive.index_for_name(name).ok_or_else(|| damaged(format_args!("it lacks {short}")))?;
    let entry = archive.by_index(position).map_err(damaged)?;
    let (size, mut bytes) = (entry.size(), Vec::new());
    if size > FREE_BYTES && size / LARGEST_RATIO > entry.compressed_size() {
        let error = invalid_data!(
            "its {short} expands more than {LARGEST_RATIO} times, as only a bomb does"
        );
        return Err(error.or("if you trust it, unzip it and give that file"));
    }
    reserve(cx, size as f64 / 2.0, format_args!("unpacking its {short}"), "")?;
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
