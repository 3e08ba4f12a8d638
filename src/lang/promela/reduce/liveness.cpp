// Live variables, by backward data flow to a fixed point (Kildall 1973): a slot is live at a point if an
// option there reads it, or leads without overwriting it to a point where it is live.
#include "lang/promela/reduce/liveness.hpp"

#include <set>

namespace trawl::promela {
namespace {

/// Beyond this, telling a variable's scalars apart costs more than it gives.
constexpr std::uint32_t largest_split_variable = 256;

void set_bit(std::vector<std::uint64_t>& bits, std::size_t index) {
  bits[index / 64] |= std::uint64_t{1} << (index % 64);
}

}  // namespace

Liveness::Liveness(const Program& program, const Question& question) {
  cut_into_slots(program, question);
  if (!question.all_live) solve(program, question);
}

void Liveness::cut_into_slots(const Program& program, const Question& question) {
  std::set<Id> indexed;
  const auto note = [&](const Expr& whole, Use) {
    for_each_node(whole, [&](const Expr& node) {
      if (node.reads_variable() && !node.operands.empty()) indexed.insert(node.ref);
    });
  };
  for (const Expr* const expr : question.always_read) note(*expr, Use::read);
  for (const Id point : question.points)
    for (const Option& option : program.points[point].options)
      for_each_expr(program.steps[option.step], note);

  for (const Id id : question.variables) {
    const Type& type = program.variables[id].type;
    if (indexed.contains(id) || program.size_of(type) > largest_split_variable) {
      slots_.push_back({id, 0, program.size_of(type)});
    } else {
      for (const Leaf& leaf : leaves(program, type, ""))
        slots_.push_back({id, leaf.offset, leaf.scalar.bytes()});
    }
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) slot_index_[{slots_[i].variable, slots_[i].offset}] = i;
}

template <class Visit>
void Liveness::for_each_slot(const Expr& load, std::uint32_t count, const Visit& visit) const {
  const auto begin = static_cast<std::uint32_t>(load.value);
  const std::uint32_t end = begin + count * load.scalar.bytes();
  auto entry = slot_index_.upper_bound({load.ref, begin});
  if (entry == slot_index_.begin() || (--entry)->first.first != load.ref) return;
  for (; entry != slot_index_.end() && entry->first.first == load.ref && entry->first.second < end; ++entry) {
    const Slot& slot = slots_[entry->second];
    visit(entry->second, load.operands.empty() && slot.offset >= begin && slot.offset + slot.size <= end);
  }
}

template <class Visit>
void Liveness::for_each_write(const Step& step, const Visit& visit) const {
  for (const Store& store : step.stores) for_each_slot(store.target, store.count, visit);
  for (const ReceiveField& field : step.pattern)
    if (field.kind == ReceiveField::Kind::store) for_each_slot(field.expr, 1, visit);
}

void Liveness::add_reads(const Expr& expr, Bits& bits) const {
  for_each_node(expr, [&](const Expr& node) {
    if (node.reads_variable()) for_each_slot(node, 1, [&](std::size_t slot, bool) { set_bit(bits, slot); });
  });
}

void Liveness::solve(const Program& program, const Question& question) {
  Bits always = no_bits();
  for (const Expr* const expr : question.always_read) add_reads(*expr, always);
  std::unordered_map<Id, std::vector<std::pair<Id, const Step*>>> arrivals;
  for (const Id point : question.points) {
    Bits& live = live_[point] = always;
    for (const Option& option : program.points[point].options) {
      const Step& step = program.steps[option.step];
      for_each_expr(step, [&](const Expr& whole, Use use) {
        if (use != Use::written) return add_reads(whole, live);
        for (const Expr& offset : whole.operands) add_reads(offset, live);
      });
      if (step.target != none && question.follows(step)) arrivals[step.target].emplace_back(point, &step);
    }
  }
  // Later points first, which is the direction that liveness flows in.
  std::set<Id, std::greater<>> pending(question.points.begin(), question.points.end());
  while (!pending.empty()) {
    const Id point = pending.extract(pending.begin()).value();
    for (const auto& [source, step] : arrivals[point]) {
      Bits flowing = live_[point];
      for_each_write(*step, [&](std::size_t slot, bool covered) {
        if (covered) flowing[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
      });
      Bits& live = live_[source];
      for (std::size_t word = 0; word < live.size(); ++word) {
        if ((flowing[word] & ~live[word]) != 0) pending.insert(source);
        live[word] |= flowing[word];
      }
    }
  }
}

std::vector<Slot> Liveness::slots_in(const Bits& bits) const {
  std::vector<Slot> found;
  for (std::size_t i = 0; i < slots_.size(); ++i)
    if ((bits[i / 64] >> (i % 64) & 1) != 0) found.push_back(slots_[i]);
  return found;
}

std::vector<Slot> Liveness::dead_at(Id point) const {
  Bits dead = live_.at(point);
  for (std::uint64_t& word : dead) word = ~word;
  return slots_in(dead);
}

std::vector<Slot> Liveness::left_dead(Id from, const Step& step) const {
  Bits dirty = live_.at(from);
  for_each_write(step, [&](std::size_t slot, bool) { set_bit(dirty, slot); });
  const Bits& live = live_.at(step.target);
  for (std::size_t word = 0; word < dirty.size(); ++word) dirty[word] &= ~live[word];
  return slots_in(dirty);
}

}  // namespace trawl::promela
