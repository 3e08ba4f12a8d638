// A step of a process is a bit that is set in the state after it. Constraints tie it to that state and the
// one before.

#include "lang/tropos/ground/binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "lang/tropos/ground/cells.hpp"
#include "lang/tropos/ground/creations.hpp"
#include "lang/tropos/text/parse.hpp"

namespace trawl::tropos {
namespace {

using MoveAction = Process::Move::Action;

/// An annotation, with its mistakes placed at its activity.
template <class Parse>
auto parse_annotation(const std::string& text, const Place& place, const Parse& parse) {
  SourceMap sources;
  try {
    return parse(sources, sources.add(place.file, text));
  } catch (const InputError& error) {
    throw InputError(
        Diagnostic{place, error.what(), error.diagnostic().source_line, error.diagnostic().hint});
  }
}

class Binder {
 public:
  Binder(Problem& problem, const Process& process)
      : problem_(problem),
        process_(process),
        world_(problem.world),
        terms_(world_.terms),
        model_(world_.model),
        task_(*problem.task),
        creations_(world_, process, task_) {}

  void bind() {
    for (std::size_t slot = 0; slot < world_.instances[task_].size(); ++slot) add_copy(slot);
    // Copies take turns, which loses only what X could tell.
    std::vector<Node> steps;
    for (const auto& move : problem_.moves) steps.push_back(move.first);
    require(terms_.at_most_one(steps));
    for (ClassId id = 0; id < model_.classes.size(); ++id)
      for (const Instance& instance : world_.instances[id]) {
        const bool is_below = problem_.is_implemented(id) && id != task_;
        if (is_below || sent_.contains(id)) causes_[instance.exists];
        if (is_below) causes_[instance.fulfilled];
      }
    for (const auto& [bit, ways] : causes_) require(terms_.implies(terms_.rises(bit), terms_.any(ways)));
    for (auto& [key, question] : questions_)
      if (question.goal != Terms::no) problem_.questions.push_back(std::move(question));
    problem_.process_steps = longest_run();
    problem_.creations = creations_.list();
  }

 private:
  void require(Node node) { problem_.constraints.push_back(node); }

  void ask(const Process::Move& move, Question::Kind kind, const char* topic, const char* text, Node goal) {
    const std::string name = fmt::format("process.{}.{}", topic, move.place.line);
    Question& question =
        questions_.try_emplace(name, Question{kind, name, move.text + text, move.place, Terms::no})
            .first->second;
    question.goal = terms_.any({question.goal, goal});
  }

  void show(const std::string& name, const Cell& cell) {
    Shown& shown = problem_.shown.emplace_back(Shown{name});
    for (const auto& [value, bit] : cell.values)
      if (value != none_value) shown.values.emplace_back(world_.value_text(cell.sort, value), bit);
  }

