#include "jobs/testgen/alphabet.hpp"

#include <algorithm>

namespace trawl::testgen {

Alphabet::Alphabet(std::vector<std::string> symbols) : symbols_(std::move(symbols)) {
  std::sort(symbols_.begin(), symbols_.end());
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end()), symbols_.end());
  while (symbols_.size() > std::uint64_t{1} << 8 * width_) ++width_;
  for (std::uint32_t letter = 0; letter < symbols_.size(); ++letter) {
    actors_.push_back(symbol(letter).actor);
    identities_.add(iolts::Symbol::identity(symbols_[letter]));
    const bool alike = letter > 0 && identity(letter) == identity(letter - 1);
    first_alike_.push_back(alike ? first_alike_.back() : letter);
  }
}

std::uint32_t Alphabet::letter_of(std::string_view bytes) const {
  return static_cast<std::uint32_t>(std::lower_bound(symbols_.begin(), symbols_.end(), bytes) -
                                    symbols_.begin());
}

void Alphabet::append(std::string& trace, std::uint32_t letter) const {
  append_sortable(trace, letter, width_);
}

void Alphabet::spell(std::string& out, const Spelling& texts, std::string_view trace, std::size_t begin,
                     std::size_t end) const {
  if (width_ == 1)
    return texts.append(out, begin, end,
                        [trace](std::size_t step) { return static_cast<unsigned char>(trace[step]); });
  texts.append(out, begin, end, [&](std::size_t step) { return at(trace, step); });
}

void Alphabet::insert_by_process(std::string& sorted, std::uint32_t letter) const {
  std::size_t place = length(sorted);
  while (place > 0 && actors_[at(sorted, place - 1)] > actors_[letter]) --place;
  std::string step;
  append(step, letter);
  sorted.insert(place * width_, step);
}

std::string Alphabet::by_process(std::string_view trace) const {
  std::string sorted;
  for (std::size_t step = 0; step < length(trace); ++step) insert_by_process(sorted, at(trace, step));
  return sorted;
}

std::string Alphabet::without_actors(std::string_view trace) const {
  std::string plain;
  for (std::size_t step = 0; step < length(trace); ++step) append(plain, first_alike_[at(trace, step)]);
  return plain;
}

}  // namespace trawl::testgen
