// Fields that share atoms form a group. A class is one way for the atoms of a group to be true and false, and
// a run cannot tell the values of one class apart. Classes are first sought among the constants and their
// neighbours. Where that is not known to find them all, a solver is asked for another until there is none.
// Each is evaluated as a run would, so the solver is trusted only when it says that nothing is left.

#include "lang/bpel/values/classes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/xml/path.hpp"
#include "lang/bpel/text/xpath_tree.hpp"
#include "lang/bpel/values/class_finder.hpp"
#include "lang/bpel/values/spelling.hpp"

namespace trawl::bpel {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t most_evaluations = 200'000, most_classes = 400, most_misses = 20, most_identities = 8;

void add_new(Texts& texts, const std::string& text) {
  if (std::ranges::count(texts, text) == 0) texts.push_back(text);
}

/// The operand, if all that is done to it is to convert it. A text is more than one number to typed().
const XPathTree& unconverted(const XPathTree& term, const SimpleType& type) {
  const XPathTree& operand = term.operands.empty() ? term : term.operands[0];
  const bool converts =
      term.text == "number" || term.text == "string" || (term.text == typed_function && type.is_number());
  return term.kind == XPathTree::Kind::call && converts && operand.kind == XPathTree::Kind::read ? operand
                                                                                                 : term;
}

bool compares_with_constant(const XPathTree& atom, const SimpleType& type) {
  return is_comparison(atom) && fields_in(atom).size() == 1 &&
         std::ranges::all_of(atom.operands, [&type](const XPathTree& one) {
           return unconverted(one, type).kind <= XPathTree::Kind::read;
         });
}

/// A text of each list. The first list changes fastest as the number grows.
Texts combination(const std::vector<Texts>& lists, std::size_t number) {
  Texts values;
  for (const Texts& list : lists) {
    values.push_back(list[number % list.size()]);
    number /= list.size();
  }
  return values;
}

bool is_equality_of_texts(const XPathTree& atom) {
  return (atom.text == "=" || atom.text == "!=") &&
         std::ranges::all_of(atom.operands, [](const XPathTree& one) {
           return one.kind == XPathTree::Kind::string || one.kind == XPathTree::Kind::read;
         });
}

bool does_arithmetic(const XPathTree& term) {
  return (term.kind == XPathTree::Kind::operation && term.text != "=" && term.text != "!=") ||
         std::ranges::any_of(term.operands, does_arithmetic);
}

/// A value on each side of each constant, and between any two.
Texts near_constants(const SimpleType& type, const std::set<std::string>& constants) {
  std::set<double> numbers, near;
  for (const std::string& text : constants)
    if (const double number = xml::number_value(text); !std::isnan(number)) numbers.insert(number);
  for (auto at = numbers.begin(); at != numbers.end(); ++at) {
    near.insert({std::ceil(*at) - 1, *at, std::floor(*at) + 1});
    if (std::abs(*at) >= 0x1p53)
      near.insert({*at * 2, std::nextafter(*at, -HUGE_VAL), std::nextafter(*at, HUGE_VAL)});
    if (at != numbers.begin() && !type.is_integer()) near.insert(std::midpoint(*std::prev(at), *at));
  }
  Texts texts;
  // Whole numbers read best.
  for (const bool whole : {true, false})
    for (const double value : near)
      if ((value == std::floor(value)) == whole) texts.push_back(xml::number_text(value));
  texts.insert(type.is_number() ? texts.end() : texts.begin(), constants.begin(), constants.end());
  for (const double end : {type.least, type.most})
    if (std::isfinite(end)) texts.push_back(xml::number_text(end));
  texts.emplace_back("NaN");
  if (type.is_floating()) texts.insert(texts.end(), {"INF", "-INF"});
  return texts;
}

class Group {
 public:
  Group(const Fields& fields, std::vector<std::size_t> members, std::vector<const Atom*> atoms)
      : fields_(fields), members_(std::move(members)), atoms_(std::move(atoms)), chosen_(members_.size()) {
    for (const Atom* const atom : atoms_) {
      terms_.push_back(atom->term);
      add_constants(atom->term, constants_);
      add_spelled_fields(atom->term, false, spelled_);
    }
    for (const std::size_t field : members_) types_.push_back(type_of(field));
  }

