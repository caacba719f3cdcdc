//! Which columns become features, and of which kind.

use super::*;

/// Loads a column `x` whose cells are `cell` of the row's number, beside a label.
fn column(rows: usize, mut cell: impl FnMut(usize) -> String) -> String {
    table("x,y", rows, |i| format!("{},{}", cell(i), i % 2))
}

fn cycle(cells: &[&str]) -> String {
    column(40, |i| cells[i % cells.len()].into())
}

fn why_left_out<'a>(data: &'a Dataset, name: &str) -> &'a str {
    &data.recipe.left_out.iter().find(|column| column.name == name).unwrap().why
}

#[test]
fn a_stray_word_never_turns_numbers_into_levels() {
    for distinct in [3, 1000] {
        let with = |word: &'static str| {
            column(2000, move |i| if i == 700 { word.into() } else { (i % distinct).to_string() })
        };
        let data = load(with("n/a"), labelled(json!({})));
        assert!(levels(&data, 0).is_none() && data.rows.features[0][700].is_nan());
        for word in ["12O0", "inf", "#DIV/0!", "1e39"] {
            refused(with(word), labelled(json!({})), &["line 702", "column \"x\"", word]);
        }
    }
    let often = column(900, |i| if i % 3 > 0 { "unknown".into() } else { (i % 500).to_string() });
    refused(&often, labelled(json!({})), &["--missing x=unknown"]);
    assert_eq!(levels(&load(often, labelled(json!({"missing": "x=Unknown"}))), 0), None);
}

#[test]
fn codes_stay_levels() {
    for cells in
        [&["2", "3", "4", "5more"][..], &["FR", "NA", "DE"], &["01234", "90210"], &["none", "some"]]
    {
        assert_eq!(levels(&load(cycle(cells), labelled(json!({}))), 0).unwrap(), cells);
    }
    assert_eq!(
        levels(&load(cycle(&["red", "NA", "blue", "?"]), labelled(json!({}))), 0).unwrap(),
        ["red", "blue"]
    );
    let forced = load(cycle(&["7", "7.0", "3"]), labelled(json!({"nominal": "x"})));
    assert_eq!(levels(&forced, 0).unwrap(), ["7", "3"]);
}

#[test]
fn a_word_that_first_appears_late_retypes_the_whole_column() {
    let cell =
        |i: usize| if i < 60_000 { (123_456_788 + i % 2).to_string() } else { "other".into() };
    let data = load(column(61_000, cell), labelled(json!({})));
    assert_eq!(levels(&data, 0).unwrap(), ["123456788", "123456789", "other"]);
}

#[test]
fn identifiers_dates_and_constants_are_left_out_unless_named() {
    let row = |i: usize| {
        let (day, flag) = (i % 28 + 1, if i.is_multiple_of(3) { "" } else { "1" });
        format!(
            "{i},{},c{i},2024-01-{day:02},202401{day:02},7,,{flag},{},{}",
            300_000_000 + i,
            i * 37 % 100,
            i % 2
        )
    };
    let text = table("id,big,code,day,stamp,same,void,flag,shuffled,y", 100, row);
    let data = load(&text, labelled(json!({})));
    assert_eq!(names(&data), ["flag", "shuffled"]);
    let reasons = [
        ("id", "identifier"),
        ("big", "identifier"),
        ("code", "identifier"),
        ("day", "dates"),
        ("stamp", "dates"),
        ("same", "constant"),
        ("void", "blank"),
    ];
    for (name, reason) in reasons {
        assert_mentions(why_left_out(&data, name), &[reason, "--features"]);
    }
    assert_eq!(
        names(&load(&text, labelled(json!({"features": "same,id,day"})))),
        ["same", "id", "day"]
    );
}

#[test]
fn sorted_or_cycling_numbers_that_repeat_are_no_identifiers() {
    let cells: [fn(usize) -> f64; 3] = [
        |i| 16_777_216.0 + 2.0 * (i / 100) as f64,
        |i| 1e9 * (1 + i / 50) as f64,
        |i| (i % 50) as f64,
    ];
    for cell in cells {
        assert_eq!(names(&load(column(200, |i| cell(i).to_string()), labelled(json!({})))), ["x"]);
    }
}

#[test]
fn the_outcome_stays_out_of_the_features() {
    let text = table("x,amount,w,y", 12, |i| {
        format!("{},{},{},{}", i % 5, i % 4, 1 + i % 2, ["no", "yes"][i % 2])
    });
    assert_eq!(names(&load(&text, labelled(json!({"cost-fn": "amount", "weight": "w"})))), ["x"]);
    assert_eq!(
        names(&load(&text, labelled(json!({"cost-fn": "2 * amount"})))),
        ["x", "amount", "w"]
    );
    assert_eq!(names(&load(&text, labelled(json!({"cost-tp": "-amount"})))), ["x", "w"]);
    let actions = |known: &[&str]| json!({"cost0": "if(y == \"yes\", amount, 0)", "cost1": 1, "weight": "w", "known": known});
    assert_eq!(names(&load(&text, actions(&[]))), ["x"]);
    assert_eq!(names(&load(&text, actions(&["amount"]))), ["x", "amount"]);
    refused(&text, labelled(json!({"cost-fn": "amount", "features": "amount"})), &["--known"]);
    refused(&text, labelled(json!({"features": "y", "known": "y"})), &["the label"]);
}

