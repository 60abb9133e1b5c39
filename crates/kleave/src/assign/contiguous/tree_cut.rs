//! Dividing connected units in two by cutting a random spanning tree, so that both parts are connected.
//! This is the recombination move of DeFord, Duchin and Solomon (2021), with every cut of the tree priced.

use super::regions::{Regions, STRAIN_UNIT, strain_of};
use crate::numeric::Random;
use crate::space::Sets;

/// The terms on which plans are compared: their energy is cost plus pressure times strain plus prices.
pub(super) struct Terms {
    /// The cost that one unit of strain is worth.
    pub pressure: f64,
    /// A move that is worse by this much is half as likely to be taken.
    pub temperature: f64,
    /// For each group and load, what an average unit pays to be in it.
    pub prices: Vec<f64>,
}

/// Working space, reused from cut to cut. Units go by their place in `units`.
#[derive(Default)]
pub(super) struct Cutter {
    units: Vec<u32>,
    places: Vec<u32>,
    inner: Vec<[u32; 2]>,
    crossing: Vec<[u32; 2]>,
    sets: Sets,
    degrees: Vec<u32>,
    /// The XOR of a unit's neighbours in the tree, which is its parent once its children are gone.
    parents: Vec<u32>,
    /// Every unit but the root, children before parents.
    order: Vec<u32>,
    /// For each branch: its weight, what it pays in the first group over the second, its weighted sum of
    /// positions, and its loads.
    sums: Vec<f64>,
}

impl Cutter {
    /// Draws a tree over two linked groups, or one group named twice, and returns the units and links
    /// handled. A `loyal` tree joins the groups by one link, so that its cuts move one branch.
    pub fn draw(&mut self, regions: &Regions, [a, b]: [u32; 2], loyal: bool, random: &mut Random) -> usize {
        self.units.clear();
        self.units.extend(regions.members(a));
        if a != b {
            self.units.extend(regions.members(b));
        }
        self.places.resize(regions.links.nodes(), 0);
        (0..).zip(&self.units).for_each(|(place, &unit)| self.places[unit as usize] = place);
        self.inner.clear();
        self.crossing.clear();
        for (place, &unit) in (0..).zip(&self.units) {
            let own = regions.label(unit);
            for &other in regions.links.of(unit).iter().take_while(|&&other| other < unit) {
                let (label, link) = (regions.label(other), [place, self.places[other as usize]]);
                if label == a || label == b {
                    if loyal && label != own { &mut self.crossing } else { &mut self.inner }.push(link);
                }
            }
        }
        random.shuffle(&mut self.inner);
        self.inner.extend(self.crossing.get(random.below(self.crossing.len())));
        self.span();
        self.units.len() + self.inner.len() / 2
    }

    /// Takes each link, in order, that closes no cycle. Then plucks leaves until only the root is left.
    fn span(&mut self) {
        let count = self.units.len();
        self.sets.reset(count);
        for list in [&mut self.degrees, &mut self.parents, &mut self.order] {
            list.clear();
            list.resize(count + 1, 0);
        }
        for &[a, b] in &self.inner {
            let (root_a, root_b) = (self.sets.find(a), self.sets.find(b));
            self.sets.join_roots(root_a, root_b);
            let taken = u32::from(root_a != root_b);
            for (from, to) in [(a, b), (b, a)] {
                self.degrees[from as usize] += taken;
                self.parents[from as usize] ^= to * taken;
            }
        }
        self.degrees[0] += 1;
        let mut queued = 0;
        for place in 1..count {
            self.order[queued] = place as u32;
            queued += usize::from(self.degrees[place] == 1);
        }
        for index in 0..count - 1 {
            let (leaf, parent) = (self.order[index], self.parents[self.order[index] as usize] as usize);
            self.parents[parent] ^= leaf;
            self.degrees[parent] -= 1;
            self.order[queued] = parent as u32;
            queued += usize::from(self.degrees[parent] == 1);
        }
        self.order.truncate(count - 1);
    }

