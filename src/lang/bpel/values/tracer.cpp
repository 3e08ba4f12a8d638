#include "lang/bpel/values/tracer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/xml/path.hpp"
#include "lang/bpel/run/system.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

constexpr std::size_t most_work = 3'000'000, longest_route = 30;

Terms in_literal(const Piece& literal, const Route& route, Demand demand) {
  const bool wants_text = demand == Demand::first || demand == Demand::each;
  if (!literal.is_element)
    return route.empty() && wants_text ? constant_term(XPathTree::Kind::string, literal.text) : Terms();
  if (demand == Demand::presence) return {};
  // Predicates may leave out some of what is found here.
  std::string path = "self::*";
  xml::Prefixes prefixes;
  for (const Hop& hop : route) {
    if (hop.pick == Hop::Pick::anywhere) return {.has_others = true};
    const std::string prefix = fmt::format("p{}", prefixes.size());
    if (!hop.name.space.empty()) prefixes.emplace_back(prefix, hop.name.space);
    path += fmt::format("/{}{}{}", hop.is_attribute ? "@" : "", hop.name.space.empty() ? "" : prefix + ':',
                        hop.name.local);
  }
  const xml::Document document("", literal.text);
  const xml::Nodes nodes = xml::evaluate(path, document.root().node(), prefixes, {}).nodes.value();
  Terms terms{.has_others = demand == Demand::whole};
  for (std::size_t index = 0; index < nodes.size(); ++index)
    terms.add(wants_text ? XPathTree{XPathTree::Kind::string, xml::Element(nodes[index]).text()}
                         : XPathTree{XPathTree::Kind::number, std::to_string(index + 1)});
  return terms;
}

/// How many steps of two routes may lead the same way before one ends. Nothing if they part.
std::optional<std::size_t> shared_hops(const Route& one, const Route& other) {
  std::size_t count = 0;
  for (; count < one.size() && count < other.size(); ++count) {
    if (one[count].pick == Hop::Pick::anywhere || other[count].pick == Hop::Pick::anywhere) break;
    if (!one[count].fits(other[count].name, other[count].is_attribute)) return {};
  }
  return count;
}

}  // namespace

Terms constant_term(XPathTree::Kind kind, std::string text) {
  Terms terms;
  terms.add({kind, std::move(text)});
  return terms;
}

void Tracer::ask(Place place, std::function<void()> question) {
  waiting_.push_back(questions_.size());
  questions_.push_back({std::move(place), [question = std::move(question)] { return question(), Terms(); }});
}

bool Tracer::settle() {
  for (; !waiting_.empty(); ++work_) {
    if (work_ > most_work) return false;
    current_ = waiting_.front();
    waiting_.pop_front();
    Question& question = questions_[current_];
    question.is_waiting = false;
    const std::size_t before = question.answer.size();
    question.answer.add(question.compute());
    if (question.answer.size() == before) continue;
    for (const std::size_t asker : question.askers)
      if (!std::exchange(questions_[asker].is_waiting, true)) waiting_.push_back(asker);
  }
  note_holders();
  return true;
}

void Tracer::note_holders() {
  for (const auto& [key, question] : asked_) {
    const Write& write = writes_[std::get<0>(key)];
    std::string holder = fmt::format("{} {} {} {}", write.at.process, write.target.variable,
                                     write.target.part, write.target.query.text);
    for (const Hop& hop : std::get<1>(key)) holder += fmt::format("/{}[{}]", hop.name.local, hop.position);
    const bool is_queued = write.source.variable != nothing && write.read_at.process != write.at.process;
    for (const std::size_t field : questions_[question].answer.blurred().other_fields)
      for (std::size_t place = 0; place <= (is_queued ? system_.capacity : 0); ++place)
        fields_.all[field].holders.insert(fmt::format("{} {}", holder, place));
  }
}

Terms Tracer::written(std::size_t write, const Route& route, Demand demand) {
  const auto [found, is_new] = asked_.try_emplace({write, route, demand}, questions_.size());
  if (is_new) {
    waiting_.push_back(questions_.size());
    questions_.push_back(
        {questions_[current_].place, [=, this] { return compute(writes_[write], route, demand); }});
  }
  Question& question = questions_[found->second];
  question.askers.insert(current_);
  work_ += question.answer.size();
  return question.answer;
}

Route Tracer::target_of(const Write& write) {
  const std::optional<Access> target = access(write.at, write.target);
  Route route = target ? target->route : Route{{.name = {"", "*"}, .pick = Hop::Pick::anywhere}};
  if (write.keeps_source_name && !route.empty()) route.back().name = {"", "*"};
  return route;
}

bool Tracer::is_pinned(const Write& write, const Route& route) {
  return std::ranges::any_of(write.pinned, [&](const Selection* property) {
    const std::optional<Access> pinned = access(write.at, *property);
    return pinned && std::ranges::equal(pinned->route, route, [](const Hop& one, const Hop& other) {
             return one.pick == Hop::Pick::only && one.name == other.name &&
                    one.is_attribute == other.is_attribute;
           });
  });
}

