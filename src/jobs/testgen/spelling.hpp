#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace trawl::testgen {

/// A text for each letter. A suite has many millions of steps with short texts, so they are copied in blocks
/// of one size, which needs no call.
class Spelling {
 public:
  /// For the next letter.
  void add(std::string_view text) {
    pool_.insert(pool_.size() - block, text);
    ends_.push_back(pool_.size() - block);
  }

  [[nodiscard]] std::string_view operator[](std::size_t letter) const {
    return {pool_.data() + ends_[letter], ends_[letter + 1] - ends_[letter]};
  }

  /// Appends the texts of `letter(i)`, for i from `begin` up to `end`.
  template <class Letter>
  void append(std::string& out, std::size_t begin, std::size_t end, const Letter& letter) const {
    const std::size_t before = out.size();
    std::size_t after = before;
    for (std::size_t i = begin; i < end; ++i) after += (*this)[letter(i)].size();
    out.resize(after + block);
    char* to = out.data() + before;
    for (std::size_t i = begin; i < end; ++i) {
      const std::string_view text = (*this)[letter(i)];
      for (std::size_t at = 0; at < text.size(); at += block) std::memcpy(to + at, text.data() + at, block);
      to += text.size();
    }
    out.resize(after);
  }

 private:
  static constexpr std::size_t block = 32;

  std::string pool_ = std::string(block, '\0');  ///< the last block may be read, and is no text
  std::vector<std::size_t> ends_{0};
};

}  // namespace trawl::testgen
