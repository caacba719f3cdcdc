//! Puts the infer crate's reason codes into words.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::cap::action_named;
use super::decide::{self, ROWS_FIT, Row};
use super::scored::Scored;
use crate::model::{Blob, Parts, Test};
use crate::rules::{Condition, Detail, printable};
use crate::schema::{Kind, Schema, UNSEEN_LEVEL};
use crate::table::text::quoted;
use crate::table::{Header, read_list};
use crate::{Error, Model, Result};

/// Explains one model's decisions.
pub(super) struct Explainer {
    /// The model, encoded with the part that reasons need.
    blob: Blob,
    wording: Wording,
}

/// The user's words for a feature, under one action or under any.
type Wording = HashMap<(u16, Option<u16>), Arc<str>>;

/// A split that moved a row's score towards its action.
#[derive(Clone, Copy)]
struct Push<'m> {
    test: &'m Test,
    /// The tree, and the child that the row went to.
    edge: [u32; 2],
}

impl Explainer {
    pub(super) fn new(model: &Model, wording: Option<&Path>) -> Result<Self> {
        decide::need_scores(model, "--reasons")?;
        let parts = Parts { reasons: true, actions_only: false };
        let wording = wording.map(|path| read_wording(path, model.schema())).transpose()?;
        let blob = Blob::encode(model.schema(), model.ensemble(), parts)?;
        Ok(Self { blob, wording: wording.unwrap_or_default() })
    }

    /// The reasons for each of a batch's decisions, the strongest first.
    pub(super) fn explain(&self, scored: &Scored) -> Vec<Vec<Arc<str>>> {
        let (model, rows) = (scored.model, &scored.batch.rows);
        let mut scratch = vec![0; rows.features.len()];
        let mut pushes = Vec::new();
        let mut phrases = Phrases::default();
        let explain = |(row, &action): (usize, &u16)| {
            let reasons = self.blob.device().reasons(Row(rows, row), action, &mut scratch);
            find_pushes(model, Row(rows, row), action, &mut pushes);
            let words = |feature: u16| {
                let own = |action| self.wording.get(&(feature, action)).cloned();
                own(Some(action)).or_else(|| own(None)).unwrap_or_else(|| {
                    let value = rows.features[usize::from(feature)][row];
                    phrases.of(model.schema(), feature, value, &pushes)
                })
            };
            reasons.expect(ROWS_FIT).iter().map(|reason| reason.feature).map(words).collect()
        };
        scored.actions.iter().enumerate().map(explain).collect()
    }
}

/// Lists the splits on a row's paths that pushed it towards `action`. Wording only these keeps a
/// bound that worked against the action out of the reason.
fn find_pushes<'m>(model: &'m Model, Row(rows, row): Row, action: u16, pushes: &mut Vec<Push<'m>>) {
    pushes.clear();
    for (tree, number) in model.ensemble().trees.iter().zip(0..) {
        let mut node = &tree.nodes[0];
        while let Some(split) = &node.split {
            let passes = split.test.passes(rows.features[usize::from(split.test.feature)][row]);
            let at = if passes { split.left } else { split.right };
            let child = &tree.nodes[at as usize];
            if child.score != node.score && (child.score > node.score) == (action == 1) {
                pushes.push(Push { test: &split.test, edge: [number, at] });
            }
            node = child;
        }
    }
}

/// Phrases already made. Rows that took the same edges on a feature share one, unless only one of
/// them is blank or unseen there.
#[derive(Default)]
struct Phrases {
    by_edges: HashMap<Vec<[u32; 2]>, Arc<str>>,
    key: Vec<[u32; 2]>,
}

impl Phrases {
    fn of(&mut self, schema: &Schema, feature: u16, value: f32, pushes: &[Push]) -> Arc<str> {
        let pushes = pushes.iter().filter(|push| push.test.feature == feature);
        let described = &schema.features[usize::from(feature)];
        let unseen = value == UNSEEN_LEVEL && described.kind != Kind::Numeric;
        self.key.clear();
        self.key.push([value.is_nan().into(), unseen.into()]);
        self.key.extend(pushes.clone().map(|push| push.edge));
        if let Some(phrase) = self.by_edges.get(&self.key) {
            return Arc::clone(phrase);
        }
        // The row's value is known, so the phrase needs no aside on what else would meet it.
        let phrase = if unseen {
            format!("{} is unseen", printable(&described.name))
        } else {
            let condition = Condition::met_by(value, pushes.map(|push| push.test));
            condition.phrase(described, Detail::Short).main
        };
        Arc::clone(self.by_edges.entry(self.key.clone()).or_insert(phrase.into()))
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
