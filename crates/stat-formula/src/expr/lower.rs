//! A SQL syntax tree to our own, refusing what we do not compute.

use sqlparser::ast::{self, BinaryOperator, FunctionArg, FunctionArgExpr, UnaryOperator};

use super::function::Function;
use super::parse::syntax;
use super::pattern::Pattern;
use super::statistic::is_aggregate;
use super::tree::{Aggregate, Node, Operator, Order, Window};
use super::{Expr, MAX_DEPTH};
use crate::column::MAX_EXACT;
use crate::{Error, Kind};

pub(super) fn lower(text: &str, sql: &ast::Expr) -> Result<Expr, Error> {
    let expr = Expr {
        text: text.to_owned(),
        root: Node::NULL,
        columns: Vec::new(),
        operands: Vec::new(),
        has_window: false,
        spans_table: false,
    };
    let mut lowering = Lowering { expr, depth: 0, is_in_partition: false };
    let root = lowering.node(sql)?;
    Ok(Expr { root, ..lowering.expr })
}

/// The column that `sql` names, if it is no more than a name.
fn name_of(sql: &ast::Expr) -> Option<String> {
    match sql {
        ast::Expr::Identifier(name) => Some(name.value.clone()),
        ast::Expr::CompoundIdentifier(parts) => {
            Some(parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join("."))
        }
        _ => None,
    }
}

struct Lowering {
    /// What has been found so far.
    expr: Expr,
    depth: usize,
    is_in_partition: bool,
}

impl Lowering {
    fn refuse<T>(&self, problem: &str) -> Result<T, Error> {
        Err(syntax(&self.expr.text, problem))
    }

    fn node(&mut self, sql: &ast::Expr) -> Result<Node, Error> {
        if self.depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        self.depth += 1;
        let node = self.unchecked_node(sql);
        self.depth -= 1;
        node
    }

    fn boxed(&mut self, sql: &ast::Expr) -> Result<Box<Node>, Error> {
        self.node(sql).map(Box::new)
    }

