//! A model as text for a terminal.

use super::outcome::{Tally, Verdict};
use super::strongest::strongest;
use super::summary::{self, aligned};
use crate::model::{Ensemble, Tree};
use crate::rules::{Detail, Path, leaves};
use crate::schema::Schema;
use crate::{Model, words};

/// How many of an ensemble's rules stand for it.
const STRONGEST_RULES: usize = 12;

/// How the model was trained, and its rules. [`Detail::Full`] gives every tree of an ensemble.
pub fn text(model: &Model, detail: Detail) -> String {
    let mut blocks = vec![summary::facts(model)];
    blocks.extend(features(model));
    blocks.extend(rules(model.schema(), model.ensemble(), detail));
    blocks.join("\n")
}

/// The features that the model reads, if any, under a heading.
pub(crate) fn features(model: &Model) -> Option<String> {
    let line = |used: summary::Importance| {
        let splits = words::counted(used.splits, "split");
        let worth = used.earned.map(|money| format!("{:>14}  in ", words::money(money)));
        (format!("  {}", used.name), worth.unwrap_or_default() + &splits)
    };
    let used = summary::importance(model);
    let heading = match used.first()?.earned {
        Some(_) => "Features, by the money that they earn on the training rows",
        None => "Features",
    };
    Some(format!("{heading}\n{}", aligned(&used.into_iter().map(line).collect::<Vec<_>>())))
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
