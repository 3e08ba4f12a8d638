// The values of conditions, counts and times.

#include <fmt/core.h>

#include <cmath>

#include "base/xml/datatypes.hpp"
#include "lang/bpel/run/clock.hpp"
#include "lang/bpel/run/store.hpp"

namespace trawl::bpel {

xml::PathValue Store::seen(const Selection& read) {
  if (read.link != nothing) {
    const auto status = instance_.links.find(read.link);
    return status != instance_.links.end() && status->second;
  }
  xml::Node node = select(read, readable(read.variable, read.part));
  if (read.sort == Sort::nodes) return node;
  const std::string text = xml::Element(node).text();
  if (read.sort == Sort::boolean) return xml::trimmed(text) != "false" && xml::trimmed(text) != "0";
  return read.sort == Sort::number ? xml::PathValue(xml::typed_number(text)) : text;
}

xml::PathResult Store::evaluate(const Expression& expression, xml::Node context) {
  if (expression.is_blank) {
    effects_.cause = "the expression is empty";
    throw standard_fault("subLanguageExecutionFault");
  }
  try {
    return xml::evaluate(
        expression.text, context, expression.prefixes,
        [&](std::string_view name) {
          return seen(expression.reads.at(std::stoul(std::string(name.substr(1)))));
        },
        [this](const std::vector<xml::PathResult>& arguments) { return transformed(arguments); });
  } catch (const xml::PathError& error) {
    effects_.cause = error.what();
    throw standard_fault("subLanguageExecutionFault");
  }
}

/// WS-BPEL 2.0, 8.4.
xml::PathValue Store::transformed(const std::vector<xml::PathResult>& arguments) {
  const xml::StyleSheets& sheets = system_.project.style_sheets;
  const xml::Nodes source = arguments[1].nodes.value_or(xml::Nodes());
  if (!sheets.contains(arguments[0].text)) {
    effects_.cause = "there is no " + arguments[0].text;
    throw standard_fault("xsltStylesheetNotFound");
  }
  if (source.size() != 1 || !xml::is_element(source[0])) throw standard_fault("xsltInvalidSource");
  std::vector<std::pair<std::string, xml::PathResult>> parameters;
  for (std::size_t index = 2; index < arguments.size(); index += 2)
    parameters.emplace_back(arguments[index].text, arguments[index + 1]);
  try {
    const xml::Transformed result =
        xml::transform(sheets, arguments[0].text, xml::Element(source[0]), parameters);
    return result.is_element ? xml::PathValue(parsed(result.text).node()) : result.text;
  } catch (const xml::Unfinished&) {
    throw Outgrown();
  }
}

std::int64_t Store::time_of(const Expression& time, bool is_deadline) {
  if (time.is_opaque || !time.is_given()) return 0;
  const std::string text(xml::trimmed(evaluate(time).text));
  if (is_deadline ? !xml::is_value_of("dateTime", text) && !xml::is_value_of("date", text)
                  : !xml::is_value_of("duration", text)) {
    effects_.cause = fmt::format("'{}' is no {}", text, is_deadline ? "date" : "duration");
    throw standard_fault("invalidExpressionValue");
  }
  if (!system_.is_scripted()) return 0;
  return is_deadline ? std::max<std::int64_t>(age_at(text) - instance_.active.at(0).last, 0)
                     : length_of(text);
}

std::int64_t Store::delay(const Timer& timer) {
  if (timer.deadline.is_given()) return time_of(timer.deadline, true);
  return time_of(timer.duration.is_given() ? timer.duration : timer.period, false);
}

std::int64_t Store::period(const Timer& timer) { return time_of(timer.period, false); }

bool Store::holds(const Expression& condition) {
  return condition.is_opaque ? choices_.choose(2) == 0 : evaluate(condition).truth;
}

std::int64_t Store::count(const Expression& expression) {
  effects_.is_sample = effects_.is_sample || expression.is_opaque;
  const double value =
      expression.is_opaque ? static_cast<double>(choices_.choose(3)) : evaluate(expression).number;
  if (!(value >= 0 && value <= UINT32_MAX) || value != std::floor(value))
    throw standard_fault("invalidExpressionValue");
  return static_cast<std::int64_t>(value);
}

}  // namespace trawl::bpel
