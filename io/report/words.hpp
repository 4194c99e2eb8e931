#pragma once

#include "recon/base/journal.hpp"

/// What the names in a journal mean, for a person.
namespace mrirecon {

struct ChoiceInWords {
  std::string name;
  std::string meaning;
  std::string value;
};

std::string in_words(const Journal::Value& value);

/// In the order of a reconstruction's steps. A choice that has no words yet comes last, under its name.
std::vector<ChoiceInWords> in_words(const std::map<std::string, Journal::Value>& choices);

std::string meaning_of_stage(const std::string& name);

}  // namespace mrirecon
