//! `--report`, and the threshold that it suggests.

use nearmark::input::{Pose, Sensor};
use nearmark::landmarks::{Evaluation, Model, Truth};

use crate::common::{Site, assert_has};

const NEED_TRUTH: [&str; 3] = ["<h2>Precision against recall", "<h2>Truth", "<h2>Worst mistakes"];
const NAMES: [&str; 3] = ["<b>bold", "</script><b>&amp;", "=1+1"];

fn page(site: &Site, line: &str) -> String {
    site.ok(&format!("{line} --report r.html"));
    String::from_utf8(site.read("r.html")).unwrap()
}

/// A model `m` of landmarks with odd names, and a run `<b>/run.*` that is certain to be scored wrongly.
fn muddled(sensor: Sensor) -> (Site, String) {
    let site = Site::new();
    let poses = site.record("<b>", sensor, 30, 1);
    let run = if sensor == Sensor::Laser { "<b>/run.log" } else { "<b>/run.csv" };
    let spot = |(name, pose): (&&str, &Pose)| format!("{name},{},{}\n", pose.position[0], pose.position[1]);
    let spots: String = NAMES.iter().zip(poses.iter().step_by(10)).map(spot).collect();
    site.write("spots.csv", format!("name,x,y\n{spots}"));
    site.write("quick.toml", "[learner]\nfit = false");
    site.ok(&format!("train {run} --landmarks spots.csv --radius 2 --config quick.toml -o m"));
    let shifted = poses.iter().cycle().skip(10).take(poses.len());
    let rows: String = shifted.map(|pose| format!("{},{}\n", pose.position[0], pose.position[1])).collect();
    site.write("wrong.csv", format!("x,y\n{rows}"));
    (site, format!("eval m {run} --poses wrong.csv"))
}

#[test]
fn the_page_has_the_printed_figures_and_every_part() {
    let site = Site::trained();
    let figures: serde_json::Value =
        serde_json::from_str(&site.ok("eval m.nearmark b/run.log --json")).unwrap();
    let html = page(&site, "eval m.nearmark b/run.log");
    for (name, figure) in [("skill", &figures["skill"]), ("threshold", &figures["threshold"]["min_score"])] {
        assert_has(&html, &format!("<dt>{name}</dt><dd>{:.3}<", figure.as_f64().unwrap()));
    }
    NEED_TRUTH.iter().chain(&["<h2>Map", "<h2>Scores over time"]).for_each(|part| assert_has(&html, part));
    // Only `eval` locates, and the poses come first on the page.
    let from_map = |page: &str| page.split_once("<h2>Map").unwrap().1.to_owned();
    assert_eq!(from_map(&page(&site, "score m.nearmark b/run.log")), from_map(&html));
    let [x, y, _] = Model::load(site.path("m.nearmark")).unwrap().landmarks()[3].pose.unwrap().position;
    assert_has(&html, &format!(", x {x:.3}, y {y:.3}</title>"));

    let both = page(&site, "score m.nearmark a/run.log b/run.log --out-dir out");
    for part in ["<h1>a/run.log, b/run.log</h1>", "<dd>160</dd>", ">run 2<"] {
        assert_has(&both, part);
    }
    let skipped = page(&site, "score m.nearmark b/run.log --out-dir out --skip-existing");
    for part in ["<summary><span>b/run.log</span>", "scored by an earlier job"] {
        assert_has(&skipped, part);
    }
    for command in ["eval", "score"] {
        assert_has(
            site.fails(&format!("{command} m.nearmark b/run.log --report b/run.log")),
            "replace an input",
        );
    }
}

#[test]
fn mistakes_show_their_frames_and_names_stay_text() {
    for (sensor, picture) in
        [(Sensor::Camera, "data:image/jpeg"), (Sensor::Sonar, ">ms<"), (Sensor::Laser, "the scanner")]
    {
        let (site, line) = muddled(sensor);
        let html = page(&site, &line);
        // Each frame is shown beside the training frame that it was taken for.
        let (_, worst) = html.split_once("<h2>Worst mistakes").unwrap();
        assert_eq!((worst.matches("<figure>").count(), worst.matches(picture).count()), (3, 6), "{sensor}");
        assert_has(&html, "<td>&lt;/script&gt;&lt;b&gt;&amp;amp;<td>");
        // A picture in base64 may spell anything.
        let mut text = html.split(";base64,").enumerate().map(|(at, it)| {
            if at == 0 {
                it
            } else {
                it.trim_start_matches(|it: char| it.is_alphanumeric() || "+/=".contains(it))
            }
        });
        assert!(!html.contains("<b>") && !text.any(|it| it.contains("NaN")), "{sensor}");
    }
}

