//! Training settles how cells are read, and the model reads every later table that way.

use pairtree_tests::{Sandbox, sandbox};

use super::*;

const PLAIN: &str = "--label y --cost-fp 1 --cost-fn 1 --criterion gini --min-samples 2";

/// Trains `m` on a column `x`, to act on the second half of `cells`.
fn trained(cells: &[&str], delimiter: char, options: &str) -> Sandbox {
    let (sandbox, len) = (sandbox!(), cells.len());
    let row = |i: usize| format!("{}{delimiter}{}", cells[i % len], 2 * (i % len) / len);
    sandbox.write("train.csv", table(&format!("x{delimiter}y"), 40 * len, row));
    sandbox.ok(&format!("train train.csv -o m {PLAIN} {options}"));
    sandbox
}

/// The actions on a file, as one digit a row.
#[track_caller]
fn actions(sandbox: &Sandbox, file: &str) -> String {
    sandbox.write("new.csv", file);
    sandbox.ok("predict m new.csv").lines().skip(1).collect()
}

#[track_caller]
fn stops(sandbox: &Sandbox, file: &str, parts: &[&str]) {
    sandbox.write("new.csv", file);
    assert_mentions(&sandbox.fails("predict m new.csv", 1), parts);
}

#[test]
fn a_number_with_two_readings_is_settled_by_its_column_and_then_by_the_model() {
    let commas = trained(&["100", "2.000"], ';', "--decimal comma");
    assert_eq!(actions(&commas, "x\n1.250\n2.500\n"), "11");
    assert_eq!(actions(&commas, "x;z\n1.250;0.5\n"), "1");
    assert_eq!(actions(&commas, "x\n1.250\n2.5\n"), "00");
    stops(&commas, "x,z\n1.250,a\n", &["line 2", "--decimal"]);

    let points = trained(&["100", "2000"], ',', "");
    stops(&points, "x;month\n950;01.2024\n12.500;02.2024\n", &["line 3", "--decimal"]);
    let late = format!("x;z\n12.500;a\n{}0,5;a\n", "7;a\n".repeat(100_000));
    assert!(actions(&points, &late).starts_with("10"));
    let months = "x;month;y\n950;01.2024;0\n12.500;11.2024;1\n";
    refused(months, labelled(json!({})), &["line 3", "--decimal"]);
}

#[test]
fn a_column_has_the_one_unit_of_training() {
    let shares = trained(&["10%", "80%"], ',', "");
    assert_eq!(actions(&shares, "x\n70 %\n0\n"), "10");
    stops(&shares, "x\n10%\n10\n", &["line 3", "in %"]);
    stops(&trained(&["10", "80"], ',', ""), "x\n80%\n", &["line 2", "bare numbers"]);
    let dollars = trained(&["$1", "$9"], ',', "");
    assert_eq!(actions(&dollars, "x\n9\n$1\n"), "10");
    stops(&dollars, "x\n¥9\n", &["line 2", "in $"]);
    for (usual, odd) in [("%", ""), ("", "%"), (" €", " £")] {
        let text = table("x,y", 40_000, |i| {
            format!("{}{},{}", i % 50 + 1, if i == 39_000 { odd } else { usual }, i % 2)
        });
        refused(text, labelled(json!({})), &["line 39002", "unit"]);
    }
}

#[test]
fn a_unit_that_first_shows_far_down_is_the_columns() {
    let text = table("x,y", 80_000, |i| {
        if i < 79_000 { format!(",{}", i % 2) } else { format!("{}%,1", i % 50) }
    });
    assert_eq!(load(text, labelled(json!({}))).rows.features[0][79_025], 0.25);
}

#[test]
fn a_level_matches_in_any_spelling_of_its_value() {
    let zips = trained(&["02116", "03000", "01234", "90210"], ',', "");
    assert_eq!(actions(&zips, "x\n1234\n2116\n1234.0\n"), "101");
    for cells in [["False", "True"], ["no", "yes"], ["0", "1"]] {
        assert_eq!(actions(&trained(&cells, ',', "--nominal x"), "x\n1\n0\nTRUE\nfalse\n"), "1010");
    }
    assert_eq!(actions(&trained(&["0", "1"], ',', ""), "x\nTRUE\nfalse\n"), "10");
    assert_eq!(actions(&trained(&["1.50", "2.50"], ',', "--nominal x"), "x\n2.5\n1.5\n"), "10");
    let days = trained(&["2018-01-30", "2018-01-31"], ',', "--features x");
    assert_eq!(actions(&days, "x\n31/1/2018\n2018-01-30 00:00:00\n"), "10");
    assert_eq!(
        levels(&load("x,y\ntrue,1\n1,true\nfalse,0\n", labelled(json!({}))), 0).unwrap().len(),
        2
    );
}

