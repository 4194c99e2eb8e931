#include "reference/reference.hpp"

namespace mrirecon {
namespace {

/// The branch of the script's `case` that sets a command's options, and what may follow the last word.
std::string branch_for(const CommandHelp& command) {
  std::vector<std::string> all{"--help"};
  std::string values;
  std::string operands;
  for (const OptionHelp& option : command.options) {
    const std::string words = fmt::format("{}", fmt::join(words_of(option.value_name), " "));
    if (option.is_operand()) {
      operands += words;
      continue;
    }
    all.insert(all.end(), option.names.begin(), option.names.end());
    if (option.value_name.empty()) continue;
    const bool is_path = option.value_name == "FILE" || option.value_name == "DIR";
    values += fmt::format("        {}) words='{}' takes={} ;;\n", fmt::join(option.names, " | "), words,
                          is_path ? "file" : "word");
  }
  return fmt::format(
      "    {})\n      options='{}'\n      words+='{}'\n      case $previous in\n{}      esac\n      ;;\n",
      command.name.empty() ? "*" : command.name, fmt::join(all, " "), operands, values);
}

}  // namespace

std::string format_bash_completion(const std::vector<CommandHelp>& commands) {
  std::vector<std::string> subcommands;
  std::string branches;
  for (auto command = commands.begin() + 1; command != commands.end(); ++command) {
    subcommands.push_back(command->name);
    branches += branch_for(*command);
  }
  return fmt::format(R"script(# Completion of mrirecon for Bash. `mrirecon reference bash` writes it.
_mrirecon() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} options words='' takes=operand word
  # Bash parts --name=value at the sign.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $current != = ]] || current=''
  ((COMP_CWORD > 1)) || words='{} '
  case ${{COMP_WORDS[1]}} in
{}{}  esac
  [[ $takes != operand || $current != -* ]] || words=$options takes=word
  COMPREPLY=()
  for word in $words; do
    [[ $word != "$current"* ]] || COMPREPLY+=("$word")
  done
  [[ $takes != word ]] || return 0
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$current")
}}
complete -o filenames -F _mrirecon mrirecon
)script",
                     fmt::join(subcommands, " "), branches, branch_for(commands.front()));
}

}  // namespace mrirecon
