//! Extreme and unusual input, and the budgets of memory and work.

mod objects;

use objects::{column, trees};
use sch_base::random::Random;
use sch_combinatorial::*;
use sch_core::*;

#[test]
fn the_default_sigma_follows_its_rule() -> Result<()> {
    // The distances above 0 are 1, 1, 3, 4, 4, and the median length is 2.
    assert_eq!(
        Gak::fitted(&[column(&[0.0]), column(&[0.0, 1.0, 4.0])])?.sigma(),
        3.0 * 2f64.sqrt()
    );
    assert_eq!(Gak::fitted(&[column(&[7.0; 9])])?.sigma(), 3.0);
    Ok(())
}

#[test]
fn depth_is_no_obstacle() -> Result<()> {
    let deep: Tree = ("(".repeat(200_000) + &")a".repeat(200_000)).parse()?;
    assert_eq!(deep.to_string().parse::<Tree>()?, deep.clone());
    assert_eq!(TreeEdit::new().mapping(&deep, &"{a}".parse()?, &Context::new())?.cost(), 200_000.0);
    assert_eq!(
        TreeEdit::new().between(&deep, &deep, &Context::new()).unwrap_err().kind(),
        ErrorKind::OverBudget
    );
    Ok(())
}

#[test]
fn what_cannot_be_done_is_refused_with_the_way_out() -> Result<()> {
    let cx = Context::new();
    let sixty = Matrix::zeros(60, 2)?;
    let counts = vec![50.0; 64];
    let warm = Transport::line(64)?.with_temperature(1.0)?;
    let broken = Ground::custom(|x, _| if x[0] > 0.0 { f64::NAN } else { 0.0 });
    for (outcome, words) in [
        (
            Assignment::new(Ground::squared()).with_temperature(1.0)?.between(&sixty, &sixty, &cx),
            "60 points",
        ),
        (
            Assignment::new(Ground::squared()).between(&sixty, &Matrix::zeros(3, 2)?, &cx),
            "unmatched",
        ),
        (warm.between(&counts, &counts, &cx), "northwest"),
        (warm.between(&vec![0.5; 64], &counts, &cx), "set total"),
        (Transport::line(2)?.between(&vec![1.0, 1.0], &vec![1.0, 2.0], &cx), "2 and 3"),
        (Northwest::all_orders(warm.clone()).map(|_| 0.0), "orders=16"),
        (
            Alignment::local(Scoring::blosum62()).between(&"HE?G".into(), &"A".into(), &cx),
            "'?', at position 3",
        ),
        (Dtw::new().between(&sixty, &column(&[1.0]), &cx), "2 and 1 dimensions"),
        (Dtw::new().between(&column(&[1.0, f64::NAN]), &column(&[1.0]), &cx), "number 2"),
        (
            Dtw::new().with_ground(broken).between(
                &column(&[0.0, 1.0, 0.0]),
                &column(&[0.0; 3]),
                &cx,
            ),
            "NaN",
        ),
        (soft_min([1.0, f64::NAN], 0.0), "NaN"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let many = vec![Matrix::zeros(24, 1)?; 500];
    let permanent = Assignment::new(Ground::squared()).with_temperature(1.0)?;
    let error =
        KernelSpace::new(permanent, &many, Geometry::Normalised, &cx.with_threads(1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OverBudget);
    for text in [
        "",
        "word",
        "{a{b}",
        "{a}{b}",
        "{a{b}c}",
        "(a,b",
        "(a,b));",
        "a;b;",
        "('a,b);",
        "(a:1 b:2,c)r;",
    ] {
        assert!(text.parse::<Tree>().is_err(), "{text}");
    }
    Ok(())
}

#[test]
fn a_tie_in_rounding_goes_to_the_first_bin_at_any_scale() -> Result<()> {
    let transport = Transport::line(3)?.with_total(2.0)?.with_temperature(1.0)?;
    for (masses, counts) in
        [([1.0, 1.0, 4.0], vec![1.0, 0.0, 1.0]), ([4.0, 1.0, 1.0], vec![2.0, 0.0, 0.0])]
    {
        let cost = |x: &Vec<f64>| transport.between(x, &vec![0.0, 0.0, 2.0], &Context::new());
        for scale in [1.0, 0.7, 1e-3] {
            assert_eq!(cost(&masses.map(|mass| mass * scale).to_vec())?, cost(&counts)?);
        }
    }
    Ok(())
}

#[test]
fn the_shortcuts_for_lines_and_metrics_give_the_cost_of_the_plan() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    let line = |power: f64| Matrix::from_fn(12, 12, |i, j| (i.abs_diff(j) as f64).powf(power));
    for (transport, ground) in [
        (Transport::line(12)?, line(1.0)),
        (Transport::new(line(0.5))?, line(0.5)),
        (Transport::new(line(2.0))?, line(2.0)),
    ] {
        let transport = transport.with_total(1.0)?;
        for _ in 0..30 {
            let [x, y] =
                [0; 2].map(|_| Vec::from_iter((0..12).map(|_| random.normal().max(-0.5) + 0.5)));
            let want =
                sch_base::vectors::dot(transport.plan(&x, &y, &cx)?.as_slice(), ground.as_slice());
            assert!((transport.between(&x, &y, &cx)? - want).abs() < 1e-13);
        }
    }
    Ok(())
}

/// Two groups of bins each keep their own mass, so the cost between the groups must not matter.
#[test]
fn prohibitive_costs_do_not_blur_the_others() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    for (half, prohibitive) in
        [5, 50].into_iter().flat_map(|half| [1e3, 1e9, 1e16, 1e100, 1e308].map(|cost| (half, cost)))
    {
        let noise = Matrix::from_fn(half, half, |_, _| random.uniform());
        let within = Matrix::from_fn(half, half, |i, j| noise[(i, j)] + noise[(j, i)]);
        let both = Matrix::from_fn(2 * half, 2 * half, |i, j| {
            if i / half == j / half { within[(i % half, j % half)] } else { prohibitive }
        });
        let x = Vec::from_iter((0..half).map(|_| random.uniform()));
        let y = Vec::from_iter(x.iter().rev().copied());
        let want = 2.0 * Transport::new(within)?.between(&x, &y, &cx)?;
        let got = Transport::new(both)?.between(&x.repeat(2), &y.repeat(2), &cx)?;
        assert!((got / want - 1.0).abs() < 1e-13, "{half} bins, {prohibitive}: {got}, not {want}");
    }
    Ok(())
}

#[test]
fn a_speck_of_mass_beside_a_heap_is_moved_at_its_cost() -> Result<()> {
    let squares = Transport::new(Matrix::from_fn(4, 4, |i, j| i.abs_diff(j).pow(2) as f64))?;
    for speck in [1e-9, 1e-20, 1e-170] {
        let (x, y) = (vec![1.0, 0.0, speck, 0.0], vec![1.0, 0.0, 0.0, speck]);
        assert_eq!(squares.between(&x, &y, &Context::new())?, speck);
    }
    Ok(())
}

#[test]
fn tables_of_any_shape_equal_their_pairs() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new().with_threads(3);
    let series: Vec<Matrix> =
        (0..150).map(|k| Matrix::from_fn(20 + k % 17, 1, |_, _| random.normal())).collect();
    let gak = Gak::new(1.0)?;
    for (rows, columns) in [(0..150, 0..150), (0..1, 1..150), (3..150, 0..2), (0..2, 2..5)] {
        let (rows, columns) = (&series[rows], &series[columns]);
        let table = tabulate(&gak, Quantity::Cost, rows, columns, &cx)?;
        for (i, j) in (0..rows.len() * columns.len())
            .step_by(7)
            .map(|k| (k / columns.len(), k % columns.len()))
        {
            assert!((table[(i, j)] - gak.between(&rows[i], &columns[j], &cx)?).abs() < 1e-11);
        }
    }
    Ok(())
}

