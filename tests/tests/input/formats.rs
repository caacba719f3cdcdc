//! Typed and packed files, and layouts that are no plain table.

use std::io::{Cursor, Write};
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use flate2::write::GzEncoder;
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};
use zip::write::SimpleFileOptions;

use super::*;

const TABLE: &str = "x,job,y\n1.5,a,0\n2.5,b,1\n";

pub(super) fn parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    let (batch, mut bytes) = (RecordBatch::try_from_iter(columns).unwrap(), Vec::new());
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(&mut bytes, batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    bytes
}

pub(super) fn workbook(names: &[&str], fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, names.iter().copied()).unwrap();
    fill(sheet);
    workbook.save_to_buffer().unwrap()
}

#[track_caller]
fn reads_as(file: impl AsRef<[u8]>, options: Value, text: &str) {
    assert_eq!(
        contents(&load(file, labelled(options))),
        contents(&load(text, labelled(json!({}))))
    );
}

#[test]
fn parquet_reads_as_its_csv() {
    let prices = Decimal128Array::from(vec![Some(1234), Some(-10), None]);
    let list = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)]); 3]);
    let file = parquet(vec![
        ("n", Arc::new(Int16Array::from(vec![Some(1), None, Some(3)]))),
        ("tags", Arc::new(list)),
        ("price", Arc::new(prices.with_precision_and_scale(9, 3).unwrap())),
        ("job", Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("b"), Some("a"), None]))),
        ("wait", Arc::new(DurationMillisecondArray::from(vec![1500, 0, 60_000]))),
        ("day", Arc::new(Date32Array::from(vec![17_652, 17_653, 17_654]))),
        ("y", Arc::new(BooleanArray::from(vec![true, false, true]))),
    ]);
    let text = "n,price,job,wait,y\n1,1.234,b,1.5,true\n,-0.01,a,0,false\n3,,,60,true\n";
    reads_as(&file, json!({"ignore": "tags", "decimal": "comma"}), text);
    let later = labelled(json!({"ignore": "tags", "where": "day > '2018-05-01'"}));
    assert_eq!(load(&file, later).rows.len, 2);
    refused(&file, labelled(json!({})), &["\"tags\"", "--ignore"]);
    refused(&file, labelled(json!({"ignore": "tags", "cost-fn": "n"})), &["row 2", "\"n\""]);
    refused(&file[..file.len() - 9], labelled(json!({})), &["Parquet"]);
}

#[test]
fn a_sheet_is_read_as_it_shows() {
    let shown = |code: &str| Format::new().set_num_format(code);
    let file = workbook(&["region", "zip", "wait", "x", "y"], |sheet| {
        sheet.merge_range(1, 0, 2, 0, "north", &Format::new()).unwrap();
        sheet.write(3, 0, "south").unwrap();
        for row in 1..=3 {
            sheet.write_with_format(row, 1, 1233 + row, &shown("00000")).unwrap();
            sheet.write_with_format(row, 2, f64::from(row) / 1440.0, &shown("mm:ss")).unwrap();
            sheet.write(row, 4, row % 2).unwrap();
        }
        sheet.write(1, 3, 1.234).unwrap().write(2, 3, "2,5").unwrap();
        sheet.write(2, 16_000, " ").unwrap();
    });
    let text =
        "region,zip,wait,x,y\nnorth,01234,60,1.234,1\nnorth,01235,120,2.5,0\nsouth,01236,180,,1\n";
    reads_as(file, json!({}), text);
}

#[test]
fn formulas_that_were_never_calculated_are_refused() {
    let file = |formula: Formula| {
        workbook(&["x", "y"], |sheet| {
            sheet.write(1, 0, formula).unwrap().write(1, 1, 1).unwrap();
            sheet.write_row(2, 0, [5, 0]).unwrap();
        })
    };
    refused(file(Formula::new("1+1")), labelled(json!({})), &["line 2", "open", "save"]);
    reads_as(file(Formula::new("1+1").set_result("2")), json!({}), "x,y\n2,1\n5,0\n");
}

