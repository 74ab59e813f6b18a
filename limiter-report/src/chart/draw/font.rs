//! Text: its styles, its measure, and how it is made to fit.

use super::palette::{self, Colour};
use crate::printable;
use plotters::style::{FontDesc, FontFamily, FontStyle, register_font};
use std::sync::Once;

pub(super) const FAMILY: &str = "DejaVu Sans";
/// plotters measures by the height of a line, which is this many ems in DejaVu Sans.
const LINE_IN_EMS: f64 = 1.164;
/// More than any chart has room for.
const MOST_CHARS: usize = 600;

#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub size: f64,
    pub is_bold: bool,
    pub colour: Colour,
}

impl Font {
    pub(crate) const TITLE: Self = Self { size: 21.0, ..Self::BOLD };
    pub(crate) const SUBTITLE: Self = Self { size: 16.0, ..Self::BODY };
    pub(crate) const BOLD: Self = Self { is_bold: true, ..Self::BODY };
    pub(crate) const BODY: Self = Self { size: 13.5, is_bold: false, colour: palette::INK };
    pub(crate) const SMALL: Self = Self { size: 12.5, is_bold: false, colour: palette::MUTED };

    pub(crate) fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub(crate) fn line_height(self) -> f64 {
        (self.size * 1.36).round()
    }

    pub(super) fn at_size(self, size: f64) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            // A face that failed to load would fail the drawing, which is reported.
            let _ = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
            let _ = register_font(FAMILY, FontStyle::Bold, dejavu::sans::bold());
        });
        FontDesc::new(FontFamily::Name(FAMILY), size, if self.is_bold { FontStyle::Bold } else { FontStyle::Normal })
    }

    pub(crate) fn width(self, text: &str) -> f64 {
        let hundredths = self.at_size(100.0 * LINE_IN_EMS).box_size(text).map_or(0, |(width, _)| width);
        // The font lacks East Asian scripts, which a browser draws wider than the box that stands in for them.
        let wide = text.chars().filter(|&c| c >= '\u{2e80}').count();
        self.size * (f64::from(hundredths) / 100.0 + 0.45 * wide as f64)
    }

    /// Printable text on one line, less its middle if it is too wide, as names tend to differ at their ends.
    pub(crate) fn elide(self, text: &str, width: f64) -> String {
        let chars = printable_chars(text);
        let keeping = |kept: usize| match kept < chars.len() {
            true => chars[..kept.div_ceil(2)].iter().chain(&['…']).chain(&chars[chars.len() - kept / 2..]).collect(),
            false => String::from_iter(&chars),
        };
        keeping(most_that_fit(chars.len(), |kept| self.width(&keeping(kept)) <= width))
    }

    /// Printable text on at most so many lines, the last of which is elided.
    pub(crate) fn wrap(self, text: &str, width: f64, most_lines: usize) -> Vec<String> {
        let (chars, mut lines) = (printable_chars(text), Vec::new());
        let mut rest = &chars[..];
        while lines.len() + 1 < most_lines {
            let fit = most_that_fit(rest.len(), |count| self.width(&String::from_iter(&rest[..count])) <= width).max(1);
            if fit >= rest.len() {
                break;
            }
            let spaces = || (0..=fit).rev().filter(|&at| rest[at] == ' ');
            let at_space = spaces().find(|&at| !is_in_bound(rest, at)).or(spaces().next()).map(|at| (at, at + 1));
            let at_hyphen = rest[..fit].iter().rposition(|&c| c == '-').map(|at| (at + 1, at + 1));
            let (end, next) = at_space.or(at_hyphen).unwrap_or((fit, fit));
            lines.push(String::from_iter(&rest[..end]));
            rest = &rest[next..];
        }
        if !rest.is_empty() {
            lines.push(self.elide(&String::from_iter(rest), width));
        }
        lines
    }
}

/// Whether a space is beside a comparison, as in `rejected <= 8%`.
fn is_in_bound(text: &[char], space: usize) -> bool {
    text.iter().skip(space.saturating_sub(1)).take(3).any(|c| matches!(c, '<' | '=' | '>'))
}

fn printable_chars(text: &str) -> Vec<char> {
    let mut chars: Vec<_> = printable(text.trim()).chars().collect();
    if chars.len() > MOST_CHARS {
        chars.splice(MOST_CHARS / 2..chars.len() - MOST_CHARS / 2, ['…']);
    }
    chars
}

fn most_that_fit(all: usize, fits: impl Fn(usize) -> bool) -> usize {
    if fits(all) { all } else { Vec::from_iter(1..all).partition_point(|&count| fits(count)) }
}
