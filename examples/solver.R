# An MTMK solver in R: accelerated proximal gradient, for lambda1 = 0.
#
#   mtmk-verify audit --command "Rscript examples/solver.R"

paths <- commandArgs(trailingOnly = TRUE)
problem <- jsonlite::read_json(paths[1])
if (problem$lambda1 > 0) quit(status = 69)

# Features: K = X X', with a column for each eigenvalue above rounding level.
y <- unlist(problem$labels)
sizes <- lengths(problem$labels)
task <- rep(seq_along(sizes), sizes)
kernels <- seq_along(problem$grams[[1]])
X <- NULL
mu <- NULL
group <- NULL
for (m in kernels) for (t in seq_along(sizes)) {
  e <- eigen(matrix(unlist(problem$grams[[t]][[m]]), sizes[t]), symmetric = TRUE)
  for (j in which(e$values > 1e-12 * e$values[1])) {
    X <- cbind(X, replace(0 * y, task == t, e$vectors[, j] * sqrt(e$values[j])))
    mu <- c(mu, e$values[j])
    group <- c(group, m)
  }
}

member <- outer(group, kernels, "==") * 1
step <- 4 / norm(X / sqrt(sizes[task]), "2")^2
beta <- ahead <- 0 * mu
k <- 0
repeat {
  v <- ahead + step * drop(crossprod(X, y * plogis(-y * drop(X %*% ahead)) / sizes[task]))
  norms <- sqrt(drop(v^2 %*% member))[group]
  new <- v * pmax(0, 1 - step * problem$lambda2 / pmax(norms, 1e-300)) / (1 + 2 * step * problem$lambda3)
  if (sum((new - ahead)^2) <= 1e-20 * sum(new^2)) break
  k <- if (sum((ahead - new) * (new - beta)) > 0) 0 else k + 1 # restart when momentum points uphill
  ahead <- new + k / (k + 3) * (new - beta)
  beta <- new
}

alpha <- t(X %*% (member * new / mu))
answer <- list(alpha = lapply(seq_along(sizes), function(t) alpha[, task == t, drop = FALSE]))
jsonlite::write_json(answer, paths[2], digits = NA) # the default would round to four digits
