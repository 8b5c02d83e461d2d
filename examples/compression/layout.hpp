// What a codec is told about its input: the type of its elements, and how to cut it into chunks.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <gpubench/gpubench.hpp>

namespace gb = gpubench;

struct element_type {
  std::string_view name;
  std::size_t bytes;
  bool is_signed;
};

inline element_type element_named(const std::string& name) {
  constexpr std::array<element_type, 8> types{{{"U8", 1, false},
                                               {"U16", 2, false},
                                               {"U32", 4, false},
                                               {"U64", 8, false},
                                               {"I8", 1, true},
                                               {"I16", 2, true},
                                               {"I32", 4, true},
                                               {"I64", 8, true}}};
  for (const element_type& type : types) {
    if (type.name == name) return type;
  }
  throw gb::usage_error("Type must be U8, U16, U32, U64, I8, I16, I32 or I64, not '" + name + "'");
}

struct layout {
  layout(const std::string& type, std::size_t chunk)
      : element(element_named(type)), chunk_bytes(chunk) {
    // Every codec takes these, and they keep each chunk aligned.
    if (chunk == 0 || chunk % 2048 != 0 || chunk > (16U << 20)) {
      throw gb::usage_error("ChunkBytes must be a multiple of 2048 up to 2^24, not " +
                            std::to_string(chunk));
    }
  }

  /// Codecs may crash on part of an element.
  void skip_unless_whole(const gb::state& s, std::size_t input_bytes) const {
    if (input_bytes % element.bytes == 0) return;
    s.skip("the input's size, " + std::to_string(input_bytes) + " B, is not a whole number of " +
           std::string(element.name) + " elements");
  }

  element_type element;
  std::size_t chunk_bytes;
};
