#include "lang/bpel/run/domains.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace trawl::bpel {
namespace {

/// Writes one instance of a schema's type: each element once, and of a choice the first.
class Shaper {
 public:
  explicit Shaper(const Definitions& definitions) : definitions_(definitions) {}

  Domains::Form shape(const Part& part, const std::string& leaf_name) {
    const std::optional<xml::Element> declared = definitions_.find("element", part.element);
    form_.text = element(root_name(part), declared, part.type, {});
    if (form_.leaves.size() == 1 && form_.text.find("><") == std::string::npos)
      form_.leaves[0].name = leaf_name;
    return std::move(form_);
  }

 private:
  static constexpr std::size_t most_nodes = 2'000, deepest = 100;

  /// The gaps are filled in the order of the text, where attributes come first.
  struct Content {
    std::string name;
    std::string space;
    std::string attributes;
    std::string children;
    std::size_t first_child_leaf = 0;
  };

  Domains::Leaf leaf(std::string name, std::optional<xml::Element> declared,
                     const QualifiedName& type) const {
    std::optional<xml::Element> simple = declared ? declared->child("simpleType") : std::nullopt;
    if (!simple) simple = definitions_.find("simpleType", type);
    const std::optional<xml::Element> restriction = simple ? simple->child("restriction") : std::nullopt;
    Domains::Leaf found{std::move(name),
                        definitions_.base_of(restriction ? name_in(*restriction, "base") : type)};
    if (restriction)
      for (const xml::Element value : restriction->children("enumeration"))
        found.values.push_back(value.required("value"));
    return found;
  }

  std::string element(const QualifiedName& name, std::optional<xml::Element> declared, QualifiedName type,
                      std::string_view outer_space) {
    if (declared) type = name_in(*declared, "type");
    std::optional<xml::Element> complex = declared ? declared->child("complexType") : std::nullopt;
    if (!complex) complex = definitions_.find("complexType", type);
    Content content{name.local, name.space, "", "", form_.leaves.size()};
    if (complex) {
      add_members(*complex, content);
    } else {
      form_.leaves.push_back(leaf(name.local, declared, type));
      content.children = Domains::gap;
    }
    return xml::wrapped(name, content.children, outer_space, content.attributes);
  }

  void add_element(xml::Element member, Content& content) {
    const QualifiedName reference = name_in(member, "ref");
    const std::optional<xml::Element> declared =
        reference.local.empty() ? member : definitions_.find("element", reference);
    if (!declared) return;
    xml::Element schema = *declared;
    while (schema.name() != "schema") schema = schema.parent().value();
    const bool is_qualified =
        !reference.local.empty() ||
        member.attribute("form").value_or(schema.attribute("elementFormDefault").value_or("")) == "qualified";
    content.children += element({is_qualified ? target_space(schema) : "", declared->required_name("name")},
                                declared, {}, content.space);
  }

  void add_members(xml::Element holder, Content& content) {
    if (std::ranges::count(open_, holder.node()) != 0 || open_.size() == deepest || ++nodes_ > most_nodes)
      return;
    open_.push_back(holder.node());
    if (holder.name() == "extension") {
      if (const std::optional<xml::Element> base =
              definitions_.find("complexType", name_in(holder, "base"))) {
        add_members(*base, content);
      } else {
        form_.leaves.push_back(leaf(content.name, {}, name_in(holder, "base")));
        content.children += Domains::gap;
      }
    }
    for (const xml::Element member : holder.children()) {
      if (member.name() == "annotation") continue;
      if (member.name() == "element") {
        add_element(member, content);
      } else if (member.name() == "attribute" && member.attribute("name")) {
        const std::string name = member.required_name("name");
        if (content.attributes.find(fmt::format(" {}=", name)) != std::string::npos) continue;
        content.attributes += fmt::format(" {}=\"{}\"", name, Domains::gap);
        form_.leaves.insert(form_.leaves.begin() + static_cast<std::ptrdiff_t>(content.first_child_leaf++),
                            leaf(name, member, name_in(member, "type")));
      } else {
        add_members(definitions_.find(std::string(member.name()), name_in(member, "ref")).value_or(member),
                    content);
      }
      if (holder.name() == "choice") break;
    }
    open_.pop_back();
  }

