//! Takes the events in order, and keeps the view up to date.

use super::exchange::{Choice, Event, Exchange};
use super::shown::Shown;
use super::source::{Prepared, Source};
use super::view::{State, View};
use crate::args::{ExploreArgs, OutputArgs};
use crate::failure::Failure;
use crate::progress::Bar;
use crate::runner::{Job, Runner};
use limiter_report::live;
use std::time::{Duration, Instant};

/// After a study that took longer than this, an estimate is shown first.
const QUICK: Duration = Duration::from_millis(100);

pub(super) struct Session<'a> {
    args: &'a ExploreArgs,
    exchange: &'a Exchange,
    bar: &'a Bar,
    source: Source<'a>,
    /// The last good result, and the study that gave it.
    good: Option<(Prepared<'a>, Shown)>,
    /// Whether the view has that result, and the file has not been saved since.
    shows_good: bool,
    /// Whether the next study has to read every file again.
    must_read_all: bool,
    is_slow: bool,
    pinned: Option<Shown>,
    view: View,
}

impl<'a> Session<'a> {
    pub(super) fn new(args: &'a ExploreArgs, source: Source<'a>, exchange: &'a Exchange, bar: &'a Bar) -> Self {
        let mut view = View::default();
        view.parts.controls = source.controls_part();
        Self {
            args,
            exchange,
            bar,
            source,
            good: None,
            shows_good: false,
            must_read_all: false,
            is_slow: true,
            pinned: None,
            view,
        }
    }

    pub(super) fn run(mut self) -> ! {
        self.publish(State::Working);
        loop {
            self.refresh();
            self.bar.clear();
            self.exchange.next_event().into_iter().for_each(|event| self.handle(event));
        }
    }

    fn handle(&mut self, event: Event) {
        self.view.handled += 1;
        self.view.parts.notice.clear();
        match event {
            Event::Choose(choice) => self.view.choice = choice,
            Event::FileSaved => self.read_file(),
            Event::LogChanged => {}
            Event::ReadAgain => {
                let failure = self.ask_to_read_all().err();
                self.view.parts.notice = self.or_mistake(failure.map(Err), "Nothing was read:");
            }
            Event::Pin => self.pinned = self.good.as_ref().map(|(_, shown)| shown.clone()),
            Event::Unpin => self.pinned = None,
            Event::Save => {
                let saved = self.catch_up().and_then(|()| self.save());
                self.view.parts.notice = self.or_mistake(Some(saved), "Nothing was saved:");
            }
        }
    }

    fn read_file(&mut self) {
        match self.source.path() {
            Some(path) => self.source.read_again(path, &mut self.view.choice),
            // The scenario of logs is made from their config.
            None => self.must_read_all = true,
        }
        self.start_over();
    }

    fn ask_to_read_all(&mut self) -> Result<(), Failure> {
        self.source.check_rereadable().map(|()| self.must_read_all = true)
    }

    /// A saved view names a command, which would read the logs as they are now.
    fn catch_up(&mut self) -> Result<(), Failure> {
        if self.source.is_stale() {
            self.ask_to_read_all()?;
        }
        if self.must_read_all { self.study_choice() } else { Ok(()) }
    }

    fn start_over(&mut self) {
        self.view.parts.controls = self.source.controls_part();
        self.view.saves += 1;
        self.shows_good = false;
        self.publish(State::Working);
    }

    /// Work that is outdated shows nothing, since the event that did that is next.
    fn refresh(&mut self) {
        if self.exchange.has_change() {
            return;
        }
        let outcome = self.study_choice();
        if self.exchange.has_change() {
            return;
        }
        if let Some((prepared, shown)) = self.good.clone() {
            // An estimate may have taken its place.
            if outcome.is_err() {
                let _ = self.show_report(&prepared, &shown);
            }
            self.show_details(&prepared, &shown);
            self.show_config(&prepared, &shown);
        }
        self.show_mistake(outcome.err());
        if !self.exchange.has_change() {
            self.publish(State::Done);
        }
    }