  void add_copy(std::size_t slot) {
    self_ = {task_, static_cast<Value>(slot)};
    const Instance& own = world_.instances[task_][slot];
    const std::string name = world_.instance_name(task_, slot);
    Cells cells(world_, process_, task_, slot);
    Sort places{.kind = Sort::Kind::enumeration, .high = static_cast<Value>(process_.points.size()) - 1};
    for (const Process::Point& point : process_.points) places.names.push_back(point.activity);
    const CellName counter{"", ""};
    const Cases at = (cells.all[counter] = {places, world_.add_cell(places, false, BitKind::driven)}).values;

    std::map<CellName, std::vector<Node>> writers;
    std::vector<Node> enabled, taken;
    for (const Process::Move& move : process_.moves) {
      const Node ready = terms_.all({at[move.from].second, cells.condition(move.guard, move.place)});
      const std::size_t ways =
          move.action == MoveAction::receive ? world_.instances[cells.message_class(move)].size() : 1;
      for (std::size_t way = 0; way < ways; ++way) {
        const Node step = taken.emplace_back(terms_.add_bit(BitKind::driven));
        problem_.moves.emplace_back(step,
                                    Statement{name, static_cast<std::uint32_t>(slot), move.place, move.text});
        Cells::Update update{{{counter, {{static_cast<Value>(move.to), Terms::yes}}}}};
        enabled.push_back(move.action == MoveAction::receive
                              ? terms_.all({ready, receive(cells, move, way, step, update)})
                              : ready);
        require(terms_.implies(step, terms_.before(enabled.back())));
        creations_.note_step(step, enabled.back());
        for (const Process::Copy& copy : move.copies) cells.copy(copy, update, move.place);
        if (move.action == MoveAction::send) send(cells, move, step, update);
        for (const auto& [cell, cases] : update.written) {
          writers[cell].push_back(step);
          for (const auto& [value, condition] : cases)
            require(terms_.implies(terms_.all({step, terms_.before(condition)}),
                                   case_of(cells.all[cell].values, value)));
        }
        ask(move, Question::Kind::obligation, "assign", " gives a variable a value of its sort",
            terms_.all({step, terms_.before(terms_.any(update.misfits))}));
        annotate(move, step);
      }
    }
    for (const auto& [cell_name, cell] : cells.all) {
      if (cell.is_constant) continue;
      if (!cell.is_attribute) {
        require(world_.well_formed(cell.values, own.exists));
        show(cell_name == counter
                 ? name + ".at"
                 : name + '.' + cell_name.first + (cell_name.second.empty() ? "" : '.' + cell_name.second),
             cell);
      }
      const bool is_flag = cell.sort.kind == Sort::Kind::boolean && cell_name.second.empty();
      if (is_flag || !cell.is_attribute)
        require(terms_.implies(terms_.rises(own.exists),
                               is_flag ? case_of(cell.values, 0) : cell.values.front().second));
      for (const auto& [value, bit] : cell.values)
        require(terms_.implies(terms_.before(bit), terms_.any({bit, terms_.any(writers[cell_name])})));
    }
    require(terms_.all({terms_.implies(own.fulfilled, at[process_.end].second),
                        terms_.implies(at[process_.end].second, own.fulfilled)}));
    problem_.fairness.push_back(terms_.eventually(terms_.implies(terms_.any(enabled), terms_.any(taken))));
  }

  /// Returns when the message in this slot can be taken.
  Node receive(const Cells& cells, const Process::Move& move, std::size_t slot, Node step,
               Cells::Update& update) {
    const ClassId id = cells.message_class(move);
    const Class& type = model_.classes[id];
    const Instance& message = world_.instances[id][slot];
    received_.insert(id);
    creations_.note_receive(move, id);
    if (type.attributes[receiver_attribute].sort.target !=
        model_.classes[task_].attributes[actor_attribute].sort.target)
      throw InputError(
          Diagnostic{move.place, fmt::format("a {} is not addressed to the task's actor", type.name.text)});
    const auto [entry, is_new] = consumed_.try_emplace(message.exists);
    if (is_new) {
      entry->second = terms_.add_bit(BitKind::settled);
      require(terms_.implies(terms_.before(entry->second), entry->second));
    }
    require(terms_.implies(step, entry->second));
    causes_[entry->second].push_back(step);
    for (std::size_t index = 0; !move.variable.empty() && index < type.attributes.size(); ++index) {
      const Attribute& attribute = type.attributes[index];
      update.written[{move.variable, attribute.name.text}] =
          attribute.from_header ? Cases{{none_value, Terms::yes}} : message.attributes[index];
      problem_.counts_steps |= !attribute.constant;
    }
    std::vector<Node> addressed;
    for (const auto& [actor, bit] : own_actor())
      addressed.push_back(terms_.all({bit, case_of(message.attributes[receiver_attribute], actor)}));
    return terms_.all({terms_.any(addressed), terms_.negation(entry->second)});
  }

  const Cases& own_actor() const {
    return world_.instances[task_][static_cast<std::size_t>(self_.slot)].attributes[actor_attribute];
  }

