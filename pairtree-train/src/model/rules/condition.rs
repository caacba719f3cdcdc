//! The values of a feature that pass a run of tests.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Detail, Phrase};
use crate::core::{Rule, Schema, Test};

/// The values of one feature that get through some tests. The default lets all through.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub(super) above: f32,
    pub(super) at_most: f32,
    pub(super) levels: Levels,
    pub(super) blank: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Levels {
    Only(BTreeSet<u16>),
    /// Every other level, those that training never saw included.
    Except(BTreeSet<u16>),
}

impl Default for Condition {
    fn default() -> Self {
        let levels = Levels::Except(BTreeSet::new());
        Self { above: f32::NEG_INFINITY, at_most: f32::INFINITY, levels, blank: true }
    }
}

impl Condition {
    /// What a row's `value` has in common with the others that `tests` treat alike. The tests
    /// all read one feature, and may come from several trees. It covers blanks or values, not both.
    pub fn met_by<'a>(value: f32, tests: impl IntoIterator<Item = &'a Test>) -> Self {
        if value.is_nan() {
            return Self { above: f32::INFINITY, ..Self::default() };
        }
        let mut condition = Self { blank: false, ..Self::default() };
        for test in tests {
            if test.passes(value) {
                condition = condition.passing(test);
            } else {
                condition.fail(test);
            }
        }
        condition
    }

    /// The numbers above the first bound and up to the second. If there are none, the blanks.
    pub fn within([above, at_most]: [f32; 2]) -> Self {
        Self { above, at_most, blank: above >= at_most, ..Self::default() }
    }

    /// Whether a value, coded as the schema says, meets the condition.
    pub fn holds(&self, value: f32) -> bool {
        if value.is_nan() {
            return self.blank;
        }
        let among = |codes: &BTreeSet<u16>| value >= 0.0 && codes.contains(&(value as u16));
        let level_holds = match &self.levels {
            Levels::Only(codes) => among(codes),
            Levels::Except(codes) => !among(codes),
        };
        self.above < value && value <= self.at_most && level_holds
    }

    /// Keeps the values that go right, and returns those that go left.
    ///
    /// The right side is changed in place, since its list of levels grows along a chain.
    fn divide(&mut self, test: &Test) -> Self {
        let left = self.passing(test);
        self.fail(test);
        left
    }

    fn passing(&self, test: &Test) -> Self {
        let (at_most, levels) = match &test.rule {
            Rule::AtMost(threshold) => (self.at_most.min(*threshold), self.levels.clone()),
            Rule::OneOf(codes) => {
                let left = codes.iter().copied().filter(|&code| self.holds(code.into()));
                (self.at_most, Levels::Only(left.collect()))
            }
        };
        Self { above: self.above, at_most, levels, blank: self.blank && test.blank_left }
    }

    fn fail(&mut self, test: &Test) {
        self.blank &= !test.blank_left;
        match (&test.rule, &mut self.levels) {
            (Rule::AtMost(threshold), _) => self.above = self.above.max(*threshold),
            (Rule::OneOf(codes), Levels::Except(excluded)) => excluded.extend(codes),
            (Rule::OneOf(codes), Levels::Only(kept)) => {
                for code in codes {
                    kept.remove(code);
                }
            }
        }
    }
}

/// What is known of the rows that reach a node: one condition for each feature tested so far.
#[derive(Debug, Clone, Default)]
pub struct Path {
    /// Shared, so that a split copies only the condition that it changes.
    conditions: Vec<(u16, Rc<Condition>)>,
}

impl Path {
    /// Each feature's index and condition, in the order first tested.
    pub fn conditions(&self) -> impl Iterator<Item = (usize, &Condition)> {
        self.conditions.iter().map(|(feature, condition)| (usize::from(*feature), &**condition))
    }

    /// The conditions in words.
    pub fn phrases(&self, schema: &Schema, detail: Detail) -> Vec<Phrase> {
        let conditions = self.conditions();
        conditions.map(|(at, condition)| condition.phrase(&schema.features[at], detail)).collect()
    }

    /// Goes left at a test, and returns the path that goes right.
    pub(super) fn divide(&mut self, test: &Test) -> Self {
        let known = self.conditions.iter().position(|(feature, _)| *feature == test.feature);
        let at = known.unwrap_or_else(|| {
            self.conditions.push((test.feature, Rc::default()));
            self.conditions.len() - 1
        });
        let passing = Rc::make_mut(&mut self.conditions[at].1).divide(test);
        let right = self.clone();
        self.conditions[at].1 = Rc::new(passing);
        right
    }
}
