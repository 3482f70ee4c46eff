//! Series, strings, trees, sets and histograms, from their files.

mod common;

use common::{Folder, assert_close, numbers};

fn costs(name: &str, text: &str, options: &str) -> Vec<f64> {
    numbers(
        &Folder::with(&[(name, text)]).json(&format!("matrix {name} --values cost {options}"))["values"]
            [0],
    )
}

#[test]
fn series_read_alike_from_every_format() {
    for (name, text) in [
        (
            "s.ts",
            "% note\n@problemname t\n@ClassLabel true A b\n@DATA\r\n0,1:A\r\n\r\n0, 1, 3:b\r\n",
        ),
        ("s.ts", "@univariate false\n@data\n0,1,?:5,5,?\n0,1,3:5,5,5\n"),
        ("Toy_TRAIN.tsv", "1\t0\t1\tNaN\n2\t0\t1\t3\n"),
        ("s.csv", "id,t1,t2,t3,label\na,0,1,,x\nb,0,1,3,y\n"),
        ("s.csv", "0,1\n0,1,3\n"),
    ] {
        assert_eq!(costs(name, text, "--measure dtw"), [0.0, 4.0], "{text:?}");
    }
}

#[test]
fn strings_and_trees_read_alike_from_every_format() {
    for text in [
        ">p one\r\nki\r\nTTEN\r\n\r\n>q two\r\nSITTING\r\n",
        "kitten\nsittíng\n",
        "id,sequence,mass\np,kitten,1\nq,sitting,2\n",
        "{a{b}{c}}\n{a{x{b}{y}}{z}}\n",
        "(b,\nc)a;\n((b,y)x,z)a\n[end]\n# end\n",
        "(b:0.1,\n c:2)a;\n((b,'y')x,z)[&&NHX]a;\n",
        "id\tlabel\ttree\np\tu\t{a{b}{c}}\nq\tv\t((b,y)x,z)a;\n",
    ] {
        assert_eq!(costs("objects.txt", text, ""), [0.0, 3.0], "{text:?}");
    }
    assert_eq!(costs("bits.txt", "0011\n011\n", "--measure levenshtein"), [0.0, 1.0]);
    assert_eq!(
        Folder::with(&[("t.csv", "tree,x\noak,1\nelm,4\n")]).json("matrix t.csv")["values"][0][1],
        3.0
    );
}

#[test]
fn files_named_in_a_spec_are_read_and_bins_go_by_name() {
    let folder = Folder::with(&[
        ("s.fa", ">p\nAG\n>q\nGG\n"),
        ("scores.txt", "# purines\n   A  G\nG -1  3\nA  2 -1\n"),
        ("h.csv", "id,red,green,blue\np,1,0,0\nq,0,1,0\n"),
        ("ground.csv", ",blue,green,red\nblue,0\ngreen,1,0\nred,5,7,0\n"),
    ]);
    let cost =
        |line: &str| folder.json(&format!("matrix {line} --values cost"))["values"][0].clone();
    assert_close(&cost("s.fa --measure alignment:global,matrix=scores.txt"), &[-5.0, -2.0], 0.0);
    assert_close(&cost("h.csv --measure transport:ground.csv"), &[0.0, 7.0], 0.0);
}

#[test]
fn every_example_maps_and_checks_in_every_geometry() {
    let folder = Folder::with(&[]);
    for input in [
        "example:series --measure gak:triangle=30",
        "example:strings --measure alignment:temperature=8",
        "example:trees --measure tree-edit:temperature=1",
        "example:sets --measure assignment:temperature=1",
        "example:histograms --measure transport:temperature=3",
        "example:histograms --measure northwest:temperature=3",
    ] {
        let json = folder.json(&format!("check {input}"));
        assert!(
            ["guaranteed", "euclidean", "positive_definite"].iter().all(|key| json[key] == true),
            "{input}"
        );
        for (geometry, guaranteed) in [("feature", true), ("divergence", false)] {
            assert_eq!(
                folder.json(&format!("mds {input} --geometry {geometry}"))["guaranteed"],
                guaranteed
            );
        }
        let whole = folder.json(&format!("matrix {input}"));
        let block = folder.json(&format!(
            "matrix {input} --against {} --rows 7..8",
            input.split(' ').next().unwrap()
        ));
        assert_close(&block["values"], &numbers(&whole["values"][7]), 1e-10);
    }
}

#[test]
fn faults_and_saturation_are_named() {
    let folder = Folder::with(&[
        ("Gap_TRAIN.tsv", "1\t0\t1\t2\n2\t0\tNaN\t2\n"),
        ("junk.csv", "0,1,2\n0,1,2..\n1,1,1\n"),
        ("trees.txt", "{a}\n{a{b}\n"),
        ("s.fa", ">p\nHEAG\n>q\nHE?G\n"),
        ("seq.csv", "id,seq\na,ACGT\nb,ACGA\n"),
        ("bins.csv", "a,b,c\n1,,0\n0,,1\n"),
        ("two.ts", "@univariate true\n@data\n1,2:3\n"),
        ("twice.fa", ">p\nA\n>p\nC\n"),
    ]);
    for (input, status, words) in [
        ("Gap_TRAIN.tsv", 1, "object \"2\": point number 2 is missing"),
        ("junk.csv --measure dtw", 1, "line 2, column \"3\""),
        ("trees.txt", 1, "line 2: the tree lacks"),
        ("s.fa --measure alignment", 1, "object \"q\": its letter '?'"),
        ("twice.fa", 1, "line 1 and line 3"),
        ("seq.csv --measure levenshtein", 1, "called sequence"),
        ("bins.csv --measure transport", 1, "the bin \"b\" is empty"),
        ("two.ts", 1, "line 3: there are 2 channels"),
        ("s.fa --measure dtw", 2, "holds strings"),
        ("s.fa --measure alignment:opn=3", 2, "did you mean \"open\""),
        ("example:histograms --measure transport:total=600,temperature=1", 1, "northwest"),
    ] {
        folder.refuses(&format!("matrix {input}"), status, words);
    }
    for values in ["distance", "kernel"] {
        assert!(
            folder
                .printed(&format!("matrix example:series --measure gak:0.05 --values {values}"))
                .contains("saturated")
        );
    }
}

#[test]
fn other_objects_are_read_like_the_reference_and_count_in_the_guarantee() {
    let folder = Folder::with(&[
        ("ground.csv", ",a,b,c\na,0,1,9\nb,1,0,1\nc,9,1,0\n"),
        ("known.csv", "a,b,c\n1,0,0\n0,1,0\n"),
        ("new.csv", "a,b,c\n0,0,1\n"),
        ("known.ts", "@data\n0,0,1\n5,5\n"),
    ]);
    let guaranteed = |input: &str| {
        folder.json(&format!("matrix {input} --measure transport:ground.csv,temperature=5"))["guaranteed"].clone()
    };
    assert_eq!([guaranteed("known.csv"), guaranteed("new.csv --against known.csv")], [true, false]);
    assert_eq!(folder.json("matrix new.csv --against known.ts")["values"][0][0], 0.0);
}
