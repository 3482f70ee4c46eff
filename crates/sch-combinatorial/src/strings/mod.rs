//! Alignment of strings with affine gaps (Gotoh 1982), by Unicode character.
//!
//! For each two prefixes the recursion holds three weights: of the alignments that end in a match, in
//! a gap that skips a letter of `x`, and in one that skips a letter of `y`. A global alignment
//! (Needleman and Wunsch 1970) runs from the first cell to the last. A local one (Smith and Waterman
//! 1981) starts and ends at any match, and its soft-min is the kernel of Saigo and others (2004).
//!
//! Gaps may also have a cost for each of their first `K` lengths (Waterman, Smith and Beyer 1976). A cell then
//! looks `K` cells back. Affine gaps are the case `K = 1`.
//!
//! [`Alignment::align`] is the reference recursion, which the tiers on lanes must agree with.
//! Levenshtein's distance has [`edits`] in their place.

mod alphabet;
mod best;
mod bytes;
mod codes;
mod edits;
mod expected;
mod lanes;
mod profile;
pub(crate) mod scoring;
mod traced;

use std::collections::BTreeSet;
use std::ops::Range;

use codes::Codes;
use lanes::align_in_one_register;
use sch_base::resources::budget::afford;
use sch_base::simd::{Isa, Simd};
use sch_base::{Context, Cost, Geometry, Result, Tile, invalid_parameter};
pub use scoring::Scoring;

use crate::checks::{LEAST_PARAMETER, non_negative, row_fits};
use crate::definiteness::ground_is_definite;
use crate::fast::weight::{Least, Linear, Short, Wide};
use crate::fast::{Family, Group, Outcome, Pace, Tier, Workload, costs_on_lanes, schedule};
use crate::mapping::{ExpectedMapping, Mapping, Mappings};
use crate::semiring::{Semiring, at_temperature, step_work};

/// Roughly the operations that any pair takes.
const WORK_OF_A_PAIR: f64 = 300.0;
/// How many times as long a cell takes in the reference recursion as on lanes.
const SCALAR_SLOWDOWN: f64 = 50.0;
/// The cost of each step must be below these for sums in 8 bits, and in 16, to be worth trying.
const BYTE_STEP_LIMIT: f64 = 64.0;
const SHORT_STEP_LIMIT: f64 = 1e4;
/// With a step of more than this many temperatures, a single weight would leave the range of the linear tier.
const LINEAR_STEP_LIMIT: f64 = 300.0;
/// The costs of an edit for which any number of them is safe to square.
const PLAIN_UNITS: Range<f64> = 1e-100..1e100;

/// Alignment with affine gaps. A match costs minus its score, and a gap of length `L` costs
/// `open + (L − 1)·extend`. Between two matches, each string has at most one gap.
///
/// If `open ≥ extend`, the scores are those of parasail and Biopython. If not, theirs can be higher,
/// because they split a long gap: parasail opens a new one at each letter, and Biopython lets the
/// gaps of the two strings take turns.
///
/// At temperature 0 this is Smith-Waterman, Needleman-Wunsch or Levenshtein. Above it, the local
/// form is Saigo's local alignment kernel. The kernel is positive definite if `exp(score/T)` is on the
/// letters in use, which is tested.
///
/// ```
/// use sch_combinatorial::{Alignment, Context, Scoring};
///
/// let best = Alignment::local(Scoring::blosum62()).mapping("GWHK", "PPWHP", &Context::new())?;
/// assert_eq!((best.cost(), best.pairs()), (-19.0, &[(1, 2), (2, 3)][..]));
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Alignment {
    pub(crate) scoring: Scoring,
    pub(crate) local: bool,
    pub(crate) open: f64,
    /// The costs of gaps of 2, 3 and more letters, as far as they are listed.
    pub(crate) longer_gaps: Vec<f64>,
    /// The cost of each letter beyond those.
    pub(crate) extend: f64,
    pub(crate) temperature: f64,
}

impl Alignment {
    /// Alignment with free ends, gap costs of 11 and 1, and temperature 0.
    pub fn local(scoring: Scoring) -> Self {
        let longer_gaps = Vec::new();
        Self { scoring, local: true, open: 11.0, longer_gaps, extend: 1.0, temperature: 0.0 }
    }

    /// Alignment of the whole strings, with gap costs of 11 and 1, and temperature 0.
    pub fn global(scoring: Scoring) -> Self {
        Self { local: false, ..Self::local(scoring) }
    }

