//! Stores each distinct test and level set once.

use foldhash::HashMap;
use pairtree_infer::format::{self, LevelSet};

use crate::core::{Rule, Test};

/// The distinct tests of some trees, in order of first use.
#[derive(Default)]
pub(super) struct TestTable<'a> {
    pub tests: Vec<format::Test>,
    /// The level sets that do not fit an operand.
    pub pool: Vec<u16>,
    indices: HashMap<format::Test, u32>,
    pooled: HashMap<&'a [u16], LevelSet>,
}

impl<'a> TestTable<'a> {
    /// The index of a test, which is added if it is new.
    pub fn intern(&mut self, test: &'a Test) -> u32 {
        let (on_levels, operand) = match &test.rule {
            Rule::AtMost(threshold) => (false, format::Test::threshold_operand(*threshold)),
            Rule::OneOf(codes) => (true, self.level_set(codes).to_operand()),
        };
        let Test { feature, blank_left, .. } = *test;
        let packed = format::Test { feature, on_levels, blank_left, operand };
        *self.indices.entry(packed).or_insert_with(|| {
            self.tests.push(packed);
            self.tests.len() as u32 - 1
        })
    }

    /// The smallest form of a set of rising codes.
    fn level_set(&mut self, codes: &'a [u16]) -> LevelSet {
        match *codes {
            [only] if only >= LevelSet::MASK_CODES => LevelSet::Single(only),
            [.., last] if last >= LevelSet::MASK_CODES => {
                *self.pooled.entry(codes).or_insert_with(|| append(&mut self.pool, codes, last))
            }
            _ => LevelSet::Mask(codes.iter().fold(0, |mask, code| mask | 1 << code)),
        }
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
