//! An approximate Cholesky factor of a graph's Laplacian, after Kyng and Sachdeva (2016).
//!
//! Eliminating a node joins all its neighbours to each other. In place of that clique goes a random
//! tree with the same expected weights, so the graph never gains edges. Nodes of few edges go
//! first, which is exact on the chains and trees that make a panel badly connected.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::RngExt;
use stat_math::random::{FastStream, fast_stream};
use stat_types::{Cancelled, Progress};

use super::passes::{Lanes, plus};

/// A neighbour, and the weight of the edge to it.
type Edge = (u32, f64);

pub(super) struct Graph {
    /// Edges to nodes that have been eliminated stay until their owner is.
    edges: Vec<Vec<Edge>>,
    degrees: Vec<u32>,
    /// Its seed is fixed: the draws change only how fast the solution is reached.
    rng: FastStream,
    running: Vec<f64>,
}

#[derive(Debug)]
pub(super) struct Elimination {
    pivots: Vec<Pivot>,
    /// Each pivot's neighbours, with their shares of its weight.
    shares: Vec<Edge>,
}

#[derive(Debug)]
struct Pivot {
    node: usize,
    /// Zero for the last node of a connected set, whose effect is taken as zero.
    per_weight: f64,
    shares: std::ops::Range<usize>,
}

impl Graph {
    pub fn new(nodes: usize) -> Self {
        Self {
            edges: vec![Vec::new(); nodes],
            degrees: vec![0; nodes],
            rng: fast_stream(0.into(), 0),
            running: Vec::new(),
        }
    }

    /// Adds the edges that eliminating the centre of this star leaves, and gives the star's weight.
    /// Its parallel edges are merged.
    pub fn join(&mut self, star: &mut Vec<Edge>) -> f64 {
        star.sort_by_key(|&(node, _)| node);
        star.dedup_by(|next, kept| {
            let is_parallel = next.0 == kept.0;
            if is_parallel {
                kept.1 += next.1;
            }
            is_parallel
        });
        star.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut total = 0.0;
        self.running.clear();
        for (_, weight) in star.iter() {
            total += weight;
            self.running.push(total);
        }
        // Each neighbour is tied to a heavier one, drawn in proportion to its weight.
        for (at, &(node, weight)) in star.iter().enumerate().skip(1) {
            let heavier = self.running[at - 1];
            let drawn = heavier * self.rng.random::<f64>();
            let (other, _) = star[self.running[..at - 1].partition_point(|&sum| sum <= drawn)];
            for (from, to) in [(node, other), (other, node)] {
                self.add_edge(from as usize, (to, weight * (heavier / total)));
            }
        }
        total
    }

    /// Merges with a recent parallel edge, which keeps the lists of a factor of few levels short.
    fn add_edge(&mut self, from: usize, (to, weight): Edge) {
        const RECENT: usize = 16;
        match self.edges[from].iter_mut().rev().take(RECENT).find(|edge| edge.0 == to) {
            Some(edge) => edge.1 += weight,
            None => {
                self.edges[from].push((to, weight));
                self.degrees[from] += 1;
            }
        }
    }

    pub fn eliminate(mut self, progress: &Progress) -> Result<Elimination, Cancelled> {
        let mut queue: BinaryHeap<_> = self.degrees.iter().copied().zip(0..).map(Reverse).collect();
        let mut is_left = vec![true; self.edges.len()];
        let (mut pivots, mut shares) = (Vec::new(), Vec::new());
        while let Some(Reverse((degree, node))) = queue.pop() {
            if !is_left[node] || degree != self.degrees[node] {
                continue;
            }
            if pivots.len() % 4096 == 0 {
                progress.check()?;
            }
            is_left[node] = false;
            let mut star = std::mem::take(&mut self.edges[node]);
            star.retain(|&(other, _)| is_left[other as usize]);
            let total = self.join(&mut star);
            let first = shares.len();
            for &(other, weight) in &star {
                let degree = &mut self.degrees[other as usize];
                *degree = degree.saturating_sub(1);
                queue.push(Reverse((*degree, other as usize)));
                shares.push((other, weight / total));
            }
            let per_weight = if total > 0.0 { total.recip() } else { 0.0 };
            pivots.push(Pivot { node, per_weight, shares: first..shares.len() });
        }
        Ok(Elimination { pivots, shares })
    }
}

impl Elimination {
    pub fn solve(&self, values: &mut [Lanes]) {
        for pivot in &self.pivots {
            let own = values[pivot.node];
            for &(other, share) in &self.shares[pivot.shares.clone()] {
                values[other as usize] = plus(values[other as usize], share, own);
            }
        }
        for pivot in self.pivots.iter().rev() {
            let mut own = values[pivot.node].map(|value| value * pivot.per_weight);
            for &(other, share) in &self.shares[pivot.shares.clone()] {
                own = plus(own, share, values[other as usize]);
            }
            values[pivot.node] = own;
        }
    }
}
