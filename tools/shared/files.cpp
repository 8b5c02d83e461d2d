#include <filesystem>
#include <ostream>
#include <set>
#include <system_error>

#include <gpubench/report/detail/journal_file.hpp>
#include <gpubench/report/json.hpp>

#include "shared/files.hpp"

namespace gpubench::detail::tools {

report load_report(const std::string& path) { return read_report(path); }
report parse_report(std::string_view text) { return from_json(text); }
std::string report_text(const report& run) { return to_json(run); }

report parse_printed_report(std::string_view output) {
  const std::size_t start = output.find(R"({"format")");
  return from_json(start == std::string_view::npos ? output : output.substr(start));
}

std::vector<result> take_journal_rows(std::string_view& text) {
  std::vector<result> rows;
  const std::string_view taken = read_journal_lines(text, [&](const json& line) {
    if (!line.contains("results")) return;
    for (const json& row : line.at("results")) rows.push_back(decode<result>(row));
  });
  text.remove_prefix(taken.size());
  return rows;
}

void check_outputs(const strings& outputs, const strings& inputs) {
  std::set<std::filesystem::path> taken;
  for (const auto& output : outputs) {
    if (output.empty()) continue;
    const auto target = claim_output(output);
    if (target.empty()) continue;
    if (!taken.insert(target).second) throw usage_error("two outputs go to '" + output + "'");
    for (const auto& input : inputs) {
      std::error_code absent;
      if (std::filesystem::equivalent(input, target, absent)) {
        throw usage_error("the output '" + output + "' is also an input; choose another name");
      }
    }
  }
}

void write_output(const std::string& path, std::string_view text, const terminal& io) {
  if (path != "-") {
    replace_file(path, text);
  } else if (!(io.out << text << std::flush)) {
    fail_file("write", "standard output");
  }
}

void print_error(std::string_view message, const terminal& io) {
  io.err << "gpubench: " << printable(message) << '\n';
}

}  // namespace gpubench::detail::tools
