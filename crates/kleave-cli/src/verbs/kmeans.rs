//! `kleave kmeans`

use kleave::Method;

use crate::args::Fitting;

const EXAMPLES: &str = "\
Examples:
  kleave kmeans customers.csv -k 5 -o segments.csv
  kleave kmeans customers.csv -k 5 --exclude age --scale log --save segments.json
  cat points.txt | kleave kmeans - -k 3 --json";

/// Make the most compact groups, whatever their sizes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The number of groups
    #[arg(short, value_name = "N")]
    k: usize,
    #[command(flatten)]
    fitting: Fitting,
}

impl Args {
    pub fn run(&self) -> anyhow::Result<()> {
        self.fitting.run(self.fitting.search.options(Method::KMeans, Some(self.k)))
    }
}
