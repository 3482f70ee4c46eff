//! Scores of pairs of letters.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::OnceLock;

use sch_base::{Error, Matrix, Result, invalid_data, invalid_parameter};

use crate::checks::LARGEST_PARAMETER;

/// Whole scores below this add up exactly over any string.
const LARGEST_EXACT_SCORE: f64 = 1e6;
/// Letters that the NCBI's tables lack, each with the one that it scores as: selenocysteine as cysteine,
/// pyrrolysine as lysine, and "leucine or isoleucine" as leucine.
const RESIDUE_STAND_INS: &[(char, char)] = &[('U', 'C'), ('O', 'K'), ('J', 'L')];
/// A masked base, and inosine, score as any base.
const BASE_STAND_INS: &[(char, char)] = &[('X', 'N'), ('I', 'N')];

/// The text of each of [`Scoring::NAMES`].
const TABLES: [&str; Scoring::NAMES.len()] = [
    include_str!("matrices/dna.txt"),
    include_str!("matrices/blosum45.txt"),
    include_str!("matrices/blosum50.txt"),
    include_str!("matrices/blosum62.txt"),
    include_str!("matrices/blosum80.txt"),
    include_str!("matrices/blosum90.txt"),
    include_str!("matrices/pam30.txt"),
    include_str!("matrices/pam70.txt"),
    include_str!("matrices/pam120.txt"),
    include_str!("matrices/pam250.txt"),
];
/// Each is parsed once, which takes longer than aligning two proteins.
static PARSED: [OnceLock<Scoring>; TABLES.len()] = [const { OnceLock::new() }; TABLES.len()];

/// The score of matching two letters. It parses from a matrix in the NCBI's format.
///
/// ```
/// use sch_combinatorial::Scoring;
///
/// let scoring: Scoring = "# purines\n  A  G\nA 2 -1\nG -1 2".parse()?;
/// assert_eq!((scoring.score('A', 'G'), scoring.score('A', 'T')), (Some(-1.0), None));
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Scoring {
    pub(crate) kind: Kind,
    lowest: f64,
    highest: f64,
    whole: bool,
    /// A table's code of each ASCII letter, which is found far sooner here than by hashing.
    ascii_codes: Vec<Option<u32>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Equality { same: f64, different: f64 },
    Table { codes: HashMap<char, u32>, scores: Matrix },
}

impl Kind {
    fn ascii_codes(&self) -> Vec<Option<u32>> {
        let Self::Table { codes, .. } = self else { return Vec::new() };
        let mut ascii_codes = vec![None; 128];
        for (&letter, &code) in codes.iter().filter(|(letter, _)| letter.is_ascii()) {
            ascii_codes[letter as usize] = Some(code);
        }
        ascii_codes
    }
}

