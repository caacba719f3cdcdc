//! Opens any bytes as a model file, and uses whatever opens. Fuzzing builds skip the host checksum.
#![no_main]

use pairtree_train::export::Detail;
use pairtree_train::export::{self, device, sql};
use pairtree_train::progress::Silent;
use pairtree_train::score::{self, MeasureOptions, PredictOptions};
use pairtree_train::table::Source;
use pairtree_train::{Model, report};

const TABLE: &[u8] = include_bytes!("../table.csv");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_bytes(bytes) else { return };
    export::text(&model, Detail::Full);
    export::json(&model);
    export::dot(&model);
    let _ = sql::action(&model, Default::default());
    for export in [device::rust, device::c, device::vectors] {
        let _ = export(&model, &Default::default());
    }
    let options = PredictOptions { score: true, leaf: true, reasons: true, ..Default::default() };
    let _ = score::predict(&model, Source::Bytes(TABLE), &options, &Silent);
    if let Ok(found) =
        score::evaluate(&model, Source::Bytes(TABLE), &MeasureOptions::default(), &Silent)
    {
        report::html(&model, &found, report::Names { title: "model", data: "table" });
    }
});
