//! How the requests of a trace use one limiter.

use super::Trace;
use crate::data::column::{Labels, Numbers};
use crate::model::limiter::{Charge, Limiter};
use crate::model::owner::{Per, Prefix};
use crate::model::selector::Selected;
use crate::model::sum::Sum;
use fixedbitset::FixedBitSet;
use std::borrow::Cow;
use std::sync::Arc;

impl Trace {
    /// The requests that a limiter applies to, unless that is all of them.
    pub(crate) fn selected(&self, limiter: &Limiter) -> Option<&Selected> {
        let selection = Some(&limiter.selection).filter(|selection| !selection.is_everything())?;
        let select = || Box::new((selection.clone(), selection.select(&self.requests)));
        Some(&self.selected.insert_with(Arc::as_ptr(selection).addr(), select).1)
    }

    fn owners(&self, Limiter { per, prefix, .. }: &Limiter) -> Option<&Labels> {
        match per.fields()[..] {
            [] => None,
            [field] if let Some(labels) = self.requests.field(field).filter(|_| *prefix == Prefix::WHOLE) => {
                Some(labels)
            }
            _ => Some(self.owners.insert_with((per.clone(), *prefix), || per.owners(*prefix, &self.requests).into())),
        }
    }

    /// Every request uses its cost of one allowance.
    pub(crate) fn global_usage(&self) -> Usage<'_> {
        Usage { selected: None, labels: None, lacking: None, costs: &self.requests.costs }
    }

    /// Every request uses its cost of its key's allowance.
    pub(crate) fn usage_by_key(&self) -> Usage<'_> {
        Usage { labels: Some(&self.requests.keys), ..self.global_usage() }
    }

    pub(crate) fn usage(&self, limiter: &Limiter) -> Usage<'_> {
        let labels = self.owners(limiter);
        let can_lack = labels.filter(|_| limiter.per != Per::Key);
        Usage {
            selected: self.selected(limiter).map(|selected| &selected.requests),
            lacking: can_lack.and_then(|labels| labels.names.iter().position(str::is_empty)).map(|id| id as u32),
            labels: labels.filter(|labels| labels.names.len() > 1),
            costs: self.charges(limiter.taken()),
        }
    }

    /// What each request is charged.
    pub(crate) fn charges(&self, charge: &Charge) -> &Numbers {
        match charge {
            Charge::Cost => &self.requests.costs,
            Charge::Request => Usage::UNIT_COSTS,
            Charge::Sum(sum) => self.totals(sum),
        }
    }

    pub(crate) fn totals(&self, sum: &Sum) -> &Numbers {
        self.totals.get(sum).unwrap_or_else(|| self.totals.insert(sum.clone(), sum.totals(&self.requests).into()))
    }
}

/// How one limiter sees a trace: which requests it applies to, whose allowance each uses, and how much of it.
#[derive(Clone, Copy)]
pub(crate) struct Usage<'a> {
    selected: Option<&'a FixedBitSet>,
    /// Absent if there is only one allowance.
    labels: Option<&'a Labels>,
    /// The label of requests that lack the field.
    lacking: Option<u32>,
    costs: &'a Numbers,
}

impl<'a> Usage<'a> {
    const UNIT_COSTS: &'static Numbers = &Numbers::Constant { value: 1, len: usize::MAX };

    /// How many allowances there are.
    pub(crate) fn owners(&self) -> usize {
        self.labels.map_or(1, |labels| labels.names.len())
    }

    /// Whether every request uses one and the same allowance.
    pub(crate) fn is_single(&self) -> bool {
        self.covers_all() && self.labels.is_none()
    }

    /// Whether every request is sure to use some allowance.
    pub(crate) fn covers_all(&self) -> bool {
        self.selected.is_none() && self.lacking.is_none()
    }

    #[inline(always)]
    pub(crate) fn is_selected(&self, request: usize) -> bool {
        self.selected.is_none_or(|selected| selected[request])
    }

    /// Whose allowance a request uses, unless it is not limited.
    #[inline(always)]
    pub(crate) fn owner(&self, request: usize) -> Option<u32> {
        let owner = self.labels.map_or(0, |labels| labels.id(request));
        (self.is_selected(request) & (self.lacking != Some(owner))).then_some(owner)
    }

    #[inline(always)]
    pub(crate) fn cost(&self, request: usize) -> u64 {
        self.costs.get(request)
    }

    pub(crate) fn costs(&self) -> &'a Numbers {
        self.costs
    }

    /// Every request's owner, if every request has one and they are stored as plain numbers.
    pub(crate) fn plain_owners(&self) -> Option<&'a [u32]> {
        match &self.labels?.ids {
            Numbers::Narrow(owners) if self.covers_all() => Some(owners),
            _ => None,
        }
    }

    /// The [owner](Self::owner) of each of so many requests, with `none` for those that are not limited.
    pub(crate) fn owner_column(&self, requests: usize, none: u32) -> Cow<'a, [u32]> {
        let mut owners: Cow<[u32]> = match self.labels.map(|labels| &labels.ids) {
            Some(Numbers::Narrow(ids)) => ids.into(),
            ids => (0..requests).map(|request| ids.map_or(0, |ids| ids.get(request) as u32)).collect(),
        };
        if let Some(lacking) = self.lacking {
            owners = owners.iter().map(|&owner| if owner == lacking { none } else { owner }).collect();
        }
        if let Some(selected) = self.selected {
            let owners = owners.to_mut();
            selected.zeroes().for_each(|request| owners[request] = none);
        }
        owners
    }
}
