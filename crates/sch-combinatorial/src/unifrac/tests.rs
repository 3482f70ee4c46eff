//! UniFrac against its definition, and the reading and rooting of phylogenies.

use sch_base::random::Random;
use sch_base::{Matrix, SquaredDistances};

use super::*;

const KINDS: [UniFrac; 3] = [UniFrac::Unweighted, UniFrac::Weighted, UniFrac::Normalised];

/// A tree as Newick, with the tips below each branch and its length. It has forks of one to three.
fn random_tree(tips: usize, random: &mut Random) -> (String, Vec<(Vec<usize>, f64)>) {
    let mut roots: Vec<(String, Vec<usize>)> =
        (0..tips).map(|k| (format!("t{k}"), vec![k])).collect();
    let mut branches = Vec::new();
    while roots.len() > 1 {
        let mut texts = Vec::new();
        let mut below = Vec::new();
        for _ in 0..roots.len().min(1 + random.index(3)) {
            let (text, tips) = roots.swap_remove(random.index(roots.len()));
            let length = if random.index(8) == 0 { 0.0 } else { random.uniform() };
            texts.push(format!("{text}:{length}"));
            below.extend_from_slice(&tips);
            branches.push((tips, length));
        }
        roots.push((format!("({})", texts.join(",")), below));
    }
    // The root's own length is no branch.
    (format!("[&R]{}:0.7;", roots[0].0), branches)
}

fn by_definition(kind: UniFrac, branches: &[(Vec<usize>, f64)], x: &[f64], y: &[f64]) -> f64 {
    let mut apart = 0.0;
    let mut whole = 0.0;
    let totals = [x, y].map(|row| row.iter().sum::<f64>());
    for (tips, length) in branches {
        let [p, q] = [0, 1].map(|side| {
            let amount: f64 = tips.iter().filter_map(|&k| [x, y][side].get(k)).sum();
            if kind == UniFrac::Unweighted {
                f64::from(amount > 0.0)
            } else {
                amount / totals[side]
            }
        });
        apart += length * (p - q).abs();
        whole += length * if kind == UniFrac::Unweighted { p.max(q) } else { p + q };
    }
    if kind == UniFrac::Weighted || apart == 0.0 { apart } else { apart / whole }
}

#[test]
fn every_instruction_set_gives_the_definition_with_or_without_room_to_keep_the_weights()
-> Result<()> {
    for (seed, (tips, n)) in [(7, 300), (40, 30), (1500, 27)].into_iter().enumerate() {
        let random = &mut Random::new(seed as u64);
        let (newick, branches) = random_tree(tips, random);
        // The last fifth of the tips are spare, and the second sample is a multiple of the first.
        let taxa: Vec<String> = (0..tips * 4 / 5).map(|k| format!("t{k}")).collect();
        let mut counts = Matrix::from_fn(n, taxa.len(), |i, k| {
            f64::from(k == i % 3 || random.index(5) == 0) * (1 + random.index(9)) as f64
        });
        for k in 0..taxa.len() {
            counts[(1, k)] = 3.0 * counts[(0, k)];
        }
        let tree: Phylogeny = newick.parse()?;
        let table = SparseMatrix::from_dense(&counts)?;
        assert_eq!(tree.to_string().parse::<Phylogeny>()?.to_string(), tree.to_string());
        let scarce = Context::new().with_memory((16.5 * table.size()) as u64);
        for (kind, cx) in KINDS.into_iter().zip([Context::new(), scarce, Context::new()]) {
            let space = UniFracSpace::new(kind, &tree.to_string().parse()?, &taxa, &table, &cx)?;
            let rows = Vec::from_iter((0..n).rev());
            for isa in Isa::all() {
                let mut values = vec![f64::NAN; n * (n - 1)];
                let mut tile = Tile::new(&rows, 1..n, &mut values)?;
                space.fill_from(isa, &space.samples, &mut tile, &cx)?;
                for (i, entries) in tile.rows_mut().filter(|(i, _)| i % 7 == 0) {
                    for (j, got) in (1..n).zip(entries) {
                        let want = by_definition(kind, &branches, counts.row(i), counts.row(j));
                        assert!((got.sqrt() - want).abs() <= 1e-12 * want, "{kind:?} at {i}, {j}");
                    }
                }
            }
        }
    }
    Ok(())
}

