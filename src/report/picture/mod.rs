//! Pictures of one frame: its points, and which of them raised or lowered a landmark's score.

mod canvas;
mod panel;
mod plan;
mod scene;

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

use canvas::{Canvas, LETTER};
use panel::{AGAINST, FAINT, FOR, MARGIN, PANEL, Panel, WHITE, share};
use scene::Scene;

use crate::boxes::Matched;
use crate::extract::{Error, Points, Stage};
use crate::input::Frame;
use crate::landmarks::Explanation;

const LINE: f32 = 22.0;
const WIDEST_DOT: f32 = 22.0;

/// A drawing of one frame.
#[derive(Debug, Clone)]
pub struct Picture(Canvas);

impl Picture {
    /// The frame's signal, above its points in each view.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn of_points(stage: &Stage, frame: &Frame) -> Result<Self, Error> {
        let (scene, views) = Scene::new(stage, frame)?;
        let mut picture = Self::new();
        let panel = picture.panel(&format!("Signal: {}", scene.name()), scene.size());
        scene.draw(&mut picture.0, panel);
        for (number, view) in views.iter().enumerate() {
            let (count, axes) = (view.iter().count(), view.axes().join(", "));
            let channel = view.channel().map(|it| format!(", channel {it}")).unwrap_or_default();
            let title = format!("View {number}{channel}: {count} points ({axes}); heavier points are larger");
            let panel =
                picture.panel(&title, if view.axes().len() == 2 { [PANEL, 160.0] } else { scene.size() });
            draw_points(&mut picture.0, panel, &scene, view);
        }
        Ok(picture)
    }

    /// The frame, with a dot wherever points raised or lowered the landmark's score.
    ///
    /// # Errors
    /// As [`of_points`](Self::of_points).
    pub fn of_explanation(explanation: &Explanation) -> Result<Self, Error> {
        let (scene, views) = Scene::new(explanation.stage, explanation.frame)?;
        // Contributions at the same position would cover each other, so they are added up and drawn as one
        // dot.
        let mut totals = BTreeMap::new();
        for vote in &explanation.contributions {
            let spot = scene.locate(&views[vote.view], vote.cell).map(f32::to_bits);
            *totals.entry((vote.is_present, spot)).or_insert(0.0_f32) += vote.amount;
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let largest = totals.first().map_or(0.0, |(_, total)| total.abs());

        let mut picture = Self::new();
        let (name, score, raw) = (explanation.landmark(), explanation.score(), explanation.raw());
        picture.write(&format!("Score {score:.3}, raw score {raw:.3}, for landmark {name}"));
        if !explanation.boxes.is_empty() {
            picture.boxes(&scene, &explanation.boxes);
        }
        picture.legend(largest);
        for (present, title) in [(true, "Points"), (false, "Points expected but absent")] {
            let mut dots = totals.iter().filter(|((is_present, _), _)| *is_present == present).peekable();
            if !present && dots.peek().is_none() {
                continue;
            }
            let panel = picture.panel(&format!("{title}, on {}", scene.name()), scene.size());
            scene.draw(&mut picture.0, panel);
            for &((_, spot), total) in dots {
                let width = WIDEST_DOT * (total.abs() / largest).sqrt();
                if width >= 1.5 {
                    let at = panel.at(spot.map(|bits| f32::from_bits(bits).clamp(0.0, 1.0)));
                    picture.0.dot(at, width + 1.5, WHITE);
                    picture.0.dot(at, width, if total > 0.0 { FOR } else { AGAINST });
                }
            }
        }
        Ok(picture)
    }

    /// The bytes of a PNG file.
    ///
    /// # Errors
    /// If the encoder fails.
    pub fn png(&self) -> std::io::Result<Vec<u8>> {
        self.0.png()
    }

    /// The text of a self-contained SVG file.
    ///
    /// # Errors
    /// If the encoder of a camera's image fails.
    pub fn svg(&self) -> std::io::Result<String> {
        self.0.svg()
    }

    fn new() -> Self {
        let mut canvas = Canvas::default();
        canvas.height = MARGIN / 2.0;
        Self(canvas)
    }

    fn write(&mut self, text: &str) {
        self.0.text([MARGIN, self.0.height], text);
        self.0.height += LINE;
    }

    fn boxes(&mut self, scene: &Scene, boxes: &[Matched]) {
        let panel = self.panel(
            "Boxes that matched, larger if they add more, with a line from where each was",
            scene.size(),
        );
        scene.draw(&mut self.0, panel);
        let amount = |it: &Matched| it.amounts[0] + it.amounts[1];
        let largest = boxes.iter().map(amount).fold(0.0, f32::max);
        for it in boxes.iter().filter(|it| amount(it) > largest / 8.0) {
            let [from, [x, y]] =
                [it.from, it.to].map(|spot| panel.at(spot.map(|share| share.clamp(0.0, 1.0))));
            let half = 0.8 * WIDEST_DOT * (amount(it) / largest).sqrt();
            let corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]
                .map(|[a, b]| [x + a as f32 * half, y + b as f32 * half]);
            for (width, colour) in [(4.0, WHITE), (2.0, FOR)] {
                let lines = corners.array_windows().copied().chain([[from, [x, y]]]);
                lines.for_each(|[from, to]| self.0.line(from, to, width, colour));
            }
        }
    }

    fn legend(&mut self, largest: f32) {
        let (mut x, y) = (MARGIN, self.0.height + 4.0);
        for (colour, text) in
            [(FOR, format!("for, +{largest:.4}")), (AGAINST, format!("against, -{largest:.4}"))]
        {
            self.0.dot([x + WIDEST_DOT / 2.0, y + 8.0], WIDEST_DOT, colour);
            self.0.text([x + WIDEST_DOT + LETTER, y], &text);
            x += WIDEST_DOT + LETTER * (text.len() + 4) as f32;
        }
        self.0.text([x, y], "A dot's area is what it adds to the raw score.");
        self.0.height += LINE + 14.0;
    }

    /// Adds an outlined panel with a title at the bottom of the page, and leaves one line under it for
    /// labels.
    fn panel(&mut self, title: &str, size: [f32; 2]) -> Panel {
        self.write(title);
        let panel = Panel { corner: [MARGIN, self.0.height], size };
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]].map(|it| panel.at(it));
        corners.windows(2).for_each(|side| self.0.line(side[0], side[1], 1.0, FAINT));
        self.0.height += size[1] + LINE + 8.0;
        panel
    }
}

