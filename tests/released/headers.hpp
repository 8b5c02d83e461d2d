// The host's headers, and the names that each gives. A header comes after those that it includes,
// so that a later one cannot supply a name that has left it.
#pragma once

// clang-format off
#include <gpubench/core/units.hpp>
namespace released { using gpubench::format_seconds, gpubench::format_bytes, gpubench::format_rate,
                           gpubench::byte_count, gpubench::bytes_of; }
#include <gpubench/core/measurement.hpp>
namespace released { using gpubench::measurement, gpubench::to_string, gpubench::summary,
                           gpubench::clock_reading, gpubench::kernel_time, gpubench::gpu_condition,
                           gpubench::warning, gpubench::comparison; }
#include <gpubench/core/throughput.hpp>
namespace released { using gpubench::throughput, gpubench::ratio; }

#include <gpubench/stats/summary.hpp>
namespace released { using gpubench::summarize; }
#include <gpubench/stats/paired.hpp>
namespace released { using gpubench::compare_paired; }
#include <gpubench/measure/policies.hpp>
namespace released { using gpubench::precise, gpubench::noise, gpubench::fixed, gpubench::timed,
                           gpubench::steady, gpubench::progress; }
#include <gpubench/measure.hpp>
namespace released { using gpubench::measure_host; }

#include <gpubench/cuda/buffer.hpp>
namespace released { using gpubench::buffer; }
#include <gpubench/cuda/event_timer.hpp>
namespace released { using gpubench::event_timer; }
#include <gpubench/cuda/nvtx.hpp>
namespace released { using gpubench::nvtx_range; }

#include <gpubench/generate.hpp>
namespace released { using gpubench::generate_host, gpubench::generate_offsets_host; }

#include <gpubench/gpubench.hpp>
#include <gpubench/round_trip.hpp>
namespace released { using gpubench::round_trip, gpubench::round_trip_rows; }
#include <gpubench/input.hpp>
namespace released { using gpubench::load_input_host; }

#include <gpubench/report/console.hpp>
namespace released { using gpubench::to_console; }
#include <gpubench/report/csv.hpp>
namespace released { using gpubench::to_csv; }
#include <gpubench/report/markdown.hpp>
namespace released { using gpubench::to_markdown; }
#include <gpubench/report/json.hpp>
namespace released { using gpubench::to_json, gpubench::from_json, gpubench::read_report; }

#include <gpubench/app/config.hpp>
namespace released { using gpubench::config_section; }
#include <gpubench/app/run.hpp>
namespace released { using gpubench::run, gpubench::run_hooks; }
// clang-format on
