// Measures and verifies an outer retrieve on the host.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include <gpubench/generate.hpp>
#include <gpubench/gpubench.hpp>

#include "reference.hpp"

namespace multimap {

/// `retrieve` is called as `retrieve_serially` is.
template <class Retrieve>
void measure_host(gb::state& s, const workload& work, const Retrieve& retrieve) {
  if (work.distinct * work.multiplicity * work.multiplicity > 50'000'000) {
    s.skip("too slow on the host: NumInputs x Multiplicity is above 5e7");
  }
  std::unordered_multimap<int, int> map(work.size);
  for (const int key : gb::generate_host<int>(work.size, work.inserted, s.seed())) {
    map.emplace(key, key);
  }
  const auto probes = gb::generate_host<int>(work.size, work.probes, s.seed());
  digest expected;
  for (const int key : probes) expected.add_answer(key, work);

  std::vector<pair<int>> out(expected.pairs);
  std::size_t retrieved = 0;
  const auto verify = [&] {
    digest found;
    for (const pair<int> item : out) found.add(item);
    return retrieved == out.size() && found == expected;
  };
  s.measure_host([&] { retrieved = retrieve(map, probes, out.data()); },
                 {.outputs = {out}, .verify = verify})
      .items(probes.size())
      .reads(probes)
      .writes(out);
}

}  // namespace multimap
