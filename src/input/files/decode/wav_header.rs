//! What a WAV file says of its samples.
//!
//! The audio library decodes them, but its reader refuses headers that the standard allows: RF64, 12 or 20 bits,
//! µ-law in most of its forms, and a longer `fact` chunk. So the header is read here.

use std::io::{self, Read};

use symphonia::core::codecs::audio::{AudioCodecId, well_known as codecs};

use super::audio_error::{from_library, unreadable};
use crate::input::files::Error;

const INTEGER: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const EXTENSIBLE: u16 = 0xFFFE;
/// A size that was not known when the header was written, or that the `ds64` chunk holds.
const UNSTATED: u32 = u32::MAX;

pub(super) struct WavHeader {
    pub(super) codec: AudioCodecId,
    pub(super) channels: u16,
    pub(super) sample_rate: u32,
    /// The size of one sample of all channels together.
    pub(super) block_bytes: u64,
    /// `None` for a file that was streamed.
    pub(super) data_bytes: Option<u64>,
}

impl WavHeader {
    /// Leaves `file` at the first sample. The size of the whole file is ignored, as writers often get it wrong.
    pub(super) fn read(file: &mut impl Read) -> Result<Self, Error> {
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
    Error::new(format!("the WAV header {problem}")).remedy("copy it again")
}
