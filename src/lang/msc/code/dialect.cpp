#include "lang/msc/code/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace trawl::msc {
namespace {

constexpr std::string_view interface_words =
    " Task OTHER NEVER Externs Handler Key incrTime advanceTo expireTimers nextDeadline now isSuccess "
    "isFinished inState"
    " reset onFailure size find ";
constexpr std::string_view cpp_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class compl"
    " concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype "
    "default delete"
    " do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
    "mutable"
    " namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast"
    " requires return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw"
    " true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor "
    "xor_eq std"
    " testing main NULL EOF WEOF BUFSIZ errno stdin stdout stderr assert offsetof alloca linux unix major "
    "minor TEST FAIL"
    " SUCCEED time clock index exit abort signal system remove rename read write open close link pipe sleep "
    "pause alarm"
    " access free div log EWOULDBLOCK EDEADLOCK ENOTSUP ";
constexpr std::string_view java_words =
    " _ abstract assert boolean break byte case catch char class const continue default do double else enum "
    "extends false"
    " final finally float for goto if implements import instanceof int interface long native new null "
    "package permits"
    " private protected public record return sealed short static strictfp super switch synchronized this "
    "throw throws"
    " transient true try var void volatile while yield java org Object String Long Override Test Assertions"
    " IllegalStateException IllegalArgumentException clone equals finalize getClass hashCode notify "
    "notifyAll toString wait ";

constexpr std::string_view errno_names =
    " E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EADV EAFNOSUPPORT EAGAIN EALREADY EBADE EBADF EBADFD EBADMSG "
    "EBADR EBADRQC EBADSLT EBFONT EBUSY ECANCELED ECHILD ECHRNG ECOMM ECONNABORTED ECONNREFUSED "
    "ECONNRESET EDEADLK EDEADLOCK EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG EHOSTDOWN "
    "EHOSTUNREACH EHWPOISON EIDRM EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR EISNAM EKEYEXPIRED "
    "EKEYREJECTED EKEYREVOKED EL2HLT EL2NSYNC EL3HLT EL3RST ELIBACC ELIBBAD ELIBEXEC ELIBMAX ELIBSCN "
    "ELNRNG ELOOP EMEDIUMTYPE EMFILE EMLINK EMSGSIZE EMULTIHOP ENAMETOOLONG ENAVAIL ENETDOWN ENETRESET "
    "ENETUNREACH ENFILE ENOANO ENOBUFS ENOCSI ENODATA ENODEV ENOENT ENOEXEC ENOKEY ENOLCK ENOLINK "
    "ENOMEDIUM ENOMEM ENOMSG ENONET ENOPKG ENOPROTOOPT ENOSPC ENOSR ENOSTR ENOSYS ENOTBLK ENOTCONN "
    "ENOTDIR ENOTEMPTY ENOTNAM ENOTRECOVERABLE ENOTSOCK ENOTSUP ENOTTY ENOTUNIQ ENXIO EOPNOTSUPP "
    "EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE ERANGE EREMCHG "
    "EREMOTE EREMOTEIO ERESTART ERFKILL EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESRMNT ESTALE "
    "ESTRPIPE ETIME ETIMEDOUT ETOOMANYREFS ETXTBSY EUCLEAN EUNATCH EUSERS EWOULDBLOCK EXDEV EXFULL ";

bool is_listed(std::string_view words, const std::string& name) {
  return words.find(' ' + name + ' ') != words.npos;
}

/// Macros that the standard headers bring with them.
bool is_macro(const std::string& name) {
  if (is_listed(errno_names, name)) return true;
  const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
  return !name.ends_with('_') &&
         (name.ends_with("_MAX") || name.ends_with("_MIN") ||
          std::ranges::any_of(std::array{"SIG", "LC_", "SEEK_", "EXIT_", "CLOCK", "PTHREAD_", "SCHED_",
                                         "EXPECT_", "ASSERT_", "GTEST_"},
                              starts));
}

/// The next character of UTF-8, as Java's escapes. A byte that starts none is taken as Latin-1.
std::string take_as_utf16(std::string_view& text) {
  const auto byte = [&text](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U;
  };
  std::size_t size = byte(0) >= 0xF0 ? 4 : byte(0) >= 0xE0 ? 3 : 2;
  std::uint32_t point = byte(0) & (0xFFU >> (size + 1));
  for (std::size_t i = 1; i < size; ++i) {
    point = point << 6 | (byte(i) & 0x3F);
    if ((byte(i) & 0xC0) != 0x80) size = 1;
  }
  // An overlong form could hide a quote, which Java reads before it sees the string.
  if (size == 1 || point < 0x80 || point > 0x10FFFF)
    return fmt::format("\\u{:04x}", std::exchange(text, text.substr(1))[0] & 0xFF);
  text.remove_prefix(size);
  if (point < 0x10000) return fmt::format("\\u{:04x}", point);
  return fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (point >> 10), 0xDC00 + (point & 0x3FF));
}

}  // namespace

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

