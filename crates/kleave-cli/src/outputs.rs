//! Everything that a run writes: checked before the work, and put in place together after it.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, bail};
use kleave_io::{Format, Output, Staged, Table};
use kleave_report::Survey;
use kleave_table::{Features, Grouping};

use crate::failure::{Usage, tell};
use crate::flags::writing::Writing;
use crate::pictures::Pictures;

pub struct Outputs<'a> {
    writing: &'a Writing,
    rows: Option<(Output, Format)>,
    replaces_table: bool,
    model: Option<Output>,
    pictures: Pictures<'a>,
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
            rows = Some((claim("-o", path, "the table")?, format));
        }
        let model = writing.save.as_deref().map(|path| claim("--save", path, "the model")).transpose()?;
        let pictures = Pictures {
            report: writing.pictures.report.as_deref().map(|path| claim("--report", path, "")).transpose()?,
            regions: writing
                .pictures
                .regions
                .as_deref()
                .map(|path| claim("--regions", path, ""))
                .transpose()?,
            row_name: writing.pictures.row_name.as_deref(),
        };
        if rows.is_none() && on_stdout.is_none() && !io::stdout().is_terminal() {
            rows = Some((Output::stdout(), Format::Text));
        }
        let replaces_table = rows.as_ref().is_some_and(|(output, _)| output.replaces(table));
        Ok(Self { writing, rows, replaces_table, model, pictures })
    }

    /// Whether `--save` would replace the file at `path`.
    pub fn saves_over(&self, path: &Path) -> bool {
        self.model.as_ref().is_some_and(|output| output.replaces(path))
    }

    /// Checks, still before the fit, that the table can be written in the format asked for.
    pub fn check_table(&self, table: &Table, features: &Features) -> Result<()> {
        if self.replaces_table && !table.is_whole_file() {
            bail!(
                "{}: writing over it would lose its other sheets or its formulas; give -o another name",
                table.file()
            );
        }
        self.pictures.check(table, features)?;
        self.rows
            .iter()
            .try_for_each(|(_, format)| Ok(table.check_format(positioned(*format, table, features))?))
    }

    pub fn write(&self, grouping: &Grouping) -> Result<()> {
        let (table, outcome) = (grouping.table(), grouping.outcome()?);
        let summary = (self.writing.json || !self.writing.quiet).then(|| outcome.summary());
        // Files are staged before anything is printed, so that a failure among them prints nothing.
        let mut staged = Vec::new();
        let mut pipe_closed = false;
        let mut stage = |output: &Output, contents: &dyn Fn(&mut (dyn Write + Send)) -> io::Result<()>| {
            match output.stage(contents) {
                Err(error) if error.is_closed_pipe() => pipe_closed = true,
                written => staged.push(written?),
            }
            anyhow::Ok(())
        };
        if let Some(output) = &self.model {
            stage(output, &|out| out.write_all(grouping.model().to_json().as_bytes()))?;
        }
        for (output, text) in self.pictures.draw(grouping, &outcome)? {
            stage(output, &|out| out.write_all(text.as_bytes()))?;
        }
        if let Some((output, format)) = &self.rows {
            let column = grouping.label_column();
            stage(output, &|out| {
                table.write(&column, positioned(*format, table, grouping.features()), out).map(drop)
            })?;
        }
        if let Some(summary) = summary.as_ref().filter(|_| self.writing.json) {
            stage(&Output::stdout(), &|out| out.write_all(summary.to_json().as_bytes()))?;
        }
        staged.into_iter().try_for_each(Staged::commit)?;

        if let Some(summary) = summary.filter(|_| !self.writing.json && !pipe_closed) {
            tell(summary);
            match &self.rows {
                Some((output, _)) if output.is_stdout() => {}
                Some((output, _)) => {
                    tell(format_args!("\nThe rows and their groups are in {}.\n", output.file()))
                }
                None => tell("\nAdd -o FILE to write the rows with their groups.\n"),
            }
        }
        Ok(())
    }

    /// A range of k has no rows to write, so its table takes their place on standard output.
    pub fn write_survey(&self, survey: &Survey) -> Result<()> {
        let report = self.pictures.report.as_ref();
        let page = report
            .map(|output| output.stage(|out| out.write_all(survey.to_html().as_bytes())))
            .transpose()?;
        if !report.is_some_and(Output::is_stdout) {
            print(if self.writing.json { survey.to_json() } else { survey.to_string() }.as_bytes())?;
        }
        Ok(page.map_or(Ok(()), Staged::commit)?)
    }
}

/// Tells GeoJSON where its points are.
fn positioned(format: Format, table: &Table, features: &Features) -> Format {
    match format {
        Format::GeoJson(_) => Format::GeoJson(features.position(table)),
        other => other,
    }
}

/// Writes to standard output, and ends quietly if its reader has gone.
pub fn print(bytes: &[u8]) -> Result<()> {
    match Output::stdout().stage(|out| out.write_all(bytes)) {
        Err(error) if error.is_closed_pipe() => Ok(()),
        written => Ok(written?.commit()?),
    }
}
