# Usage: Rscript peers.R TABLE CORES rstanarm|glmnet PREDICTOR...
# Prints the seconds taken and the ELPD or lambda_1se. The table's columns are already centred.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
cores <- as.integer(arguments[2])
predictors <- arguments[-(1:3)]
suppressMessages(library(arguments[3], character.only = TRUE))

with_rstanarm <- function() {
  # An explicit column of ones, because rstanarm would centre the flags under its own intercept.
  table$one <- 1
  fit <- stan_glm(
    reformulate(c("one", predictors), "slow", intercept = FALSE), binomial(), table,
    prior = normal(c(-3, rep(0, length(predictors))), 5), cores = cores, refresh = 0, seed = 1
  )
  loo(fit, cores = cores)$estimates["elpd_loo", "Estimate"]
}

with_glmnet <- function() {
  folds <- (seq_len(nrow(table)) - 1) %% 5 + 1
  cv.glmnet(as.matrix(table[predictors]), table$slow, family = "binomial", foldid = folds)$lambda.1se
}

run <- get(paste0("with_", arguments[3]))
if (arguments[3] == "glmnet") invisible(run())  # warm, as kinreg's LASSO is
elapsed <- system.time(result <- run())[["elapsed"]]
cat(elapsed, result, "\n")
