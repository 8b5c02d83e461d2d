// One device's cases, run by one worker at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <poll.h>

#include <gpubench/app/detail/case_server.hpp>
#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/app/detail/request.hpp>
#include <gpubench/app/detail/signals.hpp>
#include <gpubench/app/detail/worker.hpp>
#include <gpubench/core/detail/clock.hpp>

namespace gpubench::detail {

/// Thrown once a signal has asked the run to stop.
class interrupted : public error {
 public:
  interrupted() : error("interrupted") {}
};

inline void stop_if_interrupted() {
  if (signal_guard::received() != 0) throw interrupted();
}

/// Until one of `fds` can be read, a signal comes, or it is time to look at the deadlines.
inline void wait_for(const std::vector<int>& fds) {
  std::vector<pollfd> watched;
  for (const int fd : fds) {
    if (fd < 0) return;  // A worker in this process has answered already.
    watched.push_back({.fd = fd, .events = POLLIN, .revents = 0});
  }
  ::poll(watched.data(), watched.size(), 50);
}

struct finished_case {
  std::vector<result> rows{};  ///< At least one.
  std::vector<std::string> params_read{};
};

class lane {
 public:
  /// Starts a worker on that GPU, or on the host without one.
  lane(const case_plan& plan, const request& asked, std::function<void()> setup,
       std::optional<int> gpu, bool wrap = false)
      : plan_(plan), asked_(asked), setup_(std::move(setup)), gpu_(gpu) {
    open(wrap);
  }

  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }
  [[nodiscard]] const device_info& info() const { return info_; }
  [[nodiscard]] int gpu_count() const { return gpu_count_; }
  [[nodiscard]] bool busy() const { return running_.has_value(); }
  [[nodiscard]] int fd() const { return worker_->fd(); }

  void start(std::size_t index) {
    if (!worker_ && asked_.in_process) {
      throw error("a fault left the GPU unusable in this process; drop --in-process to go on");
    }
    if (!worker_) open(false);
    const benchmark& source = find_benchmark(registry(), plan_.at(index).source->benchmark);
    ask({{"case", index}}, asked_.applied_to(source.how).kill_after_seconds);
    running_ = index;
  }

  /// The running case, if it has ended in any way.
  std::optional<finished_case> poll() {
    const std::optional<json> answer = poll_worker();
    if (!answer) return std::nullopt;
    finished_case done;
    if (answer->contains("died")) {
      const std::string cause = "the worker process " + answer->at("died").get<std::string>();
      const auto kind = answer->contains("late") ? failure_kind::timed_out : failure_kind::crashed;
      done.rows.push_back(ended_row("", {result_status::failed, cause, kind}));
    } else {
      for (const json& row : answer->at("rows")) done.rows.push_back(decode<result>(row));
      done.params_read = answer->at("params_read").get<std::vector<std::string>>();
    }
    if (!answer->value("usable", false)) worker_.reset();

    const planned_case planned = plan_.at(*running_);
    for (result& row : done.rows) {
      row.benchmark = planned.source->benchmark;
      row.axes = planned.axes;
      row.device = gpu_ ? info_.name : std::string(host_device_name);
      row.device_index = gpu_;
      row.case_index = *running_;
    }
    running_.reset();
    return done;
  }

 private:
  void open(bool wrap) {
    const auto server = std::make_shared<case_server>(plan_, asked_, setup_);
    worker_ = std::make_unique<worker>(
        [server](const json& message) { return server->answer(message); }, asked_.in_process);
    // --kill-after is for cases: starting CUDA can take longer than a short one allows.
    ask({{"open", gpu_ ? json(*gpu_) : json()}, {"wrap", wrap}}, options{}.kill_after_seconds);
    std::optional<json> answer;
    while (!(answer = poll_worker())) wait_for({fd()});
    if (answer->contains("died")) {
      throw error("while starting, the worker process " + answer->at("died").get<std::string>());
    }
    if (!gpu_) return;
    info_ = decode<device_info>(answer->at("device"));
    gpu_count_ = answer->at("gpu_count").get<int>();
    gpu_ = info_.index;
  }

  void ask(const json& message, double limit_seconds) {
    limit_seconds_ = limit_seconds;
    asked_at_ = steady_seconds();
    worker_->ask(message);
  }

  std::optional<json> poll_worker() {
    std::optional<json> answer = worker_->poll();
    if (!answer) {
      stop_if_interrupted();
      if (steady_seconds() - asked_at_ < limit_seconds_) return std::nullopt;
      return json{{"died", "was killed after " + exact_text(limit_seconds_) + " s (--kill-after)"},
                  {"late", true}};
    }
    if (answer->contains("died")) {
      sleep_seconds(0.02);  // A scheduler signals every process of a job, in no set order.
      stop_if_interrupted();
    }
    if (answer->contains("usage_error")) throw usage_error(answer->value("usage_error", ""));
    if (answer->contains("no_gpu")) throw no_gpu_error(answer->value("no_gpu", ""));
    if (answer->contains("error")) throw error(answer->value("error", ""));
    return answer;
  }

  const case_plan& plan_;
  const request& asked_;
  std::function<void()> setup_;
  std::optional<int> gpu_;
  device_info info_;
  int gpu_count_ = 0;
  std::unique_ptr<worker> worker_;
  std::optional<std::size_t> running_;
  double asked_at_ = 0;
  double limit_seconds_ = 0;
};

}  // namespace gpubench::detail
