#include "lang/promela/text/defines.hpp"

#include <fmt/core.h>

#include <array>
#include <unordered_set>

#include "base/lexer.hpp"

namespace trawl::promela {
namespace {

struct PanOption {
  std::string_view name;
  std::string_view advice;
};

constexpr std::array pan_options = std::to_array<PanOption>({
    {"SAFETY", "use --safety"},
    {"NOCLAIM", "use --safety"},
    {"NOREDUCE", "use --no-reduce"},
    {"NP", "use --non-progress"},
    {"BFS", "use --shortest"},
    {"REACH", "use --shortest"},
    {"BITSTATE", "use --store bitstate"},
    {"HC", "use --store fingerprint"},
    {"HC4", "use --store fingerprint"},
    {"COLLAPSE", "use --store tree"},
    {"MA", "use --store tree"},
    {"MEMLIM", "use --memory"},
    {"MEMCNT", "use --memory"},
    {"NCORE", "use --threads"},
    {"BFS_PAR", "use --threads"},
    {"NFAIR", "--fair needs no such bound"},
    {"NOFAIR", "fairness is off without --fair"},
    {"VECTORSZ", "trawl needs no such bound"},
    {"XUSAFE", "trawl does not rely on xr and xs"},
});

std::string_view defined_name(std::string_view define) {
  return define.substr(0, define.find_first_of("=( "));
}

}  // namespace

std::optional<std::string_view> redefined_name(const ReadOptions& options, std::string_view line) {
  constexpr std::string_view directive = "#define ";
  if (!line.starts_with(directive)) return std::nullopt;
  const std::string_view name = defined_name(line.substr(directive.size()));
  for (const std::string& define : options.defines)
    if (defined_name(define) == name) return name;
  return std::nullopt;
}

void warn_of_unused_defines(Sources& sources) {
  if (sources.options.defines.empty()) return;
  const LexerRules rules;
  std::unordered_set<std::string_view> words;
  const auto gather = [&](std::string_view text) {
    Lexer lexer(text, 0, rules);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next())
      words.insert(token.text);
  };
  for (const Sources::File& file : sources.files) gather(file.text);
  for (const std::string_view define : sources.options.defines)
    gather(define.substr(defined_name(define).size()));

  for (const std::string& define : sources.options.defines) {
    const std::string_view name = defined_name(define);
    if (words.contains(name)) continue;
    Diagnostic warning{.message = fmt::format("the model never uses {0}, so -D{0} has no effect", name)};
    for (const PanOption& option : pan_options)
      if (option.name == name) warning.hint = fmt::format("that is an option of pan; {}", option.advice);
    sources.warnings.push_back(std::move(warning));
  }
}

}  // namespace trawl::promela
