// Tells an enumeration that is a status from one that is a value.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include <gpubench/core/detail/type_spelling.hpp>

namespace gpubench::detail {

/// Whether the last part of `name` holds one of `words`, in any case. A `$` marks the name's end.
constexpr bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  name.remove_prefix(name.rfind(':') + 1);
  for (const std::string_view word : words) {
    for (std::size_t start = 0; start < name.size(); ++start) {
      std::size_t i = 0;
      while (i < word.size() && start + i < name.size() && (name[start + i] | 32) == word[i]) ++i;
      if (i == word.size() || (word[i] == '$' && start + i == name.size())) return true;
    }
  }
  return false;
}

/// Only names can tell: the type's own, and that of its zero. A doubtful one counts as a status,
/// since that mistake is a loud one.
template <class Enum>
inline constexpr bool names_a_status =
    mentions(spelling<Enum>(),
             {"status", "err", "result", "return", "outcome", "fail", "fault", "code"}) ||
    mentions(spelling<Enum{}>(), {"succe", "err", "status", "ok$", "okay$", "good$", "fine$",
                                  "done$", "pass$", "passed$", "valid$"});

}  // namespace gpubench::detail
