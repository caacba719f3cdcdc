//! Puts reason codes into words.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::cap::action_named;
use super::decide;
use super::path::{DecisionPath, SplitTable};
use super::scored::Scored;
use crate::core::text::quoted;
use crate::core::{Header, Kind, Schema, UNSEEN_LEVEL};
use crate::data::read_list;
use crate::model::rules::{Condition, Detail, printable};
use crate::{Error, Model, Result};

/// Explains one model's decisions.
pub(super) struct Explainer<'m> {
    table: SplitTable<'m>,
    wording: Wording,
}

/// The user's words for a feature, under one action or under any.
type Wording = HashMap<(u16, Option<u16>), Arc<str>>;

impl<'m> Explainer<'m> {
    pub(super) fn new(model: &'m Model, wording: Option<&Path>) -> Result<Self> {
        decide::need_scores(model, "--reasons")?;
        let wording = wording.map(|path| read_wording(path, model.schema())).transpose()?;
        Ok(Self { table: SplitTable::new(model.ensemble()), wording: wording.unwrap_or_default() })
    }

    /// The reasons for each of a batch's decisions, the strongest first.
    pub(super) fn explain(&self, scored: &Scored) -> Vec<Vec<Arc<str>>> {
        let (model, rows) = (scored.model, &scored.batch.rows);
        let mut path = DecisionPath::new(&self.table, rows.features.len());
        let mut phrases = Phrases::default();
        let explain = |(row, &action): (usize, &u16)| {
            let reasons = path.follow(rows, row, action);
            let words = |feature: u16| {
                let own = |action| self.wording.get(&(feature, action)).cloned();
                own(Some(action)).or_else(|| own(None)).unwrap_or_else(|| {
                    let value = rows.features[usize::from(feature)][row];
                    phrases.of(model.schema(), feature, value, &path)
                })
            };
            reasons.iter().map(|reason| reason.feature).map(words).collect()
        };
        scored.actions.iter().enumerate().map(explain).collect()
    }
}

/// Phrases already made. Rows that were pushed alike on a feature share one, unless only one of
/// them is blank or unseen there.
#[derive(Default)]
struct Phrases {
    by_key: HashMap<Vec<u32>, Arc<str>>,
    key: Vec<u32>,
}

impl Phrases {
    fn of(&mut self, schema: &Schema, feature: u16, value: f32, path: &DecisionPath) -> Arc<str> {
        let described = &schema.features[usize::from(feature)];
        let unseen = value == UNSEEN_LEVEL && described.kind != Kind::Numeric;
        self.key.clear();
        self.key.extend([u32::from(feature), value.is_nan().into(), unseen.into()]);
        if described.kind == Kind::Numeric {
            self.key.extend(path.bounds(feature).map(f32::to_bits));
        } else {
            self.key.extend(path.pushes(feature).map(|(edge, _)| edge));
        }
        if let Some(phrase) = self.by_key.get(&self.key) {
            return Arc::clone(phrase);
        }
        // The row's value is known, so the phrase needs no aside on what else would meet it.
        let phrase = if unseen {
            format!("{} is unseen", printable(&described.name))
        } else {
            let condition = Condition::met_by(value, path.pushes(feature).map(|(_, test)| test));
            condition.phrase(described, Detail::Short).main
        };
        Arc::clone(self.by_key.entry(self.key.clone()).or_insert(phrase.into()))
    }
}

fn read_wording(path: &Path, schema: &Schema) -> Result<Wording> {
    let features = Header::of_features(&schema.features);
    let mut wording = Wording::default();
    for entry in read_list(path, "--wording", ["feature", "wording", "action"], 2)? {
        let [name, words, action] = &entry.cells;
        let refuse = |problem: String| Error::data(problem).within(&entry.place);
        let feature = features.find(name, "--wording").map_err(|it| refuse(it.to_string()))?;
        let action = (!action.is_empty()).then(|| action_named(schema, action));
        let key = (feature as u16, action.transpose().map_err(refuse)?);
        if words.is_empty() {
            return Err(refuse(format!(
                "{} has no wording; add it, or remove the line",
                quoted(name)
            )));
        }
        if wording.insert(key, words.as_str().into()).is_some() {
            return Err(refuse(format!("{} is worded twice; remove one line", quoted(name))));
        }
    }
    Ok(wording)
}
