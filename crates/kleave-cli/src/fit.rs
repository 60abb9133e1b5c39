//! What bisect, balance and kmeans have in common: their flags, and the steps from a file to the outputs.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use kleave::Method;
use kleave_io::Table;
use kleave_table::{Problem, Request, Scale, Source};

use crate::failure::Usage;
use crate::flags::distance::{Distance, Ways};
use crate::flags::network::Network;
use crate::flags::reading::Reading;
use crate::flags::search::Search;
use crate::flags::selection::Selection;
use crate::flags::values::{Count, words};
use crate::flags::writing::Writing;
use crate::outputs::Outputs;
use crate::progress::Bar;

const SCALES: &[(&str, Scale)] =
    &[("auto", Scale::Auto), ("none", Scale::None), ("standard", Scale::Standard), ("log", Scale::Log)];

#[derive(Args)]
pub struct Fitting {
    /// The table: delimited text, xlsx, xls, ods, Parquet, .npy, GraphML, GeoJSON, a Shapefile, a GeoPackage or KML; - is standard input
    #[arg(value_hint = ValueHint::FilePath, help_heading = None::<&str>)]
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Use these columns as features too: one indicator for each value, together weighing as one column
    #[arg(long, value_name = "A,B")]
    categories: Vec<String>,
    /// How columns are made comparable. auto is standard scores, but none for coordinates, for x
    /// and y, and for a bare matrix; log suits amounts with a long tail
    #[arg(long, value_name = "HOW", default_value = "auto", value_parser = words(SCALES))]
    scale: Scale,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    distance: Distance,
    #[command(flatten)]
    ways: Ways,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    writing: Writing,
}

impl Fitting {
    pub fn request(&self, method: impl Into<Method>, k: Option<&Count>) -> Request {
        let mut request = Request {
            selection: self.selection.with_label(self.writing.label_column.clone()),
            categories: self.categories.clone(),
            scale: self.scale,
            no_connected: self.network.no_connected,
            join_pieces: self.network.join_pieces,
            reading: self.reading.options(),
            ..Request::new(self.search.options(method))
        };
        self.distance.add_to(&mut request);
        self.ways.add_to(&mut request);
        match k {
            Some(Count::One(k)) => request.options.k = Some(*k),
            Some(Count::Range(range)) => request.range = Some(range.clone()),
            Some(Count::Fewest) => request.fewest = true,
            None => {}
        }
        request
    }

    /// Refuses, before a long read, all that can be refused without the table.
    pub fn outputs(&self, request: &Request, model: Option<&Path>) -> Result<Outputs<'_>> {
        request.check()?;
        if request.range.is_some() {
            self.check_range()?;
        }
        let ([links, costs], groups) = (self.ways.inputs(), request.groups.as_ref().and_then(Source::path));
        Outputs::check(
            &self.writing,
            &self.file,
            &[links, costs, ("the groups", groups), ("the model", model)],
        )
    }

    /// Reads the table for `work`, on the threads that were asked for.
    pub fn with_table(&self, work: impl FnOnce(Table) -> Result<()> + Send) -> Result<()> {
        self.search.threads.install(|| work(self.reading.table(&self.file)?))
    }

    pub fn run(&self, request: Request) -> Result<()> {
        let (outputs, range) = (self.outputs(&request, None)?, request.range.clone());
        let bar = Bar::start(self.writing.quiet);
        self.with_table(|table| {
            let problem = Problem::new(table, request)?;
            outputs.check_table(problem.table(), problem.features())?;
            if let Some(range) = range {
                let survey = problem.compare(range, &bar)?;
                drop(bar);
                return outputs.write_survey(&survey);
            }
            let grouping = problem.fit(&bar)?;
            drop(bar);
            outputs.write(&grouping)
        })
    }

    /// Refuses the flags that need one set of groups.
    fn check_range(&self) -> Result<()> {
        let Writing { output, save, drawing, .. } = &self.writing;
        let flags = [(output, "-o"), (save, "--save"), (&drawing.regions, "--regions")];
        if let Some((_, flag)) = flags.iter().find(|(path, _)| path.is_some()) {
            bail!(Usage(format!("a range of k only compares fits: choose one k for {flag}")));
        }
        Ok(())
    }
}
