//! Shares a budget, and a cap on each action, among rows that can each take one of several actions.
//!
//! Every row starts on its best action that uses nothing up. The step to a better action that gains
//! most for its money is then taken, over and over, as long as any fits. For one budget that is the
//! best allocation to within one row (the multiple-choice knapsack's linear relaxation).

use std::collections::BinaryHeap;

use super::ranking::Budget;
use crate::core::cheapest;

const PRICE_ROUNDS: usize = 20;

/// What may be used in all.
#[derive(Debug, Clone)]
pub(super) struct Limits {
    /// The most that may be spent.
    pub budget: Option<f64>,
    /// For each action, the most rows that may get it, by weight.
    pub caps: Vec<Option<f64>>,
}

/// The rows whose best action is limited.
#[derive(Debug, Default)]
pub(super) struct Claims {
    /// Each row's position in the table; rising.
    pub positions: Vec<u32>,
    pub weights: Vec<f64>,
    /// For each row, each action's expected gain on one case.
    pub gains: Vec<f32>,
    /// For each row, what each action takes from the budget for one case.
    pub spends: Vec<f64>,
}

/// An action for each claim.
#[derive(Debug)]
pub(super) struct Shares {
    pub actions: Vec<u16>,
    pub spent: f64,
}

struct Allocator<'a> {
    claims: &'a Claims,
    limits: &'a Limits,
    /// For each action, what a place under its cap is worth.
    prices: &'a [f64],
    budget: Budget,
    /// For each action, the room under its cap.
    room: Vec<f64>,
    actions: Vec<u16>,
}

impl Limits {
    pub(super) fn is_free(&self, action: usize, spend: f64) -> bool {
        self.caps[action].is_none() && spend == 0.0
    }
}

impl Claims {
    pub(super) fn append(&mut self, later: Self) {
        self.positions.extend(later.positions);
        self.weights.extend(later.weights);
        self.gains.extend(later.gains);
        self.spends.extend(later.spends);
    }

    /// Each row must have an action that is free.
    pub(super) fn share(&self, limits: &Limits, seed: u64) -> Shares {
        let plain = self.allocate(limits, &vec![0.0; limits.caps.len()], seed);
        if limits.budget.is_some() || limits.caps.iter().flatten().count() < 2 {
            return plain;
        }
        // A row with a good second choice should leave a scarce action to one that has none.
        let priced = self.allocate(limits, &self.prices(limits), seed);
        let gain = |shares: &Shares| {
            let of_row = |(row, &action): (usize, &u16)| {
                self.weights[row] * self.gain(limits, row, action.into())
            };
            shares.actions.iter().enumerate().map(of_row).sum::<f64>()
        };
        if gain(&priced) > gain(&plain) { priced } else { plain }
    }

    fn gain(&self, limits: &Limits, row: usize, action: usize) -> f64 {
        self.gains[row * limits.caps.len() + action].into()
    }

    fn spend(&self, limits: &Limits, row: usize, action: usize) -> f64 {
        self.spends[row * limits.caps.len() + action]
    }

    /// Sets each capped action's price in turn so that just its cap of rows prefer it.
    fn prices(&self, limits: &Limits) -> Vec<f64> {
        let mut prices = vec![0.0; limits.caps.len()];
        for _ in 0..PRICE_ROUNDS {
            let before = prices.clone();
            for (action, cap) in
                limits.caps.iter().enumerate().filter_map(|(at, cap)| Some((at, (*cap)?)))
            {
                let margin = |row: usize| {
                    let others = (0..prices.len()).filter(|&other| other != action);
                    let best = others
                        .map(|other| self.gain(limits, row, other) - prices[other])
                        .fold(f64::MIN, f64::max);
                    (self.gain(limits, row, action) - best, self.weights[row])
                };
                let mut margins =
                    Vec::from_iter((0..self.weights.len()).map(margin).filter(|it| it.0 > 0.0));
                margins.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
                let mut taken = 0.0;
                let first_refused = margins.iter().find(|(_, weight)| {
                    taken += weight;
                    taken > cap
                });
                prices[action] = first_refused.map_or(0.0, |(margin, _)| *margin);
            }
            if prices.iter().zip(before).all(|(now, before)| now - before <= 1e-3 * now) {
                break;
            }
        }
        prices
    }

    fn allocate(&self, limits: &Limits, prices: &[f64], seed: u64) -> Shares {
        let start = |row: usize| {
            let loss = |action| match limits.is_free(action, self.spend(limits, row, action)) {
                true => -self.gain(limits, row, action),
                false => f64::INFINITY,
            };
            cheapest((0..limits.caps.len()).map(loss)) as u16
        };
        let (rows, limit) = (0..self.weights.len(), limits.budget.unwrap_or(0.0));
        let room = limits.caps.iter().map(|cap| cap.unwrap_or(f64::INFINITY)).collect();
        let actions = rows.clone().map(start).collect();
        let mut state =
            Allocator { claims: self, limits, prices, budget: Budget::new(limit), room, actions };

        let mut rng = fastrand::Rng::with_seed(seed);
        let mut step = |state: &Allocator, row: usize| {
            state
                .best_step(row)
                .map(|(priority, action)| (priority, rng.u32(..), row as u32, action as u16))
        };
        let mut steps = BinaryHeap::from_iter(rows.filter_map(|row| step(&state, row)));
        while let Some((_, _, row, action)) = steps.pop() {
            state.take(row as usize, action.into());
            steps.extend(step(&state, row as usize));
        }
        Shares { spent: state.budget.spent(), actions: state.actions }
    }
}

