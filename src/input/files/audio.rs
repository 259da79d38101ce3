//! WAV and FLAC files, one channel at a time.

use std::fmt::Display;
use std::fs::File;
use std::io::{Cursor, ErrorKind, Read};
use std::path::Path;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as AudioError;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource};
use symphonia::default::formats::{FlacReader, WavReader};

use super::Error;
use super::run::Notes;
use crate::input::Waveform;

/// Reads a whole file as one ping.
pub(super) fn read_ping(path: &Path, channel: Option<usize>, notes: &Notes) -> Result<Waveform, Error> {
    let too_long = || {
        Error::new(format!(
            "the recording has more than the {} samples that a ping may have",
            Waveform::MAX_SAMPLES
        ))
        .remedy("split it into pings with --ping-period")
    };
    let mut audio = Audio::open(path, channel, notes)?;
    let promised = audio.promised_samples.unwrap_or(0);
    if promised > Waveform::MAX_SAMPLES as u64 {
        let remedy = "split it into pings with --ping-period or, if it was written to a pipe and its header overstates, \
            rewrite it with `ffmpeg -i FILE -c:a pcm_f32le plain.wav`";
        return Err(too_long().remedy(remedy));
    }
    let mut samples = Vec::with_capacity(promised as usize);
    while audio.read_more(&mut samples)? {
        if samples.len() > Waveform::MAX_SAMPLES {
            return Err(too_long());
        }
    }
    if samples.is_empty() {
        return Err(unreadable("its header gives a data size of 0"));
    }
    Ok(Waveform::new(audio.sample_rate, samples)?)
}

/// One channel of an open recording of any length.
pub(super) struct Audio {
    pub(super) sample_rate: f64,
    /// `None` for a file that was streamed, whose header was written before its length was known.
    pub(super) promised_samples: Option<u64>,
    samples_read: u64,
    channel: usize,
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    planes: Vec<Vec<f32>>,
}

impl Audio {
    pub(super) fn open(path: &Path, channel: Option<usize>, notes: &Notes) -> Result<Self, Error> {
        let format = open_format(File::open(path)?)?;
        let track = format.default_track(TrackType::Audio).ok_or_else(|| unreadable("it has no sound"))?;
        let params = track.codec_params.as_ref().and_then(|params| params.audio());
        let mut params = params.ok_or_else(|| unreadable("its encoding is unknown"))?.clone();
        if [CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW].contains(&params.codec) {
            // An extensible header gives the 8 stored bits, where the decoder expects the 16 it makes.
            (params.bits_per_sample, params.bits_per_coded_sample) = (None, None);
        }
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(&params, &AudioDecoderOptions::default())
            .map_err(from_library)?;

        let channels = params.channels.as_ref().map_or(1, |channels| channels.count());
        match channel {
            Some(channel) if channel >= channels => {
                return Err(Error::new(format!("there is no channel {channel}; the file has {channels}"))
                    .remedy("channels count from 0; choose one with --channel"));
            }
            None if channels > 1 => {
                notes.add(format!("took channel 0, the first of {channels}; choose another with --channel"));
            }
            _ => {}
        }
        Ok(Self {
            sample_rate: params.sample_rate.unwrap_or(0).into(),
            promised_samples: track.num_frames,
            samples_read: 0,
            channel: channel.unwrap_or(0),
            format,
            decoder,
            planes: Vec::new(),
        })
    }

    /// Appends the next samples, on a scale of -1 to 1. Returns false at the end.
    pub(super) fn read_more(&mut self, samples: &mut Vec<f32>) -> Result<bool, Error> {
        let packet = match self.format.next_packet() {
            Ok(Some(packet)) => packet,
            Ok(None) => return self.check_complete().map(|()| false),
            Err(error) if is_end_of_file(&error) => return self.check_complete().map(|()| false),
            Err(error) => return Err(from_library(error)),
        };
        self.decoder.decode(&packet).map_err(from_library)?.copy_to_vecs_planar(&mut self.planes);
        let plane =
            self.planes.get(self.channel).ok_or_else(|| unreadable("its channels change part-way"))?;
        samples.extend_from_slice(plane);
        self.samples_read += plane.len() as u64;
        Ok(true)
    }

    fn check_complete(&self) -> Result<(), Error> {
        match self.promised_samples {
            Some(promised) if self.samples_read < promised => Err(Error::new(format!(
                "the file is cut short: it holds {} of {promised} samples",
                self.samples_read
            ))
            .remedy("copy it again, or keep what is there with `ffmpeg -i FILE -c:a pcm_f32le plain.wav`")),
            _ => Ok(()),
        }
    }
}

fn open_format(mut file: File) -> Result<Box<dyn FormatReader>, Error> {
    let mut start = [0; 8];
    file.read_exact(&mut start).map_err(|error| from_library(error.into()))?;
    if start.starts_with(b"RIFF") {
        // Writers often get the file's own size wrong, so call it unknown. The data's size still counts.
        start[4..].fill(0xFF);
    }
    let bytes = ReadOnlySource::new(Cursor::new(start).chain(file));
    let stream = MediaSourceStream::new(Box::new(bytes), Default::default());
    let options = FormatOptions::default();
    match &start[..4] {
        b"RIFF" => Ok(Box::new(WavReader::try_new(stream, options).map_err(from_library)?)),
        b"fLaC" => Ok(Box::new(FlacReader::try_new(stream, options).map_err(from_library)?)),
        b"RF64" | b"BW64" => Err(unreadable("it is RF64, the 64-bit form of WAV")),
        b"RIFX" => Err(unreadable("it is RIFX, the big-endian form of WAV")
            .remedy("convert it with `sox FILE -L -e float plain.wav`")),
        _ => Err(unreadable("it does not begin as WAV or FLAC does")),
    }
}

fn is_end_of_file(error: &AudioError) -> bool {
    matches!(error, AudioError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof)
}

fn from_library(error: AudioError) -> Error {
    if is_end_of_file(&error) {
        Error::new("the file is cut short").remedy("copy it again")
    } else {
        unreadable(error)
    }
}

fn unreadable(cause: impl Display) -> Error {
    Error::new(format!("the audio cannot be read: {cause}"))
        .remedy("convert it with `ffmpeg -i FILE -c:a pcm_f32le plain.wav`")
}
