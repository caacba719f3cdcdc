//! Chooses the rows that get a capped action.

/// The rows that would gain from the action.
#[derive(Debug, Default)]
pub(super) struct Ranking {
    /// Expected gain for each unit of the cap, and the row's position in the table.
    candidates: Vec<(f32, u32)>,
    /// What each row uses up. It ends after the last that is not 1.
    prices: Vec<f64>,
}

/// A row that stands for `weight` cases, each of which gains `gain` and uses up `spend`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub(super) position: u32,
    pub(super) gain: f64,
    pub(super) spend: f64,
    pub(super) weight: f64,
}

/// The candidates that fit under a cap.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Selection {
    /// By position, up to the last candidate.
    pub(super) chosen: Vec<bool>,
    /// How much of the cap they use.
    pub(super) used: f64,
    pub(super) tie: Option<Tie>,
}

/// Rows of equal priority, among which the cap ran out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Tie {
    /// How many rows tie.
    pub rows: u64,
    /// How many of them were drawn.
    pub chosen: u64,
}

impl Ranking {
    /// Adds a row that lies after those already added.
    pub(super) fn push(&mut self, Candidate { position, gain, spend, weight }: Candidate) {
        let priority = if spend > 0.0 { gain / spend } else { f64::INFINITY };
        self.candidates.push((priority as f32, position));
        if spend * weight != 1.0 {
            self.prices.resize(position as usize, 1.0);
            self.prices.push(spend * weight);
        }
    }

    /// Takes the candidates from the best down, passing over any that no longer fits.
    pub(super) fn select(self, limit: f64, seed: u64) -> Selection {
        let Self { mut candidates, prices } = self;
        let mut chosen = vec![false; candidates.last().map_or(0, |last| last.1 as usize + 1)];
        candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut budget = Budget::new(limit);
        let mut tie = None;
        for equals in candidates.chunk_by_mut(|a, b| a.0 == b.0) {
            rng.shuffle(equals);
            let mut drawn = 0;
            for &(_, position) in &*equals {
                let fits = budget.pay(*prices.get(position as usize).unwrap_or(&1.0));
                chosen[position as usize] = fits;
                drawn += u64::from(fits);
            }
            let rows = equals.len() as u64;
            tie = tie.or((0 < drawn && drawn < rows).then_some(Tie { rows, chosen: drawn }));
        }
        Selection { chosen, used: budget.spent(), tie }
    }
}

/// Adds with Kahan's correction, so that 100 pays for exactly a thousand rows at 0.1.
pub(super) struct Budget {
    limit: f64,
    spent: f64,
    rounding: f64,
}

impl Budget {
    pub(super) fn new(limit: f64) -> Self {
        Self { limit, spent: 0.0, rounding: 0.0 }
    }

    pub(super) fn spent(&self) -> f64 {
        self.spent.min(self.limit)
    }

    pub(super) fn affords(&self, price: f64) -> bool {
        // The margin covers only the error of holding a decimal price in binary.
        self.spent + (price - self.rounding) <= self.limit * (1.0 + 2.0 * f64::EPSILON)
    }

    pub(super) fn pay(&mut self, price: f64) -> bool {
        let (corrected, fits) = (price - self.rounding, self.affords(price));
        let total = self.spent + corrected;
        if fits {
            self.rounding = (total - self.spent) - corrected;
            self.spent = total;
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(rows: impl IntoIterator<Item = [f64; 3]>, limit: f64, seed: u64) -> Selection {
        let mut ranking = Ranking::default();
        for (position, [gain, spend, weight]) in (0..).zip(rows) {
            ranking.push(Candidate { position, gain, spend, weight });
        }
        ranking.select(limit, seed)
    }

    fn count(chosen: &[bool]) -> usize {
        chosen.iter().filter(|&&chosen| chosen).count()
    }

    #[test]
    fn a_tie_is_drawn_by_lot_and_reported() {
        let rows = || (0..530).map(|row| [if row < 500 { 1.0 } else { 2.0 }, 1.0, 1.0]);
        let selection = select(rows(), 130.0, 0);
        assert_eq!(selection.tie, Some(Tie { rows: 500, chosen: 100 }));
        assert_eq!(count(&selection.chosen[500..]), 30);
        assert!((35..65).contains(&count(&selection.chosen[..250])));
        assert_eq!(selection, select(rows(), 130.0, 0));
        assert_ne!(selection, select(rows(), 130.0, 1));
    }

    #[test]
    fn decimal_prices_fill_a_budget_exactly() {
        for (price, budget, rows) in [(0.1, 0.3, 3), (0.1, 100.0, 1000), (0.07, 700.0, 10_000)] {
            let selection = select(vec![[1.0, price, 1.0]; 20_000], budget, 0);
            assert_eq!((count(&selection.chosen), selection.used <= budget), (rows, true));
        }
    }

    #[test]
    fn it_takes_what_picking_the_best_affordable_row_each_time_would() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let row = |_| [rng.f64() + 0.1, rng.u8(1..4).into(), rng.u8(1..3).into()];
            let rows: Vec<[f64; 3]> = (0..30).map(row).collect();
            let limit = f64::from(rng.u8(..120));
            let (mut chosen, mut left) = (vec![false; rows.len()], limit);
            while let Some(best) = (0..rows.len())
                .filter(|&at| !chosen[at] && rows[at][1] * rows[at][2] <= left)
                .max_by(|&a, &b| (rows[a][0] / rows[a][1]).total_cmp(&(rows[b][0] / rows[b][1])))
            {
                chosen[best] = true;
                left -= rows[best][1] * rows[best][2];
            }
            assert_eq!(select(rows, limit, 0), Selection { chosen, used: limit - left, tie: None });
        }
    }

    #[test]
    fn a_free_row_needs_no_budget() {
        assert_eq!(select([[9.0, 1.0, 1.0], [0.1, 0.0, 1.0]], 0.0, 0).chosen, [false, true]);
    }
}
