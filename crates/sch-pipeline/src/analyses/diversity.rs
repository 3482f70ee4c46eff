//! The diversity within each sample, and whether it goes with the terms of a design.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::resources::budget::afford;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result, SparseMatrix, invalid_data, invalid_parameter};
use sch_classify::{Design, Formula, Order, Permanova};
use sch_combinatorial::Phylogeny;
use sch_core::{Diversity, PointSpace, VectorMeasure};
use serde::{Serialize, Serializer};

use super::drivers::in_units_of_range;
use super::permanova::{TermRow, notice_of_term};
use crate::confounders::Hypothesis;
use crate::dataset::{Dataset, Description, Objects, SamplingColumns, match_names};
use crate::input::Reading;
use crate::measures::{Measure, TreeSpec, note_on_totals};
use crate::preparation::Steps;
use crate::settings;
use crate::space::{Provenance, Recipe, Space};
use crate::table::Table;

/// Richness depends on the depth of sequencing as this measure does.
const SEES_DEPTH_ALIKE: &str = "jaccard";
/// The operations that a draw takes for each filled cell.
const WORK_PER_CELL: f64 = 1000.0;
/// An index whose range is below this share of its size is constant but for rounding.
const CONSTANT: f64 = 1e-12;

/// The indices of each row of a table of abundances.
#[derive(Clone, Debug, Default)]
pub struct DiversityRequest {
    /// Its steps prepare the table. All the rest gives the distances between the features.
    pub recipe: Recipe,
    /// The tree of the features, for Faith's index.
    pub tree: Option<TreeSpec>,
    /// The design, if it is not just the labels.
    pub terms: Option<Formula>,
    /// Whether the user has named labels, which are then tested.
    pub has_labels: bool,
    /// The units and the strata.
    pub sampling: SamplingColumns,
    /// The number of permutations.
    pub permutations: usize,
}

/// What a [`DiversityRequest`] gives.
#[derive(Debug)]
pub struct DiversityOutcome {
    /// The objects.
    pub description: Description,
    /// Every note and warning.
    pub notices: Vec<Notice>,
    /// Where the distances between the features came from.
    pub between: Option<Provenance>,
    /// Whether each column of the design is a covariate or a factor, in words.
    pub kinds: Vec<String>,
    /// The columns of the design.
    pub columns: Vec<DesignColumn>,
    /// The indices.
    pub indices: Vec<Index>,
    /// The test of each index against each term.
    pub tests: Vec<IndexTest>,
}

/// A column that a design names.
#[derive(Debug)]
pub struct DesignColumn {
    /// Its name.
    pub name: String,
    /// Whether its values are levels, and not measurements.
    pub is_factor: bool,
}

/// One index of all the objects.
#[derive(Clone, Debug)]
pub struct Index {
    /// Its key in results.
    pub name: &'static str,
    /// Its name on an axis.
    pub title: &'static str,
    /// The value of each object.
    pub values: Vec<f64>,
}

/// The test of one index against one term.
#[derive(Debug, Serialize)]
pub struct IndexTest {
    /// The name of the index.
    pub index: &'static str,
    /// The test.
    #[serde(flatten)]
    pub row: TermRow,
}

/// The results of a [`DiversityOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct DiversitySummary<'a> {
    ids: &'a [String],
    #[serde(serialize_with = "by_name")]
    indices: &'a [Index],
    tests: &'a [IndexTest],
}

fn by_name<S: Serializer>(indices: &[Index], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(indices.iter().map(|index| (index.name, &index.values)))
}

impl DiversityOutcome {
    /// The results by name.
    pub fn summary(&self) -> DiversitySummary<'_> {
        DiversitySummary { ids: &self.description.ids, indices: &self.indices, tests: &self.tests }
    }

    /// The index of this name.
    ///
    /// # Errors
    /// If it was not computed.
    pub fn index(&self, name: &str) -> Result<&Index> {
        let names = Vec::from_iter(self.indices.iter().map(|index| index.name));
        self.indices.iter().find(|index| index.name == name).ok_or_else(|| {
            invalid_parameter!("there is no index {name:?} here")
                .or(format!("choose from {}", names.join(", ")))
        })
    }

    /// A row for each object, with its indices and its values of the design.
    pub fn table(&self) -> Table {
        let about = &self.description;
        let mut table = Table::default().texts("id", about.ids.iter());
        for index in &self.indices {
            table = table.numbers(index.name, index.values.iter().copied());
        }
        for column in self.columns.iter().filter_map(|column| about.described(&column.name).ok()) {
            table = match column.checked_numbers() {
                Ok(Some(numbers)) => table.numbers(&column.name, numbers.iter().copied()),
                _ => table.texts(&column.name, &column.texts),
            };
        }
        table
    }

    /// A row for each index and term.
    pub fn table_of_tests(&self) -> Table {
        let rows = Vec::from_iter(self.tests.iter().map(|test| test.row.clone()));
        let indices = self.tests.iter().map(|test| test.index);
        Table::default().texts("index", indices).beside(TermRow::table(&rows))
    }
}

