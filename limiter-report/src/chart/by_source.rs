//! Users spared and the attack cut: a bar for what each charted setting does to each source.

use super::accepted::{add_notes, legend, parts};
use super::charted::Charted;
use super::draw::palette::{ACCEPTED, REJECTED, SERVED};
use super::draw::{Caption, Font, Frame, Shares};
use super::wording;
use crate::number::{brief_percent, whole};
use crate::outcome::Outcome;
use crate::sources::{MOST_ABREAST, foremost, has_several};
use limiter_sim::{Metric, Results};

const MOST_SOURCES: usize = 3 * MOST_ABREAST;
const VERDICT: Font = Font { size: 15.0, ..Font::BOLD };

/// The sources of a workload that go side by side, and the settings under them.
struct Table<'a> {
    workload: &'a str,
    sources: Vec<&'a str>,
    settings: Vec<&'a Charted<'a>>,
}

pub(super) fn charts(results: &Results) -> Vec<Frame> {
    let (scenario, charted) = (&results.scenario, Charted::all_with(results, Some));
    if !has_several(scenario) || charted.is_empty() {
        return Vec::new();
    }
    let mut frame = Frame::new("accepted", "Requests accepted and rejected, by source", scenario);
    frame.legend(legend(results));
    let (mut tables, mut most_sources) = (Vec::new(), 0);
    for (index, workload) in scenario.workloads.iter().enumerate() {
        let own = charted.iter().map(|(charted, _)| charted).filter(|charted| charted.row.setting.workload == index);
        let own: Vec<_> = own.collect();
        let sources = foremost(&Vec::from_iter(own.iter().map(|charted| charted.outcome)), MOST_SOURCES);
        if !own.is_empty() {
            let abreast = sources.len().div_ceil(sources.len().div_ceil(MOST_ABREAST));
            let table =
                |sources: &[_]| Table { workload: &workload.name, sources: sources.into(), settings: own.clone() };
            tables.extend(sources.chunks(abreast).map(table));
            most_sources = most_sources.max(scenario.source_names(index).len());
        }
    }
    frame.hint("Each bar is all the requests of one source.");
    frame.note_limit(MOST_SOURCES, most_sources, "sources, by how much they lose,", "sources.csv");
    add_notes(&mut frame, results, charted.len());
    let rows = tables.iter().flat_map(|table| table.settings.iter().map(move |&charted| (table, charted)));
    frame.in_parts(&Vec::from_iter(rows), tables[0].settings.len(), |frame, rows| {
        rows.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).for_each(|rows| draw(frame, rows));
    })
}

/// Some rows of one table.
fn draw(frame: &mut Frame, rows: &[(&Table, &Charted)]) {
    let (Table { workload, sources, .. }, scenario) = (rows[0].0, rows[0].1.outcome.scenario());
    frame.write(&Caption::new(*workload, Font::SUBTITLE));
    let heading = |name: &&str| {
        Caption::new(*name, Font { size: 14.5, ..Font::BOLD }).and(wording::aim(scenario, name), Font::SMALL)
    };
    let is_slide = frame.is_slide();
    let row = |(_, charted): &(_, &Charted)| {
        let peak = format!("peak {}", charted.outcome.shown(Metric::peak()));
        let bars = sources.iter().filter_map(|name| charted.outcome.source(name)).map(|source| bar(source, is_slide));
        let failure = Caption::new(charted.failure(), Font::SMALL.coloured(REJECTED));
        (charted.name().over(Caption::new(peak, Font::BODY)).over(failure), bars.collect())
    };
    frame.shares(&Vec::from_iter(sources.iter().map(heading)), &Vec::from_iter(rows.iter().map(row)));
}

fn bar(source: Outcome, is_slide: bool) -> Shares {
    let (requests, rejected) = (source.number(Metric::requests()), source.number(Metric::rejected()));
    let share = |metric| brief_percent(source.number(metric), requests);
    let counted = |metric| format!("{} of {}", whole(source.number(metric)), whole(requests));
    let (verdict, colour, count) = match source.results.has("served") {
        true => (format!("{} answered in time", share(Metric::served())), SERVED, counted(Metric::served())),
        false if rejected == 0.0 => ("None rejected".into(), ACCEPTED, counted(Metric::rejected())),
        false => (format!("{} rejected", share(Metric::rejected())), REJECTED, counted(Metric::rejected())),
    };
    let keys = source.keys_refused().map(|keys| format!("{keys} refused"));
    let range = source.range_of_shares().map(|range| format!("range {range} rejected"));
    let waits = source.number(Metric::wait_max()) > 0.0;
    let wait = waits.then(|| format!("waits up to {}", source.shown(Metric::wait_max())));
    let details = (!is_slide).then_some(count).into_iter().chain(keys).chain(range).chain(wait);
    let caption = details
        .fold(Caption::new(verdict, VERDICT.coloured(colour)), |all, next| all.over(Caption::new(next, Font::SMALL)));
    Shares { parts: parts(source), caption }
}
