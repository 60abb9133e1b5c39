//! Seeded inputs that are full of ties and duplicates, and naive arithmetic to check results with.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Rows on a lattice that is anything from two values wide to nearly continuous, in a few clumps.
    pub fn rows(&mut self, rows: usize, dims: usize) -> Vec<f64> {
        let (width, clumps) = (self.pick(&[2, 3, 7, 40, 100_000]), self.pick(&[1, 1, 2, 5]));
        let mut values = Vec::new();
        for _ in 0..rows {
            let offset = self.below(clumps).min(self.below(clumps)) * 4 * width;
            values.extend((0..dims).map(|_| (offset + self.below(width)) as f64 * 0.25));
        }
        values
    }
}

pub fn squared(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The mean of each group's rows.
pub fn means(values: &[f64], dims: usize, labels: &[u32], k: usize) -> Vec<f64> {
    let (mut sums, mut sizes) = (vec![0.0; k * dims], vec![0.0; k]);
    for (row, &label) in values.chunks(dims).zip(labels) {
        sizes[label as usize] += 1.0;
        sums[label as usize * dims..].iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
    }
    sums.iter().enumerate().map(|(index, sum)| sum / sizes[index / dims]).collect()
}