#[test]
fn tips_go_by_name_and_faults_are_named() -> Result<()> {
    let cx = Context::new();
    let table = SparseMatrix::from_entries(2, 2, &[(0, 0, 1.0), (1, 1, 1.0)])?;
    let distance = |newick: &str, taxa: [&str; 2]| {
        let space = UniFracSpace::new(UniFrac::Weighted, &newick.parse()?, &taxa, &table, &cx)?;
        SquaredDistances::from_source(&space, &cx).map(|squared| squared.into_distances()[(0, 1)])
    };
    assert_eq!(distance("(a_b:1,('c d':2,spare):4):8;", ["a b", "c_d"])?, 7.0);
    assert_eq!(distance("(a_b:1,'a b':2,c:4);", ["a b", "c"])?, 6.0);
    for (newick, cause) in [
        ("(a,b);", "no branch lengths"),
        ("(a:1,b);", "\"b\" has no length"),
        ("(a:1,b:-2);", "has the length -2"),
        ("(a:0,b:0,c:1);", "have the length 0"),
        ("(a:1,c:1);", "no tip of this name"),
        ("(x:1,y:1);", "no feature, such as \"a\", is a tip"),
        ("(a:1,b:1,b:1);", "several tips"),
    ] {
        let error = distance(newick, ["a", "b"]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}

/// The distances among samples of the taxa a to d.
fn distances(kind: UniFrac, tree: &Phylogeny) -> Result<Vec<f64>> {
    let cx = Context::new();
    let counts = [[3.0, 0.0, 0.0, 0.0], [1.0, 2.0, 0.0, 0.0], [0.0, 1.0, 1.0, 4.0]];
    let table = SparseMatrix::from_dense(&Matrix::from_rows(&counts)?)?;
    let space = UniFracSpace::new(kind, tree, &["a", "b", "c", "d"], &table, &cx)?;
    Ok(SquaredDistances::from_source(&space, &cx)?.into_distances().as_slice().to_vec())
}

#[test]
fn an_unrooted_tree_has_one_midpoint_however_it_is_written() -> Result<()> {
    // The longest path runs from b to d, and has the length 2 + 4 + 4.
    let rooted = "((a:1,b:2):3,(c:1,d:4):1);".parse()?;
    for newick in [
        "(a:1,b:2,(c:1,d:4):4);",
        "((a:1,b:2):4,c:1,d:4);",
        "[&U](a:0.5,(b:2,(d:4,c:1):4):0.5);",
        "[&U]((d:1,(c:1,(a:1,b:2):4):3):7);",
    ] {
        let tree: Phylogeny = newick.parse()?;
        assert!(!tree.to_string().parse::<Phylogeny>()?.is_rooted(), "{newick}");
        for kind in KINDS {
            assert_eq!(distances(kind, &tree).is_err(), kind.needs_root());
            let got = distances(kind, &tree.rooted_at_midpoint())?;
            for (got, want) in got.iter().zip(distances(kind, &rooted)?) {
                assert!((got - want).abs() < 1e-14, "{newick} {kind:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_root_with_three_children_needs_other_evidence() -> Result<()> {
    assert!("[&R] (a:1,b:2,(c:1,d:4):4);".parse::<Phylogeny>()?.is_rooted());
    assert!("(a:3,b:3,(c:1,d:1):2.0001);".parse::<Phylogeny>()?.is_rooted());
    assert!("(a:1,b:2,(c:1,d:4):4);".parse::<Phylogeny>()?.rooted_as_written().is_rooted());
    Ok(())
}

#[test]
fn rounding_is_zero_and_other_faulty_lengths_only_if_clipped() -> Result<()> {
    let with_length =
        |length: &str| format!("((a:1,b:2){length},(c:1,d:3):2);").parse::<Phylogeny>();
    let want = distances(UniFrac::Unweighted, &with_length(":0")?)?;
    assert_eq!(distances(UniFrac::Unweighted, &with_length(":-2e-8")?)?, want);
    for length in ["", ":-0.01", ":NaN"] {
        let tree = with_length(length)?;
        assert!(distances(UniFrac::Unweighted, &tree).is_err());
        assert_eq!(distances(UniFrac::Unweighted, &tree.with_lengths_clipped())?, want);
    }
    Ok(())
}
