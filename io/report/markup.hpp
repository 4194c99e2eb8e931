#pragma once

#include <initializer_list>
#include <pugixml.hpp>
#include <string>

#include "io/images/views.hpp"

namespace mrirecon::html {

/// An element of a page that is being built. All text and attributes go in through this, and so stay text.
class Element {
 public:
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  explicit Element(pugi::xml_node node) : node_(node) {}

  /// Appends a child with an end tag, which may hold text.
  Element add(const char* tag, const std::string& text = "", Attributes attributes = {}) const;
  /// Appends a child that has neither content nor an end tag.
  void add_void(const char* tag, Attributes attributes) const;
  /// Appends a picture that is held in the page, and shown this many pixels wide.
  void add_picture(const Picture& picture, const std::string& description, Index width) const;

 private:
  pugi::xml_node node_;
};

}  // namespace mrirecon::html
