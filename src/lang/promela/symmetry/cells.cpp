#include "lang/promela/symmetry/cells.hpp"

#include <algorithm>
#include <bit>

namespace trawl::promela::symmetry {
namespace {

class CellFinder {
 public:
  CellFinder(const System& system, const Roster& roster, const Typing& typing, const DeadValues& dead)
      : system_(system), program_(system.program), roster_(roster), typing_(typing), dead_(dead) {}

  Action find(const std::vector<MemberSet>& sets) {
    action_.state_size = static_cast<std::uint32_t>(roster_.sample.size());
    for (const MemberSet& set : sets) add_set(set);
    add_renaming(std::nullopt);
    tabulate_liveness();
    for (std::size_t pid = 0; pid < roster_.processes.size(); ++pid) {
      Spot spot{{Part::code}};
      add_coordinate(typing_.frames, static_cast<std::int64_t>(pid), spot);
      add_scalar(spot, roster_.processes[pid].offset, system_.layout.code, 0, {});
    }
    for (const auto& [field, sort] : typing_.fields) add_field(field, sort);
    for (std::size_t index = 0; index < roster_.channels.size(); ++index) add_buffer(index);
    for (const bool own : {false, true})
      for (const auto& [name, family] : families_)
        if (holds_own_indices(family) == own) add_family(family, own);
    for (const auto& [set, bytes] : plain_bytes_) add_columns(action_.sets[set], bytes);
    order_copies();
    return std::move(action_);
  }

 private:
  enum Part : std::uint8_t { code, variable, buffer };

  /// Of one byte, for each member of a set.
  using Offsets = std::vector<std::uint32_t>;

  /// A value that belongs to a member.
  struct Holding {
    const MemberSet::Role* role = nullptr;
    std::int64_t role_number = 0;
    Id set = none;
    std::uint32_t position = 0;
  };

  /// Where a scalar lies. Scalars with the same name differ only in their owners.
  struct Spot {
    std::vector<std::int64_t> name;
    std::vector<Holding> owners;
  };

  /// Bytes that can change places.
  struct Family {
    std::vector<Id> sets;
    bool is_always_held = false;
    /// By the positions of the owners.
    std::map<std::vector<std::uint32_t>, Action::Cell> cells;
  };

  void add_set(const MemberSet& set) {
    const auto size = static_cast<std::uint32_t>(set.pids.size());
    for (const MemberSet::Role& role : set.roles) {
      ++roles_;
      for (std::uint32_t position = 0; position < size; ++position)
        holdings_[role.root][role.values[position] & (typing_.sorts.modulus({role.root}) - 1)] = {
            &role, roles_, static_cast<Id>(action_.sets.size()), position};
    }
    action_.sets.push_back({action_.members, size});
    action_.members += size;
  }

  [[nodiscard]] bool is_moved(Sort sort) const { return holdings_.contains(typing_.sorts.find(sort).node); }

  [[nodiscard]] const Holding* holding(Sort sort, std::int64_t value) const {
    sort = typing_.sorts.find(sort);
    if (!is_moved(sort)) return nullptr;
    const std::map<std::int64_t, Holding>& held = holdings_.at(sort.node);
    const auto found = held.find((value - sort.offset) & (typing_.sorts.modulus(sort) - 1));
    return found == held.end() ? nullptr : &found->second;
  }

  [[nodiscard]] Action::Member member(const Holding& held) const {
    return static_cast<Action::Member>(action_.sets[held.set].first + held.position);
  }

  void add_coordinate(Sort sort, std::int64_t value, Spot& spot) const {
    const Holding* const held = holding(sort, value);
    spot.name.push_back(held == nullptr ? value : -held->role_number);
    if (held != nullptr) spot.owners.push_back(*held);
  }

  void add_renaming(std::optional<Sort> sort) {
    std::map<std::vector<std::uint8_t>, std::uint32_t> rows;
    for (std::uint32_t value = 0; value <= UINT8_MAX; ++value) {
      const Holding* const held = sort ? holding(*sort, value) : nullptr;
      std::vector<std::uint8_t> images;
      if (held == nullptr) {
        images.push_back(static_cast<std::uint8_t>(value));
      } else {
        for (const std::int64_t other : held->role->values)
          images.push_back(static_cast<std::uint8_t>(value + other - held->role->values[held->position]));
      }
      const auto [row, is_new] = rows.try_emplace(images, action_.images.size());
      if (is_new) action_.images.insert(action_.images.end(), images.begin(), images.end());
      action_.meanings.push_back({row->second, held == nullptr ? Action::nobody : member(*held)});
    }
  }

  Id renaming(Sort sort) {
    if (!is_moved(sort)) return 0;
    const auto [entry, is_new] = renamings_.try_emplace(typing_.sorts.find(sort), action_.meanings.size());
    if (is_new) add_renaming(sort);
    return entry->second;
  }

