#include <gpubench/report/json.hpp>

#include "support/reports.hpp"

gpubench::report parse_results(std::string_view json) { return gpubench::from_json(json); }

gpubench::report read_results(const std::filesystem::path& file) {
  return gpubench::read_report(file);
}