#[test]
fn whether_a_word_is_blank_does_not_depend_on_other_rows() {
    let sandbox = sandbox!();
    let row = |i: usize| {
        format!(
            "{},{},{}",
            i % 2,
            ["gold", "none", "silver"][i % 3],
            usize::from(i.is_multiple_of(5))
        )
    };
    sandbox.write("train.csv", table("x,c,y", 300, row));
    sandbox.ok("train train.csv -o m --label y --cost-fp 1 --cost-fn 'if(blank(c),0.01,100)' --decide per-row --ignore c");
    assert_eq!(actions(&sandbox, "x,c\n1,none\n"), "1");
    assert_eq!(actions(&sandbox, "x,c\n1,none\n1,gold\n1,\n"), "110");
    assert_eq!(actions(&sandbox, "x,c\n1,none\n,\n1,gold\n"), "1\"\"1");
}

#[test]
fn every_row_gets_a_result() {
    let sandbox = trained(&["1", "9"], ',', "");
    assert_eq!(actions(&sandbox, "x,z\n1,2\n,\n9,4\n").len(), 3);
    sandbox.write("new.csv", "x,w\n9,0\n9,1\n1,0\n");
    assert_eq!(sandbox.ok("predict m new.csv --weight w --top 1"), "action\n1\n1\n0\n");
}

#[test]
fn dates_compare_in_any_spelling_that_gives_one_answer() {
    let kept = |dates: [&str; 2], filter: &str| {
        let text = format!("day,y\n\"{}\",0\n\"{}\",1\n", dates[0], dates[1]);
        let options = labelled(json!({"where": filter}));
        try_load(Source::Bytes(text.as_bytes()), options, Purpose::default())
            .map(|data| data.rows.labels.unwrap())
    };
    for dates in [
        ["2018/4/30", "2018/5/1"],
        ["30.04.2018", "May 1, 2018"],
        ["20180430", "2018-05-01T09:00:00"],
        ["1/2/2018", "6/7/2018"],
    ] {
        assert_eq!(kept(dates, "day >= '2018/5/1'"), Ok(vec![1]), "{dates:?}");
    }
    assert_eq!(kept(["2018/4/30", "2018/5/1"], "day == '2018-05-01'"), Ok(vec![1]));
    let ambiguous = kept(["2018/4/30", "1/6/2018"], "day >= '2018-05'");
    assert_mentions(&ambiguous.unwrap_err().to_string(), &["line 3", "read as two"]);
}

#[test]
fn columns_that_only_look_like_levels_are_typed_by_their_meaning() {
    for failure in ["inf", "-Infinity", "#DIV/0!"] {
        let text = table("x,y", 40, |i| format!("{},{}", ["0", "0.5", failure][i % 3], i % 2));
        refused(&text, labelled(json!({})), &["line 4", "--missing"]);
        assert_eq!(levels(&load(text, labelled(json!({"missing": failure}))), 0), None);
    }
    let padded = table("x,y", 40, |i| format!("{:05},{}", i * 37 % 40 * 10, i % 2));
    assert_mentions(&load(&padded, labelled(json!({}))).notices.concat(), &["--numeric x"]);
    assert_eq!(load(padded, labelled(json!({"numeric": "x"}))).rows.features[0][1], 370.0);
    let months = table("a,b,c,d,y", 40, |i| {
        format!("{0}-2015,{0}-15,15-{0},01{0}2015,{1}", ["Jan", "Feb"][i % 2], i % 2)
    });
    assert_eq!(names(&load(months, labelled(json!({})))), [""; 0]);
}

#[test]
fn an_option_that_matches_nothing_is_reported() {
    let notices = |options| {
        load("x,job,y\n-1,admin,0\n2,chef,1\n3,tech,1\n", labelled(options)).notices.concat()
    };
    assert_mentions(&notices(json!({"missing": "x=-9"})), &["--missing x=-9 matches no cell"]);
    assert_mentions(
        &notices(json!({"cost-fn": "if(job != 'cheff', 1, 2)"})),
        &["\"cheff\"", "never holds"],
    );
    assert_eq!(notices(json!({"missing": "x=-1", "cost-fn": "if(job != 'Chef', 1, 2)"})), "");
}

