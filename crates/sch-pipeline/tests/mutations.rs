//! Files, specs and models with random damage give a result or an error, and never a panic or a hang.

use proptest::prelude::*;
use proptest::sample::Index;
use sch_core::{Context, Matrix, Result};
use sch_io::formats::Expected;
use sch_io::source::{Origin, read_bytes};
use sch_io::write::{Labelled, Output, write_matrix};
use sch_pipeline::analyses::classify::ClassifyRequest;
use sch_pipeline::analyses::map::MapRequest;
use sch_pipeline::dataset::{Dataset, InputKind};
use sch_pipeline::input::Reading;
use sch_pipeline::model::{Model, Wanted};
use sch_pipeline::space::Recipe;
use sch_pipeline::spec::{TransformSpec, compose};
use sch_pipeline::tuning::Training;

const FILES: [&str; 15] = [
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
    "@r1\nACGT\n+\n@III\n@r2\nAC\n+\nII\n",
    "@timeStamps true\n@data\n(0,1),(1,2)\n(0,3)\n",
    "# x y\n\"a \\\" b\" 1.200 2\n\"\" 950 4\nTotal 951.2 6\n",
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
    sch_pipeline::input::load(file.path().to_str().unwrap(), reading, &context())
}

fn map(dataset: Dataset) -> Result<Model> {
    let request = MapRequest { model: Wanted::Required, ..MapRequest::default() };
    let outcome = request.run(dataset, &context())?;
    assert!(outcome.map.coordinates().as_slice().iter().all(|x| x.is_finite()));
    outcome.model.unwrap()
}

fn npy() -> Vec<u8> {
    let (mut bytes, values) = (Vec::new(), &Matrix::from_fn(3, 2, |i, k| (i * i + k) as f64));
    write_matrix(
        &mut bytes,
        Output::Npy,
        Labelled { corner: "", rows: &[], columns: &[], values, labels: None },
        &Context::new(),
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
    fn files(which in 0..=FILES.len(), damage in damages(), transpose: bool, spec in 0..7usize) {
        let whole = FILES.get(which).map_or_else(npy, |text| text.as_bytes().to_vec());
        let kind = (which + 1 == FILES.len() && spec > 0).then_some(InputKind::Graph);
        let expected = if spec == 4 { Expected::Series } else { Expected::Anything };
        let long = if spec == 5 { ["1", "2", "3"].map(String::from).to_vec() } else { Vec::new() };
        let (header, format) = ((spec == 5).then_some(false), (spec == 6).then_some(sch_io::formats::Format::Pairs));
        let outcome = load(&damaged(&whole, &damage), &Reading { kind, transpose, expected, long, header, format, ..Reading::default() }).and_then(map);
        prop_assert!(outcome.err().is_none_or(|error| !error.to_string().is_empty()));
    }

    #[test]
    fn specs(transformation in 0..TRANSFORMATIONS.len(), measure in 0..MEASURES.len(), damage in damages(), part in 0..3usize) {
        let mut specs = [TRANSFORMATIONS[transformation], MEASURES[measure], "ridge:penalty=0.1..10"].map(str::to_owned);
        specs[part] = String::from_utf8_lossy(&damaged(specs[part].as_bytes(), &damage)).into_owned();
        let [transformation, measure, method] = specs;
        let transforms = TransformSpec::parse_all(&Vec::from_iter((part == 0).then_some(transformation)), &context());
        let (Ok(transforms), Ok(measure), Ok(method)) = (transforms, measure.parse(), method.parse()) else { return Ok(()) };
        if let Ok(transform) = compose(&transforms) {
            prop_assert_eq!(transform.to_string().parse::<sch_bernstein::Transform>()?.to_string(), transform.to_string());
        }
        let recipe = Recipe { measure: Some(measure), transforms, ..Recipe::default() };
        let reading = Reading { expected: recipe.expected(), ..Reading::default() };
        let request = ClassifyRequest { training: Training { recipe, method: Some(method), ..Training::default() }, ..ClassifyRequest::default() };
        if let Ok(trained) = request.check().and_then(|()| request.run(load(FILES[0].as_bytes(), &reading)?, None, &context())) {
            prop_assert_eq!(trained.leave_one_out.predictions.len(), 4);
        }
    }

    #[test]
    fn models(which in 0..FILES.len() - 2, as_classifier: bool, damage in damages()) {
        let dataset = load(FILES[which].as_bytes(), &Reading::default())?;
        let training = Training { method: Some("ridge:1".parse()?), wants_model: true, ..Training::default() };
        let request = ClassifyRequest { training, ..ClassifyRequest::default() };
        let classifier = request.run(dataset.clone(), None, &context()).ok().and_then(|trained| trained.model).filter(|_| as_classifier);
        let file = classifier.map_or_else(|| map(dataset), Ok)?.into_bytes(&context())?;
        let text = read_bytes(&Origin::Bytes(file), &context())?;
        if let Ok(model) = Model::read(&Origin::Bytes(damaged(&text, &damage)), "model", &context())
            && let Ok(prediction) = load(FILES[which].as_bytes(), &model.reading(&Reading::default())).and_then(|new| model.predict(new, &context()))
        {
            prop_assert!(prediction.values.as_slice().iter().all(|value| value.is_finite()));
        }
    }
}
