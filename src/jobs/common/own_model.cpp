#include "jobs/common/own_model.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <optional>
#include <set>

#include "base/files.hpp"
#include "jobs/common/stored.hpp"
#include "model/guarded_model.hpp"
#include "model/property_set.hpp"
#include "model/quotient.hpp"
#include "model/wrapper.hpp"

namespace trawl {
namespace {

std::optional<OwnModel>& adopted_model() {
  static std::optional<OwnModel> model;
  return model;
}

class GivenParameters final : public Parameters {
 public:
  explicit GivenParameters(const std::vector<std::string>& defines) {
    for (const std::string& define : defines) {
      const std::size_t equals = define.find('=');
      values_[define.substr(0, equals)] = equals == std::string::npos ? "1" : define.substr(equals + 1);
    }
  }

  std::string text(const std::string& name, const std::string& by_default) override {
    asked_.insert(name);
    const auto found = values_.find(name);
    return found == values_.end() ? by_default : found->second;
  }

  std::int64_t number(const std::string& name, std::int64_t by_default, std::int64_t least,
                      std::int64_t most) override {
    const std::string written = text(name, std::to_string(by_default));
    const char* const end = written.data() + written.size();
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(written.data(), end, value);
    if (error != std::errc() || stop != end || value < least || value > most)
      throw InputError(fmt::format("-D {}: '{}' is no number from {} to {}", name, written, least, most));
    return value;
  }

  void refuse_unasked() const {
    for (const auto& [name, value] : values_)
      if (!asked_.contains(name))
        throw InputError(fmt::format("the model has no parameter '{}'", name),
                         spelling_hint(name, {asked_.begin(), asked_.end()}));
  }

 private:
  std::map<std::string, std::string> values_;
  std::set<std::string> asked_;
};

struct Defined {
  Definition definition;
  PropertySet properties;
};

/// Adds the conditions to the user's model, which knows nothing of a Request.
class ConditionedModel final : public WrappingModel {
 public:
  ConditionedModel(std::shared_ptr<const Defined> defined, std::vector<AtomId> atoms)
      : WrappingModel(defined->definition.model), defined_(std::move(defined)), atoms_(std::move(atoms)) {}

  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Evaluator>(*this); }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes = inner().notes();
    if (forgoes_symmetry) notes.emplace_back(symmetry_under_fairness);
    return notes;
  }

  bool forgoes_symmetry = false;

 private:
  class Evaluator final : public WrappingStepper {
   public:
    explicit Evaluator(const ConditionedModel& model)
        : WrappingStepper(model.inner().stepper()), model_(model) {}

    // The user's answer is about the model's own marks, and need not fit a formula that is checked on it.
    bool may_recur(StateView /*state*/) override { return true; }

    bool evaluate(StateView state, std::span<std::uint64_t> values) override {
      const std::vector<Condition>& conditions = model_.defined_->definition.conditions;
      const auto leaf_holds = [&conditions, &state](std::uint32_t leaf) {
        return conditions[leaf].holds(state);
      };
      std::ranges::fill(values, 0);
      try {
        for (std::size_t i = 0; i < model_.atoms_.size(); ++i)
          if (model_.defined_->properties.holds(model_.atoms_[i], leaf_holds))
            values[i / 64] |= std::uint64_t{1} << i % 64;
      } catch (const std::bad_alloc&) {
        throw;
      } catch (const std::exception&) {
        return false;
      }
      return true;
    }

   private:
    const ConditionedModel& model_;
  };

  std::shared_ptr<const Defined> defined_;
  std::vector<AtomId> atoms_;
};

class OwnSpecification final : public Specification {
 public:
  explicit OwnSpecification(const ReadOptions& options) {
    GivenParameters parameters(options.defines);
    defined_->definition = own_model()->define(parameters);
    parameters.refuse_unasked();
    Definition& definition = defined_->definition;
    definition.model = with_exceptions_as_errors(definition.model);
    definition.conditions.insert(definition.conditions.end(), definition.invariants.begin(),
                                 definition.invariants.end());

    std::vector<std::string_view> names;
    for (const Condition& condition : defined_->definition.conditions) names.push_back(condition.name);
    const auto read_condition = [&](TokenCursor& cursor) {
      const Token& name = cursor.expect(Token::Kind::name, "a condition's name");
      const auto found = std::ranges::find(names, name.text);
      if (found == names.end())
        cursor.fail(name, fmt::format("the model has no condition '{}'", name.text),
                    spelling_hint(name.text, names));
      return static_cast<std::uint32_t>(found - names.begin());
    };
    for (const Condition& invariant : definition.invariants)
      add_invariant(invariant.name, names, read_condition);
    for (const OutsideText& text : options.outside)
      defined_->properties.add(text, {.symbols = PropertySet::symbols()}, read_condition);
  }

  std::unique_ptr<Model> build(const Request& request) const override {
    if (!request.variables.empty() || !request.events.channels.empty() || !request.events.changes.empty())
      throw InputError(own_model()->name + " has no channels or variables to observe",
                       "its labels are its events");
    auto model = std::make_unique<ConditionedModel>(defined_, request.atoms);
    const auto& representative = defined_->definition.representative;
    if (!representative || !request.symmetry) return model;
    if (!request.actors) return quotient_model(std::move(model), representative);
    model->forgoes_symmetry = true;
    return model;
  }

  std::vector<Property> properties() const override { return defined_->properties.properties(); }
  std::vector<std::string> atoms() const override { return defined_->properties.atoms(); }
  std::optional<AtomId> named_atom(const std::string& name) const override {
    return defined_->properties.named_atom(name);
  }

 private:
  void add_invariant(const std::string& name, const std::vector<std::string_view>& names,
                     const PropertySet::LeafReader& read_condition) {
    if (std::ranges::count(names, name) > 1)
      throw InputError(fmt::format("the model has two conditions or invariants '{}'", name));
    PropertySet& properties = defined_->properties;
    const std::string atom = "@invariant " + name;
    properties.add({OutsideText::Kind::condition, atom, name, "<the name of an invariant>"}, {},
                   read_condition);
    properties.add({.kind = Property::Kind::invariant,
                    .name = name,
                    .text = name,
                    .formula = logic::apply(logic::Op::always, logic::atom(*properties.named_atom(atom)))});
  }

  std::shared_ptr<Defined> defined_ = std::make_shared<Defined>();
};

/// The program stands for the model's text, so that a checkpoint of another build is refused.
Sources read_own_model(const ReadOptions& options) {
  Sources sources{.options = options, .prepared = content_key(read_file("/proc/self/exe", SIZE_MAX))};
  for (const std::string& define : options.defines) sources.prepared += '\n' + define;
  return sources;
}

}  // namespace

void adopt_own_model(OwnModel model) { adopted_model() = std::move(model); }

const OwnModel* own_model() { return adopted_model() ? &*adopted_model() : nullptr; }

const Language& own_language() {
  static const Language language{"c++",
                                 {},
                                 read_own_model,
                                 [](const Sources& sources) -> std::unique_ptr<Specification> {
                                   return std::make_unique<OwnSpecification>(sources.options);
                                 },
                                 {},
                                 true};
  return language;
}

std::string program_name() { return own_model() != nullptr ? own_model()->program : "trawl"; }

std::vector<std::string> command_on_model(const std::string& command, const std::string& path) {
  if (own_model() != nullptr) return {program_name(), command};
  return {program_name(), command, path};
}

}  // namespace trawl
