//! Local alignment (Smith and Waterman 1981) and global alignment (Needleman and Wunsch 1970), with
//! affine gaps or a cost for each length of gap.

use std::path::Path;

use sch_base::text::did_you_mean;
use sch_base::{Context, Result, invalid_parameter};
use sch_combinatorial::{Alignment, Scoring};
use sch_io::source::{Origin, read_text};

use crate::dataset::Objects;
use crate::measures::alphabets::{are_nucleotides, are_proteins, letters_of};
use crate::measures::bound::Bound;
use crate::measures::compared::Compared;
use crate::measures::descriptor::{Compares, Descriptor};
use crate::measures::fitting::Fitting;
use crate::measures::gaps::read_gap_costs;
use crate::measures::state::{GAPS_KEY, SCORING_KEY};
use crate::spec::{Arguments, Auto, Parameter};

pub(super) const MEASURE: Descriptor = Descriptor {
    name: "alignment",
    compares: Compares::Strings,
    summary: "Smith-Waterman or Needleman-Wunsch, with affine gaps or a file of `gaps`; the matrix of nucleotides is `dna`",
    euclidean: "above temperature 0, if exp(score/T) is positive definite",
    parameters: &[
        Parameter::word("mode", &["local", "global"]),
        Parameter::word(SCORING_KEY, &["blosum62"]).or_file(),
        Parameter::number("match", None, Auto::Between(0.1, 10.0)),
        Parameter::number("mismatch", None, Auto::Between(-10.0, -0.1)),
        Parameter::number("open", Some("11"), Auto::Between(1.0, 32.0)),
        Parameter::number("extend", Some("1"), Auto::Between(0.03, 3.0)),
        Parameter::file(GAPS_KEY),
        Parameter::temperature("temperature", "0"),
    ],
    fit,
    is_default_for: are_scorable_proteins,
    is_local,
    ..Descriptor::USUAL
};

fn is_local(given: &Arguments) -> bool {
    given.word("mode") == Some("local")
}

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
        |name| Scoring::named(name).is_some_and(|scoring| knows_every_letter(&scoring, objects));
    are_nucleotides(objects) && (is_known_to("dna") || !is_known_to("blosum62"))
}

fn fit(fitting: &mut Fitting<'_>, objects: Objects) -> Result<Bound> {
    let scoring = scoring(fitting, &objects)?;
    let read = |file: &str, fitting: &Fitting<'_>| read_gap_costs(file, fitting.cx);
    let gap_costs = fitting.file(GAPS_KEY, |state| &mut state.gap_costs, read)?.cloned();
    let given = &fitting.arguments;
    let alignment =
        if is_local(given) { Alignment::local(scoring) } else { Alignment::global(scoring) };
    let names_affine_gaps = ["open", "extend"].iter().any(|key| given.written(key).is_some());
    let alignment = match gap_costs {
        Some(_) if names_affine_gaps => {
            return Err(invalid_parameter!("alignment takes either gaps, or open and extend"));
        }
        Some(costs) => alignment.with_gap_costs(&costs)?,
        None => alignment.with_gaps(given.number("open")?, given.number("extend")?)?,
    };
    let alignment = alignment.with_temperature(given.number("temperature")?)?;
    Ok(Compared::new(alignment, objects, Objects::into_strings)?.with_mappings().bound())
}

fn scoring(fitting: &mut Fitting<'_>, objects: &Objects) -> Result<Scoring> {
    let given = &fitting.arguments;
    let matrix_name = given.written(SCORING_KEY).map(str::to_owned);
    match (matrix_name, given.optional("match")?, given.optional("mismatch")?) {
        (None, Some(same), Some(different)) => Scoring::equality(same, different),
        (None, None, None) => pick_matrix(fitting, objects),
        (Some(name), None, None) => named_matrix(&name, fitting),
        _ => Err(invalid_parameter!("alignment takes either a matrix, or both match and mismatch")),
    }
}

/// `dna` for nucleotides, which is written into the spec. So a fitted spec without a matrix means
/// BLOSUM62, whichever strings a model or a worker then holds.
fn pick_matrix(fitting: &mut Fitting<'_>, objects: &Objects) -> Result<Scoring> {
    if fitting.is_stored || !suit_dna(objects) {
        fitting.remark = Some("matrix blosum62".to_owned());
        return Ok(Scoring::blosum62());
    }
    fitting.remark = Some("matrix dna, as the letters are nucleotides".to_owned());
    fitting.arguments.set_word(SCORING_KEY, "dna");
    fitting.state.has_picked_scoring = true;
    named_matrix("dna", fitting)
}

/// A built-in matrix, unless a file has its name.
fn named_matrix(name: &str, fitting: &mut Fitting<'_>) -> Result<Scoring> {
    let may_read = !fitting.is_stored && !fitting.state.has_picked_scoring;
    let is_file = fitting.state.scoring.is_some() || (may_read && Path::new(name).is_file());
    if !is_file && let Some(scoring) = Scoring::named(name) {
        return Ok(scoring);
    }
    let read = |file: &str, fitting: &Fitting<'_>| read_matrix(file, is_file, fitting.cx);
    match fitting.file(SCORING_KEY, |state| &mut state.scoring, read)? {
        Some(text) => text.parse::<Scoring>().map_err(|error| error.within(name)),
        // The parameter's one word names no file.
        None => Ok(Scoring::blosum62()),
    }
}

/// If no such file `exists`, its name may be that of a built-in matrix, misspelt.
fn read_matrix(file: &str, exists: bool, cx: &Context) -> Result<String> {
    read_text(&Origin::Path(file.into()), cx).map_err(|error| {
        let error = error.within(file);
        if exists { error } else { error.or(did_you_mean(file, Scoring::NAMES)) }
    })
}
