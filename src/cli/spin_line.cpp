#include "cli/spin_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>

#include "base/lexer.hpp"

namespace trawl::cli {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// Whether the word is one of the prefixes, followed by digits or nothing.
bool is_numbered(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return word.starts_with(prefix) &&
           word.find_first_not_of("0123456789,", prefix.size()) == std::string_view::npos;
  });
}

/// The NAME of `never NAME {`.
std::optional<std::string> name_of_claim(std::string_view text) {
  const LexerRules rules;
  const std::vector<Token> tokens = Lexer(text, 0, rules).all();
  const auto keyword = std::ranges::find_if(tokens, [](const Token& token) { return token.is("never"); });
  if (keyword == tokens.end() || keyword[1].kind != Token::Kind::name) return std::nullopt;
  return std::string(keyword[1].text);
}

[[noreturn]] void refuse_spin_option(const std::string& word, bool is_pans) {
  throw InputError(
      fmt::format("{} option '{}' has no counterpart in trawl", is_pans ? "pan's" : "spin's", word),
      is_pans && word == "-r" ? "`trawl spin -t -p MODEL` replays the counterexample"
                              : "see `trawl spin --help`");
}

}  // namespace

SpinLine::SpinLine(const std::vector<std::string>& words) {
  if (words.empty() || words.back().starts_with('-'))
    throw InputError("the model must be the last argument", "as in `trawl spin -run model.pml`");
  reading_.paths = {words.back()};
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "-N" || (is_search() && word == "-ltl")) {
      if (i + 2 == words.size()) throw InputError(word + " needs a name before the model");
      (is_search() ? claim_name_ : claim_file_) = words[++i];
    } else if (word == "-k" && !is_search()) {
      if (i + 2 == words.size()) throw InputError("-k needs a trail before the model");
      trail_file_ = words[++i];
      mode_ = Mode::replay;
    } else if (word.starts_with("--pan=") && !is_search()) {
      run_as_pan(word.substr(word.find('=') + 1));
    } else if (word == "--allow-c") {
      reading_.allow_c = true;
    } else if (!(is_search() ? read_pan_option(word) : read_spin_option(word))) {
      refuse_spin_option(word, is_search());
    }
  }
  if (mode_ != Mode::simulate && !simulation_words_.empty())
    throw InputError("-n, -u and -i are for simulation alone");
  if (mode_ == Mode::simulate && !claim_file_.empty()) throw InputError("-N is for a search, with -run");
}

/// The paths are relative to the folder in which pan.c was written, and pan may run in another.
void SpinLine::run_as_pan(const std::string& folder) {
  mode_ = Mode::search;
  is_pan_ = true;
  std::error_code missing;
  // If that folder is gone, the project has moved with its pan.
  if (std::filesystem::equivalent(folder, ".", missing) || !std::filesystem::exists(folder, missing)) return;
  const auto locate = [&](std::string& path) { path = std::filesystem::path(folder) / path; };
  locate(reading_.paths[0]);
  if (!claim_file_.empty()) locate(claim_file_);
  std::ranges::for_each(reading_.include_folders, locate);
}

std::vector<std::string> SpinLine::words_for_pan() const {
  std::vector<std::string> words;
  for (const std::string& define : reading_.defines) words.push_back("-D" + define);
  for (const std::string& folder : reading_.include_folders) words.push_back("-E-I" + folder);
  if (reading_.allow_c) words.emplace_back("--allow-c");
  if (!claim_file_.empty()) words.insert(words.end(), {"-N", claim_file_});
  return words;
}

std::vector<std::string> SpinLine::words_to_save_trail(const std::string& path) const {
  std::vector<std::string> words{"replay", reading_.paths[0], "--trail", path};
  if (reading_.allow_c) words.emplace_back("--allow-c");
  return words;
}

