//! Rows that are not independent evidence: training rows in another file, and rows of one group.

use pairtree_tests::{assert_mentions, sandbox};

const TRAIN: &str =
    "--label y --cost-fp 1 --cost-fn 1 --criterion gini --min-samples 2 --min-leaf 1 --min-gain 0";

fn lines(count: usize) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(90);
    let line = |_| {
        let x = rng.f32();
        format!("{x},{},{}\n", rng.f32(), u8::from(rng.f32() < x))
    };
    (0..count).map(line).collect()
}

#[test]
fn training_rows_are_known_in_any_file_and_kept_out_of_a_comparison() {
    let (sandbox, lines) = (sandbox!(), lines(1500));
    let write = |name, lines: &[String]| sandbox.write(name, format!("x,z,y\n{}", lines.concat()));
    write("old.csv", &lines[..400]);
    write("new.csv", &lines[..900]);
    write("rest.csv", &lines[900..]);
    write("master.csv", &Vec::from_iter(lines.iter().rev().cloned()));
    sandbox.ok(&format!("train old.csv -o old {TRAIN} --max-depth 1"));
    sandbox.ok(&format!("train new.csv -o new {TRAIN}"));

    let [master, rest] =
        ["master", "rest"].map(|it| sandbox.json(&format!("compare old new {it}.csv --json")));
    assert!(master["saved"] == rest["saved"] && rest["saved"].as_f64() < Some(0.0));
    assert!(master["rows"] == 1500 && master["kept_out"] == 900 && rest["kept_out"] == 0);
    assert!(master["old"]["training_rows"] == 400 && master["new"]["training_rows"] == 900);
    assert_mentions(&sandbox.ok("compare old new master.csv"), &["900 rows", "the other 600"]);
    assert_mentions(&sandbox.ok("compare old new old.csv"), &["flatter"]);

    let found = sandbox.json("evaluate new master.csv --json");
    assert!(found["training_rows"] == 900 && found["fresh"]["cost"] == rest["new"]["cost"]);
}

#[test]
fn the_interval_resamples_groups() {
    let (sandbox, lines) = (sandbox!(), lines(400));
    let write = |name, copies, groups: usize| {
        let rows = lines.iter().enumerate().map(|(at, line)| format!("c{},{line}", at % groups));
        sandbox.write(name, format!("customer,x,z,y\n{}", rows.collect::<String>().repeat(copies)));
    };
    write("once.csv", 1, 400);
    write("often.csv", 16, 400);
    write("few.csv", 1, 5);
    sandbox.ok(&format!("train once.csv -o model {TRAIN} --max-depth 1 --group customer"));
    let width = |file| {
        let found = &sandbox.json(&format!("evaluate model {file} --json"))["savings_interval"];
        found["high"].as_f64().unwrap() - found["low"].as_f64().unwrap()
    };
    assert!((width("often.csv") / width("once.csv") - 1.0).abs() < 0.15);
    assert_mentions(&sandbox.ok("evaluate model few.csv"), &["no interval: under 20 groups"]);
}