Terms Tracer::compute(const Write& write, const Route& route, Demand demand) {
  if (write.inlet != SIZE_MAX) {
    if (demand != Demand::presence && is_pinned(write, route)) return {};
    return fields_.follow(write.inlet, route, demand, questions_[current_].place);
  }
  Terms terms;
  for (const Piece& literal : write.literals) terms.add(in_literal(literal, route, demand));
  if (!write.literals.empty()) return terms;
  if (write.source.variable != nothing) {
    std::optional<Access> source = access(write.read_at, write.source);
    if (!source) return {.has_others = true};
    source->route.insert(source->route.end(), route.begin(), route.end());
    return found(*source, demand);
  }
  if (write.expression == nullptr) return {.has_others = true};
  const Setting setting{write.read_at, *write.expression};
  const XPathTree& tree = write.expression->tree;
  if (sort_of(tree) == Sort::nodes) {
    std::optional<Access> source = nodes(setting, tree);
    if (!source) return {.has_others = true};
    for (Hop& hop : source->route)
      if (hop.pick == Hop::Pick::all) hop.pick = Hop::Pick::only;
    source->route.insert(source->route.end(), route.begin(), route.end());
    return found(*source, demand);
  }
  const bool is_below = !route.empty() && route[0].pick != Hop::Pick::anywhere;
  if (is_below || demand == Demand::presence || demand == Demand::count) return {};
  const Terms result = value(setting, tree);
  for (const auto& [text, term] : result.known) {
    if (term.kind == XPathTree::Kind::call && sort_of(term) == Sort::boolean)
      terms.add({XPathTree::Kind::string, term.text});
    else if (term.kind == XPathTree::Kind::number)
      terms.add({XPathTree::Kind::string, xml::number_text(xml::number_value(term.text))});
    else
      terms.add(sort_of(term) == Sort::number ? XPathTree{XPathTree::Kind::call, "string", {term}} : term);
  }
  terms.add(result.others());
  return route.empty() ? terms : terms.blurred();
}

Terms Tracer::found(const Access& access, Demand demand) {
  if (demand == Demand::presence && access.route.empty()) return {};
  Route route = access.route;
  // Nothing follows a hop that may lead anywhere, and a loop must not make routes longer for ever.
  if (route.size() > longest_route) route[longest_route].pick = Hop::Pick::anywhere;
  const auto wild = std::ranges::find(route, Hop::Pick::anywhere, &Hop::pick);
  const bool is_wild = wild != route.end();
  if (is_wild) {
    wild->name = route.back().name;
    route.erase(wild + 1, route.end());
  }
  work_ += writes_.count(access.at.process, access.variable, access.part);
  Terms terms;
  const bool sees_attributes =
      route.empty() ? demand == Demand::whole : route[0].is_attribute || route[0].pick == Hop::Pick::anywhere;
  for (const std::size_t index : writes_.reaching(access.at, access.variable, access.part, sees_attributes)) {
    const Route target = target_of(writes_[index]);
    const std::optional<std::size_t> shared = shared_hops(target, route);
    if (!shared) continue;
    const bool is_target_wild = *shared < target.size() && target[*shared].pick == Hop::Pick::anywhere;
    if (*shared == target.size()) {
      const Terms more =
          written(index, Route(route.begin() + static_cast<std::ptrdiff_t>(*shared), route.end()), demand);
      // What is counted here adds to what lies beside the target.
      const bool is_share = demand == Demand::count && !target.empty() && *shared < route.size();
      terms.add(is_share ? more.blurred() : more);
    } else if (is_wild || is_target_wild || (demand != Demand::presence && demand != Demand::count)) {
      terms.add(written(index, {}, Demand::whole).blurred());
    }
  }
  if (is_wild) terms = terms.blurred();
  if (demand == Demand::presence) expose(terms);
  return terms;
}

void Tracer::test(const XPathTree& head, const std::vector<Terms>& operands, bool as_numbers) {
  const Terms &lefts = operands.front(), &rights = operands.back();
  work_ += lefts.size() * rights.size();
  for (const auto& [left_text, left] : lefts.known) {
    for (const auto& [right_text, right] : rights.known) {
      XPathTree atom{head.kind, head.text, {left, right}};
      if (!fields_in(atom).empty())
        fields_.atoms.try_emplace(xpath_text(atom), Atom{atom, questions_[current_].place});
    }
  }
  std::set<std::string> hints;
  for (const Terms& operand : operands)
    for (const auto& [text, term] : operand.known)
      if (term.kind <= XPathTree::Kind::number) hints.insert(term.text);
  if (lefts.has_others) expose(rights.blurred(as_numbers));
  if (rights.has_others) expose(lefts.blurred(as_numbers));
  for (const Terms& operand : operands) expose(operand.others(), hints);
}

void Tracer::expose(const Terms& terms, const std::set<std::string>& hints) {
  const Terms all = terms.blurred();
  for (const std::size_t index : all.other_fields) {
    Field& field = fields_.all[index];
    field.is_text_exposed = field.is_text_exposed || all.other_texts.contains(index);
    if (!field.exposed_at) field.exposed_at = questions_[current_].place;
    field.hints.insert(hints.begin(), hints.end());
  }
}

}  // namespace trawl::bpel
