#include "lang/bpel/task/skeleton.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/markup.hpp"

namespace trawl::bpel {
namespace {

using tropos::Class;
using tropos::ClassId;
using Classes = std::set<ClassId>;

void add_mentioned(const tropos::Formula& formula, Classes& classes) {
  if (formula.op >= tropos::Formula::Op::forall) classes.insert(formula.range);
  for (const tropos::Formula& operand : formula.operands) add_mentioned(operand, classes);
}

Classes mentioned(const tropos::Formula& formula) {
  Classes classes;
  add_mentioned(formula, classes);
  return classes;
}

const char* schema_type(const tropos::Sort& sort) {
  return sort.kind == tropos::Sort::Kind::boolean   ? "xsd:boolean"
         : sort.kind == tropos::Sort::Kind::integer ? "xsd:int"
                                                    : "xsd:string";
}

class SkeletonWriter {
 public:
  SkeletonWriter(const tropos::Requirements& model, ClassId task, Version version)
      : model_(model), task_(task), is_second_(version == Version::second) {
    for (ClassId id = 0; id < model.classes.size(); ++id) {
      const Class& type = model.classes[id];
      if (type.kind != Class::Kind::message) continue;
      const ClassId sender = type.attributes[tropos::sender_attribute].sort.target;
      const ClassId receiver = type.attributes[tropos::receiver_attribute].sort.target;
      inboxes_[receiver].push_back(id);
      pairs_.insert(std::minmax(sender, receiver));
    }
  }

  std::string wsdl() const {
    std::string text = fmt::format(
        "{0}<definitions name=\"{1}\" targetNamespace=\"urn:{1}\" "
        "xmlns=\"http://schemas.xmlsoap.org/wsdl/\"\n"
        "    {2}\n    xmlns:plnk=\"{3}\">\n",
        declaration, name(task_), common_spaces(),
        is_second_ ? "http://docs.oasis-open.org/wsbpel/2.0/plnktype"
                   : "http://schemas.xmlsoap.org/ws/2003/05/partner-link/");
    std::string ports, services;
    for (const auto& [actor, messages] : inboxes_) {
      ports += fmt::format("  <portType name=\"{}PT\">\n", name(actor));
      services += fmt::format("  <service name=\"{}Service\"/>\n", name(actor));
      for (const ClassId id : messages) {
        text += fmt::format("  <message name=\"{}\">\n{}  </message>\n", name(id), declared("part", id));
        ports +=
            fmt::format("    <operation name=\"o{0}\"><input message=\"tns:{0}\"/></operation>\n", name(id));
      }
      ports += "  </portType>\n";
    }
    text += ports + services;
    for (const auto& [one, other] : pairs_) {
      text += fmt::format("  <plnk:partnerLinkType name=\"{}{}LT\">\n", name(one), name(other));
      for (const ClassId actor : Classes{one, other}) {
        if (!inboxes_.contains(actor)) continue;
        text +=
            is_second_
                ? fmt::format("    <plnk:role name=\"{0}\" portType=\"tns:{0}PT\"/>\n", name(actor))
                : fmt::format("    <plnk:role name=\"{0}\"><plnk:portType name=\"tns:{0}PT\"/></plnk:role>\n",
                              name(actor));
      }
      text += "  </plnk:partnerLinkType>\n";
    }
    return text + "</definitions>\n";
  }

  std::string process(const std::string& wsdl_file) const {
    std::string text =
        fmt::format("{0}<process name=\"{1}\" task=\"{1}\" targetNamespace=\"urn:{1}\"\n    {2}\n    {3}>\n",
                    declaration, name(task_),
                    is_second_ ? "xmlns=\"http://docs.oasis-open.org/wsbpel/2.0/process/executable\""
                               : "xmlns=\"http://schemas.xmlsoap.org/ws/2003/03/business-process/\"",
                    common_spaces());
    if (is_second_ && !wsdl_file.empty())
      text += fmt::format(
          "  <import namespace=\"urn:{}\" location=\"{}\" "
          "importType=\"http://schemas.xmlsoap.org/wsdl/\"/>\n",
          name(task_), markup_text(wsdl_file));
    text += "  <partnerLinks>\n" + partner_links() + "  </partnerLinks>\n  <variables>\n" +
            declared("variable", task_);
    for (const ClassId id : messages_below())
      text += fmt::format("    <variable name=\"v{0}\" messageType=\"tns:{0}\"/>\n", name(id));
    text += "  </variables>\n  <sequence>\n";
    const std::vector<ClassId> subtasks = ordered_subtasks();
    for (const ClassId id : subtasks)
      text += fmt::format(
          "    <empty name=\"Create{0}\" event=\"Create t: {0} (t.super = self)\"/>\n"
          "    <empty name=\"{0}\"/> <!-- the work of {0} goes here -->\n"
          "    <empty name=\"Fulfill{0}\" event=\"Fulfill t: {0} (t.super = self)\"/>\n",
          name(id));
    if (subtasks.empty()) text += fmt::format("    <empty name=\"{}\"/>\n", name(task_));
    return text + "  </sequence>\n</process>\n";
  }

