// A stream that nothing orders with the benchmark's.
#pragma once

#include <gpubench/cuda/detail/handle.hpp>

class side_stream {
 public:
  side_stream() {
    gpubench::check(cudaStreamCreateWithFlags(stream_.place(), cudaStreamNonBlocking));
  }
  operator cudaStream_t() const { return stream_.get(); }

 private:
  gpubench::detail::owned_stream stream_;
};
