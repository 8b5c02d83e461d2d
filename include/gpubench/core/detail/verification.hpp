// What a `verify` hook's caller and the checks inside the hook tell each other.
#pragma once

#include <string>
#include <utility>

namespace gpubench::detail {

inline constexpr int no_poison = -1;

/// Lives while a hook runs. A hook returns only a bool, which `&&` or a `std::function` may have
/// made of a check's result, so the reason travels beside it.
class verification {
 public:
  explicit verification(int pattern) : poison(pattern), outer_(std::exchange(current, this)) {}
  verification(const verification&) = delete;
  verification& operator=(const verification&) = delete;
  ~verification() { current = outer_; }

  static inline thread_local verification* current = nullptr;

  int poison;          ///< The byte that the outputs were filled with.
  std::string reason;  ///< Of the last check that failed.

 private:
  verification* outer_;
};

}  // namespace gpubench::detail
