// Logistic regression as one would write it by hand, on Stan's fastest likelihood.
data {
  int N, P;
  matrix[N, P] x;
  array[N] int y;
  vector[P] prior_mean, prior_scale;
}
parameters {
  vector[P] beta;
}
model {
  beta ~ normal(prior_mean, prior_scale);
  y ~ bernoulli_logit_glm(x, 0, beta);
}