impl DiversityRequest {
    /// How the objects of `between` are read.
    pub fn reading_of_features(&self) -> Reading {
        Reading {
            expected: self.recipe.expected(),
            takes_text: self.recipe.takes_text(),
            ..Reading::default()
        }
    }

    /// The columns that it needs, besides the labels.
    pub fn columns(&self) -> Vec<String> {
        self.sampling.with_columns_of(&self.terms)
    }

    /// Computes the indices, and tests them. `between` has the features as its objects.
    ///
    /// # Errors
    /// If the objects are no rows of abundances, the tree or the distances lack a feature, and as for a test of the
    /// design by PERMANOVA.
    pub fn run(
        &self,
        dataset: Dataset,
        between: Option<Dataset>,
        cx: &Context,
    ) -> Result<DiversityOutcome> {
        let is_tested = self.has_labels || self.terms.is_some();
        self.require_compatible(is_tested, between.is_some())?;
        if !matches!(dataset.objects, Objects::Points(_) | Objects::Sparse(_)) {
            let kind = dataset.objects.in_words();
            let error = invalid_data!(
                "it holds {kind}, and so has no features whose diversity could be measured"
            );
            return Err(dataset.description.explain(error.or("give a table of abundances")));
        }
        let mut dataset = self.recipe.steps.without_shallow_objects(dataset, None, cx)?;
        let mut described = None;
        if is_tested {
            let (complete, design) =
                dataset.with_design(self.terms.as_ref(), &self.sampling, cx)?;
            dataset = complete;
            described = Some(design);
        }
        let design = described.as_ref().map(|described| &described.design);
        let mut notices = dataset.description.notices.clone();
        notices.extend(self.judge_depths(&dataset, design, cx)?);

        let tree = self.tree.as_ref().map(|spec| spec.read(cx)).transpose()?;
        let of_features = Recipe { steps: Steps::default(), ..self.recipe.clone() };
        let between = between.map(|features| Space::new(features, &of_features, cx)).transpose()?;
        let about = dataset.description.clone();
        let indices = self.mean_indices(dataset, tree.as_deref(), between.as_ref(), cx)?;
        let tests = design.map(|design| self.test(&indices, design, &about, &mut notices, cx));
        let tests = tests.transpose().map_err(|error| about.explain(error))?;

        let between = between.map(|space| space.provenance(&space.transform));
        notices.extend(between.iter().flat_map(|provenance| provenance.notices.clone()));
        let columns = self.columns_of_design(&about)?;
        Ok(DiversityOutcome {
            description: about,
            notices,
            between,
            kinds: described.map(|described| described.kinds).unwrap_or_default(),
            columns,
            indices,
            tests: tests.unwrap_or_default(),
        })
    }

    fn columns_of_design(&self, about: &Description) -> Result<Vec<DesignColumn>> {
        let Some(formula) = &self.terms else {
            let labels = DesignColumn { name: about.name_of_labels().to_owned(), is_factor: true };
            return Ok(Vec::from_iter(self.has_labels.then_some(labels)));
        };
        let column = |name: &str| {
            let is_factor =
                formula.makes_a_factor_of(name) || about.described(name)?.numbers.is_none();
            Ok(DesignColumn { name: name.to_owned(), is_factor })
        };
        formula.columns().into_iter().map(column).collect()
    }

    fn require_compatible(&self, is_tested: bool, has_between: bool) -> Result<()> {
        if !is_tested && !self.sampling.names().is_empty() {
            return Err(invalid_parameter!("units and strata are for the tests of a design")
                .or("give groups or terms")
                .or("leave them out"));
        }
        let names_distances = self.recipe.measure.is_some() || !self.recipe.ends_with_measure();
        if names_distances && !has_between {
            return Err(invalid_parameter!(
                "here a measure, a repair or a transformation is for the distances between the features"
            )
            .or(settings::BETWEEN.after("give those, or the features' traits, with"))
            .or("leave it out"));
        }
        Ok(())
    }

    /// Refuses depths that go with a term, and gives any note on uneven ones.
    fn judge_depths(
        &self,
        dataset: &Dataset,
        design: Option<&Design>,
        cx: &Context,
    ) -> Result<Option<Notice>> {
        let measure: Measure = SEES_DEPTH_ALIKE.parse()?;
        let steps = self.recipe.steps.clone();
        let note = note_on_totals(measure.descriptor, "diversity", &dataset.objects);
        let note = note.filter(|_| !steps.settles_totals());
        if let Some(design) = design {
            let recipe = Recipe { steps, measure: Some(measure), ..Recipe::default() };
            Hypothesis { design, condition: None, sampling: &self.sampling }
                .require_even_depths(dataset, &recipe, cx)?;
        }
        Ok(note)
    }

