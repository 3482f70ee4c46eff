//! Classes as the target of supervised learning.

use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data};
use sch_classify::{Accuracy, Classifier};

use super::confusion::Confusion;
use super::supervised::{Predictions, SupervisedOutcome, SupervisedRequest, Target, Truths};
use super::supervised_summary::{Assessment, Column, Subject, TrialScores, Tried};
use crate::dataset::{Dataset, Description, Groups, SamplingColumns, select};
use crate::model::{Learned, Prediction};
use crate::settings;
use crate::tuning::{Fitted, SweepPoint, Targets, Training};

/// How to fit a classifier.
pub type ClassifyRequest = SupervisedRequest<Classes>;
/// What a [`ClassifyRequest`] gives.
pub type ClassifyOutcome = SupervisedOutcome<Confusion>;

/// The target is each object's label. An object without one is left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Classes {
    /// Whether the model is to give probabilities.
    pub is_calibrated: bool,
    /// Whether each class is to weigh the same, however few its objects.
    pub is_balanced: bool,
}

impl Target for Classes {
    type Values = Groups;
    type Predictions = Confusion;

    fn is_calibrated(&self) -> bool {
        self.is_calibrated
    }

    fn is_balanced(&self) -> bool {
        self.is_balanced
    }

    fn truths(
        &self,
        dataset: Dataset,
        training: &Training,
        cx: &Context,
    ) -> Result<(Truths<Groups>, Dataset)> {
        let (groups, dataset) = Groups::take_from(dataset, cx)?;
        require_a_class_in_two_units(&groups, &training.sampling, &dataset.description)?;
        let column = dataset.description.name_of_labels().to_owned();
        Ok((Truths { column, values: groups }, dataset))
    }

    fn warning(truths: &Truths<Groups>) -> Option<Notice> {
        warning_of_lone_members(&truths.values)
    }

    fn targets(truths: &Truths<Groups>) -> Targets<'_> {
        Targets::Classes(&truths.values.members)
    }

    fn learned(truths: &Truths<Groups>, fitted: &Fitted) -> Learned {
        Learned::Classifier(classifier_of(fitted).clone(), truths.values.names.clone())
    }

    fn assess_fit(truths: &Truths<Groups>, fitted: &Fitted) -> (Confusion, Accuracy) {
        let Groups { names, members, .. } = &truths.values;
        let classifier = classifier_of(fitted);
        let left_out = select(names, classifier.leave_one_out());
        let leave_one_out = Confusion::new(names, &select(names, members), left_out);
        (leave_one_out, Accuracy::of(members.iter().zip(classifier.resubstitution())))
    }

    fn assess_test(
        truths: &Truths<Groups>,
        prediction: Prediction,
        notices: &mut Vec<Notice>,
    ) -> Result<(Description, Confusion)> {
        let names = &truths.values.names;
        let labels = prediction.description.labels.as_ref();
        let true_classes = labels.map(|labels| labels.as_classes(names)).unwrap_or_default();
        let confusion =
            Confusion::new(names, &true_classes, prediction.classes.unwrap_or_default());
        notices.extend(warning_of_unseen_labels(&confusion));
        Ok((prediction.description, confusion))
    }
}

impl Predictions for Confusion {
    type Score = Accuracy;

    fn subject<'a>(&'a self, _column: &'a str) -> Subject<'a> {
        Subject::Classes(&self.names)
    }

    fn assessment<'a>(&'a self, ids: &'a [String]) -> Assessment<'a> {
        Assessment {
            score: self.accuracy.into(),
            interval: Some(self.accuracy.interval()),
            recall: self.recalls(),
            ids,
            predictions: Column::Classes(&self.predictions),
        }
    }

    fn tried(point: &SweepPoint) -> Tried<'_> {
        let scores = TrialScores::Accuracy {
            correct: point.leave_one_out as usize,
            resubstitution: point.resubstitution as usize,
        };
        Tried { spec: &point.spec, scores }
    }
}

/// If each class lay within one unit, holding out a unit would take its classes away, and nothing could be scored.
fn require_a_class_in_two_units(
    groups: &Groups,
    sampling: &SamplingColumns,
    about: &Description,
) -> Result<()> {
    let sampling = sampling.of(about)?;
    let Some(units) = sampling.units() else { return Ok(()) };
    let mut first_units = vec![None; groups.names.len()];
    for (&class, unit) in groups.members.iter().zip(units) {
        if *first_units[class].get_or_insert(unit) != unit {
            return Ok(());
        }
    }
    let error =
        invalid_data!("each class lies within one unit, so a class cannot be told from its unit");
    Err(error.or("give two or more units of a class").within(&about.name))
}

fn classifier_of(fitted: &Fitted) -> &Classifier {
    let Fitted::Classifier(classifier) = fitted else { unreachable!("classes give a classifier") };
    classifier
}

fn warning_of_lone_members(groups: &Groups) -> Option<Notice> {
    let lone: Vec<&String> = groups
        .names
        .iter()
        .zip(groups.sizes())
        .filter(|(_, size)| *size == 1)
        .map(|(name, _)| name)
        .collect();
    let first = lone.first()?;
    let classes = counted(lone.len(), "class has", "classes have");
    if lone.len() == groups.names.len() {
        let cause =
            "each class has only one member, so leave-one-out can neither score nor tune anything";
        return Some(
            Notice::warning(cause)
                .or(settings::LABELS.after("if the labels are ids, give others with")),
        );
    }
    Some(Notice::warning(format!(
        "{classes} only one member, starting with {first:?}; leave-one-out cannot score such an object, and counts it as wrong"
    )))
}

fn warning_of_unseen_labels(test: &Confusion) -> Option<Notice> {
    let unseen = &test.names[test.classes..];
    let first = unseen.first()?;
    let labels = counted(unseen.len(), "label of the test was", "labels of the test were");
    Some(Notice::warning(format!(
        "{labels} never seen in training, starting with {first:?}; those objects count as wrong"
    )))
}