#[test]
fn one_long_pair_can_be_cancelled() -> Result<()> {
    let cx = Context::new().with_progress(|_| std::ops::ControlFlow::Break(()));
    let long = Matrix::zeros(300_000, 1)?;
    assert_eq!(Dtw::new().between(&long, &long, &cx).unwrap_err().kind(), ErrorKind::Cancelled);
    let [x, y] = [0, 1].map(|half| Vec::from_iter((0..1024).map(|k| f64::from(k / 512 == half))));
    let stopped = Transport::grid(32, 32)?.between(&x, &y, &cx);
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Cancelled);
    Ok(())
}

/// Each sum is of the scores times the codes of their two letters, in parasail's copy of the table.
#[test]
fn the_built_in_matrices_are_the_ncbis() {
    let sums = [
        -2_602_981,
        -3_445_461,
        -4_174_081,
        -3_791_057,
        -8_295_642,
        -6_542_505,
        -19_835_559,
        -11_410_549,
        -7_130_864,
        -4_578_590,
    ];
    assert_eq!(Scoring::NAMES.len(), sums.len());
    for (name, want) in Scoring::NAMES.iter().zip(sums) {
        let scoring = Scoring::named(&name.to_uppercase()).unwrap();
        let term = |a: u8, b: u8| {
            scoring.score(a.into(), b.into()).unwrap_or(0.0) * f64::from(a) * f64::from(b)
        };
        let (added, stand_ins) = if *name == "dna" { ("XI", "NN") } else { ("UOJ", "CKL") };
        let letters = || (0..128).filter(|letter| !added.as_bytes().contains(letter));
        let sum: f64 = letters().flat_map(|a| letters().map(move |b| term(a, b))).sum();
        assert_eq!(sum, f64::from(want), "{name}");
        for (letter, stand_in) in added.chars().zip(stand_ins.chars()) {
            let agree = |other| scoring.score(letter, other) == scoring.score(stand_in, other);
            assert!(letters().map(char::from).all(agree), "{name}: {letter}");
        }
    }
    assert_eq!(Scoring::named("blosum62"), Some(Scoring::blosum62()));
    assert_eq!(Scoring::named("EDNAFULL"), Scoring::named("dna"));
    assert_eq!(Scoring::named("blosum63"), None);
}

