// The cache holds, for each build, HASH.o and HASH.inputs (the inputs' digest, the seconds that it
// took, and the inputs, a line each), and for each variant an entry with HASH and its slot.
#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/measure/detail/host_device.hpp>
#include <gpubench/report/detail/file.hpp>

#include "shared/process.hpp"
#include "tune/compile/builder.hpp"
#include "tune/space/cpp_text.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

namespace fs = std::filesystem;

std::string hash_of(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

build failure_of(const finished_process& tool, bool shared) {
  std::string messages = tool.err + tool.out;
  // That is no variant's fault, and must not be recorded as one.
  if (messages.find("No space left on device") != std::string::npos) {
    throw error(main_complaint(messages));
  }
  if (const std::string macro = redefined_parameter(messages); !macro.empty()) {
    throw usage_error("the source redefines " + macro + " in variants; " +
                      std::string(where_defaults_go) +
                      " and nowhere else, and rule values out with %CONSTRAINT%");
  }
  if (messages.empty()) messages = "the compiler " + tool.ending();
  return {.messages = messages, .stopped = tool.stopped, .shared = shared};
}

}  // namespace

temporary_folder::temporary_folder(const fs::path& parent) {
  std::string name = parent / "tmp-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_file("write", parent.native());
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::vector<std::string> read_dependencies(std::string_view rule) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < rule.size(); ++i) {
    const char next = i + 1 < rule.size() ? rule[i + 1] : '\0';
    if ((rule[i] == '\\' && (next == ' ' || next == '#')) || (rule[i] == '$' && next == '$')) {
      words.back() += rule[++i];
    } else if (rule[i] != ' ' && rule[i] != '\n' && (rule[i] != '\\' || next != '\n')) {
      words.back() += rule[i];
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  const auto colon = std::ranges::find_if(words, [](auto& word) { return word.ends_with(':'); });
  return {colon == words.end() ? colon : colon + 1, words.end()};
}

builder::builder(const fs::path& source, std::string_view text,
                 const std::vector<parameter>& parameters, toolchain tools, const fs::path& cache)
    : path_(source),
      source_(source, text, parameters),
      tools_(std::move(tools)),
      cache_(absolute(cache)),
      identity_(hash_of(fmt::format("{}\n{}\n{}", tools_.version(),
                                    join(tools_.compile({}, {}, {}), "\n"), text))) {
  tools_.check_path(cache_, "choose another folder with --build-cache");
  std::error_code problem;
  create_directories(cache_, problem);
  if (problem) fail_file("write", cache.native(), problem.value());
  look_at(path_);
}

builder::known_file builder::look_at(const std::string& path) {
  std::error_code absent;
  const fs::file_time_type written = fs::last_write_time(path, absent);
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = files_.try_emplace(path);
  known_file& known = entry->second;
  if (!added && known.written == written) return known;
  const std::string text = absent ? "" : read_file(path);
  const std::size_t hash = absent ? 0 : std::hash<std::string>{}(text);
  if (!added && hash != known.hash) throw error("'" + path + "' changed while it was being tuned");
  return known = {written, hash, source_.parameters_in(text)};
}

std::string builder::digest(const std::vector<std::string>& files) {
  std::string hashes = std::to_string(look_at(path_).hash);
  for (const std::string& file : files) hashes += " " + std::to_string(look_at(file).hash);
  return hash_of(hashes);
}

std::string builder::parameter_user(const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    const std::vector<std::string> macros = look_at(file).parameters;
    std::error_code absent;
    if (!macros.empty() && !equivalent(path_, file, absent)) {
      return fs::path(file).filename().native() + " uses " + macros[0];
    }
  }
  return {};
}

bool builder::uses(const std::vector<std::string>& files, const std::string& macro) {
  const auto in = [&](const std::string& file) {
    return std::ranges::count(look_at(file).parameters, macro) > 0;
  };
  return in(path_) || std::ranges::any_of(files, in);
}

fs::path builder::entry_for(const std::string& unit, bool shared) const {
  return cache_ / (hash_of(identity_ + unit) + (shared ? ".shared" : ".alone"));
}

