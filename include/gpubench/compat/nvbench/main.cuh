// NVBENCH_MAIN, and the macros that a program may define to add to it.
#pragma once

#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/error.hpp>

namespace nvbench {

/// It has no members, so a hook that uses NVBench's parser does not compile.
class option_parser {};

namespace detail {

/// From gpubench::nvbench. Returns the exit status.
int run(const std::vector<std::string>& command_line, const std::function<void()>& setup);

}  // namespace detail
}  // namespace nvbench

#ifndef NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(argc, argv)
#endif
#ifndef NVBENCH_MAIN_INITIALIZE_CUSTOM_POST
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(argc, argv)
#endif
#ifndef NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER
#define NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER(argc, argv)
#endif
#ifndef NVBENCH_MAIN_CUSTOM_ARGS_HANDLER
#define NVBENCH_MAIN_CUSTOM_ARGS_HANDLER(args)
#endif
#ifndef NVBENCH_MAIN_PARSE_CUSTOM_PRE
#define NVBENCH_MAIN_PARSE_CUSTOM_PRE(parser, args)
#endif
#ifndef NVBENCH_MAIN_PARSE_CUSTOM_POST
#define NVBENCH_MAIN_PARSE_CUSTOM_POST(parser)
#endif
#ifndef NVBENCH_MAIN_FINALIZE_CUSTOM_PRE
#define NVBENCH_MAIN_FINALIZE_CUSTOM_PRE()
#endif
#ifndef NVBENCH_MAIN_FINALIZE_CUSTOM_POST
#define NVBENCH_MAIN_FINALIZE_CUSTOM_POST()
#endif
#ifndef NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM
#define NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM
#endif
/// The body of `run_hooks::setup`: where CUDA can be used without giving up the worker process.
#ifndef GPUBENCH_WORKER_SETUP
#define GPUBENCH_WORKER_SETUP(argc, argv)
#endif

// A program may define these after this header too, so #ifdef cannot see that it did.
#define GPUBENCH_DETAIL_TEXT(...) #__VA_ARGS__
#define GPUBENCH_DETAIL_NO_MACRO(call)                                 \
  static_assert(std::string_view(GPUBENCH_DETAIL_TEXT(call)) == #call, \
                "gpubench cannot replace the step " #call)

#ifndef NVBENCH_MAIN_BODY
#define NVBENCH_MAIN_BODY(argc, argv)                                                             \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_INITIALIZE(argc, argv));                                  \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_PARSE(argc, argv));                                       \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_PRINT_PREAMBLE(parser));                                  \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_RUN_BENCHMARKS(parser));                                  \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_PRINT_EPILOGUE(parser));                                  \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_PRINT_RESULTS(parser));                                   \
  GPUBENCH_DETAIL_NO_MACRO(NVBENCH_MAIN_FINALIZE());                                              \
  {                                                                                               \
    int gpubench_status = 0;                                                                      \
    NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(argc, argv);                                               \
    {                                                                                             \
      NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(argc, argv);                                            \
      NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER(argc, argv);                                          \
      std::vector<std::string> args((argv), (argv) + (argc));                                     \
      NVBENCH_MAIN_CUSTOM_ARGS_HANDLER(args);                                                     \
      [[maybe_unused]] ::nvbench::option_parser parser;                                           \
      NVBENCH_MAIN_PARSE_CUSTOM_PRE(parser, args);                                                \
      NVBENCH_MAIN_PARSE_CUSTOM_POST(parser);                                                     \
      gpubench_status = ::nvbench::detail::run(args, [&] { GPUBENCH_WORKER_SETUP(argc, argv); }); \
      NVBENCH_MAIN_FINALIZE_CUSTOM_PRE();                                                         \
    }                                                                                             \
    NVBENCH_MAIN_FINALIZE_CUSTOM_POST();                                                          \
    if (gpubench_status != 0) return gpubench_status;                                             \
  }
#endif

#ifndef NVBENCH_MAIN_CATCH_EXCEPTIONS
#define NVBENCH_MAIN_CATCH_EXCEPTIONS             \
  catch (const std::exception& problem) {         \
    std::fprintf(stderr, "%s\n", problem.what()); \
    return ::gpubench::exit_status::case_failed;  \
  }
#endif

#ifndef NVBENCH_MAIN
#define NVBENCH_MAIN                    \
  int main(int argc, char** argv) try { \
    NVBENCH_MAIN_BODY(argc, argv)       \
    return 0;                           \
  }                                     \
  NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM NVBENCH_MAIN_CATCH_EXCEPTIONS
#endif
