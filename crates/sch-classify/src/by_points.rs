//! Scoring new points by their coordinates, without their distances to the fitted ones.
//!
//! That is possible if the squared distances are those of points, and are not transformed. All points are counted from
//! one amid the fitted ones, which keeps their digits however far they are from the origin.

use std::array::from_fn;
use std::sync::OnceLock;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Isa, MOST_LANES, Routine, Simd};
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data, unrolled};
use sch_core::PointSpace;
use sch_core::internal::linalg::{View, add_product, write_product};

use crate::strips::{Centring, STRIP, job_height, share_of_a_thread, strips};

/// The points whose median is the origin, which any point amid them serves.
const PROBES: usize = 15;

/// Gives the fitted points.
pub(crate) type FittedPoints<'a> = dyn Fn() -> Result<PointSpace> + 'a;

/// A rule in terms of coordinates.
#[derive(Clone, Debug)]
pub(crate) struct PointRule {
    origin: Vec<f64>,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    /// A column of slopes and an intercept for each score.
    Affine { slopes: Matrix, intercepts: Vec<f64> },
    /// Minus the squared distance to each centre.
    Nearness(Centres),
}

#[derive(Clone, Debug)]
struct Centres {
    count: usize,
    /// A column for each, and columns of zeros that fill the last vector.
    table: Matrix,
}

impl PointRule {
    /// The scores `offsets + Σ αⱼ|x − yⱼ|²`, with a row of loadings `α` for each. Those of ridge sum to 0, so that
    /// only `Σ αⱼ|yⱼ|² − 2x′Σ αⱼyⱼ` is left.
    pub fn affine(
        loadings: &Matrix,
        offsets: &[f64],
        fitted: &Matrix,
        cx: &Context,
    ) -> Result<Self> {
        let (n, width) = fitted.shape();
        let count = offsets.len();
        afford(cx, 2.0 * n as f64 * (width * count) as f64, "summing up the fitted objects", "")?;
        let cx = &sharing(cx, 0.0, ((STRIP + count) * (width + 1)) as f64);
        let origin = amid(fitted);
        let parts = parallel::map(cx, blocks(n, share_of_a_thread(n, width, cx)), |share| {
            let mut sums = Matrix::zeros(count, width)?;
            let mut of_squares = vec![0.0; count];
            let mut centring = Centring::new(&origin);
            for objects in strips(share) {
                let points = centring.of(fitted, objects.clone());
                let squares = Vec::from_iter(points.chunks(width).map(|point| dot(point, point)));
                for (sum, row) in of_squares.iter_mut().zip(loadings.iter_rows()) {
                    *sum += dot(&row[objects.clone()], &squares);
                }
                let points = View::new(points, objects.len(), width);
                add_product(&mut sums, 1.0, View::of(loadings).columns(objects), points, None)?;
            }
            Ok((sums, of_squares))
        })?;
        let mut slopes = Matrix::zeros(count, width)?;
        let mut intercepts = offsets.to_vec();
        for (sums, of_squares) in &parts {
            add_scaled(slopes.as_mut_slice(), -2.0, sums.as_slice());
            add_scaled(&mut intercepts, 1.0, of_squares);
        }
        Ok(Self { origin, form: Form::Affine { slopes: slopes.transposed(), intercepts } })
    }

    /// Minus the squared distances to some centres, which are counted from the `origin`.
    pub fn nearness(origin: &[f64], centres: &Matrix) -> Self {
        let (count, width) = centres.shape();
        let entry = |feature: usize, k: usize| if k < count { centres[(k, feature)] } else { 0.0 };
        let table = Matrix::from_fn(width, count.next_multiple_of(MOST_LANES), entry);
        Self { origin: origin.to_vec(), form: Form::Nearness(Centres { count, table }) }
    }

