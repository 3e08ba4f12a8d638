// Embedded C expects pan's view: the globals in `now`, and the locals behind `P<proctype>`. Each snippet gets
// those as ordinary C objects, filled from the state before it runs and written back after.
#include <fmt/core.h>

#include <set>

#include "lang/promela/native/generate.hpp"
#include "lang/promela/native/pan_functions.hpp"
#include "lang/promela/reduce/c_access.hpp"
#include "lang/promela/text/c_headers.hpp"
#include "lang/promela/text/line_marker.hpp"

namespace trawl::promela {
namespace {

constexpr std::string_view c_preamble = R"(
#include <setjmp.h>

static uchar *_this;
static jmp_buf tw_escape;
static char tw_failure[256];
static void tw_report(const char *text) {
  snprintf(tw_failure, sizeof tw_failure, "the embedded C reports: %s", text);
  longjmp(tw_escape, 1);
}
const char *trawl_c_failure(void) { return tw_failure; }

static char tw_output[4096];
static size_t tw_output_size;
static int Printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(tw_output + tw_output_size, sizeof tw_output - tw_output_size, format, arguments);
  va_end(arguments);
  tw_output_size += strlen(tw_output + tw_output_size);
  return size;
}
#define printf Printf
const char *trawl_c_take_output(void) {
  tw_output[tw_output_size] = 0;
  tw_output_size = 0;
  return tw_output;
}
#define TW_MOVE(to_state, bytes, object, size) ((to_state) ? memcpy(bytes, object, size) : memcpy(object, bytes, size))
)";

std::string at_line(const Place& place) { return '\n' + write_line_marker({place.line, place.file}); }

/// Every process's object starts with its pid, so that `((P0 *)_this)->_pid` serves in any proctype, as in
/// pan. This many bytes on, whatever follows is aligned.
constexpr std::size_t pid_bytes = 64;

class EmbeddedWriter {
 public:
  explicit EmbeddedWriter(const System& system)
      : system_(system),
        program_(system.program),
        mentioned_(words_of_c(program_)),
        helpers_(pan_functions([&](std::string_view name) { return mentioned_.contains(name); })) {}

  [[nodiscard]] std::string write() const {
    std::string code = std::string(pan_environment).append(c_preamble);
    if (!system_.request.native)
      code += fmt::format("static unsigned tw_c_sizes[{}];\n", program_.proctypes.size() + 1);
    for (const Structure& structure : program_.structures) {
      code += fmt::format("struct {} {{", structure.name);
      for (const Structure::Field& field : structure.fields)
        code += ' ' + declaration(field.type, name_in_c(field));
      code += " };\n";
    }
    code += user_declarations(true) + view(none);
    for (Id id = 0; id < program_.proctypes.size(); ++id) code += view(id);
    code += helpers_ + user_declarations(false) + transfer(none);
    for (Id id = 0; id < program_.proctypes.size(); ++id) code += transfer(id);
    return code + snippets() + initialisers() + sizes();
  }

 private:
  [[nodiscard]] std::string object(Id owner) const {
    return owner == none ? "now" : fmt::format("tw_locals{}", owner);
  }
  [[nodiscard]] std::string c_data_size(Id owner) const {
    return fmt::format("(offsetof(__typeof__({}), tw_end) - {})", object(owner), pid_bytes);
  }

  [[nodiscard]] std::string declaration(const Type& type, const std::string& name) const {
    const Scalar scalar = type.scalar;
    const std::string base = type.structure != none ? "struct " + program_.structures[type.structure].name
                             : scalar.bits <= 8     ? "uchar"
                             : scalar.bits == 16 && scalar.is_signed ? "short"
                                                                     : "int";
    return fmt::format("{} {}{};", base, name, type.length == 0 ? "" : fmt::format("[{}]", type.length));
  }

  /// C can copy or clear a field without naming it. Its own name may then be a keyword or a macro.
  [[nodiscard]] std::string name_in_c(const Structure::Field& field) const {
    return mentioned_.contains(field.name) ? field.name : "tw_field_" + field.name;
  }

  /// Of several locals with one name, C sees the first.
  [[nodiscard]] std::vector<const Var*> visible(Id owner) const {
    std::vector<const Var*> found;
    std::set<std::string_view> names;
    for (const Var& var : program_.variables)
      if (var.owner == owner && !var.scratch && mentioned_.contains(var.name) &&
          names.insert(var.name).second)
        found.push_back(&var);
    return found;
  }

