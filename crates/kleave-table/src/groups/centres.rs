//! Finding the data's own columns in a table of groups.

use kleave::Metric;
use kleave_io::{Floats, Table, listed};

use crate::columns::choice::{Choice, Used};
use crate::columns::{coordinates, recall};
use crate::error::{Result, bail};
use crate::features::Features;
use crate::outliers;

impl Features {
    /// The groups' centres, scaled like the data, if the table has any. The columns in `used` are
    /// not considered, and those of the centres are added to them.
    pub(super) fn centres(&self, groups: &Table, used: &mut Vec<usize>) -> Result<Option<Vec<f64>>> {
        let open: Vec<_> = (0..groups.width()).filter(|column| !used.contains(column)).collect();
        let find = |name: &str| groups.named(name).filter(|column| open.contains(column));
        let mut found: Vec<_> = self.columns.iter().filter_map(|column| find(&column.name)).collect();
        let is_geographic = self.metric == Metric::Geographic;
        // Coordinates are the same thing under any of their names.
        if is_geographic && found.len() < 2 {
            found = coordinates::named(groups, &open)?.map_or(found, Vec::from);
        }
        let list = self.columns[0].name.strip_suffix("[0]").and_then(find);
        if let Some(block) = list.and_then(|column| groups.vectors(column)).transpose()? {
            used.extend(list);
            return Ok(Some(match block.values {
                Floats::Single(values) => values.iter().map(|&value| value.into()).collect(),
                Floats::Double(values) => values.to_vec(),
            }));
        }
        let derived = recall::with_indicators(groups, &self.columns)?;
        let choice = match found[..] {
            _ if derived.is_some() => derived.unwrap_or_default(),
            [] => return Ok(None),
            [lat, lon] if is_geographic => Choice::position(groups, [lat, lon])?,
            _ if found.len() == self.columns.len() => Choice::exactly(groups, &found)?,
            _ => {
                let absent =
                    self.columns.iter().map(|column| &column.name).filter(|name| find(name).is_none());
                bail!(
                    "{}: a centre needs every column of the data, but it lacks {}",
                    groups.file(),
                    listed(absent)
                );
            }
        };
        if let (true, [Used { source, values: lats, .. }, Used { values: lons, .. }], Floats::Double(rows)) =
            (is_geographic, &choice.used[..], &self.values)
            && let Some(row) = (0..groups.len()).find(|&row| lats[row] == 0.0 && lons[row] == 0.0)
            && outliers::origin_is_apart(rows.as_chunks().0.iter().copied())
        {
            let problem = "with a longitude of 0 is a failed geocode, but every group needs its centre";
            bail!(groups.cell_error(row, *source, problem));
        }
        used.extend(choice.sources());
        let mut centres = Vec::new();
        for row in 0..groups.len() {
            for (column, Used { source, values, .. }) in self.columns.iter().zip(&choice.used) {
                if values[row].is_nan() {
                    bail!(groups.cell_error(
                        row,
                        *source,
                        "is an empty cell, but every group needs its centre"
                    ));
                }
                centres.push(column.apply(values[row]));
            }
        }
        Ok(Some(centres))
    }
}
