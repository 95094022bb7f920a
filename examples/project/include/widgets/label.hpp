#pragma once

#include <sstream>
#include <string>
#include <version>

#ifdef __cpp_lib_format
#include <format>
#endif

namespace widgets {

inline std::string label(double millimetres) {
#ifdef __cpp_lib_format
  return std::format("{} mm", millimetres);
#else
  std::ostringstream out;
  out << millimetres << " mm";
  return out.str();
#endif
}

}  // namespace widgets
