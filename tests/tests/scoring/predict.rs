use std::fs::File;

use pairtree_tests::assert_mentions;
use pairtree_train::Model;
use pairtree_train::progress::Silent;
use pairtree_train::score::{self, PredictOptions};
use pairtree_train::table::{Column, Source, Table};

use super::customers::*;

#[test]
fn the_score_is_the_gain_that_decides() {
    let new = customers(4000, 1);
    let office = office(&new);
    for model in kinds() {
        let rows = records(&office.ok(&format!("predict {model} new.csv --score --keep id")));
        assert!((0..new.len()).all(|at| rows[at]["id"] == format!("c{at}")));
        assert!(rows.iter().all(|row| (number(row, "score") > 0.0) == (row["action"] == "call")));

        let called = rows.iter().zip(&new).filter(|(row, _)| row["action"] == "call");
        let expected: f64 = called.clone().map(|(row, _)| number(row, "score")).sum();
        let earned: f64 = called.map(|(_, customer)| customer.earned_by_a_call()).sum();
        assert!((0.6..1.4).contains(&(expected / earned)), "{model}: {expected} for {earned}");

        for (row, customer) in rows.iter().zip(&new).filter(|_| model.ends_with("per-row")) {
            let gain = number(row, "probability") * customer.value - 2.0;
            assert!((number(row, "score") - gain).abs() < 1e-4);
        }
    }
}

#[test]
fn a_leaf_has_the_number_that_the_device_gives_it() {
    let new = customers(300, 2);
    let office = office(&new);
    let model = Model::load(office.path("tree")).unwrap();
    let pairtree_train::schema::Kind::Nominal(jobs) = &model.schema().features[2].kind else {
        panic!("job is nominal");
    };
    for (row, customer) in records(&office.ok("predict tree new.csv --leaf")).iter().zip(&new) {
        let job = jobs.iter().position(|job| job == customer.job).unwrap() as f64;
        let values = [customer.visits, customer.age.unwrap_or(f64::NAN), job].map(|v| v as f32);
        let leaf = model.blob().device().leaf(&values).unwrap().unwrap();
        assert_eq!(row["leaf"], (leaf + 1).to_string());
    }
    let trees = Model::load(office.path("forest")).unwrap().ensemble().trees.len();
    let rows = records(&office.ok("predict forest new.csv --leaf"));
    assert!(rows.iter().all(|row| row["leaf"].split(' ').count() == trees));
}

#[test]
fn columns_bind_by_name_and_the_label_is_not_needed() {
    let new = customers(200, 3);
    let office = office(&new);
    let reversed = |_, line: &str| line.rsplit(',').chain(["note"]).collect::<Vec<_>>().join(";");
    office.write("other.csv", edited(&unlabelled(&table(&new)), reversed));
    for model in kinds() {
        let predict = |file| office.ok(&format!("predict {model} {file} --score"));
        assert_eq!(predict("other.csv"), predict("new.csv"));
    }
    office.write("short.csv", "age,job\n30,cook\n");
    assert_mentions(&office.fails("predict tree short.csv", 1), &["short.csv", "visits"]);
}

#[test]
fn a_row_that_fails_where_keeps_its_line() {
    let new = customers(200, 4);
    let office = office(&new);
    let all = records(&office.ok("predict tree new.csv"));
    let notices = office.notices("predict tree new.csv --where 'visits < 0'");
    assert_mentions(&notices, &["blank on 200 of 200 rows"]);
    for more in ["", "--keep id --score --leaf --reasons"] {
        let rows =
            records(&office.ok(&format!("predict tree new.csv --where 'visits > 9' {more}")));
        assert_eq!(rows.len(), new.len());
        for ((row, unfiltered), customer) in rows.iter().zip(&all).zip(&new) {
            assert_eq!(
                row["action"],
                if customer.visits > 9.0 { &unfiltered["action"] } else { "" }
            );
        }
    }
}

#[test]
fn text_stays_text_and_numbers_stay_numbers() {
    let office = office(&[]);
    let notes = ["=1+1", "-5", "@x", "-1e3", "\"a,\"\"b\"\"\"", "-2+3"];
    let lines: String = notes.iter().map(|note| format!("0,50,cook,{note},1\n")).collect();
    office.write("odd.csv", format!("visits,age,job,=note,score\n{lines}"));
    let written = office.ok("predict tree odd.csv --keep =note,score --score");
    assert!(written.starts_with("'=note,input_score,action,score\n"), "{written}");
    let rows = records(&written);
    let kept: Vec<&str> = rows.iter().map(|row| row["'=note"].as_str()).collect();
    assert_eq!(kept, ["'=1+1", "-5", "'@x", "-1e3", "a,\"b\"", "'-2+3"]);
    assert!(number(&rows[0], "score") < 0.0);
}

