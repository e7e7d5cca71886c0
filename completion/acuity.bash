# shellcheck shell=bash
# Bash completion for acuity and acuityd. Commands and options are read from --help, so they
# always match the program that is installed.

_acuity()
{
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command=("${COMP_WORDS[0]/#\~/$HOME}") next=1 help commands words

	while true; do
		help=$("${command[@]}" --help 2>/dev/null) || return
		commands=
		[[ ${help%%$'\n'*} != *' COMMAND '* ]] ||
			commands=$(awk '/^  [a-z]/ { printf " %s ", $1 }' <<<"$help")
		[[ $next -lt $COMP_CWORD && $commands == *" ${COMP_WORDS[next]} "* ]] || break
		command+=("${COMP_WORDS[next++]}")
	done

	if [[ $current == -* ]]; then
		words=$(sed -En 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
	elif [[ $previous != -* ]]; then
		words=$commands
	fi
	# With no words, the shell completes file names.
	mapfile -t COMPREPLY < <(compgen -W "${words:-${commands:+--help}}" -- "$current")
}

complete -o default -F _acuity acuity acuityd
