// %RANGE% and %CONSTRAINT% lines made at random, against plain models of what they mean.
#include <array>
#include <optional>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <gpubench/core/error.hpp>

#include "tune/search/random.hpp"
#include "tune/space/space.hpp"

using namespace gpubench::detail::tools::tuning;

namespace {

using number = std::optional<std::int64_t>;

template <class T, std::size_t Count>
T one_of(random_source& random, const std::array<T, Count>& choices) {
  return choices[random.below(Count)];
}

std::string gap(random_source& random) { return one_of(random, std::array{"", " ", "\t", "  "}); }

number by_c(const std::string& sign, number left, number right) {
  if (left && sign == (*left != 0 ? "||" : "&&")) return *left != 0;
  if (!left || !right) return std::nullopt;
  const std::int64_t a = *left;
  const std::int64_t b = *right;
  std::int64_t out = 0;
  if (sign == "+") return __builtin_add_overflow(a, b, &out) ? number() : out;
  if (sign == "-") return __builtin_sub_overflow(a, b, &out) ? number() : out;
  if (sign == "*") return __builtin_mul_overflow(a, b, &out) ? number() : out;
  if (sign == "/") return b == 0 ? number() : b == -1 ? by_c("-", 0, a) : a / b;
  if (sign == "%") return b == 0 ? number() : b == -1 ? 0 : a % b;
  if (sign == "||" || sign == "&&") return b != 0;
  if (sign == "!=") return a != b;
  return (a < b && sign[0] == '<') || (a > b && sign[0] == '>') || (a == b && sign.back() == '=');
}

/// An expression with only the parentheses that C needs, and its value for some `a` and `b`.
struct term {
  std::string text;
  number value;
  int binds = 7;

  [[nodiscard]] std::string within(int least) const {
    return binds < least ? "(" + text + ")" : text;
  }
};

term random_term(random_source& random, const point& values, int depth) {
  if (depth == 0 || random.below(5) == 0) {
    const std::int64_t n =
        one_of(random, std::array<std::int64_t, 6>{0, 1, 2, 7, 1L << 32, INT64_MAX});
    return one_of(
        random, std::array{term{"a", values[0]}, term{"B", values[1]}, term{std::to_string(n), n}});
  }
  const term left = random_term(random, values, depth - 1);
  const term right = random_term(random, values, depth - 1);
  const std::uint64_t kind = random.below(10);
  if (kind == 0) return {"- " + left.within(7), by_c("-", 0, left.value)};
  if (kind == 1) return {"!" + left.within(7), by_c("==", 0, left.value)};
  if (kind == 2) {
    return {"max(" + left.text + "," + gap(random) + right.text + ")",
            left.value && right.value ? std::max(left.value, right.value) : number()};
  }
  const auto [sign, binds] = one_of(random, std::to_array<std::pair<const char*, int>>({{"||", 1},
                                                                                        {"&&", 2},
                                                                                        {"==", 3},
                                                                                        {"!=", 3},
                                                                                        {"<", 4},
                                                                                        {"<=", 4},
                                                                                        {">", 4},
                                                                                        {">=", 4},
                                                                                        {"+", 5},
                                                                                        {"-", 5},
                                                                                        {"*", 6},
                                                                                        {"/", 6},
                                                                                        {"%", 6}}));
  const std::string space = gap(random);
  return {left.within(binds) + space + sign + space + right.within(binds + 1),
          by_c(sign, left.value, right.value), binds};
}

const std::string two_ranges = "// %RANGE% A a -3:5:2\n// %RANGE% B b -2:2:1\n// %CONSTRAINT% ";

}  // namespace

TEST_CASE("a random constraint has C's value, and leaping passes over no variant that it allows") {
  random_source random(1);
  for (int i = 0; i < 2000; ++i) {
    const point values{static_cast<std::int64_t>(random.below(19)) - 9,
                       static_cast<std::int64_t>(random.below(5)) - 2};
    const term rule = random_term(random, values, 4);
    CAPTURE(rule.text, values);
    const space variants(read_declaration(two_ranges + rule.text, "k.cu"));
    REQUIRE(variants.constraints()[0].value(values) == rule.value);
    const std::uint64_t from = random.below(variants.size());
    const std::uint64_t to = variants.skip_forbidden(from);
    REQUIRE((to == from) == variants.allows(variants.at(from)));
    for (std::uint64_t k = from; k < to; ++k) REQUIRE_FALSE(variants.allows(variants.at(k)));
  }
}

TEST_CASE("random ranges hold the values that a loop gives, however their lines are laid out") {
  random_source random(2);
  for (int i = 0; i < 500; ++i) {
    std::string source;
    std::vector<point> expected{{}};
    for (std::uint64_t left = random.below(3) + 1; left > 0; --left) {
      const auto step = one_of(random, std::array<std::int64_t, 4>{1, 3, 32, 1L << 60});
      const auto first =
          one_of(random, std::array<std::int64_t, 4>{0, -7, INT64_MIN, INT64_MAX - 4 * step});
      const auto last =
          first + static_cast<std::int64_t>(random.below(4 * static_cast<std::uint64_t>(step) + 1));
      const std::string name = std::to_string(left);
      source += gap(random) + one_of(random, std::array{"//", "///", "/*"}) + gap(random) +
                "%RANGE% P" + name + "\tp" + name + " " + gap(random) + std::to_string(first) +
                ":" + std::to_string(last) + ":" + std::to_string(step) + gap(random) +
                one_of(random, std::array{"\n", "\r\n", "*/\n", "// why\n\n"});
      std::vector<point> longer;
      for (const point& start : expected) {
        for (__int128_t value = first; value <= last; value += step) {
          longer.emplace_back(start).push_back(static_cast<std::int64_t>(value));
        }
      }
      expected = longer;
    }
    CAPTURE(source);
    const space variants(read_declaration(source, "k.cu"));
    REQUIRE(variants.size() == expected.size());
    for (std::uint64_t k = 0; k < expected.size(); ++k) {
      REQUIRE((variants.at(k) == expected[k] && variants.index_of(expected[k]) == k));
    }
  }
}

TEST_CASE("damaged lines are read, or refused as bad usage that names the file") {
  random_source random(3);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string source = two_ranges + random_term(random, {0, 0}, 2).text + " < sizeof(T)";
    for (std::uint64_t edits = random.below(3) + 1; edits > 0; --edits) {
      const std::size_t place = random.below(source.size());
      const std::size_t lost = random.below(3);
      source.replace(place, lost,
                     one_of(random, std::array{"", " ", ":", "(", ")", "-", "*/", "\n", "\xff",
                                               "e18", "sizeof", "9223372036854775807"}));
    }
    CAPTURE(source);
    try {
      const space variants(read_declaration(source, "k.cu"), {{"T", 4}});
      REQUIRE(variants.skip_forbidden(variants.size() - 1) <= variants.size());
    } catch (const gpubench::usage_error& problem) {
      const std::string said = problem.what();
      REQUIRE((said.starts_with("k.cu") || said.find("2^62") != std::string::npos));
      ++refused;
    }
  }
  CHECK((refused > 1000 && refused < 2900));
}
