//! Scores rows of numbers with a lone tree, without a branch and without copying them.
//!
//! Several rows take each step down the tree together, so that their loads overlap. A sum of trees
//! is quicker to sweep by columns, since its trees share the cost of the copy.

use crate::model::{Ensemble, Node, Rule};

/// The rows that walk together. They all take as many steps as the deepest needs.
const ABREAST: usize = 32;

/// A tree of thresholds, laid out for the walk.
pub(super) struct Lockstep {
    steps: Vec<Step>,
    depth: usize,
}

/// A node. A leaf leads to itself.
struct Step {
    threshold: f32,
    feature: u32,
    /// The next node for a number up to the threshold, a blank, and a number above it.
    next: [u32; 3],
    score: i32,
}

impl Lockstep {
    /// `None` unless the ensemble is one tree, with at least one split and no levels.
    pub fn new(ensemble: &Ensemble) -> Option<Self> {
        let [tree] = &ensemble.trees[..] else { return None };
        let root_feature = tree.splits().next()?.test.feature.into();
        let mut depths = vec![0; tree.nodes.len()];
        let step = |(node, at): (&Node, u32)| {
            let score = node.score + ensemble.bias;
            let Some(split) = &node.split else {
                return Some(Step { threshold: 0.0, feature: root_feature, next: [at; 3], score });
            };
            let Rule::AtMost(threshold) = split.test.rule else { return None };
            let blank = if split.test.blank_left { split.left } else { split.right };
            let next = [split.left, blank, split.right];
            next.iter().for_each(|&child| depths[child as usize] = depths[at as usize] + 1);
            Some(Step { threshold, feature: split.test.feature.into(), next, score })
        };
        let steps = tree.nodes.iter().zip(0..).map(step).collect::<Option<_>>()?;
        Some(Self { steps, depth: depths.into_iter().max()? })
    }

    /// Scores rows that lie one after another. `value_of` is given a row and a feature on its path.
    #[inline]
    pub fn score<T>(
        &self,
        values: &[T],
        scores: &mut [i32],
        mut value_of: impl FnMut(&[T], usize) -> f32,
    ) {
        let width = values.len() / scores.len().max(1);
        for (scores, rows) in scores.chunks_mut(ABREAST).zip(values.chunks(width * ABREAST)) {
            let mut places = [0; ABREAST];
            for _ in 0..self.depth {
                let before = places;
                for (place, row) in places.iter_mut().zip(rows.chunks_exact(width)) {
                    let Step { threshold, feature, next, .. } = &self.steps[*place as usize];
                    let value = value_of(row, *feature as usize);
                    *place = next
                        [1 + usize::from(value > *threshold) - usize::from(value <= *threshold)];
                }
                if places == before {
                    break;
                }
            }
            for (score, place) in scores.iter_mut().zip(places) {
                *score = self.steps[place as usize].score;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use proptest::prelude::*;

    use super::*;
    use crate::model::blob::samples::{GAIN, random_row, random_tree, schema, sum_of};
    use crate::model::{Blob, Parts};

    proptest! {
        #[test]
        fn it_scores_as_a_device_does(seed: u64, splits in 1..90_usize, rows in 1..80_usize) {
            let (rng, schema) = (&mut Rng::with_seed(seed), schema(&[0; 5]));
            let ensemble = sum_of(vec![random_tree(rng, &schema, splits, 30_000)], GAIN);
            let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
            let rows = Vec::from_iter((0..rows).map(|_| random_row(rng, &schema)));

            let mut scores = vec![0; rows.len()];
            Lockstep::new(&ensemble).unwrap().score(&rows.concat(), &mut scores, |row, at| row[at]);
            let expected = rows.iter().map(|row| blob.device().score(&row[..]).unwrap());
            prop_assert_eq!(scores, Vec::from_iter(expected));
        }
    }
}
