// The Labeller's hash of a member is a sum over that member's bytes, and over the global bytes that name it.
// So there is a piece for each member, and one for each global byte that holds an index.
//
// A state of the right length may yet have other processes. Then some piece has no share, and the others read
// bytes that mean nothing to them, which is why tables are read with a test of their bounds.
#include "lang/promela/symmetry/pieces.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "lang/promela/run/system.hpp"

namespace trawl::promela::symmetry {
namespace {

class PieceSplit final : public FactoredSymmetry {
 public:
  explicit PieceSplit(const Group& group) : group_(group), action_(group.action) {
    for (const Action::Set& set : action_.sets)
      for (std::uint32_t position = 0; position < set.size; ++position) add_member(set, position);
    const std::size_t first_own_index = action_.cells.size() - action_.own_indices.size();
    for (const Action::Cell& cell : std::span(action_.cells).first(first_own_index)) add_cell(cell);
    for (std::size_t i = 0; i < action_.own_indices.size(); ++i) {
      const Action::Member owner = action_.cells[first_own_index + i].owners[0];
      contents_[owner].own_indices.push_back(action_.own_indices[i]);
      pieces_[owner].read.push_back(action_.own_indices[i].first);
    }
    for (std::size_t pid = 0; !group.has_fixed_processes && pid < group.processes.size(); ++pid)
      add_process(pid);
  }

  [[nodiscard]] std::vector<std::uint32_t> set_sizes() const override {
    std::vector<std::uint32_t> sizes;
    for (const Action::Set& set : action_.sets) sizes.push_back(set.size);
    return sizes;
  }
  [[nodiscard]] const std::vector<Piece>& pieces() const override { return pieces_; }

  [[nodiscard]] std::optional<Share> share(StateView state, std::size_t piece) const override {
    const Content& content = contents_[piece];
    if (state.size() != action_.state_size || !is_usual(state, content)) return std::nullopt;
    Share share;
    if (content.set != nullptr) {
      share.member = content.set->first + content.position;
      for (const Action::Column& column : content.set->columns) {
        Action::Word word = 0;
        std::memcpy(&word, &state[action_.words[column.first_word + content.position]], width_of(column));
        share.weight += column.weight * word;
      }
    }
    for (const Action::Cell* const cell : content.cells) {
      const auto [row, named] = meaning_of(state, *cell);
      if (named != Action::nobody && share.member.value_or(named) != named) return std::nullopt;
      if (named != Action::nobody) share.member = named;
      share.weight += cell->weight * (row + 1);
    }
    return share;
  }

  [[nodiscard]] std::vector<PlacedByte> image(StateView state, std::size_t piece,
                                              std::uint32_t position) const override {
    const Content& content = contents_[piece];
    std::vector<PlacedByte> bytes;
    for (const Action::Column& column : content.columns()) {
      const std::uint32_t* const offsets = &action_.words[column.first_word];
      for (std::uint32_t byte = 0; byte < width_of(column); ++byte)
        bytes.push_back(
            {offsets[position] + byte, static_cast<std::uint8_t>(state[offsets[content.position] + byte])});
    }
    for (const Action::Cell* const cell : content.cells) {
      const auto [row, named] = meaning_of(state, *cell);
      bytes.push_back({action_.places[cell->first_place + (content.set != nullptr ? position : 0)],
                       action_.images[row + (named != Action::nobody ? position : 0)]});
    }
    return bytes;
  }

 private:
  struct Content {
    const Action::Set* set = nullptr;  ///< null unless the piece is a member's own
    std::uint32_t position = 0;
    std::vector<const Action::Cell*> cells;
    std::vector<std::pair<std::uint32_t, std::byte>> own_indices;
    std::vector<std::size_t> pids;  ///< the processes whose code it checks

    [[nodiscard]] std::span<const Action::Column> columns() const {
      return set != nullptr ? set->columns : std::span<const Action::Column>();
    }
  };