#[test]
fn a_missing_or_repeated_column_is_named() {
    refused(
        "income,y\n1,0\n",
        labelled(json!({"ignore": "incom"})),
        &["--ignore", "did you mean \"income\""],
    );
    refused("x,x,y\n1,2,0\n", labelled(json!({})), &["columns 1 and 2", "\"x\""]);
    assert_eq!(load("x,x,y\n1,2,0\n", labelled(json!({"ignore": "x"}))).rows.len, 1);
}

#[test]
fn a_missing_code_blanks_only_its_own_column() {
    let data =
        load("pdays,balance,y\n-1.0,-1,0\n3,5,1\n", labelled(json!({"missing": {"pdays": -1}})));
    assert_eq!(format!("{:?}", data.rows.features), "[[NaN, 3.0], [-1.0, 5.0]]");
}

#[test]
fn labels_are_inferred_only_where_their_meaning_is_plain() {
    let text = |values: &[&str]| table("x,y", values.len(), |i| format!("{i},{}", values[i]));
    for values in [["1.0", "0"], ["TRUE", "false"], ["Yes", "no"]] {
        assert_eq!(load(text(&values), labelled(json!({}))).rows.labels, Some(vec![1, 0]));
    }
    refused(text(&["bad", "good"]), labelled(json!({})), &["\"bad\", \"good\"", "--positive"]);
    refused(
        text(&["bad", "good"]),
        labelled(json!({"positive": "bda"})),
        &["\"bad\", \"good\"", "\"bda\""],
    );
    assert_eq!(
        load(text(&["bad", "good"]), labelled(json!({"positive": "BAD"}))).schema.actions,
        ["good", "bad"]
    );
    assert_eq!(load(text(&["no", "no"]), labelled(json!({}))).schema.actions, ["no", "yes"]);

    let third = text(&["0", "N", "1", "", "0", "1", "N", "1", "0", "NA"]);
    refused(&third, labelled(json!({})), &["\"N\"", "lines 3, 8", "--where 'y != \"N\"'"]);
    for filter in ["y != \"N\"", "y == 0 or y == 1"] {
        assert_eq!(load(&third, labelled(json!({"where": filter}))).rows.len, 6);
    }
    assert_mentions(
        &load(&third, labelled(json!({"missing": "y=N"}))).notices[0],
        &["4 with no label"],
    );
}

#[test]
fn a_telltale_feature_and_a_drifting_label_are_pointed_out() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut notices = |share: fn(usize) -> f64| {
        let row = |i| {
            let y = rng.f64() < share(i);
            let fee = if y { rng.u8(1..).to_string() } else { String::new() };
            format!("{},l{},{fee},{}", rng.f64() + f64::from(y) / 2.0, rng.u16(..900), u8::from(y))
        };
        load(table("honest,many,fee,y", 3000, row), labelled(json!({}))).notices
    };
    let steady = notices(|_| 0.1);
    assert!(steady.len() == 1 && steady[0].starts_with("\"fee\" alone predicts"), "{steady:?}");
    assert_mentions(&notices(|i| 0.05 + i as f64 / 1e4)[1], &["drifts", "--holdout-last"]);
}

#[test]
fn an_identifier_is_told_from_an_amount_whatever_the_order_of_the_rows() {
    let row = |i: usize| {
        format!("{},{0},{},{},{}", 5000 + i * 37 % 100, 900 + i * i, 70_000 + 9 * i * i, i % 2)
    };
    let data = load(table("customer_id,LoanID,income,account no,y", 100, row), labelled(json!({})));
    assert_eq!(names(&data), ["income"]);
}

#[test]
fn a_cost_column_that_gives_the_label_away_is_no_feature_however_it_is_spelt() {
    let row = |i: usize| {
        let (y, amount) = (usize::from(i.is_multiple_of(3)), 10 + i * 37 % 101);
        format!("{amount},{},{},{},{y}", y * amount, ["", "7"][y], ["open", "lost"][y])
    };
    let text = table("amount,spend,fee,state,y", 300, row);
    let cost = "amount + 0.4 * spend + if(blank(fee), 0, fee) + if(state == 'lost', 1, 0)";
    let data = load(&text, labelled(json!({"cost-fn": cost})));
    assert_eq!(names(&data), ["amount"]);
    assert_mentions(why_left_out(&data, "spend"), &["--known"]);
    assert_eq!(
        names(&load(&text, labelled(json!({"cost-fn": cost, "known": "spend"})))),
        ["amount", "spend"]
    );
}
