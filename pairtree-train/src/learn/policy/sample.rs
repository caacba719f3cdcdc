//! The rows that one tree is fitted to, and the limits that it keeps.

use std::borrow::Cow;

use rayon::prelude::*;

use super::levels::RankedLevels;
use super::targets::Targets;
use crate::core::{Kind, Price, Rows};
use crate::learn::config::Config;
use crate::learn::finder::TIE;
use crate::learn::optimal::BinnedFeature;

/// The depth that a tree keeps to unless told otherwise.
const MAX_DEPTH: usize = 32;

/// A per-row tree also pays for squared error in its probabilities, so that it still ranks rows and
/// suits other prices. With one leaf, that comes to this share of all that is at stake.
const SQUARED_ERROR_SHARE: f64 = 0.1;

/// A row leans nearly in full to one action once its gap is well over this share of the mean.
const LEAN_DAMPING: f64 = 0.1;

/// A table or a weighted draw from it, with what each action costs on its rows.
pub(super) struct Sample<'a> {
    pub config: &'a Config<'a>,
    /// Its costs are the observed ones, which fitting does not read.
    pub table: Cow<'a, Rows>,
    pub targets: Targets,
    /// For each feature, whether `table` holds its levels; see [`RankedLevels`].
    pub is_nominal: Vec<bool>,
    /// The least weight in a leaf.
    pub min_leaf: f64,
    pub mean_weight: f64,
    /// The mean over the rows of weight times gap.
    pub mean_stake: f64,
    pub mean_probability: f64,
    /// The price of a squared error of 1 in a probability.
    error_price: f64,
}

impl<'a> Sample<'a> {
    pub fn new(config: &'a Config, table: Cow<'a, Rows>, targets: Targets, min_leaf: f64) -> Self {
        let mean = |value: &dyn Fn(usize) -> f64| {
            (0..table.len).map(|row| table.weight(row) * value(row)).sum::<f64>() / table.len as f64
        };
        let mean_weight = mean(&|_| 1.0);
        let mean_stake = mean(&|row| targets.gap(row)).max(f64::MIN_POSITIVE);
        let (mut mean_probability, mut error_price) = (0.0, 0.0);
        if let Some(probabilities) = &targets.probabilities {
            mean_probability = mean(&|row| probabilities[row]) / mean_weight;
            let variance = mean(&|row| (probabilities[row] - mean_probability).powi(2));
            error_price = SQUARED_ERROR_SHARE * mean_stake / variance.max(1e-8 * mean_weight);
        }
        let is_nominal = config.schema.features.iter().map(|it| it.kind != Kind::Numeric).collect();
        Self {
            config,
            table,
            targets,
            is_nominal,
            min_leaf,
            mean_weight,
            mean_stake,
            mean_probability,
            error_price,
        }
    }

    /// About `most` of some rows, weighted to stand for them all. Half are drawn by weight and
    /// half by what is at stake, so that no row with much at stake is missed. The `ranked`
    /// features become numbers.
    pub fn draw(&self, rows: &[u32], most: usize, ranked: &[RankedLevels]) -> Self {
        let (size, stakes) = (self.sum(rows, |_| 1.0), self.sum(rows, |row| self.targets.gap(row)));
        let (mut picked, mut weights) = (Vec::new(), Vec::new());
        // A seed of its own for each size keeps a draw from a draw fair.
        let mut random = fastrand::Rng::with_seed(most as u64);
        for row in rows.iter().map(|&row| row as usize) {
            let weight = self.table.weight(row);
            let by_stake = if stakes > 0.0 { self.targets.gap(row) / stakes } else { 1.0 / size };
            let chance = match rows.len() <= most {
                true => 1.0,
                false => (most as f64 / 2.0 * weight * (1.0 / size + by_stake)).min(1.0),
            };
            if random.f64() < chance {
                picked.push(row);
                weights.push(weight / chance);
            }
        }
        let mut table = Rows { weights: Some(weights), ..self.table.pick(&picked) };
        let mut is_nominal = self.is_nominal.clone();
        for levels in ranked {
            table.features[levels.feature] =
                picked.iter().map(|&row| levels.value(self, row)).collect();
            is_nominal[levels.feature] = false;
        }
        let share = size / (self.mean_weight * self.table.len as f64);
        Self {
            is_nominal,
            ..Self::new(
                self.config,
                Cow::Owned(table),
                self.targets.pick(&picked),
                self.min_leaf * share,
            )
        }
    }

    pub fn rows(&self) -> Vec<u32> {
        (0..self.table.len as u32).collect()
    }

    pub fn weights(&self) -> Vec<f64> {
        (0..self.table.len).map(|row| self.table.weight(row)).collect()
    }

