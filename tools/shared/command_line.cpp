// CLI11 is slow to compile, so no other file of the command includes it.
#include <algorithm>

#include <gpubench/app/detail/parse_flags.hpp>

#include "shared/command_line.hpp"

namespace gpubench::detail::tools {

double command_line::number(const flag& declared, const std::string& text) {
  const double value = in_context(declared.name(), [&] { return parse_real(text); });
  if (value >= declared.least && value <= declared.most) return value;
  const std::string end = std::isinf(declared.most) ? " up" : " to " + exact_text(declared.most);
  throw usage_error(declared.name() + " must be from " + exact_text(declared.least) + end +
                    ", not " + text);
}

const strings& command_line::pass_on(const std::vector<flag>& flags) {
  const auto all = std::make_shared<strings>();
  for (const flag& declared : flags) {
    const auto take = [=](const std::string& text) {
      all->push_back(declared.name() + "=" + text);
    };
    rows_.push_back({.declared = declared, .take = take, .repeated = true});
  }
  return *all;
}

strings command_line::after_dashes(const std::string& footer) {
  footer_ = footer;
  const auto dashes = std::ranges::find(arguments_, "--");
  strings rest(dashes + (dashes == arguments_.end() ? 0 : 1), arguments_.end());
  arguments_.erase(dashes, arguments_.end());
  return rest;
}

strings command_line::after_first() {
  strings rest(arguments_.begin() + (arguments_.empty() ? 0 : 1), arguments_.end());
  arguments_.resize(arguments_.size() - rest.size());
  return rest;
}

bool command_line::parse() const {
  CLI::App app(summary_, name_);
  app.footer(footer_);
  for (const row& entry : rows_) {
    const flag& declared = entry.declared;
    const std::string value = declared.usage.substr(declared.names().size());
    const auto take_all = [&, value](const strings& texts) {
      for (const std::string& text : texts) {
        // As from a script's variable that was never set.
        if (text.empty()) throw usage_error(declared.name() + " needs a value, and got ''");
        if (!declared.choices.empty() && std::ranges::count(declared.choices, text) == 0) {
          throw usage_error(unknown_name(declared.name() + " value", text, declared.choices));
        }
        entry.take(value == " FILE" && text == "stdout" ? "-" : text);
      }
      return true;
    };
    CLI::Option& option = *app.add_option(declared.names(), take_all, declared.help);
    option.required(entry.required)->type_name(value.substr(value.empty() ? 0 : 1));
    if (option.get_positional()) {
      if (entry.repeated) option.expected(1, -1)->allow_extra_args();
    } else if (value.empty()) {
      option.expected(0);
    } else if (value == " LIST") {
      option.expected(1, -1)->delimiter(',');
    } else if (entry.repeated) {
      option.trigger_on_parse();  // One by one, or CLI11 would cut [1,2] into its items.
    }
  }
  return parse_flags(app, arguments_);
}

}  // namespace gpubench::detail::tools
