#pragma once

#include <string>
#include <vector>

namespace trawl::msc {

/// An SVG picture that grows to hold what is drawn. Its font has one width, so the size of a text is known.
class Canvas {
 public:
  static constexpr int line_height = 16;
  static constexpr int margin = 16;
  [[nodiscard]] static int width_of(std::string_view text);
  /// In lines of a width that a label may have.
  [[nodiscard]] static std::vector<std::string> wrapped(std::string_view text);

  /// These lie behind the rest. `style` is a class of the style sheet.
  void line(int x1, int y1, int x2, int y2, const char* style);
  /// From `x` on, on a blank ground, in the line whose top is `y`.
  void text(int x, int y, std::string_view text, const char* style = "");
  /// Around one line of text, centred at `x`.
  void box(int x, int y, std::string_view text, const char* style);
  void frame(int x, int y, int width, int height);
  void dot(int x, int y, int radius);
  void clock(int x, int y);
  /// An SVG path with a head at its end. `right` is how far it reaches.
  void arrow(const std::string& path, int right, const char* style = "");
  /// A message at the height `y`, which turns back if both ends are one.
  void message(int from, int to, int y, const char* style);

  [[nodiscard]] std::string finish(std::string_view title) const;

 private:
  void reach(int x, int y);

  std::string back_, front_;
  int width_ = 0, height_ = 0;
};

}  // namespace trawl::msc
