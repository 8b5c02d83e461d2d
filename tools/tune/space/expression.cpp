#include <algorithm>
#include <array>
#include <limits>

#include <gpubench/core/detail/numbers.hpp>

#include "tune/space/cpp_text.hpp"
#include "tune/space/expression.hpp"

namespace gpubench::detail::tools::tuning {

class expression::parser {
 public:
  parser(expression& built, std::string_view text, const name_lookup& find)
      : built_(built), rest_(text), find_(find) {}

  void parse() {
    binary(0);
    if (!rest_.empty()) refuse("an operator");
  }

 private:
  struct infix {
    std::string_view sign;
    int precedence;
    operation what;
  };

  // A sign comes before any that it starts with.
  static constexpr std::array<infix, 13> infixes{{{"||", 0, operation::either},
                                                  {"&&", 1, operation::both},
                                                  {"==", 2, operation::equal},
                                                  {"!=", 2, operation::unequal},
                                                  {"<=", 3, operation::at_most},
                                                  {">=", 3, operation::at_least},
                                                  {"<", 3, operation::below},
                                                  {">", 3, operation::above},
                                                  {"+", 4, operation::add},
                                                  {"-", 4, operation::subtract},
                                                  {"*", 5, operation::multiply},
                                                  {"/", 5, operation::divide},
                                                  {"%", 5, operation::remainder}}};

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw usage_error("expected " + wanted +
                      (rest_.empty() ? " at the end" : " at '" + std::string(rest_) + "'"));
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  }

  bool take(std::string_view sign) {
    skip_blanks();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void require(const std::string& sign) {
    if (!take(sign)) refuse("'" + sign + "'");
  }

  std::size_t add(node added) {
    built_.nodes_.push_back(added);
    return built_.nodes_.size() - 1;
  }

  std::size_t binary(int least_precedence) {
    for (std::size_t left = operand();;) {
      const auto* const found = std::ranges::find_if(infixes, [&](const infix& entry) {
        return entry.precedence >= least_precedence && take(entry.sign);
      });
      skip_blanks();
      if (found == infixes.end()) return left;
      left = add({found->what, left, binary(found->precedence + 1)});
    }
  }

  std::size_t operand() {
    if (take("-")) return add({operation::subtract, add({}), operand()});
    if (take("!")) return add({operation::equal, add({}), operand()});
    if (take("(")) {
      const std::size_t inner = binary(0);
      require(")");
      return inner;
    }
    const std::string word(first_word(rest_));
    if (word.empty()) refuse("a number or a parameter");
    rest_.remove_prefix(word.size());
    if (!is_identifier(word)) return add({.number = parse_integer(word)});
    if ((word == "min" || word == "max") && take("(")) {
      std::size_t left = binary(0);
      while (take(","))
        left = add({word == "min" ? operation::min : operation::max, left, binary(0)});
      require(")");
      return left;
    }
    const std::size_t place = find_(word);
    built_.last_read_ = std::max(built_.last_read_, place);
    return add({operation::value, place});
  }

  expression& built_;
  std::string_view rest_;
  const name_lookup& find_;
};

expression::expression(std::string_view text, const name_lookup& find) {
  constexpr std::size_t longest = 2000;  // It bounds the recursion.
  if (text.size() > longest) {
    throw usage_error("it is longer than " + std::to_string(longest) + " characters");
  }
  parser(*this, text, find).parse();
}

std::optional<std::int64_t> expression::evaluate(const node& at, values given) const {
  using maybe = std::optional<std::int64_t>;
  if (at.what == operation::number) return at.number;
  if (at.what == operation::value) return given[at.left];
  const maybe left = evaluate(nodes_[at.left], given);
  if (!left) return left;
  const std::int64_t a = *left;
  if (at.what == operation::either && a != 0) return 1;
  if (at.what == operation::both && a == 0) return 0;
  const maybe right = evaluate(nodes_[at.right], given);
  if (!right) return right;
  const std::int64_t b = *right;
  const bool divisible = b != 0 && (b != -1 || a != std::numeric_limits<std::int64_t>::min());
  std::int64_t out = 0;
  // clang-format off
  switch (at.what) {
    case operation::equal: return a == b;
    case operation::unequal: return a != b;
    case operation::at_most: return a <= b;
    case operation::at_least: return a >= b;
    case operation::below: return a < b;
    case operation::above: return a > b;
    case operation::add: return __builtin_add_overflow(a, b, &out) ? maybe() : out;
    case operation::subtract: return __builtin_sub_overflow(a, b, &out) ? maybe() : out;
    case operation::multiply: return __builtin_mul_overflow(a, b, &out) ? maybe() : out;
    case operation::divide: return divisible ? a / b : maybe();
    case operation::remainder: return divisible ? a % b : maybe();
    case operation::min: return std::min(a, b);
    case operation::max: return std::max(a, b);
    default: return b != 0;  // && and ||, whose left side did not decide
  }
  // clang-format on
}

double expression::excess(values given) const {
  const node& root = nodes_.back();
  if (root.what < operation::at_most || root.what > operation::above) return 0;
  return static_cast<double>(evaluate(nodes_[root.left], given).value_or(0)) -
         static_cast<double>(evaluate(nodes_[root.right], given).value_or(0));
}

}  // namespace gpubench::detail::tools::tuning