  std::vector<Representatives> split(std::size_t instances, bool has_snapshots) {
    const bool relates_repeated = std::ranges::any_of(terms_, [this](const XPathTree& term) {
      const std::vector<std::size_t> read = fields_in(term);
      return read.size() > 1 && std::ranges::any_of(read, [this](std::size_t index) {
               return fields_.all[index].repeats || fields_.all[index].tells_instances;
             });
    });
    if (relates_repeated && name_identities(instances, has_snapshots)) return std::move(chosen_);
    for (std::size_t member = 0; member < members_.size(); ++member) {
      const std::optional<Place>& exposed = fields_.all[members_[member]].exposed_at;
      if (exposed || relates_repeated)
        try_all(member, exposed ? *exposed : atoms_[0]->place, relates_repeated);
    }
    const bool is_done = std::ranges::all_of(
        chosen_, [](const Representatives& one) { return !one.values.empty() && !one.sampled_for; });
    if ((is_done && !has_spelled_member()) || terms_.empty()) return std::move(chosen_);
    for (const XPathTree& term : terms_) texts_.push_back(xpath_text(term));
    if (!try_candidates() && !ask_solver())
      for (Representatives& one : chosen_) one.sampled_for = atoms_[0]->place;
    return std::move(chosen_);
  }

 private:
  SimpleType type_of(std::size_t index) const {
    SimpleType type = fields_.type_of(index);
    // Without a schema, what is ordered or added up is a number.
    const bool is_counted = std::ranges::any_of(terms_, [index](const XPathTree& term) {
      return does_arithmetic(term) && std::ranges::count(fields_in(term), index) != 0;
    });
    const bool meets_text = std::ranges::any_of(constants_, [](const std::string& text) {
      return !text.empty() && text != "NaN" && std::isnan(xml::number_value(text));
    });
    if (type.base.empty() && fields_.all[index].is_assumed && is_counted && !meets_text)
      type.base = "decimal";
    return type;
  }

  /// Values that are only tested for equality are interchangeable, so one for each place that can hold one is
  /// enough (Wolper 1986, data independence).
  bool name_identities(std::size_t instances, bool has_snapshots) {
    std::set<std::string> holders;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      const Field& field = fields_.all[members_[member]];
      if (field.exposed_at || types_[member] != types_[0] || (field.repeats && has_snapshots)) return false;
      if (field.repeats)
        holders.insert(field.holders.begin(), field.holders.end());
      else
        holders.insert(std::to_string(member));
    }
    const std::size_t needed = std::max<std::size_t>(holders.size() * instances, 2);
    Texts values = types_[0].ordinary_values(needed + constants_.size());
    std::erase_if(values, [this](const std::string& text) { return constants_.contains(text); });
    if (needed > most_identities || values.size() < needed || types_[0].is_partly_known ||
        !std::ranges::all_of(terms_, is_equality_of_texts))
      return false;
    values.resize(needed);
    for (const std::string& text : constants_)
      if (types_[0].allows(text)) values.push_back(text);
    for (Representatives& one : chosen_) one.values = values;
    return true;
  }

  void try_all(std::size_t member, const Place& place, bool is_related) {
    const SimpleType& type = types_[member];
    Representatives& chosen = chosen_[member];
    const Field& field = fields_.all[members_[member]];
    if (const std::optional<Texts> all = type.all_values()) {
      chosen.values = *all;
      if ((field.is_text_exposed && type.has_many_spellings()) || (is_related && is_spelled(member))) {
        chosen.sampled_for = place;
        for (const std::string& text : all->empty() ? Texts() : spellings(member, all->front()))
          add_new(chosen.values, text);
      }
      // The other fields need their classes for each of these.
      for (const std::string& text : *all) {
        const bool is_number = type.is_number() && std::isfinite(xml::number_value(text));
        terms_.push_back({XPathTree::Kind::operation,
                          "=",
                          {{XPathTree::Kind::read, std::to_string(members_[member])},
                           {is_number ? XPathTree::Kind::number : XPathTree::Kind::string, text}}});
      }
      return;
    }
    constexpr std::size_t most_samples = 12;
    chosen = {type.ordinary_values(2), place};
    SimpleType middle = type;
    middle.most = middle.least = std::nan("");
    for (const std::string& text : near_constants(middle, field.hints))
      if (text != "NaN" && !text.ends_with("INF") && type.allows(text) && chosen.values.size() < most_samples)
        add_new(chosen.values, text);
  }

