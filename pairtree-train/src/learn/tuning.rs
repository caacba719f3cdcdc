//! Chooses a criterion and its stopping rules by cross-validation.

use super::finder::TIE;
use super::folds::Folds;
use super::options::Criterion;
use super::prices;
use super::tree::{Nursery, Rules, Stop};
use crate::Result;
use crate::core::{Grid, Training, Tuned};

/// One way to grow, with the stopping rules to try on it.
pub(super) struct Entrant {
    pub criterion: Criterion,
    pub thrift: f64,
    pub rules: Rules,
}

pub(super) struct Choice<'a> {
    pub entrant: &'a Entrant,
    pub stop: Stop,
    /// The record of the choice.
    pub training: Training,
}

/// An entrant's best stopping rules.
struct Outcome<'a> {
    entrant: &'a Entrant,
    cell: usize,
    smoothed_cost: f64,
    grid: Grid,
    tuned: Tuned,
}

/// `cell_costs` gives what each cell of an entrant's rules costs on one fold. `rows_grown` is the
/// work of one entrant on the whole table, for the progress bar.
pub(super) fn choose<'a>(
    nursery: &Nursery,
    entrants: &'a [Entrant],
    default_folds: usize,
    rows_grown: f64,
    cell_costs: impl Fn(&Entrant, &Folds, usize) -> Result<Vec<f64>> + Sync,
) -> Result<Choice<'a>> {
    let Nursery { plan, examples, progress, .. } = nursery;
    let folds = plan
        .tunes()
        .then(|| Folds::deal(examples, plan.options.folds.unwrap_or(default_folds), plan.seed));
    let mut outcomes = Vec::new();
    if let Some(folds) = folds.filter(|folds| folds.count() > 1) {
        progress.begin(
            "Tuning",
            Some(rows_grown as u64 * (entrants.len() * (folds.count() - 1)) as u64),
        );
        let costs = super::map_sparingly(examples.len(), entrants.len() * folds.count(), |job| {
            cell_costs(&entrants[job / folds.count()], &folds, job % folds.count())
        })?;
        let tolerance =
            TIE * examples.money(examples.tally(&examples.positions()).gaps.iter().sum());
        outcomes = rank(entrants, &costs, &folds, tolerance);
    }

    let (entrant, cell) =
        outcomes.first().map_or((&entrants[0], 0), |best| (best.entrant, best.cell));
    let mut settings = nursery.settings(entrant.criterion, &entrant.rules, cell);
    if entrants.iter().any(|other| other.thrift == prices::THRIFTS[1]) {
        settings.push(("thrift".into(), entrant.thrift.to_string()));
    }
    let training = Training {
        criterion: entrant.criterion.to_string(),
        settings,
        tuned: outcomes.first().map(|best| best.tuned),
        grids: outcomes.into_iter().map(|outcome| outcome.grid).collect(),
        ..Training::default()
    };
    let stop = entrant.rules.cells().nth(cell).expect("the cell is one of these rules");
    Ok(Choice { entrant, stop, training })
}

/// The best outcome of each criterion, the winner first. Ties go to the earlier entrant.
fn rank<'a>(
    entrants: &'a [Entrant],
    costs: &[Vec<f64>],
    folds: &Folds,
    tolerance: f64,
) -> Vec<Outcome<'a>> {
    let mut outcomes: Vec<Outcome> = Vec::new();
    for (entrant, costs) in entrants.iter().zip(costs.chunks(folds.count())) {
        let in_folds = |cell: usize| costs.iter().map(move |fold| fold[cell]);
        let summed: Vec<f64> = (0..costs[0].len()).map(|cell| in_folds(cell).sum()).collect();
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
    outcomes
}
