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
pub(super) use prune::{Earnings, Prunings};
pub(super) use values::node_values;

use super::finder::TIE;
use super::folds::Folds;
use super::options::Criterion;
use super::{Fitted, log_odds, prices};
use crate::Result;
use crate::model::{Ensemble, Grid, Scale, Training, Tuned};

const FOLDS: usize = 10;

/// Log-odds in a step of a per-row tree's score.
const LOG_ODDS_UNIT: f32 = 1.0 / 2048.0;

/// One way to grow the tree, with the stopping rules to try on it.
struct Entrant {
    criterion: Criterion,
    thrift: f64,
    rules: Rules,
}

/// An entrant's best stopping rules.
struct Outcome<'a> {
    entrant: &'a Entrant,
    cell: usize,
    smoothed_cost: f64,
    grid: Grid,
    tuned: Tuned,
}

/// A grown tree, ready to be cut back.
struct Stock<'a> {
    grown: Grown,
    values: Vec<f64>,
    /// Its earnings on its own rows, if prices or a byte limit may call for pruning.
    earnings: Option<Earnings>,
    nursery: &'a Nursery<'a>,
}

pub(super) fn learn(nursery: &Nursery) -> Result<Fitted> {
    let Nursery { plan, examples, progress, .. } = nursery;
    let thrifts = if prices::any_priced(examples.rows) { &prices::THRIFTS[..] } else { &[0.0] };
    let entrants = plan.criteria.iter().flat_map(|&criterion| {
        let rules = Rules::new(criterion, plan.options, examples.size);
        thrifts.iter().map(move |&thrift| Entrant { criterion, thrift, rules: rules.clone() })
    });
    let entrants: Vec<Entrant> = entrants.collect();
    let is_settled = plan.criteria.len() == 1 && entrants[0].rules.cells().count() == 1;
    let folds = (!is_settled)
        .then(|| Folds::deal(examples, plan.options.folds.unwrap_or(FOLDS), plan.seed));
    let outcomes = match folds.filter(|folds| folds.count() > 1) {
        Some(folds) => tune(nursery, &entrants, &folds)?,
        None => Vec::new(),
    };

    let (entrant, cell) =
        outcomes.first().map_or((&entrants[0], 0), |best| (best.entrant, best.cell));
    let stop = entrant.rules.cells().nth(cell).expect("the cell came from these rules");
    let mut growth = Growth { thrift: entrant.thrift, ..nursery.growth(stop) };
    if is_settled && plan.options.max_depth.is_none() {
        // A single tree on a small table can afford any depth.
        growth.max_depth = growth.max_depth.max((1 << 26) / examples.len());
    }
    progress.begin("Growing", Some(examples.len() as u64));
    let stock = Stock::grow(nursery, entrant.criterion, growth, examples.positions())?;
    let (forks, ensemble) = stock.finish(stop);

    let mut notices = Vec::new();
    if plan.options.max_depth.is_none() && stock.grown.depth(&forks) >= growth.max_depth {
        let limit = growth.max_depth;
        notices.push(format!("the tree stopped at the default limit of {limit} splits on a path; --max-depth sets another"));
    }
    let training = Training {
        criterion: entrant.criterion.to_string(),
        settings: settings(nursery, entrant, cell),
        splits: stock.grown.learned_splits(&forks) as u64,
        tuned: outcomes.first().map(|best| best.tuned),
        grids: outcomes.into_iter().map(|outcome| outcome.grid).collect(),
        ..Training::default()
    };
    Ok(Fitted { ensemble, training, notices })
}

