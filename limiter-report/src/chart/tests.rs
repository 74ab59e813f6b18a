//! Charts of small scenarios, read back as a renderer sees them.

mod case;
mod economy;

use super::draw::{Frame, png::parse};
use super::{curve, frontier, heatmap};
use crate::{Chart, Folder, draw_charts, write_tables};
use limiter_sim::{Options, Results, Scenario, ScenarioFile, Study};
use resvg::usvg::{Group, Node, Rect};

const EDGE: &str = r#"
    duration = "2s"
    traffic.edge = { pattern = "boundary-clustered", window = "1s", offset = "100ms", burst = 5 }
    limiter.fixed = { algorithm = "fixed-window", limit = 5, window = "1s" }
    limiter.log = { algorithm = "sliding-window-log", limit = 5, window = "1s" }
"#;

/// Ten requests at once and ten a second later: a bucket rejects 20 - capacity - min(capacity, rate).
const GRID: &str = r#"
    traffic.client = { pattern = "explicit", at = { "0s" = 10, "1s" = 10 } }
    limiter.bucket = { algorithm = "token-bucket", capacity = [8, 4], refill_rate = ["1/s", "2/s", "6/s"] }
"#;

const SYSTEM: &str = r#"
    duration = "20s"
    warmup = "2s"
    seeds = 3
    baseline = "today"
    traffic.pages = { pattern = "poisson", rate = "20/s", burst = "1..8", keys = 40, zipf = 1, retry = { attempts = 2, backoff = "1s" } }
    traffic.bot = { pattern = "uniform", rate = "30/s" }
    limiter.old = { algorithm = "fixed-window", limit = 30, window = "1s" }
    limiter.tenant = { algorithm = "token-bucket", capacity = 10, refill_rate = ["2/s", "5/s", "20/s"] }
    limiter.guard = { algorithm = "leaky-bucket", refill_rate = "80/s", queue = "200ms", per = "global" }
    policy = { today = ["old"], guarded = ["tenant", "guard"] }
    backend = { workers = 2, service_time = "20ms", queue = 10 }
    require = { peak = "<= 85", bot.accepted = "<= 10/s" }
"#;

fn study(text: &str) -> Study<'static> {
    let scenario = Scenario::parse(&ScenarioFile::new("test.toml", text)).unwrap();
    Study::new(scenario, Options { charts: true, ..Options::default() }).unwrap()
}

fn charts(text: &str) -> Vec<Chart> {
    draw_charts(&study(text).run().unwrap()).unwrap()
}

fn names(charts: &[Chart]) -> Vec<&str> {
    charts.iter().map(|chart| chart.name.as_str()).collect()
}

fn named<'a>(charts: &'a [Chart], name: &str) -> &'a Chart {
    charts.iter().find(|chart| chart.name == name).unwrap_or_else(|| panic!("no {name} in {:?}", names(charts)))
}

/// Each line of text, and the box of its ink.
fn lines(group: &Group) -> Vec<(String, Rect)> {
    let of_node = |node: &Node| match node {
        Node::Group(inner) => lines(inner),
        Node::Text(text) => {
            vec![(text.chunks().iter().map(|chunk| chunk.text()).collect(), text.abs_stroke_bounding_box())]
        }
        _ => Vec::new(),
    };
    group.children().iter().flat_map(of_node).collect()
}

fn texts(chart: &Chart) -> Vec<String> {
    lines(parse(&chart.svg).unwrap().root()).into_iter().map(|(text, _)| text).collect()
}

#[track_caller]
fn assert_says(chart: &Chart, run: &[&str]) {
    let texts = texts(chart);
    assert!(texts.windows(run.len()).any(|texts| texts == run), "{} lacks {run:?}: {texts:?}", chart.name);
}

fn tooltips(chart: &Chart) -> Vec<&str> {
    chart.svg.split("<title>").skip(1).map(|rest| rest.split_once("</title>").unwrap().0).collect()
}

fn table(results: &Results, name: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let mut folder = Folder::open(directory.path(), &[]).unwrap();
    write_tables(results, &mut folder).unwrap();
    folder.commit().unwrap();
    std::fs::read_to_string(directory.path().join(name)).unwrap()
}

