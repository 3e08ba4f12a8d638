#include "jobs/lsp/navigation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace trawl::lsp {
namespace {

using Mention = TextIndex::Mention;

/// The protocol's numbers for a TextIndex::Kind, in that order.
struct KindNumbers {
  int in_outline;
  int in_completion;
};
constexpr std::array<KindNumbers, 12> kind_numbers{{{20, 14},
                                                    {14, 21},
                                                    {12, 3},
                                                    {13, 6},
                                                    {5, 7},
                                                    {23, 22},
                                                    {8, 5},
                                                    {13, 6},
                                                    {24, 23},
                                                    {22, 20},
                                                    {20, 18},
                                                    {7, 10}}};
constexpr std::size_t most_hover_lines = 12;
constexpr std::size_t most_hover_declarations = 4;

KindNumbers numbers_of(TextIndex::Kind kind) { return kind_numbers.at(static_cast<std::size_t>(kind)); }

/// Of all that the name at the cursor stands for, one for each place.
std::vector<const Mention*> declarations_at(const Cursor& cursor) {
  std::set<TextIndex::Id> meant;
  for (const Mention& mention : cursor.index.mentions_at(cursor.where)) meant.insert(mention.symbol);
  std::vector<const Mention*> found;
  for (const Mention& mention : cursor.index.mentions)
    if (mention.declares && meant.contains(mention.symbol) &&
        (found.empty() || TextIndex::order_of(found.back()->where) != TextIndex::order_of(mention.where)))
      found.push_back(&mention);
  return found;
}

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

/// Its line with the comment above it, and the further lines of a macro or type.
std::string declaration_text(const TextIndex& index, const Mention& declaration) {
  const Location where = declaration.where;
  const auto line = [&](std::uint32_t number) { return index.files.line({where.file, number}); };
  std::uint32_t first = where.line;
  for (; first > 1 && where.line - first < most_hover_lines; --first) {
    const std::string_view above = unindented(line(first - 1));
    if (!above.starts_with("//") && !above.starts_with("/*") && !above.starts_with('*')) break;
  }
  const TextIndex::Kind kind = index.symbols[declaration.symbol].kind;
  const bool shows_body = kind != TextIndex::Kind::process && kind != TextIndex::Kind::routine &&
                          declaration.last.file == where.file;
  const std::uint32_t last = std::clamp<std::uint32_t>(shows_body ? declaration.last.line : 0, where.line,
                                                       where.line + most_hover_lines);
  std::string text;
  for (std::uint32_t number = first; number <= last; ++number)
    text.append(number <= where.line ? unindented(line(number)) : line(number)).append(1, '\n');
  return text;
}

/// A fence is longer than any run of backticks in it, so the model's text stays text.
std::string code_block(const std::string& text) {
  std::size_t longest = 2;
  std::size_t run = 0;
  for (const char letter : text) longest = std::max(longest, run = letter == '`' ? run + 1 : 0);
  return fmt::format("{0}promela\n{1}{0}\n", std::string(longest + 1, '`'), text);
}

/// Takes the declarations up to `limit` off the list, each with those inside its body.
Json::Array outline_entries(const TextIndex& index, std::span<const Mention* const>& rest, Location limit,
                            std::size_t depth) {
  Json::Array entries;
  while (!rest.empty() && TextIndex::order_of(rest.front()->where) <= TextIndex::order_of(limit)) {
    const Mention& mention = *rest.front();
    rest = rest.subspan(1);
    const Json name = range_of(index.files, mention.where, mention.name.size());
    const bool has_body = depth == 0 && mention.last.file == mention.where.file &&
                          TextIndex::order_of(mention.last) > TextIndex::order_of(mention.where);
    const Json end =
        has_body ? range_of(index.files, mention.last, index.files.line(mention.last).size()) : name;
    const TextIndex::Symbol& symbol = index.symbols[mention.symbol];
    entries.emplace_back(Json::Object{
        {"name", symbol.name},
        {"detail", symbol.about},
        {"kind", numbers_of(symbol.kind).in_outline},
        {"range", Json::Object{{"start", name["start"]}, {"end", end["end"]}}},
        {"selectionRange", name},
        {"children", has_body ? outline_entries(index, rest, mention.last, depth + 1) : Json::Array()}});
  }
  return entries;
}

/// What could stand where the mention does, by name.
void add_candidates(const TextIndex& index, const Mention& mention,
                    std::map<std::string_view, const TextIndex::Symbol*>& found) {
  const auto add = [&](const TextIndex::Symbol& symbol) {
    if (!mention.wanted || symbol.kind == *mention.wanted) found.emplace(symbol.name, &symbol);
  };
  if (mention.scope == TextIndex::nothing && mention.wanted) std::ranges::for_each(index.symbols, add);
  for (TextIndex::Id scope = mention.scope; scope != TextIndex::nothing; scope = index.scopes[scope].outer)
    for (const TextIndex::Id member : index.scopes[scope].members) add(index.symbols[member]);
}

}  // namespace

