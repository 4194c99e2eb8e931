#include "io/mrd/xml.hpp"

#include <iconv.h>

#include "primitives/core/error.hpp"

namespace mrirecon::xml {

std::string to_utf8(std::string text, const std::string& encoding) {
  iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(decoder) == -1)
    throw Error("the XML header declares the unknown encoding '{:.40}'; save it as UTF-8", encoding);
  std::string decoded(4 * text.size(), '\0');
  char* from = text.data();
  char* to = decoded.data();
  std::size_t unread = text.size();
  std::size_t unused = decoded.size();
  iconv(decoder, &from, &unread, &to, &unused);
  iconv_close(decoder);
  if (unread > 0)
    throw Error("the XML header is not in the encoding '{:.40}' that it declares; save it as UTF-8", encoding);
  decoded.resize(decoded.size() - unused);
  return decoded;
}

pugi::xml_document load(const std::string& text) {
  constexpr unsigned options = pugi::parse_default | pugi::parse_trim_pcdata | pugi::parse_declaration;
  pugi::xml_document document;
  auto parsed = document.load_buffer(text.data(), text.size(), options);
  // pugixml decodes Unicode and Latin-1, and takes anything else for UTF-8.
  const std::string declared = lower_case(document.child("xml").attribute("encoding").as_string("utf-8"));
  if (parsed.encoding == pugi::encoding_utf8 && !declared.starts_with("utf") && !declared.ends_with("ascii"))
    parsed = document.load_string(to_utf8(text, declared).c_str(), options);
  if (!parsed) throw Error("the XML header does not parse: {} at byte {}", parsed.description(), parsed.offset);
  return document;
}

}  // namespace mrirecon::xml
