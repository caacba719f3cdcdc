//! The trees as a Graphviz drawing.

use super::outcome::{Outcome, Tally};
use crate::Model;
use crate::core::{Ensemble, Schema, Tree};
use crate::model::rules::{Branch, branches, leaf_numbers, printable};

const FILLS: [&str; 5] = ["#dbe9f6", "#fde3c8", "#dcf1e4", "#ebe1f6", "#f9dfe8"];
const PREAMBLE: &str = r##"digraph pairtree {
  rankdir=LR; ordering=out;
  node [shape=box, style="rounded,filled", fillcolor=white, color="#8a94a0", fontname=Helvetica];
  edge [color="#8a94a0", fontname=Helvetica, fontsize=11];
"##;

/// The model in Graphviz's DOT language.
pub fn dot(model: &Model) -> String {
    let (schema, ensemble) = (model.schema(), model.ensemble());
    let mut text = String::from(PREAMBLE);
    for (tree, number) in ensemble.trees.iter().zip(1..) {
        let body = Drawing { schema, ensemble, tree, number }.statements();
        text += &match ensemble.trees.len() {
            1 => body,
            _ => {
                format!("  subgraph cluster_{number} {{\n  label=\"Tree {number}\";\n{body}  }}\n")
            }
        };
    }
    text + "}\n"
}

struct Drawing<'a> {
    schema: &'a Schema,
    ensemble: &'a Ensemble,
    tree: &'a Tree,
    number: usize,
}

impl Drawing<'_> {
    fn statements(&self) -> String {
        let numbers = leaf_numbers(self.tree);
        let id = |node| format!("t{}n{node}", self.number);
        let mut text = String::new();
        for branch in branches(self.tree) {
            text += &format!("  {} [{}];\n", id(branch.node), self.node(&branch, &numbers));
            if let (Some((fork, _)), Some(phrase)) = (branch.fork, branch.phrase(self.schema)) {
                let label = label(&[phrase.to_string()]);
                text += &format!("  {} -> {} [{label}];\n", id(fork), id(branch.node));
            }
        }
        text
    }

    fn node(&self, branch: &Branch, numbers: &[u32]) -> String {
        let node = &self.tree.nodes[branch.node];
        let tally = Tally::of(node, &self.tree.nodes[0], self.ensemble);
        if let Some(split) = &node.split {
            let feature = &self.schema.features[usize::from(split.test.feature)];
            return label(&[printable(&feature.name).into_owned(), tally.size()]);
        }
        let outcome = Outcome::of(node, &tally, self.schema, self.ensemble);
        let title = format!("Leaf {}: {}", numbers[branch.node], outcome.verdict);
        let lines = [vec![title, tally.size()], outcome.money].concat();
        let fill = outcome.leaning.map_or("#f3f5f7", |action| FILLS[action % FILLS.len()]);
        format!("{}, fillcolor=\"{fill}\"", label(&lines))
    }
}

/// Graphviz reads both backslash escapes and HTML entities in a quoted label.
fn label(lines: &[String]) -> String {
    let escaped =
        |line: &String| line.replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;");
    format!("label=\"{}\"", lines.iter().map(escaped).collect::<Vec<_>>().join(r"\n"))
}
