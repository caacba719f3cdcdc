//! Learns one tree, and tunes its criterion and stopping rules by cross-validation.

mod grid;
mod grow;
mod grown;
mod nursery;
mod prune;
mod values;

pub(super) use grid::Rules;
pub(super) use grow::Growth;
pub(super) use grown::{Grown, Stop};
pub(super) use nursery::Nursery;
use prune::{Earnings, Prunings};
pub(super) use values::node_values;

use super::folds::Folds;
use super::options::Criterion;
use super::tuning::{self, Choice, Entrant};
use super::{Fitted, logit, prices};
use crate::Result;
use crate::core::{Ensemble, Scale, Training};

const FOLDS: usize = 10;

/// Log-odds in a step of a per-row tree's score.
const LOG_ODDS_UNIT: f32 = 1.0 / 2048.0;

/// A grown tree, ready to be cut back.
struct Stock<'a> {
    grown: Grown,
    values: Vec<f64>,
    /// Its earnings on its own rows, unless they are both slow to find and not needed.
    earnings: Option<Earnings>,
    nursery: &'a Nursery<'a>,
}

pub(super) fn learn(nursery: &Nursery) -> Result<Fitted> {
    let Nursery { plan, examples, progress, .. } = nursery;
    let thrifts = if prices::any_priced(examples.rows) { &prices::THRIFTS[..] } else { &[0.0] };
    let entrants = plan.criteria.iter().flat_map(|&criterion| {
        let rules = Rules::new(criterion, plan, examples.evidence(), examples.inflation);
        thrifts.iter().map(move |&thrift| Entrant { criterion, thrift, rules: rules.clone() })
    });
    let entrants: Vec<Entrant> = entrants.collect();
    let cell_costs = |entrant: &Entrant, folds: &Folds, index: usize| {
        let fold = folds.fold(index);
        let growth = Growth { thrift: entrant.thrift, ..nursery.growth(entrant.rules.loosest()) };
        let stock = Stock::grow(nursery, entrant.criterion, growth, fold.training)?;
        Ok(stock.cell_costs(&entrant.rules, fold.validation))
    };
    let Choice { entrant, stop, training } =
        tuning::choose(nursery, &entrants, FOLDS, examples.len() as f64, cell_costs)?;

    let mut growth = Growth { thrift: entrant.thrift, ..nursery.growth(stop) };
    if training.tuned.is_none() && plan.options.max_depth.is_none() {
        // A single tree on a small table can afford any depth.
        growth.max_depth = growth.max_depth.max((1 << 26) / examples.len());
    }
    progress.begin("Growing", Some(examples.len() as u64));
    let stock = Stock::grow(nursery, entrant.criterion, growth, examples.positions())?;
    let forks = stock.forks(stop);
    let ensemble = stock.encode(&forks);

    let mut notices = Vec::new();
    if plan.options.max_depth.is_none() && stock.grown.depth(&forks) >= growth.max_depth {
        let limit = growth.max_depth;
        notices.push(format!("the tree stopped at the default limit of {limit} splits on a path; --max-depth sets another"));
    }
    let training = Training { splits: stock.grown.learned_splits(&forks) as u64, ..training };
    Ok(Fitted { ensemble, training, notices })
}

impl<'a> Stock<'a> {
    fn grow(
        nursery: &'a Nursery,
        criterion: Criterion,
        growth: Growth,
        positions: Vec<u32>,
    ) -> Result<Self> {
        let Nursery { plan, examples, .. } = nursery;
        let priced = prices::any_priced(examples.rows);
        let may_prune =
            priced || plan.options.max_bytes.is_some() || plan.options.min_saving.is_some();
        let own_rows = (may_prune && (priced || plan.is_per_row())).then(|| positions.clone());
        let grown = nursery.grow(criterion, growth, positions)?;
        let values = node_values(&grown, examples, plan);
        let earnings = match own_rows {
            Some(positions) => Some(Earnings::of(&grown, &values, examples, positions)),
            None => (!plan.is_per_row()).then(|| Earnings::from_totals(&grown, &values)),
        };
        Ok(Self { grown, values, earnings, nursery })
    }

    /// What the tree of each cell costs on other rows.
    fn cell_costs(&self, rules: &Rules, validation: Vec<u32>) -> Vec<f64> {
        let earnings = Earnings::of(&self.grown, &self.values, &self.nursery.examples, validation);
        rules.cells().map(|stop| earnings.cost(&self.forks(stop))).collect()
    }

    /// The forks that the rules allow, that pay for their tests, and that fit in the blob.
    fn forks(&self, stop: Stop) -> Vec<usize> {
        let forks = self.grown.forks(|_, fork| stop.allows(fork.meets));
        let Some(earnings) = &self.earnings else { return forks };
        let toll = stop.saving * self.nursery.examples.regret(&self.grown.nodes[0].tally);
        let forks = earnings.profitable(&self.grown, &forks, toll);
        let plan = self.nursery.plan;
        let Some(limit) = plan.options.max_bytes else { return forks };
        // No split of a lone tree takes fewer bytes.
        let most = forks.len().min(limit / 8);
        let fits = |forks: &[usize]| plan.fits(&self.encode(forks));
        if most == forks.len() && fits(&forks) {
            return forks;
        }
        let prunings = Prunings::new(&self.grown, forks, earnings, most);
        prunings.best(super::largest_that(most, |budget| fits(&prunings.best(budget))))
    }

    fn encode(&self, forks: &[usize]) -> Ensemble {
        let (tree, scale) = if self.nursery.plan.is_per_row() {
            let score =
                |at: usize| (logit(self.values[at]) / f64::from(LOG_ODDS_UNIT)).round() as i16;
            (
                self.grown.prune_to(forks, |at| score(at).into()),
                Scale::Probability { unit: LOG_ODDS_UNIT },
            )
        } else {
            let nodes = forks.iter().flat_map(|&at| self.grown.children(at)).chain([0]);
            let largest = nodes.map(|at| self.values[at].abs()).fold(f64::MIN_POSITIVE, f64::max);
            let unit = largest / f64::from(i16::MAX);
            // Rounding away from zero keeps each leaf's action.
            let steps = |value: f64| {
                (value.abs() / unit).ceil().clamp(1.0, i16::MAX.into()) * value.signum()
            };
            let score =
                |at: usize| if self.values[at] == 0.0 { 0 } else { steps(self.values[at]) as i32 };
            (self.grown.prune_to(forks, score), Scale::Gain { unit })
        };
        Ensemble { trees: vec![tree], bias: 0, scale }
    }
}
