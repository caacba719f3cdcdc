//! Chooses a layout for some trees, and writes them in it.

use pairtree_infer::format::{
    ALIGNMENT, Branch, Frame, Header, Layout, MAX_FEATURES, Message, NarrowRecord, Output,
    PackedRecord, SharedRecord, Test, Vote,
};
use postcard::ser_flavors::Size;

use super::packed::Packed;
use super::table::TestTable;
use super::{Parts, extras};
use crate::core::{Ensemble, Node, Scale, Schema, Split, Tree, words};
use crate::{Error, Result};

/// All that is settled about a blob before its records are written.
pub(super) struct Plan<'a> {
    header: Header,
    /// The trees that have splits. Any other is part of a bias.
    trees: Vec<&'a Tree>,
    table: TestTable<'a>,
    extent: Extent,
    packed: Option<Packed>,
    /// The optional parts, as they are stored.
    extras: Vec<u8>,
}

/// The sizes that decide which layouts can hold some trees.
#[derive(Default)]
struct Extent {
    tree_splits: usize,
    leaf_score: u32,
}

impl<'a> Plan<'a> {
    pub fn new(schema: &Schema, ensemble: &'a Ensemble, parts: Parts) -> Self {
        let (trees, mut votes) = stored_trees(schema, ensemble);
        let has_votes = matches!(ensemble.scale, Scale::Votes { .. });
        let bias = if has_votes { 0 } else { votes.pop().map_or(0, |whole| whole.bias) };
        // A lone tree keeps to what firmware for trees can read.
        let is_sum = ensemble.trees.len() > 1 || has_votes;
        let may_pack = is_sum && !schema.policy.version_1;
        let mut table = if may_pack { TestTable::with_groups(&trees) } else { Default::default() };
        let mut extent = Extent::default();
        let mut splits = 0;
        for tree in &trees {
            let before = splits;
            for node in &tree.nodes {
                if let Some(split) = &node.split {
                    table.intern(&split.test);
                    splits += 1;
                } else {
                    extent.leaf_score = extent.leaf_score.max(node.score.unsigned_abs());
                }
            }
            extent.tree_splits = extent.tree_splits.max(splits - before);
        }
        let header = Header {
            features: schema.features.len() as u32,
            actions: schema.actions.len() as u32,
            output: output(ensemble.scale, parts),
            layout: Layout::Narrow,
            bias,
            splits: splits as u32,
            tests: 0,
            pool: table.pool.len() as u32,
            reasons: parts.reasons,
        };
        let mut plan = Self { header, trees, table, extent, packed: None, extras: Vec::new() };
        plan.choose_layout(is_sum, may_pack);
        let runs = plan.packed.as_ref().map(|packed| packed.runs(plan.trees.len() as u16));
        let tested = Vec::from_iter(plan.table.tests.iter().map(|test| usize::from(test.feature)));
        plan.extras = extras::write(schema, parts, &tested, runs, &votes);
        plan
    }

    fn choose_layout(&mut self, is_sum: bool, may_pack: bool) {
        if may_pack
            && self.fits(Layout::Packed)
            && let Some(packed) = Packed::new(&self.table.tests)
        {
            (self.header.layout, self.header.tests) = (Layout::Packed, packed.long.len() as u32);
            self.header.pool += packed.short.len() as u32;
            self.packed = Some(packed);
        } else if is_sum || !self.fits(Layout::Narrow) {
            let dense = is_sum && self.fits(Layout::Dense);
            self.header.layout = if dense { Layout::Dense } else { Layout::Wide };
            self.header.tests = self.table.tests.len() as u32;
        }
    }

    /// The lowest version that holds the blob.
    pub fn version(&self) -> u8 {
        if self.extras.is_empty() && !self.table.has_groups() { 1 } else { 2 }
    }

