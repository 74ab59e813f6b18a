//! A chart's page, which is filled from the top: titles, legend, plots and notes.

use super::canvas::{Canvas, Stroke};
use super::caption::Caption;
use super::font::Font;
use super::palette::GRID;
use super::svg::{Paper, Svg};
use crate::{Chart, OutputError, printable};
use limiter_sim::{ChartSize, Scenario};

const PAGE_WIDTH: f64 = 1080.0;
/// A slide is a smaller page shown larger, on which the text is 16 points and more.
const SLIDE: (f64, f64) = (800.0, 450.0);
const MARGIN: f64 = 28.0;
pub(super) const RULE_ROOM: f64 = 8.0;
/// Under the last thing on a slide.
const SLIDE_MARGIN: f64 = 10.0;

#[derive(Clone)]
pub(crate) struct Frame {
    pub canvas: Canvas,
    pub(super) name: String,
    pub(super) title: String,
    size: ChartSize,
    notes: Vec<String>,
    /// What a slide keeps free for them.
    pub(super) foot: f64,
    /// Where the next thing goes.
    pub(super) top: f64,
}

impl Frame {
    pub(crate) const LEFT: f64 = MARGIN;

    /// Starts the chart whose files are called `name`, with a title that says what it shows.
    pub(crate) fn new(name: impl Into<String>, title: &str, scenario: &Scenario) -> Self {
        let mut frame = Self {
            canvas: Canvas::default(),
            name: name.into(),
            title: printable(title),
            size: scenario.chart.size,
            notes: Vec::new(),
            foot: 0.0,
            top: 0.0,
        };
        frame.take(if frame.is_slide() { 14.0 } else { 20.0 });
        frame.write(&Caption::new(title, Font::TITLE));
        if !frame.is_slide() {
            frame.write(&Caption::new(&scenario.title, Font::SUBTITLE));
            let description = scenario.description.iter().flat_map(|text| text.split_whitespace());
            frame.write(&Caption::new(Vec::from_iter(description).join(" "), Font::SMALL));
        }
        let assignments = scenario.file.assignments();
        if !assignments.is_empty() {
            frame.write(&Caption::new(format!("Run with {}", assignments.join("; ")), Font::BODY));
        }
        frame.take(if frame.is_slide() { 4.0 } else { 10.0 });
        frame
    }

    pub(crate) fn is_slide(&self) -> bool {
        self.size == ChartSize::Slide
    }

    pub(crate) fn right(&self) -> f64 {
        (if self.is_slide() { SLIDE.0 } else { PAGE_WIDTH }) - MARGIN
    }

    /// On a slide, the height that fills it for each of so many rows, when other things take `besides` in all.
    pub(super) fn height_to_fill(&self, rows: usize, besides: f64) -> Option<f64> {
        self.is_slide().then(|| ((self.room_on_slide() - besides) / rows.max(1) as f64).floor())
    }

    pub(super) fn room_on_slide(&self) -> f64 {
        SLIDE.1 - SLIDE_MARGIN - self.foot - self.top
    }

    /// Takes a strip of the page, and gives its top.
    pub(crate) fn take(&mut self, height: f64) -> f64 {
        self.top += height;
        self.top - height
    }

    pub(crate) fn write(&mut self, caption: &Caption) {
        let block = caption.lay_out(self.right() - Self::LEFT);
        let top = self.take(block.height);
        self.canvas.block((Self::LEFT, top), &block);
    }

    /// Sets what follows apart with a line across the page.
    pub(crate) fn rule(&mut self) {
        let y = self.take(RULE_ROOM) + 1.0;
        self.canvas.line([(Self::LEFT, y), (self.right(), y)], Stroke::solid(GRID, 1.0));
    }

    /// Adds a sentence to the foot of the chart.
    pub(crate) fn note(&mut self, sentence: impl Into<String>) {
        self.notes.push(sentence.into());
    }

    /// A note on how to read the chart, which a slide leaves to its speaker.
    pub(crate) fn hint(&mut self, sentence: impl Into<String>) {
        if !self.is_slide() {
            self.note(sentence);
        }
    }

    pub(crate) fn finish(mut self) -> Result<Chart, OutputError> {
        self.write_notes();
        let svg = Svg::draw(&self.canvas, self.paper())?;
        Ok(Chart {
            svg: svg.document(&self.title, &self.canvas.tooltips),
            drawing: svg,
            name: self.name,
            title: self.title,
        })
    }

    fn write_notes(&mut self) {
        if !self.is_slide() && !self.notes.is_empty() {
            self.take(8.0);
        }
        self.paragraphs().iter().for_each(|paragraph| self.write(paragraph));
    }

    fn paragraphs(&self) -> Vec<Caption> {
        let paragraphs = self.notes.chunks(if self.is_slide() { 3 } else { 1 });
        paragraphs.map(|notes| Caption::new(notes.join(" "), Font::SMALL)).collect()
    }

    pub(super) fn height_of_notes(&self) -> f64 {
        self.paragraphs().iter().map(|paragraph| paragraph.lay_out(self.right() - Self::LEFT).height).sum()
    }

    fn paper(&self) -> Paper {
        if !self.is_slide() {
            // An even height is a whole number of the PNG's pixels.
            return Paper { size: (PAGE_WIDTH, 2.0 * (self.top / 2.0).ceil() + 18.0), inset: 0.0, png_scale: 1.5 };
        }
        // What cannot be parted makes the slide larger, and so the text smaller, but is never cut.
        let ninths = ((self.top + SLIDE_MARGIN).max(SLIDE.1) / 9.0).ceil();
        let width = 16.0 * ninths;
        Paper { size: (width, 9.0 * ninths), inset: (width - SLIDE.0) / 2.0, png_scale: 1920.0 / width }
    }
}
