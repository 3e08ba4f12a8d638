#include "lang/promela/text/preprocess.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <set>
#include <span>

#include "base/files.hpp"
#include "base/lexer.hpp"
#include "base/process.hpp"
#include "base/source.hpp"
#include "lang/promela/text/c_headers.hpp"
#include "lang/promela/text/comments.hpp"
#include "lang/promela/text/defines.hpp"
#include "lang/promela/text/line_marker.hpp"
#include "lang/promela/text/written.hpp"

namespace trawl::promela {
namespace {

namespace fs = std::filesystem;

constexpr auto preprocessor_time_limit = std::chrono::seconds(30);
constexpr std::size_t most_preprocessor_errors = 100;
/// The output ends with a rule for make with this target. Unlike the line markers, it names only what was
/// read.
constexpr const char* dependency_target = "_trawl_read";

template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// The names after the colon of a rule for make.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> names(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$")
      names.back() += rule[++at];
    else if (rule[at] != ' ' && rule[at] != '\n' && pair != "\\\n")
      names.back() += rule[at];
    else
      names.emplace_back();
  }
  std::erase(names, "");
  return names;
}

/// Starting the preprocessor takes longer than checking a small model, and needs a compiler.
bool needs_preprocessor(const Sources& sources) {
  return sources.options.comparable || !sources.options.defines.empty() ||
         std::ranges::any_of(sources.files, [](const Sources::File& file) {
           return file.text.find('#') != std::string::npos || file.text.find("__") != std::string::npos ||
                  file.text.find('\\' + std::string("\n")) != std::string::npos;
         });
}

/// The preprocessor runs in the model's folder, so that it finds includes as it would from the file itself.
class Preprocessor {
 public:
  explicit Preprocessor(Sources& sources)
      : sources_(sources), folder_(fs::path(sources.options.paths.front()).parent_path()) {
    for (const Sources::File& file : sources.files) given_.insert(file.name);
  }

  void run(std::string input) {
    // Trigraphs stay off under gnu99: `??<` is Promela. `linux` and `unix` are names like any other.
    std::vector<std::string> options = {"-std=gnu99", "-Ulinux", "-Uunix", "-dI"};
    for (const std::string& define : sources_.options.defines) options.push_back("-D" + define);
    const CommandResult result = output_of(std::move(input), std::move(options));
    LineMarker next;
    for_each_line(result.output, [&](std::string_view line) { take_line(line, next); });
    warn_of_unused_defines(sources_);
  }

  /// As for pan, a header is looked for in the working folder first.
  void expand_c_headers() {
    const CHeaders headers(sources_.prepared);
    if (headers.empty()) return;
    const fs::path beside_model = std::exchange(folder_, {});
    const CommandResult result = output_of(headers.unit(), {"-iquote", (beside_model / ".").string()});
    for_each_line(result.output, [&](std::string_view line) {
      // The flag of a file that is entered, without that of a system header.
      if (!line.starts_with('#') || !line.ends_with("\" 1")) return;
      if (const auto marker = parse_line_marker(line.substr(1))) file_text(user_name(marker->file));
    });
    sources_.prepared = headers.expanded(result.output);
  }

 private:
  CommandResult output_of(std::string input, std::vector<std::string> options) {
    CommandResult result = start(std::move(input), std::move(options));
    if (const std::size_t rule = result.output.rfind(fmt::format("\n{}:", dependency_target));
        rule != std::string::npos) {
      for (const std::string& name : prerequisites(std::string_view(result.output).substr(rule)))
        opened_.insert(user_name(name));
      result.output.resize(rule + 1);
    }
    if (!result.succeeded()) explain_failure(result);
    return result;
  }