  [[nodiscard]] static std::uint32_t width_of(const Action::Column& column) {
    return static_cast<std::uint32_t>(std::popcount(column.mask) / 8);
  }

  std::size_t add_piece(Content content) {
    pieces_.emplace_back();
    contents_.push_back(std::move(content));
    return pieces_.size() - 1;
  }

  static void add_scalar(std::vector<std::uint32_t>& offsets, std::uint32_t offset, std::uint32_t bytes) {
    for (std::uint32_t byte = 0; byte < bytes; ++byte) offsets.push_back(offset + byte);
  }

  void add_member(const Action::Set& set, std::uint32_t position) {
    Piece& piece = pieces_[add_piece({&set, position})];
    for (const Action::Column& column : set.columns)
      add_scalar(piece.moved, action_.words[column.first_word + position], width_of(column));
  }

  void add_cell(const Action::Cell& cell) {
    const std::size_t piece = cell.owners[0] != Action::nobody ? cell.owners[0] : add_piece({});
    contents_[piece].cells.push_back(&cell);
    pieces_[piece].moved.push_back(cell.offset);
    if (cell.gate.table != 0) add_scalar(pieces_[piece].read, cell.gate.offset, cell.gate.scalar.bytes());
  }

  void add_process(std::size_t pid) {
    const std::uint32_t offset = group_.processes[pid].offset;
    const auto mover = std::ranges::find_if(
        pieces_, [&](const Piece& piece) { return std::ranges::count(piece.moved, offset) != 0; });
    const std::size_t piece =
        mover != pieces_.end() ? static_cast<std::size_t>(mover - pieces_.begin()) : add_piece({});
    contents_[piece].pids.push_back(pid);
    add_scalar(pieces_[piece].read, offset, group_.code.bytes());
  }

  /// Its processes are settled, none could be dropped, and its copies of `_pid` are unchanged.
  [[nodiscard]] bool is_usual(StateView state, const Content& content) const {
    const bool drops_processes = group_.kept_processes < group_.processes.size();
    const auto is_running = [&](std::size_t pid) {
      const Roster::Process& process = group_.processes[pid];
      const std::int32_t code = read_scalar(&state[process.offset], group_.code);
      return static_cast<std::size_t>(code) < group_.settled_codes.size() &&
             group_.settled_codes[static_cast<std::size_t>(code)] == process.proctype &&
             !(drops_processes && is_end_of(process.proctype, code));
    };
    return std::ranges::all_of(content.pids, is_running) &&
           std::ranges::all_of(content.own_indices,
                               [&](const auto& own) { return state[own.first] == own.second; });
  }

  /// Only the last process decides whether any is dropped, and any of its kind may come to be last.
  [[nodiscard]] bool is_end_of(Id proctype, std::int32_t code) const {
    const Roster::Process& last = group_.processes.back();
    return proctype == last.proctype && code == read_scalar(&group_.finished[last.offset], group_.code);
  }

  [[nodiscard]] Action::Meaning meaning_of(StateView state, const Action::Cell& cell) const {
    const Action::Gate& gate = cell.gate;
    const std::size_t at = gate.table + static_cast<Id>(read_scalar(&state[gate.offset], gate.scalar));
    const bool is_open = at < action_.tables.size() && action_.tables[at] != 0;
    return action_.meanings[(is_open ? cell.renaming : 0) + static_cast<std::uint8_t>(state[cell.offset])];
  }

  const Group& group_;
  const Action& action_;
  std::vector<Piece> pieces_;  ///< the members' come first
  std::vector<Content> contents_;
};

}  // namespace

std::unique_ptr<FactoredSymmetry> split_into_pieces(const Group& group) {
  const auto has_two_owners = [](const Action::Cell& cell) { return cell.owners[1] != Action::nobody; };
  if (std::ranges::any_of(group.action.cells, has_two_owners)) return nullptr;
  return std::make_unique<PieceSplit>(group);
}

}  // namespace trawl::promela::symmetry
