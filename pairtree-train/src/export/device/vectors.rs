//! Rows with the decisions expected on them, for a self-test on a device.

use std::num::NonZeroUsize;
use std::path::Path;

use pairtree_infer::Stakes;

use super::probes;
use super::source::{array_lines, c_file, rust_file};
use crate::core::{Blob, Ensemble, Scale, Schema, Silent};
use crate::data::costs::CostOptions;
use crate::data::{Needs, Stream};
use crate::score::inert;
use crate::table::{ReadOptions, Source};
use crate::{Error, Model, Result};

const DEFAULT_PROBES: usize = 10_000;

/// The stakes that probing rows take in turn, as the price of a false positive and a false negative,
/// between those that put the cut on each side of their score.
const PROBING_STAKES: [[f32; 2]; 7] =
    [[1.0, 1.0], [1.0, 8.0], [2.5, 60.0], [3.0, 1.0], [1.0, 3.0], [0.0, 1.0], [1.0, -1.0]];

pub(super) struct Vectors<'a> {
    blob: &'a Blob,
    rows: Vec<Vector>,
}

struct Vector {
    features: Vec<f32>,
    /// Empty unless the model decides per row between two actions.
    stakes: Vec<f32>,
    score: i32,
    action: u16,
}

impl Vector {
    /// `stakes` serve a per-row model whose blob holds no costs.
    fn new(blob: &Blob, features: Vec<f32>, stakes: Option<[f32; 2]>) -> Result<Self> {
        let model = blob.device();
        let (action, stakes) = match stakes.filter(|_| !model.has_costs()) {
            Some([false_positive, false_negative]) => {
                let stakes = Stakes { false_positive, false_negative };
                (model.decide_with(&features, stakes)?, Some(stakes))
            }
            None => (model.decide(&features)?, model.stakes(&features, 1).ok()),
        };
        let stakes = stakes.filter(|_| takes_stakes(blob));
        if let Some(stakes) = stakes {
            // A forced row's costs may be blank, and then `decide_with` could not be tested on it.
            model.decide_with(&features, stakes)?;
        }
        let stakes = stakes.iter().flat_map(|it| [it.false_positive, it.false_negative]).collect();
        Ok(Self { score: model.score(&features)?, features, stakes, action })
    }

    /// The fields, given how a language writes a number and brackets a row's features.
    fn fields(&self, number: impl Fn(f32) -> String, [open, close]: [char; 2]) -> Vec<String> {
        let features: Vec<String> = self.features.iter().copied().map(&number).collect();
        let mut fields = vec![format!("{open}{}{close}", features.join(", "))];
        fields.extend(self.stakes.iter().copied().map(number));
        fields.extend([self.score.to_string(), self.action.to_string()]);
        fields
    }
}

impl<'a> Vectors<'a> {
    /// Rows made to probe the splits.
    pub fn probing(
        schema: &Schema,
        ensemble: &Ensemble,
        blob: &'a Blob,
        limit: Option<NonZeroUsize>,
    ) -> Result<Self> {
        let (model, limit) = (blob.device(), limit.map_or(DEFAULT_PROBES, NonZeroUsize::get));
        let mut rows = Vec::new();
        for (turn, row) in probes::rows(schema, ensemble, model, limit).into_iter().enumerate() {
            let stakes = match (ensemble.scale, turn % 3) {
                (Scale::Probability { .. }, 0) => Some(PROBING_STAKES[turn % PROBING_STAKES.len()]),
                (Scale::Probability { unit }, side) => {
                    let score = f64::from(model.score(&row)?) - f64::from(schema.policy.offset);
                    let log_odds = (score + side as f64 - 1.5) * f64::from(unit);
                    Some([libm::exp(log_odds.clamp(-80.0, 80.0)) as f32, 1.0])
                }
                _ => None,
            };
            // A made-up row may have no costs to decide by.
            rows.extend(Vector::new(blob, row, stakes).ok());
        }
        if rows.is_empty() {
            return Err(Error::usage(
                "no made-up row suits the model's costs; give rows with --data",
            ));
        }
        Ok(Self { blob, rows })
    }

