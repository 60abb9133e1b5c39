//! The engine's layers import in one direction, and no file is in a circle of imports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each may import only from itself and those before it.
const LAYERS: [&str; 10] =
    ["runtime", "numeric", "space", "problem", "shards", "assign", "fit", "model", "textbook", "api"];

type Module = Vec<String>;

/// The paths that each file names, from the crate's root.
fn read(folder: &Path, module: Module, paths: &mut BTreeMap<Module, Vec<Module>>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let mut module = module.clone();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        module.extend((stem != "mod" && stem != "lib").then(|| stem.to_owned()));
        if path.is_dir() {
            read(&path, module, paths);
        } else {
            paths.insert(module.clone(), named_paths(&fs::read_to_string(&path).unwrap(), &module));
        }
    }
}

fn named_paths(source: &str, module: &Module) -> Vec<Module> {
    // Tests at the end of a file may use anything.
    let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: String = source.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]).collect();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut paths = Vec::new();
    for (at, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if !code[..at].ends_with(|c| is_word(c) || c == ':') {
            let rest = &code[at..];
            let end = rest.find(|c| !is_word(c) && c != ':').unwrap();
            let end = if rest[end..].starts_with('{') { rest.find(';').unwrap() } else { end };
            expand(&rest[..end], module, &mut paths);
        }
    }
    // Re-exports name a child module.
    for statement in code.split(';').map(str::trim).filter(|statement| statement.starts_with("pub")) {
        if let Some((_, path)) = statement.split_once(" use ").filter(|(_, path)| path.contains("::")) {
            expand(path, module, &mut paths);
        }
    }
    paths
}

/// Adds each path of a tree such as `a::{b, c::{d, e}}`, as seen from `module`.
fn expand(tree: &str, module: &Module, paths: &mut Vec<Module>) {
    let (mut open, mut path) = (Vec::new(), module.clone());
    for token in tree.replace("::", ":").split_inclusive([':', '{', '}', ',']) {
        match token.trim_end_matches([':', '{', '}', ',']).split_whitespace().next() {
            Some("crate") => path.clear(),
            Some("super") => drop(path.pop()),
            Some("self") | None => {}
            Some(word) => path.push(word.to_owned()),
        }
        if token.ends_with('{') {
            open.push(path.clone());
        } else if !token.ends_with(':') {
            paths.extend((Some(&path) != open.last()).then(|| path.clone()));
            open.truncate(open.len() - usize::from(token.ends_with('}')));
            path = open.last().cloned().unwrap_or_default();
        }
    }
}

/// The file that defines what a path names, through any re-exports.
fn definer(path: &Module, paths: &BTreeMap<Module, Vec<Module>>) -> Module {
    let length = (0..=path.len()).rfind(|&length| paths.contains_key(&path[..length])).unwrap();
    let is_folder = paths.keys().any(|other| other.len() > length && other[..length] == path[..length]);
    let export = paths[&path[..length]].iter().find(|export| export.last() == path.get(length));
    match export.filter(|export| is_folder && *export != path) {
        Some(export) => definer(export, paths),
        None => path[..length].to_vec(),
    }
}

/// The files that each file imports from, tests aside.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut paths = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new(), &mut paths);
    let files = paths.iter().filter(|(file, _)| file.last().is_some_and(|name| !name.ends_with("tests")));
    let others = |file: &Module, named: &[Module]| {
        named.iter().map(|path| definer(path, &paths)).filter(|other| other != file).collect()
    };
    files.map(|(file, named)| (file.clone(), others(file, named))).collect()
}

#[test]
fn imports_are_traced_to_the_files_that_define_them() {
    let module = |path: &str| path.split("::").map(str::to_owned).collect::<Module>();
    let of_loop = &imports()[&module("fit::lloyd")];
    assert!(of_loop.contains(&module("runtime::error")) && of_loop.contains(&module("space::power_diagram")));
    let named = named_paths("use crate::a::{b, c::{d, e}}; fn f() { super::g::h(); }", &module("x::y"));
    assert_eq!(named, ["a::b", "a::c::d", "a::c::e", "x::g::h"].map(module));
}

#[test]
fn no_layer_imports_from_a_later_one() {
    let layer = |file: &Module| {
        let layer = LAYERS.iter().position(|layer| file.first().is_some_and(|name| name == layer));
        layer.unwrap_or_else(|| panic!("{file:?} is in no layer"))
    };
    for (file, others) in imports() {
        for other in others {
            assert!(layer(&other) <= layer(&file), "{} imports {}", file.join("::"), other.join("::"));
        }
    }
}

#[test]
fn no_file_is_in_a_circle_of_imports() {
    // Files that import nothing, or that nothing imports, cannot be in a circle.
    let mut rest = imports();
    loop {
        let before = rest.clone();
        rest.retain(|file, others| {
            others.retain(|other| before.contains_key(other));
            !others.is_empty() && before.values().any(|imported| imported.contains(file))
        });
        if rest == before {
            break;
        }
    }
    assert!(rest.is_empty(), "these files import each other: {rest:?}");
}