#[test]
fn what_needs_the_truth_is_left_out_without_it() {
    let site = Site::new();
    site.record("a", Sensor::Camera, 30, 1);
    let manifest = String::from_utf8(site.read("a/run.csv")).unwrap();
    let files: Vec<_> = manifest.lines().filter_map(|row| row.split(',').next()).collect();
    site.write("a/bare.csv", files.join("\n"));
    site.write("quick.toml", "[learner]\nfit = false");
    for (run, map) in [("a/run.csv", "The run has no poses"), ("a/bare.csv", "<h2>No map")] {
        site.ok(&format!("train {run} --config quick.toml -o m"));
        let html = page(&site, "score m a/bare.csv");
        [map, "the truth is not known", "<h2>Scores<"].iter().for_each(|part| assert_has(&html, part));
        assert!(!NEED_TRUTH.iter().any(|part| html.contains(part)));
    }
    let html = page(&site, "score m a/bare.csv --aligned");
    NEED_TRUTH.iter().for_each(|part| assert_has(&html, part));
}

#[test]
fn the_suggested_threshold_is_the_best_of_all() {
    let model = Model::load(Site::trained().path("m.nearmark")).unwrap();
    let (mut evaluation, mut random) = (Evaluation::new(&model), fastrand::Rng::with_seed(1));
    let mut pairs = Vec::new();
    for _ in 0..20 {
        let (mut labels, mut scores) = (Vec::new(), Vec::new());
        for landmark in model.landmarks() {
            let is_right = random.bool();
            let thousandths = random.u32(0..=700) + 300 * u32::from(is_right);
            labels.push((landmark.name.clone(), f64::from(is_right)));
            scores.push(thousandths as f32 / 1000.0);
            pairs.push((thousandths, is_right));
        }
        evaluation.add(&Truth::Labels(labels), &scores).unwrap();
    }
    let naive = |level: u32| {
        let count = |test: &dyn Fn(&&(u32, bool)) -> bool| pairs.iter().filter(test).count() as f64;
        let hits = count(&|pair| pair.0 > level && pair.1);
        (hits / count(&|pair| pair.0 > level), hits / count(&|pair| pair.1))
    };
    let f1 = |(precision, recall): (f64, f64)| 2.0 * precision * recall / (precision + recall);
    let suggested = evaluation.measures().threshold.unwrap();
    let found = (suggested.precision, suggested.recall);
    assert_eq!(found, naive((1000.0 * suggested.min_score).round() as u32));
    assert!((f1(found) - (0..1000).map(naive).map(f1).fold(0.0, f64::max)).abs() < 1e-12);
}

#[test]
#[cfg(unix)]
#[ignore = "needs Chromium"]
fn a_browser_loads_every_picture_and_shows_names_as_typed() {
    use std::os::unix::fs::MetadataExt;
    use std::process::Command;

    let (site, line) = muddled(Sensor::Camera);
    let probe = r#"<script>
        const pictures = [...document.querySelectorAll("img, image")].map(element =>
            Object.assign(new Image(), { src: element.src ?? element.href.baseVal }));
        onload = () => document.documentElement.textContent = [
            `loaded ${pictures.filter(picture => picture.naturalWidth).length} of ${pictures.length}`,
            `drawn ${[...document.querySelectorAll("svg")].filter(svg => svg.clientHeight > 100).length}`,
            `bold ${document.querySelectorAll("b").length}`,
            `overflows ${document.documentElement.scrollWidth > innerWidth}`,
            ...[...document.querySelectorAll("td")].map(cell => encodeURI(cell.textContent)),
        ].join(";");
    </script>"#;
    site.write("probed.html", page(&site, &line) + probe);
    let is_root = site.path("r.html").metadata().unwrap().uid() == 0;
    let shown = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", site.path("profile").display()))
        .arg(site.path("probed.html"))
        .output()
        .expect("chromium must be on the PATH");
    let shown = String::from_utf8(shown.stdout).unwrap();
    // The two matrices, and two frames for each of six wrong poses and three mistakes.
    for part in ["loaded 20 of 20;drawn 6;bold 0;overflows false", ";%3Cb%3Ebold;", ";=1+1;"] {
        assert_has(&shown, part);
    }
}
