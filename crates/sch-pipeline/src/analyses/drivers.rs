//! Which features, or which times of some series, go with the terms of a design.
//!
//! The tests are [`Drivers`]'. This module finds the features, decides whether they are a composition, and refuses
//! what `permanova` would.

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Matrix, Result, invalid_data, invalid_parameter};
use sch_classify::{Contrast, Design, Drivers, Effects, Formula};
use sch_core::Lineage;
use serde::Serialize;

use super::arrows::{note_on_hashes, short_name};
use crate::confounders::Hypothesis;
use crate::dataset::{Dataset, Description, Objects, SamplingColumns, listed, row_numbers};
use crate::measures::are_compositions;
use crate::settings;
use crate::space::{Recipe, Space};
use crate::table::Table;

/// The false discovery rate at which reports and figures count a feature as found.
pub const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// The depths of a composition are refused if they go with a term at this `p`. The test allows for what chance does.
const DEPTH_P: f64 = 0.001;

/// The test of each feature against each term.
#[derive(Clone, Debug, Default)]
pub struct DriversRequest {
    /// The steps that prepare the features. Its measure only says how the objects are read.
    pub recipe: Recipe,
    /// The design, if it is not just the labels.
    pub terms: Option<Formula>,
    /// The units and the strata.
    pub sampling: SamplingColumns,
    /// Whether the features are parts of a whole, if the user says.
    pub compositional: Option<bool>,
}

/// What a [`DriversRequest`] gives.
#[derive(Debug)]
pub struct DriversOutcome {
    /// The prepared objects.
    pub description: Description,
    /// The steps that have prepared them, in words.
    pub steps: String,
    /// Every note and warning.
    pub notices: Vec<Notice>,
    /// Whether each column of the design is a covariate or a factor, in words.
    pub kinds: Vec<String>,
    /// Whether the effects are log₂ fold changes of the parts of a whole.
    pub is_compositional: bool,
    /// What was tested.
    pub features: Vec<Feature>,
    /// The effects of each contrast, with that in words.
    pub contrasts: Vec<(String, Effects)>,
}

/// A column of a table, or a time of a channel.
#[derive(Clone, Debug, Serialize)]
pub struct Feature {
    /// Its name in the input, or else its number.
    pub name: String,
    /// The lowest name of its lineage, if that is known and is not its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taxon: Option<String>,
    /// Its position in the series, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<usize>,
    /// Its channel, from 1, if the series have several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<usize>,
}

impl Feature {
    /// Its name for a reader: its taxon, if that is known, with the start of its own name.
    pub fn label(&self) -> String {
        match &self.taxon {
            Some(taxon) if self.name.contains(taxon.as_str()) => short_name(taxon),
            Some(taxon) => {
                format!("{} ({})", short_name(taxon), short_name(&self.name).trim_end_matches('…'))
            }
            None => short_name(&self.name),
        }
    }
}

/// The effect of one contrast on one feature.
#[derive(Debug, Serialize)]
pub struct EffectRow<'a> {
    /// The feature.
    #[serde(flatten)]
    pub feature: &'a Feature,
    /// The term.
    pub term: &'a str,
    /// What is compared, in words.
    pub contrast: &'a str,
    /// The difference or the slope.
    pub effect: f64,
    /// Its 95% interval.
    pub interval: (f64, f64),
    /// Its `p`.
    pub p: f64,
    /// That after Benjamini and Hochberg's adjustment within the term.
    pub q: f64,
}

/// The results of a [`DriversOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct DriversSummary<'a> {
    /// In order of `q`.
    pub features: Vec<EffectRow<'a>>,
    compositional: bool,
}

impl DriversOutcome {
    /// The results by name.
    pub fn summary(&self) -> DriversSummary<'_> {
        let mut rows = Vec::new();
        for (contrast, effects) in &self.contrasts {
            let of_features = self.features.iter().zip(effects.of_features());
            rows.extend(of_features.map(|(feature, effect)| EffectRow {
                feature,
                term: effects.contrast().term(),
                contrast,
                effect: effect.size(),
                interval: effect.interval(),
                p: effect.p(),
                q: effect.q(),
            }));
        }
        rows.sort_by(|a, b| a.q.total_cmp(&b.q).then(a.p.total_cmp(&b.p)));
        DriversSummary { features: rows, compositional: self.is_compositional }
    }
}

impl DriversSummary<'_> {
    /// A row for each feature and contrast.
    pub fn table(&self) -> Table {
        let rows = || self.features.iter();
        let features = || rows().map(|row| row.feature);
        let mut table = Table::default().texts("name", features().map(|feature| &feature.name));
        if features().any(|feature| feature.taxon.is_some()) {
            let taxa = features().map(|feature| feature.taxon.clone().unwrap_or_default());
            table = table.texts("taxon", taxa);
        }
        if features().any(|feature| feature.time.is_some()) {
            table = table.counts("time", features().map(|feature| feature.time));
        }
        if features().any(|feature| feature.channel.is_some()) {
            table = table.counts("channel", features().map(|feature| feature.channel));
        }
        table
            .texts("term", rows().map(|row| row.term))
            .texts("contrast", rows().map(|row| row.contrast))
            .numbers("effect", rows().map(|row| row.effect))
            .numbers("low", rows().map(|row| row.interval.0))
            .numbers("high", rows().map(|row| row.interval.1))
            .numbers("p", rows().map(|row| row.p))
            .numbers("q", rows().map(|row| row.q))
    }
}