impl Scoring {
    /// The built-in matrices, which [`Scoring::named`] gives.
    pub const NAMES: &'static [&'static str] = &[
        "dna", "blosum45", "blosum50", "blosum62", "blosum80", "blosum90", "pam30", "pam70",
        "pam120", "pam250",
    ];

    /// A built-in matrix, by its name in any letter case. All are the NCBI's tables.
    ///
    /// `dna` is NUC.4.4, also called EDNAFULL: 5 for a match and −4 for a mismatch, with the IUPAC
    /// codes, and with `U` scoring as `T`, and `X` and `I` as `N`. The others have the letters of
    /// [`Scoring::blosum62`].
    /// `blosum80` is the table in thirds of a bit, as in Biopython and parasail.
    ///
    /// ```
    /// use sch_combinatorial::Scoring;
    ///
    /// assert_eq!(Scoring::named("DNA").and_then(|dna| dna.score('T', 'U')), Some(5.0));
    /// ```
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = match name.as_str() {
            "nuc.4.4" | "nuc44" | "ednafull" | "dnafull" | "nucleotide" => "dna",
            other => other,
        };
        let place = Self::NAMES.iter().position(|known| *known == name)?;
        let stand_ins = if name == "dna" { BASE_STAND_INS } else { RESIDUE_STAND_INS };
        let parse = || TABLES[place].parse::<Self>().expect("the built-in matrix is valid");
        Some(PARSED[place].get_or_init(|| parse().with_stand_ins(stand_ins)).clone())
    }

    /// BLOSUM62 (Henikoff and Henikoff, 1992), on the 20 amino acids and `B`, `Z`, `X` and `*`.
    /// `U`, `O` and `J` score as `C`, `K` and `L`.
    pub fn blosum62() -> Self {
        Self::named("blosum62").expect("it is built in")
    }

    /// Lets each letter that the table lacks score as its stand-in, which the table must have.
    pub(crate) fn with_stand_ins(mut self, stand_ins: &[(char, char)]) -> Self {
        if let Kind::Table { codes, .. } = &mut self.kind {
            for (letter, stand_in) in stand_ins {
                let code = codes[stand_in];
                codes.entry(*letter).or_insert(code);
            }
        }
        Self { ascii_codes: self.kind.ascii_codes(), ..self }
    }

    /// One score for equal letters and another for different ones, on all of Unicode.
    ///
    /// # Errors
    /// If a score is not finite.
    pub fn equality(same: f64, different: f64) -> Result<Self> {
        if !(same.abs() <= LARGEST_PARAMETER && different.abs() <= LARGEST_PARAMETER) {
            return Err(invalid_parameter!(
                "the scores {same} and {different} must both be finite"
            ));
        }
        Ok(Self::new(&[same, different], Kind::Equality { same, different }))
    }

    /// A symmetric table, with a row and a column for each of the letters.
    ///
    /// # Errors
    /// If a letter repeats, or the table has another size, or is not finite and symmetric.
    pub fn table(letters: &[char], scores: Matrix) -> Result<Self> {
        let n = letters.len();
        let codes = letters.iter().copied().zip(0..).collect::<HashMap<_, _>>();
        if n == 0 || codes.len() != n || scores.shape() != (n, n) {
            return Err(invalid_data!(
                "a scoring matrix needs one row and one column for each of its letters"
            ));
        }
        let mut pairs = (0..n).flat_map(|i| (0..=i).map(move |j| (i, j)));
        if let Some((i, j)) = pairs.find(|&(i, j)| {
            scores[(i, j)] != scores[(j, i)] || scores[(i, j)].abs() > LARGEST_PARAMETER
        }) {
            let [first, second] = [letters[i], letters[j]];
            return Err(invalid_data!(
                "the score of {first:?} with {second:?} must be finite, and the same both ways"
            ));
        }
        Ok(Self::new(scores.clone().as_slice(), Kind::Table { codes, scores }))
    }

    fn new(scores: &[f64], kind: Kind) -> Self {
        Self {
            ascii_codes: kind.ascii_codes(),
            kind,
            lowest: scores.iter().copied().fold(f64::INFINITY, f64::min),
            highest: scores.iter().copied().fold(f64::NEG_INFINITY, f64::max),
            whole: scores.iter().all(|score| score.fract() == 0.0),
        }
    }

    /// The score of two letters, if both are known.
    pub fn score(&self, first: char, second: char) -> Option<f64> {
        Some(self.of_codes(self.code(first)?, self.code(second)?))
    }

    #[inline]
    pub(super) fn code(&self, letter: char) -> Option<u32> {
        match &self.kind {
            Kind::Equality { .. } => Some(letter.into()),
            Kind::Table { .. } if letter.is_ascii() => self.ascii_codes[letter as usize],
            Kind::Table { codes, .. } => codes.get(&letter).copied(),
        }
    }

    #[inline(always)]
    pub(super) fn of_codes(&self, first: u32, second: u32) -> f64 {
        match &self.kind {
            Kind::Equality { same, different } => {
                if first == second {
                    *same
                } else {
                    *different
                }
            }
            Kind::Table { scores, .. } => scores[(first as usize, second as usize)],
        }
    }

    /// How many codes there are, if they are those of a table.
    #[inline]
    pub(super) fn letters(&self) -> Option<usize> {
        if let Kind::Table { scores, .. } = &self.kind { Some(scores.rows()) } else { None }
    }

    /// Whether a match is free, and a mismatch has this cost.
    #[inline]
    pub(super) fn counts_edits(&self, cost: f64) -> bool {
        matches!(self.kind, Kind::Equality { same: 0.0, different } if different == -cost)
    }

    /// Whether a string of these letters aligns best with itself letter by letter, at a score that
    /// adds up exactly. It does if no pair scores above the mean of its letters' own scores, and none
    /// of those is negative.
    pub(super) fn favours_identity(&self, alphabet: &[u32]) -> bool {
        let is_exact =
            |score: f64| (0.0..LARGEST_EXACT_SCORE).contains(&score) && score.fract() == 0.0;
        match self.kind {
            Kind::Equality { same, different } => is_exact(same) && same >= different,
            Kind::Table { .. } => alphabet.iter().enumerate().all(|(k, &a)| {
                let self_score = self.of_codes(a, a);
                let is_lower =
                    |&b: &u32| 2.0 * self.of_codes(a, b) <= self_score + self.of_codes(b, b);
                is_exact(self_score) && alphabet[..k].iter().all(is_lower)
            }),
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.whole
    }

    pub(super) fn highest(&self) -> f64 {
        self.highest
    }

    /// The most that these letters can score together, with any partners or none.
    pub(super) fn highest_total(&self, letters: &[u32]) -> f64 {
        let Kind::Table { scores, .. } = &self.kind else {
            return letters.len() as f64 * self.highest.max(0.0);
        };
        let highest = |row: &[f64]| row.iter().copied().fold(0.0, f64::max);
        let of_each = Vec::from_iter(scores.iter_rows().map(highest));
        letters.iter().map(|&code| of_each[code as usize]).sum()
    }

    /// The largest score, whatever its sign.
    pub(super) fn largest(&self) -> f64 {
        self.highest.max(-self.lowest)
    }

    /// Whether `exp(score/T)` is positive definite on any alphabet, at any temperature.
    pub(super) fn is_always_definite(&self) -> bool {
        matches!(self.kind, Kind::Equality { same, different } if same >= different)
    }
}

