//! Links between the rows of a table, read from a second table that names their ends.

use std::collections::HashMap;
use std::path::Path;

use crate::table::Network;
use crate::{Error, ReadOptions, Result, Table};

impl Table {
    /// The links between rows, if this is a graph or has been given some. They may repeat.
    pub fn links(&self) -> Option<&[[u32; 2]]> {
        self.network.as_ref().map(|network| &network.links[..])
    }

    /// The column that the links' ends are named by.
    pub fn id_column(&self) -> Option<usize> {
        self.network.as_ref().map(|network| network.id)
    }

    /// Reads links from a table whose `source` and `target` columns, or else its first two, hold
    /// values of this table's column `id`. Of `options`, only the encoding applies to it.
    pub fn read_links(&mut self, path: &Path, id: usize, options: &ReadOptions) -> Result<()> {
        if self.network.is_some() {
            return Err(Error::file(&self.file, "it has links of its own, so it takes no others"));
        }
        let ids = self.texts(id)?;
        let mut rows = HashMap::with_capacity(ids.len());
        for (row, name) in ids.iter().enumerate() {
            if name.is_empty() {
                return Err(self.cell_error(row, id, "is empty, but every node needs an id"));
            }
            if let Some(first) = rows.insert(name.as_str(), row as u32) {
                return Err(self.cell_error(
                    row,
                    id,
                    format_args!("is already the id of {}", self.place(first as usize)),
                ));
            }
        }

        // Ids can be any text, so only they can tell a header from a first link.
        let list = Table::read(
            path,
            &ReadOptions { encoding: options.encoding, header: Some(false), ..ReadOptions::default() },
        )?;
        if list.width() < 2 {
            return Err(Error::file(list.file(), "a list of links needs two columns, one for each end"));
        }
        let first_row: Vec<String> = list
            .utf8_cells(list.record(0))?
            .iter()
            .map(|cell| String::from_utf8_lossy(&cell.bytes()).trim().to_owned())
            .collect();
        let names = if list.has_header() { list.names() } else { &first_row };
        let find = |end: &str| names.iter().position(|name| name.eq_ignore_ascii_case(end));
        let named = find("source").zip(find("target"));
        let is_node = |name: &String| rows.contains_key(name.as_str()) || name.parse::<f64>().is_ok();
        let skips_first = !list.has_header() && (named.is_some() || !first_row.iter().take(2).any(is_node));
        let columns: [usize; 2] = named.map_or([0, 1], Into::into);

        let (sources, targets) = rayon::join(|| list.texts(columns[0]), || list.texts(columns[1]));
        let ends = [sources?, targets?];
        let end = |link: usize, side: usize| {
            rows.get(ends[side][link].as_str()).copied().ok_or_else(|| {
                let problem = format_args!(
                    "is not a node: column {} of {} has no such value",
                    self.names()[id],
                    self.file
                );
                list.cell_error(link, columns[side], problem)
            })
        };
        let links = (usize::from(skips_first)..list.len())
            .map(|link| Ok([end(link, 0)?, end(link, 1)?]))
            .collect::<Result<_>>()?;
        if skips_first && named.is_none() {
            let header = crate::listed(first_row.iter().take(2));
            self.layout
                .notes
                .push(format!("the first row of {} ({header}) is taken as its header", list.file()));
        }
        self.network = Some(Network { id, links });
        Ok(())
    }
}
