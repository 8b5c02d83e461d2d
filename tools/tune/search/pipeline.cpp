#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include <gpubench/report/detail/text.hpp>

#include "tune/search/pipeline.hpp"
#include "tune/search/scheduling.hpp"
#include "tune/search/scorer.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

/// Variants on their way through one program.
struct job {
  std::vector<point> points{};
  std::vector<std::size_t> slots{};
  std::optional<cached_variant> kept{};
  std::string suspicion{};  ///< What went wrong in a shared file, which may have been the cause.
  build built{};
};

class pipeline {
 public:
  pipeline(const space& variants, search& searcher, builder& builds, const runner& timer,
           std::string& defines, sharing& shared, const search_plan& plan)
      : space_(variants),
        search_(searcher),
        builder_(builds),
        timer_(timer),
        defines_(defines),
        sharing_(shared),
        plan_(plan),
        pacer_(plan.build_seconds, plan.jobs, plan.devices.size(), plan.batch),
        cutoff_(plan.deadline, plan.latest) {}

  search_costs run() {
    {
      std::vector<std::jthread> threads;
      lock held(mutex_);
      guarded(held, [&] {
        for (std::size_t i = 0; i < plan_.jobs; ++i)
          start(threads, [this](lock& own) { compile(own); });
        for (const std::string& device : plan_.devices) {
          start(threads, [this, &device](lock& own) { measure(device, own); });
        }
        while (!stopping() && (load_.building + load_.built > 0 || has_work())) {
          plan_.on_tick();
          changed_.wait_for(held, std::chrono::milliseconds(100));
        }
      });
      stopped_ = true;
      changed_.notify_all();
    }
    if (problem_) std::rethrow_exception(problem_);
    costs_.exhausted = dry_ && recorded_ == proposed_;
    return costs_;
  }

 private:
  using lock = std::unique_lock<std::mutex>;

  template <class Work>
  void guarded(lock& held, const Work& work) {
    try {
      work();
    } catch (...) {
      if (!held) held.lock();
      if (!problem_) problem_ = std::current_exception();
      stopped_ = true;
    }
  }

  template <class Step>
  void start(std::vector<std::jthread>& threads, Step work) {
    threads.emplace_back([this, work] {
      lock held(mutex_);
      guarded(held, [&] { work(held); });
    });
  }

  [[nodiscard]] bool stopping() const {
    return stopped_ || plan_.interrupted() || steady_seconds() > cutoff_.at();
  }

  std::size_t fresh_count() {
    if (dry_) return 0;
    load_.seconds_left = plan_.deadline - steady_seconds();
    std::size_t count = pacer_.next_batch(load_);
    if (count == 0 && !cutoff_.has_result()) {
      load_.seconds_left = cutoff_.at() - steady_seconds();
      count = std::min<std::size_t>(pacer_.next_batch(load_), 1);
    }
    count = std::min(count, plan_.most_trials - proposed_);
    return std::min(count, sharing_.refuted.empty() ? count : 1);
  }

  bool has_work() { return !waiting_.empty() || fresh_count() > 0; }

  /// Variants that the cache has go by the object that holds them, and the rest together.
  void propose() {
    const std::size_t count = fresh_count();
    std::vector<point> points = search_.next(count);
    dry_ = points.size() < count;
    proposed_ += points.size();
    pacer_.note_start();
    std::map<std::string, job> groups;
    for (point& values : points) {
      const auto kept = builder_.find(defines_, values, sharing_.refuted.empty());
      job& group = groups[kept ? kept->object : ""];
      group.kept = kept;
      group.slots.push_back(kept ? kept->slot : group.points.size());
      group.points.push_back(std::move(values));
    }
    for (auto& entry : groups) waiting_.push_back(std::move(entry.second));
  }

  void retry(std::vector<point> points, const std::string& suspicion = {}) {
    if (points.empty()) return;
    job again{.points = std::move(points), .suspicion = suspicion};
    again.slots.resize(again.points.size());
    std::iota(again.slots.begin(), again.slots.end(), 0);
    waiting_.push_back(std::move(again));
  }

  void compile(lock& held) {
    for (;; changed_.notify_all()) {
      changed_.wait(held, [&] { return stopped_ || (!stopping() && has_work()); });
      if (stopped_) return;
      if (waiting_.empty()) propose();
      if (waiting_.empty()) continue;
      job next = std::move(waiting_.front());
      waiting_.pop_front();
      const std::size_t count = next.points.size();
      if (count > 1 && !sharing_.refuted.empty()) {
        for (const point& values : next.points) retry({values});
        continue;
      }
      load_.building += count;
      build_job(std::move(next), held);
      load_.building -= count;
    }
  }

