// What the user asked for, from flags, a TOML section and the program's own defaults.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpubench/app/detail/flag_table.hpp>
#include <gpubench/app/detail/shard.hpp>
#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/policies.hpp>
#include <gpubench/measure/detail/preparation.hpp>
#include <gpubench/suite/detail/selection.hpp>

namespace gpubench::detail {

struct device_choice {
  bool given = false;
  bool all_gpus = false;
  bool host = true;
  std::vector<int> gpus{};

  [[nodiscard]] bool wants_gpu() const { return !given || all_gpus || !gpus.empty(); }
};

struct run_settings {
  selection chosen{};
  device_choice devices{};
  shard part{};
  std::uint64_t seed = 1;
  std::map<std::string, std::string> params{};
  std::map<std::string, std::string> measuring{};  ///< Flags that override registration, as text.
  std::optional<double> kill_after_seconds{};
  std::map<std::string, std::string> outputs{};  ///< By format.
  bool list = false;
  bool profile = false;
  bool in_process = false;
  bool quiet = false;
  bool progress = false;
  bool resume = false;
};

template <named_enum Enum>
Enum parse_enum(const std::string& text) {
  if (const std::optional<Enum> value = enum_from_name<Enum>(text)) return *value;
  throw usage_error(
      unknown_name("value", text, {enum_names<Enum>.begin(), enum_names<Enum>.end()}));
}

inline double parse_positive(const std::string& text) {
  const double value = parse_real(text);
  if (value <= 0) throw usage_error("must be above 0, not " + text);
  return value;
}

inline std::size_t parse_count(const std::string& text, std::int64_t least) {
  const std::int64_t count = parse_integer(text);
  if (count < least || std::cmp_greater(count, max_samples)) {
    throw usage_error("must be from " + std::to_string(least) + " to " +
                      std::to_string(max_samples) + ", not " + text);
  }
  return static_cast<std::size_t>(count);
}

/// False if `key` is not a measuring flag.
inline bool apply_measuring(options& how, const std::string& key, const std::string& text) {
  if (key == "timer") {
    how.timer = parse_enum<timer_kind>(text);
  } else if (key == "cache") {
    how.cache = parse_enum<cache_mode>(text);
  } else if (key == "precision") {
    how.stop = precise{.percent = parse_positive(text)};
  } else if (key == "max-noise") {
    how.stop = noise{.percent = parse_positive(text)};
  } else if (key == "samples") {
    how.stop = fixed{parse_count(text, 1)};
  } else if (key == "warmup") {
    how.warmup = fixed{parse_count(text, 0)};
  } else if (key == "batch") {
    how.batch = parse_count(text, 1);
  } else if (key == "budget") {
    how.budget_seconds = parse_positive(text);
  } else if (key == "sustain") {
    how.sustain_seconds = parse_real(text) == 0 ? 0 : parse_positive(text);
  } else {
    return false;
  }
  return true;
}

/// A benchmark's registered options, as the user's settings change them.
inline options options_for(const run_settings& asked, options how) {
  for (const auto& [key, text] : asked.measuring) apply_measuring(how, key, text);
  how.kill_after_seconds = asked.kill_after_seconds.value_or(how.kill_after_seconds);
  return how;
}

/// Applies layers of settings, each over the one before.
class settings_builder {
 public:
  /// In the flags' layer alone does order bind an axis to the benchmark before it.
  void add_layer(const std::vector<setting>& layer, bool flags) {
    flags_ = flags;
    seen_.clear();
    for (const setting& entry : layer) in_context(entry.origin, [&] { add(entry); });
  }

  run_settings finish() && {
    for (auto& [format, path] : built_.outputs) path = built_.part.path_for(path);
    built_.in_process = built_.in_process || built_.profile;
    return std::move(built_);
  }

 private:
  /// Whether this layer has not yet given `key`, which it now has.
  bool first_in_layer(const std::string& key) {
    const bool first = std::ranges::find(seen_, key) == seen_.end();
    seen_.push_back(key);
    return first;
  }

  void add(const setting& entry) {
    const std::string& key = entry.key;
    if (key.starts_with("axes.")) {
      const bool spec = entry.values.size() == 1 && entry.values[0].starts_with('[');
      add_axis(spec ? parse_axis_choice(key.substr(5) + "=" + entry.values[0])
                    : choose_axis(key.substr(5), entry.values),
               entry);
    } else if (key == "axis" || key == "benchmark" || key == "devices" || key == "param") {
      for (const std::string& value : entry.values) add_to_list(entry, value);
    } else if (key == "param.input") {
      for (const std::string& file : entry.values) add_param("input", file);
    } else if (entry.values.size() != 1) {
      throw usage_error("expected one value, not a list");
    } else {
      set(key, entry.values[0]);
    }
  }

