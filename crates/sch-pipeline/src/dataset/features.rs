//! Matching the features of two inputs.

use std::collections::{HashMap, HashSet};

use sch_base::resources::buffers::Buffers;
use sch_base::suggestions::Setting;
use sch_base::text::composed;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_io::table::first_repeat;

use super::description::{Description, select};
use super::objects::{Dataset, Objects};

/// The position among `names` of each wanted one: in its own case, or else in any where that is
/// unambiguous on both sides. Names that print alike are equal.
///
/// # Errors
/// If a name occurs twice among `names`.
pub fn match_names(names: &[String], wanted: &[String]) -> Result<Vec<Option<usize>>> {
    let compose =
        |all: &[String]| Vec::from_iter(all.iter().map(|name| composed(name.trim()).into_owned()));
    let names: &[String] = &compose(names);
    let wanted: &[String] = &compose(wanted);
    if let Some((_, again)) = first_repeat(names) {
        return Err(invalid_data!("two columns are called {:?}", names[again]).or("rename one"));
    }
    let folded = |all: &[String]| {
        let mut places = HashMap::new();
        for (place, name) in all.iter().enumerate() {
            places
                .entry(name.to_lowercase())
                .and_modify(|place| *place = None)
                .or_insert(Some(place));
        }
        places
    };
    let exact: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let of_names = folded(names);
    let of_wanted = folded(wanted);
    let in_any_case = |name: String| of_wanted[&name].and(*of_names.get(&name)?);
    Ok(wanted
        .iter()
        .map(|name| exact.get(name).copied().or_else(|| in_any_case(name.to_lowercase())))
        .collect())
}

/// The features that the reference lacks, if both inputs name of_wanted.
pub(crate) fn new_features(about: &Description, reference: &Description) -> Result<Vec<String>> {
    let both = about.features.as_ref().zip(reference.features.as_ref());
    let Some((names, wanted)) =
        both.filter(|(names, wanted)| names != wanted && about.takes_absent_as_zero)
    else {
        return Ok(Vec::new());
    };
    let used: HashSet<usize> = match_names(names, wanted)?.into_iter().flatten().collect();
    Ok((0..names.len()).filter(|k| !used.contains(k)).map(|k| names[k].clone()).collect())
}

impl Dataset {
    /// The same objects with these features added, which are 0 throughout.
    pub(crate) fn with_zeros_for(mut self, added: &[String], cx: &Context) -> Result<Self> {
        if matches!(self.objects, Objects::Series(_)) {
            return Ok(self);
        }
        let names = self.description.features.get_or_insert_default();
        let order = Vec::from_iter((0..names.len()).map(Some).chain(added.iter().map(|_| None)));
        names.extend_from_slice(added);
        Ok(Self { objects: in_order(self.objects, &order, cx)?, description: self.description })
    }

    /// The same objects without those of these features that are 0 throughout.
    pub(crate) fn without_empty(mut self, names: &[String], cx: &Context) -> Result<Self> {
        let about = &mut self.description;
        let doubtful = HashSet::<_>::from_iter(names);
        let features = about.features.get_or_insert_default();
        let mut is_kept = Vec::from_iter(features.iter().map(|name| !doubtful.contains(name)));
        match &self.objects {
            Objects::Sparse(table) => table.entries().for_each(|(_, k, _)| is_kept[k] = true),
            Objects::Points(points) => {
                is_kept
                    .iter_mut()
                    .zip(&about.levels)
                    .for_each(|(is_kept, levels)| *is_kept |= levels.is_some());
                points.iter_rows().for_each(|row| {
                    is_kept.iter_mut().zip(row).for_each(|(is_kept, x)| *is_kept |= *x != 0.0)
                });
            }
            _ => return Ok(self),
        }
        let kept = Vec::from_iter((0..features.len()).filter(|&k| is_kept[k]));
        *features = select(features, &kept);
        about.levels = kept.iter().map(|&k| about.levels.get(k).cloned().flatten()).collect();
        let order = Vec::from_iter(kept.into_iter().map(Some));
        Ok(Self { objects: in_order(self.objects, &order, cx)?, description: self.description })
    }
}

/// The objects with these of their features, and 0 for any other.
fn in_order(objects: Objects, order: &[Option<usize>], cx: &Context) -> Result<Objects> {
    let reorder = |points: &Matrix| {
        let n = points.rows();
        let p = order.len();
        let what = format_args!("a table of {n} objects with {p} features");
        let mut ordered = cx.matrix((n, p), what, "take a sample")?;
        for (i, point) in points.iter_rows().enumerate() {
            for (value, source) in ordered.row_mut(i).iter_mut().zip(order) {
                *value = source.map_or(0.0, |source| point[source]);
            }
        }
        Ok(ordered.into_inner())
    };
    Ok(match objects {
        Objects::Points(points) => Objects::Points(reorder(&points)?),
        Objects::Sets(sets) => Objects::Sets(sets.iter().map(reorder).collect::<Result<_>>()?),
        Objects::Sparse(table) => {
            let mut places = vec![None; table.shape().1];
            order
                .iter()
                .enumerate()
                .for_each(|(place, source)| source.iter().for_each(|&k| places[k] = Some(place)));
            Objects::Sparse(table.with_columns_at(&places, order.len())?)
        }
        other => other,
    })
}