#[track_caller]
fn assert_legible(charts: &[Chart]) {
    for chart in charts {
        let tree = parse(&chart.svg).unwrap();
        let lines = lines(tree.root());
        for (index, (text, ink)) in lines.iter().enumerate() {
            let size = tree.size();
            let is_whole =
                ink.left() > 0.0 && ink.top() > 0.0 && ink.right() < size.width() && ink.bottom() < size.height();
            assert!(is_whole, "{}: `{text}` is cut", chart.name);
            let other = lines[..index].iter().find(|(_, other)| ink.intersect(other).is_some());
            assert!(other.is_none(), "{}: `{text}` overlaps {other:?}", chart.name);
            assert!(!text.contains("NaN") && !text.contains("inf"), "{}: `{text}`", chart.name);
        }
    }
}

#[test]
fn each_chart_appears_when_it_applies() {
    assert_eq!(names(&charts(EDGE)), ["requests", "accepted", "timeline"]);
    assert_eq!(
        names(&charts(GRID)),
        ["heatmap-rejected", "heatmap-peak", "requests", "accepted", "timeline", "frontier"]
    );
    let system = charts(SYSTEM);
    let curves = ["curve-peak", "curve-bot.accepted", "curve-pages.rejected"];
    assert_eq!(
        names(&system),
        [&["goodput", "accepted", "refusals", "timeline", "traffic", "clients"], &curves[..], &["waits", "keys"]]
            .concat()
    );
    assert_legible(&system);
}

#[test]
fn the_fixed_windows_fault_is_spelled_out() {
    let charts = charts(EDGE);
    let window = "5 accepted in this window";
    assert_says(named(&charts, "requests"), &["10 accepted within 200ms", window, window, "5 accepted at once"]);
    assert_says(named(&charts, "accepted"), &["fixed", "limit=5, window=1s", "10", "0", "0%", "10"]);
    assert_says(named(&charts, "accepted"), &["log", "limit=5, window=1s", "5", "5", "50%", "5"]);
    assert_says(named(&charts, "timeline"), &["fixed", "limit=5, window=1s", "peak 10 in 1s"]);
    assert_says(named(&charts, "timeline"), &["Worst moment, at 1.1s"]);
}

#[test]
fn a_heat_map_is_in_its_requirements_terms_and_so_is_its_table() {
    let results = study(&format!("{GRID}\nrequire.client.rejected = \"<= 50%\"")).run().unwrap();
    let charts = draw_charts(&results).unwrap();
    let map = named(&charts, "heatmap-client.rejected");
    assert_says(map, &["75%", "70%", "60%", "55%", "50%", "30%"]);
    assert_says(map, &["bucket", "2 of 6 pass"]);
    assert_eq!(tooltips(map)[3..5], ["capacity=8, refill_rate=1/s: 55%", "capacity=8, refill_rate=2/s: 50% (passes)"]);
    let header = "bucket.capacity \\ bucket.refill_rate,1,2,6";
    assert_eq!(table(&results, "heatmap-client.rejected.csv"), format!("{header}\n4,75,70,60\n8,55,50,30\n"));
    assert_eq!(table(&results, "heatmap-rejected.csv"), format!("{header}\n4,15,14,12\n8,11,10,6\n"));
}

#[test]
fn the_chart_table_chooses_metrics_and_sides_and_other_axes_become_panels() {
    let chart = r#"chart = { metrics = ["accepted"], x = "capacity", y = "initial" }"#;
    let results = study(&format!("{}{chart}", GRID.replace("capacity", "initial = [0, 4], capacity"))).run().unwrap();
    let charts = draw_charts(&results).unwrap();
    assert_eq!(names(&charts)[..2], ["heatmap-accepted", "requests"]);
    assert_eq!(tooltips(&charts[0]).len(), 12);
    assert_says(&charts[0], &["bucket", "refill_rate=6/s"]);
    let rows = "1,0,1,1\n1,4,5,5\n2,0,2,2\n2,4,6,6\n6,0,4,6\n6,4,8,10\n";
    let header = "bucket.refill_rate,bucket.initial \\ bucket.capacity,4,8";
    assert_eq!(table(&results, "heatmap-accepted.csv"), format!("{header}\n{rows}"));
}

