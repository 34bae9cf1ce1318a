# R's arguments as the library's settings.

# What survey calls some of them.
other_names <- c(ids = "cluster", id = "cluster", design = "data", quantiles = "probs",
                 repweights = "replicates")

# The arguments that a function of commands.R was given, with `where` as its code. The library
# knows the defaults of the others.
supplied <- function(frame) {
  names <- names(frame)
  names <- names[names != "..."]
  tests <- lapply(names, function(name) as.call(list(missing, as.name(name))))
  names <- names[!eval(as.call(c(c, tests)), frame)]
  given <- mget(names[names != "where"], envir = frame)
  if ("where" %in% names) given$where <- substitute(where, frame)
  if (exists("...", frame, inherits = FALSE)) {
    more <- eval(quote(list(...)), frame)
    if (sum(nzchar(names(more))) < length(more)) fail("name the further arguments, as in `by = ~x`")
    given <- c(given, more)
  }
  for (name in names(given)[names(given) %in% names(other_names)]) {
    fail("`", name, " =` is called `", other_names[[name]], " =` here")
  }
  # Missing values are always left out, and counted.
  if (isTRUE(given[["na.rm"]])) given[["na.rm"]] <- NULL
  given[!vapply(given, is.null, NA)]
}

# Opens the data and runs the R code among the arguments. It gives the `table` with the columns
# that this code made, the remaining `settings`, and the code that a model needs to `recompute`.
prepare <- function(data, given, command, env, is_kept = FALSE) {
  about <- described(command)
  where <- given[["where"]]
  derived <- derivations(given[["derive"]])
  given[["where"]] <- NULL
  given[["derive"]] <- derived$sql
  of_kind <- function(kind) names(given)[names(given) %in% names(which(about$kinds == kind))]

  is_opening <- names(given) %in% about$opening
  opening <- plain_settings(given[is_opening | names(given) %in% c("pnadc", "plausible")], about$kinds)
  table <- if (about$takes != "Nothing") as_table(data, opening, is_kept)
  given <- given[!is_opening]

  scope <- list2env(list(table = table, recompute = list()), parent = emptyenv())
  for (name in of_kind("Model")) recompute(scope, attr(given[[name]], "state")$recompute)
  for (name in names(derived$formulas)) {
    code <- derived$formulas[[name]]
    add_recomputed(scope, name, right_side(code, "derive"), environment(code))
  }
  for (name in of_kind("Formula")) given[[name]] <- lapply(as_list(given[[name]]), model_text, scope)
  for (name in of_kind("Column")) {
    if (is_formula(given[[name]])) given[[name]] <- column_names(given[[name]], name, scope)
  }
  # Last, so that it changes no term: as the `subset =` of `lm`, and as in SQL.
  if (!is.null(where)) scope$table <- with_condition(scope$table, where, env)
  list(table = scope$table, settings = plain_settings(given, about$kinds), recompute = scope$recompute)
}

# The `formulas` of `derive`, and its `sql`.
derivations <- function(derive) {
  if (is.null(derive)) return(list(formulas = list()))
  formulas <- Filter(is_formula, as_list(derive))
  if (sum(nzchar(names(formulas))) < length(formulas)) {
    fail("name each formula of `derive =`, as in `list(adult = ~ age >= 18)`")
  }
  sql <- Filter(Negate(is_formula), as_list(derive))
  list(formulas = formulas, sql = if (length(sql) > 0) as.list(definitions(sql)))
}

definitions <- function(sql) {
  texts <- vapply(sql, function(text) paste(text, collapse = ""), "")
  names <- names(sql) %||% character(length(sql))
  unname(ifelse(nzchar(names), paste0("`", names, "` = ", texts), texts))
}

plain_settings <- function(given, kinds = character()) {
  for (at in seq_along(given)) {
    name <- names(given)[[at]]
    given[at] <- list(plain_value(given[[at]], name, if (name %in% names(kinds)) kinds[[name]] else ""))
  }
  given[lengths(given) > 0]
}

