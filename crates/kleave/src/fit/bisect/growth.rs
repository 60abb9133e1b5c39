//! The order in which the nodes of a tree are split: those that break a limit, then the best.
//!
//! Trying a split can mean a round trip to every shard, so each round also tries the nodes that will
//! probably be needed soon. Only what is known decides the order, which is therefore the same as if
//! each node had been tried in its turn.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::numeric::Masses;
use crate::problem::{Bisect, MAX_GROUPS, Options, SplitBy, at_most};
use crate::runtime::{Context, Error};
use crate::space::{Metric, Plane, Split, Tree};

/// Nodes are tried ahead of need down to this share of the last split's priority. In the plane, a
/// half has about a quarter of its parent's gain, so a round covers about one level of the tree.
const LOOK_AHEAD: f64 = 1.0 / 4.0;

/// What the order needs to know of a cluster.
pub(crate) struct Node {
    pub mass: i64,
    /// Found only where a rule needs it.
    pub extent: Option<Extent>,
    /// It spans several pieces of a network, so it must be split before any other.
    pub is_in_pieces: bool,
    pub split: State,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub sse: f64,
    /// The squared distance from the centre to the farthest row, whatever that weighs.
    pub reach: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Untried,
    /// All its rows are at one point.
    Indivisible,
    /// The split saves `gain` in squared error, and makes the nodes `children` and `children + 1`.
    Tried {
        gain: f64,
        children: usize,
    },
}

impl Node {
    pub fn new(mass: i64) -> Self {
        Self { mass, extent: None, is_in_pieces: false, split: State::Untried }
    }
}

/// The nodes whose extent, and those whose split, must be found next.
#[derive(Default)]
pub(crate) struct Wanted {
    pub extents: Vec<usize>,
    pub splits: Vec<usize>,
}

/// A way to divide clusters. It numbers them as it likes, from 0 for all the rows.
pub(crate) trait Splitter {
    /// `()` unless [`Splitter::IS_EXACT`].
    type ExactGain: Ord + Clone;
    /// Nodes are ranked by their exact gain alone. That has no scale, so none is tried ahead of need.
    const IS_EXACT: bool = false;

    fn node(&self, node: usize) -> &Node;
    fn exact_gain(&self, node: usize) -> Self::ExactGain;
    fn find(&mut self, wanted: &Wanted) -> Result<(), Error>;
}

/// When a tree is complete, and which leaf is split next.
pub(crate) struct Growth {
    k: Option<usize>,
    split_by: SplitBy,
    /// With the weight of a mass of 1, for messages.
    max_mass: Option<(i64, f64)>,
    max_radius: Option<(f64, Metric)>,
}

/// The nodes of a finished tree, by the splitter's numbers.
pub(crate) struct Grown {
    /// The root, then the two children of each split.
    pub nodes: Vec<usize>,
    /// For each split, the place in `nodes` of the node that it divides, and its gain.
    pub splits: Vec<(usize, f64)>,
}

impl Growth {
    pub fn new(options: &Options, bisect: &Bisect, masses: &Masses) -> Result<Self, Error> {
        let unit = masses.weighing.unit;
        if let Some(max) = bisect.max_size.filter(|size| masses.heaviest > at_most(size / unit)) {
            return Err(Error::HeavyRow { weight: masses.weighing.shown(masses.heaviest), max });
        }
        Ok(Self {
            k: options.k,
            split_by: bisect.split_by,
            max_mass: bisect.max_size.map(|size| (at_most(size / unit), unit)),
            max_radius: bisect.max_radius.map(|radius| (radius, options.metric)),
        })
    }

    /// To `k` leaves by gain, with no limits.
    pub fn plain(k: usize) -> Self {
        Self { k: Some(k), split_by: SplitBy::Gain, max_mass: None, max_radius: None }
    }

