#include "lang/promela/run/printing.hpp"

#include <array>
#include <cstdio>

namespace trawl::promela {

std::string show_value(const Program& program, Scalar scalar, std::int32_t value) {
  const std::vector<std::string>& names = program.mtypes[scalar.mtype_set].values;
  const bool named = scalar.meaning == Scalar::Meaning::mtype && value >= 1 &&
                     static_cast<std::size_t>(value) <= names.size();
  return named ? names[static_cast<std::size_t>(value) - 1] : std::to_string(value);
}

std::vector<std::string> show_message(const Program& program, const ChannelType& type,
                                      std::span<const std::int32_t> values) {
  std::vector<std::string> fields;
  for (std::size_t i = 0; i < values.size(); ++i)
    fields.push_back(show_value(program, type.fields[i], values[i]));
  return fields;
}

std::string joined_by_commas(const std::vector<std::string>& fields) {
  std::string text;
  for (const std::string& field : fields) text += (text.empty() ? "" : ",") + field;
  return text;
}

std::string format_output(const Program& program, const Step& step, std::span<const std::int32_t> values) {
  constexpr std::size_t longest_conversion = 6;
  const std::string& format = step.format;
  std::string output;
  std::size_t next = 0;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t end =
        format[at] == '%' ? format.find_first_not_of("-+ #0123456789.", at + 1) : std::string::npos;
    const char letter = end == std::string::npos || end - at > longest_conversion ? '\0' : format[end];
    if (letter == '%') {
      output += letter;
    } else if (std::string_view("diuxXoce").find(letter) == std::string_view::npos || next == values.size()) {
      output += format[at];
      continue;
    } else if (letter == 'e') {
      Scalar scalar = step.values[next].scalar;
      scalar.meaning = Scalar::Meaning::mtype;
      output += show_value(program, scalar, values[next++]);
    } else {
      // The conversion was checked above to take one int.
      std::array<char, 128> text{};
      std::snprintf(text.data(), text.size(), format.substr(at, end - at + 1).c_str(), values[next++]);
      output += text.data();
    }
    at = end;
  }
  return output;
}

}  // namespace trawl::promela