  /// As many zeros as ones. Read from `slot + 1` before its middle, it marks the lengths beyond that slot.
  std::uint32_t length_table(std::uint32_t capacity, std::uint32_t slot) {
    const auto [middle, is_new] = length_tables_.try_emplace(capacity, action_.tables.size() + capacity);
    if (is_new) {
      action_.tables.insert(action_.tables.end(), capacity, 0);
      action_.tables.insert(action_.tables.end(), capacity, 1);
    }
    return middle->second - (slot + 1);
  }

  /// Makes a table for each slot of a local that holds indices, which marks the points where it is live.
  void tabulate_liveness() {
    std::set<Id> renamed;
    for (const auto& [field, sort] : typing_.fields)
      if (is_moved(sort)) renamed.insert(typing_.addresses.field(field).variable);
    const std::vector<Id>& points = system_.layout.points;
    for (std::size_t at = 0; at < points.size(); ++at) {
      for (const Slot& slot : dead_.live_at(points[at], program_.points[points[at]].proctype)) {
        if (!renamed.contains(slot.variable)) continue;
        const auto [entry, is_new] =
            tables_.try_emplace({slot.variable, slot.offset}, slot, action_.tables.size());
        if (is_new) action_.tables.resize(action_.tables.size() + points.size());
        action_.tables[entry->second.second + at] = 1;
      }
    }
  }

  /// None if the byte is never live, and the table of ones if it is live at every settled point.
  [[nodiscard]] Id liveness_table(Id variable, std::uint32_t offset) const {
    const auto after = tables_.upper_bound({variable, offset});
    if (after == tables_.begin()) return none;
    const auto& [slot, table] = std::prev(after)->second;
    if (slot.variable != variable || offset >= slot.offset + slot.size) return none;
    const std::vector<Id>& points = system_.layout.points;
    for (std::size_t at = 0; at < points.size(); ++at)
      if (roster_.settled_points[points[at]] && action_.tables[table + at] == 0 &&
          program_.points[points[at]].proctype == program_.variables[variable].owner)
        return table;
    return 0;
  }

  void add_field(Id id, Sort sort) {
    const Field& field = typing_.addresses.field(id);
    const Var& var = program_.variables[field.variable];
    if (var.elided || var.scratch) return;
    if (var.owner == none) return add_elements(id, sort, {{Part::variable, id}}, 0);
    if (var.owner == system_.claim)
      return add_elements(id, sort, {{Part::variable, id}}, system_.layout.claim_frame);
    for (const std::int32_t pid : roster_.pids_of(var.owner)) {
      Spot spot{{Part::variable, id}};
      add_coordinate(typing_.frames, pid, spot);
      add_elements(id, sort, spot, roster_.processes[static_cast<std::size_t>(pid)].offset);
    }
  }

  void add_elements(Id id, Sort sort, const Spot& whole, std::uint32_t frame) {
    const Field& field = typing_.addresses.field(id);
    const Var& var = program_.variables[field.variable];
    if (whole.owners.empty() && !is_moved(sort) && std::ranges::none_of(field.dimensions, [&](Id dimension) {
          return is_moved(typing_.dimensions.at(dimension));
        }))
      return;
    typing_.addresses.for_each_element(id, [&](const std::vector<std::int32_t>& subscripts,
                                               std::uint32_t offset) {
      Spot spot = whole;
      for (std::size_t i = 0; i < subscripts.size(); ++i)
        add_coordinate(typing_.dimensions.at(field.dimensions[i]), subscripts[i], spot);
      if (spot.owners.size() > 2) throw Obstacle{&var.place, obstacle::many_subscripts};
      Action::Gate gate;
      if (var.owner != none && is_moved(sort))
        gate = {frame, system_.layout.code, liveness_table(field.variable, offset)};
      const bool is_never_live = var.owner != none && gate.table == none;
      add_scalar(spot, frame + var.offset + offset, field.scalar, is_never_live ? 0 : renaming(sort), gate);
    });
  }

  void add_buffer(std::size_t index) {
    const Roster::Buffer& channel = roster_.channels[index];
    const ChannelType& type = program_.channel_types[channel.type];
    if (type.capacity == 0) return;
    Spot spot{{Part::buffer}};
    add_coordinate(typing_.channels, static_cast<std::int64_t>(index) + 1, spot);
    spot.name.push_back(0);
    add_scalar(spot, channel.offset, type.length_scalar(), 0, {});
    for (std::uint32_t slot = 0; slot < type.capacity; ++slot) {
      for (std::size_t i = 0; i < type.fields.size(); ++i) {
        const std::uint32_t offset =
            type.length_scalar().bytes() + slot * type.message_size + type.offsets[i];
        spot.name.back() = offset;
        add_scalar(spot, channel.offset + offset, type.fields[i], renaming(typing_.messages[index][i]),
                   {channel.offset, type.length_scalar(), length_table(type.capacity, slot)});
      }
    }
  }

