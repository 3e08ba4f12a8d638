#include "lang/doors/doors.hpp"

#include <algorithm>
#include <cstring>

#include "model/property_set.hpp"

namespace trawl::doors {
namespace {

/// An index into House::rooms, and the whole of a state.
using Room = std::uint32_t;

struct Door {
  Room from;
  Room to;
  CoveredStatement written;
};

struct House {
  std::vector<std::string> rooms;
  std::vector<Door> doors;
  PropertySet properties;  ///< whose leaves are rooms
};

Room room_in(StateView state) {
  Room room = 0;
  std::memcpy(&room, state.data(), sizeof room);
  return room;
}

class Walk : public Stepper, public Describer {
 public:
  Walk(const House& house, const std::vector<AtomId>& atoms)
      : house_(house), atoms_(atoms), passed_(house.doors.size()) {}

  void initial_states(Successors& out) override { add(0, out); }

  Expansion expand(StateView state, Successors& out) override {
    const std::vector<std::size_t> exits = exits_of(state);
    for (const std::size_t door : exits) {
      add(house_.doors[door].to, out);
      out.add_event({house_.rooms[house_.doors[door].to]});
      passed_[door] = 1;
    }
    return exits.empty() ? Expansion::deadlock : Expansion::complete;
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    std::ranges::fill(values, 0);
    for (std::size_t i = 0; i < atoms_.size(); ++i)
      if (house_.properties.holds(atoms_[i], [&](Room room) { return room == room_in(state); }))
        values[i / 64] |= std::uint64_t{1} << i % 64;
    return true;
  }

  std::span<std::uint8_t> coverage() override { return passed_; }

  StepStory step(StateView source, std::uint32_t choice) override {
    const CoveredStatement& door = house_.doors[exits_of(source).at(choice)].written;
    return {.parts = {{door.process, 0, door.place, door.text}}};
  }

  std::vector<Variable> variables(StateView state) override {
    return {{"room", house_.rooms[room_in(state)]}};
  }

 private:
  static void add(Room room, Successors& out) {
    out.add(std::as_bytes(std::span(&room, 1))).actors = actor_bit(0);
  }

  [[nodiscard]] std::vector<std::size_t> exits_of(StateView state) const {
    std::vector<std::size_t> exits;
    for (std::size_t door = 0; door < house_.doors.size(); ++door)
      if (house_.doors[door].from == room_in(state)) exits.push_back(door);
    return exits;
  }

  const House& house_;
  const std::vector<AtomId>& atoms_;
  std::vector<std::uint8_t> passed_;
};

class HouseModel : public Model {
 public:
  HouseModel(std::shared_ptr<const House> house, std::vector<AtomId> atoms)
      : house_(std::move(house)), atoms_(std::move(atoms)) {}

  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Walk>(*house_, atoms_); }
  std::unique_ptr<Describer> describer() const override { return std::make_unique<Walk>(*house_, atoms_); }
  std::vector<CoveredStatement> statements() const override {
    std::vector<CoveredStatement> all;
    for (const Door& door : house_->doors) all.push_back(door.written);
    return all;
  }

 private:
  std::shared_ptr<const House> house_;
  std::vector<AtomId> atoms_;
};

class HouseSpecification : public Specification {
 public:
  explicit HouseSpecification(const Sources& sources) {
    const LexerRules rules{.symbols = PropertySet::symbols()};
    SourceMap map;
    const std::uint32_t file = map.add(sources.files.front().name, sources.files.front().text);
    const std::vector<Token> tokens = Lexer(map.text(file), file, rules).all();
    TokenCursor cursor(tokens, map);
    do {
      const std::size_t start = cursor.position();
      const Room from = read_room(cursor, true);
      cursor.expect("->");
      const Room to = read_room(cursor, true);
      house_->doors.push_back(
          {from, to, {"walker", map.place(tokens[start].where), spell(cursor.since(start))}});
    } while (!cursor.at_end());
    for (const OutsideText& text : sources.options.outside)
      house_->properties.add(text, rules, [this](TokenCursor& at) { return read_room(at, false); });
  }

  std::unique_ptr<Model> build(const Request& request) const override {
    return std::make_unique<HouseModel>(house_, request.atoms);
  }
  std::vector<Property> properties() const override { return house_->properties.properties(); }
  std::vector<std::string> atoms() const override { return house_->properties.atoms(); }
  std::optional<AtomId> named_atom(const std::string& name) const override {
    return house_->properties.named_atom(name);
  }

 private:
  Room read_room(TokenCursor& cursor, bool may_be_new) {
    const Token& name = cursor.expect(Token::Kind::name, "a room");
    std::vector<std::string>& rooms = house_->rooms;
    const auto room = static_cast<Room>(std::ranges::find(rooms, name.text) - rooms.begin());
    if (room < rooms.size()) return room;
    if (!may_be_new) cursor.fail(name, "no door leads to or from this room");
    rooms.emplace_back(name.text);
    return room;
  }

  std::shared_ptr<House> house_ = std::make_shared<House>();
};

std::unique_ptr<Specification> load_house(const Sources& sources) {
  return std::make_unique<HouseSpecification>(sources);
}

}  // namespace

const Language& language() {
  static const Language doors{
      .name = "doors", .extensions = {".doors"}, .read = read_single_file, .load = load_house};
  return doors;
}

}  // namespace trawl::doors
