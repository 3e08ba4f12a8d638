#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "base/token_cursor.hpp"
#include "logic/hoa.hpp"
#include "logic/limits.hpp"

namespace trawl::logic {
namespace {

constexpr std::uint64_t any_number = ~std::uint32_t{0};
constexpr const char* convert_hint = "Spot converts it: autfilt --tgba FILE";

const LexerRules& hoa_rules() {
  static const LexerRules rules{
      .symbols = {"--BODY--", "--END--", "--ABORT--"}, .line_comments = {}, .block_comments = false};
  return rules;
}

/// Comments nest in this format. Each becomes blanks, which keeps every place. One that is not closed stays.
std::string without_comments(std::string text) {
  std::size_t depth = 0;
  std::size_t start = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (in_string) {
      in_string = text[at] != '"';
      if (text[at] == '\\') ++at;
    } else if (text.compare(at, 2, "/*") == 0) {
      if (depth++ == 0) start = at;
      ++at;
    } else if (depth == 0) {
      in_string = text[at] == '"';
    } else if (text.compare(at, 2, "*/") == 0) {
      ++at;
      if (--depth > 0) continue;
      for (; start <= at; ++start)
        if (text[start] != '\n') text[start] = ' ';
    }
  }
  return text;
}

/// The format's names may hold dashes, and those of aliases start with `@`.
std::vector<Token> hoa_tokens(std::string_view text, std::uint32_t file) {
  std::vector<Token> tokens;
  for (const Token& token : Lexer(text, file, hoa_rules()).all()) {
    const bool in_word =
        token.kind == Token::Kind::name || token.kind == Token::Kind::number || token.is("-");
    const bool continues = in_word && !token.spaced && !token.starts_line && !tokens.empty() &&
                           (tokens.back().kind == Token::Kind::name || tokens.back().is("@"));
    if (!continues) {
      tokens.push_back(token);
      continue;
    }
    tokens.back().kind = Token::Kind::name;
    tokens.back().text = {tokens.back().text.data(), tokens.back().text.size() + token.text.size()};
  }
  return tokens;
}

class HoaReader {
 public:
  explicit HoaReader(TokenCursor& cursor) : cursor_(cursor) {}

  HoaFile read() {
    read_header();
    while (!cursor_.accept("--END--")) read_state();
    if (!cursor_.at_end()) cursor_.expected("the end of the file", "a claim is one automaton");
    // The format allows several initial states, and ours stands for them all.
    for (const std::uint32_t start : starts_) {
      conditions().spend(states()[start].size());
      states()[0].insert(states()[0].end(), states()[start].begin(), states()[start].end());
    }
    if (accepts_nothing_) states()[0].clear();
    simplify(file_.automaton);
    return std::move(file_);
  }

  // The grammar of labels, for parse_infix().
  Condition operand() {
    const TokenCursor::Nested nested(cursor_);
    if (cursor_.accept("!")) return conditions().negation(operand());
    if (cursor_.accept("t")) return every_letter;
    if (cursor_.accept("f")) return no_letter;
    if (cursor_.accept("(")) {
      const Condition inside = parse_infix(cursor_, *this);
      cursor_.expect(")");
      return inside;
    }
    if (cursor_.peek().text.starts_with('@')) {
      const Token& name = cursor_.take();
      if (!aliases_.contains(name.text)) cursor_.fail(name, fmt::format("there is no alias {}", name.text));
      return aliases_[name.text];
    }
    if (!cursor_.at(Token::Kind::number)) cursor_.expected("a proposition's number");
    const auto index = static_cast<std::uint32_t>(cursor_.expect_number(limit::atoms - 1));
    if (highest_use_ == nullptr || index > highest_index_) {
      highest_use_ = &cursor_.previous();
      highest_index_ = index;
    }
    return conditions().variable(index);
  }
  static Binding binding(const Token& token) { return {token.is("&") ? 2 : token.is("|") ? 1 : 0}; }
  Condition combine(const Token& infix, Condition a, Condition b) {
    return infix.is("&") ? conditions().both(a, b) : conditions().either(a, b);
  }

 private:
  using Marks = std::set<std::uint64_t>;
  /// `Inf(set)`, or `Inf(!set)` if `complemented`.
  struct Demand {
    std::uint64_t set;
    bool complemented;
  };

