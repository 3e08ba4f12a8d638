#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/lts/system.hpp"
#include "report/json.hpp"

struct XXH3_state_s;

namespace trawl::suite {

/// It rises when a reader of the old format would misread the new.
inline constexpr int suite_format = 1;
inline constexpr const char* manifest_name = "manifest.json";

struct Shard {
  std::string file;  ///< within the suite's folder
  std::uint64_t lines = 0;
  std::string checksum;

  static auto fields(auto& self) { return std::tie(self.file, self.lines, self.checksum); }
};

struct Coverage {
  std::uint64_t goals = 0;
  std::uint64_t covered = 0;  ///< in some test's "covers"
  std::uint64_t silent = 0;   ///< of the others, those that only a run without events meets
  std::vector<std::string> uncovered;

  [[nodiscard]] Json json() const;
};

struct Manifest {
  bool complete = false;
  std::string model;
  std::string model_hash;
  std::string layout = "jsonl";
  Json options = Json::Object();
  std::optional<iolts::Relation> relation;
  iolts::Compare compare = iolts::Compare::all;
  std::uint64_t tests = 0;
  std::uint64_t steps = 0;
  std::uint64_t empty_traces = 0;
  Coverage coverage;
  std::vector<Shard> shards;
  std::string digest;

  [[nodiscard]] Json json() const;
  /// What a runner needs of it. Throws InputError, also for a later format.
  [[nodiscard]] static Manifest read(const std::string& path);
};

/// Shard::checksum: XXH3 of the lines, each ending in "\n".
class Checksum {
 public:
  Checksum();
  void add(std::string_view bytes);
  [[nodiscard]] std::string text() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace trawl::suite
