//! The division of the columns into *cells*, each of which is rounded about a centre of its own.
//!
//! Rounding cannot tell apart points that are far closer to each other than to their centre. So a *ball* that is
//! small beside its distance from the centre, and holds several points of a sample, becomes a cell, and is
//! divided in turn. Points without tight clusters stay in one cell.

use sch_base::random::Random;
use sch_base::resources::parallel;
use sch_base::vectors::squared_distance;
use sch_base::{Context, Matrix, Result};

use crate::points::passes::{ROWS_AHEAD, centre_of, fetch_row, rows_of_a_job};
use crate::points::search::Problem;

/// The most points of a sample. It shows nearly every cluster that has a fortieth of all the points.
const MOST_SAMPLED: usize = 256;
/// A sample has at most one of so many points, which keeps the cells large enough to fill panels.
const POINTS_PER_SAMPLED: usize = 64;
/// A ball becomes a cell if it holds so many points of the sample.
const FEWEST_IN_A_BALL: usize = 3;
/// The squared radius of a ball, as a share of its squared distance from the centre. Clusters that are looser
/// than this are screened well with thousands of features.
const TIGHT: f64 = 1.0 / 64.0;
/// The squared radius then grows by this factor, to take in the fringe of its cluster.
const FRINGE: f64 = 2.0;
/// How deep clusters may be nested.
const MOST_LEVELS: usize = 3;
/// The features that are summed before a pair may be found too far apart.
const FEATURES_AT_ONCE: usize = 16;

pub(super) struct Cell {
    pub centre: Vec<f64>,
    /// Its columns, in their order.
    pub members: Vec<usize>,
}

/// The cells. They leave out the copies of a point that would lose every tie.
pub(super) fn cells_of(problem: &Problem<'_>, cx: &Context) -> Result<Vec<Cell>> {
    divided(problem, Vec::from_iter(0..problem.columns.rows()), MOST_LEVELS, cx)
}

fn divided(
    problem: &Problem<'_>,
    members: Vec<usize>,
    levels: usize,
    cx: &Context,
) -> Result<Vec<Cell>> {
    let centre = centre_of(problem.columns, members.len(), &|place| members[place]);
    let balls = match levels {
        0 => Vec::new(),
        _ => problem.isa.apart(
            #[inline(always)]
            || crowded_balls(&sample_of(problem.columns, &members), &centre),
        ),
    };
    if balls.is_empty() {
        return Ok(vec![Cell { centre, members }]);
    }

    let mut inside = vec![Vec::new(); balls.len()];
    let mut outside = Vec::new();
    for (&member, ball) in members.iter().zip(first_balls(problem, &members, &balls, cx)?) {
        ball.map_or(&mut outside, |ball| &mut inside[ball]).push(member);
    }
    let mut cells = vec![Cell { centre, members: outside }];
    for (ball, mut members) in balls.into_iter().zip(inside) {
        if ball.squared_radius == 0.0 {
            if !problem.wanted.has_all_ties {
                members.truncate(problem.wanted.count);
            }
            cells.push(Cell { centre: ball.centre, members });
        } else if !members.is_empty() {
            cells.extend(divided(problem, members, levels - 1, cx)?);
        }
    }
    cells.retain(|cell| !cell.members.is_empty());
    Ok(cells)
}

struct Ball {
    centre: Vec<f64>,
    /// It is 0 for the copies of one point.
    squared_radius: f64,
}

/// A random point from each of some runs of the members. Even steps could fall in with a period of the rows.
fn sample_of(points: &Matrix, members: &[usize]) -> Vec<Vec<f64>> {
    let run = (members.len() / MOST_SAMPLED).max(POINTS_PER_SAMPLED);
    let mut random = Random::new(0);
    let sampled = members.chunks_exact(run).map(|run| run[random.index(run.len())]);
    sampled.map(|member| points.numbers_of_row(member).to_vec()).collect()
}

/// Each point of the sample that is in no ball yet is tried as the centre of another.
#[inline(always)]
fn crowded_balls(sample: &[Vec<f64>], centre: &[f64]) -> Vec<Ball> {
    let mut balls = Vec::new();
    let mut left = Vec::from_iter(sample);
    while let Some(point) = left.pop() {
        let tight = TIGHT * squared_distance(point, centre);
        let mut close = 1;
        let mut copies = 1;
        for other in &left {
            if are_within(point, other, tight) {
                close += 1;
                copies += usize::from(point == *other);
            }
        }
        if close >= FEWEST_IN_A_BALL {
            let squared_radius = if copies >= FEWEST_IN_A_BALL { 0.0 } else { FRINGE * tight };
            left.retain(|other| !are_within(point, other, squared_radius));
            balls.push(Ball { centre: point.clone(), squared_radius });
        }
    }
    balls
}

/// For each member, the first ball that holds it.
fn first_balls(
    problem: &Problem<'_>,
    members: &[usize],
    balls: &[Ball],
    cx: &Context,
) -> Result<Vec<Option<usize>>> {
    let mut found = vec![None; members.len()];
    let step = rows_of_a_job((members.len(), problem.columns.columns()), cx);
    parallel::for_each(
        cx,
        members.chunks(step).zip(found.chunks_mut(step)),
        |(members, found)| {
            let mut buffer = Vec::new();
            problem.isa.apart(
                #[inline(always)]
                || {
                    for (place, (&member, found)) in members.iter().zip(found).enumerate() {
                        fetch_row(
                            problem.columns,
                            members.get(place + ROWS_AHEAD).copied(),
                            problem.isa,
                        );
                        let point = problem.columns.numbers_of_row(member).read(&mut buffer);
                        for (index, ball) in balls.iter().enumerate() {
                            if are_within(point, &ball.centre, ball.squared_radius) {
                                *found = Some(index);
                                break;
                            }
                        }
                    }
                },
            );
            Ok(())
        },
    )?;
    Ok(found)
}

/// Whether the squared distance is at most this. For most pairs, a few features show that it is not.
#[inline(always)]
fn are_within(x: &[f64], y: &[f64], limit: f64) -> bool {
    let (x_groups, x_rest) = x.as_chunks::<FEATURES_AT_ONCE>();
    let (y_groups, y_rest) = y.as_chunks::<FEATURES_AT_ONCE>();
    let mut sum = 0.0;
    for (x, y) in x_groups.iter().zip(y_groups) {
        sum += squared_distance(x, y);
        if sum > limit {
            return false;
        }
    }
    sum + squared_distance(x_rest, y_rest) <= limit
}
