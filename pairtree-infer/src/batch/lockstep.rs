//! Scores rows of numbers with a lone tree, without a branch and without copying them.
//!
//! Several rows take each step down the tree together, so that their loads overlap. A sum of trees
//! is quicker to sweep by columns, since its trees share the cost of the copy.

use crate::ModelRef;
use crate::trees::Node;

/// The rows that walk together. They all take as many steps as the deepest needs.
const ABREAST: usize = 32;

/// A tree of thresholds, laid out for rows that lie one after another.
#[derive(Debug)]
pub struct Lockstep<'s> {
    /// The splits, and then the leaves.
    steps: &'s [Step],
    splits: u32,
    width: usize,
}

/// Room for one node of a [`Lockstep`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Step {
    threshold: f32,
    feature: u32,
    /// The next node for a number up to the threshold, a blank, and a number above it. A leaf
    /// leads to itself.
    next: [u32; 3],
    score: i32,
}

impl<'s> Lockstep<'s> {
    /// `None` unless the model is one tree, with at least one split and no levels, blank codes or
    /// derived features, and `steps` has room for its splits and its leaves.
    pub fn new(model: &ModelRef<'_>, steps: &'s mut [Step]) -> Option<Self> {
        let (trees, layout) = (&model.trees, model.trees.layout());
        let count = trees.split_count();
        let is_lone = trees.roots(layout).take(2).count() == 1;
        (is_lone && !model.policy.has_votes() && !model.policy.changes_values()).then_some(())?;
        let (splits, leaves) = steps.split_at_mut_checked(count)?;
        let mut leaves = leaves.iter_mut().zip(count as u32..);
        for (at, step) in splits.iter_mut().enumerate() {
            let test = trees.test(layout, at).filter(|test| !test.on_levels)?;
            let (left, right) = (trees.child(layout, at, true)?, trees.child(layout, at, false)?);
            let feature = test.feature.into();
            let mut place = |child| match child {
                Node::Split(at) => Some(at as u32),
                Node::Leaf(score) => {
                    let (leaf, at) = leaves.next()?;
                    let score = score.wrapping_add(trees.bias);
                    *leaf = Step { threshold: 0.0, feature, next: [at; 3], score };
                    Some(at)
                }
            };
            let (left, right) = (place(left)?, place(right)?);
            let next = [left, if test.blank_left { left } else { right }, right];
            *step = Step { threshold: f32::from_bits(test.operand), feature, next, score: 0 };
        }
        Some(Self { steps, splits: count as u32, width: trees.features.into() })
    }

    /// Gives each row of `values` its score, as [`ModelRef::score`] does. `read` is given each value
    /// on a row's path, with its feature. `None` if there are not as many rows as scores.
    #[inline(always)]
    pub fn score<T: Copy>(
        &self,
        values: &[T],
        scores: &mut [i32],
        mut read: impl FnMut(usize, T) -> f32,
    ) -> Option<()> {
        let Self { steps, splits, width } = *self;
        (width > 0 && Some(values.len()) == width.checked_mul(scores.len())).then_some(())?;
        for (scores, rows) in scores.chunks_mut(ABREAST).zip(values.chunks(width * ABREAST)) {
            let mut places = [splits; ABREAST];
            places.get_mut(..scores.len())?.fill(0);
            while places.iter().fold(false, |any, &place| any | (place < splits)) {
                for (place, row) in places.iter_mut().zip(rows.chunks_exact(width)) {
                    let Step { threshold, feature, next, .. } = steps.get(*place as usize)?;
                    let value = read(*feature as usize, *row.get(*feature as usize)?);
                    *place = *next.get(
                        1 + usize::from(value > *threshold) - usize::from(value <= *threshold),
                    )?;
                }
            }
            for (score, place) in scores.iter_mut().zip(places) {
                *score = steps.get(place as usize)?.score;
            }
        }
        Some(())
    }
}
