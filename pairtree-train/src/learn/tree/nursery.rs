//! Grows trees by any criterion on rows that were sorted and binned once.

use super::grid::Rules;
use super::grow::{Growth, grow};
use super::grown::{Grown, Stop};
use crate::Result;
use crate::core::{Progress, Rows};
use crate::learn::additive::{self, AdditiveFinder};
use crate::learn::bins::{self, Binned};
use crate::learn::candidate::Limits;
use crate::learn::examples::Examples;
use crate::learn::options::{Criterion, Splits};
use crate::learn::pair::{self, PairFinder};
use crate::learn::plan::Plan;

/// The depth that trees keep to unless told otherwise. Data that can only be peeled a row at a
/// time would otherwise take time in proportion to the square of its rows.
pub(in crate::learn) const DEPTH_LIMIT: usize = 100;

/// What every fold, criterion and member of a forest shares.
pub(in crate::learn) struct Nursery<'a> {
    pub plan: &'a Plan<'a>,
    pub examples: Examples<'a>,
    pub progress: &'a dyn Progress,
    pub binned: Binned,
    every_feature: Vec<f64>,
    /// The size of the smaller class, which a least leaf must not keep from standing alone.
    rare_size: f64,
}

impl<'a> Nursery<'a> {
    pub fn new(rows: &'a Rows, plan: &'a Plan, progress: &'a dyn Progress) -> Result<Self> {
        let examples = Examples::new(rows, plan.weighting)?.sorted_by_gap();
        progress.check()?;
        let (mut finest, mut coarsest) = (additive::BINS, additive::BINS);
        if plan.criteria.contains(&Criterion::Pair) {
            (finest, coarsest) = (finest.max(pair::bins_for(rows.len, 1.0)), bins::COARSEST);
        }
        let binned = bins::bin_features(&examples, plan.schema, finest, coarsest);
        let in_class1 =
            |at: u32| examples.weight(at) * f64::from(examples.savings[at as usize] > 0.0);
        let class1: f64 = (0..rows.len as u32).map(in_class1).sum();
        let (every_feature, rare_size) =
            (vec![1.0; rows.features.len()], class1.min(examples.size - class1));
        Ok(Self { plan, examples, progress, binned, every_feature, rare_size })
    }

    /// Growth under these rules with every feature, whatever its price.
    pub fn growth(&self, stop: Stop) -> Growth<'_> {
        let max_depth = self.plan.options.max_depth.unwrap_or(DEPTH_LIMIT);
        Growth { stop, max_depth, allowed: &self.every_feature, thrift: 0.0, sampling: None }
    }

    pub fn grow(&self, criterion: Criterion, growth: Growth, positions: Vec<u32>) -> Result<Grown> {
        let Self { examples, binned, .. } = self;
        // Half a row keeps rounding in the weights from passing an empty side.
        let min_leaf = self.min_leaf(criterion).max(examples.lightest) - examples.lightest / 2.0;
        let limits =
            Limits { splits: self.splits(criterion), min_leaf, directions: &self.plan.directions };
        if criterion == Criterion::Pair {
            return grow(
                &PairFinder { examples, groups: &binned.groups, limits },
                self,
                growth,
                positions,
            );
        }
        let finder = AdditiveFinder::new(examples, binned, limits, criterion, &positions);
        grow(&finder, self, growth, positions)
    }

    /// The settings of a tree grown under one cell of the rules.
    pub fn settings(
        &self,
        criterion: Criterion,
        rules: &Rules,
        cell: usize,
    ) -> Vec<(String, String)> {
        let min_leaf = Some(("min-leaf", self.min_leaf(criterion))).filter(|&(_, rows)| rows > 1.0);
        let numbers = rules.settings(cell).into_iter().chain(min_leaf);
        let mut settings: Vec<_> = numbers
            .map(|(name, value)| {
                (
                    name.into(),
                    if value > 0.0 && value < 1e-6 {
                        format!("{value:e}")
                    } else {
                        value.to_string()
                    },
                )
            })
            .collect();
        if self.binned.groups.iter().any(|group| group.nominal) {
            settings.push(("splits".into(), self.splits(criterion).to_string()));
        }
        settings
    }

    fn splits(&self, criterion: Criterion) -> Splits {
        match (self.plan.options.splits, criterion) {
            (Some(Splits::Multiway), Criterion::SignedPair) => Splits::OneVsRest,
            (Some(given), _) => given,
            (None, Criterion::Pair) => Splits::Multiway,
            (None, _) => Splits::Subset,
        }
    }

    /// The published criteria have no least leaf; the others need one, since they favour extremes.
    fn min_leaf(&self, criterion: Criterion) -> f64 {
        let (size, inflation) = (self.examples.evidence(), self.examples.inflation);
        match (self.plan.options.min_leaf, criterion) {
            (Some(rows), _) => rows as f64,
            (None, Criterion::Pair | Criterion::Bahnsen | Criterion::Aodha) => 0.0,
            (None, _) => {
                ((size / 50.0).min(size.sqrt() / 2.0) * inflation).min(self.rare_size / 4.0).ceil()
            }
        }
    }
}
