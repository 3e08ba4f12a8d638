#include "lang/bpel/run/shapes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/xpath.hpp"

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

std::string shape_key(const Variable& variable, const Part& part) {
  const std::string declared = part.element.local + part.type.local;
  return declared.empty() ? variable.type + '.' + part.name : declared;
}

}  // namespace

Shapes::Shapes(const Project& project) : definitions_(project.definitions) {
  for (const Process& process : project.processes) {
    for (const Link& link : process.links) learn(process, link.condition);
    for (const Activity& activity : process.activities) {
      for (const Expression& condition : activity.conditions) learn(process, condition);
      for (const Copy& copy : activity.copies) {
        learn(process, copy.expression);
        for (const Selection* const selection : {&copy.source, &copy.target}) learn(process, *selection);
      }
      for (const Payload* const payload : {&activity.sent, &activity.received})
        for (const Correlation& correlation : payload->correlations)
          for (const Selection& property : correlation.properties) learn(process, property);
    }
  }
}

void Shapes::learn(const Process& process, const Selection& selection,
                   const std::vector<QualifiedName>& further) {
  if (selection.variable == nothing) return;
  const Variable& variable = process.variables[selection.variable];
  const Part* const part = variable.find(selection.part);
  if (part == nullptr) return;
  Guess* at = &guesses_[shape_key(variable, *part)];
  for (const std::vector<QualifiedName>& steps : {plain_path(selection.query).steps, further})
    for (const QualifiedName& name : steps) at = &at->children[name];
  at->is_boolean = at->is_boolean || selection.is_boolean;
}

void Shapes::learn(const Process& process, const Expression& expression) {
  const std::vector<XPathToken>& tokens = expression.tokens;
  for (std::size_t index = 0; index < tokens.size(); ++index)
    if (tokens[index].kind == XPathToken::Kind::read)
      learn(process, expression.reads[std::stoul(tokens[index].text)],
            index + 1 < tokens.size() && tokens[index + 1].is("/") ? plain_path(expression, index + 2).steps
                                                                   : std::vector<QualifiedName>());
}

std::string Shapes::write(const QualifiedName& name, const Guess& guess, std::string_view outer_space,
                          std::vector<Domains::Leaf>& leaves) {
  std::string content;
  for (const auto& [child_name, child] : guess.children)
    content += write(child_name, child, name.space, leaves);
  if (content.empty()) {
    content = Domains::gap;
    leaves.push_back({name.local, guess.is_boolean ? "boolean" : ""});
  }
  return xml::wrapped(name, content, outer_space);
}

Domains::Form Shapes::of(const Variable& variable, const Part& part) const {
  const auto guess = guesses_.find(shape_key(variable, part));
  if (guess == guesses_.end() || guess->second.children.empty() ||
      definitions_.find("element", part.element) || definitions_.find("complexType", part.type))
    return Shaper(definitions_).shape(part, part.name.empty() ? variable.name : part.name);
  Domains::Form form;
  form.text = write(root_name(part), guess->second, {}, form.leaves);
  return form;
}

}  // namespace trawl::bpel