    /// The first rows of a file. Features that the model does not read may be missing from it.
    pub fn from_file(
        model: &Model,
        blob: &'a Blob,
        path: &Path,
        limit: Option<NonZeroUsize>,
    ) -> Result<Self> {
        let limit = limit.map_or(usize::MAX, NonZeroUsize::get);
        let needs = Needs { all_features: true, ..Needs::default() };
        let (read, costs) = (ReadOptions::default(), CostOptions::default());
        let mut rows = Vec::new();
        Stream::open(Source::File(path), [model], &read, &costs, needs)?.run(
            &Silent,
            |[batch]| Ok(batch.rows),
            |batch| {
                for row in 0..batch.len.min(limit - rows.len()) {
                    let cell = |column: &Vec<f32>| column.get(row).copied().unwrap_or(f32::NAN);
                    let stakes = (batch.stakes.as_ref())
                        .map(|stakes| [stakes.false_positive[row], stakes.false_negative[row]]);
                    rows.push(Vector::new(
                        blob,
                        batch.features.iter().chain(&batch.inputs).map(cell).collect(),
                        stakes,
                    )?);
                }
                Ok(())
            },
        )?;
        if rows.is_empty() {
            return Err(Error::data("there are no rows to make vectors of").within(path.display()));
        }
        Ok(Self { blob, rows })
    }

    fn stake_names(&self) -> &'static [&'static str] {
        if takes_stakes(self.blob) { &["false_positive", "false_negative"] } else { &[] }
    }

    pub fn csv(&self, schema: &Schema) -> String {
        let names = schema.row().map(|feature| feature.name.as_str());
        let names = names.chain(self.stake_names().iter().copied()).chain(["score", "action"]);
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(names.map(|name| inert(name).into_owned())).expect(IN_MEMORY);
        for Vector { features, stakes, score, action } in &self.rows {
            let number =
                |value: &f32| if value.is_nan() { String::new() } else { format!("{value:?}") };
            let numbers = features.iter().chain(stakes).map(number);
            let record = numbers.chain([score.to_string(), action.to_string()]);
            writer.write_record(record).expect(IN_MEMORY);
        }
        String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("text stays text")
    }

    pub fn rust(&self) -> String {
        let number =
            |value: f32| if value.is_nan() { "f32::NAN".into() } else { format!("{value:?}") };
        let stakes = self.stake_names();
        let names = [&["features"], stakes, &["score", "action"]].concat();
        let rows = self.rows.iter().map(|row| {
            let fields = names.iter().zip(row.fields(number, ['[', ']']));
            let fields: Vec<String> =
                fields.map(|(name, value)| format!("{name}: {value}")).collect();
            format!("Vector {{ {} }}", fields.join(", "))
        });
        let stakes: String = stakes.iter().map(|name| format!("    pub {name}: f32,\n")).collect();
        rust_file(&format!(
            "// {CHECKSUM}\npub const CHECKSUM: u32 = {:#010x};\n\n\
             pub struct Vector {{\n    pub features: [f32; {}],\n{stakes}    pub score: i32,\n    \
             pub action: u16,\n}}\n\npub static VECTORS: [Vector; {}] = [\n{}];",
            self.blob.device().checksum(),
            self.blob.device().feature_count(),
            self.rows.len(),
            array_lines(rows, 1),
        ))
    }

    pub fn c(&self, prefix: &str) -> String {
        let (lower, upper) = (prefix.to_ascii_lowercase(), prefix.to_ascii_uppercase());
        let number = |value: f32| if value.is_nan() { "NAN".into() } else { format!("{value:?}f") };
        let rows = self
            .rows
            .iter()
            .map(|row| format!("{{{}}}", row.fields(number, ['{', '}']).join(", ")));
        let stakes: String =
            self.stake_names().iter().map(|name| format!("    float {name};\n")).collect();
        let declarations = format!(
            "/* {CHECKSUM} */\n#define {upper}_CHECKSUM UINT32_C({:#010x})\n\n\
             #define {upper}_VECTORS {}\n\n\
             static const struct {lower}_vector {{\n    float features[{}];\n{stakes}    \
             int32_t score;\n    uint16_t action;\n}} {lower}_vectors[{upper}_VECTORS] = {{\n{}}};\n",
            self.blob.device().checksum(),
            self.rows.len(),
            self.blob.device().feature_count(),
            array_lines(rows, 1),
        );
        c_file(&format!("{upper}_PAIRTREE_VECTORS_H"), &["math.h", "stdint.h"], &declarations)
    }
}

fn takes_stakes(blob: &Blob) -> bool {
    blob.device().is_per_row() && blob.device().action_count() == 2
}

const CHECKSUM: &str = "The checksum of the one model that these vectors test.";
const IN_MEMORY: &str = "records of one length, written to memory";
