#pragma once

#include <bitset>
#include <map>

#include "lang/promela/symmetry/addresses.hpp"

namespace trawl::promela::symmetry {

/// Which declarations of channels an expression may name, in any reachable state.
class ChannelFlow {
 public:
  ChannelFlow(const Program& program, Addresses& addresses);

  /// Declarations are numbered: the global ones, then those of each proctype.
  [[nodiscard]] Id declaration(Id proctype, std::uint32_t index) const {
    return (proctype == none ? 0 : first_local_[proctype]) + index;
  }
  [[nodiscard]] const ChannelType& type(Id declaration) const { return *types_[declaration]; }
  [[nodiscard]] std::vector<Id> named_by(const Expr& channel, Id proctype);

 private:
  /// Declarations from the last bit on share it.
  using Channels = std::bitset<256>;

  [[nodiscard]] static Channels range(std::size_t first, std::size_t count);
  [[nodiscard]] std::optional<Channels> named_directly(const Expr& expr, Id proctype) const;
  [[nodiscard]] Channels held_by(const Expr& expr, Id proctype);
  [[nodiscard]] std::vector<Id> list(const Channels& channels) const;
  void solve();
  void follow(const Step& step);
  void assign(const Expr& target, const Channels& channels);
  void widen(Channels& known, Scalar scalar, Channels more);

  const Program& program_;
  Addresses& addresses_;
  std::vector<const ChannelType*> types_;
  std::vector<Id> first_local_;  ///< by proctype
  Channels locals_;
  bool is_solved_ = false;
  bool has_grown_ = false;
  bool gave_up_ = false;
  std::map<Id, Channels> in_fields_;
  std::map<std::pair<Id, std::size_t>, Channels> in_messages_;
};

}  // namespace trawl::promela::symmetry
