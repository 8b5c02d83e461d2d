#include <algorithm>
#include <cstdint>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

namespace gb = gpubench;

template <class T>
__global__ void reverse_kernel(const T* in, T* out, std::int64_t n) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[n - 1 - i];
}

template <class T>
void reverse(gb::state& s, gb::type<T>, std::int64_t n) {  // One argument for each axis.
  const auto in = gb::generate<T>(n, gb::uniform{}, s.seed());
  gb::buffer<T> out(n);
  const auto blocks = static_cast<unsigned>((n + 255) / 256);

  const auto launch = [&](cudaStream_t stream) {
    reverse_kernel<<<blocks, 256, 0, stream>>>(in.data(), out.data(), n);
  };
  const auto is_reversed = [&] {
    const auto expected = in.to_host();
    return std::equal(expected.rbegin(), expected.rend(), out.to_host().begin());
  };
  s.measure(launch, {.outputs = {out}, .verify = is_reversed}).items(n).reads(in).writes(out);
}
GPUBENCH(reverse, gb::types<int, double>("T"), gb::pow2("Elements", 16, 24, 4));

// A host benchmark runs beside the others, and where there is no GPU.
void reverse_host(gb::state& s, std::int64_t n) {
  const auto in = gb::generate_host<int>(n, gb::uniform{}, s.seed());
  auto out = in;
  s.measure_host([&] { std::reverse_copy(in.begin(), in.end(), out.begin()); },
                 {.outputs = {out},
                  .verify = [&] { return std::equal(in.rbegin(), in.rend(), out.begin()); }})
      .items(n);
}
GPUBENCH_HOST(reverse_host, gb::pow2("Elements", 16, 20, 4));
