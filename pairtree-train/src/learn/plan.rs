//! Options once they have been checked. The learners see only these.

use super::options::{Criterion, LearnOptions, Learner, Splits};
use super::tree::Rules;
use super::weights::Weighting;
use crate::core::{Blob, Decide, Ensemble, Kind, Parts, Schema};
use crate::{Error, Result};

const MOST_TREES: usize = 10_000;
const MOST_LEAVES: usize = 256;
const MOST_FOLDS: usize = 250;
const MOST_THREADS: usize = 1024;

pub(super) struct Plan<'a> {
    pub options: &'a LearnOptions,
    pub schema: &'a Schema,
    /// At least one, and none twice.
    pub criteria: Vec<Criterion>,
    /// For each feature, 1 if the score must rise with it, -1 if it must fall, and else 0.
    pub directions: Vec<i8>,
    pub seed: u64,
    pub weighting: Weighting,
}

impl LearnOptions {
    /// Refuses options that are out of range, or that the chosen learner would ignore.
    pub fn check(&self) -> Result<()> {
        let count = |value: Option<usize>| value.map(|value| value as f64);
        let (tiny, huge) = (f64::MIN_POSITIVE, f64::MAX);
        let ranges = [
            ("max-prob", self.max_prob, tiny..=1.0, "above 0 and at most 1".into()),
            ("min-gain", self.min_gain, 0.0..=1.0, "from 0 to 1".into()),
            ("min-saving", self.min_saving, 0.0..=1.0, "from 0 to 1".into()),
            ("min-z2", self.min_z2, 0.0..=huge, "0 or more".into()),
            ("learning-rate", self.learning_rate, tiny..=1.0, "above 0 and at most 1".into()),
            (
                "trees",
                count(self.trees),
                1.0..=MOST_TREES as f64,
                format!("from 1 to {MOST_TREES}"),
            ),
            (
                "leaves",
                count(self.leaves),
                2.0..=MOST_LEAVES as f64,
                format!("from 2 to {MOST_LEAVES}"),
            ),
            (
                "folds",
                count(self.folds),
                2.0..=MOST_FOLDS as f64,
                format!("from 2 to {MOST_FOLDS}"),
            ),
            (
                "threads",
                count(self.threads),
                1.0..=MOST_THREADS as f64,
                format!("from 1 to {MOST_THREADS}"),
            ),
        ];
        for (flag, value, range, rule) in ranges {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(Error::usage(format!("--{flag} is {value}; it must be {rule}")));
            }
        }

        let learner = self.learner.unwrap_or_default();
        let (boosts, criteria) = (learner == Learner::Boost, self.criteria());
        let uses = |wanted: &[Criterion]| !boosts && criteria.iter().any(|c| wanted.contains(c));
        let by_gain = [Criterion::Bahnsen, Criterion::Aodha, Criterion::Gini, Criterion::Entropy];
        let multiway = self.splits == Some(Splits::Multiway);
        let needs = [
            ("--criterion", !self.criterion.is_empty(), !boosts, "--learner tree or forest"),
            ("--min-samples", self.min_samples.is_some(), !boosts, "--learner tree or forest"),
            ("--max-prob", self.max_prob.is_some(), uses(&[Criterion::Pair]), "--criterion pair"),
            (
                "--min-z2",
                self.min_z2.is_some(),
                uses(&[Criterion::SignedPair]),
                "--criterion signed-pair",
            ),
            (
                "--min-gain",
                self.min_gain.is_some(),
                uses(&by_gain),
                "--criterion bahnsen, aodha, gini or entropy",
            ),
            (
                "--splits multiway",
                multiway,
                !boosts && criteria != [Criterion::SignedPair],
                "a tree or forest with a criterion other than signed-pair",
            ),
            ("--min-saving", self.min_saving.is_some(), learner == Learner::Tree, "--learner tree"),
            (
                "--trees",
                self.trees.is_some(),
                learner != Learner::Tree,
                "--learner forest or boost",
            ),
            ("--leaves", self.leaves.is_some(), boosts, "--learner boost"),
            ("--learning-rate", self.learning_rate.is_some(), boosts, "--learner boost"),
        ];
        match needs.iter().find(|(_, given, applies, _)| *given && !applies) {
            Some((flag, _, _, need)) => Err(Error::usage(format!(
                "{flag} applies only to {need}; choose that or leave it out"
            ))),
            None => Ok(()),
        }
    }

    /// The optional parts that the blob is to hold.
    pub(crate) fn parts(&self) -> Parts {
        Parts { reasons: self.reasons, ..Parts::default() }
    }

    fn criteria(&self) -> Vec<Criterion> {
        use Criterion::*;
        let per_row = self.decide == Some(Decide::PerRow);
        match (&self.criterion[..], self.learner.unwrap_or_default()) {
            ([], Learner::Forest) => vec![SignedPair],
            ([], _) if per_row => vec![SignedPair, Entropy],
            ([], _) => vec![Pair, SignedPair],
            (given, _) => [Pair, SignedPair, Bahnsen, Aodha, Gini, Entropy]
                .into_iter()
                .filter(|criterion| given.contains(criterion) || given.contains(&All))
                .collect(),
        }
    }
}

impl<'a> Plan<'a> {
    pub fn new(options: &'a LearnOptions, schema: &'a Schema) -> Result<Self> {
        options.check()?;
        let names: Vec<&str> = schema.features.iter().map(|feature| &feature.name[..]).collect();
        let mut directions = vec![0; names.len()];
        for (flag, columns, direction) in
            [("--increasing", &options.increasing, 1), ("--decreasing", &options.decreasing, -1)]
        {
            for feature in crate::core::find_columns(&names, columns, flag)? {
                let name = &names[feature];
                if schema.features[feature].kind != Kind::Numeric {
                    return Err(Error::usage(format!(
                        "{flag} names `{name}`, which is nominal and so has no order; name numeric features only"
                    )));
                }
                if std::mem::replace(&mut directions[feature], direction) == -direction {
                    return Err(Error::usage(format!(
                        "`{name}` is both --increasing and --decreasing; choose one"
                    )));
                }
            }
        }
        let (criteria, seed) = (options.criteria(), options.seed.unwrap_or(0));
        Ok(Self { options, schema, criteria, directions, seed, weighting: Weighting::Counts })
    }

    /// Whether cross-validation has anything to choose.
    pub fn tunes(&self) -> bool {
        match (self.options.learner.unwrap_or_default(), &self.criteria[..]) {
            (Learner::Boost, _) => self.options.trees.is_none(),
            (_, &[criterion]) => Rules::new(criterion, self, 1e4, 1.0).cells().count() > 1,
            _ => true,
        }
    }

    pub fn is_per_row(&self) -> bool {
        self.schema.decide == Decide::PerRow
    }

    pub fn blob_size(&self, ensemble: &Ensemble) -> usize {
        Blob::size(self.schema, ensemble, self.options.parts())
    }

    pub fn fits(&self, ensemble: &Ensemble) -> bool {
        self.options.max_bytes.is_none_or(|limit| self.blob_size(ensemble) <= limit)
    }
}
