//! A feature cut into a few bins, and the test that a group of those bins stands for.

use crate::core::{Rule, Test, UNSEEN_LEVEL, between};
use crate::learn::bins::{from_order_key, order_key};
use crate::learn::partition::level_test;

/// Rows of the mean key added to each level before ranking it, so that rare ones sit in the middle.
const LEVEL_PRIOR: f64 = 2.0;

/// One feature's bin on each row. Bin 0 holds the blanks, and every other bin has rows.
#[derive(Debug, Clone)]
pub(in crate::learn) struct BinnedFeature {
    pub feature: usize,
    pub codes: Vec<u16>,
    bins: Bins,
}

#[derive(Debug, Clone)]
enum Bins {
    /// The lowest and highest value in each bin.
    Numbers(Vec<[f32; 2]>),
    /// The levels in each bin. The bins are ranked by their rows' mean key.
    Levels(Vec<Vec<f32>>),
}

impl BinnedFeature {
    /// A bin for each value if there are at most `most`, and else bins of about equal weight.
    pub fn of_numbers(feature: usize, values: &[f32], weights: &[f64], most: usize) -> Self {
        let numbers = values.iter().zip(0u64..).filter(|(value, _)| !value.is_nan());
        let mut sorted: Vec<u64> =
            numbers.map(|(&value, row)| u64::from(order_key(value)) << 32 | row).collect();
        sorted.sort_unstable_by_key(|entry| entry >> 32);
        let row = |entry: &u64| *entry as u32 as usize;
        let runs = || sorted.chunk_by(|a, b| a >> 32 == b >> 32);
        let sizes: Vec<f64> =
            runs().map(|run| run.iter().map(|it| weights[row(it)]).sum()).collect();

        let (mut codes, mut ranges) = (vec![0; values.len()], vec![[f32::NAN; 2]]);
        for (run, bin) in runs().zip(equal_bins(&sizes, most)) {
            let value = from_order_key((run[0] >> 32) as u32);
            ranges.resize(bin + 1, [value; 2]);
            ranges[bin][1] = value;
            run.iter().for_each(|entry| codes[row(entry)] = bin as u16);
        }
        Self { feature, codes, bins: Bins::Numbers(ranges) }
    }

    /// A bin for each level if there are at most `most`. Otherwise levels whose rows have a
    /// similar mean `key` share a bin.
    pub fn of_levels(
        feature: usize,
        values: &[f32],
        weights: &[f64],
        key: &[f64],
        most: usize,
    ) -> Self {
        // Unseen levels take entry 0.
        let entry = |level: f32| if level == UNSEEN_LEVEL { 0 } else { level as usize + 1 };
        let filled = || (0..values.len()).filter(|&row| !values[row].is_nan());
        let mut levels =
            vec![(0.0, 0.0, 0.0); filled().map(|row| entry(values[row]) + 1).max().unwrap_or(0)];
        for row in filled() {
            let (level, size, sum) = &mut levels[entry(values[row])];
            (*level, *size, *sum) =
                (values[row], *size + weights[row], *sum + weights[row] * key[row]);
        }
        let mut bin_of = vec![0; levels.len()];
        levels.retain(|&(_, size, _)| size > 0.0);
        let (size, sum) = levels.iter().fold((0.0, 0.0), |all, it| (all.0 + it.1, all.1 + it.2));
        let prior = LEVEL_PRIOR * size / values.len() as f64;
        let effect = |level: &(f32, f64, f64)| (level.2 - level.1 * sum / size) / (level.1 + prior);
        levels.sort_by(|a, b| effect(a).total_cmp(&effect(b)));

        // Bins are spaced half by weight and half by effect, so an outlying level gets its own.
        let [low, high] = [levels.first(), levels.last()].map(|level| level.map_or(0.0, effect));
        let (mut groups, mut before, mut last) = (vec![vec![f32::NAN]], 0.0, None);
        for level in &levels {
            let by_effect = (effect(level) - low) / (high - low).max(f64::MIN_POSITIVE);
            let place = f64::midpoint((before + level.1 / 2.0) / size, by_effect);
            let step = Some(((place * most as f64) as usize).min(most - 1));
            if step != last || levels.len() <= most {
                groups.push(Vec::new());
            }
            let bin = groups.len() - 1;
            groups[bin].push(level.0);
            (bin_of[entry(level.0)], before, last) = (bin as u16, before + level.1, step);
        }
        let code = |&level: &f32| if level.is_nan() { 0 } else { bin_of[entry(level)] };
        Self { feature, codes: values.iter().map(code).collect(), bins: Bins::Levels(groups) }
    }

