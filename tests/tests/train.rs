//! `pairtree train` on small tables whose right model is known.

use pairtree_infer::{Aligned, ModelRef};
use pairtree_tests::{Sandbox, assert_mentions, sandbox};

const COSTS: &str = "--label y --cost-fp 1 --cost-fn 1";
const MARKETING: &str = "marketing.csv.gz --label label --cost-fp cost_fp --cost-fn cost_fn \
    --cost-tp cost_tp --cost-tn cost_tn --ignore fold --where 'fold != 0'";

/// Writes `t.csv`, with each row `times` times over.
fn table(sandbox: &Sandbox, header: &str, rows: &[impl AsRef<str>], times: usize) {
    let once: String = rows.iter().map(|row| format!("{}\n", row.as_ref())).collect();
    sandbox.write("t.csv", format!("{header}\n{}", once.repeat(times)));
}

/// The actions for some rows, run together.
fn actions(sandbox: &Sandbox, header: &str, rows: &[&str]) -> String {
    sandbox.write("new.csv", format!("id,{header}\n0,{}\n", rows.join("\n0,")));
    sandbox.ok("predict m new.csv").lines().skip(1).collect()
}

fn savings(sandbox: &Sandbox, data: &str) -> f64 {
    sandbox.json(&format!("evaluate m {data} --json"))["savings"].as_f64().unwrap()
}

#[test]
fn the_marketing_model_saves_money_on_new_rows_and_says_what_it_did() {
    let sandbox = sandbox!();
    sandbox.copy("fixtures/marketing.csv.gz");
    let summary = sandbox.json(&format!("train {MARKETING} -o m --json --cv-table cv.csv"));
    assert!((0.45..0.5).contains(&summary["cv_savings"].as_f64().unwrap()), "{summary}");
    assert!(savings(&sandbox, "marketing.csv.gz --where 'fold == 0'") > 0.44);
    assert_eq!(
        summary["blob_bytes"],
        sandbox.command("export m --format blob").output().unwrap().stdout.len()
    );
    assert!(
        summary["seconds_read"].as_f64() > Some(0.0) && summary["seconds_fit"].as_f64() > Some(0.0)
    );

    let table = sandbox.text("cv.csv");
    assert!(table.starts_with("criterion,max_leaves,min_leaf,savings,"), "{table}");
    assert_eq!(table.lines().filter(|line| line.starts_with("expected-cost,")).count(), 16);
    assert!(summary["leaves"].as_u64() <= Some(16));
    assert_eq!(table.lines().filter(|line| line.ends_with(",1")).count(), 1);
}

#[test]
fn pair_reproduces_the_cross_validation_of_the_thesis() {
    let sandbox = sandbox!();
    sandbox.copy("fixtures/marketing.csv.gz");
    sandbox.ok(&format!(
        "train {MARKETING} -o m --criterion pair --splits multiway --cv-table cv.csv"
    ));
    let table = sandbox.text("cv.csv");
    assert_eq!(table.lines().filter(|line| line.starts_with("pair,")).count(), 200);
    // In the last cell trees fit noise, and the choice of folds alone moves it by over 2 points.
    let published = [
        ("0.5,100", 0.4682, 0.015),
        ("0.7,30", 0.4744, 0.015),
        ("0.9,500", 0.4715, 0.015),
        ("1,30", 0.305, 0.03),
    ];
    for (cell, published, tolerance) in published {
        let line =
            table.lines().find_map(|line| line.strip_prefix(&format!("pair,{cell},"))).unwrap();
        let savings: f64 = line.split(',').next().unwrap().parse().unwrap();
        assert!((savings - published).abs() < tolerance, "{cell}: {savings}");
    }
}

#[test]
fn the_same_input_gives_the_same_file_on_any_number_of_threads() {
    let sandbox = sandbox!();
    sandbox.copy("fixtures/marketing.csv.gz");
    let [one, four] = [1, 4].map(|threads| {
        sandbox.ok(&format!("train {MARKETING} -o m --folds 3 --threads {threads}"));
        sandbox.bytes("m")
    });
    assert!(one == four);
}

#[test]
fn any_two_different_numbers_can_be_told_apart() {
    let sandbox = sandbox!();
    for (low, high) in [
        ("1", "1.0000001"),
        ("3.0e38", "3.2e38"),
        ("1e-9", "2e-9"),
        ("0", "1"),
        ("0.25", "0.75"),
        ("-3e38", "3e38"),
    ] {
        table(&sandbox, "x,y", &[format!("{low},0"), format!("{high},1")], 40);
        for learner in ["tree", "forest", "boost"] {
            sandbox.ok(&format!("train t.csv -o m {COSTS} --learner {learner}"));
            assert_eq!(actions(&sandbox, "x", &[low, high]), "01", "{learner}: {low} and {high}");
        }
    }
    table(&sandbox, "x,y", &["-0.0,0", "0.0,1"], 40);
    assert_eq!(sandbox.json(&format!("train t.csv -o m {COSTS} --features x --json"))["splits"], 0);
}

