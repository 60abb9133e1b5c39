//! The direction in which rows vary most.

use crate::numeric::sum_over;

/// Turns `axis` towards the first principal axis by at most `steps` of the power iteration. `rows` are
/// centred, as long as `axis`, and come with their weights. The result has length 1, or is zero if the
/// rows do not vary along `axis`.
///
/// ```
/// let rows = [[3.0, 4.0], [-3.0, -4.0]];
/// let axis = kleave::principal_axis(rows.iter().map(|row| (&row[..], 1.0)), vec![1.0, 0.0], 10);
/// assert_eq!(axis, [0.6, 0.8]);
/// ```
#[inline(always)]
pub fn principal_axis<'a>(
    rows: impl Iterator<Item = (&'a [f64], f64)> + Clone,
    axis: Vec<f64>,
    steps: usize,
) -> Vec<f64> {
    let mut axis = unit(axis);
    for _ in 0..steps {
        let mut next = vec![0.0; axis.len()];
        for (row, weight) in rows.clone() {
            let pull = weight * dot(row, &axis[..row.len()]);
            next[..row.len()].iter_mut().zip(row).for_each(|(sum, x)| *sum += pull * x);
        }
        let last = std::mem::replace(&mut axis, unit(next));
        if dot(&last, &axis) > 1.0 - 1e-10 {
            break;
        }
    }
    axis
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_over(a, b, |a, b| a * b)
}

/// Scales by the largest value first, so that squaring cannot overflow.
#[inline(always)]
fn unit(mut vector: Vec<f64>) -> Vec<f64> {
    let largest = vector.iter().fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    vector.iter_mut().for_each(|x| *x /= largest);
    let length = dot(&vector, &vector).sqrt().max(f64::MIN_POSITIVE);
    vector.iter_mut().for_each(|x| *x /= length);
    vector
}
