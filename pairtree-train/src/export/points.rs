//! A scorecard's table of points, for a terminal, a page or a spreadsheet.

use serde_json::{Value, json};

use super::layout::{Fact, TextTable, fact};
use super::rules::action_name;
use crate::core::{Decide, Totals, words};
use crate::model::points::{Bin, Characteristic, PointsTable};
use crate::model::rules::{Detail, printable};
use crate::score::inert;
use crate::{Error, Model, Result};

/// A scorecard's table as CSV: the base points, and then a line for each bin.
pub fn points(model: &Model) -> Result<String> {
    let table = model.points_table().ok_or_else(|| {
        Error::usage("only a scorecard has a table of points; train with --learner scorecard")
    })?;
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut line = |cells: [&str; 5]| {
        csv.write_record(cells.map(|cell| inert(cell).into_owned()))
            .expect("a vector takes any write");
    };
    line(["characteristic", "bin", "points", "rows", "positive_rate"]);
    line(["", "base points", &table.base.to_string(), "", ""]);
    for characteristic in &table.characteristics {
        let feature = &model.schema().features[characteristic.feature];
        for Bin { condition, points, totals } in &characteristic.bins {
            let phrase = condition.phrase(feature, Detail::Full).to_string();
            let rate = positive_rate(totals).map(|rate| format!("{rate:.6}")).unwrap_or_default();
            line([&feature.name, &phrase, &points.to_string(), &totals.rows.to_string(), &rate]);
        }
    }
    Ok(String::from_utf8_lossy(&csv.into_inner().expect("a vector takes any write")).into_owned())
}

fn positive_rate(totals: &Totals) -> Option<f64> {
    (totals.rows > 0.0).then(|| totals.positives / totals.rows)
}

impl PointsTable {
    /// How points are added up, and what they mean.
    pub(crate) fn meaning(&self, model: &Model) -> String {
        let (scaling, is_weighted) = (self.scaling, model.training().criterion != "log-loss");
        format!(
            "{} plus one bin of each characteristic; {} is {} to 1 against a positive{}, and {} more doubles the odds",
            self.base,
            scaling.points,
            scaling.odds,
            if is_weighted { " (rows weighted by their stakes)" } else { "" },
            scaling.pdo,
        )
    }

    /// The cut-off of a fixed scorecard, in words.
    pub(crate) fn decision(&self, model: &Model) -> Option<String> {
        let name = |action: usize| action_name(&model.schema().actions[action]);
        let cut_off = self.cut_off(model)?;
        Some(format!("{} at {cut_off} points or more, else {}", name(0), name(1)))
    }

    /// The fewest points that get action 0.
    fn cut_off(&self, model: &Model) -> Option<i32> {
        (model.schema().decide == Decide::Fixed).then(|| self.points(0))
    }

    /// A table for each characteristic.
    pub(crate) fn tables(&self, model: &Model, detail: Detail) -> Vec<TextTable> {
        let table = |characteristic: &Characteristic| {
            let feature = &model.schema().features[characteristic.feature];
            let all: f64 = characteristic.bins.iter().map(|bin| bin.totals.rows).sum();
            let row = |Bin { condition, points, totals }: &Bin| -> Vec<Fact> {
                vec![
                    fact("Bin", condition.phrase(feature, detail).to_string()),
                    fact("Points", points.to_string()),
                    fact("Rows", words::amount(totals.rows)),
                    fact("Share", words::percent(totals.rows / all)),
                    fact("Positive", positive_rate(totals).map(words::percent).unwrap_or_default()),
                ]
            };
            TextTable::new(&printable(&feature.name), 1, characteristic.bins.iter().map(row))
        };
        self.characteristics.iter().filter_map(table).collect()
    }

    pub(crate) fn json(&self, model: &Model) -> Value {
        let characteristic = |characteristic: &Characteristic| {
            let feature = &model.schema().features[characteristic.feature];
            let bin = |Bin { condition, points, totals }: &Bin| {
                let rule = condition.phrase(feature, Detail::Full).to_string();
                json!({ "bin": rule, "points": points, "rows": totals.rows, "positive_share": positive_rate(totals) })
            };
            json!({ "feature": feature.name, "bins": Vec::from_iter(characteristic.bins.iter().map(bin)) })
        };
        json!({
            "base_points": self.base,
            "cut_off": self.cut_off(model),
            "characteristics": Vec::from_iter(self.characteristics.iter().map(characteristic)),
        })
    }
}
