//! Computes arithmetic and logic a block of rows at a time, on every core, so that what passes
//! between the steps stays in the cache.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use stat_math::parallel;
use stat_types::Progress;
use stat_types::metadata::STRAY_ROW;

use super::Scope;
use super::evaluate::Evaluator;
use super::tree::{Node, Operator};
use super::value::{Value, at};
use crate::{Column, Error, Kind};

const BLOCK: usize = 1 << 13;

impl Evaluator<'_> {
    /// Each row's result of `node` and their kind, with `store` applied to each block's value.
    ///
    /// `None` if the whole columns are needed: for text or windows, for results that are more than
    /// floats of one kind, and to name a fault.
    pub fn in_blocks<T: Copy + Default + Send>(
        &self,
        node: &Node,
        store: impl Fn(&Evaluator, &Value, &mut [T]) -> Option<()> + Sync,
    ) -> Option<(Vec<T>, Kind)> {
        let rows = self.scope.rows();
        let mut columns = HashMap::default();
        if rows <= 4 * BLOCK || !self.is_rowwise(node, &mut columns) || columns.is_empty() {
            return None;
        }
        let (text, reached, progress) = (self.text, self.reached, self.scope.progress());
        let compute = |start: usize, out: &mut [T]| {
            let block = Block { columns: &columns, start, rows: out.len(), progress };
            let reached = reached.map(|reached| &reached[start..][..out.len()]);
            let evaluator = Evaluator { scope: &block, text, reached };
            let value = evaluator.value(node).ok()?;
            store(&evaluator, &value, out).map(|()| value.kind())
        };
        let kind = compute(0, &mut [T::default(); 64])?;
        let (mut results, failed) = (vec![T::default(); rows], AtomicBool::new(false));
        // A block of one row would pass for a constant.
        let size = (BLOCK..).find(|size| rows % size != 1)?;
        parallel::for_each(results.chunks_mut(size).enumerate(), rows, |(block, out)| {
            if !failed.load(Relaxed) && compute(block * size, out) != Some(kind) {
                failed.store(true, Relaxed);
            }
        });
        (!failed.into_inner()).then_some((results, kind))
    }

    /// The [value](Self::value) of a step, if it can be computed [in blocks](Self::in_blocks).
    pub fn value_in_blocks(&self, node: &Node) -> Option<Value> {
        let (numbers, kind) = self.in_blocks(node, |_, value, out| {
            let Value::Numbers(numbers, _) = value else { return None };
            out.iter_mut().enumerate().for_each(|(row, out)| *out = at(numbers, row));
            Some(())
        })?;
        Some(Value::Numbers(numbers.into(), kind))
    }

    /// Whether `node` makes numbers from the numbers of each row alone. Collects its columns.
    fn is_rowwise<'n>(&self, node: &'n Node, columns: &mut HashMap<&'n str, Column>) -> bool {
        let mut holds = |node: &'n Node| self.is_rowwise(node, columns);
        match node {
            Node::Number(..) | Node::Long(_) => true,
            Node::Column(name) => self.scope.column(name).is_ok_and(|column| {
                let is_numbers =
                    column.kind() != Kind::Text && column.metadata(STRAY_ROW).is_none();
                columns.insert(name, column);
                is_numbers
            }),
            Node::Chain(first, steps) => {
                holds(first)
                    && steps.iter().all(|(own, right)| *own != Operator::Join && holds(right))
            }
            Node::Not(inner) | Node::IsNull(inner) => holds(inner),
            Node::Cast(inner, kind) => *kind != Kind::Text && holds(inner),
            Node::In(value, list) => holds(value) && list.iter().all(holds),
            Node::Between(parts) => parts.iter().all(holds),
            Node::Case { operand, branches, otherwise } => {
                let pairs = branches.iter().flat_map(|(when, then)| [when, then]);
                pairs.chain(operand.as_deref()).chain([&**otherwise]).all(holds)
            }
            Node::Call(function, arguments) => {
                !function.gives_text() && arguments.iter().all(holds)
            }
            Node::Text(_)
            | Node::Like(..)
            | Node::Band(..)
            | Node::Levels(..)
            | Node::Window(_) => false,
        }
    }
}

/// Some rows of the columns that an expression names.
struct Block<'a> {
    columns: &'a HashMap<&'a str, Column>,
    start: usize,
    rows: usize,
    progress: &'a Progress,
}

impl Scope for Block<'_> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn column(&self, name: &str) -> Result<Column, Error> {
        let column = self.columns.get(name).ok_or_else(|| Error::UnknownColumn(name.to_owned()))?;
        Ok(column.slice(self.start, self.rows))
    }

    fn progress(&self) -> &Progress {
        self.progress
    }
}
