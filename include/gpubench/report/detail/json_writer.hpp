// Writes JSON a value at a time, so that a long list is never held as a tree.
#pragma once

#include <concepts>
#include <string>
#include <utility>

#include <gpubench/report/detail/json_text.hpp>

namespace gpubench::detail {

/// Each value has a line of its own. A `fill` writes what an object or a list holds.
class json_writer {
 public:
  /// Inside an object, this comes before each value.
  json_writer& key(const std::string& name) {
    key_ = dump_line(name) + ": ";
    return *this;
  }

  void value(const json& whole) { begin(dump_line(whole)); }

  void list(const std::invocable auto& fill) { nest("[", fill, ']'); }
  void object(const std::invocable auto& fill) { nest("{", fill, '}'); }

  /// An object with the members of `head`, and then a list called `name`.
  void with_list(const json& head, const std::string& name, const std::invocable auto& fill) {
    object([&] {
      for (const auto& member : head.items()) key(member.key()).value(member.value());
      key(name).list(fill);
    });
  }

  [[nodiscard]] std::string text() && { return std::move(text_) + '\n'; }

 private:
  void begin(const std::string& opening) {
    if (!indent_.empty()) text_.append(first_ ? "\n" : ",\n").append(indent_);
    text_.append(std::exchange(key_, {})).append(opening);
    first_ = false;
  }

  void nest(const std::string& opening, const std::invocable auto& fill, char closing) {
    begin(opening);
    indent_ += ' ';
    first_ = true;
    fill();
    indent_.pop_back();
    text_ += (std::exchange(first_, false) ? "" : '\n' + indent_) + closing;
  }

  std::string text_;
  std::string key_;
  std::string indent_;
  bool first_ = true;
};

}  // namespace gpubench::detail
