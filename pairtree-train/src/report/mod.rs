//! The model card: one HTML page that needs no other file and runs no script.

mod drawing;
mod effects;
mod features;
mod heat;
mod profit;
mod rules;

use askama::Template;

use crate::Model;
use crate::core::{Blob, Parts, Scale, words};
use crate::export::outcome::action_name;
use crate::export::summary::{self, Fact, fact};
use crate::export::{device, trained};
use crate::score::{Evaluation, Sheet, Verdict};
use drawing::Drawing;
use features::Features;
use heat::HeatMap;
use profit::ProfitChart;
use rules::Rules;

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
    let rationed = action_name(model.schema(), found.rationed.into());
    let page = Page {
        model,
        found,
        names,
        profit: ProfitChart::new(&found.curve, rationed),
        drawing: Drawing::new(model.schema(), model.ensemble()),
        features: Features::new(model),
        heat_maps: HeatMap::all(&model.training().grids),
        rules: Rules::new(model.schema(), model.ensemble()),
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
    features: Features,
    heat_maps: Vec<HeatMap>,
    rules: Rules,
}

/// A headline figure.
struct Tile {
    label: String,
    figure: String,
    remark: String,
}

fn tile(label: impl Into<String>, figure: String, remark: impl Into<String>) -> Tile {
    Tile { label: label.into(), figure, remark: remark.into() }
}

impl Page<'_> {
    fn is_ensemble(&self) -> bool {
        self.model.ensemble().trees.len() > 1
    }

    fn is_per_row(&self) -> bool {
        matches!(self.model.ensemble().scale, Scale::Probability { .. })
    }

    fn tiles(&self) -> Vec<Tile> {
        let (schema, overall) = (self.model.schema(), &self.found.overall);
        let mut tiles = self.outcome_tiles();
        if schema.actions.len() == 2 {
            let rate = overall.action_rates.get(&self.found.rationed).unwrap_or(&0.0);
            let label = format!("Gets {}", action_name(schema, self.found.rationed.into()));
            let all = format!("of {}", words::counted(overall.rows, "row"));
            tiles.push(tile(label, words::percent(*rate), all));
        }
        let shift = self.found.drift.score;
        tiles.push(tile("Score drift (PSI)", format!("{:.3}", shift.psi), shift.verdict.words()));
        let bytes = words::count(self.model.blob().bytes().len() as u64);
        tiles.push(tile("On a device", bytes, "bytes of flash"));
        tiles
    }

    fn outcome_tiles(&self) -> Vec<Tile> {
        let Some(outcome) = &self.found.overall.outcome else { return Vec::new() };
        if !self.found.has_costs {
            let wrong = words::percent(outcome.mistakes / outcome.weight);
            let tests = outcome.test_cost.map(|cost| words::money(cost / outcome.weight));
            let tests = tests.map(|cost| tile("Cost of tests", cost, "a row"));
            return tests.into_iter().chain([tile("Mistakes", wrong, "of the rows")]).collect();
        }
        let interval = self.found.interval.map(|it| {
            format!("95% interval {} to {}", words::percent(it.low), words::percent(it.high))
        });
        let savings = (outcome.money.savings())
            .map(|part| tile("Savings", words::percent(part), interval.unwrap_or_default()));
        let baseline = action_name(self.model.schema(), self.found.baseline_action.into());
        let against = format!("against always {baseline}");
        let saved = tile("Money saved", words::money(outcome.money.saved()), against);
        savings.into_iter().chain([saved]).collect()
    }

    /// The drift table, and each of its rows' PSI and class.
    fn drift(&self) -> (Sheet, Vec<(f64, &'static str)>) {
        let drift = &self.found.drift;
        let shifts = [drift.score].into_iter().chain(drift.features.iter().map(|it| it.shift));
        let class = |verdict| match verdict {
            Verdict::Moderate => "moderate",
            Verdict::Large => "large",
            Verdict::Stable | Verdict::TooFewRows => "calm",
        };
        (drift.sheet(), shifts.map(|shift| (shift.psi, class(shift.verdict))).collect())
    }

    fn settings(&self) -> Vec<Fact> {
        [summary::model(self.model), summary::settings(self.model), summary::earnings(self.model)]
            .concat()
    }

    fn data(&self) -> Vec<Fact> {
        let mut facts = summary::data(self.model);
        facts.extend(self.model.recipe().hash.iter().map(|hash| fact("SHA-256", hash)));
        let offered = trained::offered(self.model).into_iter();
        facts.extend(offered.map(|(kind, names)| (format!("Features, {kind}"), names)));
        facts
    }

    fn device(&self) -> Vec<Fact> {
        let (schema, ensemble, blob) =
            (self.model.schema(), self.model.ensemble(), self.model.blob());
        let bytes = |len: usize| words::counted(len as u64, "byte");
        let size = |parts| Some(bytes(Blob::encode(schema, ensemble, parts).ok()?.bytes().len()));
        let (reasons, actions_only) = (
            Parts { reasons: true, actions_only: false },
            Parts { reasons: false, actions_only: true },
        );
        let read = format!("{} of {}", ensemble.used_features().len(), schema.features.len());
        let facts = [
            ("Blob", Some(bytes(blob.bytes().len()))),
            ("With reasons", size(reasons)),
            ("Actions only", size(actions_only)),
            ("Room for retraining", Some(bytes(device::capacity(self.model)))),
            ("Static RAM", Some("none, when the blob is read in place".into())),
            ("Features read", Some(read)),
            ("Model checksum", Some(format!("{:#010x}", blob.device().checksum()))),
            ("Schema fingerprint", Some(format!("{:#010x}", blob.device().fingerprint()))),
        ];
        facts.into_iter().filter_map(|(label, value)| Some(fact(label, value?))).collect()
    }
}
