# glmnet as a solver of the lasso. With the word "standardize" it keeps that default, which is another problem.
#
#   mtmk-verify audit --model lasso --command "Rscript examples/glmnet.R"

words <- commandArgs(trailingOnly = TRUE)
paths <- tail(words, 2)
problem <- jsonlite::fromJSON(paths[1])
fit <- glmnet::glmnet(
  problem$X, problem$y,
  lambda = problem$alpha, intercept = FALSE, standardize = "standardize" %in% words
)
jsonlite::write_json(list(w = as.vector(fit$beta)), paths[2], digits = NA) # the default keeps four decimals
