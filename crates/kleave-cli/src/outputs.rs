//! Everything that a run writes: checked before the work, and put in place together after it.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use kleave_io::{Added, Export, Format, Output, Table};
use kleave_report::Survey;
use kleave_table::{Features, Grouping, Regions, groups_sheet};

use crate::failure::{Usage, Violated, tell};
use crate::flags::writing::Writing;
use crate::per_group::Template;
use crate::pictures::Pictures;
use crate::staging::{Staging, print};

pub struct Outputs<'a> {
    writing: &'a Writing,
    rows: Option<(Destination<'a>, Format)>,
    /// The inputs and the other outputs, by name, which no file of a group may replace.
    claimed: Vec<(String, PathBuf)>,
    replaces_table: bool,
    /// Whether the summary takes the place of the rows on standard output.
    prints_summary: bool,
    model: Option<Output>,
    pictures: Pictures,
}

enum Destination<'a> {
    One(Output),
    PerGroup(Template<'a>),
}

impl<'a> Outputs<'a> {
    /// Checks that each output can be written, and that none would destroy an input or another output.
    /// Only the rows may replace the `table`, and only the model may replace "the model" among
    /// the `others`, which are the optional inputs by name.
    pub fn check(writing: &'a Writing, table: &Path, others: &[(&str, Option<&Path>)]) -> Result<Self> {
        let mut claimed: Vec<(&str, &Path)> = vec![("the table", table)];
        claimed.extend(others.iter().filter_map(|&(name, path)| Some((name, path?))));
        let mut on_stdout = writing.json.then_some("--json");
        let mut claim = |flag: &'static str, path: &'a Path, may_replace: &str| {
            let output = Output::check(path)?;
            if output.is_stdout()
                && let Some(other) = on_stdout.replace(flag)
            {
                bail!(Usage(format!("{flag} and {other} cannot both write to standard output")));
            }
            if let Some((other, _)) =
                claimed.iter().find(|(name, path)| *name != may_replace && output.replaces(path))
            {
                bail!(Usage(format!("{flag} {} is the same file as {other}", path.display())));
            }
            claimed.push((flag, path));
            Ok(output)
        };

        let mut rows = None;
        if let Some(path) = &writing.output {
            let Some(format) = Format::of(path) else {
                bail!(Usage(format!(
                    "cannot tell the format of {}: end its name in {}",
                    path.display(),
                    Format::EXTENSIONS
                )));
            };
            let destination = match Template::of(path) {
                Some(template) => template.check().map(|()| Destination::PerGroup(template))?,
                None => Destination::One(claim("-o", path, "the table")?),
            };
            rows = Some((destination, format));
        }
        let model = writing.save.as_deref().map(|path| claim("--save", path, "the model")).transpose()?;
        let pictures = Pictures {
            report: writing.drawing.report.as_deref().map(|path| claim("--report", path, "")).transpose()?,
            regions: writing
                .drawing
                .regions
                .as_deref()
                .map(|path| claim("--regions", path, ""))
                .transpose()?,
            page: writing.drawing.page(),
        };
        if rows.is_none() && on_stdout.is_none() && !io::stdout().is_terminal() {
            rows = Some((Destination::One(Output::stdout()), Format::Text));
        }
        let replaces_table = matches!(&rows, Some((Destination::One(output), _)) if output.replaces(table));
        if replaces_table && matches!(rows, Some((_, Format::Npy))) {
            bail!(Usage(format!("-o {} would replace the table with the labels alone", table.display())));
        }
        if writing.details && matches!(rows, Some((_, Format::Npy))) {
            bail!(Usage("a .npy file holds the labels alone, so it has no room for --details".into()));
        }
        let claimed = claimed.into_iter().map(|(name, path)| (name.to_owned(), path.to_owned())).collect();
        Ok(Self { writing, rows, claimed, replaces_table, prints_summary: false, model, pictures })
    }

    /// Rows that gain no groups are written only where `-o` says.
    pub fn without_default_rows(self) -> Self {
        let is_default = self.writing.output.is_none();
        let outputs = [&self.model, &self.pictures.report, &self.pictures.regions];
        let is_free = !outputs.into_iter().flatten().any(Output::is_stdout);
        Self { rows: self.rows.filter(|_| !is_default), prints_summary: is_default && is_free, ..self }
    }

    /// Whether `--save` would replace the file at `path`.
    pub fn saves_over(&self, path: &Path) -> bool {
        self.model.as_ref().is_some_and(|output| output.replaces(path))
    }

    /// Checks, still before the fit, that the table can be written in the format asked for.
    pub fn check_table(&self, table: &Table, features: &Features) -> Result<()> {
        if self.replaces_table && !table.is_whole_file() {
            bail!(
                "{}: writing over it would lose its other sheets, layers or formulas; give -o another name",
                table.file()
            );
        }
        self.pictures.check(table, features)?;
        let Some((destination, format)) = &self.rows else { return Ok(()) };
        let format = positioned(*format, table, features);
        Ok(match destination {
            Destination::One(output) => output.check_table(table, format),
            Destination::PerGroup(_) => table.check_format(format),
        }?)
    }

