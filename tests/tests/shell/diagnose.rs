use std::collections::BTreeSet;

use pairtree_tests::{Sandbox, assert_mentions, sandbox};
use serde_json::{Value, json};

const DIAGNOSE: &str = "diagnose cases.csv --label class";
const METHODS: [&str; 6] = ["optimal", "idx", "cs-id3", "eg2", "lookahead", "lookahead-lp"];

fn with_cases(table: &str) -> Sandbox {
    let sandbox = sandbox!();
    sandbox.write("cases.csv", table);
    sandbox
}

/// All 432 robots of Thrun's MONK's problems, classed by a rule.
fn monk(rule: fn([usize; 6]) -> bool) -> String {
    let mut table = String::from("a1,a2,a3,a4,a5,a6,class\n");
    for number in 0..432 {
        let digits = [(144, 3), (48, 3), (24, 2), (8, 3), (2, 4), (1, 2)];
        let robot = digits.map(|(place, values)| number / place % values + 1);
        table += &format!("{},{}\n", robot.map(|a| a.to_string()).join(","), u8::from(rule(robot)));
    }
    table
}

fn monk1() -> String {
    monk(|a| a[0] == a[1] || a[4] == 1)
}

/// The 958 boards on which a game can end, classed by whether x has won.
fn tic_tac_toe() -> String {
    let lines = [(0, 1), (3, 1), (6, 1), (0, 3), (1, 3), (2, 3), (0, 4), (2, 2)];
    let won = |board: [&str; 9], player| {
        lines.iter().any(|(first, step)| (0..3).all(|i| board[first + i * step] == player))
    };
    let mut table = String::from("a1,a2,a3,a4,a5,a6,a7,a8,a9,class\n");
    let mut boards = BTreeSet::from([["b"; 9]]);
    for (turn, player) in ["x", "o"].into_iter().cycle().take(9).enumerate() {
        let moves = boards.iter().flat_map(|&board| {
            let empty = (0..9).filter(move |&square| board[square] == "b");
            empty.map(move |square| {
                std::array::from_fn(|i| if i == square { player } else { board[i] })
            })
        });
        let ended: BTreeSet<_>;
        (ended, boards) = moves.partition(|&board| turn == 8 || won(board, player));
        table.extend(
            ended.iter().map(|&board| format!("{},{}\n", board.join(","), won(board, "x"))),
        );
    }
    table
}

/// Checks the LP bound, the lower bound, and then the trees in the order of [`METHODS`].
#[track_caller]
fn assert_figures(found: &Value, expected: &[f64]) {
    let trees = METHODS.iter().map(|method| &found["trees"][method]);
    let figures = [&found["lp_bound"], &found["lower_bound"]].into_iter().chain(trees);
    for (figure, expected) in figures.zip(expected) {
        assert!((figure.as_f64().unwrap() - expected).abs() < 1e-5, "{expected} in {found:#}");
    }
}

// The figures in the next three tests come from an independent implementation.
#[test]
fn the_monks_problems_at_unit_prices() {
    let solve =
        |table: String| with_cases(&table).json(&format!("{DIAGNOSE} --json --time-limit 600"));
    assert_figures(&solve(monk1()), &[2.25, 2.25, 2.5, 2.5, 2.5, 2.5, 2.666667, 2.666667]);
    assert_figures(
        &solve(monk(|a| a.iter().filter(|&&value| value == 1).count() == 2)),
        &[4.261188, 4.523148, 5.296296, 5.402778, 5.402778, 5.402778, 5.300926, 5.300926],
    );
}

#[test]
fn tic_tac_toe_with_a_price_for_each_square() {
    let sandbox = with_cases(&tic_tac_toe());
    let prices: String = "314159265".chars().zip(1..).map(|(c, q)| format!("a{q},{c}\n")).collect();
    sandbox.write("prices.csv", format!("test,cost\n{prices}"));
    assert_figures(
        &sandbox.json(&format!("{DIAGNOSE} --test-costs prices.csv --json --time-limit 600")),
        &[9.644903, 9.850731, 12.890397, 15.030271, 15.543841, 15.453027, 13.137787, 13.181628],
    );
}

