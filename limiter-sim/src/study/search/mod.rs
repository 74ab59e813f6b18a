//! `recommend`: from a grid to the best setting that meets the requirements, with room to spare.
//!
//! Passing is not always monotone, so that is assumed only to decide where to look. Whatever is named was simulated.

mod climb;
mod explore;
mod filled;
mod lattice;
mod oracle;
mod region;
mod trade;

use super::results::{Recommendation, Results, Row};
use super::{Study, gather, longer, rows};
use crate::data::ratio::{Ratio, approximate};
use crate::error::{Error, Result};
use crate::scenario::Setting;
use crate::traffic::Trial;
use lattice::Lattice;
use oracle::Oracle;
use std::collections::BTreeSet;

/// Chance has more say in a run of few requests, so its longer one is tried on several seeds.
const FEW_REQUESTS: u64 = 20_000;
const LONGER_SEEDS: u64 = 4;

/// Traces of so many requests in all are `kept` from one choice to the next.
pub(crate) fn recommend(study: &mut Study, kept: usize) -> Result<Results> {
    if study.scenario.requirements.is_empty() {
        let error = Error::new("there is nothing to recommend by, as this scenario has no [require] table");
        return Err(error.help("add one, with lines such as rejected = \"<= 1%\" or peak = \"<= 300/s\""));
    }
    let lattice = Lattice::refine(study);
    study.traces.keep_more();
    let (study, seeds) = (&*study, study.scenario.seeds.clone());
    let (mut rows, unknowns) = (rows::evaluate(study, &study.settings)?, study.unknowns()?);
    let is_small = rows.iter().all(|row| row.runs[0][0].requests <= FEW_REQUESTS);
    let longer =
        unknowns.longer_trials(seeds.start..seeds.start + if is_small && unknowns.draws { LONGER_SEEDS } else { 1 });
    let fresh = unknowns.fresh_seeds(&seeds);
    let further = [unknowns.trials(fresh.clone()), longer].concat();
    let mut trials = unknowns.trials(seeds);
    // Traces too large to keep would be made anew for each choice, so those choices meet them together, afterwards.
    let requests = rows.iter().map(|row| row.runs[0][0].requests).max().unwrap_or(0) as usize;
    if requests * unknowns.trials(fresh.clone()).len() <= kept {
        trials.extend(&further);
    }
    let mut search = Search { oracle: Oracle::new(study, lattice, &rows), trials, loosened_from: None };
    let frontier = search.confirmed_frontier(&mut rows, &further)?;
    let Search { oracle, loosened_from, .. } = search;

    let pick = frontier.first();
    let first_row = |choice: &Setting| rows.iter().position(|row| study.scenario.choice(&row.setting) == *choice);
    let settings = pick.map(|pick| oracle.settings(pick)).unwrap_or_default();
    let recommendation = Recommendation {
        simulated: oracle.simulated(),
        frontier: frontier.iter().filter_map(first_row).filter(|&row| rows[row].passes == Some(true)).collect(),
        headroom: pick.filter(|pick| oracle.has_sizes(pick)).map(|_| approximate(oracle.headroom)),
        wanted_headroom: approximate(study.scenario.preference.headroom),
        has_run_longer: settings.iter().all(|setting| longer::is_lengthened(study, setting).is_ok_and(|is_run| is_run)),
        lacked_only_headroom: loosened_from
            .as_ref()
            .map_or(Ok(false), |(choice, trial)| oracle.meets(choice, *trial))?,
        loosened_from,
        scenario_text: pick.map(|pick| filled::scenario_text(study, pick)).transpose()?,
    };
    gather::results(study, rows, fresh.end - fresh.start, Some((recommendation, pick.cloned())))
}

struct Search<'a> {
    oracle: Oracle<'a>,
    /// Those that each best choice so far is put through.
    trials: Vec<Trial>,
    loosened_from: Option<(Setting, Trial)>,
}

impl Search<'_> {
    /// Adds the frontier's rows to those of the grid, and puts them all through the `further` trials.
    fn confirmed_frontier(&mut self, rows: &mut Vec<Row>, further: &[Trial]) -> Result<Vec<Setting>> {
        let (study, grid) = (self.oracle.study, rows.len());
        loop {
            let frontier = self.frontier()?;
            let pick = frontier.first().map(|pick| self.oracle.settings_with_edge(pick)).unwrap_or_default();
            let mut known: BTreeSet<_> = study.settings.iter().cloned().collect();
            let listed = frontier.iter().flat_map(|choice| self.oracle.settings(choice));
            let mut refined: Vec<_> = listed.filter(|setting| known.insert(setting.clone())).collect();
            let shown = grid + refined.len();
            let is_edge_untried = !further.iter().all(|trial| self.trials.contains(trial));
            refined.extend(pick.iter().filter(|&setting| is_edge_untried && !known.contains(setting)).cloned());
            rows.extend(rows::evaluate(study, &refined)?.into_iter().map(|row| Row { is_refined: true, ..row }));
            rows::confirm(study, rows, further, &pick)?;
            let verdicts = rows.iter().filter(|row| pick.contains(&row.setting)).flat_map(|row| &row.verdicts);
            let failure = verdicts.flatten().find(|verdict| !verdict.met).map(|verdict| verdict.trial);
            let Some(trial) = failure.filter(|trial| !self.trials.contains(trial)) else {
                rows.truncate(shown);
                return Ok(frontier);
            };
            rows.truncate(grid);
            self.trials.push(trial);
        }
    }

    /// The pick, and then the other choices that only just pass with the same room.
    fn frontier(&mut self) -> Result<Vec<Setting>> {
        let Some(pick) = self.roomiest()? else { return Ok(Vec::new()) };
        if self.oracle.study.scenario.preference.objective.is_some() {
            return Ok(vec![pick]);
        }
        explore::trace_edge(&mut self.oracle)?;
        self.best(self.oracle.headroom)?;
        explore::frontier(&mut self.oracle)
    }

    /// The best choice with the room that is wanted, or else with the most whole percent that any has.
    fn roomiest(&mut self) -> Result<Option<Setting>> {
        let wanted = self.oracle.study.scenario.preference.headroom;
        if let Some(pick) = self.best(wanted)? {
            return Ok(Some(pick));
        }
        if wanted == 0.into() || self.best(0.into())?.is_none() {
            return Ok(None);
        }
        let (mut possible, mut too_much) = (0, wanted.ceil().to_integer());
        while too_much - possible > 1 {
            let percent = possible.midpoint(too_much);
            if self.best(percent.into())?.is_some() { possible = percent } else { too_much = percent }
        }
        self.best(possible.into())
    }

    /// A trial that the best choice so far fails joins those that every choice must pass, and so on.
    fn best(&mut self, headroom: Ratio) -> Result<Option<Setting>> {
        self.oracle.headroom = headroom;
        while let Some(pick) = climb::best(&mut self.oracle)? {
            let Some(trial) = self.oracle.failing_trial(&pick, &self.trials)? else { return Ok(Some(pick)) };
            self.loosened_from.get_or_insert((pick, trial));
            self.oracle.add_trial(trial);
        }
        Ok(None)
    }
}
