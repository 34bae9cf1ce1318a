use arrow_buffer::BooleanBuffer;
use foldhash::{HashMap, HashSet};

use super::parse::{Node, Operator};
use super::{Formula, FormulaError, Variable};
use crate::Scope;

/// The most interactions that one `*`, `:` or `^` may expand to.
pub const MAX_TERMS: usize = 100_000;

/// The variables that multiply in a term, in ascending order.
pub(super) type Term = Vec<usize>;

/// A formula expanded for one table: its response, variables and terms.
///
/// Terms are in R's order: main effects as written, then interactions of two, and so on.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Terms {
    pub(super) text: String,
    pub(super) response: Variable,
    pub(super) variables: Vec<Variable>,
    pub(super) terms: Vec<Term>,
    pub(super) offsets: Vec<usize>,
    pub(super) intercept: bool,
}

impl Terms {
    /// The formula as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The left-hand side.
    pub fn response(&self) -> &Variable {
        &self.response
    }

    /// The variables of the right-hand side, each once, offsets included.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Each term, as the positions of its [`variables`](Self::variables).
    pub fn terms(&self) -> &[Vec<usize>] {
        &self.terms
    }

    /// The name of a term, such as `age:sex`.
    ///
    /// # Panics
    /// If there is no such term.
    pub fn term_name(&self, term: usize) -> String {
        let names: Vec<&str> =
            self.terms[term].iter().map(|&at| self.variables[at].name()).collect();
        names.join(":")
    }

    /// The term that a user means by `name`: with its variables in any order or letter case, and
    /// with or without `factor(…)`.
    pub fn find_term(&self, name: &str) -> Option<usize> {
        if let Some(exact) = (0..self.terms.len()).find(|&term| self.term_name(term) == name) {
            return Some(exact);
        }
        let key = |variable: &Variable| variable.key().0.to_lowercase();
        let sought = Formula::parse(&format!("I(0) ~ {name}")).ok()?;
        let sought =
            sought.terms_with::<FormulaError>(&[""; 0], |name| Ok(name.to_owned())).ok()?;
        let keys: HashSet<String> = sought.variables.iter().map(key).collect();
        let matches = |term: &Term| {
            term.iter().map(|&at| key(&self.variables[at])).collect::<HashSet<_>>() == keys
        };
        self.terms.iter().position(matches).filter(|_| sought.terms.len() == 1)
    }

    /// Whether the model has an intercept.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// Whether some term has several variables.
    pub fn has_interactions(&self) -> bool {
        self.terms.iter().any(|term| term.len() > 1)
    }

    /// Whether the formula has an `offset(…)`.
    pub fn has_offset(&self) -> bool {
        !self.offsets.is_empty()
    }

    /// The positions of the offsets among the [`variables`](Self::variables).
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The columns to read for a fit, each once.
    pub fn columns(&self) -> Vec<String> {
        columns_of([&self.response].into_iter().chain(&self.variables))
    }

    /// The columns to read for a prediction, each once.
    pub fn predictor_columns(&self) -> Vec<String> {
        columns_of(self.variables.iter())
    }

    /// Which rows have the response and every variable; `None` if all do.
    ///
    /// # Errors
    /// An unknown column, or a word where a number is needed.
    pub fn complete(&self, scope: &dyn Scope) -> Result<Option<BooleanBuffer>, FormulaError> {
        present([&self.response].into_iter().chain(&self.variables), scope)
    }

    /// Which rows have every variable of the right-hand side; `None` if all do.
    ///
    /// # Errors
    /// As [`complete`](Self::complete).
    pub fn predictable(&self, scope: &dyn Scope) -> Result<Option<BooleanBuffer>, FormulaError> {
        present(self.variables.iter(), scope)
    }
}

fn columns_of<'a>(variables: impl Iterator<Item = &'a Variable>) -> Vec<String> {
    let mut seen = HashSet::default();
    variables.flat_map(Variable::columns).filter(|name| seen.insert(*name)).cloned().collect()
}

fn present<'a>(
    variables: impl Iterator<Item = &'a Variable>,
    scope: &dyn Scope,
) -> Result<Option<BooleanBuffer>, FormulaError> {
    let mut all: Option<BooleanBuffer> = None;
    for variable in variables {
        if let Some(present) = variable.unchecked(scope)?.present() {
            all = Some(all.map_or_else(|| present.clone(), |all| &all & present));
        }
    }
    Ok(all)
}

type Resolve<'a, E> = &'a dyn Fn(&str) -> Result<String, E>;

