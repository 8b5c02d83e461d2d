// `gpubench merge`: joins the files of a run's shards, and accounts for every case.
#include <algorithm>
#include <map>
#include <ostream>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/report/detail/one_sweep.hpp>
#include <gpubench/report/detail/text.hpp>

#include "verbs.hpp"

namespace gpubench::detail::tools {
namespace {

struct shard_file {
  std::string path;
  report run;
};

/// A case on one device, which only one file should hold.
using place = std::tuple<std::size_t, std::string, int>;

place place_of(const result& row) {
  return {row.case_index, row.device, row.device_index.value_or(-1)};
}

/// Cases by their place in the plan, each with a remark.
using case_list = std::vector<std::pair<std::size_t, std::string>>;

void name_cases(const case_list& cases, const char* what, const case_plan& plan,
                const terminal& io) {
  constexpr std::size_t most_named = 50;
  if (!cases.empty()) print_error(counted(cases.size(), "case") + " " + what + ":", io);
  for (const auto& [index, remark] : std::span(cases).first(std::min(cases.size(), most_named))) {
    const planned_case found = plan.at(index);
    io.err << "  " << printable(case_label(found.source->benchmark, found.axes) + remark) << '\n';
  }
  if (cases.size() > most_named) io.err << "  and " << cases.size() - most_named << " more\n";
}

void check_same_run(const shard_file& first, const shard_file& file) {
  const run_context& theirs = file.run.context;
  if (const auto why = why_not_one_sweep(first.run.context, theirs)) {
    throw usage_error(first.path + " and " + file.path + " are not shards of one run: " + *why);
  }
  const std::size_t cases = theirs.plan.size();
  for (const auto& row : file.run.results) {
    if (row.case_index >= cases ||
        theirs.plan.at(row.case_index).source->benchmark != row.benchmark) {
      throw usage_error(file.path + ": its plan does not hold " + row_label(row));
    }
  }
}

/// Which file's rows to keep at each place: the first that has them whole, else the first.
std::map<place, const shard_file*> choose_holders(const std::vector<shard_file>& files,
                                                  case_list& doubled) {
  std::map<place, const shard_file*> holders;
  std::set<place> holder_failed;
  for (const auto& file : files) {
    std::map<place, bool> failed;
    for (const auto& row : file.run.results) {
      failed[place_of(row)] |=
          row.status == result_status::failed || row.has_warning(unfinished_code);
    }
    for (const auto& [where, failure] : failed) {
      const auto [holder, added] = holders.try_emplace(where, &file);
      if (added && failure) holder_failed.insert(where);
      if (added) continue;
      const shard_file* other = &file;
      if (!failure && holder_failed.erase(where) != 0) std::swap(holder->second, other);
      doubled.emplace_back(std::get<0>(where), " (kept from " + holder->second->path +
                                                   ", also in " + other->path + ")");
    }
  }
  return holders;
}

std::map<std::string, std::size_t> gpus_by_model(const run_context& context) {
  std::map<std::string, std::size_t> counts;
  for (const auto& device : context.devices) ++counts[device.name];
  return counts;
}

/// A case is missing when no file has it, or when one of its shard's GPUs did not get to it.
case_list find_missing(const std::vector<shard_file>& files,
                       const std::map<place, const shard_file*>& holders) {
  const run_context& first = files.front().run.context;
  std::map<std::pair<std::size_t, std::string>, std::size_t> copies;
  std::vector<bool> held(first.plan.size());
  for (const auto& [where, file] : holders) {
    ++copies[{std::get<0>(where), std::get<1>(where)}];
    held[std::get<0>(where)] = true;
  }
  std::map<std::size_t, std::string> short_of;
  for (const auto& file : files) {
    const run_context& context = file.run.context;
    for (const auto& row : file.run.results) {
      if (!row.has_warning(unfinished_code) || holders.at(place_of(row)) != &file) continue;
      short_of[row.case_index] = " (some of its processes)";
    }
    const std::size_t step = std::min(context.shard_count, held.size());
    for (const auto& [model, gpus] : gpus_by_model(context)) {
      for (std::size_t i = context.shard_index; i < held.size(); i += step) {
        if (!held[i] || first.plan.at(i).source->host || copies[{i, model}] >= gpus) continue;
        short_of[i] = fmt::format(" (on {} of {} × {})", gpus - copies[{i, model}], gpus, model);
      }
    }
  }
  case_list missing;
  for (std::size_t i = 0; i < held.size(); ++i) {
    if (!held[i]) missing.emplace_back(i, "");
  }
  missing.insert(missing.end(), short_of.begin(), short_of.end());
  return missing;
}

run_context merged_context(const std::vector<shard_file>& files) {
  run_context context = files.front().run.context;
  context.shard_index = 0;
  context.shard_count = 1;
  context.devices.clear();
  std::set<std::string> hosts;
  // Every listed GPU is taken to run every case, so a model is listed as one shard had it.
  std::map<std::string, std::vector<device_info>> models;
  for (const auto& file : files) {
    const run_context& shard = file.run.context;
    hosts.insert(shard.hostname);
    context.started = std::min(context.started, shard.started);
    for (const auto& [model, gpus] : gpus_by_model(shard)) {
      auto& listed = models[model];
      if (!listed.empty() && listed.size() <= gpus) continue;
      listed = shard.devices;
      std::erase_if(listed, [name = model](const auto& device) { return device.name != name; });
    }
  }
  for (const auto& [model, listed] : models) {
    context.devices.insert(context.devices.end(), listed.begin(), listed.end());
  }
  context.hostname = join({hosts.begin(), hosts.end()}, ",");
  return context;
}

/// Neighbouring rows of such a sweep differ by more than their axes.
void warn_of_mixed_models(const report& all, const terminal& io) {
  std::map<std::size_t, std::set<std::string>> by_case;
  std::set<std::string> models;
  for (const auto& row : all.results) {
    if (!row.device_index) continue;
    by_case[row.case_index].insert(row.device);
    models.insert(row.device);
  }
  if (std::ranges::all_of(by_case, [&](const auto& entry) { return entry.second == models; }))
    return;
  print_error("warning: the cases ran on different models of GPU: " +
                  join({models.begin(), models.end()}, ", "),
              io);
}

void warn_of_mixed_cpus(const std::vector<shard_file>& files, const terminal& io) {
  std::set<std::string> models;
  for (const shard_file& file : files) {
    const auto on_host = [](const result& row) { return !row.device_index; };
    if (std::ranges::any_of(file.run.results, on_host)) models.insert(file.run.context.cpu);
  }
  if (models.size() < 2) return;
  print_error("warning: the host cases ran on different models of CPU: " +
                  join({models.begin(), models.end()}, ", "),
              io);
}

}  // namespace

int merge_main(command_line& line, const terminal& io) {
  const strings& inputs = line.require<strings>({"RESULT", "The shards' result files"});
  const std::string& output = line.require(output_flag);
  if (!line.parse()) return exit_status::success;

  const output_claims held = claim_outputs({{output, "--output"}}, inputs);
  std::vector<shard_file> files;
  for (const auto& path : inputs) {
    files.push_back({path, load_report(path)});
    check_same_run(files.front(), files.back());
    if (files.back().run.context.program_hash != files.front().run.context.program_hash) {
      print_error("warning: " + path + " comes from another build than " + files.front().path, io);
    }
  }
  warn_of_mixed_cpus(files, io);
  report all{.context = merged_context(files)};
  case_list doubled;
  const auto holders = choose_holders(files, doubled);
  const case_list missing = find_missing(files, holders);
  all.context.complete = missing.empty();
  for (auto& file : files) {
    for (auto& row : file.run.results) {
      if (holders.at(place_of(row)) == &file) all.results.push_back(std::move(row));
    }
  }
  std::ranges::stable_sort(all.results, {}, &result::case_index);
  warn_of_mixed_models(all, io);

  write_output(output, report_text(all), io);
  name_cases(missing, "missing", all.context.plan, io);
  name_cases(doubled, "doubled", all.context.plan, io);
  return missing.empty() && doubled.empty() ? exit_status::success : exit_status::case_failed;
}

}  // namespace gpubench::detail::tools
