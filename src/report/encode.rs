//! Pixels as the bytes of an image file.

use std::io::{self, Cursor};

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, ImageFormat};

pub fn encode(picture: &DynamicImage, format: ImageFormat) -> io::Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).map_err(io::Error::other)?;
    Ok(bytes.into_inner())
}

pub fn data_uri(picture: &DynamicImage, format: ImageFormat) -> io::Result<String> {
    Ok(format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(encode(picture, format)?)))
}
