//! What a caller may ask for, and the defaults. [`Options::check`] turns it into a [`Plan`].

use serde::{Deserialize, Serialize};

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
///
/// // The same with chained setters, which every field has.
/// let options = Options::new(Balance::default().max_size(3.0)).seed(7);
/// assert_eq!(options.fit(&Data::new(&[0.0, 1.0, 2.0, 3.0, 4.0, 100.0], 1)?)?.labels, fit.labels);
/// # Ok::<(), kleave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How groups are formed.
    pub method: Method,
    /// The number of groups. `None` gives the fewest that upper limits allow, or else the most that
    /// lower limits do.
    pub k: Option<usize>,
    /// How distance is measured.
    pub metric: Metric,
    /// The way from a row to its centre.
    pub route: Route,
    /// What is summed. `None` leaves that to [`Options::summed`].
    pub objective: Option<Objective>,
    /// Each centre is one of its group's rows. Unless the centres are fixed, summing distances implies
    /// it, and so does a route that is not straight.
    pub row_centres: bool,
    /// Where the centres start.
    pub init: Init,
    /// How many starts the search gets. `None` fits the effort to the data.
    pub tries: Option<usize>,
    /// Selects the random choices. The same seed gives the same result.
    pub seed: u64,
    /// The most iterations of any one run of Lloyd's algorithm.
    pub max_iter: usize,
    /// Iterations stop once the centres' mean squared step is at most this share of the variance
    /// within groups, for each feature. With 0 they run until nothing moves.
    pub tol: f64,
    /// The number of threads; `None` uses every core. It never changes the result.
    pub threads: Option<usize>,
}

/// What a fit adds up over the rows, each times its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// The square of the distance to the centre, which makes round groups.
    #[default]
    Squared,
    /// The distance itself, as in the p-median problem.
    Distance,
}

/// The way from a row to its centre. On any route, rows keep their positions for maps. Rows that have
/// none all get the same, such as one column of zeros.
///
/// ```
/// use kleave::{Data, Options, Route};
///
/// let chain = [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]];
/// let data = Data::new(&[0.0; 6], 1)?.with_links(&chain)?;
/// let fit = Options::balance(2).route(Route::Links).fit(&data)?;
/// assert_eq!(fit.model.evaluate(&data, &fit.labels)?.cost, 4.0);
/// assert!(fit.model.centre_rows().is_some_and(|rows| rows.contains(&1) && rows.contains(&4)));
/// # Ok::<(), kleave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// As the [`Metric`] measures it.
    #[default]
    Straight,
    /// The shortest path along [`Data::with_links`](crate::Data::with_links).
    Links,
    /// What [`Data::with_costs`](crate::Data::with_costs) says.
    Costs,
}

/// The three ways to form groups.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// The least squared error, whatever the sizes.
    KMeans,
    /// A tree of splits.
    Bisect(Bisect),
    /// The least squared error under size limits.
    Balance(Balance),
}

/// The options of [`Method::Bisect`].
#[derive(Clone, Debug, Default, PartialEq)]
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Balance {
    /// The least rows, or weight, in a group.
    pub min_size: Option<Bound>,
    /// The most rows, or weight, in a group.
    pub max_size: Option<Bound>,
    /// How far a size may stray from the mean, as a fraction of it.
    pub tolerance: Option<f64>,
    /// Limits on the groups' totals of [`Data::with_loads`](crate::Data::with_loads). Like those on
    /// size, they replace equal sizes.
    pub loads: Vec<LoadLimit>,
    /// No row lies farther than this from its centre (km on the sphere). Without `k` it replaces
    /// equal sizes.
    pub max_radius: Option<f64>,
    /// Keep the centres of [`Init::Centres`] where they are.
    pub fixed_centres: bool,
    /// Use only the best `k` of the groups that the centres or limits list, or without `k` as few as
    /// the limits allow. [`Model::listed`](crate::Model::listed) says which.
    pub optional_groups: bool,
    /// Where not all rows fit, give some [`NO_GROUP`](crate::NO_GROUP). The plan serves nearly the most
    /// rows, or weight, that it can, and among such plans costs least.
    pub leave_out: bool,
    /// A hard limit on what leaves their earlier group.
    pub max_moves: Option<Moves>,
    /// Keep every group in one piece along the links of the data.
    pub connected: bool,
    /// Follow the textbook rules.
    pub textbook: bool,
}

/// Limits on each group's total of one load.
///
/// ```
/// use kleave::{Balance, Data, Load, LoadLimit, Options};
///
/// let loads = [Load { name: "kg", values: &[5.0, 5.0, 1.0, 1.0] }];
/// let data = Data::new(&[0.0, 1.0, 3.0, 4.0], 1)?.with_loads(&loads)?;
/// let vans = Balance::default().load(LoadLimit::new("kg").max(7.0));
/// assert_eq!(Options::new(vans).fit(&data)?.labels, [0, 1, 1, 1]);
/// # Ok::<(), kleave::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadLimit {
    /// The name of a load of the data, or [`LoadLimit::ROWS`].
    pub name: String,
    /// The least total in a group.
    pub min: Option<Bound>,
    /// The greatest total in a group.
    pub max: Option<Bound>,
    /// How far a total may stray from the mean, as a fraction of it.
    pub tolerance: Option<f64>,
}

/// A limit on a size or on the total of a load.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// The same for every group.
    All(f64),
    /// One for each group; `None` leaves that group free.
    Each(Vec<Option<f64>>),
    /// A fraction of the total of all rows, the same for every group.
    Share(f64),
}

