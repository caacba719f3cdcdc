//! The model card: one HTML page that needs no other file and runs no script.

mod drawing;
mod features;
mod points;
mod profit;
mod tuning;

use askama::Template;

use crate::Model;
use crate::core::{Blob, Parts, Scale, words};
use crate::export::layout::{Fact, fact, facts};
use crate::export::results::rate_label;
use crate::export::rules::{Listed, action_name, main_rules};
use crate::export::{device, summary};
use crate::score::{Evaluation, Verdict};
use drawing::Drawing;
use features::Features;
use points::Points;
use profit::ProfitChart;
use tuning::HeatMap;

/// What the page calls the things that it describes.
#[derive(Debug, Clone, Copy)]
pub struct Names<'a> {
    /// The page's heading.
    pub title: &'a str,
    /// The rows that were evaluated, such as their file's name.
    pub data: &'a str,
}

/// The model card of a model, with how it does on some rows.
pub fn html(model: &Model, found: &Evaluation, names: Names<'_>) -> String {
    let page = Page {
        model,
        found,
        names,
        profit: ProfitChart::new(&found.curve, action_name(&found.act)),
        drawing: Drawing::new(model.schema(), model.ensemble()),
        points: Points::new(model),
        features: Features::new(model),
        heat_maps: HeatMap::all(&model.training().grids),
        rules: main_rules(model.schema(), model.ensemble()),
    };
    page.to_string()
}

/// The model's tree, or the first of several, as a piece of HTML that carries its own style.
pub fn drawing(model: &Model) -> String {
    let drawing = Drawing::new(model.schema(), model.ensemble());
    drawing.to_string() + &drawing.outline().map(|it| it.to_string()).unwrap_or_default()
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    model: &'a Model,
    found: &'a Evaluation,
    names: Names<'a>,
    profit: Option<ProfitChart>,
    drawing: Drawing,
    points: Option<Points>,
    features: Features,
    heat_maps: Vec<HeatMap>,
    rules: Vec<Listed>,
}

impl Page<'_> {
    fn is_ensemble(&self) -> bool {
        self.model.ensemble().trees.len() > 1
    }

    fn is_per_row(&self) -> bool {
        matches!(self.model.ensemble().scale, Scale::Probability { .. })
    }

    /// The headline figures, each with its label and a remark.
    fn tiles(&self) -> Vec<(String, String, String)> {
        let Evaluation { overall, has_costs, act, drift, .. } = self.found;
        let (mut tiles, percent) = (Vec::new(), words::percent);
        let mut tile = |label: &str, figure: Option<String>, remark: &str| {
            tiles.extend(figure.map(|figure| (label.into(), figure, remark.into())));
        };
        if *has_costs {
            let interval = (self.found.savings_interval)
                .map(|it| format!("95% interval {} to {}", percent(it.low), percent(it.high)));
            tile("Savings", overall.savings.map(percent), &interval.unwrap_or_default());
            let baseline = self.found.baseline_action.as_deref().unwrap_or_default();
            let against = format!("against always {}", action_name(baseline));
            tile("Money saved", overall.saved.map(words::money), &against);
        } else {
            let a_row = |sum: Option<f64>| sum.map(|sum| sum / overall.weight);
            tile("Cost of tests", a_row(overall.test_cost).map(words::money), "a row");
            tile("Mistakes", a_row(overall.mistakes).map(percent), "of the rows");
        }
        let rate = percent(*overall.action_rates.get(act).unwrap_or(&0.0));
        let all = format!("of {}", words::counted(overall.all.rows, "row"));
        tile(&rate_label(act), Some(rate).filter(|_| self.model.schema().actions.len() == 2), &all);
        let psi = format!("{:.3}", drift.score.psi);
        tile("Score drift (PSI)", Some(psi), drift.score.verdict.words());
        let bytes = words::count(self.model.blob().bytes().len() as u64);
        tile("On a device", Some(bytes), "bytes of flash");
        tiles
    }

    fn data(&self) -> Vec<Fact> {
        let mut facts = summary::data(self.model);
        facts.extend(self.model.recipe().hash.iter().map(|hash| fact("SHA-256", hash)));
        let offered = summary::offered(self.model).into_iter();
        facts.extend(offered.map(|(kind, names)| (format!("Features, {kind}"), names)));
        facts
    }

    fn device(&self) -> Vec<Fact> {
        let (schema, ensemble, blob) =
            (self.model.schema(), self.model.ensemble(), self.model.blob());
        let bytes = |len: usize| words::counted(len as u64, "byte");
        let size = |parts| Some(bytes(Blob::encode(schema, ensemble, parts).ok()?.bytes().len()));
        let (reasons, actions_only) = (
            Parts { reasons: true, ..Parts::default() },
            Parts { actions_only: true, ..Parts::default() },
        );
        let read = format!("{} of {}", ensemble.used_features().len(), schema.features.len());
        facts([
            ("Blob", Some(bytes(blob.bytes().len()))),
            ("With reasons", size(reasons)),
            ("Actions only", size(actions_only)),
            ("Room for retraining", Some(bytes(device::capacity(self.model)))),
            ("Static RAM", Some("none, when the blob is read in place".into())),
            ("Features read", Some(read)),
            ("Model checksum", Some(format!("{:#010x}", blob.device().checksum()))),
            ("Schema fingerprint", Some(format!("{:#010x}", blob.device().fingerprint()))),
        ])
    }
}