  void build_job(job next, lock& held) {
    const std::size_t count = next.points.size();
    const std::string defines = defines_;
    const double start = steady_seconds();
    const double limit_seconds = 120 + 20 * pacer_.seconds_to_build(count);
    const auto stop = [&] { return stopping() || steady_seconds() - start > limit_seconds; };
    changed_.notify_all();
    held.unlock();
    next.built =
        next.kept ? builder_.link(*next.kept, stop) : builder_.variants(defines, next.points, stop);
    if (!next.built && !next.built.shared && !defines_work_) check_defines(defines, held);
    held.lock();
    if (stopping()) return;
    if (!next.built.cached) costs_.compile_seconds += steady_seconds() - start;
    if (next.built) {
      defines_work_ = true;
      if (!next.built.cached) {
        pacer_.note_build(count, steady_seconds() - start);
        costs_.compiled += count;
      }
      load_.built += count;
      ready_.push_back(std::move(next));
    } else if (defines != defines_) {
      retry(std::move(next.points));
    } else if (next.built.shared) {
      take_apart(next);
    } else if (next.built.stopped) {
      record(next.points[0], {trial_status::timed_out, "the compiler did not finish"});
    } else {
      record(next.points[0], {trial_status::compile_failed, main_complaint(next.built.messages)});
    }
  }

  /// The compiler's spelling of a type need not be valid where the source uses TUNE_<Axis>.
  void check_defines(const std::string& defines, lock& held) {
    std::call_once(defines_checked_, [&] {
      if (defines.empty()) return;
      const build narrowed = builder_.baseline(defines, [this] { return stopping(); });
      if (narrowed || narrowed.stopped) return;
      held.lock();
      defines_.clear();
      held.unlock();
    });
  }

  /// Only a build of its own can condemn a variant, so a wrong guess here costs time alone.
  void take_apart(const job& failed) {
    const std::vector<point>& points = failed.points;
    const auto blamed = blamed_variants(failed.built.messages, points);
    const std::string complaint = main_complaint(failed.built.messages);
    if (failed.kept || blamed.size() == points.size() || (blamed.empty() && points.size() <= 3)) {
      for (const point& values : points) retry({values}, points.size() > 1 ? complaint : "");
      return;
    }
    const auto middle = points.begin() + static_cast<long>(points.size() / 2);
    std::vector<point> rest(blamed.empty() ? middle : points.begin(), points.end());
    if (blamed.empty()) retry({points.begin(), middle});
    for (const std::size_t slot : blamed) std::erase(rest, points[slot]);
    retry(std::move(rest));
    for (const std::size_t slot : blamed) retry({points[slot]});
  }

  void measure(const std::string& device, lock& held) {
    screen lane(timer_, {.device = device, .stop = [this] { return stopping(); }},
                device == plan_.devices[0]);
    for (;; changed_.notify_all()) {
      changed_.wait(held, [&] { return stopped_ || !ready_.empty(); });
      if (stopped_) return;
      const job next = std::move(ready_.front());
      ready_.pop_front();
      const double best = best_;
      const double start = steady_seconds();
      held.unlock();
      const variant_timings found = lane.measure(next.built, next.slots, best);
      held.lock();
      pacer_.note_measuring(next.points.size(), steady_seconds() - start);
      load_.built -= next.points.size();
      for (const auto& timed : found) {
        if (!timed || !timed->ok()) continue;
        sharing_.proven = sharing_.proven || next.built.shared;
        if (!sharing_.proven && !next.suspicion.empty()) sharing_.refuted = next.suspicion;
        if (sharing_.proven) sharing_.refuted.clear();
      }
      for (std::size_t i = 0; i < found.size(); ++i) {
        // A namespace can change what a source means, and a neighbour can crash before main.
        if (!found[i] || (next.built.shared && !sharing_.proven)) {
          retry({next.points[i]}, found[i] ? found[i]->reason : "the shared program did not run");
        } else {
          record(next.points[i], *found[i], &lane);
        }
      }
    }
  }

  void record(const point& values, const timing& timed, const screen* lane = nullptr) {
    trial done{.variant = space_.name(values),
               .parameters = space_.by_macro(values),
               .status = timed.status,
               .reason = cut(timed.reason, 300),
               .samples = timed.samples};
    if (lane != nullptr && timed.ok()) {
      const score scored = lane->score_of(timed.seconds);
      done.speedup = scored.speedup;
      done.worst_speedup = scored.worst;
      best_ = std::max(best_, scored.speedup);
      cutoff_.note_result(steady_seconds(), plan_.build_seconds);
    }
    ++recorded_;
    pacer_.note_trial(timed.status != trial_status::compile_failed);
    search_.report(values, done.speedup);
    plan_.on_trial(done);
  }

  const space& space_;
  search& search_;
  builder& builder_;
  const runner& timer_;
  std::string& defines_;
  sharing& sharing_;
  const search_plan& plan_;

  std::atomic<bool> stopped_ = false;
  std::atomic<bool> defines_work_ = false;
  std::once_flag defines_checked_;
  std::mutex mutex_;  ///< Guards the rest, and what `search_`, `defines_` and `sharing_` refer to.
  std::condition_variable changed_;
  pacer pacer_;
  cutoff cutoff_;
  pipeline_load load_;
  std::deque<job> waiting_;
  std::deque<job> ready_;
  std::size_t proposed_ = 0;
  std::size_t recorded_ = 0;
  bool dry_ = false;
  double best_ = 1;
  search_costs costs_;
  std::exception_ptr problem_;
};

}  // namespace

search_costs run_search(const space& variants, search& searcher, builder& builds,
                        const runner& timer, std::string& defines, sharing& shared,
                        const search_plan& plan) {
  return pipeline(variants, searcher, builds, timer, defines, shared, plan).run();
}

}  // namespace gpubench::detail::tools::tuning