#[test]
fn unusual_rows_are_counted_and_strict_refuses_them() {
    let new = customers(50, 5);
    let office = office(&new);
    assert_eq!(office.notices("predict boost new.csv --strict"), "");
    train(&office, "adults", "--folds 3 --where 'value < 13'");
    let with = |change: fn(usize, &mut Customer)| {
        let mut changed = new.clone();
        changed.iter_mut().enumerate().for_each(|(at, customer)| change(at, customer));
        table(&changed)
    };
    let cases = [
        (
            "boost",
            with(|at, it| it.job = if at % 10 == 3 { "pilot" } else { it.job }),
            "`job` has a level unseen in training on 5 rows (first: line 5)",
        ),
        (
            "boost",
            with(|at, it| it.visits = if at == 7 { f64::NAN } else { it.visits }),
            "`visits` was never blank in training but is on 1 row (first: line 9)",
        ),
        ("boost", with(|_, it| it.visits = 0.0), "`visits` is constant on all 50 rows"),
        ("boost", with(|_, it| it.age = None), "`age` is blank on all 50 rows"),
        (
            "adults",
            with(|at, it| it.value = if at < 2 { 99.0 } else { 5.0 }),
            "`value < 13`, fails on 2 rows",
        ),
    ];
    for (model, table, message) in cases {
        office.write("odd.csv", table);
        assert_mentions(&office.notices(&format!("predict {model} odd.csv")), &[message]);
        let strict = format!("predict {model} odd.csv --strict");
        assert_mentions(&office.fails(&strict, 1), &[message]);
        assert!(office.command(&strict).output().unwrap().stdout.is_empty());
    }
}

#[test]
fn one_row_or_none_gets_no_warning() {
    let office = office(&[]);
    assert_eq!(office.ok("predict tree new.csv --strict --top 5"), "action\n");
    office.write("one.csv", "visits,age,job\n19,,student\n");
    assert_eq!(office.ok("predict tree one.csv --strict"), "action\ncall\n");
}

#[test]
fn a_failed_run_leaves_the_old_output_and_no_output_replaces_an_input() {
    let office = office(&customers(5, 6));
    office.write("out.csv", "old");
    office.write("bad.csv", "visits,age,job\n1,30,cook\n12O0,30,cook\n");
    assert_mentions(&office.fails("predict tree bad.csv -o out.csv", 1), &["line 3", "visits"]);
    assert_eq!(office.text("out.csv"), "old");
    for input in ["new.csv", "tree", "out.csv --wording out.csv"] {
        office.fails(&format!("predict tree new.csv -o {input}"), 2);
    }
}

#[test]
fn many_batches_give_the_same_bytes_from_a_pipe_and_on_any_number_of_threads() {
    let office = office(&customers(120_000, 7));
    for command in ["predict boost DATA --top 900 --keep id", "evaluate tree DATA --by job --json"]
    {
        let run = |data: &str, threads: &str| {
            let mut command = office.command(&command.replace("DATA", data));
            command.env("RAYON_NUM_THREADS", threads);
            let output =
                command.stdin(File::open(office.path("new.csv")).unwrap()).output().unwrap();
            assert!(output.status.success());
            output.stdout
        };
        assert!(run("new.csv", "1") == run("-", "3"), "{command}");
    }
}

#[test]
fn the_library_decides_on_columns_as_the_command_does_on_a_file() {
    let new = customers(500, 8);
    let office = office(&new);
    let numbers = |of: fn(&Customer) -> f64| Column::f64(new.iter().map(of).collect::<Vec<_>>());
    let features = Table::new()
        .with("job", Column::text(new.iter().map(|it| it.job)))
        .with("age", numbers(|it| it.age.unwrap_or(f64::NAN)))
        .with("visits", numbers(|it| it.visits));
    let priced = features.clone().with("value", numbers(|it| it.value));
    let options = PredictOptions { score: true, reasons: true, ..Default::default() };
    for name in kinds() {
        let model = Model::load(office.path(name)).unwrap();
        let found = score::predict(&model, Source::Memory(&priced), &options, &Silent).unwrap();
        let rows = records(&office.ok(&format!("predict {name} new.csv --score --reasons")));
        for (at, row) in rows.iter().enumerate() {
            assert_eq!(row["action"], model.schema().actions[usize::from(found.actions[at])]);
            assert_eq!(number(row, "score") as f32, found.scores[at] as f32);
            assert_eq!(row["reason_1"], found.reasons.of(at).next().unwrap_or_default());
        }
        let source = Source::Memory(&features);
        let estimates = score::estimates(&model, source, &Default::default(), &Silent).unwrap();
        assert_eq!(
            estimates,
            if name.ends_with("per-row") { found.probabilities } else { found.scores }
        );
    }
}