# A value as vectors and lists, among which may be tables, models and functions.
plain_value <- function(value, name, kind) {
  if (name == "family") value <- family_name(value)
  if (kind == "Named") return(named_values(value, name))
  if (is.atomic(value)) return(plain_vector(value, name, kind))
  if (kind == "Model" && is_result(value)) return(model_of(value))
  is_named_list <- is.list(value) && !is.object(value) && !is.null(names(value))
  if (kind == "Text" && is_named_list) return(named_values(value, name))
  if (inherits(value, "am_data") || kind == "Statistic" && is.function(value)) return(value)
  if (is.data.frame(value)) return(as_table(value, is_kept = TRUE))
  if (is_formula(value)) return(lapply(summands(right_side(value, name)), text_of))
  if (is.list(value) && !is.object(value)) {
    items <- lapply(value, plain_value, name, kind)
    if (kind == "Expression") return(lapply(items, paste, collapse = " + "))
    return(do.call(c, c(list(list()), lapply(unname(items), as_list))))
  }
  plain_vector(value, name, kind)
}

plain_vector <- function(value, name, kind) {
  if (!is.atomic(value) || is.complex(value) || is.raw(value)) {
    fail("`", name, " =` cannot take this ", class(value)[[1]])
  }
  if (anyNA(value)) fail("`", name, " =` cannot take NA")
  if (inherits(value, c("factor", "Date", "POSIXt", "integer64"))) value <- as.character(value)
  is_file <- kind %in% c("Input", "Output", "TableOutput", "Model") && is.character(value)
  if (is_file) return(path.expand(value))
  if (kind == "Expression") as.list(value) else as.vector(unclass(value))
}

# Counts by level may be a named vector or a table, and a data frame of them names its own keys.
named_values <- function(value, name) {
  if (is_formula(value)) value <- paste(all.vars(right_side(value, name)), collapse = ",")
  if (is.character(value) && is.null(names(value))) return(as.list(value))
  items <- if (is.data.frame(value) || is.table(value)) list(value) else as.list(value)
  keys <- names(items) %||% character(length(items))
  for (at in seq_along(items)) {
    item <- items[[at]]
    if (is.table(item)) item <- as.data.frame(item)
    if (name == "margin" && is.numeric(item) && !is.null(names(item))) {
      item <- data.frame(level = names(item), count = unname(item))
    }
    if (is.data.frame(item) && !nzchar(keys[[at]])) {
      keys[[at]] <- paste(names(item)[-ncol(item)], collapse = ",")
    }
    items[at] <- list(plain_value(item, name, ""))
  }
  stats::setNames(items, keys)
}

family_name <- function(family) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) return(family)
  usual <- c(gaussian = "identity", binomial = "logit", poisson = "log")
  if (!isTRUE(family$link == usual[sub("^quasi", "", family$family)])) {
    fail("`family =` cannot take ", family$family, " with the link ", family$link)
  }
  family$family
}

# Plain settings as Rust takes them: their `values`, and the `hooks` behind their handles.
with_handles <- function(settings) {
  hooks <- list()
  handle <- function(value) {
    if (inherits(value, "am_data")) {
      state <- live(value)
      hooks <<- c(hooks, state$hooks)
      state$handle
    } else if (is.function(value)) {
      hook <- new_hook(statistic_hook(value))
      hooks <<- c(hooks, hook)
      ask("statistic", hook = names(hook), name = attr(value, "name", exact = TRUE) %||% "statistic")
    } else if (is.list(value)) {
      lapply(value, handle)
    } else {
      value
    }
  }
  list(values = lapply(settings, handle), hooks = hooks)
}

statistic_hook <- function(statistic) {
  force(statistic)
  structure(class = "statistic", function(...) {
    value <- statistic(...)
    if (length(value) != 1 || !is.numeric(value) && !is.logical(value)) {
      fail("the function of `stat =` must give one number")
    }
    as.double(value)
  })
}

is_formula <- function(value) {
  inherits(value, "formula")
}

as_list <- function(value) {
  is_plain <- is.null(value) || is.atomic(value) || is.list(value) && !is.object(value)
  if (is_plain) as.list(value) else list(value)
}
