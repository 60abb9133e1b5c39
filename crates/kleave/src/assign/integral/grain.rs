//! Rounds masses to a coarse unit. Among many groups, exact ones leave slivers of units on most
//! boundaries, and every path carries only the least sliver on its way.

use crate::assign::transport::MANY_GROUPS;
use crate::problem::{Limits, Problem};

#[derive(Clone, Copy)]
pub(super) struct Grain {
    size: i64,
    /// What rounding has left out so far. Units that follow each other lie close together, so carrying
    /// it on keeps the mass of every region right.
    carry: i64,
}

impl Grain {
    /// Small against what rounding the units to whole ones will upset.
    pub fn of(problem: &Problem, load: usize) -> Option<Self> {
        let (k, units) = (problem.k() as f64, problem.units.count() as f64);
        let mean = problem.units.total(load) as f64 / units;
        let size = (mean * (k / units).sqrt().min(0.5)) as i64;
        let has_several = (0..problem.units.len()).any(|unit| problem.units.loads(unit)[load] > 1);
        (problem.k() > MANY_GROUPS && size > 1 && has_several).then_some(Self { size, carry: 0 })
    }

    pub fn round(&mut self, mass: i64) -> i64 {
        let rounded = (mass + self.carry + self.size / 2).div_euclid(self.size) * self.size;
        self.carry += mass - rounded;
        rounded
    }

    /// Limits that leave whole grains of room beyond what is `held`, and as many in all as before.
    pub fn limits(self, limits: &Limits, held: &[i64]) -> Limits {
        let [min, mut max] = [&limits.min, &limits.max].map(|sizes| {
            let mut grain = Self { carry: 0, ..self };
            Vec::from_iter(sizes.iter().zip(held).map(|(size, held)| held + grain.round(size - held)))
        });
        max.iter_mut().zip(&min).for_each(|(max, &min)| *max = min.max(*max));
        Limits { min, max }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Random;

    #[test]
    fn every_run_of_rounded_masses_is_within_a_grain_of_its_true_total() {
        let random = &mut Random::new(0, 0);
        for size in [2, 7, 64] {
            let (mut grain, mut errors) = (Grain { size, carry: 0 }, Vec::new());
            for mass in (0..200).map(|_| [1, 1, 3, 100][random.below(4)]) {
                let rounded = grain.round(mass);
                assert!(rounded >= 0 && rounded % size == 0);
                errors.push(rounded - mass);
            }
            let mut runs = (1..200).flat_map(|length| errors.windows(length));
            assert!(runs.all(|run| run.iter().sum::<i64>().abs() < size));
        }
    }
}
