//! Specs of the measures that have costs, and fitting them to objects.

mod resolve;

use std::fmt;

pub(crate) use resolve::Attachments;
use sch_base::resources::budget::reserve;
use sch_base::spec::Spec;
use sch_base::text::Rounded;
use sch_base::{invalid_data, invalid_parameter};
use sch_combinatorial::{
    Alignment, Assignment, Dtw, Gak, Ground, Northwest, Scoring, Transport, TreeEdit,
};
use sch_core::{Context, GeneralisedVariance, Result, Stein};
use sch_io::Expected;

use crate::Description;
use crate::comparison::{Comparison, compare};
use crate::objects::Objects;

/// Each family's name, what it compares, and its parameters, of which the first needs no key.
const FAMILIES: [(&str, Expected, &[&str]); 11] = [
    ("stein", Expected::Numbers, &["t"]),
    ("generalised-variance", Expected::Sets, &["t", "eta"]),
    ("dtw", Expected::Series, &["band", "temperature"]),
    ("soft-dtw", Expected::Series, &["gamma", "band"]),
    ("gak", Expected::Series, &["sigma", "triangle"]),
    (
        "alignment",
        Expected::Strings,
        &["mode", "matrix", "match", "mismatch", "open", "extend", "temperature"],
    ),
    ("levenshtein", Expected::Strings, &["temperature"]),
    ("tree-edit", Expected::Trees, &["rename", "indel", "temperature"]),
    ("assignment", Expected::Sets, &["ground", "unmatched", "temperature"]),
    ("transport", Expected::Numbers, &["ground", "total", "temperature"]),
    ("northwest", Expected::Numbers, &["ground", "total", "temperature", "orders"]),
];

/// A measure that has raw costs, with the parameters that were given for it.
#[derive(Clone, Debug, PartialEq)]
pub struct CostMeasure {
    name: &'static str,
    pub(crate) expected: Expected,
    given: Vec<(&'static str, String)>,
    /// The bandwidth of `gak`, if it was taken from the data.
    fitted_sigma: Option<f64>,
    pub(crate) attachments: Attachments,
}

impl CostMeasure {
    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        FAMILIES.iter().map(|(name, ..)| *name)
    }

    /// Nothing if the spec names none of the families.
    pub(crate) fn parse(spec: &Spec<'_>) -> Option<Result<Self>> {
        let &(name, expected, keys) = FAMILIES.iter().find(|(name, ..)| *name == spec.name())?;
        let given = |values: Vec<Option<&str>>| {
            keys.iter()
                .zip(values)
                .filter_map(|(key, value)| Some((*key, value?.to_owned())))
                .collect()
        };
        Some(spec.values_of(keys).map(|values| Self {
            name,
            expected,
            given: given(values),
            fitted_sigma: None,
            attachments: Attachments::default(),
        }))
    }

