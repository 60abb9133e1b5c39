//! The links between units, and what pinned rows and rows that stay together do to them.
//!
//! Pinned rows may lie apart from the rest of their group, but no other row hangs on them there. Rows that
//! stay together count as linked, so a group could grow around them in two places. That is not what a
//! planner wants, so it is tried only if need be.

use std::sync::Arc;

use super::regions::Layout;
use crate::problem::{Membership, Problem, Units};
use crate::runtime::{Context, Error};
use crate::space::{Links, NONE};

/// A node is at a fixed centre if it is this close, relative to their coordinates: a metre on the Earth.
const AT_CENTRE: f64 = 2e-7;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strictness {
    /// Only pinned rows, and rows that stay together, lie apart. A fixed centre's node is in its group.
    Strict,
    /// Any connected plan will do.
    Lenient,
}

pub(crate) struct Network {
    /// Between any rows of two units that may share a group.
    pub links: Links,
    /// The same, without the outlying rows of units that have several. `None` if there is no such unit.
    main_links: Option<Links>,
}

impl Network {
    /// `pairs` link the caller's rows.
    pub fn new(units: &Units, members: &Membership, pairs: &[[u32; 2]]) -> Self {
        let rows_of = |unit: usize| members.rows(unit).iter().map(|&row| members.number(row));
        let mut unit_of = vec![0; (0..units.len()).map(|unit| members.rows(unit).len()).sum()];
        (0..units.len()).for_each(|unit| rows_of(unit).for_each(|row| unit_of[row] = unit as u32));
        let has_classes = units.all.iter().any(|unit| unit.class != NONE);
        let may_share = |link: &[u32; 2]| {
            let [a, b] = link.map(|unit| units.all[unit as usize].class);
            a == b || a == NONE || b == NONE
        };
        let between_units = |keeps: &dyn Fn(&[u32; 2]) -> bool| {
            let renamed =
                pairs.iter().filter(|link| keeps(link)).map(|link| link.map(|row| unit_of[row as usize]));
            Links::new(units.len(), &Vec::from_iter(renamed.filter(|link| !has_classes || may_share(link))))
        };
        let main_links = (units.len() < unit_of.len()).then(|| {
            let pieces = Links::new(unit_of.len(), pairs).pieces(&unit_of);
            let mut sizes = vec![0; pieces.count()];
            pieces.of_node.iter().for_each(|&piece| sizes[piece as usize] += 1);
            let main = |unit| {
                rows_of(unit).map(|row| pieces.of_node[row]).max_by_key(|&piece| sizes[piece as usize])
            };
            let mains: Vec<_> = (0..units.len()).map(main).collect();
            let is_main =
                |&row: &u32| mains[unit_of[row as usize] as usize] == Some(pieces.of_node[row as usize]);
            between_units(&|link| link.iter().all(is_main))
        });
        Self { links: between_units(&|_| true), main_links }
    }

    fn at(&self, strictness: Strictness) -> &Links {
        self.main_links.as_ref().filter(|_| strictness == Strictness::Strict).unwrap_or(&self.links)
    }

    /// Whether strictness makes any difference.
    pub fn has_exceptions(&self, problem: &Problem) -> bool {
        let is_anchored = problem.is_fixed || problem.costs.depots.is_some();
        is_anchored || self.main_links.is_some() || problem.units.all.iter().any(|unit| unit.pin != NONE)
    }

    /// Whether a few units, in rising order, would be a connected group.
    pub fn holds_together(
        &self,
        units: &Units,
        members: &[u32],
        homes: &[[u32; 2]],
        strictness: Strictness,
    ) -> bool {
        let pieces = self.at(strictness).among(members).components();
        let is_free =
            |unit: u32| units.all[unit as usize].pin == NONE || homes.iter().any(|home| home[0] == unit);
        let mut bodies =
            members.iter().zip(pieces.of_node).filter(|(unit, _)| is_free(**unit)).map(|(_, piece)| piece);
        bodies.next().is_none_or(|first| bodies.all(|piece| piece == first))
    }