#[test]
fn a_value_equal_to_the_threshold_goes_left() {
    let sandbox = sandbox!();
    table(&sandbox, "x,y", &["0.1,0", "0.3,1"], 40);
    sandbox.ok(&format!("train t.csv -o m {COSTS}"));
    assert_mentions(&sandbox.ok("show m"), &["x <= 0.2", "x > 0.2"]);
    assert_eq!(actions(&sandbox, "x", &["0.19999999", "0.2", "0.20000002"]), "001");
}

#[test]
fn blanks_go_where_they_were_learned_to_or_else_with_the_most_rows() {
    let sandbox = sandbox!();
    let cases: [(&[&str], &str); 5] = [
        (&["1,0", "2,1", "2,1", "2,1", ",0"], "010"),
        (&["1,0", "1,0", "1,0", "2,1", ",1"], "011"),
        (&["1,0", "2,0", ",1"], "001"),
        (&["1,0", "2,1", "2,1"], "011"),
        (&["1,0", "1,0", "2,1"], "010"),
    ];
    for (rows, expected) in cases {
        table(&sandbox, "x,y", rows, 60);
        for options in
            ["--criterion pair", "--criterion gini", "--learner forest", "--learner boost"]
        {
            sandbox.ok(&format!("train t.csv -o m {COSTS} {options}"));
            assert_eq!(actions(&sandbox, "x", &["1", "2", ""]), expected, "{options}: {rows:?}");
        }
    }
}

#[test]
fn a_new_or_blank_level_follows_the_most_rows_and_not_the_first_level() {
    let sandbox = sandbox!();
    for (rows, expected) in
        [(["A,1", "B,0", "B,0", "C,0"], "10000"), (["B,0", "A,1", "A,1", "A,1"], "10111")]
    {
        table(&sandbox, "x,y", &rows, 40);
        for splits in ["multiway", "one-vs-rest", "subset"] {
            sandbox.ok(&format!("train t.csv -o m {COSTS} --splits {splits}"));
            assert_eq!(actions(&sandbox, "x", &["A", "B", "C", "", "D"]), expected, "{splits}");
        }
    }
}

#[test]
fn one_level_among_three_hundred_is_routed_correctly() {
    let sandbox = sandbox!();
    for special in [31, 32, 63, 64, 255, 256] {
        let rows: Vec<_> =
            (0..300).map(|level| format!("L{level},{}", u8::from(level == special))).collect();
        table(&sandbox, "x,y", &rows, 12);
        for options in [
            "",
            "--splits multiway",
            "--criterion gini --splits multiway",
            "--criterion signed-pair",
        ] {
            sandbox.ok(&format!("train t.csv -o m {COSTS} {options}"));
            assert_eq!(savings(&sandbox, "t.csv"), 1.0, "level {special}, {options}");
        }
    }
}

#[test]
fn one_column_among_three_hundred_is_found() {
    let (sandbox, mut random) = (sandbox!(), fastrand::Rng::with_seed(0));
    let header: String = (0..300).map(|column| format!("c{column},")).collect();
    for signal in [127, 255, 299] {
        let row = |_| {
            let cells: Vec<u8> = (0..300).map(|_| random.u8(..10)).collect();
            cells.iter().map(|cell| format!("{cell},")).collect::<String>()
                + ["0", "1"][usize::from(cells[signal] > 6)]
        };
        table(&sandbox, &format!("{header}y"), &Vec::from_iter((0..200).map(row)), 1);
        let splits = sandbox.json(&format!("train t.csv -o m {COSTS} --json"))["splits"].as_u64();
        assert_eq!((splits, savings(&sandbox, "t.csv")), (Some(1), 1.0));
    }
}

#[test]
fn a_tiny_table_splits_where_the_money_is() {
    let sandbox = sandbox!();
    for safe_rows in [10, 8] {
        table(
            &sandbox,
            "x,y",
            &[vec!["0,0"; safe_rows], vec!["1,1"; 2], vec!["1,0"; 8]].concat(),
            1,
        );
        for seed in 0..5 {
            sandbox
                .ok(&format!("train t.csv -o m --label y --cost-fp 1 --cost-fn 100 --seed {seed}"));
            assert_eq!(actions(&sandbox, "x", &["0", "1"]), "01", "{safe_rows} rows, seed {seed}");
        }
    }
}

#[test]
fn with_nothing_to_learn_the_model_is_one_leaf_and_says_why() {
    let sandbox = sandbox!();
    for (rows, costs, why) in [
        (&["1,0", "2,1", "3,0"][..], "--cost-fp 1 --cost-fn 0", "never costs more"),
        (&["1,0", "2,0", "3,0"], "--cost-fp 1 --cost-fn 1", "never costs more"),
        (&["1,1"], "--cost-fp 1 --cost-fn 1", "only one row"),
    ] {
        table(&sandbox, "x,y", rows, 1);
        for options in ["", "--learner forest", "--learner boost"] {
            assert_mentions(
                &sandbox.notices(&format!("train t.csv -o m --label y {costs} {options}")),
                &["no splits", why],
            );
            let header = sandbox.ok("export m --format c");
            let hex = header.split([' ', ',', '\n']).filter_map(|word| word.strip_prefix("0x"));
            let blob = Vec::from_iter(hex.filter_map(|byte| u8::from_str_radix(byte, 16).ok()));
            sandbox.ok("export m --format blob -o m.bin");
            assert_eq!(blob, sandbox.bytes("m.bin"), "{header}");
            let mut aligned = Aligned([0; 256]);
            aligned.0[..blob.len()].copy_from_slice(&blob);
            let device = ModelRef::load_any_schema(&aligned.0[..blob.len()]).unwrap();
            let action = device.decide(&vec![2.0; device.feature_count()]).unwrap();
            assert_eq!(action.to_string(), rows[0][2..], "{options}");
            assert_eq!(actions(&sandbox, "x", &["2"]), rows[0][2..], "{options}");
        }
    }
}

