//! The one table of what can be combined with what. Every refusal of a combination comes from it.

use std::collections::BTreeSet;

use super::data::{Code, Data};
use super::options::{Init, Method, Objective, Options, Route};
use crate::runtime::Error;
use crate::space::Metric;

/// A method, a rule or a way to run a fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Feature::name` describes each")]
pub enum Feature {
    KMeans,
    Bisect,
    Balance,
    Textbook,
    Range,
    Distributed,
    Insertion,
    Weights,
    Geographic,
    Cosine,
    Distances,
    RowCentres,
    AlongLinks,
    ByCosts,
    RandomStarts,
    GivenCentres,
    FixedCentres,
    OptionalGroups,
    SizeLimits,
    Loads,
    Radius,
    Pins,
    Together,
    Apart,
    Within,
    LeaveOut,
    Previous,
    MoveLimit,
    Links,
    Connected,
    SplitRules,
}

use Feature::*;

/// Each feature, and those that it cannot be combined with.
#[rustfmt::skip]
const CONFLICTS: &[(Feature, &[Feature])] = &[
    (KMeans, &[Previous]),
    (Bisect, &[GivenCentres, Pins, Together, Apart, Within, Previous]),
    (Textbook, &[
        Distributed, Weights, Geographic, Cosine, RandomStarts, GivenCentres, OptionalGroups, SizeLimits,
        Loads, Radius, Pins, Together, Apart, Within, LeaveOut, Previous, MoveLimit, Connected, SplitRules,
    ]),
    (AlongLinks, &[Bisect, Textbook, Range, Distributed, Insertion]),
    (ByCosts, &[Bisect, Textbook, Range, Distributed]),
    (Distances, &[Bisect, Textbook, Range]),
    (RowCentres, &[Bisect, Textbook, Range, Distributed, FixedCentres]),
    (Range, &[Distributed, GivenCentres, OptionalGroups, Pins, LeaveOut, Previous]),
    (Distributed, &[OptionalGroups, Connected, MoveLimit, Previous, Together, Apart]),
    (Insertion, &[Connected]),
];

/// Each feature that is of no use without another.
const NEEDS: &[(Feature, Feature)] =
    &[(FixedCentres, GivenCentres), (MoveLimit, Previous), (Connected, Links)];

/// The features that only the rows can bring.
const OF_ROWS: [Feature; 2] = [Previous, Links];

impl Feature {
    /// What messages call it.
    pub fn name(self) -> &'static str {
        match self {
            KMeans => "kmeans",
            Bisect => "bisect",
            Balance => "balance",
            Textbook => "the textbook method",
            Range => "a range of k",
            Distributed => "distributed data",
            Insertion => "placing rows by room",
            Weights => "weights",
            Geographic => "the geographic metric",
            Cosine => "the cosine metric",
            Distances => "summing distances",
            RowCentres => "centres that are rows",
            AlongLinks => "distance along links",
            ByCosts => "a table of costs",
            RandomStarts => "a choice of starting centres",
            GivenCentres => "given centres",
            FixedCentres => "fixing the centres",
            OptionalGroups => "choosing among listed groups",
            SizeLimits => "limits on size",
            Loads => "limits on loads",
            Radius => "a limit on the radius",
            Pins => "pinned rows",
            Together => "rows that stay together",
            Apart => "rows that stay apart",
            Within => "groups within a column's values",
            LeaveOut => "leaving rows out",
            Previous => "earlier groups",
            MoveLimit => "max_moves",
            Links => "links",
            Connected => "keeping groups connected",
            SplitRules => "refining or another order of splits",
        }
    }

    /// Every pair that is refused: each feature, with those that it cannot be combined with.
    pub fn conflicts() -> &'static [(Self, &'static [Self])] {
        CONFLICTS
    }
}

/// The features that one fit has.
#[derive(Clone, Default)]
pub(crate) struct Features(BTreeSet<Feature>);

impl Features {
    pub fn of_options(options: &Options) -> Self {
        let own = match &options.method {
            Method::KMeans => vec![(KMeans, true)],
            Method::Bisect(bisect) => vec![
                (Bisect, true),
                (SizeLimits, bisect.max_size.is_some()),
                (Radius, bisect.max_radius.is_some()),
                (SplitRules, bisect.refine || bisect.split_by != Default::default()),
            ],
            Method::Balance(balance) => vec![
                (Balance, true),
                (SizeLimits, balance.size_limit().is_stated()),
                (Loads, !balance.loads.is_empty()),
                (Radius, balance.max_radius.is_some()),
                (FixedCentres, balance.fixed_centres),
                (OptionalGroups, balance.optional_groups),
                (LeaveOut, balance.leave_out),
                (MoveLimit, balance.max_moves.is_some()),
            ],
        };
        Self::default().with(own).with([
            (Textbook, options.method.is_textbook()),
            (Connected, options.method.is_connected()),
            (Cosine, options.metric == Metric::Cosine),
            (Geographic, options.metric == Metric::Geographic),
            (Distances, options.summed() == Objective::Distance),
            (RowCentres, options.row_centres || options.has_row_centres()),
            (AlongLinks, options.route == Route::Links),
            (ByCosts, options.route == Route::Costs),
            (RandomStarts, matches!(options.init, Init::Spread | Init::Random)),
            (GivenCentres, matches!(options.init, Init::Centres(_))),
        ])
    }

    pub fn with(mut self, features: impl IntoIterator<Item = (Feature, bool)>) -> Self {
        self.0.extend(features.into_iter().filter(|(_, is_on)| *is_on).map(|(feature, _)| feature));
        self
    }

    pub fn with_codes(self, is_given: impl Fn(Code) -> bool) -> Self {
        let feature = |code| match code {
            Code::Previous => Previous,
            Code::Pin => Pins,
            Code::Within => Within,
            Code::Together => Together,
            Code::Apart => Apart,
        };
        self.with(Code::ALL.map(|code| (feature(code), is_given(code))))
    }

    pub fn with_data(self, data: &Data) -> Self {
        self.with([(Weights, data.weights.is_some()), (Links, data.links.is_some())])
            .with_codes(|code| data.codes[code as usize].is_some())
    }

    /// Checks all that does not depend on the rows.
    pub fn check_without_rows(&self) -> Result<(), Error> {
        self.check_but_for(&OF_ROWS)
    }

    pub fn check(&self) -> Result<(), Error> {
        self.check_but_for(&[])
    }

    fn check_but_for(&self, unknown: &[Feature]) -> Result<(), Error> {
        let has = |feature: &Feature| self.0.contains(feature);
        for (first, others) in CONFLICTS.iter().filter(|(first, _)| has(first)) {
            match (first, others.iter().find(|other| has(other))) {
                (_, None) => {}
                (Distributed, Some(other)) => return Err(Error::NotDistributed { option: other.name() }),
                (_, Some(Distributed)) => return Err(Error::NotDistributed { option: first.name() }),
                (_, Some(other)) => {
                    return Err(Error::Conflict { first: first.name(), second: other.name() });
                }
            }
        }
        let unmet =
            NEEDS.iter().find(|(option, needs)| has(option) && !has(needs) && !unknown.contains(needs));
        unmet.map_or(Ok(()), |(option, needs)| {
            Err(Error::Needs { option: option.name(), needs: needs.name() })
        })
    }
}
