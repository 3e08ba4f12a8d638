#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/lts/system.hpp"
#include "report/json.hpp"

namespace trawl::suite {

/// An observation that an ioco test allows, and what its value must reach.
struct Allowed {
  std::string label;
  iolts::Relation relation = iolts::Relation::ioco;  ///< as the form of the bounds shows
  std::vector<std::string> resources;                ///< for ioco_r, the bounds' components
  std::vector<iolts::Value> bounds;
};

/// A step as a suite holds it.
struct TestStep {
  enum class Kind : std::uint8_t { input, output, quiet, observe, offer, request };

  Kind kind = Kind::observe;
  std::string label;
  Json sent;      ///< an offer's change, or the request
  Json expected;  ///< a request's reply, or the snapshot after any other step; null if there is none

  // What else the model may do here.
  std::vector<std::string> other_outputs;
  Json::Array other_snapshots;
  bool may_be_quiet = false;
  bool others_unknown = false;

  std::optional<std::vector<Allowed>> allowed;

  /// Throws JsonError.
  [[nodiscard]] static TestStep from(const Json& json);
};

struct TestCase {
  std::string id;
  Json init;          ///< the first snapshot, or null
  std::string start;  ///< for a contract, the time of the reset
  Json expected;      ///< for a contract, the reply to the reset
  std::vector<TestStep> steps;
  /// One more observation after the steps. Whatever the model allows there passes.
  std::optional<TestStep> then;

  /// Throws JsonError. A line without an id gets one from its text.
  [[nodiscard]] static TestCase parse(std::string_view line);
};

}  // namespace trawl::suite
