//! The model card: one HTML page that needs no other file and runs no script.

mod axis;
mod drawing;
mod features;
mod points;
mod profit;
mod rules;
mod square;
mod tiles;
mod tuning;

use askama::Template;
use serde_json::Value;

use crate::Model;
use crate::core::text::listed;
use crate::core::{Blob, Parts, Scale, words};
use crate::export::layout::{Fact, fact, facts};
use crate::export::rules::action_name;
use crate::export::{device, summary};
use crate::score::{Evaluation, FeatureDrift, Verdict};
use drawing::Drawing;
use features::Features;
use points::Points;
use profit::ProfitChart;
use rules::RuleLine;
use square::SquareChart;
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
        profit: match &found.campaign {
            Some(campaign) => ProfitChart::of_campaign(campaign),
            None => ProfitChart::new(&found.curve, action_name(&found.act)),
        },
        drawing: Drawing::of(model),
        points: Points::new(model, found),
        features: Features::new(model),
        heat_maps: HeatMap::all(&model.training().grids),
        rules: rules::lines(model, found),
        roc: SquareChart::roc(&found.statistics),
        calibration: SquareChart::calibration(&found.statistics),
    };
    page.to_string()
}

/// The model's tree, or the first of several, as a piece of HTML that carries its own style.
pub fn drawing(model: &Model) -> String {
    let drawing = Drawing::of(model);
    drawing.to_string() + &drawing.outline().map(|it| it.to_string()).unwrap_or_default()
}

/// Whether a line of the drift table is the score's, or that of a feature which the model uses.
fn is_used(feature: Option<&FeatureDrift>) -> bool {
    feature.is_none_or(|it| it.used)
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
    rules: Vec<RuleLine>,
    roc: Option<SquareChart>,
    calibration: Option<SquareChart>,
}

impl Page<'_> {
    fn is_ensemble(&self) -> bool {
        self.model.ensemble().trees.len() > 1
    }

    fn is_per_row(&self) -> bool {
        matches!(self.model.ensemble().scale, Scale::Probability { .. })
    }

    /// The sections that have something to show, each with its anchor.
    fn sections(&self) -> Vec<(&'static str, &'static str)> {
        let found = self.found;
        let all = [
            ("results", "Result", true),
            ("campaign", "Campaign", found.campaign.is_some()),
            ("rules", if self.points.is_some() { "Points" } else { "Rules" }, true),
            ("discrimination", "Discrimination", self.roc.is_some()),
            ("calibration", "Calibration", self.calibration.is_some()),
            ("cutoffs", "Cut-offs", self.profit.is_some() && found.campaign.is_none()),
            ("groups", "Groups", found.by.is_some()),
            ("drift", "Stability", true),
            ("record", "Constraints and data", true),
            ("limits", "Limits", true),
            ("tuning", "Tuning and size", true),
        ];
        all.into_iter().filter(|it| it.2).map(|(anchor, name, _)| (anchor, name)).collect()
    }

    /// The features that have shifted, though the model does not use them.
    fn unused_shifts(&self) -> String {
        let shifted =
            self.found.drift.features.iter().filter(|it| !it.used && it.shift.verdict.is_shift());
        listed(shifted.map(|it| &it.name))
    }

    /// The rules that come first, and the options of training that restrict the model.
    fn constraints(&self) -> Vec<Fact> {
        const FLAGS: [&str; 8] = [
            "target-rate",
            "max-bad-rate",
            "increasing",
            "decreasing",
            "missing",
            "max-leaves",
            "max-depth",
            "max-bytes",
        ];
        let (given, mut found) =
            (self.model.options().flags().unwrap_or_default(), summary::policy(self.model));
        for (flag, value) in FLAGS.into_iter().filter_map(|flag| Some((flag, given.get(flag)?))) {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), String::from);
            found.extend(values.iter().filter(|it| !it.is_null()).map(|it| fact(flag, text(it))));
        }
        found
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
