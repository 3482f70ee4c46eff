//! Telling proteins and nucleotides from other strings, by their letters in either case.

use crate::dataset::Objects;

const NUCLEOTIDES: &[u8] = b"ACGTUN";
const AMINO_ACIDS: &[u8] = b"ACDEFGHIKLMNPQRSTVWY";
/// The codes of an uncertain residue, and of a stop.
const AMBIGUOUS_RESIDUES: &[u8] = b"BZX*";

/// The rest leaves room for the codes of uncertain bases.
const LEAST_SHARE_OF_NUCLEOTIDES: f64 = 0.9;
/// Shorter strings may well be words or codes.
const LEAST_MEAN_LENGTH_OF_PROTEINS: f64 = 30.0;
/// O and U are no residues, but a tenth of English text. The rest leaves room for stray letters.
const LEAST_SHARE_OF_RESIDUES: f64 = 0.98;
/// A, C, G, T and N are about a quarter of a protein.
const MOST_SHARE_OF_NUCLEOTIDES_IN_PROTEINS: f64 = 0.5;
/// Even 30 residues have about 15, while a sequence of states has a handful.
const FEWEST_DISTINCT_AMINO_ACIDS: usize = 10;

/// How often each byte occurs in some strings, in upper case.
struct Composition {
    counts: [usize; 256],
    total: usize,
}

impl Composition {
    fn of(strings: &[String]) -> Self {
        let mut counts = [0; 256];
        for letter in strings.iter().flat_map(|text| text.bytes()) {
            counts[usize::from(letter.to_ascii_uppercase())] += 1;
        }
        Self { counts, total: counts.iter().sum() }
    }

    fn count(&self, letter: u8) -> usize {
        self.counts[usize::from(letter)]
    }

    fn share(&self, letters: &[u8]) -> f64 {
        let count: usize = letters.iter().map(|&letter| self.count(letter)).sum();
        count as f64 / self.total.max(1) as f64
    }
}

/// The distinct bytes of some strings, in their own case. A letter beyond ASCII gives several.
pub(super) fn letters_of(objects: &Objects) -> impl Iterator<Item = char> {
    let mut occurs = [false; 256];
    if let Objects::Strings(strings) = objects {
        for letter in strings.iter().flat_map(|text| text.bytes()) {
            occurs[usize::from(letter)] = true;
        }
    }
    (0..=u8::MAX).filter(move |&letter| occurs[usize::from(letter)]).map(char::from)
}

/// Whether they are strings of DNA or RNA.
pub(super) fn are_nucleotides(objects: &Objects) -> bool {
    let Objects::Strings(strings) = objects else { return false };
    Composition::of(strings).share(NUCLEOTIDES) >= LEAST_SHARE_OF_NUCLEOTIDES
}

/// Whether they are strings of amino acids.
pub(super) fn are_proteins(objects: &Objects) -> bool {
    let Objects::Strings(strings) = objects else { return false };
    let composition = Composition::of(strings);
    let mean_length = composition.total as f64 / strings.len() as f64;
    let residues = composition.share(AMINO_ACIDS) + composition.share(AMBIGUOUS_RESIDUES);
    let distinct = AMINO_ACIDS.iter().filter(|&&letter| composition.count(letter) > 0).count();
    let are_long_residues =
        mean_length >= LEAST_MEAN_LENGTH_OF_PROTEINS && residues >= LEAST_SHARE_OF_RESIDUES;
    let are_diverse = distinct >= FEWEST_DISTINCT_AMINO_ACIDS
        && composition.share(NUCLEOTIDES) < MOST_SHARE_OF_NUCLEOTIDES_IN_PROTEINS;
    are_long_residues && are_diverse
}
