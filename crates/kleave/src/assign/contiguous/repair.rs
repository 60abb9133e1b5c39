//! Contiguity repair: from any labels to groups that are each one piece.
//!
//! The groups are shared among the network's components. Each keeps one of its pieces, or is seeded
//! afresh, and the other units join the group that reaches them from the nearest centre.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::regions::{Layout, LinkedProblem};
use crate::space::{Links, NONE, Pieces};

/// How much of a group a piece holds. The greatest is its main piece.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Bulk {
    has_pin: bool,
    load: i64,
    units: usize,
}

/// Labels may be [`NONE`], and groups empty. `None` if some component can have no group.
pub(super) fn repair(instance: LinkedProblem, mut layout: Layout) -> Option<Layout> {
    let (LinkedProblem { problem, links, .. }, k) = (instance, instance.problem.k());
    let (units, pieces) = (&*problem.units, links.pieces(&layout.labels));
    let group_of = |piece: usize| layout.labels[pieces.first_nodes[piece] as usize] as usize;
    let mut groups = Vec::from_iter((0..pieces.count()).map(group_of));
    groups.sort_unstable();
    if groups.into_iter().filter(|&group| group != k).eq(0..k) {
        return Some(layout);
    }
    let components = links.components();
    let component = |piece: usize| components.of_node[pieces.first_nodes[piece] as usize] as usize;
    let bulks = |pieces: &Pieces| {
        let mut bulks = vec![Bulk::default(); pieces.count()];
        for (unit, &piece) in pieces.of_node.iter().enumerate() {
            let bulk = &mut bulks[piece as usize];
            bulk.has_pin |= units.all[unit].pin != NONE;
            (bulk.load, bulk.units) = (bulk.load + units.loads(unit).first().unwrap_or(&1), bulk.units + 1);
        }
        bulks
    };
    let bulk = bulks(&pieces);
    let mut largest_first: Vec<usize> = (0..pieces.count()).collect();
    largest_first.sort_by_key(|&piece| Reverse(bulk[piece]));

    // Each piece goes to its own group if it can, and else to one that has none yet.
    let (mut owners, mut is_placed) = (vec![NONE; pieces.count()], vec![false; k]);
    let mut counts = vec![0; components.count()];
    for &piece in largest_first.iter().take_while(|&&piece| bulk[piece].has_pin) {
        if is_placed.get_mut(group_of(piece)).is_some_and(|is_placed| !std::mem::replace(is_placed, true)) {
            (owners[piece], counts[component(piece)]) =
                (group_of(piece) as u32, counts[component(piece)] + 1);
        }
    }
    let mut vacancies = apportion(instance, &bulks(&components), &counts)?;
    for &piece in &largest_first {
        if vacancies[component(piece)] > 0 && is_placed.get(group_of(piece)) == Some(&false) {
            (owners[piece], is_placed[group_of(piece)]) = (group_of(piece) as u32, true);
            vacancies[component(piece)] -= 1;
        }
    }
    let mut homeless = (0..k as u32).filter(|&group| !is_placed[group as usize]);
    for &piece in &largest_first {
        if vacancies[component(piece)] > 0 && owners[piece] == NONE {
            owners[piece] = homeless.next()?;
            vacancies[component(piece)] -= 1;
        } else if group_of(piece) == k && owners[piece] == NONE {
            owners[piece] = k as u32;
        }
    }
    let outside = problem.costs.leave_out.map_or(NONE, |_| k as u32);
    let labels = pieces.of_node.iter().map(|&piece| owners[piece as usize]);
    layout.labels = labels.map(|label| if label as usize == k { outside } else { label }).collect();
    if vacancies.iter().any(|&count| count > 0) {
        seed(instance, &mut layout.labels, &components, &mut vacancies, homeless)?;
    }
    let kept: Vec<_> = layout.shares().into_iter().filter(|share| share.1 < k).collect();
    problem.recentre(&kept, &mut layout.centres);
    adopt_strays(instance, &mut layout);
    layout.labels.iter_mut().filter(|label| **label == NONE).for_each(|label| *label = outside);
    layout.recentre(problem);
    Some(layout)
}

