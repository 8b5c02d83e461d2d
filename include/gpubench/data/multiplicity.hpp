// Keys that repeat an exact number of times, and keys to look them up with.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include <gpubench/core/error.hpp>
#include <gpubench/core/units.hpp>
#include <gpubench/data/arithmetic.hpp>
#include <gpubench/data/detail/permutation.hpp>
#include <gpubench/data/element.hpp>
#include <gpubench/data/random.hpp>

namespace gpubench {

/// The keys 1 to n / times, each exactly `times` times: key(i) = i mod (n / times) + 1.
struct multiplicity {
  std::int64_t times = 1;
  bool shuffled = false;  ///< The same keys in a random order.
};

/// Queries for a table that holds the keys 1 to `distinct`: key(i) = i mod distinct + 1, with
/// `distinct` added at random places so that exactly round(n * match_rate) queries match.
struct probe_keys {
  std::int64_t distinct = 0;
  double match_rate = 1;
  bool shuffled = false;
};

namespace detail {

/// i mod distinct + 1, in order or shuffled.
template <class T>
class cycle_generator {
  using bits = bits_of<T>;

 public:
  cycle_generator(std::uint64_t size, std::uint64_t distinct, bool shuffled, std::uint64_t seed)
      : order_(size, seed),
        distinct_(distinct),
        short_distinct_(static_cast<std::uint32_t>(smaller<std::uint64_t>(distinct, UINT32_MAX))),
        shuffled_(shuffled),
        is_short_(size <= UINT32_MAX) {}

  GPUBENCH_HOST_DEVICE T operator()(std::uint64_t index) const {
    if (shuffled_ && order_.contains(index)) index = order_(index);
    return key(distinct_.divide(index).remainder);
  }

  [[nodiscard]] GPUBENCH_HOST_DEVICE chunk<T> chunk_at(std::uint64_t index) const {
    const std::uint64_t first = index * chunk<T>::size;
    return is_short_ ? keys(static_cast<std::uint32_t>(first), short_distinct_)
                     : keys(first, distinct_);
  }

 private:
  template <class Index>
  [[nodiscard]] GPUBENCH_HOST_DEVICE chunk<T> keys(Index first,
                                                   const divisor<Index>& distinct) const {
    chunk<T> out{};
    if (shuffled_) {
      Index moved[chunk<T>::size];
      for (Index i = 0; i < out.size; ++i) moved[i] = order_.scramble(first + i);
      for (Index i = 0; i < out.size; ++i) {
        out.items[i] = key(distinct.divide(order_.settle(moved[i])).remainder);
      }
    } else {
      Index rest = distinct.divide(first).remainder;
      for (Index i = 0; i < out.size; ++i) {
        out.items[i] = key(rest);
        if (++rest == distinct.value()) rest = 0;
      }
    }
    return out;
  }

  [[nodiscard]] GPUBENCH_HOST_DEVICE T key(std::uint64_t remainder) const {
    return encode_(static_cast<bits>(static_cast<bits>(remainder) + 1U));
  }

  permutation order_;
  divisor<std::uint64_t> distinct_;
  divisor<std::uint32_t> short_distinct_;
  element_encoder<T> encode_;
  bool shuffled_;
  bool is_short_;
};

template <class T>
struct probe_generator {
  cycle_generator<std::uint64_t> present;
  permutation lottery;  ///< The elements that draw the first `matches` places match.
  std::uint64_t matches;
  std::uint64_t distinct;
  element_encoder<T> encode;

  GPUBENCH_HOST_DEVICE T operator()(std::uint64_t index) const {
    const bool match = lottery.contains(index) && lottery(index) < matches;
    const std::uint64_t key = present(index) + (match ? 0 : distinct);
    return encode(static_cast<bits_of<T>>(key));
  }
};

template <scalar_element T>
auto bind_spec(const multiplicity& spec, std::uint64_t size, std::uint64_t seed) {
  if (spec.times < 1) {
    throw error("multiplicity must be at least 1, not " + std::to_string(spec.times));
  }
  const auto times = static_cast<std::uint64_t>(spec.times);
  const std::string name = "multiplicity{" + std::to_string(times) + "}";
  if (size % times != 0) {
    throw error(name + " cannot be exact for " + std::to_string(size) +
                " elements: use a multiple of it, such as " +
                std::to_string(larger(size - size % times, times)));
  }
  const auto distinct = larger<std::uint64_t>(size / times, 1);
  require_keys_fit<T>(name, distinct);
  return cycle_generator<T>(size, distinct, spec.shuffled, derive_seed(seed, "multiplicity"));
}

template <scalar_element T>
auto bind_spec(const probe_keys& spec, std::uint64_t size, std::uint64_t seed) {
  if (spec.distinct < 1) {
    throw error("probe_keys needs at least 1 distinct key, not " + std::to_string(spec.distinct));
  }
  if (std::isnan(spec.match_rate) || spec.match_rate < 0 || spec.match_rate > 1) {
    throw error("probe_keys needs a match rate from 0 to 1, not " + exact_text(spec.match_rate));
  }
  const auto distinct = static_cast<std::uint64_t>(spec.distinct);
  const auto matches =
      static_cast<std::uint64_t>(std::round(spec.match_rate * static_cast<double>(size)));
  require_keys_fit<T>("probe_keys", spec.match_rate < 1 ? 2 * distinct : distinct);
  return probe_generator<T>{{size, distinct, spec.shuffled, derive_seed(seed, "probe order")},
                            {size, derive_seed(seed, "probe matches")},
                            matches,
                            distinct,
                            element_encoder<T>()};
}

}  // namespace detail
}  // namespace gpubench
