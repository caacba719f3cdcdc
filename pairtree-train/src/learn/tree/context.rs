//! Grows trees by any criterion on rows that were sorted and binned once.

use super::grid::ParamGrid;
use super::grow::{GrowParams, grow};
use super::unpruned::{StopRule, UnprunedTree};
use crate::Result;
use crate::core::{Progress, Rows};
use crate::learn::additive::{self, AdditiveFinder};
use crate::learn::bins::{self, Binned};
use crate::learn::candidate::Constraints;
use crate::learn::config::Config;
use crate::learn::examples::Examples;
use crate::learn::options::{Criterion, Splits};
use crate::learn::pair::{self, PairFinder};
use crate::learn::tuning::CandidateSetting;

/// The depth that trees keep to unless told otherwise. Data that can only be peeled a row at a
/// time would otherwise take time in proportion to the square of its rows.
pub(in crate::learn) const DEPTH_LIMIT: usize = 100;

/// What every fold, criterion and member of a forest shares.
pub(in crate::learn) struct TreeContext<'a> {
    pub config: &'a Config<'a>,
    pub examples: Examples<'a>,
    pub progress: &'a dyn Progress,
    pub binned: Binned,
    every_feature: Vec<f64>,
    /// The size of the rarer class, which caps the default minimum leaf size.
    rare_size: f64,
}

impl<'a> TreeContext<'a> {
    pub fn new(rows: &'a Rows, config: &'a Config, progress: &'a dyn Progress) -> Result<Self> {
        let examples = Examples::new(rows, config.weighting)?.sorted_by_gap();
        progress.check()?;
        let (mut finest, mut coarsest) = (additive::BINS, additive::BINS);
        if config.criteria.contains(&Criterion::Pair) {
            (finest, coarsest) = (finest.max(pair::bins_for(rows.len, 1.0)), bins::COARSEST);
        }
        let binned = bins::bin_features(&examples, config.schema, finest, coarsest);
        let in_class1 =
            |at: u32| examples.weight(at) * f64::from(examples.savings[at as usize] > 0.0);
        let class1: f64 = (0..rows.len as u32).map(in_class1).sum();
        let (every_feature, rare_size) =
            (vec![1.0; rows.features.len()], class1.min(examples.size - class1));
        Ok(Self { config, examples, progress, binned, every_feature, rare_size })
    }

    /// The stopping rules to try for a criterion.
    pub fn grid(&self, criterion: Criterion) -> ParamGrid {
        let examples = &self.examples;
        ParamGrid::new(criterion, self.config, examples.effective_rows(), examples.weight_per_row)
    }

    /// The parameters of a tree that may use every feature.
    pub fn params(&self, setting: &CandidateSetting, stop: StopRule) -> GrowParams<'_> {
        let &CandidateSetting { criterion, cost_penalty, .. } = setting;
        let (max_depth, allowed) =
            (self.config.options.max_depth.unwrap_or(DEPTH_LIMIT), &self.every_feature);
        GrowParams { criterion, stop, max_depth, allowed, cost_penalty, sampling: None }
    }

    pub fn grow(&self, params: GrowParams, positions: Vec<u32>) -> Result<UnprunedTree> {
        let (Self { examples, binned, config, .. }, criterion) = (self, params.criterion);
        // Half a row keeps rounding in the weights from passing an empty side.
        let min_leaf =
            self.min_leaf(criterion).max(examples.min_weight) - examples.min_weight / 2.0;
        let constraints = Constraints {
            splits: self.splits(criterion),
            min_leaf,
            directions: &config.directions,
        };
        if criterion == Criterion::Pair {
            let finder = PairFinder { examples, groups: &binned.groups, constraints };
            return grow(&finder, self, params, positions);
        }
        let finder = AdditiveFinder::new(examples, binned, constraints, criterion, &positions);
        grow(&finder, self, params, positions)
    }

    /// The settings of a tree grown under one cell of the rules.
    pub fn settings(
        &self,
        criterion: Criterion,
        rules: &ParamGrid,
        cell: usize,
    ) -> Vec<(String, String)> {
        let min_leaf = Some(("min-leaf", self.min_leaf(criterion))).filter(|&(_, rows)| rows > 1.0);
        let numbers = rules.settings(cell).into_iter().chain(min_leaf);
        let text = |value: f64| match value > 0.0 && value < 1e-6 {
            true => format!("{value:e}"),
            false => value.to_string(),
        };
        let mut settings = Vec::from_iter(numbers.map(|(name, value)| (name.into(), text(value))));
        if self.binned.groups.iter().any(|group| group.nominal) {
            settings.push(("splits".into(), self.splits(criterion).to_string()));
        }
        settings
    }

    fn splits(&self, criterion: Criterion) -> Splits {
        match (self.config.options.splits, criterion) {
            (Some(Splits::Multiway), Criterion::SignedPair) => Splits::OneVsRest,
            (Some(given), _) => given,
            (None, Criterion::Pair) => Splits::Multiway,
            (None, _) => Splits::Subset,
        }
    }

    /// The published criteria have no minimum leaf size; the others favour extremes, so need one.
    fn min_leaf(&self, criterion: Criterion) -> f64 {
        let (size, weight_per_row) = (self.examples.effective_rows(), self.examples.weight_per_row);
        match (self.config.options.min_leaf, criterion) {
            (Some(rows), _) => rows as f64,
            (None, Criterion::Pair | Criterion::Bahnsen | Criterion::Aodha) => 0.0,
            (None, _) => ((size / 50.0).min(size.sqrt() / 2.0) * weight_per_row)
                .min(self.rare_size / 4.0)
                .ceil(),
        }
    }
}
