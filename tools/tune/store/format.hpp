// The keys of a tuning folder's files. They are kept for ever: one may be added, but never changed.
#pragma once

#include <gpubench/report/detail/json_writer.hpp>
#include <gpubench/report/detail/serialize.hpp>

#include "tune/store/records.hpp"

namespace gpubench::detail::tools::tuning {

void each_field(record_of<case_key> auto& key, auto& field) {
  field("benchmark", key.benchmark, presence::required);
  field("axes", key.axes);
  field("architecture", key.architecture, presence::required);
}

void each_field(record_of<parameter> auto& range, auto& field) {
  field("macro", range.macro, presence::required);
  field("label", range.label, presence::required);
  field("start", range.first, presence::required);
  field("end", range.last, presence::required);
  field("step", range.step, presence::required);
  field("values", range.values);
  field("names", range.names);
}

void each_field(record_of<trial> auto& tried, auto& field) {
  field("variant", tried.variant, presence::required);
  field("parameters", tried.parameters, presence::required);
  field("status", tried.status, presence::required);
  field("reason", tried.reason);
  const auto if_ok = tried.ok() ? presence::required : presence::optional;
  field("speedup", tried.speedup, if_ok);
  field("worst_speedup", tried.worst_speedup, if_ok);
  field("samples", tried.samples);
}

void each_field(record_of<row_speedup> auto& row, auto& field) {
  field("name", row.name);
  field("axes", row.axes);
  field("weight", row.weight);
  field("speedup", row.speedup);
}

void each_field(record_of<winner> auto& entry, auto& field) {
  each_field(entry.key, field);
  field("device", entry.device);
  field("outcome", entry.outcome, presence::required);
  field("parameters", entry.parameters);
  field("variant", entry.variant);
  field("speedup", entry.speedup, presence::required);
  field("speedup_low", entry.low);
  field("speedup_high", entry.high);
  field("worst_speedup", entry.worst_speedup);
  field("verified", entry.verified);
  field("rounds", entry.rounds);
  field("rows", entry.rows);
  field("ranges", entry.ranges);
  field("constraints", entry.constraints);
  field("finalists", entry.finalists);
  field("trials", entry.trials);
}

void each_field(record_of<tuning_results> auto& results, auto& field) {
  field("source", results.source, presence::required);
  field("gpubench_version", results.gpubench_version);
  field("winners", results.winners, presence::required);
}

void each_field(record_of<search_limits> auto& limits, auto& field) {
  field("budget_seconds", limits.budget_seconds, presence::required);
  field("max_trials", limits.trials);
}

void each_field(record_of<journal_entry> auto& entry, auto& field) {
  field("elapsed_seconds", entry.seconds, presence::required);
  field("case", entry.key, presence::required);
  field("trial", entry.tried);
  field("confirmed", entry.confirmed);
}

inline constexpr int tuning_format = 1;
inline constexpr const char* results_kind = "tuning-results";
inline constexpr const char* journal_kind = "tuning-journal";

inline json opening(const char* kind) { return {{"format", tuning_format}, {"kind", kind}}; }

inline bool is_of_kind(const json& document, const char* kind) {
  if (!document.is_object() || document.value("kind", json()) != kind) return false;
  if (const json format = document.value("format", json()); format != tuning_format) {
    throw usage_error("it has format " + dump_line(format) + ", and this gpubench reads " +
                      std::to_string(tuning_format) + "; use a newer gpubench");
  }
  return true;
}

/// A line for each key of a winner, and for each trial.
inline void lay_out(json_writer& out, const json& value, std::size_t depth) {
  if (value.is_array() && !value.empty() && value[0].is_object()) {
    out.list([&] {
      for (const json& element : value) lay_out(out, element, depth + 1);
    });
  } else if (value.is_object() && depth <= 2) {
    out.object([&] {
      for (const auto& member : value.items())
        lay_out(out.key(member.key()), member.value(), depth + 1);
    });
  } else {
    out.value(value);
  }
}

inline std::string results_text(const tuning_results& results) {
  json document = opening(results_kind);
  document.update(encode(results));
  json_writer out;
  lay_out(out, document, 0);
  return std::move(out).text();
}

/// Nothing for text of another kind. Throws for tuning results that are damaged or too new.
inline std::optional<tuning_results> parse_results(std::string_view text) {
  // A large file of another kind is not worth parsing.
  if (text.find(results_kind) == std::string_view::npos) return std::nullopt;
  const json document = try_parse(text);
  if (!is_of_kind(document, results_kind)) return std::nullopt;
  return decode<tuning_results>(document, "results");
}

}  // namespace gpubench::detail::tools::tuning