    /// Links on which a connected group keeps its pinned units, wherever they lie in `start`. One that
    /// lies apart is tied to a hub in its group's main piece, and the hub is pinned too.
    pub fn tied(
        &self,
        problem: &mut Problem,
        start: &Layout,
        homes: &[[u32; 2]],
        strictness: Strictness,
    ) -> Option<Links> {
        let (units, base, k) = (&*problem.units, self.at(strictness), problem.k());
        let pins = Vec::from_iter(
            (0..units.len() as u32).filter(|&unit| (units.all[unit as usize].pin as usize) < k),
        );
        if pins.is_empty() && std::ptr::eq(base, &self.links) {
            return None;
        }
        let pieces = base.pieces(&start.labels);
        let mut sizes = vec![(0, 0); pieces.count()];
        for (unit, &piece) in units.all.iter().zip(&pieces.of_node) {
            sizes[piece as usize].1 += usize::from(unit.pin == NONE);
        }
        homes.iter().for_each(|home| sizes[pieces.of_node[home[0] as usize] as usize].0 = 1);
        let mut hubs = vec![None; k];
        for (unit, &group) in start.labels.iter().enumerate().filter(|(_, group)| (**group as usize) < k) {
            let distance =
                problem.costs.gauge.length(units.position(unit), start.centres.point(group as usize));
            let piece = pieces.of_node[unit];
            let merit = (
                sizes[piece as usize],
                piece,
                units.all[unit].pin != NONE,
                std::cmp::Reverse(distance.to_bits()),
            );
            hubs[group as usize] = hubs[group as usize].max(Some((merit, unit as u32)));
        }
        let hub = |unit: u32| hubs[start.labels[unit as usize] as usize].map_or(unit, |hub| hub.1);
        let is_apart = |&unit: &u32| pieces.of_node[unit as usize] != pieces.of_node[hub(unit) as usize];
        let mut ties: Vec<_> = pins.into_iter().filter(is_apart).map(|unit| [unit, hub(unit)]).collect();
        let untied = |links: &Links, ties: &[[u32; 2]]| {
            let is_tied = |unit: &u32| ties.binary_search_by_key(unit, |tie| tie[0]).is_ok();
            Vec::from_iter(links.pairs().filter(|link| !link.iter().any(is_tied)))
        };
        let parts =
            Links::new(units.len(), &[untied(base, &ties), ties.clone()].concat()).components().of_node;
        if strictness == Strictness::Lenient {
            // A pinned unit that holds the network together draws its group to itself.
            let bridges = |unit: u32| {
                base.of(unit).windows(2).any(|ends| parts[ends[0] as usize] != parts[ends[1] as usize])
            };
            ties.retain(|tie| !bridges(tie[0]));
        }
        // Units that outlying rows would cut off keep their links to them.
        let needed =
            untied(&self.links, &ties).into_iter().filter(|&[a, b]| parts[a as usize] != parts[b as usize]);
        let pairs: Vec<_> = needed.chain(untied(base, &ties)).chain(ties.iter().copied()).collect();
        let links = Links::new(units.len(), &pairs);
        let units = Arc::make_mut(&mut problem.units);
        ties.iter().for_each(|&[_, hub]| units.all[hub as usize].pin = start.labels[hub as usize]);
        Some(links)
    }

    /// The unit at each fixed centre that has one, with that group. Of several, the best linked is taken.
    pub fn homes(&self, cx: Context, problem: &Problem, start: &Layout) -> Result<Vec<[u32; 2]>, Error> {
        let (units, centres) = (&*problem.units, problem.costs.measured_from(&start.centres));
        if !problem.is_fixed && problem.costs.depots.is_none() {
            return Ok(Vec::new());
        }
        let (gauge, mut homes) = (&problem.costs.gauge, vec![None; problem.k()]);
        for (unit, group) in gauge.owners(cx, units.positions(), centres)?.into_iter().enumerate() {
            let (centre, group) = (centres.point(group as usize), group as usize);
            let size = if gauge.ground.is_some() { 0.0 } else { centre.iter().map(|x| x * x).sum::<f64>() };
            let fits =
                problem.limits.iter().zip(units.loads(unit)).all(|(limits, &load)| load <= limits.max[group]);
            if gauge.length(units.position(unit), centre) <= AT_CENTRE * AT_CENTRE * size
                && fits
                && problem.costs.admits(units, unit, group)
            {
                homes[group] = homes[group].max(Some((self.links.of(unit as u32).len(), unit as u32)));
            }
        }
        Ok((0..).zip(homes).filter_map(|(group, home)| Some([home?.1, group])).collect())
    }
}
