//! Limits on several actions at once: their options, checked, and what they do to a batch's decisions.

use super::cap::{Capped, CappedAction, action_named};
use super::options::{CapOptions, ScoreOptions, Top};
use super::scored::Scored;
use super::sharing::{Claims, Limits, Shares};
use crate::core::text::quoted;
use crate::core::{Header, Schema};
use crate::data::costs::named_formulas;
use crate::{Error, Model, Result};

/// The limits on one model's actions.
#[derive(Debug)]
pub(super) struct SharedCap {
    limits: Limits,
    /// Whether the budget is a percentage of all the rows.
    is_percent: bool,
    /// Whether the budget is money, rather than a number of rows.
    is_money: bool,
    /// Each action that takes from the budget, with the option and the formula that say how much.
    spends: Vec<(usize, &'static str, String)>,
    seed: u64,
}

/// The actions of all a table's rows that wanted a limited one.
#[derive(Debug)]
pub(super) struct SharedAllocation {
    positions: Vec<u32>,
    actions: Vec<u16>,
    pub(super) report: Capped,
}

/// What a pass over a table finds.
#[derive(Debug, Default)]
pub(super) struct Demand {
    claims: Claims,
    /// The model's own action for each claim.
    wanted: Vec<u16>,
    /// For each action, the weight of the rows that get it and make no claim.
    settled: Vec<f64>,
    /// What the rows that a rule decides take from the budget. They are served first.
    forced_spend: f64,
}

impl CapOptions {
    /// Whether these limits are more than a cap on one of two actions.
    pub(super) fn are_shared(&self, model: &Model) -> bool {
        let spends_costs =
            self.budget.is_some() && self.spend.is_none() && model.recipe().campaign().is_some();
        !self.cap.is_empty()
            || !self.action_spend.is_empty()
            || spends_costs
            || self.is_set() && model.schema().actions.len() > 2
    }
}

/// The actions that a repeated `NAME=VALUE` option names, with their values.
fn by_action(items: &[String], option: &str, schema: &Schema) -> Result<Vec<(usize, String)>> {
    let find = |(name, value): (String, String)| match action_named(schema, &name) {
        Ok(action) => Ok((action.into(), value)),
        Err(problem) => Err(Error::usage(format!("{option}: {problem}"))),
    };
    named_formulas(items, option, &Header::new(Vec::new()))?.into_iter().map(find).collect()
}

impl SharedCap {
    pub(super) fn new(options: &ScoreOptions, model: &Model) -> Result<Self> {
        let (cap, schema) = (&options.cap, model.schema());
        let mut caps = vec![None; schema.actions.len()];
        for (action, rows) in by_action(&cap.cap, "--cap", schema)? {
            let refusal = |_| {
                Error::usage(format!("--cap needs a whole number of rows, not {}", quoted(&rows)))
            };
            caps[action] = Some(rows.parse::<u64>().map_err(refusal)? as f64);
        }
        let limited = match cap.act {
            Some(_) => vec![cap.action(schema)?.into()],
            None => Vec::from_iter(1..caps.len()),
        };
        let each = |option, formula: &str| {
            Vec::from_iter(limited.iter().map(|&action| (action, option, formula.to_owned())))
        };
        let named = |items, option| {
            let spends = by_action(items, option, schema)?.into_iter();
            Ok::<_, Error>(Vec::from_iter(
                spends.map(|(action, formula)| (action, option, formula)),
            ))
        };
        let refuse = |problem: &str| Err(Error::usage(problem));
        let (budget, spends) = match (cap.top, cap.budget, &cap.spend, cap.action_spend.is_empty())
        {
            (None, None, None, true) => (None, Vec::new()),
            (Some(Top::Rows(rows)), None, None, true) => (Some(rows as f64), each("--top", "1")),
            (Some(Top::Percent(percent)), None, None, true) => (Some(percent), each("--top", "1")),
            (Some(_), Some(_), ..) => return refuse("give --top or --budget, not both"),
            (_, None, ..) => {
                return refuse(
                    "--spend and --action-spend need --budget, the most that may be spent",
                );
            }
            (_, Some(budget), ..) if !(0.0..=f64::MAX).contains(&budget) => {
                return refuse("--budget must be a finite amount, 0 or more");
            }
            (_, _, Some(_), false) => return refuse("give --spend or --action-spend, not both"),
            (_, budget, Some(spend), true) => (budget, each("--spend", spend)),
            (_, budget, None, false) => (budget, named(&cap.action_spend, "--action-spend")?),
            (_, budget, None, true) => {
                let mut spends = named(&options.costs.campaign.treatment_cost, "--treatment-cost")?;
                let stored = model
                    .recipe()
                    .campaign()
                    .and_then(|it| it.costs_known_in_time())
                    .unwrap_or_default();
                if stored.is_empty() {
                    return refuse(
                        "--budget needs --action-spend NAME=F, what each action takes from it; only a campaign's costs that do not read its outcome can stand in",
                    );
                }
                for (action, formula) in stored {
                    if spends.iter().all(|given| given.0 != action) {
                        spends.push((action, "--treatment-cost", formula));
                    }
                }
                (budget, spends)
            }
        };
        let is_percent = matches!(cap.top, Some(Top::Percent(_)));
        Ok(Self {
            limits: Limits { budget, caps },
            is_percent,
            is_money: cap.budget.is_some(),
            spends,
            seed: cap.seed,
        })
    }

