// Tells whose each record is, by marks between the calls of a round.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <gpubench/cuda/detail/tracer.hpp>
#include <gpubench/measure/detail/device.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class attribution {
 public:
  /// Who is about to enqueue.
  enum class speaker { engine_before, reset, body, engine_after, after_region };

  void mark(std::size_t sample, speaker next) { marks_.push_back({tracer::mark(), sample, next}); }

  /// The last mark ends the round.
  void add_to(round_facts& facts, const trace& records) const {
    facts.records_dropped = records.dropped;
    const auto since_start = [&](std::uint32_t id) { return id - marks_.front().id; };  // Ids wrap.
    for (const traced_operation& operation : records.operations) {
      const std::uint32_t call = since_start(operation.call);
      const auto after = std::ranges::upper_bound(
          marks_, call, {}, [&](const marker& entry) { return since_start(entry.id); });
      if (after == marks_.end()) continue;  // From before this round.
      const auto [id, sample, who] = after[-1];
      const bool ours = operation.name.starts_with("gpubench_");
      if (who == speaker::after_region) continue;
      if (sample >= facts.samples.size() || (ours && who == speaker::engine_after)) continue;

      origin from = ours || who == speaker::reset ? origin::preparation : origin::stray;
      if (who == speaker::body) from = origin::body;
      facts.activities.push_back({sample, from, operation.start_ns, operation.end_ns,
                                  operation.name, call, operation.stream, operation.facts});
    }
  }

 private:
  struct marker {
    std::uint32_t id;
    std::size_t sample;
    speaker who;
  };

  std::vector<marker> marks_;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
