//! What a model's actions gain over the control, on the rows of a randomised campaign.

use serde::Serialize;

use super::curve::{Curve, CurvePoint};
use super::decide;
use super::interval::{Bootstrap, Interval};
use super::scored::Scored;
use super::totals::Decision;
use crate::Model;
use crate::core::{ArmSums, Rows, cheapest};
use crate::model::rules::{Detail, Path, leaves};

/// The effects of a larger tree's rules are too noisy to list.
const MOST_RULES: usize = 64;

/// A model on a campaign. Money is net of the treatments' costs, and on all the rows measured.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CampaignFigures {
    /// What the model's actions bring over giving every row the control.
    pub gain: f64,
    /// Its 95% interval.
    pub gain_interval: Option<Interval>,
    /// The one action for all that gains most.
    pub best_single_action: String,
    /// The arms, the control first.
    pub arms: Vec<ArmFigures>,
    /// The effects within each rule of a lone tree.
    pub rule_effects: Vec<RuleEffects>,
    /// The gain from giving ever more rows their best treatment, the most promising first.
    pub qini: Vec<QiniPoint>,
}

/// One arm of a campaign.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ArmFigures {
    /// Its name.
    pub action: String,
    /// How many rows got it in the campaign.
    pub rows: u64,
    /// Its mean outcome, less its cost.
    pub mean_outcome: f64,
    /// What it would gain over the control if every row got it.
    pub gain: f64,
    /// The 95% interval of that gain.
    pub gain_interval: Option<Interval>,
}

/// One rule, as `show` numbers and words it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RuleEffects {
    /// Its leaf, from 1.
    pub leaf: u32,
    /// What a row must meet.
    pub conditions: Vec<String>,
    /// The action that it gives.
    pub action: String,
    /// The rows that meet it, by weight.
    pub rows: f64,
    /// Each treatment's effect on those rows; empty if there are none.
    pub effects: Vec<Effect>,
}

/// What a treatment gains over the control on one row, on average.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Effect {
    /// The treatment.
    pub action: String,
    /// The gain a row.
    pub effect: f64,
    /// Its 95% interval.
    pub interval: Option<Interval>,
}

/// A point of the Qini curve.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct QiniPoint {
    /// The rows treated, by weight.
    pub rows: f64,
    /// What they gain over the control.
    pub gain: f64,
    /// What the model expects them to gain.
    pub expected: f64,
}

/// For each row of a campaign, its best treatment and what that is expected to gain.
pub(super) fn best_treatments(scored: &Scored) -> Vec<(usize, f64)> {
    let rows = &scored.batch.rows;
    (0..rows.len)
        .filter(|_| rows.trial.is_some())
        .map(|row| scored.gains(row).best_except(0))
        .collect()
}

/// Running sums over a campaign's rows.
pub(super) struct CampaignMeter<'a> {
    model: &'a Model,
    arms: &'a ArmSums,
    all: GainSums,
    /// For each node of a lone tree.
    nodes: Vec<Option<GainSums>>,
    curve: Curve,
}

/// Sums of the model's gain, each treatment's gain and the weight, in that order. An arm's index is
/// thus the place of its gain.
#[derive(Default)]
struct GainSums {
    sums: Vec<f64>,
    bootstrap: Bootstrap,
}

impl GainSums {
    fn add(&mut self, rows: &Rows, row: usize, decision: &Decision) {
        let gains = rows.weighted_costs(row).skip(1).map(|cost| -cost);
        let figures =
            [-decision.cost - decision.tests].into_iter().chain(gains).chain([decision.weight]);
        self.sums.resize(rows.weighted_costs(row).len() + 1, 0.0);
        self.sums.iter_mut().zip(figures.clone()).for_each(|(sum, figure)| *sum += figure);
        self.bootstrap.add(decision.group, figures, decision.cost.abs());
    }

