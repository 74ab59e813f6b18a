//! Picks the rows that get charts of their own.

use crate::error::Result;
use crate::run::detail::Reason;
use crate::scenario::{ChartSize, Scenario, Setting};
use crate::study::PolicyEffects;
use crate::study::results::{Conclusion, Row};
use std::collections::BTreeMap;

/// A workload with no more rows than this has them all charted.
const MOST_IN_FULL: usize = 12;
/// More than this would bury a pick and its baseline.
const MOST_AROUND_A_CASE: usize = 5;
const MOST_ASKED_FOR: usize = 24;
const MOST_POLICIES: usize = 8;

/// Rows in order, each with the reason that it stands for a large sweep.
pub(super) type Charted = BTreeMap<usize, Option<Reason>>;

pub(super) fn pick(
    scenario: &Scenario,
    rows: &[Row],
    conclusion: Option<&Conclusion>,
    is_search: bool,
    suggested: Option<usize>,
    effects: &[PolicyEffects],
) -> Result<Charted> {
    let mut picked = Charted::from_iter(suggested.map(|row| (row, Some(Reason::Suggested))));
    let grid = || (0..rows.len()).filter(|&row| !rows[row].is_refined);
    if let Some(conclusion) = conclusion {
        let reason = match conclusion {
            Conclusion::Met { .. } => {
                if is_search {
                    Reason::Recommended
                } else if scenario.preference.objective.is_some() {
                    Reason::BestPassing
                } else {
                    Reason::TightestPassing
                }
            }
            Conclusion::Missed(_) => Reason::NearestToPassing,
        };
        picked.extend(conclusion.decisive_row().map(|row| (row, Some(reason))));
    }
    let reliefs = effects.iter().flat_map(|effects| effects.reliefs()).take(MOST_POLICIES);
    picked.extend(reliefs.map(|(_, relief)| (relief.row, Some(Reason::Relief))));
    let is_slide = scenario.chart.size == ChartSize::Slide;
    let most_in_full = match (picked.is_empty(), is_slide, scenario.baseline) {
        (false, true, _) => 0,
        (false, false, Some(_)) => MOST_AROUND_A_CASE,
        _ => MOST_IN_FULL,
    };
    if !scenario.chart.settings.is_empty() {
        for row in asked_for(scenario, rows.iter().map(|row| &row.setting))? {
            picked.entry(row).or_default();
        }
    } else if grid().count() <= most_in_full * scenario.workloads.len() {
        picked.retain(|&row, _| rows[row].is_refined);
        picked.extend(grid().map(|row| (row, None)));
    } else {
        // Samples of the sweep would only distract from a case that has something to be compared with.
        let rivals = picked
            .keys()
            .next()
            .map(|&row| rivals(scenario, rows, &rows[row].setting))
            .filter(|rivals| !rivals.is_empty() || scenario.baseline.is_some());
        for (row, reason) in rivals.unwrap_or_else(|| samples(scenario, rows, grid())) {
            picked.entry(row).or_insert(Some(reason));
        }
        // The same settings under the other workloads make the panels comparable.
        let chosen: Vec<_> = picked.iter().map(|(&row, &reason)| (&rows[row].setting, reason)).collect();
        for workload in 0..scenario.workloads.len() {
            for &(setting, reason) in &chosen {
                let twin =
                    rows.iter().position(|row| row.setting.workload == workload && is_twin(&row.setting, setting));
                picked.extend(twin.map(|row| (row, reason)));
            }
        }
    }
    let baselines: Vec<_> = picked.keys().filter_map(|&row| rows[row].baseline).collect();
    picked.extend(baselines.into_iter().map(|row| (row, Some(Reason::Baseline))));
    Ok(picked)
}

fn is_twin(a: &Setting, b: &Setting) -> bool {
    a.policy == b.policy && a.agrees_with(b)
}