    pub fn is_beyond_radius(&self, reach: f64) -> bool {
        self.max_radius.is_some_and(|(max, metric)| metric.distance(reach) > max)
    }

    /// Splits until the limits hold and there are `k` leaves, or fewer if no more can be split.
    pub fn run<S: Splitter>(&self, cx: Context, splitter: &mut S) -> Result<Grown, Error> {
        let mut barred = Vec::new();
        loop {
            let mut queue = Queue::new(self, &barred);
            while let Some(mut wanted) = queue.advance(splitter, None)? {
                cx.proceed()?;
                if !S::IS_EXACT {
                    let floor = queue.last_priority * LOOK_AHEAD;
                    wanted = queue.clone().advance(splitter, Some(floor))?.unwrap_or(wanted);
                }
                let done = queue.splits.len();
                cx.report("splitting", done, self.k.unwrap_or(0).max(done + wanted.splits.len()));
                splitter.find(&wanted)?;
            }
            match (self.k, queue.last_optional) {
                // A half can have a larger radius than the whole, and so need a split too many.
                (Some(k), Some(node)) if queue.leaves > k => barred.push(node),
                (Some(k), _) if queue.leaves > k || (queue.leaves < k && !barred.is_empty()) => {
                    return Err(Error::LimitsNeedMore { needed: queue.leaves.max(k + 1), k });
                }
                _ => return Ok(Grown { nodes: queue.nodes, splits: queue.splits }),
            }
        }
    }
}

impl Grown {
    pub fn tree<C: IntoIterator<Item = f64>>(
        &self,
        metric: Metric,
        centre: impl Fn(usize) -> C,
        plane: impl Fn(usize) -> Plane,
    ) -> Tree {
        let splits =
            self.splits.iter().map(|&(node, gain)| Split { node, plane: plane(self.nodes[node]), gain });
        Tree::new(splits.collect(), self.nodes.iter().flat_map(|&node| centre(node)).collect(), metric)
    }
}

/// Why a leaf would be split, from the least pressing reason to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Optional,
    BreaksLimit,
    InPieces,
}

/// The greatest is split next.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Rank<E> {
    need: Need,
    exact_gain: E,
    /// The bits of a number that is not negative, which sort as it does.
    priority: u64,
    mass: i64,
    /// The older leaf wins a tie.
    place: Reverse<usize>,
}

/// The splits made so far, and the leaves that wait. Leaves go by their place in `nodes`.
#[derive(Clone)]
struct Queue<'a, E> {
    growth: &'a Growth,
    /// Nodes that are split only if a limit forces it.
    barred: &'a [usize],
    nodes: Vec<usize>,
    splits: Vec<(usize, f64)>,
    leaves: usize,
    ranked: BinaryHeap<Rank<E>>,
    unranked: Vec<usize>,
    last_priority: f64,
    last_optional: Option<usize>,
}

impl<'a, E: Ord> Queue<'a, E> {
    fn new(growth: &'a Growth, barred: &'a [usize]) -> Self {
        Self {
            growth,
            barred,
            nodes: vec![0],
            splits: Vec::new(),
            leaves: 1,
            ranked: BinaryHeap::new(),
            unranked: vec![0],
            last_priority: 0.0,
            last_optional: None,
        }
    }

