# R's code among a table's columns. It sees only the rows that the table's conditions leave, as it
# does after survey's `subset`.

# The `columns` that `code` names and, if rows are left out, the `places` of all rows in them.
seen_by <- function(code, table) {
  state <- live(table)
  used <- intersect(all.vars(code), state$names)
  check_not_plausible(used, table)
  columns <- lapply(stats::setNames(nm = used), held_column, table = table)
  unheld <- used[vapply(columns, is.null, NA)]
  if (length(unheld) > 0) {
    read <- ask("columns", subject = state$handle, names = unheld, hooks = state$hooks)
    columns[unheld] <- lapply(read, as_coded)
    if (table$padding > 0) columns[unheld] <- lapply(columns[unheld], rows_of, seq_len(table$rows))
    columns[["%in%"]] <- is_among
  }
  if (!table$is_filtered) return(list(columns = columns))
  is_inside <- ask("selected", subject = state$handle, hooks = state$hooks)
  is_inside <- is_inside[seq_len(length(is_inside) - table$padding)]
  if (all(is_inside)) return(list(columns = columns))
  places <- replace(cumsum(is_inside), !is_inside, NA)
  list(columns = lapply(columns, rows_of, which(is_inside)), places = places)
}

# The values of the rows that were seen, with NA for the others.
in_all_rows <- function(values, places, name) {
  if (is.null(places) || length(values) <= 1) return(values)
  inside <- sum(!is.na(places))
  if (NROW(values) != inside) {
    fail("`", name, "` has ", NROW(values), " values, and needs one for each of the ", inside,
         " rows in the subset")
  }
  rows_of(values, places)
}

rows_of <- function(x, rows) {
  if (is.function(x)) return(x)
  if (length(dim(x)) == 2) return(x[rows, , drop = FALSE])
  if (inherits(x, "am_coded")) structure(x[rows], codes = attr(x, "codes")[rows]) else x[rows]
}

# R's code runs once, and would see only the first of the plausible values.
check_not_plausible <- function(used, table) {
  if (is.null(setting_of(table, "plausible"))) return()
  first <- table
  while (!is.null(first$parent)) first <- first$parent
  made <- setdiff(used, setdiff(live(first)$names, first$hidden))
  if (length(made) > 0) {
    fail("R code cannot follow the plausible values behind `", made[[1]], "`; write it as SQL text")
  }
}
