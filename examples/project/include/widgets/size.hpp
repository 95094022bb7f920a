#pragma once

namespace widgets {

enum Unit { pixels, points };
constexpr Unit no_unit = static_cast<Unit>(-1);

struct Size {
  int area() const { return width * height; }

  int width = 0, height = 0;
  Unit unit = no_unit;
};

}  // namespace widgets
