// A POSIX extended regular expression, matched in linear time by Thompson's construction. Short
// patterns can make regcomp and <regex> overflow the stack or take gigabytes.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <regex.h>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/error.hpp>

namespace gpubench::detail {

class name_pattern {
 public:
  /// Throws a `usage_error` that says what is wrong.
  explicit name_pattern(std::string_view pattern) : rest_(pattern) { read_alternatives(0); }

  [[nodiscard]] bool found_in(std::string_view name) const {
    std::vector<std::size_t> open;
    std::vector<std::size_t> seen_at(steps_.size(), std::string_view::npos);
    for (std::size_t at = 0; at <= name.size(); ++at) {
      std::vector<std::size_t> next;
      for (open.push_back(0); !open.empty();) {
        const std::size_t i = open.back();
        open.pop_back();
        if (i == steps_.size()) return true;
        if (std::exchange(seen_at[i], at) == at) continue;
        const step& here = steps_[i];
        if (at < name.size() && here.takes[static_cast<unsigned char>(name[at])]) {
          next.push_back(i + 1);
        }
        if (here.jump != 0) open.push_back(i + static_cast<std::size_t>(here.jump));
        if (holds(here.passes, name, at)) open.push_back(i + 1);
      }
      open = std::move(next);
    }
    return false;
  }

 private:
  static constexpr std::size_t most_steps = 100'000;
  static constexpr std::size_t deepest = 100;
  static constexpr char always = '*';

  /// Leads to the next by taking a byte or by passing, and to another by jumping.
  struct step {
    std::bitset<256> takes{};
    char passes = '\0';  ///< `always`, or the letter of an anchor.
    std::ptrdiff_t jump = 0;
  };

  static bool holds(char anchor, std::string_view name, std::size_t at) {
    if (anchor == always || anchor == '\0') return anchor == always;
    static const std::bitset<256> word = bytes_of_class("\\w");
    const bool before = at > 0 && word[static_cast<unsigned char>(name[at - 1])];
    const bool after = at < name.size() && word[static_cast<unsigned char>(name[at])];
    switch (anchor) {
      case '^': return at == 0;
      case '$': return at == name.size();
      case '<': return !before && after;
      case '>': return before && !after;
      default: return (before != after) == (anchor == 'b');
    }
  }

  /// Of one bracket expression or escape, which regcomp can be trusted with.
  static std::bitset<256> bytes_of_class(const std::string& text) {
    regex_t compiled;
    if (regcomp(&compiled, text.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
      throw usage_error("it has a bad or unclosed [");
    }
    std::bitset<256> bytes;
    for (std::size_t byte = 1; byte < bytes.size(); ++byte) {
      const std::string one(1, static_cast<char>(byte));
      bytes[byte] = regexec(&compiled, one.c_str(), 0, nullptr, 0) == 0;
    }
    regfree(&compiled);
    return bytes;
  }

  bool take(char wanted) {
    const bool found = rest_.starts_with(wanted);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// Returns its place. `cost` is the work that it took, counted in steps.
  std::size_t add(const step& next, std::size_t cost = 1) {
    spent_ += cost;
    if (spent_ > most_steps) throw usage_error("it is too long, or repeats too much");
    steps_.push_back(next);
    return steps_.size() - 1;
  }

  void aim_at_end(std::size_t from) {
    steps_[from].jump = static_cast<std::ptrdiff_t>(steps_.size() - from);
  }

  void read_alternatives(std::size_t depth) {
    if (depth > deepest) throw usage_error("its parentheses are nested too deeply");
    std::vector<std::size_t> exits;
    for (;;) {
      const std::size_t entry = add({.passes = always});
      while (!rest_.empty() && rest_[0] != '|' && (depth == 0 || rest_[0] != ')')) {
        const std::size_t first = steps_.size();
        read_atom(depth);
        while (read_repeat(first)) {
        }
      }
      if (!take('|')) break;
      exits.push_back(add({}));
      aim_at_end(entry);
    }
    for (const std::size_t from : exits) aim_at_end(from);
  }

  void read_atom(std::size_t depth) {
    const auto among = [](std::string_view all, char one) { return all.find(one) < all.size(); };
    const bool escaped = take('\\');
    if (rest_.empty()) throw usage_error("it ends in a backslash");
    const char c = rest_[0];
    rest_.remove_prefix(1);
    if (among(escaped ? "bB<>" : "^$", c)) {
      add({.passes = c});
    } else if (escaped && among("123456789", c)) {
      throw usage_error("it has a back-reference");
    } else if (escaped ? among("wWsS", c) : c == '[') {
      add({.takes = bytes_of_class(escaped ? std::string{'\\', c} : c + take_bracket())}, 100);
    } else if (escaped || !among("(.*+?{", c)) {
      add({.takes = std::bitset<256>().set(static_cast<unsigned char>(c))});
    } else if (c == '.') {
      add({.takes = std::bitset<256>().set()});
    } else if (c == '(') {
      read_alternatives(depth + 1);
      if (!take(')')) throw usage_error("it has an unclosed (");
    } else {
      throw usage_error(std::string("its ") + c + " has nothing to repeat");
    }
  }

  /// Up to the closing bracket, which is neither the first member nor the end of a `[:class:]`.
  std::string take_bracket() {
    const std::size_t first = rest_.starts_with('^') ? 1 : 0;
    std::size_t end = first;
    for (; end < rest_.size() && (end == first || rest_[end] != ']'); ++end) {
      const std::string_view pair = rest_.substr(end, 2);
      if (pair != "[:" && pair != "[." && pair != "[=") continue;
      end = std::min(rest_.find(std::string{pair[1], ']'}, end + 2), rest_.size()) + 1;
    }
    std::string text(rest_.substr(0, end + 1));
    rest_.remove_prefix(text.size());
    return text;
  }

  /// Applies a `*`, `+`, `?` or `{least,most}` to the steps from `first` on, if one comes next.
  bool read_repeat(std::size_t first) {
    std::optional<std::size_t> least = 0;
    std::optional<std::size_t> most;
    if (take('+')) {
      least = 1;
    } else if (take('?')) {
      most = 1;
    } else if (take('{')) {
      const std::string_view low = take_digits();
      const bool spans = take(',');
      const std::string_view high = spans ? take_digits() : low;
      if (!spans || !low.empty()) least = read_all<std::size_t>(low);
      most = read_all<std::size_t>(high);
      if (!take('}') || !least || (!high.empty() && most < least)) {
        throw usage_error("it has a bad or unclosed {");
      }
    } else if (!take('*')) {
      return false;
    }
    repeat(first, *least, most);
    return true;
  }

  std::string_view take_digits() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    return digits;
  }

  void repeat(std::size_t first, std::size_t least, std::optional<std::size_t> most) {
    const std::vector<step> body(steps_.begin() + static_cast<std::ptrdiff_t>(first), steps_.end());
    steps_.resize(first);
    for (std::size_t count = 0; most ? count < *most : count <= least; ++count) {
      const std::size_t entry = add({.passes = always});
      for (const step& each : body) add(each);
      if (count < least) continue;
      if (!most) add({.jump = -static_cast<std::ptrdiff_t>(body.size() + 1)});
      aim_at_end(entry);
    }
  }

  std::string_view rest_;
  std::vector<step> steps_;
  std::size_t spent_ = 0;
};

}  // namespace gpubench::detail
