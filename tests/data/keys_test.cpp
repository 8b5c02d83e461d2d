#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <set>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/generate.hpp>

#include "elements.hpp"
#include "statistics.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::uint64_t far = std::uint64_t{1} << 32U;

template <class T>
std::vector<std::int64_t> run_starts(const std::vector<T>& keys) {
  std::vector<std::int64_t> starts;
  for (std::size_t i = 0; i <= keys.size(); ++i) {
    if (i == 0 || i == keys.size() || !same_bytes<T>(keys[i], keys[i - 1])) {
      starts.push_back(static_cast<std::int64_t>(i));
    }
  }
  return starts;
}

/// All but the last, which may be cut short.
std::vector<std::int64_t> whole_lengths(const std::vector<std::int64_t>& starts) {
  std::vector<std::int64_t> lengths;
  for (std::size_t i = 2; i < starts.size(); ++i) lengths.push_back(starts[i - 1] - starts[i - 2]);
  return lengths;
}

template <class Spec>
std::vector<std::int64_t> offsets(std::int64_t elements, const Spec& spec, std::uint64_t seed = 1) {
  return gb::generate_offsets_host<std::int64_t>(elements, spec, seed);
}

std::vector<int> sorted(std::vector<int> items) {
  std::ranges::sort(items);
  return items;
}

}  // namespace