    fn nodes<'s>(
        &mut self,
        list: impl IntoIterator<Item = &'s ast::Expr>,
    ) -> Result<Vec<Node>, Error> {
        list.into_iter().map(|sql| self.node(sql)).collect()
    }

    fn unchecked_node(&mut self, sql: &ast::Expr) -> Result<Node, Error> {
        use ast::Expr as Sql;
        if let Some(name) = name_of(sql) {
            if !self.expr.columns.contains(&name) {
                self.expr.columns.push(name.clone());
            }
            if !self.is_in_partition && !self.expr.operands.contains(&name) {
                self.expr.operands.push(name.clone());
            }
            return Ok(Node::Column(name));
        }
        let negate = |node, negated: bool| if negated { Node::Not(Box::new(node)) } else { node };
        Ok(match sql {
            Sql::Value(literal) => self.literal(&literal.value)?,
            Sql::Nested(inner) | Sql::UnaryOp { op: UnaryOperator::Plus, expr: inner } => {
                self.node(inner)?
            }
            Sql::UnaryOp { op: UnaryOperator::Minus, expr } => match self.node(expr)? {
                Node::Number(number, kind) => Node::Number(0.0 - number, kind.max(Kind::Whole)),
                Node::Long(long) => Node::Long(-long),
                node => Node::Chain(
                    Node::Number(0.0, Kind::Whole).into(),
                    vec![(Operator::Subtract, node)],
                ),
            },
            Sql::UnaryOp { op: UnaryOperator::Not, expr } => Node::Not(self.boxed(expr)?),
            Sql::BinaryOp { .. } => self.chain(sql)?,
            Sql::IsNull(inner) => Node::IsNull(self.boxed(inner)?),
            Sql::IsNotNull(inner) => negate(Node::IsNull(self.boxed(inner)?), true),
            Sql::In { expr, target: ast::InTarget::List(list), negated, .. } => {
                negate(Node::In(self.boxed(expr)?, self.nodes(list)?), *negated)
            }
            Sql::Between { expr, negated, low, high } => {
                let parts = [self.node(expr)?, self.node(low)?, self.node(high)?];
                negate(Node::Between(parts.into()), *negated)
            }
            Sql::Case { operand, conditions, else_result, .. } => Node::Case {
                operand: operand.as_ref().map(|sql| self.boxed(sql)).transpose()?,
                branches: (conditions.iter())
                    .map(|when| Ok((self.node(&when.condition)?, self.node(&when.result)?)))
                    .collect::<Result<_, Error>>()?,
                otherwise: else_result
                    .as_ref()
                    .map_or(Ok(Node::NULL.into()), |sql| self.boxed(sql))?,
            },
            Sql::Cast { expr, data_type, .. } => {
                Node::Cast(self.boxed(expr)?, self.kind(data_type)?)
            }
            Sql::Like { negated, expr, pattern, escape_char, .. }
            | Sql::ILike { negated, expr, pattern, escape_char, .. } => {
                let ignores_case = matches!(sql, Sql::ILike { .. });
                let pattern = self.pattern(pattern, escape_char.as_deref(), ignores_case)?;
                negate(Node::Like(self.boxed(expr)?, pattern), *negated)
            }
            Sql::Function(call) => self.call(call)?,
            _ => return self.refuse("it uses a part of SQL that is not supported"),
        })
    }

    fn literal(&self, literal: &ast::Value) -> Result<Node, Error> {
        Ok(match literal {
            ast::Value::Null => Node::NULL,
            ast::Value::Boolean(truth) => Node::Number(f64::from(*truth), Kind::Boolean),
            ast::Value::SingleQuotedString(text) => Node::Text(text.clone()),
            ast::Value::Number(digits, _) => {
                let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
                match digits.parse::<f64>() {
                    Ok(number) if !is_whole => Node::Number(number, Kind::Number),
                    Ok(number) if number < MAX_EXACT => Node::Number(number, Kind::Whole),
                    // An identifier too long for any whole number keeps its digits as a code.
                    Ok(_) => digits.parse().map_or_else(|_| Node::Text(digits.clone()), Node::Long),
                    Err(_) => return self.refuse(&format!("{digits} is not a number")),
                }
            }
            other => return self.refuse(&format!("{other} is not a number or 'text'")),
        })
    }

    fn pattern(
        &mut self,
        text: &ast::Expr,
        escape: Option<&ast::Expr>,
        ignores_case: bool,
    ) -> Result<Pattern, Error> {
        let Node::Text(text) = self.node(text)? else {
            return self.refuse("like takes a pattern in single quotes, such as 'A%'");
        };
        let escape = match escape.map(|sql| self.node(sql)).transpose()? {
            None => None,
            Some(Node::Text(escape)) if escape.chars().count() == 1 => escape.chars().next(),
            Some(_) => return self.refuse("escape takes one character in single quotes"),
        };
        let pattern = Pattern::new(&text, escape, ignores_case);
        pattern.map_or_else(|| self.refuse("the pattern ends in its escape character"), Ok)
    }

    fn band(&self, mut arguments: Vec<Node>) -> Result<Node, Error> {
        let edge = |node: &Node| if let Node::Number(edge, _) = node { *edge } else { f64::NAN };
        let edges: Vec<f64> = arguments.iter().skip(1).map(edge).collect();
        let are_numbers = !edges.is_empty() && edges.iter().all(|edge| edge.is_finite());
        if !are_numbers || !edges.is_sorted_by(|a, b| a < b) {
            return self
                .refuse("band takes a value and its edges as ascending numbers: band(x, 5, 15)");
        }
        Ok(Node::Band(arguments.swap_remove(0).into(), edges))
    }

    fn levels(&self, mut arguments: Vec<Node>) -> Result<Node, Error> {
        let level = |node: &Node| match node {
            Node::Text(text) => Some(text.clone()),
            Node::Number(number, _) if number.is_finite() => Some(number.to_string()),
            Node::Long(long) => Some(long.to_string()),
            _ => None,
        };
        let listed: Option<Vec<String>> = arguments.iter().skip(1).map(level).collect();
        let Some(listed) = listed.filter(|listed| !listed.is_empty()) else {
            return self
                .refuse("levels takes a value and its categories: levels(x, 'low', 'high')");
        };
        let mut seen = foldhash::HashSet::default();
        if let Some(twice) = listed.iter().find(|level| !seen.insert(*level)) {
            return self.refuse(&format!("'{twice}' is listed twice"));
        }
        Ok(Node::Levels(arguments.swap_remove(0).into(), listed))
    }

    fn chain(&mut self, mut sql: &ast::Expr) -> Result<Node, Error> {
        let mut steps = Vec::new();
        while let ast::Expr::BinaryOp { left, op, right } = sql {
            steps.push((self.operator(op)?, &**right));
            sql = left;
        }
        // The operands come first, so that `a > 1 & b < 2` is blamed on its `&`.
        let first = self.boxed(sql)?;
        let steps = steps.into_iter().rev().map(|(operator, sql)| Ok((operator, self.node(sql)?)));
        let steps: Vec<_> = steps.collect::<Result<_, Error>>()?;
        // SQL would read both from the left, which is not what their writer means.
        for pair in steps.windows(2) {
            match (pair[0].0, pair[1].0) {
                (Operator::Power, Operator::Power) => {
                    return self.refuse("put brackets in a ^ b ^ c");
                }
                (Operator::Order(_), Operator::Order(_)) => {
                    return self.refuse("write a < x < b as a < x and x < b, or use between");
                }
                _ => {}
            }
        }
        Ok(Node::Chain(first, steps))
    }

    fn operator(&self, operator: &BinaryOperator) -> Result<Operator, Error> {
        Ok(match operator {
            BinaryOperator::Plus => Operator::Add,
            BinaryOperator::Minus => Operator::Subtract,
            BinaryOperator::Multiply => Operator::Multiply,
            BinaryOperator::Divide => Operator::Divide,
            BinaryOperator::Modulo => Operator::Remainder,
            BinaryOperator::BitwiseXor => Operator::Power,
            BinaryOperator::StringConcat => Operator::Join,
            BinaryOperator::And => Operator::And,
            BinaryOperator::Or => Operator::Or,
            BinaryOperator::Eq => Operator::Equal,
            BinaryOperator::NotEq => Operator::Unequal,
            BinaryOperator::Lt => Operator::Order(Order::Less),
            BinaryOperator::LtEq => Operator::Order(Order::AtMost),
            BinaryOperator::GtEq => Operator::Order(Order::AtLeast),
            BinaryOperator::Gt => Operator::Order(Order::Greater),
            other => {
                return self.refuse(&format!(
                    "there is no operator {other}; join conditions with and, or"
                ));
            }
        })
    }

    fn kind(&self, data_type: &ast::DataType) -> Result<Kind, Error> {
        Ok(match data_type.to_string().to_lowercase().as_str() {
            "bool" | "boolean" => Kind::Boolean,
            "int" | "integer" | "bigint" | "smallint" => Kind::Whole,
            "double" | "double precision" | "float" | "real" | "numeric" | "decimal" => {
                Kind::Number
            }
            "text" | "varchar" | "string" => Kind::Text,
            other => {
                return self
                    .refuse(&format!("cannot cast as {other}; use int, double, text or boolean"));
            }
        })
    }

    fn call(&mut self, call: &ast::Function) -> Result<Node, Error> {
        let name = call.name.to_string().to_lowercase();
        let ast::FunctionArguments::List(list) = &call.args else {
            return self.refuse(&format!("{name} needs its arguments in brackets"));
        };
        if call.over.is_none() && is_aggregate(&name) {
            return self.refuse(&format!(
                "{name} cannot stand inside another aggregate, and for a row's value it needs a \
                 window: `avg(x) over (partition by a, b)`, or `over ()` for all rows"
            ));
        } else if call.filter.is_some() {
            return self.refuse("only an aggregate of a statistic takes a filter; use `case when`");
        }
        let mut arguments = Vec::new();
        for argument in &list.args {
            arguments.push(match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(sql)) => self.node(sql)?,
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "count" => {
                    Node::Number(1.0, Kind::Whole)
                }
                _ => return self.refuse(&format!("{name} takes plain arguments")),
            });
        }
        let distinct = list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
        let aggregate = match name.as_str() {
            _ if !list.clauses.is_empty() => {
                return self.refuse(&format!("{name} takes plain arguments"));
            }
            "sum" => Aggregate::Sum,
            "avg" => Aggregate::Average,
            "min" => Aggregate::Least,
            "max" => Aggregate::Greatest,
            "count" => Aggregate::Count,
            "row_number" => Aggregate::RowNumber,
            "lag" | "lead" => {
                let rows = match arguments.get(1) {
                    None => 1,
                    Some(&Node::Number(rows, Kind::Whole)) => rows as isize,
                    Some(_) => return self.refuse(&format!("{name} takes a whole number of rows")),
                };
                Aggregate::Shifted(if name == "lag" { -rows } else { rows })
            }
            _ if distinct || call.over.is_some() => {
                return self.refuse(
                    "only sum, avg, min, max, count, row_number, lag and lead work over a window",
                );
            }
            "band" => return self.band(arguments),
            "levels" => return self.levels(arguments),
            _ => {
                let function = Function::named(&name, arguments.len())
                    .or_else(|problem| self.refuse(&problem))?;
                return Ok(Node::Call(function, arguments));
            }
        };
        let Some(ast::WindowType::WindowSpec(over)) = &call.over else {
            return self.refuse(&format!(
                "{name} needs a window: `{name}(…) over (partition by a, b)`, or `over ()` for all rows"
            ));
        };
        let (counts, wanted) = match aggregate {
            Aggregate::RowNumber => (0..=0, "no argument"),
            Aggregate::Shifted(_) => (1..=3, "a value, and then perhaps the rows and a default"),
            _ => (1..=1, "one argument"),
        };
        if !counts.contains(&arguments.len()) {
            return self.refuse(&format!("{name} takes {wanted}"));
        }
        if distinct && (!over.order_by.is_empty() || matches!(aggregate, Aggregate::Shifted(_))) {
            return self.refuse("distinct works only in an aggregate without an order by");
        }
        self.expr.has_window = true;
        self.expr.spans_table |= over.partition_by.is_empty();
        let descends = |key: &ast::OrderByExpr| key.options.sort == Some(ast::OrderBySort::Desc);
        let order = self.nodes(over.order_by.iter().map(|key| &key.expr))?;
        let was_in_partition = std::mem::replace(&mut self.is_in_partition, true);
        let partition = self.nodes(&over.partition_by)?;
        self.is_in_partition = was_in_partition;
        let order: Vec<_> = order.into_iter().zip(over.order_by.iter().map(descends)).collect();
        let of = |argument| {
            let (partition, order) = (partition.clone(), order.clone());
            Node::Window(Box::new(Window { aggregate, argument, distinct, partition, order }))
        };
        let mut arguments = arguments.into_iter();
        let window = of(arguments.next().unwrap_or(Node::NULL));
        // A default stands where there is no such row, and not where that row has no value.
        let Some(default) = arguments.nth(1) else { return Ok(window) };
        let has_no_row = Node::IsNull(of(Node::Number(1.0, Kind::Whole)).into());
        Ok(Node::Case {
            operand: None,
            branches: vec![(has_no_row, default)],
            otherwise: window.into(),
        })
    }
}
