#include "lang/promela/promela.hpp"

#include <malloc.h>

#include "lang/promela/first_revision.hpp"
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

  [[nodiscard]] std::string atom_text(AtomId atom) const override { return lowered_.atom_texts.at(atom); }
  [[nodiscard]] std::string flaw_of_first_revision(const Request& request) const override {
    return promela::flaw_of_first_revision(*program_, request);
  }

  [[nodiscard]] std::optional<Property> property(const std::string& name) const override {
    const auto index = lowered_.property_indices.find(name);
    if (index == lowered_.property_indices.end()) return std::nullopt;
    return lowered_.properties[index->second];
  }

  [[nodiscard]] std::optional<AtomId> named_atom(const std::string& name) const override {
    const auto atom = lowered_.named_atoms.find(name);
    return atom == lowered_.named_atoms.end() ? std::nullopt : std::optional(atom->second);
  }

 private:
  Lowered lowered_;
  std::shared_ptr<const Program> program_;
};

Lowered lowered(const Sources& sources) {
  SourceMap map;
  for (const Sources::File& file : sources.files) map.add(file.name, file.text);
  // The tree points into the text, so the tokens are gone before the program is built.
  const syntax::Tree tree = parse(tokenize(sources.prepared, map), map, sources.options);
  return lower(tree, map, sources.options.allow_c);
}

std::unique_ptr<Specification> load(const Sources& sources) {
  auto specification = std::make_unique<PromelaSpecification>(lowered(sources));
  // The tree was many small blocks, which the allocator would keep, and which a search cannot use.
  malloc_trim(0);
  return specification;
}

}  // namespace

const Language& language() {
  static const Language promela{.name = "promela",
                                .extensions = {".pml"},
                                .read = preprocess,
                                .load = load,
                                .is_preprocessed = true,
                                .has_labels = false};
  return promela;
}

}  // namespace trawl::promela