/// A view with two axes is drawn as a chart, with the derivative on the vertical axis. A view with three axes
/// is drawn in the frame's own layout, with each point at its position in the image or scan.
fn draw_points(canvas: &mut Canvas, panel: Panel, scene: &Scene, view: &Points) {
    let (axes, sizes) = (view.axes(), view.sizes());
    let (last, heaviest) = (axes.len() - 1, view.weights().iter().copied().fold(0.0, f32::max));
    if last == 1 {
        canvas.line(panel.at([0.0, 0.5]), panel.at([1.0, 0.5]), 1.0, FAINT);
        panel.label_ends(canvas, &format!("{} 1", axes[0]), &sizes[0].to_string());
    }
    for (cell, weight) in view.weights().iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        let (size, level) = (weight / heaviest, share(view, cell, last));
        let turns = (cell % sizes[last]) as f32 / sizes[last] as f32;
        // Draws a line from `back` to `ahead` pixels from a position, in the direction `angle`, which is
        // clockwise from the right.
        let mut stroke = |shares: [f32; 2], angle: f32, back: f32, ahead: f32| {
            let ([x, y], (sin, cos)) = (panel.at(shares), angle.sin_cos());
            canvas.line(
                [x + back * cos, y + back * sin],
                [x + ahead * cos, y + ahead * sin],
                0.5 + 1.5 * size,
                FOR,
            );
        };
        let [wide, high] = [panel.size[0] / sizes[1] as f32, panel.size[1] / sizes[0] as f32];
        let arm = 0.55 * wide.min(high) * size;
        match (scene, axes[last]) {
            (Scene::Photo(_), "orientation") => {
                stroke(scene.locate(view, cell), turns * PI + FRAC_PI_2, -arm, arm)
            }
            (Scene::Photo(_), "direction") => stroke(scene.locate(view, cell), turns * TAU, 0.0, arm),
            (Scene::Photo(_), _) => {
                let [x, y] = scene.locate(view, cell);
                stroke([x + 0.8 * (level - 0.5) / sizes[1] as f32, y], FRAC_PI_2, -0.8 * arm, 0.8 * arm);
            }
            (Scene::Plan(plan), "direction") => {
                stroke(plan.wall(view, cell), -turns * TAU - FRAC_PI_2, -3.0 - 9.0 * size, 3.0 + 9.0 * size);
            }
            (Scene::Plan(plan), _) if last > 1 => {
                let at = plan.locate(view, cell).map(|share| share.clamp(0.0, 1.0));
                canvas.dot(panel.at(at), 1.5 + 6.5 * size, FOR);
            }
            (Scene::Envelope { .. } | Scene::Plan(_), _) => {
                canvas.dot(panel.at([share(view, cell, 0), 1.0 - level]), 1.5 + 4.5 * size, FOR)
            }
        }
    }
}
