#include "jobs/suite/manifest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "base/files.hpp"

namespace trawl::suite {

Json Coverage::json() const {
  return Json::Object{{"total", goals}, {"covered", covered}, {"silent", silent}, {"uncovered", uncovered}};
}

Json Manifest::json() const {
  Json::Object members{{"format", suite_format},   {"complete", complete}, {"model", model},
                       {"model_hash", model_hash}, {"layout", layout},     {"options", options}};
  if (relation) {
    members.emplace_back("relation", name_of(*relation));
    members.emplace_back("compare", name_of(compare));
  }
  if (!complete) return members;
  Json::Array files;
  for (const Shard& shard : shards)
    files.emplace_back(
        Json::Object{{"file", shard.file}, {"lines", shard.lines}, {"checksum", shard.checksum}});
  members.insert(members.end(), {{"tests", tests},
                                 {"steps", steps},
                                 {"empty_traces", empty_traces},
                                 {"goals", coverage.json()},
                                 {"digest", digest},
                                 {"shards", std::move(files)}});
  return members;
}

Manifest Manifest::read(const std::string& path) {
  try {
    const Json json = Json::parse(read_text_file(path, SIZE_MAX / 2));
    if (const std::int64_t format = json["format"].integer(); format > suite_format)
      throw InputError({.place = {path},
                        .message = fmt::format("the suite has format {}, and this trawl reads up to {}",
                                               format, suite_format),
                        .hint = "use a later trawl"});
    Manifest manifest{.complete = json["complete"].boolean(),
                      .model = json["model"].string(),
                      .model_hash = json["model_hash"].string(),
                      .layout = json["layout"].string()};
    if (const Json* const options = json.find("options")) manifest.options = options->object();
    if (const Json* const compare = json.find("compare"); compare != nullptr && compare->string() == "any")
      manifest.compare = iolts::Compare::any;
    if (!manifest.complete) return manifest;
    manifest.tests = json["tests"].count();
    manifest.digest = json["digest"].string();
    for (const Json& shard : json["shards"].array()) {
      manifest.shards.push_back({shard["file"].string(), shard["lines"].count(), shard["checksum"].string()});
      if (manifest.shards.back().file.find('/') != std::string::npos)
        throw JsonError("a shard lies in another folder");
    }
    return manifest;
  } catch (const JsonError& error) {
    throw InputError(
        Diagnostic{{path}, fmt::format("this is no manifest of a test suite: {}", error.what())});
  }
}

Checksum::Checksum() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void Checksum::add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string Checksum::text() const { return fmt::format("{:016x}", XXH3_64bits_digest(state_.get())); }

}  // namespace trawl::suite
