//! Which of a table's rows a model was trained on, known by their content.

use super::input::ScanSummary;
use super::scored::Scored;
use crate::Model;
use crate::model::row_keys::KeySet;

/// Finds one model's training rows. It finds none if the model keeps no keys of them.
pub(super) struct Recogniser(Option<KeySet>);

/// How many rows with an outcome could be told apart, and how many of them matched.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Overlap {
    judged: u64,
    matched: u64,
}

impl Recogniser {
    /// With `holdout`, the rows are known to be fresh.
    pub(super) fn new(model: &Model, holdout: bool) -> Self {
        Self(model.row_keys().filter(|_| !holdout).map(|keys| keys.decode()))
    }

    pub(super) fn is_active(&self) -> bool {
        self.0.is_some()
    }

    /// For each row, whether it may be a training row.
    pub(super) fn suspects(&self, Scored { batch, .. }: &Scored) -> (Vec<bool>, Overlap) {
        let mut overlap = Overlap::default();
        let Some(keys) = self.0.as_ref().filter(|_| batch.labelled.contains(&true)) else {
            return (vec![false; batch.rows.len], overlap);
        };
        let suspect = |(key, &labelled): (u64, &bool)| {
            let found = if labelled { keys.holds(key) } else { return false };
            overlap +=
                Overlap { judged: found.is_some().into(), matched: (found == Some(true)).into() };
            found != Some(false)
        };
        (batch.rows.content_keys().into_iter().zip(&batch.labelled).map(suspect).collect(), overlap)
    }

    /// How many training rows there were: none, if fresh rows could match as often by chance.
    pub(super) fn count(&self, overlap: Overlap, scanned: &ScanSummary) -> u64 {
        match &self.0 {
            Some(keys) if !scanned.summary.is_training_file => {
                let (by_chance, matched) =
                    (keys.chance * overlap.judged as f64, overlap.matched as f64);
                let is_clear = matched > 1.0 + 2.0 * by_chance + 3.0 * by_chance.sqrt();
                if is_clear { ((matched / keys.share) as u64).min(scanned.rows) } else { 0 }
            }
            _ => scanned.training_rows,
        }
    }
}

impl std::ops::AddAssign for Overlap {
    fn add_assign(&mut self, more: Self) {
        self.judged += more.judged;
        self.matched += more.matched;
    }
}