    /// The mean of each index over the draws of rarefying, of which there is usually one.
    fn mean_indices(
        &self,
        dataset: Dataset,
        tree: Option<&Phylogeny>,
        between: Option<&Space>,
        cx: &Context,
    ) -> Result<Vec<Index>> {
        let Dataset { description, objects } = dataset;
        let table = objects.into_sparse(cx).map_err(|error| description.explain(error))?;
        let draws = self.recipe.steps.repeats().unwrap_or(1);
        let work = f64::from(draws) * WORK_PER_CELL * table.values().len() as f64;
        afford(cx, work, format_args!("rarefying {draws} times"), "take fewer repeats")?;
        let dataset = Dataset { description, objects: Objects::Sparse(table) };
        let cx = &cx.beside(&dataset);
        let of_draw = |draw: u32| {
            cx.checkpoint()?;
            let recipe = Recipe { steps: self.recipe.steps.of_draw(draw), ..self.recipe.clone() };
            let prepared = recipe.prepared(&dataset, cx)?;
            let about = &prepared.description;
            let Objects::Sparse(table) = &prepared.objects else { unreachable!("it stays sparse") };
            self.indices(table, about, tree, between, cx).map_err(|error| about.explain(error))
        };
        let mut sums = of_draw(0)?;
        for draw in 1..draws {
            for (sum, index) in sums.iter_mut().zip(of_draw(draw)?) {
                add_scaled(&mut sum.values, 1.0, &index.values);
            }
        }
        for value in sums.iter_mut().flat_map(|index| &mut index.values) {
            *value /= f64::from(draws);
        }
        Ok(sums)
    }

    fn indices(
        &self,
        table: &SparseMatrix,
        about: &Description,
        tree: Option<&Phylogeny>,
        between: Option<&Space>,
        cx: &Context,
    ) -> Result<Vec<Index>> {
        let diversity = Diversity::new(table)?;
        let mut indices = vec![
            Index { name: "richness", title: "Richness", values: diversity.richness() },
            Index {
                name: "shannon",
                title: "Shannon's entropy (nats)",
                values: diversity.shannon(),
            },
            Index { name: "simpson", title: "Simpson's index", values: diversity.simpson() },
        ];
        if let Some((spec, tree)) = self.tree.as_ref().zip(tree) {
            let values = spec.faith(tree, table, about, cx)?;
            indices.push(Index { name: "faith", title: "Faith's PD", values });
        }
        if let Some(space) = between {
            let table = in_order_of(&space.description, table, about)?;
            let distances = space.transform.of(space.untransformed());
            let values = Diversity::new(&table)?.rao(&distances, &space.cx);
            // An error about the distances blames features, and not samples.
            let values = values.map_err(|error| space.description.explain(error))?;
            indices.push(Index { name: "rao", title: "Rao's entropy", values });
        }
        Ok(indices)
    }

    /// Each index is tested as the objects' places on a line.
    fn test(
        &self,
        indices: &[Index],
        design: &Design,
        about: &Description,
        notices: &mut Vec<Notice>,
        cx: &Context,
    ) -> Result<Vec<IndexTest>> {
        let objects = about.ids.len();
        let space_of = |points: Matrix| PointSpace::new(points, &VectorMeasure::Euclidean, cx);
        let all = Matrix::from_fn(objects, indices.len(), |i, k| indices[k].values[i]);
        Hypothesis { design, condition: None, sampling: &self.sampling }.require_independence(
            about,
            &space_of(in_units_of_range(&all))?,
            self.recipe.seed,
            cx,
        )?;
        let test = Permanova::new()
            .permutations(self.permutations)
            .seed(self.recipe.seed)
            .sampling(self.sampling.of(about)?);
        let mut tests = Vec::new();
        for Index { name, values, .. } in indices {
            if values.iter().all(|value| (value - values[0]).abs() <= CONSTANT * values[0]) {
                notices.push(Notice::note(format!(
                    "{name} is the same for all objects, so it has no test"
                )));
                continue;
            }
            let line = space_of(Matrix::from_vec(objects, 1, values.clone())?)?;
            let anova = test.terms(&line, design, Order::Others, cx)?;
            if tests.is_empty() {
                notices.extend(anova.terms().iter().filter_map(notice_of_term));
            }
            tests.extend(
                anova.terms().iter().map(|term| IndexTest { index: name, row: TermRow::of(term) }),
            );
        }
        Ok(tests)
    }
}

/// The table with a column for each object of `features`. They are matched by name if both sides have names.
fn in_order_of(
    features: &Description,
    table: &SparseMatrix,
    about: &Description,
) -> Result<SparseMatrix> {
    let width = table.shape().1;
    let count = features.ids.len();
    let Some(names) = about.features.as_ref().filter(|_| !features.is_numbered) else {
        if count == width {
            return Ok(table.clone());
        }
        return Err(invalid_data!(
            "it has {width} features, but {} describes {count}",
            features.name
        )
        .or("name the features on both sides"));
    };
    let places = match_names(&features.ids, names)?;
    if let Some((_, k, _)) = table.entries().find(|&(_, k, _)| places[k].is_none()) {
        return Err(invalid_data!("{} has no row for it", features.name)
            .or("add one")
            .at_feature(k));
    }
    table.with_columns_at(&places, count)
}
