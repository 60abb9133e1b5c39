//! `-o 'by-rep/{cluster}.xlsx'`: the names of one file for each group, and the folders that they need.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kleave_io::{NewColumn, Output};

const PLACEHOLDER: &str = "{cluster}";
/// Stands for the group's name in the file of the rows that have none.
const NO_GROUP: &str = "no group";
/// Leaves room for the rest of a name within the usual 255 bytes.
const MOST_NAME_BYTES: usize = 120;

/// A path with a place for a group's name.
pub struct Template<'a>(&'a str);

impl<'a> Template<'a> {
    pub fn of(path: &'a Path) -> Option<Self> {
        path.to_str().filter(|path| path.contains(PLACEHOLDER)).map(Self)
    }

    pub fn as_str(&self) -> &str {
        self.0
    }

    /// Checks that the files, or the first folder that they lack, could be made.
    pub fn check(&self) -> Result<()> {
        let path = self.path(NO_GROUP);
        Output::check(missing_folders(&path).last().copied().unwrap_or(&path))?;
        Ok(())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.replace(PLACEHOLDER, name).into()
    }

    /// The path and the rows of each group that has any, and then of the rows that have no group.
    pub fn files(&self, labels: &NewColumn) -> Vec<(PathBuf, Vec<usize>)> {
        let mut members = vec![Vec::new(); labels.values.len() + 1];
        for (row, label) in labels.rows.iter().enumerate() {
            members[label.map_or(labels.values.len(), |label| label as usize)].push(row);
        }
        let mut taken = HashSet::new();
        let mut files = Vec::new();
        for (name, rows) in labels.values.iter().map(String::as_str).chain([NO_GROUP]).zip(members) {
            let stem = file_name(name);
            let mut names =
                std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem} ({number})")));
            // Many systems do not tell names apart by case.
            let name = names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
            files.extend((!rows.is_empty()).then(|| (self.path(&name), rows)));
        }
        files
    }
}

/// A group's name as one part of a path on any system: never a way to another folder, a hidden
/// file or one of Windows' devices.
fn file_name(group: &str) -> String {
    let last = group.chars().count().saturating_sub(1);
    let mut name = String::new();
    for (index, c) in group.chars().enumerate() {
        let is_edge = (index == 0 || index == last) && ". ".contains(c);
        name.push(if is_edge || c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c });
        if name.len() > MOST_NAME_BYTES {
            break;
        }
    }
    let stem = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let is_port =
        matches!(stem.as_bytes(), [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']);
    if is_port || ["", "CON", "PRN", "AUX", "NUL"].contains(&stem.as_str()) {
        format!("_{name}")
    } else {
        name
    }
}

/// The folders of a path that do not exist, innermost first.
fn missing_folders(path: &Path) -> Vec<&Path> {
    path.ancestors().skip(1).take_while(|folder| *folder != Path::new("") && !folder.exists()).collect()
}

/// Folders made for output. Those that are still empty are removed again when this is dropped.
#[derive(Default)]
pub struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    pub fn make_for(&mut self, file: &Path) -> Result<()> {
        for folder in missing_folders(file).into_iter().rev() {
            fs::create_dir(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
            self.0.push(folder.to_owned());
        }
        Ok(())
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
