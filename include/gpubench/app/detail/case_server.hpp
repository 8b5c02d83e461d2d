// The worker's side: opens a device and runs the cases that it is asked for.
#pragma once

#include <cstddef>
#include <cstdio>
#include <exception>
#include <functional>
#include <iostream>
#include <optional>
#include <string>

#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/app/detail/request.hpp>
#include <gpubench/report/json.hpp>
#include <gpubench/suite/detail/run_case.hpp>

namespace gpubench::detail {

/// Requests are {"open": GPU or null, "wrap": bool} and then {"case": index}. An answer that holds
/// "usage_error" or "no_gpu" ends the run.
class case_server {
 public:
  case_server(const case_plan& plan, const request& asked, std::function<void()> setup)
      : plan_(plan), asked_(asked), setup_(std::move(setup)) {}

  json answer(const json& message) {
    json reply;
    try {
      reply = message.contains("open") ? open(message) : run(message.at("case").get<std::size_t>());
    } catch (const usage_error& problem) {
      reply = {{"usage_error", problem.what()}};
    } catch (const no_gpu_error& problem) {
      reply = {{"no_gpu", problem.what()}};
    } catch (const std::exception& problem) {
      reply = {{"error", problem.what()}};
    }
    // What the benchmark printed belongs before its row, and a later crash must not lose it.
    std::cout.flush();
    std::fflush(nullptr);
    return reply;
  }

 private:
  json open(const json& message) {
    json reply = json::object();
    if (message.at("open").is_null()) {
      device_.measurer = open_host();
    } else {
      const auto on_gpu = std::ranges::find(plan_.sweeps, false, &sweep::host);
      const benchmark& first = find_benchmark(registry(), on_gpu->benchmark);
      device_ = open_gpu(message.at("open").get<int>(), message.at("wrap").get<bool>(),
                         asked_.profile ? nullptr : &first.code);
      for (const sweep& entry : plan_.sweeps) {
        if (entry.host || asked_.no_cupti || asked_.profile) continue;
        device_.measurer->check_counters(
            asked_.applied_to(find_benchmark(registry(), entry.benchmark).how));
      }
      reply = {{"device", encode(device_.info)}, {"gpu_count", device_.gpu_count}};
    }
    if (setup_) setup_();
    return reply;
  }

  json run(std::size_t index) {
    const planned_case planned = plan_.at(index);
    const benchmark& source = find_benchmark(registry(), planned.source->benchmark);
    case_record record{.how = asked_.applied_to(source.how),
                       .seed = asked_.seed,
                       .params = {asked_.params.begin(), asked_.params.end()},
                       .code = source.code,
                       .profile = asked_.profile,
                       .no_cupti = asked_.no_cupti};
    for (const declared_axis& declared : source.axes) {
      if (!declared.param.empty()) record.params_read.push_back(declared.param);
    }
    run_case(source, planned.axes, *device_.measurer, device_.info, record);
    return {{"rows", encode(record.rows)},
            {"params_read", record.params_read},
            {"usable", device_.measurer->usable()}};
  }

  const case_plan& plan_;
  const request& asked_;
  std::function<void()> setup_;
  opened_gpu device_;
};

}  // namespace gpubench::detail
