//! Fewer shapes that look the same, so that a plot's size does not grow with the data.

use super::canvas::Point;

/// Points gathered on a grid of square cells.
pub struct Crowd {
    /// One of the points in each occupied cell, with their number. Their mean would lie near the
    /// middle of the cell, and so show the grid.
    pub cells: Vec<(Point, u32)>,
    /// The side of a cell, in pixels.
    pub side: f64,
}

/// Gathers points on the finest grid that leaves at most `most` cells. A lone point keeps its place.
pub fn crowd(points: impl Iterator<Item = Point>, corners: [Point; 2], most: usize) -> Crowd {
    let finest = gather(points.map(|point| (point, 1)), corners, 1.0);
    let mut crowd = Crowd { cells: finest.clone(), side: 1.0 };
    while crowd.cells.len() > most.max(1) {
        crowd.side += (crowd.side / 4.0).floor().max(1.0);
        crowd.cells = gather(finest.iter().copied(), corners, crowd.side);
    }
    crowd
}

fn gather(
    points: impl Iterator<Item = (Point, u32)>,
    [first, last]: [Point; 2],
    side: f64,
) -> Vec<(Point, u32)> {
    let cell = |point: Point| [0, 1].map(|along| ((point[along] - first[along]) / side) as usize);
    let [last_column, last_row] = cell(last);
    // One more than the index in `cells`, so that the grid starts as untouched zero pages.
    let mut grid = vec![0_u32; (last_column + 1) * (last_row + 1)];
    let mut cells: Vec<(Point, u32)> = Vec::new();
    for ((point, count), index) in points.zip(0_u64..) {
        let [column, row] = cell(point);
        let slot = &mut grid[row.min(last_row) * (last_column + 1) + column.min(last_column)];
        if *slot == 0 {
            cells.push((point, 0));
            *slot = cells.len() as u32;
        }
        let (chosen, total) = &mut cells[*slot as usize - 1];
        *total += count;
        // Each point of a cell has the same chance, in whatever order they come.
        let scrambled = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let draw = (scrambled ^ scrambled >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32;
        if (draw * u64::from(*total)) >> 32 < u64::from(count) {
            *chosen = point;
        }
    }
    cells
}

/// A line with at most four points in each pixel along one axis: the first, the last and the
/// extremes. It covers the same pixels as the whole line.
pub fn line(points: &[Point], along: usize) -> Vec<Point> {
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| a[along] as i32 == b[along] as i32) {
        let across = |a: &usize, b: &usize| run[*a][1 - along].total_cmp(&run[*b][1 - along]);
        let extremes = [(0..run.len()).min_by(across), (0..run.len()).max_by(across)];
        let mut indices: Vec<usize> = extremes.into_iter().flatten().collect();
        indices.extend([0, run.len() - 1]);
        indices.sort_unstable();
        indices.dedup();
        kept.extend(indices.into_iter().map(|index| run[index]));
    }
    kept
}

/// Rectangles, each by two opposite corners, with those that start in the same pixel along one
/// axis merged into the rectangle around them.
pub fn bars(bars: &[[Point; 2]], along: usize) -> Vec<[Point; 2]> {
    let around = |run: &[[Point; 2]]| {
        [f64::min, f64::max].map(|end| {
            [0, 1].map(|axis| run.as_flattened().iter().map(|p| p[axis]).fold(f64::NAN, end))
        })
    };
    bars.chunk_by(|a, b| a[0][along] as i32 == b[0][along] as i32).map(around).collect()
}