    /// The edit distance: each insertion, deletion and substitution costs 1.
    pub fn levenshtein() -> Self {
        let scoring = Scoring::equality(0.0, -1.0).expect("the scores are finite");
        Self { open: 1.0, extend: 1.0, ..Self::global(scoring) }
    }

    /// Sets the cost of a gap's first letter, and of each further one.
    ///
    /// # Errors
    /// If one is negative or not finite.
    pub fn with_gaps(self, open: f64, extend: f64) -> Result<Self> {
        Ok(Self {
            open: non_negative("the gap cost open", open)?,
            longer_gaps: Vec::new(),
            extend: non_negative("the gap cost extend", extend)?,
            ..self
        })
    }

    /// Sets the costs of gaps of 1, 2, 3 and more letters. Beyond the list, each letter adds what the last listed one
    /// did, or nothing if that lowered the cost. The time grows with the length of the list.
    ///
    /// ```
    /// use sch_combinatorial::{Alignment, Context, Cost};
    ///
    /// let concave = Alignment::levenshtein().with_gap_costs(&[1.0, 1.5, 1.75])?;
    /// assert_eq!(concave.between(&"sing".into(), &"stroking".into(), &Context::new())?, 2.0);
    /// # Ok::<(), sch_combinatorial::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is none, or one is negative or not finite.
    pub fn with_gap_costs(self, costs: &[f64]) -> Result<Self> {
        for (length, &cost) in (1..).zip(costs) {
            non_negative(&format!("the cost of a gap of {length}"), cost)?;
        }
        let extend = match *costs {
            [] => {
                return Err(invalid_parameter!("no gap has a cost").or("give one for each length"));
            }
            [only] => only,
            [.., before, last] => (last - before).max(0.0),
        };
        // The end of the list that only goes on at that rate need not be looked back on.
        let implied = costs.windows(2).rev().take_while(|pair| pair[1] - pair[0] == extend).count();
        let longer_gaps = costs[1..costs.len() - implied].to_vec();
        Ok(Self { longer_gaps, ..self.with_gaps(costs[0], extend)? })
    }

