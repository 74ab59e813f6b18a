//! What is left undrawn for saying nothing, and what goes on over several slides.

use super::{EDGE, GRID, SYSTEM, assert_legible, assert_says, charts, lines, named, names, parse, study, table, texts};
use crate::draw_charts;

#[test]
fn a_flat_heat_map_and_one_that_repeats_another_are_only_mentioned() {
    let text = format!("{GRID}backend.service_time = '1ms'\nrequire = {{ rejected = '<= 10', keys = '<= 1' }}\n");
    let results = study(&text).run().unwrap();
    let drawn = draw_charts(&results).unwrap();
    assert_eq!(names(&drawn)[..2], ["heatmap-rejected", "requests"]);
    assert_says(&drawn[0], &["Requests not served: the same values, so not drawn again."]);
    assert!(texts(&drawn[0]).iter().any(|text| text.ends_with(": 1 at every setting, so not drawn.")));
    assert!(table(&results, "heatmap-keys.csv").ends_with("4,1,1,1\n8,1,1,1\n"));

    // One that is asked for is drawn, and so is the reason that nothing passes.
    named(&charts(&format!("{text}chart.metrics = ['keys']")), "heatmap-keys");
    named(&charts(&text.replace("<= 1'", ">= 2'")), "heatmap-keys");
}

#[test]
fn a_run_in_which_nothing_happens_has_only_the_charts_that_say_so() {
    let text = r#"duration = "5s"
        traffic.t = { pattern = "uniform", rate = "300/s", keys = 3 }
        limiter.a = { algorithm = "fixed-window", limit = [900, 1000], window = ["1s", "2s"] }
        limiter.b = { algorithm = "token-bucket", capacity = 900, refill_rate = "900/s", queue = "1s" }
        policy.both = ["a", "b"]"#;
    assert_eq!(names(&charts(text)), ["heatmap-rejected", "accepted", "timeline"]);
}

#[test]
fn keys_that_are_each_a_source_get_no_chart_of_their_own() {
    let charts = charts(&format!("{EDGE}traffic.other = {{ pattern = 'uniform', rate = '9/s' }}"));
    assert!(!names(&charts).contains(&"keys"));
}

#[test]
fn a_policy_that_met_no_fresh_seed_does_not_look_better_than_its_twin() {
    let text = r#"duration = "20s"
        traffic.t = { pattern = "poisson", rate = "50/s" }
        limiter.b = { algorithm = "token-bucket", capacity = [5, 10], refill_rate = ["40/s", "60/s"] }
        limiter.queue = { algorithm = "leaky-bucket", refill_rate = "100/s", queue = "9s" }
        policy = { alone = ["b"], paced = ["b", "queue"] }
        require = { rejected = "<= 50%", peak = "<= 1/10ms" }"#;
    let results = study(text).run().unwrap();
    let (charts, csv) = (draw_charts(&results).unwrap(), table(&results, "heatmap-rejected.csv"));
    let cells = |policy| Vec::from_iter(csv.lines().filter_map(|line| line.strip_prefix(policy)));
    assert!(cells("alone").len() == 2 && cells("alone") == cells("paced"), "{csv}");
    let same = "The values are the same for alone (where none passes).";
    assert_says(named(&charts, "heatmap-rejected"), &[same]);
}

#[test]
fn the_frontier_has_the_pick_and_axes_have_plain_names() {
    let picked = charts(&format!("{GRID}require.rejected = '<= 10'"));
    assert_says(named(&picked, "frontier"), &["The pick: capacity=8, refill_rate=2/s"]);
    let synced = charts(
        r#"duration = "3s"
        traffic.t = { pattern = "uniform", rate = "50/s" }
        limiter.quota = { algorithm = "fixed-window", limit = 9, window = "1s", sync = ["1ms", "1s"], when_down = ["open", "closed"] }
        gateway = { replicas = 2, store_down = "1s..2s" }"#,
    );
    assert_says(named(&synced, "heatmap-rejected"), &["Time between syncs of quota", "Outage behaviour of quota"]);
}

