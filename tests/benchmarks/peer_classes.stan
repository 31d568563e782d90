// The same for several classes, with the first as reference.
data {
  int N, P, K;
  matrix[N, P] x;
  array[N] int y;
  vector[P] prior_mean, prior_scale;
}
parameters {
  matrix[P, K - 1] beta;
}
model {
  for (k in 1 : K - 1) {
    beta[ : , k] ~ normal(prior_mean, prior_scale);
  }
  y ~ categorical_logit_glm(x, zeros_vector(K), append_col(zeros_vector(P), beta));
}
