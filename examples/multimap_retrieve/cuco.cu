// Registers cuCollections' multimap, for the same workload and the same check.
#include <cstddef>
#include <cstdint>

#include <cuco/static_multimap.cuh>
#include <thrust/iterator/zip_iterator.h>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

#include "benchmark.cuh"

namespace gb = gpubench;

template <class T, unsigned GroupSize>
class cuco_map {
 public:
  cuco_map(std::size_t capacity, cudaStream_t stream)
      : map_(capacity, cuco::empty_key<T>{multimap::sentinel},
             cuco::empty_value<T>{multimap::sentinel}, stream) {}

  void insert(const gb::buffer<T>& keys, const gb::buffer<T>& values, cudaStream_t stream) {
    const auto pairs = thrust::make_zip_iterator(keys.data(), values.data());
    map_.insert(pairs, pairs + static_cast<std::ptrdiff_t>(keys.size()), stream);
  }

  std::size_t count_outer(const gb::buffer<T>& keys, cudaStream_t stream) const {
    return map_.count_outer(keys.data(), keys.data() + keys.size(), stream);
  }

  /// This waits for the GPU, which gpubench notices by itself.
  void retrieve_outer(const gb::buffer<T>& keys, multimap::pair<T>* out, cudaStream_t stream) {
    static_assert(sizeof(cuco::pair<T, T>) == sizeof(*out));
    auto* first = reinterpret_cast<cuco::pair<T, T>*>(out);
    auto* last = map_.retrieve_outer(keys.data(), keys.data() + keys.size(), first, stream);
    retrieved_ = static_cast<std::size_t>(last - first);
  }

  [[nodiscard]] std::size_t retrieved() const { return retrieved_; }

 private:
  using probing = cuco::legacy::double_hashing<GroupSize, cuco::murmurhash3_32<T>>;

  cuco::static_multimap<T, T, cuda::thread_scope_device, cuco::cuda_allocator<char>, probing> map_;
  std::size_t retrieved_ = 0;
};

template <class Key, int GroupSize>
void retrieve_cuco(gb::state& s, gb::type<Key>, gb::constant<GroupSize>, int num_inputs,
                   double occupancy, int multiplicity, double match_rate) {
  using map = cuco_map<Key, GroupSize>;
  multimap::measure<Key, map>(s, {s, num_inputs, multiplicity, match_rate}, occupancy);
}
GPUBENCH(retrieve_cuco, gb::types<std::int32_t, std::int64_t>("Key"),
         gb::constants<1, 2, 4, 8, 16, 32>("GroupSize"), multimap::num_inputs_axis,
         multimap::occupancy_axis, multimap::multiplicity_axis, multimap::match_rate_axis)
    .options(multimap::until_quiet);