/// How many groups each component gets beyond the `pinned` ones that it has: first one, then enough for
/// the upper limit, then as many as the lower limit allows, and among equals whatever is most even.
fn apportion(
    LinkedProblem { problem, .. }: LinkedProblem,
    components: &[Bulk],
    pinned: &[usize],
) -> Option<Vec<usize>> {
    let (k, needs_group) = (problem.k(), problem.costs.leave_out.is_none());
    let mean = |limits: &[i64]| limits[..k].iter().map(|&limit| limit as f64).sum::<f64>() / k as f64;
    let [least, most] =
        problem.limits.first().map_or([0.0, f64::MAX], |limits| [mean(&limits.min), mean(&limits.max)]);
    let claim = |component: usize, count: usize| {
        let (Bulk { load, units, .. }, groups) = (components[component], count as f64);
        let (load, is_first) = (load as f64, count == 0 && needs_group);
        let evening = load * load / (groups * (groups + 1.0)).max(1.0);
        let worth = if needs_group {
            evening
        } else {
            (load - groups * most).clamp(0.0, most) + 1e-9 * evening.sqrt()
        };
        (
            count < units,
            is_first,
            load > groups * most,
            load >= (groups + 1.0) * least,
            worth.to_bits(),
            Reverse(component),
        )
    };
    let mut more = vec![0; components.len()];
    let mut claims: BinaryHeap<_> =
        pinned.iter().enumerate().map(|(component, &count)| claim(component, count)).collect();
    for _ in pinned.iter().sum()..k {
        let (.., Reverse(component)) = claims.pop()?;
        more[component] += 1;
        claims.push(claim(component, pinned[component] + more[component]));
    }
    (!needs_group || pinned.iter().zip(&more).all(|(pinned, more)| pinned + more > 0)).then_some(more)
}

/// Gives each `homeless` group one unit of a large group, in a component that has a vacancy.
fn seed(
    LinkedProblem { problem, links, .. }: LinkedProblem,
    labels: &mut [u32],
    components: &Pieces,
    vacancies: &mut [usize],
    mut homeless: impl Iterator<Item = u32>,
) -> Option<()> {
    // Taken last to first, the units of a breadth-first tree leave the rest connected.
    let inner: Vec<_> = links.pairs().filter(|&[a, b]| labels[a as usize] == labels[b as usize]).collect();
    let is_pinned = |unit: &u32| problem.units.all[*unit as usize].pin != NONE;
    let roots = (0..labels.len() as u32).filter(is_pinned).chain(0..labels.len() as u32);
    let forest = Links::new(labels.len(), &inner).breadth_first(roots);
    let trees = forest.chunk_by(|_, next| next[0] != next[1]);
    let mut donors: BinaryHeap<_> = trees.map(|tree| (tree.len(), 1, tree.len(), tree)).collect();
    while let Some((_, shares, size, tree)) = donors.pop() {
        let Some((&[unit, _], rest)) = tree.split_last().filter(|(_, rest)| !rest.is_empty()) else {
            continue;
        };
        let vacancies = &mut vacancies[components.of_node[unit as usize] as usize];
        if *vacancies > 0 {
            (labels[unit as usize], *vacancies) = (homeless.next()?, *vacancies - 1);
            donors.push((size / (shares + 1), shares + 1, size, rest));
        }
    }
    homeless.next().is_none().then_some(())
}

/// Grows the groups along links over the units labelled [`NONE`].
fn adopt_strays(
    LinkedProblem { problem, links, .. }: LinkedProblem,
    Layout { labels, centres }: &mut Layout,
) {
    let (units, k) = (&*problem.units, problem.k() as u32);
    // Squared distances are not negative, so their bits are in the same order as their values.
    let offer = |unit: u32, group: u32| {
        let centre = problem.costs.measured_from(centres).point(group as usize);
        let is_barred = !problem.costs.admits(units, unit as usize, group as usize);
        Reverse((
            is_barred,
            problem.costs.gauge.length(units.position(unit as usize), centre).to_bits(),
            unit,
            group,
        ))
    };
    let mut offers = BinaryHeap::new();
    for stray in (0..labels.len() as u32).filter(|&unit| labels[unit as usize] == NONE) {
        let groups = links.of(stray).iter().map(|&other| labels[other as usize]);
        offers.extend(groups.filter(|&group| group < k).map(|group| offer(stray, group)).max());
    }
    while let Some(Reverse((.., unit, group))) = offers.pop() {
        if labels[unit as usize] == NONE {
            labels[unit as usize] = group;
            let strays = links.of(unit).iter().filter(|&&other| labels[other as usize] == NONE);
            offers.extend(strays.map(|&stray| offer(stray, group)));
        }
    }
}
