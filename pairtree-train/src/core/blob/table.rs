//! Stores each distinct test and level set once.

use foldhash::HashMap;
use pairtree_infer::format::{self, LevelSet, LevelTable};

use super::groups::Groups;
use crate::core::{Rule, Test, Tree};

/// The distinct tests of some trees, in order of first use.
#[derive(Default)]
pub(super) struct TestTable<'a> {
    pub tests: Vec<format::Test>,
    /// The level sets that do not fit an operand.
    pub pool: Vec<u16>,
    indices: HashMap<format::Test, u32>,
    pooled: HashMap<&'a [u16], LevelSet>,
    /// The sets of each feature that has a table of groups.
    grouped: HashMap<(u16, &'a [u16]), LevelSet>,
}

impl<'a> TestTable<'a> {
    /// Gives a table of groups to each feature whose sets then take no more room.
    pub fn with_groups(trees: &[&'a Tree]) -> Self {
        let mut table = Self::default();
        for (feature, sets) in Groups::sets_by_feature(trees.iter().copied()) {
            let apart: usize = sets.iter().map(|codes| pooled_words(codes)).sum();
            let start = table.pool.len();
            if apart > 0
                && start <= LevelTable::MAX_START
                && let Some(groups) = Groups::of(&sets)
                && let Some(entry) = groups.entry().filter(|entry| entry.len() <= apart)
            {
                table.pool.extend(entry);
                let set =
                    |codes| LevelSet::Groups { table: start as u16, mask: groups.mask(codes) };
                table.grouped.extend(sets.into_iter().map(|codes| ((feature, codes), set(codes))));
            }
        }
        table
    }

    pub fn has_groups(&self) -> bool {
        !self.grouped.is_empty()
    }

    /// The index of a test, which is added if it is new.
    pub fn intern(&mut self, test: &'a Test) -> u32 {
        let (on_levels, operand) = match &test.rule {
            Rule::AtMost(threshold) => (false, format::Test::threshold_operand(*threshold)),
            Rule::OneOf(codes) => (true, self.level_set(test.feature, codes).to_operand()),
        };
        let Test { feature, blank_left, .. } = *test;
        let packed = format::Test { feature, on_levels, blank_left, operand };
        *self.indices.entry(packed).or_insert_with(|| {
            self.tests.push(packed);
            self.tests.len() as u32 - 1
        })
    }

    /// The smallest form of a set of rising codes.
    fn level_set(&mut self, feature: u16, codes: &'a [u16]) -> LevelSet {
        match *codes {
            _ if let Some(&set) = self.grouped.get(&(feature, codes)) => set,
            [only] if only >= LevelSet::MASK_CODES => LevelSet::Single(only),
            [.., last] if last >= LevelSet::MASK_CODES => {
                *self.pooled.entry(codes).or_insert_with(|| append(&mut self.pool, codes, last))
            }
            _ => LevelSet::Mask(codes.iter().fold(0, |mask, code| mask | 1 << code)),
        }
    }
}

/// The words of the pool that a set takes on its own.
fn pooled_words(codes: &[u16]) -> usize {
    match *codes {
        [_, .., last] if last >= LevelSet::MASK_CODES => {
            1 + codes.len().min(usize::from(last / 16 + 1))
        }
        _ => 0,
    }
}

fn append(pool: &mut Vec<u16>, codes: &[u16], last: u16) -> LevelSet {
    let start = pool.len();
    let bitmap_words = last / 16 + 1;
    if codes.len() < bitmap_words.into() {
        pool.push(codes.len() as u16);
        pool.extend(codes);
        return LevelSet::List(start as u32);
    }
    pool.push(bitmap_words);
    pool.resize(pool.len() + usize::from(bitmap_words), 0);
    for code in codes {
        pool[start + 1 + usize::from(code / 16)] |= 1 << (code % 16);
    }
    LevelSet::Bitmap(start as u32)
}
