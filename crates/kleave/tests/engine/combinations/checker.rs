//! The rules as the manual states them, checked with none of the engine's code.

use kleave::{Bound, Init, LoadLimit, Method, Moves, NO_GROUP};

use super::case::{Case, Codes};
use crate::inputs::squared;

impl Case {
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn amount(&self, name: &str, row: usize) -> f64 {
        match name {
            "" => self.weight(row),
            "rows" => 1.0,
            name => self.loads[usize::from(name == "m3")][row],
        }
    }

    fn point(&self, row: usize) -> &[f64] {
        &self.values[row * self.dims..][..self.dims]
    }

    pub fn limits(&self) -> Vec<LoadLimit> {
        let size = |min, max, tolerance| LoadLimit { name: String::new(), min, max, tolerance };
        match self.options.method.clone() {
            Method::KMeans => Vec::new(),
            Method::Bisect(bisect) => vec![size(None, bisect.max_size.map(Bound::All), None)],
            Method::Balance(own) => {
                [vec![size(own.min_size, own.max_size, own.tolerance)], own.loads].concat()
            }
        }
    }

    pub fn fixed_centres(&self) -> Option<&[f64]> {
        let Init::Centres(centres) = &self.options.init else { return None };
        self.balance().filter(|balance| balance.fixed_centres).map(|_| &centres[..])
    }

    pub fn sse(&self, labels: &[u32], centres: &[f64]) -> f64 {
        let placed = (0..self.rows()).filter(|&row| labels[row] != NO_GROUP);
        placed
            .map(|row| {
                self.weight(row) * squared(self.point(row), &centres[labels[row] as usize * self.dims..])
            })
            .sum()
    }