#[test]
fn prices_that_depend_on_the_case() {
    let priced = monk1().lines().zip(-1..).fold(String::new(), |table, (line, w)| {
        let cell = |q: i32| match w {
            -1 => format!(",p{q}"),
            _ => format!(",{}", 1 + (3 * q + 7 * w + q * w) % 10),
        };
        table + line + &(0..6).map(cell).collect::<String>() + "\n"
    });
    let sandbox = with_cases(&priced);
    let prices: String = (0..6).map(|q| format!("a{},p{q}\n", q + 1)).collect();
    sandbox.write("prices.csv", format!("test,cost\n{prices}"));
    assert_figures(
        &sandbox.json(&format!("{DIAGNOSE} --test-costs prices.csv --json --time-limit 600")),
        &[12.671296, 12.671296, 14.101852, 15.462963, 15.462963, 15.462963, 15.111111],
    );
}

#[test]
fn tests_that_the_price_file_leaves_out_are_free_and_named() {
    let sandbox = with_cases(&monk1());
    sandbox.write("prices.csv", "test,cost\na1,4\na3,1\na4,1\na6,1\n");
    let found = sandbox.json(&format!("{DIAGNOSE} --test-costs prices.csv --json"));
    assert_eq!(found["free"], json!(["a2", "a5"]));
    assert_figures(&found, &[3.0, 3.0, 3.0]);
}

#[test]
fn a_weight_counts_as_repeated_rows() {
    let rows = ["a,x,cold", "b,x,flu", "b,y,cold"];
    let weighted = format!("p,q,class,n\n{},6\n{},1\n{},1\n", rows[0], rows[1], rows[2]);
    let repeated = format!("p,q,class\n{}\n", [&[rows[0]; 5], &rows[..]].concat().join("\n"));
    let expected = [1.125, 1.125, 1.25];
    assert_figures(
        &with_cases(&weighted).json(&format!("{DIAGNOSE} --json --weight n")),
        &expected,
    );
    assert_figures(&with_cases(&repeated).json(&format!("{DIAGNOSE} --json")), &expected);
}

#[test]
fn the_summary_says_what_is_left_to_save() {
    let sandbox = with_cases(&monk1());
    let with = |method| sandbox.ok(&format!("{DIAGNOSE} --method {method}"));
    assert_mentions(&with("idx"), &["432", "a1, a2, a3, a4, a5, a6", "at most 0.2500 (10.0%)"]);
    assert_mentions(&with("lookahead,optimal"), &["by optimal, costs 2.5000", "It is optimal"]);
    assert_mentions(&with("none"), &["less than 2.2500"]);
    assert_eq!(sandbox.json(&format!("{DIAGNOSE} --method none --json"))["trees"], json!({}));
}

#[test]
fn without_time_it_says_so_and_still_gives_a_correct_tree() {
    let sandbox = with_cases(&tic_tac_toe());
    let line = format!("{DIAGNOSE} --method optimal --time-limit 0 -o m.ptree");
    let found = sandbox.json(&format!("{line} --json"));
    assert_eq!(found["cut_short"], json!(["lp_bound", "lower_bound", "optimal"]));
    assert_figures(&found, &[1.0, 1.0, 4.597077]);
    assert_mentions(&sandbox.notices(&line), &["cut short", "--time-limit"]);
    assert_predicts_the_classes(&sandbox);

    let by_default = sandbox.json(&format!("{DIAGNOSE} --time-limit 0 --json"));
    assert_eq!(by_default["trees"], json!({ "idx": found["trees"]["optimal"] }));
    assert_eq!(by_default["cut_short"].as_array().unwrap().len(), 7);
}

