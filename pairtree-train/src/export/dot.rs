//! The trees as a Graphviz drawing.

use super::rules::{LeafText, NodeStats};
use crate::Model;
use crate::core::Tree;
use crate::model::rules::{branches, leaf_numbers, printable};

const FILLS: [&str; 5] = ["#dbe9f6", "#fde3c8", "#dcf1e4", "#ebe1f6", "#f9dfe8"];
const PREAMBLE: &str = r##"digraph pairtree {
  rankdir=LR; ordering=out;
  node [shape=box, style="rounded,filled", fillcolor=white, color="#8a94a0", fontname=Helvetica];
  edge [color="#8a94a0", fontname=Helvetica, fontsize=11];
"##;

/// The model in Graphviz's DOT language.
pub fn dot(model: &Model) -> String {
    let (trees, mut text) = (&model.ensemble().trees, String::from(PREAMBLE));
    for (tree, number) in trees.iter().zip(1..) {
        let body = statements(model, tree, number);
        let cluster =
            format!("  subgraph cluster_{number} {{\n  label=\"Tree {number}\";\n{body}  }}\n");
        text += if trees.len() == 1 { &body } else { &cluster };
    }
    text + "}\n"
}

fn statements(model: &Model, tree: &Tree, number: usize) -> String {
    let (schema, ensemble, numbers) = (model.schema(), model.ensemble(), leaf_numbers(tree));
    let mut text = String::new();
    for branch in branches(tree) {
        let (node, id) = (&tree.nodes[branch.node], format!("t{number}n{}", branch.node));
        let stats = NodeStats::in_model(model, tree, branch.node);
        let attributes = if let Some(split) = &node.split {
            let feature = &schema.features[usize::from(split.test.feature)];
            label(&[printable(&feature.name).into_owned(), stats.size()])
        } else {
            let leaf = LeafText::of(node, &stats, schema, ensemble);
            let title = format!("Leaf {}: {}", numbers[branch.node], leaf.value);
            let fill = leaf.action.map_or("#f3f5f7", |action| FILLS[action % FILLS.len()]);
            let lines = [vec![title, stats.size()], leaf.money].concat();
            format!("{}, fillcolor=\"{fill}\"", label(&lines))
        };
        text += &format!("  {id} [{attributes}];\n");
        if let (Some((parent, _)), Some(phrase)) = (branch.parent, branch.phrase(schema)) {
            text += &format!("  t{number}n{parent} -> {id} [{}];\n", label(&[phrase.to_string()]));
        }
    }
    text
}

/// Graphviz reads both backslash escapes and HTML entities in a quoted label.
fn label(lines: &[String]) -> String {
    let escaped =
        |line: &String| line.replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;");
    format!("label=\"{}\"", lines.iter().map(escaped).collect::<Vec<_>>().join(r"\n"))
}
