#include "io/report/markup.hpp"

#include <itksys/Base64.h>

#include <algorithm>

#include "io/images/png.hpp"
#include "io/utf8.hpp"

namespace mrirecon::html {
namespace {

/// HTML has no way to write a control character.
std::string as_text(std::string bytes) {
  std::ranges::replace_if(
      bytes, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  return valid_utf8(bytes);
}

pugi::xml_node append(pugi::xml_node parent, const char* tag, Element::Attributes attributes) {
  pugi::xml_node child = parent.append_child(tag);
  for (const auto& attribute : attributes) child.append_attribute(attribute.first) = as_text(attribute.second).c_str();
  return child;
}

}  // namespace

Element Element::add(const char* tag, const std::string& text, Attributes attributes) const {
  pugi::xml_node child = append(node_, tag, attributes);
  child.append_child(pugi::node_pcdata).set_value(as_text(text).c_str());
  return Element(child);
}

void Element::add_void(const char* tag, Attributes attributes) const { append(node_, tag, attributes); }

void Element::add_picture(const Picture& picture, const std::string& description, Index width) const {
  const std::string png = encode_png(picture);
  std::string text(2 * png.size() + 4, '\0');
  text.resize(itksysBase64_Encode(reinterpret_cast<const unsigned char*>(png.data()), png.size(),
                                  reinterpret_cast<unsigned char*>(text.data()), 0));
  add_void("img", {{"src", "data:image/png;base64," + text}, {"alt", description}, {"width", std::to_string(width)}});
}

}  // namespace mrirecon::html
