//! `limiter export`.

use crate::failure::Failure;
use crate::progress::Bar;
use crate::{console, scenarios};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use limiter_report::printable;
use limiter_sim::export::{ExportOptions, FieldHeader, Product, targets};
use limiter_sim::{Options, Patch};
use std::path::Path;

/// Reads a product's name.
pub(crate) fn product_parser() -> impl TypedValueParser<Value = &'static Product> {
    let named =
        |name: String| targets().find(|product| product.name.eq_ignore_ascii_case(&name)).ok_or("no such product");
    PossibleValuesParser::new(targets().map(|product| product.name)).try_map(named)
}

pub(crate) fn config(
    path: &Path,
    product: Option<&'static Product>,
    policy: Option<&str>,
    set: &[String],
    headers: &[FieldHeader],
) -> Result<(), Failure> {
    let bar = Bar::new();
    let options = Options { progress: &|stage, done, total| bar.report(stage, done, total), ..Options::default() };
    let study = scenarios::study(path, set, &[], options)?;
    let patch = study.patch(policy).map_err(|error| Failure::in_file(error, &study.scenario().file))?;
    if let Some(patch) = patch.filter(|patch| product.is_none_or(|product| product.name == patch.product)) {
        return print_patch(&patch);
    }
    let names: Vec<_> = targets().map(|product| product.name).collect();
    let help = format!("add --to PRODUCT; the choices are {}", names.join(", "));
    let product = product.ok_or_else(|| Failure::new("nothing says which product to export to", &help))?;
    let export = study.export(ExportOptions { product, policy, headers });
    bar.clear();
    let export = export.map_err(|refusal| {
        if let Some(nearest) = refusal.nearest {
            let tables: String = nearest.lines().map(|line| printable(line) + "\n").collect();
            console::tell(&format!("# The nearest that {} can express:\n{tables}\n", product.name));
        }
        Failure::in_file(refusal.error, &study.scenario().file)
    })?;
    console::print(&limiter_report::config(&export))?;
    limiter_report::export_warning(&export).inspect(|warning| console::tell(&format!("warning: {warning}")));
    Ok(())
}

fn print_patch(patch: &Patch) -> Result<(), Failure> {
    if patch.diff.is_empty() {
        let policy = printable(&patch.policy);
        console::tell(&format!("note: `{policy}` has the values that its config has, so the patch is empty\n"));
    }
    console::print(&patch.diff)
}
