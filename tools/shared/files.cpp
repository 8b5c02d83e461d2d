#include <ostream>

#include <gpubench/report/detail/journal_file.hpp>
#include <gpubench/report/json.hpp>

#include "shared/files.hpp"
#include "shared/nvbench_file.hpp"

namespace gpubench::detail::tools {

report load_report(const std::string& path) { return read_report(path); }
std::string report_text(const report& run) { return to_json(run); }

report parse_report(std::string_view text) try {
  return from_json(text);
} catch (const usage_error&) {
  if (std::optional<report> foreign = from_nvbench(text)) return std::move(*foreign);
  throw;
}

report load_any_report(const std::string& path) {
  return while_doing("reading '" + path + "'", [&] {
    const std::string text = read_file(path);
    return in_context(path, [&] { return parse_report(text); });
  });
}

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

output_claims claim_outputs(const std::vector<named_file>& outputs, const strings& inputs) {
  output_claims claims(mapped(inputs, [](auto& path) { return named_file{path, "an input"}; }));
  for (const named_file& output : outputs) {
    if (!output.path.empty()) claims.claim(output);
  }
  return claims;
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