    fn fits(&self, layout: Layout) -> bool {
        let Extent { tree_splits, leaf_score } = self.extent;
        let features = self.header.features as usize;
        if layout == Layout::Narrow {
            let last_leaf = leaf_code(&self.header, tree_splits, leaf_score as i32);
            return features <= NarrowRecord::MAX_FEATURES
                && tree_splits + last_leaf <= NarrowRecord::MAX_CHILD
                && i16::try_from(leaf_score).is_ok();
        }
        if layout == Layout::Packed {
            return features <= MAX_FEATURES
                && u16::try_from(self.trees.len()).is_ok()
                && self.header.splits as usize - self.trees.len() <= PackedRecord::MAX_INNER
                && self.header.bias.unsigned_abs() <= PackedRecord::MAX_BIAS
                && leaf_score <= PackedRecord::MAX_SCORE;
        }
        features <= MAX_FEATURES
            && self.table.tests.len() <= SharedRecord::max_tests(layout)
            && tree_splits <= SharedRecord::max_tree_splits(layout)
            && leaf_score <= SharedRecord::max_score(layout)
    }

    /// The length of the blob.
    pub fn len(&self) -> usize {
        let start = self.unpadded_start().next_multiple_of(ALIGNMENT);
        start + self.header.sections().total() + self.extras.len()
    }

    /// Where the body would start with no padding.
    fn unpadded_start(&self) -> usize {
        let (padding_len, body_len) = (0_usize, self.header.sections().total());
        let before_body = (self.header, padding_len, body_len);
        Frame::LEN
            + postcard::serialize_with_flavor(&before_body, Size::default())
                .expect("counting cannot fail")
    }

    /// The blob.
    pub fn write(mut self, fingerprint: u32) -> Result<Vec<u8>> {
        let length = u32::try_from(self.len()).map_err(|_| too_large())?;
        let Header { layout, splits, pool, .. } = self.header;
        if !self.fits(layout) || splits.max(pool) >= Header::COUNT_LIMIT {
            return Err(too_large());
        }
        let padding = &[0; ALIGNMENT][..self.unpadded_start().wrapping_neg() % ALIGNMENT];
        let message = Message { header: self.header, padding, body: &self.body()? };
        let mut frame = Frame { version: self.version(), checksum: 0, length, fingerprint };
        let mut blob = postcard::to_extend(&message, frame.to_bytes().to_vec())
            .expect("a vector grows to fit");
        blob.extend(&self.extras);
        frame.checksum = crc32fast::hash(&blob[Frame::CHECKED_FROM..]);
        blob[..Frame::LEN].copy_from_slice(&frame.to_bytes());
        Ok(blob)
    }

    fn body(&mut self) -> Result<Vec<u8>> {
        let mut body = Vec::with_capacity(self.header.sections().total());
        if let Some(packed) = &self.packed {
            let records = packed.records(&self.trees, &mut self.table);
            body.extend(records.iter().flat_map(|(record, _)| record.to_le_bytes()));
            body.extend(packed.long.iter().flat_map(|operand| operand.to_le_bytes()));
            let scores = records.iter().map(|&(_, score)| score);
            write_scores(scores.filter(|_| self.header.reasons), &mut body)?;
            body.extend(
                self.table.pool.iter().chain(&packed.short).flat_map(|it| it.to_le_bytes()),
            );
            return Ok(body);
        }
        for tree in &self.trees {
            match self.header.layout {
                Layout::Narrow => write_narrow(tree, &self.header, &mut self.table, &mut body),
                layout => write_shared(tree, layout, &mut self.table, &mut body),
            }
        }
        let shared = &self.table.tests[..self.header.tests as usize];
        body.extend(shared.iter().flat_map(|test| test.operand.to_le_bytes()));
        for tree in self.trees.iter().filter(|_| self.header.sections().leaf_scores > 0) {
            write_scores(tree.leaves_in_order().map(|at| tree.nodes[at].score), &mut body)?;
        }
        for tree in self.trees.iter().filter(|_| self.header.reasons) {
            write_scores(splits_in_order(tree).map(|(at, _)| tree.nodes[at].score), &mut body)?;
        }
        body.extend(self.table.pool.iter().flat_map(|word| word.to_le_bytes()));
        for test in shared {
            body.extend(&test.selector().to_le_bytes()[..Test::selector_len(self.header.features)]);
        }
        Ok(body)
    }
}

