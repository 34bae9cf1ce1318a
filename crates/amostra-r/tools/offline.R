# A profile under which R CMD check finds an empty repository, and so needs no network.
local({
  folder <- file.path(tempdir(), "src", "contrib")
  dir.create(folder, recursive = TRUE)
  file.create(file.path(folder, "PACKAGES"))
  options(repos = c(CRAN = paste0("file://", tempdir())))
})
