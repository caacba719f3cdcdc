//! The swap set: the rows whose action differs between two policies, and what that is worth.

use std::collections::BTreeMap;

use serde::Serialize;

use super::groups::Merge;
use super::interval::{Bootstrap, Interval, Rate};
use super::totals::Decision;

/// Among some rows, those whose action changes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SwapSet<Rows = f64> {
    /// All the rows: their weight in a group, and their number in a whole table.
    pub rows: Rows,
    /// The rows whose action changes, by weight.
    pub changed: f64,
    /// Those rows, by old and new action.
    pub changes: Vec<Change>,
    /// The old policy's cost less the new one's, where outcomes are known.
    pub saved: Option<f64>,
}

/// The rows that go from one action to another.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    /// The old policy's action.
    pub from: String,
    /// The new model's action.
    pub to: String,
    /// The rows, by weight.
    pub rows: f64,
    /// The share of them that is positive, where labels are known.
    pub positive_rate: Option<f64>,
    /// What the new model saves on them, where outcomes are known.
    pub saved: Option<f64>,
    /// What the new model expects its action to save on them.
    pub expected: f64,
}

/// Sums by old and new action, be they the same or not.
#[derive(Debug, Default)]
pub(super) struct SwapSums(BTreeMap<[u16; 2], ChangeSums>);

#[derive(Debug, Default)]
struct ChangeSums {
    weight: f64,
    positives: Rate,
    saved: Option<f64>,
    expected: f64,
}

/// The swap set of a whole table, with the interval of its money.
#[derive(Debug, Default)]
pub(super) struct SwapMeter {
    sums: SwapSums,
    bootstrap: Bootstrap,
    known_weight: f64,
    differs: bool,
}

/// What the new decision saves on a row, if the row's outcome is known.
fn saved(old: &Decision, new: &Decision) -> Option<f64> {
    new.label.map(|_| (old.cost + old.tests) - (new.cost + new.tests))
}

impl SwapMeter {
    pub(super) fn add(&mut self, old: &Decision, new: &Decision) {
        self.sums.add(old, new);
        self.differs |= old.action != new.action || old.tests != new.tests;
        if let Some(saved) = saved(old, new) {
            self.known_weight += new.weight;
            self.bootstrap.add(new.group, [saved, new.weight], new.stake);
        }
    }

    /// The swap set, and the interval of what it saves or why there is none.
    pub(super) fn finish(self, actions: &[String]) -> (SwapSet, Result<Interval, &'static str>) {
        let interval = self.bootstrap.interval(|sums| Some(sums[0] * self.known_weight / sums[1]));
        let exact = |found| if self.differs { found } else { Interval { low: 0.0, high: 0.0 } };
        (self.sums.finish(actions), interval.map(exact))
    }
}

impl SwapSums {
    pub(super) fn add(&mut self, old: &Decision, new: &Decision) {
        let mut positives = Rate::default();
        new.positive.inspect(|&positive| positives.add(new.weight, positive));
        let (weight, saved, expected) = (new.weight, saved(old, new), new.weight * new.gain);
        self.take([old.action, new.action], ChangeSums { weight, positives, saved, expected });
    }

    fn take(&mut self, actions: [u16; 2], more: ChangeSums) {
        let sums = self.0.entry(actions).or_default();
        sums.weight += more.weight;
        sums.positives += more.positives;
        sums.expected += more.expected;
        more.saved.inspect(|saved| *sums.saved.get_or_insert(0.0) += saved);
    }

    pub(super) fn finish(self, actions: &[String]) -> SwapSet {
        let change = |(pair, sums): ([u16; 2], ChangeSums)| {
            let [from, to] = pair.map(|action| actions[usize::from(action)].clone());
            let ChangeSums { weight: rows, positives, saved, expected } = sums;
            Change { from, to, rows, positive_rate: positives.value(), saved, expected }
        };
        let mut changes: Vec<Change> = self.0.into_iter().map(change).collect();
        let weight = |changes: &[Change]| changes.iter().fold(0.0, |sum, change| sum + change.rows);
        let rows = weight(&changes);
        let saved = changes.iter().filter_map(|change| change.saved).reduce(|a, b| a + b);
        changes.retain(|change| change.from != change.to);
        SwapSet { rows, changed: weight(&changes), changes, saved }
    }
}

impl Merge for SwapSums {
    fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(actions, more)| self.take(actions, more));
    }
}
