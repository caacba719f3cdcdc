use pairtree_tests::assert_mentions;
use serde_json::Value;

use super::customers::*;

fn feature<'a>(found: &'a Value, name: &str) -> &'a Value {
    found["drift"]["features"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn rows_like_the_training_rows_are_stable() {
    let office = office(&customers(3000, 40));
    for (model, file) in kinds().flat_map(|model| [(model, "new.csv"), (model, "train.csv")]) {
        let found = office.json(&format!("evaluate {model} {file} --json"));
        let features = found["drift"]["features"].as_array().unwrap();
        let most = if file == "train.csv" { 1e-9 } else { 0.03 };
        assert_eq!(features.len(), 3);
        for shift in features.iter().chain([&found["drift"]["score"]]) {
            assert!(
                shift["psi"].as_f64().unwrap() < most && shift["verdict"] == "stable",
                "{shift}"
            );
        }
    }
}

#[test]
fn drift_shows_before_there_are_labels() {
    let mut new = customers(1000, 41);
    for (at, customer) in new.iter_mut().enumerate() {
        customer.visits += 8.0;
        customer.job = if at < 30 { "pilot" } else { customer.job };
    }
    let office = office(&[]);
    office.write("new.csv", unlabelled(&table(&new)));
    let blanks = new.iter().filter(|customer| customer.age.is_none()).count();
    for model in kinds() {
        let found = office.json(&format!("evaluate {model} new.csv --json"));
        assert!(found["rows"] == 1000 && found["cost"].is_null() && found["savings"].is_null());
        assert_eq!(found["drift"]["score"]["verdict"], "large");
        assert_eq!(feature(&found, "visits")["verdict"], "large");
        assert_eq!(feature(&found, "age")["verdict"], "stable");
        assert_close(&feature(&found, "age")["blank_rate"], blanks as f64 / 1000.0);
        assert_close(&feature(&found, "job")["unseen_rate"], 0.03);
    }
    assert_mentions(&office.ok("evaluate tree new.csv"), &["no money to count", "large shift"]);
    assert_mentions(&office.notices("evaluate tree new.csv"), &["--label \"bought\""]);
}

#[test]
fn a_sample_profiles_a_large_sorted_table_and_one_blank_in_it_is_remembered() {
    let mut all = customers(40_000, 42);
    all.sort_by(|a, b| a.visits.total_cmp(&b.visits));
    all[123].visits = f64::NAN;
    let office = office(&all);
    office.write("train.csv", table(&all));
    train(&office, "large", "--criterion pair --max-prob 0.01 --min-samples 2000");
    let found = office.json("evaluate large new.csv --json");
    for name in ["visits", "age", "job"] {
        assert!(feature(&found, name)["psi"].as_f64().unwrap() < 0.01);
    }
    office.ok("predict large new.csv --strict");
}

#[test]
fn a_column_of_many_levels_is_stable_until_its_levels_change() {
    let (sandbox, mut rng) = (pairtree_tests::sandbox!(), fastrand::Rng::with_seed(43));
    let mut rows = |prefix: &str| {
        let row = |_| format!("{},{prefix}{},{}\n", rng.f32(), rng.u32(..1500), rng.u8(..2));
        format!("x,town,y\n{}", (0..2000).map(row).collect::<String>())
    };
    sandbox.write("rows.csv", rows("t"));
    sandbox.write("elsewhere.csv", rows("u"));
    sandbox.ok("train rows.csv -o model --label y --cost-fp 1 --cost-fn 1 --features x,town \
                --holdout 0.3 --max-depth 1");
    for (data, verdict) in
        [("rows.csv --holdout", "stable"), ("rows.csv", "stable"), ("elsewhere.csv", "large")]
    {
        let found = sandbox.json(&format!("evaluate model {data} --json"));
        assert_eq!(feature(&found, "town")["verdict"], verdict, "{data}");
    }
}
