//! Choosing the instruction set with `SCH_SIMD`.

mod common;

use common::{Folder, assert_close, numbers};
use sch_base::simd::Isa;
use serde_json::Value;

fn on_tier(tier: &str, line: &str) -> (Option<i32>, String, String) {
    let output = Folder::with(&[]).command(line).env("SCH_SIMD", tier).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn the_version_names_the_tier_in_use() {
    let names = Vec::from_iter(Isa::all().into_iter().map(Isa::name));
    for (request, used) in names.iter().zip(&names).chain([(&"", &names[names.len() - 1])]) {
        let wanted = format!("sch {} ({used})\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(on_tier(request, "--version").1, wanted);
    }
}

#[test]
fn every_tier_gives_the_same_map() {
    let eigenvalues = |tier: &str| {
        let line = "mds example:iris --measure manhattan --transform power:0.4 --dims 3 --json";
        serde_json::from_str::<Value>(&on_tier(tier, line).1).unwrap()["eigenvalues"].take()
    };
    let portable = numbers(&eigenvalues("portable"));
    assert!(portable[0] > portable[2]);
    for isa in Isa::all() {
        assert_close(&eigenvalues(isa.name()), &portable, 1e-12);
    }
}

#[test]
fn a_tier_that_is_lacking_gets_a_warning_and_an_unknown_one_an_error() {
    let lacking = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    let (status, _, message) = on_tier(lacking, "mds example:iris");
    assert!(status == Some(0) && message.contains("which this processor lacks"), "{message}");
    let (status, _, message) = on_tier("sse9", "mds example:iris");
    assert!(status == Some(2) && message.contains("avx512, avx2, neon, portable"), "{message}");
}
