#pragma once

#include <string>
#include <string_view>

namespace trawl::testrun {

/// Plays the program under test, behind the adapter protocol.
class Player {
 public:
  virtual ~Player() = default;

  /// The reply to one line of the protocol.
  [[nodiscard]] virtual std::string answer(std::string_view request) = 0;
  [[nodiscard]] virtual bool has_quit() const noexcept = 0;
};

}  // namespace trawl::testrun
