# Usage: Rscript peers.R TABLE CORES rstanarm|glmnet|lme4|mgcv PREDICTOR...
# Prints the seconds taken and one result. The table's outcome is `slow`.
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
  family <- if (max(table$slow) > 1) "multinomial" else "binomial"
  cv.glmnet(as.matrix(table[predictors]), table$slow, family = family, foldid = folds)$lambda.1se
}

with_lme4 <- function() {
  fit <- glmer(reformulate(c(predictors, "(1 | host)"), "slow"), table, binomial)
  attr(VarCorr(fit)$host, "stddev")
}

# Fitted to the round galaxies, since no flat one is slow. The result is the mean probability.
with_mgcv <- function() {
  smooths <- reformulate(sprintf("s(%s)", predictors), "slow")
  sum(fitted(gam(smooths, binomial, table[table$round == 1, ], method = "REML"))) / nrow(table)
}

run <- get(paste0("with_", arguments[3]))
if (arguments[3] != "rstanarm" && nrow(table) < 5000) invisible(run())  # warm, as kinreg is
elapsed <- system.time(result <- run())[["elapsed"]]
cat(elapsed, result, "\n")
