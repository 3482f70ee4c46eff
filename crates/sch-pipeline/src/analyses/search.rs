//! The stretches of recordings that match a pattern, by subsequence DTW.
//!
//! The search is [`Dtw::search`], or [`Dtw::search_normalised`] if the last step is `z`. This module decides which way a table holds its series, and prepares them.

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Error, Matrix, Result, invalid_data, invalid_parameter};
use sch_combinatorial::{Dtw, Match};
use sch_core::Preparation;
use sch_io::formats::{Expected, Format};
use serde::Serialize;

use crate::dataset::{Dataset, Description, Objects, align_features};
use crate::input::{Reading, load_alike};
use crate::settings;
use crate::space::Recipe;
use crate::spec::compose;

/// A channel of so few times may rise throughout by chance, and is not taken for a clock.
const MOST_TIMES_RISING_BY_CHANCE: usize = 10;

/// What to search for.
#[derive(Clone, Debug)]
pub struct SearchRequest {
    /// Its steps and transformations apply. A last step `z` acts on each window of the pattern's length. Its measure
    /// must be `dtw` or none, and may have a band only with that step.
    pub recipe: Recipe,
    /// The most matches to find.
    pub count: usize,
    /// The id of the pattern, if its input holds several series.
    pub pattern: Option<String>,
}

impl Default for SearchRequest {
    /// The best match.
    fn default() -> Self {
        Self { recipe: Recipe::default(), count: 1, pattern: None }
    }
}

/// What a [`SearchRequest`] gives.
#[derive(Debug)]
pub struct SearchOutcome {
    /// The pattern, after any steps but a last `z`.
    pub pattern: (Description, Matrix),
    /// The recordings, likewise.
    pub recordings: (Description, Vec<Matrix>),
    /// The matches with their final distances, the best first.
    pub matches: Vec<(Match, f64)>,
    /// Every note and warning.
    pub notices: Vec<Notice>,
}

/// The results of a [`SearchOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct SearchSummary<'a> {
    /// The best first.
    pub matches: Vec<MatchRow<'a>>,
}

/// One match.
#[derive(Debug, Serialize)]
pub struct MatchRow<'a> {
    /// Its recording.
    pub id: &'a str,
    /// Its first time, from 0.
    pub start: usize,
    /// The time after its last.
    pub end: usize,
    /// Its final distance from the pattern.
    pub distance: f64,
}

impl SearchOutcome {
    /// The results by name.
    pub fn summary(&self) -> SearchSummary<'_> {
        let (about, _) = &self.recordings;
        let rows = self.matches.iter().map(|(found, distance)| MatchRow {
            id: &about.ids[found.recording()],
            start: found.times().start,
            end: found.times().end,
            distance: *distance,
        });
        SearchSummary { matches: rows.collect() }
    }
}

impl SearchRequest {
    /// Checks the recipe, before any data is read.
    ///
    /// # Errors
    /// If it asks for more than subsequence DTW has.
    pub fn check(&self) -> Result<()> {
        if !self.recipe.views.measures.is_empty() {
            return Err(
                invalid_parameter!("a search has no views").or(settings::ALSO.after("leave out"))
            );
        }
        if let Some(measure) =
            self.recipe.measure.as_ref().filter(|measure| !measure.finds_subsequences())
        {
            return Err(invalid_parameter!(
                "a search is by dtw without a temperature, and not by {measure}"
            )
            .or(settings::MEASURE.to("dtw"))
            .or("cut the recordings into windows, and find the nearest of those"));
        }
        let (earlier_steps, is_normalised) = self.recipe.steps.without_last_z();
        if earlier_steps.has(Preparation::Z) {
            let error = invalid_parameter!("z acts on each window, so no step can follow it");
            return Err(error.or("give it last"));
        }
        if self.band()?.is_some() && !is_normalised {
            let error = invalid_parameter!("a match may have any length, so a search has no band");
            let normalise = settings::PREPARE.to("z").then("for windows of the pattern's length");
            return Err(error.or(settings::MEASURE.to("dtw")).or(normalise));
        }
        if self.recipe.repair.is_some() || self.recipe.geometry.is_some() {
            return Err(invalid_parameter!(
                "a search makes no matrix, so it takes no repair or geometry"
            )
            .or("leave that out"));
        }
        if self.count == 0 {
            return Err(invalid_parameter!("no match is asked for").or("ask for 1 or more"));
        }
        Ok(())
    }

