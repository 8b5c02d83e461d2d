// A random order of any length that needs no memory.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <gpubench/data/arithmetic.hpp>
#include <gpubench/data/random.hpp>

namespace gpubench::detail {

/// A bijection of [0, size): a Feistel network over a grid of rows by 2^k columns.
///
/// The grid exceeds `size` by less than one row. So few values land outside and go round again
/// that a warp hardly ever waits for one, as it would on a domain rounded up to a power of two.
class permutation {
 public:
  permutation(std::uint64_t size, std::uint64_t seed)
      : last_(larger<std::uint64_t>(size, 1) - 1),
        column_bits_(static_cast<std::uint32_t>(std::bit_width(last_ | 1U) + 1) / 2),
        rows_(static_cast<std::uint32_t>(last_ >> column_bits_) + 1) {
    for (std::uint64_t i = 0; i < 4; ++i) keys_[i] = random_bits(seed, i);
  }

  /// `Index` may be 32 bits wide when the size is at most 2^32, with the same result.
  template <class Index>
  GPUBENCH_HOST_DEVICE Index operator()(Index index) const {
    return settle(scramble(index));
  }

  /// The same for the indices from `first` on, whose work overlaps.
  template <class Index, std::size_t Count>
  GPUBENCH_HOST_DEVICE void operator()(Index first, Index (&out)[Count]) const {
    for (Index i = 0; i < Count; ++i) out[i] = scramble(first + i);
    for (Index i = 0; i < Count; ++i) out[i] = settle(out[i]);
  }

  /// Whether `index` is in the domain. Outside it, a call might never end.
  [[nodiscard]] GPUBENCH_HOST_DEVICE bool contains(std::uint64_t index) const {
    return index <= last_;
  }

 private:
  template <class Index>
  [[nodiscard]] GPUBENCH_HOST_DEVICE Index scramble(Index index) const {
    auto row = static_cast<std::uint32_t>(index >> column_bits_);
    auto column = static_cast<std::uint32_t>(index) & (~0U >> (32 - column_bits_));
    two_rounds(row, column, keys_[0]);
    two_rounds(row, column, keys_[1]);
    // In a small grid a round has few outcomes, and four rounds leave a pattern for some seeds.
    if (column_bits_ < 12) {
      two_rounds(row, column, keys_[2]);
      two_rounds(row, column, keys_[3]);
    }
    return Index{row} * (Index{1} << column_bits_) + column;
  }

  template <class Index>
  [[nodiscard]] GPUBENCH_HOST_DEVICE Index settle(Index value) const {
    while (value > static_cast<Index>(last_)) value = scramble(value);
    return value;
  }

  /// Good in its upper bits, which are the ones used. It only multiplies, because the rest of a
  /// round already keeps a GPU's other integer unit busy.
  GPUBENCH_HOST_DEVICE static std::uint32_t hash(std::uint32_t x, std::uint64_t key) {
    x = x * 0x9e3779b1U + static_cast<std::uint32_t>(key);
    return x * x;
  }

  GPUBENCH_HOST_DEVICE void two_rounds(std::uint32_t& row, std::uint32_t& column,
                                       std::uint64_t key) const {
    column ^= hash(row, key) >> (32 - column_bits_);
    row += multiply_high(hash(column, key >> 32U), rows_);
    row = smaller(row, row - rows_);
  }

  std::uint64_t last_;
  std::uint32_t column_bits_;
  std::uint32_t rows_;
  std::uint64_t keys_[4]{};
};

}  // namespace gpubench::detail
