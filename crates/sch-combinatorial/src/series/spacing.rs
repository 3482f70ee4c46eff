//! The median distance between points, from which GAK takes its default `σ`.

use sch_base::vectors::squared_distance;

/// The median of the distances above 0, if there is one.
pub(super) fn median_distance(points: &[&[f64]]) -> Option<f64> {
    let Candidates { mut squares, smaller, count } =
        if points.first()?.len() == 1 { on_a_line(points.concat()) } else { all_pairs(points) };
    if count == 0 {
        return None;
    }
    let middle = count / 2 - smaller;
    let (below, &mut upper, _) = squares.select_nth_unstable(middle);
    let lower = if count % 2 == 0 { *below.iter().max()? } else { upper };
    Some(0.5 * (f64::from_bits(upper).sqrt() + f64::from_bits(lower).sqrt()))
}

/// Some of `count` squared distances above 0, among them the one or two in the middle.
struct Candidates {
    /// Positive numbers are in the order of their bits, which compare faster.
    squares: Vec<u64>,
    /// How many were left out for being smaller than these.
    smaller: usize,
    count: usize,
}

fn all_pairs(points: &[&[f64]]) -> Candidates {
    let mut squares = Vec::with_capacity(points.len().pow(2) / 2);
    for (i, x) in points.iter().enumerate() {
        squares.extend(points[..i].iter().map(|y| squared_distance(x, y).to_bits()));
    }
    squares.retain(|bits| *bits > 0);
    Candidates { smaller: 0, count: squares.len(), squares }
}

/// On a sorted line, one pass counts the pairs within a limit, so bisection can close in on the middle.
fn on_a_line(mut line: Vec<f64>) -> Candidates {
    const MOST_BISECTIONS: usize = 30;
    line.sort_unstable_by(f64::total_cmp);
    let line = &line[..];
    let n = line.len();
    let square = |i: usize, j: usize| (line[i] - line[j]) * (line[i] - line[j]);
    // For each point, the first point whose squared distance from it is within the limit.
    let firsts = |limit: f64| {
        (0..n).scan(0, move |j, i| {
            while square(i, *j) > limit {
                *j += 1;
            }
            Some(*j)
        })
    };
    let within = |limit: f64| firsts(limit).enumerate().map(|(i, j)| i - j).sum::<usize>();
    let zeros = within(0.0);
    let count = n * (n - 1) / 2 - zeros;
    let mut low = 0.0;
    let mut smaller = 0;
    let mut high = square(n - 1, 0);
    let mut up_to_high = count;
    for _ in 0..MOST_BISECTIONS {
        if up_to_high - smaller <= 2 * n {
            break;
        }
        let limit = (0.5 * (f64::sqrt(low) + high.sqrt())).powi(2).clamp(low, high);
        let found = within(limit) - zeros;
        if found <= (count - 1) / 2 {
            low = limit;
            smaller = found;
        } else if found > count / 2 {
            high = limit;
            up_to_high = found;
        } else {
            break;
        }
    }
    let mut squares = Vec::with_capacity(up_to_high - smaller);
    for (i, (start, end)) in firsts(high).zip(firsts(low)).enumerate() {
        squares.extend((start..end).map(|j| square(i, j).to_bits()));
    }
    Candidates { squares, smaller, count }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    fn by_sorting(points: &[&[f64]]) -> Option<f64> {
        let pairs = (0..points.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let distances = pairs.map(|(i, j)| squared_distance(points[i], points[j]).sqrt());
        let mut all = Vec::from_iter(distances.filter(|distance| *distance > 0.0));
        all.sort_by(f64::total_cmp);
        Some(0.5 * (all.get(all.len() / 2)? + all[(all.len() - 1) / 2]))
    }

    #[test]
    fn it_equals_the_middle_of_the_sorted_distances() {
        let mut random = Random::new(0);
        let shapes: [fn(f64) -> f64; 6] =
            [|x| x, f64::round, f64::signum, |_| 1.0, |x| (40.0 * x).exp(), |x| 1e-162 * x];
        for (count, shape) in (0..90).flat_map(|count| shapes.map(|shape| (count, shape))) {
            for channels in [1, 2] {
                let values = Vec::from_iter((0..count * channels).map(|_| shape(random.normal())));
                let points = Vec::from_iter(values.chunks(channels));
                assert_eq!(median_distance(&points), by_sorting(&points), "{values:?}");
            }
        }
    }
}