    /// Makes splits until the next depends on something unknown, and returns what that is. With a
    /// `floor` it passes over unknown nodes and goes on down to that priority, which is only a forecast.
    fn advance<S>(&mut self, splitter: &S, floor: Option<f64>) -> Result<Option<Wanted>, Error>
    where
        S: Splitter<ExactGain = E>,
    {
        let (mut wanted, mut blocked, mut untried) = (Wanted::default(), Vec::new(), Vec::new());
        loop {
            for place in std::mem::take(&mut self.unranked) {
                match self.rank(splitter, place)? {
                    Standing::Ranked(rank) => self.ranked.push(rank),
                    Standing::Final => {}
                    Standing::Untried(Need::Optional) => untried.push(place),
                    Standing::Untried(_) => {
                        wanted.splits.push(self.nodes[place]);
                        blocked.push(place);
                    }
                    Standing::Unmeasured => {
                        wanted.extents.push(self.nodes[place]);
                        blocked.push(place);
                    }
                }
            }
            let is_forced = self.ranked.peek().is_some_and(|next| next.need > Need::Optional);
            if !is_forced && self.leaves >= self.growth.k.unwrap_or(1) {
                break;
            } else if !is_forced {
                wanted.splits.extend(untried.iter().map(|&place| self.nodes[place]));
                blocked.append(&mut untried);
            }
            let goes_on = |next: &Rank<E>| match floor {
                Some(floor) => is_forced || f64::from_bits(next.priority) >= floor || blocked.is_empty(),
                None => blocked.is_empty(),
            };
            if !self.ranked.peek().is_some_and(goes_on) {
                break;
            }
            let Some(Rank { need, priority, place: Reverse(place), .. }) = self.ranked.pop() else { break };
            let node = self.nodes[place];
            match splitter.node(node).split {
                State::Tried { gain, children } => {
                    self.unranked.extend([self.nodes.len(), self.nodes.len() + 1]);
                    self.nodes.extend([children, children + 1]);
                    self.splits.push((place, gain));
                    self.leaves += 1;
                    self.last_priority = f64::from_bits(priority);
                    self.last_optional = if need == Need::Optional { Some(node) } else { self.last_optional };
                }
                State::Indivisible => self.unranked.push(place),
                State::Untried => {
                    wanted.splits.push(node);
                    blocked.push(place);
                    self.leaves += usize::from(floor.is_some());
                }
            }
            if is_forced && self.leaves > MAX_GROUPS {
                return Err(Error::LimitsNeedMore { needed: self.leaves, k: MAX_GROUPS });
            }
        }
        let is_complete = blocked.is_empty();
        self.unranked = [blocked, untried].concat();
        Ok((!is_complete).then_some(wanted))
    }

    fn rank<S: Splitter<ExactGain = E>>(&self, splitter: &S, place: usize) -> Result<Standing<E>, Error> {
        let (growth, number) = (self.growth, self.nodes[place]);
        let Node { mass, extent, is_in_pieces, split } = *splitter.node(number);
        let passed = growth.max_mass.filter(|&(max, _)| mass > max);
        if split == State::Indivisible {
            let error =
                |(max, unit)| Error::Unsplittable { size: mass as f64 * unit, max: max as f64 * unit };
            return passed.map_or(Ok(Standing::Final), |limit| Err(error(limit)));
        }
        let needs_extent = growth.max_radius.is_some() || growth.split_by == SplitBy::Sse;
        if needs_extent && extent.is_none() && passed.is_none() {
            return Ok(Standing::Unmeasured);
        }
        let Extent { sse, reach } = extent.unwrap_or_default();
        let need = match () {
            _ if is_in_pieces => Need::InPieces,
            _ if passed.is_some() || growth.is_beyond_radius(reach) => Need::BreaksLimit,
            _ if self.barred.contains(&number) => return Ok(Standing::Final),
            _ => Need::Optional,
        };
        let priority = match (growth.split_by, split) {
            (SplitBy::Gain, State::Tried { gain, .. }) => gain,
            (SplitBy::Gain, _) => return Ok(Standing::Untried(need)),
            (SplitBy::Sse, _) if passed.is_none() => sse,
            _ => mass as f64,
        };
        let exact_gain = splitter.exact_gain(number);
        let priority = if S::IS_EXACT { 0 } else { priority.to_bits() };
        Ok(Standing::Ranked(Rank { need, exact_gain, priority, mass, place: Reverse(place) }))
    }
}

enum Standing<E> {
    Ranked(Rank<E>),
    /// It stays a leaf.
    Final,
    Untried(Need),
    Unmeasured,
}
