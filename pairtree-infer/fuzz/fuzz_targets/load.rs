//! Loads any bytes behind a valid frame, and checks that whatever loads decides alike in every way.
//!
//!     pairtree-train/fuzz/run load
#![no_main]

use std::collections::HashMap;

use pairtree_infer::batch::BLOCK;
use pairtree_infer::format::{Frame, crc32};
use pairtree_infer::slot::Slot;
use pairtree_infer::{Error, Lazy, Model, ModelRef, Stakes};

const ROWS: usize = 8;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut words = vec![0_u32; data.len().div_ceil(4)];
    let blob = &mut bytemuck::cast_slice_mut(&mut words)[..data.len()];
    blob.copy_from_slice(data);
    let _ = Slot::load(blob, 0);
    let _ = ModelRef::load_any_schema(blob);
    if blob.len() >= Frame::LEN {
        seal(blob);
        if let Ok(model) = ModelRef::load(blob, 0) {
            exercise(&model);
        }
    }
});

/// Gives the blob a true length and checksum, so that the checks behind them are reached.
fn seal(blob: &mut [u8]) {
    let mut frame =
        Frame { version: blob[3], checksum: 0, length: blob.len() as u32, fingerprint: 0 };
    blob[..Frame::LEN].copy_from_slice(&frame.to_bytes());
    frame.checksum = crc32(&blob[Frame::CHECKED_FROM..]);
    blob[..Frame::LEN].copy_from_slice(&frame.to_bytes());
}

/// Values from the blob's own words, so that rows land on its thresholds and level codes.
fn values(blob: &[u8]) -> Vec<f32> {
    let words = blob.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let found = words.flat_map(|word| [f32::from_bits(word), f32::from(word as u16 % 320)]);
    found.chain([f32::NAN, -0.0, -1.0, 0.5, 31.0, f32::INFINITY]).collect()
}

fn exercise(model: &ModelRef) {
    let (values, width) = (values(model.bytes()), model.feature_count());
    let value = |row: usize, feature: usize| values[(row * 31 + feature * 7) % values.len()];
    let rows: Vec<Vec<f32>> =
        (0..ROWS).map(|row| (0..width).map(|place| value(row, place)).collect()).collect();
    let tested = std::collections::BTreeSet::from_iter(model.tested_features());
    let column = |feature| {
        let seen = Vec::from_iter(rows.iter().map(|row| model.value(row, feature).unwrap()));
        (feature, std::array::from_fn(|row| seen[row % ROWS]))
    };
    let columns: HashMap<usize, [f32; BLOCK]> = tested.into_iter().map(column).collect();
    let scores = model.score_block(|feature| columns.get(&feature)).unwrap();

    let mut owned = Box::new(Model::<4096>::new());
    let copy = owned.set(model).and_then(|()| owned.get()).unwrap_or(*model);
    for (row, score) in rows.iter().zip(scores) {
        assert_eq!(model.score(row), Ok(score));
        let cache = &mut vec![0.0; width];
        assert_eq!(copy.score(&mut Lazy::new(cache, |at| row[at])), Ok(score));
        let decided = model.decide(row);
        assert_eq!(decided, copy.decide(&mut Lazy::new(cache, |at| row[at])));
        assert_eq!(decided, model.decide_scored(row, score));

        let action = decided.unwrap_or_else(|error| {
            assert!(matches!(error, Error::NeedsStakes | Error::BadStakes), "{error}");
            0
        });
        if let Ok(stakes) = model.stakes(row, 1)
            && let Ok(given) = model.decide_with(row, stakes)
        {
            assert_eq!(given, action);
        }
        let stakes = Stakes { false_positive: 1.0, false_negative: 3.0 };
        assert!(model.decide_with(row, stakes).ok().is_none_or(|action| action < 2));
        assert!(usize::from(action) < model.action_count());
        assert!(model.probability(score).ok().is_none_or(|p| (0.0..=1.0).contains(&p)));
        let leaf = model.leaf(row).unwrap();
        assert!(leaf.is_none_or(|leaf| leaf <= model.header().splits as usize));
        let reasons = model.reasons(row, action, &mut vec![0; width]);
        assert_eq!(reasons.is_ok(), model.header().reasons);
    }
    for (feature, text) in model.bytes().utf8_chunks().enumerate().take(ROWS) {
        let _ = model.level(feature % 2, text.valid());
    }
}
