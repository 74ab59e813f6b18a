//! What every chart is made of. Lengths are in pixels of the SVG, from its top left corner.

mod axis;
mod bars;
mod canvas;
mod caption;
mod clock;
mod font;
mod frame;
mod legend;
pub(super) mod palette;
mod parts;
mod plot;
pub(super) mod png;
mod shares;
mod svg;

pub(super) use axis::Axis;
pub(super) use bars::{Bar, Bars};
pub(super) use canvas::{Align, Canvas, Point, Rect, Stroke};
pub(super) use caption::Caption;
pub(super) use font::Font;
pub(super) use frame::Frame;
pub(super) use legend::Swatch;
pub(super) use plot::{Panel, Plot};
pub(super) use shares::Shares;
pub(super) use svg::Svg;