impl DriversRequest {
    /// The columns that it needs, besides the labels.
    pub fn columns(&self) -> Vec<String> {
        self.sampling.with_columns_of(&self.terms)
    }

    /// Runs the tests.
    ///
    /// # Errors
    /// If the objects have no features, and as for a test of the design by PERMANOVA.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<DriversOutcome> {
        self.require_no_distances()?;
        require_features(&dataset).map_err(|error| dataset.description.explain(error))?;
        let steps = &self.recipe.steps;
        let is_compositional = self.compositional.unwrap_or_else(|| {
            let are_rows = !matches!(dataset.objects, Objects::Series(_));
            are_rows
                && steps.keep_ratios()
                && (steps.make_compositions() || are_compositions(&dataset))
        });
        if is_compositional && matches!(dataset.objects, Objects::Series(_)) {
            return Err(invalid_parameter!("the times of a series are no parts of a whole")
                .or(settings::COMPOSITIONAL.after("leave out")));
        }
        let dataset = steps.without_shallow_objects(dataset, None, cx)?;
        let (dataset, described) = dataset.with_design(self.terms.as_ref(), &self.sampling, cx)?;
        let dataset = with_shared_times(dataset);
        let design = &described.design;
        self.require_no_confounder(&dataset, design, is_compositional, cx)?;

        let prepared = if steps.is_empty() {
            dataset
        } else {
            self.recipe.prepared(&dataset, cx)?.into_owned()
        };
        let features = features_of(&prepared);
        let Dataset { description: about, objects } = prepared;
        let drivers = Drivers::new().sampling(self.sampling.of(&about)?);
        let found = match objects {
            _ if is_compositional => objects
                .into_sparse(cx)
                .and_then(|table| drivers.of_compositions(&table, design, cx)),
            Objects::Sparse(table) => drivers.of_sparse_measurements(&table, design, cx),
            _ => {
                objects.into_points().and_then(|table| drivers.of_measurements(&table, design, cx))
            }
        };
        let found = found.map_err(|error| about.explain(error))?;

        let mut notices = about.notices.clone();
        notices.extend(warnings_of_lost_contrasts(design, &found));
        if about.taxonomy.is_none() {
            notices
                .extend(note_on_hashes("features", features.iter().map(|feature| &feature.name)));
        }
        let named = |effects: Effects| (in_words(effects.contrast(), &about), effects);
        let contrasts = Vec::from_iter(found.into_iter().map(named));
        notices.extend(note_on_shares(&contrasts));
        let kinds = described.kinds;
        Ok(DriversOutcome {
            description: about,
            steps: steps.to_string(),
            notices,
            kinds,
            is_compositional,
            features,
            contrasts,
        })
    }

    fn require_no_distances(&self) -> Result<()> {
        if !self.recipe.ends_with_measure() {
            return Err(invalid_parameter!("drivers tests the features, and not their distances")
                .or("leave out the geometry, the repair and the transformations"));
        }
        if self.recipe.steps.repeats().is_some() {
            return Err(invalid_parameter!("drivers tests one table, and not several draws")
                .or("leave out the repeats of rarefy"));
        }
        Ok(())
    }

    fn require_no_confounder(
        &self,
        dataset: &Dataset,
        design: &Design,
        is_compositional: bool,
        cx: &Context,
    ) -> Result<()> {
        let about = &dataset.description;
        let hypothesis = Hypothesis { design, condition: None, sampling: &self.sampling };
        let under = |spec: &str| {
            Ok::<_, sch_base::Error>(Recipe { measure: Some(spec.parse()?), ..self.recipe.clone() })
        };
        if is_compositional {
            hypothesis.require_depths_apart_from_terms(
                DEPTH_P,
                dataset,
                &under("aitchison")?,
                cx,
            )?;
        } else {
            hypothesis.require_even_depths(dataset, &under("euclidean")?, cx)?;
        }
        if hypothesis.suspects(about)?.is_empty() {
            return Ok(());
        }
        let space = if is_compositional {
            Space::new(dataset.clone(), &under("hellinger")?, cx)?
        } else {
            Space::new(
                on_equal_scales(&*self.recipe.prepared(dataset, cx)?, cx)?,
                &Recipe::default(),
                cx,
            )?
        };
        hypothesis
            .require_independence(about, space.untransformed(), self.recipe.seed, &space.cx)
            .map_err(|error| about.explain(error))
    }
}

