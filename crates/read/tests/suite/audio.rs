//! WAV and FLAC files as users have them.

use nearmark_read::{Error, Frame, PingPeriod, RunOptions, Waveform};

use crate::common::{Site, assert_fails, assert_has, assert_refused, defaults, live, read, read_with};

fn sound(frame: Frame) -> Waveform {
    let Frame::Waveform(waveform) = frame else { panic!("not a waveform") };
    waveform
}

fn chunk(id: &[u8], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// The body of a `fmt ` chunk at 8 kHz.
pub fn format(encoding: u16, channels: u16, bits: u16) -> Vec<u8> {
    let block = channels * bits.div_ceil(8);
    let words = [encoding, channels, 8000, 0, 8000u16.wrapping_mul(block), 0, block, bits];
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

pub fn wav(format: &[u8], data: &[u8]) -> Vec<u8> {
    let others = [chunk(b"note", b"odd"), chunk(b"fact", &[9; 8]), chunk(b"LIST", b"INFOx")].concat();
    chunk(b"RIFF", &[b"WAVE".to_vec(), chunk(b"fmt ", format), others, chunk(b"data", data)].concat())
}

/// As written to a pipe, with a stand-in for the data's size.
fn streamed(mut wav: Vec<u8>, data_size: u32) -> Vec<u8> {
    let data = wav.windows(4).position(|id| id == b"data").unwrap();
    wav[4..8].fill(0xFF);
    wav[data + 4..][..4].copy_from_slice(&data_size.to_le_bytes());
    wav
}

#[test]
fn every_wav_encoding_gives_the_same_samples() {
    let expected = [0.0f32, 0.5, -0.25];
    let integer =
        |sample: f32, bytes: usize| ((sample * 2f32.powi(31)) as i32).to_le_bytes()[4 - bytes..].to_vec();
    let integers = |bytes| expected.map(|sample| integer(sample, bytes)).concat();
    let pcm_24_in_32 = b"\x16\0\x18\0\x04\0\0\0\x01\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71";
    let a_law = [&b"\x16\0\x08\0\x04\0\0\0\x06"[..], &pcm_24_in_32[9..]].concat();
    let mu_law = [&a_law[..8], &[7], &a_law[9..]].concat();
    let (plain, tail) = (wav(&format(1, 1, 16), &integers(2)), chunk(b"id3 ", b"after the samples"));
    let sizes = chunk(b"ds64", [0u64, 6, 3].map(u64::to_le_bytes).as_flattened());
    let rf64 =
        [&b"RF64\xFF\xFF\xFF\xFFWAVE"[..], &sizes, &streamed(plain.clone(), u32::MAX)[12..], &tail].concat();
    let doubles = expected.map(|sample| f64::from(sample).to_le_bytes());
    let mut wrong_file_size = plain.clone();
    wrong_file_size[4] -= 4;
    for (name, bytes, tolerance) in [
        ("wrong-file-size.wav", wrong_file_size, 0.0),
        ("extensible-a-law.wav", wav(&[format(0xFFFE, 1, 8), a_law].concat(), &[0xD5, 0xA5, 0x35]), 0.02),
        ("extensible-mu-law.wav", wav(&[format(0xFFFE, 1, 8), mu_law].concat(), &[0xFF, 0x8F, 0x1F]), 0.02),
        ("long-mu-law.wav", wav(&[format(7, 1, 8), vec![0; 4]].concat(), &[0xFF, 0x8F, 0x1F]), 0.02),
        ("rf64.wav", rf64, 0.0),
        ("tagged.wav", [plain, tail].concat(), 0.0),
        ("12.wav", wav(&format(1, 1, 12), &integers(2)), 0.0),
        ("20.wav", wav(&format(1, 1, 20), &integers(3)), 0.0),
        ("8.wav", wav(&format(1, 1, 8), &[128, 192, 96]), 0.0),
        ("16.WAV", wav(&format(1, 1, 16), &integers(2)), 0.0),
        ("24.wav", wav(&format(1, 1, 24), &integers(3)), 0.0),
        ("32.wav", wav(&format(1, 1, 32), &integers(4)), 0.0),
        ("float.wav", wav(&format(3, 1, 32), expected.map(f32::to_le_bytes).as_flattened()), 0.0),
        ("double.wav", wav(&format(3, 1, 64), doubles.as_flattened()), 0.0),
        ("extensible.wav", wav(&[&format(0xFFFE, 1, 32), &pcm_24_in_32[..]].concat(), &integers(4)), 0.0),
        ("a-law.wav", wav(&format(6, 1, 8), &[0xD5, 0xA5, 0x35]), 0.02),
        ("mu-law.wav", wav(&format(7, 1, 8), &[0xFF, 0x8F, 0x1F]), 0.02),
        ("streamed.wav", streamed(wav(&format(1, 1, 16), &integers(2)), u32::MAX), 0.0),
    ] {
        let waveform = sound(read(name, &bytes).unwrap());
        assert_eq!((waveform.sample_rate(), waveform.samples().len()), (8000.0, 3), "{name}");
        let close = waveform.samples().iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
        assert!(close, "{name}: {waveform:?}");
    }
}

/// Made by `ffmpeg` from 16-bit samples that rise from 0 to 2,999.
const RAMP_FLAC: &[u8] = include_bytes!("../../../../fixtures/ramp.flac");

#[test]
fn flac_is_read_exactly() {
    let ramp: Vec<_> = (0..3000).map(|step| step as f32 / 32768.0).collect();
    assert_eq!(sound(read("a.flac", RAMP_FLAC).unwrap()).samples(), ramp);
}

#[test]
fn a_damaged_flac_block_is_not_passed_over() {
    // Made by `ffmpeg -frame_size 256` from the same samples, and written to a pipe so that it states no length.
    let mut bytes = include_bytes!("../../../../fixtures/ramp-blocks.flac").to_vec();
    assert_eq!(read("a.flac", &bytes), read("a.flac", RAMP_FLAC));
    let at = bytes.len() - 150;
    bytes[at] ^= 1;
    assert_refused("a.flac", &bytes, "damaged after sample");
}

#[test]
fn other_forms_of_wav_get_a_cause_and_a_remedy() {
    let plain = wav(&format(1, 1, 16), &[1; 8]);
    let padded = [&format(1, 1, 32)[..14], &[24, 0]].concat();
    for (bytes, cause, remedy) in [
        (wav(&format(2, 1, 4), &[1; 8]), "compressed", "`ffmpeg "),
        (wav(&format(1, 1, 64), &[1; 8]), "have 64 bits", "save it with"),
        (wav(&padded, &[1; 8]), "24-bit samples are padded", "save it with"),
        (streamed(plain.clone(), 1 << 30), "a ping may have", "split it into pings"),
        ([b"RIFX", &plain[4..]].concat(), "RIFX", "`sox "),
        (streamed(plain.clone(), 0), "data size of 0", "`ffmpeg "),
    ] {
        assert_refused("a.wav", &bytes, cause);
        assert_refused("a.wav", &bytes, remedy);
    }
}

#[test]
fn cut_or_non_finite_audio_is_refused() {
    for (name, bytes) in [("a.wav", wav(&format(1, 2, 16), &[1; 40])), ("a.flac", RAMP_FLAC.to_vec())] {
        for length in 0..bytes.len() {
            assert!(read(name, &bytes[..length]).is_err(), "{name} cut to {length}");
        }
        assert_refused(name, &bytes[..bytes.len() - 8], "cut short");
    }
    assert_refused("a.wav", &wav(&format(3, 1, 32), &f32::NAN.to_le_bytes()), "sample 0 is NaN");
}

#[test]
fn damaged_headers_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (name, bytes) in [
        ("a.wav", wav(&format(1, 2, 16), &[1; 40])),
        ("a.wav", wav(&format(2, 1, 8), &[1; 40])),
        ("a.flac", RAMP_FLAC.to_vec()),
    ] {
        let outcomes = (0..400).map(|_| {
            let (mut bytes, at) = (bytes.clone(), rng.usize(..60));
            bytes[at..at + rng.usize(1..5)].fill(rng.choice([0, 1, 0x7F, 0xFF]).unwrap());
            read(name, &bytes)
        });
        assert!(outcomes.filter(Result::is_err).count() > 50);
    }
}

#[test]
fn channels_are_chosen_by_the_options_and_a_choice_that_is_left_open_is_noted() {
    let all = || defaults().all_channels(true);
    // Each channel holds its number, and then the negative of that.
    for (count, options, kept, note) in [
        (64, defaults().channel(63), 63..64, None),
        (
            2,
            defaults(),
            0..1,
            Some("took channel 0, the first of 2; choose another with the option `channel`"),
        ),
        (2, defaults().channel(1), 1..2, None),
        (2, all(), 0..2, None),
        (2, all().channel(1), 1..2, None),
        (20, all(), 0..16, Some("took the first 16 of 20 channels")),
    ] {
        let data: Vec<u8> = (0..count).map(|at| 128 + at).chain((0..count).map(|at| 128 - at)).collect();
        let (frame, notes) = read_with("a.wav", &wav(&format(1, count.into(), 8), &data), &options).unwrap();
        let expected: Vec<_> = kept.map(|at| [at as f32 / 128.0, -at as f32 / 128.0]).collect();
        assert_eq!(sound(frame).channels().collect::<Vec<_>>(), expected);
        assert_eq!(notes, note.as_slice());
    }
    assert_fails(read_with("a.wav", &wav(&format(1, 2, 8), &[1, 2]), &defaults().channel(2)), "no channel 2");
}

#[test]
fn id3_tags_around_the_audio_change_nothing() {
    let long = [&b"ID3\x03\0\0\0\x01\x02\x03"[..], &[0xFF; (1 << 14) + (2 << 7) + 3]].concat();
    let with_footer = b"ID3\x04\0\x10\0\0\0\x04fLaC3DI\x04\0\x10\0\0\0\x04";
    let last = [&b"TAG"[..], &[b' '; 125]].concat();
    for (name, plain) in [("a.flac", RAMP_FLAC), ("a.wav", &wav(&format(1, 1, 16), &[1; 8]))] {
        for parts in [[&long[..], plain, &[]], [with_footer, &long, plain], [&long, plain, &last]] {
            assert_eq!(read(name, &parts.concat()).unwrap(), read(name, plain).unwrap());
        }
    }
    assert_refused("a.flac", &long[..100], "cut short");
}

#[test]
fn the_channels_of_a_long_recording_are_cut_at_the_same_samples() {
    // The first channel has a pulse every 3,000 samples, and the second counts them.
    let pulse = |at: usize| if (100..140).contains(&(at % 3000)) { [20_000, -20_000][at % 2] } else { 0 };
    let data: Vec<_> = (0..30_000).flat_map(|at| [pulse(at), at as i16]).flat_map(i16::to_le_bytes).collect();
    let site = Site::with("a.wav", wav(&format(1, 2, 16), &data));
    for period in [PingPeriod::Auto, PingPeriod::Seconds(0.375)] {
        let run = site.open("a.wav", &defaults().all_channels(true).ping_period(period));
        let records: Vec<_> = run.unwrap().map(Result::unwrap).collect();
        assert_eq!(records.len(), 10);
        for record in records {
            let start = (record.time().unwrap() * 8000.0).round() as usize;
            let ping = sound(record.decode().unwrap());
            let expected = (start..).take(ping.samples().len()).map(|at| (f32::from(pulse(at)), at as f32));
            let channels: Vec<_> =
                ping.channels().map(|it| it.iter().map(|sample| sample * 32768.0)).collect();
            assert!(channels[0].clone().zip(channels[1].clone()).eq(expected), "{start}");
        }
    }
}

#[test]
fn noise_and_hum_have_no_transmit_pulses() {
    let (site, mut rng) = (Site::new(), fastrand::Rng::with_seed(1));
    // White noise through a resonator, at an angle for each sample. The nearer `ring` is to 1, the narrower its band.
    let mut noise = |angle: f64, ring: f64| {
        let mut last = [0.0; 2];
        let samples = (0..80_000).map(|_| {
            last = [rng.f64() - 0.5 + 2.0 * ring * angle.cos() * last[0] - ring * ring * last[1], last[0]];
            last[0] * (1.0 - ring).sqrt() * angle.sin()
        });
        samples.collect::<Vec<_>>()
    };
    let hum = (0..80_000).map(|at| (f64::from(at) * 0.04).sin().powi(3)).collect();
    let changing = [noise(0.1, 0.95), noise(0.4, 0.9), noise(2.0, 0.5)].concat();
    for (case, sound) in
        [noise(1.0, 0.0), noise(1.0, 0.999), noise(0.03, 0.995), hum, changing].iter().enumerate()
    {
        let data: Vec<_> = sound.iter().flat_map(|&sample| (sample as f32).to_le_bytes()).collect();
        site.write("a.wav", wav(&format(3, 1, 32), &data));
        let run = site.open("a.wav", &defaults().ping_period(PingPeriod::Auto));
        assert_has(run.expect_err(&case.to_string()), "no repeated transmit pulse");
    }
}

#[test]
fn a_live_ping_may_have_a_list_for_each_channel() {
    let live = |samples: &str, options: RunOptions| {
        let line = format!(r#"{{"samples": {samples}, "sample_rate": 8}}"#);
        let ping = sound(live(line, &options)?[0].decode()?);
        Ok::<_, Error>(ping.channels().map(<[f32]>::to_vec).collect::<Vec<_>>())
    };
    let all = || defaults().all_channels(true);
    assert_eq!(live("[ [1, 2], [3, 4]]", all()).unwrap(), [[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(live("[[1, 2], [3, 4]]", defaults()).unwrap(), [[1.0, 2.0]]);
    assert_eq!(live("[[1, 2], [3, 4]]", all().channel(1)).unwrap(), [[3.0, 4.0]]);
    assert_fails(live("[[1, 2], [3]]", all()), "make them equal");
    assert_fails(live(&format!("{:?}", [[1, 2]; 17]), all()), "a list for each channel");
}
