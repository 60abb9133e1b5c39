//! The rows' own areas, thinned to a size that suits a page. Neighbours lose the same points of the border
//! that they share, so that no gaps open between them.

use std::collections::HashMap;

use crate::areas::polygons::{Point, Ring};

/// About 2 MB of path data.
const MOST_POINTS: usize = 200_000;

/// Drops the points that matter least, until the rings of all the shapes have few enough.
pub(super) fn thin(shapes: &mut [Vec<Ring>]) {
    thin_to(shapes, MOST_POINTS);
}

fn thin_to(shapes: &mut [Vec<Ring>], most: usize) {
    for ring in shapes.iter_mut().flatten() {
        ring.dedup();
        if ring.first() == ring.last() {
            ring.pop();
        }
    }
    let rings = || shapes.iter().flatten();
    if rings().map(Vec::len).sum::<usize>() > most {
        let neighbours = neighbours(rings());
        let worth: Vec<f32> = rings().flat_map(|ring| worth(ring, &neighbours)).collect();
        let least = *worth.clone().select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1;
        let mut kept = worth.into_iter().map(|worth| worth > least || worth.is_infinite());
        shapes.iter_mut().flatten().for_each(|ring| ring.retain(|_| kept.next() == Some(true)));
    }
    shapes.iter_mut().for_each(|rings| rings.retain(|ring| ring.len() > 2));
}

type Key = (i32, i32);

fn key(point: Point) -> Key {
    (point.x as i32, point.y as i32)
}

/// For each point, the two beside it; `None` at a junction, where rings disagree on them.
fn neighbours<'a>(rings: impl Iterator<Item = &'a Ring>) -> HashMap<Key, Option<[Key; 2]>> {
    let mut neighbours = HashMap::new();
    for ring in rings {
        for (index, &point) in ring.iter().enumerate() {
            let mut beside = [ring.len() - 1, 1].map(|step| key(ring[(index + step) % ring.len()]));
            beside.sort_unstable();
            let known = neighbours.entry(key(point)).or_insert(Some(beside));
            *known = known.filter(|&known| known == beside);
        }
    }
    neighbours
}

/// For each point of a ring, the tolerance at which Douglas and Peucker's method would drop it from its
/// stretch between two junctions. It is the same from either side.
fn worth(ring: &Ring, neighbours: &HashMap<Key, Option<[Key; 2]>>) -> Vec<f32> {
    let mut ends: Vec<_> = (0..ring.len()).filter(|&index| neighbours[&key(ring[index])].is_none()).collect();
    if ends.is_empty() {
        ends.extend((0..ring.len()).min_by_key(|&index| key(ring[index])));
    }
    ends.extend(ends.first().map(|first| first + ring.len()));
    let at = |index: usize| ring[index % ring.len()];
    let mut worth = vec![f32::INFINITY; ring.len()];
    let mut stretches: Vec<_> = ends.windows(2).map(|ends| (ends[0], ends[1], f32::MAX)).collect();
    while let Some((first, last, limit)) = stretches.pop() {
        let (a, b) = (at(first), at(last));
        // Twice the area of the triangle is exact, where the height would not be.
        let aside = |p: Point| match a == b {
            true => (p.x - a.x).pow(2) + (p.y - a.y).pow(2),
            false => ((b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x)).abs(),
        };
        let Some(farthest) = (first + 1..last).max_by_key(|&index| (aside(at(index)), key(at(index)))) else {
            continue;
        };
        let (aside, base) =
            (aside(at(farthest)) as f32, libm::hypotf((b.x - a.x) as f32, (b.y - a.y) as f32));
        let height = if a == b { aside.sqrt() } else { aside / base }.min(limit);
        worth[farthest % ring.len()] = height;
        stretches.extend([(first, farthest, height), (farthest, last, height)]);
    }
    worth
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::areas::polygons::size;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::with_cases(100)
        })]

        #[test]
        fn neighbours_still_fill_their_rectangle(wiggles in prop::collection::vec(-3i64..3, 60), most in 12usize..120) {
            let inner = (1..).zip(wiggles).map(|(y, x)| Point::new(x, y));
            let border: Ring = [Point::new(0, 0)].into_iter().chain(inner).chain([Point::new(0, 61)]).collect();
            let left = border.iter().copied().chain([Point::new(-99, 61), Point::new(-99, 0)]).collect();
            let right = border.iter().copied().rev().chain([Point::new(99, 0), Point::new(99, 61)]).collect();
            let mut shapes: [Vec<Ring>; 2] = [vec![left], vec![right]];
            thin_to(&mut shapes, most);
            prop_assert!(shapes.iter().flatten().map(Vec::len).sum::<usize>() <= most);
            prop_assert_eq!(shapes.iter().flatten().map(size).sum::<f64>(), 198.0 * 61.0);
        }
    }
}