  void add_axis(axis_choice choice, const setting& entry) {
    choice.origin = entry.origin;
    choice.from_file = !flags_;
    const bool bound = flags_ && std::ranges::find(seen_, "benchmark") != seen_.end();
    (bound ? built_.chosen.benchmarks.back().axes : built_.chosen.axes)
        .push_back(std::move(choice));
  }

  void add_to_list(const setting& entry, const std::string& value) {
    if (entry.key == "axis") {
      add_axis(parse_axis_choice(value), entry);
    } else if (entry.key == "benchmark") {
      if (first_in_layer("benchmark")) built_.chosen.benchmarks.clear();
      built_.chosen.benchmarks.push_back({.pattern = value, .origin = entry.origin});
    } else if (entry.key == "devices") {
      if (first_in_layer("devices")) built_.devices = {.given = true, .host = false};
      const bool bracketed = value.starts_with('[') && value.ends_with(']');
      for (const std::string& device :
           split(bracketed ? value.substr(1, value.size() - 2) : value, ','))
        add_device(device);
    } else {
      const std::size_t equals = value.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw usage_error("'" + value + "' is not KEY=VALUE");
      add_param(value.substr(0, equals), value.substr(equals + 1));
    }
  }

  /// Each `input` is also a value of any axis named Input, so that rows name their file.
  void add_param(const std::string& key, const std::string& value) {
    built_.params[key] = value;
    if (key != "input") return;
    std::vector<axis_choice>& axes = built_.chosen.axes;
    if (first_in_layer("param.input")) {
      std::erase_if(axes, [](const axis_choice& choice) { return choice.from_param; });
      axes.push_back({.name = "Input", .from_param = true});
    }
    std::ranges::find_if(axes, &axis_choice::from_param)->items.push_back(value);
  }

  void add_device(const std::string& text) {
    device_choice& devices = built_.devices;
    const std::optional<unsigned short> index = read_all<unsigned short>(text);
    if (text == "host") {
      devices.host = true;
    } else if (text == "all") {
      devices.all_gpus = true;
    } else if (!index) {
      throw usage_error(unknown_name("device", text, {"all", "host", "a GPU's number"}));
    } else if (std::ranges::find(devices.gpus, *index) == devices.gpus.end()) {
      devices.gpus.push_back(*index);
    }
  }

  void set(const std::string& key, const std::string& text) {
    const std::map<std::string, bool*> switches{{"list", &built_.list},
                                                {"profile", &built_.profile},
                                                {"in-process", &built_.in_process},
                                                {"quiet", &built_.quiet},
                                                {"progress", &built_.progress},
                                                {"resume", &built_.resume}};
    if (options trial; apply_measuring(trial, key, text)) {
      if (trial.stop) replace_stopping_rule(key);
      built_.measuring[key] = text;
    } else if (switches.contains(key)) {
      *switches.at(key) = parse_bool(text);
    } else if (key.starts_with("param.")) {
      built_.params[key.substr(6)] = text;
    } else if (key == "seed") {
      built_.seed = parse_integer<std::uint64_t>(text);
    } else if (key == "kill-after") {
      built_.kill_after_seconds = parse_positive(text);
    } else if (key == "shard") {
      built_.part = parse_shard(text);
    } else if (key == "json" || key == "csv" || key == "md") {
      if (text.empty() || (text.starts_with('-') && text != "-")) {
        throw usage_error("expected a file name or -, not '" + text + "'");
      }
      // NVBench's names for the streams, which nobody means as files.
      built_.outputs[key] = text == "stdout" ? "-" : text == "stderr" ? "/dev/stderr" : text;
    } else if (key != "config" && key != "section") {
      throw usage_error("there is no setting '" + key + "'");
    }
  }

  void replace_stopping_rule(const std::string& key) {
    for (const char* other : {"precision", "max-noise", "samples"}) {
      if (other != key && std::ranges::find(seen_, other) != seen_.end()) {
        throw usage_error("cannot be combined with " + std::string(flags_ ? "--" : "") + other +
                          ": each is a rule for when to stop");
      }
      built_.measuring.erase(other);
    }
    seen_.push_back(key);
  }

  run_settings built_;
  std::vector<std::string> seen_;
  bool flags_ = false;
};

/// Flags win over the TOML section that they name, and that over the program's `defaults`.
inline run_settings combine(const std::vector<setting>& defaults,
                            const std::vector<setting>& flags) {
  std::optional<std::string> file;
  std::optional<std::string> section;
  for (const setting& entry : flags) {
    if (entry.key == "config") file = entry.values.at(0);
    if (entry.key == "section") section = entry.values.at(0);
  }
  if (section && !file) throw usage_error("--section needs --config FILE");

  settings_builder builder;
  builder.add_layer(defaults, false);
  if (file) builder.add_layer(flag_reader::read({*file, section.value_or("")}), false);
  builder.add_layer(flags, true);
  return std::move(builder).finish();
}

}  // namespace gpubench::detail
