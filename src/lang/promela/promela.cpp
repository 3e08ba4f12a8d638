#include "lang/promela/promela.hpp"

#include "lang/promela/lower/lower.hpp"
#include "lang/promela/promela_model.hpp"
#include "lang/promela/text/parse.hpp"
#include "lang/promela/text/preprocess.hpp"
#include "lang/promela/text/tokens.hpp"

namespace trawl::promela {
namespace {

class PromelaSpecification final : public Specification {
 public:
  explicit PromelaSpecification(Lowered lowered)
      : lowered_(std::move(lowered)),
        program_(std::make_shared<const Program>(std::move(lowered_.program))) {}

  [[nodiscard]] std::unique_ptr<Model> build(const Request& request) const override {
    return make_model(program_, request);
  }
  [[nodiscard]] std::vector<Property> properties() const override { return lowered_.properties; }
  [[nodiscard]] std::vector<std::string> atoms() const override { return lowered_.atom_texts; }
  [[nodiscard]] std::vector<Diagnostic> warnings() const override { return lowered_.warnings; }

  [[nodiscard]] std::optional<AtomId> named_atom(const std::string& name) const override {
    const auto atom = lowered_.named_atoms.find(name);
    return atom == lowered_.named_atoms.end() ? std::nullopt : std::optional(atom->second);
  }

 private:
  Lowered lowered_;
  std::shared_ptr<const Program> program_;
};

std::unique_ptr<Specification> load(const Sources& sources) {
  SourceMap map;
  for (const Sources::File& file : sources.files) map.add(file.name, file.text);
  const std::vector<Token> tokens = tokenize(sources.prepared, map);
  return std::make_unique<PromelaSpecification>(
      lower(parse(tokens, map, sources.options), map, sources.options.allow_c));
}

}  // namespace

const Language& language() {
  static const Language promela{"promela", {".pml"}, preprocess, load, {}, true};
  return promela;
}

}  // namespace trawl::promela
