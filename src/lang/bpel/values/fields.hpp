// The fields of open values, and the tests that the processes put them to.

#pragma once

#include <set>

#include "lang/bpel/values/writes.hpp"

namespace trawl::bpel {

/// The text of one node of an inlet's shape, or how often that node occurs.
struct Field {
  std::size_t inlet = 0;
  std::size_t node = 0;
  bool is_count = false;
  bool is_assumed = false;  ///< no schema describes it
  bool repeats = false;     ///< two of its values may meet in one instance
  /// Instances are told apart by it.
  bool tells_instances = false;
  /// Set if it reaches a decision there by a way that is not followed, so that any two values may differ.
  std::optional<Place> exposed_at;
  bool is_text_exposed = false;   ///< so may two texts of one number
  std::set<std::string> hints;    ///< constants that it may meet on such a way
  std::set<std::string> holders;  ///< the places that can keep a value of it at one time
};

/// The values that an expression may have. A read in a term stands for the text of the field of that index.
struct Terms {
  std::map<std::string, XPathTree> known;  ///< by their text
  bool has_others = false;
  std::set<std::size_t> other_fields;  ///< those that the others depend on
  std::set<std::size_t> other_texts;   ///< those of them whose spelling may matter too

  void add(XPathTree term);
  void add(const Terms& more);
  /// `as_number` says that only the number matters which the term is read as.
  void add_other(const XPathTree& term, bool as_number = false);
  /// All that it has become others.
  [[nodiscard]] Terms blurred(bool as_numbers = false) const;
  [[nodiscard]] Terms others() const { return {{}, has_others, other_fields, other_texts}; }
  [[nodiscard]] std::size_t size() const {
    return known.size() + other_fields.size() + other_texts.size() + (has_others ? 1 : 0);
  }
};

/// A term that is true or false, and on which a run depends.
struct Atom {
  XPathTree term;
  Place place;
};

/// Once for each time that it reads one.
[[nodiscard]] std::vector<std::size_t> fields_in(const XPathTree& term);
/// Adds the fields of which it may tell two spellings of one number apart.
void add_spelled_fields(const XPathTree& term, bool as_number, std::set<std::size_t>& fields);
/// Adds the texts of its constants.
void add_constants(const XPathTree& term, std::set<std::string>& constants);
/// The function or operator `head` of each combination of operands.
[[nodiscard]] Terms combined(const XPathTree& head, const std::vector<Terms>& operands);

/// The open values of some processes, and what is asked of them. It marks in the shapes which elements have
/// to be tried absent, or several times.
class Fields {
 public:
  explicit Fields(std::vector<Inlet>& inlets) : inlets_(inlets) {}

  /// What the demand finds at the end of a route into an inlet, for a decision at `place`.
  [[nodiscard]] Terms follow(std::size_t inlet, std::span<const Hop> route, Demand demand,
                             const Place& place);

  [[nodiscard]] SimpleType type_of(std::size_t field) const;
  /// As by normalize-space(), which is left out where it changes nothing.
  [[nodiscard]] Terms collapsed(const Terms& texts) const;

  std::vector<Field> all;
  std::map<std::string, Atom> atoms;
  /// The nodes of shapes whose forms are only sampled, by inlet and node.
  std::map<std::pair<std::size_t, std::size_t>, Place> sampled;
  /// A shape has gained a node, so what was followed before may be out of date.
  bool has_grown = false;

 private:
  struct Walk {
    std::size_t inlet;
    Demand demand;
    const Place& place;
    Terms found;
  };
  /// Whether an element above may occur several times, and whether a position has picked one of those.
  enum class Above : std::uint8_t { single, picked, many };

  void walk(Walk& walk, std::size_t element, std::span<const Hop> route, Above above);
  Above vary(Walk& walk, std::size_t index, const Hop& hop, Above above);
  void arrive(Walk& walk, std::size_t element, Above above);
  void take_whole(Walk& walk, std::size_t index, const std::string& wanted);
  XPathTree read_of(const Walk& walk, std::size_t node, bool is_count, Above above);
  void sample(const Walk& walk, std::size_t node) { sampled.try_emplace({walk.inlet, node}, walk.place); }

  std::vector<Inlet>& inlets_;
  std::map<std::tuple<std::size_t, std::size_t, bool>, std::size_t> indices_;
};

}  // namespace trawl::bpel