#[test]
fn newick_is_read_as_its_writers_mean_it() -> Result<()> {
    for (newick, brackets) in [
        (
            "(a:NaN,b:inf,c:-1e-5,d:,e:NA,f:1.0D-03,g:-1.#IND,h:1::0.3):0;",
            "{{a}{b}{c}{d}{e}{f}{g}{h}}",
        ),
        ("[&R] [it's [nested]] (a[,]:[&&NHX:S=x]1[)],b)r; [done]\n", "{r{a}{b}}"),
        ("[a lone [ bracket] (a,b);", "{{a}{b}}"),
        (
            "(\r\n 'it''s (a:b);' : 1 ,\n Homo_sap\niens:0.\n5\n)\n'[r]'\n;",
            "{[r]{it's (a:b);}{Homo_sapiens}}",
        ),
        (
            "((1:1,2:1)95:1,(c,d)0.9/80,(e,f)/7,(g)'95',(h)n1,(i)Nan)100;",
            "{{{1}{2}}{{c}{d}}{{e}{f}}{95{g}}{n1{h}}{Nan{i}}}",
        ),
        ("((a,b)95,c:)7;", "{7{95{a}{b}}{c}}"),
    ] {
        assert_eq!(newick.parse::<Tree>()?, brackets.parse()?, "{newick}");
    }
    for text in ["(a:b,c);", "(a:1 2,c);", "(a],b);", "(a,b); [open", "(:1(a,b));", "(a,b);c"] {
        assert!(text.parse::<Tree>().is_err(), "{text}");
    }
    let kind = |newick| sch_combinatorial::TreeKind::of(&trees(&[newick]));
    assert_eq!(kind("((a,b)9/5,c);"), sch_combinatorial::TreeKind::Rooted);
    assert_eq!(kind("((1,2)3,4);"), sch_combinatorial::TreeKind::Ordered);
    Ok(())
}

