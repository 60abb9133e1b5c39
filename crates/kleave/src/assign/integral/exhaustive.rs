//! Every seating of a few parcels, where a search by steps could miss a long chain of moves.

use super::tabu::Parcel;
use crate::problem::Limits;

/// Each parcel's group in the cheapest seating within the limits, or else in the nearest to them.
/// `loads` include the parcels.
pub(super) fn best_of_all(
    parcels: &[Parcel],
    mut loads: Vec<i64>,
    limits: &Limits,
    spare_moves: Option<i64>,
) -> Vec<u32> {
    let mut allowed = spare_moves.map_or(i64::MAX / 2, |spare| spare.max(0));
    for parcel in parcels {
        loads[parcel.group as usize] -= parcel.mass;
        let present = parcel.choices.iter().filter(|choice| choice.group == parcel.group);
        allowed += present.map(|choice| choice.moves).sum::<i64>();
    }
    let mut best = ((f64::INFINITY, 0.0), parcels.iter().map(|parcel| parcel.group).collect());
    let (mut picks, mut trial) = (vec![0; parcels.len()], loads.clone());
    loop {
        let picked = || parcels.iter().zip(&picks).map(|(parcel, &pick)| (parcel.mass, parcel.choices[pick]));
        let (mut cost, mut moves) = (0.0, 0);
        trial.copy_from_slice(&loads);
        for (mass, choice) in picked() {
            trial[choice.group as usize] += mass;
            (cost, moves) = (cost + choice.cost, moves + choice.moves);
        }
        let score = (limits.breach(&trial), cost);
        if moves <= allowed && score < best.0 {
            best = (score, picked().map(|(_, choice)| choice.group).collect());
        }
        let Some(next) = (0..picks.len()).find(|&parcel| picks[parcel] + 1 < parcels[parcel].choices.len())
        else {
            return best.1;
        };
        picks[..next].fill(0);
        picks[next] += 1;
    }
}