  const Definitions& definitions_;
  Domains::Form form_;
  std::vector<const void*> open_;
  std::size_t nodes_ = 0;
};

std::vector<std::string> usual_values(const std::string& type, const Influence& influence) {
  if (type == "boolean") return {"false", "true"};
  constexpr std::array numeric{"int", "integer", "long", "short", "byte", "decimal", "float", "double"};
  const bool is_natural =
      type.starts_with("unsigned") || type == "nonNegativeInteger" || type == "positiveInteger";
  const bool is_number = is_natural || type.ends_with("Integer") || std::ranges::count(numeric, type) != 0;
  std::set<double> near;
  for (const double constant : influence.numbers) near.insert({constant - 1, constant, constant + 1});
  if (is_natural) std::erase_if(near, [](double value) { return value < 0; });
  // Two values at least, so that two open ones can differ.
  if (is_number && near.size() < 2) near.insert({0, 1});
  std::vector<std::string> values;
  for (std::string fresh = "other"; !is_number && values.size() < (influence.strings.empty() ? 2 : 1);
       fresh += '2')
    if (!influence.strings.contains(fresh)) values.push_back(fresh);
  if (!is_number) values.insert(values.end(), influence.strings.begin(), influence.strings.end());
  for (const double value : near)
    if (const std::string text = fmt::format("{}", value + 0.0); std::ranges::count(values, text) == 0)
      values.push_back(text);
  // An untyped value that a condition tests bare is a flag.
  for (const char* const flag : {"false", "true"})
    if (type.empty() && std::ranges::count(values, flag) == 0) values.emplace_back(flag);
  return values;
}

}  // namespace

QualifiedName root_name(const Part& part) {
  return xml::is_name(part.element.local) ? part.element
                                          : QualifiedName{"", part.name.empty() ? "value" : part.name};
}

Domains::Domains(const Project& project, const Influence& influence, const Chosen& chosen) {
  std::set<std::string> leaf_names;
  for (std::size_t index = 0; index < project.processes.size(); ++index) {
    const Process& process = project.processes[index];
    for (VariableId id = 0; id < process.variables.size(); ++id) {
      const Variable& variable = process.variables[id];
      for (const Part& part : variable.parts) {
        Form& form = forms_[{index, id, part.name}] =
            Shaper(project.definitions).shape(part, part.name.empty() ? variable.name : part.name);
        const auto is_named = [&](const Leaf& leaf) { return influence.names.contains(leaf.name); };
        const bool names_some = std::ranges::any_of(form.leaves, is_named);
        for (Leaf& leaf : form.leaves) {
          leaf_names.insert(leaf.name);
          fill(leaf, variable.is_message ? variable.type : process.name,
               influence.matters(process, id, part.name) && (!names_some || is_named(leaf)), influence,
               chosen);
        }
      }
    }
  }
  for (const auto& [name, values] : chosen)
    if (!leaf_names.contains(name))
      throw InputError(fmt::format("--domain names '{}', which is no variable, part or element", name));
}

void Domains::fill(Leaf& leaf, const std::string& owner, bool varies, const Influence& influence,
                   const Chosen& chosen) {
  if (leaf.values.empty()) leaf.values = usual_values(leaf.type, influence);
  if (!varies) leaf.values.resize(1);
  if (const auto found = chosen.find(leaf.name); found != chosen.end()) leaf.values = found->second;
  if (!varies && leaf.values.size() == 1) return;
  const std::string remark =
      fmt::format("{} of {} takes the values {}", leaf.name, owner, fmt::join(leaf.values, ", "));
  leaf.remark = static_cast<std::uint32_t>(std::ranges::find(remarks_, remark) - remarks_.begin());
  if (leaf.remark == remarks_.size()) remarks_.push_back(remark);
}

}  // namespace trawl::bpel