#[test]
fn a_chain_thousands_deep_trains_and_decides() {
    let sandbox = sandbox!();
    table(&sandbox, "x,y", &Vec::from_iter((0..5001).map(|row| format!("{row},{}", row % 2))), 1);
    let train = format!(
        "train t.csv -o m {COSTS} --features x --criterion pair --max-prob 1 --min-samples 2 --json"
    );
    assert_eq!(sandbox.json(&train)["splits"], 5000);
    assert_eq!(savings(&sandbox, "t.csv"), 1.0);
}

#[test]
fn a_bad_option_is_named_and_leaves_the_old_model() {
    let sandbox = sandbox!();
    table(&sandbox, "x,kind,y", &["1,a,0", "2,b,1"], 20);
    sandbox.ok(&format!("train t.csv -o m {COSTS}"));
    let before = sandbox.bytes("m");
    for (options, mention) in [
        ("--max-prob 0", "above 0"),
        ("--max-prob nan", "--max-prob"),
        ("--folds 1", "from 2"),
        ("--threads 0", "--threads"),
        ("--min-gain 0.1", "--criterion bahnsen"),
        ("--trees 5", "--learner forest or boost"),
        ("--criterion signed-pair --splits multiway", "other than signed-pair"),
        ("--increasing kind", "nominal"),
        ("--increasing x --decreasing x", "both"),
        ("--max-bytes 10", "the smallest, with no splits, takes"),
        ("--cv-table m", "writing to m would overwrite m"),
        ("--schema m --decide per-row", "--decide"),
        ("--schema m --learner boost", "--learner tree"),
    ] {
        let output = if options.contains("--schema") { "new" } else { "m" };
        assert_mentions(
            &sandbox.fails(&format!("train t.csv -o {output} {COSTS} {options}"), 2),
            &[mention],
        );
        assert!(sandbox.bytes("m") == before);
    }
}

#[test]
fn a_stray_mark_or_a_second_currency_is_not_read_in_silence() {
    let sandbox = sandbox!();
    let amounts = [["\"1,200\",0", "900,1", "\"15,000\",0"].repeat(30), vec!["\"2,5\",1"]].concat();
    table(&sandbox, "x,y", &amounts, 1);
    assert_mentions(&sandbox.fails(&format!("train t.csv -o m {COSTS}"), 1), &["--decimal"]);
    let mut coded = ["007;1.250;0", "012;2.500;1"].repeat(30);
    coded.push("2,5;1.750;1");
    table(&sandbox, "code;x;y", &coded, 1);
    let train = format!("train t.csv -o m --ignore code {COSTS}");
    assert_mentions(&sandbox.fails(&train, 1), &["--decimal"]);
    let mut amounts =
        Vec::from_iter((0..60).map(|row| format!("USD {},{}", row * 7 % 50, row % 2)));
    amounts.push("JPY 100,1".into());
    table(&sandbox, "x,y", &amounts, 1);
    assert_mentions(
        &sandbox.fails(&format!("train t.csv -o m {COSTS}"), 1),
        &["line 62", "another unit"],
    );
}

#[test]
fn new_costs_cannot_give_a_per_row_model_the_label() {
    let sandbox = sandbox!();
    table(&sandbox, "x,y", &["1,0", "1,1", "2,1", "2,0", "2,1"], 30);
    sandbox.ok(&format!("train t.csv -o m {COSTS} --decide per-row"));
    sandbox.ok("evaluate m t.csv --cost-fn 3");
    assert_mentions(
        &sandbox.fails("evaluate m t.csv --cost-fn '3 * y'", 1),
        &["gives the label away"],
    );
}

#[test]
fn retraining_keeps_the_monotone_rules_and_names_what_it_does_not_keep() {
    let sandbox = sandbox!();
    table(&sandbox, "x,y", &["1,0", "2,1", "3,0", "3,0", "4,1"], 40);
    sandbox
        .ok(&format!("train t.csv -o old {COSTS} --increasing x --where 'x < 9' --max-bytes 60"));
    assert_mentions(&sandbox.notices("train t.csv -o m --schema old"), &["trained with --where"]);
    assert_mentions(&sandbox.ok("show m --config"), &["increasing", "max-bytes = 60"]);
    assert!(!actions(&sandbox, "x", &["1", "2", "3", "4"]).contains("10"));
}
