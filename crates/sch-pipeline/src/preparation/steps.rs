//! The list of steps, as their specs give it.

use std::fmt;

use sch_base::random::Random;
use sch_base::spec::Spec;
use sch_base::{Context, Result, invalid_parameter};
use sch_core::Preparation;

use super::fitted::Fitted;
use crate::dataset::{Dataset, Description, Objects};
use crate::settings;

/// The seed of each draw is itself drawn, from so many.
const SEEDS_OF_DRAWS: usize = 1 << 50;

/// Preparation steps, first given first applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    steps: Vec<Preparation>,
    /// How many times the objects are rarefied, if more than once.
    repeats: Option<u32>,
    /// Which of those draws this is.
    draw: u32,
    /// Whether the user has said that the totals of the rows are to count.
    keeps_totals: bool,
}

impl Steps {
    /// The step that changes nothing. It says that the totals of the rows are meant to count.
    pub const NONE: &str = "none";

    /// Parses each of these specs.
    ///
    /// # Errors
    /// If one is wrong, or `rarefy` comes twice.
    pub fn parse_all(texts: &[String]) -> Result<Self> {
        let mut parsed = Self::default();
        for text in texts {
            let spec = Spec::new(text);
            if text == Self::NONE {
                parsed.keeps_totals = true;
            } else if spec.name() == "rarefy" {
                parsed.add_rarefying(&spec)?;
            } else {
                parsed.steps.push(text.parse()?);
            }
        }
        Ok(parsed)
    }

    /// The library's step has only a depth. The repeats are the pipeline's.
    fn add_rarefying(&mut self, spec: &Spec<'_>) -> Result<()> {
        if self.rarefying().is_some() {
            return Err(invalid_parameter!("rarefy is given twice").or("keep the lower depth"));
        }
        let [depth, repeats] = spec.values(["depth", "repeats"])?;
        self.steps.push(format!("rarefy:{}", depth.unwrap_or_default()).parse()?);
        self.repeats = match repeats.unwrap_or("1").parse() {
            Ok(1) => None,
            Ok(count @ 2..) => Some(count),
            _ => return Err(invalid_parameter!("rarefy: repeats must be a whole number from 1")),
        };
        Ok(())
    }

    /// The spec of each step.
    pub fn specs(&self) -> Vec<String> {
        let spec = |step: &Preparation| match (step, self.repeats) {
            (Preparation::Rarefy(depth), Some(count)) => {
                format!("rarefy:depth={depth},repeats={count}")
            }
            _ => step.to_string(),
        };
        self.steps.iter().map(spec).collect()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// How many times the objects are rarefied, if more than once.
    pub(crate) fn repeats(&self) -> Option<u32> {
        self.repeats
    }

    /// The steps of one of the draws.
    pub(crate) fn of_draw(&self, draw: u32) -> Self {
        Self { repeats: None, draw, ..self.clone() }
    }

    /// Whether a feature that no fitted object has is dropped, before any step could be changed by it.
    pub(crate) fn drop_new_features(&self) -> bool {
        let mut steps = self.steps.iter().take_while(|step| **step != Preparation::Z);
        steps.any(|step| matches!(step, Preparation::Prevalence(share) if *share > 0.0))
    }

    pub(crate) fn has(&self, step: Preparation) -> bool {
        self.steps.contains(&step)
    }

    /// Whether a step sums the features by their taxa.
    pub fn collapse(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Preparation::Collapse(_)))
    }

    /// Whether the steps keep the ratios of a row's values, at least on average.
    pub(crate) fn keep_ratios(&self) -> bool {
        use Preparation::{Collapse, Prevalence, Rarefy, Total};
        self.steps
            .iter()
            .all(|step| matches!(step, Total | Prevalence(_) | Rarefy(_) | Collapse(_)))
    }

    /// Whether they give each row the same total, so that only its ratios are left.
    pub(crate) fn make_compositions(&self) -> bool {
        self.has(Preparation::Total) || self.rarefying().is_some()
    }

    /// Whether the user has dealt with the totals of the rows: by rarefying, or by saying that they are to count.
    pub(crate) fn settles_totals(&self) -> bool {
        self.keeps_totals || self.rarefying().is_some()
    }

    /// Those of a further view, which is not prepared.
    pub(crate) fn of_other_views(&self) -> Self {
        Self { keeps_totals: self.keeps_totals, ..Self::default() }
    }

    /// Whether any step takes something from the objects, or draws at random.
    pub(crate) fn depend_on_objects(&self) -> bool {
        let does = |step: &Preparation| {
            matches!(
                step,
                Preparation::Wisconsin | Preparation::Prevalence(_) | Preparation::Rarefy(_)
            )
        };
        self.steps.iter().any(does)
    }

    /// The steps before a last `z`, and whether there is one.
    pub(crate) fn without_last_z(&self) -> (Self, bool) {
        let mut earlier = self.clone();
        let ends_with_z = earlier.steps.pop_if(|step| *step == Preparation::Z).is_some();
        (earlier, ends_with_z)
    }

    /// If there is a `rarefy`, the steps that end with it, and those that follow.
    pub(crate) fn split_after_rarefying(&self) -> Option<(Self, Self)> {
        let (position, _) = self.rarefying()?;
        let (first, rest) = self.steps.split_at(position + 1);
        let first = Self { steps: first.to_vec(), ..self.clone() };
        Some((first, Self { steps: rest.to_vec(), keeps_totals: true, ..Self::default() }))
    }

    /// If there is a `rarefy`, the steps before it, and its depth.
    pub(super) fn before_rarefying(&self) -> Option<(Self, u32)> {
        let (position, depth) = self.rarefying()?;
        Some((Self { steps: self.steps[..position].to_vec(), ..Self::default() }, depth))
    }

    /// The position and the depth of `rarefy`.
    fn rarefying(&self) -> Option<(usize, u32)> {
        self.steps.iter().enumerate().find_map(|(position, step)| match step {
            Preparation::Rarefy(depth) => Some((position, *depth)),
            _ => None,
        })
    }

    /// Fits the steps to the objects, and prepares those.
    pub(crate) fn fit(
        &self,
        objects: Objects,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<(Fitted, Objects)> {
        let are_rows = matches!(objects, Objects::Points(_) | Objects::Sparse(_));
        if self.steps.is_empty() || !are_rows {
            let fitted = Fitted::for_each_object(&self.steps);
            let prepared = fitted.apply(objects, cx)?;
            return Ok((fitted, prepared));
        }
        if about.levels.iter().any(Option::is_some) {
            return Err(invalid_parameter!(
                "some of its features are categories, which {self} cannot change"
            )
            .or(settings::PREPARE.after("leave out")));
        }
        let seed = Random::stream(seed, u64::from(self.draw)).index(SEEDS_OF_DRAWS) as u64;
        Fitted::of_table(&self.steps, objects, about, seed, cx)
    }

    /// The prepared objects, with the names of the features that are left.
    pub(crate) fn applied_to(&self, dataset: &Dataset, seed: u64, cx: &Context) -> Result<Dataset> {
        if let Objects::Views(views) = &dataset.objects {
            let first = self.applied_to(&views[0], seed, cx)?;
            let views = [first].into_iter().chain(views[1..].iter().cloned()).collect();
            return Ok(Dataset {
                description: dataset.description.clone(),
                objects: Objects::Views(views),
            });
        }
        let (fitted, objects) =
            self.fit(dataset.objects.clone(), &dataset.description, seed, cx)?;
        Ok(Dataset { description: fitted.describe(&dataset.description), objects })
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.specs().join(", then "))
    }
}