    fn band(&self) -> Result<Option<f64>> {
        self.recipe.measure.as_ref().map_or(Ok(None), |measure| measure.arguments.optional("band"))
    }

    /// Reads the pattern and the recordings. A table stays one, as its rows may be times.
    ///
    /// # Errors
    /// If a file cannot be read, or an option can act on neither.
    pub fn load(
        pattern: &str,
        recordings: &str,
        options: &Reading,
        cx: &Context,
    ) -> Result<(Dataset, Dataset)> {
        let has_series = !options.long.is_empty() || options.format == Some(Format::Ucr);
        let expected = if has_series { Expected::Series } else { Expected::Numbers };
        load_alike(
            pattern,
            recordings,
            &Reading { expected, rows_are_times: true, ..options.clone() },
            cx,
        )
    }

    /// Finds the best matches that do not overlap. A table is one series with a row for each time, unless its
    /// shape shows that its rows are series.
    ///
    /// # Errors
    /// If the inputs are no series, the pattern is more than one or has other channels than a recording, or
    /// the work is beyond a budget.
    pub fn run(
        &self,
        mut pattern: Dataset,
        recordings: Dataset,
        cx: &Context,
    ) -> Result<SearchOutcome> {
        self.check()?;
        if has_named_channels(&pattern) && has_named_channels(&recordings) {
            let about = pattern.description.clone();
            pattern = align_features(pattern, &recordings.description, cx)
                .map_err(|error| about.explain(error))?;
        }
        let (about_pattern, pattern) = self.one_pattern(pattern, cx)?;
        let was_table = is_table(&recordings);
        let (about, recordings) =
            self.series_of(recordings, |shape| rows_are_recordings(shape, &pattern), cx)?;
        if was_table {
            require_plain_layout(&about, &recordings, &pattern)?;
        }
        let explain = |error: Error| match error.blamed() {
            (Some(_), _) if about.ids.len() == 1 => error.with_ids(&about.ids),
            _ => about.explain(error),
        };
        let (_, is_normalised) = self.recipe.steps.without_last_z();
        let found = if is_normalised {
            let dtw = Dtw::new().with_band(self.band()?.map_or(usize::MAX, |band| band as usize));
            dtw.search_normalised(&pattern, &recordings, self.count, cx)
        } else {
            Dtw::new().search(&pattern, &recordings, self.count, cx)
        };
        let found = found.map_err(explain)?;

        let mut notices =
            Vec::from_iter(about_pattern.notices.iter().chain(&about.notices).cloned());
        if found.len() < self.count {
            let matches = counted(found.len(), "match", "matches");
            notices.push(Notice::note(format!("the recordings have room for only {matches}")));
        }
        let transform = compose(&self.recipe.transforms)?;
        let with_distance = |stretch: Match| {
            transform.value(stretch.cost()).map(|squared| (stretch, squared.sqrt()))
        };
        let matches = found.into_iter().map(with_distance).collect::<Result<_>>()?;
        Ok(SearchOutcome {
            pattern: (about_pattern, pattern),
            recordings: (about, recordings),
            matches,
            notices,
        })
    }

    /// The series that the request names, or else the only one.
    fn one_pattern(&self, dataset: Dataset, cx: &Context) -> Result<(Description, Matrix)> {
        let (about, mut series) = self.series_of(dataset, |(rows, _)| rows == 1, cx)?;
        let position = match &self.pattern {
            Some(id) => about.position(id).map_err(|error| about.explain(error))?,
            None if series.len() > 1 => {
                let error =
                    invalid_data!("it holds {} series, but the pattern must be one", series.len());
                let error = error.or("give one alone").or(settings::PATTERN.to(&about.ids[0]));
                return Err(about.explain(error));
            }
            None => 0,
        };
        Ok((about, series.swap_remove(position)))
    }

