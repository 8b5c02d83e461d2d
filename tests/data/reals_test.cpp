// The normal spec, the arithmetic under it, and CUDA's narrow and vector types.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <set>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/generate.hpp>
#include <gpubench/suite/type_name.hpp>

#include "elements.hpp"
#include "fingerprint.hpp"
#include "statistics.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

double share_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// It has CUDA's member names, but not one type.
struct tagged {
  float x;
  int y;
};

}  // namespace

TEMPLATE_TEST_CASE("The exact functions agree with the C library's", "", float, double) {
  namespace exact = gb::detail::exact;
  constexpr bool wide = sizeof(TestType) == 8;
  double worst = 0;
  double worst_root = 0;
  for (const double u : gb::generate_host<double>(20'000, gb::uniform{-1, 1}, 1)) {
    const auto x = static_cast<TestType>(std::exp2(40 * u * u * u));
    const auto angle = static_cast<TestType>(u * std::numbers::pi / 2);
    const auto [cosine, sine] = exact::on_circle(angle);
    worst = std::max({worst, std::abs(exact::log2(x) / std::log2(double{x}) - 1),
                      std::abs(exact::exp2(900 * u) / std::exp2(900 * u) - 1),
                      std::abs(cosine - std::cos(double{angle})),
                      std::abs(sine - std::sin(double{angle}))});
    worst_root = std::max(worst_root, std::abs(exact::sqrt(x) / std::sqrt(double{x}) - 1));
  }
  CHECK(worst < (wide ? 1e-13 : 1e-6));
  CHECK(worst_root < (wide ? 1e-15 : 5e-6));
  CHECK(exact::sqrt(exact::log2(TestType{1})) == 0);
}

TEMPLATE_TEST_CASE("Normal values have the right moments, shape and tails", "", float, double) {
  constexpr std::size_t n = 1U << 20U;
  const auto values = gb::generate_host<TestType>(n, gb::normal{5, 0.25}, 2);
  const auto z = [&](std::size_t i) { return (values[i] - 5.0) / 0.25; };

  // Each power's mean, and its variance.
  for (const auto& [power, mean, variance] :
       {std::tuple{1, 0., 1.}, {2, 1., 2.}, {3, 0., 15.}, {4, 3., 96.}, {6, 15., 10170.}}) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += std::pow(z(i), power);
    CHECK(std::abs(sum / n - mean) < 4 * std::sqrt(variance / n));
  }
  CHECK(misfit(n, 1000, [&](std::size_t i) { return share_below(z(i)) * 1000; }) < 4);
  for (const double edge : {-4.0, -3.0, 3.0, 4.0}) {
    double beyond = 0;
    for (std::size_t i = 0; i < n; ++i) beyond += z(i) / edge > 1 ? 1 : 0;
    const double expected = n * share_below(-std::abs(edge));
    CHECK(std::abs(beyond - expected) < 4 * std::sqrt(expected));
  }
  // Neighbours are independent, within a pair and across two.
  const auto bin = [&](std::size_t i) { return std::floor(share_below(z(i)) * 16); };
  for (const std::size_t start : {0U, 1U}) {
    CHECK(misfit(n / 2 - 1, 256, [&](std::size_t i) {
            return bin(2 * i + start) * 16 + bin(2 * i + start + 1);
          }) < 4);
  }
}

TEMPLATE_TEST_CASE("A narrow normal value is the float, as CUDA rounds it", "", __half,
                   __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2) {
  const auto largest = static_cast<float>(gb::detail::format_of<TestType>.largest);
  for (const double stddev : {1e-6, 1e-2, 1.0, 300.0, 5e4}) {  // From subnormal to saturated.
    std::vector<TestType> rounded;
    for (const float x : gb::generate_host<float>(4000, gb::normal{0, stddev}, 3)) {
      rounded.emplace_back(std::clamp(x, -largest, largest));
    }
    CHECK(same_bytes(gb::generate_host<TestType>(4000, gb::normal{0, stddev}, 3), rounded));
  }
}

