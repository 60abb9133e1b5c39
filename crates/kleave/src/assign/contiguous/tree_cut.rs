//! Dividing connected nodes in two by cutting a random spanning tree: both parts are connected.

use super::graph::with_dims;
use super::partition::Partition;
use crate::numeric::Random;
use crate::space::Sets;

/// The terms on which cuts are compared.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// The squared error that one unit of strain is worth.
    pub pressure: f64,
    /// A cut that is worse by this much is half as likely to be taken.
    pub temperature: f64,
}

/// A positive number that exceeds `x` with a chance of about 2⁻ˣ.
pub(super) fn luck(random: &mut Random) -> f64 {
    // The bits of a float are a piecewise linear logarithm of it.
    1023.0 - (1.0 - random.unit()).to_bits() as f64 / (1u64 << 52) as f64
}

/// A cut of the latest tree.
pub(crate) struct Cut {
    /// Cost plus strain of the two groups that it makes.
    pub energy: f64,
    /// The top of the branch that is cut off.
    top: u32,
    /// The groups of the branch and of the rest.
    groups: [u32; 2],
}

/// Working space, reused from cut to cut. Nodes go by their place in `nodes`.
#[derive(Default)]
pub(super) struct Cutter {
    nodes: Vec<u32>,
    places: Vec<u32>,
    inner: Vec<[u32; 2]>,
    crossing: Vec<[u32; 2]>,
    sets: Sets,
    degrees: Vec<u32>,
    /// The XOR of a node's neighbours in the tree, which is its parent once its children are gone.
    parents: Vec<u32>,
    /// Every node but the root, children before parents.
    order: Vec<u32>,
    sums: Vec<f64>,
    masses: Vec<i64>,
    /// The nodes and links handled so far.
    pub work: usize,
}

impl Cutter {
    /// Draws a tree over two linked groups, or one group named twice. A `loyal` tree joins the groups
    /// by one link, so that its cuts move one branch from one to the other.
    pub fn draw(&mut self, partition: &Partition, [a, b]: [u32; 2], loyal: bool, random: &mut Random) {
        self.nodes.clear();
        self.nodes.extend(partition.members(a));
        if a != b {
            self.nodes.extend(partition.members(b));
        }
        self.places.resize(partition.labels.len(), 0);
        (0..).zip(&self.nodes).for_each(|(place, &node)| self.places[node as usize] = place);
        self.inner.clear();
        self.crossing.clear();
        for (place, &node) in (0..).zip(&self.nodes) {
            let own = partition.label(node);
            for &other in partition.goal.graph.links.of(node).iter().take_while(|&&other| other < node) {
                let (label, link) = (partition.label(other), [place, self.places[other as usize]]);
                if label == a || label == b {
                    if loyal && label != own { &mut self.crossing } else { &mut self.inner }.push(link);
                }
            }
        }
        random.shuffle(&mut self.inner);
        random.shuffle(&mut self.crossing);
        self.work += 8 + self.nodes.len() + self.inner.len() / 2;
        self.span();
        with_dims!(partition.goal.graph, dims => self.sum_branches(partition, dims));
    }

    /// Takes each link, in order, that closes no cycle.
    fn span(&mut self) {
        self.sets.reset(self.nodes.len());
        for list in [&mut self.degrees, &mut self.parents] {
            list.clear();
            list.resize(self.nodes.len(), 0);
        }
        for &[a, b] in self.inner.iter().chain(self.crossing.first()) {
            let (root_a, root_b) = (self.sets.find(a), self.sets.find(b));
            self.sets.join_roots(root_a, root_b);
            let taken = u32::from(root_a != root_b);
            for (from, to) in [(a, b), (b, a)] {
                self.degrees[from as usize] += taken;
                self.parents[from as usize] ^= to * taken;
            }
        }
    }

    /// Plucks leaves until only the root, place 0, is left, adding each to its parent.
    #[inline(always)]
    fn sum_branches(&mut self, partition: &Partition, dims: usize) {
        let goal = partition.goal;
        self.masses.clear();
        self.masses.extend(self.nodes.iter().map(|&node| goal.graph.mass(node)));
        self.sums.clear();
        self.sums.resize(self.nodes.len() * dims, 0.0);
        self.sums.chunks_exact_mut(dims).zip(&self.nodes).for_each(|(sum, &node)| goal.add(sum, node, 1.0));
        self.degrees[0] += 1;
        self.order.clear();
        self.order.resize(self.nodes.len() + 1, 0);
        let mut queued = 0;
        for place in 1..self.nodes.len() {
            self.order[queued] = place as u32;
            queued += usize::from(self.degrees[place] == 1);
        }
        for index in 0..self.nodes.len() - 1 {
            let leaf = self.order[index] as usize;
            let parent = self.parents[leaf] as usize;
            self.parents[parent] ^= leaf as u32;
            self.degrees[parent] -= 1;
            self.masses[parent] += self.masses[leaf];
            (0..dims).for_each(|axis| self.sums[parent * dims + axis] += self.sums[leaf * dims + axis]);
            self.order[queued] = parent as u32;
            queued += usize::from(self.degrees[parent] == 1);
        }
        self.order.truncate(self.nodes.len() - 1);
    }

    /// Picks a cut that makes the groups `a` and `b`, the likelier the lower its energy.
    pub fn choose(
        &self,
        partition: &Partition,
        [a, b]: [u32; 2],
        terms: Terms,
        random: &mut Random,
    ) -> Option<Cut> {
        with_dims!(partition.goal.graph, dims => self.choose_in(dims, partition, [a, b], terms, random))
    }

    #[inline(always)]
    fn choose_in(
        &self,
        dims: usize,
        partition: &Partition,
        [a, b]: [u32; 2],
        terms: Terms,
        random: &mut Random,
    ) -> Option<Cut> {
        let goal = partition.goal;
        let alike = goal.fixed.is_none() && partition.range(a) == partition.range(b);
        let (whole, whole_mass) = (&self.sums[..dims], self.masses[0]);
        let (mut best, mut lowest) = (None, f64::INFINITY);
        for groups in [[a, b], [b, a]].into_iter().take(if alike { 1 } else { 2 }) {
            let ranges = groups.map(|group| partition.range(group));
            for (top, (sum, &mass)) in (0..).zip(self.sums.chunks_exact(dims).zip(&self.masses)).skip(1) {
                let rest = whole.iter().zip(sum).map(|(whole, branch)| whole - branch);
                let cost = goal.cost(groups[0], sum.iter().copied(), mass)
                    + goal.cost(groups[1], rest, whole_mass - mass);
                let energy = cost
                    + terms.pressure
                        * (goal.strain(mass, ranges[0]) + goal.strain(whole_mass - mass, ranges[1]));
                // Luck beyond eight halvings is too rare to be worth a draw.
                if energy - 8.0 * terms.temperature < lowest {
                    let lucky = energy - terms.temperature * luck(random);
                    if lucky < lowest {
                        (best, lowest) = (Some(Cut { energy, top, groups }), lucky);
                    }
                }
            }
        }
        best
    }

    /// Moves the tree's nodes to the sides of a cut.
    pub fn apply(&mut self, cut: &Cut, partition: &mut Partition) {
        let sides = &mut self.degrees;
        sides[0] = cut.groups[1];
        for &place in self.order.iter().rev() {
            sides[place as usize] =
                if place == cut.top { cut.groups[0] } else { sides[self.parents[place as usize] as usize] };
        }
        self.nodes.iter().zip(sides.iter()).for_each(|(&node, &group)| partition.shift(node, group));
    }
}
