//! Runs a scenario on both engines.

use crate::Study;
use crate::model::system::System;
use crate::run::engine::{self, Meter};
use crate::run::lanes::{self, shape};
use crate::run::metric::Tally;
use crate::run::observe::KeyWatch;
use crate::run::watch_refusals;
use crate::tests::scenarios::{Text, with_study};
use crate::tests::seeded;
use fearless_simd::Level;
use proptest::test_runner::TestRunner;
use std::cell::Cell;

/// How many groups lanes took with a kernel for each limiter, took with some that have none, and did not take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Taken {
    pub kernels: usize,
    pub scalar: usize,
    pub declined: usize,
}

impl Taken {
    fn shares(self) -> [f64; 3] {
        let counts = [self.kernels, self.scalar, self.declined];
        counts.map(|count| count as f64 / counts.iter().sum::<usize>() as f64)
    }
}

/// Checks every metric of every source, and gives the share of the groups that kernels took.
pub(super) fn compare(scenario: &str) -> f64 {
    compare_and_count(scenario, Taken::default()).shares()[0]
}

pub(super) fn compare_and_count(scenario: &str, so_far: Taken) -> Taken {
    with_study(scenario, |study| compare_study(study, scenario, so_far))
}

fn compare_study(study: &Study, scenario: &str, mut taken: Taken) -> Taken {
    let trace = study.first_trace(&study.settings[0]).unwrap();
    let mut systems: Vec<System> =
        study.settings.iter().map(|setting| study.scenario.system(setting).unwrap()).collect();
    systems.sort_by_cached_key(shape);
    let plain: Vec<_> =
        systems.iter().map(|system| engine::run(&trace, system, Meter::new(&trace, system)).finish()).collect();

    let mut swept = crate::run::run_all(&trace, &systems, &|_| {}, &|| false);
    swept.iter_mut().flatten().for_each(|tally| tally.worst_case = None);
    assert_same(&swept, &plain, scenario);

    // A setting that is alone in its pass does without a state for as many requests as it can.
    for (system, plain) in systems.iter().zip(&plain).step_by(3).filter(|(system, _)| lanes::has_kernels(system)) {
        let alone = lanes::Layout::new(&trace, system).and_then(|layout| lanes::run(Level::new(), &layout, &[system]));
        alone.iter().for_each(|runs| assert_same(runs, std::slice::from_ref(plain), scenario));
    }

    let blank = KeyWatch::new(&trace);
    for (system, watch) in systems.iter().zip(watch_refusals(&trace, &systems, &blank)).step_by(7) {
        let [swept, plain] =
            [watch, engine::run(&trace, system, blank.clone())].map(|it| it.report(None, str::to_owned));
        assert_eq!(swept, plain, "{scenario}");
    }

    let mut plain = &plain[..];
    for group in systems.chunk_by(|a, b| shape(a) == shape(b)).flat_map(|alike| alike.chunks(lanes::LANES)) {
        let plain = plain.split_off(..group.len()).unwrap();
        let layout = shape(&group[0]).and_then(|_| lanes::Layout::new(&trace, &group[0]));
        match layout.and_then(|layout| lanes::run(Level::baseline(), &layout, &Vec::from_iter(group))) {
            Some(runs) => {
                assert_same(&runs, plain, &format!("{scenario}\n# on the baseline instruction set"));
                *(if lanes::has_kernels(&group[0]) { &mut taken.kernels } else { &mut taken.scalar }) += 1;
            }
            None => taken.declined += 1,
        }
    }
    taken
}

#[track_caller]
fn assert_same(runs: &[Vec<Tally>], plain: &[Vec<Tally>], scenario: &str) {
    assert_eq!(runs.len(), plain.len());
    for (setting, (run, plain)) in runs.iter().zip(plain).enumerate() {
        assert_eq!(run, plain, "setting {setting} of {scenario}");
    }
}

/// Compares many scenarios, and gives the [shares](Taken::shares) of all their groups.
pub(super) fn shares(scenarios: Text) -> [f64; 3] {
    let taken = Cell::new(Taken::default());
    let outcome = TestRunner::new(seeded()).run(&scenarios, |scenario| {
        taken.update(|so_far| compare_and_count(&scenario, so_far));
        Ok(())
    });
    outcome.unwrap();
    taken.get().shares()
}