std::optional<cached_variant> builder::read_entry(const std::string& unit, bool shared) {
  const fs::path entry = entry_for(unit, shared);
  cached_variant kept{.shared = shared};
  if (!exists(entry) || !(std::istringstream(read_file(entry)) >> kept.object >> kept.slot)) {
    return std::nullopt;
  }
  const fs::path inputs = cache_ / (kept.object + ".inputs");
  if (!exists(inputs) || !exists(cache_ / (kept.object + ".o"))) return std::nullopt;
  const std::string text = read_file(inputs);
  const std::vector<std::string_view> lines = lines_of(text);
  if (lines.size() < 2 || digest({lines.begin() + 2, lines.end()}) != lines[0]) return std::nullopt;
  return kept;
}

std::optional<cached_variant> builder::find(const std::string& defines, const point& values,
                                            bool or_shared) {
  const std::string unit = source_.variant_unit(defines, {&values, 1});
  const std::optional<cached_variant> alone = read_entry(unit, false);
  return alone || !or_shared ? alone : read_entry(unit, true);
}

build builder::link(const cached_variant& kept, const stop_check& stop) {
  const std::string text = read_file(cache_ / (kept.object + ".inputs"));
  const std::vector<std::string_view> lines = lines_of(text);
  build made{.folder = std::make_shared<temporary_folder>(cache_),
             .shared = kept.shared,
             .cached = true,
             .compile_seconds = parse_real(lines.at(1)),
             .inputs = {lines.begin() + 2, lines.end()}};
  const finished_process linker =
      run_process(tools_.link(cache_ / (kept.object + ".o"), made.program()), stop);
  return linker.status == 0 ? made : failure_of(linker, kept.shared);
}

/// `held` are the units that its variants would have alone, which name their entries.
build builder::compile(const std::string& unit, const std::vector<std::string>& held,
                       const stop_check& stop) {
  const bool shared = held.size() > 1;
  const temporary_folder folder(cache_);
  const std::string name = hash_of(identity_ + unit) + tools_.extension();
  replace_file(folder / name, unit);
  const double start = steady_seconds();
  const finished_process compiler =
      run_process(tools_.compile(folder / name, folder / "unit.o", folder / "unit.d"), stop);
  if (compiler.status != 0) return failure_of(compiler, shared);
  const double seconds = steady_seconds() - start;

  std::vector<std::string> inputs = read_dependencies(read_file(folder / "unit.d"));
  std::erase_if(inputs, [&](const std::string& file) { return file.ends_with(name); });
  // A header that only variants include was compiled once, for none of them.
  if (const std::string user = shared ? parameter_user(inputs) : ""; !user.empty()) {
    return {.messages = user, .shared = true};
  }
  const std::string contents = digest(inputs);
  const std::string object = hash_of(name + contents);
  rename(folder / "unit.o", cache_ / (object + ".o"));
  replace_file(cache_ / (object + ".inputs"),
               fmt::format("{}\n{}\n{}\n", contents, seconds, join(inputs, "\n")));
  build made = link({.object = object, .shared = shared}, stop);
  made.cached = false;
  for (std::size_t slot = 0; slot < held.size() && (made || made.stopped); ++slot) {
    replace_file(entry_for(held[slot], shared), fmt::format("{} {}\n", object, slot));
  }
  return made;
}

build builder::baseline(const std::string& defines, const stop_check& stop) {
  const std::string unit = source_.baseline_unit(defines);
  const std::optional<cached_variant> kept = read_entry(unit, false);
  return kept ? link(*kept, stop) : compile(unit, {unit}, stop);
}

build builder::variants(const std::string& defines, std::span<const point> points,
                        const stop_check& stop) {
  if (const auto kept = points.size() == 1 ? find(defines, points[0], false) : std::nullopt) {
    return link(*kept, stop);
  }
  std::vector<std::string> held;
  for (const point& values : points) held.push_back(source_.variant_unit(defines, {&values, 1}));
  return compile(source_.variant_unit(defines, points), held, stop);
}

}  // namespace gpubench::detail::tools::tuning
