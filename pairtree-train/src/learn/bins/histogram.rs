//! The one loop that fills the trees' histograms.

use wide::f64x2;

use super::{AHEAD, FeatureGroup, Resolution, by_width, prefetch};

/// A weight and an amount for each class.
pub(in crate::learn) type ClassSums = [[f64; 2]; 2];

/// Some rows, each with a class, and a weight and an amount to add for it.
#[derive(Clone, Copy)]
pub(in crate::learn) struct NodeRows<'a> {
    pub positions: &'a [u32],
    pub classes: &'a [u8],
    pub stats: &'a [[f64; 2]],
}

impl FeatureGroup {
    /// Adds each row's weight and amount to its cell in every column.
    pub fn fill(&self, resolution: &Resolution, rows: NodeRows, histogram: &mut [ClassSums]) {
        by_width!(fill, self.width())(self, &resolution.cell_of_code, rows, histogram);
    }
}

fn fill<const WIDTH: usize>(
    group: &FeatureGroup,
    cell_of_code: &[u16],
    NodeRows { positions, classes, stats }: NodeRows,
    histogram: &mut [ClassSums],
) {
    let (codes, is_finest) = (group.rows::<WIDTH>(), cell_of_code.len() == histogram.len());
    for (index, ((&at, &class), &stat)) in positions.iter().zip(classes).zip(stats).enumerate() {
        if let Some(&later) = positions.get(index + AHEAD) {
            prefetch(codes, later as usize);
        }
        let mut add = |cell: u16| {
            let sums = &mut histogram[usize::from(cell)][usize::from(class & 1)];
            *sums = (f64x2::from_array(*sums) + f64x2::from_array(stat)).into();
        };
        match is_finest {
            true => codes[at as usize].iter().for_each(|&code| add(code)),
            false => {
                codes[at as usize].iter().for_each(|&code| add(cell_of_code[usize::from(code)]))
            }
        }
    }
}
