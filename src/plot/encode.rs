//! Packs pixels as a PNG file.
//!
//! Deflating is most of the work. It is left to zlib-rs, which is several times as fast on flat
//! colour as the png crate's default, and gives the same bytes on every processor. The png
//! crate's own zlib-rs feature would also change how a damaged audit log is unpacked.

use zlib_rs::{DeflateConfig, ReturnCode};

use super::DrawError;
use super::scene::{DOTS_PER_PIXEL, WIDTH};

pub(super) type Pixel = [u8; 3];

/// The resolution, at 96 CSS pixels to the inch. Slides and documents size an image by it.
const DOTS_PER_METER: u32 = 3780 * DOTS_PER_PIXEL as u32;
const ROW_BYTES: usize = size_of::<Pixel>() * WIDTH as usize;
/// The compression level. Lower ones save little time, and higher ones few bytes.
const LEVEL: i32 = 5;

/// Rows of pixels, at first white, as PNG lays them out: each after a byte that names its filter.
pub(super) struct Image {
    bytes: Vec<u8>,
}

impl Image {
    pub(super) fn new(height: i32) -> Self {
        Self { bytes: vec![u8::MAX; (1 + ROW_BYTES) * height as usize] }
    }

    pub(super) fn height(&self) -> i32 {
        (self.bytes.len() / (1 + ROW_BYTES)) as i32
    }

    pub(super) fn row(&mut self, y: i32) -> &mut [Pixel] {
        self.bytes[1 + (1 + ROW_BYTES) * y as usize..][..ROW_BYTES].as_chunks_mut().0
    }

    pub(super) fn into_png(mut self) -> Result<Vec<u8>, DrawError> {
        self.subtract_rows_above();
        let mut room = vec![0; zlib_rs::compress_bound(self.bytes.len())];
        match zlib_rs::compress_slice(&mut room, &self.bytes, DeflateConfig::new(LEVEL)) {
            (packed, ReturnCode::Ok) => file(packed, self.height()).map_err(DrawError::backend),
            (_, code) => Err(DrawError::backend(format!("deflate failed with {code:?}"))),
        }
    }

    /// Applies PNG's "up" filter, which turns most of a plot into zeros.
    fn subtract_rows_above(&mut self) {
        let mut above = [0; ROW_BYTES];
        for [filter, row @ ..] in self.bytes.as_chunks_mut::<{ 1 + ROW_BYTES }>().0 {
            *filter = png::FilterType::Up as u8;
            for (byte, above) in row.iter_mut().zip(&mut above) {
                *byte = byte.wrapping_sub(std::mem::replace(above, *byte));
            }
        }
    }
}

fn file(packed: &[u8], height: i32) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: DOTS_PER_METER,
        yppu: DOTS_PER_METER,
        unit: png::Unit::Meter,
    }));
    let mut writer = encoder.write_header()?;
    writer.write_chunk(png::chunk::IDAT, packed)?;
    writer.finish()?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::tests::decode;

    #[test]
    fn a_decoder_reads_the_pixels_back() {
        let mut image = Image::new(3);
        let mut expected = vec![[u8::MAX; 3]; 3 * WIDTH as usize];
        for (x, y, pixel) in [(0, 0, [1, 2, 3]), (0, 1, [200, 0, 3]), (WIDTH - 1, 2, [9, 8, 7])] {
            image.row(y)[x as usize] = pixel;
            expected[(y * WIDTH + x) as usize] = pixel;
        }
        assert_eq!(decode(&image.into_png().unwrap()), expected.as_flattened());
    }
}
