#include "jobs/log/line.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include "base/time.hpp"

namespace trawl::logs {
namespace {

/// The code unit of the `\uXXXX` at the front; 0 if there is none.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return 0;
  return std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit : 0;
}

/// JSON allows half a surrogate pair, which UTF-8 cannot hold. Its escape is kept as text, and not replaced
/// by U+FFFD, so that different keys stay different.
std::string with_lone_surrogates_as_text(std::string_view line) {
  constexpr unsigned high = 0xD800 >> 10, low = 0xDC00 >> 10;
  std::string text;
  for (std::size_t length = 1; !line.empty(); line.remove_prefix(length)) {
    const unsigned half = escaped_unit(line) >> 10;
    const bool is_pair = half == high && escaped_unit(line.substr(6)) >> 10 == low;
    length = is_pair ? 12 : line.size() > 1 && line[0] == '\\' ? 2 : 1;
    if (!is_pair && (half == high || half == low)) text += '\\';
    text += line.substr(0, length);
  }
  return text;
}

}  // namespace

static_assert(line_padding >= simdjson::SIMDJSON_PADDING);

Diagnostic Line::diagnostic(std::string message, std::string hint) const {
  constexpr std::size_t longest_quote = 200;
  std::string quote(text.substr(0, longest_quote));
  // A log is not the user's own text, and must not drive their terminal.
  std::ranges::replace_if(
      quote, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  if (text.size() > longest_quote) quote += "...";
  return {.place = {*file, static_cast<std::uint32_t>(std::min<std::uint64_t>(number, UINT32_MAX))},
          .message = std::move(message),
          .source_line = std::move(quote),
          .hint = std::move(hint)};
}

void Line::fail(std::string message, std::string hint) const {
  throw InputError(diagnostic(std::move(message), std::move(hint)));
}

std::optional<std::int64_t> Value::integer() const noexcept {
  if (kind != Kind::number) return {};
  const std::optional<Scaled> number = scale_decimal(text, 1);
  return number && number->exact ? std::optional(number->value) : std::nullopt;
}

const Value* Value::find_path(std::string_view path) const noexcept {
  if (kind != Kind::object) return nullptr;
  for (const Value& member : *this) {
    const std::size_t size = member.name.size();
    if (member.name == path) return &member;
    if (size < path.size() && path[size] == '.' && path.starts_with(member.name))
      if (const Value* const inner = member.find_path(path.substr(size + 1))) return inner;
  }
  return nullptr;
}

std::string_view without_blanks(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_respelling(std::string_view written, std::string_view name) {
  return std::ranges::equal(without_blanks(written), name, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

void refuse_respelled_member(const Value& object, std::string_view name, const Line& line) {
  for (const Value& member : object)
    if (member.name != name && is_respelling(member.name, name))
      line.fail(fmt::format(R"(this line has "{}" in place of "{}")", member.name, name));
}

std::string_view describe(Value::Kind kind) {
  constexpr std::array<std::string_view, 6> names{"null",     "a boolean", "a number",
                                                  "a string", "an array",  "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

/// simdjson's On Demand interface checks only what is visited, so this visits everything. Its DOM would do
/// that too, but keeps no digits: times would be rounded, and integers past 64 bits refused.
class LineParser::Walk {
 public:
  const Value* parse(std::string_view line) {
    used_ = 0;
    // Each value starts at a character of its own, and all but the nested ones have a comma.
    if (values_.size() <= line.size() / 2 + deepest_line) values_.resize(line.size() / 2 + deepest_line + 2);
    error_ = read_document(line);
    if (error_ == simdjson::STRING_ERROR) {
      mended_ = with_lone_surrogates_as_text(line);
      const std::size_t size = mended_.size();
      mended_.append(line_padding + 1, '\n');
      used_ = 0;
      error_ = read_document({mended_.data(), size});
    }
    return error_ == simdjson::SUCCESS ? values_.data() : nullptr;
  }

  std::string fault() const {
    switch (error_) {
      case simdjson::INCORRECT_TYPE:
        return "this line is not a JSON object";
      case simdjson::DEPTH_ERROR:
        return fmt::format("this line nests deeper than the limit of {}", deepest_line);
      case simdjson::TRAILING_CONTENT:
        return "malformed JSON: more follows the object on this line";
      case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        return "malformed JSON: the object does not end with this line";
      case simdjson::UTF8_ERROR:
        return "this line is not UTF-8";
      default:
        return fmt::format("malformed JSON: {}", simdjson::error_message(error_));
    }
  }

 private:
  using Error = simdjson::error_code;
  using Type = simdjson::ondemand::json_type;

  Error read_document(std::string_view line) {
    simdjson::ondemand::document document;
    SIMDJSON_TRY(parser_.iterate(line.data(), line.size(), line.size() + line_padding).get(document));
    simdjson::ondemand::object object;
    SIMDJSON_TRY(document.get_object().get(object));
    Value& root = values_[used_++] = {.kind = Value::Kind::object};
    SIMDJSON_TRY(read_members(object, 1));
    root.extent = used_;
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS ? simdjson::SUCCESS
                                                                          : simdjson::TRAILING_CONTENT;
  }

  simdjson_really_inline Error read_members(simdjson::ondemand::object& object, unsigned depth) {
    for (auto member : object) {
      std::string_view name;
      simdjson::ondemand::value value;
      SIMDJSON_TRY(member.unescaped_key().get(name));
      SIMDJSON_TRY(member.value().get(value));
      SIMDJSON_TRY(read(value, name, depth));
    }
    return simdjson::SUCCESS;
  }

  simdjson_really_inline Error read(simdjson::ondemand::value& source, std::string_view name,
                                    unsigned depth) {
    Type type{};
    SIMDJSON_TRY(source.type().get(type));
    Value& value = values_[used_++] = {.name = name};
    if (type == Type::string) {
      value.kind = Value::Kind::string;
      return source.get_string().get(value.text);
    }
    if (type == Type::object || type == Type::array) return read_container(source, type, value, depth + 1);
    value.text = source.raw_json_token();
    while (static_cast<unsigned char>(value.text.back()) <= ' ' && value.text.size() > 1)
      value.text.remove_suffix(1);
    if (type == Type::number) {
      value.kind = Value::Kind::number;
      double checked = 0;
      return source.get_double().get(checked) == simdjson::SUCCESS ? simdjson::SUCCESS
                                                                   : simdjson::NUMBER_ERROR;
    }
    if (type == Type::null) return value.text == "null" ? simdjson::SUCCESS : simdjson::N_ATOM_ERROR;
    value.kind = Value::Kind::boolean;
    if (value.text == "true" || value.text == "false") return simdjson::SUCCESS;
    return value.text[0] == 't' ? simdjson::T_ATOM_ERROR : simdjson::F_ATOM_ERROR;
  }

  Error read_container(simdjson::ondemand::value& source, Type type, Value& value, unsigned depth) {
    if (depth > deepest_line) return simdjson::DEPTH_ERROR;
    const std::uint32_t first = used_;
    if (type == Type::object) {
      value.kind = Value::Kind::object;
      simdjson::ondemand::object object;
      SIMDJSON_TRY(source.get_object().get(object));
      SIMDJSON_TRY(read_members(object, depth));
    } else {
      value.kind = Value::Kind::array;
      simdjson::ondemand::array array;
      SIMDJSON_TRY(source.get_array().get(array));
      for (auto element : array) {
        simdjson::ondemand::value held;
        SIMDJSON_TRY(element.get(held));
        SIMDJSON_TRY(read(held, {}, depth));
      }
    }
    value.extent += used_ - first;
    return simdjson::SUCCESS;
  }

  simdjson::ondemand::parser parser_;
  std::vector<Value> values_;
  std::string mended_;
  std::uint32_t used_ = 0;
  Error error_ = simdjson::SUCCESS;
};

LineParser::LineParser() : walk_(std::make_unique<Walk>()) {}
LineParser::~LineParser() = default;

const Value* LineParser::try_parse(std::string_view line) { return walk_->parse(line); }

std::string LineParser::fault() const { return walk_->fault(); }

const Value& LineParser::parse(const Line& line) {
  if (line.form == Line::Form::fault) Line{{}, line.file, line.number}.fail(std::string(line.text));
  const Value* const object = try_parse(line.text);
  if (object == nullptr) line.fail(fault());
  return *object;
}

}  // namespace trawl::logs
