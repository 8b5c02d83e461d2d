// What the sanitizers' runtimes ask a program for.
// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming)

/// Tests crash workers on purpose and expect status 1, and CUDA maps memory in the shadow's gap.
extern "C" const char* __asan_default_options() {
  return "handle_segv=0:exitcode=86:protect_shadow_gap=0:malloc_context_size=4";
}

extern "C" const char* __ubsan_default_options() { return "exitcode=86:print_stacktrace=1"; }

// NOLINTEND(*-reserved-identifier,*-identifier-naming)
