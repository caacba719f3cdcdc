//! All that stands between a raw row and its action, beside the trees.

use pairtree_infer::Features;
use pairtree_infer::format::{Operand, Step, evaluate, results};

use super::Feature;

/// What a blob holds beside its trees, so that a device decides from the raw row.
///
/// A *place* is an index in a device's row: the schema's features, and then [`Self::inputs`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    /// The values that only formulas read.
    pub inputs: Vec<Feature>,
    /// Each place with a value that stands for a blank there.
    pub blank_codes: Vec<(u16, f32)>,
    /// Each nominal place with text that stands for a blank there, beside the usual words.
    pub blank_words: Vec<(u16, String)>,
    /// Each derived feature, with its formula. One that is not finite is blank.
    pub derived: Vec<(u16, Program)>,
    /// Actions with the conditions that force them. The first that holds decides.
    pub rules: Vec<(u16, Program)>,
    /// For each action of a per-row model after the first, its two stakes against action 0.
    pub costs: Vec<Program>,
    /// Taken from the score before it is compared with 0 or with the cut.
    pub offset: i32,
    /// Whether the model's firmware reads only version 1 blobs, which hold nothing of the above.
    pub version_1: bool,
}

/// A formula as a device runs it, in `f32`.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    /// The steps of `pairtree-infer`'s stack machine.
    pub(crate) steps: Vec<Step>,
}

impl Policy {
    /// Every formula.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.derived.iter().chain(&self.rules).map(|(_, program)| program).chain(&self.costs)
    }

    /// The places that a decision can read, given the features that the trees test; in order.
    pub fn places_read(&self, tested: &[usize]) -> Vec<usize> {
        let mut places = Vec::from_iter(self.programs().flat_map(Program::places));
        places.extend(tested.iter().filter(|&&feature| self.formula_of(feature).is_none()));
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The formula of a feature, if it is derived.
    pub fn formula_of(&self, feature: usize) -> Option<&Program> {
        self.derived.iter().find(|(at, _)| usize::from(*at) == feature).map(|(_, program)| program)
    }
}

impl Program {
    /// The places that it reads.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().filter_map(|step| match step.operand {
            Operand::Value(place) => Some(place.into()),
            Operand::Number(_) | Operand::Pop => None,
        })
    }

    /// Its last two values on a row, by the device's own code; `None` if the row lacks a place.
    /// A formula of one value gives it last.
    #[inline]
    pub fn run(&self, row: impl Features) -> Option<[f32; 2]> {
        evaluate(&self.steps, row)
    }

    /// The number of values that it leaves, if a device can run it on rows of this length.
    pub(crate) fn results(&self, values: usize) -> Option<usize> {
        results(self.steps.iter().copied().map(Some), values)
    }
}
