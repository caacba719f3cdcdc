//! The table of rules: a tree's leaves, or an ensemble's strongest rules.

use askama::Template;

use super::drawing::{End, tone};
use crate::export::outcome::{Tally, Verdict};
use crate::export::strongest::strongest;
use crate::model::Ensemble;
use crate::rules::{Detail, Path, Phrase, leaves};
use crate::schema::Schema;
use crate::words;

/// How many of an ensemble's rules are listed.
const STRONGEST_RULES: usize = 20;

#[derive(Debug, Template)]
#[template(path = "rules.html")]
pub(super) struct Rules {
    rules: Vec<Rule>,
    of_leaves: bool,
}

#[derive(Debug)]
struct Rule {
    conditions: Vec<Phrase>,
    tally: Tally,
    end: End,
}

impl Rules {
    pub(super) fn new(schema: &Schema, ensemble: &Ensemble) -> Self {
        let rule = |path: Path, tally, end| Rule {
            conditions: path.phrases(schema, Detail::Short),
            tally,
            end,
        };
        let [tree] = &ensemble.trees[..] else {
            let rules = strongest(schema, ensemble, STRONGEST_RULES).into_iter().map(|push| {
                let (verdict, tone) =
                    (push.words(schema, ensemble.scale), tone(usize::from(push.points > 0)));
                rule(push.path, push.tally, End { verdict, tone, money: Vec::new() })
            });
            return Self { rules: rules.collect(), of_leaves: false };
        };
        let rules = leaves(tree).map(|(at, path)| {
            let tally = Tally::of(&tree.nodes[at], &tree.nodes[0], ensemble);
            rule(path, tally, End::of(schema, Verdict::of(&tree.nodes[at], ensemble), &tally))
        });
        Self { rules: rules.collect(), of_leaves: true }
    }
}
