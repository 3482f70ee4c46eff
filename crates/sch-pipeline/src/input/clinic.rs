//! A made-up clinical study: a pulse wave and a row of measurements for each visit.
//!
//! Fifty patients make two visits each. Half of what makes a patient ill shows as a shallow notch in the wave, and half as
//! a high `glucose`. The other measurements only tell the patients apart. The two files belong together, so they do not
//! depend on the seed.

use sch_base::random::Random;

const PATIENTS: usize = 50;
const VISITS: usize = 2;
const TIMES: usize = 40;
/// The name, the mean and the deviation among patients of each measurement.
const MEASUREMENTS: [(&str, f64, f64); 8] = [
    ("glucose", 5.6, 0.8),
    ("age", 58.0, 11.0),
    ("height", 171.0, 9.0),
    ("weight", 78.0, 12.0),
    ("sodium", 140.0, 2.5),
    ("potassium", 4.3, 0.4),
    ("haemoglobin", 14.0, 1.2),
    ("platelets", 260.0, 50.0),
];

/// For each patient, how shallow the notch is and how high the glucose is, in deviations.
fn risks() -> Vec<(f64, f64)> {
    let random = &mut Random::new(4);
    (0..PATIENTS).map(|_| (random.normal(), random.normal())).collect()
}

fn visit(patient: usize, number: usize) -> String {
    format!("p{}v{number}", patient + 1)
}

pub(super) fn waves(_: &mut Random) -> String {
    let random = &mut Random::new(5);
    let mut text =
        format!("id,{}\n", Vec::from_iter((1..=TIMES).map(|time| format!("t{time}"))).join(","));
    for (patient, (shallowness, _)) in risks().into_iter().enumerate() {
        for number in 1..=VISITS {
            let peak = 9.0 + 6.0 * random.uniform();
            let value = |time: usize| {
                let bump = |delay: f64| (-((time as f64 - peak - delay) / 3.5).powi(2)).exp();
                let second = 0.5 + 0.15 * shallowness;
                format!("{:.3}", bump(0.0) + second * bump(9.0) + 0.02 * random.normal())
            };
            text += &format!(
                "{},{}\n",
                visit(patient, number),
                Vec::from_iter((0..TIMES).map(value)).join(",")
            );
        }
    }
    text
}

pub(super) fn table(_: &mut Random) -> String {
    let random = &mut Random::new(6);
    let mut text =
        format!("id,patient,outcome,{}\n", MEASUREMENTS.map(|(name, ..)| name).join(","));
    for (patient, (shallowness, glucose)) in risks().into_iter().enumerate() {
        let outcome = if shallowness + glucose > 0.0 { "ill" } else { "well" };
        let mut levels = MEASUREMENTS.map(|_| random.normal());
        levels[0] = glucose;
        for number in 1..=VISITS {
            let measured = MEASUREMENTS.iter().zip(levels).map(|((_, mean, deviation), level)| {
                format!("{:.1}", mean + deviation * (level + 0.15 * random.normal()))
            });
            let cells = Vec::from_iter(measured).join(",");
            text += &format!("{},p{},{outcome},{cells}\n", visit(patient, number), patient + 1);
        }
    }
    text
}
