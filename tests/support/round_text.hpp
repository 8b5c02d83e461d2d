// Rounds as text, so that those of a real GPU can be read again without one.
#pragma once

#include <istream>
#include <map>
#include <ostream>
#include <set>
#include <string>

#include <gpubench/measure/detail/device.hpp>

/// "round NAME", then "sample EVENT_SECONDS" and "activity SAMPLE IN_BODY START_NS END_NS NAME".
inline void write_round(std::ostream& out, const std::string& name,
                        const gpubench::detail::round_facts& facts) {
  out << "round " << name << '\n';
  for (const auto& sample : facts.samples) out << "sample " << sample.event_seconds << '\n';
  for (const auto& record : facts.activities) {
    const auto origin = facts.activities.front().start_ns;
    out << "activity " << record.sample << ' ' << (record.from == gpubench::detail::origin::body)
        << ' ' << record.start_ns - origin << ' ' << record.end_ns - origin << ' ' << record.name
        << '\n';
  }
}

inline std::map<std::string, gpubench::detail::round_facts> read_rounds(std::istream& in) {
  static std::set<std::string> names;
  std::map<std::string, gpubench::detail::round_facts> rounds;
  std::string round;
  for (std::string word, rest; in >> word;) {
    if (word == "round") {
      in >> round;
    } else if (word == "sample") {
      in >> rounds[round].samples.emplace_back().event_seconds;
    } else if (word == "activity") {
      auto& record = rounds[round].activities.emplace_back();
      bool in_body = false;
      in >> record.sample >> in_body >> record.start_ns >> record.end_ns >> std::ws;
      if (!in_body) record.from = gpubench::detail::origin::preparation;
      std::getline(in, rest);
      record.name = *names.insert(rest).first;
    } else {
      std::getline(in, rest);  // A comment.
    }
  }
  return rounds;
}
