//! Saving and loading costs with serde.
#![cfg(feature = "serde")]

use sch_combinatorial::{
    Alignment, Assignment, Cloud, CloudTransport, Context, Cost, Dtw, Gak, Ground, Matrix,
    Northwest, Pairwise, Phylogeny, Quantity, Result, Scoring, Sinkhorn, Sliced, SparseMatrix,
    SquaredDistances, Transport, Tree, TreeEdit, TreeKind, UniFrac, UniFracSpace, Windows,
    tabulate,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn reloaded<T: Serialize + DeserializeOwned>(value: &T) -> T {
    let text = serde_json::to_string(value).unwrap();
    let loaded = serde_json::from_str(&text).unwrap();
    assert_eq!(serde_json::to_string(&loaded).unwrap(), text);
    loaded
}

/// The costs must be the same to the last bit.
fn keeps_its_costs<C: Cost + Serialize + DeserializeOwned>(
    cost: &C,
    objects: &[C::Object],
) -> Result<()> {
    let costs = |cost: &C| tabulate(cost, Quantity::Cost, objects, objects, &Context::new());
    assert_eq!(costs(&reloaded(cost))?, costs(cost)?);
    Ok(())
}

fn distances(space: &impl Pairwise) -> Result<Matrix> {
    Ok(SquaredDistances::from_source(space, &Context::new())?.into_distances())
}

/// Loading must fail with these words, once the field at a JSON pointer has another value.
fn is_refused<T: Serialize + DeserializeOwned>(
    valid: &T,
    pointer: &str,
    value: Value,
    words: &str,
) {
    let mut saved = serde_json::to_value(valid).unwrap();
    *saved.pointer_mut(pointer).unwrap() = value;
    let message = serde_json::from_value::<T>(saved).err().expect(pointer).to_string();
    assert!(message.contains(words), "{pointer}: {message}");
}

/// Series of two channels, which also serve as sets of points.
fn waves() -> [Matrix; 3] {
    [6, 7, 9].map(|length| {
        Matrix::from_fn(length, 2, |time, channel| ((time * length + channel) as f64).sin())
    })
}

fn histograms() -> [Vec<f64>; 2] {
    [vec![3.0, 1.0, 0.0, 0.0, 0.0, 2.0], vec![0.0, 2.0, 1.0, 2.0, 1.0, 0.0]]
}

#[test]
fn series_keep_their_costs() -> Result<()> {
    keeps_its_costs(&Dtw::new(), &waves())?;
    let soft = Dtw::new().with_ground(Ground::euclidean()).with_band(1).with_temperature(0.3)?;
    keeps_its_costs(&soft, &waves())?;
    keeps_its_costs(&Gak::fitted(&waves())?, &waves())?;
    keeps_its_costs(&Gak::new(0.7)?.with_triangle(4.5)?, &waves())
}

#[test]
fn strings_keep_their_costs() -> Result<()> {
    // U and J are not in the table, and score as other letters.
    let words = ["HEAGAWUHEE", "PAWJEAE"].map(String::from);
    keeps_its_costs(&Alignment::levenshtein(), &words)?;
    keeps_its_costs(&Alignment::global(Scoring::blosum62()), &words)?;
    let kernel =
        Alignment::local(Scoring::blosum62()).with_gaps(5.0, 2.0)?.with_temperature(1.5)?;
    keeps_its_costs(&kernel, &words)?;
    for name in Scoring::NAMES {
        let scoring = Scoring::named(name).unwrap();
        assert_eq!(reloaded(&scoring), scoring);
    }
    Ok(())
}

#[test]
fn trees_keep_their_costs() -> Result<()> {
    let trees: [Tree; 2] = ["((a,b),(c,d));".parse()?, "(e,(c,(b,a)));".parse()?];
    assert_eq!(reloaded(&trees), trees);
    for kind in [TreeKind::Ordered, TreeKind::Rooted, TreeKind::Unrooted] {
        let edit = TreeEdit::new().with_trees(kind);
        keeps_its_costs(&edit, &trees)?;
        keeps_its_costs(&edit.with_costs(0.4, 1.7)?.with_temperature(0.5)?, &trees)?;
    }
    Ok(())
}

#[test]
fn sets_keep_their_costs() -> Result<()> {
    let sets = waves();
    keeps_its_costs(&Assignment::new(Ground::squared()), &[sets[2].clone(), sets[2].clone()])?;
    let permanent =
        Assignment::new(Ground::euclidean()).with_unmatched(0.6)?.with_temperature(0.2)?;
    keeps_its_costs(&permanent, &sets)?;

    let clouds = sets.map(|points| {
        let masses = (1..=points.rows()).map(|mass| mass as f64).collect();
        Cloud::new(points).with_masses(masses)
    });
    assert_eq!(reloaded(&clouds), clouds);
    keeps_its_costs(&CloudTransport::new(Ground::euclidean()), &clouds)?;
    keeps_its_costs(&CloudTransport::new(Ground::squared()).with_epsilon(0.1)?, &clouds)
}

#[test]
fn histograms_keep_their_costs_and_what_is_known_of_the_ground() -> Result<()> {
    let table = |cost: fn(f64) -> f64| {
        Transport::new(Matrix::from_fn(6, 6, |i, j| cost(i.abs_diff(j) as f64)))
    };
    let transports = [
        Transport::line(6)?,
        Transport::grid(6, 1)?,
        Transport::grid(2, 3)?,
        Transport::grid(3, 2)?.with_total(4.0)?.with_temperature(0.5)?,
        Transport::grid(2, 3)?.with_squared_ground(),
        table(f64::sqrt)?,
        table(|gap| gap.powi(3))?,
        table(f64::cos)?,
        table(f64::cos)?.with_squared_ground(),
    ];
    for transport in transports {
        assert_eq!(reloaded(&transport), transport);
        keeps_its_costs(&transport, &histograms())?;
        keeps_its_costs(&Sinkhorn::new(transport.clone(), 0.3)?, &histograms())?;
        keeps_its_costs(&Northwest::new(transport.with_temperature(1.0)?, 5, 7)?, &histograms())?;
    }
    let all_orders = Northwest::all_orders(Transport::line(3)?)?;
    assert_eq!(reloaded(&all_orders), all_orders);
    Ok(())
}

#[test]
fn embeddings_keep_their_distances() -> Result<()> {
    let cx = Context::new();
    let objects = waves();
    let sliced = Sliced::new().with_directions(5)?.with_quantiles(3)?.with_seed(u64::MAX);
    for sliced in [sliced, sliced.with_midpoints()] {
        assert_eq!(
            distances(&reloaded(&sliced).fit(&objects, &cx)?)?,
            distances(&sliced.fit(&objects, &cx)?)?
        );
    }

    let windows = Windows::new().with_directions(5)?.with_seed(3);
    let (space, scales) = windows.fit_with_scales(&objects, &cx)?;
    let again = reloaded(&windows).embed(&objects, &reloaded(&scales), &cx)?;
    assert_eq!(distances(&again)?, distances(&space)?);
    Ok(())
}

#[test]
fn unifrac_keeps_its_distances() -> Result<()> {
    let cx = Context::new();
    let tree =
        "((a:1,b:0.1):0.3,(c:2,d:1):1,(e:3,f:1):2);".parse::<Phylogeny>()?.rooted_at_midpoint();
    let taxa = ["a", "b", "c", "d", "e", "f"];
    let counts = SparseMatrix::from_dense(&Matrix::from_rows(&histograms())?)?;
    for kind in [UniFrac::Unweighted, UniFrac::Weighted, UniFrac::Normalised] {
        let space = UniFracSpace::new(kind, &tree, &taxa, &counts, &cx)?;
        let again = UniFracSpace::new(reloaded(&kind), &reloaded(&tree), &taxa, &counts, &cx)?;
        assert_eq!(distances(&again)?, distances(&space)?);
    }
    Ok(())
}

#[test]
fn the_first_version_is_written_like_this() -> Result<()> {
    let line = json!({"v1": {"ground": {"grid": {"height": 1, "width": 2}}, "total": null, "temperature": 0.0}});
    let equality = json!({"v1": {"equality": {"same": 0.0, "different": -1.0}}});
    let squared = json!({"v1": "squared"});
    let cases = [
        (json!(Gak::new(2.0)?), json!({"sigma": 2.0, "triangle": null})),
        (json!(Dtw::new().with_band(3)), json!({"ground": squared, "band": 3, "temperature": 0.0})),
        (
            json!(Alignment::levenshtein()),
            json!({"scoring": equality, "local": false, "open": 1.0, "extend": 1.0, "temperature": 0.0}),
        ),
        (
            json!(TreeEdit::new()),
            json!({"rename": 1.0, "indel": 1.0, "temperature": 0.0, "trees": "ordered"}),
        ),
        (
            json!(Assignment::new(Ground::squared())),
            json!({"ground": squared, "unmatched": null, "temperature": 0.0}),
        ),
        (
            json!(CloudTransport::new(Ground::squared())),
            json!({"ground": squared, "epsilon": null}),
        ),
        (
            json!(Sinkhorn::new(Transport::line(2)?, 0.5)?),
            json!({"transport": line, "epsilon": 0.5}),
        ),
        (
            json!(Northwest::new(Transport::line(2)?, 1, 0)?),
            json!({"transport": line, "places": [[0, 1]]}),
        ),
        (
            json!(Sliced::new()),
            json!({"directions": 64, "quantiles": 64, "seed": 0, "midpoints": false}),
        ),
        (json!(Windows::new()), json!({"directions": 64, "seed": 0})),
    ];
    for (saved, fields) in cases {
        assert_eq!(saved, json!({"v1": fields}));
    }
    Ok(())
}

#[test]
fn what_a_constructor_refuses_does_not_load() -> Result<()> {
    let gak = Gak::new(1.0)?;
    is_refused(&gak, "/v1/sigma", json!(0), "sigma");
    is_refused(&gak, "/v1/triangle", json!(-1), "triangle");
    is_refused(&gak, "/v1", json!({"sigma": 1, "band": 2}), "unknown field");
    is_refused(&gak, "", json!({"v2": {"sigma": 1}}), "unknown variant");
    is_refused(&Dtw::new(), "/v1/temperature", json!(-1), "temperature");
    is_refused(&Alignment::levenshtein(), "/v1/open", json!(-1), "gap cost open");
    is_refused(&TreeEdit::new(), "/v1/indel", json!(-1), "indel");
    is_refused(&Assignment::new(Ground::squared()), "/v1/unmatched", json!(-1), "unmatched");
    is_refused(&CloudTransport::new(Ground::squared()), "/v1/epsilon", json!(0), "epsilon");
    is_refused(&Sliced::new(), "/v1/quantiles", json!(0), "quantiles");
    is_refused(&Windows::new(), "/v1/directions", json!(0), "directions");

    let scoring = Scoring::table(&['A', 'G'], Matrix::from_rows(&[[2.0, -1.0], [-1.0, 2.0]])?)?;
    is_refused(&scoring, "/v1/table/letters", json!(["AT", "GT"]), "'T' twice");
    is_refused(&scoring, "/v1/table/letters", json!(["A", ""]), "no letter");
    is_refused(&scoring, "/v1/table/letters", json!(["A"]), "one row and one column");
    is_refused(&scoring, "/v1/table/scores/v1/values/1", json!(5), "the same both ways");

    let line = Transport::line(2)?;
    is_refused(&line, "/v1/total", json!(0), "total");
    is_refused(&line, "/v1/ground/grid/width", json!(0), "ground costs");
    is_refused(&Sinkhorn::new(line.clone(), 1.0)?, "/v1/epsilon", json!(0), "epsilon");
    let northwest = Northwest::new(line.clone(), 2, 0)?;
    is_refused(&northwest, "/v1/places", json!([]), "orders");
    for order in [json!([0]), json!([1, 1]), json!([0, 2])] {
        is_refused(&northwest, "/v1/places/1", order, "bins once");
    }
    let squared = line.with_squared_ground();
    is_refused(&squared, "/v1/ground/squared_table/v1/values/0", json!(-1), "negative");
    is_refused(&squared, "/v1/ground/squared_table/v1/values/1", json!(5), "ground costs");
    Ok(())
}

#[test]
fn a_closure_cannot_be_saved() {
    let ground = Ground::custom(|x, y| (x[0] - y[0]).abs());
    let attempts = [
        serde_json::to_string(&Dtw::new().with_ground(ground.clone())),
        serde_json::to_string(&Assignment::new(ground.clone())),
        serde_json::to_string(&CloudTransport::new(ground)),
        serde_json::to_string(&TreeEdit::new().with_custom_costs(|_, _| 1.0, |_| 1.0)),
    ];
    for attempt in attempts {
        assert!(attempt.unwrap_err().to_string().contains("which cannot be serialised"));
    }
}