pub(super) fn expand<E: From<FormulaError>>(
    formula: &Formula,
    mut dot: Vec<&str>,
    resolve: Resolve<E>,
) -> Result<Terms, E> {
    let response = resolved(&formula.response, resolve)?;
    for name in response.columns() {
        let name = resolve(name)?;
        dot.retain(|column| *column != name);
    }
    let mut expansion = Expansion {
        dot,
        resolve,
        variables: Vec::new(),
        positions: HashMap::default(),
        offsets: Vec::new(),
        intercept: true,
    };
    let mut terms = expansion.of(&formula.right, true)?;
    terms.sort_by_key(Vec::len);

    // A variable that was added and removed again is not read.
    let Expansion { variables, mut offsets, intercept, .. } = expansion;
    let mut used = vec![false; variables.len()];
    for &at in terms.iter().flatten().chain(&offsets) {
        used[at] = true;
    }
    let (mut kept, mut position_of) = (Vec::new(), Vec::new());
    for (variable, used) in variables.into_iter().zip(used) {
        position_of.push(kept.len());
        if used {
            kept.push(variable);
        }
    }
    for at in terms.iter_mut().flatten().chain(&mut offsets) {
        *at = position_of[*at];
    }
    if kept.iter().any(|variable| variable.name == response.name) {
        return Err(FormulaError::ResponseAsPredictor(response.name).into());
    }
    Ok(Terms { text: formula.text.clone(), response, variables: kept, terms, offsets, intercept })
}

fn resolved<E>(variable: &Variable, resolve: Resolve<E>) -> Result<Variable, E> {
    let mut variable = variable.clone();
    match &variable.expression {
        Some(expression) => {
            expression.columns().iter().try_for_each(|name| resolve(name).map(drop))?
        }
        None => variable.name = resolve(&variable.name)?,
    }
    Ok(variable)
}

struct Expansion<'a, E> {
    dot: Vec<&'a str>,
    resolve: Resolve<'a, E>,
    variables: Vec<Variable>,
    positions: HashMap<(String, bool, bool), usize>,
    offsets: Vec<usize>,
    intercept: bool,
}

impl<E: From<FormulaError>> Expansion<'_, E> {
    /// The distinct terms of a node, which is being added or else removed.
    fn of(&mut self, node: &Node, adding: bool) -> Result<Vec<Term>, E> {
        let mut terms = Vec::new();
        match node {
            Node::Nothing => {}
            Node::Intercept(one) => self.intercept = *one == adding,
            Node::Variable(variable) => {
                terms.push(vec![self.position(resolved(variable, self.resolve)?)])
            }
            Node::Offset(variable) => {
                let position = self.position(resolved(variable, self.resolve)?);
                self.offsets.retain(|&at| at != position);
                if adding {
                    self.offsets.push(position);
                }
            }
            Node::Dot => {
                for name in self.dot.clone() {
                    terms.push(vec![self.position(Variable::column(name))]);
                }
            }
            Node::Power(base, order) => {
                let base = self.of(base, adding)?;
                terms.clone_from(&base);
                for _ in 1..base.len().min(*order) {
                    terms = interactions(&terms, &base)?;
                }
            }
            Node::Chain(first, rest) => {
                terms = self.of(first, adding)?;
                for (operator, node) in rest {
                    let right = self.of(node, adding != (*operator == Operator::Remove))?;
                    apply(&mut terms, *operator, right)?;
                }
            }
        }
        Ok(distinct(terms))
    }

    fn position(&mut self, variable: Variable) -> usize {
        let position = *self.positions.entry(variable.key()).or_insert(self.variables.len());
        match self.variables.get_mut(position) {
            // `ref =` need be written only once.
            Some(known) => known.reference = known.reference.take().or(variable.reference),
            None => self.variables.push(variable),
        }
        position
    }
}

fn apply(left: &mut Vec<Term>, operator: Operator, right: Vec<Term>) -> Result<(), FormulaError> {
    match operator {
        Operator::Add => left.extend(right),
        Operator::Remove => {
            let removed: HashSet<Term> = right.into_iter().collect();
            left.retain(|term| !removed.contains(term));
        }
        Operator::Interact => *left = interactions(left, &right)?,
        Operator::Cross => {
            let both = interactions(left, &right)?;
            *left = distinct(left.drain(..).chain(right).chain(both).collect());
        }
        Operator::Nest => left.extend(interactions(&[left.concat()], &right)?),
    }
    Ok(())
}

fn interactions(left: &[Term], right: &[Term]) -> Result<Vec<Term>, FormulaError> {
    if left.len().saturating_mul(right.len()) > MAX_TERMS {
        return Err(FormulaError::TooManyTerms);
    }
    let product = |a: &Term, b: &Term| {
        let mut term = [&a[..], b].concat();
        term.sort_unstable();
        term.dedup();
        term
    };
    Ok(distinct(left.iter().flat_map(|a| right.iter().map(move |b| product(a, b))).collect()))
}

fn distinct(mut terms: Vec<Term>) -> Vec<Term> {
    let mut seen = HashSet::default();
    terms.retain(|term| seen.insert(term.clone()));
    terms
}
