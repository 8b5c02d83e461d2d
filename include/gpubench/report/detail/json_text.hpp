// JSON values to text and back, in linear time and bounded depth.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <gpubench/core/error.hpp>

namespace gpubench::detail {

using json = nlohmann::ordered_json;

/// One line of JSON. Bytes that are not UTF-8 become U+FFFD.
inline std::string dump_line(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// `text` as a result file would hold it.
inline std::string as_utf8(std::string_view text) {
  const bool ascii = std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
  return ascii ? std::string(text) : json::parse(dump_line(text)).get<std::string>();
}

/// Builds a value from the parser's events. The library's own builders search an object for each
/// member that they add, which is quadratic in a row's metrics.
class json_builder {
 public:
  /// Is shown each element of the document's members as it ends, and says whether to keep it.
  using filter = std::function<bool(const std::string& member, const json& element)>;

  /// Throws a `json::exception` for text that is not JSON.
  static json parse(std::string_view text, const filter& keep = {}) {
    json_builder builder(keep);
    json::sax_parse(text, &builder);
    return std::move(builder.document_);
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(json::number_integer_t value) { return add(value); }
  bool number_unsigned(json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  bool binary(json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return begin(json::object()); }
  bool start_array(std::size_t /*size*/) { return begin(json::array()); }
  bool end_object() { return end(); }
  bool end_array() { return end(); }
  bool key(std::string& name) {
    open_.back().key = name;
    return true;
  }
  template <class Fault>
  bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const Fault& fault) {
    throw Fault(fault);
  }

 private:
  static constexpr std::size_t deepest = 64;

  struct open_value {
    json value;
    std::string key{};  ///< Of the member that is being read.
  };

  explicit json_builder(const filter& keep) : keep_(keep) {}

  bool begin(json empty) {
    if (open_.size() > deepest) throw usage_error("it is nested too deeply");
    open_.push_back({std::move(empty)});
    return true;
  }

  bool end() {
    json whole = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(whole));
  }

  bool add(json value) {
    if (open_.empty()) {
      document_ = std::move(value);
      return true;
    }
    if (open_.size() == 2 && keep_ && !keep_(open_[0].key, value)) return true;
    auto& [parent, name] = open_.back();
    if (parent.is_array()) {
      parent.push_back(std::move(value));
    } else if (parent.size() < 64) {  // Any record is this small, and there the last key wins.
      parent[name] = std::move(value);
    } else {
      parent.get_ref<json::object_t&>().emplace_back(name, std::move(value));
    }
    return true;
  }

  const filter& keep_;
  std::vector<open_value> open_;
  json document_;
};

/// Text that is not JSON gives a discarded value.
inline json try_parse(std::string_view text) {
  try {
    return json_builder::parse(text);
  } catch (const json::exception&) {
    return json::value_t::discarded;
  }
}

}  // namespace gpubench::detail
