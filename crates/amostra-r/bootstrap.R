# Packs the Rust workspace into the package, so that it can be built away from the checkout.
# `cargo xtask dist` runs this, as do pkgbuild and the installers that use it.
local({
  archive <- file.path(normalizePath("tools"), "workspace.tar.gz")
  setwd("../..")
  crates <- c(Sys.glob("crates/*"), "fuzz", "xtask")
  parts <- c("Cargo.toml", "README.md", "LICENSE*", "build.rs", "src", "benches", "examples")
  files <- Sys.glob(c(outer(crates, parts, file.path)))
  files <- c(setdiff(files, "crates/amostra-r/src"), "crates/amostra-r/rust")
  status <- system2("tar", shQuote(c("-czf", archive, "Cargo.toml", "Cargo.lock", files)))
  stopifnot(status == 0)
})
