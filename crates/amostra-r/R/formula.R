# R's formulas as the library's. `scope` holds the `table`, and the code to `recompute` on new data.

is_call <- function(code, names) {
  is.call(code) && is.name(code[[1]]) && as.character(code[[1]]) %in% names
}

text_of <- function(code) {
  if (is.name(code)) as.character(code) else deparse1(code)
}

right_side <- function(formula, setting) {
  if (length(formula) != 2) fail("`", setting, " =` takes a formula with nothing before its `~`")
  formula[[2]]
}

# A loop, since a sum of thousands would be too deep for recursion.
summands <- function(code) {
  terms <- list()
  while (is_call(code, "+") && length(code) == 3) {
    terms[[length(terms) + 1]] <- code[[3]]
    code <- code[[2]]
  }
  rev(c(terms, list(code)))
}

# The names in `~a + b`. R makes a column of any other term, such as `I(a > 0)`.
column_names <- function(formula, setting, scope) {
  terms <- Filter(Negate(is.numeric), summands(right_side(formula, setting)))
  lapply(terms, function(term) {
    if (is_call(term, c(":", "*"))) fail("part the columns of `", setting, " =` with `+`")
    if (is.name(term) && !is_outside(term, scope, environment(formula))) return(text_of(term))
    name <- gsub("`", "", text_of(term))
    scope$table <- with_column(scope$table, name, term, environment(formula))
    name
  })
}

# Whether a name is no column, but a vector where the formula was written.
is_outside <- function(symbol, scope, env) {
  name <- as.character(symbol)
  if (name %in% live(scope$table)$names) return(FALSE)
  value <- get0(name, env)
  is.atomic(value) && !is.null(value)
}

model_text <- function(formula, scope) {
  if (!is_formula(formula)) return(formula)
  if (length(formula) != 3) fail("a formula starts with its response, as in `y ~ x`")
  env <- environment(formula)
  response <- variable_text(formula[[2]], scope, env)
  predictors <- terms_text(formula[[3]], scope, env)
  # New data need not have the response.
  if (!is.name(formula[[2]])) scope$recompute[[gsub("`", "", response)]] <- NULL
  paste(response, "~", predictors)
}

terms_text <- function(code, scope, env) {
  each <- function(codes) vapply(codes, terms_text, "", scope, env)
  if (is.numeric(code) || identical(code, quote(.))) return(text_of(code))
  if (is_call(code, "(")) return(paste0("(", each(list(code[[2]])), ")"))
  if (!is_call(code, c("+", "-", "*", "/", ":", "^", "|"))) return(variable_text(code, scope, env))
  if (length(code) == 2) return(paste0(code[[1]], each(list(code[[2]]))))
  operands <- if (is_call(code, "+")) summands(code) else as.list(code)[-1]
  paste(each(operands), collapse = paste0(" ", code[[1]], " "))
}

# What the library can compute stays with it, so that its saved model needs no R. R does the rest.
variable_text <- function(code, scope, env) {
  if (is.name(code) && is_date(code, scope)) code <- call("as.numeric", code)
  if (is.name(code) && !is_outside(code, scope, env)) return(quoted(as.character(code)))
  is_term <- function(text) grepl("^[[:alnum:]]+[(]", text)
  text <- tryCatch(term_sql(code, scope, env), untranslatable = function(condition) NULL)
  if (!is.null(text)) return(if (is_term(text)) text else paste0("I(", text, ")"))
  is_offset <- is_call(code, "offset")
  if (is_offset) code <- code[[2]]
  name <- gsub("`", "", text_of(code))
  add_recomputed(scope, name, code, env)
  if (is_offset) paste0("offset(`", name, "`)") else paste0("`", name, "`")
}

# A date is a number to R's models, and text to the library.
is_date <- function(symbol, scope) {
  inherits(held_column(scope$table, as.character(symbol)), c("Date", "POSIXt"))
}

untranslatable <- function() {
  stop(errorCondition("untranslatable", class = "untranslatable"))
}

