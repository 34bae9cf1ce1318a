//! Arithmetic over unknown values, such as the means of a sample, with its derivatives.
//!
//! ```
//! use stat_math::arithmetic::Arithmetic;
//!
//! let gap = 1.0 - Arithmetic::of("women") / Arithmetic::of("men");
//! assert_eq!(gap.inputs(), ["women", "men"]);
//! assert_eq!(gap.value(&[3.0, 4.0]), Ok(0.25));
//! assert_eq!(gap.gradient(&[3.0, 4.0]), Ok(vec![-0.25, 0.1875]));
//! ```

use std::{fmt, ops};

/// A smooth function of some inputs, each of which is described by a `T`.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Arithmetic<T> {
    inputs: Vec<T>,
    /// Each step reads earlier ones, and the last is the result. A flat list needs no deep stack.
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Step {
    Constant(f64),
    Input(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Unary {
    Abs,
    Exp,
    Ln,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

/// Why a function has no value at some inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Undefined {
    /// It divides by zero.
    ZeroDenominator,
    /// It takes the logarithm of zero or less.
    Logarithm,
    /// It takes a root of a negative number.
    Root,
    /// An input or a step is not finite.
    Overflow,
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ZeroDenominator => "the denominator is zero",
            Self::Logarithm => "it takes the logarithm of a value that is not positive",
            Self::Root => "it takes a root of a negative value",
            Self::Overflow => "the result is too large",
        })
    }
}

impl std::error::Error for Undefined {}

impl<T> From<f64> for Arithmetic<T> {
    fn from(constant: f64) -> Self {
        Self { inputs: Vec::new(), steps: vec![Step::Constant(constant)] }
    }
}

impl<T> Arithmetic<T> {
    /// The value of one input.
    pub fn of(input: T) -> Self {
        Self { inputs: vec![input], steps: vec![Step::Input(0)] }
    }

    /// The inputs, in the order in which their values are given.
    pub fn inputs(&self) -> &[T] {
        &self.inputs
    }

    /// The same function of inputs that `describe` gives in another form.
    pub fn map<'a, U>(&'a self, describe: impl FnMut(&'a T) -> U) -> Arithmetic<U> {
        Arithmetic { inputs: self.inputs.iter().map(describe).collect(), steps: self.steps.clone() }
    }

    /// [`map`](Self::map) where that may fail.
    ///
    /// # Errors
    /// The first of `describe`.
    pub fn try_map<'a, U, E>(
        &'a self,
        describe: impl FnMut(&'a T) -> Result<U, E>,
    ) -> Result<Arithmetic<U>, E> {
        let inputs = self.inputs.iter().map(describe).collect::<Result<_, E>>()?;
        Ok(Arithmetic { inputs, steps: self.steps.clone() })
    }

    /// Its absolute value.
    pub fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    /// e to its power.
    pub fn exp(self) -> Self {
        self.unary(Unary::Exp)
    }

    /// Its natural logarithm.
    pub fn ln(self) -> Self {
        self.unary(Unary::Ln)
    }

    /// Its square root.
    pub fn sqrt(self) -> Self {
        self.pow(0.5)
    }

    /// It to a power.
    pub fn pow(self, exponent: impl Into<Self>) -> Self {
        self.binary(Binary::Power, exponent.into())
    }

    fn unary(mut self, function: Unary) -> Self {
        self.steps.push(Step::Unary(function, self.steps.len() - 1));
        self
    }

    fn binary(mut self, operator: Binary, right: Self) -> Self {
        let (steps, inputs) = (self.steps.len(), self.inputs.len());
        self.inputs.extend(right.inputs);
        self.steps.extend(right.steps.into_iter().map(|step| match step {
            Step::Constant(_) => step,
            Step::Input(at) => Step::Input(inputs + at),
            Step::Unary(function, a) => Step::Unary(function, steps + a),
            Step::Binary(operator, a, b) => Step::Binary(operator, steps + a, steps + b),
        }));
        self.steps.push(Step::Binary(operator, steps - 1, self.steps.len() - 1));
        self
    }

    /// The input, if the function is nothing but that.
    pub fn lone_input(&self) -> Option<&T> {
        self.inputs.first().filter(|_| self.steps.len() == 1)
    }

    /// The result at these values of the inputs.
    ///
    /// # Errors
    /// Why there is none.
    ///
    /// # Panics
    /// If there are fewer values than inputs.
    pub fn value(&self, inputs: &[f64]) -> Result<f64, Undefined> {
        Ok(self.results(inputs)?[self.steps.len() - 1])
    }

