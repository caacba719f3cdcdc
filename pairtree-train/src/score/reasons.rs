//! Puts reason codes into words.

use std::path::Path;

use foldhash::HashMap;
use pairtree_infer::MAX_REASONS;

use super::decide;
use super::path::{DecisionPath, SplitTable};
use super::scored::Scored;
use super::wording::{When, Wording};
use crate::core::{Feature, Kind, UNSEEN_LEVEL};
use crate::model::rules::{Condition, Detail, bound, printable};
use crate::{Model, Result};

const NONE: u32 = u32::MAX;

/// The reasons for some rows' actions. Rows share their texts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reasons {
    texts: Vec<String>,
    /// For each row, indices into `texts`, and then [`NONE`].
    codes: Vec<[u32; MAX_REASONS]>,
}

impl Reasons {
    /// The texts, to which [`Self::codes`] point.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// For each row, the index of each reason's text, the strongest first.
    pub fn codes(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.codes.iter().map(|codes| &codes[..codes.iter().filter(|&&it| it != NONE).count()])
    }

    /// One row's reasons, the strongest first.
    pub fn of(&self, row: usize) -> impl Iterator<Item = &str> {
        let codes = self.codes.get(row).into_iter().flatten();
        codes.filter_map(|&code| self.texts.get(code as usize)).map(String::as_str)
    }

    pub(super) fn append(&mut self, later: Self) {
        let first = self.texts.len() as u32;
        self.codes.extend(later.codes.iter().map(|it| it.map(|code| code.saturating_add(first))));
        self.texts.extend(later.texts);
    }
}

/// Explains one model's decisions.
pub(super) struct Explainer<'m> {
    /// One for each action if each has a score of its own, and otherwise one in all.
    tables: Vec<SplitTable<'m>>,
    wording: Wording,
    /// Each numeric feature's median among the training rows, roughly.
    medians: Vec<f32>,
}

impl<'m> Explainer<'m> {
    pub(super) fn new(model: &'m Model, wording: Option<&Path>) -> Result<Self> {
        decide::need_scores(model, "--reasons")?;
        let (ensemble, actions) = (model.ensemble(), model.schema().actions.len());
        let towards = |action| {
            SplitTable::with_scores(
                ensemble,
                &ensemble.towards(action, actions, &model.training().node_costs),
            )
        };
        Ok(Self {
            tables: match ensemble.picks_action() {
                true => (0..actions).map(towards).collect(),
                false => vec![SplitTable::new(ensemble)],
            },
            wording: Wording::new(wording, model)?,
            medians: model.profile().features.iter().map(|it| it.median()).collect(),
        })
    }

    /// The reasons for each of a batch's decisions.
    pub(super) fn explain(&self, Scored { model, batch, actions, .. }: &Scored) -> Reasons {
        let rows = &batch.rows;
        let mut paths = Vec::from_iter(self.tables.iter().map(DecisionPath::new));
        let mut phrases = Phrases { texts: self.wording.texts.clone(), ..Phrases::default() };
        let explain = |(row, &action): (usize, &u16)| {
            let (path, side) = match &rows.stakes {
                _ if paths.len() > 1 => (&mut paths[usize::from(action)], 1),
                Some(stakes) if stakes.actions() > 2 => {
                    (&mut paths[0], (stakes.cheapest(row, 0.0) != usize::from(action)).into())
                }
                _ => (&mut paths[0], action),
            };
            let mut codes = [NONE; MAX_REASONS];
            if let Some(rule) = rows.forced_by(row) {
                codes[0] = rule as u32;
                return codes;
            }
            for (code, reason) in codes.iter_mut().zip(path.follow(rows, row, side)) {
                let (feature, at) = (reason.feature, usize::from(reason.feature));
                let value = rows.features[at][row];
                let own =
                    self.wording.find((feature, action), value, || self.direction(path, feature));
                *code = own.unwrap_or_else(|| {
                    let written = || batch.written(at, row);
                    phrases.of((feature, &model.schema().features[at]), value, written, path)
                });
            }
            codes
        };
        let codes = actions.iter().enumerate().map(explain).collect();
        Reasons { texts: phrases.texts, codes }
    }

    /// Whether a number pushed by being low or by being high. Where it did both, the stronger
    /// push counts, provided that the band lies on that side of the median.
    fn direction(&self, path: &DecisionPath, feature: u16) -> Option<When> {
        let ([above, at_most], median) = (path.bounds(feature), self.medians[usize::from(feature)]);
        match (above.is_finite(), at_most.is_finite()) {
            (false, true) => Some(When::Low),
            (true, false) => Some(When::High),
            (true, true) if at_most <= median && path.lean(feature) < 0 => Some(When::Low),
            (true, true) if above >= median && path.lean(feature) > 0 => Some(When::High),
            _ => None,
        }
    }
}

/// Phrases already made. Rows that were pushed alike on a feature share one.
#[derive(Default)]
struct Phrases {
    texts: Vec<String>,
    /// By feature, bounds and the bits of any number that the upper bound had to take in.
    of_numbers: HashMap<(u16, [u32; 2], Option<u64>), u32>,
    /// By feature, level and the tests that pushed.
    of_levels: HashMap<Vec<u64>, u32>,
    key: Vec<u64>,
    /// Thresholds as they are printed, by their bits.
    printed: HashMap<u32, f64>,
}

impl Phrases {
    /// `written` gives the row's number before it was rounded to `value`.
    fn of(
        &mut self,
        (index, feature): (u16, &Feature),
        value: f32,
        written: impl FnOnce() -> Option<f64>,
        path: &DecisionPath,
    ) -> u32 {
        let texts = &mut self.texts;
        let mut add = |text: String| {
            texts.push(text);
            texts.len() as u32 - 1
        };
        // The row's value is known, so a phrase needs no aside on what else would meet it.
        if feature.kind == Kind::Numeric {
            let bounds = if value.is_nan() { [f32::INFINITY; 2] } else { path.bounds(index) };
            let condition = || Condition::within(bounds);
            // A number with more digits than an `f32` holds can lie just above the printed bound.
            let mut is_beyond = |number: &f64| {
                let printed = || bound(value).parse().unwrap_or(f64::INFINITY);
                *number > *self.printed.entry(value.to_bits()).or_insert_with(printed)
            };
            let beyond = (value == bounds[1]).then(written).flatten().filter(&mut is_beyond);
            let key = (index, bounds.map(f32::to_bits), beyond.map(f64::to_bits));
            return *self.of_numbers.entry(key).or_insert_with(|| match beyond {
                Some(number) => {
                    add(condition().range(&printable(&feature.name), &number.to_string()))
                }
                None => add(condition().phrase(feature, Detail::Short).main),
            });
        }
        let is_unseen = value == UNSEEN_LEVEL;
        self.key.clear();
        self.key.extend([u64::from(index), value.to_bits().into()]);
        self.key.extend(path.level_bits(index));
        let condition = || Condition::met_by(value, path.level_tests(index));
        self.of_levels.get(&self.key).copied().unwrap_or_else(|| {
            let code = add(match is_unseen {
                true => format!("{} is unseen", printable(&feature.name)),
                false => condition().phrase(feature, Detail::Short).main,
            });
            *self.of_levels.entry(self.key.clone()).or_insert(code)
        })
    }
}
