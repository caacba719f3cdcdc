use pairtree_infer::{BLANK, Error, Features, Forced, Stakes, UNSEEN};

use crate::fixtures::{blob, file};

/// The rows of a golden table, without its header.
fn table(name: &str) -> Vec<Vec<String>> {
    let text = String::from_utf8(file(name)).unwrap();
    text.lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect()
}

#[test]
fn the_cut_is_the_golden_one() {
    for row in table("cuts.txt") {
        let [false_positive, false_negative, unit] = [0, 1, 2].map(|at| row[at].parse().unwrap());
        let cut = Stakes { false_positive, false_negative }.cut(unit).unwrap();
        assert_eq!(cut.0.to_string(), row[3], "{row:?}");
    }
}

#[test]
fn the_fingerprints_are_the_golden_ones() {
    for row in table("fingerprints.txt") {
        assert_eq!(format!("{:08x}", blob(&row[0]).fingerprint()), row[1]);
    }
}

#[test]
fn the_reasons_are_the_golden_ones() {
    for row in table("reasons.txt") {
        let bytes = blob(&row[0]);
        let model = bytes.load().unwrap();
        let mut values = Vec::from_iter(row[1].split(' ').map(|cell| cell.parse::<f32>().unwrap()));
        values.resize(model.feature_count(), 0.0);
        let reasons = model.reasons(&values, row[2].parse().unwrap(), &mut vec![0; values.len()]);
        let found =
            Vec::from_iter(reasons.unwrap().iter().map(|it| format!("{}:{}", it.feature, it.push)));
        assert_eq!(found.join(" "), row[3], "{row:?}");
    }
}

#[test]
fn a_force_rule_comes_before_the_score_and_the_stakes() {
    let bytes = blob("policy");
    let model = bytes.load().unwrap();
    let (minor, adult) = ([17.0, 100.0, 0.0, 50.0], [18.0, 100.0, 0.0, 50.0]);
    assert_eq!(model.forced(&minor), Ok(Some(Forced { rule: 0, action: 1 })));
    assert_eq!(model.forced(&adult), Ok(None));
    let never = Stakes { false_positive: 1.0, false_negative: 0.0 };
    assert_eq!([minor, adult].map(|row| model.decide_with(&row, never)), [Ok(1), Ok(0)]);
    assert_eq!(model.cut(never), Err(Error::NeedsRow));
}

#[test]
fn blank_codes_reach_derived_features_and_costs() {
    let bytes = blob("policy");
    let model = bytes.load().unwrap();
    let ratio = |income| model.value(&[30.0, income, 7.0, 50.0], 2).unwrap();
    assert_eq!(ratio(200.0), 0.25);
    assert!(ratio(-999.0).is_nan() && ratio(0.0).is_nan());
    assert_eq!(model.decide(&[30.0, 200.0, 0.0, -999.0]), Err(Error::BadStakes));
    let short = model.decide(&[30.0, 200.0, 0.0]);
    assert_eq!(short, Err(Error::FeatureCount { expected: 4, found: 3 }));
}

#[test]
fn a_levels_text_becomes_its_value() {
    let bytes = blob("names");
    let model = bytes.load().unwrap();
    let level = |text| model.level(0, text).map(f32::to_bits);
    let texts =
        ["new\tYORK. ", "ZÜRICH", "zu\u{308}rich", "007", "TRUE", "Paris", "N/A", "unknown"];
    let values = [0.0, 1.0, 1.0, 2.0, 3.0, UNSEEN, BLANK, BLANK];
    assert_eq!(texts.map(level), values.map(|value| Ok(value.to_bits())));
    assert_eq!(level("ｎｅｗ york"), Err(Error::UnknownSpelling));
    assert_eq!(model.level(1, "7"), Err(Error::NoLevelNames));
}

#[test]
fn a_feature_that_cannot_be_read_is_named() {
    struct Broken;
    impl Features for Broken {
        fn count(&self) -> usize {
            2
        }

        fn value(&mut self, _: usize) -> Option<f32> {
            None
        }
    }
    assert_eq!(blob("stump").load().unwrap().decide(Broken), Err(Error::Unreadable { feature: 1 }));
}
