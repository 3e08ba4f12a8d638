// The data of one copy of a process.

#pragma once

#include "lang/tropos/ground/problem.hpp"

namespace trawl::tropos {

/// A variable, or a part of a message variable.
struct Cell {
  Sort sort;
  Cases values;
  bool is_attribute = false;
  bool is_constant = false;
};
using CellName = std::pair<std::string, std::string>;

class Cells {
 public:
  /// Throws InputError, as do the other functions.
  Cells(World& world, const Process& process, ClassId task, std::size_t slot);

  [[nodiscard]] ClassId message_class(const Process::Move& move) const;
  [[nodiscard]] const Cell& at(const CellName& name, const Place& place) const;

  /// What a step makes of the cells, in terms of the state before it.
  struct Update {
    /// Without cases, a cell may get any value.
    std::map<CellName, Cases> written;
    /// When it would give a cell a value that its sort does not have.
    std::vector<Node> misfits;
  };
  [[nodiscard]] Cases current(const CellName& name, const Update& update, const Place& place) const;
  [[nodiscard]] Node condition(const Process::Expression& expression, const Place& place);
  void copy(const Process::Copy& copy, Update& update, const Place& place);

  std::map<CellName, Cell> all;

 private:
  void declare(const Process::Variable& variable, const Instance& own, ClassId task);
  [[nodiscard]] Cases evaluate(const Process::Expression& expression, const Sort& wanted,
                               const Update& update, const Place& place);
  [[nodiscard]] Cases literal(const std::string& text, const Sort& wanted, const Place& place) const;
  [[nodiscard]] std::optional<Sort> sort_of(const Process::Expression& expression) const;

  World& world_;
  std::map<std::string, ClassId> messages_;
};

}  // namespace trawl::tropos
