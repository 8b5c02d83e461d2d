#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thrust/device_vector.h>

#include <gpubench/generate.cuh>

#include "elements.hpp"
#include "support/gpu.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

template <class T>
std::vector<T> read(const T* device, std::size_t count) {
  std::vector<T> host(count);
  gb::check(cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return host;
}

/// A user's spec that builds on one of the library's.
template <class Generator>
struct doubled {
  Generator inner;

  __host__ __device__ int operator()(std::uint64_t /*seed*/, std::uint64_t index) const {
    return 2 * inner(index);
  }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("The device generates the host's bytes", "", element_types) {
  require_gpu();
  for_every_spec<TestType>([](std::int64_t size, const auto& spec) {
    CHECK(same_bytes(gb::generate<TestType>(size, spec, 7).to_host(),
                     gb::generate_host<TestType>(size, spec, 7)));
    CHECK(gb::generate<TestType>(0, spec, 7).empty());
  });
}

TEST_CASE("The device generates the host's offsets") {
  require_gpu();
  const gb::segments even{0, 30};
  const gb::heavy_tailed_segments skewed{1, 5000};
  CHECK(gb::generate_offsets<int>(100'000, even, 1).to_host() ==
        gb::generate_offsets_host<int>(100'000, even, 1));
  CHECK(gb::generate_offsets<std::int64_t>(100'000, skewed, 1).to_host() ==
        gb::generate_offsets_host<std::int64_t>(100'000, skewed, 1));
}

TEST_CASE("The device runs a user's spec") {
  require_gpu();
  const auto keys = gb::make_generator<int>(4, gb::multiplicity{2}, 0);
  CHECK(gb::generate<int>(4, doubled<decltype(keys)>{keys}, 0).to_host() ==
        std::vector{2, 4, 2, 4});
}

TEST_CASE("Fill writes exactly its range, at any alignment") {
  require_gpu();
  gb::buffer<std::int8_t> memory(128);
  for (std::ptrdiff_t start = 0; start <= 16; ++start) {
    for (const int size : {0, 1, 15, 16, 17, 99}) {
      memory.zero(nullptr);
      gb::fill(memory.data() + start, size, gb::uniform{1, 100}, 2);
      std::vector<std::int8_t> expected(128);
      std::ranges::copy(gb::generate_host<std::int8_t>(size, gb::uniform{1, 100}, 2),
                        expected.begin() + start);
      CHECK(memory.to_host() == expected);
    }
  }
}

TEST_CASE("Fill takes a Thrust vector and a stream, and refuses host memory") {
  require_gpu();
  thrust::device_vector<int> vector(1000);
  cudaStream_t stream = nullptr;
  gb::check(cudaStreamCreate(&stream));
  gb::fill(vector, gb::segments{1, 4}, 3, stream);
  gb::check(cudaStreamDestroy(stream));
  gb::check(cudaDeviceSynchronize());
  auto host = gb::generate_host<int>(1000, gb::segments{1, 4}, 3);
  CHECK(read(vector.data().get(), 1000) == host);
  CHECK_THROWS_WITH(gb::fill(host, gb::uniform{}, 3), ContainsSubstring("generate_host"));
}

TEST_CASE("The device generates more than 2^32 elements") {
  require_gpu();
  constexpr std::size_t size = (std::size_t{1} << 32U) + 1004;  // A multiple of 100.
  if (gb::free_device_bytes() < size + (1U << 28U)) SKIP("needs over 4 GiB of device memory");
  gb::buffer<std::int8_t> memory(size);
  const auto check_end = [&](const auto& spec) {
    gb::fill(memory, spec, 4);
    const auto at = gb::make_generator<std::int8_t>(size, spec, 4);
    std::vector<std::int8_t> expected;
    for (std::size_t i = size - 3000; i < size; ++i) expected.push_back(at(i));
    CHECK(read(memory.data() + size - 3000, 3000) == expected);
  };
  check_end(gb::uniform{});
  check_end(gb::segments{1, 10});
  check_end(gb::multiplicity{size / 100});
  check_end(gb::multiplicity{.times = size / 100, .shuffled = true});
  check_end(gb::probe_keys{50, 0.5});
  check_end(gb::normal{0, 30});
}

TEST_CASE("A buffer copies, zeroes and moves") {
  require_gpu();
  const gb::buffer source(std::array{1, 2, 3});
  gb::buffer<int> copy(3);
  copy.copy_from(source, nullptr);
  CHECK(copy.size_bytes() == 12);
  CHECK(copy.to_host(2) == std::vector{1, 2});
  CHECK_THROWS_WITH(copy.to_host(4), ContainsSubstring("4 elements from a buffer of 3"));
  CHECK_THROWS_WITH(copy.copy_from(std::vector{1}, nullptr), ContainsSubstring("buffer of 3"));

  const int* const memory = copy.data();
  gb::buffer<int> moved(5);
  moved = std::move(copy);
  moved.zero(nullptr);
  CHECK(moved.data() == memory);
  CHECK(moved.to_host() == std::vector{0, 0, 0});

  gb::buffer<int> none(std::vector<int>{});
  none.zero(nullptr);
  CHECK(none.to_host().empty());
}

TEST_CASE("A buffer that is too large says so, and leaves no error behind") {
  require_gpu();
  // The second wraps to 8 bytes if it is multiplied carelessly.
  for (const std::size_t size : {std::size_t{1} << 42U, SIZE_MAX / 8 + 2}) {
    try {
      const gb::buffer<double> huge(size);
      FAIL("it was allocated");
    } catch (const gb::out_of_memory& refusal) {
      CHECK(refusal.needed_bytes() >= std::size_t{1} << 45U);
      CHECK(refusal.free_bytes() > 0);
    }
    CHECK(cudaGetLastError() == cudaSuccess);
  }
}