  /// The step fills the next free slots of the class, one for each condition, and no more.
  void create(const Process::Move& move, ClassId id, Node step,
              const std::vector<std::function<Node(Value)>>& conditions) {
    const std::vector<Instance>& all = world_.instances[id];
    creations_.note_creation(move, id, conditions.size(), step);
    std::vector<Node> ways;
    for (std::size_t first = 0; first + conditions.size() <= all.size(); ++first) {
      std::vector<Node> parts;
      for (std::size_t slot = 0; slot < all.size(); ++slot) {
        const bool is_new = slot >= first && slot < first + conditions.size();
        parts.push_back(is_new ? terms_.all({terms_.rises(all[slot].exists),
                                             conditions[slot - first](static_cast<Value>(slot))})
                               : terms_.negation(terms_.rises(all[slot].exists)));
      }
      ways.push_back(terms_.all(std::move(parts)));
    }
    require(terms_.implies(step, terms_.any(std::move(ways))));
    for (const Instance& instance : all) causes_[instance.exists].push_back(step);
    filled_.insert(id);
  }

  void send(const Cells& cells, const Process::Move& move, Node step, const Cells::Update& update) {
    const ClassId id = cells.message_class(move);
    const Class& type = model_.classes[id];
    sent_.insert(id);
    if (type.attributes[sender_attribute].sort.target !=
        model_.classes[task_].attributes[actor_attribute].sort.target)
      throw InputError(
          Diagnostic{move.place, fmt::format("a {} is not sent by the task's actor", type.name.text)});
    // Whether the message may have these attributes: those that the variable has set.
    const auto agrees = [&](const std::vector<Cases>& attributes) {
      std::vector<Node> parts;
      for (const auto& [actor, bit] : own_actor())
        parts.push_back(terms_.implies(bit, case_of(attributes[sender_attribute], actor)));
      for (std::size_t index = receiver_attribute; !move.variable.empty() && index < attributes.size();
           ++index)
        for (const auto& [value, condition] :
             cells.current({move.variable, type.attributes[index].name.text}, update, move.place))
          if (value != none_value)
            parts.push_back(terms_.implies(terms_.before(condition), case_of(attributes[index], value)));
      return terms_.all(std::move(parts));
    };
    create(move, id, step, {[&](Value slot) {
             return agrees(world_.instances[id][static_cast<std::size_t>(slot)].attributes);
           }});

    std::vector<std::uint32_t> every(type.attributes.size());
    for (std::uint32_t index = 0; index < every.size(); ++index) every[index] = index;
    for (std::size_t slot = 0; slot < world_.instances[id].size(); ++slot) {
      std::vector<Node> options;
      for (auto& [imagined, possible] : world_.candidates(id, every)) {
        imagined.slot = static_cast<Value>(slot);
        std::vector<Node> parts{possible, agrees(imagined.attributes)};
        for (const Clause& clause : type.clauses)
          if (clause.event == Clause::Event::creation && clause.condition && clause.role == Role::constraint)
            parts.push_back(world_.ground(clause.formula, {imagined}));
        options.push_back(terms_.all(std::move(parts)));
      }
      const Node hopeless = terms_.all({step, terms_.rises(world_.instances[id][slot].exists),
                                        terms_.negation(terms_.any(std::move(options)))});
      Node& excuse = problem_.excuses.try_emplace({id, slot}, Terms::no).first->second;
      excuse = terms_.any({excuse, hopeless});
      ask(move, Question::Kind::obligation, "send", " can meet the creation conditions of its message",
          hopeless);
    }
  }

  void fulfil(const Process::Move& move, const EventAction& action, Node step, bool is_alone) {
    std::vector<Node> fitting, marked, newly;
    for (Value slot = 0; const Instance& instance : world_.instances[action.subject]) {
      fitting.push_back(
          terms_.all({instance.exists, world_.ground(action.condition, {self_, {action.subject, slot++}})}));
      marked.push_back(terms_.all({fitting.back(), instance.fulfilled}));
      newly.push_back(terms_.rises(instance.fulfilled));
      causes_[instance.fulfilled].push_back(terms_.all({step, fitting.back()}));
    }
    require(
        terms_.implies(terms_.all({step, terms_.any(fitting)}),
                       terms_.all({terms_.any(marked), is_alone ? terms_.at_most_one(newly) : Terms::yes})));
    ask(move, Question::Kind::obligation, "fulfill", " finds an instance to fulfil",
        terms_.all({step, terms_.negation(terms_.any(fitting))}));
  }

