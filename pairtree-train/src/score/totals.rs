//! Adds up decisions and what they cost.

use std::collections::BTreeMap;

use serde::Serialize;

use super::groups::Merge;
use super::interval::Rate;
use crate::core::{CostSums, Rows};

/// What a model did on some rows. Money counts the rows with an outcome, each by its weight, and
/// is `None` if there are none. Where actions have no costs, each mistake costs 1.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Figures {
    /// The rows with an outcome; all the rows if none has one.
    pub rows: u64,
    /// The rows with no outcome.
    pub unlabelled_rows: u64,
    /// The sum of the weights of `rows`.
    pub weight: f64,
    /// `mistake_cost` plus `test_cost`.
    pub cost: Option<f64>,
    /// The cost of taking the baseline action on every row.
    pub baseline_cost: Option<f64>,
    /// `baseline_cost` less `cost`.
    pub saved: Option<f64>,
    /// `saved` as a fraction of the baseline's size, unless that is 0.
    pub savings: Option<f64>,
    /// The rows that got another action than their outcome calls for.
    pub mistakes: Option<f64>,
    /// What the actions cost.
    pub mistake_cost: Option<f64>,
    /// What reading features costs, if tests are priced.
    pub test_cost: Option<f64>,
    /// Each action taken, with its share of all the rows.
    pub action_rates: BTreeMap<String, f64>,
    /// The share of the rows with a label that is positive: in lending, the bad rate.
    pub positive_rate: Option<f64>,
    /// The same among the rows of each action taken.
    pub positive_rates: BTreeMap<String, f64>,
    /// The number and the weight of all the rows, with or without an outcome.
    #[serde(skip)]
    pub(crate) all: Count,
}

/// The rows of one outcome that got one action.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ConfusionCell {
    /// The action that the label calls for or, without a label, the cheapest.
    pub label: String,
    /// The action taken.
    pub action: String,
    /// The rows, by weight.
    pub rows: f64,
    /// What the action cost on them.
    pub cost: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Count {
    pub rows: u64,
    pub weight: f64,
}

/// One row's action and its money, which but for `gain` is multiplied by the row's weight.
#[derive(Debug, Clone, Copy)]
pub(super) struct Decision {
    pub action: u16,
    /// The action that the outcome calls for; `None` where the outcome is not known.
    pub label: Option<u16>,
    /// Whether the label is the positive one, where there are two and it is known.
    pub positive: Option<bool>,
    /// A hash of the row's `--group` value.
    pub group: Option<u64>,
    pub weight: f64,
    pub cost: f64,
    /// The gap between the dearest action and the cheapest.
    pub stake: f64,
    pub tests: f64,
    /// What the model expects the action to save on one case.
    pub gain: f64,
    /// Whether a cap changed the action.
    pub overruled: bool,
}

impl Decision {
    /// What an action costs on a row whose outcome calls for `label`.
    pub fn cost_of(rows: &Rows, row: usize, label: Option<u16>, action: u16) -> f64 {
        label.map_or(0.0, |label| match &rows.costs {
            Some(costs) => rows.weight(row) * costs[usize::from(action)][row],
            None => rows.weight(row) * f64::from(label != action),
        })
    }

    /// The same decision, with its outcome left out of every figure.
    pub fn unmeasured(self) -> Self {
        Self { label: None, positive: None, cost: 0.0, ..self }
    }
}

/// Running sums of decisions.
#[derive(Debug, Default)]
pub(super) struct Totals {
    /// By label and action: the rows, and what the action cost on them.
    cells: BTreeMap<(Option<u16>, u16), (Count, f64)>,
    money: CostSums,
    /// By action.
    positives: Vec<Rate>,
    pub prices_tests: bool,
    /// A campaign shows one action's outcome on each row, so no action is known to be a mistake.
    is_campaign: bool,
}

impl Totals {
    pub fn add(&mut self, rows: &Rows, row: usize, decision: &Decision) {
        let (count, cost) = self.cells.entry((decision.label, decision.action)).or_default();
        count.rows += 1;
        count.weight += decision.weight;
        *cost += decision.cost;
        self.prices_tests |= rows.prices.is_some();
        self.is_campaign |= rows.trial.is_some();
        if let Some(positive) = decision.positive {
            self.positives_of(decision.action.into()).add(decision.weight, positive);
        }
        if decision.label.is_some() {
            self.money.add(rows.weighted_costs(row), decision.action.into());
            self.money.tests += decision.tests;
        }
    }

    fn positives_of(&mut self, action: usize) -> &mut Rate {
        self.positives.resize(self.positives.len().max(action + 1), Rate::default());
        &mut self.positives[action]
    }

