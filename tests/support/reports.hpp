// The result file's reader, compiled once: in each test file it would double the time to build.
#pragma once

#include <filesystem>
#include <string_view>

#include <gpubench/core/report.hpp>

gpubench::report parse_results(std::string_view json);
gpubench::report read_results(const std::filesystem::path& file);