    fn weight(&self) -> f64 {
        self.sums.last().copied().unwrap_or(0.0)
    }

    /// The figure at a place, on rows of this weight, with its interval.
    fn on(&self, weight: f64, place: usize) -> (f64, Option<Interval>) {
        let figure = |sums: &[f64]| sums[place] * (weight / sums[sums.len() - 1]) + 0.0;
        (figure(&self.sums), self.bootstrap.interval(|sums| Some(figure(sums))).ok())
    }
}

impl<'a> CampaignMeter<'a> {
    pub(super) fn new(model: &'a Model, arms: &'a ArmSums) -> Self {
        let nodes = match &model.ensemble().trees[..] {
            [tree] if tree.splits().count() < MOST_RULES => {
                tree.nodes.iter().map(|_| None).collect()
            }
            _ => Vec::new(),
        };
        Self { model, arms, all: GainSums::default(), nodes, curve: Curve::default() }
    }

    /// Adds a batch, given its [`best_treatments`] and the node that each row ends in.
    pub(super) fn add(
        &mut self,
        rows: &Rows,
        decisions: &[Decision],
        treatments: &[(usize, f64)],
        nodes: Option<&Vec<u32>>,
    ) {
        for (row, (decision, &(treatment, expected))) in
            decisions.iter().zip(treatments).enumerate()
        {
            self.all.add(rows, row, decision);
            if let Some(sums) = nodes.and_then(|nodes| self.nodes.get_mut(nodes[row] as usize)) {
                sums.get_or_insert_default().add(rows, row, decision);
            }
            let gain = rows.weighted_costs(row).nth(treatment).map_or(0.0, |cost| -cost);
            let point = CurvePoint {
                rows: decision.weight,
                earned: gain,
                expected: decision.weight * expected,
            };
            self.curve.add(expected, point, None);
        }
    }

    pub(super) fn finish(self) -> CampaignFigures {
        let (actions, weight) = (&self.model.schema().actions, self.all.weight());
        let arm = |(arm, action): (usize, &String)| {
            let (gain, gain_interval) =
                if arm == 0 { (0.0, None) } else { self.all.on(weight, arm) };
            ArmFigures {
                action: action.clone(),
                rows: self.arms.rows(arm),
                mean_outcome: self.arms.mean(arm),
                gain,
                gain_interval,
            }
        };
        let arms = Vec::from_iter(actions.iter().enumerate().map(arm));
        let (gain, gain_interval) = self.all.on(weight, 0);
        let point =
            |it: CurvePoint| QiniPoint { rows: it.rows, gain: it.earned, expected: it.expected };
        CampaignFigures {
            gain,
            gain_interval,
            best_single_action: actions[cheapest(arms.iter().map(|arm| -arm.gain))].clone(),
            arms,
            rule_effects: self.rule_effects(),
            qini: self.curve.points(1).into_iter().map(point).collect(),
        }
    }

    fn rule_effects(&self) -> Vec<RuleEffects> {
        let (schema, tree) = (self.model.schema(), &self.model.ensemble().trees[0]);
        let rule = |((at, path), leaf): ((usize, Path), u32)| {
            let sums = self.nodes.get(at)?.as_ref();
            let action = usize::from(decide::fixed_action(self.model, tree.nodes[at].score)?);
            let effect = |(arm, action): (usize, &String)| {
                let (effect, interval) = sums?.on(1.0, arm);
                Some(Effect { action: action.clone(), effect, interval })
            };
            Some(RuleEffects {
                leaf,
                conditions: path
                    .phrases(schema, Detail::Short)
                    .iter()
                    .map(ToString::to_string)
                    .collect(),
                action: schema.actions[action].clone(),
                rows: sums.map_or(0.0, GainSums::weight),
                effects: schema.actions.iter().enumerate().skip(1).filter_map(effect).collect(),
            })
        };
        leaves(tree).zip(1..).filter_map(rule).collect()
    }
}
