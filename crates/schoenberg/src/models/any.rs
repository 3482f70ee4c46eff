//! A model whose kind is known only when it is loaded.

use sch_pipeline::model::Learned;

use super::classifier::Classifier;
use super::clusters::Clusters;
use super::map::Map;
use super::regressor::Regressor;
use super::shared::{Fitted, Model, Wrapper};
use crate::error::Result;

/// A model of whichever kind its file holds. Load it with [`Model::load`], and match on it to predict.
#[derive(Clone, Debug)]
pub enum AnyModel {
    /// It predicts classes.
    Classifier(Classifier),
    /// It predicts numbers.
    Regressor(Regressor),
    /// It places objects on axes.
    Map(Map),
    /// It puts objects in clusters.
    Clusters(Clusters),
}

impl Model for AnyModel {}

impl Wrapper for AnyModel {
    fn wrap(fitted: Fitted) -> Result<Self> {
        match fitted.learned() {
            Learned::Classifier(..) => Classifier::wrap(fitted).map(Self::Classifier),
            Learned::Regressor(..) => Regressor::wrap(fitted).map(Self::Regressor),
            Learned::Map(_) => Map::wrap(fitted).map(Self::Map),
            Learned::Clusters(_) | Learned::Barycentres(..) => {
                Clusters::wrap(fitted).map(Self::Clusters)
            }
        }
    }

    fn fitted(&self) -> &Fitted {
        match self {
            Self::Classifier(classifier) => classifier.fitted(),
            Self::Regressor(regressor) => regressor.fitted(),
            Self::Map(map) => map.fitted(),
            Self::Clusters(clusters) => clusters.fitted(),
        }
    }

    fn fitted_mut(&mut self) -> &mut Fitted {
        match self {
            Self::Classifier(classifier) => classifier.fitted_mut(),
            Self::Regressor(regressor) => regressor.fitted_mut(),
            Self::Map(map) => map.fitted_mut(),
            Self::Clusters(clusters) => clusters.fitted_mut(),
        }
    }
}
