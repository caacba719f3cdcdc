use pairtree_infer::{Aligned, Error, Model, ModelRef, Stakes};

use crate::fixtures::{Vector, blob, names, vectors};

const EVEN: Stakes = Stakes { false_positive: 1.0, false_negative: 1.0 };

#[test]
fn golden_rows_get_their_decisions_in_place_and_from_a_copy() {
    let mut owned = Box::new(Model::<1024>::new());
    for name in names() {
        let bytes = blob(&name);
        owned.load(&bytes, bytes.fingerprint()).unwrap();
        for model in [bytes.load().unwrap(), owned.get().unwrap()] {
            for Vector { features, stakes, score, action } in vectors(&name) {
                let decided = match stakes {
                    Some(stakes) => model.decide_with(&features, stakes),
                    None => model.decide(&features),
                };
                assert_eq!((model.score(&features), decided), (Ok(score), Ok(action)), "{name}");
                assert!(!model.has_costs() || model.decide(&features) == Ok(action), "{name}");
            }
        }
    }
}

/// The example in `docs/format.md`.
#[test]
fn the_stump_is_these_bytes() {
    #[rustfmt::skip]
    let stump = Aligned([
        0xB7, 0x50, 0x54, 0x01, 0xA7, 0x05, 0x95, 0xFC, 0x28, 0x00, 0x00, 0x00, 0x25, 0x20, 0x5A, 0x6F,
        0x02, 0x02, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x01, 0x00, 0x0C,
        0x00, 0x00, 0x20, 0x40, 0x01, 0x05, 0x80, 0x00, 0x9C, 0xFF, 0xFA, 0x00,
    ]);
    assert_eq!(*blob("stump"), stump.0);
    let model = ModelRef::load_any_schema(&stump.0).unwrap();
    let scores = [2.5, 2.6, f32::NAN].map(|x1| model.score(&[0.0, x1]).unwrap());
    assert_eq!(scores, [-100, 250, -100]);
}

#[test]
fn a_per_row_model_does_not_decide_without_stakes() {
    let bytes = blob("per-row");
    let model = bytes.load().unwrap();
    assert_eq!(model.decide(&[0.0; 3]), Err(Error::NeedsStakes));
    assert_eq!(model.action(5), Err(Error::NeedsStakes));
    assert_eq!(model.probability(0), Ok(0.5));
    assert!((model.probability(128).unwrap() - 0.731_058_6).abs() < 1e-6);
    assert_eq!([i32::MIN, i32::MAX].map(|score| model.probability(score)), [Ok(0.0), Ok(1.0)]);
}

#[test]
fn a_fixed_model_takes_no_stakes() {
    let bytes = blob("stump");
    let model = bytes.load().unwrap();
    assert_eq!(model.decide_with(&[0.0; 2], EVEN), Err(Error::NotPerRow));
    assert_eq!(model.probability(0), Err(Error::NotPerRow));
    assert_eq!(model.reasons(&[0.0; 2], 1, &mut [0; 2]), Err(Error::NoReasons));
}

#[test]
fn a_row_of_the_wrong_length_is_refused() {
    let bytes = blob("levels");
    let model = bytes.load().unwrap();
    let wrong = |found| Error::FeatureCount { expected: 3, found };
    assert_eq!(model.decide(&[0.0; 2]), Err(wrong(2)));
    assert_eq!(model.leaf(&[0.0; 4]), Err(wrong(4)));
    assert_eq!(model.reasons(&[0.0; 3], 1, &mut [0; 1]), Err(wrong(1)));
}
