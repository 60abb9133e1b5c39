//! A Newton step on all prices at once.
//!
//! Among many groups, a slight excess over a wide region must cross dozens of them, and paths would
//! carry it one point at a time. Mass crosses a boundary in proportion to the change in the price
//! difference, so the prices that level it solve a sparse linear system.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::edges::Edges;
use crate::runtime::{Context, vectorised};
use crate::space::{Multiplicity, sum_over};

/// A step may change the price across a boundary by this many times the lead that its density was
/// measured over. A longer one leans on a thin link between distant groups, and would be wild.
const TRUST: f64 = 8.0;
/// Among thousands of boundaries, a few break that rule by the noise of their estimates alone.
const WILD_SHARE: f64 = 0.05;
/// The densities are too rough to be worth a more exact solution.
const TOLERANCE: f64 = 1e-3;

struct Boundary {
    groups: [u32; 2],
    /// The mass that crosses for each unit of price.
    density: f64,
    /// The change in price up to which that holds.
    reach: f64,
}

/// The change in prices that would about remove `excess`, if it can be trusted.
pub(super) fn newton_step(
    cx: Context,
    edges: &Edges,
    points: &[Multiplicity],
    prices: &[f64],
    excess: &[i64],
) -> Option<Vec<f64>> {
    let k = excess.len();
    let boundaries = boundaries(cx, edges, points, prices, k);
    let mut diagonal = vec![0.0; k];
    let mut joined = UnionFind::new(k);
    for &Boundary { groups, density, .. } in &boundaries {
        let [a, b] = groups.map(|group| group as usize);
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
    let inverses = Vec::from_iter(diagonal.iter().map(|&entry| if entry > 0.0 { 1.0 / entry } else { 0.0 }));
    let dot = |a: &[f64], b: &[f64]| sum_over(a, b, |a, b| a * b);
    // Conjugate gradients. A wave needs about √k steps to cross a plane of groups.
    let mut residual: Vec<_> = excess
        .iter()
        .zip(&islands)
        .map(|(&excess, &island)| excess as f64 - sums[island].0 / sums[island].1)
        .collect();
    let [mut change, mut direction, mut scaled, mut image] = [(); 4].map(|()| vec![0.0; k]);
    let (mut error, mut enough) = (f64::INFINITY, None);
    vectorised!(
        cx.level,
        for _ in 0..3 * k.isqrt() {
            scaled.iter_mut().zip(&residual).zip(&inverses).for_each(|((x, r), inverse)| *x = r * inverse);
            let last = std::mem::replace(&mut error, dot(&residual, &scaled));
            let turn = error / last;
            direction.iter_mut().zip(&scaled).for_each(|(x, next)| *x = next + turn * *x);
            image
                .iter_mut()
                .zip(&direction)
                .zip(&diagonal)
                .for_each(|((x, along), entry)| *x = along * entry);
            for &Boundary { groups: [a, b], density, .. } in &boundaries {
                image[a as usize] -= density * direction[b as usize];
                image[b as usize] -= density * direction[a as usize];
            }
            let length = error / dot(&direction, &image);
            if error <= *enough.get_or_insert(TOLERANCE * error) || !length.is_finite() {
                break;
            }
            change.iter_mut().zip(&direction).for_each(|(x, along)| *x += length * along);
            residual.iter_mut().zip(&image).for_each(|(x, along)| *x -= length * along);
        }
    );
    let is_trusted = |&Boundary { groups: [a, b], reach, .. }: &Boundary| {
        (change[a as usize] - change[b as usize]).abs() <= TRUST * reach
    };
    let wild = boundaries.iter().filter(|boundary| !is_trusted(boundary)).count();
    (wild as f64 <= WILD_SHARE * boundaries.len() as f64).then_some(change)
}

/// Estimates each boundary's density from the points whose lead is below half their group's mean.
fn boundaries(
    cx: Context,
    edges: &Edges,
    points: &[Multiplicity],
    prices: &[f64],
    k: usize,
) -> Vec<Boundary> {
    let leads = cx.in_parts(points.len(), |part| Vec::from_iter(part.map(|point| edges.lead(point, prices))));
    let leads = leads.iter().flatten().zip(points).filter(|((lead, _), _)| lead.is_finite());
    let leads = leads.map(|(&lead, copies)| (lead, copies.mass() as f64));
    let mut sums = vec![(0.0, 0.0); k];
    for ((lead, [group, _]), mass) in leads.clone() {
        sums[group as usize] = (sums[group as usize].0 + mass * lead, sums[group as usize].1 + mass);
    }
    let (mut boundaries, mut places) = (Vec::new(), FxHashMap::default());
    for ((lead, [a, b]), mass) in leads {
        let reach = 0.5 * sums[a as usize].0 / sums[a as usize].1;
        if lead < reach {
            let place = *places.entry((a.min(b), a.max(b))).or_insert_with(|| {
                boundaries.push(Boundary { groups: [a, b], density: 0.0, reach: 0.0 });
                boundaries.len() - 1
            });
            boundaries[place].density += mass * (1.0 - lead / reach) / reach;
            boundaries[place].reach = boundaries[place].reach.max(reach);
        }
    }
    boundaries
}
