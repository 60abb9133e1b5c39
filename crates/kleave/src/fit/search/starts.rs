//! Starting centres.

use super::sample::Sample;
use crate::numeric::Random;
use crate::runtime::{Context, Error, vectorised};
use crate::space::{squared, sum_over};

/// Points drawn by mass, each at most once while others remain.
pub(super) fn at_random(sample: &Sample, k: usize, random: &mut Random) -> Vec<f64> {
    let mut keys: Vec<_> =
        sample.masses.iter().map(|&mass| -libm::log(1.0 - random.unit()) / mass as f64).zip(0..).collect();
    keys.sort_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0));
    keys.iter().cycle().take(k).flat_map(|&(_, point)| sample.row(point)).copied().collect()
}

/// k-means++: each centre is the better of two points drawn by their squared distance from the others.
pub(super) fn spread_out(
    cx: Context,
    sample: &Sample,
    k: usize,
    random: &mut Random,
) -> Result<Vec<f64>, Error> {
    let masses: Vec<_> = sample.masses.iter().map(|&mass| mass as f64).collect();
    let (mut costs, mut centres) = (vec![f64::INFINITY; sample.len()], Vec::new());
    let (mut tried, mut kept) = (costs.clone(), costs.clone());
    for group in 0..k {
        cx.proceed()?;
        let mut best = (f64::INFINITY, 0);
        for _ in 0..if group == 0 { 1 } else { 2 } {
            let drawn = random.weighted(if group == 0 { &masses } else { &costs });
            let total = vectorised!(
                cx.level,
                match sample.dims {
                    2 => costs_with(sample, 2, drawn, &masses, &costs, &mut tried),
                    3 => costs_with(sample, 3, drawn, &masses, &costs, &mut tried),
                    dims => costs_with(sample, dims, drawn, &masses, &costs, &mut tried),
                }
            );
            if total <= best.0 {
                best = (total, drawn);
                std::mem::swap(&mut tried, &mut kept);
            }
        }
        std::mem::swap(&mut costs, &mut kept);
        centres.extend(sample.row(best.1));
    }
    Ok(centres)
}

/// Writes each point's cost with one more centre, and returns their sum.
#[inline(always)]
fn costs_with(
    sample: &Sample,
    dims: usize,
    centre: usize,
    masses: &[f64],
    costs: &[f64],
    next: &mut [f64],
) -> f64 {
    let centre = &sample.values[centre * dims..][..dims];
    for (((next, row), mass), &cost) in
        next.iter_mut().zip(sample.values.chunks_exact(dims)).zip(masses).zip(costs)
    {
        let offer = mass * squared(row, centre);
        *next = if offer < cost { offer } else { cost };
    }
    sum_over(next, next, |cost, _| cost)
}

/// A point, or the part of it that has come this way.
#[derive(Clone, Copy)]
struct Part {
    point: usize,
    mass: f64,
    height: f64,
}

/// Cuts some points again and again, each time so that both sides have the mass of whole groups.
/// `groups` pairs each group with its target size, and `centres` gets theirs.
pub(super) fn by_halving(
    cx: Context,
    sample: &Sample,
    points: impl Iterator<Item = usize>,
    groups: &[(usize, f64)],
    random: &mut Random,
    centres: &mut [f64],
) {
    let parts: Vec<_> =
        points.map(|point| Part { point, mass: sample.masses[point] as f64, height: 0.0 }).collect();
    let mut pending = vec![(parts, groups)];
    while let Some((mut parts, groups)) = pending.pop().filter(|(parts, _)| !parts.is_empty()) {
        if let [(group, _)] = groups {
            vectorised!(cx.level, mean(sample, &parts, &mut centres[group * sample.dims..][..sample.dims]));
            continue;
        }
        let mut poles = [0; 2].map(|_| sample.row(parts[random.below(parts.len())].point).to_vec());
        let mut cut = (0, Vec::new(), Vec::new());
        for _ in 0..3 {
            vectorised!(cx.level, {
                let axis: Vec<_> = poles[1].iter().zip(&poles[0]).map(|(a, b)| a - b).collect();
                let offset = sum_over(&poles[0], &axis, |x, w| x * w);
                for part in &mut parts {
                    part.height = sum_over(sample.row(part.point), &axis, |x, w| x * w) - offset;
                }
            });
            parts.sort_by(|a, b| a.height.total_cmp(&b.height));
            cut = best_cut(&parts, groups, random);
            vectorised!(cx.level, {
                mean(sample, &cut.1, &mut poles[0]);
                mean(sample, &cut.2, &mut poles[1]);
            });
        }
        pending.extend([(cut.1, &groups[..cut.0]), (cut.2, &groups[cut.0..])]);
    }
}

/// Among the cuts near the middle, one that parts the heights well: the groups before it, and both sides.
fn best_cut(parts: &[Part], groups: &[(usize, f64)], random: &mut Random) -> (usize, Vec<Part>, Vec<Part>) {
    let (mass, moment) =
        parts.iter().fold((0.0, 0.0), |(m, h), part| (m + part.mass, h + part.mass * part.height));
    let scale = mass / groups.iter().map(|group| group.1).sum::<f64>();
    let (mut index, mut passed, mut passed_moment, mut wanted) = (0, 0.0, 0.0, 0.0);
    let mut best = (-1.0, 1, 0, 0.0);
    for count in 1..groups.len() {
        wanted += groups[count - 1].1 * scale;
        while index + 1 < parts.len() && passed + parts[index].mass <= wanted {
            passed += parts[index].mass;
            passed_moment += parts[index].mass * parts[index].height;
            index += 1;
        }
        let left = passed_moment + (wanted - passed) * parts[index].height;
        let apart = (left / wanted - (moment - left) / (mass - wanted)).abs();
        let gain = apart * (wanted / mass * (1.0 - wanted / mass)).sqrt() * (1.0 + 0.1 * random.unit());
        if gain > best.0 && 5 * count.min(groups.len() - count) >= groups.len() {
            best = (gain, count, index, (wanted - passed) / parts[index].mass);
        }
    }
    let (_, count, index, share) = best;
    // Both sides get some of the point at the cut, so that neither is ever empty.
    let share = share.clamp(1e-6, 1.0 - 1e-6);
    let (mut first, mut second) = (parts[..=index].to_vec(), parts[index..].to_vec());
    first[index].mass *= share;
    second[0].mass *= 1.0 - share;
    (count, first, second)
}

#[inline(always)]
fn mean(sample: &Sample, parts: &[Part], mean: &mut [f64]) {
    let share = 1.0 / parts.iter().map(|part| part.mass).sum::<f64>();
    mean.fill(0.0);
    for part in parts {
        mean.iter_mut().zip(sample.row(part.point)).for_each(|(sum, x)| *sum += part.mass * share * x);
    }
}
