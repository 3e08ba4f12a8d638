#include "jobs/common/inputs.hpp"

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "base/files.hpp"
#include "jobs/common/cache.hpp"
#include "jobs/common/languages.hpp"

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

/// Followed by the content_key() of the rest.
constexpr std::string_view sources_heading = "trawl sources 1\n";

}  // namespace

std::string pack(const Language& language, const Sources& sources) {
  std::ostringstream stream;
  {
    cereal::PortableBinaryOutputArchive archive(stream);
    archive(language.name, sources);
  }
  return std::string(sources_heading) + content_key(stream.view()) + stream.str();
}

LoadedModel unpack(std::string_view bytes, const std::string& origin) {
  const std::size_t start = sources_heading.size() + content_key("").size();
  if (bytes.size() < start ||
      !bytes.starts_with(std::string(sources_heading) + content_key(bytes.substr(start))))
    throw InputError(Diagnostic{
        .place = {origin}, .message = "this prepared model is damaged, or from a later version of trawl"});
  std::istringstream stream{std::string(bytes.substr(start))};
  cereal::PortableBinaryInputArchive archive(stream);
  LoadedModel model;
  std::string language;
  archive(language, model.sources);
  model.language = &language_named(language);
  return model;
}

LoadedModel load_model(Session& session, const ModelOptions& options,
                       const std::function<void(ReadOptions&)>& amend) {
  if (session.result().model.empty()) session.result().model = options.read.paths.at(0);
  LoadedModel model;
  const std::string packed = session.on_root([&] {
    if (options.prepared.empty()) {
      ReadOptions read = options.read;
      if (amend) amend(read);
      model.language = options.language != nullptr ? options.language : &language_of(read.paths.at(0));
      model.sources = model.language->read(read);
    } else {
      model = unpack(read_file(options.prepared, SIZE_MAX), options.prepared);
      // Consent to run C code comes from the command line, never from a file.
      model.sources.options.allow_c = options.read.allow_c;
    }
    return session.exchange().size() > 1 ? pack(*model.language, model.sources) : "";
  });
  if (!session.is_root()) model = unpack(packed, "rank 0");
  for (const Diagnostic& warning : model.sources.warnings) session.warn(warning);
  model.specification = model.language->load(model.sources);
  for (const Diagnostic& warning : model.specification->warnings()) session.warn(warning);
  return model;
}

}  // namespace trawl
