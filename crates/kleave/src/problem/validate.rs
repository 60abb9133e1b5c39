//! The checks of options that need no data.

use super::combinations::Features;
use super::options::{Balance, Bound, Init, LoadLimit, MAX_GROUPS, Method, Moves, Options};
use crate::runtime::Error;

impl Options {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if let Some(k) = self.k {
            require((1..=MAX_GROUPS).contains(&k), "k", k, "between 1 and 1000000")?;
        }
        require(self.tries != Some(0), "tries", 0, "at least 1")?;
        require(self.threads != Some(0), "threads", 0, "at least 1")?;
        require(self.max_iter > 0, "max_iter", 0, "at least 1")?;
        require_size("tol", self.tol)?;
        self.method.max_radius().map_or(Ok(()), |radius| require_size("max_radius", radius))?;
        match &self.method {
            Method::Balance(balance) => self.validate_balance(balance)?,
            Method::Bisect(bisect) => {
                let size = bisect.max_size.unwrap_or(1.0);
                require(size > 0.0 && size.is_finite(), "max_size", size, "a finite number above 0")?;
            }
            Method::KMeans => {}
        }
        Features::of_options(self).check_without_rows()?;
        let is_decided = self.method.limits().iter().any(|limit| limit.min.is_some() || limit.max.is_some())
            || self.method.max_radius().is_some()
            || matches!(self.init, Init::Centres(_));
        if self.k.is_some() || is_decided { Ok(()) } else { Err(Error::MissingK) }
    }

    fn validate_balance(&self, balance: &Balance) -> Result<(), Error> {
        let mut listed = self.k.filter(|_| !balance.optional_groups);
        validate_limit(&balance.size_limit(), ["min_size", "max_size"], &mut listed)?;
        for limit in &balance.loads {
            validate_limit(limit, ["a load's least total", "a load's greatest total"], &mut listed)?;
        }
        if balance.optional_groups && listed.is_none() && !matches!(self.init, Init::Centres(_)) {
            let needs = "their centres, or a limit for each";
            return Err(Error::Needs { option: "choosing among listed groups", needs });
        }
        match balance.max_moves {
            Some(Moves::Share(share) | Moves::LoadShare(_, share)) => require_share("max_moves", share),
            Some(Moves::Load(_, amount)) => require_size("max_moves", amount),
            Some(Moves::Rows(_)) | None => Ok(()),
        }
    }
}

/// All lists must be as long as `listed`, which the first of them sets if it is open.
fn validate_limit(
    limit: &LoadLimit,
    names: [&'static str; 2],
    listed: &mut Option<usize>,
) -> Result<(), Error> {
    for (name, bound) in names.into_iter().zip([&limit.min, &limit.max]) {
        match bound {
            Some(Bound::All(size)) => require_size(name, *size)?,
            Some(Bound::Share(share)) => require_share(name, *share)?,
            Some(Bound::Each(sizes)) => {
                sizes.iter().flatten().try_for_each(|&size| require_size(name, size))?;
                let expected = *listed.get_or_insert(sizes.len().max(1));
                if sizes.len() != expected {
                    return Err(Error::Length { what: name, found: sizes.len(), expected });
                }
            }
            None => {}
        }
    }
    // A tolerance of 5 is far more likely to mean 5% than 500%.
    let share = limit.tolerance.unwrap_or(0.0);
    require((0.0..=1.0).contains(&share), "tolerance", share, "a share between 0 and 1, such as 0.05 for 5%")
}

fn require(
    holds: bool,
    name: &'static str,
    value: impl ToString,
    expected: &'static str,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::BadOption { name, value: value.to_string(), expected }) }
}

fn require_size(name: &'static str, value: f64) -> Result<(), Error> {
    require(value >= 0.0 && value.is_finite(), name, value, "a finite number, 0 or more")
}

fn require_share(name: &'static str, value: f64) -> Result<(), Error> {
    require((0.0..=1.0).contains(&value), name, value, "a share between 0 and 1")
}
