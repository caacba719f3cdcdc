//! The first splits of one node along a chain of candidates, and what the solved ones say of the
//! rest. A row that joins a side never lowers the regret of that side's best tree, and raises it
//! by no more than the row's worst regret.

use super::frontier::{Frontier, SizeLimit};
use super::table::CandidateTable;

/// Candidates that each hold more of a node's rows than the one before.
pub(super) struct Chain {
    /// The rows inside the last step, in the order that they join.
    pub rows: Vec<u32>,
    pub steps: Vec<Step>,
}

pub(super) struct Step {
    pub candidate: usize,
    /// How many rows are inside.
    pub end: usize,
    /// Their summed worst regret.
    regret: f64,
    /// The best trees inside and outside, once they are known.
    pub sides: Option<[Frontier; 2]>,
}

impl Chain {
    /// The chains of a column, without the candidates that part these rows as another does, or
    /// leave a side too small.
    pub fn all_of(table: &CandidateTable, column: usize, rows: &[u32]) -> Vec<Self> {
        let layout = &table.columns[column];
        let mut by_bin = vec![Vec::new(); layout.slots.len()];
        for &row in rows {
            by_bin[table.slots(row)[column] as usize - layout.slots.start].push(row);
        }
        let sum = |values: &[f64], rows: &[u32]| rows.iter().map(|&row| values[row as usize]).sum();
        let size_of = |rows: &[u32]| match table.min_leaf {
            Some(_) => sum(&table.channels[table.cost_channels()], rows),
            None => rows.len() as f64,
        };
        let (whole, least) = (size_of(rows), table.min_leaf.unwrap_or(1.0));

        let (mut chains, mut regret, mut size): (Vec<Self>, f64, f64) = (Vec::new(), 0.0, 0.0);
        for candidate in layout.candidates.clone() {
            if !table.candidates[candidate].extends {
                chains.push(Self { rows: Vec::new(), steps: Vec::new() });
                (regret, size) = (0.0, 0.0);
            }
            let Self { rows, steps } = chains.last_mut().expect("a column starts a chain");
            let before = rows.len();
            for slot in &table.candidates[candidate].added {
                rows.extend(&by_bin[slot - layout.slots.start]);
            }
            regret += sum(&table.worst_regret, &rows[before..]);
            size += size_of(&rows[before..]);
            if rows.len() > before && size.min(whole - size) >= least {
                steps.push(Step { candidate, end: rows.len(), regret, sides: None });
            }
        }
        chains.retain(|chain| !chain.steps.is_empty());
        chains
    }

    /// No tree that starts with this step costs less within so many leaves.
    pub fn bound(
        &self,
        table: &CandidateTable,
        step: usize,
        limit: SizeLimit,
        leaves: usize,
    ) -> f64 {
        // A tree that suits more rows may have a leaf that is too small on fewer.
        if table.min_leaf.is_some() {
            return 0.0;
        }
        let is_solved = |step: &&Step| step.sides.is_some();
        let before = self.steps[..step].iter().rfind(is_solved);
        let after = self.steps[step..].iter().find(is_solved);
        limit.least(leaves, |side, leaves| {
            let from = |other: &Step| {
                let gained = self.steps[step].regret - other.regret;
                let lost = [-gained, gained][side].max(0.0);
                other.sides.as_ref().map_or(0.0, |sides| sides[side].within(leaves).cost - lost)
            };
            before.into_iter().chain(after).map(from).fold(0.0, f64::max)
        })
    }

    /// Whether a step could match the best so far.
    pub fn may_win(
        &self,
        table: &CandidateTable,
        step: usize,
        limit: SizeLimit,
        best: &Frontier,
    ) -> bool {
        (limit.fewest..=limit.most)
            .any(|leaves| self.bound(table, step, limit, leaves) <= best.within(leaves).cost)
    }
}