    /// The derivative in each input, by the chain rule from the result backwards. It is not finite
    /// where the function has no slope, as a root has none at zero.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    ///
    /// # Panics
    /// If there are fewer values than inputs.
    pub fn gradient(&self, inputs: &[f64]) -> Result<Vec<f64>, Undefined> {
        let results = self.results(inputs)?;
        let mut slopes = vec![0.0; results.len()];
        slopes[results.len() - 1] = 1.0;
        let mut gradient = vec![0.0; self.inputs.len()];
        // Each step is read by one other, so its slope is set once.
        for (at, step) in self.steps.iter().enumerate().rev() {
            let (slope, result) = (slopes[at], results[at]);
            match *step {
                Step::Constant(_) => {}
                Step::Input(input) => gradient[input] = slope,
                Step::Unary(function, a) => slopes[a] = slope * function.slope(results[a], result),
                Step::Binary(operator, a, b) => {
                    let [left, right] = operator.slopes(results[a], results[b], result);
                    slopes[a] = slope * left;
                    slopes[b] = slope * right;
                }
            }
        }
        Ok(gradient)
    }

    fn results(&self, inputs: &[f64]) -> Result<Vec<f64>, Undefined> {
        let mut results: Vec<f64> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let result = match *step {
                Step::Constant(constant) => constant,
                Step::Input(at) => inputs[at],
                Step::Unary(function, a) => function.value(results[a])?,
                Step::Binary(operator, a, b) => operator.value(results[a], results[b])?,
            };
            if !result.is_finite() {
                return Err(Undefined::Overflow);
            }
            results.push(result);
        }
        Ok(results)
    }
}

impl Unary {
    fn value(self, x: f64) -> Result<f64, Undefined> {
        match self {
            Self::Abs => Ok(x.abs()),
            Self::Exp => Ok(libm::exp(x)),
            Self::Ln if x > 0.0 => Ok(libm::log(x)),
            Self::Ln => Err(Undefined::Logarithm),
        }
    }

    fn slope(self, x: f64, result: f64) -> f64 {
        match self {
            Self::Abs => x / result,
            Self::Exp => result,
            Self::Ln => x.recip(),
        }
    }
}

impl Binary {
    fn value(self, a: f64, b: f64) -> Result<f64, Undefined> {
        match self {
            Self::Add => Ok(a + b),
            Self::Subtract => Ok(a - b),
            Self::Multiply => Ok(a * b),
            Self::Divide if b == 0.0 => Err(Undefined::ZeroDenominator),
            Self::Divide => Ok(a / b),
            Self::Power if a == 0.0 && b < 0.0 => Err(Undefined::ZeroDenominator),
            Self::Power if a < 0.0 && b.fract() != 0.0 => Err(Undefined::Root),
            Self::Power => Ok(libm::pow(a, b)),
        }
    }

    fn slopes(self, a: f64, b: f64, result: f64) -> [f64; 2] {
        match self {
            Self::Add => [1.0, 1.0],
            Self::Subtract => [1.0, -1.0],
            Self::Multiply => [b, a],
            Self::Divide => [b.recip(), -result / b],
            Self::Power => [b * libm::pow(a, b - 1.0), result * libm::log(a)],
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident;)+) => {$(
        impl<T, Right: Into<Self>> ops::$name<Right> for Arithmetic<T> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.binary(Binary::$operator, right.into())
            }
        }

        impl<T> ops::$name<Arithmetic<T>> for f64 {
            type Output = Arithmetic<T>;

            fn $method(self, right: Arithmetic<T>) -> Arithmetic<T> {
                Arithmetic::from(self).binary(Binary::$operator, right)
            }
        }
    )+};
}

operators! {
    Add add Add;
    Sub sub Subtract;
    Mul mul Multiply;
    Div div Divide;
}

impl<T> ops::Neg for Arithmetic<T> {
    type Output = Self;

    fn neg(self) -> Self {
        0.0 - self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_derivative_is_the_limit_of_differences() {
        let x = Arithmetic::<usize>::of;
        let function = (x(0).ln() * x(1).exp() - x(2).pow(x(3))).abs().sqrt() / (-x(4)).pow(2.0);
        let at = [1.7, 0.4, 2.5, 1.3, 0.8];
        let expected = (2.5_f64.powf(1.3) - 1.7_f64.ln() * 0.4_f64.exp()).sqrt() / 0.64;
        assert!((function.value(&at).unwrap() - expected).abs() < 1e-14);
        for (input, slope) in function.gradient(&at).unwrap().into_iter().enumerate() {
            let moved = |step: f64| {
                let mut at = at;
                at[input] += step;
                function.value(&at).unwrap()
            };
            assert!((slope - (moved(1e-6) - moved(-1e-6)) / 2e-6).abs() < 1e-7, "{input}");
        }
    }

    #[test]
    fn a_step_without_a_result_is_named() {
        let x = || Arithmetic::of(());
        assert_eq!((1.0 / (1.0 / x())).value(&[0.0]), Err(Undefined::ZeroDenominator));
        assert_eq!(x().ln().value(&[0.0]), Err(Undefined::Logarithm));
        assert_eq!(x().sqrt().value(&[-1.0]), Err(Undefined::Root));
        assert_eq!(x().exp().value(&[1e3]), Err(Undefined::Overflow));
    }
}
