#include "lang/bpel/values/decisions.hpp"

#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/run/system.hpp"
#include "lang/bpel/text/xpath.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

class Decisions {
 public:
  Decisions(const System& system, const Writes& writes, Tracer& tracer, Fields& fields)
      : system_(system), writes_(writes), tracer_(tracer), fields_(fields) {}

  void of_activity(std::uint32_t index, ActivityId id) {
    const Process& process = system_.project.processes[index];
    const Activity& activity = process.activities[id];
    const Moment start{index, id, 1}, sending{index, id, Writes::sending};
    for (const LinkId link : activity.outgoing)
      tracer_.decide({index, activity.children.empty() ? id : nothing, Writes::leaving},
                     process.links[link].condition);
    for (const Expression& condition : activity.conditions) {
      if (activity.kind == Activity::Kind::for_each)
        of_count(tracer_.value(start, condition));
      else
        tracer_.decide(start, condition);
    }
    of_time(tracer_.value(start, activity.timer.duration), {"duration"});
    of_time(tracer_.value(start, activity.timer.period), {"duration"});
    of_time(tracer_.value(start, activity.timer.deadline), {"dateTime", "date"});
    of_copies({index, id, 2}, activity.copies);
    of_copies({index, id, 2}, activity.sent.copies);
    of_copies({index, id, Writes::receiving + 2}, activity.received.copies);
    of_correlations(sending, activity.sent, false);
    const auto port = system_.port_of.find({index, id});
    of_correlations({index, id, Writes::receiving + 1}, activity.received,
                    port == system_.port_of.end()
                        ? !system_.answers.contains({index, id})
                        : system_.ports[port->second].is_open && !system_.is_scripted());
    if (system_.ports_by_address.contains({index, id}))
      tracer_.expose(tracer_.found({start, activity.endpoint}, Demand::whole));
    for (const VariableId variable : activity.validated)
      for (const Part& part : process.variables[variable].parts) of_validity(sending, variable, part);
  }

 private:
  void compare(const Terms& terms, const char* relation, double number) {
    if (std::isfinite(number))
      tracer_.test({XPathTree::Kind::operation, relation},
                   {terms, constant_term(XPathTree::Kind::number, xml::number_text(number))});
  }

  void of_count(const Terms& count) {
    compare(count, "<", 0);
    tracer_.expose(count.blurred(true), {"1"});
  }

  /// Takes out the fields whose own type settles the matter.
  Terms without_fields(Terms terms, const std::function<bool(const SimpleType&)>& is_settled) const {
    std::erase_if(terms.known, [&](const auto& one) {
      return one.second.kind == XPathTree::Kind::read &&
             is_settled(fields_.type_of(std::stoul(one.second.text)));
    });
    return terms;
  }

  /// Only a script measures time. Otherwise all that matters is whether it is a time at all.
  void of_time(const Terms& time, const std::vector<std::string>& types) {
    const auto is_settled = [&](const SimpleType& type) {
      return !system_.is_scripted() && !type.is_partly_known &&
             (type.is_number() || std::ranges::count(types, type.base) != 0);
    };
    tracer_.expose(without_fields(time, is_settled), {"-1", "PT1S", "2000-01-01"});
  }

  void of_selection(Moment at, const Selection& selection) {
    if (selection.variable == nothing || !selection.query.is_given()) return;
    if (const std::optional<Tracer::Access> access = tracer_.access(at, selection))
      (void)tracer_.found(*access, Demand::presence);
  }

  void of_copies(Moment at, const std::vector<Copy>& copies) {
    for (const Copy& copy : copies) {
      of_selection(at, copy.source);
      of_selection(at, copy.target);
      tracer_.select(at, copy.expression);
      ++at.order;
      if (!gives_element(copy.target)) of_nil(tracer_.access(at, copy.target));
      if (system_.project.processes[at.process].variables[copy.target.variable].is_endpoint &&
          !copies_element(copy))
        of_address(tracer_.found({at, copy.target.variable}, Demand::first));
      if (copy.needs_text && may_be_empty(copy)) of_emptiness(at, copy.target);
    }
  }

  static bool may_be_empty(const Copy& copy) {
    if (copy.literal) return false;  // at least not by any open value
    const Sort sort = copy.source.variable == nothing ? sort_of(copy.expression.tree)
                      : copy.source.is_text()         ? copy.source.sort
                                                      : Sort::nodes;
    return sort == Sort::nodes || sort == Sort::string;
  }

  void of_emptiness(Moment after, const Selection& target) {
    const std::optional<Tracer::Access> written = tracer_.access(after, target);
    if (!written) return;
    const auto is_never_empty = [](const SimpleType& type) {
      return type.is_number() || type.base == "boolean";
    };
    tracer_.test({XPathTree::Kind::operation, "="},
                 {without_fields(tracer_.found(*written, Demand::first), is_never_empty),
                  constant_term(XPathTree::Kind::string, "")});
  }

  /// A text is taken for an address if it has a scheme.
  void of_address(const Terms& text) {
    tracer_.test({XPathTree::Kind::call, "contains"}, {text, constant_term(XPathTree::Kind::string, ":")});
  }

