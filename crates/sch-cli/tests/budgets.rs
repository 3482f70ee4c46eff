//! Outputs keep to the memory budget, and refusals come before the work.

mod common;

use common::Folder;

/// Scattered points in three groups.
fn points(count: usize) -> String {
    let row = |i: usize| {
        let [x, y, z] = [1.0, 2.0, 3.0].map(|k: f64| (i as f64 * k.sqrt()).sin());
        format!("o{i},{x:.5},{y:.5},{z:.5},g{}\n", i % 3)
    };
    format!("id,x,y,z,label\n{}", String::from_iter((0..count).map(row)))
}

/// The peak resident memory in MiB, up to the moment that the JSON starts. The command's files
/// are written by then, and the rest of the JSON overfills the pipe, so the process is still there.
#[cfg(target_os = "linux")]
fn peak(folder: &Folder, line: &str) -> usize {
    use std::io::Read;

    let mut command = folder.command(&format!("{line} --json --threads 2"));
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).expect(line);
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    assert!(child.wait_with_output().unwrap().status.success(), "{line}");
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect(line);
    kibibytes.trim_end_matches("kB").trim().parse::<usize>().unwrap() / 1024
}

#[cfg(target_os = "linux")]
#[test]
fn large_outputs_keep_to_the_budget() {
    /// The code of a debug build, in MiB.
    const PROGRAM: usize = 24;
    let folder = Folder::with(&[("t.csv", &points(3000)), ("many.csv", &points(60_000))]);
    folder.printed("classify t.csv --method centroid --probabilities --save model.sch");
    let mut cases = vec![
        ("nearest t.csv --count 300 -o o.csv", 20),
        ("predict model.sch many.csv -o o.csv", 24),
        ("mds many.csv --solver landmark:20 --colour z --plot o.svg", 40),
    ];
    if cfg!(feature = "render") {
        cases.push(("mds t.csv --plot o.png --size 5000x5000", 12));
        cases.push(("mds many.csv --solver landmark:20 --plot o.pdf", 40));
    }
    for (line, budget) in cases {
        let peak = peak(&folder, &format!("{line} --memory {budget}M"));
        assert!(peak <= budget + PROGRAM, "{line}: {peak} MiB");
    }
}

#[test]
fn a_figure_of_many_batches_has_each_point_once() {
    let folder = Folder::with(&[("t.csv", &points(19_000))]);
    folder.printed("mds t.csv --labels label --shape label --plot map.svg");
    let svg = folder.read("map.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let groups = document.descendants().filter(|node| node.has_tag_name("g"));
    let marks = groups.flat_map(|group| group.children()).filter(|node| node.is_element());
    assert_eq!(marks.count(), 19_000);
}

#[cfg(feature = "render")]
#[test]
fn a_png_in_bands_is_the_same_picture() {
    let folder = Folder::with(&[("t.csv", &points(4000))]);
    let [whole, banded] = ["1G", "16M"].map(|budget| {
        folder.printed(&format!("mds t.csv --plot map.png --size 1800 --memory {budget}"));
        let bytes = folder.bytes("map.png");
        let mut reader = png::Decoder::new(&bytes[..]).read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size()];
        reader.next_frame(&mut samples).unwrap();
        samples
    });
    // Antialiasing differs a little where the edge of a band cuts a curve.
    let differing = whole.iter().zip(&banded).filter(|(a, b)| a.abs_diff(**b) > 32).count();
    let inked = whole.iter().filter(|sample| **sample < 200).count();
    assert!(whole.len() == banded.len() && 2000 * differing < inked, "{differing} of {inked}");
}

#[cfg(feature = "render")]
#[test]
fn the_cross_references_of_a_pdf_in_layers_lead_to_its_objects() {
    let folder = Folder::with(&[("t.csv", &points(6000))]);
    folder.printed("mds t.csv --plot map.pdf");
    // Each byte stays in its place.
    let as_ascii = |byte: &u8| if byte.is_ascii() { char::from(*byte) } else { '?' };
    let pdf = String::from_iter(folder.bytes("map.pdf").iter().map(as_ascii));
    let start: usize = pdf.lines().nth_back(1).unwrap().parse().unwrap();
    let entries = pdf[start..].strip_prefix("xref\n").unwrap().lines().skip(2);
    let offsets = Vec::from_iter(entries.map_while(|entry| entry.strip_suffix(" 00000 n")));
    assert!(pdf.contains("/Layer2") && offsets.len() == pdf.matches("\nendobj\n").count());
    for (offset, number) in offsets.iter().zip(1..) {
        assert!(pdf[offset.parse().unwrap()..].starts_with(&format!("{number} 0 obj")));
    }
}

/// Under the triangle, series of these lengths have no alignment. So the distances end in an error of
/// their own, which shows if they are computed before the refusal.
#[test]
fn a_later_step_is_refused_before_the_distances_are_computed() {
    let series = |i: usize| {
        let length = if i == 399 { 9 } else { 3 };
        let values = Vec::from_iter((0..length).map(|time| format!("{}", (i * 7 + time * i) % 23)));
        format!("{}:g{}\n", values.join(","), i % 3)
    };
    let file =
        format!("@classLabel true g0 g1 g2\n@data\n{}", String::from_iter((0..400).map(series)));
    let folder = Folder::with(&[("s.ts", &file)]);
    let input = "s.ts --measure gak:sigma=30,triangle=2 --geometry divergence";
    folder.refuses(&format!("matrix {input}"), 1, "infinite");
    for (line, words) in [
        ("check INPUT --memory 6M", "the spectrum of 400"),
        ("mds INPUT --repair cailliez --memory 6M", "the spectrum of 400"),
        ("mds INPUT --repair nearest --work 1e9", "the nearest Euclidean matrix"),
        ("mds INPUT --repair metric --work 1e8", "the nearest metric"),
        ("mds INPUT --repair lingoes --stress ordinal --work 1e9", "minimising the stress"),
        ("relate INPUT s.ts --other-measure dtw --memory 6M", "relating 400"),
        ("permanova INPUT --pairwise --permutations 9999999 --work 1e9", "permutations"),
        ("classify INPUT --method ridge --solver dense --memory 6M", "ridge on 400"),
        ("classify INPUT --method ridge --solver dense --work 3e8", "ridge on 400"),
    ] {
        folder.refuses(&line.replace("INPUT", input), 1, words);
    }
}

#[test]
fn the_table_of_a_mapping_is_refused_before_the_path_is_traced() {
    let series = ["0.5"; 5000].join(",");
    let folder = Folder::with(&[("s.ts", &format!("@data\n{series}\n{series}\n"))]);
    // Tracing the path would be refused for its work.
    let line = "mapping s.ts --measure dtw --memory 50M --work 1e6 -o weights.npy";
    folder.refuses(line, 1, "a table of 5000 × 5000 weights");
}
