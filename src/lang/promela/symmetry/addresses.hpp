#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "lang/promela/ir/program.hpp"

// The lowered form has byte offsets where the text had fields and subscripts. This finds those again.
namespace trawl::promela::symmetry {

/// An array of at least two elements, somewhere in a variable.
struct Dimension {
  std::uint32_t length = 0;
  std::uint32_t stride = 0;
};

/// The scalars of a variable that differ only in their subscripts, such as all `cache[i].data`.
struct Field {
  Id variable = none;
  std::uint32_t offset = 0;  ///< of the first of them, in the variable
  Scalar scalar;
  std::vector<Id> dimensions;
};

struct Address {
  struct Subscript {
    const Expr* expr = nullptr;  ///< null for a constant
    std::int32_t constant = 0;
  };
  Id field = none;
  std::vector<Subscript> subscripts;  ///< by Field::dimensions
  /// Subscripts of arrays of one element, which are zero or fail.
  std::vector<const Expr*> zeros;
};

class Addresses {
 public:
  explicit Addresses(const Program& program) : program_(program) {}

  /// Of a load or remote load. Throws Obstacle if its offset has an unknown form.
  [[nodiscard]] Address of(const Expr& load);

  [[nodiscard]] const Field& field(Id id) const { return fields_[id]; }
  [[nodiscard]] const Dimension& dimension(Id id) const { return dimensions_[id]; }

  /// Calls `visit(subscripts, offset in the variable)` for each scalar of the field.
  void for_each_element(
      Id id, const std::function<void(const std::vector<std::int32_t>&, std::uint32_t)>& visit) const;

 private:
  const Program& program_;
  std::vector<Field> fields_;
  std::vector<Dimension> dimensions_;
  std::map<std::pair<Id, std::uint32_t>, Id> field_ids_;
  std::map<std::tuple<Id, std::uint32_t, std::uint32_t>, Id> dimension_ids_;
};

/// An element of a declared array of channels, as constant propagation leaves it.
struct ChannelElement {
  const Expr* first = nullptr;  ///< a constant, or Op::own_channel
  const Expr* subscript = nullptr;
  std::int32_t length = 0;
};

[[nodiscard]] std::optional<ChannelElement> as_channel_element(const Program& program, const Expr& expr);

/// An expression as `*base + offset`.
struct Shifted {
  const Expr* base = nullptr;
  std::int64_t offset = 0;
};

[[nodiscard]] Shifted as_shifted(const Expr& expr);

/// False only if the node never has a run-time error when its operands have none.
[[nodiscard]] bool can_fail_itself(const Program& program, const Expr& node);

}  // namespace trawl::promela::symmetry
