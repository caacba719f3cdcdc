//! From the command to a device: exports, retraining under the same firmware, and agreement.

use pairtree_infer::slot::Slot;
use pairtree_infer::{Aligned, Error, Model, ModelRef};
use pairtree_tests::{Sandbox, assert_mentions, sandbox};

const COSTS: &str = "--label y --cost-fp 1 --cost-fn 1";

/// `y` is 1 in every other run of `run` values of `x`, and for the last of `towns`.
fn table(columns: [&str; 2], towns: &[&str], run: usize) -> String {
    let mut text = format!("{},{},y\n", columns[0], columns[1]);
    for row in 0..6000 {
        let (x, town) = (row * 101 % 200, row / 200 % towns.len());
        let cell = |name| if name == "x" { x.to_string() } else { towns[town].into() };
        let y = u8::from(x / run % 2 == 1 || town == towns.len() - 1);
        text += &format!("{},{},{y}\n", cell(columns[0]), cell(columns[1]));
    }
    text
}

fn trained() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.write("old.csv", table(["x", "town"], &["Ayr", "Bath", "Cork"], 100));
    sandbox.ok(&format!("train old.csv {COSTS} -o old.pairtree"));
    sandbox
}

/// An export in a region of otherwise erased flash.
fn flashed(sandbox: &Sandbox, arguments: &str) -> Aligned<[u8; 4096]> {
    sandbox.ok(&format!("export {arguments} -o out.bin"));
    let (bytes, mut flash) = (sandbox.bytes("out.bin"), Aligned([0xFF; 4096]));
    flash.0[..bytes.len()].copy_from_slice(&bytes);
    flash
}

/// The value of a constant in the Rust export.
fn constant(source: &str, name: &str) -> u32 {
    let line = source.lines().find(|line| line.contains(&format!(" {name}: "))).expect(name);
    let value = line.split(['=', ';']).nth(1).unwrap().trim().trim_end_matches(".0");
    value
        .strip_prefix("0x")
        .map_or_else(|| value.parse(), |hex| u32::from_str_radix(hex, 16))
        .unwrap()
}

#[test]
fn the_exported_constants_index_a_row() {
    let sandbox = trained();
    let source = sandbox.ok("export old.pairtree --format rust");
    let blob = flashed(&sandbox, "old.pairtree --format blob");
    let model = ModelRef::load(&blob.0, constant(&source, "FINGERPRINT")).unwrap();
    for (x, town, action) in [(5.0, "AYR", "0"), (150.0, "BATH", "1"), (5.0, "CORK", "1")] {
        let mut row = vec![0.0; constant(&source, "FEATURES") as usize];
        row[constant(&source, "FEATURE_X") as usize] = x;
        row[constant(&source, "FEATURE_TOWN") as usize] =
            constant(&source, &format!("LEVEL_TOWN_{town}")) as f32;
        let expected = constant(&source, &format!("ACTION_{action}"));
        assert_eq!(model.decide(&row).map(u32::from), Ok(expected), "{x} {town}");
    }
}

#[test]
fn a_retrained_model_loads_under_the_old_fingerprint_and_capacity() {
    const CAPACITY: usize = 256;
    let sandbox = trained();
    let source = sandbox.ok("export old.pairtree --format rust");
    assert_eq!(constant(&source, "CAPACITY"), CAPACITY as u32);
    let fingerprint = constant(&source, "FINGERPRINT");

    // Other columns first, other levels first, a new level, and a pattern that needs more splits.
    sandbox.write("new.csv", table(["town", "x"], &["Derry", "Cork", "Bath", "Ayr"], 4));
    let train = format!("train new.csv {COSTS} --criterion gini");
    sandbox.ok(&format!("{train} -o free.pairtree"));
    sandbox.ok(&format!("{train} --schema old.pairtree -o pinned.pairtree"));
    sandbox.ok(&format!("{train} --schema pinned.pairtree -o again.pairtree"));

    let mut device = Model::<CAPACITY>::new();
    let mut load = |name: &str| {
        let blob = flashed(&sandbox, &format!("{name}.pairtree --format blob"));
        (
            device.load(&blob.0, fingerprint),
            ModelRef::load_any_schema(&blob.0).unwrap().bytes().len(),
        )
    };
    assert!(matches!(load("free"), (Err(Error::Schema { .. }), len) if len > CAPACITY));
    assert_eq!([load("pinned").0, load("again").0], [Ok(()); 2]);
    let ayr = constant(&source, "LEVEL_TOWN_AYR") as f32;
    assert_eq!(device.get().unwrap().decide(&[0.0, ayr]), Ok(1));
}

