#include "jobs/common/result_files.hpp"

#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "jobs/common/interrupt.hpp"
#include "report/envelope.hpp"
#include "report/html.hpp"

namespace trawl {
namespace {

using TextSource = std::function<void(const TextSink&)>;

void write_if_claimed(const std::string& path, const TextSource& source) {
  if (!may_write(path)) return;
  FileWriter file(path);
  source([&](std::string_view text) { file.append(text); });
  file.commit(FileWriter::Sync::no);
}

void write_json_result(const RunOptions& options, Console& console, const TextSource& source) {
  if (options.json == "-")
    source([&](std::string_view text) { console.print_data(text); });
  else
    write_if_claimed(options.json, source);
}

void write_reports(const Result& result, const RunOptions& options, const Hurry& hurry) {
  write_if_claimed(options.junit, [&](const TextSink& sink) { sink(junit_xml(result)); });
  write_if_claimed(options.report, [&](const TextSink& sink) { write_html_report(result, sink, hurry); });
}

}  // namespace

void write_result_files(Session& session) {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> overdue_since;
  const Hurry hurry = [&] {
    const Clock::time_point now = Clock::now();
    if (!overdue_since && (interrupt_flag() || (session.deadline() && now >= *session.deadline())))
      overdue_since = now;
    return overdue_since && now - *overdue_since > std::chrono::seconds(1);
  };
  session.on_root([&] {
    write_json_result(session.options(), session.console(),
                      [&](const TextSink& sink) { write_envelope(session.result(), sink, hurry); });
    write_reports(session.result(), session.options(), hurry);
    // What is printed to a closed terminal is lost, and that is no failure.
    if (!has_hung_up()) session.console().check_output();
    return "";
  });
}

void write_brief_result_files(Result result, const RunOptions& options, Console& console) {
  write_json_result(options, console, [&](const TextSink& sink) {
    sink(envelope(result, StepDetail::choice_only).indented());
  });
  for (PropertyResult& property : result.properties) property.trace.reset();
  write_reports(result, options, {});
}

}  // namespace trawl
