//! A column that describes the objects, such as a term of a design or the colour of a map.

use std::cmp::Ordering;
use std::collections::HashMap;

use sch_base::{Result, invalid_data};
use sch_classify::Variable;
use sch_io::table::Cell;

/// What a column says of each object.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Each cell as it is written.
    pub texts: Vec<String>,
    /// If it is a column of numbers, each cell's value, or NaN if it has none.
    pub numbers: Option<Vec<f64>>,
}

/// What makes two cells one level.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    /// The bits of a number.
    Number(u64),
    Text(&'a str),
}

impl Column {
    /// A column whose cells tell whether it holds numbers: at least half of those that are filled do.
    pub fn of_texts(name: &str, texts: Vec<String>) -> Self {
        let numbers =
            Vec::from_iter(texts.iter().map(|text| Cell::of(text).number().unwrap_or(f64::NAN)));
        let found = numbers.iter().filter(|value| !value.is_nan()).count();
        let filled = texts.iter().filter(|text| !is_missing(text, true)).count();
        let is_numeric = found > 0 && 2 * found >= filled;
        Self { name: name.to_owned(), texts, numbers: is_numeric.then_some(numbers) }
    }

    /// Whether an object has no value.
    pub fn lacks(&self, object: usize) -> bool {
        is_missing(&self.texts[object], self.numbers.is_some())
    }

    /// Its numbers, with NaN for a missing one, if it is a column of numbers.
    ///
    /// # Errors
    /// If a cell among them holds something else.
    pub fn checked_numbers(&self) -> Result<Option<&[f64]>> {
        let Some(numbers) = &self.numbers else { return Ok(None) };
        let Some(i) = (0..numbers.len()).find(|&i| numbers[i].is_nan() && !self.lacks(i)) else {
            return Ok(Some(numbers));
        };
        let error =
            invalid_data!("its {:?} is {:?}, in a column of numbers", self.name, self.texts[i]);
        Err(error.or("correct it").or("empty the cell if the value is missing").at_object(i))
    }

    /// The distinct values in order of appearance, and each object's position among them, unless it has
    /// none. Numbers that are equal are one value, however they are written.
    pub fn levels(&self) -> (Vec<String>, Vec<Option<usize>>) {
        let mut names = Vec::new();
        let mut known = HashMap::new();
        let mut levels = vec![None; self.texts.len()];
        for i in (0..self.texts.len()).filter(|&i| !self.lacks(i)) {
            let level = known.entry(self.key(i)).or_insert_with(|| {
                names.push(self.texts[i].clone());
                names.len() - 1
            });
            levels[i] = Some(*level);
        }
        (names, levels)
    }

    /// The same in the order of their names, with numbers first and by value.
    pub fn sorted_levels(&self) -> (Vec<String>, Vec<Option<usize>>) {
        let (names, levels) = self.levels();
        let mut order = Vec::from_iter(0..names.len());
        order.sort_by(|&a, &b| by_name(&names[a], &names[b]));
        let mut ranks = vec![0; names.len()];
        for (rank, &level) in order.iter().enumerate() {
            ranks[level] = rank;
        }
        let sorted = order.iter().map(|&level| names[level].clone()).collect();
        (sorted, levels.into_iter().map(|level| Some(ranks[level?])).collect())
    }

    fn key(&self, object: usize) -> Key<'_> {
        match &self.numbers {
            // Adding 0 turns −0 into 0.
            Some(numbers) if !numbers[object].is_nan() => {
                Key::Number((numbers[object] + 0.0).to_bits())
            }
            _ => Key::Text(&self.texts[object]),
        }
    }

    /// The number of each object's level, for a column with nothing missing.
    pub(crate) fn groups(&self) -> Vec<usize> {
        self.levels().1.into_iter().flatten().collect()
    }

    /// As a variable of a design, for a column with nothing missing.
    pub(crate) fn variable(&self, is_factor: bool) -> Result<Variable> {
        let numbers = if is_factor { None } else { self.checked_numbers()? };
        Ok(match numbers {
            Some(numbers) => Variable::Covariate(numbers.to_vec()),
            None => Variable::Factor(self.sorted_levels().1.into_iter().flatten().collect()),
        })
    }

    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            texts: chosen.iter().map(|&i| self.texts[i].clone()).collect(),
            numbers: self.numbers.as_ref().map(|all| chosen.iter().map(|&i| all[i]).collect()),
        }
    }
}

/// The order of levels: numbers first and by value, and then texts.
pub(crate) fn by_name(one: &str, other: &str) -> Ordering {
    let number =
        |name: &str| name.parse().ok().filter(|x: &f64| x.is_finite()).unwrap_or(f64::INFINITY);
    number(one).total_cmp(&number(other)).then(one.cmp(other))
}

/// Whether a cell stands for a missing value. In a column of words `-` does not, since it may be the opposite of `+`.
pub(super) fn is_missing(text: &str, is_among_numbers: bool) -> bool {
    Cell::of(text).is_gap() && (is_among_numbers || text != "-")
}
