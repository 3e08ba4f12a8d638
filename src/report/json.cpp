#include "report/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace trawl {
namespace {

constexpr std::size_t deepest_json = 200;

void write_json_string(std::string& text, const std::string& value) {
  // Traces hold millions of short strings that need no escapes.
  if (std::ranges::all_of(value,
                          [](unsigned char c) { return c >= ' ' && c < 127 && c != '"' && c != '\\'; }))
    text.append(1, '"').append(value).append(1, '"');
  else
    text += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Type, class Variant>
const Type& expect_json(const Variant& value, const char* what) {
  if (const Type* const held = std::get_if<Type>(&value)) return *held;
  throw JsonError(fmt::format("expected {}", what));
}

}  // namespace

/// Takes the events of the library's parser.
class Json::Builder {
 public:
  explicit Builder(const std::function<bool(std::string_view)>& skip) : skip_(skip) {}

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Object()); }
  bool start_array(std::size_t /*size*/) { return open(Array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    open_.back().first = name;
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    // Without the library's "[json.exception.parse_error.101] ".
    const std::string_view message = error.what();
    throw JsonError(std::string(message.substr(message.find(' ') + 1, 200)));
  }

  Json result;

 private:
  bool open(Json container) {
    if (open_.size() == deepest_json)
      throw JsonError(fmt::format("values nest deeper than {}", deepest_json));
    open_.emplace_back("", std::move(container));
    return true;
  }
  bool close() {
    Json container = std::move(open_.back().second);
    open_.pop_back();
    return add(std::move(container));
  }
  bool add(Json value) {
    if (open_.empty()) {
      result = std::move(value);
      return true;
    }
    auto& [name, container] = open_.back();
    if (auto* const array = std::get_if<Array>(&container.value_))
      array->push_back(std::move(value));
    else if (!skip_ || !skip_(name))
      std::get<Object>(container.value_).emplace_back(name, std::move(value));
    return true;
  }

  const std::function<bool(std::string_view)>& skip_;
  Object open_;  ///< the unfinished containers, each with the name of its next member
};

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(std::string_view value) : value_(std::string(value)) {}
Json::Json(const std::vector<std::string>& values) : value_(Array(values.begin(), values.end())) {}
Json::Json(Array values) : value_(std::move(values)) {}
Json::Json(Object members) : value_(std::move(members)) {}
Json::Json(Verbatim value) : value_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::parse(std::string_view text, const std::function<bool(std::string_view)>& skip) {
  Builder builder(skip);
  nlohmann::json::sax_parse(text, &builder);
  return std::move(builder.result);
}

std::string Json::compact() const {
  std::string text;
  write(text, std::nullopt);
  return text;
}

std::string Json::indented() const {
  std::string text;
  write(text, 0);
  text += '\n';
  return text;
}

bool Json::has_containers() const {
  const auto is_container = [](const Json& json) {
    return json.is_array() || json.is_object() || std::holds_alternative<Verbatim>(json.value_);
  };
  if (is_array()) return std::ranges::any_of(array(), is_container);
  return std::ranges::any_of(object(), is_container, &Object::value_type::second);
}

void Json::write(std::string& text, std::optional<std::size_t> indent) const {
  if (const auto* const truth = std::get_if<bool>(&value_)) {
    text += *truth ? "true" : "false";
  } else if (const auto* const whole = std::get_if<std::int64_t>(&value_)) {
    text += std::to_string(*whole);
  } else if (const auto* const natural = std::get_if<std::uint64_t>(&value_)) {
    text += std::to_string(*natural);
  } else if (const auto* const real = std::get_if<double>(&value_)) {
    text += std::isfinite(*real) ? fmt::format("{}", *real) : "null";
  } else if (const auto* const verbatim = std::get_if<Verbatim>(&value_)) {
    text += verbatim->text;
  } else if (is_string()) {
    write_json_string(text, string());
  } else if (is_null()) {
    text += "null";
  } else {
    const bool broken = indent && has_containers();
    const std::size_t size = is_array() ? array().size() : object().size();
    text += is_array() ? '[' : '{';
    for (std::size_t i = 0; i < size; ++i) {
      if (i > 0) text += indent && !broken ? ", " : ",";
      if (broken) text.append(1, '\n').append(*indent + 1, ' ');
      if (is_object()) {
        write_json_string(text, object()[i].first);
        text += indent ? ": " : ":";
      }
      (is_array() ? array()[i] : object()[i].second).write(text, indent ? *indent + 1 : indent);
    }
    if (broken) text.append(1, '\n').append(*indent, ' ');
    text += is_array() ? ']' : '}';
  }
}

bool Json::boolean() const { return expect_json<bool>(value_, "true or false"); }

std::int64_t Json::integer() const {
  if (std::holds_alternative<std::uint64_t>(value_)) return static_cast<std::int64_t>(count(INT64_MAX));
  return expect_json<std::int64_t>(value_, "a whole number");
}

std::uint64_t Json::count(std::uint64_t largest) const {
  const auto* const whole = std::get_if<std::int64_t>(&value_);
  const std::uint64_t value = whole != nullptr && *whole >= 0
                                  ? static_cast<std::uint64_t>(*whole)
                                  : expect_json<std::uint64_t>(value_, "a whole number without sign");
  if (value > largest) throw JsonError(fmt::format("expected a number up to {}", largest));
  return value;
}

double Json::number() const {
  if (const auto* const whole = std::get_if<std::int64_t>(&value_)) return static_cast<double>(*whole);
  if (const auto* const natural = std::get_if<std::uint64_t>(&value_)) return static_cast<double>(*natural);
  return expect_json<double>(value_, "a number");
}

const std::string& Json::string() const { return expect_json<std::string>(value_, "a string"); }
const Json::Array& Json::array() const { return expect_json<Array>(value_, "a list"); }
const Json::Object& Json::object() const { return expect_json<Object>(value_, "an object"); }

std::vector<std::string> Json::strings() const {
  std::vector<std::string> values;
  for (const Json& element : array()) values.push_back(element.string());
  return values;
}

const Json* Json::find(std::string_view name) const {
  for (const auto& [key, value] : object())
    if (key == name) return &value;
  return nullptr;
}

const Json& Json::operator[](std::string_view name) const {
  if (const Json* const member = find(name)) return *member;
  throw JsonError(fmt::format("\"{}\" is missing", name));
}

void append_json_string(std::string& out, std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }))
    out.append(1, '"').append(text) += '"';
  else
    out += Json(text).compact();
}

}  // namespace trawl
