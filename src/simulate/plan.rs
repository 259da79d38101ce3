//! The floor plan: a grid of squares, and rays cast across it.

use std::collections::HashSet;

use fastrand::Rng;

/// The side of a square in metres.
pub(super) const SQUARE: f64 = 0.5;
/// The squares kept clear on each side of the route.
const LANE: i32 = 2;

/// What stands on a square.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cell {
    Open,
    Wall,
    /// Round, and as tall as a wall.
    Pillar,
    /// Low enough for the camera to see over.
    Furniture,
}

/// Where a ray enters something solid.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hit {
    pub cell: Cell,
    pub square: [i32; 2],
    pub point: [f64; 2],
    pub normal: [f64; 2],
    /// The distance from the ray's origin to `point`, as a multiple of the length of its direction vector.
    pub distance: f64,
    /// The same, to where the ray leaves the square.
    pub exit: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    side: i32,
    cells: Vec<Cell>,
    /// The squares from one room's centre to the next.
    pitch: i32,
}

pub(super) fn square_of(point: [f64; 2]) -> [i32; 2] {
    point.map(|metres| (metres / SQUARE) as i32)
}

impl Plan {
    /// A plan, and the centres of its rooms in the order of the loop.
    pub fn generate(length: f64, rng: &mut Rng) -> (Self, Vec<[f64; 2]>) {
        let count = 2 * ((length / 14.0).round() as usize).max(2);
        // Rounding the corners shortens a lap by about a twentieth.
        let pitch = (1.05 * length / count as f64 / SQUARE).round() as i32;
        let ring = grow_ring(count, rng);
        let low = [0, 1].map(|axis| ring.iter().map(|room| room[axis]).min().unwrap_or(0));
        let rooms: Vec<_> = ring.iter().map(|room| [0, 1].map(|a| (room[a] - low[a] + 1) * pitch)).collect();
        let side = rooms.iter().flatten().max().unwrap_or(&0) + pitch;
        let mut plan = Self { side, cells: vec![Cell::Wall; (side * side) as usize], pitch };
        for &room in &rooms {
            plan.furnish(room, rng);
        }
        // Corridors are cleared last, so that no pillar or furniture blocks the route.
        for (from, to) in rooms.iter().zip(rooms.iter().cycle().skip(1)) {
            let low = [0, 1].map(|a| from[a].min(to[a]) - LANE - i32::from(rng.u8(..4) == 0));
            plan.fill(low, [0, 1].map(|a| from[a].max(to[a]) + LANE), Cell::Open);
        }
        (plan, rooms.iter().map(|room| room.map(|squares| f64::from(squares) * SQUARE)).collect())
    }

    /// Makes a room from two overlapping rectangles, which gives it alcoves, and places pillars and furniture
    /// in it at random.
    fn furnish(&mut self, centre: [i32; 2], rng: &mut Rng) {
        for _ in 0..2 {
            let low = centre.map(|middle| middle - rng.i32(1..self.pitch / 2));
            let high = centre.map(|middle| middle + rng.i32(1..self.pitch / 2));
            self.fill(low, high, Cell::Open);
            for _ in 0..rng.u8(2..6) {
                let at = [0, 1].map(|a| rng.i32(low[a]..high[a]));
                let (cell, longest) = if rng.u8(..3) == 0 { (Cell::Pillar, 1) } else { (Cell::Furniture, 3) };
                self.fill(at, [0, 1].map(|a| high[a].min(at[a] + rng.i32(1..=longest))), cell);
            }
        }
    }

    /// The column and row of the room that a square belongs to.
    pub fn room(&self, square: [i32; 2]) -> [i32; 2] {
        square.map(|squares| (squares + self.pitch / 2) / self.pitch)
    }

