#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/generate.hpp>

#include "elements.hpp"
#include "fingerprint.hpp"
#include "statistics.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::size_t n = 1U << 15U;

template <class T>
double as_double(T value) {
  if constexpr (sizeof(T) == 2) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("An element alone equals the same element of the array", "",
                        element_types) {
  for_every_spec<TestType>([](std::int64_t size, const auto& spec) {
    const auto at = gb::make_generator<TestType>(size, spec, 7);
    std::vector<TestType> alone(static_cast<std::size_t>(size));
    for (std::size_t i = 0; i < alone.size(); ++i) alone[i] = at(i);
    CHECK(same_bytes(alone, gb::generate_host<TestType>(size, spec, 7)));
    CHECK(gb::generate_host<TestType>(0, spec, 7).empty());
  });
}

TEST_CASE("The random words are SplitMix64's") {
  CHECK(gb::random_bits(0, 0) == 0xe220a8397b1dcdaf);
  CHECK(gb::random_bits(0, 1) == 0x6e789e6aa1b965f4);
}

// Results can be compared across versions only while a seed gives the same input.
TEST_CASE("A seed gives the same bytes in every version") {
  const std::vector<std::uint64_t> found{
      fingerprint(gb::generate_host<std::int8_t>(1000, gb::uniform{}, 42)),
      fingerprint(gb::generate_host<std::int16_t>(1000, gb::uniform{-7, 900}, 42)),
      fingerprint(gb::generate_host<__int128_t>(1000, gb::uniform{.min = 5}, 42)),
      fingerprint(gb::generate_host<__half>(1000, gb::uniform{}, 42)),
      fingerprint(gb::generate_host<double>(1000, gb::uniform{-0.1, 3}, 42)),
      fingerprint(gb::generate_host<int>(1000, gb::bit_entropy{0.337}, 42)),
      fingerprint(gb::generate_host<int>(1000, gb::zipf{100'000, 0.9}, 42)),
      fingerprint(gb::generate_host<int>(1000, gb::segments{1, 16}, 42)),
      fingerprint(gb::generate_host<int>(1000, gb::multiplicity{4, true}, 42)),
      fingerprint(gb::generate_host<int>(1000, gb::probe_keys{50, 0.5, true}, 42)),
      fingerprint(gb::generate_offsets_host<int>(1000, gb::heavy_tailed_segments{0, 100}, 42))};
  const std::vector<std::uint64_t> pinned{
      0x81b4b2043ccc0cdc, 0x2790029b37803450, 0x4b4cbaef5293bf76, 0xd3e4dbdf1e8990b8,
      0xfe42a939352254ff, 0xe77b9af5b22bbe00, 0xa6dfaff2ee056012, 0x12e38030e2df51d5,
      0xd885a71a45594895, 0x00867567eb9c204d, 0xb06c469284c722d7};
  CHECK(found == pinned);
}

TEMPLATE_TEST_CASE("Uniform integers use every byte evenly", "", std::int8_t, std::uint16_t,
                   std::int32_t, std::int64_t, __int128_t, __uint128_t) {
  const auto values = gb::generate_host<TestType>(n, gb::uniform{}, 1);
  for (std::size_t byte = 0; byte < sizeof(TestType); ++byte) {
    CHECK(misfit(n, 256, [&](std::size_t i) { return (values[i] >> (8 * byte)) & 255; }) < 4);
  }
}

TEMPLATE_TEST_CASE("An integer range is inclusive, even, and independent between neighbours", "",
                   std::int8_t, std::int16_t, std::int32_t, std::int64_t, __int128_t) {
  const auto values = gb::generate_host<TestType>(n, gb::uniform{-3, 7}, 2);
  CHECK(misfit(n - 1, 121,
               [&](std::size_t i) { return (values[i] + 3) * 11 + values[i + 1] + 3; }) < 4);
  CHECK(std::ranges::count(gb::generate_host<TestType>(99, gb::uniform{-5, -5}, 2), -5) == 99);
}

TEMPLATE_TEST_CASE("A range of most of a type has no bias", "", std::uint8_t, std::uint32_t,
                   std::uint64_t, __uint128_t) {
  // Scaling a word of the type's own width would make multiples of three twice as likely.
  constexpr auto third = static_cast<TestType>(TestType{1} << (8 * sizeof(TestType) - 2));
  const auto values = gb::generate_host<TestType>(n, gb::uniform{0, 3 * third - 1}, 3);
  CHECK(misfit(n, 3, [&](std::size_t i) { return values[i] % 3; }) < 4);
  CHECK(misfit(n, 3, [&](std::size_t i) { return values[i] / third; }) < 4);
}

TEST_CASE("A whole double is a bound for any integer type that holds it") {
  const auto values = gb::generate_host<std::uint64_t>(n, gb::uniform{0, 1e19}, 3);
  CHECK(values ==
        gb::generate_host<std::uint64_t>(n, gb::uniform{0, 10'000'000'000'000'000'000U}, 3));
  CHECK(gb::generate_host<std::int64_t>(1, gb::uniform{-0x1p63, -0x1p63}, 3)[0] == INT64_MIN);
  CHECK(gb::generate_host<__int128_t>(1, gb::uniform{-0x1p99, -0x1p99}, 3) ==
        std::vector{-(__int128_t{1} << 99U)});
}

TEST_CASE("Booleans are half true") {
  const auto values = gb::generate_host<bool>(n, gb::uniform{}, 4);
  CHECK(misfit(n - 1, 4,
               [&](std::size_t i) { return (values[i] ? 2 : 0) + (values[i + 1] ? 1 : 0); }) < 4);
}

TEMPLATE_TEST_CASE("Reals are even in a half-open range", "", __half, __nv_bfloat16, float,
                   double) {
  const auto unit = gb::generate_host<TestType>(n, gb::uniform{}, 5);
  CHECK(misfit(n, 64, [&](std::size_t i) { return std::floor(as_double(unit[i]) * 64); }) < 4);
  const auto wide = gb::generate_host<TestType>(n, gb::uniform{-3, 10}, 5);
  CHECK(misfit(n, 13, [&](std::size_t i) { return std::floor(as_double(wide[i])) + 3; }) < 4);
  for (const TestType value : gb::generate_host<TestType>(2000, gb::uniform{0.1, 0.11}, 5)) {
    if (as_double(value) < 0.1 || as_double(value) >= 0.11) FAIL(as_double(value));
  }
  CHECK(as_double(gb::generate_host<TestType>(1, gb::uniform{-1.5, -1.5}, 5)[0]) == -1.5);
  CHECK(as_double(gb::generate_host<TestType>(1, gb::uniform{0, 0}, 5)[0]) == 0);
}

TEST_CASE("Reals use the whole mantissa and the whole range") {
  std::set<float> halves;
  for (const __half value : gb::generate_host<__half>(2 * n, gb::uniform{}, 6)) {
    halves.insert(static_cast<float>(value));
  }
  CHECK(halves.size() == 2048);
  const auto unit = gb::generate_host<double>(n, gb::uniform{}, 6);
  CHECK(misfit(n, 16, [&](std::size_t i) { return std::fmod(unit[i] * 0x1p53, 16); }) < 4);
  constexpr double most = std::numeric_limits<double>::max();
  const auto all = gb::generate_host<double>(n, gb::uniform{-most, most}, 6);
  CHECK(misfit(n, 8, [&](std::size_t i) { return std::floor(all[i] / most * 4) + 4; }) < 4);
}

TEST_CASE("Bits have the entropy that was asked for") {
  for (const double asked : {1.0, 0.811, 0.544, 0.337, 0.201}) {
    double ones = 0;
    for (const auto word : gb::generate_host<std::uint64_t>(n, gb::bit_entropy{asked}, 8)) {
      ones += std::popcount(word);
    }
    const double p = ones / (64.0 * n);
    CHECK(std::abs(-p * std::log2(p) - (1 - p) * std::log2(1 - p) - asked) < 0.003);
  }
  CHECK(gb::generate_host<int>(99, gb::bit_entropy{0}, 8) == std::vector<int>(99));
}

TEST_CASE("Zipf keys follow the power law") {
  for (const double exponent : {0.0, 0.5, 1.0, 1.7}) {
    std::vector<double> counts(100);
    for (const auto key : gb::generate_host<std::size_t>(2 * n, gb::zipf{100, exponent}, 9)) {
      ++counts.at(key - 1);
    }
    std::vector<double> weights;
    for (int key = 1; key <= 100; ++key) weights.push_back(std::pow(key, -exponent));
    CHECK(misfit(counts, weights) < 4);
  }
  // With exponent 1, a key's logarithm is uniform but for the first few keys.
  const auto huge = gb::generate_host<std::int64_t>(n, gb::zipf{INT64_MAX}, 9);
  std::vector<double> octaves(64);
  for (const auto key : huge) ++octaves.at(static_cast<std::size_t>(std::log2(key)));
  CHECK(misfit({octaves.begin() + 8, octaves.end() - 1}, std::vector<double>(55, 1)) < 4);
  CHECK(gb::generate_host<int>(99, gb::zipf{1000, 100}, 9) == std::vector<int>(99, 1));
}

TEST_CASE("Fast Zipf keys follow the same law") {
  for (const int distinct : {2, 16, 17, 100}) {
    for (const double exponent : {0.0, 0.5, 0.99998, 1.0, 1.7}) {
      std::vector<double> counts(static_cast<std::size_t>(distinct));
      for (const auto key :
           gb::generate_host<std::size_t>(n, gb::zipf{distinct, exponent, true}, 9)) {
        ++counts.at(key - 1);
      }
      std::vector<double> weights;
      for (int key = 1; key <= distinct; ++key) weights.push_back(std::pow(key, -exponent));
      CHECK(misfit(counts, weights) < 4);
    }
  }
  // With exponent 1/2, the square root of a key is uniform, and so are its last bits.
  constexpr std::int64_t most = std::int64_t{1} << 40U;
  const auto huge = gb::generate_host<std::int64_t>(n, gb::zipf{most, 0.5, true}, 9);
  CHECK(misfit(n, 64, [&](std::size_t i) { return std::sqrt(huge[i] - 1) / 0x1p14; }) < 4);
  CHECK(misfit(n, 64, [&](std::size_t i) { return huge[i] % 64; }) < 4);
  CHECK(gb::generate_host<int>(99, gb::zipf{1000, 100, true}, 9) == std::vector<int>(99, 1));
  CHECK(gb::generate_host<int>(99, gb::zipf{1, 1, true}, 9) == std::vector<int>(99, 1));
}

TEST_CASE("Other seeds, purposes and specs give independent data") {
  const auto digits = [](const auto& spec, std::uint64_t seed) {
    return gb::generate_host<unsigned>(n, spec, seed);
  };
  const auto base = digits(gb::uniform{}, 0);
  const auto keys = digits(gb::uniform{}, gb::derive_seed(0, "keys"));
  for (const auto& other : {digits(gb::uniform{}, 1), digits(gb::bit_entropy{1}, 0),
                            digits(gb::uniform{}, gb::derive_seed(0, "")),
                            digits(gb::uniform{}, gb::derive_seed(0, "vals"))}) {
    CHECK(misfit(n, 256, [&](std::size_t i) { return base[i] % 16 * 16 + other[i] % 16; }) < 4);
    CHECK(misfit(n, 256, [&](std::size_t i) { return keys[i] % 16 * 16 + other[i] % 16; }) < 4);
  }
}

TEST_CASE("Values do not repeat 2^32 elements later") {
  constexpr std::uint64_t far = std::uint64_t{1} << 32U;
  const auto at = gb::make_generator<std::uint8_t>(far << 8U, gb::uniform{}, 10);
  for (const std::uint64_t shift : {far, far << 3U}) {
    CHECK(misfit(n, 256, [&](std::size_t i) { return at(i) % 16 * 16 + at(i + shift) % 16; }) < 4);
  }
}

TEST_CASE("A user's type is built from its components") {
  const auto parts = gb::generate_host<float>(200, gb::uniform{-1, 1}, 11);
  const auto numbers = gb::generate_host<std::complex<float>>(100, gb::uniform{-1, 1}, 11);
  CHECK(numbers[37] == std::complex<float>(parts[74], parts[75]));
  CHECK(same_bytes(gb::generate_host<pixel>(10, gb::multiplicity{2}, 11)[7], pixel{3, 3, 3}));
}

TEST_CASE("A user's spec is a function of the seed and the index") {
  const auto ramp = [](std::uint64_t seed, std::uint64_t index) { return seed + 2 * index; };
  CHECK(gb::generate_host<int>(3, ramp, 10) == std::vector{10, 12, 14});
  CHECK(gb::make_generator<int>(3, ramp, 10)(2) == 14);
  STATIC_CHECK_FALSE(gb::spec_for<int, int>);
  STATIC_CHECK_FALSE(gb::spec_for<gb::uniform, std::complex<double>>);
  STATIC_CHECK_FALSE(gb::spec_for<gb::heavy_tailed_segments, int>);
}

TEST_CASE("A bad value spec names its fault") {
  const auto refused = [](auto element, const auto& spec, const char* why) {
    using type = decltype(element);
    CHECK_THROWS_AS(gb::generate_host<type>(1, spec, 0), gb::error);
    CHECK_THROWS_WITH(gb::generate_host<type>(1, spec, 0), ContainsSubstring(why));
  };
  const double nan = std::numeric_limits<double>::quiet_NaN();
  refused(0, gb::uniform{5, 4}, "min is above max");
  refused(0.F, gb::uniform{.min = 2}, "from 2 to 1: min is above max");
  refused(0, gb::uniform{0, 1.5}, "whole bounds");
  refused(std::int8_t{}, gb::uniform{0, 128}, "cannot hold 128");
  refused(std::int8_t{}, gb::uniform{-129, 0}, "cannot hold -129");
  refused(0U, gb::uniform{-1, 5}, "cannot hold -1");
  refused(0L, gb::uniform{0, 1e19}, "cannot hold 1e+19");
  refused(0UL, gb::uniform{0, 0x1p64}, "cannot hold 1844674407370955");
  refused(__uint128_t{}, gb::uniform{0, 1e39}, "cannot hold 1e+39");
  refused(0, gb::uniform{0, nan}, "cannot hold nan");
  refused(0L, gb::zipf{INT64_MAX, 1, true}, "at most 2^40");
  refused(false, gb::uniform{0, 2}, "cannot hold 2");
  refused(__half{}, gb::uniform{0, 70'000}, "cannot hold 70000");
  refused(0.0, gb::uniform{0, nan}, "cannot hold nan");
  refused(__half{}, gb::uniform{1.0001, 1.0002}, "too narrow");
  refused(0, gb::bit_entropy{0.5}, "0.811, 0.544, 0.337, 0.201 or 0, not 0.5");
  refused(0, gb::zipf{}, "at least 1 distinct key");
  refused(0, gb::zipf{10, nan}, "exponent");
  refused(std::int8_t{}, gb::zipf{128}, "only up to 127");
  CHECK_THROWS_WITH(gb::generate_host<int>(-1, gb::uniform{}, 0), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(gb::generate_host<int>(SIZE_MAX, gb::uniform{}, 0), ContainsSubstring("limit"));
}
