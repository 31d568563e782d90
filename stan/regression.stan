// Regression of classes or of a fraction on any set of columns, with normal priors. It may have
// effects with learned scales, several possible rows for a galaxy, and weights.
//
// The sampler moves in z, in which the posterior is close to a unit normal: see
// kinreg.mcmc.Whitening and kinreg.mcmc.Effects. The priors are exactly those stated.
functions {
  vector softmax_rows(array[] int category, matrix eta) {
    if (cols(eta) == 1) {
      return log_inv_logit((2 * to_vector(category) - 3) .* eta[:, 1]);
    }
    matrix[rows(eta), cols(eta) + 1] scores = append_col(zeros_vector(rows(eta)), eta);
    vector[rows(eta)] log_p;
    for (r in 1:rows(eta)) {
      log_p[r] = scores[r, category[r]] - log_sum_exp(scores[r]);
    }
    return log_p;
  }

  vector probit_rows(array[] int category, vector eta) {
    vector[rows(eta)] log_p;
    for (r in 1:rows(eta)) {
      log_p[r] = std_normal_lcdf(category[r] == 2 ? eta[r] : -eta[r]);
    }
    return log_p;
  }

  // The first cutpoint is 0, and the outer classes end at a number that stands for infinity.
  vector ordinal_rows(array[] int category, vector eta, vector log_steps) {
    vector[rows(log_steps) + 1] cuts = append_row(0, cumulative_sum(exp(log_steps)));
    vector[rows(cuts) + 1] below = append_row(-1e30, cuts);
    vector[rows(cuts) + 1] above = append_row(cuts, 1e30);
    return log_inv_logit(eta - below[category]) + log_inv_logit(above[category] - eta)
           + log1m_exp(below - above)[category];
  }

  vector beta_rows(vector log_y, vector log1m_y, vector eta, real precision) {
    vector[rows(eta)] a = precision * inv_logit(eta);
    vector[rows(eta)] b = precision * inv_logit(-eta);
    return lgamma(precision) - lgamma(a) - lgamma(b) + a .* log_y + b .* log1m_y;
  }
}
data {
  int<lower=1, upper=4> family;               // softmax, probit, ordinal or beta
  int<lower=1> N;                             // galaxies
  int<lower=N> R;                             // their possible rows
  int<lower=1> D;                             // columns, the intercept's included
  int<lower=1> K;                             // linear predictors
  int<lower=D * K> P;                         // coefficients, then the family's free parameters
  matrix[R, D] x;
  vector[R] y;                                // a class, with 0 the reference, or a fraction
  array[N + 1] int<lower=0, upper=R> starts;  // the rows before each galaxy's
  vector<lower=0>[N] weights;
  vector[P] prior_mean;
  vector<lower=0>[P] prior_scale;
  vector[P] centre;
  matrix[P, P] axes;

  int<lower=0> B;                             // blocks of effects, each with its scale
  int<lower=0> J;                             // effects on each linear predictor
  int<lower=0, upper=J> S;                    // the first of them, which multiply a basis
  int<lower=0, upper=B> G;                    // blocks of group intercepts
  matrix[S, R] basis;
  array[G, R] int<lower=1, upper=J> index;
  vector<lower=0>[B] scale_prior;
  array[J * K] int<lower=1, upper=B> block_of;
  vector<lower=0>[J * K] information;
  vector[J * K] pull;
  matrix[J * K, P] coupling;
}
transformed data {
  int plain = R == N && min(weights) == 1 && max(weights) == 1;
  array[R] int label = to_int(to_array_1d(y));
  array[R] int category = to_int(to_array_1d(y + 1));
  vector[R] log_y = family == 4 ? log(y) : y;
  vector[R] log1m_y = family == 4 ? log1m(y) : y;
  matrix[R, D + S] columns = append_col(x, basis');
}
parameters {
  vector[P + B + J * K] z;
}
model {
  vector[P] theta = centre + axes * head(z, P);
  theta ~ normal(prior_mean, prior_scale);

  matrix[J, K] effects;
  if (B) {
    vector[B] relative = log1p_exp(segment(z, P + 1, B));
    vector[J * K] scale = (scale_prior .* relative)[block_of];
    vector[J * K] shrink = inv_sqrt(1 + square(scale) .* information);
    vector[J * K] standard = shrink
        .* (tail(z, J * K) + scale .* shrink .* (pull - coupling * head(z, P)));
    target += std_normal_lupdf(relative) + sum(log_inv_logit(segment(z, P + 1, B)));
    target += std_normal_lupdf(standard) + sum(log(shrink));
    effects = to_matrix(scale .* standard, J, K);
  }
  matrix[D + S, K] beta = append_row(to_matrix(head(theta, D * K), D, K), effects[:S]);
  matrix[G ? R : 0, K] intercepts;
  for (g in 1:G) {
    intercepts = g == 1 ? effects[index[g]] : intercepts + effects[index[g]];
  }

  // Stan's own distributions are the quickest, but give only the sum over all rows.
  if (plain && family == 1 && K == 1 && G) {
    label ~ bernoulli_logit_glm(columns, intercepts[:, 1], beta[:, 1]);
  } else if (plain && family == 1 && K == 1) {
    label ~ bernoulli_logit_glm(columns, 0, beta[:, 1]);
  } else if (plain && family == 1 && !G) {
    category ~ categorical_logit_glm(columns, zeros_vector(K + 1),
                                     append_col(zeros_vector(D + S), beta));
  } else if (plain && family == 4 && !G) {
    y ~ beta_proportion(inv_logit(columns * beta[:, 1]), exp(theta[P]));
  } else {
    matrix[R, K] eta;
    for (k in 1:K) {
      eta[:, k] = columns * beta[:, k];
    }
    if (G) {
      eta += intercepts;
    }
    vector[R] log_p;
    if (family == 1) {
      log_p = softmax_rows(category, eta);
    } else if (family == 2) {
      log_p = probit_rows(category, eta[:, 1]);
    } else if (family == 3) {
      log_p = ordinal_rows(category, eta[:, 1], tail(theta, P - D));
    } else {
      log_p = beta_rows(log_y, log1m_y, eta[:, 1], exp(theta[P]));
    }
    if (R == N) {
      target += dot_product(weights, log_p);
    } else {
      // The mean over a galaxy's rows is their sum, up to a constant.
      for (n in 1:N) {
        target += weights[n] * log_sum_exp(log_p[starts[n] + 1:starts[n + 1]]);
      }
    }
  }
}