    /// Sets the temperature, in the units of the scores.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        Ok(Self { temperature: non_negative("the temperature", temperature)?, ..self })
    }

    /// An alignment of least cost, as the positions of the characters that it matches. With affine gaps, its
    /// memory is linear in the lengths.
    ///
    /// # Errors
    /// If a letter has no score, or the work is beyond a budget.
    pub fn mapping(&self, x: &str, y: &str, cx: &Context) -> Result<Mapping> {
        let (x, y) = (Codes::new(x, &self.scoring)?, Codes::new(y, &self.scoring)?);
        if self.is_affine() {
            best::mapping(Isa::detect(), self, x, y, cx)
        } else {
            traced::mapping(self, &x.codes, &y.codes, cx)
        }
    }

    fn is_affine(&self) -> bool {
        self.longer_gaps.is_empty()
    }

    /// How many cells the reference recursion looks back, for strings of these lengths.
    fn reach(&self, n: usize, m: usize) -> usize {
        (1 + self.longer_gaps.len()).min(n.max(m).max(1))
    }

    /// Checks that the reference recursion is within the budgets.
    fn admit_table(&self, n: usize, m: usize, cx: &Context) -> Result<()> {
        let reach = self.reach(n, m) as f64;
        row_fits(reach * 4.0 * m as f64, cx)?;
        let work = SCALAR_SLOWDOWN * step_work(self.temperature) * reach * n as f64 * m as f64;
        afford(cx, work, "the alignment", "compare shorter strings, or list fewer gap costs")
    }

    /// The largest cost of one step, whatever its sign.
    fn largest_cost(&self) -> f64 {
        let of_gaps = self.longer_gaps.iter().copied().fold(self.open.max(self.extend), f64::max);
        of_gaps.max(self.scoring.largest())
    }

    /// Whether the cost is a multiple of Levenshtein's distance.
    #[inline]
    fn counts_edits(&self) -> bool {
        let has_one_gap_cost = self.open == self.extend && self.open > 0.0 && self.is_affine();
        !self.local && has_one_gap_cost && self.scoring.counts_edits(self.open)
    }

    /// Whether the cost is that multiple itself, and not its soft form.
    #[inline]
    fn is_edit_distance(&self) -> bool {
        self.temperature == 0.0 && self.counts_edits()
    }

    /// Whether each step costs a whole number.
    fn is_whole(&self) -> bool {
        self.open.fract() == 0.0 && self.extend.fract() == 0.0 && self.scoring.is_whole()
    }

    /// The costs of a group by one pair after another, each on all the lanes, if that is faster or the
    /// only way. It takes only whole costs, which no order of summing changes.
    #[inline(never)]
    fn one_by_one(&self, tier: Tier, group: &Group<'_, Codes>) -> Result<Option<Outcome>> {
        if self.temperature > 0.0 || !self.is_whole() {
            return Ok(None);
        }
        let Group { x, others, cx } = *group;
        let longest = others.iter().map(|y| y.len()).fold(0, usize::max);
        let shortest = others.iter().map(|y| y.len()).fold(x.len(), usize::min);
        let best_score = shortest as f64 * self.scoring.highest();
        if tier == Tier::Short && !self.local && best_score >= f64::from(i16::MAX) {
            return Ok(Some(Outcome::default()));
        }
        let alone = others.iter().map(|y| best::steps_alone(x.len(), y.len())).sum::<f64>();
        if alone >= x.len() as f64 * longest as f64 && self.open >= self.extend {
            return Ok(None);
        }
        let cost = |y: &&Codes| best::least_cost(Isa::detect(), self, x, y, cx).map(Some);
        others.iter().map(cost).collect::<Result<_>>().map(Some)
    }

    /// Between two matches `x` skips first and `y` second, so each alignment is reached once.
    fn align<S: Semiring>(&self, s: &S, x: &[u32], y: &[u32], cx: &Context) -> Result<S::Weight> {
        let mut pace = Pace::new(cx);
        let width = y.len() + 1;
        let reach = self.reach(x.len(), y.len());
        let listed = Vec::from_iter([self.open].iter().chain(&self.longer_gaps).copied());
        let (short_gaps, long_gap) = (&listed[..reach - 1], listed[reach - 1]);
        // A gap of at least `reach` letters is one of just so many, or a longer one that goes on.
        let lengthen =
            |opening, going| s.either(s.pay(opening, long_gap), s.pay(going, self.extend));

        // The alignments that end in a match, for the last rows. Row `i` is at `i % (reach + 1)`.
        let mut matched = vec![vec![S::NONE; width]; reach + 1];
        // Those of this row that end in a long skip in x; in a match or any skip in x; and in anything.
        let mut long_skip_x = vec![S::NONE; width];
        let mut before_skip_y = vec![S::NONE; width];
        let mut any = vec![S::NONE; width];
        let fresh = if self.local { S::FREE } else { S::NONE };
        let mut ended = S::FREE;
        for i in 0..=x.len() {
            pace.spend(8 * width * reach)?;
            let row_before = |steps: usize| (i + reach + 1 - steps) % (reach + 1);
            let row = &mut matched[row_before(0)];
            row[0] = if i == 0 && !self.local { S::FREE } else { S::NONE };
            for (j, &y_code) in y.iter().enumerate().filter(|_| i > 0) {
                let cost = -self.scoring.of_codes(x[i - 1], y_code);
                row[j + 1] = s.pair(s.either(fresh, any[j]), cost, (i - 1, j));
                if self.local {
                    ended = s.either(ended, row[j + 1]);
                }
            }

            before_skip_y.copy_from_slice(row);
            for (length, &cost) in (1..).zip(short_gaps) {
                for (sum, &opening) in before_skip_y.iter_mut().zip(&matched[row_before(length)]) {
                    *sum = s.either(*sum, s.pay(opening, cost));
                }
            }
            for (j, &opening) in matched[row_before(reach)].iter().enumerate() {
                long_skip_x[j] = lengthen(opening, long_skip_x[j]);
                before_skip_y[j] = s.either(before_skip_y[j], long_skip_x[j]);
            }

            any.copy_from_slice(&before_skip_y);
            for (length, &cost) in (1..width).zip(short_gaps) {
                for (sum, &opening) in any[length..].iter_mut().zip(&before_skip_y) {
                    *sum = s.either(*sum, s.pay(opening, cost));
                }
            }
            let mut long_skip_y = S::NONE;
            for (sum, &opening) in any.iter_mut().skip(reach).zip(&before_skip_y) {
                long_skip_y = lengthen(opening, long_skip_y);
                *sum = s.either(*sum, long_skip_y);
            }
        }
        Ok(if self.local { ended } else { any[y.len()] })
    }
}

