//! Line charts as SVG.

const COLOURS: [&str; 2] = ["#0072b2", "#d55e00"];
const X_PIXELS: [f64; 2] = [60.0, 400.0];
const Y_PIXELS: [f64; 2] = [255.0, 40.0];

/// An axis runs from its first tick to its last.
pub struct Axis {
    title: &'static str,
    ticks: Vec<(f64, String)>,
    scale: fn(f64) -> f64,
}

impl Axis {
    /// From 0 to a round number that is at least `highest`.
    pub fn linear(title: &'static str, highest: f64) -> Self {
        let unit = 10_f64.powf((highest / 5.0).log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|n| 5.0 * n * unit >= highest).unwrap_or(10.0);
        let ticks = (0..=(highest / step).ceil() as u32).map(|n| f64::from(n) * step);
        Self { title, ticks: ticks.map(|at| (at, (at as f32).to_string())).collect(), scale: |at| at }
    }

    /// Logarithmic, with ticks at these powers of `base`.
    pub fn powers(title: &'static str, base: f64, powers: impl Iterator<Item = i32>) -> Self {
        let tick = |n| (base.powi(n), format!("{base}<tspan dy='-5' font-size='9'>{n}</tspan>"));
        Self { title, ticks: powers.map(tick).collect(), scale: f64::ln }
    }

    fn pixel(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        let [first, last, value] =
            [self.ticks[0].0, self.ticks[self.ticks.len() - 1].0, value].map(self.scale);
        from + (to - from) * (value - first) / (last - first)
    }
}

/// A name, and points.
pub type Line = (String, Vec<(f64, f64)>);

/// The least and greatest height of any point.
pub fn range(lines: &[Line]) -> (f64, f64) {
    let heights = lines.iter().flat_map(|(_, points)| points).map(|point| point.1);
    heights.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)))
}

/// The first two lines are solid, and the next two are dashed in the same colours.
pub fn chart(title: &str, x: &Axis, y: &Axis, lines: &[Line]) -> String {
    let ([left, right], [bottom, top]) = (X_PIXELS, Y_PIXELS);
    let text = |x: f64, y: f64, anchor: &str, words: &str| {
        format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}'>{words}</text>\n")
    };
    let mut svg =
        "<svg xmlns='http://www.w3.org/2000/svg' width='580' height='300' font-family='sans-serif' \
                   font-size='12'>\n<rect width='580' height='300' fill='white'/>\n"
            .to_owned();
    svg += &format!("<text x='{left}' y='22' font-weight='bold'>{title}</text>\n");
    svg += &text((left + right) / 2.0, 292.0, "middle", x.title);
    svg +=
        &format!("<g transform='rotate(-90)'>{}</g>\n", text(-(top + bottom) / 2.0, 16.0, "middle", y.title));
    for (at, label) in &x.ticks {
        svg += &text(x.pixel(*at, X_PIXELS), bottom + 19.0, "middle", label);
    }
    for (at, label) in &y.ticks {
        let at = y.pixel(*at, Y_PIXELS);
        svg += &format!("<path d='M{left} {at:.0}H{right}' stroke='#ddd'/>\n");
        svg += &text(left - 6.0, at + 4.0, "end", label);
    }
    for (index, (name, points)) in lines.iter().enumerate() {
        let place =
            |&(a, b): &(f64, f64)| format!("{:.1},{:.1} ", x.pixel(a, X_PIXELS), y.pixel(b, Y_PIXELS));
        let (path, key) = (points.iter().map(place).collect::<String>(), top + 20.0 * index as f64);
        let (colour, dashes) = (COLOURS[index % 2], if index < 2 { "none" } else { "5 4" });
        svg += &format!(
            "<path d='M{path}M{},{key}h24' fill='none' stroke='{colour}' stroke-width='2' stroke-dasharray='{dashes}'/>\n",
            right + 14.0
        );
        svg += &text(right + 44.0, key + 4.0, "start", name);
    }
    svg + "</svg>\n"
}