    /// A row of scores for each point.
    pub fn scores(&self, points: &Matrix, cx: &Context) -> Result<Matrix> {
        let (n, width) = points.shape();
        if width != self.origin.len() {
            let expected = self.origin.len();
            return Err(invalid_data!("the points have {width} coordinates, and not {expected}"));
        }
        let count = match &self.form {
            Form::Affine { intercepts, .. } => intercepts.len(),
            Form::Nearness(centres) => centres.count,
        };
        let what = format_args!("{count} scores for each of {n} objects");
        let mut scores = cx.matrix((n, count), what, "take fewer objects at a time")?;
        afford(cx, 2.0 * n as f64 * (width * count) as f64, what, "")?;
        let cx = &sharing(cx, 0.0, (STRIP * width) as f64);
        let height = job_height(n, width * count, cx);
        let jobs = blocks(n, height).zip(scores.as_mut_slice().chunks_mut(height * count));
        parallel::for_each(cx, jobs, |(objects, scores)| {
            let mut centring = Centring::new(&self.origin);
            for (rows, scores) in strips(objects).zip(scores.chunks_mut(STRIP * count)) {
                self.form.write(centring.of(points, rows), width, scores);
            }
            Ok(())
        })?;
        Ok(scores.into_inner())
    }
}

impl Form {
    fn write(&self, points: &[f64], width: usize, scores: &mut [f64]) {
        match self {
            Self::Affine { slopes, intercepts } => {
                let points = View::new(points, points.len() / width, width);
                write_product(scores, points, View::of(slopes));
                for (score, intercept) in scores.iter_mut().zip(intercepts.iter().cycle()) {
                    *score += intercept;
                }
            }
            Self::Nearness(centres) => Isa::detect().run(Nearness { points, centres, scores }),
        }
    }
}

/// Writes minus the squared distances from points to centres. The centres lie in the lanes.
struct Nearness<'a> {
    points: &'a [f64],
    centres: &'a Centres,
    scores: &'a mut [f64],
}

impl Routine for Nearness<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        /// The points that go side by side, so that no addition waits for the one before it.
        const BAND: usize = 4;
        let Centres { count, table } = self.centres;
        let (width, stride) = table.shape();
        let bands = self.points.chunks(BAND * width).zip(self.scores.chunks_mut(BAND * count));
        for (points, scores) in bands {
            // A short band repeats its last point.
            let band: [&[f64]; BAND] =
                from_fn(|k| &points[(k * width).min(points.len() - width)..][..width]);
            for columns in blocks(*count, S::LANES) {
                let mut sums = [simd.splat(0.0); BAND];
                for (feature, row) in (0..width).zip(table.as_slice().chunks_exact(stride)) {
                    let centres = simd.load(&row[columns.start..]);
                    unrolled!(k in 0..BAND => {
                        let difference = simd.splat(band[k][feature]) - centres;
                        sums[k] = difference.mul_add(difference, sums[k]);
                    });
                }
                for (row, sums) in scores.chunks_mut(*count).zip(sums) {
                    for (score, sum) in row[columns.clone()].iter_mut().zip(sums.view::<f64>()) {
                        *score = -sum;
                    }
                }
            }
        }
    }
}

/// The median of each coordinate, among evenly spaced points.
fn amid(points: &Matrix) -> Vec<f64> {
    let median = |k: usize| {
        let mut values: [f64; PROBES] =
            from_fn(|probe| points[(probe * points.rows() / PROBES, k)]);
        *values.select_nth_unstable_by(PROBES / 2, f64::total_cmp).1
    };
    (0..points.columns()).map(median).collect()
}

/// The rule in a cache, which is made from the fitted points if it is not there.
pub(crate) fn cached<'a>(
    cache: &'a OnceLock<PointRule>,
    fitted: &FittedPoints<'_>,
    objects: usize,
    make: impl FnOnce(&Matrix) -> Result<PointRule>,
) -> Result<&'a PointRule> {
    if let Some(rule) = cache.get() {
        return Ok(rule);
    }
    let space = fitted()?;
    let points = space.coordinates().filter(|points| points.rows() == objects);
    let rule = make(points.ok_or_else(|| invalid_data!("these are not the fitted points"))?)?;
    Ok(cache.get_or_init(|| rule))
}