TEMPLATE_TEST_CASE("Division by multiplication is exact", "", std::uint32_t, std::uint64_t) {
  const auto any_size = [](std::uint64_t seed, std::uint64_t i) {
    const auto bits = static_cast<TestType>(i % 7 == 0 ? UINT64_MAX : gb::random_bits(seed, i));
    return static_cast<TestType>(bits >> (gb::random_bits(seed + 1, i) % (8 * sizeof(TestType))));
  };
  int wrong = 0;
  for (std::uint64_t i = 0; i < 50'000; ++i) {
    const TestType a = any_size(0, i);
    const TestType b = std::max<TestType>(any_size(2, i / 3), 1);
    const auto [quotient, remainder] = gb::detail::divisor<TestType>(b).divide(a);
    if (quotient != a / b || remainder != a % b) ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("Segment lengths reach both bounds and pass neither") {
  for (const gb::segments spec : {gb::segments{1, 1}, {1, 2}, {7, 7}, {1, 16}, {5, 9}, {1, 256}}) {
    const auto starts = run_starts(gb::generate_host<int>(300'001, spec, 1));
    const auto [shortest, longest] = std::ranges::minmax(whole_lengths(starts));
    CHECK(shortest == spec.min);
    CHECK(longest == spec.max);
    CHECK(starts.back() - starts[starts.size() - 2] <= spec.max);
  }
}

TEST_CASE("Segment lengths are uniform, and independent of their three neighbours") {
  const auto lengths = whole_lengths(offsets(400'000, gb::segments{1, 10}));
  for (std::size_t lag = 1; lag <= 3; ++lag) {
    // One pair from each group of eight, so that the samples are independent of each other.
    for (std::size_t place = 0; place < 8; ++place) {
      CHECK(misfit(lengths.size() / 8 - 1, 100, [&](std::size_t i) {
              return (lengths[8 * i + place] - 1) * 10 + lengths[8 * i + place + lag] - 1;
            }) < 4);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("Neighbouring runs differ, and start at the offsets", "", element_types) {
  constexpr gb::segments spec{1, 3};  // Enough runs to wrap every 16-bit type.
  CHECK(run_starts(gb::generate_host<TestType>(140'003, spec, 1)) == offsets(140'003, spec));
}

TEST_CASE("Real keys are whole numbers, so they also compare as different") {
  const auto halves = gb::generate_host<__half>(5000, gb::segments{1, 1}, 1);
  CHECK(static_cast<float>(halves[2047]) == 2047);
  CHECK(static_cast<float>(halves[2049]) == 1);
  const auto floats = gb::make_generator<float>(far, gb::segments{1, 1}, 1);
  CHECK(floats((1U << 24U) - 1) == 0x1p24F - 1);
  CHECK(floats((1U << 24U) + 1) == 1);
}

TEST_CASE("Segments hold beyond 2^32 elements, on either side of the 32-bit path's limit") {
  for (const std::int64_t max : {(1LL << 29U) - 2, (1LL << 29U) - 1, 1LL << 34U}) {
    const gb::segments spec{1, max};
    const auto starts = offsets(100 * max, spec);
    const auto key = gb::make_generator<std::int64_t>(100 * max, spec, 1);
    CHECK(std::ranges::max(whole_lengths(starts)) <= max);
    for (std::size_t run = 1; run + 1 < starts.size(); ++run) {
      const auto start = static_cast<std::uint64_t>(starts[run]);
      CHECK(key(start - 1) + 1 == static_cast<std::int64_t>(run));
      CHECK(key.chunk_at(start / 2).items[start % 2] == static_cast<std::int64_t>(run));
    }
  }
}

TEST_CASE("Offsets run from zero to the number of elements") {
  CHECK(offsets(0, gb::segments{1, 5}) == std::vector<std::int64_t>{0});
  CHECK(offsets(6, gb::segments{3, 3}) == std::vector<std::int64_t>{0, 3, 6});
  CHECK(offsets(7, gb::heavy_tailed_segments{3, 3}) == std::vector<std::int64_t>{0, 3, 6, 7});
  CHECK(std::ranges::min(whole_lengths(offsets(100, gb::segments{0, 1}))) == 0);
  CHECK(gb::generate_offsets_host<int>(INT32_MAX, gb::segments{1, 1 << 28}, 1).back() == INT32_MAX);
}

TEST_CASE("Heavy-tailed lengths keep their bounds and fall off as 1/x") {
  for (const gb::heavy_tailed_segments spec :
       {gb::heavy_tailed_segments{0, 1}, {2, 7}, {1, 1000}, {5, 1 << 20}}) {
    const auto [shortest, longest] = std::ranges::minmax(whole_lengths(offsets(50'000, spec)));
    CHECK(shortest == spec.min);
    CHECK(longest <= spec.max);
  }
  const auto lengths = whole_lengths(offsets(500'000, gb::heavy_tailed_segments{1, 10'000}));
  for (const std::int64_t x : {4, 40, 400}) {
    const auto longer = std::ranges::count_if(lengths, [&](auto length) { return length > 1 + x; });
    const double share = static_cast<double>(longer) / static_cast<double>(lengths.size());
    CHECK(share * static_cast<double>(x) > 0.3);
    CHECK(share * static_cast<double>(x) < 0.75);
  }
}

TEST_CASE("Every key occurs exactly as often as asked") {
  CHECK(gb::generate_host<int>(6, gb::multiplicity{2}, 1) == std::vector{1, 2, 3, 1, 2, 3});
  for (const int times : {1, 2, 3, 64}) {
    for (const int distinct : {1, 2, 3, 17, 256, 257, 1000}) {
      std::vector<int> expected;
      for (int key = 1; key <= distinct; ++key) {
        expected.insert(expected.end(), static_cast<std::size_t>(times), key);
      }
      for (const bool shuffled : {false, true}) {
        const gb::multiplicity spec{times, shuffled};
        CHECK(sorted(gb::generate_host<int>(times * distinct, spec, 2)) == expected);
      }
    }
  }
}

TEST_CASE("A shuffle leaves no trace of the order") {
  for (const std::uint64_t size : {std::uint64_t{1} << 28U, std::uint64_t{100'000'000}, 48 * far}) {
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const auto at = gb::make_generator<std::uint64_t>(size, gb::multiplicity{1, true}, seed);
      const auto top = [&](std::uint64_t i) { return (at(i) - 1) / (size / 16); };
      for (const std::uint64_t step : {1U, 1U << 14U}) {
        CHECK(misfit(3000, 256, [&](std::size_t i) {
                return top(2 * i * step) * 16 + top((2 * i + 1) * step);
              }) < 4);
        CHECK(misfit(3000, 256, [&](std::size_t i) { return at(i * step) % 16 * 16 + i % 16; }) <
              4);
      }
    }
  }
}

TEST_CASE("A short shuffle is as good for every seed") {
  double worst = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const auto keys = gb::generate_host<int>(4096, gb::multiplicity{1, true}, seed);
    worst = std::max(worst, misfit(2048, 256, [&](std::size_t i) {
                       return keys[2 * i] % 16 * 16 + keys[2 * i + 1] % 16;
                     }));
  }
  CHECK(worst < 5);
}

TEST_CASE("Multiplicity holds around and beyond 2^32 elements") {
  const auto plain = gb::make_generator<std::uint64_t>(6 * far, gb::multiplicity{2}, 3);
  CHECK(plain(3 * far - 1) == 3 * far);
  CHECK(plain.chunk_at(5 * far / 2).items[1] == 2 * far + 2);
  for (const std::uint64_t size : {far - 1, far, far + 1, std::uint64_t{1} << 56U}) {
    const auto shuffled = gb::make_generator<std::uint64_t>(size, gb::multiplicity{1, true}, 3);
    std::set<std::uint64_t> keys;
    for (std::uint64_t i = size - 5002; i < size - 2; ++i) {
      keys.insert(shuffled(i));
      keys.insert(shuffled.chunk_at(i / 2).items[i % 2]);
    }
    CHECK(keys.size() == 5000);
    CHECK(*keys.rbegin() <= size);
    CHECK(*keys.rbegin() > size / 100 * 99);
  }
}

TEST_CASE("Exactly the asked share of probes match, spread evenly") {
  const auto build = gb::generate_host<int>(10'000, gb::multiplicity{4}, 4);
  CHECK(gb::generate_host<int>(10'000, gb::probe_keys{2500}, 4) == build);
  const auto matches = [](int key) { return key <= 2500; };
  for (const double rate : {0.0, 0.0001, 0.25, 0.9, 1.0}) {
    auto probes = gb::generate_host<int>(10'000, gb::probe_keys{2500, rate, true}, 4);
    CHECK(std::ranges::count_if(probes, matches) == std::lround(rate * 10'000));
    const auto early = std::count_if(probes.begin(), probes.begin() + 1000, matches);
    CHECK(std::abs(static_cast<double>(early) - rate * 1000) < 50);
    for (int& key : probes) key -= matches(key) ? 0 : 2500;
    CHECK(probes != build);
    CHECK(sorted(probes) == sorted(build));
  }
}

TEST_CASE("A bad key spec names its fault") {
  const auto refused = [](auto element, int size, const auto& spec, const char* why) {
    using type = decltype(element);
    CHECK_THROWS_AS(gb::generate_host<type>(size, spec, 0), gb::error);
    CHECK_THROWS_WITH(gb::generate_host<type>(size, spec, 0), ContainsSubstring(why));
  };
  refused(0, 9, gb::segments{0, 4}, "segments{0, 4} needs 1 <= min <= max");
  refused(0, 9, gb::segments{5, 4}, "min <= max");
  refused(0, 9, gb::segments{1, INT64_MAX}, "2^48");
  refused(0, 9, gb::multiplicity{0}, "at least 1");
  refused(0, 1000, gb::multiplicity{3}, "such as 999");
  refused(0, 2, gb::multiplicity{3}, "such as 3");
  refused(std::int8_t{}, 256, gb::multiplicity{2}, "keys 1 to 128");
  refused(__half{}, 2049, gb::multiplicity{1}, "only up to 2048");
  refused(0, 9, gb::probe_keys{}, "at least 1 distinct key");
  refused(0, 9, gb::probe_keys{5, 50}, "from 0 to 1, not 50");
  refused(std::int8_t{}, 9, gb::probe_keys{64, 0.5}, "keys 1 to 128");
  CHECK(gb::generate_host<std::int8_t>(254, gb::multiplicity{2}, 0).back() == 127);
  CHECK_THROWS_AS(offsets(9, gb::heavy_tailed_segments{0, 0}), gb::error);
  CHECK_THROWS_WITH(gb::generate_offsets_host<int>(far, gb::segments{1, 9}, 0),
                    ContainsSubstring("offset type cannot hold 4294967296"));
}
