#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include <gpubench/stats/paired.hpp>
#include <gpubench/stats/summary.hpp>

namespace gb = gpubench;
using Catch::Approx;

TEST_CASE("a summary of known values") {
  const gb::summary s = gb::summarize(std::vector<double>{9, 1, 8, 2, 7, 3, 6, 4, 5, 10});
  CHECK(s.count == 10);
  CHECK(s.median == 5.5);
  CHECK(s.mean == 5.5);
  CHECK(s.stddev == Approx(3.02765035));
  CHECK((s.min == 1 && s.q1 == 3.25 && s.q3 == 7.75 && s.max == 10));
  CHECK((s.low == 2 && s.high == 9));
  CHECK(gb::summarize({}) == gb::summary{});
  CHECK(gb::summarize(std::vector<double>{3}) == gb::summary{1, 3, 3, 3, 3, 0, 3, 3, 3, 3});
}

TEST_CASE("quantiles are interpolated") {
  const std::vector<double> samples{40, 10, 20};
  CHECK(gb::quantile(samples, 0) == 10);
  CHECK(gb::quantile(samples, 0.75) == 30);
  CHECK(gb::quantile(samples, 1) == 40);
  for (const double share : {-0.1, 95.0, std::nan("")}) {
    CHECK_THROWS_AS(gb::quantile(samples, share), gb::error);
  }
  CHECK_THROWS_AS(gb::quantile({}, 0.5), gb::error);
}

TEST_CASE("the interval's ranks are those of the sign test's tables") {
  CHECK(gb::detail::interval_margin(6) == 0);
  CHECK(gb::detail::interval_margin(9) == 1);
  CHECK(gb::detail::interval_margin(20) == 5);
  CHECK(gb::detail::interval_margin(100) == 39);
  CHECK(gb::detail::interval_margin(1000) == 468);
  CHECK(gb::detail::interval_margin(1001) == 468);
}

TEST_CASE("the median's interval covers about 95%, whatever the distribution") {
  std::mt19937_64 random(1);
  const auto coverage = [&](auto distribution, double true_median, std::size_t n) {
    constexpr int trials = 1000;
    int covered = 0;
    std::vector<double> samples(n);
    for (int trial = 0; trial < trials; ++trial) {
      for (double& sample : samples) sample = distribution(random);
      const gb::summary s = gb::summarize(samples);
      covered += s.low <= true_median && true_median <= s.high ? 1 : 0;
    }
    return static_cast<double>(covered) / trials;
  };
  for (const std::size_t n : {17U, 44U, 200U}) {
    CAPTURE(n);
    CHECK(coverage(std::normal_distribution(5.0, 1.0), 5, n) == Approx(0.955).margin(0.025));
    CHECK(coverage(std::exponential_distribution(1.0), std::log(2), n) ==
          Approx(0.955).margin(0.025));
    CHECK(coverage(std::cauchy_distribution(5.0, 1.0), 5, n) == Approx(0.955).margin(0.025));
  }
}

TEST_CASE("a paired comparison gives each verdict") {
  const auto verdict = [](double factor, double wobble, std::size_t n, double tick = 0) {
    std::vector<double> baseline;
    std::vector<double> contender;
    for (std::size_t i = 0; i < n; ++i) {
      baseline.push_back(1 + static_cast<double>(i) / 10);  // Drift that both sides share.
      contender.push_back(baseline.back() * factor * (i % 2 == 0 ? 1 + wobble : 1 - wobble));
    }
    return gb::compare_paired(baseline, contender, tick).verdict;
  };
  CHECK(verdict(0.99, 0.001, 20) == gb::verdict_kind::faster);
  CHECK(verdict(1.01, 0.001, 20) == gb::verdict_kind::slower);
  CHECK(verdict(1.001, 0, 20) == gb::verdict_kind::same);
  CHECK(verdict(1.005, 0, 20, 0.015) == gb::verdict_kind::same);
  CHECK(verdict(1.01, 0, 20, 0.04) == gb::verdict_kind::undecided);  // 2% would not have shown.
  CHECK(verdict(1.01, 0.05, 20) == gb::verdict_kind::undecided);
  CHECK(verdict(2, 0, 5) == gb::verdict_kind::undecided);
}
