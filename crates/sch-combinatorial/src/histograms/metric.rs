//! The test of the triangle inequality on ground costs.

use sch_base::Matrix;
use sch_base::simd::{Isa, Routine, Simd};

/// How many rows share each pass over another, which keeps the test from waiting for memory.
const STRIP: usize = 4;

/// Whether no detour between two bins of a symmetric matrix is cheaper, beyond rounding, than the
/// direct way. It takes `bins³/2` steps, unless it finds one.
pub(super) fn has_no_shortcut(isa: Isa, ground: &Matrix) -> bool {
    isa.run(Test(ground))
}

struct Test<'a>(&'a Matrix);

impl Routine for Test<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let ground = self.0;
        let bins = self.0.rows();
        let whole = bins - bins % S::LANES;
        for first in (0..bins).step_by(STRIP) {
            let strip: [&[f64]; STRIP] =
                std::array::from_fn(|k| ground.row((first + k).min(bins - 1)));
            for end in first..bins {
                let onward = ground.row(end);
                let mut detours = [simd.splat(f64::INFINITY); STRIP];
                let [a, b, c, d] = strip.map(|row| row.chunks_exact(S::LANES));
                let legs = onward.chunks_exact(S::LANES).zip(a).zip(b).zip(c).zip(d);
                for ((((onward, a), b), c), d) in legs {
                    for (detour, first_legs) in detours.iter_mut().zip([a, b, c, d]) {
                        *detour = (simd.load(first_legs) + simd.load(onward)).min(*detour);
                    }
                }
                for (detours, row) in detours.iter().zip(strip) {
                    if is_shortcut(row[end], detours.view(), &row[whole..], &onward[whole..]) {
                        return false;
                    }
                }
            }
        }
        true
    }
}

/// Whether one of the detours, or a sum of the two legs, is below the direct cost.
fn is_shortcut(direct: f64, detours: &[f64], first_legs: &[f64], second_legs: &[f64]) -> bool {
    let others = first_legs.iter().zip(second_legs).map(|(first, second)| first + second);
    detours.iter().copied().chain(others).any(|detour| detour * (1.0 + 4.0 * f64::EPSILON) < direct)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_shortcut_is_found_wherever_it_is() {
        let bins = 11;
        for isa in Isa::all() {
            let line = Matrix::from_fn(bins, bins, |i, j| 0.1 * i.abs_diff(j) as f64);
            assert!(has_no_shortcut(isa, &line));
            for (i, via, j) in
                (0..bins.pow(3)).map(|k| (k / bins / bins, k / bins % bins, k % bins))
            {
                let mut ground = Matrix::from_fn(bins, bins, |i, j| f64::from(i != j));
                for end in [i, j].into_iter().filter(|end| *end != via) {
                    ground[(end, via)] = 0.4;
                    ground[(via, end)] = 0.4;
                }
                assert_eq!(has_no_shortcut(isa, &ground), i == j || i == via || j == via);
            }
        }
    }
}
