//! The charts that make a case: by source, on the calendar, with the pick marked, and as slides.

use super::{EDGE, GRID, SYSTEM, assert_legible, assert_says, charts, named, names, study, texts, tooltips};
use crate::{Chart, draw_charts};
use limiter_sim::{Options, Scenario, ScenarioFile, Study};

/// From noon UTC on 27 March 2027, over the night that Berlin's clocks go forward: a user loads 20 files every
/// 10 minutes, and from 14:00 to 20:00 UTC a bot tries a login every 10 seconds.
fn day(more: &str, assignments: &[&str]) -> Vec<Chart> {
    const NOON: u64 = 1_806_148_800;
    let user = (0..144 * 20).map(|n| format!("{}.5,user,/\n", NOON + n / 20 * 600));
    let bot = (0..6 * 360).map(|n| format!("{}.25,bot,/login\n", NOON + 7200 + n * 10));
    let folder = tempfile::tempdir().unwrap();
    let log = format!("time,key,path\n{}", String::from_iter(user.chain(bot)));
    std::fs::write(folder.path().join("day.csv"), log).unwrap();
    let text = r#"
        baseline = "today"
        traffic.users = { pattern = "replay", file = "day.csv", time_zone = "Europe/Berlin", split.attack.key = "bot" }
        limiter.old = { algorithm = "fixed-window", limit = 15, window = "1s" }
        limiter.pages = { algorithm = "token-bucket", capacity = [10, 20, 40], refill_rate = ["1/s", "2/s"] }
        limiter.login = { algorithm = "fixed-window", limit = 1, window = "1m", only.path = "/login" }
        policy = { today = ["old"], new = ["pages", "login"] }
        require = { attack.accepted = "<= 20%", users.rejected = "== 0" }
    "#;
    let mut file = ScenarioFile::new(folder.path().join("day.toml"), format!("{text}{more}"));
    assignments.iter().for_each(|assignment| file.set(assignment).unwrap());
    let study = Study::new(Scenario::parse(&file).unwrap(), Options { charts: true, ..Options::default() });
    draw_charts(&study.unwrap().run().unwrap()).unwrap()
}

#[test]
fn users_and_attackers_are_told_apart() {
    let charts = day("", &[]);
    let accepted = named(&charts, "accepted");
    assert_says(accepted, &["users", "to be spared", "attack", "to be held back"]);
    assert_says(accepted, &["25% rejected", "720 of 2,880", "None rejected", "0 of 2,160"]);
    assert_says(accepted, &["None rejected", "0 of 2,880", "83.3% rejected", "1,800 of 2,160"]);
    assert_says(accepted, &["★ the pick"]);
    assert!(!names(&charts).contains(&"heatmap-rejected"));
    assert_says(named(&charts, "traffic"), &["attack", "83.3% rejected"]);
    assert_says(named(&charts, "clients"), &["Refused by old", "Refused by login"]);
    assert_says(named(&charts, "clients"), &["1,800 of 2,160 (83.3%)"]);
    assert_legible(&charts);
}

#[test]
fn a_dated_day_is_drawn_in_mean_rates_on_the_local_clock() {
    let charts = day("chart.settings = ['today']", &[]);
    let timeline = named(&charts, "timeline");
    assert_says(timeline, &["15:00", "18:00", "21:00", "28 Mar", "03:00", "06:00", "09:00", "12:00"]);
    assert_says(timeline, &["Time from 27 Mar 2027 (Europe/Berlin)"]);
    assert_says(timeline, &["Worst moment, at 27 Mar 15:00:00"]);
    assert_says(timeline, &["Requests a minute"]);
}

#[test]
fn slides_are_sixteen_by_nine_and_name_what_was_set() {
    let slides = day("", &["chart.size=slide", "old.limit=12"]);
    for slide in &slides {
        assert!(slide.svg.contains(r#"width="800" height="450""#), "{} has grown", slide.name);
        assert_says(slide, &["Run with old.limit=12"]);
    }
    let png = slides[0].png().unwrap();
    assert_eq!([&png[16..20], &png[20..24]], [1920u32.to_be_bytes(), 1080u32.to_be_bytes()]);
    assert_legible(&slides);
    assert_says(&charts(&format!("{EDGE}chart.size = 'slide'"))[0], &["10 accepted within 200ms"]);
    assert_legible(&charts(&format!("{SYSTEM}chart.size = 'slide'")));
}

#[test]
fn the_pick_is_on_the_first_heat_map_and_panels_that_are_alike_are_drawn_once() {
    let others = r#"
        limiter.idle = { algorithm = "unlimited" }
        limiter.small = { algorithm = "fixed-window", limit = [1, 2], window = ["1s", "2s"] }
        policy = { small = ["small"], alone = ["bucket"], stacked = ["bucket", "idle"] }
        require.rejected = "<= 10"
    "#;
    let charts = charts(&format!("{others}{GRID}"));
    assert_eq!(names(&charts)[..2], ["heatmap-rejected", "heatmap-rejected-2"]);
    assert_says(&charts[0], &["The pick: capacity=8, refill_rate=2/s"]);
    assert_says(&charts[0], &["The values are the same for stacked."]);
    assert_eq!(tooltips(&charts[0]).len(), 6);
    assert!(!texts(&charts[1]).iter().any(|text| text.contains("pick")));
}

#[test]
fn a_pick_between_the_cells_is_said_to_be() {
    let text = format!("{}require.rejected = '<= 11'", GRID.replace("[8, 4]", "[4, 10]"));
    let charts = draw_charts(&study(&text).recommend().unwrap()).unwrap();
    let texts = texts(named(&charts, "heatmap-rejected"));
    assert!(
        texts.iter().any(|text| text.starts_with("Nearest that passes to the pick, which is capacity=")),
        "{texts:?}"
    );
}

#[test]
fn a_log_at_another_speed_has_no_clock_times_and_the_note_fits_each_panel() {
    let charts = day("", &["users.speed=1,4", "pages.capacity=40", "pages.refill_rate=2/s"]);
    let texts = texts(named(&charts, "timeline"));
    assert!(!texts.iter().any(|text| text.contains("Mar") || text.contains("Berlin")), "{texts:?}");
    assert!(texts.iter().any(|text| text.contains("by the run's length")), "{texts:?}");
}

#[test]
fn waits_that_are_drawn_alike_but_have_other_figures_keep_their_panels() {
    // Both hold the same two requests, and the second accepts many more that do not wait.
    let charts = charts(
        r#"
        traffic.few = { pattern = "explicit", at = { "0s" = 3 } }
        traffic.many = { pattern = "explicit", at = { "0s" = 150 } }
        limiter.queue = { algorithm = "leaky-bucket", refill_rate = "1/s", queue = "5s", only.source = "few" }
        limiter.cap = { algorithm = "fixed-window", limit = [1, 150], window = "1s", only.source = "many" }
        policy.both = ["queue", "cap"]
    "#,
    );
    let texts = texts(named(&charts, "waits"));
    assert_eq!(texts.iter().filter(|text| text.starts_with("median")).count(), 2, "{texts:?}");
}
