#pragma once

#include "lang/bpel/run/configuration.hpp"
#include "lang/bpel/run/influence.hpp"
#include "lang/bpel/text/reader.hpp"

namespace trawl::bpel {

/// The values that are tried where a process leaves one open.
class Domains {
 public:
  struct Leaf {
    std::string name;
    std::string type;  ///< the built-in one, if it is known
    std::vector<std::string> values;
    std::uint32_t remark = nothing;  ///< an index into remarks(), if it has several values
  };
  /// One part as XML, with a gap for each leaf.
  struct Form {
    std::string text;
    std::vector<Leaf> leaves;
  };
  static constexpr char gap = '\1';
  using Chosen = std::map<std::string, std::vector<std::string>>;

  /// `chosen` has the user's values, by the name of a variable, part or element. Throws InputError.
  Domains(const Project& project, const Influence& influence, const Chosen& chosen);

  [[nodiscard]] const Form& form(std::size_t process, VariableId variable, const std::string& part) const {
    return forms_.at({process, variable, part});
  }
  /// For the user, the values of each leaf.
  [[nodiscard]] const std::vector<std::string>& remarks() const noexcept { return remarks_; }

 private:
  void fill(Leaf& leaf, const std::string& owner, bool varies, const Influence& influence,
            const Chosen& chosen);

  std::map<std::tuple<std::size_t, VariableId, std::string>, Form> forms_;
  std::vector<std::string> remarks_;
};

/// The name of the element that holds a part's value.
[[nodiscard]] QualifiedName root_name(const Part& part);

}  // namespace trawl::bpel
