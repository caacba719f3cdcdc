//! The stopping rules that tuning tries for each criterion, and how it picks among them.

use super::unpruned::StopRule;
use crate::core::{Axis, Grid};
use crate::learn::config::Config;
use crate::learn::options::{Criterion, Learner};

/// Tables smaller than this also try looser rules.
const TINY: f64 = 1000.0;

const MIN_SAMPLES: &str = "min-samples";
const MIN_SAVING: &str = "min-saving";

/// How much each neighbour counts when a cell is smoothed.
const NEIGHBOUR_WEIGHT: f64 = 0.8;

/// The values to try for a criterion's own rule (`down`), and for one other (`across`).
#[derive(Debug, Clone)]
pub(in crate::learn) struct ParamGrid {
    down: Axis,
    across: Axis,
    criterion: Criterion,
    /// The least size and saving, where `across` does not set them.
    others: StopRule,
}

impl ParamGrid {
    /// A rule that the options give has just that value. The grids suit `size` rows that
    /// each weigh `weight_per_row`.
    pub fn new(criterion: Criterion, config: &Config, size: f64, weight_per_row: f64) -> Self {
        let options = config.options;
        let reach = if size < TINY { 0.1 } else { 1.0 };
        let shares = |ratio: f64| geometric(3.0 * reach / size, (1000.0 / size).min(1.0), ratio);
        let axis = |name: &str, given: Option<f64>, mut tried: Vec<f64>| {
            tried.dedup();
            Axis { name: name.into(), values: given.map_or(tried, |value| vec![value]) }
        };
        let probability = |step| libm::pow(f64::from(step) / 20.0, weight_per_row).max(1e-300);
        let [least_z2, most_z2] =
            [2.0 * reach, (size / 2000.0).max(120.0)].map(|z2| z2 * weight_per_row);
        let sizes = node_sizes(size).iter().map(|rows| (rows * weight_per_row).round()).collect();
        let down = match criterion {
            Criterion::Pair => axis(
                "max-prob",
                options.max_prob,
                (1..=20).map(probability).map(three_digits).collect(),
            ),
            Criterion::SignedPair => {
                axis("min-z2", options.min_z2, geometric(least_z2, most_z2, 1.24))
            }
            Criterion::Bahnsen => axis("min-gain", options.min_gain, geometric(1e-4, 0.2, 1.5)),
            Criterion::Aodha => axis("min-gain", options.min_gain, vec![0.0]),
            _ => axis("min-gain", options.min_gain, shares(1.3)),
        };
        let min_samples = options.min_samples.map(|rows| rows as f64);
        // `signed-pair` looks at the odds and not at the money, so many of its splits save nothing.
        let tunes_saving = options.min_z2.is_none()
            && !config.is_per_row()
            && options.learner.unwrap_or_default() == Learner::Tree;
        let across = match criterion {
            Criterion::SignedPair if tunes_saving => {
                axis(MIN_SAVING, options.min_saving, [vec![0.0], shares(1.7)].concat())
            }
            Criterion::SignedPair => axis(MIN_SAMPLES, min_samples, vec![2.0]),
            _ => axis(MIN_SAMPLES, min_samples, sizes),
        };
        let others = StopRule {
            strength: 0.0,
            size: min_samples.unwrap_or(0.0),
            saving: options.min_saving.unwrap_or(0.0),
        };
        Self { down, across, criterion, others }
    }

    /// Keeps at most so many values of each rule, evenly spread, starting with the least.
    pub fn thinned(mut self, (down, across): (usize, usize)) -> Self {
        for (values, most) in [(&mut self.down.values, down), (&mut self.across.values, across)] {
            *values = values.iter().copied().step_by(values.len().div_ceil(most)).collect();
        }
        self
    }

    /// Every pair of rules, row by row.
    pub fn cells(&self) -> impl Iterator<Item = StopRule> {
        self.down.values.iter().flat_map(move |&rule| {
            let strength = if self.criterion == Criterion::Pair { -libm::log(rule) } else { rule };
            self.across.values.iter().map(move |&value| match &self.across.name[..] {
                MIN_SAVING => StopRule { strength, saving: value, ..self.others },
                _ => StopRule { strength, size: value, ..self.others },
            })
        })
    }

    /// The rules that allow whatever any cell allows.
    pub fn loosest(&self) -> StopRule {
        let looser = |best: StopRule, next: StopRule| if next < best { next } else { best };
        self.cells().reduce(looser).unwrap_or(self.others)
    }