    /// Some features in at most `bins` bins each, besides the blanks'.
    pub fn binned(&self, features: &[usize], bins: usize) -> Vec<BinnedFeature> {
        let has_levels = features.iter().any(|&feature| self.is_nominal[feature]);
        let (weights, leans) =
            (self.weights(), if has_levels { self.leans(&self.rows()) } else { Vec::new() });
        let bin = |&feature: &usize| {
            let values = &self.table.features[feature];
            match self.is_nominal[feature] {
                true => BinnedFeature::of_levels(feature, values, &weights, &leans, bins),
                false => BinnedFeature::of_numbers(feature, values, &weights, bins),
            }
        };
        features.par_iter().map(bin).collect()
    }

    /// What levels are ranked by: the probability, or how strongly a row favours the action that
    /// is cheapest on `rows` over its strongest rival.
    pub fn leans(&self, rows: &[u32]) -> Vec<f64> {
        if let Some(probabilities) = &self.targets.probabilities {
            return probabilities.clone();
        }
        let costs = &self.targets.costs;
        let [first, second] = self.rivals(rows).first().map_or([0, 0], |&(_, pair)| pair);
        let mean_gap = self.mean_stake / self.mean_weight;
        let key = |(first, second): (&f64, &f64)| {
            (first - second) / (first + second + LEAN_DAMPING * mean_gap)
        };
        costs[first].iter().zip(&costs[second]).map(key).collect()
    }

    /// The cheapest action on some rows paired with each other one, in the actions' order, and the
    /// most that the other could save. The largest saving comes first.
    pub fn rivals(&self, rows: &[u32]) -> Vec<(f64, [usize; 2])> {
        let (costs, own) = (&self.targets.costs, crate::core::cheapest(self.costs(rows)));
        let pair = |rival: usize| {
            let saving = self.sum(rows, |row| (costs[own][row] - costs[rival][row]).max(0.0));
            (saving, [own.min(rival), own.max(rival)])
        };
        let mut rivals = Vec::from_iter((0..costs.len()).filter(|&rival| rival != own).map(pair));
        rivals.retain(|(saving, _)| *saving > self.tolerance());
        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        rivals
    }

    pub fn max_depth(&self) -> usize {
        self.config.options.max_depth.unwrap_or(MAX_DEPTH)
    }

    /// The least saving that is more than rounding.
    pub fn tolerance(&self) -> f64 {
        TIE * self.mean_stake * self.table.len as f64
    }

    /// The weighted sum of a value over some rows.
    #[inline]
    pub fn sum(&self, rows: &[u32], value: impl Fn(usize) -> f64) -> f64 {
        let rows = rows.iter().map(|&row| row as usize);
        match &self.table.weights {
            Some(weights) => rows.map(|row| weights[row] * value(row)).sum(),
            None => rows.map(value).sum(),
        }
    }

    /// What each action costs on some rows.
    pub fn costs(&self, rows: &[u32]) -> Vec<f64> {
        self.targets.costs.iter().map(|costs| self.sum(rows, |row| costs[row])).collect()
    }

    /// The action of each row in a leaf of this value.
    #[inline]
    pub fn actions(&self, value: f64) -> impl Fn(usize) -> usize {
        let fixed =
            if self.targets.costs.len() == 2 { usize::from(value > 0.0) } else { value as usize };
        let stakes = self.table.stakes.as_ref();
        move |row| stakes.map_or(fixed, |stakes| stakes.cheapest(row, value))
    }

    /// What fitting minimises on each row in a leaf of this value, unweighted.
    #[inline]
    pub fn losses(&self, value: f64) -> impl Fn(usize) -> f64 {
        let (action, Targets { costs, probabilities }) = (self.actions(value), &self.targets);
        move |row| {
            let error = probabilities.as_ref().map_or(0.0, |all| (all[row] - value).powi(2));
            costs[action(row)][row] + self.error_price * error
        }
    }

    /// What it costs to read a feature on some rows, after the features in `read`.
    pub fn price(&self, feature: usize, rows: &[u32], read: &[usize]) -> f64 {
        match self.table.prices.as_ref().map(|prices| &prices[feature]) {
            None | Some(Price::Flat(0.0)) => 0.0,
            Some(_) if read.contains(&feature) => 0.0,
            Some(price) => self.sum(rows, |row| price.on(row)),
        }
    }

    /// Whether a leaf of this weight is large enough. Rounding must not bar one of just the least.
    pub fn allows_leaf(&self, size: f64) -> bool {
        size > 0.0 && size >= self.min_leaf * (1.0 - 1e-5)
    }
}
