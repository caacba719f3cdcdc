//! An evaluation or a comparison as JSON. A key whose figure does not apply is null.

use serde_json::{Map, Value, json};

use super::compare::{Change, Comparison, GroupChange};
use super::evaluate::{Evaluation, Group};
use super::summary::changed;
use super::tally::{Cell, Figures};

impl Evaluation {
    /// The object that `evaluate --json` prints.
    pub fn json(&self) -> Value {
        let name = |action: u16| &self.actions[usize::from(action)];
        let outcome = self.overall.outcome.as_ref();
        let cell = |&Cell { label, action, rows, cost }: &Cell| {
            let [label, action] = [label, action].map(name);
            json!({"label": label, "action": action, "rows": rows, "cost": cost})
        };
        let group = |Group { name, figures: own }: &Group| {
            merged(json!({"name": name}), figures(own, &self.actions))
        };
        let rest = json!({
            "savings_interval": self.interval,
            "baseline_action": outcome.map(|_| name(self.baseline_action)),
            "training_rows": self.training_rows,
            "confusion": outcome.map(|known| known.confusion.iter().map(cell).collect::<Value>()),
            "cap": self.cap.as_ref().map(|(capped, earned)| merged(json!(capped), json!(earned))),
            "by": self.by,
            "groups": self.groups.iter().map(group).collect::<Value>(),
            "drift": self.drift,
        });
        merged(figures(&self.overall, &self.actions), rest)
    }
}

impl Comparison {
    /// The object that `compare --json` prints.
    pub fn json(&self) -> Value {
        let change = |&Change { from, to, rows, saved, expected }: &Change| {
            let [from, to] = [from, to].map(|action| &self.actions[usize::from(action)]);
            json!({"from": from, "to": to, "rows": rows, "saved": saved, "expected": expected})
        };
        let changes = |changes: &[Change], saved| {
            let list: Value = changes.iter().map(change).collect();
            json!({"changed": changed(changes), "changes": list, "saved": saved})
        };
        let group = |it: &GroupChange| {
            merged(json!({"name": it.name, "rows": it.rows}), changes(&it.changes, it.saved))
        };
        let side = |at: usize| {
            let rest = json!({"training_rows": self.training_rows[at], "cap": self.caps[at]});
            merged(figures(&self.figures[at], &self.actions), rest)
        };
        let rest = json!({
            "saved_interval": self.interval,
            "old": side(0),
            "new": side(1),
            "by": self.by,
            "groups": self.groups.iter().map(group).collect::<Value>(),
        });
        let head =
            merged(json!({"rows": self.figures[1].rows}), changes(&self.changes, self.saved));
        merged(head, rest)
    }
}

fn figures(figures: &Figures, actions: &[String]) -> Value {
    let outcome = figures.outcome.as_ref();
    let money = outcome.map(|known| known.money);
    let known_rows = outcome.map(|known| known.rows);
    let rate = |(&action, &rate): (&u16, &f64)| (actions[usize::from(action)].clone(), rate.into());
    json!({
        "rows": known_rows.unwrap_or(figures.rows),
        "unlabelled_rows": figures.rows - known_rows.unwrap_or(0),
        "weight": outcome.map_or(figures.weight, |known| known.weight),
        "cost": money.map(|money| money.cost),
        "baseline_cost": money.map(|money| money.baseline),
        "saved": money.map(|money| money.saved()),
        "savings": money.and_then(|money| money.savings()),
        "mistakes": outcome.map(|known| known.mistakes),
        "mistake_cost": outcome.map(|known| known.mistake_cost),
        "test_cost": outcome.and_then(|known| known.test_cost),
        "action_rates": figures.action_rates.iter().map(rate).collect::<Map<_, _>>(),
    })
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
