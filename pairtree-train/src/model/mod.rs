//! A trained model: its trees, its device blob, and all that the host keeps beside them.

pub(crate) mod bins;
mod options;
pub(crate) mod profile;
pub(crate) mod rules;
mod store;

pub use crate::core::{
    Axis, Blob, CostSums, Ensemble, Grid, Money, Node, Parts, Rule, Scale, Split, Test, Totals,
    Training, Tree, Tuned,
};
pub use options::{Options, TrainOptions};
pub(crate) use profile::Profile;

use crate::Result;
use crate::core::Schema;
use crate::data::{Dataset, ModelInputs, Recipe};

/// A trained model. Its decisions come from its [`Blob`]; the rest describes them.
#[derive(Debug, Clone)]
pub struct Model {
    blob: Blob,
    host: Host,
}

/// The part of a model file that follows the blob.
#[derive(Debug, Clone, PartialEq)]
struct Host {
    schema: Schema,
    ensemble: Ensemble,
    recipe: Recipe,
    options: Options,
    training: Training,
    profile: Profile,
}

impl Model {
    /// Encodes trees that were learned from `data`.
    pub(crate) fn new(
        data: &Dataset,
        ensemble: Ensemble,
        parts: Parts,
        options: Options,
        training: Training,
    ) -> Result<Self> {
        // Checked here, so that writing the model cannot fail.
        options.flags()?;
        let blob = Blob::encode(&data.schema, &ensemble, parts)?;
        let profile = Profile::of(data, &blob);
        let (schema, recipe) = (data.schema.clone(), data.recipe.clone());
        Ok(Self { blob, host: Host { schema, ensemble, recipe, options, training, profile } })
    }

    /// The bytes that a device loads, and the code that decides with them.
    pub fn blob(&self) -> &Blob {
        &self.blob
    }

    /// The features and actions.
    pub fn schema(&self) -> &Schema {
        &self.host.schema
    }

    /// The trees, with their training statistics.
    pub fn ensemble(&self) -> &Ensemble {
        &self.host.ensemble
    }

    /// How rows, labels and costs were taken from the training file.
    pub fn recipe(&self) -> &Recipe {
        &self.host.recipe
    }

    /// The options that made the model.
    pub fn options(&self) -> &Options {
        &self.host.options
    }

    /// How the model was trained and what it earned.
    pub fn training(&self) -> &Training {
        &self.host.training
    }

    /// The training data's distributions, from which drift is measured.
    pub(crate) fn profile(&self) -> &Profile {
        &self.host.profile
    }

    pub(crate) fn record_earnings(&mut self, importance: Vec<f64>, holdout: Option<Money>) {
        (self.host.training.importance, self.host.training.holdout) = (importance, holdout);
    }
}

impl ModelInputs for Model {
    fn schema(&self) -> &Schema {
        &self.host.schema
    }

    fn recipe(&self) -> &Recipe {
        &self.host.recipe
    }

    fn used_features(&self) -> Vec<usize> {
        self.host.ensemble.used_features()
    }
}
