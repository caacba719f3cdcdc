//! Writes trees as branches on integers.

use std::collections::{BTreeMap, HashMap};

use pairtree_infer::format::{LevelSet, rank};

use super::Writer;
use super::syntax::Type;
use crate::core::blob::{Groups, bitmap, tree_of_actions};
use crate::core::{Ensemble, Rule, Test, Tree};

/// What a sum of trees works out once for a row, since many of its splits ask for the same.
#[derive(Default)]
struct Shared {
    /// The local that holds each expression.
    locals: HashMap<String, String>,
    /// The groups of each feature whose sets have them, and the arguments that pass their table.
    groups: BTreeMap<u16, (Groups, String)>,
    is_sum: bool,
}

impl Writer<'_> {
    /// Writes a lone tree, whose leaves return their actions.
    pub fn action_tree(&mut self, ensemble: &Ensemble) {
        let tree = tree_of_actions(self.schema, ensemble);
        let conditions = self.conditions(&tree, &mut Shared::default());
        let leaf = |writer: &Self, action| writer.returning(action as usize);
        self.subtree(&tree, 0, (&conditions, &sizes(&tree)), &leaf);
    }

    /// Writes each of the ensemble's sums, and names them.
    pub fn sums(&mut self, ensemble: &Ensemble) -> Vec<String> {
        let (mut shared, mut names) = (self.shared(ensemble), Vec::new());
        let [opening, closing, leave] = self.syntax.block();
        for trees in ensemble.sums(self.schema.actions.len()) {
            let (trees, constants): (Vec<&Tree>, Vec<_>) =
                trees.into_iter().partition(|tree| tree.nodes[0].split.is_some());
            let conditions =
                Vec::from_iter(trees.iter().map(|it| self.conditions(it, &mut shared)));
            let bias = ensemble.bias + constants.iter().map(|it| it.nodes[0].score).sum::<i32>();
            let name = format!("score{}", names.len());
            self.line(self.syntax.variable(Type::Signed, &name, &bias.to_string()));
            for (tree, conditions) in trees.into_iter().zip(conditions) {
                let leaf = |_: &Self, score| format!("{name} += {score}; {leave}");
                self.nested(opening, closing, |writer| {
                    writer.subtree(tree, 0, (&conditions, &sizes(tree)), &leaf);
                });
            }
            names.push(name);
        }
        names
    }

    fn shared(&mut self, ensemble: &Ensemble) -> Shared {
        let mut shared = Shared { is_sum: ensemble.trees.len() > 1, ..Shared::default() };
        for (feature, sets) in Groups::sets_by_feature(&ensemble.trees) {
            if sets.iter().filter(|set| !is_mask(set) && set.len() > 1).count() > 1
                && let Some(groups) = Groups::of(&sets)
            {
                let table = self.table(groups.of_levels());
                shared.groups.insert(feature, (groups, table));
            }
        }
        shared
    }

    fn table(&mut self, bytes: &[u8]) -> String {
        let declared = |number| self.syntax.table(number, bytes);
        let known = (0..self.tables.len()).find(|&at| self.tables[at] == declared(at)[0]);
        let [declaration, arguments] = declared(known.unwrap_or(self.tables.len()));
        self.tables.extend(known.is_none().then_some(declaration));
        arguments
    }

    /// Writes the side with fewer nodes inside a branch and the other after it, so that even a tree
    /// as deep as it is long stays within what compilers can nest.
    fn subtree(
        &mut self,
        tree: &Tree,
        mut at: usize,
        nodes @ (conditions, sizes): (&[String], &[usize]),
        leaf: &dyn Fn(&Self, i32) -> String,
    ) {
        while let Some(split) = &tree.nodes[at].split {
            let [left, right] = [split.left, split.right].map(|child| child as usize);
            let (condition, inside, after) = match sizes[left] <= sizes[right] {
                true => (conditions[at].clone(), left, right),
                false => (format!("!({})", conditions[at]), right, left),
            };
            let opening =
                self.syntax.branch(&condition) + &self.describe(&split.test, inside == left);
            self.nested(&opening, "}", |writer| writer.subtree(tree, inside, nodes, leaf));
            at = after;
        }
        self.line(leaf(self, tree.nodes[at].score));
    }

    /// A comment that says what a branch on a threshold's bits means.
    fn describe(&self, test: &Test, passes: bool) -> String {
        let Rule::AtMost(threshold) = test.rule else { return String::new() };
        let name = &self.places[usize::from(test.feature)];
        let (order, blank) = (if passes { "<=" } else { ">" }, test.blank_left == passes);
        format!(" /* {name} {order} {threshold:?}{} */", if blank { ", or blank" } else { "" })
    }

    /// For each node that is a split, the condition on which a row goes left.
    fn conditions(&mut self, tree: &Tree, shared: &mut Shared) -> Vec<String> {
        let splits = tree.nodes.iter().map(|node| node.split.as_ref());
        splits.map(|it| it.map_or(String::new(), |it| self.condition(&it.test, shared))).collect()
    }

    fn condition(&mut self, test: &Test, shared: &mut Shared) -> String {
        let (syntax, value) = (self.syntax, &self.feature(test.feature.into()));
        let Shared { locals, groups, is_sum } = shared;
        let mut once = |writer: &mut Self, kind, expression: String| match is_sum {
            true => {
                locals.entry(expression).or_insert_with_key(|it| writer.local(kind, it)).clone()
            }
            false => expression,
        };
        let codes = match &test.rule {
            Rule::AtMost(threshold) if *is_sum => {
                let blank = if test.blank_left { -i32::MAX } else { i32::MAX }.to_string();
                let key = once(self, Type::Signed, syntax.call("key", &[value, &blank]));
                return format!("{key} <= {}", rank(*threshold));
            }
            Rule::AtMost(threshold) => return self.at_most(value, *threshold, test.blank_left),
            Rule::OneOf(codes) => codes,
        };
        let (bit, mask) = if let Some((groups, table)) = groups.get(&test.feature) {
            (syntax.call("group_bit", &[value, table]), groups.mask(codes).into())
        } else if is_mask(codes) {
            (
                syntax.call("level_bit", &[value]),
                codes.iter().fold(0, |mask, code| mask | 1 << code),
            )
        } else {
            let code = once(self, Type::Unsigned, syntax.call("code", &[value]));
            let holds = match codes[..] {
                [only] => format!("{code} == {only}"),
                _ => {
                    let set = codes.iter().map(|&code| usize::from(code));
                    let table = self.table(&bitmap(set.clone().max().unwrap_or(0) + 1, set));
                    syntax.call("in_set", &[&code, &table])
                }
            };
            let or_blank =
                test.blank_left.then(|| format!(" || {}", syntax.call("is_blank", &[value])));
            return holds + &or_blank.unwrap_or_default();
        };
        let mask: u32 = mask | u32::from(test.blank_left) << 31;
        format!("({} & {mask:#X}) != 0", once(self, Type::Unsigned, bit))
    }

    /// As unsigned integers, floats run from 0 up to infinity, through blanks, from -0 down to minus
    /// infinity, and through blanks again. So two comparisons nearly always do.
    fn at_most(&self, value: &str, threshold: f32, blank_left: bool) -> String {
        let (bits, edge) = (self.syntax.call("bits", &[value]), (threshold + 0.0).to_bits());
        match (threshold < 0.0, blank_left) {
            (false, false) => {
                format!("{} <= {edge:#X} && {bits} <= 0xFF800000", self.syntax.signed(&bits))
            }
            (false, true) => format!("{bits} <= {edge:#X} || {bits} > 0x7F800000"),
            (true, false) => format!("{bits} >= {edge:#X} && {bits} <= 0xFF800000"),
            (true, true) => {
                format!("{bits} >= {edge:#X} || {} > 0x7F800000", self.syntax.signed(&bits))
            }
        }
    }
}

fn is_mask(codes: &[u16]) -> bool {
    codes.last().is_none_or(|&last| last < LevelSet::MASK_CODES)
}

/// The number of nodes in each node's subtree.
fn sizes(tree: &Tree) -> Vec<usize> {
    let mut sizes = vec![1; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        if let Some(split) = &node.split {
            sizes[at] += sizes[split.left as usize] + sizes[split.right as usize];
        }
    }
    sizes
}
