# The designs of survey, srvyr and PNADcIBGE, as a table and settings. Their parts become columns
# whose names begin with a dot.

is_foreign_design <- function(data) {
  inherits(data, c("survey.design", "svyrep.design", "svyimputationList", "multiframe", "multiphase"))
}

refuse <- function(what, instead = NULL) {
  fail("amostra cannot reproduce ", what, " exactly", if (!is.null(instead)) "; ", instead)
}

# The `table` and `settings` of a design, to which the user adds the settings `given`.
import_design <- function(design, given) {
  check_class(design)
  parts <- if (inherits(design, "svyrep.design")) replicate_parts(design) else stage_parts(design)
  is_calibrated <- !is.null(design$postStrata)
  fixed <- c(
    "pnadc", "weights", "strata", "cluster", "fpc", "pps", "replicates", "scale", "fay",
    "replicate_type",
    if (is_calibrated) c("margin", "known_total", "calibration", "bounds", "equal_within", "responded")
  )
  for (name in intersect(names(given), fixed)) {
    fail("`", name, " =` cannot be used with a design of survey's, which says that itself")
  }
  variables <- design$variables
  if (inherits(variables, "data.table")) variables <- data.table::copy(variables)
  columns <- lapply(unclass(variables), identity)
  parts <- with_own_names(parts, design)
  columns[names(parts$columns)] <- parts$columns
  groups <- setdiff(names(attr(variables, "groups")), ".rows")
  table <- new_table("frame", columns = columns, rows = nrow(variables), padding = parts$padding,
                     replicates = parts$replicates, groups = if (length(groups) > 0) groups)
  if (!all(parts$is_inside) || table$padding > 0) {
    table <- extend(table, "in the subset", parts$is_inside, is_filter = TRUE)
  }
  list(table = table, settings = parts$settings)
}

# Results name the design's columns, so `.weight` becomes `.pw` where it is the variable `pw`.
with_own_names <- function(parts, design) {
  is_weight <- function(name) {
    values <- design$variables[[name]]
    is.numeric(values) && are_close(values, parts$columns$.weight[seq_along(values)])
  }
  own <- c(
    .weight = Find(is_weight, c(names(design$allprob), all.vars(as.list(design$call)[["weights"]]))),
    .stratum = names(design$strata)[1],
    stats::setNames(as.character(names(design$cluster)), sprintf(".unit%d", seq_along(design$cluster)))
  )
  is_free <- !duplicated(own) & !paste0(".", own) %in% names(parts$columns)
  own <- own[is_free & own %in% names(design$variables)]
  renamed <- function(names) ifelse(names %in% names(own), paste0(".", own[names]), names)
  names(parts$columns) <- renamed(names(parts$columns))
  named <- intersect(c("weights", "strata", "cluster"), names(parts$settings))
  parts$settings[named] <- lapply(parts$settings[named], renamed)
  parts
}

check_class <- function(design) {
  kinds <- c(
    twophase = "a two-phase design", twophase2 = "a two-phase design",
    multiphase = "a multiphase design", multiframe = "a multiframe design",
    DBIsvydesign = "a design in a database", DBIrepdesign = "a design in a database",
    pps = "a design with joint inclusion probabilities (`pps =`)"
  )
  for (class in intersect(class(design), names(kinds))) refuse(kinds[[class]])
  if (inherits(design, "svyimputationList")) {
    refuse("a list of imputed designs", "stack the data and give `imputations =`")
  }
  if (!inherits(design, c("survey.design2", "svyrep.design")) || !is.data.frame(design$variables)) {
    refuse(paste("a design of class", class(design)[[1]]))
  }
}

replicate_parts <- function(design) {
  weights <- as.vector(unlist(design$pweights, use.names = FALSE))
  compressed <- if (inherits(design$repweights, "repweights_compressed")) design$repweights
  values <- compressed$weights %||% design$repweights
  scales <- design$scale * rep_len(design$rscales, ncol(values))
  # A replicate of scale zero counts neither in the variance nor in its centre.
  replicates <- list(
    values = values, rows = compressed$index, kept = which(scales > 0),
    weights = if (!design$combined.weights) weights
  )
  scales <- scales[replicates$kept]
  types <- c(JK1 = "jk1", JK2 = "jk1", JKn = "jk1", BRR = "brr", Fay = "brr", ACS = "sdr",
             "successive-difference" = "sdr")
  df <- as.vector(design$degf %||% (length(scales) - 1))
  settings <- list(
    weights = ".weight", replicates = "[.]replicate[0-9]+",
    replicate_type = if (design$type %in% names(types)) types[[design$type]] else "bootstrap",
    scale = if (all(scales == scales[[1]])) scales[[1]] else scales,
    center = if (isTRUE(design$mse)) "estimate" else "mean",
    df = max(df, 1)
  )
  list(columns = list(.weight = weights), replicates = replicates, settings = settings,
       is_inside = TRUE)
}

