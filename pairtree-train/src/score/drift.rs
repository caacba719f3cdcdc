//! How far later rows have moved from the training rows.

use serde::Serialize;

use crate::Model;
use crate::core::Rows;
use crate::model::bins::shares;
use crate::model::profile::{Distribution, as_column};

const MODERATE_PSI: f64 = 0.1;
const LARGE_PSI: f64 = 0.25;

/// How far rows have moved from the training rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Drift {
    /// The shift in the model's score.
    pub score: Shift,
    /// The features that the table has: those that the model uses first, then the largest shifts.
    pub features: Vec<FeatureDrift>,
}

/// How far one feature has moved.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FeatureDrift {
    /// The feature's name.
    pub name: String,
    /// Whether some split reads it.
    pub used: bool,
    /// The shift in its values, blanks and unseen levels included.
    #[serde(flatten)]
    pub shift: Shift,
    /// The share of the rows that are blank.
    pub blank_rate: f64,
    /// The share of the training rows that were blank.
    pub training_blank_rate: f64,
    /// The share of the rows with a level that training never saw.
    pub unseen_rate: f64,
}

/// The distance between two distributions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Shift {
    /// The population stability index: the sum over bins of `(now - then) * ln(now / then)`.
    pub psi: f64,
    /// How to read it.
    pub verdict: Verdict,
}

/// What a PSI means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Below 0.1.
    Stable,
    /// Higher, but no more than so few rows can give by chance.
    TooFewRows,
    /// From 0.1 to 0.25.
    Moderate,
    /// 0.25 or more.
    Large,
}

impl Verdict {
    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Self::Moderate | Self::Large)
    }

    /// The verdict in a word or a few.
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::TooFewRows => "too few rows to tell",
            Self::Moderate => "moderate shift",
            Self::Large => "large shift",
        }
    }
}

impl Drift {
    /// The score's shift, and then each feature's with the feature.
    pub(crate) fn shifts(&self) -> impl Iterator<Item = (Shift, Option<&FeatureDrift>)> {
        [(self.score, None)].into_iter().chain(self.features.iter().map(|it| (it.shift, Some(it))))
    }
}

/// Counts batches of rows in the bins of a model's profile.
pub(super) struct DriftMeter<'m> {
    model: &'m Model,
    rows: usize,
    features: Vec<Vec<f64>>,
    score: Vec<f64>,
}

impl<'m> DriftMeter<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        let (profile, empty) = (model.profile(), |it: &Distribution| vec![0.0; it.shares.len()]);
        let features = profile.features.iter().map(empty).collect();
        Self { model, rows: 0, features, score: empty(&profile.score) }
    }

    pub(super) fn add(&mut self, rows: &Rows, scores: &[i32]) {
        let (profile, weights) = (self.model.profile(), rows.weights.as_deref());
        self.rows += rows.len;
        for (at, values) in rows.features.iter().enumerate() {
            profile.features[at].bins.add(&mut self.features[at], values, weights);
        }
        profile.score.bins.add(&mut self.score, &as_column(scores), weights);
    }

    pub(super) fn finish(self) -> Drift {
        let (profile, used) = (self.model.profile(), self.model.ensemble().used_features());
        let sizes = [profile.sampled.into(), self.rows as f64].map(|size: f64| size.max(1.0));
        let feature = |at: usize| {
            let now = shares(&self.features[at]);
            let blank = now.len() - 1;
            let then = &profile.features[at].expected(now[blank - 1]);
            now.iter().any(|&share| share > 0.0).then(|| FeatureDrift {
                name: self.model.schema().features[at].name.clone(),
                used: used.binary_search(&at).is_ok(),
                shift: Shift::between(then, &now, sizes),
                blank_rate: now[blank],
                training_blank_rate: then[blank].into(),
                unseen_rate: now[blank - 1],
            })
        };
        let mut features: Vec<_> = (0..self.features.len()).filter_map(feature).collect();
        features.sort_by(|a, b| b.used.cmp(&a.used).then(b.shift.psi.total_cmp(&a.shift.psi)));
        Drift {
            score: Shift::between(&profile.score.shares, &shares(&self.score), sizes),
            features,
        }
    }
}

impl Shift {
    fn between(then: &[f32], now: &[f64], [sampled, rows]: [f64; 2]) -> Self {
        // An empty bin would make the sum infinite, so it counts as half a row.
        let floor = 0.5 / sampled.min(rows);
        let pairs = then.iter().zip(now).map(|(&then, &now)| (f64::from(then), now));
        let term = |(then, now): (f64, f64)| {
            let (then, now) = (then.max(floor), now.max(floor));
            (now - then) * libm::log(now / then)
        };
        let psi = pairs.clone().map(term).sum();

        // With no drift, the PSI is chi-squared times this factor. The bound is near its 99.9%.
        let freedom = pairs.filter(|(then, now)| then + now > 0.0).count().saturating_sub(1) as f64;
        let chance = (1.0 / sampled + 1.0 / rows) * (freedom + 4.0 * (2.0 * freedom).sqrt() + 4.0);
        let verdict = match psi {
            ..MODERATE_PSI => Verdict::Stable,
            _ if psi <= chance => Verdict::TooFewRows,
            ..LARGE_PSI => Verdict::Moderate,
            _ => Verdict::Large,
        };
        Self { psi, verdict }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_is_the_usual_one() {
        let shift = Shift::between(&[0.5, 0.5, 0.0], &[0.7, 0.3, 0.0], [4000.0; 2]);
        assert!((shift.psi - 0.2 * (1.4_f64.ln() - 0.6_f64.ln())).abs() < 1e-12);
        assert_eq!(shift.verdict, Verdict::Moderate);
        let emptied = Shift::between(&[0.5, 0.5], &[1.0, 0.0], [4000.0; 2]);
        assert!(emptied.psi.is_finite() && emptied.verdict == Verdict::Large);
    }

    #[test]
    fn a_small_file_raises_no_false_alarm() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut alarms = 0;
        for rows in (1..400).cycle().take(1000) {
            let mut now = [0.0; 10];
            (0..rows).for_each(|_| now[rng.usize(..10)] += 1.0 / f64::from(rows));
            let Shift { verdict, .. } = Shift::between(&[0.1; 10], &now, [4096.0, rows.into()]);
            alarms += u32::from(matches!(verdict, Verdict::Moderate | Verdict::Large));
        }
        assert!(alarms <= 3, "{alarms}");
    }
}
