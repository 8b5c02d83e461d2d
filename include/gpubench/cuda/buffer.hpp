// An owned array in device memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>

#include <gpubench/core/detail/element_count.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/cuda/check.hpp>

namespace gpubench {
namespace detail {

template <class Range, class T>
concept array_of = requires(const Range& range) {
  { range.data() } -> std::convertible_to<const T*>;
  { range.size() } -> std::integral;
} && sizeof(*std::declval<const Range&>().data()) == sizeof(T);

inline void* allocate_device(std::size_t count, std::size_t element_bytes) {
  if (count == 0) return nullptr;
  const std::size_t bytes = count > SIZE_MAX / element_bytes ? SIZE_MAX : count * element_bytes;
  void* memory = nullptr;
  // No device holds this much, and the runtime would wrap around when it rounds the size up.
  const cudaError_t status =
      bytes > SIZE_MAX / 2 ? cudaErrorMemoryAllocation : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // The next case must not inherit it.
    throw out_of_memory(bytes, free_device_bytes());
  }
  check(status, "allocating device memory");
  return memory;
}

}  // namespace detail

/// `size()` elements of device memory. It moves but does not copy.
template <class T>
class buffer {
 public:
  using value_type = T;

  buffer() = default;

  /// Uninitialised elements. Throws `out_of_memory`, which skips a case.
  explicit buffer(detail::element_count size)
      : data_(static_cast<T*>(detail::allocate_device(size.value, sizeof(T)))), size_(size.value) {}

  /// A copy of a vector, array or span, ready for use on any stream.
  template <detail::array_of<T> Range>
    requires(!std::derived_from<Range, buffer>)
  explicit buffer(const Range& source) : buffer(source.size()) {
    copy_from(source, nullptr);
    check(cudaStreamSynchronize(nullptr), "copying to a buffer");
  }

  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  buffer(buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(data_, taken.data_);
    std::swap(size_, taken.size_);
    return *this;
  }

  ~buffer() {
    if (data_ != nullptr) cudaFree(data_);
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_bytes() const { return size_ * sizeof(T); }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Enqueues a copy of another buffer, or of a host vector, array or span, of the same size.
  template <detail::array_of<T> Range>
  void copy_from(const Range& source, cudaStream_t stream) {
    if (std::cmp_not_equal(source.size(), size_)) {
      throw error("cannot copy " + std::to_string(source.size()) + " elements into a buffer of " +
                  std::to_string(size_));
    }
    if (empty()) return;
    check(cudaMemcpyAsync(data_, source.data(), size_bytes(), cudaMemcpyDefault, stream),
          "copying to a buffer");
  }

  /// Enqueues setting every byte to zero.
  void zero(cudaStream_t stream) {
    if (!empty()) check(cudaMemsetAsync(data_, 0, size_bytes(), stream), "zeroing a buffer");
  }

  /// Waits for the device, then copies the elements out.
  [[nodiscard]] std::vector<T> to_host() const { return to_host(size_); }

  /// The same for the first `count` elements.
  [[nodiscard]] std::vector<T> to_host(detail::element_count count) const {
    if (count.value > size_) {
      throw error("cannot read " + std::to_string(count.value) + " elements from a buffer of " +
                  std::to_string(size_));
    }
    if constexpr (std::is_same_v<T, bool>) {  // std::vector<bool> packs its bits.
      const auto bytes = read<unsigned char>(count.value);
      return std::vector<bool>(bytes.begin(), bytes.end());
    } else {
      return read<T>(count.value);
    }
  }

 private:
  template <class Element>
  [[nodiscard]] std::vector<Element> read(std::size_t count) const {
    std::vector<Element> host(count);
    if (count == 0) return host;
    check(cudaDeviceSynchronize(), "waiting to read a buffer");
    check(cudaMemcpy(host.data(), data_, count * sizeof(T), cudaMemcpyDeviceToHost),
          "reading a buffer");
    return host;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
};

template <class Range>
  requires requires(const Range& range) { range.data(); }
buffer(const Range&) -> buffer<std::remove_cvref_t<decltype(*std::declval<const Range&>().data())>>;

}  // namespace gpubench