bool SpinLine::read_spin_option(const std::string& word) {
  if (is_among(word, {"-run", "-search"})) {
    mode_ = Mode::search;
  } else if (is_among(word, {"-t", "-replay"})) {
    mode_ = Mode::replay;
  } else if (word == "-a") {
    mode_ = Mode::generate;
  } else if (word.starts_with("-D") && word.size() > 2) {
    reading_.defines.push_back(word.substr(2));
  } else if (word.starts_with("-E-I") && word.size() > 4) {
    reading_.include_folders.push_back(word.substr(4));
  } else if (is_among(word, {"-p", "-g", "-l"})) {
    show_ = "statements";
  } else if (is_among(word, {"-s", "-r", "-c"})) {
    if (show_ != "statements") show_ = "messages";
  } else if (word.size() > 2 && is_numbered(word, {"-n", "-u"})) {
    simulation_words_.insert(simulation_words_.end(),
                             {word[1] == 'n' ? "--seed" : "--steps", word.substr(2)});
  } else if (word == "-i") {
    simulation_words_.emplace_back("--interactive");
    show_ = "statements";
  } else {
    return is_among(word, {"-T", "-B", "-h", "-v", "-w", "-o1", "-o2", "-o3", "-o4", "-o5"});
  }
  return true;
}

bool SpinLine::read_pan_option(const std::string& word) {
  const auto add = [&](std::initializer_list<std::string> words) {
    search_words_.insert(search_words_.end(), words);
  };
  if (word.starts_with("-D")) return read_pan_define(word.substr(2));
  if (word == "-safety")
    safety_only_ = true;
  else if (word == "-noclaim")
    no_claim_ = true;
  else if (is_among(word, {"-l", "-np"}))
    non_progress_ = true;
  else if (word == "-a")
    asks_for_cycles_ = true;
  else if (word.starts_with("-N"))
    claim_name_ = word.substr(2);
  else if (word == "-f")
    fair_ = true;
  else if (word == "-A")
    add({"--ignore", "assertion"});
  else if (word == "-E")
    add({"--ignore", "deadlock"});
  else if (word == "-noreduce")
    add({"--no-reduce"});
  else if (is_among(word, {"-i", "-I"}))
    add({"--shortest"});
  else if (word == "-bfs")
    return read_pan_define("BFS");
  else if (word == "-bfspar")
    safety_only_ = true;
  else if (is_among(word, {"-bitstate", "-bit"}))
    add({"--store", "bitstate"});
  else if (is_numbered(word, {"-swarm", "-biterate"}))
    add({"--search", "swarm"});
  else if (word != "-c1" && is_numbered(word, {"-c"}))
    add({"--keep-going"});
  else if (word.size() > 2 && is_numbered(word, {"-Q"}))
    add({"--time", word.substr(2) + 'm'});
  else
    return is_numbered(word, {"-m", "-w", "-k", "-h", "-O", "-hc", "-M", "-G", "-RS", "-u"}) ||
           is_among(word,
                    {"-c1", "-n", "-e", "-b", "-v", "-x", "-collapse", "-dfspar", "-p_permute", "-rhash"});
  return true;
}

bool SpinLine::read_pan_define(const std::string& define) {
  const std::string name = define.substr(0, define.find('='));
  if (name == "SAFETY" || name == "BFS_PAR") return read_pan_option("-safety");
  if (name == "BFS") return read_pan_option("-safety") && read_pan_option("-i");
  if (name == "NOCLAIM") return read_pan_option("-noclaim");
  if (name == "NOREDUCE") return read_pan_option("-noreduce");
  if (name == "NP") return read_pan_option("-l");
  if (name == "BITSTATE") return read_pan_option("-bitstate");
  if (is_numbered(name, {"HC"}) ||
      is_among(name, {"COLLAPSE",     "MA",     "MEMLIM", "MEMCNT", "VECTORSZ", "NCORE", "NFAIR",  "NOFAIR",
                      "NOBOUNDCHECK", "NOCOMP", "REACH",  "SC",     "SFH",      "SPACE", "XUSAFE", "NO_HC",
                      "JOINPROCS",    "SEPQS",  "VMAX",   "PMAX",   "QMAX",     "WIN32", "WIN64"}))
    return true;
  throw InputError(fmt::format("pan's option '-D{}' has no counterpart in trawl", define),
                   "a macro of the model goes before -run, as with SPIN");
}