    /// What a batch's values must hold.
    pub(super) fn formulas(&self) -> Vec<(&str, &str)> {
        self.spends.iter().map(|(_, option, formula)| (*option, formula.as_str())).collect()
    }

    pub(super) fn demand(&self, scored: &Scored) -> Result<Demand> {
        let (batch, count) = (&scored.batch, self.limits.caps.len());
        let (mut demand, mut spends) =
            (Demand { settled: vec![0.0; count], ..Demand::default() }, vec![0.0; count]);
        for (row, &wanted) in scored.actions.iter().enumerate() {
            for ((action, option, _), values) in self.spends.iter().zip(&batch.values) {
                spends[*action] = values[row];
                if values[row] < 0.0 {
                    return Err(Error::data(format!(
                        "{}: {option} is {}; it must be 0 or more",
                        scored.place(row),
                        values[row]
                    )));
                }
            }
            let is_free = |action: usize| self.limits.is_free(action, spends[action]);
            if is_free(wanted.into()) || batch.rows.forced_by(row).is_some() {
                demand.forced_spend += batch.rows.weight(row) * spends[usize::from(wanted)];
                demand.settled[usize::from(wanted)] += batch.rows.weight(row);
                continue;
            } else if !(0..count).any(is_free) {
                return Err(Error::usage(
                    "every action is capped or takes from the budget; leave one without a limit, for the rows that get no other",
                ));
            }
            let position = u32::try_from(scored.position(row))
                .map_err(|_| Error::data("a cap can rank at most 4,294,967,296 rows"))?;
            let Demand { claims, wanted: all_wanted, .. } = &mut demand;
            claims.positions.push(position);
            claims.weights.push(batch.rows.weight(row));
            claims.gains.extend(scored.gains(row).favouring(wanted.into()));
            claims.spends.extend(&spends);
            all_wanted.push(wanted);
        }
        Ok(demand)
    }

    pub(super) fn allocate(
        &self,
        Demand { claims, wanted, mut settled, forced_spend }: Demand,
        schema: &Schema,
    ) -> SharedAllocation {
        let mut limits = self.limits.clone();
        settled.resize(limits.caps.len(), 0.0);
        if self.is_percent {
            limits.budget = limits.budget.map(|percent| {
                percent * settled.iter().chain(&claims.weights).sum::<f64>() / 100.0
            });
        }
        let left = |limit: Option<f64>, used: f64| limit.map(|limit| (limit - used).max(0.0));
        limits.budget = left(limits.budget, forced_spend);
        limits.caps.iter_mut().zip(&settled).for_each(|(cap, &used)| *cap = left(*cap, used));
        let Shares { actions, spent } = claims.share(&limits, self.seed);
        let [wanted, chosen] = [&wanted, &actions].map(|actions| {
            let mut weights = settled.clone();
            actions
                .iter()
                .zip(&claims.weights)
                .for_each(|(&action, weight)| weights[usize::from(action)] += weight);
            weights
        });
        let is_limited = |&action: &usize| {
            limits.caps[action].is_some() || self.spends.iter().any(|it| it.0 == action)
        };
        let figures = |at: usize| CappedAction {
            action: schema.actions[at].clone(),
            wanted: wanted[at],
            chosen: chosen[at],
        };
        let each = Vec::from_iter((0..settled.len()).filter(is_limited).map(figures));
        let report = Capped {
            action: Vec::from_iter(each.iter().map(|it| it.action.as_str())).join(","),
            wanted: each.iter().map(|it| it.wanted).sum(),
            chosen: each.iter().map(|it| it.chosen).sum(),
            spent: self.is_money.then_some(spent + forced_spend),
            tie: None,
            earnings: None,
            actions: each,
        };
        SharedAllocation { positions: claims.positions, actions, report }
    }
}

impl Demand {
    /// Adds later rows.
    pub(super) fn append(&mut self, later: Self) {
        self.claims.append(later.claims);
        self.wanted.extend(later.wanted);
        self.forced_spend += later.forced_spend;
        self.settled.resize(later.settled.len(), 0.0);
        self.settled.iter_mut().zip(later.settled).for_each(|(sum, more)| *sum += more);
    }
}

impl SharedAllocation {
    pub(super) fn apply(&self, scored: &mut Scored) {
        for row in 0..scored.actions.len() {
            let position = scored.position(row);
            if let Ok(at) = self.positions.binary_search_by_key(&position, |&it| it.into()) {
                scored.overruled[row] = scored.actions[row] != self.actions[at];
                scored.actions[row] = self.actions[at];
            }
        }
    }
}
