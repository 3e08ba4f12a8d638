#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/audit/event_pattern.hpp"
#include "model/abstraction/classes.hpp"
#include "model/specification.hpp"

namespace trawl::audit {

inline constexpr std::size_t largest_audit_file = std::size_t{1} << 20;
inline constexpr std::size_t most_declarations = 1000;
inline constexpr std::size_t most_class_ranges = 1000;
inline constexpr std::size_t most_abstract_variables = 64;
inline constexpr std::uint32_t most_open_requests = 1'000'000;
inline constexpr std::uint32_t usual_open_requests = 16;

/// An expression, which the model's language reads.
struct Expression {
  std::string text;
  Diagnostic origin;

  /// For Specification::named_atom().
  [[nodiscard]] std::string atom_name() const;
};

struct Start {
  EventPattern pattern;
  std::optional<Expression> when;
  Diagnostic origin;
};

struct Pair {
  std::string name;
  EventPattern request;
  EventPattern response;
  /// The capture groups that tie a response to its request. 0 unless both patterns have some.
  std::size_t groups = 0;
  /// How many open requests are counted, if the file says.
  std::optional<std::uint32_t> upto;
  /// A request that comes while one is open is the same request again.
  bool repeated = false;
  bool or_timeout = false;
  bool loose = false;
  Diagnostic origin;
};

/// Lines that need not be reachable.
struct Exemption {
  std::string file;
  abstraction::ValueRange lines;
  Diagnostic origin;
};

/// The declarations of an audit file. Each `origin` has a place and that line's text, but no message.
struct AuditFile {
  std::optional<Start> start;
  std::vector<Exemption> exemptions;
  std::vector<Expression> preconditions;
  std::vector<Pair> pairs;
  std::optional<Expression> final;
  std::vector<Expression> invariants;
  abstraction::Partition partition;

  /// The expressions, for ReadOptions::outside. The invariants' names are numbered from `first_invariant`.
  [[nodiscard]] std::vector<OutsideText> outside_texts(std::size_t first_invariant) const;
};

/// Throws InputError.
[[nodiscard]] AuditFile parse_audit_file(const std::string& name, std::string text);

/// A message at a declaration.
[[nodiscard]] inline Diagnostic remark_at(const Diagnostic& origin, std::string message,
                                          std::string hint = {}) {
  return {origin.place, std::move(message), origin.source_line, std::move(hint)};
}

}  // namespace trawl::audit