  void add_scalar(const Spot& spot, std::uint32_t offset, Scalar scalar, Id renamed_by, Action::Gate gate) {
    const std::uint32_t lowest = std::endian::native == std::endian::little ? 0 : scalar.bytes() - 1;
    for (std::uint32_t byte = 0; byte < scalar.bytes(); ++byte) {
      Action::Cell cell{.offset = offset + byte};
      if (byte == lowest && renamed_by != 0) cell.renaming = renamed_by;
      if (cell.renaming != 0 && gate.table != 0) cell.gate = gate;
      if (spot.owners.empty() && cell.renaming == 0) continue;
      std::vector<std::int64_t> name = spot.name;
      name.push_back(byte);
      Family& family = families_[name];
      family.sets.clear();
      family.is_always_held = gate.table == 0;
      std::vector<std::uint32_t> positions;
      for (const Holding& owner : spot.owners) {
        cell.owners[positions.size()] = member(owner);
        family.sets.push_back(owner.set);
        positions.push_back(owner.position);
      }
      family.cells[positions] = cell;
    }
  }

  std::uint64_t next_weight() { return scramble(++weights_ * 0x9e3779b97f4a7c15) | 1; }

  /// Whether each cell always holds something, and in the sample one and the same kind of index of its owner.
  [[nodiscard]] bool holds_own_indices(const Family& family) const {
    const auto meaning = [&](const Action::Cell& cell) {
      return action_.meanings[cell.renaming + static_cast<std::uint32_t>(roster_.sample[cell.offset])];
    };
    return family.sets.size() == 1 && family.is_always_held &&
           std::ranges::all_of(family.cells, [&](const auto& entry) {
             const Action::Cell& cell = entry.second;
             return meaning(cell).member == cell.owners[0] &&
                    meaning(cell).row == meaning(family.cells.begin()->second).row;
           });
  }

  void add_family(const Family& family, bool own) {
    if (family.sets.size() == 1 && family.cells.begin()->second.renaming == 0) {
      Offsets offsets;
      for (const auto& [positions, cell] : family.cells) offsets.push_back(cell.offset);
      plain_bytes_[family.sets[0]].insert(std::move(offsets));
      return;
    }
    const std::uint64_t weight = next_weight();
    const auto first_place = static_cast<std::uint32_t>(action_.places.size());
    for (const auto& [positions, found] : family.cells) {
      Action::Cell& cell = action_.cells.emplace_back(found);
      cell.first_place = first_place;
      cell.stride = family.sets.size() == 2 ? action_.sets[family.sets[1]].size : 1;
      cell.weight = weight;
      action_.places.push_back(cell.offset);
      if (own) action_.own_indices.emplace_back(cell.offset, roster_.sample[cell.offset]);
    }
  }

  void add_columns(Action::Set& set, std::set<Offsets> bytes) {
    while (!bytes.empty()) {
      const Offsets first = *bytes.begin();
      std::array<std::uint8_t, sizeof(Action::Word)> mask{};
      std::uint32_t width = 0;
      for (Offsets next = first; width < mask.size() && bytes.erase(next) != 0; mask[width++] = UINT8_MAX)
        for (std::uint32_t& offset : next) ++offset;
      const auto first_word = static_cast<std::uint32_t>(action_.words.size());
      set.columns.push_back({first_word, std::bit_cast<Action::Word>(mask), next_weight()});
      action_.words.insert(action_.words.end(), first.begin(), first.end());
      for (std::uint32_t position = 0; position < set.size; ++position) {
        copies_[first[position]] = {first[position], first_word,
                                    static_cast<Action::Member>(set.first + position)};
        if (width < mask.size()) overruns_.push_back(first[position] + width);
      }
    }
  }

  /// Where a word runs over into bytes that stay, those are copied again.
  void order_copies() {
    for (const std::uint32_t offset : overruns_)
      if (copies_.try_emplace(offset, Action::Copy{offset, static_cast<std::uint32_t>(action_.words.size())})
              .second)
        action_.words.push_back(offset);
    for (const auto& [target, copy] : copies_) action_.copies.push_back(copy);
    while (action_.copies.size() % Action::copies_per_batch != 0)
      action_.copies.push_back(action_.copies.back());
  }

  const System& system_;
  const Program& program_;
  const Roster& roster_;
  const Typing& typing_;
  const DeadValues& dead_;
  Action action_;
  std::int64_t roles_ = 0;
  std::uint64_t weights_ = 0;
  /// By the root of a class, and the remainder of a value.
  std::map<Id, std::map<std::int64_t, Holding>> holdings_;
  std::map<Sort, Id> renamings_;
  std::map<std::vector<std::int64_t>, Family> families_;
  std::map<Id, std::set<Offsets>> plain_bytes_;   ///< by set
  std::map<std::uint32_t, Action::Copy> copies_;  ///< by target
  std::vector<std::uint32_t> overruns_;
  std::map<std::uint32_t, std::uint32_t> length_tables_;  ///< by capacity
  /// By variable and offset.
  std::map<std::pair<Id, std::uint32_t>, std::pair<Slot, Id>> tables_;
};

}  // namespace

Action action_of(const System& system, const Roster& roster, const Typing& typing, const DeadValues& dead,
                 const std::vector<MemberSet>& sets) {
  return CellFinder(system, roster, typing, dead).find(sets);
}

}  // namespace trawl::promela::symmetry
