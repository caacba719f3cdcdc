//! A model as text for a terminal.

use super::outcome::{Tally, Verdict};
use super::strongest::strongest;
use super::summary::{self, Importance};
use crate::model::{Ensemble, Tree};
use crate::rules::{Detail, Path, leaves};
use crate::schema::Schema;
use crate::{Model, words};

/// How many of an ensemble's rules stand for it.
const STRONGEST_RULES: usize = 12;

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
    let intro = |text: &str| vec![format!("{text}\n{}\n", summary::RULES_LEGEND)];
    let view = View { schema, ensemble, detail };
    match (&ensemble.trees[..], detail) {
        ([tree], _) => {
            [intro("Rules, with their training rows"), view.leaves(tree, "Leaf")].concat()
        }
        (trees, Detail::Full) => {
            let each = |(tree, number)| view.leaves(tree, &format!("Tree {number}, leaf"));
            let all = trees.iter().zip(1..).flat_map(each).collect();
            [intro("Rules, with their training rows"), all].concat()
        }
        (_, Detail::Short) => {
            let heading = "The rules that move the score most (--full prints every tree)";
            [intro(heading), view.strongest()].concat()
        }
    }
}

struct View<'a> {
    schema: &'a Schema,
    ensemble: &'a Ensemble,
    detail: Detail,
}

impl View<'_> {
    fn leaves(&self, tree: &Tree, title: &str) -> Vec<String> {
        let block = |((at, path), number): ((usize, Path), u32)| {
            let verdict = Verdict::of(&tree.nodes[at], self.ensemble);
            let tally = Tally::of(&tree.nodes[at], &tree.nodes[0], self.ensemble);
            let mut then = verdict.words(self.schema);
            let money = tally.money(verdict, self.schema);
            if !money.is_empty() {
                then += &format!(": {}", money.join(", "));
            }
            self.rule(&format!("{title} {number}"), &tally, &path, &then)
        };
        leaves(tree).zip(1..).map(block).collect()
    }

    fn strongest(&self) -> Vec<String> {
        let pushes = strongest(self.schema, self.ensemble, STRONGEST_RULES);
        let ranked = pushes.iter().zip(1..).map(|(push, rank)| {
            let then = push.words(self.schema, self.ensemble.scale);
            self.rule(&format!("Rule {rank}"), &push.tally, &push.path, &then)
        });
        ranked.collect()
    }

    fn rule(&self, title: &str, tally: &Tally, path: &Path, then: &str) -> String {
        let positive = tally.positive.map(|share| format!(", {} positive", words::percent(share)));
        let mut block = format!("{title}: {}{}\n", tally.size(), positive.unwrap_or_default());
        let phrases = path.phrases(self.schema, self.detail);
        for (at, phrase) in phrases.iter().enumerate() {
            block += &format!("  {:4} {phrase}\n", if at == 0 { "if" } else { "and" });
        }
        block + &format!("  {} {then}\n", if phrases.is_empty() { "always" } else { "then" })
    }
}