    /// The prepared series of an input. `are_rows` tells by the shape of a table whether each row is one.
    fn series_of(
        &self,
        dataset: Dataset,
        are_rows: impl Fn((usize, usize)) -> bool,
        cx: &Context,
    ) -> Result<(Description, Vec<Matrix>)> {
        let Dataset { description: mut about, objects } = dataset;
        let series = match objects.densified(cx)? {
            Objects::Points(table) if are_rows(table.shape()) => {
                about.contents = format!(
                    "{} of {} points",
                    counted(table.rows(), "series", "series"),
                    table.columns()
                );
                table.iter_rows().map(|row| Matrix::from_vec(row.len(), 1, row.to_vec())).collect()
            }
            Objects::Points(table) => {
                let times = counted(table.rows(), "time", "times");
                let channels = counted(table.columns(), "channel", "channels");
                let id = about.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
                let Description { name, format, features, notices, is_declared, .. } = about;
                let contents = format!("one series of {times} (rows) in {channels}");
                about = Description {
                    name,
                    format,
                    features,
                    notices,
                    is_declared,
                    contents,
                    ids: vec![id].into(),
                    ..Description::default()
                };
                Ok(vec![table])
            }
            other => other.into_series(),
        };
        let prepared = series.and_then(|series| self.prepared(series, &about, cx));
        let series = prepared.map_err(|error| about.explain(error))?;
        Ok((about, series))
    }

    /// The steps act on the times that have values, and the gaps stay where they are.
    fn prepared(
        &self,
        mut all: Vec<Matrix>,
        about: &Description,
        cx: &Context,
    ) -> Result<Vec<Matrix>> {
        let (steps, _) = self.recipe.steps.without_last_z();
        if steps.is_empty() {
            return Ok(all);
        }
        let known_times = |series: &Matrix| {
            Vec::from_iter(
                (0..series.rows())
                    .filter(|&time| !series.row(time).iter().any(|value| value.is_nan())),
            )
        };
        let without_gaps = |series: &Matrix| {
            let times = known_times(series);
            Matrix::from_fn(times.len(), series.columns(), |k, channel| series[(times[k], channel)])
        };
        let known = Objects::Series(all.iter().map(without_gaps).collect());
        let (_, prepared) = steps.fit(known, about, self.recipe.seed, cx)?;
        for (series, values) in all.iter_mut().zip(prepared.into_series()?) {
            for (time, row) in known_times(series).into_iter().zip(values.iter_rows()) {
                series.row_mut(time).copy_from_slice(row);
            }
        }
        Ok(all)
    }
}

fn is_table(dataset: &Dataset) -> bool {
    matches!(dataset.objects, Objects::Points(_) | Objects::Sparse(_))
        && dataset.objects.count() > 1
}

fn has_named_channels(dataset: &Dataset) -> bool {
    is_table(dataset) && dataset.description.features.as_ref().is_some_and(|names| names.len() > 1)
}

/// For a pattern of one channel, the rows of a table are recordings if they are twice as long as the pattern, or
/// no shorter than the columns.
fn rows_are_recordings((rows, width): (usize, usize), pattern: &Matrix) -> bool {
    let are_long = width > 1 && width >= (2 * pattern.rows()).min(rows);
    pattern.columns() == 1 && are_long
}

/// Refuses the recordings of a table that could be read another way, or has columns that are no channels.
fn require_plain_layout(
    about: &Description,
    recordings: &[Matrix],
    pattern: &Matrix,
) -> Result<()> {
    let (times, channels) = recordings[0].shape();
    if recordings.len() > times && !about.is_declared {
        let error =
            invalid_data!("its {} rows could be recordings, or the times of one", recordings.len());
        return Err(error
            .or(settings::FEATURES.to("COL").after("pick the pattern's channel with"))
            .or(settings::INPUT.to("points").then("if each row is a recording"))
            .within(&about.name));
    }
    let wanted = pattern.columns();
    if recordings.len() == 1 && channels > wanted {
        let error = invalid_data!(
            "it has {channels} channels, one in each column, but the pattern has {wanted}"
        );
        let drop = settings::DROP.to("COL").after("leave out the others, such as the times, with");
        return Err(about.explain(error.or(drop)));
    }
    if about.is_declared {
        return Ok(());
    }
    require_no_clock(about, &recordings[0]).map_err(|error| error.within(&about.name))
}

/// Refuses a channel that only rises, as the times themselves do.
fn require_no_clock(about: &Description, recording: &Matrix) -> Result<()> {
    let (times, channels) = recording.shape();
    if channels <= 1 || times <= MOST_TIMES_RISING_BY_CHANCE {
        return Ok(());
    }
    let rises = |&k: &usize| (1..times).all(|time| recording[(time, k)] > recording[(time - 1, k)]);
    let Some(channel) = (0..channels).find(rises) else {
        return Ok(());
    };
    let name = about.name_of_feature(channel);
    Err(invalid_data!("the channel {name:?} only rises, as times do")
        .or(settings::DROP.to(&name))
        .or(settings::INPUT.to("points").after("").then("to compare it like the others")))
}