/// The trees that have splits, sum by sum, and each sum's number of them and its bias.
fn stored_trees<'a>(schema: &Schema, ensemble: &'a Ensemble) -> (Vec<&'a Tree>, Vec<Vote>) {
    let mut stored = Vec::new();
    let vote = |sum: Vec<&'a Tree>| {
        let (trees, constants): (Vec<_>, Vec<_>) =
            sum.into_iter().partition(|tree| tree.nodes[0].split.is_some());
        stored.extend(&trees);
        let bias = ensemble.bias + constants.iter().map(|tree| tree.nodes[0].score).sum::<i32>();
        Vote { trees: trees.len() as u32, bias }
    };
    let votes = ensemble.sums(schema.actions.len()).map(vote).collect();
    (stored, votes)
}

fn output(scale: Scale, parts: Parts) -> Output {
    match scale {
        Scale::Gain { .. } | Scale::Odds { .. } => Output::Sign,
        Scale::Probability { unit } => Output::LogOdds(unit),
        Scale::Action if parts.actions_only => Output::ActionOnly,
        Scale::Action | Scale::Votes { .. } => Output::Action,
    }
}

fn too_large() -> Error {
    let [features, splits, tests] = [
        MAX_FEATURES,
        SharedRecord::max_tree_splits(Layout::Wide),
        SharedRecord::max_tests(Layout::Wide),
    ]
    .map(|limit| words::count(limit as u64));
    Error::model(format!(
        "the model is too large for a blob, which holds up to {features} features, {splits} splits \
         a tree and {tests} distinct tests; set --max-bytes or --max-depth"
    ))
}

fn leaf_code(header: &Header, number: usize, score: i32) -> usize {
    if header.numbers_leaves() { NarrowRecord::leaf_code(number, score) } else { score as usize }
}

fn splits_in_order(tree: &Tree) -> impl Iterator<Item = (usize, &Split)> {
    tree.preorder().filter_map(|at| Some((at, tree.nodes[at].split.as_ref()?)))
}

fn write_narrow<'a>(
    tree: &'a Tree,
    header: &Header,
    table: &mut TestTable<'a>,
    body: &mut Vec<u8>,
) {
    let mut children = vec![0; tree.nodes.len()];
    for (index, (at, _)) in (0..).zip(splits_in_order(tree)) {
        children[at] = index;
    }
    for (number, at) in (0..).zip(tree.leaves_in_order()) {
        children[at] = header.splits + leaf_code(header, number, tree.nodes[at].score) as u32;
    }
    for (_, Split { test, left, right }) in splits_in_order(tree) {
        let test = table.intern(test) as usize;
        let [left, right] = [left, right].map(|&child| children[child as usize]);
        body.extend(NarrowRecord::new(table.tests[test], left, right).to_bytes());
    }
}

fn write_shared<'a>(tree: &'a Tree, layout: Layout, table: &mut TestTable<'a>, body: &mut Vec<u8>) {
    let mut branches = vec![Branch::Leaf(0); tree.nodes.len()];
    for (at, Node { split, score, .. }) in tree.nodes.iter().enumerate().rev() {
        branches[at] = split.as_ref().map_or(Branch::Leaf(*score), |split| {
            let below = [split.left, split.right].map(|child| branches[child as usize].splits());
            Branch::Subtree((1 + below[0] + below[1]) as u32)
        });
    }
    for (_, Split { test, left, right }) in splits_in_order(tree) {
        let [left, right] = [left, right].map(|&child| branches[child as usize]);
        let record = SharedRecord { test: table.intern(test), left, right }.pack(layout);
        body.extend(&record.to_le_bytes()[..layout.record_len()]);
    }
}

fn write_scores(scores: impl Iterator<Item = i32>, body: &mut Vec<u8>) -> Result<()> {
    for score in scores {
        let narrowed = i16::try_from(score)
            .map_err(|_| Error::model(format!("a node's score of {score} does not fit 16 bits")))?;
        body.extend(narrowed.to_le_bytes());
    }
    Ok(())
}
