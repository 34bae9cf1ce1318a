//! The checked form of an expression.

use super::function::Function;
use super::pattern::Pattern;
use crate::Kind;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node {
    /// NaN stands for `null`.
    Number(f64, Kind),
    /// A whole number from 2⁵³ on.
    Long(i128),
    Text(String),
    Column(String),
    /// Operators applied from left to right, kept flat so that a long sum needs no deep stack.
    Chain(Box<Node>, Vec<(Operator, Node)>),
    Not(Box<Node>),
    IsNull(Box<Node>),
    In(Box<Node>, Vec<Node>),
    /// The value, the lower limit and the upper.
    Between(Box<[Node; 3]>),
    Case {
        operand: Option<Box<Node>>,
        branches: Vec<(Node, Node)>,
        otherwise: Box<Node>,
    },
    Like(Box<Node>, Pattern),
    /// A number and the ascending edges of its bands.
    Band(Box<Node>, Vec<f64>),
    /// A value and its categories in order.
    Levels(Box<Node>, Vec<String>),
    Cast(Box<Node>, Kind),
    Call(Function, Vec<Node>),
    Window(Box<Window>),
}

impl Node {
    pub const NULL: Self = Self::Number(f64::NAN, Kind::Boolean);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Join,
    And,
    Or,
    Equal,
    Unequal,
    Order(Order),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Order {
    Less,
    AtMost,
    AtLeast,
    Greater,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Window {
    pub aggregate: Aggregate,
    pub argument: Node,
    pub distinct: bool,
    pub partition: Vec<Node>,
    /// Each key, and whether it descends.
    pub order: Vec<(Node, bool)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Aggregate {
    Sum,
    Average,
    Least,
    Greatest,
    Count,
    RowNumber,
    /// The value so many rows later, or earlier if that is negative.
    Shifted(isize),
}