/// Puts the features in the order of the reference's, if both inputs name them, and gives categories the
/// reference's codes.
pub(crate) fn align_features(
    others: Dataset,
    reference: &Description,
    cx: &Context,
) -> Result<Dataset> {
    let Dataset { mut description, mut objects } = others;
    if let Some(order) = order_for(&description, &objects, reference)? {
        objects = in_order(objects, &order, cx)?;
        let levels = order.iter().map(|source| description.levels.get((*source)?)?.clone());
        description.levels = levels.collect();
        description.features = reference.features.clone();
    }
    if let Objects::Points(points) = &mut objects {
        recode(points, &description.levels, reference)?;
    }
    Ok(Dataset { description, objects })
}

/// A level that the reference lacks gets a code below 0, which equals none of its own.
fn recode(
    points: &mut Matrix,
    levels: &[Option<Vec<String>>],
    reference: &Description,
) -> Result<()> {
    for k in 0..points.columns() {
        let new_levels = levels.get(k).and_then(Option::as_ref);
        let Some(known) = reference.levels.get(k).and_then(Option::as_ref) else {
            let Some(new_levels) = new_levels else { continue };
            let error = invalid_data!(
                "it holds text, such as {:?}, but numbers in {}",
                new_levels[0],
                reference.name
            );
            return Err(error.or("correct it").at_feature(k));
        };
        let codes: HashMap<&String, usize> = known.iter().zip(0..).collect();
        for i in 0..points.rows() {
            let value = points[(i, k)];
            if !value.is_nan() {
                let level = new_levels.map_or_else(
                    || value.to_string(),
                    |new_levels| new_levels[value as usize].clone(),
                );
                points[(i, k)] = codes.get(&level).map_or(-1.0, |code| *code as f64);
            }
        }
    }
    Ok(())
}

/// The position of each of the reference's features, unless they are in order already.
fn order_for(
    description: &Description,
    objects: &Objects,
    reference: &Description,
) -> Result<Option<Vec<Option<usize>>>> {
    let both = description.features.as_ref().zip(reference.features.as_ref());
    let Some((names, wanted)) = both.filter(|(names, wanted)| names != wanted) else {
        return Ok(None);
    };
    let as_zero = || Setting::Absent.to("zero").after("if what one side lacks is 0 there, give");
    if let Objects::Series(_) = objects {
        return require_same_times(names, wanted, &reference.name).map(|()| None);
    }
    let order = match_names(names, wanted)?;
    let is_category = |k: usize| reference.levels.get(k).is_some_and(Option::is_some);
    let fills_in = description.absent_is_zero || description.takes_absent_as_zero;
    if let Some(k) = (0..order.len()).find(|&k| order[k].is_none() && (!fills_in || is_category(k)))
    {
        let error = invalid_data!("it lacks the feature {:?} of {}", wanted[k], reference.name);
        let error = error.or("add that column");
        return Err(if description.takes_absent_as_zero { error } else { error.or(as_zero()) });
    }
    let used: HashSet<&usize> = order.iter().flatten().collect();
    if let Some(name) = (0..names.len()).find(|k| !used.contains(k)).map(|k| &names[k]) {
        let error = invalid_data!("its column {name:?} is no feature of {}", reference.name);
        let as_ids = (!description.absent_is_zero && !matches!(objects, Objects::Sparse(_)))
            .then(|| Setting::Ids.to(name).then("if it holds the ids"));
        return Err(as_ids
            .into_iter()
            .chain([as_zero()])
            .fold(error.or(Setting::Drop.after("leave it out with")), |error, way| error.or(way)));
    }
    if first_repeat(wanted).is_some() {
        let error = invalid_data!(
            "features are matched by name, but two of {} have the same",
            reference.name
        );
        return Err(error.or("rename one"));
    }
    Ok(Some(order))
}

/// Series may differ in length and in their dates. But where two tables share names of columns, those
/// must come in the same order, and any other must be named like one of them.
fn require_same_times(names: &[String], wanted: &[String], reference: &str) -> Result<()> {
    let places: HashMap<String, usize> =
        wanted.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let shared: Vec<(&String, usize)> =
        names.iter().filter_map(|name| Some((name, *places.get(&name.to_lowercase())?))).collect();
    if let Some([(first, _), (second, _)]) = shared.windows(2).find(|pair| pair[0].1 > pair[1].1) {
        return Err(invalid_data!(
            "its column {first:?} comes before {second:?}, but after it in {reference}; put the times in order"
        ));
    }
    let stem = |name: &String| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let stems: HashSet<String> = wanted.iter().map(stem).collect();
    match names.iter().find(|name| !shared.is_empty() && !stems.contains(&stem(name))) {
        Some(name) => Err(invalid_data!("its column {name:?} is none of the times of {reference}")
            .or("name it like them")
            .or(Setting::Drop.after("leave it out with"))),
        None => Ok(()),
    }
}