#[test]
fn a_value_is_never_rounded_across_its_bound() {
    let text = GRID.replace("\"1s\" = 10", "\"1s\" = 11") + "require.rejected = \"<= 33.31%\"";
    assert_eq!(tooltips(&charts(&text)[0])[5], "capacity=8, refill_rate=6/s: 33.33%");
}

#[test]
fn a_search_adds_no_cells() {
    let text = format!("{}\nrequire.rejected = \"<= 11\"", GRID.replace("[8, 4]", "[4, 10]"));
    let results = study(&text).recommend().unwrap();
    assert!(results.rows.iter().any(|row| row.is_refined));
    assert_eq!(tooltips(named(&draw_charts(&results).unwrap(), "heatmap-rejected")).len(), 6);
}

#[test]
fn an_axis_of_one_value_leaves_a_curve_and_words_get_bars() {
    let line = charts(&GRID.replace("[8, 4]", "[8]"));
    assert_says(named(&line, "curve-rejected"), &["11", "10", "6"]);
    let words = charts(&EDGE.replace(
        "limit = 5, window = \"1s\" }\n    limiter.log",
        "limit = 5, window = \"1s\", align = [\"clock\", \"first-request\"] }\nlimiter.log",
    ));
    assert_says(
        named(&words, "curve-rejected"),
        &["fixed", "clock", "0", "first-request", "5", "log", "not swept", "5"],
    );
}

