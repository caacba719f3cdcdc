//! Finds the splits of each tree.

use core::ops::Range;

use crate::format::{Branch, Layout, PackedRecord};
use crate::trees::Trees;

/// The splits of one tree.
#[derive(Debug, Clone)]
pub(super) struct Span {
    pub root: usize,
    pub rest: Range<usize>,
}

impl Span {
    /// The indices of the splits, each before its children.
    #[inline(always)]
    pub fn splits(&self) -> impl Iterator<Item = usize> + use<> {
        let Self { root, rest: Range { start, end } } = *self;
        (start - 1..end).map(move |at| if at < start { root } else { at })
    }
}

impl Trees<'_> {
    /// The splits of each tree.
    #[inline(always)]
    pub(super) fn spans(&self, layout: Layout) -> impl Iterator<Item = Span> {
        let mut next_inner = self.packed_trees();
        self.roots(layout).map(move |root| {
            let rest = match layout {
                Layout::Narrow => 1..self.split_count(),
                Layout::Packed => {
                    let end = self.packed_end(root, next_inner);
                    core::mem::replace(&mut next_inner, end)..end
                }
                _ => root + 1..root + self.shared_record(layout, root).map_or(1, |it| it.splits()),
            };
            Span { root, rest }
        })
    }

    /// Where the inner splits of a packed tree end, given where they start.
    fn packed_end(&self, root: usize, start: usize) -> usize {
        let (mut at, mut next, mut end) = (root, start, start);
        while let Some(record) = self.packed_record(at) {
            let is_split = |side| usize::from(matches!(record.branch(side), Branch::Subtree(_)));
            end += is_split(PackedRecord::LEFT) + is_split(PackedRecord::RIGHT);
            if next == end {
                break;
            }
            (at, next) = (next, next + 1);
        }
        end
    }
}
