//! State that several limiters of a gateway's config share, each under its own burst or threshold.

use super::connections::Connections;
use super::member::Member;
use super::nginx_zone::NginxZone;
use super::stage::Stage;
use super::state::{Exit, Hit, KeyStates, LimiterState};
use crate::model::limiter::{Limiter, Model};
use crate::model::zone::{Count, ZoneUse};
use crate::traffic::trace::Trace;
use limiter_core::{Haproxy, Outcome, Span, Time};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

enum Zone<'a> {
    Requests(NginxZone),
    Connections(Connections<'a>),
    Table(KeyStates<Haproxy>),
}

/// The zones of one run, by number.
pub(crate) struct Zones<'a> {
    trace: &'a Trace,
    open: foldhash::HashMap<usize, Rc<RefCell<Zone<'a>>>>,
}

enum Role {
    Limits,
    OnlyReads,
    /// It shares with the rest of its stage the last try that any of them would have refused.
    OnlyCounts(Rc<Cell<Option<(u32, Time)>>>),
    CountsRefusals,
}

struct User<'a> {
    zone: Rc<RefCell<Zone<'a>>>,
    model: Model,
    role: Role,
}

impl<'a> Zones<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        Self { trace, open: Default::default() }
    }

    /// A limiter's state, if that is in a zone.
    pub(crate) fn state_of(&mut self, limiter: &Limiter) -> Option<Box<dyn LimiterState + 'a>> {
        self.user(limiter, if limiter.zone.as_ref()?.only_reads { Role::OnlyReads } else { Role::Limits })
    }

    /// A stage of the counts that `pick` finds beside the `own` limiters of a `policy`, if there are any.
    pub(super) fn counts(
        &mut self,
        policy: &[Limiter],
        own: &[Limiter],
        pick: fn(&ZoneUse) -> &[Count],
    ) -> Option<Stage<'a>> {
        let counts = own.iter().filter_map(|limiter| limiter.zone.as_deref()).flat_map(pick);
        let (trace, refused) = (self.trace, Rc::default());
        let member = |Count { place, per, on_refusal }: &Count| {
            let limiter = Limiter { per: per.clone(), ..policy[*place].clone() };
            let role = if *on_refusal { Role::CountsRefusals } else { Role::OnlyCounts(Rc::clone(&refused)) };
            Some(Member::new(*place, trace.usage(&limiter), limiter.copies, self.user(&limiter, role)?))
        };
        let members: Vec<_> = counts.filter_map(member).collect();
        (!members.is_empty()).then(|| Stage::new(trace, members))
    }

    fn user(&mut self, limiter: &Limiter, role: Role) -> Option<Box<dyn LimiterState + 'a>> {
        let own = limiter.zone.as_ref()?;
        let (model, empty) = match limiter.model {
            Model::Nginx(rule) => (limiter.model, Zone::Requests(NginxZone::new(rule, limiter.copies))),
            Model::Haproxy(rule) => (
                Model::Haproxy(rule.with_count_rejected(!matches!(role, Role::OnlyReads))),
                Zone::Table(KeyStates::new(rule)),
            ),
            Model::Concurrency(_) => {
                (limiter.model, Zone::Connections(Connections::new(self.trace, own.lasts_as_logged)))
            }
            _ => return None,
        };
        let zone = self.open.entry(own.zone).or_insert_with(|| Rc::new(RefCell::new(empty))).clone();
        Some(Box::new(User { zone, model, role }))
    }
}

impl User<'_> {
    /// Works on the zone under this user's own values.
    fn with<T>(&self, work: impl FnOnce(&mut dyn LimiterState) -> T) -> T {
        match (&mut *self.zone.borrow_mut(), self.model) {
            (Zone::Requests(zone), Model::Nginx(rule)) => work(zone.under(rule)),
            (Zone::Connections(zone), Model::Concurrency(limit)) => work(zone.under(limit)),
            (Zone::Table(zone), Model::Haproxy(rule)) => {
                zone.rule = rule;
                work(zone)
            }
            _ => unreachable!("a zone's users are of one kind"),
        }
    }
}

impl LimiterState for User<'_> {
    fn ask(&mut self, hit: Hit) -> Option<Span> {
        match &self.role {
            Role::Limits | Role::OnlyReads => return self.with(|zone| zone.ask(hit)),
            Role::OnlyCounts(refused) if self.with(|zone| zone.ask(hit)).is_none() => {
                refused.set(Some((hit.id.0, hit.now)))
            }
            Role::OnlyCounts(_) | Role::CountsRefusals => {}
        }
        Some(Span::ZERO)
    }

    /// A dry run charges all its zones or none, as a real one does. A stick table counts either way.
    fn settle(&mut self, hit: Hit, outcome: Outcome) {
        let outcome = match &self.role {
            Role::OnlyCounts(refused) if refused.get() == Some((hit.id.0, hit.now)) => Outcome::Refused,
            Role::Limits | Role::OnlyCounts(_) => outcome,
            Role::OnlyReads | Role::CountsRefusals => return,
        };
        self.with(|zone| zone.settle(hit, outcome));
    }

    fn wait(&self, hit: Hit) -> Option<Span> {
        self.with(|zone| zone.wait(hit))
    }

    fn remaining(&self, hit: Hit) -> u64 {
        match self.role {
            Role::Limits | Role::OnlyReads => self.with(|zone| zone.remaining(hit)),
            Role::OnlyCounts(_) | Role::CountsRefusals => u64::MAX,
        }
    }

    fn follows_tries(&self) -> bool {
        matches!(self.role, Role::CountsRefusals) || self.with(|zone| zone.follows_tries())
    }

    fn leave(&mut self, hit: Hit, exit: Exit) {
        if exit == Exit::Refused && matches!(self.role, Role::CountsRefusals) {
            self.with(|zone| zone.admit(hit));
        }
        self.with(|zone| zone.leave(hit, exit));
    }
}