  /// Whether the atoms may tell two texts of one of its values apart.
  bool is_spelled(std::size_t member) const {
    return types_[member].has_many_spellings() && spelled_.contains(members_[member]);
  }

  bool has_spelled_member() const {
    for (std::size_t member = 0; member < members_.size(); ++member)
      if (is_spelled(member)) return true;
    return false;
  }

  /// The text, and others that mean the same, as far as the type allows them and the atoms may care.
  Texts spellings(std::size_t member, const std::string& text) const {
    const SimpleType& type = types_[member];
    const Field& field = fields_.all[members_[member]];
    Texts texts{text};
    if (spelled_.contains(members_[member]) || field.is_text_exposed || !type.allows(text)) {
      for (const std::string& other : other_spellings(text, constants_, members_.size()))
        add_new(texts, other);
      if (!type.is_number() && !field.is_assumed) texts.push_back(' ' + text);
    }
    std::erase_if(texts, [&type](const std::string& one) { return !type.allows(one); });
    return texts;
  }

  Texts candidates(std::size_t member) const {
    const SimpleType& type = types_[member];
    const std::optional<Texts> all = type.all_values();
    Texts texts = all.value_or(type.ordinary_values(members_.size() + 1 + constants_.size()));
    // An ordinary value must differ from the constants, which come later.
    if (!all && !type.is_number())
      std::erase_if(texts, [this](const std::string& text) { return constants_.contains(text); });
    if (!all) texts.resize(std::min(texts.size(), members_.size() + 1));
    const Texts near = near_constants(type, constants_);
    for (const std::string& text : near)
      if (type.allows(text) && (!all || constants_.contains(text))) add_new(texts, text);
    // Plain texts come first, as they read best.
    for (const std::string& text : all ? *all : near)
      if (all || constants_.contains(text) || members_.size() == 1)
        for (const std::string& other : spellings(member, text)) add_new(texts, other);
    for (const std::string& text : constants_)
      for (const std::string& other : spellings(member, xml::number_text(xml::number_value(text))))
        add_new(texts, other);
    return texts;
  }

  /// Whether the values belong to a class that had none. They then stand for it.
  bool offer(const Texts& values) {
    std::vector<bool> truths;
    const auto value_of = [&](std::string_view name) -> xml::PathValue {
      const auto member = std::ranges::lower_bound(members_, std::stoul(std::string(name.substr(1))));
      return values[static_cast<std::size_t>(member - members_.begin())];
    };
    for (const std::string& text : texts_) {
      try {
        truths.push_back(xml::evaluate(text, nullptr, {}, value_of).truth);
      } catch (const xml::PathError&) {
        truths.push_back(false);
      }
    }
    if (!classes_.insert(truths).second) return false;
    for (std::size_t member = 0; member < values.size(); ++member)
      add_new(chosen_[member].values, values[member]);
    return true;
  }

  /// Returns whether they are known to have found every class.
  bool try_candidates() {
    std::vector<Texts> lists;
    const std::size_t most = std::max<std::size_t>(most_evaluations / terms_.size(), 1);
    std::size_t combinations = 1;
    for (std::size_t member = 0; member < members_.size(); ++member)
      combinations = std::min(combinations * lists.emplace_back(candidates(member)).size(), most + 1);
    for (std::size_t number = 0; number < std::min(combinations, most) && classes_.size() < most_classes;
         ++number)
      offer(combination(lists, number));
    if (terms_.size() < 16 && classes_.size() == std::size_t{1} << terms_.size()) return true;
    if (combinations > most || classes_.size() == most_classes) return false;
    if (!has_spelled_member() &&
        std::ranges::all_of(types_, [](const SimpleType& type) { return type.all_values().has_value(); }))
      return true;
    return members_.size() == 1 && are_enough(types_[0], lists[0]);
  }