# The calls that only a model's formula knows.
term_sql <- function(code, scope, env) {
  if (!is.call(code)) untranslatable()
  if (is_call(code[[1]], "::")) code[[1]] <- code[[1]][[3]]
  if (is_call(code, "as.factor")) code[[1]] <- quote(factor)
  if (is_call(code, "relevel") && length(code) == 3) {
    reference <- eval(code[[3]], env)
    if (!is.character(reference)) untranslatable()
    inner <- code[[2]]
    if (is_call(inner, c("factor", "as.factor")) && length(inner) == 2) inner <- inner[[2]]
    code <- call("factor", inner, ref = reference)
  }
  is_factor <- is_call(code, "factor") && (length(code) == 2 || identical(names(code)[-2], c("", "ref")))
  if (!is_factor && !is_call(code, c("I", "offset", "poly", "ns", "cbind"))) {
    return(sql(code, scope, env))
  }
  arguments <- vapply(as.list(code)[-1], sql, "", scope, env)
  names <- names(arguments) %||% character(length(arguments))
  paste0(code[[1]], "(", toString(paste0(names, ifelse(nzchar(names), " = ", ""), arguments)), ")")
}

# From the loosest to the tightest, with SQL's spelling.
operators <- data.frame(
  r = c("|", "&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "^"),
  sql = c(" or ", " and ", " = ", " <> ", " < ", " <= ", " > ", " >= ", " + ", " - ", " * ", " / ", "^"),
  tightness = c(1, 2, 3, 3, 3, 3, 3, 3, 4, 4, 5, 5, 6)
)

# The part of R that means the same in SQL.
sql <- function(code, scope, env) {
  if (is.name(code)) {
    if (is_date(code, scope)) untranslatable()
    if (!is_outside(code, scope, env)) return(quoted(as.character(code)))
    code <- get(as.character(code), env)
  }
  if (!is.call(code)) return(constant_sql(code))
  at <- if (is.name(code[[1]])) match(as.character(code[[1]]), operators$r) else NA
  if (!is.na(at) && length(code) == 3) {
    tightness <- operators$tightness[[at]]
    left <- operand_sql(code[[2]], tightness, scope, env)
    return(paste0(left, operators$sql[[at]], operand_sql(code[[3]], tightness + 1, scope, env)))
  }
  if (length(code) != 2 || !is.null(names(code))) untranslatable()
  if (is_call(code, "-")) return(paste0("-", operand_sql(code[[2]], Inf, scope, env)))
  if (!is_call(code, c("(", "log", "log10", "exp", "sqrt", "abs", "floor"))) untranslatable()
  paste0(if (!is_call(code, "(")) text_of(code[[1]]), "(", sql(code[[2]], scope, env), ")")
}

# In brackets, unless it binds at least so tightly.
operand_sql <- function(code, tightness, scope, env) {
  text <- sql(code, scope, env)
  is_loose <- is_call(code, operators$r[operators$tightness < tightness]) || startsWith(text, "-")
  if (is_loose) paste0("(", text, ")") else text
}

constant_sql <- function(value) {
  if (length(value) != 1 || !is.atomic(value) || is.object(value) || is.na(value)) untranslatable()
  if (is.character(value)) return(paste0("'", gsub("'", "''", value), "'"))
  if (is.logical(value)) return(tolower(value))
  if (!is.numeric(value) || !is.finite(value)) untranslatable()
  short <- sprintf("%.15g", value)
  if (as.numeric(short) == value) short else sprintf("%.17g", value)
}

quoted <- function(name) {
  # Most names need no regular expression, which is slow to compile.
  is_word <- make.names(name) == name && !grepl(".", name, fixed = TRUE) ||
    grepl("^[[:alpha:]][[:alnum:]_]*([.][[:alpha:]][[:alnum:]_]*)*$", name)
  is_sqls <- tolower(name) %in% c("true", "false", "null", "case", "cast", "not")
  if (is_word && !is_sqls) name else paste0("`", name, "`")
}
