// Registers one function for two sweeps: over the group size, and over the buffer size.
#include <cstdint>

#include <gpubench/gpubench.cuh>

#include "benchmark.cuh"
#include "map.cuh"

namespace gb = gpubench;

template <class Key, class Value, int GroupSize, int BufferSize>
void retrieve(gb::state& s, gb::type<Key>, gb::type<Value>, gb::constant<GroupSize>,
              gb::constant<BufferSize>, int num_inputs, double occupancy, int multiplicity,
              double match_rate) {
  if constexpr (sizeof(Key) == sizeof(Value)) {
    using map = multimap::map<Key, GroupSize, BufferSize>;
    multimap::measure<Key, map>(s, {s, num_inputs, multiplicity, match_rate}, occupancy);
  } else {
    s.skip("Key and Value must have the same size");
  }
}

const auto key_types = gb::types<std::int32_t, std::int64_t>("Key");
const auto value_types = gb::types<std::int32_t, std::int64_t>("Value");

GPUBENCH(retrieve, key_types, value_types, gb::constants<1, 2, 4, 8, 16, 32>("GroupSize"),
         gb::constants<2>("BufferSize"), multimap::num_inputs_axis, multimap::occupancy_axis,
         multimap::multiplicity_axis, multimap::match_rate_axis)
    .name("retrieve_group_size")
    .options(multimap::until_quiet);

GPUBENCH(retrieve, key_types, value_types, gb::constants<8>("GroupSize"),
         gb::constants<1, 2, 4, 8, 16>("BufferSize"), multimap::num_inputs_axis,
         multimap::occupancy_axis, multimap::multiplicity_axis, multimap::match_rate_axis)
    .name("retrieve_buffer_size")
    .options(multimap::until_quiet);
