//! One result that the page shows, and what can be asked of it.

use super::exchange::{Choice, Client};
use super::source::{Prepared, assignments};
use super::view::Axis;
use crate::failure::Failure;
use crate::invocation::Invocation;
use crate::scenarios;
use limiter_report::live::{self, Pin};
use limiter_sim::export::{ExportOptions, FieldHeader, targets};
use limiter_sim::{Control, Results, Scenario, Study};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Shown {
    pub results: Rc<Results>,
    /// The row that it is about.
    row: usize,
    /// The assignments that made it.
    changes: Vec<String>,
}

impl Shown {
    pub(super) fn new(outcome: Result<Results, limiter_sim::Error>, prepared: &Prepared) -> Result<Self, Failure> {
        let results = outcome.map_err(|error| Failure::in_file(error, &prepared.study.scenario().file))?;
        Ok(Self {
            row: live::subject(&results),
            changes: assignments(&prepared.choice.values),
            results: results.into(),
        })
    }

    pub(super) fn pin(&self) -> Pin<'_> {
        Pin { results: &self.results, row: self.row, changes: &self.changes }
    }

    pub(super) fn report(&self, invocation: &Invocation) -> Result<String, Failure> {
        let charts = limiter_report::draw_charts(&self.results)?;
        Ok(live::report(&self.results, &charts, &invocation.shown(&self.results.scenario.file)))
    }

    pub(super) fn axes(&self, controls: &[Control]) -> Vec<Option<Axis>> {
        let mut axes: Vec<_> = self.results.scenario.axes.iter().map(|_| None).collect();
        for control in controls {
            if let Some((index, values)) = control.axis_in(&self.results.scenario) {
                axes[index] = (values.len() > 1).then(|| Axis { name: control.name.clone(), values });
            }
        }
        axes
    }

    /// A lone proposal stays beside its baseline.
    pub(super) fn policies(&self) -> Vec<Option<String>> {
        let Scenario { policies, baseline, .. } = &self.results.scenario;
        let has_rivals = policies.len() - usize::from(baseline.is_some()) > 1;
        policies.iter().map(|policy| has_rivals.then(|| policy.name.clone())).collect()
    }

    /// The values that single out its row's limits from the sweep.
    fn picked(&self, controls: &[Control]) -> BTreeMap<String, String> {
        let choice = self.results.scenario.choice(&self.results.rows[self.row].setting);
        let axes = self.axes(controls).into_iter().zip(choice.values);
        let picked = axes.filter_map(|(axis, place)| Some((axis?, place? as usize)));
        picked.map(|(mut axis, place)| (axis.name, axis.values.swap_remove(place))).chain(self.named_rows()).collect()
    }

    /// Each variable that is a choice among named rows, which has no control, and the one that its row has.
    fn named_rows(&self) -> impl Iterator<Item = (String, String)> {
        let values = self.results.scenario.axes.iter().zip(&self.results.rows[self.row].setting.values);
        let rows = values.filter(|(axis, _)| axis.is_choice_of_rows());
        rows.filter_map(|(axis, value)| Some((axis.name.clone(), axis.values[(*value)? as usize].text.clone())))
    }

    /// The values that were changed or picked, as TOML.
    pub(super) fn chosen(&self, controls: &[Control], choice: &Choice) -> String {
        let mut values = choice.values.clone();
        values.extend(self.picked(controls));
        let toml = Control::toml(controls.iter().filter_map(|control| Some((control, &**values.get(&control.name)?))));
        let rows =
            self.named_rows().map(|(name, row)| live::remark(&format!("The chosen row of `{name}` is `{row}`.")));
        rows.collect::<String>()
            + &match toml.is_empty() {
                true => live::remark("The values are the scenario's own."),
                false => live::takeaway("The chosen values, for the scenario:", &toml, "values.toml"),
            }
    }

    /// What `limiter export` would print for its row.
    pub(super) fn config(
        &self,
        study: &Study,
        controls: &[Control],
        product: &str,
        headers: &[FieldHeader],
    ) -> Result<String, Failure> {
        let unknown = || Failure::new(format!("`{product}` is not a product"), "choose one from the list");
        let product = targets().find(|known| known.name == product).ok_or_else(unknown)?;
        let policy = &self.results.scenario.policies[self.results.rows[self.row].setting.policy].name;
        let file = scenarios::assigned(study.scenario().file.clone(), &assignments(&self.picked(controls)))?;
        let study = scenarios::revised(study, &file, &[])?;
        let patch = study.patch(Some(policy)).map_err(|error| Failure::in_file(error, &file))?;
        if let Some(patch) = patch.filter(|patch| patch.product == product.name) {
            let lead = format!("`{policy}` with the chosen values, for `patch -p1`:");
            return Ok(match patch.diff.is_empty() {
                true => live::remark(&format!("`{policy}` has the values that its config has.")),
                false => live::takeaway(&lead, &patch.diff, "limits.patch"),
            });
        }
        let export = study.export(ExportOptions { product, policy: Some(policy), headers });
        let text = limiter_report::config(&export.map_err(|refusal| Failure::in_file(refusal.error, &file))?);
        let lead = format!("`{policy}` with the chosen values, for {}:", product.name);
        Ok(live::takeaway(&lead, &text, &format!("{}.txt", product.name)))
    }

    pub(super) fn client(&self, study: &Study, client: &Client) -> Result<String, Failure> {
        let row = client.setting.as_ref().and_then(|id| live::row_with_id(&self.results, id)).unwrap_or(self.row);
        let tries = study.client(&self.results.rows[row].setting, |key| live::is_called(key, &client.key))?;
        Ok(live::client(&self.results, row, &client.key, &tries)?)
    }
}
