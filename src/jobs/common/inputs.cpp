#include "jobs/common/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <filesystem>
#include <sstream>

#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "base/portable.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/stored.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/common/watchdog.hpp"
#include "model/text_index.hpp"

namespace trawl {

template <class Archive>
void serialize(Archive& archive, Diagnostic& value) {
  archive(value.place.file, value.place.line, value.place.column, value.message, value.source_line,
          value.hint);
}

template <class Archive>
void serialize(Archive& archive, OutsideText& value) {
  archive(value.kind, value.name, value.text, value.origin, value.line);
}

template <class Archive>
void serialize(Archive& archive, Sources::File& value) {
  archive(value.name, value.text);
}

template <class Archive>
void serialize(Archive& archive, Sources& value) {
  ReadOptions& options = value.options;
  archive(options.paths, options.defines, options.include_folders, options.outside, options.allow_c);
  archive(value.files, value.prepared, value.warnings);
}

namespace {

constexpr std::string_view sources_format = "trawl sources 2";

/// Format 1 stores no owners. It has two kinds of attachment instead, the last of the enumeration.
constexpr std::string_view first_sources_format = "trawl sources 1";
constexpr std::array<const char*, 2> first_format_owners{"audit", "chart"};
constexpr std::size_t first_format_attachment = 6;

/// Both return false if the bytes are damaged.
bool read_first_format(std::string_view bytes, std::string& language, Sources& sources) {
  if (!read_portable(bytes, language, sources)) return false;
  for (OutsideText& text : sources.options.outside) {
    if (static_cast<std::size_t>(text.kind) < first_format_attachment) continue;
    const std::size_t index = static_cast<std::size_t>(text.kind) - first_format_attachment;
    if (index >= first_format_owners.size()) return false;
    text.kind = OutsideText::Kind::attachment;
    text.owner = first_format_owners[index];
  }
  return true;
}

bool read_present_format(std::string_view bytes, std::string& language, Sources& sources) {
  std::vector<std::string> owners;
  std::vector<OutsideText>& outside = sources.options.outside;
  if (!read_portable(bytes, language, sources, owners) || owners.size() != outside.size()) return false;
  for (std::size_t i = 0; i < owners.size(); ++i) outside[i].owner = std::move(owners[i]);
  return true;
}

/// Without blank lines and the preprocessor's line marks.
std::string without_places(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const bool is_mark = line.size() > 2 && line.starts_with("# ") && line[2] >= '0' && line[2] <= '9';
    if (!is_mark && line.find_first_not_of(" \t") != std::string_view::npos)
      kept.append(line).append(1, '\n');
  }
  return kept;
}

/// A file that is gone is no surprise: a compute node need not see it.
bool has_changed(const std::string& path, const std::string& kept) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  try {
    return read_file(path, SIZE_MAX) != kept && read_text_file(path, SIZE_MAX) != kept;
  } catch (const InputError&) {
    return true;
  }
}

void warn_of_changed_files(Sources& sources, const std::string& folder) {
  const auto compare = [&](const std::string& path, const std::string& kept) {
    if (!has_changed(path, kept)) return;
    sources.warnings.push_back(
        {.place = {path},
         .message =
             fmt::format("this file has changed, and the result is for the text that {} keeps", folder),
         .hint = "to use the file as it is now, leave --prepared out or name a new folder"});
  };
  using Kind = OutsideText::Kind;
  const std::vector<OutsideText>& outside = sources.options.outside;
  // Of a file that outside texts come from, Sources::files has only the lines that are quoted.
  for (const Sources::File& file : sources.files)
    if (std::ranges::count(outside, file.name, &OutsideText::origin) == 0) compare(file.name, file.text);
  for (const OutsideText& text : outside)
    if (text.kind == Kind::claim || text.is_passed_over()) compare(text.origin, text.text);
}

}  // namespace

std::string pack(const LoadedModel& model) {
  std::vector<std::string> owners;
  for (const OutsideText& text : model.sources.options.outside) owners.push_back(text.owner);
  std::ostringstream stream;
  {
    cereal::PortableBinaryOutputArchive archive(stream);
    archive(model.language->name, model.sources, owners);
  }
  return seal(sources_format, stream.view());
}

