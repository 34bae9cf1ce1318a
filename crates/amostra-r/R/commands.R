# `cargo xtask generate` writes this file from the library's settings.

am_read <- function(
  data, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL,
  pnadc = FALSE, layout = NULL, catalog = NULL, na = NULL, text = NULL, decimal = NULL,
  separator = NULL, encoding = NULL, header_line = NULL, skip_after_header = 0,
  sheet = NULL, member = NULL, docs = NULL, dictionary = NULL, deflator = NULL,
  prices_of = NULL, pool_visits = FALSE
) {
  read_table(environment(), parent.frame())
}

am_survey <- function(
  data, ..., pnadc = FALSE, selected = FALSE, weights = NULL, strata = NULL,
  cluster = NULL, fpc = NULL, pps = FALSE, lonely = NULL, margin = NULL,
  known_total = NULL, calibration = "raking", bounds = NULL, equal_within = NULL,
  calibrate_within = NULL, responded = NULL, response_classes = NULL,
  replicates = NULL, replicate_type = NULL, fay = NULL, scale = NULL,
  make_replicates = NULL, reps = 500, center = "estimate", df = NULL, plausible = NULL,
  imputations = NULL, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL, seed = NULL
) {
  make_design(environment(), parent.frame())
}

am_save <- function(
  x, path, title = NULL, locale = "en", percent = FALSE, wide = NULL, digits = NULL,
  codes = FALSE, x_label = NULL, y_label = NULL, x_limits = NULL, y_limits = NULL,
  x_scale = NULL, y_scale = NULL, sort = FALSE, bars = FALSE, plot_size = NULL
) {
  save_result(environment())
}

am_total <- function(
  data, y = NULL, ..., deff = FALSE, between = NULL, contrast = "diff",
  interval = NULL, r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95,
  derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey total", environment(), parent.frame())
}

am_mean <- function(
  data, y, ..., deff = FALSE, between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey mean", environment(), parent.frame())
}

am_ratio <- function(
  data, y, x, ..., deff = FALSE, between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey ratio", environment(), parent.frame())
}

am_quantile <- function(
  data, y, ..., probs = 0.5, between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey quantile", environment(), parent.frame())
}

am_gini <- function(
  data, y, ..., between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey gini", environment(), parent.frame())
}

am_inequality <- function(
  data, y, ..., index = c("gini", "theil", "s80s20", "palma"), between = NULL,
  contrast = "diff", interval = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey inequality", environment(), parent.frame())
}

am_lorenz <- function(
  data, y, ..., probs = c(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9), between = NULL,
  contrast = "diff", interval = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey lorenz", environment(), parent.frame())
}

am_poverty <- function(
  data, y, ..., line = NULL, relative = NULL, alpha = 0, deff = FALSE, between = NULL,
  contrast = "diff", interval = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey poverty", environment(), parent.frame())
}

am_table <- function(
  data, rows, cols, ..., shares = "joint", deff = FALSE, between = NULL,
  contrast = "diff", interval = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey table", environment(), parent.frame())
}

am_estimate <- function(
  data, stat, ..., between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey estimate", environment(), parent.frame())
}

am_transitions <- function(
  data, y = NULL, ..., person = NULL, periods = NULL, attrition_classes = NULL,
  shares = "row", between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey transitions", environment(), parent.frame())
}

am_survey_glm <- function(
  data, formula, ..., family = "gaussian", test = NULL, predicted = NULL,
  effects = NULL, save = NULL, between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey glm", environment(), parent.frame())
}

am_weights <- function(
  data, ..., derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey weights", environment(), parent.frame())
}

am_size <- function(
  margin_of_error = NULL, cv = NULL, n = NULL, proportion = NULL, sd = NULL,
  mean = NULL, population = NULL, deff = 1, response_rate = 1, level = 0.95
) {
  run_command("survey size", environment(), parent.frame())
}

am_allocate <- function(
  data, strata, ..., n = NULL, budget = NULL, method = "proportional", y = NULL,
  sd = NULL, cost = NULL, min = 2, max = NULL, counts = NULL, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("survey allocate", environment(), parent.frame())
}

am_draw <- function(
  data, n, ..., method = NULL, size = NULL, prn = NULL, cluster = NULL, take = NULL,
  rotation_groups = NULL, strata = NULL, allocation = "proportional", y = NULL,
  sd = NULL, cost = NULL, min = 2, seed = NULL, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
) {
  run_command("survey draw", environment(), parent.frame())
}

am_boot <- function(
  data, y = NULL, ..., stat = "mean", weights = NULL, formula = NULL, scheme = "pairs",
  reps = 9999, interval = NULL, between = NULL, contrast = "diff", studentised = FALSE,
  save_replicates = NULL, strata = NULL, cluster = NULL, two_stage = FALSE,
  block = NULL, block_length = NULL, by = NULL, totals = FALSE, level = 0.95,
  seed = NULL, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("boot", environment(), parent.frame())
}

am_jackknife <- function(
  data, y = NULL, ..., stat = "mean", weights = NULL, formula = NULL, cluster = NULL,
  interval = "adjusted", save_influence = NULL, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("jackknife", environment(), parent.frame())
}

am_permute <- function(
  data, y = NULL, ..., stat = NULL, between = NULL, paired = FALSE,
  alternative = "two-sided", plain = FALSE, weights = NULL, reps = 9999,
  save_replicates = NULL, strata = NULL, cluster = NULL, by = NULL, totals = FALSE,
  seed = NULL, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("permute", environment(), parent.frame())
}

