// Logistic regression on inputs that have errors and gaps, with each true value a latent variable.
//
// The true values are jointly normal about a regression on the exact columns. Each is sampled in
// the form that suits it: about its measurement if it has one, and else about that regression.
data {
  int N, P, U;                   // galaxies, exact columns and uncertain ones
  matrix[N, P] x;
  matrix[N, U] measured;         // anything where there is a gap
  matrix[N, U] error;            // 0 if exact, and negative where there is a gap
  array[N] int y;
  vector[P + U] prior_mean, prior_scale;
  vector[P + U] centre;          // of a plain fit, by whose axes the coefficients are whitened
  matrix[P + U, P + U] axes;
}
transformed data {
  array[U] int noisy = zeros_int_array(U), gaps = zeros_int_array(U);
  array[U, N] int noisy_rows, gap_rows;
  for (u in 1 : U) {
    for (n in 1 : N) {
      if (error[n, u] > 0) {
        noisy[u] += 1;
        noisy_rows[u, noisy[u]] = n;
      } else if (error[n, u] < 0) {
        gaps[u] += 1;
        gap_rows[u, gaps[u]] = n;
      }
    }
  }
}
parameters {
  vector[P + U] whitened;
  matrix[P, U] slopes;
  vector[choose(U, 2)] links;  // of each uncertain column on those before it
  vector<lower=0>[U] scatter;
  vector[sum(noisy) + sum(gaps)] z;
}
transformed parameters {
  vector[P + U] beta = centre + axes * whitened;
}
model {
  vector[N] eta = x * head(beta, P);
  array[U] vector[N] truth;
  int used = 0, linked = 0;
  for (u in 1 : U) {
    array[noisy[u]] int some = noisy_rows[u,  : noisy[u]];
    array[gaps[u]] int lacking = gap_rows[u,  : gaps[u]];
    vector[N] expected = x * slopes[ : , u];
    for (earlier in 1 : u - 1) {
      linked += 1;
      expected += links[linked] * truth[earlier];
    }
    truth[u] = measured[ : , u];
    truth[u, some] = measured[some, u] + error[some, u] .* z[used + 1 : used + noisy[u]];
    target += std_normal_lupdf(z[used + 1 : used + noisy[u]]);
    used += noisy[u];
    truth[u, lacking] = expected[lacking] + scatter[u] * z[used + 1 : used + gaps[u]];
    used += gaps[u];
    target += normal_lupdf(truth[u] | expected, scatter[u]) + gaps[u] * log(scatter[u]);
    eta += beta[P + u] * truth[u];
  }
  beta ~ normal(prior_mean, prior_scale);
  to_vector(slopes) ~ normal(0, 5);
  links ~ normal(0, 5);
  scatter ~ normal(0, 2);
  y ~ bernoulli_logit(eta);
}