LoadedModel unpack(std::string_view bytes, const std::string& origin) {
  LoadedModel model;
  std::string language;
  const bool is_whole =
      bytes.starts_with(fmt::format("{} ", first_sources_format))
          ? read_first_format(unseal(first_sources_format, bytes, origin), language, model.sources)
          : read_present_format(unseal(sources_format, bytes, origin), language, model.sources);
  if (!is_whole) throw InputError(Diagnostic{{origin}, "this file is damaged"});
  model.language = &language_named(language);
  return model;
}

std::string prepared_path(const ModelOptions& options) {
  const ReadOptions& read = options.read;
  Json::Array key{read.paths, read.defines, read.include_folders, options.amend_key,
                  options.language != nullptr ? options.language->name : ""};
  for (const OutsideText& text : read.outside) key.emplace_back(text.name + '=' + text.text);
  return options.prepared + '/' + content_key(Json(std::move(key)).compact());
}

std::string meaning_key(const LoadedModel& model) {
  const Sources& sources = model.sources;
  std::string keys = model.language->name + content_key(without_places(sources.prepared));
  if (sources.prepared.empty())
    for (const Sources::File& file : sources.files) keys += content_key(file.text);
  for (const OutsideText& text : sources.options.outside) keys += content_key(text.name + '=' + text.text);
  return content_key(keys);
}

LoadedModel read_model(const ModelOptions& options) {
  const std::string kept = options.prepared.empty() ? "" : prepared_path(options);
  if (file_exists(kept)) {
    LoadedModel model = unpack(read_file(kept, SIZE_MAX), kept);
    // Consent to run C code comes from the command line, never from a file.
    model.sources.options.allow_c = options.read.allow_c;
    warn_of_changed_files(model.sources, options.prepared);
    return model;
  }
  ReadOptions read = options.read;
  if (options.amend) options.amend(read);
  const Language& language = options.language != nullptr ? *options.language : language_of(read.paths.at(0));
  for (const OutsideText& text : read.outside)
    if (text.kind == OutsideText::Kind::setting &&
        std::ranges::count(language.settings, text.name, &Setting::option) == 0)
      throw InputError(text.name + " does not apply to the language " + language.name);
  if (!language.is_preprocessed && !options.is_one_of_several &&
      (!read.defines.empty() || !read.include_folders.empty() || read.allow_c))
    throw InputError(std::string(!read.defines.empty() ? "-D"
                                 : read.allow_c        ? "--allow-c"
                                                       : "-I") +
                     " does not apply to the language " + language.name);
  LoadedModel model{&language, language.read(read)};
  if (!kept.empty()) {
    make_folder(options.prepared);
    write_file(kept, pack(model));
  }
  return model;
}

void note_sources(Session& session, const LoadedModel& model) {
  const Sources& sources = model.sources;
  for (const Sources::File& file : sources.files) note_input(file.name);
  if (session.options().report.empty()) return;
  auto& known = session.result().sources;
  for (const Sources::File& file : sources.files)
    if (file.text.find('\0') == std::string::npos &&
        std::ranges::count(known, std::pair(file.name, file.text)) == 0)
      known.emplace_back(file.name, file.text);
  const auto left_out_lines = toolkit_of(*model.language).left_out_lines;
  if (left_out_lines == nullptr) return;
  Json::Array ranges;
  for (const auto& [file, first, last] : left_out_lines(sources))
    ranges.emplace_back(Json::Object{{"file", file}, {"first", first}, {"last", last}});
  session.result().page_data.emplace_back(
      "left_out", Json::Object{{"defines", sources.options.defines}, {"ranges", std::move(ranges)}});
}

LoadedModel load_model(Session& session, const ModelOptions& options) {
  if (session.result().model.empty()) session.result().model = options.read.paths.at(0);
  Watchdog::note(session.result());
  LoadedModel model;
  const std::string packed = session.on_root([&] {
    model = read_model(options);
    note_sources(session, model);
    if (session.options().backend == Backend::native && !session.options().silent &&
        !model.language->is_preprocessed && !options.is_one_of_several)
      throw InputError("--backend native does not apply to the language " + model.language->name);
    return session.exchange().size() > 1 ? pack(model) : "";
  });
  if (!session.is_root()) model = unpack(packed, "rank 0");
  for (const Diagnostic& warning : model.sources.warnings) session.warn(warning);
  model.specification = model.language->load(model.sources);
  for (const Diagnostic& warning : model.specification->warnings()) session.warn(warning);
  return model;
}

}  // namespace trawl