/// A limit on what changes group.
#[derive(Clone, Debug, PartialEq)]
pub enum Moves {
    /// A number of rows.
    Rows(usize),
    /// A fraction of the rows that had a group.
    Share(f64),
    /// An amount of the named load.
    Load(String, f64),
    /// A fraction of the named load of the rows that had a group.
    LoadShare(String, f64),
}

/// The order in which bisect splits clusters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Debug, Default, PartialEq)]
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

impl From<Vec<f64>> for Bound {
    fn from(sizes: Vec<f64>) -> Self {
        Self::Each(sizes.into_iter().map(Some).collect())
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
    /// The limit of one group, if it has one that does not depend on the data.
    pub fn of(&self, group: usize) -> Option<f64> {
        match self {
            Self::All(size) => Some(*size),
            Self::Each(sizes) => sizes.get(group).copied().flatten(),
            Self::Share(_) => None,
        }
    }
}

impl Moves {
    /// The load that it limits, unless it counts rows.
    pub fn load(&self) -> Option<&str> {
        match self {
            Self::Load(name, _) | Self::LoadShare(name, _) => Some(name),
            Self::Rows(_) | Self::Share(_) => None,
        }
    }
}

impl LoadLimit {
    /// The name of the load of which every row has 1.
    pub const ROWS: &str = "rows";

    /// No limit yet on the named load.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether it limits any group.
    pub(crate) fn is_stated(&self) -> bool {
        let limits =
            |bound: &Bound| !matches!(bound, Bound::Each(sizes) if sizes.iter().all(Option::is_none));
        self.tolerance.is_some() || self.min.iter().chain(&self.max).any(limits)
    }

    /// The number of groups, if it lists them.
    pub(crate) fn listed(&self) -> Option<usize> {
        self.min.iter().chain(&self.max).find_map(|bound| match bound {
            Bound::Each(sizes) => Some(sizes.len()),
            _ => None,
        })
    }

    /// The limit with its lists cut down to `groups[0]`, `groups[1]`…
    pub(crate) fn select(&self, groups: &[usize]) -> Self {
        let select = |bound: &Bound| match bound {
            Bound::Each(sizes) => Bound::Each(groups.iter().map(|&group| sizes[group]).collect()),
            alike => alike.clone(),
        };
        Self { min: self.min.as_ref().map(select), max: self.max.as_ref().map(select), ..self.clone() }
    }
}

impl Balance {
    /// The limit on size, as one on a load without a name.
    pub(crate) fn size_limit(&self) -> LoadLimit {
        let (min, max) = (self.min_size.clone(), self.max_size.clone());
        LoadLimit { name: String::new(), min, max, tolerance: self.tolerance }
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

    /// The limit on the distance from a row to its centre.
    pub fn max_radius(&self) -> Option<f64> {
        match self {
            Self::KMeans => None,
            Self::Bisect(Bisect { max_radius, .. }) | Self::Balance(Balance { max_radius, .. }) => {
                *max_radius
            }
        }
    }

    /// The limit on size, stated or not, then those on loads.
    pub(crate) fn limits(&self) -> Vec<LoadLimit> {
        match self {
            Self::KMeans => vec![LoadLimit::default()],
            Self::Bisect(bisect) => {
                vec![LoadLimit { max: bisect.max_size.map(Bound::All), ..Default::default() }]
            }
            Self::Balance(balance) => [&[balance.size_limit()], &balance.loads[..]].concat(),
        }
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
    /// A [`max_iter`](field@Self::max_iter) that leaves the end to the method. It is the default of
    /// the textbook rules, whose own ends often come far later than 300 iterations.
    pub const NO_LIMIT: usize = usize::MAX;

    /// The defaults for a method, with `k` still open.
    pub fn new(method: impl Into<Method>) -> Self {
        let method = method.into();
        Self {
            max_iter: if method.is_textbook() { Self::NO_LIMIT } else { 300 },
            method,
            k: None,
            metric: Metric::default(),
            route: Route::default(),
            objective: None,
            row_centres: false,
            init: Init::default(),
            tries: None,
            seed: 0,
            tol: 1e-4,
            threads: None,
        }
    }

    /// The objective. Unless it is stated, it is distance along links, by costs and for fixed centres on
    /// the sphere, and otherwise squared distance.
    pub fn summed(&self) -> Objective {
        let is_travel =
            self.route != Route::Straight || (self.metric == Metric::Geographic && self.is_fixed());
        self.objective.unwrap_or(if is_travel { Objective::Distance } else { Objective::Squared })
    }

    /// Whether each centre will be one of its group's rows.
    pub fn has_row_centres(&self) -> bool {
        !self.is_fixed() && (self.row_centres || !self.is_quadratic())
    }

    fn is_fixed(&self) -> bool {
        matches!(self.method, Method::Balance(Balance { fixed_centres: true, .. }))
    }

    /// Whether squared straight distances are summed.
    pub(crate) fn is_quadratic(&self) -> bool {
        self.route == Route::Straight && self.summed() == Objective::Squared
    }

    /// The options with this objective, which is left open only if it is squares and would be anyway.
    pub(crate) fn summing(self, objective: Objective) -> Self {
        let open = Self { objective: None, ..self };
        let is_usual = [objective, open.summed()] == [Objective::Squared; 2];
        Self { objective: (!is_usual).then_some(objective), ..open }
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
}
