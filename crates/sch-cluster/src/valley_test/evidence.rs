//! The evidence that the density falls between clusters.
//!
//! The points in a cylinder about the line through two centres are projected on that line. A cylinder is
//! convex, so if the points come from one log-concave density, such as a Gaussian, a uniform or an
//! exponential one, their projections have a single mode (Prékopa's theorem). A valley is a window between
//! the centres that holds fewer points for its width than a window about each centre does. Its evidence is
//! the log likelihood ratio against equal densities, on the side where that is weaker.

use sch_base::vectors::squared_distance;

use super::partition::Partition;

/// The bins between the two centres.
const BINS: usize = 16;
/// The bins beyond each centre.
const MARGIN: usize = 6;
/// The half widths, in bins, of the windows about a centre.
const PEAK_RADII: [usize; 4] = [1, 2, 4, MARGIN];
/// A narrower valley could be the step between two values of a rounded feature.
const LEAST_WIDTH: usize = 3;
/// A valley has at most this share of the density at either centre. A cloud that is merely bent piles up
/// at the ends of a chord, but by less. Two equal Gaussian clusters reach it 3.5 deviations apart.
const DEPTH: f64 = 0.5;
/// The share of the members of the two clusters, and of any between them, that the cylinder holds.
const CYLINDER_SHARE: f64 = 0.95;
/// On a single axis, the distances from the line are only rounding errors. The cylinder's squared radius is
/// widened by this share of the squared distance between the centres, so that it holds them all.
const RADIUS_ROUNDING: f64 = 1e-9;
/// All the bins.
const ALL_BINS: usize = BINS + 2 * MARGIN;

/// The strongest evidence that some cluster is cut off from every larger one, or 0. A few outliers are too
/// few to give any, and they cannot link two larger clusters either. Only clusters of `least_size` count.
pub(super) fn of_valley(partition: &Partition<'_>, least_size: usize) -> f64 {
    let mut by_size = Vec::from_iter(0..partition.count());
    by_size.retain(|&cluster| partition.sizes[cluster] >= least_size);
    by_size.sort_by_key(|&cluster| std::cmp::Reverse(partition.sizes[cluster]));
    let mut strongest = 0.0f64;
    for (rank, &cluster) in by_size.iter().enumerate().skip(1) {
        let mut weakest = f64::INFINITY;
        for &larger in &by_size[..rank] {
            weakest = weakest.min(Profile::between(partition, cluster, larger).best_valley());
            if weakest <= strongest {
                break;
            }
        }
        strongest = strongest.max(weakest);
    }
    strongest
}

/// The numbers of points before each edge of the bins. The centres are at `MARGIN` and `MARGIN + BINS`.
struct Profile([f64; ALL_BINS + 1]);

/// Some adjacent bins.
#[derive(Clone, Copy)]
struct Window {
    points: f64,
    width: f64,
}

impl Profile {
    fn between(partition: &Partition<'_>, from: usize, to: usize) -> Self {
        let span = squared_distance(&partition.centres[from], &partition.centres[to]);
        // For each point, how far along the line it is, from 0 to 1, and its squared distance from it.
        let to_centres = partition.squared[from].iter().zip(&partition.squared[to]);
        let placed = to_centres.map(|(to_start, to_end)| {
            let along = (to_start - to_end + span) / (2.0 * span);
            (along, to_start - along * along * span)
        });
        // A bent cloud leaves the line, so the cylinder also takes in the clusters on the way: those whose
        // centres lie in the ball that has the two for a diameter.
        let is_on_the_way = |centre: &Vec<f64>| {
            let to_ends = [from, to].map(|end| squared_distance(centre, &partition.centres[end]));
            to_ends[0] + to_ends[1] <= span
        };
        let is_held = Vec::from_iter(partition.centres.iter().map(is_on_the_way));
        let members = placed.clone().zip(&partition.clusters);
        let members = members.filter(|(_, cluster)| is_held[**cluster]);
        let mut offsets = Vec::from_iter(members.map(|((_, offset), _)| offset));
        let quantile = (CYLINDER_SHARE * offsets.len() as f64) as usize;
        let (_, widest_held, _) = offsets.select_nth_unstable_by(quantile, f64::total_cmp);
        let squared_radius = *widest_held + RADIUS_ROUNDING * span;

        let mut counts = [0.0; ALL_BINS + 1];
        for (along, offset) in placed {
            let place = along * BINS as f64 + MARGIN as f64;
            if offset <= squared_radius && (0.0..ALL_BINS as f64).contains(&place) {
                counts[place as usize + 1] += 1.0;
            }
        }
        for edge in 1..counts.len() {
            counts[edge] += counts[edge - 1];
        }
        Self(counts)
    }

    fn window(&self, start: usize, end: usize) -> Window {
        Window { points: self.0[end] - self.0[start], width: (end - start) as f64 }
    }

    /// The strongest evidence of any window between the centres.
    fn best_valley(&self) -> f64 {
        let mut best = 0.0f64;
        for start in 1..BINS {
            for end in start + LEAST_WIDTH..BINS {
                let valley = self.window(MARGIN + start, MARGIN + end);
                let first = self.against_peak(valley, MARGIN, start);
                if first > best {
                    let second = self.against_peak(valley, MARGIN + BINS, BINS - end);
                    best = best.max(first.min(second));
                }
            }
        }
        best
    }

    /// The best evidence from the windows about a centre that end within `room` bins of it.
    fn against_peak(&self, valley: Window, centre: usize, room: usize) -> f64 {
        let radii = PEAK_RADII.into_iter().filter(|radius| *radius <= room);
        let peaks = radii.map(|radius| self.window(centre - radius, centre + radius));
        peaks.map(|peak| log_likelihood_ratio(peak, valley)).fold(0.0, f64::max)
    }
}

/// The log likelihood ratio of two Poisson counts, with a density each against one for both. It is 0 if the valley
/// is shallow.
fn log_likelihood_ratio(peak: Window, valley: Window) -> f64 {
    if valley.points / valley.width >= DEPTH * peak.points / peak.width {
        return 0.0;
    }
    let pooled = (peak.points + valley.points) / (peak.width + valley.width);
    let term = |Window { points, width }| {
        if points > 0.0 { points * (points / (pooled * width)).ln() } else { 0.0 }
    };
    term(peak) + term(valley)
}
