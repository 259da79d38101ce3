//! WAV and FLAC files.
//!
//! The audio library decodes the samples, but it refuses WAV headers that the standard allows: RF64, 12 or 20 bits,
//! µ-law in most of its forms, and a longer `fact` chunk. So the header is read here.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{
    AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions, well_known as codecs,
};
use symphonia::core::errors::Error as AudioError;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};
use symphonia::default::formats::FlacReader;

use crate::error::{Error, Notes};
use crate::frame::Waveform;
use crate::options::RunOptions;

const PACKET_BYTES: u64 = 1 << 14;

/// Gives the next block of encoded samples, or `None` at the end.
type Packets = Box<dyn FnMut() -> Result<Option<Packet>, AudioError> + Send>;

/// Reads a whole file as one ping.
pub fn read_ping(path: &Path, options: &RunOptions, notes: &Notes) -> Result<Waveform, Error> {
    let (most, split) = (Waveform::MAX_SAMPLES, "split it into pings with the option `ping_period`");
    let too_long = || error!("the recording has more than the {most} samples that a ping may have");
    let mut audio = Audio::open(path, options, notes)?;
    let promised = audio.promised_samples.unwrap_or(0);
    if promised > most as u64 {
        let rewrite =
            format!("if it was written to a pipe and its header overstates, rewrite it with {CONVERT}");
        return Err(too_long().option_remedy(format!("{split} or, {rewrite}")));
    }
    let mut channels = vec![Vec::new(); audio.channels.len()];
    channels[0].reserve(promised as usize);
    while audio.read_more(&mut channels)? {
        if channels[0].len() > most {
            return Err(too_long().option_remedy(split));
        }
    }
    ensure!(!channels[0].is_empty(), "the file has no samples", "copy it again, or leave it out");
    Ok(Waveform::with_channels(audio.sample_rate, channels)?)
}

/// The chosen channels of an open recording of any length.
pub struct Audio {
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
            channels: options.channels(count, notes)?,
            packets,
            decoder,
            planes: Vec::new(),
        })
    }

    /// Appends the next samples of as many channels as are given, on a scale of -1 to 1. Returns false at the end.
    pub fn read_more(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        let read = self.samples_read;
        let packet = match (self.packets)() {
            Ok(Some(packet)) => packet,
            Err(error) if !is_end_of_file(&error) => return Err(from_library(error)),
            _ => {
                let promised = self.promised_samples.unwrap_or(0);
                ensure!(
                    read >= promised,
                    "the file is cut short: it holds {read} of {promised} samples",
                    "copy it again, or keep what is there with {CONVERT}"
                );
                return Ok(false);
            }
        };
        // The library silently skips a FLAC block with a wrong checksum. That would shift every later echo in
        // time, so check that the timestamps have no gap.
        let follows = self.next_timestamp.is_none_or(|expected| expected == packet.pts.get());
        ensure!(follows, "the file is damaged after sample {read}", "copy it again");
        self.decoder.decode(&packet).map_err(from_library)?.copy_to_vecs_planar(&mut self.planes);
        let planes = self.planes.get(self.channels.clone());
        let planes = planes.ok_or_else(|| unreadable("its channels change part-way"))?;
        channels.iter_mut().zip(planes).for_each(|(samples, plane)| samples.extend_from_slice(plane));
        self.samples_read += planes[0].len() as u64;
        self.next_timestamp = packet.pts.get().checked_add(planes[0].len() as i64);
        Ok(true)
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
        data.by_ref().take(PACKET_BYTES.next_multiple_of(block_bytes)).read_to_end(&mut bytes)?;
        let (start, count) = (Timestamp::new(end as i64), bytes.len() as u64 / block_bytes);
        end += count;
        Ok((count > 0).then(|| Packet::new(0, start, Duration::new(count), bytes)))
    };
    Ok((params, data_bytes.map(|bytes| bytes / block_bytes), Box::new(packets)))
}

const INTEGER: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const EXTENSIBLE: u16 = 0xFFFE;
/// A size that was not known when the header was written, or that the `ds64` chunk holds.
const UNSTATED: u32 = u32::MAX;

/// What a WAV file says of its samples.
struct WavHeader {
    codec: AudioCodecId,
    channels: u16,
    sample_rate: u32,
    /// The size of one sample of all channels together.
    block_bytes: u64,
    /// `None` for a file that was streamed.
    data_bytes: Option<u64>,
}

