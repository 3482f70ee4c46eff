//! Preparing the objects, and fitting a measure to them.

use sch_base::notice::Notice;
use sch_base::{Context, Error, Result, invalid_data, invalid_parameter};

use super::bound::Bound;
use super::descriptor::{Compares, Descriptor};
use super::fitting::Fitting;
use super::foreign::Called;
use super::measure::Measure;
use super::registry::MEASURES;
use super::totals::note_on_totals;
use super::views::Views;
use crate::dataset::{Description, Objects};
use crate::preparation::{Fitted, Steps};
use crate::settings;

/// A measure that has been fitted to some objects, or else a matrix as it was given.
pub(crate) struct Fit {
    pub measure: Option<Measure>,
    pub bound: Bound,
    /// What queries go through before they are compared with these objects.
    pub prepared: Fitted,
    /// The measure in words, with what it took from the data.
    pub words: String,
    pub notices: Vec<Notice>,
    /// The further views, with all that was fitted.
    pub views: Views,
}

impl Fit {
    /// Prepares the objects first. Without a measure, they get their default.
    pub fn new(
        objects: Objects,
        steps: &Steps,
        measure: Option<&Measure>,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        if steps.is_empty() {
            return Self::of_prepared(objects, steps, measure, about, seed, cx);
        }
        if about.has_masses || measure.is_some_and(Measure::has_masses) {
            let error =
                invalid_parameter!("its points have weights, which {steps} would change too");
            return Err(error.or("prepare the points beforehand"));
        }
        let (prepared, objects) = steps.fit(objects, about, seed, cx)?;
        let fit = Self::of_prepared(objects, steps, measure, &prepared.describe(about), seed, cx)
            .map_err(|error| prepared.explain(error))?;
        Ok(Self { prepared, words: format!("{steps}, then {}", fit.words), ..fit })
    }

    /// The same for objects that have been through the `steps` already.
    fn of_prepared(
        objects: Objects,
        steps: &Steps,
        measure: Option<&Measure>,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        if let (Some(measure), Objects::Distances(_) | Objects::Kernel(_)) = (measure, &objects) {
            let error = invalid_parameter!(
                "it gives distances or a kernel already, so {measure} does not apply"
            );
            return Err(error.or(settings::INPUT.to("points").after("to compare its rows, give")));
        }
        match objects {
            Objects::Distances(stored) => {
                Ok(Self::without_measure(Bound::Distances(stored), "as given"))
            }
            Objects::Kernel(kernel) => {
                Ok(Self::without_measure(Bound::Kernel(kernel), "of the kernel"))
            }
            Objects::Foreign(foreign) => Ok(Self::without_measure(
                Bound::Rows(Box::new(Called::new(foreign)?)),
                "by the given function",
            )),
            objects => {
                let measure = match measure {
                    Some(measure) => measure.clone(),
                    None => Measure::default_for(&objects)?,
                };
                Self::of_measure(objects, steps, measure, about, seed, cx)
            }
        }
    }

    fn without_measure(bound: Bound, words: &str) -> Self {
        Self {
            measure: None,
            bound,
            prepared: Fitted::default(),
            words: words.to_owned(),
            notices: Vec::new(),
            views: Views::default(),
        }
    }

    fn of_measure(
        mut objects: Objects,
        steps: &Steps,
        measure: Measure,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        require_suitable(&measure, about)?;
        let spec = measure.to_string();
        let Measure { descriptor, arguments, state, is_stored } = measure;
        if descriptor.compares != Compares::Rows {
            objects = objects.densified(cx)?;
        }
        let mut notices = Vec::new();
        if !is_stored && !steps.settles_totals() {
            notices.extend(note_on_totals(descriptor, descriptor.name, &objects));
        }

        let mut fitting =
            Fitting { arguments, state, is_stored, about, seed, cx, remark: None, notices };
        let bound = (descriptor.fit)(&mut fitting, objects)?;
        let Fitting { arguments, state, remark, notices, .. } = fitting;
        let words = match remark {
            Some(remark) => format!("{spec} ({remark})"),
            None => spec,
        };
        let measure = Some(Measure { descriptor, arguments, state, is_stored });
        Ok(Self {
            measure,
            bound,
            prepared: Fitted::default(),
            words,
            notices,
            views: Views::default(),
        })
    }
}

/// Refuses categories and masses, if the measure does not take them.
fn require_suitable(measure: &Measure, about: &Description) -> Result<()> {
    let first_category = about.levels.iter().position(Option::is_some);
    if let Some(feature) = first_category
        && !measure.descriptor.takes_text
    {
        let error = invalid_data!("it holds categories, which {measure} cannot compare");
        return Err(suggest_measures(error, |other| other.takes_text).at_feature(feature));
    }
    if about.has_masses && !measure.descriptor.takes_masses {
        let error = invalid_parameter!("its points have weights, which {measure} does not take");
        return Err(suggest_measures(error, |other| other.takes_masses));
    }
    Ok(())
}

fn suggest_measures(error: Error, is_suitable: fn(&Descriptor) -> bool) -> Error {
    let suitable = MEASURES.iter().filter(|measure| is_suitable(measure));
    suitable.map(|measure| settings::MEASURE.to(measure.name)).fold(error, Error::or)
}