Dialect::Dialect(const Chart& source, bool is_java) : chart(source), java(is_java) {
  name = claim(members_, chart.name);
  members_.insert(name + "Set");
  for (const Record& record : chart.records) records.push_back(claim(members_, record.name));
  for (const Record& record : chart.records) {
    Scope own = members_;
    fields.emplace_back();
    for (const Slot& field : record.fields) fields.back().push_back(claim(own, field.name));
  }
  for (const EventType& event : chart.events) events.push_back(claim(members_, event.name));
  for (const ChartVariable& variable : chart.variables) variables.push_back(claim(members_, variable.name));
  for (const Function& function : chart.functions) functions.push_back(claim(members_, function.name));
  Scope enumerators;
  for (const Task& one : chart.tasks) tasks.push_back(claim(enumerators, one.name));
}

std::string Dialect::claim(Scope& scope, std::string wanted) const {
  // C++ keeps the names that start with an underscore for itself.
  if (wanted.starts_with('_') || wanted.starts_with("tr_")) wanted = 'x' + wanted;
  while (is_listed(interface_words, wanted) || is_listed(java ? java_words : cpp_words, wanted) ||
         (!java && is_macro(wanted)) || !scope.insert(wanted).second)
    wanted += '_';
  return wanted;
}

std::vector<std::string> Dialect::enter(const std::vector<Slot>& slots) {
  Scope own = members_;
  parameters.clear();
  std::vector<std::string> declarations;
  for (const Slot& slot : slots)
    declarations.push_back(passed(slot.type) + ' ' + parameters.emplace_back(claim(own, slot.name)));
  return declarations;
}

std::string Dialect::type(Type type) const {
  if (type == none) return "void";
  if (type >= first_record) return (outside ? name + (java ? "." : "::") : "") + records[type - first_record];
  return (java ? std::array{"boolean", "long", "long", "String"}
               : std::array{"bool", "std::int64_t", "std::int64_t", "std::string"})[type];
}

std::string Dialect::passed(Type of) const {
  return java || of < string_type ? type(of) : "const " + type(of) + '&';
}

std::string Dialect::zero(Type of) const {
  if (!java) return type(of) + "()";
  return of < first_record ? std::array{"false", "0L", "0L", "\"\""}[of] : "new " + type(of) + "()";
}

std::string Dialect::number(std::int64_t value) const {
  if (!java) return value == INT64_MIN ? "INT64_MIN" : fmt::format("std::int64_t{{{}}}", value);
  return value < 0 ? fmt::format("({}L)", value) : fmt::format("{}L", value);
}

std::string Dialect::literal(std::string_view text) const {
  std::string out = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    if (java && byte >= 0x80) {
      out += take_as_utf16(text);
      continue;
    }
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    out += is_plain ? std::string(1, text.front()) : fmt::format("\\{:03o}", byte);
    text.remove_prefix(1);
  }
  return out += '"';
}

std::string Dialect::comment(std::string_view text) {
  std::string line = "// ";
  for (const char c : text.substr(0, 400))
    line += c < ' ' || c > '~' || c == '\\' || (c == '?' && line.back() == '?') ? '_' : c;
  return line += '\n';
}

std::string Dialect::task(Index index) const {
  const std::string dot = java ? "." : "::";
  return (outside ? name + dot : "") + "Task" + dot + (index == none ? "OTHER" : tasks[index]);
}

std::string Dialect::list(const std::vector<Expr>& operands) const {
  std::vector<std::string> parts;
  for (const Expr& operand : operands) parts.push_back(expression(operand));
  return joined(parts);
}