    /// Guts a room and scatters partitions in it, clear of the route. `to_route` gives a point's distance from that.
    pub fn rebuild(&mut self, room: [i32; 2], to_route: impl Fn([f64; 2]) -> f64, rng: &mut Rng) {
        let [columns, rows] =
            room.map(|at| at * self.pitch - self.pitch / 2 + 1..at * self.pitch + self.pitch / 2);
        for [x, y] in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            let is_clear =
                to_route([x, y].map(|it| (f64::from(it) + 0.5) * SQUARE)) < f64::from(LANE) * SQUARE;
            self.fill(
                [x, y],
                [x + 1, y + 1],
                if is_clear || rng.u8(..4) > 0 { Cell::Open } else { Cell::Wall },
            );
        }
    }

    fn fill(&mut self, low: [i32; 2], high: [i32; 2], cell: Cell) {
        for row in (low[1]..high[1]).map(|y| y * self.side) {
            self.cells[(row + low[0]) as usize..(row + high[0]) as usize].fill(cell);
        }
    }

    pub fn cell(&self, [x, y]: [i32; 2]) -> Cell {
        let inside = (0..self.side).contains(&x) && (0..self.side).contains(&y);
        if inside { self.cells[(y * self.side + x) as usize] } else { Cell::Wall }
    }

    /// Everything solid along a ray, nearest first. It visits only the squares within `reach`.
    pub fn cast(&self, from: [f64; 2], direction: [f64; 2], reach: f64) -> impl Iterator<Item = Hit> {
        let mut square = square_of(from);
        let stride = direction.map(|part| SQUARE / part.abs());
        let mut crossing = [0, 1].map(|a| {
            let edge = f64::from(square[a] + i32::from(direction[a] > 0.0)) * SQUARE;
            if direction[a] == 0.0 { f64::INFINITY } else { (edge - from[a]) / direction[a] }
        });
        std::iter::from_fn(move || {
            loop {
                let axis = usize::from(crossing[1] < crossing[0]);
                let mut distance = crossing[axis];
                if distance > reach {
                    return None;
                }
                crossing[axis] += stride[axis];
                square[axis] += direction[axis].signum() as i32;
                let (cell, mut normal) = (self.cell(square), [0.0; 2]);
                normal[axis] = -direction[axis].signum();
                match cell {
                    Cell::Open => continue,
                    Cell::Pillar => match intersect_pillar(square, from, direction) {
                        Some(met) => (distance, normal) = met,
                        None => continue,
                    },
                    Cell::Wall | Cell::Furniture => {}
                }
                let point = [0, 1].map(|a| from[a] + distance * direction[a]);
                return Some(Hit {
                    cell,
                    square,
                    point,
                    normal,
                    distance,
                    exit: crossing[0].min(crossing[1]),
                });
            }
        })
    }
}

pub(super) fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

/// The distance and normal at which a ray meets the pillar on a square.
fn intersect_pillar(square: [i32; 2], from: [f64; 2], direction: [f64; 2]) -> Option<(f64, [f64; 2])> {
    const RADIUS: f64 = 0.4 * SQUARE;
    let offset = [0, 1].map(|a| from[a] - (f64::from(square[a]) + 0.5) * SQUARE);
    let (a, b) = (dot(direction, direction), dot(offset, direction));
    let discriminant = b * b - a * (dot(offset, offset) - RADIUS * RADIUS);
    (discriminant >= 0.0).then(|| {
        let distance = (-b - discriminant.sqrt()) / a;
        (distance, [0, 1].map(|a| (offset[a] + distance * direction[a]) / RADIUS))
    })
}

/// A closed path over `count` lattice points, grown from a square by pushing straight stretches sideways.
fn grow_ring(count: usize, rng: &mut Rng) -> Vec<[i32; 2]> {
    let mut ring = vec![[0, 0], [1, 0], [1, 1], [0, 1]];
    let mut taken: HashSet<_> = ring.iter().copied().collect();
    while ring.len() < count {
        let start = rng.usize(..ring.len());
        ring.rotate_left(start);
        let step = |i: usize| [ring[i + 1][0] - ring[i][0], ring[i + 1][1] - ring[i][1]];
        let end = (1..3).find(|&i| step(i) != step(0)).unwrap_or(3);
        let [dx, dy] = step(0);
        let pushed: Vec<_> = ring[..=end].iter().map(|[x, y]| [x + dy, y - dx]).collect();
        if pushed.iter().all(|point| !taken.contains(point)) {
            taken.extend(&pushed);
            for left in ring.splice(1..end, pushed) {
                taken.remove(&left);
            }
        }
    }
    ring
}