#[test]
fn totals_may_differ_by_rounding() -> Result<()> {
    let cx = Context::new();
    let [x, y] = [[0.1f32, 0.2, 0.7], [0.3, 0.3, 0.4]].map(|masses| masses.map(f64::from).to_vec());
    let ground = |power: i32| Matrix::from_fn(3, 3, |i, j| (i.abs_diff(j) as f64).powi(power));
    for transport in [Transport::line(3)?, Transport::new(ground(1))?, Transport::new(ground(2))?] {
        let forth = transport.between(&x, &y, &cx)?;
        let back = transport.between(&y, &x, &cx)?;
        assert!((forth - 0.5).abs() < 1e-6 && (forth - back).abs() < 1e-15);
        assert!(transport.between(&x, &vec![0.3, 0.3, 0.40001], &cx).is_err());
    }
    let shares = Transport::line(3)?.with_total(1.0)?;
    assert_eq!(shares.between(&vec![0.1, 0.2, 0.3], &vec![1.0, 2.0, 3.0], &cx)?, 0.0);
    Ok(())
}

#[test]
fn the_loss_of_rounding_is_the_mass_that_moves() -> Result<()> {
    let line = Transport::line(3)?;
    let masses = [0.3, 0.3, 0.4];
    let loss = |total: f64, temperature: f64| -> Result<f64> {
        Ok(line.clone().with_total(total)?.with_temperature(temperature)?.rounding_loss(&masses))
    };
    assert!((loss(1.0, 1.0)? - 0.6).abs() < 1e-15 && (loss(4.0, 1.0)? - 0.1).abs() < 1e-15);
    assert_eq!([loss(10.0, 1.0)?, loss(1.0, 0.0)?, line.rounding_loss(&masses)], [0.0; 3]);
    Ok(())
}

/// The distance of two objects in one space, and with the second as a new object.
fn both_ways<C: Cost>(cost: C, pair: &[C::Object; 2]) -> [Result<f64>; 2] {
    let cx = Context::new();
    let geometry = Geometry::Normalised;
    let last = |source: &dyn Cross| {
        let all = CrossDistances::from_source(source, &cx)?.into_distances();
        Ok(all[(all.rows() - 1, 0)])
    };
    [
        KernelSpace::new(&cost, pair, geometry, &cx).and_then(|space| last(&space)),
        KernelSpace::new(&cost, &pair[..1], geometry, &cx)
            .and_then(|space| last(&space.query(&pair[1..], &cx)?)),
    ]
}