am_histogram <- function(
  data, x, ..., bins = "sturges", width = NULL, weights = NULL, density = FALSE,
  by = NULL, totals = FALSE, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL
) {
  run_command("histogram", environment(), parent.frame())
}

am_bandwidth <- function(
  data, x, ..., rule = c("nrd0", "nrd", "sj", "sj-dpi", "ucv", "bcv"), weights = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
) {
  run_command("bandwidth", environment(), parent.frame())
}

am_density <- function(
  data, x, ..., bandwidth = "auto", kernel = "gaussian", points = NULL, at = NULL,
  weights = NULL, bounds = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("density", environment(), parent.frame())
}

am_smooth <- function(
  data, x, y, ..., degree = NULL, bandwidth = "cv", candidates = NULL,
  kernel = "gaussian", points = NULL, at = NULL, error_curve = FALSE, interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("smooth", environment(), parent.frame())
}

am_cef <- function(
  data, x, y, ..., width = NULL, bins = NULL, weights = NULL, interval = "adjusted",
  draw = NULL, by = NULL, totals = FALSE, level = 0.95, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
) {
  run_command("cef", environment(), parent.frame())
}

am_lm <- function(
  data, formula, ..., weights = NULL, se = NULL, interval = NULL, cluster = NULL,
  ridge = NULL, test = NULL, predicted = NULL, effects = NULL, save = NULL, by = NULL,
  totals = FALSE, level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL
) {
  run_command("lm", environment(), parent.frame())
}

am_glm <- function(
  data, formula, family, ..., weights = NULL, se = NULL, interval = NULL,
  cluster = NULL, test = NULL, predicted = NULL, effects = NULL, save = NULL,
  by = NULL, totals = FALSE, level = 0.95, derive = NULL, where = NULL, join = NULL,
  on = NULL, levels = NULL
) {
  run_command("glm", environment(), parent.frame())
}

am_split <- function(
  data, ..., test = 0.2, strata = NULL, cluster = NULL, seed = NULL, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("split", environment(), parent.frame())
}

am_cv <- function(
  data, formula, model, ..., family = NULL, folds = 10, fold_column = NULL,
  holdout = NULL, repeats = 1, tune = NULL, measure = NULL, interval = "adjusted",
  strata = NULL, cluster = NULL, weights = NULL, class_weights = NULL,
  min_split = NULL, min_leaf = NULL, max_depth = NULL, min_gain = NULL, prune = NULL,
  trees = 500, mtry = NULL, features = "simple", score = "gain", threshold = NULL,
  by = NULL, totals = FALSE, level = 0.95, seed = NULL, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
) {
  run_command("cv", environment(), parent.frame())
}

am_tree <- function(
  data, formula, ..., save = NULL, strata = NULL, cluster = NULL, weights = NULL,
  class_weights = NULL, min_split = NULL, min_leaf = NULL, max_depth = NULL,
  min_gain = NULL, prune = NULL, by = NULL, totals = FALSE, seed = NULL, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("tree", environment(), parent.frame())
}

am_forest <- function(
  data, formula, ..., importance = "impurity", measure = NULL, save = NULL,
  predictions = NULL, interval = "adjusted", strata = NULL, cluster = NULL,
  weights = NULL, class_weights = NULL, min_split = NULL, min_leaf = NULL,
  max_depth = NULL, trees = 500, mtry = NULL, features = "simple", score = "gain",
  threshold = NULL, by = NULL, totals = FALSE, level = 0.95, seed = NULL,
  derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("forest", environment(), parent.frame())
}

am_predict <- function(
  model, data, ..., keep = NULL, range = FALSE, partial = NULL, weights = NULL,
  cluster = NULL, level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL
) {
  run_command("predict", environment(), parent.frame())
}

am_em_fit <- function(
  data, model, y, ..., group = NULL, components = NULL, counts = NULL,
  posterior = NULL, trace = NULL, start = NULL, starts = NULL, plain = FALSE,
  tolerance = 1e-8, max_iterations = 10000, by = NULL, totals = FALSE, level = 0.95,
  seed = NULL, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("em fit", environment(), parent.frame())
}

am_em_simulate <- function(
  model, theta, n, m = 5, seed = NULL
) {
  run_command("em simulate", environment(), parent.frame())
}

am_em_study <- function(
  model, theta = c(1, 5, 10, 20), n = c(20, 50, 100), m = 5, reps = 1000,
  predictions = FALSE, replicate = NULL, save_replicates = NULL, em = NULL,
  start = NULL, level = 0.95, seed = NULL
) {
  run_command("em study", environment(), parent.frame())
}

am_columns <- function(
  data, ..., match = NULL, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL
) {
  run_command("columns", environment(), parent.frame())
}

am_convert <- function(
  data, ..., columns = NULL, out = NULL, derive = NULL, where = NULL, join = NULL,
  on = NULL, levels = NULL
) {
  run_command("convert", environment(), parent.frame())
}

am_link <- function(
  data, ..., columns = NULL, out = NULL, derive = NULL, where = NULL, join = NULL,
  on = NULL, levels = NULL
) {
  run_command("link", environment(), parent.frame())
}

am_plot <- function(
  data, x = NULL, y, ..., kind = NULL, colour = NULL, log = NULL, by = NULL,
  derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
) {
  run_command("plot", environment(), parent.frame())
}