    fn study_choice(&mut self) -> Result<(), Failure> {
        if self.must_read_all {
            self.source.read_all(&mut self.view.choice)?;
            self.must_read_all = false;
            self.start_over();
        }
        let (Choice { values, policy, .. }, shown) = (&self.view.choice, &self.view.shown);
        if self.shows_good && (values, policy) == (&shown.values, &shown.policy) {
            return Ok(());
        }
        let prepared = self.source.prepare(&self.view.choice)?;
        self.shows_good = false;
        let started = Instant::now();
        let results = match self.is_slow {
            true => prepared.study.run_after(&self.show_estimate(&prepared)?.results),
            false => prepared.study.run(),
        };
        let shown = Shown::new(results, &prepared);
        // Work that was dropped would have taken longer.
        self.is_slow = started.elapsed() > QUICK || (self.is_slow && shown.is_err());
        let shown = shown?;
        self.show_report(&prepared, &shown)?;
        (self.good, self.shows_good) = (Some((prepared, shown)), true);
        Ok(())
    }

    fn show_estimate(&mut self, prepared: &Prepared) -> Result<Shown, Failure> {
        let estimate = Shown::new(prepared.study.estimate(), prepared)?;
        self.show_report(prepared, &estimate)?;
        self.show_details(prepared, &estimate);
        self.show_mistake(None);
        if !self.exchange.has_change() {
            self.publish(State::Estimate);
        }
        Ok(estimate)
    }

    fn show_report(&mut self, prepared: &Prepared, shown: &Shown) -> Result<(), Failure> {
        self.view.parts.live_report = shown.report(&prepared.invocation)?;
        self.view.parts.chosen = shown.chosen(&self.source.controls, &prepared.choice);
        (self.view.axes, self.view.policies) = (shown.axes(&self.source.controls), shown.policies());
        self.view.shown = prepared.choice.clone();
        Ok(())
    }

    fn show_mistake(&mut self, mistake: Option<Failure>) {
        let View { choice, shown, .. } = &self.view;
        let changed = choice.values.iter().filter(|&(name, value)| shown.values.get(name) != Some(value));
        let is_the_browsers = mistake.is_some() && self.source.mistake.is_none();
        self.view.blamed = changed.filter(|_| is_the_browsers).map(|(name, _)| name.clone()).collect();
        self.view.blame = mistake.as_ref().map(|mistake| mistake.message().into());
        let lead = if self.good.is_some() { "The last good result is shown, because:" } else { "There is no result:" };
        self.view.parts.mistake = self.or_mistake(mistake.map(Err), lead);
    }

    fn show_details(&mut self, prepared: &Prepared, shown: &Shown) {
        let client = self.view.choice.client.as_ref().map(|client| shown.client(&prepared.study, client));
        self.view.parts.live_client = self.or_mistake(client, "This client cannot be shown:");
        let pinned = self.pinned.as_ref().map(|pinned| live::comparison(pinned.pin(), shown.pin()));
        self.view.parts.live_pinned = pinned.unwrap_or_default();
    }

    fn show_config(&mut self, prepared: &Prepared, shown: &Shown) {
        let config = self.view.choice.product.as_ref().map(|product| match self.args.study.pseudonyms {
            true => Err(Failure::new("config has the real keys", "use `limiter export`, or leave out --pseudonyms")),
            false => shown.config(&prepared.study, &self.source.controls, product, &self.args.header),
        });
        self.view.parts.live_config = self.or_mistake(config, "There is no config:");
    }

    fn or_mistake(&self, part: Option<Result<String, Failure>>, lead: &str) -> String {
        let listed = |failure| live::listing(lead, &self.source.describe(&failure));
        part.map(|part| part.unwrap_or_else(listed)).unwrap_or_default()
    }

    /// Each view gets a new folder under `--out`, so that no save replaces anything.
    fn save(&self) -> Result<String, Failure> {
        let (prepared, shown) = self.good.as_ref().ok_or(Failure::new("there is no result", "mend the mistake"))?;
        let output = OutputArgs { out: self.args.out.clone(), no_charts: false, decisions: false, json: false };
        let name = shown.results.scenario.file.name();
        let mut folders = (1..).map(|number| output.out.join(format!("{name}-view-{number}")));
        let folder = folders.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        let mut runner = Runner::new(Job::Sweep, &output, prepared.study.inputs(), self.bar);
        runner.invocation = prepared.invocation.clone();
        runner.keeping_index(|| runner.save(&shown.results, &folder))?;
        Ok(live::remark(&format!("Saved in `{}`.", folder.display())))
    }

    fn publish(&mut self, state: State) {
        (self.view.state, self.view.version) = (state, self.view.version + 1);
        self.view.is_stale = self.source.is_stale();
        self.exchange.publish(self.view.version, serde_json::to_string(&self.view).unwrap_or_default());
    }
}
