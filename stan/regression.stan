// Logistic regression of two or more classes on any set of columns, with normal priors.
//
// The sampler moves in z, in which the posterior is close to a unit normal. The coefficients are
// linear in z, so the Jacobian is constant and the priors are exactly those stated.
data {
  int<lower=1> N;                             // galaxies
  int<lower=1> D;                             // columns, the intercept's included
  int<lower=1> K;                             // classes other than the reference
  matrix[N, D] x;
  array[N] int<lower=0, upper=K> y;           // 0 is the reference class
  vector[D] prior_mean;
  vector<lower=0>[D] prior_scale;
  vector[D * K] centre;                       // class by class, as are the rows of axes
  matrix[D * K, D * K] axes;
}
transformed data {
  array[N] int category;
  for (n in 1:N) {
    category[n] = y[n] + 1;
  }
}
parameters {
  vector[D * K] z;
}
model {
  matrix[D, K] beta = to_matrix(centre + axes * z, D, K);
  for (k in 1:K) {
    target += normal_lupdf(beta[:, k] | prior_mean, prior_scale);
  }
  if (K == 1) {
    y ~ bernoulli_logit_glm(x, 0, beta[:, 1]);
  } else {
    category ~ categorical_logit_glm(x, zeros_vector(K + 1), append_col(zeros_vector(D), beta));
  }
}
