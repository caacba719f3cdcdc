//! What each of a model's actions is expected to gain on a row.

use pairtree_infer::Stakes;

use super::decide::{self, ROWS_FIT};
use super::scored::Scored;
use crate::Model;
use crate::core::{Rows, Scale, cheapest, limits};

/// For each action, the money that it is expected to save on a row over action 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gains {
    values: [f64; limits::ACTIONS],
    count: usize,
}

impl Model {
    /// Whether its actions have expected gains. Those of a model from `diagnose` are only classes.
    pub(crate) fn has_gains(&self) -> bool {
        let has_costs =
            self.ensemble().scale != Scale::Action || !self.training().node_costs.is_empty();
        has_costs && self.schema().actions.len() <= limits::ACTIONS
    }
}

/// The action of a per-row model with more than two, at a score.
pub(super) fn cheapest_action(model: &Model, rows: &Rows, row: usize, score: i32) -> u16 {
    let all = rows.stakes.as_ref().expect(ROWS_FIT);
    let mut stakes = [Stakes { false_positive: 0.0, false_negative: 0.0 }; limits::ACTIONS];
    for (action, stakes) in (1..all.actions()).zip(&mut stakes) {
        [stakes.false_positive, stakes.false_negative] = all.of(action, row);
    }
    model.blob().device().cheapest(score, &stakes[..all.actions() - 1]).expect(ROWS_FIT)
}

impl Gains {
    /// The greatest gain is that of the action which the score calls for.
    pub(super) fn of(model: &Model, rows: &Rows, row: usize, score: i32) -> Self {
        let count = model.schema().actions.len().min(limits::ACTIONS);
        let mut gains = Self { values: [0.0; limits::ACTIONS], count };
        if !model.has_gains() {
            return gains;
        }
        let (values, ensemble) = (&mut gains.values[..count], model.ensemble());
        let leaf = |tree: usize| ensemble.trees[tree].leaf(|feature| rows.features[feature][row]);
        let mut chosen = score as usize;
        match (ensemble.scale, &rows.stakes) {
            (Scale::Action, _) => {
                let at = leaf(0);
                let size = ensemble.trees[0].nodes[at].totals.rows.max(f64::MIN_POSITIVE);
                values
                    .iter_mut()
                    .zip(&model.training().node_costs[at])
                    .for_each(|(value, cost)| *value = -cost / size);
            }
            (Scale::Votes { unit }, _) => {
                for (at, tree) in ensemble.trees.iter().enumerate() {
                    values[at % count] += unit * f64::from(tree.nodes[leaf(at)].score);
                }
            }
            (_, Some(stakes)) if count > 2 => {
                let probability =
                    decide::probability(model, score.saturating_sub(model.schema().policy.offset))
                        .expect(ROWS_FIT);
                (0..count)
                    .for_each(|action| values[action] = stakes.saving(action, row, probability));
                chosen = cheapest_action(model, rows, row, score).into();
            }
            _ => {
                values[1] = decide::gain(model, rows, row, score);
                return gains;
            }
        }
        // A leaf's action follows the teacher and its money the outcomes, so they can disagree. An
        // action that looks better than the chosen one then ties with it.
        if chosen > 0 {
            values[chosen] = values[chosen].max(values[0]);
        }
        let (first, most) = (values[0], values[chosen]);
        values.iter_mut().for_each(|value| *value = value.min(most) - first.min(most));
        if chosen > 0 {
            values[chosen] += (values[chosen] * 1e-6).max(f32::MIN_POSITIVE.into());
        }
        gains
    }

    pub(super) fn over_first(self) -> impl Iterator<Item = f64> {
        self.values.into_iter().take(self.count).skip(1)
    }

    fn values(&self) -> &[f64] {
        &self.values[..self.count]
    }

    /// The gains as they are ranked, in which the model's own action wins any tie.
    pub(super) fn favouring(&self, action: usize) -> impl Iterator<Item = f32> {
        let most =
            self.values().iter().fold(0.0, |most, &gain| f32::max(most, gain as f32)).next_up();
        self.values()
            .iter()
            .enumerate()
            .map(move |(at, &gain)| if at == action { most } else { gain as f32 })
    }

    /// The best action but for one, with its gain.
    pub(super) fn best_except(&self, excluded: usize) -> (usize, f64) {
        let loss =
            |(action, gain): (usize, &f64)| if action == excluded { f64::INFINITY } else { -gain };
        let best = cheapest(self.values().iter().enumerate().map(loss));
        (best, self.values[best])
    }

    /// What an action gains over the best of the others.
    pub(super) fn margin(&self, action: usize) -> f64 {
        self.values().get(action).map_or(0.0, |gain| gain - self.best_except(action).1)
    }
}

impl Scored<'_> {
    pub(super) fn gains(&self, row: usize) -> Gains {
        Gains::of(self.model, &self.batch.rows, row, self.scores[row])
    }
}
