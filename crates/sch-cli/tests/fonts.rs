//! A PNG or a PDF has each character in a font that draws it, or is refused.
#![cfg(all(feature = "render", target_os = "linux"))]

mod common;

use common::Folder;

const CITIES: &str = "id,x,y,label\n東京,0,0,a\nb,4,0,a\nc,0,3,b\nd,4,3.5,b\n";
const GROUPS: &str = "id,x,y,label\na,0,0,서울\nb,4,0,서울\nc,0,3,b\nd,4,3.5,b\n";

/// The error, on a machine whose only fonts are those in the folder.
fn refusal(folder: &Folder, line: &str) -> Option<String> {
    let mut command = folder.command(line);
    let path = command.get_current_dir().unwrap().to_owned();
    folder.write("fonts.conf", format!("<fontconfig><dir>{}</dir></fontconfig>", path.display()));
    let output = command.env("FONTCONFIG_FILE", path.join("fonts.conf")).output().unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_refusal_names_the_text_the_script_a_font_and_the_ways_out() {
    let folder = Folder::with(&[("t.csv", CITIES)]);
    for format in ["png", "pdf"] {
        let message = refusal(&folder, &format!("mds t.csv --plot map.{format}")).unwrap();
        for words in ["\"東京\"", "U+6771", "Han script", "Noto Sans CJK", ".svg", "--no-ids"] {
            assert!(message.contains(words), "{message}");
        }
    }
    assert_eq!(refusal(&folder, "mds t.csv --plot map.svg"), None);
    assert_eq!(refusal(&folder, "mds t.csv --plot map.png --no-ids --title Αθήνα"), None);
}

#[test]
fn known_texts_are_refused_before_the_analysis() {
    let folder = Folder::with(&[
        ("cities.csv", CITIES),
        ("groups.csv", GROUPS),
        ("plain.csv", common::RECTANGLE),
        ("東京.csv", common::RECTANGLE),
        ("columns.csv", "id,x,y,高さ\na,0,0,1.5\nb,4,0,2.5\nc,0,3,0.5\nd,4,3.5,7.5\n"),
        ("s.fa", ">กรุงเทพ\nACGT\n>b\nACCT\n"),
    ]);
    for (line, text) in [
        ("mds groups.csv", "서울"),
        ("mds plain.csv --title दिल्ली", "Noto Sans Devanagari"),
        ("mds columns.csv --colour 高さ", "高さ"),
        ("mds columns.csv --arrows 高さ", "高さ"),
        ("cluster cities.csv", "東京"),
        ("cluster groups.csv --method ward", "서울"),
        ("classify groups.csv --method knn", "서울"),
        ("regress columns.csv --target 高さ", "高さ"),
        ("barycentre groups.csv", "서울"),
        ("relate plain.csv 東京.csv", "Distance in 東京.csv"),
        ("mapping s.fa", "Thai script"),
    ] {
        // The analysis would be refused for its work.
        let message = refusal(&folder, &format!("{line} --work 1 --plot figure.png")).unwrap();
        assert!(message.contains("no font") && message.contains(text), "{line}: {message}");
    }
}

#[test]
fn a_text_that_only_the_analysis_picks_is_refused_too() {
    let folder = Folder::with(&[("t.csv", &common::RECTANGLE.replace("id,x", "id,高さ"))]);
    let message = refusal(&folder, "mds t.csv --arrows 2 --plot map.pdf").unwrap();
    assert!(message.contains("no font") && message.contains("高さ"), "{message}");
}

/// The built-in font joins f and i in one glyph, and the font that has the sign does not.
#[test]
fn a_font_of_the_machine_draws_what_the_built_in_one_lacks() {
    let folder = Folder::with(&[("t.csv", common::RECTANGLE)]);
    let line = "mds t.csv --title fi⍨ש&x --plot map.pdf";
    assert!(refusal(&folder, line).unwrap().contains("U+2368"));
    folder.write("mono.ttf", dejavu::sans_mono::regular());
    assert_eq!(refusal(&folder, line), None);
    // The table from which a reader takes the text has the sign.
    let pdf = String::from_utf8_lossy(&folder.bytes("map.pdf")).into_owned();
    assert!(pdf.contains("DejaVuSansMono") && pdf.contains("<2368>"));
}
