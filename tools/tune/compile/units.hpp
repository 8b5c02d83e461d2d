// The user's source, and the files that are compiled from it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tune/space/space.hpp"

namespace gpubench::detail::tools::tuning {

inline constexpr std::string_view where_defaults_go =
    "define its default under #if !defined(TUNE_BASE) || TUNE_BASE";

/// The text with its comments and the insides of its literals blanked, all else in its place.
std::string code_of(std::string_view text);

/// Most of a variant's compile time goes on headers. So the part up to the last #include is
/// compiled once for several variants, and the rest once for each, in a namespace of its own.
class source_file {
 public:
  source_file(std::filesystem::path absolute_path, std::string_view text,
              std::vector<parameter> parameters);

  /// Empty unless the text shows that variants cannot share a file.
  [[nodiscard]] const std::string& why_not_shared() const { return why_not_shared_; }

  /// The parameters' macros that `text` uses.
  [[nodiscard]] std::vector<std::string> parameters_in(std::string_view text) const;

  /// Why the baseline does not build, from the compiler's messages.
  [[nodiscard]] std::string baseline_complaint(std::string_view messages) const;

  /// `defines` are preprocessor lines that come first. One variant alone includes the source as
  /// it is.
  [[nodiscard]] std::string baseline_unit(const std::string& defines) const;
  [[nodiscard]] std::string variant_unit(const std::string& defines,
                                         std::span<const point> variants) const;

 private:
  void split(std::string_view text);
  [[nodiscard]] std::string define(const point& values) const;
  [[nodiscard]] std::string check_defined(const point& values) const;

  std::filesystem::path path_;
  std::vector<parameter> parameters_;
  std::string why_not_shared_;
  std::string head_;
  std::string body_;
  std::size_t body_line_ = 1;
  std::vector<std::string> body_macros_;
};

/// The parameter whose value the source replaced, if that is why a build failed.
std::string redefined_parameter(std::string_view messages);

/// The places of the variants that a failed build's messages point at.
std::vector<std::size_t> blamed_variants(std::string_view messages,
                                         std::span<const point> variants);

/// The line of a compiler's or a program's messages that best says what went wrong.
std::string main_complaint(std::string_view messages);

}  // namespace gpubench::detail::tools::tuning
