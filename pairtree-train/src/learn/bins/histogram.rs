//! The one loop that fills the trees' histograms.

use wide::f64x2;

use super::{AHEAD, Group, Resolution, by_width, prefetch};

/// A weight and an amount for each class.
pub(in crate::learn) type Cell = [[f64; 2]; 2];

/// Some rows, each with a class, and a weight and an amount to add for it.
#[derive(Clone, Copy)]
pub(in crate::learn) struct Marked<'a> {
    pub positions: &'a [u32],
    pub classes: &'a [u8],
    pub marks: &'a [[f64; 2]],
}

impl Group {
    /// Adds each row's mark to its cell in every column.
    pub fn fill(&self, resolution: &Resolution, rows: Marked, histogram: &mut [Cell]) {
        by_width!(fill, self.width())(self, &resolution.cell_of_code, rows, histogram);
    }

    /// Zeroes a histogram that these positions filled.
    pub fn erase(&self, resolution: &Resolution, positions: &[u32], histogram: &mut [Cell]) {
        if histogram.len() <= 4 * positions.len() * self.width() {
            return histogram.fill(Cell::default());
        }
        for &code in positions.iter().copied().flat_map(self.codes()) {
            histogram[usize::from(resolution.cell_of_code[usize::from(code)])] = Cell::default();
        }
    }
}

fn fill<const WIDTH: usize>(
    group: &Group,
    cell_of_code: &[u16],
    Marked { positions, classes, marks }: Marked,
    histogram: &mut [Cell],
) {
    let (codes, is_finest) = (group.rows::<WIDTH>(), cell_of_code.len() == histogram.len());
    for (index, ((&at, &class), &mark)) in positions.iter().zip(classes).zip(marks).enumerate() {
        if let Some(&later) = positions.get(index + AHEAD) {
            prefetch(codes, later as usize);
        }
        let mut add = |cell: u16| {
            let sums = &mut histogram[usize::from(cell)][usize::from(class & 1)];
            *sums = (f64x2::from_array(*sums) + f64x2::from_array(mark)).into();
        };
        match is_finest {
            true => codes[at as usize].iter().for_each(|&code| add(code)),
            false => {
                codes[at as usize].iter().for_each(|&code| add(cell_of_code[usize::from(code)]))
            }
        }
    }
}
