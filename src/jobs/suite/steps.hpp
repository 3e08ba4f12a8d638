#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/lts/configurations.hpp"

/// Writes tests as lines of a suite. A trace is a list of encoded iolts::Symbols.
namespace trawl::suite {

/// A hash of a trace, or a sum of such hashes.
struct TestId {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// `identities` is Symbol::identity() of each step, one after the other.
  [[nodiscard]] static TestId of(std::string_view identities, std::optional<std::uint32_t> loop = {});
  /// The same for identities that `next` gives piece by piece, until a piece is empty.
  [[nodiscard]] static TestId of_pieces(const std::function<std::string_view()>& next,
                                        std::optional<std::uint32_t> loop);
  [[nodiscard]] std::string text() const;

  TestId& operator+=(TestId other) noexcept {
    low += other.low;
    high += other.high + (low < other.low ? 1 : 0);
    return *this;
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated comparison with 0 for a pointer's
  friend auto operator<=>(const TestId&, const TestId&) = default;
};

/// The step as a JSON object.
[[nodiscard]] std::string step_json(const iolts::Symbol& symbol);

/// Symbol::detail for `taken`, one of the `steps` of a set with quiescence: what else the model may do.
[[nodiscard]] std::string alternatives(const iolts::Configurations& configurations,
                                       std::span<const iolts::Configurations::Step> steps,
                                       const iolts::Symbol& taken);
/// Symbol::detail where the alternatives are not known.
inline constexpr std::string_view unknown_alternatives = R"("alt_unknown":true)";

/// Symbol::detail for any step of an ioco test from the set with these `steps`: its observations and values.
[[nodiscard]] std::string allowance(const iolts::Configurations& configurations,
                                    std::span<const iolts::Configurations::Step> steps,
                                    iolts::Relation relation);
/// The observation that closes a test, as a step from the set with these `steps`. It shows an output too
/// many.
[[nodiscard]] std::string closing_step(const iolts::Configurations& configurations,
                                       std::span<const iolts::Configurations::Step> steps,
                                       std::optional<iolts::Relation> relation);
/// That where the model has stopped, and where it is not known what it can do.
inline constexpr std::string_view closing_silence = R"({"quiet":true})";
inline constexpr std::string_view closing_unknown = R"({"quiet":true,"alt_unknown":true})";
/// Symbol::detail for an offer.
[[nodiscard]] std::string offered_change(const iolts::System& system, const iolts::Exchange& exchange);

// A test's line is begin_test(), its goals with commas between them, begin_steps(), step_json() of each step
// with a comma after it, and end_test(). The JSON texts may be empty.

void begin_test(std::string& out, TestId id);
/// `members` are any others.
void begin_steps(std::string& out, std::string_view init, std::string_view members,
                 std::optional<std::uint32_t> loop);
/// `out` ends with the last step's comma. `then` is closing_step().
void end_test(std::string& out, std::string_view then);

}  // namespace trawl::suite
