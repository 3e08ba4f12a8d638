// The requests that need every mention of a name, also in other models that include its file.

#include <fmt/core.h>

#include <algorithm>

#include "base/lexer.hpp"
#include "jobs/lsp/navigation.hpp"

namespace trawl::lsp {
namespace {

/// A group of symbols in one model.
struct Meaning {
  TextIndex index;
  TextIndex::Id group = TextIndex::nothing;

  [[nodiscard]] bool has(const TextIndex::Mention& mention) const {
    return mention.symbol != TextIndex::nothing && index.symbols[mention.symbol].group == group;
  }
};

struct Occurrence {
  Json range;
  bool declares = false;
};
/// By file, then by line and column.
using Occurrences = std::map<std::string, std::map<std::pair<std::uint32_t, std::uint32_t>, Occurrence>>;

void add_occurrences(const Meaning& meaning, Occurrences& found) {
  const SourceMap& files = meaning.index.files;
  for (const TextIndex::Mention& mention : meaning.index.mentions) {
    if (!meaning.has(mention)) continue;
    Occurrence& entry = found[files.name(mention.where.file)][{mention.where.line, mention.where.column}];
    entry = {range_of(files, mention.where, mention.name.size()), entry.declares || mention.declares};
  }
}

/// The groups of `index` that have one of these occurrences.
std::set<TextIndex::Id> groups_sharing(const TextIndex& index, const Occurrences& found) {
  std::set<TextIndex::Id> groups;
  for (const auto& [path, places] : found)
    if (const auto file = index.file_named(path))
      for (const auto& [place, occurrence] : places)
        for (const TextIndex::Mention& mention : index.mentions_at({*file, place.first, place.second}))
          if (mention.symbol != TextIndex::nothing) groups.insert(index.symbols[mention.symbol].group);
  return groups;
}

/// The name at the cursor in its own model, and then in each other that shares one of its occurrences.
std::vector<Meaning> meanings_at(Workspace& workspace, Cursor cursor, Occurrences& found) {
  const TextIndex::Id own = cursor.index.symbols[cursor.name()->symbol].group;
  const std::string model = cursor.index.files.name(0);
  std::vector<Meaning> meanings;
  meanings.push_back({std::move(cursor.index), own});
  add_occurrences(meanings.front(), found);

  std::set<std::string> others = workspace.possible_includers(model);
  for (const auto& [path, places] : found) others.merge(workspace.possible_includers(path));
  others.erase(model);
  for (const std::string& other : others) {
    std::optional<TextIndex> index = workspace.index(other);
    if (!index) continue;
    const std::set<TextIndex::Id> groups = groups_sharing(*index, found);
    if (groups.empty()) continue;
    // What is one group in the first model may be several here.
    for (TextIndex::Symbol& symbol : index->symbols)
      if (groups.contains(symbol.group)) symbol.group = *groups.begin();
    meanings.push_back({std::move(*index), *groups.begin()});
    add_occurrences(meanings.back(), found);
  }
  return meanings;
}

std::string place_text(const TextIndex& index, Location where) {
  return fmt::format("{}:{}", index.files.name(where.file), where.line);
}

void require_all_mentions_known(const Meaning& meaning) {
  const TextIndex& index = meaning.index;
  const std::string& name = index.symbols[meaning.group].name;
  if (!index.is_complete)
    throw Refusal(fmt::format("not all of {} can be followed, so some uses of '{}' may be unknown",
                              index.files.name(0), name));
  for (const TextIndex::Symbol& symbol : index.symbols)
    if (symbol.group == meaning.group && symbol.is_fixed)
      throw Refusal(
          fmt::format("'{}' comes from the language, from -D or from ##, and cannot be renamed", name));
  for (const TextIndex::Mention& mention : index.mentions)
    if (mention.is_doubtful && mention.name == name)
      throw Refusal(
          fmt::format("it is not known what '{}' means at {}", name, place_text(index, mention.where)));
}

/// No name may hide another, and a macro replaces its name in every scope.
void require_free_name(const Meaning& meaning, const std::string& name) {
  const TextIndex& index = meaning.index;
  for (const TextIndex::Symbol& other : index.symbols) {
    if (other.name != name) continue;
    for (const TextIndex::Symbol& own : index.symbols) {
      if (own.group != meaning.group) continue;
      const bool is_textual = other.kind == TextIndex::Kind::keyword ||
                              other.kind == TextIndex::Kind::macro || own.kind == TextIndex::Kind::macro;
      // A label counts in the inner blocks of its proctype too.
      const auto reach = [&](const TextIndex::Symbol& symbol) {
        return symbol.kind == TextIndex::Kind::label ? index.scopes[symbol.scope].outer : symbol.scope;
      };
      if (is_textual || index.is_within(reach(own), reach(other)) ||
          index.is_within(reach(other), reach(own)))
        throw Refusal(fmt::format("'{}' is taken: {}", name,
                                  other.kind == TextIndex::Kind::keyword ? "it is a keyword" : other.about));
    }
  }
}

/// Indexes the renamed text. A parameter of a macro or inline could capture the new name, or be captured by
/// it.
void require_same_meanings(const Workspace& workspace, const TextIndex& before, const Occurrences& found,
                           std::size_t old_length, const std::string& name) {
  std::map<std::string, std::string> texts;
  for (const auto& [path, places] : found) {
    const auto file = before.file_named(path);
    if (!file) continue;
    const std::string_view whole = before.files.text(*file);
    std::string& text = texts[path];
    const char* done = whole.data();
    for (const auto& [place, occurrence] : places) {
      const char* const start = before.files.line({*file, place.first}).data() + place.second - 1;
      text.append(done, start).append(name);
      done = start + old_length;
    }
    text.append(done, whole.data() + whole.size());
  }
  const std::optional<TextIndex> after = workspace.index_with(before.files.name(0), texts);
  const auto is_same = [](const TextIndex::Mention& a, const TextIndex::Mention& b) {
    return a.symbol == b.symbol && a.where.line == b.where.line;
  };
  if (!after || !std::ranges::equal(before.mentions, after->mentions, is_same))
    throw Refusal(fmt::format("with '{}', some name would change its meaning", name));
}

}  // namespace

Json references(Workspace& workspace, const Json& parameters) {
  std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  if (!cursor || cursor->name() == nullptr) return {};
  const Json* const context = parameters.find("context");
  const bool wants_declarations = context == nullptr || (*context)["includeDeclaration"].boolean();
  Occurrences found;
  (void)meanings_at(workspace, std::move(*cursor), found);
  Json::Array locations;
  for (const auto& [path, places] : found)
    for (const auto& [place, occurrence] : places)
      if (wants_declarations || !occurrence.declares)
        locations.emplace_back(Json::Object{{"uri", workspace.uri_of(path)}, {"range", occurrence.range}});
  return locations;
}

Json prepare_rename(Workspace& workspace, const Json& parameters) {
  std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  if (!cursor || cursor->name() == nullptr) return {};
  const TextIndex::Mention mention = *cursor->name();
  const TextIndex::Id group = cursor->index.symbols[mention.symbol].group;
  Json range = range_of(cursor->index.files, mention.where, mention.name.size());
  require_all_mentions_known({std::move(cursor->index), group});
  return range;
}

Json rename(Workspace& workspace, const Json& parameters) {
  const std::string& name = parameters["newName"].string();
  const LexerRules rules;
  if (const Token token = Lexer(name, 0, rules).next(); token.kind != Token::Kind::name || token.text != name)
    throw Refusal(fmt::format("'{}' is not a name: use letters, digits and _, and no digit first", name));
  std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  if (!cursor || cursor->name() == nullptr) throw Refusal("no declared name stands here");
  const std::string old_name(cursor->name()->name);

  Occurrences found;
  if (name != old_name) {
    for (const Meaning& meaning : meanings_at(workspace, std::move(*cursor), found)) {
      require_all_mentions_known(meaning);
      require_free_name(meaning, name);
      require_same_meanings(workspace, meaning.index, found, old_name.size(), name);
    }
  }
  Json::Object changes;
  for (const auto& [path, places] : found) {
    Json::Array edits;
    for (const auto& [place, occurrence] : places)
      edits.emplace_back(Json::Object{{"range", occurrence.range}, {"newText", name}});
    changes.emplace_back(workspace.uri_of(path), std::move(edits));
  }
  return Json::Object{{"changes", std::move(changes)}};
}

}  // namespace trawl::lsp
