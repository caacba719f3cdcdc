//! Puts several trees together as one model.

use super::config::Config;
use super::examples::Examples;
use super::partition;
use crate::core::{Ensemble, Scale, Split, Tree};

/// The model whose value is `bias` plus `unit` times the sum of the leaves' scores. In a per-row
/// model that is the log-odds of label 1; otherwise `fixed` says what it is.
pub(super) fn assemble(
    config: &Config,
    mut trees: Vec<Tree>,
    bias: f64,
    mut unit: f64,
    fixed: impl Fn(f64) -> Scale,
) -> Ensemble {
    let mut bias_steps = (bias / unit).round() as i32;
    if let [lone] = &mut trees[..] {
        // A lone tree has no bias, and more bits in each leaf.
        let value = |score: i32| bias + unit * f64::from(score);
        let largest = lone.nodes.iter().map(|node| value(node.score).abs()).fold(unit, f64::max);
        let finer = largest / f64::from(i16::MAX);
        lone.nodes
            .iter_mut()
            .for_each(|node| node.score = (value(node.score) / finer).round() as i32);
        (unit, bias_steps) = (finer, 0);
    }
    let scale =
        if config.is_per_row() { Scale::Probability { unit: unit as f32 } } else { fixed(unit) };
    Ensemble { trees, bias: bias_steps, scale }
}

/// Gives a tree that was grown on a sample the totals of the whole table.
pub(super) fn count_all_rows(tree: &mut Tree, examples: &Examples) {
    let mut positions = examples.positions();
    let mut waiting = vec![(0, &mut positions[..])];
    while let Some((at, positions)) = waiting.pop() {
        let node = &mut tree.nodes[at as usize];
        if let Some(Split { test, left, right }) = &node.split {
            let passed = partition::by_test(test, examples.values(test.feature.into()), positions);
            let (passed, failed) = positions.split_at_mut(passed);
            waiting.extend([(*left, passed), (*right, failed)]);
        } else {
            node.totals = examples.stats(positions).totals;
        }
    }
    tree.sum_up();
}
