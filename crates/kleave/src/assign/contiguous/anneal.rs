//! Annealing over connected partitions: merge two linked groups, and cut them apart again elsewhere.
//! Size limits are a penalty that rises as the temperature falls.

use super::partition::Partition;
use super::tree_cut::{Cutter, Terms, luck};
use crate::numeric::Random;
use crate::runtime::{Error, Monitor};

/// The terms change this many times in a run.
const STAGES: usize = 64;
/// The temperature when cold and when hottest, as shares of an average group's squared error.
const TEMPERATURES: [f64; 2] = [0.01, 0.3];
/// The same share for a group that misses its limits: by one node when cold, and by its whole size
/// when hottest.
const PRESSURES: [f64; 2] = [0.3, 3.0];

/// How long a run is, and how far it may stray from its start.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    /// The nodes and links to handle.
    pub work: usize,
    /// From 0, which starts cold with the limits all but hard, to 1, which forgets the start.
    pub heat: f64,
    /// Factors on the temperature and on the pressure. Raising both makes squared error count less.
    pub boost: [f64; 2],
}

/// Returns the best partition met on the way.
pub(crate) fn anneal<'a>(
    partition: Partition<'a>,
    schedule: Schedule,
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<Partition<'a>, Error> {
    let (goal, grade) = (partition.goal, partition.grade());
    let group_error = if grade.sse > 0.0 { grade.sse / goal.k() as f64 } else { 1.0 };
    let group_nodes = goal.graph.len() as f64 / goal.k() as f64;
    let standing = (grade.squared_misses, grade.sse);
    let mut walk = Walk {
        best_labels: partition.labels.clone(),
        partition,
        cutter: Cutter::default(),
        standing,
        best: standing,
        changed: Vec::new(),
    };
    let pressures = [PRESSURES[0], (PRESSURES[1] / (group_nodes * group_nodes)).min(PRESSURES[0])];
    for stage in 0..STAGES {
        monitor.proceed()?;
        let hot = schedule.heat * (1.0 - stage as f64 / (STAGES - 1) as f64);
        let between = |[cold, warm]: [f64; 2]| group_error * cold * libm::pow(warm / cold, hot);
        let terms = Terms {
            temperature: between(TEMPERATURES) * schedule.boost[0],
            pressure: between(pressures) * schedule.boost[1],
        };
        while walk.cutter.work < schedule.work.div_ceil(STAGES) * (stage + 1) {
            walk.step(terms, random);
        }
    }
    Ok(Partition::new(goal, walk.best_labels))
}

struct Walk<'a> {
    partition: Partition<'a>,
    cutter: Cutter,
    /// Squared misses, then squared error.
    standing: (i128, f64),
    best: (i128, f64),
    best_labels: Vec<u32>,
    /// The groups that may differ from `best_labels`.
    changed: Vec<u32>,
}

impl Walk<'_> {
    fn step(&mut self, terms: Terms, random: &mut Random) {
        let (partition, k) = (&self.partition, self.partition.goal.k());
        let a = self.pick_group(random);
        let contacts: Vec<u32> = partition.contacts(a).collect();
        let Some(&b) = contacts.get(random.below(contacts.len())) else {
            self.cutter.work += partition.members(a).len();
            return;
        };
        // Now and then the pair stays merged and a third group is cut, which moves a group far.
        let third = Some(random.below(k) as u32).filter(|&c| c != a && c != b && random.below(8) == 0);
        let groups: Vec<u32> = [a, b].into_iter().chain(third).collect();
        let before = self.measure(&groups, terms);
        let allowed = before.energy + terms.temperature * luck(random);

        self.cutter.draw(partition, third.map_or([a, b], |c| [c, c]), random.below(2) == 0, random);
        let Some(cut) = self.cutter.choose(partition, [third.unwrap_or(a), b], terms, random) else { return };
        if third.is_some() {
            self.partition.members(b).to_vec().into_iter().for_each(|node| self.partition.shift(node, a));
        } else if cut.energy > allowed {
            return;
        }
        self.cutter.apply(&cut, &mut self.partition);
        let after = self.measure(&groups, terms);
        if after.energy > allowed || !groups.iter().all(|&group| self.partition.is_compact(group)) {
            return self.partition.rewind(0);
        }
        self.partition.commit();
        self.standing.0 += after.squared_misses - before.squared_misses;
        self.standing.1 += after.cost - before.cost;
        self.remember(&groups);
    }

    /// Any group, but half the time one that misses its limits, if a few draws find one.
    fn pick_group(&self, random: &mut Random) -> u32 {
        let draws = if self.standing.0 > 0 && random.below(2) == 0 { 32 } else { 0 };
        let mut draw = || random.below(self.partition.goal.k()) as u32;
        (0..draws).map(|_| draw()).find(|&group| self.partition.excess(group) > 0).unwrap_or_else(draw)
    }

    fn measure(&self, groups: &[u32], terms: Terms) -> Measure {
        let partition = &self.partition;
        let cost = groups.iter().map(|&group| partition.cost(group)).sum();
        let strain: f64 = groups
            .iter()
            .map(|&group| partition.goal.strain(partition.mass(group), partition.range(group)))
            .sum();
        let squared_misses = groups.iter().map(|&group| i128::from(partition.excess(group)).pow(2)).sum();
        Measure { cost, squared_misses, energy: cost + terms.pressure * strain }
    }

    fn remember(&mut self, groups: &[u32]) {
        self.changed.extend(groups);
        let improved = self.standing < self.best;
        if improved || self.changed.len() > 4 * self.partition.goal.k() {
            self.changed.sort_unstable();
            self.changed.dedup();
        }
        if improved {
            self.best = self.standing;
            for group in self.changed.drain(..) {
                self.partition
                    .members(group)
                    .iter()
                    .for_each(|&node| self.best_labels[node as usize] = group);
            }
        }
    }
}

struct Measure {
    cost: f64,
    squared_misses: i128,
    energy: f64,
}