  /// Types come before `now`, which may use them, and code after it.
  [[nodiscard]] std::string user_declarations(bool types) const {
    std::string code;
    for (const CSnippet& snippet : program_.c_declarations)
      if (snippet.is_declaration == types)
        code += at_line(snippet.place) + compilable_c(snippet.code, snippet.place) + '\n';
    for (const CData& data : program_.c_data)
      if (types && !data.in_state)
        code += fmt::format("{}{}{};\n", at_line(data.place), data.declaration,
                            data.initial_value.empty() ? "" : " = " + data.initial_value);
    return code;
  }

  /// The c_state data lies between `tw_pid_end` and `tw_end`, and is kept in the state as it is.
  [[nodiscard]] std::string view(Id owner) const {
    std::string code =
        owner == none ? "typedef struct State {" : "static struct tw_P" + std::to_string(owner) + " {";
    code += fmt::format(" uchar _pid; char tw_pid_end[{}];", pid_bytes - 1);
    for (const CData& data : program_.c_data)
      if (data.owner == owner && data.in_state && data.tracked_size.empty())
        code += at_line(data.place) + data.declaration + ';';
    code += "\n  char tw_end;";
    std::string hidden;
    for (const Var* const var : visible(owner))
      (var->hidden ? hidden : code) += ' ' + declaration(var->type, var->name);
    code += owner == none ? " } State;\nstatic State now;" : fmt::format(" }} {};", object(owner));
    if (owner != none && mentioned_.contains("_this"))
      code += fmt::format(" typedef struct tw_P{0} P{0};", owner);
    return code + hidden + '\n';
  }

  [[nodiscard]] std::string transfer_value(Type type, const std::string& name, const std::string& address,
                                           int depth) const {
    if (const std::uint32_t length = std::exchange(type.length, 0); length != 0)
      return fmt::format(
          "for (int tw_i{0} = 0; tw_i{0} < {1}; tw_i{0}++) {{ {2} }} ", depth, length,
          transfer_value(type, fmt::format("{}[tw_i{}]", name, depth),
                         fmt::format("{} + tw_i{} * {}", address, depth, program_.element_size(type)),
                         depth + 1));
    if (type.structure == none) {
      const Scalar scalar = type.scalar;
      const std::string_view stored = scalar.bits <= 8   ? "uchar"
                                      : scalar.bits > 16 ? "int"
                                      : scalar.is_signed ? "short"
                                                         : "ushort";
      return fmt::format("{{ {0} tw_x = {1} & {3}; TW_MOVE(tw_out, {2}, &tw_x, sizeof tw_x); {1} = tw_x; }} ",
                         stored, name, address, scalar.truncate(-1));
    }
    std::string code;
    for (const Structure::Field& field : program_.structures[type.structure].fields)
      code += transfer_value(field.type, name + '.' + name_in_c(field),
                             fmt::format("{} + {}", address, field.offset), depth);
    return code;
  }

  /// Moves the C data of the globals or a frame, at `tw_at`, into or out of the state.
  [[nodiscard]] std::string transfer_c_data(Id owner) const {
    std::string code = fmt::format("TW_MOVE(tw_out, tw_at, (uchar *)&{0} + {2}, {1}); tw_at += {1};",
                                   object(owner), c_data_size(owner), pid_bytes);
    for (const CData& data : program_.c_data)
      if (owner == none && !data.tracked_size.empty())
        code += fmt::format("{0}TW_MOVE(tw_out, tw_at, ({1}), ({2})); tw_at += ({2});\n", at_line(data.place),
                            data.declaration, data.tracked_size);
    return code;
  }

  [[nodiscard]] std::string transfer(Id owner) const {
    std::string code =
        fmt::format("static void tw_transfer_{}(uchar *tw_base, int tw_out) {{\n  ", object(owner));
    for (const Var* const var : visible(owner))
      code += transfer_value(var->type, var->hidden ? var->name : object(owner) + '.' + var->name,
                             fmt::format("tw_base + {}", var->offset), 0);
    return code + fmt::format("\n  uchar *tw_at = tw_base + {}; {}\n}}\n",
                              owner == none ? system_.layout.c_data : program_.proctypes[owner].c_data_offset,
                              transfer_c_data(owner));
  }