  CommandResult start(std::string input, std::vector<std::string> options) const {
    options.insert(options.begin(),
                   {"-E", "-w", "-dD", "-ftabstop=1", "-MD", "-MF", "-", "-MT", dependency_target});
    for (const std::string& folder : sources_.options.include_folders)
      options.push_back("-I" + fs::absolute(folder).string());
    options.insert(options.end(), {"-x", "c", "-"});

    Command command{.arguments = c_compiler(),
                    .input = std::move(input),
                    .environment = {"LC_ALL=C"},
                    .folder = folder_.string(),
                    .time_limit = preprocessor_time_limit,
                    .output_limit = largest_source_file};
    std::string& program = command.arguments.front();
    if (program.find('/') != std::string::npos) program = fs::absolute(program).string();
    command.arguments.insert(command.arguments.end(), options.begin(), options.end());
    CommandResult result = run_command(command);
    const bool refused_to_work = result.end == CommandResult::End::not_started ||
                                 (result.end == CommandResult::End::exited && result.output.empty());
    if (!refused_to_work) return result;
    // A $CC that does not work costs the native back end, and should not cost the whole run.
    options.insert(options.begin(), "cpp");
    command.arguments = std::move(options);
    return run_command(command);
  }

  std::string user_name(const std::string& name) const {
    return given_.contains(name) || name.starts_with('<') ? name
                                                          : (folder_ / name).lexically_normal().string();
  }

  const std::string* file_text(const std::string& name) {
    const auto known = std::ranges::find(sources_.files, name, &Sources::File::name);
    if (known != sources_.files.end()) return &known->text;
    // A #line directive may name any file, which is not thereby part of the model.
    std::error_code ignored;
    if (!opened_.contains(name) || !fs::is_regular_file(name, ignored)) return nullptr;
    return &sources_.files.emplace_back(Sources::File{name, read_text_file(name)}).text;
  }

  Diagnostic diagnostic_at(const Place& place, std::string message) {
    SourceMap map;
    const std::string* const text = file_text(place.file);
    return map.diagnostic({map.add(place.file, text == nullptr ? "" : *text), place.line, place.column},
                          std::move(message));
  }

  void take_line(std::string_view line, LineMarker& next) {
    if (const auto marker = line.starts_with('#') ? parse_line_marker(line.substr(1)) : std::nullopt) {
      next = {marker->line, user_name(marker->file)};
      is_in_model_ = is_in_model_ || given_.contains(next.file);
      if (is_users(next.file)) {
        file_text(next.file);
        sources_.prepared += write_line_marker(next);
      }
      return;
    }
    if (is_users(next.file)) {
      if (const auto name = redefined_name(sources_.options, line)) {
        Diagnostic warning =
            diagnostic_at({next.file, next.line, 1},
                          fmt::format("the model redefines {0}, so -D{0} has no effect from here on", *name));
        warning.hint = fmt::format("put '#ifndef {}' before this line and '#endif' after it", *name);
        sources_.warnings.push_back(std::move(warning));
      }
      // A directive leaves a blank, by which left_out_lines() knows that it was obeyed.
      sources_.prepared += line.starts_with('#') ? " " : line;
      sources_.prepared += '\n';
    }
    ++next.line;
  }

  /// Not the compiler's own definitions, which come first and whose place would differ between machines.
  bool is_users(const std::string& name) const {
    return is_in_model_ || given_.contains(name) ||
           !(name.starts_with('<') || name.ends_with("/stdc-predef.h"));
  }

  [[noreturn]] void explain_failure(const CommandResult& result) {
    const Place model{sources_.options.paths.front()};
    switch (result.end) {
      case CommandResult::End::not_started:
        throw std::runtime_error(
            fmt::format("cannot start the C preprocessor, which {} needs: {}; install gcc or set CC",
                        model.file, std::strerror(result.code)));
      case CommandResult::End::out_of_time:
        throw InputError(
            Diagnostic{model, fmt::format("preprocessing takes over {} s", preprocessor_time_limit.count())});
      case CommandResult::End::too_much_output:
        throw InputError(
            Diagnostic{model, fmt::format("the macros expand to over {} MiB", largest_source_file >> 20)});
      default:
        std::vector<Diagnostic> errors;
        for_each_line(result.errors, [&](std::string_view line) { add_if_error(line, errors); });
        if (!errors.empty()) throw InputError(std::move(errors), {});
        throw std::runtime_error("the C preprocessor failed: " + result.errors);
    }
  }