#[test]
fn packed_files_are_read_or_their_format_is_named() {
    let zipped = |names: &[&str]| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for name in names {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(TABLE.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    reads_as(zipped(&["a.csv", "__MACOSX/._a.csv"]), json!({}), TABLE);
    refused(zipped(&["a.csv", "b.csv"]), labelled(json!({})), &["\"a.csv\", \"b.csv\""]);
    let mut gzip = GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(TABLE.as_bytes()).unwrap();
    reads_as([gzip.finish().unwrap(), vec![0; 512]].concat(), json!({}), TABLE);
    let foreign: [(&[u8], _); 4] = [
        (b"BZh91AY&SY..", "bzip2"),
        (b"\xfd7zXZ\0....", "xz"),
        (b"\xff\xfe\0\0x\0\0\0", "UTF-32"),
        (b"% loans\n@RELATION loans\n@attribute x numeric\n@data\n1,0\n", "ARFF"),
    ];
    for (file, format) in foreign {
        refused(file, labelled(json!({})), &[format]);
    }
}

#[test]
fn other_layouts_are_named_with_the_option_that_reads_them() {
    let bare = "1.5,a,0\n2.5,b,1\n3.5,a,1\n";
    for label in ["y", "0"] {
        refused(bare, labelled(json!({"label": label})), &["looks like data", "--columns"]);
    }
    reads_as(bare, json!({"columns": "x,job,y"}), &format!("x,job,y\n{bare}"));
    let spaced = TABLE.replace(',', "   ").replace('\n', " \n ");
    refused(&spaced, labelled(json!({})), &["--delimiter space"]);
    reads_as(&spaced, json!({"delimiter": "space"}), TABLE);
    refused("\"x;\"\"y\"\"\"\n\"1;0\"\n", labelled(json!({})), &["one cell"]);
}

#[test]
fn a_line_of_totals_is_told_from_a_row() {
    let footed = format!("{TABLE}\nTotal amount funded: 12\n");
    refused(&footed, labelled(json!({})), &["line 5", "totals", "--where"]);
    reads_as(&footed, json!({"where": "not blank(job)"}), TABLE);
    let people = |last| format!("name,x,y\nLee,30,0\nKim,40,1\n{last}\n");
    assert_eq!(load(people("Sum,35,0"), labelled(json!({}))).rows.len, 3);
    refused(
        "name;x;y\nLee;900,5;0\nKim;1.149,5;0\nTotal;2.051;0\n",
        labelled(json!({})),
        &["totals"],
    );
    refused(people("Sum,70,1"), labelled(json!({})), &["totals"]);
}

#[test]
fn parquet_keeps_local_time_and_single_precision_and_drops_a_nameless_index() {
    let half_past_midnight = TimestampSecondArray::from(vec![1_719_786_600; 2]);
    let file = parquet(vec![
        ("at", Arc::new(half_past_midnight.with_timezone("Europe/Berlin"))),
        ("x", Arc::new(Float32Array::from(vec![0.1, 0.05]))),
        ("y", Arc::new(Int8Array::from(vec![0, 1]))),
        ("__index_level_0__", Arc::new(Int8Array::from(vec![7, 3]))),
    ]);
    reads_as(file, json!({"where": "at >= '2024-07-01' and x <= 0.1"}), "x,y\n0.1,0\n0.05,1\n");
}

#[test]
fn merged_titles_and_tall_headers_add_no_cells() {
    let file = workbook(&[], |sheet| {
        sheet.merge_range(0, 0, 0, 1, "Y", &Format::new()).unwrap();
        sheet.merge_range(1, 0, 2, 0, "x", &Format::new()).unwrap();
        sheet.merge_range(1, 1, 2, 1, "y", &Format::new()).unwrap();
        sheet.write_row(3, 0, [4, 0]).unwrap().write_row(4, 0, [5, 1]).unwrap();
    });
    reads_as(file, json!({}), "x,y\n4,0\n5,1\n");
}
