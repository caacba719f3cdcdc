//! The user's own words for reasons, each used only on rows that it is true of.

use std::path::Path;

use foldhash::HashMap;

use super::cap::action_named;
use super::decide;
use crate::core::text::{fold, listed, quoted};
use crate::core::{Feature, Header, Kind, Rule};
use crate::data::read_list;
use crate::model::rules::printable;
use crate::{Error, Model, Result};

/// The rows that a line of wording is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum When {
    /// Those with this level or number, as the bits of its `f32`.
    Value(u32),
    Blank,
    /// Those pushed because the number is low.
    Low,
    High,
    Any,
}

/// The lines of a `--wording` file.
#[derive(Debug, Default)]
pub(crate) struct Wording {
    /// The first are those of the model's force rules, in order.
    pub texts: Vec<String>,
    /// By feature, action and rows: an index into `texts`.
    lines: HashMap<(u16, Option<u16>, When), u32>,
}

impl Wording {
    /// The lines of a file, if one is given.
    pub(crate) fn new(path: Option<&Path>, model: &Model) -> Result<Self> {
        path.map_or_else(|| Ok(Self::of_rules(model)), |path| Self::read(path, model))
    }

    /// No lines, so that each force rule's reason is its condition.
    fn of_rules(model: &Model) -> Self {
        let texts = model.recipe().forced.iter().map(|(_, text)| printable(text).into()).collect();
        Self { texts, ..Self::default() }
    }

    fn read(path: &Path, model: &Model) -> Result<Self> {
        let (schema, mut wording) = (model.schema(), Self::of_rules(model));
        let features = Header::of_features(&schema.features);
        for entry in read_list(path, "--wording", ["feature", "wording", "action", "when"], 2)? {
            let [name, words, action, when] = &entry.cells;
            let refuse = |problem: String| Error::data(problem).within(&entry.place);
            let is_named = |text: &String| {
                text.split_whitespace().collect::<String>()
                    == name.split_whitespace().collect::<String>()
            };
            let rule = model.recipe().forced.iter().position(|(_, text)| is_named(text));
            if let Some(rule) = rule.filter(|_| !words.is_empty()) {
                wording.texts[rule].clone_from(words);
                continue;
            }
            let feature = features.find(name, "--wording").map_err(|it| refuse(it.to_string()))?;
            let action = (!action.is_empty()).then(|| action_named(schema, action));
            let (action, name) = (action.transpose().map_err(refuse)?, quoted(name));
            if words.is_empty() {
                return Err(refuse(format!("{name} has no wording; add it, or remove the line")));
            }
            let when = match (when.as_str(), directions(model, feature as u16, action)) {
                ("", [true, true]) => Err(format!(
                    "the model gives {name} as a reason both where it is low and where it is high; \
                     add a column `when`, with a line for `low` and one for `high`, or with `any` \
                     if the words are true either way"
                )),
                ("", [true, false]) => Ok(When::Low),
                ("", [false, true]) => Ok(When::High),
                ("", [false, false]) => Ok(When::Any),
                _ => When::parse(when, entry.numbers[3], &schema.features[feature]),
            };
            let key = (feature as u16, action, when.map_err(refuse)?);
            if wording.lines.insert(key, wording.texts.len() as u32).is_some() {
                return Err(refuse(format!("{name} is worded twice; remove one line")));
            }
            wording.texts.push(words.clone());
        }
        Ok(wording)
    }

    /// The lines for a feature under an action, in the order in which [`Self::find`] tries them.
    pub(crate) fn lines(&self, (feature, action): (u16, u16)) -> Vec<(When, &str)> {
        let applies = |(of, under, _): &(u16, Option<u16>, When)| {
            *of == feature && under.is_none_or(|it| it == action)
        };
        let mut lines = Vec::from_iter(self.lines.iter().filter(|(key, _)| applies(key)));
        lines.sort_by_key(|((_, under, when), _)| (under.is_none(), *when));
        lines.into_iter().map(|(key, &text)| (key.2, &*self.texts[text as usize])).collect()
    }

    /// The text for a row with this value. `direction` says whether a number counts as low or high.
    pub(super) fn find(
        &self,
        (feature, action): (u16, u16),
        value: f32,
        direction: impl FnOnce() -> Option<When>,
    ) -> Option<u32> {
        if self.lines.is_empty() {
            return None;
        }
        let cases = match value.is_nan() {
            true => [Some(When::Blank), None, Some(When::Any)],
            false => [Some(When::Value(value.to_bits())), direction(), Some(When::Any)],
        };
        let line =
            |action| cases.iter().find_map(|&when| self.lines.get(&(feature, action, when?)));
        line(Some(action)).or_else(|| line(None)).copied()
    }
}

impl When {
    fn parse(text: &str, number: f64, feature: &Feature) -> Result<Self, String> {
        let folded = fold(text);
        let choices = match (&*folded, &feature.kind) {
            ("any", _) => return Ok(Self::Any),
            ("blank", _) => return Ok(Self::Blank),
            (_, Kind::Nominal(levels)) => match levels.iter().position(|it| fold(it) == folded) {
                Some(code) => return Ok(Self::Value((code as f32).to_bits())),
                None => format!("a level ({})", listed(levels)),
            },
            ("low", _) => return Ok(Self::Low),
            ("high", _) => return Ok(Self::High),
            _ if number.is_finite() => return Ok(Self::Value((number as f32).to_bits())),
            _ => "low, high, a number".into(),
        };
        let (text, name) = (quoted(text), quoted(&feature.name));
        Err(format!("`when` is {text}, but for {name} it must be {choices}, blank or any"))
    }
}

/// Whether a low value of a feature, and whether a high one, can be a reason for `action`, or for
/// any action.
fn directions(model: &Model, feature: u16, action: Option<u16>) -> [bool; 2] {
    let (trees, mut found) = (&model.ensemble().trees, [false; 2]);
    for tree in trees {
        // Whether a row at each node can end with the action. In a sum, any row can.
        let mut can_end = vec![true; tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate().rev() {
            let Some(split) = &node.split else {
                let own = decide::fixed_action(model, node.score).filter(|_| trees.len() == 1);
                can_end[at] = own.zip(action).is_none_or(|(own, action)| own == action);
                continue;
            };
            let children = [split.left, split.right].map(|child| child as usize);
            can_end[at] = children.iter().any(|&child| can_end[child]);
            let is_cut =
                matches!(split.test.rule, Rule::AtMost(threshold) if threshold.is_finite());
            for (side, child) in children.into_iter().enumerate() {
                let credit = tree.nodes[child].score - node.score;
                let is_towards = action.is_none_or(|it| (it != 0) == (credit > 0));
                let pushes = credit != 0 && is_towards || model.schema().actions.len() > 2;
                found[side] |= is_cut && split.test.feature == feature && pushes && can_end[child];
            }
        }
    }
    found
}
