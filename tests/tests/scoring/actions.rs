//! Models with more than two actions.

use fastrand::Rng;
use pairtree_tests::{Sandbox, assert_mentions, sandbox};

use super::customers::{Record, number, records};

const ACTIONS: [&str; 3] = ["approve", "refer", "decline"];
const BY_LABEL: &str = "--label bad --actions approve,refer,decline --cost-if-positive approve=1*amount \
    --cost-if-negative decline=1*amount --cost-if-negative refer=25 --cost-if-positive refer=25 --features risk,amount";
const REALISED: &str = "--action-cost approve=bad*amount --action-cost refer=25 \
    --action-cost 'decline=(1-bad)*amount' --known amount";

/// Loans that go bad with the chance `risk`.
fn loans() -> Sandbox {
    let (sandbox, mut rng) = (sandbox!(), Rng::with_seed(1));
    let loan = |_| {
        let risk = f64::from(rng.u8(..=100)) / 100.0;
        format!("{risk},{},{}\n", rng.u32(40..200), u8::from(rng.f64() < risk))
    };
    sandbox.write(
        "loans.csv",
        "risk,amount,bad\n".to_owned() + &(0..3000).map(loan).collect::<String>(),
    );
    sandbox
}

/// What an action costs on a row that is bad with this chance.
fn cost(row: &Record, action: &str, chance: f64) -> f64 {
    match action {
        "approve" => chance * number(row, "amount"),
        "decline" => (1.0 - chance) * number(row, "amount"),
        _ => 25.0,
    }
}

fn decide(sandbox: &Sandbox, options: &str) -> Vec<Record> {
    records(&sandbox.ok(&format!("predict m.pairtree loans.csv --keep risk,amount,bad {options}")))
}

fn given(rows: &[Record], action: &str) -> usize {
    rows.iter().filter(|row| row["action"] == action).count()
}

#[test]
fn every_learner_comes_near_the_least_cost_and_every_command_takes_its_model() {
    let sandbox = loans();
    for options in [
        REALISED.to_owned(),
        format!("{REALISED} --learner boost --max-bytes 1024"),
        format!("{BY_LABEL} --search optimal --max-depth 2"),
        format!("{BY_LABEL} --learner boost --max-bytes 1024"),
        format!("{BY_LABEL} --decide per-row"),
        format!("{BY_LABEL} --decide per-row --learner boost --max-bytes 512"),
    ] {
        sandbox.ok(&format!("train loans.csv -o m.pairtree {options}"));
        let rows = decide(&sandbox, "--score --reasons");
        let sum = |of: &dyn Fn(&Record) -> f64| rows.iter().map(of).sum::<f64>();
        let expected = sum(&|row| cost(row, &row["action"], number(row, "risk")));
        let least = sum(&|row| {
            ACTIONS
                .map(|it| cost(row, it, number(row, "risk")))
                .into_iter()
                .fold(f64::MAX, f64::min)
        });
        assert!(expected < 1.08 * least, "{options}: {expected} against {least}");
        for row in &rows {
            let score = |action: &str| {
                if action == "approve" { 0.0 } else { number(row, &format!("score_{action}")) }
            };
            assert!(
                ACTIONS.iter().all(|it| score(it) <= score(&row["action"])),
                "{options}: {row:?}"
            );
        }
        let names_risk = |row: &&Record| {
            row["action"] == "decline"
                && (row["reason_1"].clone() + &row["reason_2"]).contains("risk")
        };
        assert!(
            10 * rows.iter().filter(names_risk).count() > 9 * given(&rows, "decline"),
            "{options}"
        );

        let found = sandbox.json("evaluate m.pairtree loans.csv --json");
        let paid = sum(&|row| cost(row, &row["action"], number(row, "bad")));
        assert_eq!(
            (found["cost"].as_f64(), found["baseline_cost"].as_f64()),
            (Some(paid), Some(75_000.0)),
            "{options}"
        );
        assert_eq!(sandbox.json("compare m.pairtree m.pairtree loans.csv --json")["saved"], 0.0);
        assert_mentions(&sandbox.ok("show m.pairtree"), &["approve, refer, decline", "risk"]);
        assert_mentions(&sandbox.ok("report m.pairtree loans.csv -o -"), &ACTIONS);
    }
}

#[test]
fn a_capped_action_passes_its_other_rows_to_their_second_choice() {
    let sandbox = loans();
    sandbox.ok(&format!("train loans.csv -o m.pairtree {BY_LABEL} --decide per-row"));
    let free = decide(&sandbox, "");
    assert_eq!(decide(&sandbox, "--cap refer=3000 --cap decline=3000"), free);
    let capped = decide(&sandbox, "--cap refer=100 --score");
    assert_eq!(decide(&sandbox, "--top 100 --act refer --score"), capped);
    assert!(given(&free, "refer") > 500 && given(&capped, "refer") == 100);
    let margin = |row: &Record| number(row, "score_refer") - number(row, "score_decline").max(0.0);
    let cut =
        capped.iter().filter(|row| row["action"] == "refer").map(margin).fold(f64::MAX, f64::min);
    for row in capped.iter().filter(|row| row["action"] != "refer") {
        assert!(margin(row) <= cut + 1e-3);
        assert_eq!(row["action"] == "decline", number(row, "score_decline") > 0.0, "{row:?}");
    }
    let all = "predict m.pairtree loans.csv --cap approve=1 --cap refer=1 --cap decline=1";
    assert_mentions(&sandbox.fails(all, 2), &["leave one"]);
}

#[test]
fn costs_and_options_that_do_not_fit_the_actions_are_refused() {
    let sandbox = loans();
    let many: String = (0..33).map(|at| format!(" --action-cost a{at}={at}")).collect();
    for (options, parts) in [
        (
            "--actions a,b,c --action-cost a=1 --action-cost b=2",
            &["\"c\" has no cost", "--action-cost"][..],
        ),
        ("--action-cost a=1", &["at least two"]),
        ("--action-cost a=1 --action-cost A=2", &["twice"]),
        ("--label bad --actions a,b,c --cost-if-positive d=1", &["\"d\"", "not an action"]),
        ("--label bad --cost-if-positive a=1", &["--actions"]),
        ("--label bad --actions a,b,c --cost-fp 1 --cost-fn 1", &["for two actions"]),
        (&format!("{BY_LABEL} --criterion pair"), &["defined for two actions"]),
        (&format!("{BY_LABEL} --learner forest"), &["two actions"]),
        (&many, &["limit of 32"]),
    ] {
        assert_mentions(
            &sandbox.fails(&format!("train loans.csv -o m.pairtree {options}"), 2),
            parts,
        );
    }
}