    /// The first rule that `k` groups break. Without `centres`, each is the best for the radius.
    pub fn broken(&self, labels: &[u32], k: usize, centres: Option<&[f64]>) -> Option<&'static str> {
        let (rows, code) =
            (0..self.rows(), |codes: &Codes, row: usize| codes.as_ref().and_then(|codes| codes[row]));
        let members: Vec<Vec<_>> =
            (0..k as u32).map(|group| rows.clone().filter(|&row| labels[row] == group).collect()).collect();
        let any_pair = |codes: &Codes, is_wrong: &dyn Fn(bool, bool, bool) -> bool| {
            let mut coded: Vec<_> =
                rows.clone().filter_map(|row| Some((code(codes, row)?, labels[row]))).collect();
            coded.sort_unstable();
            // Two of a kind are as good as any number.
            let coded: Vec<_> =
                coded.chunk_by(|a, b| a == b).flat_map(|alike| alike.iter().take(2)).collect();
            (0..coded.len()).any(|a| {
                coded[..a].iter().any(|b| is_wrong(coded[a].0 == b.0, coded[a].1 == b.1, b.1 != NO_GROUP))
            })
        };
        let checks: [(_, &dyn Fn() -> bool); 10] = [
            ("empty", &|| members.iter().any(Vec::is_empty)),
            ("left out", &|| {
                labels.contains(&NO_GROUP) && !self.balance().is_some_and(|balance| balance.leave_out)
            }),
            ("pin", &|| rows.clone().any(|row| code(&self.pins, row).is_some_and(|pin| pin != labels[row]))),
            ("limit", &|| {
                self.limits()
                    .iter()
                    .any(|limit| (0..k).any(|group| !self.holds(limit, group, k, &members[group])))
            }),
            ("together", &|| any_pair(&self.together, &|same_code, same_group, _| same_code && !same_group)),
            ("apart", &|| {
                any_pair(&self.apart, &|same_code, same_group, placed| same_code && same_group && placed)
            }),
            ("within", &|| {
                any_pair(&self.within, &|same_code, same_group, placed| !same_code && same_group && placed)
            }),
            ("moves", &|| self.moves_too_much(labels)),
            ("connected", &|| {
                self.options.method.is_connected()
                    && !members.iter().all(|members| self.is_one_piece(members))
            }),
            ("radius", &|| {
                let centre = |group: usize| centres.map(|centres| &centres[group * self.dims..][..self.dims]);
                let is_beyond =
                    |max: f64| (0..k).any(|group| self.reach(&members[group], centre(group)).sqrt() > max);
                self.options.method.max_radius().is_some_and(is_beyond)
            }),
        ];
        checks.into_iter().find(|(_, is_broken)| is_broken()).map(|(rule, _)| rule)
    }

    fn holds(&self, limit: &LoadLimit, group: usize, k: usize, members: &[usize]) -> bool {
        let total: f64 = members.iter().map(|&row| self.amount(&limit.name, row)).sum();
        let all: Vec<_> = (0..self.rows())
            .map(|row| self.amount(&limit.name, row))
            .filter(|&amount| amount > 0.0)
            .collect();
        let mean = all.iter().sum::<f64>() / k as f64;
        // Equal amounts are counted, and a tolerance always allows the whole counts next to the mean.
        let each = all.first().copied().filter(|&first| all.iter().all(|&amount| amount == first));
        let [floor, ceiling] =
            each.map_or([mean; 2], |each| [(mean / each).floor() * each, (mean / each).ceil() * each]);
        let [least, most] = limit.tolerance.map_or([0.0, f64::MAX], |share| {
            [floor.min(mean * (1.0 - share)), ceiling.max(mean * (1.0 + share))]
        });
        let [min, max] =
            [&limit.min, &limit.max].map(|bound| bound.as_ref().and_then(|bound| bound.of(group)));
        (min.unwrap_or(0.0).max(least) - 1e-9..=max.unwrap_or(f64::MAX).min(most) + 1e-9).contains(&total)
    }

    fn moves_too_much(&self, labels: &[u32]) -> bool {
        let (Some(moves), Some(previous)) =
            (self.balance().and_then(|balance| balance.max_moves.as_ref()), &self.previous)
        else {
            return false;
        };
        let moved = (0..self.rows()).filter(|&row| previous[row].is_some_and(|group| group != labels[row]));
        match moves {
            Moves::Rows(most) => moved.count() > *most,
            Moves::Share(share) => moved.count() as f64 > share * previous.iter().flatten().count() as f64,
            Moves::Load(name, most) => moved.map(|row| self.amount(name, row)).sum::<f64>() > *most,
            Moves::LoadShare(..) => unreachable!("no case has one"),
        }
    }

    /// Rows that stay together count as linked. Pinned rows, with those that stay with them, may lie apart.
    fn is_one_piece(&self, members: &[usize]) -> bool {
        let code = |codes: &Codes, row: usize| codes.as_ref().and_then(|codes| codes[row]);
        let are_fellows =
            |a, b| a == b || code(&self.together, a).is_some_and(|set| code(&self.together, b) == Some(set));
        let is_free = |&row: &usize| {
            !members.iter().any(|&other| are_fellows(row, other) && code(&self.pins, other).is_some())
        };
        let are_linked = |a: usize, b: usize| {
            are_fellows(a, b)
                || self
                    .links
                    .iter()
                    .flatten()
                    .any(|link| *link == [a as u32, b as u32] || *link == [b as u32, a as u32])
        };
        let mut reached: Vec<_> = members.iter().copied().find(is_free).into_iter().collect();
        while let Some(&next) = members
            .iter()
            .find(|row| !reached.contains(row) && reached.iter().any(|&other| are_linked(**row, other)))
        {
            reached.push(next);
        }
        members.iter().all(|row| reached.contains(row) || !is_free(row))
    }

    /// The greatest squared distance from the centre, or else from the best of the places that two or
    /// three of the rows are equally far from.
    fn reach(&self, members: &[usize], centre: Option<&[f64]>) -> f64 {
        let from =
            |centre: &[f64]| members.iter().map(|&row| squared(self.point(row), centre)).fold(0.0, f64::max);
        if let Some(centre) = centre {
            return from(centre);
        }
        let mut least = f64::INFINITY;
        for (a, b) in
            members.iter().flat_map(|&a| members.iter().map(move |&b| (self.point(a), self.point(b))))
        {
            least = least.min(from(&Vec::from_iter(a.iter().zip(b).map(|(a, b)| (a + b) / 2.0))));
            for c in members.iter().filter(|_| self.dims == 2).map(|&c| self.point(c)) {
                let ([bx, by], [cx, cy]) = ([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
                let (area, b2, c2) = (2.0 * (bx * cy - by * cx), bx * bx + by * by, cx * cx + cy * cy);
                if area != 0.0 {
                    // A circle through three rows has no exact centre, so it must fit with a little to spare.
                    least = least.min(
                        from(&[a[0] + (cy * b2 - by * c2) / area, a[1] + (bx * c2 - cx * b2) / area])
                            * (1.0 + 1e-9),
                    );
                }
            }
        }
        least
    }

    /// Whether two rows must both share a group and not. Leaving them out is no answer to that.
    pub fn contradicts_itself(&self) -> bool {
        let both =
            |codes: &Codes, a: usize, b: usize| codes.as_ref().and_then(|codes| Some(codes[a]? == codes[b]?));
        let mut pairs = (0..self.rows()).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.any(|(a, b)| {
            both(&self.together, a, b) == Some(true)
                && (both(&self.apart, a, b) == Some(true) || both(&self.within, a, b) == Some(false))
        })
    }

    /// Every labelling with `k` groups that is within the rules.
    pub fn plans(&self, k: usize) -> impl Iterator<Item = Vec<u32>> {
        let choices = k + usize::from(self.balance().is_some_and(|balance| balance.leave_out));
        let label = move |code: usize, row: u32| {
            Some(code / choices.pow(row) % choices)
                .filter(|&label| label < k)
                .map_or(NO_GROUP, |label| label as u32)
        };
        let labellings = (0..choices.pow(self.rows() as u32))
            .map(move |code| Vec::from_iter((0..self.rows() as u32).map(|row| label(code, row))));
        let is_full = move |labels: &Vec<u32>| (0..k as u32).all(|group| labels.contains(&group));
        labellings
            .filter(is_full)
            .filter(move |labels| self.broken(labels, k, self.fixed_centres()).is_none())
    }
}
