#include "jobs/check/record.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/process.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/common/cache.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/own_model.hpp"
#include "jobs/common/toolkit.hpp"
#include "report/envelope.hpp"

namespace trawl {
namespace {

/// In the order of OutsideText::Kind. An attachment goes by its owner.
constexpr std::array<std::string_view, 7> outside_kind_names{
    "formula", "invariant", "claim", "condition", "automaton", "setting", "fair label"};
static_assert(outside_kind_names.size() == static_cast<std::size_t>(OutsideText::Kind::attachment));

std::string_view kind_name(const OutsideText& text) {
  if (text.kind == OutsideText::Kind::attachment) return text.owner;
  return outside_kind_names.at(static_cast<std::size_t>(text.kind));
}

OutsideText outside_text_from(const Json& json) {
  const std::string& name = json["kind"].string();
  const auto* const kind = std::ranges::find(outside_kind_names, name);
  const bool is_attachment = kind == outside_kind_names.end();
  if (name.empty() ||
      (is_attachment && std::ranges::count(toolkits(), name, &Toolkit::attachment_owner) == 0))
    throw JsonError("expected a kind of property");
  return {.kind = static_cast<OutsideText::Kind>(kind - outside_kind_names.begin()),
          .name = json["name"].string(),
          .text = json["text"].string(),
          .origin = json["origin"].string(),
          .line = static_cast<std::uint32_t>(json["line"].count(UINT32_MAX)),
          .owner = is_attachment ? name : ""};
}

std::string latest_result_name(const std::string& model) {
  std::error_code ignored;
  return content_key(std::filesystem::weakly_canonical(model, ignored).string()) + ".json";
}

}  // namespace

Json input_record(const LoadedModel& model) {
  const ReadOptions& read = model.sources.options;
  Json::Array outside;
  for (const OutsideText& text : read.outside)
    outside.emplace_back(Json::Object{{"kind", kind_name(text)},
                                      {"name", text.name},
                                      {"text", text.text},
                                      {"origin", text.origin},
                                      {"line", text.line}});
  Json::Object input{{"language", model.language->name},
                     {"paths", read.paths},
                     {"defines", read.defines},
                     {"include_folders", read.include_folders},
                     {"outside", std::move(outside)}};
  // The user names the first path again for a replay, maybe from another folder. The others are relative to
  // this.
  if (std::error_code ignored; read.paths.size() > 1 || !read.include_folders.empty())
    input.emplace_back("folder", std::filesystem::current_path(ignored).string());
  return input;
}

void apply_input_record(const Json& input, ModelOptions& options) {
  ReadOptions& read = options.read;
  // A relative path still serves where a project has been moved as a whole.
  const auto located = [&](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored)
               ? path
               : (std::filesystem::path(input["folder"].string()) / path).string();
  };
  if (options.language == nullptr) options.language = &language_named(input["language"].string());
  const std::vector<std::string> paths = input["paths"].strings();
  for (std::size_t i = 1; i < paths.size(); ++i) read.paths.push_back(located(paths[i]));
  for (const std::string& folder : input["include_folders"].strings())
    read.include_folders.push_back(located(folder));
  const std::vector<std::string> defines = input["defines"].strings();
  read.defines.insert(read.defines.begin(), defines.begin(), defines.end());
  for (const Json& text : input["outside"].array()) read.outside.push_back(outside_text_from(text));
}

bool keep_as_latest(const Result& result) {
  // A replay needs no list of unreached statements, which can be as long as the model.
  const Result kept{.command = result.command,
                    .model = result.model,
                    .properties = result.properties,
                    .extra = result.extra};
  const std::string text = envelope(kept, StepDetail::choice_only).compact();
  return Cache("results").keep(latest_result_name(result.model), text).has_value();
}

std::string latest_result_file(const std::string& model) {
  const Cache cache("results");
  if (const auto path = cache.find(latest_result_name(model))) return *path;
  throw InputError(Diagnostic{
      .place = {model},
      .message = "no result is kept for this model" + (cache.problem().empty() ? "" : ": " + cache.problem()),
      .hint = "run `" + shell_quoted(command_on_model("check", model)) +
              "` first, or name a file that --json wrote"});
}

std::optional<std::filesystem::file_time_type> latest_result_time(const std::string& model) {
  return Cache("results").time_of(latest_result_name(model));
}

bool goes_by(const PropertyResult& property, const std::string& name) {
  return property.name == name || (property.kind == name && failure_of_kind(name));
}

std::string names_of(const std::vector<PropertyResult>& properties) {
  std::string names;
  for (const PropertyResult& property : properties) names += (names.empty() ? "" : ", ") + property.name;
  return names;
}

}  // namespace trawl
