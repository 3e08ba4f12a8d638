#pragma once

#include <string>
#include <vector>

#include "model/specification.hpp"

namespace trawl::cli {

/// A command line of SPIN, and the one of trawl that means the same.
class SpinLine {
 public:
  /// Throws InputError, naming any option that has no counterpart.
  explicit SpinLine(const std::vector<std::string>& words);

  [[nodiscard]] bool is_search() const noexcept { return mode_ == Mode::search; }
  [[nodiscard]] const ReadOptions& reading() const noexcept { return reading_; }
  /// Which checks SPIN makes depends on the model, which is needed for a search alone.
  [[nodiscard]] std::vector<std::string> translate(const Specification* model) const;

 private:
  enum class Mode { simulate, replay, search };

  /// Each is false if it does not know the word.
  bool read_spin_option(const std::string& word);
  bool read_pan_option(const std::string& word);
  bool read_pan_define(const std::string& define);
  void add_selection(const Specification& model, std::vector<std::string>& words) const;

  Mode mode_ = Mode::simulate;
  ReadOptions reading_;
  std::vector<std::string> simulation_words_;
  std::vector<std::string> search_words_;
  std::string show_ = "output";
  std::string claim_name_;
  std::string claim_file_;
  bool safety_only_ = false;
  bool no_claim_ = false;
  bool non_progress_ = false;
  bool fair_ = false;
};

}  // namespace trawl::cli
