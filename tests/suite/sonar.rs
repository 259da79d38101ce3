//! Long recordings, and the settings that shape a ping.

use std::f64::consts::TAU;

use fastrand::Rng;
use nearmark::input::{Frame, PingPeriod, Pose, Run, RunOptions, Waveform};

use crate::common::{Site, assert_has, measure, options, table, train};

const RATE: f64 = 48_000.0;
const LENGTH: usize = 4096;
const PLACES: usize = 40;
const CHIRP: &str = "chirp = { from = 4e3, to = 16e3, duration = 0.05 }";

fn chirp(rate: f64) -> Vec<f32> {
    let times = (0..(0.05 * rate) as usize).map(|at| at as f64 / rate);
    times.map(|time| (TAU * time * (4e3 + 1.2e5 * time)).sin() as f32).collect()
}

fn tone() -> Vec<f32> {
    (0..48).map(|at| (TAU * 1e4 * f64::from(at) / RATE).cos() as f32).collect()
}

/// Copies of `pulse`, each with its delay and strength, in uniform noise.
fn ping(pulse: &[f32], arrivals: &[(usize, f32)], noise: f32, rng: &mut Rng) -> Vec<f32> {
    let mut samples: Vec<f32> = (0..LENGTH).map(|_| noise * (2.0 * rng.f32() - 1.0)).collect();
    for &(delay, strength) in arrivals {
        samples[delay..].iter_mut().zip(pulse).for_each(|(sample, x)| *sample += strength * x);
    }
    samples
}

/// A transmit pulse, and an echo over half as loud.
fn plain(place: usize, rng: &mut Rng) -> Vec<f32> {
    ping(&tone(), &[(0, 0.9), (400 + 20 * place, 0.5)], 0.002, rng)
}

/// Trains on one pass along a line, and measures another.
fn recall(settings: &str, ping: impl Fn(usize, &mut Rng) -> Vec<f32>) -> f64 {
    let mut rng = Rng::with_seed(1);
    let mut frame = |place: usize| {
        let waveform = Waveform::new(RATE, ping(place, &mut rng)).unwrap();
        (Frame::Waveform(waveform), Pose::at(place as f64 / 2.0, 0.0, 0.0))
    };
    let frames: Vec<_> = (0..3 * PLACES).map(|at| frame(at % PLACES)).collect();
    let model = train(options(&format!("[extract]\n{settings}")), &frames[..PLACES]);
    let recall = measure(&model, &frames[PLACES..]).recall.unwrap();
    println!("recall {recall:.2} with [{settings:.40}]");
    recall
}

