//! A model as text for a terminal.

use super::listing::{Listed, of_leaves, strongest};
use super::summary::{self, Importance};
use crate::Model;
use crate::core::{Ensemble, Schema, words};
use crate::model::rules::Detail;

/// How the model was trained, and its rules. [`Detail::Full`] gives every tree of an ensemble.
pub fn text(model: &Model, detail: Detail) -> String {
    let facts = [summary::model, summary::data, summary::settings, summary::earnings];
    let mut blocks = vec![summary::aligned(&facts.map(|of| of(model)).concat())];
    blocks.extend(summary::headed("Costs", summary::costs(model)));
    blocks.extend(features(model, usize::MAX));
    blocks.extend(rules(model.schema(), model.ensemble(), detail));
    blocks.join("\n")
}

/// Up to `count` of the features that the model reads, the most valuable first.
pub(super) fn features(model: &Model, count: usize) -> Option<String> {
    let used = summary::importance(model);
    let heading = match used.first()?.earned {
        Some(_) => "Features, by the money that they earn on the training rows",
        None => "Features, by their splits",
    };
    let money = |used: &Importance| used.earned.map(words::money);
    let width = used.iter().filter_map(money).map(|money| money.len()).max().unwrap_or(0);
    let line = |used: &Importance| {
        let worth = money(used).map(|money| format!("{money:>width$} in "));
        (used.name.clone(), worth.unwrap_or_default() + &words::counted(used.splits, "split"))
    };
    summary::headed(heading, used.iter().take(count).map(line))
}

fn rules(schema: &Schema, ensemble: &Ensemble, detail: Detail) -> Vec<String> {
    let leaves = |tree, title: &str| numbered(title, &of_leaves(schema, ensemble, tree, detail));
    let (heading, blocks) = match (&ensemble.trees[..], detail) {
        ([tree], _) => ("Rules, with their training rows", leaves(tree, "Leaf")),
        (trees, Detail::Full) => {
            let each = |(tree, number)| leaves(tree, &format!("Tree {number}, leaf"));
            ("The rules of every tree", trees.iter().zip(1..).flat_map(each).collect())
        }
        (_, Detail::Short) => (
            "The rules that move the score most (--full prints every tree)",
            numbered("Rule", &strongest(schema, ensemble)),
        ),
    };
    [vec![format!("{heading}\n{}\n", summary::RULES_LEGEND)], blocks].concat()
}

fn numbered(title: &str, rules: &[Listed]) -> Vec<String> {
    rules
        .iter()
        .zip(1..)
        .map(|(rule, number)| format!("{title} {number}: {}", block(rule)))
        .collect()
}

fn block(Listed { conditions, tally, outcome }: &Listed) -> String {
    let positive = tally.positive.map(|share| format!(", {} positive", words::percent(share)));
    let mut block = format!("{}{}\n", tally.size(), positive.unwrap_or_default());
    for (at, phrase) in conditions.iter().enumerate() {
        block += &format!("  {:4} {phrase}\n", if at == 0 { "if" } else { "and" });
    }
    let then = if conditions.is_empty() { "always" } else { "then" };
    let colon = if outcome.money.is_empty() { "" } else { ": " };
    block + &format!("  {then} {}{colon}{}\n", outcome.verdict, outcome.money.join(", "))
}
