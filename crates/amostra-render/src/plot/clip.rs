//! What of a line lies within a panel's frame.

use super::canvas::Point;

/// Rounding must not put a value that is at a limit beyond it.
const SLACK: f64 = 0.01;

pub fn is_within(point: &Point, [first, last]: [Point; 2]) -> bool {
    (0..2).all(|along| (first[along] - SLACK..=last[along] + SLACK).contains(&point[along]))
}

/// The unbroken pieces of a line that lie within the corners.
pub fn line(points: &[Point], corners: [Point; 2]) -> Vec<Vec<Point>> {
    if let [alone] = points {
        return is_within(alone, corners).then(|| vec![*alone]).into_iter().collect();
    }
    let mut pieces: Vec<Vec<Point>> = Vec::new();
    for [from, to] in points.windows(2).filter_map(|ends| segment([ends[0], ends[1]], corners)) {
        match pieces.last_mut() {
            Some(piece) if piece.last() == Some(&from) => piece.push(to),
            _ => pieces.push(vec![from, to]),
        }
    }
    pieces
}

/// The part of a segment within the corners: each side cuts the range of the segment's parameter.
pub fn segment(ends @ [from, to]: [Point; 2], corners: [Point; 2]) -> Option<[Point; 2]> {
    if !ends.as_flattened().iter().all(|value| value.is_finite()) {
        return None;
    }
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for along in 0..2 {
        let sides = [corners[0][along] - SLACK, corners[1][along] + SLACK];
        // Infinite if the segment runs along this side.
        let [a, b] = sides.map(|side| (side - from[along]) / (to[along] - from[along]));
        (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
    }
    let at = |share: f64| [0, 1].map(|along| from[along] + share * (to[along] - from[along]));
    (enter <= leave).then(|| [at(enter), if leave == 1.0 { to } else { at(leave) }])
}
