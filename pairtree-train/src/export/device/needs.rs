//! The most that a decision can ask of a device.

use std::fmt;

use pairtree_infer::format::Layout;

use crate::core::{Blob, Ensemble, Schema, Tree, words};

/// Bounds on one decision, from `pairtree-infer` and a row in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Needs {
    /// The splits on the longest path of each tree, the tests that a sum of trees works out
    /// beforehand, and the steps of formulas.
    pub steps: usize,
    /// The stack of loading or deciding and the `ModelRef`, on a 32-bit core, with the default Cargo
    /// features at `opt-level = "s"`. The bare-metal tests hold both boards to it.
    pub stack_bytes: usize,
}

impl Needs {
    pub(super) fn of(schema: &Schema, ensemble: &Ensemble, blob: &Blob) -> Self {
        let (policy, device) = (&schema.policy, blob.device());
        let reading =
            |feature: u16| policy.formula_of(feature.into()).map_or(0, |it| it.steps.len());
        let is_packed = device.header().layout == Layout::Packed;
        let each_split = |feature| if is_packed { 1 } else { 1 + reading(feature) };
        let paths: usize = ensemble.trees.iter().map(|tree| longest_path(tree, each_split)).sum();
        let beforehand =
            device.runs().map(|run| usize::from(run.tests) + reading(run.feature.into()));
        let formulas = policy.rules.iter().map(|(_, program)| program).chain(&policy.costs);
        let steps = paths + beforehand.chain(formulas.map(|it| it.steps.len())).sum::<usize>();
        let stack_bytes =
            if device.version() == 1 && ensemble.trees.len() == 1 { 1536 } else { 2560 };
        Self { steps, stack_bytes }
    }
}

fn longest_path(tree: &Tree, steps_at: impl Fn(u16) -> usize) -> usize {
    let mut below = vec![0; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        if let Some(split) = &node.split {
            let longer = below[split.left as usize].max(below[split.right as usize]);
            below[at] = steps_at(split.test.feature) + longer;
        }
    }
    below[0]
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = words::counted(self.steps as u64, "step");
        let stack = words::counted(self.stack_bytes as u64, "byte");
        write!(f, "a decision takes at most {steps}, and {stack} of stack")
    }
}
