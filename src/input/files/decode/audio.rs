//! WAV and FLAC files.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as AudioError;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};
use symphonia::default::formats::FlacReader;

use super::audio_error::{CONVERT, from_library, is_end_of_file, unreadable};
use super::wav_header::WavHeader;
use crate::input::Waveform;
use crate::input::files::notes::Notes;
use crate::input::files::{Error, RunOptions, channels};

const PACKET_BYTES: u64 = 1 << 14;

/// Gives the next block of encoded samples, or `None` at the end.
type Packets = Box<dyn FnMut() -> Result<Option<Packet>, AudioError> + Send>;

/// Reads a whole file as one ping.
pub(super) fn read_ping(path: &Path, options: &RunOptions, notes: &Notes) -> Result<Waveform, Error> {
    let too_long = || {
        Error::new(format!(
            "the recording has more than the {} samples that a ping may have",
            Waveform::MAX_SAMPLES
        ))
        .option_remedy("split it into pings with `RunOptions::ping_period`")
    };
    let mut audio = Audio::open(path, options, notes)?;
    let promised = audio.promised_samples.unwrap_or(0);
    if promised > Waveform::MAX_SAMPLES as u64 {
        return Err(too_long().option_remedy(format!(
            "split it into pings with `RunOptions::ping_period` or, if it was written to a pipe \
             and its header overstates, rewrite it with {CONVERT}"
        )));
    }
    let mut channels = vec![Vec::new(); audio.channels.len()];
    channels[0].reserve(promised as usize);
    while audio.read_more(&mut channels)? {
        if channels[0].len() > Waveform::MAX_SAMPLES {
            return Err(too_long());
        }
    }
    if channels[0].is_empty() {
        return Err(Error::new("the file has no samples").remedy("copy it again, or leave it out"));
    }
    Ok(Waveform::with_channels(audio.sample_rate, channels)?)
}

/// The chosen channels of an open recording of any length.
pub(in crate::input::files) struct Audio {
    pub sample_rate: f64,
    /// `None` for a file that was streamed, whose header was written before its length was known.
    pub promised_samples: Option<u64>,
    pub channels: Range<usize>,
    samples_read: u64,
    next_timestamp: Option<i64>,
    packets: Packets,
    decoder: Box<dyn AudioDecoder>,
    planes: Vec<Vec<f32>>,
}

impl Audio {
    pub fn open(path: &Path, options: &RunOptions, notes: &Notes) -> Result<Self, Error> {
        let (params, promised_samples, packets) = open_format(BufReader::new(File::open(path)?))?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(&params, &AudioDecoderOptions::default())
            .map_err(from_library)?;

        let count = params.channels.as_ref().map_or(1, |channels| channels.count());
        Ok(Self {
            sample_rate: params.sample_rate.unwrap_or(0).into(),
            promised_samples,
            next_timestamp: None,
            samples_read: 0,
            channels: channels::chosen(count, options, notes)?,
            packets,
            decoder,
            planes: Vec::new(),
        })
    }

    /// Appends the next samples of as many channels as are given, on a scale of -1 to 1. Returns false at the end.
    pub fn read_more(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        let packet = match (self.packets)() {
            Ok(Some(packet)) => packet,
            Ok(None) => return self.check_complete().map(|()| false),
            Err(error) if is_end_of_file(&error) => return self.check_complete().map(|()| false),
            Err(error) => return Err(from_library(error)),
        };
        // The library silently skips a FLAC block with a wrong checksum. That would shift every later echo in
        // time, so check that the timestamps have no gap.
        if self.next_timestamp.is_some_and(|expected| expected != packet.pts.get()) {
            let cause = format!("the file is damaged after sample {}", self.samples_read);
            return Err(Error::new(cause).remedy("copy it again"));
        }
        self.decoder.decode(&packet).map_err(from_library)?.copy_to_vecs_planar(&mut self.planes);
        let planes = self
            .planes
            .get(self.channels.clone())
            .ok_or_else(|| unreadable("its channels change part-way"))?;
        channels.iter_mut().zip(planes).for_each(|(samples, plane)| samples.extend_from_slice(plane));
        self.samples_read += planes[0].len() as u64;
        self.next_timestamp = packet.pts.get().checked_add(planes[0].len() as i64);
        Ok(true)
    }

    fn check_complete(&self) -> Result<(), Error> {
        match self.promised_samples {
            Some(promised) if self.samples_read < promised => Err(Error::new(format!(
                "the file is cut short: it holds {} of {promised} samples",
                self.samples_read
            ))
            .remedy(format!("copy it again, or keep what is there with {CONVERT}"))),
            _ => Ok(()),
        }
    }
}

/// Returns the codec's parameters, the number of samples per channel if the file states it, and the packets.
fn open_format(mut file: BufReader<File>) -> Result<(AudioCodecParameters, Option<u64>, Packets), Error> {
    // Skip ID3v2 tags at the start. A tag's size is stored with 7 bits per byte, and does not include its
    // header or footer.
    while let [b'I', b'D', b'3', _, _, flags, a, b, c, d, ..] = *file.fill_buf()? {
        let size = [a, b, c, d].into_iter().fold(0, |size, byte| size << 7 | i64::from(byte & 0x7F));
        file.seek(SeekFrom::Current(size + if flags & 0x10 == 0 { 10 } else { 20 }))?;
    }
    if file.fill_buf()?.starts_with(b"fLaC") {
        // An ID3v1 tag is the last 128 bytes. It is cut off, because the library would read it as part of the
        // last block.
        let start = file.stream_position()?;
        let end = file.seek(SeekFrom::End(-128)).unwrap_or(0);
        let length = if file.fill_buf()?.starts_with(b"TAG") { end.saturating_sub(start) } else { u64::MAX };
        file.seek(SeekFrom::Start(start))?;
        let stream =
            MediaSourceStream::new(Box::new(ReadOnlySource::new(file.take(length))), Default::default());
        let mut flac = FlacReader::try_new(stream, FormatOptions::default()).map_err(from_library)?;
        let track = flac.default_track(TrackType::Audio);
        let params =
            track.and_then(|track| Some((track.codec_params.as_ref()?.audio()?.clone(), track.num_frames)));
        let (params, samples) = params.ok_or_else(|| unreadable("it has no sound"))?;
        return Ok((params, samples, Box::new(move || flac.next_packet())));
    }
    let WavHeader { codec, channels, sample_rate, block_bytes, data_bytes } = WavHeader::read(&mut file)?;
    let mut params = AudioCodecParameters::new();
    params.for_codec(codec).with_sample_rate(sample_rate).with_channels(Channels::Discrete(channels));
    let (mut data, mut end) = (file.take(data_bytes.unwrap_or(u64::MAX)), 0);
    let packets = move || {
        let mut bytes = Vec::with_capacity(PACKET_BYTES as usize);
        let count = data.by_ref().take(PACKET_BYTES.next_multiple_of(block_bytes)).read_to_end(&mut bytes)?
            as u64
            / block_bytes;
        end += count;
        Ok((count > 0)
            .then(|| Packet::new(0, Timestamp::new((end - count) as i64), Duration::new(count), bytes)))
    };
    Ok((params, data_bytes.map(|bytes| bytes / block_bytes), Box::new(packets)))
}
