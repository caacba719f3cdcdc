//! Makes rows that reach every leaf, both sides of every test, blanks and unseen levels.

use std::collections::HashSet;

use pairtree_infer::{BLANK, UNSEEN};

use crate::core::{Ensemble, Kind, Rule, Schema, Split, Tree};

/// The most rows made for one split.
const ROWS_A_SPLIT: usize = 4;

/// The values of one feature that can reach a node.
#[derive(Clone)]
struct Domain {
    /// Numbers or level codes, in rising order.
    ordinary: Vec<f32>,
    /// A blank, and for a nominal feature an unseen level.
    special: Vec<f32>,
}

impl Domain {
    fn sample(&self) -> Option<f32> {
        self.ordinary.get(self.ordinary.len() / 2).or(self.special.first()).copied()
    }

    fn divide(&self, split: &Split) -> [Self; 2] {
        let divide = |values: &[f32]| values.iter().partition(|&&value| split.test.passes(value));
        let (ordinary, special): ((Vec<f32>, _), (Vec<f32>, _)) =
            (divide(&self.ordinary), divide(&self.special));
        [
            Self { ordinary: ordinary.0, special: special.0 },
            Self { ordinary: ordinary.1, special: special.1 },
        ]
    }
}

/// At most `limit` distinct rows, spread over the splits if there are too many for all.
pub(super) fn rows(schema: &Schema, ensemble: &Ensemble, limit: usize) -> Vec<Vec<f32>> {
    let mut domains = whole_domains(schema, ensemble);
    let stride = (ensemble.split_count() * ROWS_A_SPLIT).div_ceil(limit).max(1);
    let mut rows = vec![sample_row(&domains)];
    let mut visited = 0_usize;
    for tree in &ensemble.trees {
        visit_splits(tree, &mut domains, |domains, feature, [left, right]| {
            if visited.is_multiple_of(stride) {
                let edges = left.ordinary.last().into_iter().chain(right.ordinary.first());
                for &value in edges.chain(&domains[feature].special) {
                    let mut row = sample_row(domains);
                    row[feature] = value;
                    rows.push(row);
                }
            }
            visited += 1;
        });
    }
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(bytemuck::cast_slice::<f32, u32>(row).to_vec()));
    rows.truncate(limit);
    rows
}

fn sample_row(domains: &[Domain]) -> Vec<f32> {
    domains.iter().map(|domain| domain.sample().unwrap_or(BLANK)).collect()
}

/// Every level, and the numbers on both sides of every threshold.
fn whole_domains(schema: &Schema, ensemble: &Ensemble) -> Vec<Domain> {
    let mut domains: Vec<Domain> = (schema.features.iter())
        .map(|feature| match &feature.kind {
            Kind::Numeric => Domain { ordinary: vec![0.0], special: vec![BLANK] },
            Kind::Nominal(levels) => Domain {
                ordinary: (0..levels.len()).map(|code| code as f32).collect(),
                special: vec![BLANK, UNSEEN],
            },
        })
        .collect();
    for Split { test, .. } in ensemble.trees.iter().flat_map(Tree::splits) {
        if let Rule::AtMost(threshold) = test.rule {
            let edges = [threshold, threshold.next_up()].into_iter().filter(|x| x.is_finite());
            domains[usize::from(test.feature)].ordinary.extend(edges);
        }
    }
    for domain in &mut domains {
        domain.ordinary.sort_unstable_by(f32::total_cmp);
        domain.ordinary.dedup();
    }
    domains
}

/// Calls `visit` on each split that a row can reach, with the values that reach it, its feature, and
/// that feature's values on each side.
fn visit_splits(
    tree: &Tree,
    domains: &mut [Domain],
    mut visit: impl FnMut(&[Domain], usize, &[Domain; 2]),
) {
    enum Step {
        Visit(u32),
        Set(usize, Domain),
    }
    let mut steps = vec![Step::Visit(0)];
    while let Some(step) = steps.pop() {
        match step {
            Step::Set(feature, domain) => domains[feature] = domain,
            Step::Visit(node) => {
                let Some(split) = &tree.nodes[node as usize].split else { continue };
                let feature = usize::from(split.test.feature);
                let sides = domains[feature].divide(split);
                visit(domains, feature, &sides);
                steps.push(Step::Set(feature, domains[feature].clone()));
                for (child, side) in [split.left, split.right].into_iter().zip(sides).rev() {
                    if side.sample().is_some() {
                        steps.extend([Step::Visit(child), Step::Set(feature, side)]);
                    }
                }
            }
        }
    }
}