  /// Reads "file:line[:column]: [fatal ]error: message".
  void add_if_error(std::string_view line, std::vector<Diagnostic>& errors) {
    if (errors.size() == most_preprocessor_errors) return;
    for (const std::string_view mark : {": fatal error: ", ": error: "}) {
      const std::size_t split = line.find(mark);
      if (split == std::string_view::npos) continue;
      std::string_view file = line.substr(0, split);
      Place place;
      for (int field = 0; field < 2; ++field) {
        const std::size_t colon = file.rfind(':');
        std::uint32_t number = 0;
        if (colon == std::string_view::npos ||
            std::from_chars(file.data() + colon + 1, file.data() + file.size(), number).ec != std::errc())
          break;
        place.column = std::exchange(place.line, number);
        file = file.substr(0, colon);
      }
      std::string message(line.substr(split + mark.size()));
      place.file = user_name(std::string(file));
      if (place.line == 0 || !is_users(place.file)) throw InputError("in the -D or -I options: " + message);
      place.column = std::max(place.column, 1U);
      errors.push_back(diagnostic_at(place, std::move(message)));
      point_at_open_call(errors.back());
      return;
    }
  }

  /// The preprocessor reports a macro's missing `)` at the end of the file.
  void point_at_open_call(Diagnostic& error) {
    constexpr std::string_view opening = "unterminated argument list invoking macro \"";
    const std::string* const text = file_text(error.place.file);
    if (!error.message.starts_with(opening) || text == nullptr) return;
    const std::string macro = error.message.substr(opening.size(), error.message.size() - opening.size() - 1);
    const LexerRules rules{.characters = true};
    const std::vector<Token> tokens = Lexer(*text, 0, rules).all();
    std::vector<std::size_t> open;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
      if (tokens[at].is("(")) open.push_back(at);
      if (tokens[at].is(")") && !open.empty()) open.pop_back();
    }
    const auto call = std::ranges::find_if(open, [&](std::size_t at) { return tokens[at - 1].is(macro); });
    if (call == open.end()) return;
    const Location where = tokens[*call].where;
    error = diagnostic_at({error.place.file, where.line, where.column}, "this '(' is never closed");
  }

  Sources& sources_;
  fs::path folder_;
  std::set<std::string> given_;
  std::set<std::string> opened_;
  bool is_in_model_ = false;
};

/// Keeps the text for quoting, on the line where it is said to stand.
void remember_outside_text(Sources& sources, const OutsideText& outside) {
  auto file = std::ranges::find(sources.files, outside.origin, &Sources::File::name);
  if (file == sources.files.end()) file = sources.files.insert(file, {outside.origin, ""});
  auto lines = static_cast<std::uint32_t>(std::ranges::count(file->text, '\n'));
  for (; lines + 1 < outside.line; ++lines) file->text += '\n';
  file->text += outside.text + '\n';
}

}  // namespace

Sources preprocess(const ReadOptions& options) {
  if (options.paths.size() != 1)
    throw InputError("a Promela model is one file", "join several with #include");
  Sources sources{.options = options};
  const std::string& path = options.paths.front();
  sources.files.push_back({path, read_text_file(path)});
  check_comments(sources.files.front(), sources.warnings);

  // Two line ends, since the last line may end in a backslash.
  std::string input = write_line_marker({1, path}) + sources.files.front().text + "\n\n";
  for (std::size_t index = 0; index < options.outside.size(); ++index) {
    const OutsideText& outside = options.outside[index];
    if (outside.is_passed_over()) continue;
    const auto known = std::ranges::find(sources.files, outside.origin, &Sources::File::name);
    const auto used_lines = known == sources.files.end() ? 0 : std::ranges::count(known->text, '\n');
    const LineMarker start{std::max(outside.line, static_cast<std::uint32_t>(used_lines + 1)),
                           outside.origin};
    input +=
        fmt::format("{0}{1} {2}\n{0}{3}\n\n", write_line_marker(start), outside_keyword, index, outside.text);
    check_comments({outside.origin, std::string(start.line - 1, '\n') + outside.text}, sources.warnings);
    remember_outside_text(sources, outside);
  }

  const std::size_t given = sources.files.size();
  if (needs_preprocessor(sources)) {
    Preprocessor(sources).run(with_spaced_ranges(input));
    for (const Sources::File& file : std::span(sources.files).subspan(given))
      check_comments(file, sources.warnings);
    Preprocessor(sources).expand_c_headers();
  } else {
    sources.prepared = std::move(input);
  }
  return sources;
}

}  // namespace trawl::promela
