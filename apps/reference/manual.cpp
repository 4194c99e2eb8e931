#include <algorithm>
#include <map>
#include <regex>

#include "io/version.hpp"
#include "reference/reference.hpp"

namespace mrirecon {
namespace {

std::string usage_of(const CommandHelp& command) {
  std::string usage = command.name.empty() ? "mrirecon" : "mrirecon " + command.name;
  for (const OptionHelp& option : command.options) usage += option.is_operand() ? " " + option.names.back() : "";
  return usage + " [options]";
}

std::string replaced(const std::string& text, const char* pattern, const char* by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

/// A list of words gets spaces, so that it can break across lines.
std::string signature_of(const OptionHelp& option) {
  const bool has_value = !option.is_operand() && !option.value_name.empty();
  const std::string value = has_value ? " " + option.value_name : "";
  return fmt::format("{}{}", fmt::join(option.names, ", "), replaced(value, R"(,(?=\S+\}))", ", "));
}

std::string meaning_of(const OptionHelp& option) {
  if (option.default_text.empty() || option.help.find("(auto:") != std::string::npos) return option.help;
  std::vector<std::string> lines = split(option.help, '\n');
  lines.front() += fmt::format(" (default: {})", option.default_text);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

/// A command's options by their groups, less those of a subcommand that the reconstruction has too.
struct Listing {
  Listing(const CommandHelp& command, const CommandHelp& main) {
    for (const OptionHelp& option : command.options) {
      const auto is_same = [&](const OptionHelp& other) {
        return other.names == option.names && other.help == option.help;
      };
      if (&command != &main && std::ranges::any_of(main.options, is_same)) {
        if (!option.is_operand()) shared.push_back(option.names.back());
        continue;
      }
      const std::string title = &command == &main ? option.group : "";
      auto group = std::ranges::find(groups, title, &Group::title);
      if (group == groups.end()) group = groups.insert(group, {title, {}});
      group->options.push_back(option);
    }
    name_whole_groups(main);
  }

  void name_whole_groups(const CommandHelp& main) {
    std::map<std::string, std::vector<std::string>> members;
    for (const OptionHelp& option : main.options) members[option.group].push_back(option.names.back());
    for (const auto& group : members) {
      const auto found = std::search(shared.begin(), shared.end(), group.second.begin(), group.second.end());
      if (found == shared.end()) continue;
      shared.insert(shared.erase(found, found + std::ssize(group.second)),
                    fmt::format("those under \"{}\"", group.first));
    }
  }

  struct Group {
    std::string title;
    std::vector<OptionHelp> options;
  };
  std::vector<Group> groups;
  std::vector<std::string> shared;
};

std::string as_roff(const std::string& text) {
  return "\\&" + replaced(replaced(replaced(text, R"(\\)", R"(\e)"), "-", R"(\-)"), "\n", "\n.br\n\\&") + "\n";
}

}  // namespace

std::vector<std::string> words_of(const std::string& value_name) {
  if (value_name.starts_with('{')) return split(value_name.substr(1, value_name.size() - 2), ',');
  if (value_name.find('|') == std::string::npos) return {};
  return split(value_name.substr(0, value_name.find('[')), '|');
}

std::string format_markdown(const std::vector<CommandHelp>& commands) {
  const auto cell = [](const std::string& text) { return replaced(replaced(text, R"(\|)", R"(\|)"), "\n", "<br>"); };
  const auto with_code = [](const std::string& text) {
    return replaced(text, R"(--[a-z][-a-z]*|\b[A-Z]+_[\w.]*\w)", "`$&`");
  };
  std::string text =
      "# Options\n\n`mrirecon reference markdown` writes this page from the program's own table of options. "
      "An option that can be `auto` is so by default.\n";
  for (const CommandHelp& command : commands) {
    const Listing listing(command, commands.front());
    text += fmt::format("\n## `{}`\n\n{}.\n", usage_of(command), replaced(command.summary, R"(\.$)", ""));
    for (const Listing::Group& group : listing.groups) {
      text += fmt::format("\n| {} | Meaning |\n|---|---|\n", group.title.empty() ? "Option" : group.title);
      for (const OptionHelp& option : group.options) {
        text += fmt::format("| `{}` | {} |\n", cell(signature_of(option)), cell(with_code(meaning_of(option))));
      }
    }
    if (!listing.shared.empty())
      text += with_code(fmt::format("\nIt also takes {}.\n", fmt::join(listing.shared, ", ")));
  }
  return text;
}

std::string format_manual_page(const std::vector<CommandHelp>& commands) {
  std::string text = fmt::format(
      ".TH MRIRECON 1 \"\" \"mrirecon {}\"\n.nh\n.ad l\n.SH NAME\nmrirecon \\- reconstruct MRI images from raw "
      "scans\n.SH SYNOPSIS\n",
      version());
  for (const CommandHelp& command : commands) text += as_roff(usage_of(command)) + ".br\n";
  for (const CommandHelp& command : commands) {
    const Listing listing(command, commands.front());
    text += fmt::format(".SH {}\n{}", command.name.empty() ? "DESCRIPTION" : "\"mrirecon " + command.name + "\"",
                        as_roff(command.summary));
    for (const Listing::Group& group : listing.groups) {
      if (!group.title.empty()) text += fmt::format(".SS {}\n", group.title);
      for (const OptionHelp& option : group.options)
        text += fmt::format(".TP\n.B {}{}", as_roff(signature_of(option)), as_roff(meaning_of(option)));
    }
    if (!listing.shared.empty())
      text += ".PP\n" + as_roff(fmt::format("It also takes {}.", fmt::join(listing.shared, ", ")));
    if (!command.footer.empty())
      text += ".PP\n" + as_roff(replaced(command.footer, R"((mrirecon \S.*?)  +(\S))", "$1\n      $2"));
  }
  return text + ".SH SEE ALSO\nThe manual is installed in share/doc/mrirecon, and begins with README.md.\n";
}

}  // namespace mrirecon