#[test]
fn the_panels_of_clients_line_up() {
    let charts = charts(
        r#"traffic.a = { pattern = "explicit", at = { "0s" = 9, "5s" = 1 } }
        traffic.with-a-much-longer-name = { pattern = "explicit", at = { "1s" = 3 } }
        limiter.b = { algorithm = "fixed-window", limit = [2, 5], window = "1s" }"#,
    );
    let lines = lines(parse(&named(&charts, "clients").svg).unwrap().root());
    let starts: Vec<_> = lines.iter().filter(|(text, _)| text == "0").map(|(_, ink)| ink.left()).collect();
    assert_eq!(starts, [starts[0]; 2]);
}

#[test]
fn what_a_slide_cannot_hold_goes_on_the_next() {
    let limits = "vars.n = { from = 1, to = 12, step = 1 }\nchart.size = 'slide'\n";
    let edge = EDGE.replace("limit = 5", "limit = '{n}'").replace("limiter.log", "# ");
    let system = SYSTEM.replace("require =", "# ").replace("capacity = 10", "capacity = [5, 10, 20]");
    let [edge, system] =
        [format!("{limits}{edge}"), format!("chart.size = 'slide'\n{system}")].map(|text| charts(&text));
    for slide in edge.iter().chain(&system) {
        assert!(slide.svg.contains(r#"width="800" height="450""#), "{} has grown", slide.name);
    }
    assert_legible(&edge);
    assert_legible(&system);
    let parts: Vec<_> = edge.iter().filter(|slide| slide.name.starts_with("requests")).collect();
    assert_eq!(
        (&*parts[5].name, &*parts[5].title),
        ("requests-part-6", "Each request, accepted or rejected (part 6 of 6)")
    );
    let lanes = parts.iter().flat_map(|part| texts(part)).filter(|text| text.starts_with("n="));
    assert_eq!(Vec::from_iter(lanes), Vec::from_iter((1..=12).map(|n| format!("n={n}"))));
}

#[test]
fn an_estimate_charts_two_settings_and_leads_to_the_same_results() {
    for text in [SYSTEM, &SYSTEM.replace("seeds = 3", ""), GRID] {
        let study = study(text);
        // The first has to make the traffic.
        for has_timelines in [false, true] {
            let estimate = study.estimate().unwrap();
            assert_eq!(Vec::from_iter(estimate.details.iter().map(|it| it.timeline.is_some())), [has_timelines; 2]);
            draw_charts(&estimate).unwrap();
            let [after, whole] = [study.run_after(&estimate), study.run()].map(Result::unwrap);
            assert_eq!(table(&after, "summary.csv"), table(&whole, "summary.csv"));
            let [after, whole] =
                [after, whole].map(|results| crate::live::report(&results, &draw_charts(&results).unwrap(), ""));
            assert!(after == whole);
        }
    }
}

#[test]
fn a_partial_last_step_is_no_spike() {
    let flows = [60, 0, 60].map(|sent| limiter_sim::Flow { sent, ..Default::default() });
    let [step, end] = [60, 121].map(limiter_sim::Span::from_secs);
    let volume = limiter_sim::Volume { step, end, ends: vec![end], by_source: vec![flows.into()] };
    assert_eq!(crate::chart::traffic::Rates::of(&volume, None).highest(), 1.0);
}

#[test]
fn another_source_s_stragglers_do_not_dilute_the_last_step() {
    let flows = |sent: [u64; 3]| Vec::from(sent.map(|sent| limiter_sim::Flow { sent, ..Default::default() }));
    let [step, stop, end] = [60, 120, 150].map(limiter_sim::Span::from_secs);
    let by_source = vec![flows([0, 60, 0]), flows([0, 60, 30])];
    let volume = limiter_sim::Volume { step, end, ends: vec![stop, end], by_source };
    let highest = |source| crate::chart::traffic::Rates::of(&volume, source).highest();
    assert_eq!([Some(0), Some(1), None].map(highest), [1.0, 1.0, 2.0]);
}

#[test]
fn a_bound_is_kept_on_one_line() {
    let font = crate::chart::draw::Font::BODY;
    let lines = font.wrap("misses rejected <= 8%", font.width("misses rejected <= "), 3);
    assert_eq!(lines, ["misses", "rejected <= 8%"]);
}