  Conditions& conditions() { return file_.automaton.conditions; }
  std::vector<std::vector<Transition>>& states() { return file_.automaton.states; }
  [[nodiscard]] bool at_item() const { return cursor_.at(Token::Kind::name) && cursor_.peek(1).is(":"); }

  void read_header() {
    states().emplace_back();
    cursor_.expect("HOA");
    cursor_.expect(":");
    cursor_.expect("v1");
    while (!cursor_.at("--BODY--")) {
      if (!at_item()) cursor_.expected("a header item or --BODY--");
      const Token& item = cursor_.take();
      cursor_.take();
      read_header_item(item);
    }
    if (!declared_sets_) cursor_.fail(cursor_.peek(), "the header has no Acceptance item");
    if (starts_.empty()) {
      cursor_.fail(cursor_.peek(), "the header has no Start item, so this claim could never be violated");
    }
    cursor_.take();
    check_propositions();
  }

  void read_header_item(const Token& item) {
    const bool once = item.is("AP") || item.is("Acceptance") || item.is("States");
    if (once && !items_.insert(item.text).second) {
      cursor_.fail(item, fmt::format("the header has a second {} item", item.text));
    }
    if (item.is("States")) {
      declared_states_ = cursor_.expect_number(limit::states - 1);
    } else if (item.is("Start")) {
      starts_.insert(read_state_number());
    } else if (item.is("AP")) {
      for (auto left = cursor_.expect_number(limit::atoms); left > 0; --left) {
        const Token& name = cursor_.expect(Token::Kind::string, "a proposition in quotes");
        file_.automaton.atoms.push_back(static_cast<std::uint32_t>(file_.propositions.size()));
        file_.propositions.push_back({unquote(name.text), name.where.line});
      }
    } else if (item.is("Alias")) {
      const Token& name = cursor_.expect(Token::Kind::name, "an alias such as @a");
      const Condition meaning = parse_infix(cursor_, *this);
      aliases_[name.text] = meaning;
    } else if (item.is("Acceptance")) {
      declared_sets_ = cursor_.expect_number(any_number);
      read_acceptance();
    } else if (std::isupper(static_cast<unsigned char>(item.text[0])) != 0) {
      // By the format's rule, a capital letter says that the item changes the automaton's meaning.
      cursor_.fail(item, fmt::format("the header item {} is not supported", item.text));
    } else {
      while (!at_item() && !cursor_.at("--BODY--") && !cursor_.at_end()) cursor_.take();
    }
  }

  void read_acceptance() {
    const TokenCursor::Nested nested(cursor_);
    do {
      if (cursor_.accept("(")) {
        read_acceptance();
        cursor_.expect(")");
      } else if (cursor_.accept("f")) {
        accepts_nothing_ = true;
      } else if (!cursor_.accept("t") && !cursor_.at("Fin")) {
        read_demand();
      }
    } while (cursor_.accept("&"));
    if (cursor_.at("Fin") || cursor_.at("|")) {
      cursor_.fail(cursor_.peek(), "only Buchi and generalised Buchi acceptance are supported", convert_hint);
    }
  }

  void read_demand() {
    const Token& keyword = cursor_.expect("Inf");
    if (demands_.size() == limit::sets) {
      cursor_.fail(keyword, fmt::format("there are more than {} acceptance sets", limit::sets));
    }
    cursor_.expect("(");
    const bool complemented = cursor_.accept("!");
    demands_.push_back({read_set_number(), complemented});
    cursor_.expect(")");
  }

  std::uint64_t read_set_number() {
    const std::uint64_t set = cursor_.expect_number(any_number);
    if (set >= *declared_sets_) {
      cursor_.fail(cursor_.previous(), fmt::format("the Acceptance item declares no set {}", set));
    }
    return set;
  }

  std::uint32_t read_state_number() {
    const std::uint64_t number = cursor_.expect_number(limit::states - 2);
    if (declared_states_ && number >= *declared_states_) {
      cursor_.fail(cursor_.previous(), fmt::format("the States item declares no state {}", number));
    }
    if (cursor_.at("&")) cursor_.fail(cursor_.peek(), "alternating automata are not supported", convert_hint);
    if (states().size() < number + 2) states().resize(number + 2);
    return static_cast<std::uint32_t>(number + 1);
  }

