#include "model/text_index.hpp"

#include <algorithm>

namespace trawl {

std::span<const TextIndex::Mention> TextIndex::mentions_at(Location where) const {
  const auto place = [](const Mention& mention) { return order_of(mention.where); };
  const auto end = std::ranges::upper_bound(mentions, order_of(where), {}, place);
  if (end == mentions.begin()) return {};
  const Mention& last = end[-1];
  if (last.where.file != where.file || last.where.line != where.line ||
      last.where.column + last.name.size() < where.column)
    return {};
  return {std::ranges::lower_bound(mentions, place(last), {}, place), end};
}

std::optional<std::uint32_t> TextIndex::file_named(const std::string& path) const {
  for (std::uint32_t file = 0; file < files.size(); ++file)
    if (files.name(file) == path) return file;
  return std::nullopt;
}

bool TextIndex::is_within(Id scope, Id outer) const {
  while (scope != nothing && scope != outer) scope = scopes[scope].outer;
  return scope != nothing;
}

}  // namespace trawl
