// A Gaussian process, which predicts the score of a variant from those that resemble it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include <gpubench/stats/detail/mean.hpp>

#include "shared/lists.hpp"
#include "tune/search/random.hpp"

namespace gpubench::detail::tools::tuning {

/// Numbers in [0, 1] that describe a variant.
using features = std::vector<double>;

struct feature_kind {
  double length = 1;    ///< The distance over which it is expected to matter.
  bool ordered = true;  ///< Otherwise any two values are 1 apart, as names are.
};

struct prediction {
  double mean = 0;
  double smooth_variance = 0;  ///< What measuring a neighbour would reveal.
  double own_variance = 0;     ///< Ruggedness and noise, which only the variant itself reveals.
};

class surrogate {
 public:
  explicit surrogate(std::vector<feature_kind> kinds) : kinds_(std::move(kinds)) {
    for (const feature_kind& kind : kinds_) prior_.push_back(1 / kind.length);
    prior_.push_back(0.03);
    scales_ = prior_;
  }

  /// Also takes some steps towards the scales that explain the data best.
  void fit(std::vector<features> inputs, std::vector<double> targets, std::size_t steps,
           random_source& random) {
    inputs_ = std::move(inputs);
    targets_ = std::move(targets);
    // What is unlike anything seen is expected to be poor, as most of any space is.
    centre_ = (std::ranges::min(targets_) + mean_of(targets_)) / 2;
    for (double& target : targets_) target -= centre_;

    double best = factorise();
    for (std::size_t step = 0; step < steps; ++step) {
      const std::size_t i = next_scale_++ % scales_.size();
      const double before = scales_[i];
      scales_[i] *= std::exp(random.normal());
      if (const double tried = factorise(); tried > best) {
        best = tried;
      } else {
        scales_[i] = before;
      }
    }
    factorise();
  }

  /// 1 for equal variants. One part asks for all features to be alike, and another for any, which
  /// carries what is learnt about one parameter over to all values of the others.
  [[nodiscard]] double likeness(const features& a, const features& b) const {
    double all = 1;
    double any = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double apart = a[i] - b[i];
      const double distance = (kinds_[i].ordered || apart == 0 ? apart : 1) * scales_[i];
      const double alike = 1 / (1 + distance * distance);
      all *= alike;
      any += alike;
    }
    return (all + any / static_cast<double>(a.size())) / 2;
  }

  [[nodiscard]] prediction predict(const features& at) const {
    auto row = mapped(inputs_, [&](const features& input) { return likeness(at, input); });
    solve(row.data(), row.size());
    return {centre_ + dot(row.data(), targets_solved_.data(), row.size()),
            variance_ * std::max(1 - dot(row.data(), row.data(), row.size()), 0.0),
            variance_ * ruggedness()};
  }

 private:
  static double dot(const double* a, const double* b, std::size_t count) {
    return std::transform_reduce(a, a + count, b, 0.0);
  }

  [[nodiscard]] double ruggedness() const { return scales_.back() + 1e-4; }

  /// Forward substitution with the first `count` rows of the Cholesky factor.
  void solve(double* values, std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      const double* row = &factor_[i * inputs_.size()];
      values[i] = (values[i] - dot(row, values, i)) / row[i];
    }
  }

  /// Returns the log of the scales' posterior density, up to a constant.
  double factorise() {
    const std::size_t n = inputs_.size();
    factor_.resize(n * n);
    double density = 0;
    for (std::size_t i = 0; i < n; ++i) {
      double* row = &factor_[i * n];
      for (std::size_t k = 0; k < i; ++k) row[k] = likeness(inputs_[i], inputs_[k]);
      solve(row, i);
      row[i] = std::sqrt(std::max(1 + ruggedness() - dot(row, row, i), 1e-9));
      density -= std::log(row[i]);
    }
    targets_solved_ = targets_;
    solve(targets_solved_.data(), n);
    const auto count = static_cast<double>(n);
    variance_ = dot(targets_solved_.data(), targets_solved_.data(), n) / count + 1e-12;
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      density -= std::pow(std::log(scales_[i] / prior_[i]), 2) / 2;
    }
    return density - count / 2 * std::log(variance_);
  }

  std::vector<feature_kind> kinds_;
  std::vector<double> prior_;
  std::vector<double> scales_;  ///< Each feature's inverse length, then the ruggedness.
  std::size_t next_scale_ = 0;
  std::vector<features> inputs_;
  std::vector<double> targets_;
  std::vector<double> targets_solved_;
  std::vector<double> factor_;
  double centre_ = 0;
  double variance_ = 0;
};

}  // namespace gpubench::detail::tools::tuning
