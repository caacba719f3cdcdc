//! Chooses a criterion and its stopping rules by cross-validation.

use super::finder::TIE;
use super::folds::{Fold, Folds};
use super::options::Criterion;
use super::tree::{ParamGrid, StopRule, TreeContext};
use crate::Result;
use crate::core::Training;

/// One way to grow, with the stopping rules to try on it.
pub(super) struct CandidateSetting {
    pub criterion: Criterion,
    pub cost_penalty: f64,
    pub rules: ParamGrid,
}

/// The best candidate, its best stopping rule, and the record of the search.
///
/// `cell_costs` gives what each cell of a candidate's grid costs on one fold. `rows_grown` is the
/// work of one candidate on the whole table, for the progress bar.
pub(super) fn choose<'a>(
    context: &TreeContext,
    candidates: &'a [CandidateSetting],
    default_folds: usize,
    rows_grown: usize,
    cell_costs: impl Fn(&CandidateSetting, Fold) -> Result<Vec<f64>> + Sync,
) -> Result<(&'a CandidateSetting, StopRule, Training)> {
    let TreeContext { config, examples, progress, .. } = context;
    let (mut best, mut cell, mut training) = (&candidates[0], 0, Training::default());
    if let Some(folds) = Folds::for_tuning(examples, config, default_folds) {
        let count = folds.count();
        progress.begin("Tuning", Some((rows_grown * candidates.len() * (count - 1)) as u64));
        let costs = super::run_jobs(examples.len(), candidates.len() * count, |job| {
            cell_costs(&candidates[job / count], folds.fold(job % count))
        })?;
        let tolerance =
            TIE * examples.money(examples.stats(&examples.positions()).gaps.iter().sum());

        // Each candidate's smoothed cost and grid, the cheapest first. Ties go to the earlier.
        let mut ranked = Vec::new();
        for (candidate, costs) in candidates.iter().zip(costs.chunks(count)) {
            let in_folds = |cell: usize| costs.iter().map(move |fold| fold[cell]);
            let summed: Vec<f64> = (0..costs[0].len()).map(|cell| in_folds(cell).sum()).collect();
            let (chosen, cost) = candidate.rules.choose(&summed, tolerance);
            let rank = ranked.partition_point(|(other, _)| *other <= cost + tolerance);
            ranked.insert(rank, (cost, candidate.rules.grid(summed, folds.baseline(), chosen)));
            if rank == 0 {
                (best, cell) = (candidate, chosen);
                training.tuned = Some(folds.tuned(&Vec::from_iter(in_folds(cell))));
            }
        }
        for (_, grid) in ranked {
            if training.grids.iter().all(|better| better.criterion != grid.criterion) {
                training.grids.push(grid);
            }
        }
    }

    training.criterion = best.criterion.to_string();
    training.settings = context.settings(best.criterion, &best.rules, cell);
    if candidates.iter().any(|other| other.cost_penalty > 0.0) {
        training.settings.push(("cost-penalty".into(), best.cost_penalty.to_string()));
    }
    let stop = best.rules.cells().nth(cell).expect("the cell is in this grid");
    Ok((best, stop, training))
}
