// Written by `gpubench tune`, from results.json. Tuning again replaces it.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>

namespace gpubench_winners::reduce_by_key {

struct parameters {
  int ipt;  // TUNE_ITEMS
  int tpb;  // TUNE_THREADS
  int trp;  // TUNE_TRANSPOSE
  int ld;  // TUNE_LOAD
  int ns;  // TUNE_MAGIC_NS
  int dcid;  // TUNE_DELAY_CONSTRUCTOR_ID
  int l2w;  // TUNE_L2_WRITE_LATENCY_NS
};

/// Nothing where the default stays. `architecture` is 90 for sm_90, and 0 for the host. `axes` are
/// the values of the benchmark's {ct} axes, in order, as reports name them.
constexpr std::optional<parameters> find(std::string_view benchmark, int architecture,
                                         std::initializer_list<std::string_view> axes = {}) {
  [[maybe_unused]] const auto is = [&](std::string_view name, int number,
                                       std::initializer_list<std::string_view> values) {
    bool same = benchmark == name && architecture == number && axes.size() == values.size();
    for (auto i = axes.size(); same && i-- > 0;) same = axes.begin()[i] == values.begin()[i];
    return same;
  };
  if (is("reduce_by_key", 90, {"I32", "I32", "I32", "custom_plus"})) {  // 1.502x
    return parameters{/*ipt=*/14, /*tpb=*/256, /*trp=*/1, /*ld=*/0, /*ns=*/352, /*dcid=*/1, /*l2w=*/450};
  }
  return std::nullopt;
}

#ifdef CUDART_VERSION
/// Returns `use(architecture)`, where that is the current GPU's as a constant for `find`. It is -1,
/// which has no winners, for a GPU that was not tuned or that nvcc is not compiling for.
template <class Use>
decltype(auto) for_current_gpu(Use&& use) {
  [[maybe_unused]] constexpr auto compiled = []([[maybe_unused]] int number) {
#ifdef __CUDA_ARCH_LIST__
    bool listed = false;
    for (const int entry : {__CUDA_ARCH_LIST__}) listed = listed || entry == 10 * number;
    return listed;
#else
    return true;
#endif
  };
  int device = 0;
  int major = 0;
  int minor = 0;
  [[maybe_unused]] const bool known =
      cudaGetDevice(&device) == cudaSuccess &&
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) == cudaSuccess &&
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) == cudaSuccess;
  if constexpr (compiled(90)) {
    if (known && 10 * major + minor == 90) return use(std::integral_constant<int, 90>{});
  }
  return use(std::integral_constant<int, -1>{});
}
#endif

}  // namespace gpubench_winners::reduce_by_key
