//! The two directions in which many columns vary most.

use kleave::{Data, principal_axis};

/// The directions are found on about this many values, which bounds the time for wide tables.
const MOST_VALUES: usize = 500_000;
const FEWEST_ROWS: usize = 200;
const MOST_STEPS: usize = 100;

pub(super) struct PrincipalAxes {
    mean: Vec<f64>,
    /// Unit vectors, or zeros where the rows have no more directions.
    pub directions: [Vec<f64>; 2],
    /// The part of the rows' variance along each.
    pub shares: [f64; 2],
}

impl PrincipalAxes {
    pub fn of(data: &Data, rows: &[usize]) -> Self {
        let dims = data.dims();
        let mut mean = vec![0.0; dims];
        for &row in rows {
            (0..dims).for_each(|column| mean[column] += data.get(row, column) / rows.len() as f64);
        }
        let centred =
            |&row: &usize| (0..dims).map(|column| data.get(row, column) - mean[column]).collect::<Vec<_>>();
        let stride = rows.len().div_ceil((MOST_VALUES / dims).max(FEWEST_ROWS)).max(1);
        let mut rest: Vec<_> = rows.iter().step_by(stride).map(centred).collect();
        let directions = [1, 2].map(|axis| take_widest(&mut rest, dims, axis));
        let (mut total, mut along) = (0.0, [0.0; 2]);
        for row in rows.iter().map(centred) {
            total += dot(&row, &row);
            (0..2)
                .for_each(|axis| along[axis] += dot(&row, &directions[axis]) * dot(&row, &directions[axis]));
        }
        Self { mean, directions, shares: along.map(|part| if total > 0.0 { part / total } else { 0.0 }) }
    }

    pub fn project(&self, values: &[f64]) -> [f64; 2] {
        let centred = || values.iter().zip(&self.mean).map(|(value, mean)| value - mean);
        [0, 1].map(|axis| centred().zip(&self.directions[axis]).map(|(x, along)| x * along).sum())
    }
}

/// Finds the direction of most variance, and removes it from the rows.
fn take_widest(rows: &mut [Vec<f64>], dims: usize, axis: usize) -> Vec<f64> {
    // Uneven, so that no symmetry of the data can make it a lesser axis. Where two axes tie, the first takes
    // all that its start had of both, so the second needs another.
    let start = (1..=dims).map(|column| libm::sin((axis * column) as f64) + 1.5).collect();
    let mut direction = principal_axis(rows.iter().map(|row| (&row[..], 1.0)), start, MOST_STEPS);
    if direction.iter().max_by(|a, b| a.abs().total_cmp(&b.abs())) < Some(&0.0) {
        direction.iter_mut().for_each(|x| *x = -*x);
    }
    for row in rows {
        let along = dot(row, &direction);
        add(row, -along, &direction);
    }
    direction
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_tilted_axes_and_their_shares() {
        // ±3 along (0.6, 0.8, 0), ±2 along (0, 0, 1) and ±1 along (0.8, −0.6, 0), about (5, 5, 5).
        let arms = [[1.8, 2.4, 0.0], [0.0, 0.0, 2.0], [0.8, -0.6, 0.0]];
        let values: Vec<f64> =
            arms.iter().flat_map(|arm| [arm.map(|x| 5.0 + x), arm.map(|x| 5.0 - x)]).flatten().collect();
        let axes = PrincipalAxes::of(&Data::new(&values, 3).unwrap(), &[0, 1, 2, 3, 4, 5]);
        let found = [axes.shares, axes.project(&values[..3]), axes.project(&values[6..9])];
        for (found, expected) in found.concat().iter().zip([9.0 / 14.0, 4.0 / 14.0, 3.0, 0.0, 0.0, 2.0]) {
            assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
        }
    }
}
