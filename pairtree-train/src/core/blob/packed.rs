//! Orders tests and splits as the packed layout holds them.

use pairtree_infer::format::{Branch, PackedRecord, Run, Runs, Test};

use super::extras::bitmap;
use super::table::TestTable;
use crate::core::Tree;

/// The fewest short tests that pay for a run of their own, in bytes and in time.
const FEWEST_SHORT: usize = 3;

/// The tests of the packed layout.
pub(super) struct Packed {
    /// Each test's index here, by its index in the [`TestTable`].
    places: Vec<u32>,
    pub long: Vec<u32>,
    pub short: Vec<u16>,
    runs: Vec<u8>,
    blank_left: Vec<u8>,
}

impl Packed {
    /// `None` if the tests are too many, or one reads a feature that a run cannot name.
    pub fn new(tests: &[Test]) -> Option<Self> {
        (tests.len() <= PackedRecord::MAX_TESTS).then_some(())?;
        let mut counts = [[0; 2]; 1 << u8::BITS];
        for test in tests {
            counts.get_mut(usize::from(test.feature))?
                [usize::from(Run::shorten(*test).is_some())] += 1;
        }
        let short = |test: &Test| {
            let [long, short] = counts[usize::from(test.feature)];
            Run::shorten(*test).filter(|_| long == 0 || short >= FEWEST_SHORT)
        };
        let run_of = |test: &Test| (short(test).is_some(), test.feature, test.on_levels);
        let mut order = Vec::from_iter(tests.iter().enumerate());
        order.sort_by(|(_, a), (_, b)| {
            run_of(a).cmp(&run_of(b)).then_with(|| match a.on_levels {
                true => a.operand.cmp(&b.operand),
                false => f32::from_bits(b.operand).total_cmp(&f32::from_bits(a.operand)),
            })
        });
        let run = |tests: &[(usize, &Test)]| {
            let Test { feature, on_levels, .. } = *tests[0].1;
            Run { feature: feature as u8, on_levels, tests: tests.len() as u8 }.to_bytes()
        };
        let runs = order.chunk_by(|a, b| run_of(a.1) == run_of(b.1));
        let sorted = || order.iter().map(|&(_, test)| test);
        let blank_left = sorted().enumerate().filter(|(_, test)| test.blank_left).map(|(at, _)| at);
        let mut places = vec![0; tests.len()];
        (0..).zip(&order).for_each(|(place, &(index, _))| places[index] = place);
        Some(Self {
            places,
            long: sorted().filter(|test| short(test).is_none()).map(|test| test.operand).collect(),
            short: sorted().filter_map(short).collect(),
            runs: runs.flat_map(|tests| tests.chunks(Run::MAX_TESTS)).flat_map(run).collect(),
            blank_left: bitmap(tests.len(), blank_left),
        })
    }

    pub fn runs(&self, trees: u16) -> Runs<'_> {
        let (runs, blank_left) = (&self.runs, &self.blank_left);
        Runs { trees, short: self.short.len() as u16, runs, blank_left }
    }

    /// Each split's record and its own score: the roots, and then each tree's others breadth first.
    pub fn records<'a>(&self, trees: &[&'a Tree], table: &mut TestTable<'a>) -> Vec<(u32, i32)> {
        let (mut roots, mut inner, mut named) = (Vec::new(), Vec::new(), 0);
        for tree in trees {
            let mut waiting = std::collections::VecDeque::from([0]);
            while let Some(at) = waiting.pop_front() {
                let node = &tree.nodes[at as usize];
                let Some(split) = &node.split else { continue };
                let [left, right] = [split.left, split.right].map(|child| {
                    let node = &tree.nodes[child as usize];
                    if node.split.is_none() {
                        return Branch::Leaf(node.score);
                    }
                    waiting.push_back(child);
                    named += 1;
                    Branch::Subtree(named - 1)
                });
                let test = self.places[table.intern(&split.test) as usize];
                let record = (PackedRecord::new(test, left, right).0, node.score);
                if at == 0 { &mut roots } else { &mut inner }.push(record);
            }
        }
        [roots, inner].concat()
    }
}