fn save(site: &Site, name: &str, rate: f64, channels: &[&[f32]]) {
    let spec = hound::WavSpec {
        channels: channels.len() as u16,
        sample_rate: rate as u32,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    std::fs::create_dir_all(site.path(name).parent().unwrap()).unwrap();
    let mut writer = hound::WavWriter::create(site.path(name), spec).unwrap();
    for at in 0..channels[0].len() {
        channels.iter().for_each(|channel| writer.write_sample(channel[at]).unwrap());
    }
    writer.finalize().unwrap();
}

/// With the same pings in `pings/`, end to end in `even.wav`, and with long gaps in `gaps.wav`; and where those start.
fn recorded() -> (Site, Vec<usize>) {
    let (site, mut rng) = (Site::new(), Rng::with_seed(2));
    let (mut even, mut gaps, mut starts) = (Vec::new(), Vec::new(), Vec::new());
    for place in 0..PLACES {
        let ping = plain(place, &mut rng);
        save(&site, &format!("pings/{place}.wav"), RATE, &[&ping]);
        gaps.extend((0..rng.usize(LENGTH..4 * LENGTH)).map(|_| 0.004 * (rng.f32() - 0.5)));
        starts.push(gaps.len());
        gaps.extend(&ping);
        even.extend(ping);
    }
    save(&site, "even.wav", RATE, &[&even]);
    save(&site, "gaps.wav", RATE, &[&gaps]);
    save(&site, "stereo.wav", RATE, &[&vec![0.0; even.len()], &even]);
    (site, starts)
}

fn scores(site: &Site, arguments: &str) -> Vec<Vec<String>> {
    table(&site.ok(&format!("score {arguments} --matrix"))).iter().map(|row| row[4..].to_vec()).collect()
}

#[test]
fn a_long_recording_scores_as_its_pings_do_and_is_refused_whole() {
    let (site, _) = recorded();
    site.ok("train pings -o m");
    let separate = scores(&site, "m pings");
    assert_eq!(separate.len(), 1 + PLACES);
    assert_eq!(scores(&site, "m gaps.wav --ping-period auto"), separate);
    assert_eq!(scores(&site, &format!("m even.wav --ping-period {}", LENGTH as f64 / RATE)), separate);
    for line in ["score m even.wav", "extract even.wav --model m", "train even.wav -o n"] {
        assert_has(site.fails(line), "--ping-period");
    }
    assert_has(site.fails("score m even.wav --ping-period 43"), "shorter than one ping");
    assert_has(site.fails("score m stereo.wav --ping-period auto"), "no repeated transmit pulse");
    site.ok("train gaps.wav --ping-period auto -o n");
}

#[test]
fn pings_have_their_times_and_a_cut_is_told_once() {
    let (site, starts) = recorded();
    let open = |name, period| Run::open(site.path(name), &RunOptions::default().ping_period(period)).unwrap();
    let found = |run: Run| {
        run.map(|ping| (ping.unwrap().time().unwrap() * RATE).round() as usize).collect::<Vec<_>>()
    };
    assert_eq!(found(open("gaps.wav", PingPeriod::Auto)), starts);
    assert_eq!(found(open("even.wav", PingPeriod::Seconds(100.3 / RATE)))[800], 80_240);

    site.write("cut.wav", &site.read("gaps.wav")[..4 * (starts[20] - 100)]);
    let mut pings: Vec<_> = open("cut.wav", PingPeriod::Auto).collect();
    assert_has(pings.pop().unwrap().unwrap_err(), "cut short");
    assert!(pings.len() >= 19 && pings.iter().all(Result::is_ok));
}

#[test]
fn an_echo_as_loud_as_its_pulse_but_shorter_starts_no_ping() {
    let (site, mut rng) = (Site::new(), Rng::with_seed(3));
    let near = |_| ping(&tone(), &[(0, 0.9), (48, 0.9), (96, 0.9), (500, 0.9)], 0.002, &mut rng);
    save(&site, "a.wav", RATE, &[&(0..10).flat_map(near).collect::<Vec<_>>()]);
    let run = Run::open(site.path("a.wav"), &RunOptions::default().ping_period(PingPeriod::Auto));
    assert_eq!(run.unwrap().count(), 10);
}

/// Where `auto` cuts `count` pings, of which the tenth has an `echo` too: its arrivals, as for [`ping`].
fn starts_with(
    echo: &[(usize, f32)],
    count: usize,
    gap: impl Fn(usize) -> usize,
) -> (Vec<usize>, Vec<usize>) {
    let (site, mut rng) = (Site::new(), Rng::with_seed(4));
    let (mut samples, mut expected) = (Vec::new(), Vec::new());
    for at in 0..count {
        samples.resize(samples.len() + gap(at), 0.0);
        expected.push(samples.len());
        samples.extend(ping(
            &tone(),
            &[&[(0, 0.9)][..], if at == 9 { echo } else { &[] }].concat(),
            0.002,
            &mut rng,
        ));
    }
    save(&site, "a.wav", RATE, &[&samples]);
    let run = Run::open(site.path("a.wav"), &RunOptions::default().ping_period(PingPeriod::Auto)).unwrap();
    (run.map(|ping| (ping.unwrap().time().unwrap() * RATE).round() as usize).collect(), expected)
}

#[test]
fn a_strong_or_late_echo_neither_starts_a_ping_nor_moves_one() {
    let (late, longer, touching) = ([(3800, 0.5)], [(500, 0.9), (548, 0.9)], [(LENGTH - 48, 0.1)]);
    for echo in [&late[..], &longer, &touching] {
        let (found, expected) = starts_with(echo, 20, |at| at % 5 * 100);
        assert_eq!(found, expected, "{echo:?}");
    }
    // Only the steady beat tells this one from a pulse.
    let (found, expected) = starts_with(&[(500, 0.9)], 30, |_| 0);
    assert_eq!(found, expected);
}

#[test]
fn a_few_loud_clicks_neither_hide_pings_nor_start_one() {
    let (site, mut rng) = (Site::new(), Rng::with_seed(5));
    let cases: [&[(usize, f32)]; 5] = [
        &[(30_400, 9.0)],
        &[(30_400, 1.5)],
        &[(50, 9.0)],
        &[(9_000, 3.0), (50_000, 20.0), (72_000, 9.0), (110_000, 9.0)],
        &[(1000 + 7 * LENGTH + 10, 9.0)],
    ];
    for clicks in cases {
        let mut samples = vec![0.0; 1000];
        samples.extend((0..30).flat_map(|place| plain(place, &mut rng)));
        for &(start, strength) in clicks {
            (0..20).for_each(|at| samples[start + at] += strength * (1.3 * at as f32).sin());
        }
        save(&site, "a.wav", RATE, &[&samples]);
        let run =
            Run::open(site.path("a.wav"), &RunOptions::default().ping_period(PingPeriod::Auto)).unwrap();
        let found: Vec<_> = run.map(|ping| (ping.unwrap().time().unwrap() * RATE).round() as usize).collect();
        assert_eq!(found, (0..30).map(|at| 1000 + at * LENGTH).collect::<Vec<_>>(), "{clicks:?}");
    }
}

#[test]
fn the_model_keeps_its_channel_and_its_pulse() {
    let (site, _) = recorded();
    save(&site, "settings/pulse.wav", RATE, &[&tone()]);
    site.write(
        "settings/c.toml",
        "[extract]\npulse = 'pulse.wav'\nband = [8e3, 12e3]\nblank = 0.002\nspreading = 20",
    );
    site.ok("train stereo.wav --ping-period auto --channel 1 --config settings/c.toml -o m");
    std::fs::remove_file(site.path("settings/pulse.wav")).unwrap();
    let expected = scores(&site, "m pings --channel 0");
    assert_eq!(scores(&site, "m stereo.wav --ping-period auto"), expected);
    site.ok("eval m stereo.wav --ping-period auto --aligned");
    site.ok("extract stereo.wav --ping-period auto --model m");

    site.write("printed.toml", site.ok("info m --config"));
    site.ok("train stereo.wav --ping-period auto --config printed.toml -o n");
    assert_eq!(scores(&site, "n stereo.wav --ping-period auto"), expected);
    let resume = "train stereo.wav --ping-period auto --aligned --resume m -o o --config";
    site.ok(&format!("{resume} printed.toml"));
    site.write("other.toml", "[extract]\nband = [8e3, 12e3]");
    assert_has(site.fails(&format!("{resume} other.toml")), "`extract.pulse` cannot change");
}

#[test]
fn settings_that_do_not_fit_the_pings_are_refused() {
    let site = Site::new();
    save(&site, "a.wav", RATE, &[&plain(0, &mut Rng::with_seed(1))]);
    for (settings, cause) in [
        ("band = [8, 12]", "in hertz"),
        ("band = [3e4, 4e4]", "from 0 to 24000"),
        ("blank = 2", "`extract.blank`"),
        ("chirp = { from = 4, to = 16, duration = 0.01 }", "cycles"),
        ("pulse = 'gone.wav'", "gone.wav"),
        ("pulse = { sample_rate = 48e3, samples = [0, 0] }", "silent"),
        ("envelope = true\nband = [8e3, 12e3]", "no tone"),
    ] {
        site.write("c.toml", format!("[extract]\n{settings}"));
        assert_has(site.fails("extract a.wav --config c.toml"), cause);
    }
}

#[test]
fn the_matched_filter_finds_chirps_in_noise() {
    let buried = |place, rng: &mut Rng| ping(&chirp(RATE), &[(200 + 25 * place, 0.19)], 1.0, rng);
    let recorded = format!("pulse = {{ sample_rate = 96e3, samples = {:?} }}", chirp(96e3));
    let [plain, swept, recorded] = ["", CHIRP, &recorded].map(|settings| recall(settings, buried));
    assert!(plain < 0.3 && swept > 0.8 && recorded > 0.8, "{plain} {swept} {recorded}");
}

#[test]
fn gain_and_blanking_bring_out_far_echoes_behind_near_clutter() {
    let far = |place: usize, rng: &mut Rng| {
        let delays = [1000 + 20 * place].into_iter().chain((0..6).map(|_| rng.usize(100..400)));
        let arrivals: Vec<_> = delays.map(|delay| (delay, (100.0 / delay as f32).powi(2))).collect();
        ping(&tone(), &arrivals, 0.0002, rng)
    };
    let [plain, gained, blanked] =
        ["", "spreading = 40", "blank = 0.01"].map(|settings| recall(settings, far));
    assert!(gained > plain + 0.2 && blanked > plain + 0.2, "{plain} {gained} {blanked}");
}

#[test]
fn the_band_pass_removes_a_louder_tone() {
    let whining = |place, rng: &mut Rng| {
        let mut samples = plain(place, rng);
        for step in [0.1 + 0.1 * rng.f32(), 0.2 + 0.1 * rng.f32()] {
            samples.iter_mut().zip(0u16..).for_each(|(x, at)| *x += 5.0 * (step * f32::from(at)).sin());
        }
        samples
    };
    let [plain, filtered] = ["", "band = [8e3, 12e3]"].map(|settings| recall(settings, whining));
    assert!(plain < 0.5 && filtered > 0.8, "{plain} {filtered}");
}

#[test]
fn an_envelope_is_taken_as_it_is() {
    let site = Site::new();
    let ramp: Vec<f32> = (0..300u16).map(|at| f32::from(at).powi(2) / 1e5).collect();
    save(&site, "a.wav", RATE, &[&ramp]);
    site.write("c.toml", "[extract]\nenvelope = true");
    let only_rises = |line| table(&site.ok(line))[1..].iter().all(|row| row[3].parse::<u32>().unwrap() >= 4);
    assert!(only_rises("extract a.wav --config c.toml") && !only_rises("extract a.wav"));
}

#[test]
fn cuts_that_miss_the_pulse_and_times_in_milliseconds_are_warned_of() {
    let (site, mut rng) = (Site::new(), Rng::with_seed(1));
    let pings: Vec<f32> = (0..PLACES).flat_map(|place| plain(place, &mut rng)).collect();
    save(&site, "prompt.wav", RATE, &[&pings]);
    save(&site, "late.wav", RATE, &[&[&[0.0; 480], &pings[..]].concat()]);
    let notes = |file: &str, samples: usize, more: &str| {
        site.exits(0, &format!("info {file} --ping-period {} {more}", samples as f64 / RATE)).1
    };
    assert!(!notes("prompt.wav", LENGTH, "").contains("warning"));
    assert_has(notes("late.wav", LENGTH, ""), "starts 9.98 ms into the first ping and 9.98 ms into the last");
    for samples in [LENGTH - 4, LENGTH + 4] {
        assert_has(notes("prompt.wav", samples, ""), "the cuts miss it");
    }
    site.write("s.csv", "time,x\n0,0\n3.4,1\n");
    site.write("day.csv", "time,x\n1750000000,0\n1750003400,1\n");
    assert!(!notes("prompt.wav", LENGTH, "--poses day.csv --time-offset 1750000000").contains("warning"));
    site.write("ms.csv", "time,x\n0,0\n3400,1\n");
    assert!(!notes("prompt.wav", LENGTH, "--poses s.csv").contains("warning"));
    assert_has(
        notes("prompt.wav", LENGTH, "--poses ms.csv"),
        "the frames last 3.328 s and the poses 3400.000 s",
    );
}
