//! Adds up decisions and what they cost.

use std::collections::BTreeMap;

use crate::core::{Money, Rows, cheapest};

/// What a model did on some rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Figures {
    /// How many rows there are, with or without an outcome.
    pub rows: u64,
    /// The sum of their weights.
    pub weight: f64,
    /// The index of each action taken, with its share of the weight.
    pub action_rates: BTreeMap<u16, f64>,
    /// How it turned out, on the rows where that is known.
    pub outcome: Option<Outcome>,
}

/// What decisions cost. All but `rows` count each row by its weight.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// How many rows have an outcome.
    pub rows: u64,
    /// The sum of their weights.
    pub weight: f64,
    /// The whole cost, tests included, beside that of the baseline action.
    pub money: Money,
    /// The part of the cost that the actions account for.
    pub mistake_cost: f64,
    /// The part that reading features accounts for, if tests are priced.
    pub test_cost: Option<f64>,
    /// The rows that got another action than their label calls for.
    pub mistakes: f64,
    /// The confusion table, by label and then action. With many classes, empty cells are left out.
    pub confusion: Vec<Cell>,
}

/// The rows of one label that got one action.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cell {
    /// The action that the label calls for or, without a label, the cheaper one.
    pub label: u16,
    /// The action taken.
    pub action: u16,
    /// The rows, by weight.
    pub rows: f64,
    /// What the action cost on them.
    pub cost: f64,
}

/// One row's decision, with its money already multiplied by its weight.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub(super) action: u16,
    /// `None` where the outcome is not known.
    pub(super) label: Option<u16>,
    pub(super) sums: Sums,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub(super) count: u64,
    pub(super) weight: f64,
    /// What the action cost. Where there are no costs, a mistake costs 1.
    pub(super) cost: f64,
    /// What action 0 and action 1 would have cost.
    pub(super) constant: [f64; 2],
    pub(super) tests: f64,
}

/// Sums by label and action.
#[derive(Debug, Clone, Default)]
pub(super) struct Tally(BTreeMap<(Option<u16>, u16), Sums>);

/// What a table tells of money.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Pricing {
    /// Whether actions have costs. If not, each mistake counts 1.
    pub(super) costs: bool,
    pub(super) tests: bool,
}

impl Pricing {
    pub(super) fn of(rows: &Rows) -> Self {
        Self { costs: rows.costs.is_some(), tests: rows.prices.is_some() }
    }
}

impl Entry {
    /// `action` taken on a row, after tests that cost `tests`.
    #[inline]
    pub(super) fn of(rows: &Rows, row: usize, labelled: bool, action: u16, tests: f64) -> Self {
        let weight = rows.weight(row);
        let costs = rows.costs.as_ref().map(|costs| [costs[0][row], costs[1][row]]);
        let cheaper = costs.map(|costs| cheapest(costs) as u16);
        let label = rows.labels.as_ref().map(|labels| labels[row]).or(cheaper).filter(|_| labelled);
        let cost_of = |action: u16| match (label, costs) {
            (None, _) => 0.0,
            (_, Some(costs)) => weight * costs[usize::from(action)],
            (Some(label), None) => weight * f64::from(label != action),
        };
        let (cost, constant) = (cost_of(action), [0, 1].map(cost_of));
        Self { action, label, sums: Sums { count: 1, weight, cost, constant, tests } }
    }
}

impl Sums {
    /// What the decisions cost, tests included.
    pub(super) fn total(&self) -> f64 {
        self.cost + self.tests
    }

    /// What `action` saves against the other one.
    pub(super) fn earned_by(&self, action: u16) -> f64 {
        self.constant[usize::from(1 - action)] - self.constant[usize::from(action)]
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.weight += other.weight;
        self.cost += other.cost;
        self.constant = [0, 1].map(|action| self.constant[action] + other.constant[action]);
        self.tests += other.tests;
    }
}

impl Tally {
    pub(super) fn add(&mut self, entry: &Entry) {
        self.0.entry((entry.label, entry.action)).or_default().add(&entry.sums);
    }

    /// The sums over the rows with an outcome whose label and action pass `keep`.
    pub(super) fn known(&self, keep: impl Fn(u16, u16) -> bool) -> Sums {
        let mut total = Sums::default();
        self.cells().filter(|cell| keep(cell.0, cell.1)).for_each(|cell| total.add(cell.2));
        total
    }

    fn cells(&self) -> impl Iterator<Item = (u16, u16, &Sums)> {
        self.0.iter().filter_map(|(&(label, action), sums)| Some((label?, action, sums)))
    }

    /// The constant action that costs least; of equals, the first.
    pub(super) fn baseline_action(&self, pricing: Pricing) -> u16 {
        if pricing.costs {
            return u16::from(self.known(|_, _| true).earned_by(1) > 0.0);
        }
        let mut weights = BTreeMap::<u16, f64>::new();
        self.cells().for_each(|(label, _, sums)| *weights.entry(label).or_default() += sums.weight);
        weights.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |most| most.0)
    }

    pub(super) fn figures(&self, pricing: Pricing, baseline_action: u16) -> Figures {
        let weight = self.0.values().map(|sums| sums.weight).sum();
        let mut action_rates = BTreeMap::new();
        for (&(_, action), sums) in &self.0 {
            *action_rates.entry(action).or_default() += sums.weight;
        }
        action_rates.values_mut().for_each(|rate| *rate /= weight);
        let rows = self.0.values().map(|sums| sums.count).sum();
        Figures { rows, weight, action_rates, outcome: self.outcome(pricing, baseline_action) }
    }

    fn outcome(&self, pricing: Pricing, baseline_action: u16) -> Option<Outcome> {
        let all = Some(self.known(|_, _| true)).filter(|all| all.count > 0)?;
        let cell = |(label, action): (u16, u16)| {
            let sums = self.0.get(&(Some(label), action)).copied().unwrap_or_default();
            Cell { label, action, rows: sums.weight, cost: sums.cost }
        };
        let (baseline, confusion) = if pricing.costs {
            let every_cell = [(0, 0), (0, 1), (1, 0), (1, 1)];
            (all.constant[usize::from(baseline_action)], every_cell.map(cell).to_vec())
        } else {
            let missed = self.known(|label, _| label != baseline_action).weight;
            (missed, self.cells().map(|(label, action, _)| cell((label, action))).collect())
        };
        Some(Outcome {
            rows: all.count,
            weight: all.weight,
            money: Money { cost: all.total(), baseline },
            mistake_cost: all.cost,
            test_cost: pricing.tests.then_some(all.tests),
            mistakes: self.known(|label, action| label != action).weight,
            confusion,
        })
    }
}
