//! What a caller may ask for, and the defaults. [`Options::check`] turns it into a [`Plan`].

use serde::{Deserialize, Serialize};

use crate::runtime::Error;
use crate::space::Metric;

/// The most groups that a fit may have.
pub const MAX_GROUPS: usize = 1_000_000;

/// A request for a fit, not yet checked.
///
/// ```
/// use kleave::{Balance, Data, Options};
///
/// let sizes = Balance { max_size: Some(3.0.into()), ..Balance::default() };
/// let options = Options { k: None, ..Options::new(sizes) };
/// let fit = options.fit(&Data::new(&[0.0, 1.0, 2.0, 3.0, 4.0, 100.0], 1)?)?;
/// assert_eq!(fit.labels, [0, 0, 0, 1, 1, 1]);
/// # Ok::<(), kleave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How groups are formed.
    pub method: Method,
    /// The number of groups. `None` lets a limit decide.
    pub k: Option<usize>,
    /// How distance is measured.
    pub metric: Metric,
    /// Where the centres start.
    pub init: Init,
    /// How many starts the search gets. `None` fits the effort to the data.
    pub tries: Option<usize>,
    /// Selects the random choices. The same seed gives the same result.
    pub seed: u64,
    /// The most iterations of any one descent.
    pub max_iter: usize,
    /// A descent stops once the centres' mean squared step is at most this share of the variance
    /// within groups, for each feature. With 0 it runs until nothing moves.
    pub tol: f64,
    /// The number of threads; `None` uses every core. It never changes the result.
    #[serde(skip)]
    pub threads: Option<usize>,
}

/// The three ways to form groups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The least squared error, whatever the sizes.
    #[serde(rename = "kmeans")]
    KMeans,
    /// A tree of splits.
    Bisect(Bisect),
    /// The least squared error under size limits.
    Balance(Balance),
}

/// The options of [`Method::Bisect`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bisect {
    /// Which cluster is split next.
    pub split_by: SplitBy,
    /// Clusters with more rows, or weight, than this are split.
    pub max_size: Option<f64>,
    /// Clusters with a row farther than this from their centre are split (km on the sphere).
    pub max_radius: Option<f64>,
    /// Search on from the leaves as k-means does. The result has no tree.
    pub refine: bool,
    /// Keep every group in one piece along the links of the data.
    pub connected: bool,
    /// Follow the textbook rules.
    pub textbook: bool,
}

/// The options of [`Method::Balance`]. With no limit, sizes are as equal as they can be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    /// The least rows, or weight, in a group.
    pub min_size: Option<Bound>,
    /// The most rows, or weight, in a group.
    pub max_size: Option<Bound>,
    /// How far a size may stray from the mean, as a fraction of it.
    pub tolerance: Option<f64>,
    /// Keep the centres of [`Init::Centres`] where they are.
    pub fixed_centres: bool,
    /// A hard limit on the rows that leave their earlier group.
    pub max_moves: Option<Moves>,
    /// Keep every group in one piece along the links of the data.
    pub connected: bool,
    /// Follow the textbook rules.
    pub textbook: bool,
}

/// A size limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Bound {
    /// The same for every group.
    All(f64),
    /// One for each group; `None` leaves that group free.
    Each(Vec<Option<f64>>),
}

/// A limit on the rows that change group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moves {
    /// A number of rows.
    Rows(usize),
    /// A fraction of the rows that had a group.
    Share(f64),
}

/// The order in which bisect splits clusters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SplitBy {
    /// The split that lowers squared error most.
    #[default]
    Gain,
    /// The cluster with the most squared error.
    Sse,
    /// The cluster with the most rows, or weight.
    Size,
}

/// Where the centres start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Init {
    /// Whatever suits the method.
    #[default]
    Auto,
    /// Rows drawn far from each other, as in k-means++.
    Spread,
    /// Rows drawn at random.
    Random,
    /// These centres, row after row in the units of the data. There is no search, and the groups
    /// keep this order.
    Centres(Vec<f64>),
}

impl From<f64> for Bound {
    fn from(size: f64) -> Self {
        Self::All(size)
    }
}

impl From<Bisect> for Method {
    fn from(bisect: Bisect) -> Self {
        Self::Bisect(bisect)
    }
}

impl From<Balance> for Method {
    fn from(balance: Balance) -> Self {
        Self::Balance(balance)
    }
}

impl Bound {
    /// The limit of one group, if it has one.
    pub fn of(&self, group: usize) -> Option<f64> {
        match self {
            Self::All(size) => Some(*size),
            Self::Each(sizes) => sizes.get(group).copied().flatten(),
        }
    }

    fn values(&self) -> Vec<f64> {
        match self {
            Self::All(size) => vec![*size],
            Self::Each(sizes) => sizes.iter().flatten().copied().collect(),
        }
    }
}