#[test]
fn what_would_underflow_is_refused() -> Result<()> {
    let is_refusal = |outcome: &Result<f64>| {
        outcome.as_ref().is_err_and(|error| error.to_string().contains("change the unit"))
    };
    for unit in [1e-100, 1e-170] {
        let pair = [column(&[unit]), column(&[4.0 * unit])];
        let late = [column(&[1.0, unit]), column(&[1.0, 4.0 * unit])];
        let masses = [vec![3.0 * unit, 0.0], vec![0.0, 3.0 * unit]];
        for outcome in [
            both_ways(Dtw::new(), &pair),
            both_ways(Dtw::new(), &late),
            both_ways(Assignment::new(Ground::euclidean()), &pair),
            both_ways(Assignment::new(Ground::squared()), &late),
            both_ways(GeneralisedVariance::new(2.0, 1.0)?, &pair),
            both_ways(Transport::line(2)?, &masses),
            both_ways(Northwest::new(Transport::line(2)?, 1, 0)?, &masses),
            both_ways(
                TreeEdit::new().with_costs(3.0 * unit, 1.0)?,
                &["{a}".parse()?, "{b}".parse()?],
            ),
        ]
        .concat()
        {
            match unit {
                1e-100 => assert!((outcome? / unit - 3.0).abs() < 1e-12),
                _ => assert!(is_refusal(&outcome), "{outcome:?}"),
            }
        }
        // Beside a temperature of 1, these differences are lost long before they underflow.
        let kernels = [
            both_ways(Dtw::new().with_temperature(1.0)?, &pair),
            both_ways(Gak::new(1.0)?, &pair),
            both_ways(Assignment::new(Ground::euclidean()).with_temperature(1.0)?, &pair),
        ];
        assert!(kernels.concat().iter().all(is_refusal));
        assert_eq!(Gak::fitted(&pair).is_ok(), unit == 1e-100);
    }
    // Equal objects are at distance 0 in any unit, and so are very close ones beside far ones.
    let cx = Context::new();
    let tiny = column(&[1e-170, 3e-170]);
    assert_eq!(Dtw::new().between(&tiny, &tiny, &cx)?, 0.0);
    let masses = [vec![1.0, 1e-170, 0.0], vec![1.0, 0.0, 1e-170], vec![0.0, 1.0, 0.0]];
    let space = KernelSpace::new(Transport::line(3)?, &masses, Geometry::Normalised, &cx)?;
    assert_eq!(SquaredDistances::from_source(&space, &cx)?.squared().row(0), [0.0, 0.0, 1.0]);
    Ok(())
}

/// The costs from a small object to two huge ones, within budgets that no pair of huge ones fits.
fn small_against_huge<C: Cost>(
    cost: C,
    small: C::Object,
    huge: [C::Object; 2],
) -> Result<[f64; 2]> {
    let cx = Context::new().with_work(3e7).with_memory(64 << 20);
    let small = [small];
    let geometry = Geometry::Normalised;
    let [of_small, of_huge] =
        [&small[..], &huge].map(|objects| KernelSpace::new(&cost, objects, geometry, &cx));
    let of_small = of_small?;
    let of_huge = of_huge?;
    let forth = CrossDistances::from_source(&of_huge.query(&small, &cx)?, &cx)?.into_distances();
    let back = CrossDistances::from_source(&of_small.query(&huge, &cx)?, &cx)?.into_distances();
    assert_eq!(forth, back.transposed());
    assert_eq!(
        SquaredDistances::from_source(&of_huge, &cx).unwrap_err().kind(),
        ErrorKind::OverBudget
    );
    let [small] = small;
    let [huge, _] = huge;
    let both = [small, huge];
    let together =
        SquaredDistances::from_source(&KernelSpace::new(&cost, &both, geometry, &cx)?, &cx)?;
    assert_eq!(together.into_distances().row(1), [forth[(0, 0)], 0.0]);
    let costs = tabulate(&cost, Quantity::Cost, &both[1..], &both, &cx)?;
    Ok([costs[(0, 0)], costs[(0, 1)]])
}

#[test]
fn a_small_object_against_a_huge_one_takes_the_work_of_that_pair() -> Result<()> {
    let n = 30_000;
    let size = 30_000.0;
    let zero = column(&[0.0]);
    let ones = [0; 2].map(|_| column(&vec![1.0; n]));
    assert_eq!(small_against_huge(Dtw::new(), zero.clone(), ones.clone())?, [size, 0.0]);
    let partial = Assignment::new(Ground::euclidean()).with_unmatched(1.0)?;
    assert_eq!(small_against_huge(partial, zero, ones)?, [size, 0.0]);
    let letter = "A".to_owned();
    let words = [0; 2].map(|_| "A".repeat(n));
    assert_eq!(
        small_against_huge(Alignment::levenshtein(), letter.clone(), words.clone())?,
        [size - 1.0, 0.0]
    );
    let local = Alignment::local(Scoring::blosum62());
    assert_eq!(small_against_huge(local, letter, words)?, [-4.0, -4.0 * size]);
    let deep: Tree = ("{a".repeat(n) + &"}".repeat(n)).parse()?;
    assert_eq!(
        small_against_huge(TreeEdit::new(), "{a}".parse()?, [deep.clone(), deep])?,
        [size - 1.0, 0.0]
    );
    let peak = Vec::from_iter((0..600).map(|bin| if bin == 0 { 600.0 } else { 0.0 }));
    let apart = Transport::new(Matrix::from_fn(600, 600, |i, j| f64::from(i != j)))?;
    assert_eq!(small_against_huge(apart, peak, [0; 2].map(|_| vec![1.0; 600]))?, [599.0, 0.0]);
    Ok(())
}

