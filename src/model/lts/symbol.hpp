#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trawl::iolts {

/// One step of a trace. It travels as the label of an Event, in a form whose bytes sort by label.
struct Symbol {
  enum class Kind : char {
    end = 'e',  ///< no step: a test may stop here. `detail` lists the goals that it meets
    input = 'i',
    output = 'o',
    quiet = 'q',    ///< quiescence; the label is "delta"
    observe = 'v',  ///< any allowed observation
    offer = 'x',    ///< of the exchange that the label names
  };

  std::string_view label;  ///< valid UTF-8 without NUL
  Kind kind = Kind::output;
  std::string_view snapshot;  ///< a JSON object, or empty
  /// JSON members that follow from the trace so far, and so are no part of its identity: `"alt":["a"]`.
  std::string_view detail;
  std::uint32_t actor = 0;

  [[nodiscard]] std::string encode() const;
  /// The result points into `bytes`.
  [[nodiscard]] static Symbol decode(std::string_view bytes);
  /// The start of encode() that holds label, kind and snapshot.
  [[nodiscard]] static std::string_view identity(std::string_view bytes);

  [[nodiscard]] bool is_observation() const noexcept { return kind == Kind::output || kind == Kind::quiet; }
  /// "?a", "!x" or "delta".
  [[nodiscard]] std::string display() const;
};

inline constexpr std::string_view delta_label = "delta";

}  // namespace trawl::iolts
