#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"

namespace trawl {

/// Text that is no JSON, or a value of another shape than its reader needs.
class JsonError : public InputError {
 public:
  using InputError::InputError;
};

/// A JSON value whose objects keep their order. It spares its users the compile time of the JSON library.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  /// JSON that is text already, and is written as it is.
  struct Verbatim {
    std::string text;
  };

  /// Null.
  Json();
  Json(bool value);
  template <std::signed_integral Integer>
  Json(Integer value) : value_(static_cast<std::int64_t>(value)) {}
  template <std::unsigned_integral Integer>
  Json(Integer value) : value_(static_cast<std::uint64_t>(value)) {}
  Json(double value);
  Json(const char* value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const std::vector<std::string>& values);
  Json(Array values);
  Json(Object members);
  Json(Verbatim value);
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  /// Throws JsonError. Members for whose names `skip` answers true are read past and not kept.
  [[nodiscard]] static Json parse(std::string_view text,
                                  const std::function<bool(std::string_view)>& skip = {});
  /// One line. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string compact() const;
  /// A line for each member that holds other values, and a final newline.
  [[nodiscard]] std::string indented() const;

  [[nodiscard]] bool is_null() const noexcept { return value_.index() == 0; }
  [[nodiscard]] bool is_string() const noexcept { return std::holds_alternative<std::string>(value_); }
  [[nodiscard]] bool is_array() const noexcept { return std::holds_alternative<Array>(value_); }
  [[nodiscard]] bool is_object() const noexcept { return std::holds_alternative<Object>(value_); }

  // These throw JsonError if the value is of another type.
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::uint64_t count(std::uint64_t largest = UINT64_MAX) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] std::vector<std::string> strings() const;
  [[nodiscard]] const Array& array() const;
  [[nodiscard]] const Object& object() const;
  /// Null if this object has no such member.
  [[nodiscard]] const Json* find(std::string_view name) const;
  /// A member that must be there.
  [[nodiscard]] const Json& operator[](std::string_view name) const;

 private:
  class Builder;
  void write(std::string& text, std::optional<std::size_t> indent) const;
  [[nodiscard]] bool has_containers() const;

  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, Array, Object,
               Verbatim>
      value_;
};

/// As Json(text).compact(), but quick for plain text.
void append_json_string(std::string& out, std::string_view text);

}  // namespace trawl
