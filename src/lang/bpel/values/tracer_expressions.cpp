#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/text/xpath.hpp"
#include "lang/bpel/text/xpath_tree.hpp"
#include "lang/bpel/values/tracer.hpp"

namespace trawl::bpel {
namespace {

using Form = XPathTree::Kind;

const Selection& read_in(const Expression& expression, const XPathTree& read) {
  return expression.reads[std::stoul(read.text)];
}

Sort seen_sort(const Expression& expression, const XPathTree& tree) {
  if (tree.kind != Form::read) return sort_of(tree);
  const Selection& read = read_in(expression, tree);
  return read.link != nothing ? Sort::boolean : read.sort;
}

Terms both_truths() {
  Terms terms = constant_term(Form::call, "false");
  terms.add({Form::call, "true"});
  return terms;
}

Hop anywhere(const std::string& likely = "*") { return {.name = {"", likely}, .pick = Hop::Pick::anywhere}; }

}  // namespace

void Tracer::decide(Moment at, const Expression& expression) {
  if (!expression.text.empty()) decide({at, expression}, expression.tree);
}

void Tracer::select(Moment at, const Expression& expression) {
  if (!expression.text.empty()) select({at, expression}, expression.tree);
}

Terms Tracer::value(Moment at, const Expression& expression) {
  return expression.text.empty() ? Terms() : value({at, expression}, expression.tree);
}

std::optional<Tracer::Access> Tracer::access(Moment at, const Selection& selection) {
  std::optional<Access> part = Access{at, selection.variable, selection.part};
  if (selection.query.text.empty()) return part;
  part = nodes({at, selection.query, part}, selection.query.tree);
  if (part)
    for (Hop& hop : part->route)
      if (hop.pick == Hop::Pick::all) hop.pick = Hop::Pick::only;
  return part;
}

bool Tracer::may_fail(const Setting& setting, const XPathTree& tree) const {
  if (tree.kind != Form::read)
    return std::ranges::any_of(tree.operands, [&](const XPathTree& one) { return may_fail(setting, one); });
  const Selection& read = read_in(setting.expression, tree);
  return read.link == nothing &&
         (read.query.is_given() || !writes_.is_set(setting.at, read.variable, read.part));
}

/// Values matter only in predicates, and in what a style sheet is given.
void Tracer::select(const Setting& setting, const XPathTree& tree) {
  const bool is_link = tree.kind == Form::read && read_in(setting.expression, tree).link != nothing;
  if (sort_of(tree) != Sort::nodes) {
    // The left side decides whether the right side is evaluated, and so whether that can fail.
    if (tree.kind == Form::operation && (tree.text == "and" || tree.text == "or"))
      decide(setting, tree.operands[0]);
    // Within a function or a sum, a path may find any number of nodes. A query must find one, and
    // the nodes decide whether a predicate is evaluated that may fail.
    const auto is_safe = [&](const XPathTree& step) { return !may_fail(setting, step); };
    for (const XPathTree& operand : tree.operands) {
      if (operand.kind == Form::path && operand.operands[0].kind != Form::context &&
          std::ranges::all_of(std::span(operand.operands).subspan(1), is_safe))
        select(setting, operand.operands[0]);
      else
        select(setting, operand);
    }
  } else if (const std::optional<Access> selected = is_link ? std::nullopt : nodes(setting, tree)) {
    (void)found(*selected, Demand::presence);
  }
}

void Tracer::decide(const Setting& setting, const XPathTree& tree) {
  const Sort sort = seen_sort(setting.expression, tree);
  if (sort == Sort::nodes) return select(setting, tree);
  if (sort == Sort::string)
    return test({Form::operation, "="}, {value(setting, tree), constant_term(Form::string, "")});
  if (sort == Sort::number) {
    for (const char* const relation : {"<", ">"})
      test({Form::operation, relation}, {value(setting, tree), constant_term(Form::number, "0")});
    return;
  }
  if (tree.kind == Form::read) {
    const Selection& read = read_in(setting.expression, tree);
    if (const std::optional<Access> flag = read.link == nothing ? access(setting.at, read) : std::nullopt)
      for (const char* const no : {"false", "0"})
        test({Form::operation, "="},
             {fields_.collapsed(found(*flag, Demand::first)), constant_term(Form::string, no)});
    return;
  }
  const std::vector<XPathTree>& operands = tree.operands;
  const auto is_of = [&](Sort wanted) {
    return std::ranges::any_of(
        operands, [&](const XPathTree& one) { return seen_sort(setting.expression, one) == wanted; });
  };
  const bool compares_truths =
      is_of(Sort::boolean) && (tree.text == "=" || tree.text == "!=" || is_of(Sort::nodes));
  if (operands.size() == 2 && (is_comparison(tree) ? !compares_truths : tree.kind == Form::call)) {
    const Demand demand = is_comparison(tree) ? Demand::each : Demand::first;
    return test(tree, {value(setting, operands[0], demand), value(setting, operands[1], demand)},
                is_comparison(tree) && (is_of(Sort::number) || (tree.text != "=" && tree.text != "!=")));
  }
  if (tree.text == "lang") (void)value_of_call(setting, tree);
  for (const XPathTree& operand : operands) decide(setting, operand);
}

Terms Tracer::value(const Setting& setting, const XPathTree& tree, Demand demand) {
  if (tree.kind <= Form::number) return constant_term(tree.kind, tree.text);
  const Sort sort = seen_sort(setting.expression, tree);
  if (sort == Sort::boolean) {
    decide(setting, tree);
    return tree.kind == Form::call && tree.operands.empty() ? constant_term(Form::call, tree.text)
                                                            : both_truths();
  }
  if (tree.kind == Form::read || sort == Sort::nodes) {
    Terms texts = value_of_nodes(setting, tree, demand);
    return sort == Sort::number ? combined({Form::call, typed_function}, {texts}) : texts;
  }
  return value_of_call(setting, tree);
}

Terms Tracer::value_of_nodes(const Setting& setting, const XPathTree& tree, Demand demand) {
  const std::optional<Access> selected = nodes(setting, tree);
  if (!selected) return {.has_others = true};
  Terms terms = found(*selected, demand);
  if (demand == Demand::count)
    for (const char* const few : {"0", "1"}) terms.add({Form::number, few});
  // A path that finds nothing gives the empty text.
  if (demand == Demand::first && tree.kind == Form::path) terms.add({Form::string, ""});
  return terms;
}

Terms Tracer::value_of_call(const Setting& setting, const XPathTree& tree) {
  const std::string& name = tree.text;
  const XPathTree here{Form::path, "", {{Form::context}}};
  const XPathTree& first = tree.operands.empty() ? here : tree.operands[0];
  if (name == "position" || name == "last") return {.has_others = true};
  if (name == "count") return value_of_nodes(setting, first, Demand::count);
  if (name == "sum") return value_of_nodes(setting, first, Demand::each).blurred(true);
  if (name == "lang") {
    XPathTree around = here;
    around.operands.push_back({Form::step, "*", {}, "ancestor"});
    expose(value_of_nodes(setting, around, Demand::whole));
  }
  if (name.find("name") != name.npos) {
    select(setting, first);
    if (const std::optional<Access> named = nodes(setting, first)) look_at_name(*named);
    return {.has_others = true};
  }
  std::vector<Terms> operands{value(setting, first)};
  for (std::size_t index = 1; index < tree.operands.size(); ++index)
    operands.push_back(value(setting, tree.operands[index]));
  return combined(tree, operands);
}

/// Nothing for nodes that no one part holds. All that they could depend on is then exposed.
std::optional<Tracer::Access> Tracer::nodes(const Setting& setting, const XPathTree& tree) {
  if (tree.kind == Form::read && read_in(setting.expression, tree).link == nothing)
    return access(setting.at, read_in(setting.expression, tree));
  if (tree.kind == Form::context) return setting.context;
  if (tree.kind != Form::path) {
    for (const XPathTree& operand : tree.operands) expose(value(setting, operand, Demand::whole));
    return {};
  }
  std::span<const XPathTree> steps = std::span(tree.operands).subspan(1);
  std::optional<Access> access = setting.context;
  if (tree.operands[0].kind != Form::root) {
    access = nodes(setting, tree.operands[0]);
  } else if (access) {
    access->route.clear();
    // The first step from the root names the part's element.
    if (!steps.empty() && steps[0].axis == "child" && steps[0].operands.empty())
      steps = steps.subspan(1);
    else if (!steps.empty())
      access->route.push_back(anywhere());
  }
  for (const XPathTree& step : steps) {
    if (access)
      take_step(setting, step, *access);
    else
      for (const XPathTree& predicate : step.operands)
        expose(value({setting.at, setting.expression}, predicate));
  }
  return access;
}

void Tracer::look_at_name(Access access) {
  access.route.push_back(name_hop());
  (void)found(access, Demand::presence);
}

void Tracer::take_step(const Setting& setting, const XPathTree& step, Access& access) {
  Route& route = access.route;
  const bool is_named = !step.text.ends_with(')');
  const std::string likely = is_named ? step.text.substr(step.text.find(':') + 1) : "*";
  if (step.axis == "child" && step.text == "text()") {
    // An empty element has no text node.
    test({Form::operation, "="}, {found(access, Demand::each), constant_term(Form::string, "")});
  } else if ((step.axis == "child" || step.axis == "attribute") && is_named) {
    route.push_back({likely == "*" ? QualifiedName{"", "*"} : name_in_path(setting.expression, step.text),
                     step.axis == "attribute"});
  } else if (step.axis == "child" || step.axis.starts_with("descendant")) {
    route.push_back(anywhere(likely));
  } else if (!step.axis.empty() && step.axis != "self") {
    route = {anywhere(likely)};
  } else if (step.axis == "self" && is_named && step.text != "*") {
    look_at_name(access);
  }
  for (const XPathTree& predicate : step.operands) {
    const double position = predicate.kind == Form::number ? xml::number_value(predicate.text) : 0;
    if (!route.empty() && route.back().pick == Hop::Pick::all && step.axis == "child" && is_named &&
        position >= 1 && position < 1e9) {
      route.back().pick = Hop::Pick::nth;
      route.back().position = static_cast<std::size_t>(position);
      continue;
    }
    // A filter picks among the nodes of all steps before it.
    for (Hop& hop : std::span(route).last(step.axis.empty() || route.empty() ? route.size() : 1))
      hop.pick = std::max(hop.pick, Hop::Pick::filtered);
    const Setting inner{setting.at, setting.expression, access};
    if (seen_sort(setting.expression, predicate) == Sort::number)
      expose(value(inner, predicate), {"1"});
    else
      decide(inner, predicate);
  }
}

}  // namespace trawl::bpel
