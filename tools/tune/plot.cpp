// The page that `gpubench report` makes of tuning results. It needs no scripts.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include <gpubench/report/detail/text.hpp>

#include "tune/store/summary.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

constexpr std::string_view page_css =
#include "page.css.inc"
    ;

constexpr std::string_view page_form = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gpubench tuning</title>
<style>
{}.grid {{ margin-top: 12px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)); }}
td {{ overflow-wrap: anywhere; }}
</style>
</head>
<body>
{}</body>
</html>
)";

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    out += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return out;
}

/// Each trial's speed-up against some number. Failures are ticks along the bottom.
class scatter {
 public:
  scatter(const winner& entry, std::vector<double> xs) : entry_(entry), xs_(std::move(xs)) {
    for (const trial& tried : entry.trials) {
      low_ = std::min(low_, tried.speedup.value_or(1));
      high_ = std::max(high_, tried.speedup.value_or(1));
    }
    const auto [first, last] = std::ranges::minmax(xs_);
    first_ = first;
    last_ = last;
  }

  [[nodiscard]] std::string card(const std::string& title, bool with_best_so_far) const {
    std::string svg = rules();
    std::string steps;
    double best = 0;
    std::string marked;
    for (std::size_t i = 0; i < xs_.size(); ++i) {
      const trial& tried = entry_.trials[i];
      const double x = x_of(xs_[i]);
      if (!tried.speedup) {
        svg += fmt::format(
            R"svg(<path d="M{:.1f} {}v6" stroke="var(--bad)"><title>{}</title></path>)svg", x,
            bottom + 4, escaped(tried.variant + ": " + tried.reason));
        continue;
      }
      const bool won = tried.variant == entry_.variant;
      (won ? marked : svg) +=
          fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" {}><title>{}: {}</title></circle>)", x,
                      y_of(*tried.speedup),
                      won ? R"svg(r="5" fill="var(--c1)")svg"
                          : R"svg(r="2.5" fill="var(--c0)" opacity=".5")svg",
                      escaped(tried.variant), times(*tried.speedup));
      if (best > 0) steps += fmt::format("{:.1f},{:.1f} ", x, y_of(best));
      best = std::max(best, *tried.speedup);
      steps += fmt::format("{:.1f},{:.1f} ", x, y_of(best));
    }
    if (with_best_so_far) svg += R"svg(<polyline stroke="var(--c2)" points=")svg" + steps + "\"/>";
    return fmt::format(
        R"(<div class="card"><h3>{}</h3><svg class="plot" viewBox="0 0 440 230" role="img">{}{}</svg></div>)"
        "\n",
        escaped(title), svg, marked);
  }

 private:
  static constexpr double left = 48;
  static constexpr double right = 420;
  static constexpr double top = 12;
  static constexpr double bottom = 200;

  [[nodiscard]] double x_of(double x) const {
    return left + 8 + (right - left - 8) * (last_ > first_ ? (x - first_) / (last_ - first_) : 0.5);
  }
  [[nodiscard]] double y_of(double y) const {
    return bottom - (bottom - top) * (y - low_) / (high_ - low_);
  }

  [[nodiscard]] std::string rules() const {
    std::string svg;
    const auto rule = [&](const char* kind, double y) {
      svg += fmt::format(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", kind, left, y_of(y), right);
    };
    for (int i = 0; i <= 4; ++i) {
      const double y = low_ + (high_ - low_) * i / 4;
      rule("rule", y);
      svg += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{:.2f}×</text>)", left - 4,
                         y_of(y) + 4, y);
    }
    rule("mark", 1);
    const std::set<double> seen(xs_.begin(), xs_.end());
    double free_from = 0;
    for (const double x : seen) {
      if (x_of(x) < free_from) continue;
      svg += fmt::format(R"(<text x="{:.1f}" y="225" text-anchor="middle">{}</text>)", x_of(x), x);
      free_from = x_of(x) + 50;
    }
    return svg;
  }

  const winner& entry_;
  std::vector<double> xs_;
  double first_ = 0;
  double last_ = 0;
  double low_ = 0.98;
  double high_ = 1.02;
};

std::string charts(const winner& entry) {
  if (entry.trials.empty()) return {};
  std::vector<double> order;
  while (order.size() < entry.trials.size()) order.push_back(static_cast<double>(order.size() + 1));
  std::string out = scatter(entry, order).card("Speed-up by trial, and the best so far", true);
  for (const parameter& range : entry.ranges) {
    if (range.first == range.last) continue;
    std::vector<double> values;
    for (const trial& tried : entry.trials) {
      const auto found = std::ranges::find(tried.parameters, range.macro, &coordinate::name);
      const auto* value =
          found == tried.parameters.end() ? nullptr : std::get_if<std::int64_t>(&found->value);
      values.push_back(static_cast<double>(value != nullptr ? *value : range.first));
    }
    out += scatter(entry, values).card("By " + range.label + " (" + range.macro + ")", false);
  }
  return out;
}

using cells = std::vector<std::string>;

std::string table_card(const cells& headers, const std::vector<cells>& rows) {
  if (rows.empty()) return {};
  std::string out = R"(<div class="card scroll"><table><tr>)";
  for (const std::string& header : headers) out += "<th>" + header + "</th>";
  for (const cells& row : rows) {
    out += "</tr>\n<tr>";
    for (const std::string& cell : row) out += "<td>" + escaped(cell) + "</td>";
  }
  return out + "</tr></table></div>\n";
}

std::string tables(const winner& entry) {
  constexpr std::size_t most_failures = 20;
  std::vector<cells> finalists;
  finalists.reserve(entry.finalists.size());
  for (const trial& tried : entry.finalists) {
    finalists.push_back({tried.variant, tried.speedup ? times(*tried.speedup) : tried.reason,
                         tried.worst_speedup ? times(*tried.worst_speedup) : ""});
  }
  std::vector<cells> rows;
  rows.reserve(entry.rows.size());
  for (const row_speedup& row : entry.rows) {
    rows.push_back(
        {case_label(row.name, row.axes), fmt::format("{:.2f}", row.weight), times(row.speedup)});
  }
  std::vector<cells> failures;
  std::map<trial_status, std::size_t> shown;
  for (const trial& tried : entry.trials) {
    if (tried.status == trial_status::ok || ++shown[tried.status] > most_failures) continue;
    failures.push_back({tried.variant, std::string(name_of(tried.status)), tried.reason});
  }
  return R"(<div class="grid">)" + table_card({"Finalist", "Confirmed", "Worst case"}, finalists) +
         table_card({"The winner's rows", "Weight", "Speed-up"}, rows) + "</div><p></p>\n" +
         table_card({"Failed (the first 20 of a kind)", "Kind", "Cause"}, failures);
}

}  // namespace

std::string search_page(const std::vector<tuning_results>& runs) {
  std::string body;
  for (const tuning_results& run : runs) {
    body += "<header><h1>Tuning of " + escaped(run.source) + "</h1></header>\n<main>\n";
    for (const winner& entry : run.winners) {
      body += fmt::format(
          "<h2>{}</h2>\n<p><b>{}</b></p>\n<p class=\"soft\">{}: {}. The dashed line is the "
          "baseline, and red ticks are failures.</p>\n<div class=\"grid\">\n{}</div>\n{}",
          escaped(title_of(entry.key)), escaped(conclusion_of(entry)), escaped(entry.device),
          tally_of(entry.trials), charts(entry), tables(entry));
    }
    body += "</main>\n";
  }
  return fmt::format(page_form, page_css, body);
}

}  // namespace gpubench::detail::tools::tuning
