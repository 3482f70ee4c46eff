//! Nothing is lost, overrun or run, whatever the input.

mod common;

use common::{Folder, RECTANGLE};

#[test]
fn no_output_replaces_a_file_that_a_spec_names() {
    let (density, ground) = ("lambda,g\n0,1\n1,1\n3,0\n", ",x,y\nx,0,1\ny,1,0\n");
    let folder = Folder::with(&[("t.csv", RECTANGLE), ("g.csv", density), ("ground.csv", ground)]);
    folder.refuses("mds t.csv --transform density:g.csv -o g.csv", 2, "also an input");
    folder.refuses("matrix t.csv --measure transport:ground.csv -o ground.csv", 2, "also an input");
    folder.refuses("mds t.csv -o g.csv --save models/", 1, "names a folder");
    assert_eq!([folder.read("g.csv"), folder.read("ground.csv")], [density, ground]);
}

#[test]
fn text_from_a_file_does_not_reach_the_terminal_raw() {
    let table = format!("id,x,\x1b[0mkind\n\x1b[31mred\x07,1,p\n{},2,q\n", "a".repeat(70_000));
    let printed = Folder::with(&[("t.csv", &table)]).printed("matrix t.csv");
    assert!(
        !printed.contains(['\x1b', '\x07'])
            && printed.contains("\\u{1b}[31mred")
            && printed.len() < 2000
    );
}

#[test]
fn doubtful_groups_are_refused() {
    let with_labels = |labels: [&str; 8]| {
        let rows = String::from_iter((0..8).map(|k| format!("o{k},{}.5,{}\n", k * k, labels[k])));
        Folder::with(&[("t.csv", &format!("id,x,label\n{rows}"))])
    };
    for slip in ["control", "Contorl", "CONTROL", "Ｃｏｎｔｒｏｌ"] {
        let folder =
            with_labels(["Control", "Control", "Control", slip, "Sick", "Sick", "Sick", "Sick"]);
        folder.refuses("permanova t.csv", 1, "look like one group");
        folder.refuses("permanova t.csv --terms label", 1, slip);
    }
    for [a, b, c] in [
        ["AA", "Aa", "aa"],
        ["1", "1.0", "2"],
        ["groupA", "groupB", "site 12"],
        ["lower", "mower", "tower"],
    ] {
        assert_eq!(with_labels([a, a, a, b, b, c, c, c]).printed("permanova t.csv --quiet"), "");
    }
    let folder = with_labels(["#N/A", "NA", "p", "p", "p", "q", "q", "q"]);
    assert!(folder.printed("permanova t.csv --quiet").contains("for want of a label: 2 objects"));
    let folder = Folder::with(&[
        ("t.csv", "id,x,age\na,1,31\nb,2,31\nc,4,45\nd,7,52\ne,9,60\n"),
        ("t.ts", "@targetLabel true\n@data\n1,2:0.5\n1,3:0.5\n4,4:1\n5,4:1\n"),
    ]);
    for line in ["permanova t.csv --labels age", "classify t.ts"] {
        folder.refuses(line, 1, "looks like a measurement");
    }
}

#[test]
fn the_way_out_of_empty_samples_can_be_taken() {
    let folder = Folder::with(&[("t.csv", "id,x,y\na,1,3\nb,0,0\nc,2,2\nd,0,0\n")]);
    folder.refuses("matrix t.csv --measure bray-curtis", 1, "--where 'id!=b,d'");
    assert_eq!(
        folder.json("matrix t.csv --measure bray-curtis --where id!=b,d")["values"][0][1],
        0.25
    );
}

#[test]
fn a_test_file_is_read_with_the_options_of_the_training_file() {
    let folder = Folder::with(&[
        ("train.csv", "id,x\na,0.5\nb,1\nc,8\nd,9\n"),
        ("test.csv", "id,x,g\nu,0.7,p\nv,0.2,q\n"),
        ("sites.csv", "id,g,site\na,p,N\nb,p,N\nc,q,N\nd,q,N\nu,p,N\nv,q,S\n"),
        ("long.csv", "s,k,v,g\na,x,1,p\nb,x,2,p\nc,y,8,q\nd,y,9,q\n"),
        ("new.csv", "s,k,v\nu,y,7\nu,w,100\n"),
        ("trees.nwk", "(Homo_sapiens,b_c);\n('Homo sapiens',b_c);\n"),
    ]);
    let line = "classify train.csv --test test.csv --metadata sites.csv --labels g --where site=N";
    assert_eq!(folder.json(line)["test"]["ids"], serde_json::json!(["u"]));
    let line = "classify long.csv --long s,k,v --labels g --test new.csv";
    folder.refuses(line, 1, "--drop");
    assert_eq!(folder.json(&format!("{line} --drop w"))["test"]["predictions"][0], "q");
    assert_eq!(folder.json("matrix trees.nwk")["values"][0][1], 0.0);
}

#[test]
fn dna_is_aligned_under_the_matrix_for_dna() {
    let folder = Folder::with(&[("s.fa", ">a\nACGTAC\n>b\nACGAAC\n")]);
    assert!(folder.printed("matrix s.fa --measure alignment").contains("matrix dna"));
    let line = "matrix s.fa --measure alignment:matrix=dna,mode=global --values cost";
    assert_eq!(
        (folder.printed(&format!("{line} --quiet")), &folder.json(line)["values"][0][1]),
        (String::new(), &(-21.0).into())
    );
}

#[cfg(unix)]
mod processes {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process};

    const SCH: &str = env!("CARGO_BIN_EXE_sch");

    fn shell(folder: &tempfile::TempDir, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script, SCH]).current_dir(folder);
        command
    }

    #[test]
    fn no_output_replaces_standard_input() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("t.csv"), super::RECTANGLE).unwrap();
        let output = shell(&folder, "\"$0\" mds - -o t.csv < t.csv").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_eq!(std::fs::read_to_string(folder.path().join("t.csv")).unwrap(), super::RECTANGLE);
    }

    #[test]
    fn a_signal_leaves_no_file_and_an_ignored_one_stays_ignored() {
        let mut cases =
            vec![("", Signal::INT, 130), ("", Signal::TERM, 143), ("trap '' HUP;", Signal::HUP, 0)];
        cases.extend(cfg!(target_os = "linux").then_some((
            "env --default-signal=HUP",
            Signal::HUP,
            129,
        )));
        for (before, signal, status) in cases {
            // The JSON overfills the pipe, so the process waits there with its file not yet in place.
            let folder = tempfile::tempdir().unwrap();
            let start = if before.ends_with(';') {
                format!("{before} exec")
            } else {
                format!("exec {before}")
            };
            let script = format!("{start} \"$0\" matrix example:iris --json -o d.csv");
            let mut child = shell(&folder, &script).stdout(Stdio::piped()).spawn().unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            assert_eq!(folder.path().read_dir().unwrap().count(), 1);
            kill_process(Pid::from_child(&child), signal).unwrap();
            let ending = if status == 0 {
                child.wait_with_output().unwrap().status
            } else {
                child.wait().unwrap()
            };
            assert_eq!(
                (ending.code(), folder.path().read_dir().unwrap().count()),
                (Some(status), usize::from(status == 0))
            );
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn running_out_of_address_space_is_a_refusal() {
        let folder = tempfile::tempdir().unwrap();
        let script =
            "ulimit -v 150000; yes 1 | head -n 20000000 | \"$0\" mds - --memory 8G -o m.csv";
        let output = shell(&folder, script).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("no more memory"));
        assert_eq!((output.status.code(), folder.path().read_dir().unwrap().count()), (Some(1), 0));
    }
}
