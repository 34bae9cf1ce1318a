use arrow_buffer::BooleanBuffer;
use foldhash::{HashMap, HashSet};

use super::parse::{Node, Operator};
use super::{AbsorbedTerm, Formula, FormulaError, Variable};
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
    pub(super) absorbed: Vec<AbsorbedTerm>,
    pub(super) counts: Option<[Variable; 2]>,
}

impl Terms {
    /// The formula as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The left-hand side. Of `cbind(successes, failures)`, it is the share of successes.
    pub fn response(&self) -> &Variable {
        &self.response
    }

    /// Whether the response is `cbind(successes, failures)`.
    pub fn has_trials(&self) -> bool {
        self.counts.is_some()
    }

    /// Each row's successes plus failures, if the response has such; NaN where one is missing.
    ///
    /// # Errors
    /// Those of [`Variable::numbers`], or a count below zero.
    pub fn trials(&self, scope: &dyn Scope) -> Result<Option<Vec<f64>>, FormulaError> {
        let Some([successes, failures]) = &self.counts else { return Ok(None) };
        let (successes, failures) = (successes.numbers(scope)?, failures.numbers(scope)?);
        let total = |(row, (&successes, &failures)): (usize, (&f64, &f64))| {
            let trials = successes + failures;
            if (successes < 0.0 || failures < 0.0) && !trials.is_nan() {
                return Err(FormulaError::Counts { row, successes, trials });
            }
            Ok(trials)
        };
        successes
            .iter()
            .zip(failures.iter())
            .enumerate()
            .map(total)
            .collect::<Result<_, _>>()
            .map(Some)
    }

    /// The terms after `|`.
    pub fn absorbed(&self) -> &[AbsorbedTerm] {
        &self.absorbed
    }

    /// The [`variables`](Self::variables), and then those of the absorbed terms.
    pub fn all_variables(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().chain(self.absorbed.iter().flat_map(AbsorbedTerm::variables))
    }

    /// The variables of the right-hand side before any `|`, each once, offsets included.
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

    /// The terms that a user means by `name`: with its variables in any order or letter case, and
    /// with or without `factor(…)`. A spline or polynomial has a term for each column.
    pub fn find_terms(&self, name: &str) -> Option<Vec<usize>> {
        if let Some(exact) = (0..self.terms.len()).find(|&term| self.term_name(term) == name) {
            return Some(vec![exact]);
        }
        let keys = |terms: &Self, term: &Term| -> HashSet<String> {
            term.iter().map(|&at| terms.variables[at].key().0.to_lowercase()).collect()
        };
        let sought = Formula::parse(&format!("I(0) ~ {name}")).ok()?;
        let sought =
            sought.terms_with::<FormulaError>(&[""; 0], |name| Ok(name.to_owned())).ok()?;
        let find = |term: &Term| {
            let wanted = keys(&sought, term);
            self.terms.iter().position(|own| keys(self, own) == wanted)
        };
        sought.terms.iter().map(find).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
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
        columns_of([&self.response].into_iter().chain(self.all_variables()))
    }

    /// The columns to read for a prediction, each once.
    pub fn predictor_columns(&self) -> Vec<String> {
        columns_of(self.all_variables())
    }

    /// Which rows have the response and every variable; `None` if all do.
    ///
    /// # Errors
    /// An unknown column, or a word where a number is needed.
    pub fn complete(&self, scope: &dyn Scope) -> Result<Option<BooleanBuffer>, FormulaError> {
        present([&self.response].into_iter().chain(self.all_variables()), scope)
    }

    /// Which rows have every variable of the right-hand side; `None` if all do.
    ///
    /// # Errors
    /// As [`complete`](Self::complete).
    pub fn predictable(&self, scope: &dyn Scope) -> Result<Option<BooleanBuffer>, FormulaError> {
        present(self.all_variables(), scope)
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
    let mut absorbed: Vec<AbsorbedTerm> = Vec::new();
    for term in &formula.absorbed {
        let variables = term.variables.iter().map(|variable| resolved(variable, resolve));
        let term = AbsorbedTerm { variables: variables.collect::<Result<_, E>>()? };
        if !absorbed.contains(&term) {
            absorbed.push(term);
        }
    }
    let of_effects = absorbed.iter().flat_map(AbsorbedTerm::variables).flat_map(Variable::columns);
    for name in response.columns().iter().chain(of_effects) {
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
    let (mut kept, mut positions) = (Vec::new(), Vec::new());
    for (variable, used) in variables.into_iter().zip(used) {
        let first = kept.len();
        if used {
            kept.extend(variable.spread());
        }
        positions.push(first..kept.len());
    }
    offsets.iter_mut().for_each(|at| *at = positions[*at].start);
    let mut spread = Vec::new();
    for term in terms {
        // A term for each column of its splines, of which the first varies fastest.
        let mut own = vec![Term::new()];
        for at in term {
            let columns: Vec<Term> = positions[at].clone().map(|column| vec![column]).collect();
            own = interactions(&columns, &own)?;
        }
        spread.extend(own);
    }
    let terms = Terms {
        text: formula.text.clone(),
        response,
        variables: kept,
        terms: spread,
        offsets,
        // Absorbed effects hold an intercept, so every factor needs its reference.
        intercept: intercept || !absorbed.is_empty(),
        absorbed,
        counts: formula.counts.clone(),
    };
    if terms.all_variables().any(|variable| variable.name == terms.response.name) {
        return Err(FormulaError::ResponseAsPredictor(terms.response.name).into());
    }
    Ok(terms)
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
