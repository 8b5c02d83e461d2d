// Linked with a copy of itself that is built in another way. Each must keep its own engine.
#include <gpubench/measure.cuh>

struct parts {
  void* compare;
  void* host_code;
  gpubench::detail::device_code code;
};

static parts own_parts() {  // NOLINT(misc-use-anonymous-namespace)
  return {reinterpret_cast<void*>(&gpubench::compare),
          reinterpret_cast<void*>(&gpubench::detail::host_code), gpubench::detail::compiled_code()};
}

#ifdef THE_COPY
parts other_parts() { return own_parts(); }
#else
parts other_parts();

int main() {
  const parts own = own_parts();
  const parts other = other_parts();
  const bool apart = own.compare != other.compare && own.host_code != other.host_code;
  const bool own_flags = own.code.unoptimised_host && !own.code.debug_build;
  return apart && own_flags && !other.code.unoptimised_host && other.code.debug_build ? 0 : 1;
}
#endif
