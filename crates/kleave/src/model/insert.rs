//! Placing newcomers in the room that a plan's limits leave.

use super::fitted::{Group, Model};
use super::predict::Rule;
use crate::assign::integral::{FEW_POINTS, Held, Sizes, Task};
use crate::numeric::{ExactSum, FixedPoint, Masses, Weighing};
use crate::problem::{Balance, Bound, Data, Limits, Method, forbid};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;
use crate::space::PowerDiagram;

impl Model {
    /// Places rows together, at the least squared error that keeps the plan's limits, and counts
    /// them in its groups from then on. No centre moves, and no row that was placed before.
    ///
    /// A plan of equal sizes stays equal as it grows, and a tolerance follows the growing mean. If
    /// this fails, the model is as it was.
    ///
    /// ```
    /// use kleave::{Data, Options};
    ///
    /// let mut model = Options::balance(2).fit(&Data::new(&[0.0, 1.0, 10.0, 11.0], 1)?)?.model;
    /// assert_eq!(model.place(&Data::new(&[2.0, 3.0], 1)?)?, [0, 1]);
    /// assert_eq!(model.groups()[1].size, 3);
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn place(&mut self, data: &Data) -> Result<Vec<u32>, Error> {
        forbid(self.options.method.is_connected(), "placing rows by room", "a plan of connected groups")?;
        if self.weighted && data.weights.is_none() {
            return Err(Error::Needs {
                option: "placing rows by room in a weighted plan",
                needs: "their weights",
            });
        }
        let mut labels = self.predict(data, Rule::Nearest)?;
        let has_weight = (0..data.rows()).any(|row| data.weights.is_none_or(|weights| weights[row] > 0.0));
        let mut limits = None;
        if let Some(balance) = self.size_rule().filter(|_| has_weight) {
            let work = data.rows() * data.dims * 64;
            limits = Some(Context::run(self.options.threads, work, &(), |cx| {
                self.seat(cx, data, &balance, &mut labels)
            })?);
        }
        let (added, sse) = self.measure(data, &labels)?;
        if let Method::Bisect(bisect) = &self.options.method
            && let Some(max) = bisect.max_radius
            && let Some(radius) = added.iter().filter_map(|group| group.radius).find(|&radius| radius > max)
        {
            return Err(Error::OutOfReach { radius, max });
        }
        for (index, (group, added)) in self.groups.iter_mut().zip(added).enumerate() {
            group.size = group.size.saturating_add(added.size);
            group.weight += added.weight;
            group.radius = group.radius.zip(added.radius).map(|(old, new)| old.max(new));
            if let Some(&[min, max]) = limits.as_ref().and_then(|limits: &Vec<_>| limits.get(index)) {
                // Too few newcomers cannot lift every group to a least size that has grown.
                (group.min, group.max) = (min.map(|min: f64| min.min(group.weight)), max);
            }
        }
        self.sse += sse;
        self.weighted |= data.weights.is_some();
        Ok(labels)
    }

    /// The limits on size that the plan was made under, if it had any.
    fn size_rule(&self) -> Option<Balance> {
        match &self.options.method {
            Method::KMeans => None,
            Method::Bisect(bisect) => {
                bisect.max_size.map(|max| Balance { max_size: Some(Bound::All(max)), ..Balance::default() })
            }
            Method::Balance(balance) => Some(balance.clone()),
        }
    }

