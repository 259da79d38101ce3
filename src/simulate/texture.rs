//! The brightness of surfaces, from 0 to 1. Each surface's pattern comes from a hash of its position, so that
//! different places look different.

/// Hashes a key and a number into a new key.
pub(super) fn mix(key: u64, number: i32) -> u64 {
    let mixed = (key ^ u64::from(number.cast_unsigned())).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9).rotate_left(32)
}

/// A pseudo-random value from `low` to `high`, taken from byte `choice` (0 to 7) of the key.
pub(super) fn choose(key: u64, choice: usize, low: f32, high: f32) -> f32 {
    low + (high - low) / 255.0 * f32::from(key.to_le_bytes()[choice])
}

/// The fractional part of a positive number; much quicker than `f32::fract` on baseline x86-64.
pub(super) fn fraction(number: f32) -> f32 {
    number - number as i32 as f32
}

/// A room's wall covering, `along` metres along it and `up` metres from the floor.
pub(super) fn wall(room: u64, along: f32, up: f32) -> f32 {
    let (tone, size) = (choose(room, 0, 0.5, 0.85), choose(room, 1, 0.2, 0.5));
    let (across, course) = (along / size, up / size);
    tone * match room >> 62 {
        _ if up < 0.12 => 0.4,
        0 => {
            let brick = 0.5 * (across + course as i32 as f32);
            let mortar = fraction(course) < 0.12 || fraction(brick) < 0.06;
            if mortar { 0.62 } else { choose(mix(room, brick as i32 * 16 + course as i32), 0, 0.8, 1.0) }
        }
        1 if fraction(across) < choose(room, 2, 0.2, 0.6) => 0.78,
        2 if up < choose(room, 2, 0.7, 1.3) => 0.5 + 0.2 * f32::from(fraction(across) > 0.15),
        _ => 1.0,
    }
}

/// The door, window, panel or poster of a bay, if it covers the spot `across` metres from the bay's middle.
pub(super) fn fitting(bay: u64, across: f32, up: f32) -> Option<f32> {
    let (kind, tone) = (bay >> 61, choose(bay, 0, 0.15, 0.6));
    let (bottom, top) = match kind {
        0 => (-0.1, 2.05),
        _ => (choose(bay, 1, 0.6, 1.3), choose(bay, 2, 1.7, 2.3)),
    };
    let half_width = if kind == 0 { 0.48 } else { choose(bay, 3, 0.3, 0.68) };
    let margin = (half_width - across.abs()).min(up - bottom).min(top - up);
    if margin < 0.0 {
        return None;
    }
    let (x, y, scale) = (across + 1.0, up, choose(bay, 4, 3.0, 7.0));
    let ink = |number: i32| choose(mix(bay, number), 0, 0.1, 1.0);
    Some(match kind {
        _ if margin < 0.05 => 0.12,
        0 if (across - 0.32).abs().max((up - 1.0).abs()) < 0.04 => 0.95,
        0 => tone + 0.12 * f32::from(margin > 0.2),
        1 if across.abs() < 0.025 || fraction((up - bottom) * scale * 0.5) < 0.08 => 0.2,
        1 => 1.1,
        2 => tone + 0.3 * f32::from(fraction(y * scale) < 0.5),
        3 | 4 => ink((x * scale) as i32 * 32 + (y * scale) as i32),
        5 => ink(((across * across + (y - 0.5 * (bottom + top)).powi(2)).sqrt() * scale * 1.5) as i32),
        _ => ink(((y + 4.0 + x * choose(bay, 5, -1.5, 1.5)) * scale) as i32),
    })
}

/// Chequered tiles, a little uneven.
pub(super) fn floor([x, y]: [f32; 2]) -> f32 {
    let [column, row] = [x as i32, y as i32];
    choose(mix(column as u64 * 4099, row), 0, 0.3, 0.38) + 0.07 * ((column + row) & 1) as f32
}

/// Ceiling tiles, of which a few are lamps.
pub(super) fn ceiling([x, y]: [f32; 2]) -> f32 {
    let margin = fraction(x).min(fraction(y));
    match mix(x as u64 * 4099, y as i32) >> 61 {
        _ if margin < 0.05 => 0.5,
        0 if margin > 0.3 => 1.1,
        _ => 0.62,
    }
}