impl Method {
    /// The command that runs this method.
    pub fn name(&self) -> &'static str {
        match self {
            Self::KMeans => "kmeans",
            Self::Bisect(_) => "bisect",
            Self::Balance(_) => "balance",
        }
    }

    /// Whether the textbook rules apply.
    pub fn is_textbook(&self) -> bool {
        matches!(
            self,
            Self::Bisect(Bisect { textbook: true, .. }) | Self::Balance(Balance { textbook: true, .. })
        )
    }

    /// Whether groups must hold together along links.
    pub fn is_connected(&self) -> bool {
        matches!(
            self,
            Self::Bisect(Bisect { connected: true, .. }) | Self::Balance(Balance { connected: true, .. })
        )
    }
}

impl Options {
    /// The defaults for a method, with `k` still open.
    pub fn new(method: impl Into<Method>) -> Self {
        Self {
            method: method.into(),
            k: None,
            metric: Metric::default(),
            init: Init::default(),
            tries: None,
            seed: 0,
            max_iter: 300,
            tol: 1e-4,
            threads: None,
        }
    }

    /// `k` groups of any size.
    pub fn kmeans(k: usize) -> Self {
        Self { k: Some(k), ..Self::new(Method::KMeans) }
    }

    /// A tree with `k` leaves.
    pub fn bisect(k: usize) -> Self {
        Self { k: Some(k), ..Self::new(Bisect::default()) }
    }

    /// `k` groups of equal size.
    pub fn balance(k: usize) -> Self {
        Self { k: Some(k), ..Self::new(Balance::default()) }
    }

    /// Checks all that can be checked without the data.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if let Some(k) = self.k {
            require((1..=MAX_GROUPS).contains(&k), "k", k, "between 1 and 1000000")?;
        }
        require(self.tries != Some(0), "tries", 0, "at least 1")?;
        require(self.threads != Some(0), "threads", 0, "at least 1")?;
        require(self.max_iter > 0, "max_iter", 0, "at least 1")?;
        require_size("tol", self.tol)?;
        let limit_decides = match &self.method {
            Method::KMeans => false,
            Method::Bisect(bisect) => self.check_bisect(bisect)?,
            Method::Balance(balance) => self.check_balance(balance)?,
        };
        if self.method.is_textbook() {
            forbid(self.metric == Metric::Geographic, "the textbook method", "the geographic metric")?;
            forbid(self.metric == Metric::Cosine, "the textbook method", "the cosine metric")?;
            forbid(self.init != Init::Auto, "the textbook method", "a choice of starting centres")?;
        }
        if self.k.is_none() && !limit_decides && !matches!(self.init, Init::Centres(_)) {
            return Err(Error::MissingK);
        }
        Ok(())
    }

    /// Returns whether a limit can stand in for `k`.
    fn check_bisect(&self, bisect: &Bisect) -> Result<bool, Error> {
        forbid(matches!(self.init, Init::Centres(_)), "bisect", "given starting centres")?;
        if let Some(size) = bisect.max_size {
            require(size > 0.0 && size.is_finite(), "max_size", size, "a finite number above 0")?;
        }
        if let Some(radius) = bisect.max_radius {
            require_size("max_radius", radius)?;
        }
        let plain = Bisect { textbook: true, ..Bisect::default() };
        forbid(bisect.textbook && *bisect != plain, "the textbook method", "limits or other rules")?;
        Ok(bisect.max_size.is_some() || bisect.max_radius.is_some())
    }

    /// Returns whether a limit can stand in for `k`.
    fn check_balance(&self, balance: &Balance) -> Result<bool, Error> {
        let mut listed = None;
        for (name, bound) in [("min_size", &balance.min_size), ("max_size", &balance.max_size)] {
            let Some(bound) = bound else { continue };
            bound.values().into_iter().try_for_each(|size| require_size(name, size))?;
            if let Bound::Each(sizes) = bound {
                let k = *listed.get_or_insert(self.k.unwrap_or(sizes.len().max(1)));
                if sizes.len() != k {
                    return Err(Error::Length { what: name, found: sizes.len(), expected: k });
                }
            }
        }
        if let Some(tolerance) = balance.tolerance {
            require_size("tolerance", tolerance)?;
        }
        if let Some(Moves::Share(share)) = balance.max_moves {
            require((0.0..=1.0).contains(&share), "max_moves", share, "a share between 0 and 1")?;
        }
        let given = matches!(self.init, Init::Centres(_));
        if balance.fixed_centres && !given {
            return Err(Error::Needs { option: "fixing the centres", needs: "the centres' positions" });
        }
        let plain = Balance { textbook: true, ..Balance::default() };
        forbid(balance.textbook && *balance != plain, "the textbook method", "limits or other rules")?;
        Ok(listed.is_some() || balance.max_size.is_some())
    }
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

/// Refuses two options that do not go together.
pub(crate) fn forbid(both: bool, first: &'static str, second: &'static str) -> Result<(), Error> {
    if both { Err(Error::Conflict { first, second }) } else { Ok(()) }
}