#[test]
fn a_known_own_cost_is_that_of_the_recursion() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    let mut known = 0;
    let scorings = Scoring::NAMES.iter().filter_map(|name| Scoring::named(name));
    for scoring in scorings.chain([Scoring::equality(2.0, -1.0)?, Scoring::equality(1.0, 3.0)?]) {
        let letters =
            Vec::from_iter(('A'..='Z').filter(|&letter| scoring.score(letter, letter).is_some()));
        for form in [Alignment::local, Alignment::global].repeat(20) {
            let alignment = form(scoring.clone()).with_gaps(random.uniform(), 0.0)?;
            let word: String =
                (0..random.index(6)).map(|_| letters[random.index(letters.len())]).collect();
            if let Some(cost) = alignment.own_cost(&alignment.prepare(&word)?) {
                assert_eq!(cost, alignment.between(&word, &word, &cx)?, "{word}");
                known += 1;
            }
        }
    }
    assert!(known > 300);
    Ok(())
}

/// Whether the objects fit in a budget of 1 MiB once, and then a second time.
fn fit_in_turn<C: Cost>(cost: C, objects: &[C::Object]) -> [bool; 2] {
    let cx = Context::new().with_memory(1 << 20);
    let space = || KernelSpace::new(&cost, objects, Geometry::Normalised, &cx.clone());
    let first = space();
    let second = space();
    let fits = [first.is_ok(), second.is_ok()];
    assert!(second.err().is_none_or(|error| error.to_string().starts_with("preparing")));
    drop(first);
    assert_eq!(space().is_ok(), fits[0]);
    fits
}

#[test]
fn prepared_objects_count_against_the_budget_while_they_live() -> Result<()> {
    let bush: Tree = ("{a".to_owned() + &"{b}".repeat(100) + "}").parse()?;
    for (scale, fits) in [(1, [true, true]), (3, [true, false]), (6, [false, false])] {
        assert_eq!(fit_in_turn(TreeEdit::new(), &vec![bush.clone(); 18 * scale]), fits);
        let words = vec!["oak".to_owned(); 2600 * scale];
        assert_eq!(fit_in_turn(Alignment::levenshtein(), &words), fits);
        let points = vec![column(&[0.0; 100]); 260 * scale];
        assert_eq!(fit_in_turn(Assignment::new(Ground::squared()), &points), fits);
        assert_eq!(fit_in_turn(Dtw::new(), &points), fits);
        let northwest = Northwest::new(Transport::line(8)?, 16, 0)?;
        assert_eq!(fit_in_turn(northwest, &vec![vec![1.0; 8]; 80 * scale]), fits);
    }
    Ok(())
}

#[test]
fn large_tables_take_fewer_threads_and_are_not_refused() -> Result<()> {
    let chain = |n: usize| ("{a".repeat(n) + &"}".repeat(n)).parse::<Tree>();
    let chains = [chain(300)?, chain(303)?, chain(310)?];
    let cx = Context::new().with_threads(32).with_memory(10 << 20);
    let costs = tabulate(&TreeEdit::new(), Quantity::Cost, &chains, &chains, &cx)?;
    assert_eq!(costs.row(0), [0.0, 3.0, 10.0]);
    Ok(())
}
