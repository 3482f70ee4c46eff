//! Local and global alignment with affine gaps.

use std::path::Path;

use sch_base::notice::Notice;
use sch_base::text::suggestion;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_parameter};
use sch_combinatorial::{Alignment, Scoring};
use sch_io::source::{Origin, read_text};

use crate::dataset::Objects;
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, Part};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "alignment",
    compares: Compares::Strings,
    summary: "Smith-Waterman or Needleman-Wunsch, with affine gaps",
    euclidean: "above temperature 0, if exp(score/T) is positive definite",
    parameters: &[
        Parameter::word("mode", &["local", "global"]),
        Parameter { takes_file: true, ..Parameter::word("matrix", &["blosum62"]) },
        Parameter::number("match", None, Auto::Between(0.1, 10.0)),
        Parameter::number("mismatch", None, Auto::Between(-10.0, -0.1)),
        Parameter::number("open", Some("11"), Auto::Between(1.0, 32.0)),
        Parameter::number("extend", Some("1"), Auto::Between(0.03, 3.0)),
        Parameter::temperature("temperature", "0"),
    ],
    fit,
    ..Descriptor::USUAL
};

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let given = fitting.arguments.clone();
    let scoring =
        match (given.written("matrix"), given.optional("match")?, given.optional("mismatch")?) {
            (None, Some(same), Some(different)) => Scoring::equality(same, different)?,
            (None, None, None) => {
                fitting.remark = Some("matrix blosum62".to_owned());
                fitting.notices.extend(protein_matrix_for_dna(&objects));
                Scoring::blosum62()
            }
            (Some(name), None, None) => matrix(name, fitting)?,
            _ => {
                return Err(invalid_parameter!(
                    "alignment takes either a matrix, or both match and mismatch"
                ));
            }
        };
    let is_local = given.word("mode") == Some("local");
    let alignment = if is_local { Alignment::local(scoring) } else { Alignment::global(scoring) };
    let alignment = alignment.with_gaps(given.number("open")?, given.number("extend")?)?;
    let alignment = alignment.with_temperature(given.number("temperature")?)?;
    let doubt = unequal_lengths(&objects).filter(|_| is_local && !fitting.is_stored);
    Ok(Compared::new(alignment, objects, Objects::into_strings)?.mapped().doubting(doubt).bound())
}

/// A note if the longest tenth of the strings are at least half as long again as the shortest tenth.
fn unequal_lengths(objects: &Objects) -> Option<Notice> {
    let Objects::Strings(strings) = objects else { return None };
    let mut lengths = Vec::from_iter(strings.iter().map(|text| text.chars().count()));
    lengths.sort_unstable();
    let (shortest, longest, tenth) = (lengths.first()?, lengths.last()?, lengths.len() / 10);
    (lengths.len() > 2 && 2 * lengths[lengths.len() - 1 - tenth] >= 3 * lengths[tenth].max(1)).then(|| {
        Notice::note(format!("the strings have {shortest} to {longest} letters, and this distance of local alignments grows with length"))
            .or(Setting::Geometry.to("relative").then("to compare them by likeness alone"))
    })
}

/// A built-in matrix, unless a file has its name.
fn matrix(name: &str, fitting: &mut Fitting<'_>) -> Result<Scoring> {
    let is_file =
        fitting.state.contains_key("matrix") || !fitting.is_stored && Path::new(name).is_file();
    if let Some(scoring) = Scoring::named(name).filter(|_| !is_file) {
        return Ok(scoring);
    }
    let read = |name: &str, fitting: &Fitting<'_>| {
        let text =
            read_text(&Origin::Path(name.into()), fitting.cx).map_err(|error| error.within(name));
        text.map(Part::Text).map_err(|error| {
            if is_file { error } else { error.or(suggestion(name, Scoring::NAMES)) }
        })
    };
    match fitting.file("matrix", read)? {
        Some(Part::Text(text)) => text.parse::<Scoring>().map_err(|error| error.within(name)),
        _ => Ok(Scoring::blosum62()),
    }
}

/// A warning if nine letters in ten are those of nucleotides.
fn protein_matrix_for_dna(objects: &Objects) -> Option<Notice> {
    let Objects::Strings(strings) = objects else { return None };
    let letters = strings.iter().take(100).flat_map(|text| text.bytes().take(1000));
    let bases =
        letters.clone().filter(|letter| b"ACGTUN".contains(&letter.to_ascii_uppercase())).count();
    (10 * bases >= 9 * letters.count().max(1)).then(|| {
        Notice::warning(
            "the strings look like DNA or RNA, but are scored by blosum62, a matrix for proteins",
        )
        .or(Setting::Measure.to("alignment:matrix=dna"))
    })
}
