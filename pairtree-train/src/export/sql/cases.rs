//! Trees as `CASE` expressions that stay within engines' limits on nesting.

use super::Row;
use crate::core::Tree;

/// The most terms between one pair of brackets. Engines parse a long sum as a deep tree.
const TERMS: usize = 32;

/// The sum of a bias and some trees' scores.
pub(super) fn sum(row: &Row, bias: i32, trees: &[&Tree]) -> String {
    let points = |tree: &&Tree| choice(row, tree, |at| tree.nodes[at].score.to_string());
    let bias = (bias != 0 || trees.is_empty()).then(|| bias.to_string());
    total(bias.into_iter().chain(trees.iter().map(points)).collect())
}

pub(super) fn total(terms: Vec<String>) -> String {
    grouped(terms, |terms| format!("({})", terms.join("\n+ ")))
}

/// Joins terms a few at a time.
pub(super) fn grouped(mut terms: Vec<String>, join: impl Fn(&[String]) -> String) -> String {
    while terms.len() > 1 {
        terms = terms.chunks(TERMS).map(&join).collect();
    }
    terms.concat()
}

/// The `value` of the index of a row's leaf. A split that cannot change it is left out.
///
/// Each split puts its shallower side in a `WHEN` and lets the other go on in the same list, so
/// that the nesting, and the recursion here, is at most the logarithm of the number of leaves.
pub(super) fn choice(row: &Row, tree: &Tree, value: impl Fn(usize) -> String) -> String {
    let mut shapes = vec![Shape::Nested(0); tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        shapes[at] = match &node.split {
            None => Shape::Constant(value(at)),
            Some(split) => shapes[split.left as usize].beside(&shapes[split.right as usize]),
        };
    }
    let mut text = String::new();
    Writer { row, tree, shapes }.write(0, 0, &mut text);
    text
}

#[derive(Debug, Clone, PartialEq)]
enum Shape {
    Constant(String),
    /// This many `CASE`s, one inside another.
    Nested(u32),
}

impl Shape {
    fn nesting(&self) -> u32 {
        if let Self::Nested(nesting) = self { *nesting } else { 0 }
    }

    fn beside(&self, other: &Self) -> Self {
        let (a, b) = (self.nesting(), other.nesting());
        if a == 0 && self == other {
            self.clone()
        } else {
            Self::Nested(a.max(b) + u32::from(a == b))
        }
    }
}

struct Writer<'a> {
    row: &'a Row<'a>,
    tree: &'a Tree,
    shapes: Vec<Shape>,
}

impl Writer<'_> {
    fn write(&self, mut at: usize, indent: usize, text: &mut String) {
        if let Shape::Constant(value) = &self.shapes[at] {
            return text.push_str(value);
        }
        let margin = "  ".repeat(indent);
        *text += "CASE";
        while let (Shape::Nested(_), Some(split)) = (&self.shapes[at], &self.tree.nodes[at].split) {
            let (left, right) = (split.left as usize, split.right as usize);
            // Of two equal sides, the one without the blanks has the plainer condition.
            let left_first = (self.shapes[left].nesting(), split.test.blank_left)
                < (self.shapes[right].nesting(), !split.test.blank_left);
            *text += &format!("\n{margin}  WHEN {} THEN ", self.row.side(&split.test, left_first));
            self.write(if left_first { left } else { right }, indent + 1, text);
            at = if left_first { right } else { left };
        }
        *text += &format!("\n{margin}  ELSE ");
        self.write(at, indent, text);
        *text += &format!("\n{margin}END");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rules::tests::{at_most, chain, schema};

    fn written(tree: &Tree) -> String {
        let (schema, recipe) = (&schema([""]), &Default::default());
        let mut row = Row::new(schema, recipe, Default::default(), false);
        row.value(0).unwrap();
        choice(&row, tree, |at| tree.nodes[at].score.to_string())
    }

    #[test]
    fn a_deep_chain_is_one_flat_list() {
        let mut tree = chain((0..5000).map(|at| at_most(at as f32, false)));
        assert_eq!(written(&tree), "0", "leaves that agree need no test");
        tree.nodes.iter_mut().zip(0..).for_each(|(node, score)| node.score = score);
        for _mirrored in 0..2 {
            let sql = written(&tree);
            assert_eq!((sql.matches("CASE").count(), sql.matches("WHEN").count()), (1, 5000));
            let splits = tree.nodes.iter_mut().filter_map(|node| node.split.as_mut());
            splits.for_each(|split| std::mem::swap(&mut split.left, &mut split.right));
        }
    }
}
