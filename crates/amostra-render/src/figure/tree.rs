use super::{Axis, Figure, Layer, Mark};

/// A larger tree cannot be read on one page, so only its top is drawn.
const MOST_LEAVES: usize = 16;
const MOST_LEVELS: usize = 10;
/// In units of the tallest label, which leaves room for the text on an edge.
const LEVEL_HEIGHT: f64 = 1.75;

/// One box of a tree diagram; see [`Figure::tree`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TreeNode {
    /// The index of its parent, which comes before it. The first node is the root, and has none.
    pub parent: Option<usize>,
    /// The text on the edge from its parent, such as `youtube < 142.44`.
    pub edge: String,
    /// The lines of text in its box.
    pub lines: Vec<String>,
    /// Its name in the legend, which colours the box: the predicted class, say. May be empty.
    pub series: String,
}

impl Figure {
    /// A diagram of a tree, with the root at the top and siblings in the order given.
    /// Of a large tree it shows the top levels, and the caption says so.
    pub fn tree(nodes: &[TreeNode]) -> Self {
        let mut figure = Self::new(Axis::hidden(), Axis::hidden());
        if nodes.is_empty() {
            return figure;
        }
        let children = children_that_fit(nodes);
        let mut placed = Vec::new();
        place(0, 0.0, &children, &mut 0.0, &mut placed);
        let mut place_of = vec![[f64::NAN; 2]; nodes.len()];
        placed.iter().for_each(|&(node, at)| place_of[node] = at);

        let (mut edges, mut conditions, mut boxes) = (Vec::new(), Vec::new(), Vec::new());
        for &(index, [x, y]) in &placed {
            let node = &nodes[index];
            if let Some(parent) = node.parent.filter(|&parent| parent < index) {
                let [from_x, from_y] = place_of[parent];
                edges.extend([[from_x, from_y, x, from_y], [x, from_y, x, y]]);
                conditions.push(([x, y + LEVEL_HEIGHT / 2.0], vec![node.edge.clone()]));
            }
            let layer = Layer::from(Mark::Labels(vec![([x, y], node.lines.clone())]));
            boxes.push(Layer { series: Some(node.series.clone()), ..layer });
        }
        if placed.len() < nodes.len() {
            figure.caption = format!("The top {} of {} nodes.", placed.len(), nodes.len());
        }
        figure.series = placed.iter().map(|&(node, _)| nodes[node].series.clone()).collect();
        figure.series.sort();
        figure.layers([Mark::Segments(edges).into(), Mark::Labels(conditions).into()]).layers(boxes)
    }
}

/// The children of each node, opened level by level for as long as the diagram has room.
fn children_that_fit(nodes: &[TreeNode]) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        if let Some(parent) = node.parent.filter(|&parent| parent < index) {
            all[parent].push(index);
        }
    }
    let mut shown = vec![Vec::new(); nodes.len()];
    let (mut level, mut leaves) = (vec![0], 1);
    for _ in 1..MOST_LEVELS {
        for node in std::mem::take(&mut level) {
            let more_leaves = all[node].len().saturating_sub(1);
            if leaves + more_leaves <= MOST_LEAVES {
                leaves += more_leaves;
                level.extend(&all[node]);
                shown[node] = std::mem::take(&mut all[node]);
            }
        }
    }
    shown
}

/// Puts leaves one unit apart and a parent over the middle of its children. Returns the node's x.
fn place(
    node: usize,
    y: f64,
    children: &[Vec<usize>],
    next_leaf: &mut f64,
    placed: &mut Vec<(usize, [f64; 2])>,
) -> f64 {
    let below = children[node]
        .iter()
        .map(|&child| place(child, y - LEVEL_HEIGHT, children, next_leaf, placed));
    let x = match below.collect::<Vec<f64>>()[..] {
        [] => std::mem::replace(next_leaf, *next_leaf + 1.0),
        [only] => only,
        [first, .., last] => first.midpoint(last),
    };
    placed.push((node, [x, y]));
    x
}
