//! How things change with k: the tree of a bisecting fit, and the curves of a survey.

use maud::{Html, html};

use super::Page;
use super::frame::{self, Axis, Frame, WIDTH};
use crate::areas::polygons::Point;
use crate::numbers::{count, percent};

/// A tree with more leaves than this is drawn down to this level.
const MOST_LEAVES: usize = 40;
const MOST_POINTS: usize = 500;
const MOST_DOTS: usize = 60;

/// Lines of (k, value), from zero up. `marked` is a k to point out.
pub(super) fn curves(title: &str, series: &[Vec<[f64; 2]>], marked: Option<usize>) -> Html {
    let mut points = series.concat();
    points.extend(points.first().map(|&[k, _]| [k, 0.0]));
    if points.is_empty() {
        return html! {};
    }
    let frame = Frame::around(&points, 0.04, WIDTH * 62 / 100);
    let axes = [groups_axis(&frame), frame.axis(1, title, None)];
    let shapes = html! {
        (level_line(&frame, marked))
        @for line in series {
            @let stride = line.len().div_ceil(MOST_POINTS).max(1);
            @let kept = line.iter().step_by(stride).chain(line.last());
            @let line: Vec<_> = kept.map(|&point| frame.point(point)).collect();
            path.curve d=(frame::lines([&line[..]])) {}
            @if line.len() <= MOST_DOTS { path.curve.marks d=(frame::dots(&line)) {} }
        }
    };
    html! { figure { (frame.with_axes(&axes, frame.svg(title, shapes))) } }
}

fn groups_axis(frame: &Frame) -> Axis {
    let ticks = frame.axis(0, "", None).ticks.into_iter().filter(|(k, _)| k.fract() == 0.0 && *k >= 1.0);
    Axis { title: "Number of groups".into(), ticks: ticks.map(|(k, _)| (k, count(k as u64))).collect() }
}

/// An upright line at one k, which the slider moves.
fn level_line(frame: &Frame, k: Option<usize>) -> Html {
    let step = WIDTH as f64 / frame.extent(0);
    html! {
        @if let Some(k) = k {
            path.level data-k=(k) data-step=(format!("{step:.4}"))
                d={ "M" (frame.point([k as f64, 0.0]).x) " 0v" (frame.height) } {}
        }
    }
}

impl Page<'_> {
    pub(super) fn tree(&self) -> Html {
        let model = self.outcome.model;
        if self.nodes.splits.is_empty() {
            return html! {};
        }
        let errors = &self.levels.errors;
        let shares =
            (1..).zip(errors).map(|(k, _)| [f64::from(k), 100.0 * self.levels.error_left(k as usize)]);
        html! {
            section #tree {
                h2 { "How the groups were split" }
                p.lead {
                    "Each step splits one group in two. At the dashed line, "
                    span #error-left { (percent(self.levels.error_left(model.k()))) }
                    " of one group’s squared error (SSE) is left. "
                    "Where the curve flattens, more groups gain little."
                    @if model.k() > MOST_LEAVES { " The tree is drawn as far as " (MOST_LEAVES) " groups." }
                }
                div.pair {
                    (self.branches(model.k().min(MOST_LEAVES)))
                    (curves("SSE, % of that of one group", &[shares.collect()], Some(model.k())))
                }
            }
        }
    }

    /// The tree down to `k` leaves. A branch runs over the levels at which its group exists.
    fn branches(&self, k: usize) -> Html {
        let (nodes, splits) = (&self.nodes, &self.nodes.splits[..k - 1]);
        let mut tips: Vec<_> = (0..2 * k - 1).filter(|node| !splits.contains(node)).collect();
        tips.sort_by_key(|&node| nodes.position(node));
        // For each node, the level at which its branch ends and its height.
        let mut ends = vec![[k as f64 + 0.5, 0.0]; 2 * k - 1];
        tips.iter().enumerate().for_each(|(place, &tip)| ends[tip][1] = -(place as f64));
        for (index, &node) in splits.iter().enumerate().rev() {
            ends[node] = [index as f64 + 1.5, (ends[2 * index + 1][1] + ends[2 * index + 2][1]) / 2.0];
        }
        let height = (WIDTH * 62 / 100).max(k as i64 * WIDTH / 30);
        let frame = Frame { low: [0.5, 0.3 - k as f64], high: [k as f64 + 0.5, 0.7], height };
        let branch = |node: usize| -> [Point; 3] {
            let start = node.checked_sub(1).map_or([0.5, ends[0][1]], |child| ends[splits[child / 2]]);
            [start, [start[0], ends[node][1]], ends[node]].map(|point| frame.point(point))
        };
        let shapes = html! {
            (level_line(&frame, Some(self.summary.k)))
            @for node in 0..2 * k - 1 {
                path.branch data-branch=(node) data-colour=(self.colours[node])
                    d=(frame::lines([&branch(node)[..]])) {}
            }
        };
        let groups = nodes.own_groups();
        let drawing = html! {
            (frame.svg("The tree of splits", shapes))
            @for &tip in &tips {
                @let at = frame.point(ends[tip]).y as f64 / height as f64;
                span.tip data-tip=(tip) style={ "--y:" (format!("{at:.4}")) } {
                    @match groups[tip] {
                        Some(group) => (group + 1),
                        None => { "×" (nodes.groups(tip).len()) },
                    }
                }
            }
        };
        let axes = [groups_axis(&frame), Axis { title: "The tree of splits".into(), ticks: Vec::new() }];
        html! { figure.branches { (frame.with_axes(&axes, drawing)) } }
    }
}
