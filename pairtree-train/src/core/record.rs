//! How a model was trained, as kept in its file.

use super::Money;

/// How a model was trained and what it earned.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Training {
    /// `tree`, `forest`, `boost` or `diagnose`.
    pub learner: String,
    /// The criterion or method that chose the splits.
    pub criterion: String,
    /// Each setting in force, given or tuned, as a name and a value.
    pub settings: Vec<(String, String)>,
    /// The number of training rows, unweighted.
    pub rows: u64,
    /// The number of splits as learned; a multiway split counts once.
    pub splits: u64,
    /// The tuned figure of the chosen settings, if there was any tuning.
    pub tuned: Option<Tuned>,
    /// The grids that were searched, the winner's first.
    pub grids: Vec<Grid>,
    /// After a search for the optimal tree, the most that another could save: 0 once it is proven.
    pub gap: Option<f64>,
    /// The money on rows held out of training, if any were.
    pub holdout: Option<Money>,
    /// The money that each feature's splits earn on the training rows, in schema order.
    pub importance: Vec<f64>,
    /// For a lone tree of more than two actions, what each would cost on each node's training rows.
    pub node_costs: Vec<Vec<f64>>,
}

/// Cross-validated money at the settings that it chose, which therefore flatters a little.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tuned {
    /// Summed over the folds.
    pub money: Money,
    /// The standard error of the savings, from their spread between folds. Where the baseline is
    /// 0 there is no share to give, and it is in money.
    pub spread: f64,
    /// The number of folds.
    pub folds: u32,
}

/// Cross-validated savings over two settings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grid {
    /// The criterion or learner searched.
    pub criterion: String,
    /// The setting that changes from row to row.
    pub down: Axis,
    /// The setting that changes from column to column.
    pub across: Axis,
    /// The cost of each cell summed over the folds, row by row.
    pub costs: Vec<f64>,
    /// The cost of the cheaper constant action on the same rows.
    pub baseline: f64,
    /// The row and column that won.
    pub chosen: (u32, u32),
}

/// The values tried for one setting.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Axis {
    /// The setting's name, such as `max-prob`.
    pub name: String,
    /// Its values.
    pub values: Vec<f64>,
}

impl Grid {
    /// The money in one cell.
    pub fn money(&self, row: usize, column: usize) -> Money {
        Money { cost: self.costs[row * self.across.values.len() + column], baseline: self.baseline }
    }

    /// The money in the cell that won.
    pub fn best(&self) -> Money {
        self.money(self.chosen.0 as usize, self.chosen.1 as usize)
    }
}