  bool are_enough(const SimpleType& type, const Texts& tried) const {
    const bool has_another = std::ranges::any_of(
        tried, [this](const std::string& text) { return !constants_.contains(text) && text != "NaN"; });
    const bool has_unlisted = type.has_many_spellings() && !type.is_number() && !type.enumeration.empty();
    if (!has_another || type.is_partly_known || has_unlisted) return false;
    const bool has_any_length = type.shortest == 0 && type.longest == SIZE_MAX;
    return std::ranges::all_of(terms_, is_equality_of_texts) ||
           (type.is_plain() && has_any_length && std::ranges::all_of(terms_, [&type](const XPathTree& term) {
              return compares_with_constant(term, type);
            }));
  }

  void offer_readings(const std::vector<Texts>& readings) {
    constexpr std::size_t most_readings = 1'000;
    std::vector<Texts> lists(members_.size());
    std::size_t combinations = 1;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      for (const std::string& reading : readings[member])
        for (const std::string& text : spellings(member, reading)) add_new(lists[member], text);
      combinations = std::min(combinations * lists[member].size(), most_readings);
    }
    for (std::size_t number = 0; number < combinations; ++number) offer(combination(lists, number));
  }

  bool ask_solver() {
    if (classes_.size() >= most_classes) return false;
    ClassFinder finder(members_, types_, terms_);
    for (const std::vector<bool>& truths : classes_) finder.exclude(truths);
    for (std::size_t misses = 0; misses < most_misses && classes_.size() < most_classes;) {
      const std::optional<std::vector<Texts>> proposals = finder.propose();
      if (!proposals) return false;
      if (proposals->empty()) return true;
      const std::set<std::vector<bool>> before = classes_;
      offer_readings(*proposals);
      for (const std::vector<bool>& truths : classes_)
        if (!before.contains(truths)) finder.exclude(truths);
      if (classes_.size() == before.size()) ++misses;
    }
    return false;
  }

  const Fields& fields_;
  std::vector<std::size_t> members_;
  std::vector<const Atom*> atoms_;
  std::vector<Representatives> chosen_;
  std::vector<SimpleType> types_;
  std::vector<XPathTree> terms_;
  Texts texts_;
  std::set<std::string> constants_;
  std::set<std::size_t> spelled_;  ///< the fields whose text the atoms look at
  std::set<std::vector<bool>> classes_;
};

}  // namespace

std::vector<Representatives> split_into_classes(const Fields& fields, std::size_t instances,
                                                bool has_snapshots) {
  std::vector<std::size_t> leaders(fields.all.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader = [&leaders](std::size_t field) {
    while (leaders[field] != field) field = leaders[field] = leaders[leaders[field]];
    return field;
  };
  for (const auto& [text, atom] : fields.atoms) {
    const std::vector<std::size_t> read = fields_in(atom.term);
    for (const std::size_t field : read) leaders[leader(field)] = leader(read[0]);
  }
  std::map<std::size_t, std::pair<std::vector<std::size_t>, std::vector<const Atom*>>> groups;
  for (std::size_t field = 0; field < leaders.size(); ++field) groups[leader(field)].first.push_back(field);
  for (const auto& [text, atom] : fields.atoms)
    groups[leader(fields_in(atom.term)[0])].second.push_back(&atom);

  std::vector<Representatives> all(fields.all.size());
  for (const auto& [first, group] : groups) {
    std::vector<Representatives> chosen =
        Group(fields, group.first, group.second).split(instances, has_snapshots);
    for (std::size_t member = 0; member < chosen.size(); ++member)
      all[group.first[member]] = std::move(chosen[member]);
  }
  return all;
}

}  // namespace trawl::bpel