    /// The number of bins, the blanks' included.
    pub fn bin_count(&self) -> usize {
        match &self.bins {
            Bins::Numbers(ranges) => ranges.len(),
            Bins::Levels(groups) => groups.len(),
        }
    }

    pub fn is_nominal(&self) -> bool {
        matches!(self.bins, Bins::Levels(_))
    }

    pub fn is_one_level(&self, bin: usize) -> bool {
        matches!(&self.bins, Bins::Levels(groups) if groups[bin].len() == 1)
    }

    /// The test that parts the bins `inside` from the others, and whether `inside` goes left.
    /// `sizes` is the weight of a node's rows in each bin; what it lacks follows the larger side.
    pub fn test(&self, inside: &[bool], sizes: &[f64]) -> (Test, bool) {
        let side = |wanted: bool| {
            (0..self.bin_count()).filter(move |&bin| sizes[bin] > 0.0 && inside[bin] == wanted)
        };
        let size = |wanted: bool| side(wanted).map(|bin| sizes[bin]).sum::<f64>();
        match &self.bins {
            Bins::Numbers(ranges) => {
                let left =
                    (1..ranges.len()).find(|&bin| sizes[bin] > 0.0).is_some_and(|bin| inside[bin]);
                let below = side(left).next_back().map_or(0.0, |bin| ranges[bin][1]);
                let above =
                    side(!left).find(|&bin| bin > 0).map_or(f32::INFINITY, |bin| ranges[bin][0]);
                let blank_left =
                    if sizes[0] > 0.0 { inside[0] == left } else { size(left) > size(!left) };
                let rule = Rule::AtMost(between(below, above));
                (Test { feature: self.feature as u16, rule, blank_left }, left)
            }
            Bins::Levels(groups) => {
                let levels = |wanted: bool| -> Vec<f32> {
                    side(wanted).flat_map(|bin| &groups[bin]).copied().collect()
                };
                // A test cannot list unseen levels, so their side goes right.
                let smaller = size(true) <= size(false);
                let left = smaller != levels(smaller).contains(&UNSEEN_LEVEL);
                (level_test(self.feature, &levels(left)), left)
            }
        }
    }
}

/// The bin, counted from 1, of each of a sequence of values with these weights.
fn equal_bins(sizes: &[f64], most: usize) -> Vec<usize> {
    if sizes.len() <= most {
        return (1..=sizes.len()).collect();
    }
    // A common value counts as one bin's worth, so that it does not use up the bins of the rest.
    let mut share = f64::INFINITY;
    for _ in 0..most {
        let common = sizes.iter().filter(|&&size| size > share).count().min(most - 1);
        let next =
            sizes.iter().filter(|&&size| size <= share).sum::<f64>() / (most - common) as f64;
        if next >= share || next <= 0.0 {
            break;
        }
        share = next;
    }
    let (mut before, mut last, mut bin) = (0.0, None, 0);
    let place = |&size: &f64| {
        let width = (size / share).min(1.0);
        let quantile = Some(((before + width / 2.0) as usize).min(most - 1));
        bin += usize::from(quantile != last);
        (before, last) = (before + width, quantile);
        bin
    };
    sizes.iter().map(place).collect()
}
