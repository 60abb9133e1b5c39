//! Links between the rows of a table, read from a second table that names their ends.

use std::collections::HashMap;
use std::hash::Hash;

use crate::table::Network;
use crate::{Error, Result, Table};

impl Table {
    /// The links between rows, if this is a graph or has been given some. They may repeat.
    pub fn links(&self) -> Option<&[[u32; 2]]> {
        self.network.as_ref().map(|network| &network.links[..])
    }

    /// The column that the links' ends are named by.
    pub fn id_column(&self) -> Option<usize> {
        self.network.as_ref().map(|network| network.id)
    }

    /// The ends and attributes of [`Table::links`], one row for each, if there is any.
    pub fn link_table(&self) -> Option<&Table> {
        self.network.as_ref()?.list.as_deref()
    }

    /// An attribute of each of [`Table::links`] as a length, which may be neither blank nor negative.
    pub fn link_lengths(&self, name: &str) -> Result<Vec<f64>> {
        let list =
            self.link_table().ok_or_else(|| Error::file(&self.file, "it has no links to have a length"))?;
        let column = list.column(name)?;
        let lengths = list.numbers(&[column]).remove(0).into_values()?;
        match lengths.iter().position(|&length| length.is_nan() || length < 0.0) {
            Some(link) if lengths[link] < 0.0 => {
                Err(list.cell_error(link, column, "is negative, which no length is"))
            }
            Some(link) => Err(list.cell_error(link, column, "is empty, but every link needs a length")),
            None => Ok(lengths),
        }
    }

    /// Takes links from a table whose `source` and `target` columns, or else its first two, hold
    /// values of this table's column `id`.
    pub fn set_links(&mut self, mut list: Table, id: usize) -> Result<()> {
        if self.network.is_some() {
            return Err(Error::file(&self.file, "it has links of its own, so it takes no others"));
        }
        let ids = self.texts(id)?;
        if let Some(row) = ids.iter().position(String::is_empty) {
            return Err(self.cell_error(row, id, "is empty, but every node needs an id"));
        }
        let rows = self.rows_by_id(id, ids.iter().map(String::as_str))?;
        if list.width() < 2 {
            return Err(Error::file(list.file(), "a list of links needs two columns, one for each end"));
        }

        let named_ends = |names: &[String]| {
            let find = |end: &str| names.iter().position(|name| name.eq_ignore_ascii_case(end));
            Some([find("source")?, find("target")?])
        };
        if !list.has_header() {
            let first = list.utf8_cells(list.record(0))?;
            let first: Vec<String> = first.iter().map(|cell| cell.utf8().trim().to_owned()).collect();
            let is_node = |name: &String| rows.contains_key(name.as_str()) || name.parse::<f64>().is_ok();
            let is_named = named_ends(&first).is_some();
            if is_named || !first.iter().take(2).any(is_node) {
                let (file, header) = (list.file(), crate::listed(first.iter().take(2)));
                let note = format!("the first row of {file} ({header}) is taken as its header");
                self.layout.notes.extend((!is_named).then_some(note));
                if list.len() == 1 {
                    self.network =
                        Some(Network { id, links: Vec::new(), list: None, ends: [0, 1], position: None });
                    return Ok(());
                }
                list = list.with_first_row_as_header()?;
            }
        }
        let ends = named_ends(list.names()).unwrap_or([0, 1]);

        let (sources, targets) = rayon::join(|| list.texts(ends[0]), || list.texts(ends[1]));
        let names = [sources?, targets?];
        let end = |link: usize, side: usize| {
            rows.get(names[side][link].as_str()).copied().ok_or_else(|| {
                let problem = format_args!(
                    "is not a node: column {} of {} has no such value",
                    self.names()[id],
                    self.file
                );
                list.cell_error(link, ends[side], problem)
            })
        };
        let links = (0..list.len()).map(|link| Ok([end(link, 0)?, end(link, 1)?])).collect::<Result<_>>()?;
        self.network = Some(Network { id, links, list: Some(Box::new(list)), ends, position: None });
        Ok(())
    }

    /// The row of each of the `ids`, which are the cells of `column` and must all differ.
    pub(crate) fn rows_by_id<Id: Hash + Eq>(
        &self,
        column: usize,
        ids: impl Iterator<Item = Id>,
    ) -> Result<HashMap<Id, u32>> {
        let mut rows = HashMap::with_capacity(self.len());
        for (row, id) in ids.enumerate() {
            if let Some(first) = rows.insert(id, row as u32) {
                let problem = format_args!("is already the id of {}", self.place(first as usize));
                return Err(self.cell_error(row, column, problem));
            }
        }
        Ok(rows)
    }

    fn with_first_row_as_header(self) -> Result<Self> {
        let mut layout = self.layout;
        layout.header = Some(layout.rows.remove(0) as usize);
        let mut table = Self::new(&self.file, self.body, layout, None)?;
        table.set_decimal(self.decimal);
        Ok(table)
    }
}