    /// Picks a cut that makes the two `groups`, the likelier the lower its energy. Returns by how much
    /// that is above the energy of the tree's units as they are, and each unit with its new group.
    pub fn cut(
        &mut self,
        regions: &Regions,
        groups: [u32; 2],
        terms: &Terms,
        random: &mut Random,
    ) -> Option<(f64, impl Iterator<Item = (u32, u32)>)> {
        let (units, limits) = (&*regions.problem.units, &regions.problem.limits);
        let (dims, width, origin) = (units.dims, units.width, units.position(self.units[0] as usize));
        let (stride, mut present) = (2 + dims + width, vec![0.0; 2 + dims + width]);
        self.sums.resize(self.units.len() * stride, 0.0);
        for (sum, &unit) in self.sums.chunks_exact_mut(stride).zip(&self.units) {
            let [first, second] = groups.map(|group| regions.terms(unit, group));
            sum[0] = units.all[unit as usize].weight;
            sum[1] = first.0 - second.0 + terms.pressure / STRAIN_UNIT * (first.1 - second.1) as f64;
            for (axis, (x, origin)) in units.position(unit as usize).iter().zip(origin).enumerate() {
                sum[2 + axis] = sum[0] * (x - origin);
            }
            for (load, (&amount, per_unit)) in
                units.loads(unit as usize).iter().zip(&regions.per_unit).enumerate()
            {
                sum[2 + dims + load] = amount as f64 * per_unit;
            }
            if regions.label(unit) == groups[0] {
                present.iter_mut().zip(sum).for_each(|(total, more)| *total += *more);
            }
        }
        for &place in &self.order {
            let (leaf, parent) = (place as usize * stride, self.parents[place as usize] as usize * stride);
            (0..stride).for_each(|index| self.sums[parent + index] += self.sums[leaf + index]);
        }

        let whole = &self.sums[..stride];
        // The energy of two sides, if the first is in the first group and if it is in the second.
        let energies = |side: &[f64]| {
            let (mut shared, mut energies) = (0.0, [side[1], whole[1] - side[1]]);
            if regions.follows_means {
                let (mut lengths, weights) = ([0.0; 2], [side[0], whole[0] - side[0]]);
                for (sum, total) in side[2..2 + dims].iter().zip(&whole[2..]) {
                    lengths = [lengths[0] + sum * sum, lengths[1] + (total - sum) * (total - sum)];
                }
                shared = -lengths[0] / weights[0].max(1e-9 * whole[0] + 1e-300)
                    - lengths[1] / weights[1].max(1e-9 * whole[0] + 1e-300);
            }
            for (load, (limits, per_unit)) in limits.iter().zip(&regions.per_unit).enumerate() {
                let held = [side[2 + dims + load], whole[2 + dims + load] - side[2 + dims + load]];
                for (index, group) in groups.map(|group| group as usize).into_iter().enumerate() {
                    let [least, most] =
                        [limits.min[group], limits.max[group]].map(|limit| limit as f64 * per_unit);
                    for (energy, held) in energies.iter_mut().zip([held[index], held[1 - index]]) {
                        let excess = (least - held).max(held - most).max(0.0);
                        *energy +=
                            terms.pressure * strain_of(excess) + terms.prices[group * width + load] * held;
                    }
                }
            }
            energies.map(|energy| energy + shared)
        };
        let (mut best, mut lowest) = (None, f64::INFINITY);
        for (top, sum) in (0..).zip(self.sums.chunks_exact(stride)).skip(1) {
            let energies = energies(sum);
            let (side, energy) = if energies[0] <= energies[1] { (0, energies[0]) } else { (1, energies[1]) };
            // Luck beyond eight halvings is too rare to be worth a draw.
            if energy - 8.0 * terms.temperature < lowest {
                let lucky = energy - terms.temperature * random.luck();
                if lucky < lowest {
                    (best, lowest) = (Some((energy, top, side)), lucky);
                }
            }
        }
        let (energy, top, side) = best?;
        let rise = energy - energies(&present)[0];
        let labels = &mut self.degrees;
        labels[0] = groups[1 - side];
        for &place in self.order.iter().rev() {
            labels[place as usize] =
                if place == top { groups[side] } else { labels[self.parents[place as usize] as usize] };
        }
        Some((rise, self.units.iter().copied().zip(labels.iter().copied())))
    }
}
