//! The SVG of the rows, their links and the groups' areas.

use std::collections::BTreeMap;

use maud::{Html, html};

use super::Page;
use super::frame;
use super::projection::Projection;
use super::scene::{Dot, MOST_OUTLINED};
use crate::areas::polygons::Point;

/// The widths of dots, as multiples of that for a row of average weight. A row with an area has none.
const DOT_SIZES: [f64; 7] = [4.5, 3.0, 2.0, 1.4, 1.0, 0.75, 0.0];
/// Overlapping groups are drawn in this many turns, so that the last does not hide the others.
const TURNS: usize = 8;

/// What the dots of one path have in common, in the order in which they are painted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Layer {
    moved: bool,
    size: usize,
    turn: usize,
    group: Option<usize>,
}

impl Page<'_> {
    /// The script numbers the rows in this order.
    pub(super) fn layers(&self) -> BTreeMap<Layer, Vec<&Dot>> {
        let (weights, groups) = (self.outcome.data.weights(), &self.summary.groups);
        let mean = groups.iter().map(|group| group.weight).sum::<f64>() / self.summary.placed() as f64;
        let overlapping =
            matches!(self.scene.projection, Projection::Principal(_)) && self.summary.k <= MOST_OUTLINED;
        let mut layers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for dot in &self.scene.dots {
            let (width, none) =
                (weights.map_or(1.0, |weights| (weights[dot.row] / mean).sqrt()), DOT_SIZES.len() - 1);
            let moved = self.outcome.left(dot.row).is_some();
            let size = match dot.shape.is_empty() {
                true => DOT_SIZES[..none].iter().position(|&size| width > 0.85 * size).unwrap_or(none - 1),
                false => none - usize::from(moved),
            };
            let turn = if overlapping { dot.row % TURNS } else { 0 };
            layers.entry(Layer { moved, size, turn, group: dot.group }).or_default().push(dot);
        }
        layers
    }

    /// A group's node and colour, as the script and the styles know them.
    fn tags(&self, group: Option<usize>) -> (i64, String) {
        let node = group.map(|group| self.nodes.leaves[group]);
        node.map_or((-1, "none".into()), |node| (node as i64, self.colours[node].to_string()))
    }

    pub(super) fn dots(&self) -> Html {
        html! {
            @for (layer, dots) in self.layers() {
                @let (node, colour) = self.tags(layer.group);
                @let size = DOT_SIZES[layer.size];
                @let style = (size != 1.0).then(|| format!("--size:{size}"));
                @let path = frame::dots(dots.iter().map(|dot| &dot.at));
                @if layer.moved {
                    path.moved data-node=(node) style=[&style] d=(path) {}
                    path.moved.inside data-node=(node) style=[&style] d=(path) {}
                }
                path.dots data-node=(node) data-colour=(colour) style=[style] d=(path) {}
            }
        }
    }

    pub(super) fn shapes(&self) -> Html {
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, dot) in
            self.layers().into_values().flatten().enumerate().filter(|(_, dot)| !dot.shape.is_empty())
        {
            members.entry(dot.group).or_default().push((index, &dot.shape));
        }
        html! {
            @for (group, shapes) in members {
                @let (node, colour) = self.tags(group);
                g.shapes data-node=(node) data-colour=(colour) {
                    @for (index, rings) in shapes { path data-row=(index) d=(frame::rings(rings)) {} }
                }
            }
        }
    }

    pub(super) fn areas(&self) -> Html {
        let areas = self.scene.areas.iter().zip(self.nodes.own_groups()).enumerate();
        html! {
            @for (node, (rings, group)) in areas {
                @if group.is_some() || self.levels.is_early(node, MOST_OUTLINED) {
                    path.area.away[group.is_none()] data-node=(node) data-colour=(self.colours[node])
                        d=(frame::rings(rings)) {}
                }
            }
        }
    }

    pub(super) fn links(&self) -> Html {
        let mut between: BTreeMap<_, Vec<&[Point]>> = BTreeMap::new();
        for ([a, b], line) in &self.scene.links {
            between.entry([*a.min(b), *a.max(b)]).or_default().push(line);
        }
        html! {
            @for (groups, lines) in between {
                @let [(node, colour), (other, _)] = groups.map(|group| self.tags(group));
                path.link.cut[node != other] data-node=(node) data-other=(other) data-colour=(colour)
                    d=(frame::lines(lines)) {}
            }
        }
    }
}