    pub fn has_costs(&self) -> bool {
        !self.money.constant.is_empty()
    }

    /// What each action would cost if taken on every row.
    pub fn constant_costs(&self) -> &[f64] {
        &self.money.constant
    }

    /// The constant action that costs least.
    pub fn baseline(&self, actions: &[String]) -> usize {
        self.cost_sums(actions.len()).best_constant()
    }

    pub fn figures(&self, actions: &[String], baseline: usize) -> Figures {
        let (all, known) = (self.count(|_, _| true), self.count(|label, _| label.is_some()));
        let sums = (known.rows > 0).then(|| self.cost_sums(actions.len()));
        let money = sums.as_ref().map(|sums| sums.money_against(baseline));
        let mut action_rates = BTreeMap::<String, f64>::new();
        for (&(_, action), (count, _)) in &self.cells {
            *action_rates.entry(actions[usize::from(action)].clone()).or_default() += count.weight;
        }
        action_rates.values_mut().for_each(|rate| *rate /= all.weight);
        let Count { rows, weight } = if known.rows > 0 { known } else { all };
        let mut positives = Rate::default();
        self.positives.iter().for_each(|&rate| positives += rate);
        let positive_rate = |(name, rate): (&String, &Rate)| Some((name.clone(), rate.value()?));
        Figures {
            rows,
            unlabelled_rows: all.rows - known.rows,
            weight,
            cost: money.map(|money| money.cost),
            baseline_cost: money.map(|money| money.baseline),
            saved: money.map(|money| money.saved()),
            savings: money.filter(|_| !self.is_campaign).and_then(|money| money.savings()),
            mistakes: money.filter(|_| !self.is_campaign).map(|_| self.mistakes()),
            mistake_cost: sums.as_ref().map(|sums| sums.actions),
            test_cost: sums.filter(|_| self.prices_tests).map(|sums| sums.tests),
            action_rates,
            positive_rate: positives.value(),
            positive_rates: actions.iter().zip(&self.positives).filter_map(positive_rate).collect(),
            all,
        }
    }

    /// The confusion table, by label and then action. Without costs, empty cells are left out.
    pub fn confusion(&self, actions: &[String]) -> Vec<ConfusionCell> {
        let mut cells = self.cells.clone();
        let priced = 0..self.money.constant.len() as u16;
        for key in priced.clone().flat_map(|label| priced.clone().map(move |it| (Some(label), it)))
        {
            cells.entry(key).or_default();
        }
        let cell = |((label, action), (count, cost)): ((Option<u16>, u16), (Count, f64))| {
            let [label, action] = [label?, action].map(|at| actions[usize::from(at)].clone());
            Some(ConfusionCell { label, action, rows: count.weight, cost })
        };
        cells.into_iter().filter_map(cell).collect()
    }

    fn count(&self, keep: impl Fn(Option<u16>, u16) -> bool) -> Count {
        let kept = self.cells.iter().filter(|((label, action), _)| keep(*label, *action));
        kept.fold(Count::default(), |sum, (_, (count, _))| Count {
            rows: sum.rows + count.rows,
            weight: sum.weight + count.weight,
        })
    }

    fn mistakes(&self) -> f64 {
        self.count(|label, action| label.is_some_and(|label| label != action)).weight
    }

    /// Without costs, a constant action is wrong on every row of another label.
    fn cost_sums(&self, actions: usize) -> CostSums {
        if self.has_costs() {
            return self.money.clone();
        }
        let mut right = vec![0.0; actions];
        for (&(label, _), (count, _)) in &self.cells {
            label.inspect(|&label| right[usize::from(label)] += count.weight);
        }
        let known: f64 = right.iter().sum();
        let constant = right.iter().map(|right| known - right).collect();
        CostSums { actions: self.mistakes(), tests: self.money.tests, constant }
    }
}

impl Merge for Totals {
    fn merge(&mut self, Self { cells, money, positives, prices_tests, is_campaign }: Self) {
        for (key, (more, more_cost)) in cells {
            let (count, cost) = self.cells.entry(key).or_default();
            *count = Count { rows: count.rows + more.rows, weight: count.weight + more.weight };
            *cost += more_cost;
        }
        // No action has this index, so only the constant actions' costs grow.
        self.money.add(money.constant.into_iter(), usize::MAX);
        self.money.actions += money.actions;
        self.money.tests += money.tests;
        positives.into_iter().enumerate().for_each(|(at, rate)| *self.positives_of(at) += rate);
        self.prices_tests |= prices_tests;
        self.is_campaign |= is_campaign;
    }
}
