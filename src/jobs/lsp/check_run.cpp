#include "jobs/lsp/check_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/lsp/protocol.hpp"

namespace trawl::lsp {
namespace {

constexpr std::size_t most_steps_listed = 50;
constexpr std::size_t longest_result = std::size_t{256} << 20;
constexpr std::uint64_t preprocessor_memory = std::uint64_t{2} << 30;
/// The protocol's tag for code that an editor fades.
constexpr int unnecessary_tag = 1;

std::string text_or_empty(const Json& object, std::string_view name) {
  const Json* const member = object.find(name);
  return member == nullptr ? "" : member->string();
}

/// The statement of the last step that the message names, else that step's last.
const Json& failing_statement(const Json& step, const std::string& message) {
  const Json* const parts = step.find("parts");
  if (parts == nullptr) return step;
  for (const Json& part : parts->array())
    if (message.ends_with(fmt::format("{}:{}", part["file"].string(), part["line"].count()))) return part;
  return parts->array().back();
}

}  // namespace

void limit_preprocessor() {
  limit_memory_of_commands(preprocessor_memory, [] {});
}

CheckRun::UnlimitedMemory::UnlimitedMemory() { limit_memory_of_commands(UINT64_MAX, {}); }

bool CheckedText::is_current() const {
  try {
    return std::ranges::all_of(
        files, [](const Sources::File& file) { return read_text_file(file.name) == file.text; });
  } catch (const InputError&) {
    return false;
  }
}

CheckRun::CheckRun(TextIndex index, const ReadOptions& options, Seconds time, std::function<void()> on_end)
    : index_(std::move(index)), mirror_(index_, options) {
  for (std::uint32_t file = 0; file < index_.files.size(); ++file)
    text_.files.push_back({index_.files.name(file), std::string(index_.files.text(file))});
  const ReadOptions& read = mirror_.options();
  command_ = {.arguments = {"/proc/self/exe", "check", read.paths.front(), "--json", "-", "--quiet", "--time",
                            fmt::format("{:f}", time.count())},
              .output_limit = longest_result};
  for (const std::string& define : read.defines)
    command_.arguments.insert(command_.arguments.end(), {"-D", define});
  for (const std::string& folder : read.include_folders)
    command_.arguments.insert(command_.arguments.end(), {"-I", folder});
  thread_ = std::jthread([this, on_end = std::move(on_end)](const std::stop_token& stop) {
    try {
      ended_ = run_command(command_, stop);
    } catch (const std::system_error& error) {
      ended_.code = error.code().value();
    }
    has_ended_ = true;
    on_end();
  });
}

Diagnostic CheckRun::at_line(const Json& statement, std::string message) const {
  const std::string path = mirror_.restored(statement["file"].string());
  const auto line = static_cast<std::uint32_t>(statement["line"].count(UINT32_MAX));
  const auto file = index_.file_named(path);
  return {{path, line},
          mirror_.restored(std::move(message)),
          file ? std::string(index_.files.line({*file, line})) : ""};
}

Diagnostic CheckRun::at_property(const std::string& name, std::string message) const {
  for (const TextIndex::Mention& mention : index_.mentions)
    if (mention.declares && mention.name == name &&
        index_.symbols[mention.symbol].kind == TextIndex::Kind::property)
      return index_.files.diagnostic(mention.where, mirror_.restored(std::move(message)));
  return {.message = mirror_.restored(std::move(message))};
}

void CheckRun::add_violation(const Workspace& workspace, const Json& property, Notes& notes) const {
  const std::string& name = property["name"].string();
  const std::string& kind = property["kind"].string();
  const std::string message = fmt::format("{}: violated: {}", name, text_or_empty(property, "message"));
  std::vector<Diagnostic> places;
  Json::Array run;
  if (const Json* const trace = property.find("trace")) {
    const Json::Array& steps = (*trace)["steps"].array();
    for (std::size_t i = steps.size() - std::min(steps.size(), most_steps_listed); i < steps.size(); ++i) {
      // A check that is out of time lists its last steps without their statements.
      if (text_or_empty(steps[i], "file").empty()) continue;
      const Diagnostic step =
          at_line(steps[i], fmt::format("step {}, {}({}): {}", i + 1, steps[i]["process"].string(),
                                        steps[i]["pid"].count(), steps[i]["text"].string()));
      const Json range = range_in(step.source_line, step.place.line, 1, step.source_line.size() + 1);
      run.emplace_back(Json::Object{
          {"location", Json::Object{{"uri", workspace.uri_of(step.place.file)}, {"range", range}}},
          {"message", step.message}});
      if (i + 1 == steps.size() && (kind == "assertion" || kind == "error"))
        places.push_back(at_line(failing_statement(steps[i], message), message));
    }
    if (const Json* const positions = trace->find("positions"); positions != nullptr && kind == "deadlock")
      for (const Json& position : positions->array())
        if (!position["may_stop"].boolean()) places.push_back(at_line(position, message));
  }
  if (places.empty()) places.push_back(at_property(name, message));
  for (const Diagnostic& place : places)
    add_note(notes, model(), place, Severity::error, {{"relatedInformation", run}});
}

CheckAnswer CheckRun::answer(const Workspace& workspace) const {
  if (ended_.end != CommandResult::End::exited || ended_.output.empty())
    throw Refusal(describe_failure({.arguments = {"the check"}}, ended_));
  const Json json = Json::parse(ended_.output, [](std::string_view name) {
    return name == "changes" || name == "values" || name == "start_values";
  });
  if (const Json* const error = json.find("error"))
    throw Refusal(mirror_.restored(fmt::format("{}:{}: {}", (*error)["file"].string(),
                                               (*error)["line"].count(), (*error)["message"].string())));

  CheckAnswer answer;
  Json::Array verdicts;
  for (const Json& property : json["properties"].array()) {
    const std::string& name = property["name"].string();
    const std::string& verdict = property["verdict"].string();
    const std::string reason = text_or_empty(property, "reason");
    const std::string line = fmt::format("{}: {}", name, verdict);
    answer.summary += (answer.summary.empty() ? "" : ", ") + line;
    verdicts.emplace_back(Json::Object{{"name", name}, {"kind", property["kind"]}, {"verdict", verdict}});
    if (verdict == "violated")
      add_violation(workspace, property, answer.notes);
    else
      add_note(answer.notes, model(), at_property(name, reason.empty() ? line : line + ": " + reason),
               verdict == "holds" ? Severity::information : Severity::warning);
  }
  if (const Json* const unreached = json.find("unreached"))
    for (const Json& statement : unreached->array())
      if (statement["kind"].string() == "statement")
        add_note(answer.notes, model(), at_line(statement, "never executed: " + statement["text"].string()),
                 Severity::hint, {{"tags", Json::Array{unnecessary_tag}}});
  // A search has warnings of its own, as that a formula holds only because its premise never does.
  const Findings known = workspace.diagnose(model());
  for (const Json& warning : json["warnings"].array())
    if (Diagnostic found = at_line(warning, warning["message"].string());
        std::ranges::count(known.warnings, found.message, &Diagnostic::message) == 0)
      add_note(answer.notes, model(), found, Severity::warning);
  answer.result =
      Json::Object{{"model", model()}, {"verdict", json["verdict"]}, {"properties", std::move(verdicts)}};
  return answer;
}

}  // namespace trawl::lsp
