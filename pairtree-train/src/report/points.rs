//! A scorecard's points, with a bar for each bin.

use askama::Template;

use crate::Model;
use crate::export::layout::TextTable;
use crate::model::rules::Detail;

#[derive(Template)]
#[template(path = "points.html")]
pub(super) struct Points {
    meaning: String,
    decision: Option<String>,
    /// Each characteristic, with its bins' points as shares of the most that any bin has.
    tables: Vec<(TextTable, Vec<f64>)>,
}

impl Points {
    /// `None` unless the model is a scorecard.
    pub fn new(model: &Model) -> Option<Self> {
        let table = model.points_table()?;
        let bins = || table.characteristics.iter().map(|characteristic| &characteristic.bins);
        let most = f64::from(bins().flatten().map(|bin| bin.points).fold(1, i32::max));
        let shares =
            bins().map(|bins| bins.iter().map(|bin| f64::from(bin.points) / most).collect());
        Some(Self {
            meaning: table.meaning(model),
            decision: table.decision(model),
            tables: table.tables(model, Detail::Short).into_iter().zip(shares).collect(),
        })
    }
}