  void annotate(const Process::Move& move, Node step) {
    if (!move.constraint.empty()) {
      const Formula assumed =
          parse_annotation(move.constraint, move.place, [&](const SourceMap& sources, std::uint32_t file) {
            return parse_formula(sources, file, model_, task_);
          });
      problem_.counts_steps |= counts_steps(assumed);
      require(terms_.implies(step, world_.ground(assumed, {self_})));
      ask(move, Question::Kind::step, "constraint", "", step);
    }
    if (move.event.empty()) return;
    const std::vector<EventAction> actions =
        parse_annotation(move.event, move.place, [&](const SourceMap& sources, std::uint32_t file) {
          return parse_event(sources, file, model_, task_);
        });
    std::map<ClassId, std::vector<std::function<Node(Value)>>> creations;
    for (const EventAction& action : actions) {
      if (!problem_.is_implemented(action.subject) || action.subject == task_)
        throw InputError(Diagnostic{
            move.place, fmt::format("{} is not below the task, so no event of its process can touch it",
                                    model_.classes[action.subject].name.text)});
      problem_.counts_steps |= counts_steps(action.condition);
      const auto is_alike = [&](const EventAction& other) {
        return !other.creates && other.subject == action.subject;
      };
      if (action.creates)
        creations[action.subject].emplace_back([&](Value slot) {
          return world_.ground(action.condition, {self_, {action.subject, slot}});
        });
      else
        fulfil(move, action, step, std::ranges::count_if(actions, is_alike) == 1);
    }
    for (const auto& [id, conditions] : creations) create(move, id, step, conditions);
    if (!creations.empty()) creating_.insert(&move);
  }

  /// The longest path with at most `budget` of the moves that use something up. Nothing if others form a
  /// cycle.
  std::optional<std::size_t> longest_path(std::size_t budget,
                                          const std::function<bool(const Process::Move&)>& uses_up) const {
    std::vector<std::size_t> fewer, longest(process_.points.size());
    for (std::size_t left = 0; left <= budget; ++left, fewer = longest)
      for (std::size_t round = 0, changed = 1; std::exchange(changed, 0) != 0; ++round) {
        if (round > process_.points.size() + 1) return {};
        for (const Process::Move& move : process_.moves) {
          const std::size_t length = !uses_up(move) ? longest[move.to] + 1
                                     : left > 0     ? fewer[move.to] + 1
                                                    : 0;
          if (length > longest[move.from]) changed = longest[move.from] = length;
        }
      }
    return longest.front();
  }

  std::optional<std::size_t> longest_run() const {
    std::size_t messages = 0, slots = 0;
    for (const ClassId id : received_) messages += world_.instances[id].size();
    for (const ClassId id : filled_) slots += world_.instances[id].size();
    std::optional<std::size_t> one =
        longest_path(messages, [](const Process::Move& move) { return move.action == MoveAction::receive; });
    if (!one)
      one = longest_path(messages + slots, [this](const Process::Move& move) {
        return move.action != MoveAction::none || creating_.contains(&move);
      });
    return one ? std::optional(*one * world_.instances[task_].size()) : std::nullopt;
  }

  Problem& problem_;
  const Process& process_;
  World& world_;
  Terms& terms_;
  const Requirements& model_;
  const ClassId task_;
  Referent self_;
  /// For the bits that only steps can set, when one does.
  std::map<Node, std::vector<Node>> causes_;
  std::map<Node, Node> consumed_;  ///< by the message's existence
  std::set<ClassId> sent_, received_, filled_;
  std::set<const Process::Move*> creating_;
  std::map<std::string, Question> questions_;
  Creations creations_;
};

}  // namespace

std::vector<std::pair<ClassId, std::uint32_t>> driven_attributes(const Requirements& model,
                                                                 const Process& process, ClassId task) {
  std::vector<std::pair<ClassId, std::uint32_t>> driven;
  for (const Process::Variable& variable : process.variables)
    if (const std::optional<std::uint32_t> index = model.classes[task].find(variable.name))
      driven.emplace_back(task, *index);
  return driven;
}

void bind(Problem& problem, const Process& process) { Binder(problem, process).bind(); }

}  // namespace trawl::tropos
