//! Makes rows that reach every leaf, both sides of every test, blanks and unseen levels, and both
//! sides of where a formula changes the action.

use std::collections::HashSet;

use pairtree_infer::{BLANK, ModelRef, UNSEEN};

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
pub(super) fn rows(
    schema: &Schema,
    ensemble: &Ensemble,
    model: &ModelRef<'_>,
    limit: usize,
) -> Vec<Vec<f32>> {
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
    let rows = rows.into_iter().enumerate();
    let mut rows = Vec::from_iter(rows.flat_map(|(turn, row)| variants(schema, model, turn, row)));
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(bytemuck::cast_slice::<f32, u32>(row).to_vec()));
    rows.truncate(limit);
    rows
}

/// A row, and others like it that try the policy. Successive turns try other parts.
fn variants(schema: &Schema, model: &ModelRef<'_>, turn: usize, row: Vec<f32>) -> Vec<Vec<f32>> {
    const AMOUNTS: [f32; 7] = [1.0, 2500.0, 0.25, 60.0, -3.0, 8.0, 1e6];
    let changed = |row: &[f32], place: usize, value| {
        let mut row = row.to_vec();
        row[place] = value;
        row
    };
    let codes = schema.policy.blank_codes.iter().filter(|it| row[usize::from(it.0)].is_nan());
    let mut rows = Vec::from_iter(codes.map(|&(place, code)| changed(&row, place.into(), code)));
    let read = schema.policy.places_read(&[]);
    if let Some(&place) = read.get(turn % read.len().max(1)) {
        let mut other = row.clone();
        for (at, feature) in schema.row().enumerate().filter(|(at, _)| read.contains(at)) {
            let pick = turn / read.len() + at * turn;
            other[at] = match &feature.kind {
                Kind::Numeric => AMOUNTS[pick % AMOUNTS.len()],
                Kind::Nominal(levels) => (pick % (levels.len() + 1)) as f32 - 1.0,
            };
        }
        let action = |bits| model.decide(&changed(&other, place, f32::from_bits(bits)));
        let (mut low, mut high) = (1e-3_f32.to_bits(), 1e9_f32.to_bits());
        let is_numeric = schema.row().nth(place).is_some_and(|it| it.kind == Kind::Numeric);
        if is_numeric && action(low) != action(high) {
            while high - low > 1 {
                let middle = low.midpoint(high);
                *if action(middle) == action(low) { &mut low } else { &mut high } = middle;
            }
            rows.extend([low, high].map(|bits| changed(&other, place, f32::from_bits(bits))));
        }
        rows.extend([changed(&other, place, BLANK), other]);
    }
    rows.insert(0, row);
    rows
}

fn sample_row(domains: &[Domain]) -> Vec<f32> {
    domains.iter().map(|domain| domain.sample().unwrap_or(BLANK)).collect()
}

/// Every level, and the numbers on both sides of every threshold.
fn whole_domains(schema: &Schema, ensemble: &Ensemble) -> Vec<Domain> {
    let read = schema.policy.places_read(&[]);
    let mut domains: Vec<Domain> = (schema.row())
        .map(|feature| match &feature.kind {
            Kind::Numeric => Domain { ordinary: vec![0.0], special: vec![BLANK] },
            Kind::Nominal(levels) => Domain {
                ordinary: (0..levels.len()).map(|code| code as f32).collect(),
                special: vec![BLANK, UNSEEN],
            },
        })
        .collect();
    // Costs of 0 would leave the score no say.
    for place in read {
        domains[place].ordinary.push(1.0);
    }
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