impl Allocator<'_> {
    fn extra_spend(&self, row: usize, action: usize) -> f64 {
        let spend = |action| self.claims.spend(self.limits, row, action);
        spend(action) - spend(self.actions[row].into())
    }

    fn fits(&self, row: usize, action: usize) -> bool {
        let weight = self.claims.weights[row];
        weight <= self.room[action] && self.budget.affords(weight * self.extra_spend(row, action))
    }

    /// Of the better actions that still fit, the one that gains most for its money, after a number
    /// that orders as that gain does.
    fn best_step(&self, row: usize) -> Option<(i32, usize)> {
        let (now, gain) =
            (usize::from(self.actions[row]), |action| self.claims.gain(self.limits, row, action));
        let priority = |action: usize| {
            let rise = gain(action) - gain(now) - self.prices[action] + self.prices[now];
            match self.extra_spend(row, action) {
                _ if self.limits.budget.is_none() => rise,
                spend if spend > 0.0 => rise / spend,
                _ => f64::INFINITY,
            }
        };
        let better = (0..self.room.len())
            .rev()
            .filter(|&action| gain(action) > gain(now) && self.fits(row, action));
        let best = better.max_by(|&a, &b| {
            priority(a).total_cmp(&priority(b)).then(gain(a).total_cmp(&gain(b)))
        })?;
        let bits = (priority(best) as f32).to_bits() as i32;
        Some((if bits < 0 { bits ^ i32::MAX } else { bits }, best))
    }

    /// Moves a row to an action, unless other rows have taken the room since.
    fn take(&mut self, row: usize, action: usize) {
        if self.fits(row, action) {
            let weight = self.claims.weights[row];
            self.budget.pay(weight * self.extra_spend(row, action));
            self.room[action] -= weight;
            self.room[usize::from(self.actions[row])] += weight;
            self.actions[row] = action as u16;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPENDS: [f64; 3] = [0.0, 1.0, 3.0];

    fn claims(rng: &mut fastrand::Rng, rows: usize, spends: [f64; 3]) -> Claims {
        let gains =
            (0..rows).flat_map(|_| [0.0, 4.0 * rng.f32() - 1.0, 8.0 * rng.f32() - 1.0]).collect();
        Claims {
            positions: (0..rows as u32).collect(),
            weights: vec![1.0; rows],
            gains,
            spends: spends.repeat(rows),
        }
    }

    fn gain(claims: &Claims, shares: &Shares) -> f32 {
        claims
            .gains
            .chunks(3)
            .zip(&shares.actions)
            .map(|(gains, &action)| gains[usize::from(action)])
            .sum()
    }

    /// The greatest gain, by dynamic programming over two whole resources that each action uses.
    fn optimum(claims: &Claims, uses: [[usize; 2]; 3], room: [usize; 2]) -> f32 {
        let mut best = vec![vec![0.0_f32; room[1] + 1]; room[0] + 1];
        for gains in claims.gains.chunks(3) {
            let with = |a: usize, b: usize| {
                let fitting =
                    uses.iter().zip(gains).filter(|(used, _)| used[0] <= a && used[1] <= b);
                fitting
                    .map(|(used, gain)| gain + best[a - used[0]][b - used[1]])
                    .fold(f32::MIN, f32::max)
            };
            best = (0..=room[0]).map(|a| (0..=room[1]).map(|b| with(a, b)).collect()).collect();
        }
        best[room[0]][room[1]]
    }

    #[test]
    fn a_budget_is_kept_and_gains_the_optimum_to_within_a_row() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for budget in (0..200).step_by(7) {
            let claims = claims(rng, 60, SPENDS);
            let shares =
                claims.share(&Limits { budget: Some(budget as f64), caps: vec![None; 3] }, 0);
            let spent: f64 = shares.actions.iter().map(|&action| SPENDS[usize::from(action)]).sum();
            assert!(spent == shares.spent && spent <= budget as f64);
            assert!(
                gain(&claims, &shares)
                    > optimum(&claims, [[0, 0], [1, 0], [3, 0]], [budget, 0]) - 3.0
            );
        }
    }

    #[test]
    fn caps_are_kept_and_gain_nearly_the_optimum() {
        let rng = &mut fastrand::Rng::with_seed(2);
        for _ in 0..20 {
            let (claims, room) = (claims(rng, 80, [0.0; 3]), [rng.usize(5..30), rng.usize(5..30)]);
            let caps = vec![None, Some(room[0] as f64), Some(room[1] as f64)];
            let shares = claims.share(&Limits { budget: None, caps }, 0);
            let given =
                [1, 2].map(|action| shares.actions.iter().filter(|&&it| it == action).count());
            assert!(given[0] <= room[0] && given[1] <= room[1]);
            assert!(
                gain(&claims, &shares) > 0.98 * optimum(&claims, [[0, 0], [1, 0], [0, 1]], room)
            );
        }
    }
}
