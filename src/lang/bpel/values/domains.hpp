#pragma once

#include "lang/bpel/values/writes.hpp"

namespace trawl::bpel {

/// The values that are tried where a process leaves one open: for each field, one of each class that the
/// processes and the properties can tell apart.
class Domains {
 public:
  /// The user's values, by the name of a variable, part or element.
  using Chosen = std::map<std::string, std::vector<std::string>>;

  /// The system must have all else. Throws InputError.
  Domains(const System& system, const Chosen& chosen);

  [[nodiscard]] const Inlet& inlet(const Inlet::Key& key) const { return inlets_[indices_.at(key)]; }
  /// For the user, what is tried of each node that varies.
  [[nodiscard]] const std::vector<std::string>& remarks() const noexcept { return remarks_; }
  /// The first of them that is about a mere sample. Empty if none is.
  [[nodiscard]] const std::string& first_sample() const noexcept { return first_sample_; }
  /// The largest magnitude of a number that is tried.
  [[nodiscard]] double largest_number() const noexcept { return largest_number_; }

 private:
  void impose(const System& system, const Chosen& chosen);
  void describe(const System& system, Inlet& inlet, std::size_t index,
                const std::optional<Place>& sampled_for);
  void add_remark(Shape::Node& node, const std::string& text);

  std::vector<Inlet> inlets_;
  std::map<Inlet::Key, std::size_t> indices_;
  std::vector<std::string> remarks_;
  std::map<std::string, std::uint32_t> remark_indices_;
  std::string first_sample_;
  double largest_number_ = 0;
};

}  // namespace trawl::bpel