  /// A copy of an element to text fails if the element is nil, and a nil element with text is invalid.
  void of_nil(std::optional<Tracer::Access> written) {
    if (!written) return;
    written->route.push_back(
        {.name = {xml::instance_space, "nil"}, .is_attribute = true, .needs_declaration = true});
    (void)tracer_.found(*written, Demand::presence);
  }

  void of_correlations(Moment at, const Payload& payload, bool is_made_to_fit) {
    for (const Correlation& correlation : payload.correlations) {
      for (std::size_t index = 0; index < correlation.properties.size(); ++index) {
        const Selection& property = correlation.properties[index];
        of_selection(at, property);
        const std::optional<Tracer::Access> given = tracer_.access(at, property);
        if (!given) continue;
        const auto compared = [&](const Tracer::Access& access) {
          const Terms texts = tracer_.found(access, Demand::first);
          return property.ignores_space ? fields_.collapsed(texts) : texts;
        };
        if (!is_made_to_fit)
          tracer_.test({XPathTree::Kind::operation, "="},
                       {compared(*given), compared({at, correlation.set, std::to_string(index)})});
        if (system_.bound == 1 || correlation.initiate == Correlation::Initiate::no) continue;
        const Terms identity = compared(*given);
        for (const auto& [text, term] : identity.known)
          if (term.kind == XPathTree::Kind::read) fields_.all[std::stoul(term.text)].tells_instances = true;
        tracer_.expose(without_fields(identity, [](const SimpleType&) { return true; }));
        tracer_.test({XPathTree::Kind::operation, "="}, {identity, identity});
      }
    }
  }

  void of_facets(const Terms& given, const SimpleType& type) {
    const Terms terms = without_fields(given, [&type](const SimpleType& own) { return own == type; });
    if (type.base == "string" && type.is_plain()) {
      const Terms length = combined({XPathTree::Kind::call, "string-length"}, {terms});
      if (type.shortest > 0) compare(length, ">=", static_cast<double>(type.shortest));
      if (type.longest != SIZE_MAX) compare(length, "<=", static_cast<double>(type.longest));
      return;
    }
    compare(terms, ">=", type.least);
    compare(terms, "<=", type.most);
    const bool has_range_only = type.is_number() && type.is_plain();
    tracer_.expose(without_fields(terms,
                                  [&](const SimpleType& own) {
                                    return has_range_only && own.is_integer() && !own.is_partly_known;
                                  }),
                   {type.enumeration.begin(), type.enumeration.end()});
  }

  void of_validity(Moment at, VariableId id, const Part& part) {
    if (!validated_.emplace(at.process, at.activity, id, part.name).second) return;
    const std::vector<Process>& processes = system_.project.processes;
    const Shape shape(system_.project.definitions, processes[at.process].variables[id], part);
    for (const std::size_t index : writes_.reaching(at, id, part.name, true)) {
      const Write& write = writes_[index];
      const Route target = tracer_.target_of(write);
      if (write.inlet != SIZE_MAX && target.empty()) continue;
      if (write.may_keep_attributes) of_nil(Tracer::Access{at, id, part.name, target});
      const Part* const source =
          write.source.variable == nothing || write.source.query.is_given()
              ? nullptr
              : processes[write.read_at.process].variables[write.source.variable].find(write.source.part);
      if (source != nullptr && target.empty() && source->element == part.element &&
          source->type == part.type) {
        of_validity(write.read_at, write.source.variable, *source);
      } else if (const SimpleType* const type = type_at(shape, target)) {
        of_facets(tracer_.written(index, {}, Demand::first), *type);
      } else {
        tracer_.expose(tracer_.written(index, {}, Demand::whole));
      }
    }
  }

  static const SimpleType* type_at(const Shape& shape, const Route& route) {
    std::size_t at = 0;
    for (const Hop& hop : route) {
      const std::vector<std::vector<std::size_t>> ways = shape.children(at, hop);
      if (ways.size() != 1 || hop.pick == Hop::Pick::anywhere) return nullptr;
      at = ways[0].back();
    }
    if (shape.nodes[at].has_value()) return &shape.nodes[at].type;
    const std::vector<std::size_t> way = shape.text_of(at);
    return way.size() == 1 && shape.nodes[at].children.size() == 1 ? &shape.nodes[way[0]].type : nullptr;
  }

  const System& system_;
  const Writes& writes_;
  Tracer& tracer_;
  Fields& fields_;
  std::set<std::tuple<std::uint32_t, ActivityId, VariableId, std::string>> validated_;
};

}  // namespace

void ask_about_decisions(const System& system, const Writes& writes, Tracer& tracer, Fields& fields) {
  const std::vector<Process>& processes = system.project.processes;
  for (std::uint32_t index = 0; index < processes.size(); ++index)
    for (ActivityId id = 0; id < processes[index].activities.size(); ++id)
      tracer.ask(processes[index].activities[id].place,
                 [&, index, id] { Decisions(system, writes, tracer, fields).of_activity(index, id); });
  for (const Test& test : system.tests)
    for (const Expression& comparison : test.comparisons)
      tracer.ask(processes[test.process].activities[0].place,
                 [&] { tracer.decide({test.process}, comparison); });
}

}  // namespace trawl::bpel
