//! How well a model's scores order the outcomes, and how well its probabilities match them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::decide;
use super::interval::{Interval, Rate};
use super::scored::Scored;
use crate::core::{Decide, Scale};

const BANDS: f64 = 10.0;
/// With more distinct scores than this, neighbours count as tied.
const MOST_SCORES: usize = 1 << 16;
/// Probabilities that agree in all but these last bits of an `f32` share a band.
const DROPPED_BITS: u32 = 14;
const ROC_POINTS: f64 = 200.0;

/// The statistics of the rows with a label, by weight. Those that do not apply are `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Statistics {
    /// The chance that a positive row scores above a negative one; a tie counts half.
    pub auc: Option<f64>,
    /// `2 * auc - 1`.
    pub gini: Option<f64>,
    /// The widest gap between the two classes' cumulative distributions of the score.
    pub ks: Option<f64>,
    /// The mean squared error of the probability.
    pub brier: Option<f64>,
    /// Up to ten bands of the probability, the lowest first.
    pub calibration: Option<Vec<CalibrationBand>>,
    /// The shares of the negative and of the positive rows above each of some scores.
    #[serde(skip)]
    pub(crate) roc: Vec<[f64; 2]>,
}

/// Rows with like probabilities.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CalibrationBand {
    /// The lowest probability among them.
    pub low: f64,
    /// The highest.
    pub high: f64,
    /// Their weight.
    pub rows: f64,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that is positive.
    pub observed: f64,
    /// The 95% interval of that share.
    pub observed_interval: Interval,
}

/// What a model makes of a row's chance of being positive.
#[derive(Debug, Clone, Copy)]
pub(super) struct Risk {
    rank: Option<i32>,
    probability: Option<f64>,
}

#[derive(Debug, Default)]
pub(super) struct RiskMeter {
    /// The weight of each class, by the rank without its last `shift` bits.
    classes: HashMap<i32, [f64; 2]>,
    shift: u32,
    bands: HashMap<u32, BandSums>,
    squared_error: f64,
}

#[derive(Debug, Clone, Copy)]
struct BandSums {
    range: [f64; 2],
    predicted: f64,
    observed: Rate,
}

/// Each row's risk. A fixed model's probability is the rate that training found in the row's leaf
/// or, for a sum of trees, in the row's band of scores. `leaves` has each row's node of a lone tree.
pub(super) fn of_rows(Scored { model, scores, .. }: &Scored, leaves: Option<&[u32]>) -> Vec<Risk> {
    let (ensemble, has_rates) = (model.ensemble(), model.recipe().label.is_some());
    let has_scores = matches!(
        ensemble.scale,
        Scale::Gain { .. } | Scale::Odds { .. } | Scale::Probability { .. }
    );
    let risk = |(row, &score): (usize, &i32)| {
        let probability = match leaves {
            _ if model.schema().decide == Decide::PerRow => decide::probability(model, score),
            Some(leaves) if has_rates => {
                let totals = &ensemble.trees[0].nodes[leaves[row] as usize].totals;
                Some((totals.positives / totals.rows.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0))
            }
            _ => model.rates().of_score(score).filter(|_| has_scores),
        };
        let rank = if has_scores { Some(score) } else { probability.map(|it| (it * 1e9) as i32) };
        Risk { rank, probability }
    };
    scores.iter().enumerate().map(risk).collect()
}

impl RiskMeter {
    pub(super) fn add(&mut self, risk: Risk, weight: f64, positive: bool) {
        if let Some(rank) = risk.rank {
            self.classes.entry(rank >> self.shift).or_default()[usize::from(positive)] += weight;
        }
        while self.classes.len() > MOST_SCORES {
            self.shift += 1;
            for (rank, [negative, positive]) in std::mem::take(&mut self.classes) {
                let sums = self.classes.entry(rank >> 1).or_default();
                *sums = [sums[0] + negative, sums[1] + positive];
            }
        }
        if let Some(probability) = risk.probability {
            self.squared_error += weight * (probability - f64::from(positive)).powi(2);
            let (range, mut observed) = ([probability; 2], Rate::default());
            observed.add(weight, positive);
            let row = BandSums { range, predicted: weight * probability, observed };
            let key = (probability as f32).to_bits() >> DROPPED_BITS;
            self.bands.entry(key).and_modify(|sums| sums.merge(row)).or_insert(row);
        }
    }

    pub(super) fn finish(self) -> Statistics {
        let steps = Vec::from_iter(BTreeMap::from_iter(self.classes).into_values().rev());
        let whole = [0, 1].map(|class| steps.iter().map(|step| step[class]).sum::<f64>());
        let (mut area, mut gap, mut at, mut roc) = (0.0, 0.0, [0.0; 2], vec![[0.0; 2]]);
        for step in steps {
            let next = [0, 1].map(|class| at[class] + step[class] / whole[class]);
            area += (next[0] - at[0]) * (next[1] + at[1]) / 2.0;
            (gap, at) = (f64::max(gap, (next[1] - next[0]).abs()), next);
            let [x, y] = roc[roc.len() - 1];
            roc.extend(Some(at).filter(|_| at[0] - x + at[1] - y >= 2.0 / ROC_POINTS));
        }
        roc.push([1.0; 2]);
        let auc = Some(area).filter(|_| whole[0] > 0.0 && whole[1] > 0.0);
        let steps = Vec::from_iter(BTreeMap::from_iter(self.bands).into_values());
        let weight: f64 = steps.iter().map(|step| step.observed.whole).sum();
        Statistics {
            auc,
            gini: auc.map(|auc| 2.0 * auc - 1.0),
            ks: auc.map(|_| gap),
            brier: (weight > 0.0).then(|| self.squared_error / weight),
            calibration: (weight > 0.0).then(|| calibration(&steps, weight)),
            roc: auc.map(|_| roc).unwrap_or_default(),
        }
    }
}

/// Merges steps, which rise, into the tenth of the weight that holds their middle.
fn calibration(steps: &[BandSums], weight: f64) -> Vec<CalibrationBand> {
    let (mut bands, mut below) = (BTreeMap::<u8, BandSums>::new(), 0.0);
    for &step in steps {
        let band = (BANDS * (below + step.observed.whole / 2.0) / weight).min(BANDS - 1.0);
        bands.entry(band as u8).and_modify(|sums| sums.merge(step)).or_insert(step);
        below += step.observed.whole;
    }
    let band = |BandSums { range: [low, high], predicted, observed }| {
        Some(CalibrationBand {
            low,
            high,
            rows: observed.whole,
            predicted: predicted / observed.whole,
            observed: observed.value()?,
            observed_interval: observed.interval()?,
        })
    };
    bands.into_values().filter_map(band).collect()
}

impl BandSums {
    fn merge(&mut self, other: Self) {
        self.range = [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])];
        self.predicted += other.predicted;
        self.observed += other.observed;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn very_many_scores_keep_their_order_in_bounded_memory() {
        let (mut meter, rows) = (RiskMeter::default(), 3 * MOST_SCORES as i32);
        for rank in 0..rows {
            let positive = rank >= rows / 2 && rank % 2 == 0;
            meter.add(Risk { rank: Some(rank - rows / 3), probability: None }, 1.0, positive);
        }
        assert!(meter.classes.len() <= MOST_SCORES);
        let Statistics { auc, ks, .. } = meter.finish();
        assert!((auc.unwrap() - 5.0 / 6.0).abs() < 1e-4 && (ks.unwrap() - 2.0 / 3.0).abs() < 1e-4);
    }
}