#[test]
fn a_huge_sweep_is_drawn_in_part_and_tabled_in_full() {
    let text = GRID
        .replace("[8, 4]", "{ from = 1, to = 150, step = 1 }")
        .replace(r#"["1/s", "2/s", "6/s"]"#, r#"{ from = "1/s", to = "150/s", step = "1/s" }"#);
    let results = study(&format!("{text}chart.metrics = [\"rejected\"]")).run().unwrap();
    let charts = draw_charts(&results).unwrap();
    assert_eq!(tooltips(&charts[0]).len(), 10_000);
    assert_says(&charts[0], &["10,000 evenly spaced settings of 22,500 are drawn. All are in heatmap-rejected.csv."]);
    assert_says(named(&charts, "accepted"), &["(the tightest that refuses nothing)"]);
    assert_says(named(&charts, "accepted"), &["This shows 3 of 22,500 settings. All are in summary.csv."]);
    assert_eq!(table(&results, "heatmap-rejected.csv").split([',', '\n']).count(), 151 * 151 + 1);
    assert_legible(&charts);
}

/// How many charts of one kind a scenario gets, and the last of them.
fn last_of(kind: fn(&Results) -> Vec<Frame>, text: &str) -> (usize, Chart) {
    let mut frames = kind(&study(text).run().unwrap());
    (frames.len(), frames.pop().unwrap().finish().unwrap())
}

#[test]
fn the_last_chart_of_a_kind_says_when_others_are_left_out() {
    let traffic = "traffic.t = { pattern = 'explicit', at = { 0s = 10 } }\n";
    let windows = |count: usize, window: &str| {
        let limiter =
            |n| format!("limiter.l{n} = {{ algorithm = 'fixed-window', limit = [1, 2], window = {window} }}\n");
        format!("{traffic}{}", String::from_iter((0..count).map(limiter)))
    };
    let (drawn, last) = last_of(heatmap::charts, &windows(17, "['1s', '2s']"));
    assert_eq!(drawn, 32);
    assert_says(&last, &["Only the first 32 of 34 heat maps are drawn. All are in heatmap-*.csv."]);

    let (drawn, last) = last_of(curve::charts, &windows(13, "'1s'"));
    assert_eq!(drawn, 24);
    assert_says(&last, &["Only the first 24 of 26 curves are drawn. All are in the CSV tables."]);
    let (drawn, last) = last_of(curve::charts, &windows(12, "'1s'"));
    assert!(drawn == 24 && !last.svg.contains("Only the first"));

    let bucket = "limiter.b = { algorithm = 'token-bucket', capacity = 1, refill_rate = ['1/s', '2/s'] }\n";
    let workloads = String::from_iter((0..25).map(|n| format!("workload.w{n} = ['t']\n")));
    let (_, chart) = last_of(frontier::charts, &format!("{traffic}{bucket}{workloads}"));
    assert_says(&chart, &["Only the first 24 of 25 workloads are drawn. All are in frontier.csv."]);
}

#[test]
fn a_peak_window_is_named_exactly() {
    let charts = charts(&format!("peak_window = '1234ms'\n{GRID}"));
    assert_says(named(&charts, "heatmap-peak"), &["Requests in 1.234s"]);
}

#[test]
fn stacks_baselines_and_requirements_are_named() {
    let results = study(SYSTEM).run().unwrap();
    let charts = draw_charts(&results).unwrap();
    let refused = limiter_sim::Reading::refusals(1, results.rows[3].tallies(None)).unwrap().number();
    assert!(refused > 0.0);
    assert_says(named(&charts, "refusals"), &["guard", &crate::number::whole(refused)]);
    assert_says(named(&charts, "accepted"), &["today (baseline)"]);
    assert_says(
        named(&charts, "timeline"),
        &["With retries", "Let through", "Required: at most 85", "Warm-up, not counted"],
    );
    assert_says(named(&charts, "curve-bot.accepted"), &["Least to most over the seeds", "Required: at most 10/s"]);
    assert_says(named(&charts, "keys"), &["bot-1"]);
}

#[test]
fn users_text_stays_text_and_fits() {
    let long = "W".repeat(300);
    let charts = charts(&format!(
        r#"
        title = "<script>alert(1)</script> \u001b[31m & 限流"
        description = "{long} {long}"
        duration = "2s"
        traffic."../<b>" = {{ pattern = "uniform", rate = "9/s", keys = 3 }}
        traffic."../<B>" = {{ pattern = "uniform", rate = "9/s" }}
        limiter."</title><script>" = {{ algorithm = "fixed-window", limit = [1, 2], window = ["1s", "2s"] }}
        limiter.{long} = {{ algorithm = "token-bucket", capacity = [1, 2], refill_rate = "1/s" }}
        chart.metrics = ["../<b>.rejected", "../<B>.rejected"]
        "#
    ));
    assert_eq!(names(&charts)[1..3], ["heatmap-____b_.rejected", "heatmap-____B_.rejected-2"]);
    assert_eq!(tooltips(&charts[1]).len(), 4);
    for chart in &charts {
        assert_says(chart, &["<script>alert(1)</script> \\u{1b}[31m & 限流"]);
        for markup in ["<script", "<b>", "\u{1b}", " id=", " class=", "<style"] {
            assert!(!chart.svg.contains(markup), "{} holds {markup}", chart.name);
        }
    }
    assert_legible(&charts);
}

#[test]
fn awkward_runs_are_legible() {
    let bucket =
        r#"limiter.b = { algorithm = "token-bucket", capacity = [0, 3], refill_rate = ["0/s", "1/s"], queue = "1s" }"#;
    let traffic = [
        r#"rate = "0/s""#,
        r#"rate = "9/s", keys = 4, cost = 0"#,
        r#"rate = "9/s", keys = 4, cost = 9_000_000_000_000_000_000"#,
    ];
    for fields in traffic {
        assert_legible(&charts(&format!(
            "duration = \"5s\"\ntraffic.t = {{ pattern = \"poisson\", {fields} }}\n{bucket}"
        )));
    }
    let policy = |n| {
        format!("limiter.policy-{n} = {{ algorithm = \"sliding-window-log\", limit = \"{{n}}\", window = \"{n}h\" }}\n")
    };
    let days = "duration = \"9d\"\nvars.n = [1, 9]\ntraffic.t = { pattern = \"poisson\", rate = \"3/h\", keys = 9 }\n";
    assert_legible(&charts(&format!("{days}{}", String::from_iter((1..=12).map(policy)))));
}

#[test]
fn threads_change_no_byte() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Vec::from_iter(charts(SYSTEM).into_iter().map(|chart| (chart.png().unwrap(), chart.name, chart.svg)))
        })
    };
    assert!(on(1) == on(3));
}
