//! The flags for how distance is measured and what centres are.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use kleave::{Metric, Objective, Route};
use kleave_table::{Request, Source};

use super::values::words;

const OBJECTIVES: &[(&str, Objective)] =
    &[("squared", Objective::Squared), ("distance", Objective::Distance)];

#[derive(Args)]
#[command(next_help_heading = "Distance and centres")]
pub struct Distance {
    /// How distance is measured [default: geographic for coordinates, otherwise euclidean]
    #[arg(long)]
    metric: Option<Measure>,
    /// What is summed [default: distance for links, costs and --fixed centres on a map, otherwise squared]
    #[arg(long, value_parser = words(OBJECTIVES))]
    objective: Option<Objective>,
    /// With rows, each centre is one of its group's rows. Links, costs and summed distance imply it
    #[arg(long, value_name = "KIND", value_parser = ["rows"])]
    centers: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Measure {
    /// Straight lines, even between coordinates
    Euclidean,
    /// On the sphere, taking any position as longitude and latitude
    Geographic,
    /// By the rows' directions
    Cosine,
    /// The shortest path along links
    Links,
}

/// The ways between rows, which new rows need as much as a fit does.
#[derive(Args)]
#[command(next_help_heading = "Links and costs (a graph brings its own links, and areas have their borders)")]
pub struct Ways {
    /// A table of links, whose source and target columns, or else its first two, name their ends by --id
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    links: Option<PathBuf>,
    /// The column of the links that gives their lengths for --metric links [default: the distance between
    /// their ends, or 1 without positions]
    #[arg(long, value_name = "COLUMN")]
    link_length: Option<String>,
    /// Drive times or other costs from rows, by --id, to centres, which are the --groups or else rows: three
    /// columns (from, to, cost), a matrix headed by names, or .npy in row order. A missing pair is forbidden
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    costs: Option<PathBuf>,
}

impl Distance {
    pub fn add_to(&self, request: &mut Request) {
        (request.options.objective, request.options.row_centres) = (self.objective, self.centers.is_some());
        match self.metric {
            Some(Measure::Euclidean) => request.metric = Some(Metric::Euclidean),
            Some(Measure::Geographic) => request.metric = Some(Metric::Geographic),
            Some(Measure::Cosine) => request.metric = Some(Metric::Cosine),
            Some(Measure::Links) => request.options.route = Route::Links,
            None => {}
        }
    }
}

impl Ways {
    pub fn add_to(&self, request: &mut Request) {
        [request.links, request.costs] =
            [&self.links, &self.costs].map(|path| path.clone().map(Source::File));
        request.link_length = self.link_length.clone();
        if self.costs.is_some() && request.options.route == Route::Straight {
            request.options.route = Route::Costs;
        }
    }

    /// The files that no output may replace.
    pub fn inputs(&self) -> [(&'static str, Option<&Path>); 2] {
        [("the links", self.links.as_deref()), ("the costs", self.costs.as_deref())]
    }
}