 private:
  static constexpr const char* declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

  const std::string& name(ClassId id) const { return model_.classes[id].name.text; }
  std::string common_spaces() const {
    return fmt::format("xmlns:tns=\"urn:{}\" xmlns:xsd=\"http://www.w3.org/2001/XMLSchema\"", name(task_));
  }

  std::string declared(const char* element, ClassId id) const {
    std::string text;
    for (const tropos::Attribute& attribute : model_.classes[id].attributes)
      if (!attribute.from_header)
        text += fmt::format("    <{} name=\"{}\" type=\"{}\"/>\n", element, attribute.name.text,
                            schema_type(attribute.sort));
    return text;
  }

  std::string partner_links() const {
    const ClassId own = model_.classes[task_].attributes[tropos::actor_attribute].sort.target;
    const auto role = [this](const char* attribute, ClassId actor) {
      return inboxes_.contains(actor) ? fmt::format(" {}=\"{}\"", attribute, name(actor)) : "";
    };
    std::string text;
    for (const auto& [one, other] : pairs_)
      if (const ClassId partner = one == own ? other : one; one == own || other == own)
        text +=
            fmt::format("    <partnerLink name=\"{}\" partnerLinkType=\"tns:{}{}LT\"{}{}/>\n", name(partner),
                        name(one), name(other), role("myRole", own), role("partnerRole", partner));
    return text;
  }

  Classes messages_below() const {
    Classes classes;
    for (ClassId id = 0; id < model_.classes.size(); ++id)
      for (const tropos::Clause& clause : model_.classes[id].clauses)
        if (model_.is_within(id, task_)) add_mentioned(clause.formula, classes);
    std::erase_if(classes, [this](ClassId id) { return model_.classes[id].kind != Class::Kind::message; });
    return classes;
  }

  /// A subtask follows those that its creation conditions name, and the premise of an invariant that promises
  /// it.
  std::vector<ClassId> ordered_subtasks() const {
    std::map<ClassId, Classes> waiting;
    for (ClassId id = 0; id < model_.classes.size(); ++id) {
      if (model_.classes[id].parent != task_) continue;
      waiting[id];
      for (const tropos::Clause& clause : model_.classes[id].clauses)
        if (clause.event == tropos::Clause::Event::creation) add_mentioned(clause.formula, waiting[id]);
    }
    for (const tropos::Clause& clause : model_.classes[task_].clauses) {
      const tropos::Formula& formula = clause.formula;
      if (formula.op != tropos::Formula::Op::implication || !looks_ahead(formula.operands[1])) continue;
      for (const ClassId later : mentioned(formula.operands[1]))
        if (waiting.contains(later)) add_mentioned(formula.operands[0], waiting[later]);
    }
    std::vector<ClassId> order;
    while (!waiting.empty()) {
      const auto free = std::ranges::find_if(waiting, [&](const auto& one) {
        return std::ranges::none_of(
            one.second, [&](ClassId other) { return other != one.first && waiting.contains(other); });
      });
      order.push_back(waiting.extract(free != waiting.end() ? free : waiting.begin()).key());
    }
    return order;
  }

  const tropos::Requirements& model_;
  ClassId task_;
  bool is_second_;
  std::map<ClassId, std::vector<ClassId>> inboxes_;  ///< the messages, by the actor that receives them
  std::set<std::pair<ClassId, ClassId>> pairs_;
};

}  // namespace

Skeleton skeleton_of(const tropos::Requirements& model, ClassId task, Version version,
                     const std::string& wsdl_file) {
  const SkeletonWriter writer(model, task, version);
  return {writer.process(wsdl_file), writer.wsdl()};
}

}  // namespace trawl::bpel
