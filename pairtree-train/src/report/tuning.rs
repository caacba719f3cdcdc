//! The tuning grid as a heat map.

use askama::Template;

use crate::core::{Grid, words};

/// The span of savings below the best over which the colour fades, unless all cells lie closer.
const SPAN: f64 = 0.12;

/// Cross-validated savings over two settings.
#[derive(Debug, Template)]
#[template(path = "tuning.html")]
pub(super) struct HeatMap {
    criterion: String,
    /// The setting that changes from row to row, and the one that changes across.
    names: [String; 2],
    across: Vec<String>,
    rows: Vec<(String, Vec<GridCell>)>,
    in_percent: bool,
}

#[derive(Debug)]
struct GridCell {
    text: String,
    money: String,
    /// From 0 for the poorest cells to 1 for the best.
    shade: f64,
    chosen: bool,
}

impl HeatMap {
    /// The maps of a model's grids, on one scale of colour.
    pub(super) fn all(grids: &[Grid]) -> Vec<Self> {
        let costs = || grids.iter().flat_map(|grid| &grid.costs).copied();
        let best = costs().fold(f64::INFINITY, f64::min);
        let baseline = grids.first().map(|grid| grid.baseline.abs()).filter(|&it| it > 0.0);
        let span =
            (costs().fold(best, f64::max) - best).min(SPAN * baseline.unwrap_or(f64::INFINITY));
        let shade = |cost: f64| (1.0 - (cost - best) / span.max(f64::MIN_POSITIVE)).max(0.0);
        grids.iter().map(|grid| Self::new(grid, shade)).collect()
    }

    /// Lays a grid out with its longer side down, so that it fits a page.
    fn new(grid: &Grid, shade: impl Fn(f64) -> f64) -> Self {
        let turned = grid.across.values.len() > grid.down.values.len();
        let (down, across) =
            if turned { (&grid.across, &grid.down) } else { (&grid.down, &grid.across) };
        let cell = |row: usize, column: usize| {
            let (row, column) = if turned { (column, row) } else { (row, column) };
            let money = grid.money(row, column);
            let saved = words::money(money.saved());
            GridCell {
                text: money.savings().map_or(saved.clone(), |part| format!("{:.1}", 100.0 * part)),
                money: saved,
                shade: shade(money.cost),
                chosen: grid.chosen == (row as u32, column as u32),
            }
        };
        let row = |(row, value): (usize, &f64)| {
            (setting(value), (0..across.values.len()).map(|at| cell(row, at)).collect())
        };
        Self {
            criterion: grid.criterion.clone(),
            names: [down.name.clone(), across.name.clone()],
            across: across.values.iter().map(setting).collect(),
            rows: down.values.iter().enumerate().map(row).collect(),
            in_percent: grid.baseline != 0.0,
        }
    }
}

/// A setting to three digits, or whole.
fn setting(value: &f64) -> String {
    let rounded = if value.abs() < 100.0 { format!("{value:.2e}") } else { format!("{value:.0}") };
    crate::model::rules::decimal(rounded.parse().unwrap_or(f32::NAN))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Axis;

    #[test]
    fn a_turned_grid_keeps_each_cell_with_its_settings() {
        let axis = |name: &str, values: &[f64]| Axis { name: name.into(), values: values.into() };
        let map = &HeatMap::all(&[Grid {
            down: axis("max-prob", &[0.15000001, 1.0]),
            across: axis("min-samples", &[30.0, 50.0, 1250.0]),
            costs: vec![99.0, 98.0, 97.0, 96.0, 95.0, 100.0],
            baseline: 100.0,
            chosen: (0, 2),
            ..Grid::default()
        }])[0];
        assert_eq!(map.across, ["0.15", "1"]);
        let (samples, cells) = &map.rows[2];
        assert_eq!((&**samples, &*cells[0].text, cells[0].chosen), ("1250", "3.0", true));
        assert_eq!((map.rows[1].1[1].shade, cells[1].shade), (1.0, 0.0));
    }
}