replicate_headings <- function(replicates) {
  stats::setNames(vector("list", length(replicates$kept)), sprintf(".replicate%d", replicates$kept))
}

# A function that gives whole weights. Each is worked out once, and shared if it lies ready.
replicate_reader <- function(replicates) {
  made <- vector("list", length(replicates$kept))
  function(at) {
    if (is.null(made[[at]])) {
      all <- replicates$values
      position <- replicates$kept[[at]]
      values <- if (is.data.frame(all)) all[[position]] else unclass(all)[, position]
      if (!is.null(replicates$rows)) values <- values[replicates$rows]
      made[[at]] <<- if (is.null(replicates$weights)) values else values * replicates$weights
    }
    made[[at]]
  }
}

stage_parts <- function(design) {
  if (!isFALSE(design$pps %||% FALSE)) {
    refuse("Brewer's approximation (`pps =`)", "`pps = TRUE` on the data frame gives H\u00e1jek's")
  }
  weights <- 1 / as.vector(design$prob)
  calibration <- calibration_parts(design, weights)
  stages <- stage_columns(design)
  rows <- length(stages$.stratum)
  if (!isTRUE(design$has.strata)) stages$.stratum <- NULL
  entering <- calibration$entering %||% weights
  zeros <- function(x) if (is.numeric(x)) c(x, numeric(rows - length(x))) else x
  settings <- list(
    weights = ".weight", strata = intersect(".stratum", names(stages)),
    cluster = grep("^[.]unit", names(stages), value = TRUE),
    fpc = grep("^[.]population", names(stages), value = TRUE),
    lonely = lonely_rule()
  )
  list(
    columns = c(stages, lapply(c(list(.weight = entering), calibration$columns), zeros)),
    settings = c(settings[lengths(settings) > 0], calibration$settings),
    padding = rows - length(weights),
    is_inside = weights != 0 | design_weights(design) == 0
  )
}

# Those that it was made with, before any calibration or subset.
design_weights <- function(design) {
  1 / Reduce(`*`, as.data.frame(design$allprob))
}

lonely_rule <- function() {
  rule <- getOption("survey.lonely.psu", "fail")
  if (isTRUE(getOption("survey.adjust.domain.lonely")) && rule %in% c("adjust", "average")) {
    refuse("the option survey.adjust.domain.lonely")
  }
  if (rule == "remove") "certainty" else rule
}

# The strata, and the units and population counts of each stage that adds variance.
#
# `subset` drops rows, and keeps the number of units that each stratum had. Every lost unit comes
# back as a row at the end, which is alone and certain in the stages below it.
stage_columns <- function(design) {
  populations <- design$fpc$popsize
  is_ultimate <- is.null(populations) || isTRUE(getOption("survey.ultimate.cluster"))
  depth <- if (is_ultimate) 1 else ncol(design$cluster)
  real <- seq_len(nrow(design$cluster))
  columns <- list(.stratum = design$strata[[1]])
  for (stage in seq_len(depth)) {
    stratum <- numbered(design$strata[[stage]])
    if (stage > 1) {
      stratum <- crossed(unit, stratum)
      if (max(stratum) > max(unit)) refuse("strata within clusters")
    }
    unit <- crossed(stratum, numbered(design$cluster[[stage]]))
    below <- length(columns$.stratum) - length(real)
    name <- paste0(".unit", stage)
    columns[[name]] <- c(unit, rep(1L, below))
    if (!is.null(populations)) {
      columns[[paste0(".population", stage)]] <- c(unname(populations[, stage]), rep(1, below))
    }
    first <- which(!duplicated(stratum))
    lost <- design$fpc$sampsize[first, stage] - tabulate(stratum[!duplicated(unit)])
    if (any(lost < 0)) refuse("a design with more units than its sample sizes say")
    if (any(lost > 0)) {
      rows <- length(columns$.stratum)
      columns <- lapply(columns, `[`, c(seq_len(rows), rep(first, lost)))
      columns[[name]][-seq_len(rows)] <- max(unit) + seq_len(sum(lost))
    }
  }
  columns
}

# Numbers from 1, in order of appearance.
numbered <- function(x) {
  if (is.factor(x)) x <- as.integer(x)
  match(x, unique(x))
}

crossed <- function(outer, inner) {
  numbered(outer * (max(inner) + 1) + inner)
}