/// The places of the settings that `[chart]` asks for.
pub(super) fn asked_for<'a>(
    scenario: &Scenario,
    settings: impl Iterator<Item = &'a Setting> + Clone,
) -> Result<Vec<usize>> {
    let mut asked = Vec::new();
    for wanted in &scenario.chart.settings {
        let before = asked.len();
        for (index, setting) in settings.clone().enumerate() {
            asked.extend(scenario.is_asked_for(setting, wanted)?.then_some(index));
        }
        let help = "name a policy, or swept values such as { capacity = 100, refill_rate = \"10/s\" }";
        if asked.len() == before {
            return Err(wanted.place.error("no setting matches this").help(help));
        }
        if asked.len() > MOST_ASKED_FOR * scenario.workloads.len() {
            return Err(wanted
                .place
                .error(format!("this asks for more than {MOST_ASKED_FOR} settings to be charted"))
                .help(help));
        }
    }
    Ok(asked)
}

/// The rows that best show what the decisive setting's policy adds: other policies with its limiter values, or the
/// nearest that the grid has. There are none unless every other policy shares some.
fn rivals(scenario: &Scenario, rows: &[Row], decisive: &Setting) -> Vec<(usize, Reason)> {
    let is_shared = |setting: &Setting| {
        let choice = scenario.choice(setting);
        choice.values.iter().zip(&decisive.values).any(|(a, b)| a.is_some() && b.is_some())
    };
    let distance = |setting: &Setting| -> u32 {
        setting.values.iter().zip(&decisive.values).filter_map(|(a, b)| Some((*a)?.abs_diff((*b)?))).sum()
    };
    let rival = |policy: usize| {
        let own = (0..rows.len())
            .filter(|&row| (rows[row].setting.policy, rows[row].setting.workload) == (policy, decisive.workload));
        let nearest = own.min_by_key(|&row| distance(&rows[row].setting))?;
        is_shared(&rows[nearest].setting).then_some((nearest, Reason::Rival))
    };
    let others =
        (0..scenario.policies.len()).filter(|&policy| policy != decisive.policy && scenario.baseline != Some(policy));
    others.take(MOST_POLICIES).map(rival).collect::<Option<_>>().unwrap_or_default()
}

/// A few rows of the first workload that span what the sweep does.
fn samples(scenario: &Scenario, rows: &[Row], grid: impl Iterator<Item = usize>) -> Vec<(usize, Reason)> {
    let mut ranked: Vec<_> = grid
        .filter(|&row| rows[row].setting.workload == 0 && scenario.baseline != Some(rows[row].setting.policy))
        .collect();
    // Of those that refuse alike, the tightest comes first.
    let refusals = |row: &Row| row.tallies(None).map(|tally| tally.rejected_high() + tally.throttled).sum::<u64>();
    ranked.sort_by_cached_key(|&row| (refusals(&rows[row]), &rows[row].tightness));
    let mut by_policy = BTreeMap::<_, Vec<usize>>::new();
    ranked.iter().for_each(|&row| by_policy.entry(rows[row].setting.policy).or_default().push(row));
    if by_policy.len() > 2 {
        return by_policy.values().take(MOST_POLICIES).map(|own| (own[own.len() / 2], Reason::Typical)).collect();
    }
    by_policy.values().flat_map(|own| ends_and_middle(rows, own)).collect()
}

/// `ranked` goes from the row that refuses least to the one that refuses most.
fn ends_and_middle(rows: &[Row], ranked: &[usize]) -> [(usize, Reason); 3] {
    let refusing = ranked.partition_point(|&row| rows[row].refuses_nothing()).min(ranked.len() - 1);
    let fewest = if refusing > 0 { Reason::TightestHarmless } else { Reason::RefusesLeast };
    let mild = ranked.iter().filter(|&&row| rows[row].most_rejected() <= 0.01).min_by_key(|&&row| &rows[row].tightness);
    let middle = match mild.filter(|&&row| row != ranked[0]) {
        Some(&row) => (row, Reason::TightestMild),
        None => (ranked[refusing.midpoint(ranked.len())], Reason::InBetween),
    };
    [(ranked[0], fewest), (ranked[ranked.len() - 1], Reason::RefusesMost), middle]
}
