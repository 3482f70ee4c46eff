//! An order of visits in which neighbours are far apart.

/// Steps round `0..count` by about `count/φ²`, where φ is the golden ratio.
///
/// Neighbouring bins, such as pixels, tend to want the same change of plan. Taking them in turn
/// needs half as many pivots again.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    count: usize,
    step: usize,
}

impl Stride {
    pub fn new(count: usize) -> Self {
        let mut step = count * 382 / 1000 + 1;
        while greatest_common_divisor(count, step) != 1 {
            step += 1;
        }
        Self { count, step }
    }

    /// Each index once.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let mut index = 0;
        (0..self.count).map(move |_| {
            let next = index + self.step;
            std::mem::replace(&mut index, if next < self.count { next } else { next - self.count })
        })
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
