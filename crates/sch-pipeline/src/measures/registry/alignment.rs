//! Local and global alignment with affine gaps.

use std::path::Path;

use sch_base::text::suggestion;
use sch_base::{Result, invalid_parameter};
use sch_combinatorial::{Alignment, Scoring};
use sch_io::source::{Origin, read_text};

use crate::dataset::Objects;
use crate::measures::alphabets::{are_nucleotides, are_proteins, letters_of};
use crate::measures::costs::Compared;
use crate::measures::descriptor::{Bound, Compares, Descriptor, Fitting, Part};
use crate::spec::{Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "alignment",
    compares: Compares::Strings,
    summary: "Smith-Waterman or Needleman-Wunsch, with affine gaps; the matrix of nucleotides is `dna`",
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
    is_default_for: are_scorable_proteins,
    ..Descriptor::USUAL
};

/// In the state, this key says that the matrix was picked, so that a file of its name is not read.
const PICKED: &str = "picked matrix";

/// Other proteins, such as those with gaps, keep the default of all strings, which refuses none.
fn are_scorable_proteins(objects: &Objects) -> bool {
    let Objects::Strings(strings) = objects else { return false };
    if !are_proteins(objects) {
        return false;
    }
    let scoring = Scoring::blosum62();
    // The geometry `relative` divides by a string's score with itself.
    let scores_above_zero = |letter: char| scoring.score(letter, letter) > Some(0.0);
    knows_every_letter(&scoring, objects)
        && strings.iter().all(|text| text.chars().any(scores_above_zero))
}

fn knows_every_letter(scoring: &Scoring, objects: &Objects) -> bool {
    letters_of(objects).all(|letter| scoring.score(letter, letter).is_some())
}

/// Whether they are nucleotides, without a letter that only BLOSUM62 would score.
fn suit_dna(objects: &Objects) -> bool {
    let is_known_to =
        |name| Scoring::named(name).is_some_and(|own| knows_every_letter(&own, objects));
    are_nucleotides(objects) && (is_known_to("dna") || !is_known_to("blosum62"))
}

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let given = fitting.arguments.clone();
    let scoring =
        match (given.written("matrix"), given.optional("match")?, given.optional("mismatch")?) {
            (None, Some(same), Some(different)) => Scoring::equality(same, different)?,
            (None, None, None) => pick_matrix(fitting, &objects)?,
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
    Ok(Compared::new(alignment, objects, Objects::into_strings)?.mapped().bound())
}

/// `dna` for nucleotides, which is written into the spec. So a fitted spec without a matrix means
/// BLOSUM62, whichever strings a model or a worker then holds.
fn pick_matrix(fitting: &mut Fitting<'_>, objects: &Objects) -> Result<Scoring> {
    if fitting.is_stored || !suit_dna(objects) {
        fitting.remark = Some("matrix blosum62".to_owned());
        return Ok(Scoring::blosum62());
    }
    fitting.remark = Some("matrix dna, as the letters are nucleotides".to_owned());
    fitting.arguments.set_word("matrix", "dna");
    fitting.state.insert(PICKED.to_owned(), Part::Flag);
    matrix("dna", fitting)
}

/// A built-in matrix, unless a file has its name.
fn matrix(name: &str, fitting: &mut Fitting<'_>) -> Result<Scoring> {
    let may_read = !fitting.is_stored && !fitting.state.contains_key(PICKED);
    let is_file = fitting.state.contains_key("matrix") || may_read && Path::new(name).is_file();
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
