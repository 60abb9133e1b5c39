//! Turns seats into the small problem that the tabu search works on, and back.

use super::exhaustive::best_of_all;
use super::seating::{Seat, Seating, Task, tidy};
use super::tabu::{Choice, Parcel, Tabu};
use crate::runtime::{Context, Error};
use crate::space::{PowerDiagram, squared};

/// How much of a problem a search sees, and how long it goes on.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// The parcels of each group that may move.
    pub parcels: usize,
    /// The best groups that each may go to, beyond those that the flow knows.
    pub groups: usize,
    /// The parcels on each side of a border that may trade places.
    pub swaps: usize,
    /// The search ends after this many steps that find nothing better.
    pub patience: usize,
    /// Up to this many seatings, all of them are tried instead.
    pub seatings: usize,
}

impl Reach {
    pub fn usual(task: &Task) -> Self {
        Self { parcels: 48, groups: 0, swaps: 6, patience: task.points.len().min(60), seatings: 1 << 8 }
    }

    pub fn lavish(task: &Task) -> Self {
        Self {
            parcels: 64,
            groups: 6,
            swaps: 10,
            patience: (16 * task.points.len()).min(800),
            seatings: 1 << 16,
        }
    }
}

impl Seating {
    /// The best seats that a search from `start` finds: within the window if it can, else the nearest.
    pub(super) fn search(
        &mut self,
        cx: Context,
        cells: &PowerDiagram,
        start: &[Seat],
        reach: Reach,
    ) -> Result<Vec<Seat>, Error> {
        let (mut seats, loose) = self.loosen(cells, start, reach);
        let (task, anchors) = (&self.task, &self.active.anchors);
        let holds_to_aim = task.sizes.holds_to_aim();
        let (mut parcels, mut groups) = (Vec::with_capacity(loose.len()), Vec::new());
        for seat in &loose {
            let (point, mass) = (seat.point as usize, task.mass(seat));
            groups.clear();
            if reach.groups > 0 {
                let scores: Vec<_> =
                    (0..cells.k()).map(|group| cells.score(task.points.row(point), group)).collect();
                groups.extend(0..cells.k() as u32);
                let by_score =
                    |a: &u32, b: &u32| scores[*a as usize].total_cmp(&scores[*b as usize]).then(a.cmp(b));
                groups.select_nth_unstable_by(reach.groups.min(cells.k()) - 1, by_score);
                groups.truncate(reach.groups);
            }
            groups.extend(self.active.edges.of(point).iter().map(|edge| edge.group).chain([seat.group]));
            groups.sort_unstable();
            groups.dedup();
            let choice = |&group: &u32| {
                let distance = squared(task.points.row(point), cells.centre(group as usize));
                let (toll, price) = (anchors.toll(&task.points, point, group), cells.prices[group as usize]);
                let cost = distance
                    + if task.move_limit.is_some() { 0.0 } else { toll }
                    + if holds_to_aim { price } else { 0.0 };
                let moves = if anchors.is_move(point, group) { seat.rows } else { 0 };
                Choice {
                    group,
                    cost: cost * mass as f64,
                    rank: (distance + toll + price) * mass as f64,
                    moves,
                }
            };
            parcels.push(Parcel { mass, group: seat.group, choices: groups.iter().map(choice).collect() });
        }
        let spare_moves = task.move_limit.map(|limit| limit.rows - task.moves(start));
        // An overload must cost at least what the group's price says that room in it is worth.
        let usual = Some(self.active.edges.typical_cost()).filter(|&cost| cost > 0.0).unwrap_or(1.0);
        let worth = |price: &f64| 0.25 * usual + if holds_to_aim { 0.0 } else { price.abs() };
        let penalties = cells.prices.iter().map(worth).collect();
        let (loads, window) = (task.loads(start), &task.sizes.window);
        let seatings =
            parcels.iter().fold(1usize, |count, parcel| count.saturating_mul(parcel.choices.len()));
        let groups = if seatings <= reach.seatings {
            best_of_all(&parcels, loads, window, spare_moves)
        } else {
            Tabu::new(parcels, loads, window, penalties, spare_moves).run(cx, reach, &mut self.random)?
        };
        seats.extend(loose.iter().zip(groups).map(|(seat, group)| Seat { group, ..*seat }));
        Ok(tidy(seats))
    }

    /// Parts the seats that stay from those that are cheapest to move. Copies of a point come in
    /// parcels of 1, 1, 2, 4… rows, so that any number of them can move in a few steps.
    fn loosen(&self, cells: &PowerDiagram, seats: &[Seat], reach: Reach) -> (Vec<Seat>, Vec<Seat>) {
        let (task, mut members) = (&self.task, vec![Vec::new(); cells.k()]);
        for seat in seats {
            let point = seat.point as usize;
            let own = cells.score(task.points.row(point), seat.group as usize)
                + self.active.anchors.toll(&task.points, point, seat.group);
            let others = self.active.edges.of(point).iter().filter(|edge| edge.group != seat.group);
            let next =
                others.map(|edge| edge.cost + cells.prices[edge.group as usize]).fold(f64::MAX, f64::min);
            members[seat.group as usize].push((next - own, *seat));
        }
        let (mut firm, mut loose) = (Vec::with_capacity(seats.len()), Vec::new());
        for mut members in members {
            // Half are those nearest a boundary, and half those, often light, that lose least in all.
            let half = reach.parcels / 2;
            if members.len() > reach.parcels {
                let whole =
                    |(lead, seat): &(f64, Seat)| lead * task.points.copies[seat.point as usize].each as f64;
                members.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                members[half..]
                    .select_nth_unstable_by(half, |a, b| whole(a).total_cmp(&whole(b)).then(a.1.cmp(&b.1)));
                firm.extend(members.drain(2 * half..).map(|(_, seat)| seat));
            }
            members.sort_unstable_by_key(|(_, seat)| *seat);
            for (_, seat) in members {
                let mut taken = 0;
                while taken < seat.rows {
                    let rows = taken.clamp(1, seat.rows - taken);
                    loose.push(Seat { rows, ..seat });
                    taken += rows;
                }
            }
        }
        (firm, loose)
    }
}