std::string Dialect::binary(const Expr& expr) const {
  const std::string left = expression(expr.operands[0]), right = expression(expr.operands[1]);
  const std::string owner = outside ? "m." : "";
  const std::size_t arithmetic = std::string_view("/%+-*").find(expr.text);
  if (arithmetic < (java ? 2 : 5))
    return fmt::format("{}tr_{}({}, {})", owner, std::array{"div", "mod", "add", "sub", "mul"}[arithmetic],
                       left, right);
  if (java && expr.operands[0].type >= string_type)
    return fmt::format("({}{}.equals({}))", expr.text == "!=" ? "!" : "", left, right);
  // Compilers warn of a comparison whose result they can see.
  if (!java && expr.text != "&&" && expr.text != "||" &&
      (left == right || expr.operands[0].type == string_type))
    return fmt::format("({}({}) {} {})",
                       expr.operands[0].type == string_type ? "std::string_view" : owner + "tr_same", left,
                       expr.text, right);
  return fmt::format("({} {} {})", left, expr.text, right);
}

std::string Dialect::expression(const Expr& expr) const {
  const auto index = static_cast<std::size_t>(expr.value);
  switch (expr.kind) {
    case Expr::Kind::number:
      return expr.type != bool_type ? number(expr.value) : expr.value != 0 ? "true" : "false";
    case Expr::Kind::text:
      return java ? literal(expr.text)
                  : fmt::format("std::string({}, {})", literal(expr.text), expr.text.size());
    case Expr::Kind::variable:
      return outside ? fmt::format("m.{}()", variables[index]) : "tr_v_" + variables[index];
    case Expr::Kind::parameter:
      return parameters[index];
    case Expr::Kind::field:
      return expression(expr.operands[0]) + '.' + fields[expr.operands[0].type - first_record][index];
    case Expr::Kind::construct:
      return fmt::format(fmt::runtime(java ? "new {}({})" : "{}{{{}}}"), type(expr.type),
                         list(expr.operands));
    case Expr::Kind::call:
      return fmt::format("{}{}({})",
                         outside                       ? "m."
                         : chart.functions[index].body ? ""
                         : java                        ? "tr_externs."
                                                       : "tr_externs->",
                         functions[index], list(expr.operands));
    case Expr::Kind::in_state:
      return outside ? fmt::format("m.inState(\"{}\")", chart.state_name(static_cast<Index>(index)))
                     : fmt::format("tr_in({})", index);
    case Expr::Kind::unary:
      if (!java && expr.type != bool_type)
        return fmt::format("{}tr_sub(0, {})", outside ? "m." : "", list(expr.operands));
      return fmt::format("({}{})", expr.text, list(expr.operands));
    case Expr::Kind::binary:
      return binary(expr);
    case Expr::Kind::choice:
      break;
  }
  return fmt::format("({} ? {} : {})", expression(expr.operands[0]), expression(expr.operands[1]),
                     expression(expr.operands[2]));
}

/// Java's records never change, so that a field's new value makes a new record.
std::string Dialect::assignment(const Expr& target, const std::string& value) const {
  if (!java || target.kind == Expr::Kind::variable) return expression(target) + " = " + value;
  const Expr& record = target.operands[0];
  std::vector<std::string> parts;
  for (const std::string& field : fields[record.type - first_record])
    parts.push_back(expression(record) + '.' + field);
  parts[static_cast<std::size_t>(target.value)] = value;
  return assignment(record, fmt::format("new {}({})", type(record.type), joined(parts)));
}

std::string Dialect::block(const Block& statements, const std::string& indent) const {
  std::string text;
  for (const Statement& one : statements) {
    const std::string value = one.operands.empty() ? "" : expression(one.operands.back());
    if (one.kind == Statement::Kind::choose) {
      text += fmt::format("{0}if ({1}) {{\n{2}{0}}}", indent,
                          one.operands[0].kind == Expr::Kind::binary && value[0] == '('
                              ? value.substr(1, value.size() - 2)
                              : value,
                          block(one.then, indent + "  "));
      text += one.otherwise.empty()
                  ? "\n"
                  : fmt::format(" else {{\n{}{}}}\n", block(one.otherwise, indent + "  "), indent);
    } else if (one.kind == Statement::Kind::assign) {
      if (value != expression(one.operands[0])) text += indent + assignment(one.operands[0], value) + ";\n";
    } else if (one.kind == Statement::Kind::hook) {
      text += indent + value + ";\n";
    } else if (one.kind == Statement::Kind::fail) {
      text += fmt::format("{}tr_fail({});  {}", indent, one.subject, comment(chart.messages[one.subject]));
    } else {
      text += fmt::format("{}tr_start({}, {});  {}", indent, one.subject,
                          one.kind == Statement::Kind::start ? number(one.duration) : "NEVER",
                          comment(chart.timers[one.subject]));
    }
  }
  return text;
}

}  // namespace trawl::msc
