// Whether variants get TUNE_BASE as 0, or not at all as in CCCL's build. Sources rely on either.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <gpubench/suite/detail/variants.hpp>

#include "tune/space/cpp_text.hpp"
#include "tune/space/space.hpp"

namespace gpubench::detail::tools::tuning {

/// How the baseline's files test the macro. Each string is a "file:line", or empty.
struct base_macro_use {
  std::string needs_defined{};    ///< It tells the tuner's builds from others, or is C++ code.
  std::string needs_undefined{};  ///< It is only asked whether it is defined.
  bool hides_parameter = false;   ///< A parameter is used where it is undefined.

  [[nodiscard]] bool left_undefined() const {
    return !needs_undefined.empty() && needs_defined.empty();
  }

  /// Empty unless the files want both.
  [[nodiscard]] std::string conflict() const {
    if (needs_defined.empty() || needs_undefined.empty()) return {};
    return needs_undefined +
           " asks whether TUNE_BASE is defined, which it is in variants too, as " + needs_defined +
           " needs; to tell the baseline from a variant, write #if TUNE_BASE";
  }

  void read(const std::string& file, std::string_view text, const std::vector<parameter>& all) {
    if (!has_word(text, "TUNE_BASE")) return;
    const std::string code = code_of(text);
    std::vector<condition> open;
    std::size_t number = 0;
    for (const std::string_view line : lines_of(code)) {
      const std::string where = file + ":" + std::to_string(++number);
      const directive said = directive_on(line);
      if (said.name.starts_with("if")) open.emplace_back();
      if (said.name.starts_with("el") && !open.empty())
        open.back().without = open.back().rest_without;
      if (said.name == "endif" && !open.empty()) {
        close(open.back());
        open.pop_back();
      }
      const bool base = has_word(line, "TUNE_BASE");
      const auto without = std::ranges::find(open, true, &condition::without);
      const auto named = [&](const parameter& range) { return has_word(line, range.macro); };
      const auto set = [&](const parameter& range) { return first_word(said.rest) == range.macro; };
      if (base && !open.empty() && said.name.find("if") != npos) {
        read_test(said, where, open.back());
      } else if (without != open.end() && said.name == "define" &&
                 (base || std::ranges::any_of(all, set))) {
        without->sets_defaults = true;
      } else if (base) {
        needs_defined = where;
      } else if (without != open.end() && std::ranges::any_of(all, named)) {
        without->uses_parameter = true;
      }
    }
  }

 private:
  /// An #if and its branches.
  struct condition {
    std::string asks_at{};       ///< Where it asks only whether the macro is defined.
    bool without = false;        ///< The present branch is compiled only without the macro.
    bool rest_without = false;   ///< So are those that follow.
    bool sets_defaults = false;  ///< For builds outside the tuner.
    bool uses_parameter = false;
  };

  void read_test(const directive& said, const std::string& where, condition& opened) {
    std::string bare(said.rest);
    std::erase_if(bare, [](char c) { return c == ' ' || c == '\t' || c == '(' || c == ')'; });
    const bool by_name = said.name.ends_with("def");
    if (!by_name && bare.find("definedTUNE_BASE") == npos) return;  // Undefined counts as 0.
    const bool negated = said.name.ends_with("ndef") || bare.find("!definedTUNE_BASE") != npos;
    erase_all(bare, "definedTUNE_BASE");
    if (by_name || !has_word(bare, "TUNE_BASE")) {
      opened.asks_at = where;
      (negated ? opened.without : opened.rest_without) = true;
    } else if (bare != "&&TUNE_BASE" && bare != "!||!TUNE_BASE") {  // Those hold either way.
      needs_defined = where;
    }
  }

  void close(const condition& ended) {
    if (ended.asks_at.empty()) return;
    (ended.sets_defaults ? needs_defined : needs_undefined) = ended.asks_at;
    hides_parameter = hides_parameter || (ended.uses_parameter && !ended.sets_defaults);
  }
};

}  // namespace gpubench::detail::tools::tuning
