//! The answers of R and POT, where docs/coming-from.md says how they differ from ours.
//! `benches/compare/equivalences.py` runs the peers themselves.

mod common;

use common::{Folder, assert_close, numbers};
use serde_json::json;

const SITES: &str = "id,x,y,z\na,1,5,0\nb,0,2,6\nc,4,0,2\nd,2,7,2\ne,9,1,3\nf,3,3,8\n";

/// `daisy(x, "gower", type = list(symm = "wet"))`, where `use` is an ordered factor.
#[test]
fn gower_is_daisy_with_symmetric_logicals_and_with_ranks_as_numbers() {
    let table = "id,depth,wet,use\na,1,FALSE,1\nb,2,FALSE,2\nc,4,TRUE,3\nd,8,TRUE,1\n";
    let found = Folder::with(&[("x.csv", table)]).json("matrix x.csv --measure gower");
    let of_daisy = [0.0, 0.214285714285714, 0.80952380952381, 0.666666666666667];
    assert_close(&found["values"][0], &of_daisy, 1e-13);
}

/// `dbrda(d ~ depth)` of vegan 2.7.5, which divides by n − 1 once a distance is above 4.
#[test]
fn a_constrained_map_is_dbrda_at_another_scale() {
    let design = "id,depth\na,1\nb,2\nc,3\nd,5\ne,4\nf,7\n";
    let folder = Folder::with(&[("x.csv", SITES), ("env.csv", design)]);
    for (measure, eigenvalue, first_score) in [
        ("bray-curtis", 0.0398192239197953 / 6.0, 2.45842678941151),
        ("euclidean", 4.08666666666666 * 5.0 / 6.0, 0.839786145627074),
    ] {
        let map = folder
            .json(&format!("mds x.csv --measure {measure} --metadata env.csv --constrain depth"));
        assert_close(&map["eigenvalues"], &[eigenvalue], 1e-12);
        let coordinate = numbers(&map["coordinates"])[0].abs();
        assert_close(&json!(coordinate), &[first_score * f64::sqrt(6.0 * eigenvalue)], 1e-12);
    }
}

/// The last two heights of `hclust(dist(x), method)`, and `cutree(tree, 3)`.
#[test]
fn linkage_is_hclust_where_no_merges_tie() {
    let folder = Folder::with(&[("x.csv", SITES)]);
    for (method, heights) in [
        ("average", [7.31398129478593, 7.81701290817438]),
        ("complete", [8.48528137423857, 9.53939201416946]),
        ("single", [6.0, 6.16441400296898]),
        ("ward", [9.82344135219425, 10.4960309958892]),
    ] {
        let tree = folder.json(&format!("cluster x.csv --method {method} --clusters 3"));
        assert_close(&json!([tree["merges"][3][2], tree["merges"][4][2]]), &heights, 1e-13);
        assert_eq!(tree["clusters"], json!([1, 2, 3, 1, 3, 2]));
    }
}

/// `ot.solve(M, a / a.sum(), b / b.sum(), reg=0.5).value` of POT 0.9.7.
#[test]
fn sinkhorn_is_pot_on_masses_that_sum_to_one() {
    let folder = Folder::with(&[
        ("h.csv", "p,q,r\n1,2,5\n3,2,1\n"),
        ("M.csv", ",p,q,r\np,0,1,3\nq,1,0,2\nr,3,2,0\n"),
    ]);
    let found =
        folder.json("matrix h.csv --measure sinkhorn:epsilon=0.5,ground=M.csv --values cost");
    assert_close(&found["values"][0][1], &[1.3702495549695344], 1e-8);
}
