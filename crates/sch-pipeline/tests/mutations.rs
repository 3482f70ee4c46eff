//! Files, specs and models with random damage give a result or an error, and never a panic or a hang.

use proptest::prelude::*;
use proptest::sample::Index;
use sch_core::{Context, Matrix, Result};
use sch_io::{Format, Labelled, Origin};
use sch_mds::Mds;
use sch_pipeline::*;

const FILES: [&str; 12] = [
    "id,x,y,kind\na,0,1.5,p\nb,4,2e-1,q\n\"c,d\",1,3,p\ne,2,2,q\n",
    "A title\n\n;x;y\na;0,5;1\nb;4;2,25\nc;1;3\n",
    "#SampleID\tdepth\tsite\n#q2:types\tnumeric\tcategorical\ns1\t1\t7\ns2\t2\t8\ns3\t4\t7\n",
    "label\tGroup\tnumOtus\tOtu1\tOtu2\n0.03\tA\t2\t1\t5\n0.03\tB\t2\t4\t0\n",
    ",a,b,c\na,0,3,4\nb,3,0,5\nc,4,5,0\n",
    "3\nalpha one 0 3\n 4\nb         3 0 5\nc         4 5 0\n",
    "   3\na\nb 3\nc 4 5\n",
    "@classLabel true p q\n@data\n1,2,3:4,5,6:p\n1,2:3,4:q\n",
    ">a p\nACGT\nAC\n>b q\nAAGT\n",
    "{a{b}{c}}\n{a{b{c}}}\n",
    "((a:1,'b c'):2[note],d)e;\n(a,b);\n",
    "from,to,length\na,b,1\nb,c,2\n",
];
const TRANSFORMATIONS: [&str; 3] = [
    "0.5*power:0.4+2*(log:a=1 then sine)",
    "measure:[atom 1 2] then dagum:0.3",
    "auto*gaussian:0.1..1e+1+rational:auto",
];
const MEASURES: [&str; 5] = [
    "dtw:band=2,temperature=0.1..3",
    "gak:auto,triangle=4",
    "mahalanobis:within",
    "transport:ground=line,total=6,temperature=1",
    "northwest:total=5,orders=2",
];
const PIECES: [&str; 24] = [
    "",
    "\n",
    "\r",
    "\t",
    ",",
    ";",
    " ",
    "\"",
    "#",
    "(",
    ")",
    "{",
    "}",
    "[",
    "-",
    ".",
    "0",
    "99999999999999999999",
    "1e308",
    "nan",
    "é",
    ":",
    "null",
    "\u{feff}",
];

type Damage = Vec<(Index, usize, usize)>;

fn damages() -> impl Strategy<Value = Damage> {
    proptest::collection::vec((any::<Index>(), 0..4usize, 0..PIECES.len()), 1..4)
}

/// Replaces some short stretches.
fn damaged(whole: &[u8], damage: &Damage) -> Vec<u8> {
    damage.iter().fold(whole.to_vec(), |mut bytes, (place, length, piece)| {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + length), PIECES[*piece].bytes());
        bytes
    })
}

fn context() -> Context {
    Context::new().with_threads(1).with_memory(64 << 20).with_work(1e8)
}

fn load(bytes: &[u8], reading: &Reading) -> Result<Dataset> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    Dataset::load(file.path().to_str().unwrap(), reading, &context())
}

fn map(dataset: Dataset) -> Result<Model> {
    let reference = Reference::new(&dataset, &Recipe::default())?;
    let space = Space::new(dataset, &Recipe::default(), &context())?;
    let map = Mds::new(2).fit(space.untransformed(), &context())?;
    assert!(map.coordinates().as_slice().iter().all(|x| x.is_finite()));
    Ok(Model::new(reference, &space, Analysis::Map(map)))
}

fn npy() -> Vec<u8> {
    let (mut bytes, values) = (Vec::new(), &Matrix::from_fn(3, 2, |i, k| (i * i + k) as f64));
    sch_io::write_matrix(
        &mut bytes,
        Format::Npy,
        Labelled { corner: "", rows: &[], columns: &[], values, labels: None },
    )
    .unwrap();
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn files(which in 0..=FILES.len(), damage in damages(), transpose: bool, spec in 0..5usize) {
        let whole = FILES.get(which).map_or_else(npy, |text| text.as_bytes().to_vec());
        let kind = (which + 1 == FILES.len() && spec > 0).then_some(InputKind::Graph);
        let expected = if spec == 4 { sch_io::Expected::Series } else { sch_io::Expected::Anything };
        let outcome = load(&damaged(&whole, &damage), &Reading { kind, transpose, expected, ..Reading::default() }).and_then(map);
        prop_assert!(outcome.err().is_none_or(|error| !error.to_string().is_empty()));
    }

    #[test]
    fn specs(transformation in 0..TRANSFORMATIONS.len(), measure in 0..MEASURES.len(), damage in damages(), part in 0..3usize) {
        let mut specs = [TRANSFORMATIONS[transformation], MEASURES[measure], "ridge:penalty=0.1..10"].map(str::to_owned);
        specs[part] = String::from_utf8_lossy(&damaged(specs[part].as_bytes(), &damage)).into_owned();
        let [transformation, measure, method] = specs;
        if let Ok(transform) = parse_transform(std::slice::from_ref(&transformation), &context()) {
            prop_assert_eq!(transform.to_string().parse::<sch_bernstein::Transform>()?.to_string(), transform.to_string());
        }
        let Ok(measure) = measure.parse::<Measure>() else { return Ok(()) };
        let reading = Reading { expected: measure.expected(), ..Reading::default() };
        let recipe = Recipe { measure: Some(measure), ..Recipe::default() };
        let training = Training { recipe, transforms: Vec::from_iter((part == 0).then_some(transformation)), method, weights: None, wants_model: false };
        if let Ok(trained) = training.check(&context()).and_then(|()| training.fit(load(FILES[0].as_bytes(), &reading)?, &context())) {
            prop_assert_eq!(trained.leave_one_out.len(), 4);
        }
    }

    #[test]
    fn models(which in 0..FILES.len() - 1, as_classifier: bool, damage in damages()) {
        let dataset = load(FILES[which].as_bytes(), &Reading::default())?;
        let training = Training { recipe: Recipe::default(), transforms: Vec::new(), method: "ridge:1".into(), weights: None, wants_model: true };
        let classifier = training.fit(dataset.clone(), &context()).ok().and_then(|trained| trained.model).filter(|_| as_classifier);
        let mut file = Vec::new();
        classifier.map_or_else(|| map(dataset), Ok)?.write(&mut file)?;
        let text = sch_io::read_text(&Origin::Bytes(file), &context())?;
        if let Ok(model) = Model::read(&Origin::Bytes(damaged(text.as_bytes(), &damage)), "model", &context())
            && let Ok(prediction) = load(FILES[which].as_bytes(), &model.reading(Reading::default())).and_then(|new| model.predict(new, &context()))
        {
            prop_assert!(prediction.values.as_slice().iter().all(|value| value.is_finite()));
        }
    }
}