  void check_propositions() {
    if (highest_use_ != nullptr && highest_index_ >= file_.propositions.size()) {
      cursor_.fail(*highest_use_, fmt::format("the AP item declares no proposition {}", highest_index_));
    }
  }

  std::optional<Condition> read_label() {
    if (!cursor_.accept("[")) return std::nullopt;
    const Condition label = parse_infix(cursor_, *this);
    cursor_.expect("]");
    check_propositions();
    return label;
  }

  Marks read_marks(Marks marks) {
    if (cursor_.accept("{")) {
      while (!cursor_.accept("}")) marks.insert(read_set_number());
    }
    return marks;
  }

  /// An edge without a label stands for the letter whose bits are its position in the list.
  Condition implicit_label(std::size_t position) {
    Condition letter = every_letter;
    for (auto variable = static_cast<std::uint32_t>(file_.propositions.size()); variable-- > 0;) {
      const Condition set = conditions().variable(variable);
      const bool is_set = variable < 64 && (position >> variable & 1) != 0;
      letter = is_set ? conditions().both(letter, set) : conditions().without(letter, set);
    }
    return letter;
  }

  void read_state() {
    if (!cursor_.at("State")) cursor_.expected("State: or --END--");
    const Token& keyword = cursor_.take();
    cursor_.expect(":");
    const std::optional<Condition> state_label = read_label();
    const std::uint32_t state = read_state_number();
    if (!listed_.insert(state).second) cursor_.fail(cursor_.previous(), "this state is listed twice");
    if (cursor_.at(Token::Kind::string)) cursor_.take();
    const Marks state_marks = read_marks({});
    std::size_t implicit = 0;
    while (cursor_.at("[") || cursor_.at(Token::Kind::number)) {
      if (state_label && cursor_.at("[")) cursor_.fail(cursor_.peek(), "the state has a label already");
      const std::optional<Condition> given = state_label ? state_label : read_label();
      Label label{given ? *given : implicit_label(implicit++)};
      const std::uint32_t target = read_state_number();
      const Marks marks = read_marks(state_marks);
      for (std::uint32_t set = 0; set < demands_.size() && label.guard != no_letter; ++set) {
        if (marks.contains(demands_[set].set) == demands_[set].complemented)
          label.gaps.push_back({set, label.guard});
      }
      conditions().spend(1 + label.gaps.size() + marks.size());
      states()[state].push_back({target, std::move(label)});
    }
    const std::size_t propositions = file_.propositions.size();
    const bool one_per_letter = propositions < 64 && implicit == std::size_t{1} << propositions;
    if (implicit != 0 && !(one_per_letter && implicit == states()[state].size())) {
      cursor_.fail(keyword, "a state needs a label on every edge, or else one edge for each letter");
    }
  }

  TokenCursor& cursor_;
  HoaFile file_;
  std::set<std::string_view> items_;
  std::set<std::uint32_t> starts_;
  std::set<std::uint32_t> listed_;
  std::optional<std::uint64_t> declared_states_;
  std::optional<std::uint64_t> declared_sets_;
  std::vector<Demand> demands_;
  bool accepts_nothing_ = false;
  std::map<std::string_view, Condition> aliases_;
  /// An alias may come before the AP item, so numbers are checked later.
  const Token* highest_use_ = nullptr;
  std::uint32_t highest_index_ = 0;
};

}  // namespace

bool looks_like_hoa(std::string_view text) {
  const std::string bare = without_comments(std::string(text));
  return Lexer(bare, 0, hoa_rules()).next().is("HOA");
}

HoaFile read_hoa(std::string text, std::string file) {
  SourceMap sources;
  const std::string bare = without_comments(text);
  const std::uint32_t number = sources.add(std::move(file), std::move(text));
  const std::vector<Token> tokens = hoa_tokens(bare, number);
  TokenCursor cursor(tokens, sources);
  const auto opens_comment = [](const Token& a, const Token& b) {
    return a.is("/") && b.is("*") && !b.spaced;
  };
  if (const auto opener = std::ranges::adjacent_find(tokens, opens_comment); opener != tokens.end())
    sources.fail(opener->where, "this comment is not closed",
                 "comments nest, so each /* needs a */ of its own");
  try {
    return HoaReader(cursor).read();
  } catch (const InputError& error) {
    if (!error.diagnostic().place.file.empty()) throw;
    cursor.fail(cursor.previous(), error.diagnostic().message);
  }
}

}  // namespace trawl::logic
