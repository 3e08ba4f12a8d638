#include "lang/iolts/languages.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "lang/iolts/expression_parser.hpp"
#include "lang/iolts/mealy_reader.hpp"
#include "model/property_set.hpp"

namespace trawl::iolts {
namespace {

/// Programs write `.aut` files, and far longer ones than any text of a person's.
constexpr std::size_t largest_aut_file = std::size_t{1} << 31;

class AutomatonSpecification : public Specification {
 public:
  AutomatonSpecification(Automaton read, const std::vector<OutsideText>& outside)
      : automaton_(std::make_shared<const Automaton>(std::move(read))) {
    for (const OutsideText& text : outside) add(text);
  }

  std::unique_ptr<Model> build(const Request& request) const override {
    if (!request.variables.empty() || !request.events.channels.empty() || !request.events.changes.empty())
      throw InputError(fmt::format("{} has no channels or variables to observe", automaton_->file),
                       "its labels are its events");
    std::vector<Expression> conditions;
    for (const AtomId atom : request.atoms) conditions.push_back(atoms_.conditions.at(atom));
    return make_model(automaton_, std::move(conditions), request.coverage);
  }

  std::vector<Property> properties() const override { return properties_; }
  std::vector<std::string> atoms() const override { return atoms_.texts; }
  std::optional<AtomId> named_atom(const std::string& name) const override {
    const auto found = named_.find(name);
    return found == named_.end() ? std::nullopt : std::optional(found->second);
  }
  std::shared_ptr<const Automaton> explicit_automaton() const override { return automaton_; }

 private:
  void add(const OutsideText& outside) {
    if (outside.is_passed_over()) return;
    Property property = read_outside(
        outside, lexer_rules(),
        [&](TokenCursor& cursor) { return parse_formula(cursor, *automaton_, atoms_); },
        [&](TokenCursor& cursor) { return named_[outside.name] = parse_atom(cursor, *automaton_, atoms_); });
    if (outside.kind != OutsideText::Kind::condition) properties_.push_back(std::move(property));
  }

  std::shared_ptr<const Automaton> automaton_;
  Atoms atoms_;
  std::map<std::string, AtomId> named_;
  std::vector<Property> properties_;
};

Sources read_aut_file(const ReadOptions& options) {
  if (options.paths.size() != 1) throw InputError("an .aut model is one file");
  const std::string& path = options.paths.front();
  Sources sources{.options = options};
  sources.files.push_back({path, read_text_file(path, largest_aut_file)});
  return sources;
}

}  // namespace

const Language& aut_language() {
  static const Language language{
      "aut", {".aut"}, read_aut_file, [](const Sources& sources) -> std::unique_ptr<Specification> {
        const Sources::File& file = sources.files.front();
        return std::make_unique<AutomatonSpecification>(read_aut(file.name, file.text),
                                                        sources.options.outside);
      }};
  return language;
}

const Language& uio_language() {
  static const Language language{
      "uio", {".uio"}, read_single_file, [](const Sources& sources) -> std::unique_ptr<Specification> {
        const Sources::File& file = sources.files.front();
        return std::make_unique<AutomatonSpecification>(read_uio(file.name, file.text),
                                                        sources.options.outside);
      }};
  return language;
}

const Language& mealy_language() {
  static const Language language{
      "dot", {".dot", ".gv"}, read_single_file, [](const Sources& sources) -> std::unique_ptr<Specification> {
        const Sources::File& file = sources.files.front();
        return std::make_unique<AutomatonSpecification>(read_mealy(file.name, file.text),
                                                        sources.options.outside);
      }};
  return language;
}

}  // namespace trawl::iolts
