//! PNG files, as arrays of channels × rows × columns.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ndarray::Array3;
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};

use super::flags::MOST_ITEMS;
use crate::hetero::{Number, Workload, gaussian};

pub struct Picture {
    pub samples: Array3<u16>,
    /// Whether they have 16 bits, and not 8.
    is_deep: bool,
}

impl From<Array3<u8>> for Picture {
    fn from(samples: Array3<u8>) -> Self {
        Self { samples: samples.mapv(u16::from), is_deep: false }
    }
}

impl Picture {
    /// A palette becomes colours, and fewer than 8 bits become 8.
    pub fn read(path: &Path) -> Result<Self> {
        let mut decoder = Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info().context("it is no PNG image")?;
        let (width, height) = reader.info().size();
        let pixels = u64::from(width) * u64::from(height);
        ensure!(pixels <= MOST_ITEMS as u64, "it has over {MOST_ITEMS} pixels; scale it down");
        let (colour, depth) = reader.output_color_type();
        let shape = (height as usize, width as usize, colour.samples());
        let is_deep = depth == BitDepth::Sixteen;
        let mut bytes = vec![0; shape.0 * shape.1 * shape.2 * if is_deep { 2 } else { 1 }];
        reader.next_frame(&mut bytes).context("it is damaged")?;
        let samples = if is_deep {
            bytes.chunks(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]])).collect()
        } else {
            bytes.into_iter().map(u16::from).collect()
        };
        let samples = Array3::from_shape_vec(shape, samples)?.permuted_axes([2, 0, 1]);
        Ok(Self { samples, is_deep })
    }

    /// The Gaussian filter at its depth.
    pub fn workload(&self) -> Workload {
        if self.is_deep {
            gaussian::workload(self.samples.view())
        } else {
            gaussian::workload(self.samples.mapv(|sample| sample as u8).view())
        }
    }

    /// The picture in `output`, the buffer that its [`workload`](Self::workload) has written.
    pub fn filtered(&self, output: &[u8]) -> Self {
        let samples = if self.is_deep {
            u16::from_bytes(output)
        } else {
            output.iter().copied().map(u16::from).collect()
        };
        let samples = Array3::from_shape_vec(self.samples.dim(), samples);
        Self { samples: samples.expect("it has the input's size"), is_deep: self.is_deep }
    }

    pub fn write(&self, out: impl Write) -> Result<()> {
        use ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
        let (channels, height, width) = self.samples.dim();
        let mut encoder = Encoder::new(out, width as u32, height as u32);
        encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][channels - 1]);
        let samples = self.samples.view().permuted_axes([1, 2, 0]).into_iter();
        let bytes: Vec<u8> = if self.is_deep {
            encoder.set_depth(BitDepth::Sixteen);
            samples.flat_map(|sample| sample.to_be_bytes()).collect()
        } else {
            samples.map(|&sample| sample as u8).collect()
        };
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        Ok(writer.finish()?)
    }
}