    /// A cell's rules, each by its option's name.
    pub fn settings(&self, cell: usize) -> [(&str, f64); 2] {
        let width = self.across.values.len();
        [(&self.down, cell / width), (&self.across, cell % width)]
            .map(|(axis, at)| (&axis.name[..], axis.values[at]))
    }

    /// The record of a search.
    pub fn grid(&self, costs: Vec<f64>, baseline: f64, cell: usize) -> Grid {
        let (down, across, width) =
            (self.down.clone(), self.across.clone(), self.across.values.len());
        let chosen = ((cell / width) as u32, (cell % width) as u32);
        Grid { criterion: self.criterion.to_string(), down, across, costs, baseline, chosen }
    }

    /// The cell whose cost is least once smoothed with its neighbours', and that smoothed cost.
    /// Costs within `tolerance` are tied, and the strictest rules win.
    pub fn choose(&self, costs: &[f64], tolerance: f64) -> (usize, f64) {
        let width = self.across.values.len();
        let smooth = |cell: usize| {
            let left = cell.checked_sub(1).filter(|_| !cell.is_multiple_of(width));
            let right = Some(cell + 1).filter(|next| !next.is_multiple_of(width));
            let around = [left, right, cell.checked_sub(width), Some(cell + width)];
            let neighbours = around.into_iter().flatten().filter_map(|other| costs.get(other));
            let (sum, count) =
                neighbours.fold((0.0, 0.0), |(sum, count), cost| (sum + cost, count + 1.0));
            (costs[cell] + NEIGHBOUR_WEIGHT * sum) / (1.0 + NEIGHBOUR_WEIGHT * count)
        };
        let least = (0..costs.len()).map(smooth).fold(f64::INFINITY, f64::min);
        let tied = self.cells().enumerate().filter(|&(cell, _)| smooth(cell) <= least + tolerance);
        let strictest = tied.reduce(|best, next| if next.1 > best.1 { next } else { best });
        (strictest.map_or(0, |(cell, _)| cell), least)
    }
}

/// The thesis's sizes, moved down for tiny tables and up for huge ones.
fn node_sizes(size: f64) -> Vec<f64> {
    let decades = (1..12).map(|exponent| 10f64.powi(exponent));
    let ladder = decades.flat_map(|decade| [1.0, 2.0, 3.0, 5.0].map(|digit| digit * decade));
    let least = if size < TINY { 2.0 } else { (size / 10_000.0).max(30.0) };
    let most = (size / 20.0).max(5000.0).min(2.0 * size).max(least);
    [2.0, 5.0].into_iter().chain(ladder).filter(|rows| (least..=most).contains(rows)).collect()
}

/// Steps of about `ratio` from `first` to `last`.
fn geometric(first: f64, last: f64, ratio: f64) -> Vec<f64> {
    let steps = libm::log(last / first) / libm::log(ratio);
    let steps = steps.round().max(1.0);
    let value = |step: i32| first * libm::pow(last / first, f64::from(step) / steps);
    (0..=steps as i32).map(value).map(three_digits).collect()
}

/// Rounded, so that it prints exactly.
fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_sizes_are_those_of_the_thesis_unless_the_table_is_tiny_or_huge() {
        assert_eq!(
            node_sizes(30_000.0),
            [30, 50, 100, 200, 300, 500, 1000, 2000, 3000, 5000].map(f64::from)
        );
        assert_eq!(node_sizes(1.0), [2.0]);
        assert_eq!(node_sizes(1e7).last(), Some(&500_000.0));
    }

    #[test]
    fn a_broad_valley_beats_a_lucky_cell() {
        let axis = |values: &[f64]| Axis { name: String::new(), values: values.to_vec() };
        let rules = ParamGrid {
            down: axis(&[1.0, 2.0, 3.0]),
            across: axis(&[1.0, 2.0, 3.0]),
            criterion: Criterion::Gini,
            others: StopRule::default(),
        };
        let (cell, cost) = rules.choose(&[1.0, 9.0, 9.0, 9.0, 9.0, 3.0, 9.0, 3.0, 2.0], 0.0);
        assert_eq!((cell, cost), (8, (2.0 + 0.8 * 6.0) / 2.6));
        assert_eq!(rules.choose(&[5.0; 9], 1e-9).0, 8);
    }
}