impl WavHeader {
    /// Leaves `file` at the first sample. The size of the whole file is ignored, as writers often get it wrong.
    fn read(file: &mut impl Read) -> Result<Self, Error> {
        let [form, _size, kind] = [bytes(file)?, bytes(file)?, bytes(file)?];
        match (&form, &kind) {
            (b"RIFF" | b"RF64" | b"BW64", b"WAVE") => {}
            (b"RIFX", b"WAVE") => {
                return Err(unreadable("it is RIFX, the big-endian form of WAV").remedy(
                    "save it as little-endian; unless it is extensible, `sox FILE -L -e float plain.wav` does that",
                ));
            }
            _ => return Err(unreadable("it does not begin as WAV or FLAC does")),
        }
        let (mut format, mut long_size) = (None, None);
        loop {
            let (name, size) = (bytes(file)?, u32::from_le_bytes(bytes(file)?));
            // A chunk of odd size is followed by a byte of padding.
            let mut chunk = file.by_ref().take(u64::from(size).next_multiple_of(2));
            match &name {
                b"fmt " => format = Some(Self::from_format(&mut chunk)?),
                b"ds64" => {
                    let [_file_size, data_size] = [bytes(&mut chunk)?, bytes(&mut chunk)?];
                    long_size =
                        Some(u64::from_le_bytes(data_size)).filter(|size| (1..u64::MAX).contains(size));
                }
                b"data" if size == 0 => return Err(unreadable("its header gives a data size of 0")),
                b"data" => {
                    let format = format.ok_or_else(|| damaged("gives no format before the samples"))?;
                    let data_bytes = if size == UNSTATED { long_size } else { Some(size.into()) };
                    return Ok(Self { data_bytes, ..format });
                }
                _ => {}
            }
            io::copy(&mut chunk, &mut io::sink())?;
        }
    }

    fn from_format(chunk: &mut impl Read) -> Result<Self, Error> {
        let [mut encoding, channels] = [bytes(chunk)?, bytes(chunk)?].map(u16::from_le_bytes);
        let [sample_rate, _byte_rate] = [bytes(chunk)?, bytes(chunk)?].map(u32::from_le_bytes);
        let [stated_block, bits] = [bytes(chunk)?, bytes(chunk)?].map(u16::from_le_bytes);
        if encoding == EXTENSIBLE {
            // After a length, the valid bits and the loudspeakers comes a GUID, which starts with the encoding.
            let [.., low, high] = bytes::<10>(chunk)?;
            encoding = u16::from_le_bytes([low, high]);
        }
        if channels == 0 || sample_rate == 0 {
            return Err(damaged("gives no channels or no sample rate"));
        }
        // If a sample does not fill its bytes, it is stored in the high bits, so it can be read as a full-width
        // sample.
        let sample_bytes = bits.div_ceil(8);
        let save_again = |cause| unreadable(cause).remedy("save it with 16, 24 or 32 bits to a sample");
        let codec = match (encoding, sample_bytes) {
            (INTEGER, 1) => codecs::CODEC_ID_PCM_U8,
            (INTEGER, 2) => codecs::CODEC_ID_PCM_S16LE,
            (INTEGER, 3) => codecs::CODEC_ID_PCM_S24LE,
            (INTEGER, 4) => codecs::CODEC_ID_PCM_S32LE,
            (FLOAT, 4) => codecs::CODEC_ID_PCM_F32LE,
            (FLOAT, 8) => codecs::CODEC_ID_PCM_F64LE,
            (A_LAW, 1) => codecs::CODEC_ID_PCM_ALAW,
            (MU_LAW, 1) => codecs::CODEC_ID_PCM_MULAW,
            (INTEGER | FLOAT | A_LAW | MU_LAW, _) => {
                return Err(save_again(format!("its samples have {bits} bits")));
            }
            _ => return Err(unreadable(format!("it is compressed, with format tag {encoding:#x}"))),
        };
        let block_bytes = u64::from(channels) * u64::from(sample_bytes);
        if u64::from(stated_block) > block_bytes {
            // Writers differ on which end of such a sample is padding.
            return Err(save_again(format!("its {bits}-bit samples are padded, and it does not say how")));
        }
        Ok(Self { codec, channels, sample_rate, block_bytes, data_bytes: None })
    }
}

fn bytes<const N: usize>(from: &mut impl Read) -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map_err(|error| from_library(error.into()))?;
    Ok(bytes)
}

fn damaged(problem: &str) -> Error {
    error!("the WAV header {problem}", "copy it again")
}

const CONVERT: &str = "`ffmpeg -i FILE -c:a pcm_f32le -rf64 auto plain.wav`";

fn is_end_of_file(error: &AudioError) -> bool {
    matches!(error, AudioError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof)
}

fn from_library(error: AudioError) -> Error {
    if is_end_of_file(&error) { error!("the file is cut short", "copy it again") } else { unreadable(error) }
}

fn unreadable(cause: impl Display) -> Error {
    error!("the audio cannot be read: {cause}", "convert it with {CONVERT}")
}