    /// Binds the cost to its objects. Also returns it in words, with what was taken from the data.
    pub(crate) fn fit(
        &self,
        objects: Objects,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<(Box<dyn Comparison>, String)> {
        self.resolved(&objects, about, cx)?.bind(objects, about, seed, cx)
    }

    fn bind(
        &self,
        objects: Objects,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<(Box<dyn Comparison>, String)> {
        let (mut words, temperature) = (self.to_string(), self.number("temperature")?);
        let (cold, or_one) = (temperature.unwrap_or(0.0), |key: &str| {
            self.number(key).map(|value| value.unwrap_or(1.0))
        });
        let comparison = match self.name {
            "stein" => compare(Stein::new(or_one("t")?)?, objects, Objects::into_square_matrices),
            "generalised-variance" => compare(
                GeneralisedVariance::new(or_one("t")?, or_one("eta")?)?,
                objects,
                Objects::into_sets,
            ),
            "dtw" | "soft-dtw" => {
                let dtw = Dtw::new().with_band(self.count("band")?.unwrap_or(usize::MAX));
                compare(
                    dtw.with_temperature(if self.name == "dtw" { cold } else { or_one("gamma")? })?,
                    objects,
                    Objects::into_series,
                )
            }
            "gak" => {
                if let Some(sigma) = self.fitted_sigma {
                    words += &format!(" (sigma {}, from the data)", Rounded(sigma));
                }
                let gak =
                    Gak::new(self.number("sigma")?.or(self.fitted_sigma).unwrap_or(f64::NAN))?;
                let gak = self.number("triangle")?.into_iter().try_fold(gak, Gak::with_triangle)?;
                compare(gak, objects, Objects::into_series)
            }
            "alignment" => {
                compare(self.alignment()?.with_temperature(cold)?, objects, Objects::into_strings)
            }
            "levenshtein" => compare(
                Alignment::levenshtein().with_temperature(cold)?,
                objects,
                Objects::into_strings,
            ),
            "tree-edit" => compare(
                TreeEdit::new()
                    .with_costs(or_one("rename")?, or_one("indel")?)?
                    .with_temperature(cold)?,
                objects,
                Objects::into_trees,
            ),
            "assignment" => {
                let ground = if self.word("ground", ["euclidean", "squared"])? == "squared" {
                    Ground::squared()
                } else {
                    Ground::euclidean()
                };
                let assignment = self
                    .number("unmatched")?
                    .into_iter()
                    .try_fold(Assignment::new(ground), Assignment::with_unmatched)?;
                compare(assignment.with_temperature(cold)?, objects, Objects::into_sets)
            }
            _ => {
                let points = objects.into_points()?;
                let transport = self.number("total")?.into_iter().try_fold(
                    self.transport(points.columns(), about, cx)?,
                    Transport::with_total,
                )?;
                let objects = Objects::Points(points);
                if self.name == "transport" {
                    compare(transport.with_temperature(cold)?, objects, Objects::into_histograms)
                } else {
                    compare(
                        self.northwest(
                            transport.with_temperature(temperature.unwrap_or(1.0))?,
                            seed,
                        )?,
                        objects,
                        Objects::into_histograms,
                    )
                }
            }
        };
        Ok((comparison?, words))
    }

    fn alignment(&self) -> Result<Alignment> {
        let scoring = match (self.text("matrix"), self.number("match")?, self.number("mismatch")?) {
            (None, Some(same), Some(different)) => Scoring::equality(same, different)?,
            (file, None, None) => match &self.attachments.scoring {
                Some(text) => text
                    .parse::<Scoring>()
                    .map_err(|error| error.within(file.unwrap_or_default()))?,
                None => Scoring::blosum62(),
            },
            _ => {
                return Err(invalid_parameter!(
                    "alignment takes either a matrix, or both match and mismatch"
                ));
            }
        };
        let alignment = if self.word("mode", ["local", "global"])? == "local" {
            Alignment::local(scoring)
        } else {
            Alignment::global(scoring)
        };
        alignment
            .with_gaps(self.number("open")?.unwrap_or(11.0), self.number("extend")?.unwrap_or(1.0))
    }

    fn transport(&self, bins: usize, about: &Description, cx: &Context) -> Result<Transport> {
        reserve(
            cx,
            (bins as f64).powi(2),
            format_args!("the ground costs of {bins} bins"),
            "use fewer bins",
        )?;
        if let Some(name) = &about.gap {
            return Err(invalid_data!(
                "the bin {name:?} is empty, which would shift the others; fill it with 0, or --drop it"
            ));
        }
        match (self.text("ground").unwrap_or("line"), &self.attachments.ground) {
            (_, Some(ground)) => Transport::new(ground.clone()),
            ("grid", _) if bins.isqrt().pow(2) == bins => {
                Transport::grid(bins.isqrt(), bins.isqrt())
            }
            ("grid", _) => Err(invalid_data!(
                "{bins} bins are no square image; give ground=line, or a file of distances"
            )),
            _ => Transport::line(bins),
        }
    }

    fn northwest(&self, transport: Transport, seed: u64) -> Result<Northwest> {
        match self.text("orders") {
            Some("all") => Northwest::all_orders(transport),
            _ => Northwest::new(transport, self.count("orders")?.unwrap_or(16), seed),
        }
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.given.iter().find(|(own, _)| *own == key).map(|(_, value)| value.as_str())
    }

    fn parsed<T: std::str::FromStr>(&self, key: &str, what: &str) -> Result<Option<T>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| {
                let tuned = if text == "auto" || text.contains("..") {
                    "; only classify tunes"
                } else {
                    ""
                };
                invalid_parameter!("{}: {key} must be {what}, not {text:?}{tuned}", self.name)
            })
        };
        self.text(key).filter(|text| *text != "none").map(parse).transpose()
    }

    fn number(&self, key: &str) -> Result<Option<f64>> {
        self.parsed(key, "a number")
    }

    fn count(&self, key: &str) -> Result<Option<usize>> {
        self.parsed(key, "a whole number")
    }

    /// One of two words, of which the first is the default.
    fn word(&self, key: &str, words: [&'static str; 2]) -> Result<&'static str> {
        let given = self.text(key).unwrap_or(words[0]);
        let found = words.into_iter().find(|word| word.eq_ignore_ascii_case(given));
        found.ok_or_else(|| {
            invalid_parameter!(
                "{}: {key} must be {} or {}, not {given:?}",
                self.name,
                words[0],
                words[1]
            )
        })
    }
}

impl fmt::Display for CostMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.given.iter().enumerate().try_for_each(|(k, (key, value))| {
            write!(f, "{}{key}={value}", if k == 0 { ':' } else { ',' })
        })
    }
}
