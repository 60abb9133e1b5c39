//! A Newton step on all prices at once.
//!
//! Among many groups, a slight excess over a wide region must cross dozens of them, and paths would
//! carry it one point at a time. Mass crosses a boundary in proportion to the change in the price
//! difference, so the prices that level it solve a sparse linear system.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::edges::Edges;
use crate::space::{Multiplicity, sum_over};

/// A step may change the price across a boundary by this many times the lead that its density was
/// measured over. A longer one leans on a thin link between distant groups, and would be wild.
const TRUST: f64 = 8.0;
/// Among thousands of boundaries, a few break that rule by the noise of their estimates alone.
const WILD_SHARE: f64 = 0.005;

/// Two neighbouring groups, the mass that crosses for each unit of price, and how far that holds.
struct Boundary(usize, usize, f64, f64);

/// The change in prices that would about remove `excess`, if it can be trusted.
pub(super) fn newton_step(
    edges: &Edges,
    points: &[Multiplicity],
    prices: &[f64],
    excess: &[i64],
) -> Option<Vec<f64>> {
    let k = excess.len();
    let boundaries = boundaries(edges, points, prices, k);
    let mut diagonal = vec![0.0; k];
    let mut joined = UnionFind::new(k);
    for &Boundary(a, b, density, _) in &boundaries {
        joined.union(a, b);
        diagonal[a] += density;
        diagonal[b] += density;
    }
    // Groups that share no boundary with the others can only level their excess among themselves.
    let (islands, mut sums) = (joined.into_labeling(), vec![(0.0, 0.0); k]);
    for (&island, &excess) in islands.iter().zip(excess) {
        sums[island] = (sums[island].0 + excess as f64, sums[island].1 + 1.0);
    }
    diagonal.iter_mut().for_each(|entry| *entry *= 1.0 + 0.25 / k as f64);
    let scaled = |residual: &[f64]| -> Vec<f64> {
        residual.iter().zip(&diagonal).map(|(r, &entry)| if entry > 0.0 { r / entry } else { 0.0 }).collect()
    };
    let dot = |a: &[f64], b: &[f64]| sum_over(a, b, |a, b| a * b);
    // Conjugate gradients. A wave needs about √k steps to cross a plane of groups.
    let mut residual: Vec<_> = excess
        .iter()
        .zip(&islands)
        .map(|(&excess, &island)| excess as f64 - sums[island].0 / sums[island].1)
        .collect();
    let (mut change, mut direction) = (vec![0.0; k], scaled(&residual));
    let mut error = dot(&residual, &direction);
    let enough = 1e-4 * error;
    for _ in 0..3 * k.isqrt() {
        let mut image: Vec<_> = direction.iter().zip(&diagonal).map(|(x, entry)| x * entry).collect();
        for &Boundary(a, b, density, _) in &boundaries {
            image[a] -= density * direction[b];
            image[b] -= density * direction[a];
        }
        let length = error / dot(&direction, &image);
        if error <= enough || !length.is_finite() {
            break;
        }
        change.iter_mut().zip(&direction).for_each(|(x, along)| *x += length * along);
        residual.iter_mut().zip(image).for_each(|(x, along)| *x -= length * along);
        let next = scaled(&residual);
        let last = std::mem::replace(&mut error, dot(&residual, &next));
        direction.iter_mut().zip(next).for_each(|(x, next)| *x = next + error / last * *x);
    }
    let is_trusted = |&Boundary(a, b, _, reach): &Boundary| (change[a] - change[b]).abs() <= TRUST * reach;
    let wild = boundaries.iter().filter(|boundary| !is_trusted(boundary)).count();
    (wild as f64 <= WILD_SHARE * boundaries.len() as f64).then_some(change)
}

/// Estimates each boundary's density from the points whose lead is below half their group's mean.
fn boundaries(edges: &Edges, points: &[Multiplicity], prices: &[f64], k: usize) -> Vec<Boundary> {
    let leads = || (0..points.len()).map(|point| (edges.lead(point, prices), points[point].mass() as f64));
    let leads: Vec<_> = leads().filter(|((lead, _), _)| lead.is_finite()).collect();
    let mut sums = vec![(0.0, 0.0); k];
    for &((lead, [group, _]), mass) in &leads {
        sums[group as usize] = (sums[group as usize].0 + mass * lead, sums[group as usize].1 + mass);
    }
    let (mut boundaries, mut places) = (Vec::new(), FxHashMap::default());
    for ((lead, [a, b]), mass) in leads {
        let reach = 0.5 * sums[a as usize].0 / sums[a as usize].1;
        if lead < reach {
            let place = *places.entry((a.min(b), a.max(b))).or_insert_with(|| {
                boundaries.push(Boundary(a as usize, b as usize, 0.0, 0.0));
                boundaries.len() - 1
            });
            boundaries[place].2 += mass * (1.0 - lead / reach) / reach;
            boundaries[place].3 = boundaries[place].3.max(reach);
        }
    }
    boundaries
}
