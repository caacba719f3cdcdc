//! Finds the table of groups that stands in for all of a feature's level sets.

use std::collections::BTreeMap;

use foldhash::HashSet;
use pairtree_infer::format::LevelTable;

use crate::core::{Rule, Test, Tree};

/// Each level's group, such that every set is a union of groups. Group 0 is in no set.
pub(crate) struct Groups {
    of_level: Vec<u8>,
    count: usize,
}

impl Groups {
    /// Each feature's distinct level sets.
    pub fn sets_by_feature<'a>(
        trees: impl IntoIterator<Item = &'a Tree>,
    ) -> BTreeMap<u16, Vec<&'a [u16]>> {
        let (mut sets, mut seen) = (BTreeMap::<_, Vec<&[u16]>>::new(), HashSet::default());
        for Test { feature, rule, .. } in
            trees.into_iter().flat_map(Tree::splits).map(|it| &it.test)
        {
            if let Rule::OneOf(codes) = rule
                && seen.insert((feature, codes))
            {
                sets.entry(*feature).or_default().push(codes);
            }
        }
        sets
    }

    /// `None` if the sets part the levels into more groups than a table holds.
    pub fn of(sets: &[&[u16]]) -> Option<Self> {
        const MOST: usize = LevelTable::MAX_GROUPS;
        let levels = usize::from(*sets.iter().filter_map(|set| set.last()).max()?) + 1;
        let (mut of_level, mut sizes) = (vec![0_u8; levels], vec![usize::MAX]);
        for set in sets {
            let mut inside = [0; MOST];
            set.iter().for_each(|&code| inside[usize::from(of_level[usize::from(code)])] += 1);
            // A group that the set cuts gives its members in the set to a new group.
            let mut moved_to: [u8; MOST] = std::array::from_fn(|group| group as u8);
            for group in 0..sizes.len() {
                if 0 < inside[group] && inside[group] < sizes[group] {
                    moved_to[group] = sizes.len() as u8;
                    sizes[group] -= inside[group];
                    sizes.push(inside[group]);
                }
            }
            (sizes.len() <= MOST).then_some(())?;
            for &code in *set {
                let group = &mut of_level[usize::from(code)];
                *group = moved_to[usize::from(*group)];
            }
        }
        Some(Self { of_level, count: sizes.len() })
    }

    /// The group of each level, up to the last that is in a set.
    pub fn of_levels(&self) -> &[u8] {
        &self.of_level
    }

    /// The groups that make up a set, one bit each.
    pub fn mask(&self, set: &[u16]) -> u16 {
        set.iter().fold(0, |mask, &code| mask | 1 << self.of_level[usize::from(code)])
    }

    /// The table's entry in the pool, in the smaller form; `None` if it has too many levels.
    pub fn entry(&self) -> Option<Vec<u16>> {
        let width_log = [2, 4].iter().filter(|&&most| self.count > most).count() as u16;
        let form = |sparse: bool| {
            let listed = (0..=u16::MAX).zip(&self.of_level).filter(|(_, it)| !sparse || **it != 0);
            let (codes, groups): (Vec<u16>, Vec<u8>) = listed.unzip();
            (codes.len() <= LevelTable::MAX_LEVELS).then_some(())?;
            let table = LevelTable { levels: codes.len() as u16, sparse, width_log };
            let word = |groups: &[u8]| {
                groups.iter().rev().fold(0, |word, &it| word << (1 << width_log) | u16::from(it))
            };
            let mut words = vec![table.words() as u16, table.shape()];
            words.extend(codes.iter().filter(|_| sparse));
            words.extend(groups.chunks(16 >> width_log).map(word));
            Some(words)
        };
        [false, true].into_iter().filter_map(form).min_by_key(Vec::len)
    }
}
