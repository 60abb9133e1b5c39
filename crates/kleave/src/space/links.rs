//! Who is linked to whom, and the pieces that labels cut a network into.

/// Stands for "no node", "no piece" or "no group".
pub(crate) const NONE: u32 = u32::MAX;

/// Each node's distinct neighbours in rising order, so the order and repeats of links leave no trace.
pub(crate) struct Links {
    starts: Vec<usize>,
    neighbours: Vec<u32>,
}

/// The connected pieces of a labelled network, numbered by their first nodes.
pub(crate) struct Pieces {
    pub of_node: Vec<u32>,
    pub first_nodes: Vec<u32>,
}

impl Links {
    pub fn new(nodes: usize, pairs: &[[u32; 2]]) -> Self {
        let proper = || pairs.iter().filter(|[a, b]| a != b);
        let mut starts = vec![0; nodes + 1];
        proper().flatten().for_each(|&end| starts[end as usize] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        let mut neighbours = vec![0; starts[nodes]];
        for &[a, b] in proper() {
            for (from, to) in [(a, b), (b, a)] {
                starts[from as usize] -= 1;
                neighbours[starts[from as usize]] = to;
            }
        }
        let mut kept = 0;
        for node in 0..nodes {
            let span = starts[node]..starts[node + 1];
            sort(&mut neighbours[span.start..], span.len());
            starts[node] = kept;
            let mut last = NONE;
            for index in span {
                let neighbour = neighbours[index];
                neighbours[kept] = neighbour;
                kept += usize::from(std::mem::replace(&mut last, neighbour) != neighbour);
            }
        }
        starts[nodes] = kept;
        neighbours.truncate(kept);
        Self { starts, neighbours }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of distinct links.
    pub fn count(&self) -> usize {
        self.neighbours.len() / 2
    }

    #[inline(always)]
    pub fn of(&self, node: u32) -> &[u32] {
        &self.neighbours[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    /// Each link once.
    pub fn pairs(&self) -> impl Iterator<Item = [u32; 2]> {
        let earlier = |node: u32| {
            self.of(node).iter().take_while(move |&&other| other < node).map(move |&other| [other, node])
        };
        (0..self.nodes() as u32).flat_map(earlier)
    }

    /// The links among some rising `nodes`, which go by their places in that list.
    pub fn among(&self, nodes: &[u32]) -> Self {
        // A table of all nodes is faster, unless these are too few to pay for it.
        let mut places = vec![NONE; if 64 * nodes.len() < self.nodes() { 0 } else { self.nodes() }];
        (0..).zip(nodes).take(places.len()).for_each(|(place, &node)| places[node as usize] = place);
        let search = |node: u32| nodes.binary_search(&node).map_or(NONE, |place| place as u32);
        let rename = |node: u32| places.get(node as usize).copied().unwrap_or_else(|| search(node));
        let mut neighbours = vec![0; nodes.iter().map(|&node| self.of(node).len()).sum()];
        let mut starts = Vec::with_capacity(nodes.len() + 1);
        let mut kept = 0;
        for &node in nodes {
            starts.push(kept);
            for &neighbour in self.of(node) {
                neighbours[kept] = rename(neighbour);
                kept += usize::from(neighbours[kept] != NONE);
            }
        }
        starts.push(kept);
        neighbours.truncate(kept);
        Self { starts, neighbours }
    }

    /// A tree from each of `roots` that no earlier one reaches: its nodes, nearest first, each with its
    /// parent. A root is its own.
    pub fn breadth_first(&self, roots: impl IntoIterator<Item = u32>) -> Vec<[u32; 2]> {
        let (mut forest, mut is_seen, mut next) = (Vec::new(), vec![false; self.nodes()], 0);
        let mut is_new = |node: &u32| !std::mem::replace(&mut is_seen[*node as usize], true);
        for root in roots {
            forest.extend(is_new(&root).then_some([root; 2]));
            while let Some(&[node, _]) = forest.get(next) {
                forest.extend(self.of(node).iter().filter(|other| is_new(other)).map(|&other| [other, node]));
                next += 1;
            }
        }
        forest
    }

    /// The pieces that remain when only links within one label count.
    pub fn pieces(&self, labels: &[u32]) -> Pieces {
        let mut sets = Sets::default();
        sets.reset(self.nodes());
        for (node, &label) in (0..).zip(labels) {
            let mut root = node;
            for &earlier in self.of(node).iter().take_while(|&&neighbour| neighbour < node) {
                if sets.parents[earlier as usize] != root && labels[earlier as usize] == label {
                    let other = sets.find(earlier);
                    root = sets.join_roots(root, other);
                }
            }
        }
        let (mut of_node, mut first_nodes) = (sets.parents, Vec::new());
        for node in 0..of_node.len() {
            let parent = of_node[node];
            of_node[node] = if parent as usize == node {
                first_nodes.push(parent);
                first_nodes.len() as u32 - 1
            } else {
                of_node[parent as usize]
            };
        }
        Pieces { of_node, first_nodes }
    }

    /// The pieces of the network itself.
    pub fn components(&self) -> Pieces {
        self.pieces(&vec![0; self.nodes()])
    }
}

impl Pieces {
    pub fn count(&self) -> usize {
        self.first_nodes.len()
    }
}

/// Sorts the first `count` of `items`. Most nodes have few neighbours, and a fixed network of
/// comparisons sorts those without a branch to mispredict.
#[inline(always)]
fn sort(items: &mut [u32], count: usize) {
    #[rustfmt::skip]
    const NETWORK: [[usize; 2]; 19] = [
        [0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7], [0, 1], [2, 3],
        [4, 5], [6, 7], [2, 4], [3, 5], [1, 4], [3, 6], [1, 2], [3, 4], [5, 6],
    ];
    let Some(window) = items.first_chunk_mut::<8>().filter(|_| count <= 8) else {
        return items[..count].sort_unstable();
    };
    let beyond: [u32; 8] = std::array::from_fn(|i| NONE * u32::from(i >= count));
    let mut sorted: [u32; 8] = std::array::from_fn(|i| window[i] | beyond[i]);
    for [a, b] in NETWORK {
        (sorted[a], sorted[b]) = (sorted[a].min(sorted[b]), sorted[a].max(sorted[b]));
    }
    *window = std::array::from_fn(|i| sorted[i] & (window[i] | !beyond[i]));
}

/// The nodes of each of `k` labels, in rising order.
pub(crate) fn members(labels: &[u32], k: usize) -> Vec<Vec<u32>> {
    let mut members = vec![Vec::new(); k];
    (0..).zip(labels).for_each(|(node, &label)| members[label as usize].push(node));
    members
}

/// Disjoint sets in which the root is the least member, and a parent is never above its child.
#[derive(Default)]
pub(crate) struct Sets {
    parents: Vec<u32>,
}

impl Sets {
    pub fn reset(&mut self, count: usize) {
        self.parents.clear();
        self.parents.extend(0..count as u32);
    }

    #[inline(always)]
    pub fn find(&mut self, mut item: u32) -> u32 {
        loop {
            let parent = self.parents[item as usize];
            let grandparent = self.parents[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.parents[item as usize] = grandparent;
            item = grandparent;
        }
    }

    /// Joins the sets of two roots, and returns the root of the whole.
    #[inline(always)]
    pub fn join_roots(&mut self, a: u32, b: u32) -> u32 {
        self.parents[a.max(b) as usize] = a.min(b);
        a.min(b)
    }
}
