//! A scorecard's points, with each bin's rows here and in training.

use askama::Template;

use super::rules::{Figure, figures};
use crate::Model;
use crate::model::points::Characteristic;
use crate::model::rules::printable;
use crate::score::Evaluation;

#[derive(Template)]
#[template(path = "points.html")]
pub(super) struct Points {
    meaning: String,
    decision: Option<String>,
    /// Each characteristic's name and bins.
    characteristics: Vec<(String, Vec<BinLine>)>,
    /// The most points that any bin has, which fill a bar.
    most: i32,
}

struct BinLine {
    condition: String,
    points: i32,
    figures: Vec<Figure>,
}

impl Points {
    /// `None` unless the model is a scorecard.
    pub fn new(model: &Model, found: &Evaluation) -> Option<Self> {
        let table = model.points_table()?;
        let mut rules = found.rules.iter().filter(|rule| !rule.conditions.is_empty());
        let lines = |Characteristic { feature, bins }: &Characteristic| {
            let lines = bins.iter().zip(&mut rules).map(|(bin, rule)| BinLine {
                condition: rule.conditions.concat(),
                points: bin.points,
                figures: figures(found, rule),
            });
            (printable(&model.schema().features[*feature].name).into(), lines.collect())
        };
        let bins = table.characteristics.iter().flat_map(|it| &it.bins);
        Some(Self {
            meaning: table.meaning(model),
            decision: table.decision(model),
            characteristics: table.characteristics.iter().map(lines).collect(),
            most: bins.map(|bin| bin.points).fold(1, i32::max),
        })
    }

    fn share(&self, bin: &BinLine) -> f64 {
        f64::from(bin.points) / f64::from(self.most)
    }
}
