//! The options of a fit as the model file spells them. What is not in use is left out.

use serde::{Deserialize, Serialize};

use crate::problem::{
    Balance, Bisect, Bound, Init, LoadLimit, Method, Moves, Objective, Options, Route, SplitBy,
};
use crate::space::Metric;

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    method: Verb,
    k: Option<usize>,
    metric: Metric,
    #[serde(default, skip_serializing_if = "is_default")]
    route: Route,
    #[serde(default, skip_serializing_if = "is_default")]
    objective: Objective,
    #[serde(with = "InitEntry")]
    init: Init,
    tries: Option<usize>,
    seed: u64,
    /// `None` leaves the end to the method.
    max_iter: Option<usize>,
    tol: f64,
    /// On size, if it has no name, and on loads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    limits: Vec<Limit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max_radius: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max_moves: Option<MovesEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flags: Vec<Flag>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Kmeans,
    Bisect,
    Balance,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Flag {
    Connected,
    Textbook,
    FixedCentres,
    RowCentres,
    LeaveOut,
    Refine,
    SplitBySse,
    SplitBySize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Init", rename_all = "snake_case")]
enum InitEntry {
    Auto,
    Spread,
    Random,
    Centres(Vec<f64>),
}

#[derive(Serialize, Deserialize)]
struct Limit {
    load: Option<String>,
    min: Option<BoundEntry>,
    max: Option<BoundEntry>,
    tolerance: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum BoundEntry {
    All(f64),
    Each(Vec<Option<f64>>),
    Share { share: f64 },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MovesEntry {
    Rows(usize),
    Share(f64),
    Load(String, f64),
    LoadShare(String, f64),
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        let bound = |bound| match bound {
            Bound::All(size) => BoundEntry::All(size),
            Bound::Each(sizes) => BoundEntry::Each(sizes),
            Bound::Share(share) => BoundEntry::Share { share },
        };
        let limit = |LoadLimit { name, min, max, tolerance }| Limit {
            load: Some(name).filter(|name| !name.is_empty()),
            min: min.map(bound),
            max: max.map(bound),
            tolerance,
        };
        let limits = options
            .method
            .limits()
            .into_iter()
            .filter(|limit| *limit != LoadLimit::default())
            .map(limit)
            .collect();
        let mut flags = vec![
            (Flag::Connected, options.method.is_connected()),
            (Flag::Textbook, options.method.is_textbook()),
            (Flag::RowCentres, options.row_centres),
        ];
        let (route, objective) = (options.route, options.summed());
        let (max_radius, mut max_moves) = (options.method.max_radius(), None);
        let method = match options.method {
            Method::KMeans => Verb::Kmeans,
            Method::Bisect(Bisect { split_by, refine, .. }) => {
                flags.extend([
                    (Flag::Refine, refine),
                    (Flag::SplitBySse, split_by == SplitBy::Sse),
                    (Flag::SplitBySize, split_by == SplitBy::Size),
                ]);
                Verb::Bisect
            }
            Method::Balance(balance) => {
                flags.extend([
                    (Flag::FixedCentres, balance.fixed_centres),
                    (Flag::LeaveOut, balance.leave_out),
                ]);
                max_moves = balance.max_moves.map(|moves| match moves {
                    Moves::Rows(rows) => MovesEntry::Rows(rows),
                    Moves::Share(share) => MovesEntry::Share(share),
                    Moves::Load(name, amount) => MovesEntry::Load(name, amount),
                    Moves::LoadShare(name, share) => MovesEntry::LoadShare(name, share),
                });
                Verb::Balance
            }
        };
        let Options { k, metric, init, tries, seed, max_iter, tol, .. } = options;
        let (max_iter, flags) = (
            Some(max_iter).filter(|&most| most != Options::NO_LIMIT),
            flags.iter().filter(|flag| flag.1).map(|flag| flag.0).collect(),
        );
        Self {
            method,
            k,
            metric,
            route,
            objective,
            init,
            tries,
            seed,
            max_iter,
            tol,
            limits,
            max_radius,
            max_moves,
            flags,
        }
    }
}

impl From<Settings> for Options {
    fn from(
        Settings {
            method,
            k,
            metric,
            route,
            objective,
            init,
            tries,
            seed,
            max_iter,
            tol,
            limits,
            max_radius,
            max_moves,
            flags,
        }: Settings,
    ) -> Self {
        let bound = |bound| match bound {
            BoundEntry::All(size) => Bound::All(size),
            BoundEntry::Each(sizes) => Bound::Each(sizes),
            BoundEntry::Share { share } => Bound::Share(share),
        };
        let limit = |Limit { load, min, max, tolerance }| LoadLimit {
            name: load.unwrap_or_default(),
            min: min.map(bound),
            max: max.map(bound),
            tolerance,
        };
        let (sizes, loads): (Vec<_>, _) =
            limits.into_iter().map(limit).partition(|limit| limit.name.is_empty());
        let (size, has) = (sizes.into_iter().next().unwrap_or_default(), |flag| flags.contains(&flag));
        let (connected, textbook) = (has(Flag::Connected), has(Flag::Textbook));
        let method = match method {
            Verb::Kmeans => Method::KMeans,
            Verb::Bisect => {
                let orders = [(Flag::SplitBySse, SplitBy::Sse), (Flag::SplitBySize, SplitBy::Size)];
                let split_by =
                    orders.into_iter().find(|order| has(order.0)).map_or(SplitBy::Gain, |order| order.1);
                let max_size = size.max.and_then(|max| max.of(0));
                Bisect { split_by, max_size, max_radius, refine: has(Flag::Refine), connected, textbook }
                    .into()
            }
            Verb::Balance => Method::Balance(Balance {
                min_size: size.min,
                max_size: size.max,
                tolerance: size.tolerance,
                loads,
                max_radius,
                fixed_centres: has(Flag::FixedCentres),
                // A model has only the groups that were chosen.
                optional_groups: false,
                leave_out: has(Flag::LeaveOut),
                max_moves: max_moves.map(|moves| match moves {
                    MovesEntry::Rows(rows) => Moves::Rows(rows),
                    MovesEntry::Share(share) => Moves::Share(share),
                    MovesEntry::Load(name, amount) => Moves::Load(name, amount),
                    MovesEntry::LoadShare(name, share) => Moves::LoadShare(name, share),
                }),
                connected,
                textbook,
            }),
        };
        Self {
            method,
            k,
            metric,
            route,
            objective: None,
            row_centres: has(Flag::RowCentres),
            init,
            tries,
            seed,
            max_iter: max_iter.unwrap_or(Self::NO_LIMIT),
            tol,
            threads: None,
        }
        .summing(objective)
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
