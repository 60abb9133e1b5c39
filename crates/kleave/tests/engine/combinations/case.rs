//! Draws a combination of every option, on awkward rows.

use kleave::{Balance, Bisect, Bound, Data, Error, Fit, Init, Load, LoadLimit, Method, Moves, Options};

use crate::inputs::Dice;

pub type Codes = Option<Vec<Option<u32>>>;

#[derive(Clone, Debug)]
pub struct Case {
    pub options: Options,
    pub dims: usize,
    pub values: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    /// "kg" and "m3".
    pub loads: [Vec<f64>; 2],
    pub previous: Codes,
    pub pins: Codes,
    pub together: Codes,
    pub apart: Codes,
    pub within: Codes,
    pub links: Option<Vec<[u32; 2]>>,
}

impl Case {
    pub fn rows(&self) -> usize {
        self.values.len() / self.dims
    }

    pub fn balance(&self) -> Option<&Balance> {
        if let Method::Balance(balance) = &self.options.method { Some(balance) } else { None }
    }

    pub fn with_data<T>(&self, job: impl FnOnce(&Data) -> T) -> T {
        let loads =
            [Load { name: "kg", values: &self.loads[0] }, Load { name: "m3", values: &self.loads[1] }];
        let mut data = Data::new(&self.values, self.dims).unwrap().with_loads(&loads).unwrap();
        data = self.weights.as_ref().map_or(Ok(data), |weights| data.with_weights(weights)).unwrap();
        data = self.links.as_ref().map_or(Ok(data), |links| data.with_links(links)).unwrap();
        let setters =
            [Data::with_previous, Data::with_pins, Data::with_together, Data::with_apart, Data::with_within];
        for (set, codes) in
            setters.into_iter().zip([&self.previous, &self.pins, &self.together, &self.apart, &self.within])
        {
            data = codes.as_ref().map_or(Ok(data), |codes| set(data, codes)).unwrap();
        }
        job(&data)
    }

    pub fn fit(&self) -> Result<Fit, Error> {
        self.with_data(|data| self.options.clone().fit(data))
    }

    /// Up to ten rows, with ties, duplicates, zero weights, far rows and pieces. Nothing is planted, so
    /// many such cases have no plan.
    pub fn tiny(dice: &mut Dice) -> Self {
        let (k, is_open) = (1 + dice.below(4), dice.below(5) == 0);
        let rows = if is_open { 2 + dice.below(5) } else { 2 + dice.below([9, 9, 7, 6][k - 1]) };
        let (dims, width) = (1 + dice.below(2), dice.pick(&[2, 6, 40]));
        let point = |dice: &mut Dice| {
            (0..dims)
                .map(|_| (dice.below(width) + 30_000_000 * usize::from(dice.below(25) == 0)) as f64)
                .collect::<Vec<_>>()
        };
        let values: Vec<_> = (0..rows).flat_map(|_| point(dice)).collect();
        let amounts = |dice: &mut Dice| {
            (0..rows).map(|_| dice.pick(&[0.0, 1.0, 1.0, 2.0, 3.0, 5.0, 9.0])).collect::<Vec<_>>()
        };
        let weights = Some(amounts(dice))
            .filter(|weights| dice.below(3) == 0 && weights.iter().any(|&weight| weight > 0.0));
        let loads = [amounts(dice), amounts(dice)];
        let codes = |dice: &mut Dice, odds: usize, values: usize, filled: usize| {
            (dice.below(odds) == 0).then(|| {
                (0..rows)
                    .map(|_| (dice.below(6) < filled).then(|| dice.below(values) as u32))
                    .collect::<Vec<_>>()
            })
        };
        let (previous, pins) = (codes(dice, 4, k + 1, 5), codes(dice, 5, k, 1));
        let (together, apart, within) = (codes(dice, 5, 3, 3), codes(dice, 5, 3, 3), codes(dice, 6, 2, 5));
        let links = (dice.below(4) == 0)
            .then(|| (0..rows + dice.below(rows)).map(|_| [0; 2].map(|_| dice.below(rows) as u32)).collect());

        let limit = |dice: &mut Dice, name: &str, total: f64| {
            let bound = |dice: &mut Dice, factors: &[f64]| {
                let size = |dice: &mut Dice| (total / k as f64 * dice.pick(factors)).round();
                match dice.below(6) {
                    0 if !is_open => {
                        Some(Bound::Each((0..k).map(|_| (dice.below(4) > 0).then(|| size(dice))).collect()))
                    }
                    1 | 2 => Some(Bound::All(size(dice))),
                    _ => None,
                }
            };
            let (min, max) = (bound(dice, &[0.3, 0.6, 0.9]), bound(dice, &[0.9, 1.1, 1.4, 2.0]));
            LoadLimit {
                name: name.into(),
                min,
                max,
                tolerance: (dice.below(6) == 0).then(|| dice.pick(&[0.1, 0.5])),
            }
        };
        let size = limit(dice, "", weights.as_ref().map_or(rows as f64, |weights| weights.iter().sum()));
        let totals = [("kg", loads[0].iter().sum()), ("m3", loads[1].iter().sum()), ("rows", rows as f64)];
        let limited: Vec<_> = totals
            .into_iter()
            .filter_map(
                |(name, total)| if dice.below(4) == 0 { Some(limit(dice, name, total)) } else { None },
            )
            .collect();
        let (is_given, connected) = (!is_open && dice.below(3) == 0, links.is_some() && dice.below(4) > 0);
        let max_radius = (dice.below(5) == 0).then(|| width as f64 * dice.pick(&[0.125, 0.25, 0.5]));
        let method = match dice.below(8) {
            0 => Method::KMeans,
            1 => {
                let max_size = size.max.as_ref().and_then(|max| max.of(0)).filter(|&max| max > 0.0);
                Bisect { max_size, max_radius, refine: dice.below(2) == 0, connected, ..Bisect::default() }
                    .into()
            }
            _ => Method::Balance(Balance {
                min_size: size.min,
                max_size: size.max,
                tolerance: size.tolerance,
                loads: limited,
                max_radius,
                fixed_centres: is_given && dice.below(4) > 0,
                leave_out: dice.below(6) == 0,
                max_moves: (previous.is_some() && dice.below(2) == 0).then(|| match dice.below(3) {
                    0 => Moves::Load("kg".into(), dice.below(12) as f64),
                    _ => Moves::Rows(dice.below(4)),
                }),
                connected,
                ..Balance::default()
            }),
        };
        let init =
            if is_given { Init::Centres((0..k).flat_map(|_| point(dice)).collect()) } else { Init::Auto };
        let options = Options { k: (!is_open).then_some(k), init, ..Options::new(method) };
        Self { options, dims, values, weights, loads, previous, pins, together, apart, within, links }
    }