std::optional<Cursor> Cursor::of(Workspace& workspace, const Json& parameters) {
  const std::string path = path_of(parameters["textDocument"]["uri"].string());
  std::optional<TextIndex> index = workspace.index(workspace.model_of(path));
  if (!index || !index->file_named(path)) index = workspace.index(path);
  if (!index) return std::nullopt;
  const std::uint32_t file = *index->file_named(path);
  const Json* const position = parameters.find("position");
  const Location where = position == nullptr ? Location{file} : location_of(index->files, file, *position);
  return Cursor{std::move(*index), where};
}

const Mention* Cursor::name() const {
  const std::span<const Mention> here = index.mentions_at(where);
  return here.empty() || here.front().symbol == TextIndex::nothing ? nullptr : &here.front();
}

Json definition(Workspace& workspace, const Json& parameters) {
  const std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  if (!cursor) return {};
  const SourceMap& files = cursor->index.files;
  const auto location = [&](Location where, std::size_t length) {
    return Json::Object{{"uri", workspace.uri_of(files.name(where.file))},
                        {"range", range_of(files, where, length)}};
  };
  for (const TextIndex::Include& include : cursor->index.includes)
    if (include.where.file == cursor->where.file && include.where.line == cursor->where.line)
      return Json::Array{location({include.file, 1, 1}, 0)};
  Json::Array found;
  for (const Mention* const mention : declarations_at(*cursor))
    found.emplace_back(location(mention->where, mention->name.size()));
  return found;
}

Json hover(Workspace& workspace, const Json& parameters) {
  const std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  const Mention* const name = cursor ? cursor->name() : nullptr;
  if (name == nullptr) return {};
  const TextIndex& index = cursor->index;
  std::vector<const Mention*> declarations = declarations_at(*cursor);
  declarations.resize(std::min(declarations.size(), most_hover_declarations));
  std::string text;
  for (const Mention* const declaration : declarations)
    text +=
        code_block(declaration_text(index, *declaration)) + index.symbols[declaration->symbol].about + "\n\n";
  if (text.empty()) text = fmt::format("`{}`: {}", name->name, index.symbols[name->symbol].about);
  return Json::Object{{"contents", Json::Object{{"kind", "markdown"}, {"value", text}}},
                      {"range", range_of(index.files, name->where, name->name.size())}};
}

Json outline(Workspace& workspace, const Json& parameters) {
  const std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  if (!cursor) return {};
  const TextIndex& index = cursor->index;
  std::vector<const Mention*> declarations;
  for (const Mention& mention : index.mentions)
    if (mention.declares && mention.where.file == cursor->where.file &&
        index.symbols[mention.symbol].kind != TextIndex::Kind::parameter &&
        (declarations.empty() ||
         TextIndex::order_of(declarations.back()->where) != TextIndex::order_of(mention.where)))
      declarations.push_back(&mention);
  std::span<const Mention* const> rest = declarations;
  return outline_entries(index, rest, {cursor->where.file, UINT32_MAX}, 0);
}

/// The text is indexed again with a name that nobody has declared at the cursor, so that the index says what
/// could stand there, through any macros and inlines.
Json completion(Workspace& workspace, const Json& parameters) {
  constexpr std::string_view probe = "_trawl_cursor";
  const std::optional<Cursor> cursor = Cursor::of(workspace, parameters);
  if (!cursor) return {};
  const SourceMap& files = cursor->index.files;
  const Location where = cursor->where;
  const std::string_view line = files.line(where);
  if (line.data() == nullptr) return Json::Array();
  std::string text(files.text(where.file));
  text.insert(static_cast<std::size_t>(line.data() - files.text(where.file).data()) + where.column - 1,
              probe);
  const std::optional<TextIndex> probed =
      workspace.index_with(files.name(0), {{files.name(where.file), text}});
  const auto file = probed ? probed->file_named(files.name(where.file)) : std::nullopt;
  if (!file) return Json::Array();

  const std::span<const Mention> here = probed->mentions_at({*file, where.line, where.column});
  const bool selects = std::ranges::any_of(here, [](const Mention& mention) {
    return mention.declares || (mention.wanted && mention.wanted != TextIndex::Kind::parameter);
  });
  std::map<std::string_view, const TextIndex::Symbol*> candidates;
  for (const Mention& mention : here)
    if (mention.name.find(probe) != std::string_view::npos &&
        !(selects && mention.wanted == TextIndex::Kind::parameter))
      add_candidates(*probed, mention, candidates);
  Json::Array items;
  for (const auto& [name, symbol] : candidates) {
    if (name.find(probe) != std::string_view::npos) continue;
    items.emplace_back(
        Json::Object{{"label", name},
                     {"kind", numbers_of(symbol->kind).in_completion},
                     {"detail", symbol->about},
                     {"sortText", (symbol->kind == TextIndex::Kind::keyword ? "1" : "0") + symbol->name}});
  }
  return items;
}

}  // namespace trawl::lsp
