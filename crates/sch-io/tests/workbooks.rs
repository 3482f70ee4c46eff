//! Formulas, times and merged cells in workbooks.

mod common;

use std::io::{Cursor, Write};

use common::{assert_refused, opened, rows};
use sch_base::{Context, Result};
use sch_io::formats::{ColumnChoice, Hints, open};
use sch_io::source::Origin;
use zip::write::{SimpleFileOptions, ZipWriter};

const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CALCULATE: &str = r#"<calcPr fullCalcOnLoad="1"/>"#;
const MANUAL: &str = r#"<calcPr calcMode="manual" calcOnSave="0"/>"#;

/// The built-in formats `[h]:mm:ss`, `h:mm:ss` and `m/d/yy h:mm`, as the styles 1 to 3.
const STYLES: &str = r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="46"/>
    <xf numFmtId="21"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;

/// A cell is empty, a text, or `=RESULT` for a formula, `NUMBER@STYLE`, or `TIME@iso`.
fn cell_xml(cell: &str) -> String {
    match (cell.strip_prefix('='), cell.split_once('@')) {
        _ if cell.is_empty() => "<c/>".to_owned(),
        (Some(result), _) => format!("<c><f>1+1</f><v>{result}</v></c>"),
        (_, Some((time, "iso"))) => format!(r#"<c t="d"><v>{time}</v></c>"#),
        (_, Some((number, style))) => format!(r#"<c s="{style}"><v>{number}</v></c>"#),
        _ => format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#),
    }
}

/// Bars separate the cells of each row.
fn workbook(lines: &[&str], merged: &[&str], settings: &str) -> Vec<u8> {
    let row =
        |line: &&str| format!("<row>{}</row>", String::from_iter(line.split('|').map(cell_xml)));
    let cells = String::from_iter(lines.iter().map(row));
    let merges =
        String::from_iter(merged.iter().map(|range| format!(r#"<mergeCell ref="{range}"/>"#)));
    let link = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="a" Type="{LINKS}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let sheets = r#"<sheets><sheet name="A" r:id="a"/></sheets>"#;
    let parts = [
        ("[Content_Types].xml", "<Types/>".to_owned()),
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{LINKS}">{sheets}{settings}</workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml")),
        ("xl/styles.xml", STYLES.to_owned()),
        (
            "xl/worksheets/a.xml",
            format!(
                "<worksheet><sheetData>{cells}</sheetData><mergeCells>{merges}</mergeCells></worksheet>"
            ),
        ),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn with_choice(bytes: &[u8], choice: &ColumnChoice) -> Result<Vec<String>> {
    let hints = Hints { columns: Some(choice), ..Hints::default() };
    rows(open(&Origin::Bytes(bytes.to_vec()), hints, &Context::new()))
}

fn dropping(name: &str) -> ColumnChoice {
    let names = vec![name.to_owned()];
    ColumnChoice { dropped: names.clone(), set_aside: names, ..ColumnChoice::default() }
}

#[test]
fn formulas_without_true_results_are_refused_unless_they_are_dropped() {
    for (result, settings) in [("=", ""), ("=0", CALCULATE), ("=0", MANUAL)] {
        let line = format!("a|{result}");
        let bytes = workbook(&["id|area", &line, &line], &[], settings);
        assert_refused(opened(bytes.clone()), "the formula in B2 has never been calculated");
        assert_refused(with_choice(&bytes, &dropping("other")), "setting drop area");
        assert!(with_choice(&bytes, &dropping("area")).is_ok());
    }
}

#[test]
fn a_calculated_zero_is_read() -> Result<()> {
    assert_eq!(rows(opened(workbook(&["x", "=0", "=0"], &[], "")))?, ["x", "0", "0"]);
    assert_eq!(rows(opened(workbook(&["x", "=1", "=2"], &[], CALCULATE)))?, ["x", "1", "2"]);
    Ok(())
}

#[test]
fn one_result_does_not_vouch_for_the_zeros_below_it() {
    let bytes = workbook(&["x", "=2", "=0"], &[], CALCULATE);
    assert_refused(opened(bytes), "the formula in A3 has never been calculated");
}

#[test]
fn an_uncalculated_formula_is_refused_only_in_a_column_that_is_used() -> Result<()> {
    let using =
        |name: &str| ColumnChoice { used: Some(vec![name.to_owned()]), ..Default::default() };
    let bytes = workbook(&["id|soil|age", "a|clay|young", "b|sand|=0"], &[], CALCULATE);
    assert_eq!(with_choice(&bytes, &using("soil"))?[2], "b|sand|#UNCALCULATED!");
    assert_refused(with_choice(&bytes, &using("age")), "the formula in C3");
    let with_formulas_for_ids = workbook(&["id|soil", "=|clay"], &[], "");
    assert_refused(with_choice(&with_formulas_for_ids, &using("soil")), "the formula in A2");
    Ok(())
}

#[test]
fn durations_are_days_and_dates_are_text() -> Result<()> {
    // Day 45,000 of Excel's calendar is 15 March 2023.
    let bytes = workbook(&["1.25@1|45000@3|45000.75@3|45000.9999999999@3"], &[], "");
    assert_eq!(rows(opened(bytes))?, ["1.25|2023-03-15|2023-03-15 18:00:00|2023-03-16"]);
    Ok(())
}

#[test]
fn among_features_an_option_tells_times_of_day_from_durations() -> Result<()> {
    let picking = ColumnChoice { picked: vec!["lap".to_owned()], ..ColumnChoice::default() };
    for times in ["0.5@2|0.0625@2", "12:00:00@iso|01:30:00@iso"] {
        let bytes = workbook(&["start|lap", times], &[], "");
        assert_refused(with_choice(&bytes, &ColumnChoice::default()), "\"lap\" could hold times");
        assert_eq!(with_choice(&bytes, &picking)?[1], "12:00:00|0.0625");
        assert_eq!(with_choice(&bytes, &dropping("lap"))?[1], "12:00:00|01:30:00");
        assert_eq!(rows(opened(bytes))?[1], "12:00:00|01:30:00");
    }
    Ok(())
}

#[test]
fn a_merged_value_is_in_all_its_cells_unless_it_is_a_title() -> Result<()> {
    let lines = ["Survey", "site|north||south", "a|clay|p|q", "b||r|s", "c||t|u"];
    let bytes = workbook(&lines, &["B3:B4", "A1:D1", "B2:C2"], "");
    assert_eq!(
        rows(opened(bytes))?,
        ["Survey|||", "site|north|north|south", "a|clay|p|q", "b|clay|r|s", "c||t|u"]
    );
    Ok(())
}