    /// Rules that a hidden plan meets with a little to spare, on too many rows to try every plan.
    pub fn planted(dice: &mut Dice, rows: usize) -> Self {
        let (k, width) = (2 + dice.below(7), dice.pick(&[12, 1000]));
        let values: Vec<_> = (0..2 * rows).map(|_| dice.below(width) as f64).collect();
        let mut order: Vec<_> = (0..rows).collect();
        order.sort_by(|&a, &b| {
            values[2 * a].total_cmp(&values[2 * b]).then(values[2 * a + 1].total_cmp(&values[2 * b + 1]))
        });
        let mut plan = vec![0; rows];
        order.iter().enumerate().for_each(|(rank, &row)| plan[row] = (rank * k / rows) as u32);
        let amounts = |dice: &mut Dice| {
            (0..rows).map(|_| dice.pick(&[0.0, 0.1, 1.0, 1.0, 2.0, 3.0, 5.0, 9.0])).collect::<Vec<_>>()
        };
        let (weights, loads) = ((dice.below(2) == 0).then(|| amounts(dice)), [amounts(dice), amounts(dice)]);
        let limit = |dice: &mut Dice, name: &str, amounts: &[f64]| {
            let total =
                |group| (0..rows).filter(|&row| plan[row] == group).map(|row| amounts[row]).sum::<f64>();
            let bound =
                |factor: f64| Bound::Each((0..k as u32).map(|group| Some(total(group) * factor)).collect());
            LoadLimit {
                name: name.into(),
                min: (dice.below(2) == 0).then(|| bound(0.9)),
                max: Some(bound(1.1)),
                tolerance: None,
            }
        };
        let size = limit(dice, "", weights.as_ref().unwrap_or(&vec![1.0; rows]));
        let (min_size, max_size) = if dice.below(2) == 0 { (size.min, size.max) } else { (None, None) };
        let limited = ["kg", "m3"]
            .iter()
            .zip(&loads)
            .filter_map(|(name, load)| if dice.below(2) == 0 { Some(limit(dice, name, load)) } else { None })
            .collect();
        let mut codes = |one_in: usize, code: &dyn Fn(usize, &mut Dice) -> Option<u32>| {
            (dice.below(3) == 0).then(|| {
                (0..rows).map(|row| code(row, dice).filter(|_| dice.below(one_in) == 0)).collect::<Vec<_>>()
            })
        };
        let previous =
            codes(1, &|row, dice| Some(if dice.below(10) == 0 { dice.below(k) as u32 } else { plan[row] }));
        let pins = codes(12, &|row, _| Some(plan[row]));
        let together = codes(5, &|row, dice| Some(plan[row] * 1000 + dice.below(rows / k / 10 + 1) as u32));
        let place = |row: usize| (0..row).filter(|&other| plan[other] == plan[row]).count() as u32;
        let apart = codes(4, &|row, _| (row < 400).then(|| place(row)));
        let within = codes(1, &|row, _| Some(plan[row] / 3)).filter(|_| min_size.is_none());
        let centre = |group: usize| [(group as f64 + 0.5) * width as f64 / k as f64, width as f64 / 2.0];
        let fixed_centres = within.is_some() || dice.below(3) == 0;
        let max_moves = previous
            .as_ref()
            .filter(|_| max_size.is_some() && dice.below(2) == 0)
            .map(|_| Moves::Share(0.25));
        let max_radius = (dice.below(4) == 0).then_some(0.72 * width as f64);
        let balance = Balance {
            min_size,
            max_size,
            loads: limited,
            fixed_centres,
            max_moves,
            max_radius,
            ..Balance::default()
        };
        let init = if fixed_centres { Init::Centres((0..k).flat_map(centre).collect()) } else { Init::Auto };
        let options = Options::new(balance).k(k).init(init).tries(1);
        Self {
            options,
            dims: 2,
            values,
            weights,
            loads,
            previous,
            pins,
            together,
            apart,
            within,
            links: None,
        }
    }
}