    /// Relabels the rows that have weight, and returns the limits of the grown plan.
    fn seat(
        &self,
        cx: Context,
        data: &Data,
        balance: &Balance,
        labels: &mut [u32],
    ) -> Result<Vec<[Option<f64>; 2]>, Error> {
        let stats = Statistics::gather(cx, &mut Shards::of_data(cx, data, self.metric(), 1)?)?;
        let weighing = self.weighing(&stats.masses)?;
        let mass = |row: usize| weighing.mass(data.weights.map_or(1.0, |weights| weights[row]));
        let held = Held::new(&self.metric().embed(data)?, self.cells.dims, mass, |_| None);
        let loads: Vec<_> = self.groups.iter().map(|group| weighing.mass(group.weight)).collect();
        let (copies, k) = (&held.points.copies, self.k());
        let (coming, heaviest) =
            copies.iter().fold((0, 0), |(sum, most), copies| (sum + copies.mass(), copies.each.max(most)));
        let total = loads.iter().sum::<i64>() + coming;
        let masses = Masses { rows: u64::MAX, total, lightest: 0, heaviest, weighing };
        let grown = Limits::asked(balance, k, &masses);
        let is_even = !balance.has_limits();
        let limits = if is_even { even_limits(&loads, total, weighing.uniform) } else { grown.clone() };
        let room = limits.beyond(&loads, coming, weighing)?;

        let open = Limits { min: vec![0; k], max: vec![coming; k] };
        let fixed_point = FixedPoint { weighing, compact: false, ..stats.fixed_point };
        let seat = |limits: Limits| {
            let sizes = Sizes { leeway: is_even.then(|| open.clone()), ..Sizes::stated(limits) };
            // Many newcomers lie much as the fitted rows did, so the plan's prices are nearly right.
            let is_alike = held.points.len() > FEW_POINTS && !self.weighted;
            let cells = if is_alike {
                self.cells.clone()
            } else {
                PowerDiagram::free(self.cells.centres.clone(), self.cells.dims)
            };
            Task::new(held.points.clone(), &fixed_point, sizes, self.options.seed).assign(cx, cells)
        };
        let seated = match seat(room.firm.clone()) {
            Err(Error::NoPlanFound { .. }) if room.firm != room.loose => seat(room.loose),
            seated => seated,
        };
        let seated = seated.map_err(|error| match error {
            Error::NoPlanFound { miss, .. } => Error::NoFit { miss },
            error => error,
        })?;
        labels
            .iter_mut()
            .zip(held.labels(&seated.seats))
            .for_each(|(label, seat)| *label = seat.unwrap_or(*label));
        Ok(grown.shown(balance, &masses))
    }

    /// Masses for the placed rows and the newcomers alike.
    fn weighing(&self, newcomers: &Masses) -> Result<Weighing, Error> {
        let Weighing { unit, uniform, .. } = newcomers.weighing;
        let weight = self.groups.iter().map(|group| group.weight).collect::<ExactSum>().value()
            + newcomers.weight(newcomers.total);
        if !weight.is_finite() {
            return Err(Error::BadModel("its weights are too large to add up".into()));
        }
        let is_alike = |group: &Group| (group.weight / unit - group.size as f64).abs() < 1e-6;
        let counts_rows = uniform && weight / unit < 1e15 && self.groups.iter().all(is_alike);
        Ok(if counts_rows { newcomers.weighing } else { Weighing::new(0.0, unit, weight) })
    }
}

/// Equal shares of `total` for the groups that do not hold more than that already.
fn even_limits(loads: &[i64], mut total: i64, counts_rows: bool) -> Limits {
    let mut heaviest_first = loads.to_vec();
    heaviest_first.sort_unstable_by(|a, b| b.cmp(a));
    let mut k = loads.len();
    for load in heaviest_first {
        if i128::from(load) * k as i128 > i128::from(total) {
            (total, k) = (total - load, k - 1);
        }
    }
    let sizes = Sizes::even(k, total, total);
    let limits = if counts_rows { sizes.aim } else { sizes.window };
    Limits { min: vec![limits.min[0]; loads.len()], max: vec![limits.max[0]; loads.len()] }
}

/// What each group may take of the newcomers.
struct Room {
    /// Groups that have fallen short are filled first.
    firm: Limits,
    /// Only the upper limits.
    loose: Limits,
}

impl Limits {
    /// What these limits leave beyond `loads`, for a mass of `coming`.
    fn beyond(&self, loads: &[i64], coming: i64, weighing: Weighing) -> Result<Room, Error> {
        let left = |sizes: &[i64]| -> Vec<_> {
            sizes.iter().zip(loads).map(|(size, load)| (size - load).clamp(0, coming)).collect()
        };
        let sum = |sizes: &[i64]| sizes.iter().fold(0i64, |sum, &size| sum.saturating_add(size));
        let (lacks, max) = (left(&self.min), left(&self.max));
        if sum(&max) < coming {
            return Err(Error::no_room(weighing, coming, sum(&max)));
        }
        let loose = Self { min: vec![0; loads.len()], max };
        let firm = match sum(&lacks) <= coming {
            true => Self { min: lacks, ..loose.clone() },
            false if weighing.uniform => Self { max: lacks, ..loose.clone() },
            false => loose.clone(),
        };
        Ok(Room { firm, loose })
    }
}