impl FromStr for Scoring {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let letter = |number: usize, word: &str| {
            word.parse::<char>().map_err(|_| {
                invalid_data!("line {number}: {word:?} is not one letter, as the NCBI's format has")
            })
        };
        let (number, header) =
            lines.next().ok_or_else(|| invalid_data!("the scoring matrix is empty"))?;
        let letters: Vec<char> =
            header.split_whitespace().map(|word| letter(number, word)).collect::<Result<_>>()?;
        let mut rows = vec![Vec::new(); letters.len()];
        for (number, line) in lines {
            let mut words = line.split_whitespace();
            let row_letter = letter(number, words.next().unwrap_or_default())?;
            let scores = words
                .map(str::parse)
                .collect::<Result<Vec<f64>, _>>()
                .ok()
                .filter(|row| row.len() == letters.len());
            match (letters.iter().position(|known| *known == row_letter), scores) {
                (Some(row), Some(scores)) if rows[row].is_empty() => rows[row] = scores,
                _ => {
                    return Err(invalid_data!(
                        "line {number}: a new letter of the header and {} scores should follow",
                        letters.len()
                    ));
                }
            }
        }
        match rows.iter().position(Vec::is_empty) {
            Some(row) => Err(invalid_data!("the scoring matrix has no row for {:?}", letters[row])),
            None => Self::table(&letters, Matrix::from_rows(&rows)?),
        }
    }
}