    /// Fails with [`Violated`], once all is written, if evaluated groups break a rule.
    pub fn write(&self, grouping: &Grouping) -> Result<()> {
        let outcome = grouping.outcome(self.pictures.report.as_ref().map(|_| &self.pictures.page))?;
        // A file for one group gets no sheet of figures, which would tell its reader of the others.
        let has_sheet = matches!(self.rows, Some((Destination::One(_), Format::Xlsx)));
        let summary = (self.writing.json || !self.writing.quiet || has_sheet || grouping.is_evaluation())
            .then(|| outcome.summary());
        let sheet = summary.as_ref().filter(|_| has_sheet).map(groups_sheet).transpose()?;
        // Files are staged before anything is printed, so that a failure among them prints nothing.
        let mut staging = Staging::default();
        if let Some(output) = &self.model {
            staging.add_text(output, &grouping.model().to_json())?;
        }
        if let Some(output) = &self.pictures.report {
            staging.add_text(output, &grouping.html(&outcome, &self.pictures.page)?)?;
        }
        if let Some(output) = &self.pictures.regions {
            let format = Regions::format(output);
            let export = Export { raw_text: self.writing.raw_text, ..Export::default() };
            staging.add_table(output, &grouping.regions(&outcome)?.table(format)?, export, format)?;
        }
        let closing = self.stage_rows(grouping, sheet.as_ref(), &mut staging)?;
        if let Some(summary) = summary.as_ref().filter(|_| self.writing.json) {
            staging.add_text(&Output::stdout(), &summary.to_json())?;
        }
        let (pipe_closed, losses) = (staging.pipe_closed, std::mem::take(&mut staging.losses));
        staging.commit()?;

        let is_violated =
            grouping.is_evaluation() && summary.iter().any(|summary| !summary.violations.is_empty());
        if let Some(summary) = summary.filter(|_| !self.writing.json && !self.writing.quiet && !pipe_closed) {
            if self.prints_summary {
                print(summary.to_string().as_bytes())?
            } else {
                tell(summary)
            }
            closing.iter().for_each(|line| tell(format_args!("\n{line}\n")));
        }

        // A loss is told even where the summary is not.
        losses.iter().filter(|_| !pipe_closed).for_each(|loss| tell(format_args!("Note: {loss}.\n")));
        if is_violated {
            bail!(Violated);
        }
        Ok(())
    }

    /// Writes the rows, and returns what the summary should end with.
    fn stage_rows(
        &self,
        grouping: &Grouping,
        second_sheet: Option<&Table>,
        staging: &mut Staging,
    ) -> Result<Vec<String>> {
        let Some((destination, format)) = &self.rows else {
            let advice = (!grouping.is_evaluation())
                .then(|| "Add -o FILE to write the rows with their groups.".to_owned());
            return Ok(advice.into_iter().collect());
        };
        let (table, labels) = (grouping.table(), grouping.label_column());
        let format = positioned(*format, table, grouping.features());
        let details = self.writing.details.then(|| grouping.details()).transpose()?;
        let mut columns = Vec::from_iter(
            (!grouping.is_evaluation() || format == Format::Npy).then_some(Added::Labels(&labels)),
        );
        columns.extend(
            details
                .iter()
                .flat_map(|(distances, nearest)| [Added::Numbers(distances), Added::Labels(nearest)]),
        );
        let export = Export { columns, rows: None, raw_text: self.writing.raw_text, second_sheet };
        let mut marked = 0;
        let mut stage = |staging: &mut Staging, output: &Output, rows: Option<&[usize]>| {
            marked += staging.add_table(output, table, Export { rows, ..export.clone() }, format)?;
            anyhow::Ok(())
        };
        let mut closing = Vec::new();
        match destination {
            Destination::One(output) => {
                stage(staging, output, None)?;
                let contents = if format == Format::Npy { "groups" } else { "rows and their groups" };
                closing.extend(
                    (!output.is_stdout()).then(|| format!("The {contents} are in {}.", output.file())),
                );
            }
            Destination::PerGroup(template) => {
                let files = template.files(&labels);
                // Each file holds two descriptors until it is in place, and a Shapefile is five.
                // If the limit cannot be raised, opening a file reports that.
                let _ = rlimit::increase_nofile_limit(10 * files.len() as u64 + 256);
                for (path, rows) in &files {
                    if staging.defer_interrupts()?.is_interrupted() {
                        bail!("interrupted");
                    }
                    staging.folders.make_for(path)?;
                    let output = Output::check(path)?;
                    if let Some((other, _)) = self.claimed.iter().find(|(_, path)| output.replaces(path)) {
                        bail!(Usage(format!("-o {} is the same file as {other}", path.display())));
                    }
                    stage(staging, &output, Some(rows))?;
                }
                closing.push(format!("The rows are in {}, one file a group.", template.as_str()));
            }
        }
        if marked > 0 {
            let cells = if marked == 1 { "1 cell is".to_owned() } else { format!("{marked} cells are") };
            closing.push(format!(
                "{cells} marked as text with a leading ', or a spreadsheet would run them; --raw-text turns that off."
            ));
        }
        Ok(closing)
    }

    /// A range of k has no rows to write, so its table takes their place on standard output.
    pub fn write_survey(&self, survey: &Survey) -> Result<()> {
        let report = self.pictures.report.as_ref();
        let mut staging = Staging::default();
        if let Some(output) = report {
            staging.add_text(output, &survey.to_html())?;
        }
        if !report.is_some_and(Output::is_stdout) {
            print(if self.writing.json { survey.to_json() } else { survey.to_string() }.as_bytes())?;
        }
        staging.commit()
    }
}

/// Tells a format of maps where a plain table's points are.
fn positioned(format: Format, table: &Table, features: &Features) -> Format {
    match format {
        Format::Gis(gis, _) => Format::Gis(gis, features.position(table)),
        other => other,
    }
}
