//! Matching the features of two inputs.

use std::collections::{HashMap, HashSet};

use sch_base::buffers::Buffers;
use sch_base::text::composed;
use sch_base::{Context, Matrix, Result, invalid_data};
use sch_io::table::first_repeat;

use super::dates::days_of;
use super::description::{Description, select};
use super::objects::{Dataset, Objects};
use crate::settings;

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
    let exact: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let among_names = positions_in_lower_case(names);
    let among_wanted = positions_in_lower_case(wanted);
    let in_any_case = |name: &str| {
        let name = name.to_lowercase();
        let is_wanted_once = among_wanted[&name].is_some();
        if is_wanted_once { *among_names.get(&name)? } else { None }
    };
    Ok(wanted.iter().map(|name| exact.get(name).copied().or_else(|| in_any_case(name))).collect())
}

/// The position of each name, under its lower case. It is `None` if several names have that.
fn positions_in_lower_case(names: &[String]) -> HashMap<String, Option<usize>> {
    let mut positions = HashMap::new();
    for (position, name) in names.iter().enumerate() {
        positions
            .entry(name.to_lowercase())
            .and_modify(|known| *known = None)
            .or_insert(Some(position));
    }
    positions
}

/// The names of the features of an input and of the reference, if both have names and those differ.
fn differing_names<'a>(
    about: &'a Description,
    reference: &'a Description,
) -> Option<(&'a [String], &'a [String])> {
    let names = about.features.as_deref()?;
    let wanted = reference.features.as_deref()?;
    (names != wanted).then_some((names, wanted))
}

/// The features that the reference lacks, if both inputs name theirs and an absent feature is taken as 0.
pub(crate) fn new_features(about: &Description, reference: &Description) -> Result<Vec<String>> {
    if !about.takes_absent_as_zero {
        return Ok(Vec::new());
    }
    let Some((names, wanted)) = differing_names(about, reference) else { return Ok(Vec::new()) };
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
            Objects::Sparse(table) => {
                for (_, k, _) in table.entries() {
                    is_kept[k] = true;
                }
            }
            Objects::Points(points) => {
                // In a category, 0 is the code of a level.
                for (is_kept, levels) in is_kept.iter_mut().zip(&about.levels) {
                    *is_kept |= levels.is_some();
                }
                for row in points.iter_rows() {
                    for (is_kept, value) in is_kept.iter_mut().zip(row) {
                        *is_kept |= *value != 0.0;
                    }
                }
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

/// The objects with their features rearranged. `order` gives the old position of each new feature, or `None` for
/// one that is 0 throughout.
fn in_order(objects: Objects, order: &[Option<usize>], cx: &Context) -> Result<Objects> {
    Ok(match objects {
        Objects::Points(points) => Objects::Points(columns_in_order(&points, order, cx)?),
        Objects::Sets(sets) => {
            let sets = sets.iter().map(|points| columns_in_order(points, order, cx));
            Objects::Sets(sets.collect::<Result<_>>()?)
        }
        Objects::Sparse(table) => {
            let mut places = vec![None; table.shape().1];
            for (place, source) in order.iter().enumerate() {
                if let Some(k) = *source {
                    places[k] = Some(place);
                }
            }
            Objects::Sparse(table.with_columns_at(&places, order.len())?)
        }
        other => other,
    })
}

fn columns_in_order(points: &Matrix, order: &[Option<usize>], cx: &Context) -> Result<Matrix> {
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

/// Gives each category the reference's codes. A level that it lacks gets −1, which equals none of them.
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
        // A column of dates is a category if it was declared one, or if some of its cells are no dates.
        let dates = known
            .iter()
            .zip(0..)
            .filter_map(|(level, code)| Some((days_of(level)?.to_string(), code)));
        let codes: HashMap<String, usize> = dates.chain(known.iter().cloned().zip(0..)).collect();
        for i in 0..points.rows() {
            let value = points[(i, k)];
            if !value.is_nan() {
                let level = match new_levels {
                    Some(new_levels) => new_levels[value as usize].clone(),
                    None => value.to_string(),
                };
                if reference.is_ordered(k) && !codes.contains_key(&level) {
                    let error =
                        invalid_data!("{level:?} has no place in the order {}", known.join(", "));
                    return Err(error.or("correct it").at_object(i).at_feature(k));
                }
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
    let Some((names, wanted)) = differing_names(description, reference) else { return Ok(None) };
    if let Objects::Series(_) = objects {
        require_same_times(names, wanted, &reference.name)?;
        return Ok(None);
    }
    let as_zero = || settings::ABSENT.to("zero").after("if what one side lacks is 0 there, give");
    let order = match_names(names, wanted)?;

    let is_category = |k: usize| reference.levels.get(k).is_some_and(Option::is_some);
    let fills_with_zeros = description.absent_is_zero || description.takes_absent_as_zero;
    let may_be_absent = |k: usize| fills_with_zeros && !is_category(k);
    if let Some(k) = (0..order.len()).find(|&k| order[k].is_none() && !may_be_absent(k)) {
        let error = invalid_data!("it lacks the feature {:?} of {}", wanted[k], reference.name);
        let error = error.or("add that column");
        return Err(if description.takes_absent_as_zero { error } else { error.or(as_zero()) });
    }

    let used: HashSet<&usize> = order.iter().flatten().collect();
    if let Some(k) = (0..names.len()).find(|k| !used.contains(k)) {
        let name = &names[k];
        let mut error = invalid_data!("its column {name:?} is no feature of {}", reference.name)
            .or(settings::DROP.after("leave it out with"));
        let may_hold_ids = !description.absent_is_zero && !matches!(objects, Objects::Sparse(_));
        if may_hold_ids {
            error = error.or(settings::IDS.to(name).then("if it holds the ids"));
        }
        return Err(error.or(as_zero()));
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
    if shared.is_empty() {
        return Ok(());
    }
    // `day1` is named like `Day 30`.
    let stem = |name: &String| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let stems: HashSet<String> = wanted.iter().map(stem).collect();
    match names.iter().find(|name| !stems.contains(&stem(name))) {
        Some(name) => Err(invalid_data!("its column {name:?} is none of the times of {reference}")
            .or("name it like them")
            .or(settings::DROP.after("leave it out with"))),
        None => Ok(()),
    }
}