#[test]
fn a_code_blanks_the_single_that_it_was_rounded_to() {
    let columns = pairtree_train::table::Table::new()
        .with("x", pairtree_train::table::Column::f32(vec![-999.9, 1.0]))
        .with("y", pairtree_train::table::Column::text(["0", "1"]));
    let data = try_load(
        Source::Memory(&columns),
        labelled(json!({"missing": "-999.9"})),
        Purpose::default(),
    );
    assert!(data.unwrap().rows.features[0][0].is_nan());
}

/// Replaces or rewrites a file as soon as a pass over it is under way.
struct Meddler<F>(F, std::sync::Once);

impl<F: Fn() + Send + Sync> pairtree_train::progress::Progress for Meddler<F> {
    fn advance(&self, _: u64) {
        self.1.call_once(&self.0);
    }
}

#[test]
fn a_file_that_changes_between_passes_cannot_break_a_budget() {
    let sandbox = trained(&["1", "9"], ',', "");
    let (model, live) =
        (pairtree_train::Model::load(sandbox.path("m")).unwrap(), sandbox.path("live.csv"));
    let options = serde_json::from_value(json!({"budget": 2, "spend": "spend"})).unwrap();
    let predict = |meddle: &(dyn Fn() + Sync)| {
        sandbox.write("live.csv", "x,spend\n9,1\n9,5\n");
        sandbox.write("next.csv", "x,spend\n9,50\n9,50\n");
        let meddler = Meddler(meddle, std::sync::Once::new());
        pairtree_train::score::predict(&model, Source::File(&live), &options, &meddler)
    };
    let replaced = predict(&|| std::fs::rename(sandbox.path("next.csv"), &live).unwrap());
    assert_eq!(replaced.unwrap().actions, [1, 0]);
    let rewritten = predict(&|| sandbox.write("live.csv", "x,spend\n9,50\n9,50\n"));
    assert_mentions(&rewritten.unwrap_err().to_string(), &["changed while it was read"]);
}

#[test]
fn rows_that_a_filter_leaves_out_settle_nothing() {
    let mixed = |us: &str, de: &str| {
        format!("src;x;y\n{}DE;{de};0\nDE;7;1\n", format!("US;{us};0\n").repeat(12))
    };
    let german = || labelled(json!({"where": "src == 'DE'"}));
    refused(mixed("3.5", "1.650"), german(), &["line 14", "--decimal"]);
    assert_eq!(load(mixed("$3", "5 €"), german()).rows.features, [[5.0, 7.0]]);
}

#[test]
fn a_units_evidence_skips_blank_codes_and_looks_past_the_first_cells() {
    let shares = load("x,y\n999,0\n999,0\n6%,1\n", labelled(json!({"missing": "999"})));
    assert_eq!(shares.rows.features[0][2], 0.06);
    let text =
        table("x,fee,y", 30, |i| format!("{},{}{i}.50,1", i % 3, if i == 20 { "$" } else { "" }));
    assert_eq!(load(text, labelled(json!({"cost-fn": "fee"}))).rows.costs.unwrap()[0][20], 20.5);
}

#[test]
fn a_quoted_code_matches_only_its_own_text() {
    assert_eq!(
        load("code,y\n01,0\n1,1\n001,1\n", labelled(json!({"where": "code == '01'"}))).rows.len,
        1
    );
}

#[test]
fn a_line_of_bare_delimiters_takes_no_place_under_a_cap() {
    let sandbox = trained(&["1", "5", "9", "12"], ',', "");
    sandbox.write("new.csv", "x,z\n9,1\n,\n,\n");
    assert_eq!(sandbox.ok("predict m new.csv --top 1"), "action\n1\n\"\"\n\"\"\n");
}

#[test]
fn a_rule_refuses_a_cell_that_it_cannot_read() {
    let sandbox = sandbox!();
    sandbox.write("train.csv", table("x,flag,y", 80, |i| format!("{},{},{}", i % 2, i % 5, i % 2)));
    sandbox.ok(&format!("train train.csv -o m {PLAIN} --force '1=flag == 1'"));
    stops(&sandbox, "x,flag\n0,1\n0,Y\n", &["line 3", "\"flag\""]);
}