impl Cost for Alignment {
    type Object = String;
    type Prepared = Codes;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    #[inline]
    fn prepare(&self, text: &String) -> Result<Codes> {
        let codes = Codes::new(text, &self.scoring)?;
        if self.is_edit_distance() {
            return Ok(if codes.is_long() { codes.with_bits() } else { codes });
        }
        Ok(codes.with_places(|alphabet, codes| {
            let is_known = self.temperature == 0.0 && self.scoring.favours_identity(alphabet);
            let matching = |cost: f64, &code: &u32| cost - self.scoring.of_codes(code, code);
            is_known.then(|| codes.iter().fold(0.0, matching))
        }))
    }

    fn admit(&self, x: &Codes, y: &Codes, cx: &Context) -> Result<f64> {
        row_fits(self.scratch(x, y), cx)?;
        if self.is_edit_distance() {
            return Ok(edits::work(x.len() as f64, y.len() as f64));
        }
        let cell = match self.tiers() {
            [] => {
                SCALAR_SLOWDOWN * step_work(self.temperature) * self.reach(x.len(), y.len()) as f64
            }
            _ => step_work(self.temperature),
        };
        Ok(WORK_OF_A_PAIR + (x.len() + 1) as f64 * (y.len() + 1) as f64 * cell)
    }

    costs_on_lanes!();

    fn fill_tile(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        tile: &mut Tile<'_>,
        cx: &Context,
    ) -> Result<bool> {
        if !self.is_edit_distance() {
            return Ok(false);
        }
        let rows = tile.rows().iter().map(|&i| &rows[i]);
        let columns = columns[tile.columns()].iter();
        let is_refused =
            |string: &Codes| string.is_long() && self.admit(string, string, cx).is_err();
        if rows.clone().any(is_refused) || columns.clone().any(is_refused) {
            return Ok(false);
        }
        let (costs, stride) = tile.rows_from(0);
        let lists = [edits::placed(rows, stride), edits::placed(columns, 1)];
        edits::fill(Isa::detect(), lists, self.open, costs, cx)?;
        Ok(true)
    }

    fn fills_tiles(&self, _: &[Codes]) -> bool {
        self.is_edit_distance()
    }

    fn admit_lists(&self, rows: &[Codes], columns: &[Codes], _: &Context) -> Option<f64> {
        if !self.is_edit_distance() {
            return None;
        }
        // No budget refuses a pair of short strings.
        let mean_length = |strings: &[Codes]| {
            let lengths = strings.iter().map(|string| (!string.is_long()).then_some(string.len()));
            Some(lengths.sum::<Option<usize>>()? as f64 / strings.len() as f64)
        };
        Some(edits::work(mean_length(rows)?, mean_length(columns)?))
    }

    fn is_plain_distance(&self) -> bool {
        self.is_edit_distance() && PLAIN_UNITS.contains(&self.open)
    }

    #[inline]
    fn footprint(&self, codes: &Codes) -> usize {
        codes.footprint()
    }

    /// A row of two weights a cell, and the profile of an alphabet.
    #[inline]
    fn scratch(&self, x: &Codes, y: &Codes) -> f64 {
        let parts = if self.temperature > 0.0 { 2 } else { 1 };
        let letters = x.index().alphabet.len().max(y.index().alphabet.len());
        let longest = x.len().max(y.len());
        let earlier_rows = (self.reach(x.len(), y.len()) - 1) * longest;
        (Isa::detect().lanes() * (2 * parts * longest + 16 * letters) + earlier_rows) as f64
    }

    /// The score of the best local alignment grows with the lengths, which `Relative` divides out.
    fn default_geometry(&self) -> Geometry {
        if self.local && self.temperature == 0.0 { Geometry::Relative } else { Geometry::default() }
    }

    fn is_minus_a_score(&self) -> bool {
        self.local
    }

    #[inline]
    fn own_cost(&self, x: &Codes) -> Option<f64> {
        if self.is_edit_distance() { Some(0.0) } else { x.index().own_cost }
    }

    fn is_positive_definite(&self, strings: &[&Codes]) -> bool {
        if self.temperature == 0.0 {
            return false;
        }
        if self.scoring.is_always_definite() {
            return true;
        }
        let in_use =
            BTreeSet::from_iter(strings.iter().flat_map(|codes| codes.index().alphabet.iter()));
        let letters = Vec::from_iter(in_use.into_iter().copied());
        ground_is_definite(letters.len(), self.temperature, |i, j| {
            -self.scoring.of_codes(letters[i], letters[j])
        })
    }
}

