// Adds `histogram FILE.toml SECTION [flags]`, which runs a profile and writes <output>/run.csv.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <system_error>
#include <variant>
#include <vector>

#include <gpubench/app/config.hpp>
#include <gpubench/app/run.hpp>

#include "reference.hpp"

namespace gb = gpubench;

std::vector<gb::setting> settings_of(const gb::config_section& profile) {
  profile.allow_only({"threads_per_block", "elements_per_thread", "elements", "bins", "kernels",
                      "runs", "output"});
  constexpr std::int64_t max_elements = std::int64_t{1} << 40;
  return {profile.integers_as("threads_per_block", "axes.ThreadsPerBlock", 1, 1024),
          profile.integers_as("elements_per_thread", "axes.ElementsPerThread", 1, max_elements),
          profile.integers_as("elements", "axes.Elements", 1, max_elements),
          profile.integers_as("bins", "axes.Bins", 1, hist::max_bins),
          profile.strings_as("kernels", "axes.Kernel"),
          profile.numbers_as("runs", "samples"),
          {"budget", {"600"}},  // The short sweep's budget would cut the runs short.
          {"benchmark", {"histogram_kernel", "histogram_host"}},
          {"devices", {"0"}},
          {"progress", {"true"}}};
}

void create_output_folder(const gb::config_section& profile, const std::string& folder) {
  std::error_code problem;
  if (std::filesystem::create_directories(folder, problem)) return;
  profile.reject("output", problem ? "cannot create '" + folder + "': " + problem.message()
                                   : "the folder '" + folder + "' already exists");
}

/// Cases that were skipped or failed have no rates, and get no line.
void write_csv(const std::filesystem::path& path, const std::vector<gb::result>& rows) {
  std::ofstream csv(path);
  csv << "threads_per_block,elements_per_thread,elements,bins,bin_bytes,kernel,element_bytes,"
         "gb_p_second,elements_p_second\n";
  for (const gb::result& row : rows) {
    if (row.status != gb::result_status::ok) continue;
    const auto axis = [&](const char* name) {
      return std::get<std::int64_t>(*row.find_axis(name));
    };
    csv << axis("ThreadsPerBlock") << ',' << axis("ElementsPerThread") << ',' << axis("Elements")
        << ',' << axis("Bins") << ',' << axis("BinBytes") << ',' << row.name << ','
        << axis("ElementBytes") << ',' << row.work.read_bytes / row.time.mean / 1e9 << ','
        << row.work.items / row.time.mean << '\n';
  }
  if (!csv.flush()) throw gb::error("cannot write '" + path.string() + "'");
}

int main(int argc, char** argv) {
  if (argc < 2 || argv[1][0] == '-') return gb::run(argc, argv);

  std::optional<gb::config_section> profile;
  std::string folder;
  const auto configure = [&](std::vector<std::string>& arguments) {
    if (arguments.size() < 2 || arguments[1].starts_with('-')) {
      throw gb::usage_error("the section is missing: histogram FILE.toml SECTION [flags]");
    }
    profile.emplace(arguments[0], arguments[1]);
    arguments.erase(arguments.begin(), arguments.begin() + 2);
    auto settings = settings_of(*profile);
    folder = profile->string("output");
    return settings;
  };
  const auto on_start = [&](const gb::run_context&) { create_output_folder(*profile, folder); };
  const auto on_finish = [&](const gb::report& run) {
    write_csv(folder + "/run.csv", run.results);
  };
  return gb::run(argc, argv,
                 {.configure = configure, .on_start = on_start, .on_finish = on_finish});
}