#[test]
fn a_generation_makes_a_slot_and_a_model_file_loads_as_its_blob() {
    let sandbox = trained();
    let file = pairtree_train::Model::load(sandbox.path("old.pairtree")).unwrap();
    let image = flashed(&sandbox, "old.pairtree --format blob --generation 7");
    let slot = Slot::load(&image.0, file.blob().device().fingerprint()).unwrap();
    assert_eq!((slot.generation, slot.model.bytes()), (7, file.blob().bytes()));
    assert!(sandbox.bytes("old.pairtree").starts_with(slot.model.bytes()));
}

#[test]
fn vectors_from_a_file_have_the_actions_of_predict() {
    let sandbox = trained();
    let last_cells = |text: String| -> Vec<String> {
        text.lines().map(|line| line.rsplit(',').next().unwrap().into()).collect()
    };
    let predicted = last_cells(sandbox.ok("predict old.pairtree old.csv"));
    for option in ["", "--actions-only"] {
        let line = format!("export old.pairtree --format vectors --data old.csv {option}");
        assert_eq!(last_cells(sandbox.ok(&line)), predicted);
    }
}

#[test]
fn options_that_cannot_be_meant_are_refused() {
    let sandbox = trained();
    for (options, parts) in [
        ("hex", &["--address"][..]),
        ("hex --address 0x38002", &["multiple of 4"]),
        ("hex --address 08010000", &["0x"]),
        ("rust --generation 2", &["--generation", "blob or hex"]),
        ("c --name 2fast", &["--name", "letter"]),
        ("blob --actions-only --reasons", &["choose one"]),
    ] {
        let line = format!("export old.pairtree -o out.bin --format {options}");
        assert_mentions(&sandbox.fails(&line, 2), parts);
    }
    assert!(!sandbox.path("out.bin").exists());
}

#[test]
fn every_learner_agrees_with_its_blob_on_every_marketing_row() {
    let sandbox = sandbox!();
    sandbox.copy("fixtures/marketing.csv.gz");
    for learner in ["tree", "forest", "boost"] {
        sandbox.ok(&format!(
            "train marketing.csv.gz --label label --cost-fp cost_fp --cost-fn cost_fn --folds 2 \
             --where 'fold == 0' --ignore fold --learner {learner} --max-bytes 2048 -o m.pairtree"
        ));
        let model = pairtree_train::Model::load(sandbox.path("m.pairtree")).unwrap();
        let ensemble = model.ensemble();
        let vectors = sandbox.ok("export m.pairtree --format vectors --data marketing.csv.gz");
        assert_eq!(vectors.lines().count(), 1 + 37_931);
        for line in vectors.lines().skip(1) {
            let row: Vec<f32> =
                line.split(',').map(|cell| cell.parse().unwrap_or(f32::NAN)).collect();
            let leaves = ensemble.trees.iter().map(|tree| &tree.nodes[tree.leaf(|at| row[at])]);
            let score = ensemble.bias + leaves.map(|leaf| leaf.score).sum::<i32>();
            assert_eq!(score as f32, row[model.schema().features.len()], "{learner}: {line}");
        }
    }
}