std::vector<SpinLine::Candidate> SpinLine::claims_in_order(const Specification& model,
                                                           std::string_view claim_text) const {
  const std::vector<Property> properties = model.properties();
  std::vector<Candidate> claims;
  for (const Property& property : properties)
    if (property.kind == Property::Kind::claim) claims.push_back({property.name});
  if (!claim_file_.empty()) {
    const auto unnamed = std::ranges::count_if(
        claims, [](const Candidate& claim) { return is_numbered(claim.name, {"never_"}); });
    claims.push_back({name_of_claim(claim_text).value_or(fmt::format("never_{}", unnamed)), true});
  }
  for (const Property& property : properties)
    if (property.kind != Property::Kind::claim) claims.push_back({property.name});
  return claims;
}

std::optional<SpinLine::Candidate> SpinLine::chosen_claim(const std::vector<Candidate>& claims) const {
  if (no_claim_ || non_progress_) return std::nullopt;
  if (claim_name_.empty()) return claims.empty() ? std::nullopt : std::optional(claims.front());
  const auto named = std::ranges::find(claims, claim_name_, &Candidate::name);
  // `check` refuses a name that the model does not have.
  return named != claims.end() ? *named : Candidate{claim_name_};
}

std::optional<Diagnostic> SpinLine::warning(const Specification& model, std::string_view claim_text) const {
  const std::vector<Candidate> claims = claims_in_order(model, claim_text);
  const std::optional<Candidate> chosen = chosen_claim(claims);
  std::string left_out;
  for (const Candidate& claim : claims) {
    const bool is_expected = claim.is_in_file || claim.name == claim_name_ || (chosen && claim_name_.empty());
    if (!is_expected || (chosen && chosen->name == claim.name)) continue;
    left_out +=
        (left_out.empty() ? "" : ", ") + (claim.is_in_file ? "the claim in " + claim_file_ : claim.name);
  }
  if (left_out.empty()) return std::nullopt;
  return Diagnostic{
      .message = "as in SPIN, this search leaves out " + left_out,
      .hint = "`trawl check` decides all of a model's claims, and with --claim FILE one from a file"};
}

void SpinLine::add_selection(const Specification& model, std::string_view claim_text,
                             std::vector<std::string>& words) const {
  const std::optional<Candidate> claim = chosen_claim(claims_in_order(model, claim_text));
  const bool has_claim = claim.has_value();
  // `spin -run` looks for acceptance cycles wherever there can be any, and pan only with -a.
  const bool acceptance = !safety_only_ && (asks_for_cycles_ || !is_pan_) && !has_claim &&
                          model.named_atom(standard_atom::accepting);
  if (non_progress_) {
    words.emplace_back("--non-progress");
  } else if (!claim) {
    words.emplace_back("--safety");
    if (acceptance) words.emplace_back("--acceptance");
  } else if (claim->is_in_file) {
    words.insert(words.end(), {"--claim", claim_file_});
  } else {
    words.insert(words.end(), {"--property", claim->name});
  }
  if (fair_ && (non_progress_ || has_claim || acceptance)) words.emplace_back("--fair");
}

std::vector<std::string> SpinLine::translate(const Specification* model, std::string_view claim_text) const {
  std::vector<std::string> words{is_search()             ? "check"
                                 : mode_ == Mode::replay ? "replay"
                                                         : "simulate",
                                 reading_.paths[0]};
  if (mode_ == Mode::replay && !trail_file_.empty()) words.push_back(trail_file_);
  for (const std::string& define : reading_.defines) words.push_back("-D" + define);
  for (const std::string& folder : reading_.include_folders) words.push_back("-I" + folder);
  if (reading_.allow_c) words.emplace_back("--allow-c");
  if (is_search())
    add_selection(*model, claim_text, words);
  else
    words.insert(words.end(), {"--show", show_});
  for (const auto* const more : {&search_words_, &simulation_words_})
    words.insert(words.end(), more->begin(), more->end());
  return words;
}

}  // namespace trawl::cli