TEMPLATE_TEST_CASE("Every narrow real widens as CUDA widens it, and comes back", "", __half,
                   __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2) {
  int wrong = 0;
  for (unsigned code = 0; code < 1U << (8 * sizeof(TestType)); ++code) {
    const auto x = __builtin_bit_cast(TestType, static_cast<gb::detail::bits_of<TestType>>(code));
    const auto right = static_cast<float>(x);
    const float wide = gb::detail::widened(x);
    if (std::isnan(right) ? !std::isnan(wide) : !same_bytes(wide, right)) ++wrong;
    if (std::isfinite(right) && !same_bytes(gb::detail::narrowed<TestType>(right), x)) ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("Normal integers are rounded, and stop at the type's ends") {
  const auto reals = gb::generate_host<float>(2000, gb::normal{10, 80}, 4);
  std::vector<std::int8_t> rounded;
  rounded.reserve(reals.size());
  for (const float x : reals) {
    rounded.push_back(static_cast<std::int8_t>(std::clamp(std::rint(x), -128.F, 127.F)));
  }
  CHECK(gb::generate_host<std::int8_t>(2000, gb::normal{10, 80}, 4) == rounded);
  const auto wide = gb::generate_host<std::int64_t>(99, gb::normal{0, 1e25}, 4);
  CHECK(std::ranges::min(wide) == INT64_MIN);
  CHECK(std::ranges::max(wide) > INT64_MAX - 2048);
  CHECK(gb::generate_host<int>(9, gb::normal{-7, 0}, 4) == std::vector<int>(9, -7));
}

TEST_CASE("A bad normal spec names its fault") {
  const auto refused = [](const gb::normal& spec, const char* why) {
    CHECK_THROWS_WITH(gb::generate_host<__half>(1, spec, 0), ContainsSubstring(why));
  };
  refused({0, -1}, "normal{0, -1}: the standard deviation is negative");
  refused({1e5, 1}, "cannot hold the mean");
  refused({0, 1e-40}, "1e-18 to 1e30");
  refused({std::numeric_limits<double>::quiet_NaN(), 1}, "1e-18 to 1e30");
}

TEST_CASE("Floating-point flags change no byte and no check") {
  CHECK(host_fingerprints() ==
        "8066398892822962493 11065055019152010727 12860802811979298290 "
        "13717727587112270230 17735517321340614740 ");
  const finished_process loose = run_program(program("fast_math"), {});
  CHECK(loose.status == 0);
  CHECK(loose.out == host_fingerprints());
}

TEST_CASE("The 8-bit reals are evenly spaced, up to their largest") {
  const auto distinct = [](const auto& values) {
    std::set<float> found;
    for (const auto value : values) found.insert(static_cast<float>(value));
    return found;
  };
  CHECK(distinct(gb::generate_host<__nv_fp8_e5m2>(999, gb::uniform{}, 5)) ==
        std::set<float>{0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875});
  const auto all = distinct(gb::generate_host<__nv_fp8_e4m3>(999, gb::uniform{-448, 448}, 5));
  CHECK((all.size() == 28 && *all.begin() == -448 && *all.rbegin() == 416));
  CHECK(distinct(gb::generate_host<__nv_fp8_e4m3>(16, gb::multiplicity{1}, 5)).contains(16));
  CHECK_THROWS_WITH(gb::generate_host<__nv_fp8_e4m3>(1, gb::uniform{0, 449}, 5),
                    ContainsSubstring("cannot hold 449"));
  CHECK_THROWS_WITH(gb::generate_host<__nv_fp8_e5m2>(9, gb::multiplicity{1}, 5),
                    ContainsSubstring("only up to 8"));
}

TEST_CASE("A vector holds the numbers of an array of its lanes") {
  const auto same = []<class Vector, class Lane>(const Vector&, Lane) {
    constexpr std::size_t lanes = sizeof(Vector) / sizeof(Lane);
    return fingerprint(gb::generate_host<Vector>(101, gb::normal{9, 2}, 6)) ==
           fingerprint(gb::generate_host<Lane>(101 * lanes, gb::normal{9, 2}, 6));
  };
  CHECK(same(float4{}, 0.F));
  CHECK(same(double3{}, 0.0));
  CHECK(same(uchar3{}, std::uint8_t{}));
  CHECK(same(longlong2{}, 0LL));
  CHECK(same(__half2{}, __half{}));
  CHECK(same(__nv_bfloat162{}, __nv_bfloat16{}));
  CHECK(same(__nv_fp8x4_e5m2{}, __nv_fp8_e5m2{}));
  CHECK(same_bytes(gb::generate_host<int2>(9, gb::multiplicity{1}, 6)[4], int2{5, 5}));
  STATIC_CHECK_FALSE(gb::spec_for<gb::uniform, tagged>);
}

TEST_CASE("CUDA's fp8 and vector types keep their own names") {
  CHECK(gb::type_name<__nv_fp8_e4m3> == "__nv_fp8_e4m3");
  CHECK(gb::type_name<float4> == "float4");
  CHECK(gb::type_name<__half2> == "__half2");
}