/// Series of unequal lengths are cut to the shortest, with a warning.
fn with_shared_times(mut dataset: Dataset) -> Dataset {
    let Objects::Series(all) = &mut dataset.objects else { return dataset };
    let shortest = all.iter().map(Matrix::rows).min().unwrap_or(0);
    if all.iter().any(|series| series.rows() > shortest) {
        for series in all {
            *series = Matrix::from_fn(shortest, series.columns(), |time, k| series[(time, k)]);
        }
        let times = counted(shortest, "time", "times");
        let warning =
            format!("the series differ in length, so only the first {times} of each are tested");
        dataset.description.notices.push(Notice::warning(warning));
    }
    dataset
}

/// The objects as rows in which each feature has the range 1, so that none hides the others.
fn on_equal_scales(dataset: &Dataset, cx: &Context) -> Result<Dataset> {
    let description = dataset.description.clone();
    if let Objects::Sparse(_) = dataset.objects {
        return Ok(Dataset { description, objects: dataset.objects.clone() });
    }
    let points = dataset.objects.clone().densified(cx)?.into_points()?;
    Ok(Dataset { description, objects: Objects::Points(in_units_of_range(&points)) })
}

/// A constant column stays constant.
pub(super) fn in_units_of_range(points: &Matrix) -> Matrix {
    let range = |k: usize| {
        let values = || points.iter_rows().map(|row| row[k]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let ranges = Vec::from_iter((0..points.columns()).map(range));
    let scaled =
        |i: usize, k: usize| if ranges[k] > 0.0 { points[(i, k)] / ranges[k] } else { 0.0 };
    Matrix::from_fn(points.rows(), points.columns(), scaled)
}

fn require_features(dataset: &Dataset) -> Result<()> {
    let about = &dataset.description;
    match &dataset.objects {
        Objects::Points(_) | Objects::Sparse(_) => {
            match about.levels.iter().position(Option::is_some) {
                Some(k) => {
                    Err(invalid_data!("it is a category, and only numbers have effects")
                        .at_feature(k))
                }
                None => Ok(()),
            }
        }
        Objects::Series(_) => Ok(()),
        Objects::Views(_) => {
            Err(invalid_parameter!("drivers tests the features of one view")
                .or("give each by itself"))
        }
        other => {
            Err(invalid_data!("it holds {}, and so has no features to test", other.in_words())
                .or("give a table of features, or series")
                .or("test the distances with permanova"))
        }
    }
}

fn features_of(Dataset { description: about, objects }: &Dataset) -> Vec<Feature> {
    let width = match objects {
        Objects::Series(all) => return times_of(all[0].shape(), about),
        Objects::Sparse(table) => table.shape().1,
        Objects::Points(points) => points.columns(),
        _ => 0,
    };
    let names = about.features.clone().unwrap_or_else(|| row_numbers(width));
    let feature = |(k, name): (usize, String)| {
        let lineage = match &about.taxonomy {
            Some(lineages) => lineages[k].as_str(),
            None if name.contains([';', '|']) => &name,
            None => "",
        };
        let taxon =
            Lineage::new(lineage).taxon().filter(|taxon| !name.contains(taxon) || lineage == name);
        Feature { name, taxon, time: None, channel: None }
    };
    names.into_iter().enumerate().map(feature).collect()
}

fn times_of((times, channels): (usize, usize), about: &Description) -> Vec<Feature> {
    let names = about.features.as_deref().unwrap_or_default();
    let feature = |position: usize| {
        let (time, channel) = (position / channels, position % channels);
        let name = match (channels, names.len()) {
            (1, named) if named >= times && named > 1 && !names[time].is_empty() => {
                names[time].clone()
            }
            (1, _) => time.to_string(),
            (_, named) if named == channels => format!("{} at {time}", names[channel]),
            _ => format!("channel {} at {time}", channel + 1),
        };
        Feature {
            name,
            taxon: None,
            time: Some(time),
            channel: (channels > 1).then_some(channel + 1),
        }
    };
    (0..times * channels).map(feature).collect()
}

fn in_words(contrast: &Contrast, about: &Description) -> String {
    contrast.in_words(|column, object| {
        about.described(column).map(|column| column.texts[object].clone()).unwrap_or_default()
    })
}

fn note_on_shares(contrasts: &[(String, Effects)]) -> Option<Notice> {
    let of_shares = contrasts.iter().filter(|(_, effects)| effects.is_of_shares());
    let names = Vec::from_iter(of_shares.map(|(name, _)| name.clone()));
    (!names.is_empty()).then(|| {
        Notice::note(format!(
            "in {}, most of the common features are on one side only, so the fold changes are those of their shares",
            listed(&names)
        ))
    })
}

fn warnings_of_lost_contrasts(design: &Design, found: &[Effects]) -> Vec<Notice> {
    let warning = |(term, contrasts): (String, usize)| {
        let tested = found.iter().filter(|effects| effects.contrast().term() == term).count();
        let lost = match tested {
            0 => "its effects".to_owned(),
            _ if tested < contrasts => {
                counted(contrasts - tested, "of its effects", "of its effects")
            }
            _ => return None,
        };
        Some(Notice::warning(format!(
            "{term:?} has no test for {lost}, which the design cannot tell from the others"
        )))
    };
    design.count_contrasts().into_iter().filter_map(warning).collect()
}
