#include "jobs/sweep/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "jobs/check/safety.hpp"
#include "report/envelope.hpp"
#include "report/text.hpp"

namespace trawl {
namespace {

SearchReport summed_searches(const Result& result) {
  SearchReport sum;
  for (const SearchReport& search : result.searches) {
    sum.states += search.states;
    sum.transitions += search.transitions;
    sum.seconds += search.seconds;
    sum.depth = std::max(sum.depth, search.depth);
    sum.store_bytes = std::max(sum.store_bytes, search.store_bytes);
  }
  return sum;
}

std::string failure_text(const Json& property) {
  std::string text = property["name"].string();
  if (const Json* const message = property.find("message")) text += ": " + message->string();
  const Json* const trace = property.find("trace");
  if (trace == nullptr || (*trace)["steps"].array().empty()) return text;
  const Json& last = (*trace)["steps"].array().back();
  // The messages of the safety properties name their lines themselves.
  if (failure_of_kind(property["kind"].string()) || last.find("line") == nullptr || last["line"].count() == 0)
    return text;
  return fmt::format("{}; the last step is at {}:{}", text, last["file"].string(), last["line"].count());
}

std::string csv_cell(std::string text) {
  // A spreadsheet would run such a cell as a formula.
  const bool is_number = text.find_first_not_of("0123456789", 1) == std::string::npos && text.size() > 1;
  if (text.find_first_of("=+-@\t\r") == 0 && !(is_number && text[0] == '-')) text.insert(0, 1, '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

SweepRow::SweepRow(std::string envelope_text) : envelope(std::move(envelope_text)) {
  const Json json = parse_envelope(envelope);
  result = result_from(json);
  for (PropertyResult& property : result.properties) property.trace.reset();
  for (const Json& property : json["properties"].array())
    if (property["verdict"].string() == name_of(Verdict::violated))
      failures.push_back(failure_text(property));
  if (const Json* const met = json.find("as_expected"); met != nullptr && !json.find("expectations_open"))
    expectations = met->boolean() ? Verdict::holds : Verdict::violated;
}

SweepRow::SweepRow(const Result& other) : SweepRow(trawl::envelope(other).indented()) {}

bool SweepRow::stopped_by(SearchEnd stop) const {
  return std::ranges::count(result.searches, stop, &SearchReport::stop) > 0;
}

bool SweepRow::is_settled() const {
  // A property without a search was passed over for lack of time.
  return !result.error && !result.searches.empty() &&
         std::ranges::none_of(result.properties,
                              [](const PropertyResult& property) { return property.search.empty(); }) &&
         std::ranges::all_of(result.searches, &SearchReport::is_settled);
}

std::string_view SweepRow::verdict_word() const { return result.error ? "error" : name_of(result.verdict()); }

std::string SweepRow::detail() const {
  if (result.error) {
    const Place& place = result.error->place;
    return (place.line == 0 ? "" : fmt::format("{}:{}: ", place.file, place.line)) + result.error->message;
  }
  std::string text;
  for (const PropertyResult& property : result.properties) {
    if (property.verdict != result.verdict()) continue;
    if (property.verdict == Verdict::unknown) return property.reason;
    if (property.verdict == Verdict::violated) text += (text.empty() ? "" : ", ") + property.name;
  }
  return text;
}

SweepTable::SweepTable(Console& console, const Grid& grid)
    : console_(console), grid_(grid), size_axis_(grid.size_axis()) {
  for (const Axis& axis : grid.axes()) {
    std::size_t& width = widths_.emplace_back(axis.name.size());
    for (const auto& value : axis.values) width = std::max(width, value.value_or("-").size());
  }
}

std::string SweepTable::growth(std::size_t combination, std::uint64_t states, bool is_complete) const {
  const std::optional<std::size_t> smaller = grid_.next_smaller(combination, *size_axis_);
  const auto before = smaller ? complete_counts_.find(*smaller) : complete_counts_.end();
  if (before == complete_counts_.end()) return "";
  const double factor = static_cast<double>(states) / static_cast<double>(before->second);
  // An unfinished search gives only a lower bound, which says nothing until it passes the smaller model.
  if (is_complete) return fmt::format("x{:.1f}", factor);
  return factor > 1 ? fmt::format(">x{:.1f}", std::floor(10 * factor) / 10) : "";
}

void SweepTable::print(std::size_t combination, const SweepRow& row) {
  std::string heading;
  std::string line;
  for (std::size_t axis = 0; axis < widths_.size(); ++axis) {
    heading += fmt::format("{:>{}}  ", printable(grid_.axes()[axis].name), widths_[axis]);
    line += fmt::format("{:>{}}  ", printable(grid_.value(combination, axis).value_or("-")), widths_[axis]);
  }
  if (!std::exchange(has_heading_, true))
    console_.print(console_.paint(Tone::strong, fmt::format("{}verdict   {:>13}{}  {:>10}", heading, "states",
                                                            size_axis_ ? "   growth" : "", "time")) +
                   '\n');
  const SearchReport sum = summed_searches(row.result);
  line += row.result.error ? console_.paint(Tone::bad, "error   ") : painted(console_, row.result.verdict());
  line += fmt::format("  {:>13}", show_count(sum.states));
  const bool is_complete =
      sum.states > 0 && std::ranges::all_of(row.result.searches, [](const SearchReport& search) {
        return search.complete && search.exact;
      });
  if (is_complete) complete_counts_[combination] = sum.states;
  if (size_axis_) line += fmt::format("  {:>7}", growth(combination, sum.states, is_complete));
  line += fmt::format("  {:>10}", show_duration(Seconds(sum.seconds)));
  if (const std::string detail = row.detail(); !detail.empty()) line += "  " + printable(detail);
  console_.print(line + '\n');
}

std::string sweep_csv(const Grid& grid, const std::vector<const SweepRow*>& rows) {
  std::vector<std::string> names;
  for (const SweepRow* const row : rows)
    for (const PropertyResult& property : row->result.properties)
      if (std::ranges::count(names, property.name) == 0) names.push_back(property.name);

  std::string text;
  for (const Axis& axis : grid.axes()) text += csv_cell(axis.name) + ',';
  text += "verdict,states,transitions,depth,seconds,store_bytes,detail";
  for (const std::string& name : names) text += ',' + csv_cell(name);
  text += '\n';
  for (std::size_t combination = 0; combination < rows.size(); ++combination) {
    const SweepRow& row = *rows[combination];
    for (std::size_t axis = 0; axis < grid.axes().size(); ++axis)
      text += csv_cell(grid.value(combination, axis).value_or("")) + ',';
    const SearchReport sum = summed_searches(row.result);
    text += fmt::format("{},{},{},{},{:.3f},{},{}", row.verdict_word(), sum.states, sum.transitions,
                        sum.depth, sum.seconds, sum.store_bytes, csv_cell(row.detail()));
    for (const std::string& name : names) {
      const auto property = std::ranges::find(row.result.properties, name, &PropertyResult::name);
      text.append(1, ',').append(property != row.result.properties.end() ? name_of(property->verdict) : "");
    }
    text += '\n';
  }
  return text;
}

JunitSuite sweep_suite(const Grid& grid, const std::vector<const SweepRow*>& rows, bool has_expectations,
                       const std::function<std::string(std::size_t)>& command_of) {
  JunitSuite suite{"trawl sweep"};
  for (std::size_t combination = 0; combination < rows.size(); ++combination) {
    const SweepRow& row = *rows[combination];
    const Verdict verdict = has_expectations ? row.expectations : row.result.verdict();
    std::string body;
    for (const std::string& failure : row.failures) body += failure + '\n';
    const std::string detail = row.failures.empty() ? row.detail() : row.failures.front();
    suite.cases.push_back({row.result.model, grid.describe(combination), summed_searches(row.result).seconds,
                           verdict == Verdict::holds     ? JunitCase::End::passed
                           : verdict == Verdict::unknown ? JunitCase::End::error
                                                         : JunitCase::End::failure,
                           fmt::format("{} {}", row.verdict_word(), detail),
                           body + "To repeat it: " + command_of(combination) + '\n'});
  }
  return suite;
}

Json sweep_runs_json(const Grid& grid, const std::vector<const SweepRow*>& rows) {
  Json::Array runs;
  for (std::size_t combination = 0; combination < rows.size(); ++combination) {
    Json::Object defines;
    for (std::size_t axis = 0; axis < grid.axes().size(); ++axis)
      if (const auto& value = grid.value(combination, axis))
        defines.emplace_back(grid.axes()[axis].name, *value);
    const std::string& text = rows[combination]->envelope;
    const std::string members = text.substr(text.find('{') + 1, text.rfind('}') - text.find('{'));
    runs.emplace_back(Json::Verbatim{R"({"defines": )" + Json(std::move(defines)).compact() + ',' + members});
  }
  return runs;
}

}  // namespace trawl
