//! A file as people save it gives the clean file's rows, or a message that names the cause.

use std::io::Write;

use flate2::write::GzEncoder;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::*;

const CLEAN: &str =
    "income,rate,job,y\n1234.5,0.25,café,yes\n25000,0.5,blue collar,no\n-300,,café,no\n";

#[track_caller]
fn reads_as_clean(table: impl AsRef<[u8]>, options: Value) {
    assert_eq!(
        contents(&load(table, labelled(options))),
        contents(&load(CLEAN, labelled(json!({}))))
    );
}

#[test]
fn the_clean_file_is_read_exactly() {
    let data = load(CLEAN, labelled(json!({})));
    assert_eq!(
        format!("{:?}", data.rows.features),
        "[[1234.5, 25000.0, -300.0], [0.25, 0.5, NaN], [0.0, 1.0, 0.0]]"
    );
    assert_eq!(data.rows.labels, Some(vec![1, 0, 0]));
    assert_eq!(data.rows.costs, Some(vec![vec![5.0, 0.0, 0.0], vec![0.0, 1.0, 1.0]]));
    assert_eq!(data.schema.actions, ["no", "yes"]);
}

#[test]
fn dialects_read_alike() {
    let variants = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1),
        CLEAN.replace('\n', "\n\n , ,,\n"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        format!("Loans, all\nExported,2024-01-31\n\n{CLEAN}"),
        format!("Loans,,,\nmoney,money,person,outcome\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        CLEAN.replace(",,café,no", ",N/A,CAFE\u{301} ,No").replace(",y\n", ", Y \n"),
        CLEAN
            .replace("1234.5", "\"$1,234.50\"")
            .replace("25000", "\"25,000\"")
            .replace("-300", "(300)"),
        CLEAN.replace("0.25", "25%").replace("0.5", "50 %"),
        "income;rate;job;y\n1.234,5 €;0,25;café;yes\n25.000;0,5;blue collar;no\n300-;-;café;no\n"
            .into(),
    ];
    for variant in variants {
        reads_as_clean(variant, json!({}));
    }
}

#[test]
fn other_encodings_are_read_or_asked_for() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    reads_as_clean(utf16(&format!("\u{feff}{CLEAN}")), json!({}));
    refused(utf16(CLEAN), labelled(json!({})), &["--encoding utf-16le"]);
    reads_as_clean(utf16(CLEAN), json!({"encoding": "utf-16le"}));
    let latin: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    refused(&latin, labelled(json!({})), &["line 2", "--encoding"]);
    refused(&latin, labelled(json!({"encoding": "utf-8"})), &["line 2", "--encoding"]);
    reads_as_clean(&latin, json!({"encoding": "latin-1"}));
}

#[test]
fn gzip_of_several_members_is_read_and_a_cut_one_is_refused() {
    let member = |text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let packed = [member(&CLEAN[..20]), member(&CLEAN[20..])].concat();
    reads_as_clean(&packed, json!({}));
    refused(&packed[..packed.len() - 12], labelled(json!({})), &["cannot read"]);
}

#[test]
fn a_workbook_reads_as_its_csv() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Loans").unwrap();
    sheet.write(0, 0, "Loans, 2024").unwrap();
    for (row, line) in (2..).zip(CLEAN.lines()) {
        for (column, cell) in (1..).zip(line.split(',')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
        let date = ExcelDateTime::from_ymd(2024, 1, row as u8).unwrap();
        sheet.write_with_format(row, 5, date, &Format::new().set_num_format("d/m/yy")).unwrap();
    }
    sheet.write(2, 5, "opened").unwrap();
    let alone = workbook.save_to_buffer().unwrap();
    reads_as_clean(&alone, json!({}));
    refused(&alone, labelled(json!({"cost-fn": "rate"})), &["line 6", "\"rate\""]);

    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "draft").unwrap();
    let both = workbook.save_to_buffer().unwrap();
    refused(&both, labelled(json!({})), &["\"Loans\", \"Notes\"", "--sheet"]);
    reads_as_clean(&both, json!({"sheet": "loans"}));
}

#[test]
fn a_number_with_two_readings_is_asked_about() {
    for (table, decimal) in [("x,y\n\"1,234\",1\n7,0\n", "point"), ("x;y\n1.234;1\n7;0\n", "comma")]
    {
        refused(table, labelled(json!({})), &["line 2", "column \"x\"", "--decimal"]);
        assert_eq!(
            load(table, labelled(json!({"decimal": decimal}))).rows.features,
            [[1234.0, 7.0]]
        );
    }
    assert_eq!(
        load("x;z;y\n1,234;0,5;1\n7;1;0\n", labelled(json!({}))).rows.features[0],
        [1.234, 7.0]
    );
    refused("x;y\n1.5;1\n2.5;0\n3,5;0\n", labelled(json!({})), &["line 4", "decimal mark"]);
}

#[test]
fn damaged_rows_are_named_by_the_line_an_editor_shows() {
    let cases = [
        ("x,y,note\r\n\r\n1,0,\"a\r\nb\"\r\n2,1,\"open\r\n3,0,c\r\n", ["line 5", "never closed"]),
        ("x,y,note\n1,0,\"open\n2,1,\"b\"\n", ["line 2", "quote"]),
        ("x,note,y\n1,a,0\n2,b\n", ["line 3", "2 cells"]),
        ("x,y,note\n1,0,a\n2,0,Smith, J\n", ["line 3", "4 cells"]),
        ("x,y,note,\n1,0,a,\n2,0,Smith, J\n", ["line 3", "shifted"]),
        ("id,x,y\na,1,0\nb,2,1\nTotal,3,1\n", ["line 4", "totals"]),
        ("x,y\n", ["no rows", "header"]),
        ("\n", ["empty", ""]),
    ];
    for (table, parts) in cases {
        refused(table, labelled(json!({})), &parts);
    }
}

#[test]
fn lines_that_hold_no_data_are_never_lost_in_silence() {
    let unlabelled = || json!({"cost0": 1, "cost1": 2});
    assert_eq!(
        format!("{:?}", load("x\n1\n\n2\n\"\"\n\n", unlabelled()).rows.features),
        "[[1.0, NaN, 2.0, NaN]]"
    );
    assert_mentions(&load("x,z\n1,2\n,\n\n3,4\n,\n", unlabelled()).notices[0], &["skipped 1 line"]);
    refused("x,z\n-,%\n3,4\n", unlabelled(), &["line 2", "units"]);
}

#[test]
fn cells_of_several_lines_survive_the_cuts_between_chunks() {
    let row = |i: usize| format!("{},\"{}\",{}", i % 97, "a,\"\"b\r\n".repeat(i % 9 + 1), i % 2);
    let text = table("x,note,y", 30_000, row);
    let data = load(&text, labelled(json!({})));
    assert!(data.rows.features[0].iter().copied().eq((0..30_000).map(|i| (i % 97) as f32)));
    assert!(data.rows.features[1].iter().copied().eq((0..30_000).map(|i| (i % 9) as f32)));
    let line = format!("line {},", text.lines().count() + 1);
    refused(text + "12O0,a,1\n", labelled(json!({})), &[&line, "12O0"]);
}
