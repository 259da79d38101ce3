//! Decodes JPEG with `zune_jpeg` directly, because the `image` crate's wrapper has no strict mode and cannot
//! decode only the gray channel.

use image::metadata::Orientation;
use zune_jpeg::zune_core::options::{DecoderOptions, JpegScale};
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace};
use zune_jpeg::{JpegDecoder, SampleRatios};

use super::picture_error::{check_size, unreadable};
use super::pixels::to_planes;
use crate::input::Image;
use crate::input::files::Error;
use crate::input::files::options::Decoding;

/// The least size of a reduced image: seven eighths of a camera's working size. Only the scale of an eighth is
/// used, as the others take longer than decoding in full.
const LEAST_REDUCED: (usize, usize) = (224, 126);

/// Most JPEGs store luma apart from colour, so gray is read without working the colour out.
pub(super) fn decode(
    bytes: &[u8],
    Decoding { colour, is_reduced, .. }: Decoding,
) -> Result<(Image, Orientation), Error> {
    // The headers are read in lenient mode, because strict mode refuses stray bytes between them.
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(unreadable)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width, height)?;
    let stored = decoder.input_colorspace();
    // The decoder gives wrong luma-only output for 1 x 2 sampling, which `ffmpeg` writes for 4:4:4.
    let has_tall_blocks = decoder.info().is_some_and(|info| info.sample_ratio == SampleRatios::V);
    let luma_will_do = stored == Some(ColorSpace::Luma)
        || (stored == Some(ColorSpace::YCbCr) && !colour && !has_tall_blocks);
    let wanted = if luma_will_do { ColorSpace::Luma } else { ColorSpace::RGB };
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let orientation = orientation.unwrap_or(Orientation::NoTransforms);
    // The last four of Exif's orientations swap the sides.
    let upright = |(width, height)| if orientation.to_exif() > 4 { (height, width) } else { (width, height) };
    let is_enough = |(width, height)| width >= LEAST_REDUCED.0 && height >= LEAST_REDUCED.1;
    let reduced =
        decoder.scaled_dimensions(JpegScale::Eighth).filter(|&size| is_reduced && is_enough(upright(size)));
    let (width, height) = reduced.unwrap_or((width, height));
    // The pixels are read strictly, or the decoder would fill in a damaged image with gray.
    let options = options.set_strict_mode(true).jpeg_set_scale(reduced.map(|_| JpegScale::Eighth));
    decoder.set_options(options.jpeg_set_out_colorspace(wanted));
    let samples = decoder.decode().map_err(unreadable)?;
    let planes = if luma_will_do { samples } else { to_planes(&samples, 3, [0.0, 255.0], colour) };
    Ok((Image::from_planes(width, height, planes)?, orientation))
}
