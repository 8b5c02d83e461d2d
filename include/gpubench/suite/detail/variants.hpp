// What the files that `gpubench tune` generates call, before main, to label their benchmarks.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <variant>

#include <gpubench/suite/detail/registry.hpp>

namespace gpubench::detail {

/// Ends the name of each benchmark of the variant at that place in its program.
inline std::string variant_suffix(std::size_t slot) { return "@variant" + std::to_string(slot); }

/// The namespace of a variant that shares its file with others.
inline std::string variant_scope(std::size_t slot) {
  return "gpubench_variant_" + std::to_string(slot) + "_";
}

inline void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;) {
    text.erase(at, part.size());
  }
}

/// Gives the benchmarks that were registered since the last call to a variant. Its types are named
/// as they would be outside its namespace.
inline bool claim_for_variant(std::size_t slot) {
  static std::size_t claimed = 0;
  for (; claimed < registry().size(); ++claimed) {
    benchmark& entry = registry()[claimed];
    entry.name += variant_suffix(slot);
    for (declared_axis& declared : entry.axes) {
      for (axis_value& value : declared.described.values.listed) {
        if (auto* name = std::get_if<std::string>(&value))
          erase_all(*name, variant_scope(slot) + "::");
      }
    }
  }
  return true;
}

inline constexpr std::string_view type_line_tag = "gpubench-type";

/// To standard error, between tabs: the tag, benchmark, axis, name, size and spelling of each type.
inline bool print_axis_types() {
  for (const benchmark& entry : registry()) {
    for (const declared_axis& declared : entry.axes) {
      for (std::size_t i = 0; i < declared.types.size(); ++i) {
        std::string line(type_line_tag);
        for (const std::string& field :
             {entry.name, declared.described.name, value_text(declared.described.values[i]),
              std::to_string(declared.types[i].bytes), std::string(declared.types[i].spelling)}) {
          line.append("\t").append(field);
        }
        std::fprintf(stderr, "%s\n", line.c_str());
      }
    }
  }
  return true;
}

}  // namespace gpubench::detail
