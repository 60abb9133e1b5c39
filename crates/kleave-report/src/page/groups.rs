//! The table of groups.

use maud::{Html, html};

use super::{Page, capitalised, cut_short};
use crate::fields::Field;
use crate::group::Limits;
use crate::numbers::{aligned, count, figure};
use crate::outcome::Origin;
use crate::{Cluster, GroupSummary};

pub(super) const MOST_GROUPS: usize = 1000;

impl Page<'_> {
    pub(super) fn groups(&self) -> Html {
        let summary = &self.summary;
        let [own, others] = self.levels.listed(MOST_GROUPS);
        let [sizes, measures] = self.fields(&own);
        html! {
            section #groups {
                h2 { "The groups" }
                p.lead {
                    @if summary.groups.iter().any(|group| self.gauged(group).1.text().is_some()) {
                        span.final { "Marks on the bars show the limits. " }
                    }
                    "Distances are from a group’s centre to its rows, and the radius is the largest"
                    @if summary.preparation.scaling.is_some() { ", in scaled units" } "."
                }
                div.scroll { table {
                    thead { tr {
                        th.words { "Group" }
                        @for field in &sizes { (heading(field)) }
                        th.gauge.words { @if let Some(load) = self.gauged_load() { (summary.groups[0].totals.0[load].0) } }
                        @for field in &measures { (heading(field)) }
                    } }
                    tbody data-groups { (self.lines(&own, true)) (self.lines(&others, false)) }
                    (self.last_line(&measures))
                } }
                (cut_short(MOST_GROUPS, summary.k, "groups"))
            }
        }
    }

    /// The columns before the bars, and those after.
    fn fields(&self, nodes: &[usize]) -> [Vec<Field>; 2] {
        let groups = self.levels.of(nodes);
        let mut sizes = self.summary.sizes(&groups, "rows");
        if let Some((weights, name)) = sizes.get_mut(1).zip(self.summary.preparation.weight.clone()) {
            (weights.heading, weights.is_ours) = (name, false);
        }
        [sizes, self.summary.measures(&groups)]
    }

    /// The lines of the fit's own groups, or those that wait for the slider.
    fn lines(&self, nodes: &[usize], are_own: bool) -> Html {
        let ([sizes, measures], length) = (self.fields(nodes), self.gauge_length());
        html! {
            @for (index, (&node, group)) in nodes.iter().zip(self.levels.of(nodes)).enumerate() {
                @let broken = self.summary.violations.iter().filter(|broken| are_own && broken.cluster.as_ref() == Some(&group.cluster));
                @let broken: Vec<_> = broken.filter(|_| self.outcome.origin != Origin::Insertion).collect();
                @let is_broken = |Field { rules: (rules, column), .. }: &Field| {
                    broken.iter().any(|broken| rules.contains(&broken.rule) && (broken.column.is_none() || broken.column == *column))
                };
                tr.away[!are_own] data-node=(node) data-colour=(self.colours[node]) {
                    (self.name_cell(are_own.then_some(index)))
                    @for field in &sizes { (cell(field, index, is_broken(field))) }
                    td.gauge { (self.gauge(group, length)) }
                    @for field in &measures { (cell(field, index, is_broken(field))) }
                }
            }
        }
    }

    /// A group's colour and name, with the number that stands for a name in a crowded picture.
    pub(super) fn name_cell(&self, group: Option<usize>) -> Html {
        let cluster = group.map(|group| (group + 1, &self.summary.groups[group].cluster));
        html! {
            th.words scope="row" {
                i.swatch {}
                @if let Some((number, Cluster::Name(_))) = cluster { span.key.final data-key=(number) {} }
                span.name { @if let Some((_, cluster)) = cluster { (cluster) } }
            }
        }
    }

    /// The totals and averages of all rows.
    fn last_line(&self, measures: &[Field]) -> Html {
        let summary = &self.summary;
        let sum = |value: &dyn Fn(&GroupSummary) -> f64| figure(summary.groups.iter().map(value).sum());
        let centres = summary.centre_headings().len();
        let averages = (0..centres).map(|column| {
            let centres = summary.groups.iter().map(|group| group.center[column]);
            aligned(&centres.chain([summary.traits.as_ref()?.average[column]]).collect::<Vec<_>>(), 4).pop()
        });
        html! {
            tfoot { tr {
                th.words scope="row" { "All" }
                td { (count(summary.placed())) }
                @if summary.weighted { td { (sum(&|group| group.weight)) } }
                td.gauge {}
                @for field in &measures[..measures.len() - centres] {
                    td { @if let Some(name) = &field.rules.1 { (sum(&|group| *group.totals.get(name).unwrap_or(&0.0))) } }
                }
                @for average in averages { td { (average.unwrap_or_default()) } }
            } }
        }
    }

    /// The bars show sizes, unless only some load has limits.
    fn gauged_load(&self) -> Option<usize> {
        let first = &self.summary.groups[0];
        first
            .load_limits
            .iter()
            .position(|limits| limits.text().is_some())
            .filter(|_| first.limits().text().is_none())
    }

    /// What a group's bar shows, and the limits on that.
    fn gauged(&self, group: &GroupSummary) -> (f64, Limits) {
        self.gauged_load()
            .map_or((group.weight, group.limits()), |load| (group.totals.0[load].1, group.load_limits[load]))
    }

    /// What a bar of full length stands for.
    pub(super) fn gauge_length(&self) -> f64 {
        let gauged = || self.summary.groups.iter().map(|group| self.gauged(group));
        let heaviest = gauged().map(|(value, _)| value).fold(f64::MIN_POSITIVE, f64::max);
        // A limit far above every group would shrink the bars to nothing.
        let limits = gauged().filter_map(|(_, limits)| limits.max).filter(|&max| max <= 3.0 * heaviest);
        1.02 * limits.fold(heaviest, f64::max)
    }

    fn gauge(&self, group: &GroupSummary, length: f64) -> Html {
        let (value, limits) = self.gauged(group);
        let share = |value: f64| format!("--at:{:.1}%", 100.0 * value / length);
        html! {
            div.track {
                i.bar style=(share(value)) {}
                @for limit in [limits.min, limits.max].into_iter().flatten().filter(|&limit| limit > 0.0 && limit <= length) {
                    i.limit.final style=(share(limit)) {}
                }
            }
        }
    }
}

pub(super) fn heading(field: &Field) -> Html {
    html! { th.words[!field.numeric] { @if field.is_ours { (capitalised(&field.heading)) } @else { (field.heading) } } }
}

pub(super) fn cell(field: &Field, index: usize, is_broken: bool) -> Html {
    let class = if is_broken { Some("broken") } else { (!field.numeric).then_some("words") };
    html! { td class=[class] { (field.cells[index]) } }
}
