//! `kleave kmeans`

use kleave::Method;
use kleave_table::Request;

use crate::fit::Fitting;
use crate::flags::ties::Ties;
use crate::flags::values::Count;

const EXAMPLES: &str = "\
Examples:
  kleave kmeans customers.csv -k 5 -o segments.csv
  kleave kmeans customers.csv -k 5 --exclude age --scale log --save segments.json
  cat points.txt | kleave kmeans - -k 3 --json";

/// Make the most compact groups, whatever their sizes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The number of groups, or a range such as 2..20 to compare
    #[arg(short, value_name = "N")]
    k: Count,
    #[command(flatten)]
    ties: Ties,
    #[command(flatten)]
    pub fitting: Fitting,
}

impl Args {
    pub fn request(&self) -> Request {
        Request { ties: self.ties.columns(), ..self.fitting.request(Method::KMeans, Some(&self.k)) }
    }
}
