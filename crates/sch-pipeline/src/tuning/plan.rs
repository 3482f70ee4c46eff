//! The parsed specs of a classifier or a regression, and the slots in them that are to be tuned.

use sch_base::number::Number;
use sch_base::{Result, invalid_parameter};

use crate::settings;
use crate::space::Recipe;
use crate::spec::{Auto, MethodSpec, compose};

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub recipe: Recipe,
    pub method: MethodSpec,
    /// The landmarks of ridge, unless it is exact.
    pub landmarks: Option<usize>,
    /// Whether the user has left it open if there are any.
    pub picks_landmarks: bool,
}

/// The spec that a slot is in.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Measure(Auto),
    Transform(usize),
    Method,
}

/// A number that is `auto` or a range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub place: Place,
    /// The name of the measure, the transformation or the method that has it.
    pub owner: &'static str,
    pub key: &'static str,
    pub number: Number,
    pub is_whole: bool,
}

fn is_open(number: Number) -> bool {
    !matches!(number, Number::Fixed(_))
}

/// Gives an open number the next value, and tells whether it did.
fn fill(number: &mut Number, values: &mut impl Iterator<Item = f64>) -> bool {
    if is_open(*number)
        && let Some(value) = values.next()
    {
        *number = Number::Fixed(value);
        return true;
    }
    false
}

impl Plan {
    /// In the order of the steps. Ridge has none: it chooses its penalty itself, from one decomposition.
    pub(super) fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        if let Some(measure) = &self.recipe.measure {
            let owner = measure.descriptor.name;
            for (parameter, number) in measure.arguments.open() {
                let Some(auto) = parameter.auto else { continue };
                let is_whole = parameter.is_tuned_whole;
                let place = Place::Measure(auto);
                slots.push(Slot { place, owner, key: parameter.key, number, is_whole });
            }
        }
        for (position, spec) in self.recipe.transforms.iter().enumerate() {
            spec.expression.clone().visit_numbers(&mut |owner, key, &mut number| {
                slots.push(Slot {
                    place: Place::Transform(position),
                    owner,
                    key,
                    number,
                    is_whole: false,
                });
            });
        }
        if let MethodSpec::Neighbours(Some(number)) = self.method {
            slots.push(Slot {
                place: Place::Method,
                owner: "knn",
                key: "k",
                number,
                is_whole: true,
            });
        }
        slots.retain(|slot| is_open(slot.number));
        slots
    }

    /// The plan with a value in each of its slots.
    pub(super) fn filled(&self, values: &[f64]) -> Self {
        let mut plan = self.clone();
        let mut values = values.iter().copied();
        if let (Some(open), Some(measure)) = (&self.recipe.measure, &mut plan.recipe.measure) {
            for ((parameter, _), value) in open.arguments.open().zip(&mut values) {
                measure.arguments.set(parameter.key, value);
            }
        }
        for spec in &mut plan.recipe.transforms {
            let mut has_changed = false;
            spec.expression
                .visit_numbers(&mut |_, _, number| has_changed |= fill(number, &mut values));
            if has_changed {
                spec.text = spec.expression.to_string();
            }
        }
        if let MethodSpec::Neighbours(Some(number)) = &mut plan.method {
            fill(number, &mut values);
        }
        plan
    }

    /// The spec at a place.
    pub(super) fn spec(&self, place: Place) -> String {
        match place {
            Place::Measure(_) => self.recipe.measure.iter().map(ToString::to_string).collect(),
            Place::Transform(position) => self.recipe.transforms[position].text.clone(),
            Place::Method => self.method.to_string(),
        }
    }

    pub fn transform_specs(&self) -> Vec<String> {
        self.recipe.transforms.iter().map(|spec| spec.text.clone()).collect()
    }

    /// Checks that the parts go together, and that the transformations exist at both ends of each range.
    pub fn check(&self) -> Result<()> {
        if self.landmarks.is_some() && !matches!(self.method, MethodSpec::Ridge(_)) {
            return Err(invalid_parameter!("only ridge takes landmarks, and not {}", self.method)
                .or("take that method")
                .or(settings::SOLVER.after("leave out")));
        }
        if self.recipe.steps.repeats().is_some() {
            let is_in_draws = |slot: &Slot| matches!(slot.place, Place::Transform(_));
            if let Some(slot) = self.slots().into_iter().find(is_in_draws) {
                let error = invalid_parameter!(
                    "{} acts within each draw of rarefy, so it cannot be tuned",
                    slot.owner
                );
                return Err(error.or("give it a number").or("tune it with one draw"));
            }
            if self.recipe.measure.as_ref().is_some_and(|measure| measure.uses_labels()) {
                return Err(invalid_parameter!(
                    "a measure that is fitted to the groups takes only one draw of rarefy"
                ));
            }
        }
        let ends = |slot: &Slot| {
            if let Number::Range(low, high) = slot.number { (low, high) } else { (1.0, 1.0) }
        };
        let (lows, highs): (Vec<f64>, Vec<f64>) = self.slots().iter().map(ends).unzip();
        compose(&self.filled(&lows).recipe.transforms)?;
        compose(&self.filled(&highs).recipe.transforms)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sch_base::Context;

    use super::*;
    use crate::spec::TransformSpec;

    #[test]
    fn each_open_number_is_a_slot_and_is_filled_in_its_place() -> Result<()> {
        let texts =
            ["auto*log:a=1e-2..1e+2+0.1..9*(power: AUTO then sine)", "log:a=2+measure:[atom 1 2]"];
        let transforms = TransformSpec::parse_all(&texts.map(String::from), &Context::new())?;
        let measure = Some("dtw:temperature=auto,band=0..9".parse()?);
        let plan = Plan {
            recipe: Recipe { measure, transforms, ..Recipe::default() },
            method: "knn:auto".parse()?,
            landmarks: None,
            picks_landmarks: false,
        };
        let keys: Vec<&str> = plan.slots().iter().map(|slot| slot.key).collect();
        assert_eq!(keys, ["band", "temperature", "weight", "a", "weight", "a", "k"]);
        let filled = plan.filled(&[2.0, 0.5, 3.0, 4.0, 5.0, 0.25, 7.0]);
        let specs = [0, 2, 6].map(|k| filled.spec(plan.slots()[k].place));
        assert_eq!(
            specs,
            ["dtw:band=2,temperature=0.5", "3*log:4+5*(power:0.25 then sine)", "knn:7"]
        );
        assert_eq!(
            (filled.recipe.transforms[1].text.as_str(), filled.slots().len()),
            (texts[1], 0)
        );
        for text in ["log:0..1", "log:2..1", "log:-1..1", "log:1..inf"] {
            assert!(TransformSpec::parse_all(&[text.to_owned()], &Context::new()).is_err());
        }
        Ok(())
    }
}