#[track_caller]
fn assert_predicts_the_classes(sandbox: &Sandbox) {
    let decided = sandbox.ok("predict m.ptree cases.csv --keep class");
    assert_eq!(decided.lines().count(), sandbox.text("cases.csv").lines().count());
    for (one, other) in decided.lines().skip(1).map(|line| line.split_once(',').unwrap()) {
        assert_eq!(one, other);
    }
}

#[test]
fn the_cheapest_tree_is_an_ordinary_model() {
    let mut table = String::from("volts,smell,class\n");
    for (volts, smell) in (0..100).zip(["smoke", "fresh", "fresh", ""].iter().cycle()) {
        let class = match (*smell, volts) {
            ("smoke", _) => "fire",
            ("", _) => "sensor",
            (_, ..50) => "flat",
            _ => "fine",
        };
        table += &format!("{}.5,{smell},{class}\n", volts);
    }
    let sandbox = with_cases(&table);
    let summary = sandbox.ok(&format!("{DIAGNOSE} -o m.ptree"));
    assert_mentions(
        &summary,
        &["fine, fire, flat, sensor", "volts (the bounds hold for these bins", "costs 1.5000"],
    );
    assert_predicts_the_classes(&sandbox);
    sandbox.write("new.csv", "volts,smell\n3,roses\n1e9,roses\n");
    assert_eq!(sandbox.ok("predict m.ptree new.csv"), "action\nflat\nfine\n");
    assert_mentions(&sandbox.ok("show m.ptree"), &["A tree with 4 leaves", "then fire"]);
    for format in ["blob", "rust", "c", "vectors", "json", "dot", "sql"] {
        sandbox.ok(&format!("export m.ptree --format {format} -o exported"));
    }
}

#[test]
fn cases_that_no_test_parts_are_relabelled_and_counted() {
    let sandbox = with_cases("q,class\n0,B\n0,A\n1,A\n");
    let found = sandbox.json(&format!("{DIAGNOSE} --json -o m.ptree"));
    assert_eq!(found["relabelled"], 1);
    assert_figures(&found, &[0.0; 8]);
    assert_eq!(sandbox.ok("predict m.ptree cases.csv"), "action\nA\nA\nA\n");
}

#[test]
fn bad_options_are_named() {
    let sandbox = with_cases(&monk1());
    for options in [
        "--method none,idx",
        "--method none -o m",
        "--bins 1",
        "--time-limit -1",
        "--time-limit nan",
        "-o -",
    ] {
        let flag = options.split(' ').next().unwrap();
        assert_mentions(&sandbox.fails(&format!("{DIAGNOSE} {options}"), 2), &[flag]);
    }
    assert_mentions(&sandbox.fails("diagnose cases.csv", 2), &["--label"]);
}

#[test]
fn any_class_can_be_named_wherever_an_action_can() {
    let sandbox = with_cases(&format!("x,class\n{}", "p,a\nq,b\nr,c\nr,c\n".repeat(5)));
    sandbox.ok(&format!("{DIAGNOSE} -o m"));
    for command in ["predict m", "evaluate m", "compare m m", "report -o - m"] {
        let plain = sandbox.ok(&format!("{command} cases.csv"));
        for class in ["a", "b", "c"] {
            assert_eq!(sandbox.ok(&format!("{command} cases.csv --act {class}")), plain);
            let capped = sandbox.fails(&format!("{command} cases.csv --act {class} --top 1"), 1);
            assert_mentions(&capped, &["a cap needs scores"]);
        }
    }
    let found = sandbox.json("evaluate m cases.csv --act c --json");
    assert_eq!((&found["baseline_action"], &found["baseline_cost"]), (&json!("c"), &json!(10.0)));
    for costs in ["--cost0 1 --cost1 2", "--cost-fp 1 --cost-fn 5"] {
        let refusal = sandbox.fails(&format!("evaluate m cases.csv {costs}"), 2);
        assert_mentions(&refusal, &["two actions"]);
    }
}
