#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/specification.hpp"

namespace trawl::cli {

/// A command line of SPIN, and the one of trawl that means the same.
class SpinLine {
 public:
  enum class Mode { simulate, replay, generate, search };

  /// Throws InputError, naming any option that has no counterpart.
  explicit SpinLine(const std::vector<std::string>& words);

  [[nodiscard]] Mode mode() const noexcept { return mode_; }
  /// Whether the line comes from the program that `trawl spin -a` wrote.
  [[nodiscard]] bool is_pan() const noexcept { return is_pan_; }
  /// For a replay, unless `-k` has named one.
  void offer_trail(const std::string& path) { trail_file_ = trail_file_.empty() ? path : trail_file_; }
  /// The options that a search must be given to read the model as this line does.
  [[nodiscard]] std::vector<std::string> words_for_pan() const;
  /// The command that writes the latest counterexample as a trail.
  [[nodiscard]] std::vector<std::string> words_to_save_trail(const std::string& path) const;
  [[nodiscard]] const ReadOptions& reading() const noexcept { return reading_; }
  /// The file that `-N` names; empty if there is none.
  [[nodiscard]] const std::string& claim_file() const noexcept { return claim_file_; }
  /// Which checks SPIN makes depends on the model and the text of claim_file(). Only a search needs them.
  [[nodiscard]] std::vector<std::string> translate(const Specification* model,
                                                   std::string_view claim_text) const;
  /// Names the claims that the user may expect a search to check, and that it does not.
  [[nodiscard]] std::optional<Diagnostic> warning(const Specification& model,
                                                  std::string_view claim_text) const;

 private:
  struct Candidate {
    std::string name;
    bool is_in_file = false;
  };

  [[nodiscard]] bool is_search() const noexcept { return mode_ == Mode::search; }
  void run_as_pan(const std::string& folder);
  /// Each is false if it does not know the word.
  bool read_spin_option(const std::string& word);
  bool read_pan_option(const std::string& word);
  bool read_pan_define(const std::string& define);
  /// As SPIN reads them: the model's never claims, then that of `-N`, then the `ltl` blocks.
  [[nodiscard]] std::vector<Candidate> claims_in_order(const Specification& model,
                                                       std::string_view claim_text) const;
  [[nodiscard]] std::optional<Candidate> chosen_claim(const std::vector<Candidate>& claims) const;
  void add_selection(const Specification& model, std::string_view claim_text,
                     std::vector<std::string>& words) const;

  Mode mode_ = Mode::simulate;
  ReadOptions reading_;
  std::vector<std::string> simulation_words_;
  std::vector<std::string> search_words_;
  std::string show_ = "output";
  std::string claim_name_;
  std::string claim_file_;
  std::string trail_file_;
  bool is_pan_ = false;
  bool asks_for_cycles_ = false;
  bool safety_only_ = false;
  bool no_claim_ = false;
  bool non_progress_ = false;
  bool fair_ = false;
};

}  // namespace trawl::cli
