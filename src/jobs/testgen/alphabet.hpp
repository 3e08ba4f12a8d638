#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/testgen/spelling.hpp"
#include "model/lts/symbol.hpp"

namespace trawl::testgen {

/// Appends the number's last `width` bytes, so that strings sort as their numbers do.
inline void append_sortable(std::string& out, std::uint64_t number, std::size_t width = 8) {
  while (width-- > 0) out += static_cast<char>(number >> 8 * width);
}

/// The symbols of a suite, numbered in their order; the same on every rank. A trace is a string of their
/// numbers, in as few bytes each as will do, so traces sort in label order.
class Alphabet {
 public:
  Alphabet() = default;
  /// Encoded Symbols, in any order and with repeats.
  explicit Alphabet(std::vector<std::string> symbols);

  [[nodiscard]] std::size_t size() const noexcept { return symbols_.size(); }
  [[nodiscard]] const std::vector<std::string>& symbols() const noexcept { return symbols_; }
  /// Symbol::identity() of the letter.
  [[nodiscard]] std::string_view identity(std::uint32_t letter) const { return identities_[letter]; }
  [[nodiscard]] const Spelling& identities() const noexcept { return identities_; }
  [[nodiscard]] const std::string& bytes(std::uint32_t letter) const { return symbols_[letter]; }
  [[nodiscard]] iolts::Symbol symbol(std::uint32_t letter) const {
    return iolts::Symbol::decode(symbols_[letter]);
  }
  /// Requires one of the symbols.
  [[nodiscard]] std::uint32_t letter_of(std::string_view bytes) const;

  [[nodiscard]] std::size_t width() const noexcept { return width_; }
  [[nodiscard]] std::size_t length(std::string_view trace) const noexcept { return trace.size() / width_; }
  void append(std::string& trace, std::uint32_t letter) const;
  [[nodiscard]] std::uint32_t at(std::string_view trace, std::size_t step) const noexcept {
    std::uint32_t letter = 0;
    for (std::size_t i = 0; i < width_; ++i)
      letter = letter << 8 | static_cast<unsigned char>(trace[step * width_ + i]);
    return letter;
  }
  /// Appends the texts of the steps from `begin` up to `end`.
  void spell(std::string& out, const Spelling& texts, std::string_view trace, std::size_t begin,
             std::size_t end) const;

  /// Equal for traces in which each process has the same events in the same order.
  [[nodiscard]] std::string by_process(std::string_view trace) const;
  /// Adds a step to by_process() of a trace.
  void insert_by_process(std::string& sorted, std::uint32_t letter) const;
  /// The first of the symbols that differ from this one only in their detail and actor.
  [[nodiscard]] std::uint32_t first_alike(std::uint32_t letter) const { return first_alike_[letter]; }
  /// The trace with the first of the symbols that differ only in their actor.
  [[nodiscard]] std::string without_actors(std::string_view trace) const;

 private:
  std::vector<std::string> symbols_;
  Spelling identities_;
  std::vector<std::uint32_t> actors_;
  std::vector<std::uint32_t> first_alike_;
  std::size_t width_ = 1;
};

}  // namespace trawl::testgen
