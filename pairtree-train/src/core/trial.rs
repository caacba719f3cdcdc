//! A randomised campaign's rows, and the unbiased costs that follow from them.
//!
//! A row shows the outcome of one arm only. Its score for an arm is a guess at that arm's outcome,
//! corrected on the rows that got the arm by the guess's error over the chance of getting it. The
//! mean score is right however poor the guess, and a good guess makes it less noisy.

use super::text::quoted;
use super::{Error, Result, Rows, words};

/// What happened to each row of a campaign.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trial {
    /// The action that the row got. Action 0 is the control.
    pub arms: Vec<u16>,
    /// The money that it then brought, less the cost of its arm.
    pub outcomes: Vec<f64>,
    /// The chance that it had of its arm, if that varied.
    pub propensities: Option<Vec<f64>>,
}

/// The size and the mean outcome of each arm.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ArmSums {
    arms: Vec<Arm>,
    weight: f64,
    has_propensities: bool,
}

/// Sums over an arm's rows, each counted by its weight over its propensity.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Arm {
    rows: u64,
    weight: f64,
    squared_weight: f64,
    outcome: f64,
}

impl Trial {
    fn propensity(&self, row: usize) -> f64 {
        self.propensities.as_ref().map_or(1.0, |all| all[row])
    }
}

impl ArmSums {
    pub fn new(arms: usize) -> Self {
        Self { arms: vec![Arm::default(); arms], ..Self::default() }
    }

    pub fn of(rows: &Rows, arms: usize) -> Self {
        let mut sums = Self::new(arms);
        sums.add(rows);
        sums
    }

    pub fn add(&mut self, rows: &Rows) {
        let Some(trial) = &rows.trial else { return };
        self.has_propensities |= trial.propensities.is_some();
        for row in 0..rows.len {
            let arm = &mut self.arms[usize::from(trial.arms[row])];
            let weight = rows.weight(row) / trial.propensity(row);
            arm.rows += 1;
            arm.weight += weight;
            arm.squared_weight += weight * weight;
            arm.outcome += weight * trial.outcomes[row];
            self.weight += rows.weight(row);
        }
    }

    pub fn rows(&self, arm: usize) -> u64 {
        self.arms[arm].rows
    }

    pub fn is_empty(&self) -> bool {
        self.weight == 0.0
    }

    /// The mean outcome, had every row got this arm.
    pub fn mean(&self, arm: usize) -> f64 {
        self.arms[arm].outcome / self.arms[arm].weight
    }

    /// One over the chance that a row had of its arm, scaled so that each arm stands for all the rows.
    pub fn inverse_propensity(&self, trial: &Trial, row: usize) -> f64 {
        self.weight / self.arms[usize::from(trial.arms[row])].weight / trial.propensity(row)
    }

    /// Fails unless the arms can be compared. `rows` says which rows were summed.
    pub fn check(&self, names: &[String], rows: &str) -> Result<()> {
        if let Some(empty) = self.arms.iter().position(|arm| arm.rows == 0) {
            return Err(Error::data(format!(
                "none of {rows} got the arm {}, so its effect cannot be measured; use rows from \
                 every arm, or train without that arm by --where",
                quoted(&names[empty])
            )));
        }
        let control = self.arms[0];
        let disagrees = |arm: &Arm| {
            let gap = (arm.weight - control.weight).abs();
            gap > 0.1 * control.weight
                && gap > 5.0 * (arm.squared_weight + control.squared_weight).sqrt()
        };
        match self.arms.iter().position(disagrees).filter(|_| self.has_propensities) {
            None => Ok(()),
            Some(odd) => Err(Error::data(format!(
                "--propensity does not fit the arms' sizes: by it the arm {} stands for {} and the \
                 control for {}. Give each row's chance of the arm that it got, which on a control \
                 row is the chance of the control",
                quoted(&names[odd]),
                words::rows(self.arms[odd].weight),
                words::rows(control.weight)
            ))),
        }
    }

    /// For each action, minus each row's doubly robust gain over the control, given a guess at the
    /// outcome of an arm on a row. The guess must not come from that row's own outcome.
    pub fn costs(&self, trial: &Trial, guess: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
        let score = |arm: usize, row: usize| match guess(arm, row) {
            guess if usize::from(trial.arms[row]) != arm => guess,
            guess => guess + (trial.outcomes[row] - guess) * self.inverse_propensity(trial, row),
        };
        let costs =
            |arm| (0..trial.arms.len()).map(|row| score(0, row) - score(arm, row)).collect();
        (0..self.arms.len()).map(costs).collect()
    }

    /// Gives a campaign's rows their costs, with each arm's mean for the guess.
    pub fn price(&self, rows: &mut Rows) {
        if let Some(trial) = &rows.trial {
            rows.costs = Some(self.costs(trial, |arm, _| self.mean(arm)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(arms: &[u16], outcomes: &[f64], propensities: Option<Vec<f64>>) -> Rows {
        let trial = Trial { arms: arms.into(), outcomes: outcomes.into(), propensities };
        Rows { len: arms.len(), trial: Some(trial), ..Rows::default() }
    }

    #[test]
    fn one_action_for_all_gains_the_difference_of_the_means() {
        let mut rows = rows(&[0, 1, 1, 1, 2, 0], &[1.0, 9.0, 0.0, 6.0, -4.0, 3.0], None);
        ArmSums::of(&rows, 3).price(&mut rows);
        let totals = rows.costs.unwrap().into_iter().map(|costs| costs.iter().sum::<f64>());
        assert_eq!(Vec::from_iter(totals), [0.0, 6.0 * (2.0 - 5.0), 6.0 * (2.0 + 4.0)]);
    }

    #[test]
    fn propensities_undo_a_chance_that_follows_the_outcome() {
        // The arm changes nothing, but rows worth 10 got it three times in four, and others once.
        let chances = vec![0.75, 0.75, 0.75, 0.25, 0.25, 0.75, 0.75, 0.75];
        let outcomes = [10.0, 10.0, 10.0, 10.0, 0.0, 0.0, 0.0, 0.0];
        let sums = ArmSums::of(&rows(&[1, 1, 1, 0, 1, 0, 0, 0], &outcomes, Some(chances)), 2);
        assert!((sums.mean(0) - 5.0).abs() < 1e-9 && (sums.mean(1) - 5.0).abs() < 1e-9);
    }
}