/// The best outcome of each criterion, the winner first.
fn tune<'a>(nursery: &Nursery, entrants: &'a [Entrant], folds: &Folds) -> Result<Vec<Outcome<'a>>> {
    let examples = &nursery.examples;
    nursery
        .progress
        .begin("Tuning", Some((entrants.len() * (folds.count() - 1) * examples.len()) as u64));
    let costs: Vec<Vec<Vec<f64>>> = folds.map(|index| {
        let fold = folds.fold(index);
        let cell_costs = |entrant: &Entrant| {
            let growth =
                Growth { thrift: entrant.thrift, ..nursery.growth(entrant.rules.loosest()) };
            let stock = Stock::grow(nursery, entrant.criterion, growth, fold.training.clone())?;
            Ok(stock.cell_costs(&entrant.rules, &fold.validation))
        };
        entrants.iter().map(cell_costs).collect()
    })?;

    let tolerance = TIE * examples.money(examples.tally(&examples.positions()).gaps.iter().sum());
    let mut outcomes: Vec<Outcome> = Vec::new();
    for (index, entrant) in entrants.iter().enumerate() {
        let in_folds = |cell: usize| costs.iter().map(move |fold| fold[index][cell]);
        let summed: Vec<f64> =
            (0..costs[0][index].len()).map(|cell| in_folds(cell).sum()).collect();
        let (cell, smoothed_cost) = entrant.rules.choose(&summed, tolerance);
        let grid = entrant.rules.grid(summed, folds.baseline(), cell);
        let tuned = folds.tuned(&in_folds(cell).collect::<Vec<_>>());
        let rank =
            outcomes.partition_point(|other| other.smoothed_cost <= smoothed_cost + tolerance);
        outcomes.insert(rank, Outcome { entrant, cell, smoothed_cost, grid, tuned });
    }
    let mut seen = Vec::new();
    outcomes.retain(|outcome| {
        let is_first = !seen.contains(&outcome.entrant.criterion);
        seen.push(outcome.entrant.criterion);
        is_first
    });
    Ok(outcomes)
}

fn settings(nursery: &Nursery, entrant: &Entrant, cell: usize) -> Vec<(String, String)> {
    let mut settings = nursery.settings(entrant.criterion, &entrant.rules, cell);
    if prices::any_priced(nursery.examples.rows) {
        settings.push(("thrift".into(), entrant.thrift.to_string()));
    }
    settings
}

impl<'a> Stock<'a> {
    fn grow(
        nursery: &'a Nursery,
        criterion: Criterion,
        growth: Growth,
        positions: Vec<u32>,
    ) -> Result<Self> {
        let Nursery { plan, examples, .. } = nursery;
        let may_prune = plan.options.max_bytes.is_some() || prices::any_priced(examples.rows);
        let own = may_prune.then(|| positions.clone());
        let grown = nursery.grow(criterion, growth, positions)?;
        let values = node_values(&grown, examples, plan);
        let earnings = own.map(|positions| Earnings::of(&grown, &values, examples, &positions));
        Ok(Self { grown, values, earnings, nursery })
    }

    /// What the tree of each cell costs on other rows.
    fn cell_costs(&self, rules: &Rules, validation: &[u32]) -> Vec<f64> {
        let earnings = Earnings::of(&self.grown, &self.values, &self.nursery.examples, validation);
        rules.cells().map(|stop| earnings.cost(&self.forks(stop))).collect()
    }

    fn finish(&self, stop: Stop) -> (Vec<usize>, Ensemble) {
        let forks = self.forks(stop);
        let ensemble = self.encode(&forks);
        (forks, ensemble)
    }

    /// The forks that the rules allow, that pay for their tests, and that fit in the blob.
    fn forks(&self, stop: Stop) -> Vec<usize> {
        let forks = self.grown.forks(|_, fork| stop.allows(fork.meets));
        let Some(earnings) = &self.earnings else { return forks };
        let forks = earnings.profitable(&self.grown, &forks);
        let plan = self.nursery.plan;
        let Some(limit) = plan.options.max_bytes else { return forks };
        // No split of a lone tree takes fewer bytes.
        let most = forks.len().min(limit / 10);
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
                |at: usize| (log_odds(self.values[at]) / f64::from(LOG_ODDS_UNIT)).round() as i16;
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
