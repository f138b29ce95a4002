//! Plots. A design describes a [`Figure`], and this draws it as SVG or PNG.

mod draw;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use ndarray::Array2;
use plotters::prelude::*;
use plotters::style::register_font;

use crate::files::Pending;

/// In pixels.
const WIDTH: u32 = 1_000;
const TITLE_HEIGHT: u32 = 50;
const PANEL_HEIGHT: u32 = 340;
const FONT: &str = "sans-serif";

/// Panels above one another, under a title.
pub struct Figure {
    /// One line, above all panels.
    pub title: String,
    /// From the top down.
    pub panels: Vec<Panel>,
}

/// One pair of axes. They reach as far as the content does. NaNs, and numbers beyond ±1e300, are
/// left out.
pub struct Panel {
    /// The quantity and unit along x.
    pub x_label: String,
    /// Those along y.
    pub y_label: String,
    /// What lies between the axes.
    pub content: Content,
}

impl Panel {
    /// `content` between axes with these labels.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>, content: Content) -> Self {
        Self { x_label: x_label.into(), y_label: y_label.into(), content }
    }
}

/// What a panel shows.
pub enum Content {
    /// Lines and scattered points, with a legend of their names.
    Series(Vec<Series>),
    /// A colour for each value, with a scale. The first row is the lowest.
    #[allow(missing_docs, reason = "they are the extents, the values and the label of the scale")]
    HeatMap { x: Range<f64>, y: Range<f64>, values: Array2<f64>, label: String },
    /// Bars along x, in named rows from the top down, with a legend of their kinds.
    Timeline(Vec<Span>),
}

/// Any number of points: those that would add no pixel are not drawn.
pub struct Series {
    /// For the legend.
    pub name: String,
    /// How the points are drawn.
    pub mark: Mark,
    /// Each as x and y.
    pub points: Vec<(f64, f64)>,
}

/// How a series is drawn.
#[derive(Clone, Copy)]
pub enum Mark {
    /// The points joined in their order.
    Line,
    /// Each point alone.
    Dots,
}

/// One bar of a timeline. Rows and kinds keep the order in which they first appear.
pub struct Span {
    /// The name of its row.
    pub row: String,
    /// What gives it its colour.
    pub kind: String,
    /// Its start and its end.
    pub during: Range<f64>,
}

#[derive(Clone, Copy)]
enum Encoding {
    Svg,
    Png,
}

/// The file of `--plot`, which is checked before the work that it is to show.
pub struct PlotFile(Pending, Encoding);

impl PlotFile {
    /// Checks that `path` can be written, and that its extension names a format.
    pub fn create(path: &Path) -> Result<Self> {
        let encoding = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Encoding::Svg,
            Some("png") => Encoding::Png,
            _ => {
                bail!("--plot: {} names no picture format; end it in .svg or .png", path.display())
            }
        };
        Ok(Self(Pending::create("--plot", path)?, encoding))
    }

    /// Writes the whole file.
    pub fn draw(self, figure: &Figure) -> Result<()> {
        self.0.fill(|out| Ok(out.write_all(&figure.render(self.1)?)?))
    }
}

impl Figure {
    /// The bytes of its file.
    fn render(&self, encoding: Encoding) -> Result<Vec<u8>> {
        register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| anyhow!("the built-in font is damaged"))?;
        let size @ (width, height) =
            (WIDTH, TITLE_HEIGHT + PANEL_HEIGHT * self.panels.len() as u32);
        match encoding {
            Encoding::Svg => {
                let mut text = String::new();
                draw::figure(self, SVGBackend::with_string(&mut text, size))?;
                Ok(text.into_bytes())
            }
            Encoding::Png => {
                let (mut pixels, mut file) = (vec![0; (3 * width * height) as usize], Vec::new());
                draw::figure(self, BitMapBackend::with_buffer(&mut pixels, size))?;
                let mut encoder = png::Encoder::new(&mut file, width, height);
                encoder.set_color(png::ColorType::Rgb);
                encoder.write_header()?.write_image_data(&pixels)?;
                Ok(file)
            }
        }
    }
}
