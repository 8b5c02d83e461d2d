// The compression example's codecs with a planted fault, and checked against each other.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/round_trip.cuh>

#include "compression/run_length.cuh"
#include "compression/run_length.hpp"

constexpr std::size_t input_size = 100'003;
constexpr gb::bit_entropy sparse{0.201};

auto faults() {
  return gb::values("Fault", "none", "byte", "late", "unwritten", "size", "zero", "short", "long",
                    "greedy");
}

/// The part of breaking a codec that is the same on either side.
struct planted {
  std::string fault;
  int compressions = 0;

  [[nodiscard]] std::size_t capacity(std::size_t right) const {
    return fault == "greedy" ? SIZE_MAX : right;
  }
  [[nodiscard]] std::size_t compressed(std::size_t right) const {
    if (fault == "zero") return 0;
    if (fault == "long") return 100 * right;
    return fault == "short" ? right - 1 : right;
  }
  /// The decoder reads on past the size that was claimed.
  [[nodiscard]] gb::byte_view readable(gb::byte_view in) const {
    return {in.data(), fault == "short" ? in.size() + 1 : in.size()};
  }
  [[nodiscard]] std::size_t decompressed(std::size_t right) const {
    return fault == "size" ? right - 1 : right;
  }
  [[nodiscard]] bool spoils_last_byte() const {
    return fault == "byte" || (fault == "late" && compressions > 1);
  }
};

struct broken_on_host : planted {
  host_run_length sound{layout("U8", 4096)};

  std::size_t configure(std::size_t bytes) { return capacity(sound.configure(bytes)); }
  std::size_t compress(gb::byte_view in, gb::byte_span out) {
    ++compressions;
    return compressed(sound.compress(in, out));
  }
  [[nodiscard]] std::size_t decompress(gb::byte_view in, gb::byte_span out) const {
    if (fault == "unwritten") return out.size();
    const std::size_t size = sound.decompress(readable(in), out);
    if (spoils_last_byte()) out.back() ^= 1U;
    return decompressed(size);
  }
};

__global__ void flip(std::uint8_t* byte) { *byte ^= 1U; }

struct broken_on_gpu : planted {
  run_length sound;

  std::size_t configure(std::size_t bytes) { return capacity(sound.configure(bytes)); }
  void compress(gb::byte_view in, gb::byte_span out, cudaStream_t stream) {
    ++compressions;
    sound.compress(in, out, stream);
  }
  [[nodiscard]] std::size_t compressed_bytes(gb::byte_view out) const {
    return compressed(sound.compressed_bytes(out));
  }
  [[nodiscard]] std::size_t configure_decompression(gb::byte_view in) const {
    return decompressed(sound.configure_decompression(in));
  }
  void decompress(gb::byte_view in, gb::byte_span out, cudaStream_t stream) const {
    if (fault != "unwritten") sound.decompress(readable(in), out, stream);
    if (spoils_last_byte()) flip<<<1, 1, 0, stream>>>(&out.back());
  }
};

void on_host(gb::state& s, const std::string& fault) {
  const auto input = gb::generate_host<std::uint8_t>(input_size, sparse, s.seed());
  gb::round_trip(s, broken_on_host{{fault}}, input);
}
GPUBENCH_HOST(on_host, faults());

void on_gpu(gb::state& s, const std::string& fault) {
  const auto input = gb::generate<std::uint8_t>(input_size, sparse, s.seed());
  gb::round_trip(s, broken_on_gpu{{fault}, {s, layout("U8", 4096)}}, input);
}
GPUBENCH(on_gpu, faults());

void same_format(gb::state& s, const std::string& type, std::size_t elements, int longest_run) {
  const layout data(type, 2048);
  const auto input = gb::generate_host<std::uint8_t>(elements * data.element.bytes,
                                                     gb::segments{1, longest_run}, s.seed());
  host_run_length reference(data);
  std::vector<std::uint8_t> expected(reference.configure(input.size()));
  expected.resize(reference.compress(input, expected));

  run_length codec(s, data);
  const gb::buffer in(input);
  gb::buffer<std::uint8_t> out(codec.configure(input.size()));
  codec.compress({in.data(), in.size()}, {out.data(), out.size()}, s.stream());
  if (out.to_host(expected.size()) != expected) s.fail("the GPU wrote other bytes than the host");
  gb::round_trip(s, codec, in);
}
GPUBENCH(same_format, gb::values("Type", "U8", "U16", "U32", "U64"),
         gb::values("Elements", 1, 257, 2048, 600'001), gb::values("LongestRun", 1, 40, 5000));