  [[nodiscard]] std::string snippets() const {
    std::string code;
    std::string cases;
    for (Id id = 0; id < program_.c_snippets.size(); ++id) {
      const CSnippet& snippet = program_.c_snippets[id];
      const bool in_process = snippet.proctype != none;
      const std::string locals = in_process
                                     ? fmt::format("__typeof__({0}) *P{1} = &{0};", object(snippet.proctype),
                                                   program_.proctypes[snippet.proctype].name)
                                     : "";
      code += fmt::format(
          "static int tw_snippet{}(int *tw_value) {{ {}{}if (!({})) return 0; {}{}{}\n{}; return 1; }}\n", id,
          locals, at_line(snippet.place), snippet.precondition.empty() ? "1" : snippet.precondition,
          snippet.is_expression ? "*tw_value = (" : "{", at_line(snippet.place),
          compilable_c(snippet.code, snippet.place), snippet.is_expression ? ")" : ";}");
      const auto move = [&](int out) {
        return fmt::format("tw_transfer_now(tw_state, {}); ", out) +
               (in_process
                    ? fmt::format(
                          "tw_transfer_{0}(tw_state + tw_frame, {1}); {0}._pid = tw_pid; _this = &{0}._pid; ",
                          object(snippet.proctype), out)
                    : "_this = &now._pid; ");
      };
      cases += fmt::format("  case {0}: {1}if (!tw_snippet{0}(tw_value)) return 0; {2}break;\n", id, move(0),
                           snippet.is_expression ? "" : move(1));
    }
    return code + fmt::format(
                      "int trawl_c_run(unsigned tw_id, uchar *tw_state, unsigned tw_frame, unsigned tw_pid, "
                      "int *tw_value) {{\n"
                      "  tw_failure[0] = 0;\n{}  switch (tw_id) {{\n{}  }}\n  return 1;\n}}\n",
                      helpers_.empty() ? "" : "  if (setjmp(tw_escape)) return 0;\n", cases);
  }

  [[nodiscard]] std::string initialiser(Id owner) const {
    std::string code = fmt::format("memset(&{0}, 0, sizeof {0});", object(owner));
    for (const CData& data : program_.c_data) {
      if (data.owner != owner || !data.in_state || data.initial_value.empty()) continue;
      const std::string_view declarator =
          std::string_view(data.declaration).substr(0, data.declaration.find_last_not_of(' ') + 1);
      code += fmt::format("{}{}.{} = {};\n", at_line(data.place), object(owner),
                          declarator.substr(declarator.find_last_of(" *") + 1), data.initial_value);
    }
    return code + transfer_c_data(owner);
  }

  /// Tracked data has its first value only until a snippet runs, so that value is kept.
  [[nodiscard]] std::string initialisers() const {
    const std::size_t globals = program_.proctypes.size();
    std::string code =
        "void trawl_c_initialise(unsigned tw_owner, uchar *tw_data) {\n  static uchar *tw_first;\n  uchar "
        "*tw_at = tw_data;\n  int tw_out = 1;\n";
    for (Id id = 0; id < globals; ++id)
      code += fmt::format("  if (tw_owner == {}) {{ {} return; }}\n", id, initialiser(id));
    return code + fmt::format(
                      "  if (!tw_first) {{ tw_at = tw_first = malloc(tw_c_sizes[{0}] + 1); {1} }}\n  "
                      "memcpy(tw_data, tw_first, tw_c_sizes[{0}]);\n}}\n",
                      globals, initialiser(none));
  }

  [[nodiscard]] std::string sizes() const {
    std::string code = "const unsigned *trawl_c_sizes(void) {\n";
    for (Id id = 0; id < program_.proctypes.size(); ++id)
      code += fmt::format("  tw_c_sizes[{}] = {};\n", id, c_data_size(id));
    code += fmt::format("  tw_c_sizes[{}] = {}", program_.proctypes.size(), c_data_size(none));
    for (const CData& data : program_.c_data)
      if (!data.tracked_size.empty()) code += fmt::format(" + ({})", data.tracked_size);
    return code + ";\n  return tw_c_sizes;\n}\n";
  }

  const System& system_;
  const Program& program_;
  /// Other variables are left out: that is quicker, and their names may be keywords of C.
  Words mentioned_;
  std::string helpers_;
};

}  // namespace

std::string generate_embedded_c(const System& system) { return EmbeddedWriter(system).write(); }

}  // namespace trawl::promela