impl Mappings for Alignment {
    fn expected_mapping(&self, x: &String, y: &String, cx: &Context) -> Result<ExpectedMapping> {
        if self.temperature == 0.0 {
            let shape = (x.chars().count(), y.chars().count());
            return Ok(ExpectedMapping::of_best(self.mapping(x, y, cx)?, shape));
        }
        let (x, y) = (Codes::new(x, &self.scoring)?, Codes::new(y, &self.scoring)?);
        self.admit_table(x.len(), y.len(), cx)?;
        expected::expected(self, &x.codes, &y.codes, cx)
    }
}

/// The weights of the letters of one string, for each tier that has needed them.
#[derive(Default)]
pub(crate) struct Tables {
    byte: Vec<i8>,
    short: Vec<i16>,
    real: Vec<f64>,
    wide: Vec<(f64, f64)>,
}

impl Family for Alignment {
    type Shared = Tables;

    fn tiers(&self) -> &'static [Tier] {
        if !self.is_affine() {
            return &[];
        }
        // With a pair in each lane, a long gap would be split if opening one were the cheaper.
        if self.open < self.extend {
            return if self.temperature == 0.0 && self.is_whole() { &[Tier::Least] } else { &[] };
        }
        let largest = self.largest_cost();
        if self.temperature > 0.0 {
            let needs_wide = self.temperature > LEAST_PARAMETER
                && largest > LINEAR_STEP_LIMIT * self.temperature;
            return if needs_wide { &[Tier::Wide] } else { Tier::at(self.temperature) };
        }
        let is_whole = self.is_whole();
        let fits_bytes = is_whole && self.local && largest < BYTE_STEP_LIMIT;
        if fits_bytes {
            &[Tier::Byte, Tier::Short, Tier::Least]
        } else if is_whole && largest < SHORT_STEP_LIMIT {
            &[Tier::Short, Tier::Least]
        } else {
            &[Tier::Least]
        }
    }

    fn workload(&self, _: &Codes, y: &Codes) -> Workload {
        Workload { class: Some(0), size: y.len() as f64 + 1.0, fills_lanes: false }
    }

    fn pairs_to_a_lane(tier: Tier) -> usize {
        match tier {
            Tier::Byte => 8,
            Tier::Short => 4,
            _ => 1,
        }
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        tier: Tier,
        group: Group<'_, Codes>,
        tables: &mut Tables,
    ) -> Result<Outcome> {
        let Self { ref scoring, local, open, extend, temperature, .. } = *self;
        let costs = &lanes::Costs { scoring, local, open, extend, temperature };
        if let Some(outcome) = self.one_by_one(tier, &group)? {
            return Ok(outcome);
        }
        match tier {
            Tier::Byte | Tier::Short if group.others.len() == 1 => Ok(Outcome::default()),
            Tier::Byte => {
                if const { S::WIDE } {
                    bytes::align::<S, 8>(simd, costs, group, &mut tables.byte)
                } else {
                    bytes::align::<S, 4>(simd, costs, group, &mut tables.byte)
                }
            }
            Tier::Short => {
                align_in_one_register::<S, Short<S>>(simd, tier, costs, group, &mut tables.short)
            }
            Tier::Least => {
                align_in_one_register::<S, Least<S>>(simd, tier, costs, group, &mut tables.real)
            }
            Tier::Linear => {
                align_in_one_register::<S, Linear<S>>(simd, tier, costs, group, &mut tables.real)
            }
            Tier::Wide => lanes::align::<S, Wide<S>, 2>(simd, tier, costs, group, &mut tables.wide),
        }
    }

    fn costs_on(&self, isa: Isa, x: &Codes, others: &[&Codes], cx: &Context) -> Result<Vec<f64>> {
        if !self.is_edit_distance() {
            return schedule(self, isa, self.tiers(), x, others, cx);
        }
        let mut costs = vec![0.0; others.len()];
        let lists = [edits::placed([x], 0), edits::placed(others.iter().copied(), 1)];
        edits::fill(isa, lists, self.open, &mut costs, cx)?;
        Ok(costs)
    }

    fn plain(&self, x: &Codes, y: &Codes, cx: &Context) -> Result<f64> {
        at_temperature!(self.temperature, |s| self.align(s, &x.codes, &y.codes, cx))
    }
}
