//! Rows held out of training.

use super::*;

fn customers() -> String {
    table("x,customer,kind,y", 1000, |i| {
        format!("{},c{},{},{}", i * 7 % 1000, i % 250, if i < 900 { i % 2 } else { 9 }, i % 3 / 2)
    })
}

#[test]
fn a_random_holdout_has_the_exact_share_and_follows_the_seed() {
    let held = |seed| {
        let purpose = Purpose { seed, ..Purpose::default() };
        try_load(Source::Bytes(customers().as_bytes()), labelled(json!({"holdout": 0.2})), purpose)
            .unwrap()
            .holdout
            .unwrap()
    };
    assert_eq!(held(0).len, 200);
    assert!(held(0) == held(0) && held(0) != held(1));
}

#[test]
fn a_group_stays_on_one_side() {
    let data = load(customers(), labelled(json!({"holdout": 0.2, "group": "customer"})));
    assert_eq!(names(&data), ["x", "kind"]);
    let groups =
        |rows: &pairtree_train::data::Rows| rows.groups.iter().flatten().max().unwrap() + 1;
    assert_eq!((groups(&data.rows), groups(&data.holdout.unwrap())), (200, 50));
    let cut = load(customers(), labelled(json!({"holdout-last": 0.1, "group": "customer"})));
    assert_mentions(&cut.notices[0], &["100 groups"]);
}

#[test]
fn levels_come_from_the_training_rows_alone() {
    for rule in [json!({"holdout-last": 0.1}), json!({"holdout-where": "kind == 9"})] {
        let mut options = labelled(rule);
        options["nominal"] = json!("kind");
        let data = load(customers(), options);
        assert_eq!(levels(&data, 2).unwrap(), ["0", "1"]);
        assert_eq!(data.holdout.unwrap().features[2], [pairtree_train::schema::UNSEEN_LEVEL; 100]);
    }
}

#[test]
fn a_holdout_must_leave_rows_on_both_sides() {
    refused(customers(), labelled(json!({"holdout-where": "x < 0"})), &["no row"]);
    refused(customers(), labelled(json!({"holdout-where": "x >= 0"})), &["none to train on"]);
    refused(customers(), labelled(json!({"holdout": 20})), &["below 1"]);
    refused("x,y\n1,0\n", labelled(json!({"holdout-last": 0.5})), &["none to train on"]);
}

#[test]
fn copies_of_a_row_stay_together_unless_few_combinations_explain_them() {
    let row = |i: usize| format!("{},{},{}", i * 37 % 301, i * 11 % 47, i * i % 7 % 2);
    let same_ids = table("code,a,b,y", 600, |i| format!("c{},{}", i % 300, row(i % 300)));
    let own_ids = table("id,a,b,y", 600, |i| format!("{i},{}", row(i % 300)));
    for text in [same_ids, own_ids] {
        let data = load(&text, labelled(json!({"holdout": 0.3})));
        assert_eq!(names(&data), ["a", "b"]);
        let (training, held) = (data.rows.content_keys(), data.holdout.unwrap().content_keys());
        assert!(held.len() > 100 && held.iter().all(|key| !training.contains(key)));
        assert_eq!(data.rows.groups.unwrap().iter().max(), Some(&(training.len() as u32 / 2 - 1)));
        assert_mentions(&data.notices.concat(), &["300 of 600 rows are copies"]);

        let sandbox = pairtree_tests::sandbox!();
        sandbox.write("t.csv", text);
        sandbox.ok("train t.csv -o m --label y --cost-fp 1 --cost-fn 5 --holdout 0.3 --criterion gini --min-samples 9");
        assert_eq!(sandbox.json("evaluate m t.csv --holdout --json")["rows"], held.len());
    }
    let mut random = fastrand::Rng::with_seed(1);
    for values in [3, 30] {
        let text = table("a,b,y", 900, |_| {
            let a = random.u32(..values);
            format!("{a},{},{}", random.u32(..values), a % 2)
        });
        assert_eq!(load(text, labelled(json!({}))).rows.groups, None);
    }
}
