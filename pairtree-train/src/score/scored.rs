//! One model's decisions on one batch.

use super::decide;
use super::totals::Decision;
use crate::Model;
use crate::core::cheapest;
use crate::data::Batch;

/// A batch with one model's decisions, one for each of its `rows`.
pub(super) struct Scored<'b> {
    pub(super) model: &'b Model,
    pub(super) batch: Batch<'b>,
    pub(super) scores: Vec<i32>,
    pub(super) actions: Vec<u16>,
    /// Whether a cap changed the action.
    pub(super) overruled: Vec<bool>,
}

impl<'b> Scored<'b> {
    pub(super) fn new(model: &'b Model, batch: Batch<'b>) -> Self {
        let scores = decide::scores(model, &batch.rows);
        let actions = decide::actions(model, &batch.rows, &scores);
        Self { model, overruled: vec![false; scores.len()], batch, scores, actions }
    }

    /// The row's position in the whole table, from 0.
    pub(super) fn position(&self, row: usize) -> u64 {
        self.batch.first_row + u64::from(self.batch.picked[row])
    }

    /// Where the row lies, such as `line 12`.
    pub(super) fn place(&self, row: usize) -> String {
        self.batch.place(self.batch.picked[row] as usize)
    }

    /// Each decision, valued by the outcomes and costs of `batch`, which holds the same rows.
    /// `index` gives an action's index among that batch's actions.
    pub(super) fn decisions(
        &self,
        Batch { rows, labelled, group_keys, .. }: &Batch,
        index: impl Fn(u16) -> u16,
    ) -> Vec<Decision> {
        let costs = rows.costs.as_deref();
        let decision = |(row, tests): (usize, f64)| {
            let (action, weight) = (index(self.actions[row]), rows.weight(row));
            let best = || costs.map(|costs| cheapest(costs.iter().map(|it| it[row])) as u16);
            let label = rows.labels.as_ref().filter(|_| costs.is_none_or(|it| it.len() == 2));
            let label = label.map(|labels| labels[row]).or_else(best);
            let label = label.filter(|_| labelled[row]);
            let cost = Decision::cost_of(rows, row, label, action);
            let class = rows.labels.as_ref().filter(|_| labelled[row] && costs.is_some());
            let (positive, group) = (class.map(|it| it[row] == 1), group_keys.get(row).copied());
            let [least, most] = [f64::min, f64::max].map(|it| rows.weighted_costs(row).reduce(it));
            let stake = most.zip(least).map_or(weight, |(most, least)| most - least);
            let (gain, overruled) = (self.gain_of(self.actions[row], row), self.overruled[row]);
            Decision { action, label, positive, group, weight, cost, stake, tests, gain, overruled }
        };
        decide::test_costs(self.model, &self.batch.rows).enumerate().map(decision).collect()
    }

    /// The money that `action` is expected to save on the row, against the best other action.
    pub(super) fn gain_of(&self, action: u16, row: usize) -> f64 {
        if self.model.schema().actions.len() > 2 {
            return self.gains(row).margin(action.into());
        }
        let gain = decide::gain(self.model, &self.batch.rows, row, self.scores[row]);
        if action == 1 { gain } else { -gain }
    }
}
