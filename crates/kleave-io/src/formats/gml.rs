//! GML, the Graph Modelling Language: nested lists of keys and values, as NetworkX, igraph, Gephi
//! and the Topology Zoo write it.

use super::graph::{self, Attributes, ENDS};
use crate::error::excerpt;
use crate::{Cell, Error, Place, Result, Table, limits, quoted};

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Open,
    Close,
    Quoted(&'a str),
    Word(&'a str),
}

/// The tokens of what is left of a text. They stop at a quote that never closes.
struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.0 = self.0.trim_start();
        while self.0.starts_with('#') {
            self.0 = self.0.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        let (token, rest) = match self.0.chars().next()? {
            '[' => (Token::Open, &self.0[1..]),
            ']' => (Token::Close, &self.0[1..]),
            '"' => self.0[1..].split_once('"').map(|(text, rest)| (Token::Quoted(text), rest))?,
            _ => {
                let end = self.0.find(|c: char| c.is_whitespace() || "[]\"".contains(c));
                let (word, rest) = self.0.split_at(end.unwrap_or(self.0.len()));
                (Token::Word(word), rest)
            }
        };
        self.0 = rest;
        Some(token)
    }
}

/// Whether a text opens a graph, after at most a few pairs such as `Creator "igraph"`.
pub(crate) fn is_gml(head: &str) -> bool {
    let tokens: Vec<Token> = Tokens(head).take(12).collect();
    let first_list = tokens.chunks(2).find(|pair| pair.contains(&Token::Open));
    first_list == Some(&[Token::Word("graph"), Token::Open])
}

pub(crate) fn read(file: &str, text: &str) -> Result<Table> {
    let (mut nodes, mut edges) = (Attributes::with_columns(&["id"]), Attributes::with_columns(&ENDS));
    let (mut tokens, mut path, mut crs) = (Tokens(text), Vec::new(), None);
    // NetworkX writes a list as a key that is repeated, and a position as a list.
    let mut axes = ["x", "y", "z"].into_iter();
    let fault = |rest: &str, problem: String| {
        let line = 1 + text[..text.len() - rest.len()].matches('\n').count();
        Err(Error::row(file, Place::Line(line), problem))
    };
    loop {
        let key = match tokens.next() {
            Some(Token::Word(key)) => key,
            Some(Token::Close) if path.pop().is_some() => continue,
            None if path.is_empty() && tokens.0.is_empty() => break,
            None => return fault(tokens.0, "the file ends before its graph does".into()),
            Some(_) => return fault(tokens.0, "a key of GML should stand here".into()),
        };
        let cell = match tokens.next() {
            Some(Token::Open) if path.len() < limits::JSON_DEPTH => {
                path.push(key);
                match path[..] {
                    ["graph", "node"] => (_, axes) = (nodes.add_row(), ["x", "y", "z"].into_iter()),
                    ["graph", "edge"] => _ = edges.add_row(),
                    _ => {}
                }
                continue;
            }
            Some(Token::Open) => {
                return fault(tokens.0, format!("it nests past the limit of {} levels", limits::JSON_DEPTH));
            }
            Some(Token::Quoted(text)) => Cell::text(quick_xml::escape::unescape(text).unwrap_or(text.into())),
            Some(Token::Word(word)) => Cell::literal(word),
            _ => return fault(tokens.0, format!("the key {} has no value", quoted(excerpt(key)))),
        };
        match (&path[..], key) {
            (["graph"], "crs") => crs = Some(cell.utf8().into_owned()),
            (["graph", "node"], "pos") if !matches!(cell, Cell::Text(_)) => {
                nodes.set(nodes.len() - 1, axes.next().unwrap_or(key), cell);
            }
            (["graph", "node"], _) | (["graph", "node", "graphics"], "x" | "y") => {
                nodes.set(nodes.len() - 1, key, cell)
            }
            (["graph", "edge"], _) => edges.set(edges.len() - 1, key, cell),
            _ => {}
        }
        [&nodes, &edges].into_iter().try_for_each(|attributes| attributes.check_shape(file, text.len()))?;
    }
    graph::link(nodes.into_table(file, Place::Node)?, edges, crs.as_deref())
}
